-- What format 5 added: types with details, computed columns, policies, tags, alerts and materialized views. Write it to
-- `sql` after the steps of fill-4.sql, and keep the store likewise.
CREATE TAG pii;
CREATE MASKING POLICY hidden AS (v VARCHAR) RETURNS VARCHAR -> '*';
CREATE TABLE typed (
    word VARCHAR COLLATE 'en-ci', secret VARCHAR WITH MASKING POLICY hidden, d DECFLOAT, xs ARRAY(INT), id UUID, n INT,
    twice INT AS (n * 2)
) WITH TAG (pii = 'some');
INSERT INTO typed SELECT 'Word', 's', DECFLOAT '1.5e70', [1]::ARRAY(INT), '00000000-0000-4000-8000-00000000000a', 4;
CREATE TABLE alarms (n INT);
CREATE MATERIALIZED VIEW alarm_total AS SELECT SUM(n) AS n FROM alarms;
CREATE ALERT hourly SCHEDULE = '1 hour' IF (EXISTS (SELECT 1)) THEN INSERT INTO alarms VALUES (1);
EXECUTE ALERT hourly;
ALTER ALERT hourly RESUME;
CALL FIRNFS$CTL('settle');
