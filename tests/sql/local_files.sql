-- An export has each table's rows as a file that a stage can read.
CREATE TABLE t AS SELECT 7 n;
SELECT FIRNFS$EXPORT('~/export');
CREATE STAGE exported URL = 's3://tests/export/' FILE_FORMAT = (SKIP_HEADER = 1 FIELD_OPTIONALLY_ENCLOSED_BY = '"');
SELECT $1 FROM @exported (PATTERN => '.*[.]csv.*');
> 7

-- A backup is a store's folder, with its database.
SELECT FIRNFS$BACKUP('~/backup');
CREATE STAGE copied URL = 's3://tests/backup/';
LIST @copied ->> SELECT COUNT_IF("name" LIKE '%/firn.db') FROM $1;
> 1

-- A backup does not overwrite another.
SELECT FIRNFS$BACKUP('~/backup');
! exists, and is not an empty folder

-- An Iceberg table's information names a metadata file under its base location.
CREATE EXTERNAL VOLUME lake
  STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_PROVIDER = 'S3' STORAGE_BASE_URL = 's3://tests/lake'));
CREATE ICEBERG TABLE ice (n INT) CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'lake' BASE_LOCATION = 'ice';
SELECT info:status::VARCHAR, info:metadataLocation LIKE '%/lake/ice%/metadata/%.metadata.json'
FROM (SELECT PARSE_JSON(SYSTEM$GET_ICEBERG_TABLE_INFORMATION('ice')) info);
> success,true
