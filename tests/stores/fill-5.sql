-- What format 5 added: types with details, computed columns, policies, tags, alerts, materialized views and column
-- segments. Write it to `sql` after the steps of fill-4.sql.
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
-- A table with column segments, of which some rows have changed since.
CREATE TABLE bulk AS SELECT SEQ8() AS n, 'v' || n % 3 AS s, n / 4::FLOAT AS f FROM TABLE(GENERATOR(ROWCOUNT => 5000));
SELECT SUM(n) FROM bulk;
CALL FIRNFS$CTL('settle');
UPDATE bulk SET s = 'new' WHERE n = 7;
DELETE FROM bulk WHERE n = 8;
