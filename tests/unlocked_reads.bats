# No file is read under the write lock. The helper that reads Parquet is held up, and another writer must get through.
load helper

setup() {
  prepare
  cat >"$TMP/python" <<SH
#!/bin/sh
if [ -e "$TMP/hold" ]; then touch "$TMP/held"; fi
while [ -e "$TMP/hold" ]; do sleep 0.02; done
exec "${FIRNFS_PYTHON:-$ROOT/build/tools/bin/python}" "\$@"
SH
  chmod +x "$TMP/python"
  FIRNFS_PYTHON=$TMP/python firnfs_mount
  sql "CREATE TABLE other (n INT); CREATE STAGE s FILE_FORMAT = (TYPE = PARQUET); ALTER ACCOUNT SET LOCK_TIMEOUT = 5;
       COPY INTO @s/first FROM (SELECT 1 n, 'a' v) HEADER = TRUE;"
}

# meanwhile SQL OTHER_SQL: the second runs while the first is reading its files.
meanwhile() {
  touch "$TMP/hold"
  "$FIRNFS" sql "$MNT" "$1" >/dev/null &
  local reader=$! status=0
  eventually test -e "$TMP/held"
  sql "$2" || status=$?
  rm "$TMP/hold" "$TMP/held"
  wait $reader && return $status
}

WRITE='INSERT INTO other VALUES (1);'
EXTERNAL='CREATE EXTERNAL TABLE e (n INT AS (value:N::INT)) LOCATION = @s'

@test "an external table is made, and refreshed, while others write" {
  meanwhile "$EXTERNAL AUTO_REFRESH = FALSE" "$WRITE"
  cp stages/s/first* stages/s/second
  meanwhile 'ALTER EXTERNAL TABLE e REFRESH' "$WRITE"
  query 'SELECT n FROM e;' '1 1'
}

@test "an external table follows its files while others write" {
  sql "$EXTERNAL;"
  echo settle >ctl
  touch "$TMP/hold"
  cp stages/s/first* stages/s/second
  eventually test -e "$TMP/held"
  sql "$WRITE"
  rm "$TMP/hold"
  echo settle >ctl
  query 'SELECT n FROM e;' '1 1'
}

@test "a pipe is refreshed while others write" {
  sql 'CREATE TABLE t (v VARIANT); CREATE PIPE p AS COPY INTO t FROM @s;'
  meanwhile 'ALTER PIPE p REFRESH' "$WRITE"
  query 'SELECT v:V FROM t;' '"""a"""'
}

@test "a COPY keeps out a change of its table's columns, but no other writer" {
  sql 'CREATE TABLE t (n INT);'
  local copy='COPY INTO t FROM @s MATCH_BY_COLUMN_NAME = CASE_SENSITIVE FORCE = TRUE'
  fails meanwhile "$copy" 'ALTER SESSION SET LOCK_TIMEOUT = 0; ALTER TABLE t ADD COLUMN v VARCHAR;'
  meanwhile "$copy" 'INSERT INTO t VALUES (2);'
  query 'SELECT n FROM t ORDER BY n;' '1 1 2'
}

@test "a COPY that fails adds none of its columns" {
  sql 'CREATE TABLE t (v INT) ENABLE_SCHEMA_EVOLUTION = TRUE;'
  rejected sql 'COPY INTO t FROM @s MATCH_BY_COLUMN_NAME = CASE_SENSITIVE;' 'column V'
  is "$(cat tables/t/rows.csv)" V
}

@test "an Iceberg table of another catalog is registered, and refreshed, while others write" {
  mkdir "$TMP/volume"
  sql "CREATE EXTERNAL VOLUME vol STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_PROVIDER = 'S3' STORAGE_BASE_URL = 'file://$TMP/volume'));
       CREATE CATALOG INTEGRATION files CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG ENABLED = TRUE;
       CREATE ICEBERG TABLE ice EXTERNAL_VOLUME = 'vol' BASE_LOCATION = 'ice' AS SELECT 1 n;"
  echo settle >ctl
  sql 'INSERT INTO ice VALUES (2);'
  echo settle >ctl
  meanwhile "CREATE ICEBERG TABLE seen EXTERNAL_VOLUME = 'vol' CATALOG = 'files' METADATA_FILE_PATH = 'ice/metadata/v1.metadata.json'" "$WRITE"
  meanwhile "ALTER ICEBERG TABLE seen REFRESH 'ice/metadata/v2.metadata.json'" "$WRITE"
  rows seen '1 2'
}

@test "two Iceberg tables that are made at once cannot have one location" {
  mkdir "$TMP/volume"
  sql "CREATE EXTERNAL VOLUME vol STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_PROVIDER = 'S3' STORAGE_BASE_URL = 'file://$TMP/volume'));"
  local rest="EXTERNAL_VOLUME = 'vol' BASE_LOCATION = 'ice' AS SELECT 1 n"
  fails meanwhile "CREATE ICEBERG TABLE one $rest" "ALTER SESSION SET LOCK_TIMEOUT = 0; CREATE ICEBERG TABLE two $rest;"
  error_has lock
  rejected sql "CREATE ICEBERG TABLE two $rest;" 'ONE has that BASE_LOCATION'
}

@test "an external table has its name before its files are read, so they are not read in vain" {
  fails meanwhile "$EXTERNAL AUTO_REFRESH = FALSE" 'ALTER SESSION SET LOCK_TIMEOUT = 0; CREATE TABLE e (n INT);'
  error_has lock
  query 'SELECT n FROM e;' 1
}
