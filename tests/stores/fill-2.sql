-- What format 2 added. Write it to `sql` after fill.sql, and keep the store with `tar czf format-2.tar.gz firn.db stages`.
-- Mount with -o map=s3://lake=FOLDER, and leave FOLDER a plain file, so that no snapshot names a path of the machine.
CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT COUNT(*) n, SUM(id) ids FROM src;
CREATE STREAM on_view ON VIEW ids;
CREATE STREAM on_total ON DYNAMIC TABLE total;
CREATE FILE FORMAT plain COMPRESSION = NONE;
CREATE STAGE inbox FILE_FORMAT = plain DIRECTORY = (ENABLE = TRUE);
CREATE STREAM on_stage ON STAGE inbox;
COPY INTO @inbox/a FROM (SELECT 7);
ALTER STAGE inbox REFRESH;
CREATE TABLE loaded (n INT);
CREATE PIPE loader AUTO_INGEST = TRUE AS COPY INTO loaded FROM @inbox;
ALTER PIPE loader REFRESH;
CREATE EXTERNAL TABLE outside (n INT AS (value:c1::INT)) LOCATION = @inbox;
CREATE STREAM on_outside ON EXTERNAL TABLE outside INSERT_ONLY = TRUE;
CREATE EXTERNAL VOLUME lake STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_BASE_URL = 's3://lake'));
CREATE ICEBERG TABLE ice EXTERNAL_VOLUME = 'lake' BASE_LOCATION = 'ice' AS SELECT 8 n;
CREATE EVENT TABLE events;
ALTER ACCOUNT SET EVENT_TABLE = events LOG_LEVEL = INFO;
SELECT SYSTEM$LOG_INFO('kept');
CREATE SEQUENCE counter START 5;
CREATE FUNCTION twice(n INT) RETURNS INT AS 'n * 2';
CREATE WAREHOUSE w;
CREATE NOTIFICATION INTEGRATION mail TYPE = EMAIL;
CREATE USER someone;
