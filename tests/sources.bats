load helper

iceberg() { tools_python "$ROOT/tests/model/iceberg.py" "$@"; }

volume() {
  mkdir "$TMP/volume"
  sql "CREATE EXTERNAL VOLUME vol STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_PROVIDER = 'S3' STORAGE_BASE_URL = 'file://$TMP/volume'));"
}

published() {
  sql "SELECT PARSE_JSON(SYSTEM\$GET_ICEBERG_TABLE_INFORMATION('ice')):metadataLocation::STRING;"
  is "$(iceberg read "$(body result.csv)")" "$1"
}

@test "an external table follows its files, with computed and partition columns" {
  mkdir -p "$TMP/lake/2030-01-01"
  echo '{"n": 1}' >"$TMP/lake/2030-01-01/a.json"
  sql "CREATE STAGE lake URL = 'file://$TMP/lake';
       CREATE EXTERNAL TABLE ext (day DATE AS TO_DATE(SPLIT_PART(METADATA\$FILENAME, '/', 1)), n INT AS (value:n::INT))
         PARTITION BY (day) WITH LOCATION = @lake PATTERN = '.*json' FILE_FORMAT = (TYPE = JSON);
       CREATE STREAM s ON EXTERNAL TABLE ext INSERT_ONLY = TRUE;"
  is "$(paste -sd' ' tables/ext/rows.csv)" 'VALUE,DAY,N "{""n"":1}",2030-01-01,1'
  echo settle >ctl
  mkdir "$TMP/lake/2030-01-02"
  echo '{"n": 2}' >"$TMP/lake/2030-01-02/b.json"
  echo '{"n": 3}' >"$TMP/lake/2030-01-01/a.json"
  echo ignored >"$TMP/lake/notes.txt"
  echo settle >ctl
  query 'SELECT n, METADATA$FILENAME, METADATA$ACTION FROM s ORDER BY n;' '2,2030-01-02/b.json,INSERT 3,2030-01-01/a.json,INSERT'
  sql 'ALTER EXTERNAL TABLE ext SET AUTO_REFRESH = FALSE;'
  echo settle >ctl
  rm "$TMP/lake/2030-01-02/b.json"
  echo '{"n": "x"}' >"$TMP/lake/2030-01-01/bad.json"
  sql 'ALTER EXTERNAL TABLE ext REFRESH;'
  is "$(jq -r .status result.jsonl | paste -sd' ')" 'UNREGISTERED REGISTER_FAILED'
  query 'SELECT n FROM ext;' 3
  rejected sql 'DELETE FROM ext;' read-only
  rejected tables/ext/rows.csv 1 read-only
  sql "$(sed 's/^CREATE/CREATE OR REPLACE/' tables/ext/schema.sql) SHOW EXTERNAL TABLES;"
  is "$(jq -r .name result.jsonl)" EXT
}

@test "a directory table's stream shows files come, change and go" {
  sql 'CREATE STAGE docs DIRECTORY = (ENABLE = TRUE AUTO_REFRESH = TRUE); CREATE STREAM s ON STAGE docs;'
  echo abc >stages/docs/a.txt
  echo settle >ctl
  query 'SELECT relative_path, size, md5 FROM DIRECTORY(@docs);' "a.txt,4,$(md5sum <stages/docs/a.txt | cut -c1-32)"
  echo advance >streams/s/ctl
  mv stages/docs/a.txt stages/docs/b.txt
  echo settle >ctl
  query 'SELECT relative_path, METADATA$ACTION FROM s ORDER BY 1;' 'a.txt,DELETE b.txt,INSERT'
  grep -q 'ON STAGE MAIN.PUBLIC.DOCS' schema.sql
}

@test "events come from every language, by level, and outlive a rollback" {
  sql <<'SQL'
CREATE EVENT TABLE ev; ALTER ACCOUNT SET EVENT_TABLE = ev; CREATE STREAM s ON EVENT TABLE ev; CREATE TABLE t (n INT);
CREATE PROCEDURE js() RETURNS INT LANGUAGE JAVASCRIPT AS $$ snowflake.log('debug', 'no'); snowflake.log('warn', 'js'); $$;
CREATE PROCEDURE py() RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS $$
import logging
def f(session): logging.getLogger('mine').error('py %d', 1)
$$;
CREATE PROCEDURE jv() RETURNS INT LANGUAGE JAVA HANDLER = 'H.f' AS $$
public class H { public int f(com.snowflake.snowpark_java.Session s) { org.slf4j.LoggerFactory.getLogger(H.class).info("java {}!", 2); return 0; } } $$;
CALL js();
ALTER DATABASE main SET LOG_LEVEL = INFO;
CALL js(); CALL py(); CALL jv();
ALTER SESSION SET LOG_LEVEL = TRACE;
BEGIN; INSERT INTO t VALUES (1); SELECT SYSTEM$LOG_TRACE('undone'); ROLLBACK;
SQL
  query 'SELECT record:severity_text::STRING, scope:name::STRING, value::STRING FROM s;' 'WARN,JS,js ERROR,mine,py 1 INFO,H,java 2! TRACE,,undone'
  rejected sql "INSERT INTO ev (record_type) VALUES ('x');" 'only be deleted'
  rejected sql 'ALTER ACCOUNT SET EVENT_TABLE = t;' 'not an event table'
}

@test "PyIceberg reads what an Iceberg table publishes" {
  volume
  sql "CREATE ICEBERG TABLE ice (id LONG, v STRING, d DECIMAL(9,2)) CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'vol' BASE_LOCATION = 'ice';
       INSERT INTO ice VALUES (1, 'a', 1.5), (2, NULL, 2);"
  published '1,a,1.50 2,None,2.00'
  echo 3,c,3 >>tables/ice/rows.csv
  published '1,a,1.50 2,None,2.00 3,c,3.00'
  sql "DELETE FROM ice WHERE id = 1; ALTER ICEBERG TABLE ice DROP COLUMN v; ALTER ICEBERG TABLE ice ADD COLUMN day DATE; UPDATE ice SET day = '2030-01-01';"
  remount
  published '2,2.00,2030-01-01 3,3.00,2030-01-01'
  rejected sql "CREATE ICEBERG TABLE out (id INT) EXTERNAL_VOLUME = 'vol' BASE_LOCATION = '../out';" outside
  rejected sql "CREATE ICEBERG TABLE twin (id INT) EXTERNAL_VOLUME = 'vol' BASE_LOCATION = 'ice';" already
}

@test "a # in an Iceberg table's location is part of the path" {
  volume
  echo kept >"$TMP/volume/a"
  sql "CREATE ICEBERG TABLE ice (id LONG) CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'vol' BASE_LOCATION = 'a#b?c'; INSERT INTO ice VALUES (1);"
  published 1
  is "$(cat "$TMP/volume/a")" kept
}

# registered ID...: PyIceberg writes a table, and `first` is its metadata.
registered() {
  volume
  first=$(iceberg append "$TMP/volume/theirs" '' "$@")
  sql "CREATE CATALOG INTEGRATION files CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG ENABLED = TRUE;
       CREATE ICEBERG TABLE theirs EXTERNAL_VOLUME = 'vol' CATALOG = 'files' METADATA_FILE_PATH = '${first#"$TMP/volume/"}';
       CREATE STREAM s ON TABLE theirs INSERT_ONLY = TRUE;"
}

@test "Iceberg columns go by field id, and a position delete delivers no row again" {
  registered 1 2 3
  second=$(iceberg delete "$TMP/volume/theirs" "$first" 1)
  sql "ALTER ICEBERG TABLE theirs REFRESH '${second#"$TMP/volume/"}';"
  rows theirs '1,v1 3,v3'
  changes s ''
  third=$(iceberg swap "$TMP/volume/theirs" "$second")
  sql "ALTER ICEBERG TABLE theirs REFRESH '${third#"$TMP/volume/"}';"
  query 'SELECT id, name FROM theirs;' 'v1,1 v3,3'
  changes s ''
}

@test "an Iceberg table that PyIceberg writes is registered and refreshed" {
  registered 1 2
  rows theirs '1,v1 2,v2'
  second=$(iceberg append "$TMP/volume/theirs" "$first" 3)
  sql "ALTER ICEBERG TABLE theirs REFRESH '${second#"$TMP/volume/"}';"
  changes s 3,v3,INSERT,false
  rejected sql 'DELETE FROM theirs;' read-only
  rejected sql "ALTER ICEBERG TABLE theirs REFRESH 'nowhere.json';" nowhere.json
  rows theirs '1,v1 2,v2 3,v3'
}

@test "an export loads into an empty store with each stream's changes pending, and sqlglot parses it" {
  sql <<'SQL'
CREATE ROLE r; CREATE SEQUENCE q; CREATE STAGE inbox; CREATE SCHEMA "odd.""name";
CREATE TABLE "a b" (id INT AUTOINCREMENT, v VARCHAR, j VARIANT, z TIMESTAMP_TZ, f FLOAT, x BINARY); USE SCHEMA public;
CREATE TABLE t (id INT NOT NULL, v VARCHAR); CREATE VIEW w AS SELECT * FROM t WHERE id > 1; GRANT SELECT ON VIEW w TO ROLE r;
INSERT INTO "odd.""name"."a b" (v, j, z, f, x) SELECT 'a,"\n\\N\r', PARSE_JSON('{"k": [1, null, "s"]}'), '2020-01-01 01:02:03.123456789 +0530', 0.1, TO_BINARY('');
INSERT INTO "odd.""name"."a b" (v) VALUES (''), (NULL), (' ');
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (2, 'b'), (q.NEXTVAL + 2, 'c');
CREATE STREAM s1 ON TABLE t; CREATE STREAM s2 ON TABLE t APPEND_ONLY = TRUE; CREATE STREAM s3 ON VIEW w;
UPDATE t SET v = 'B' WHERE id = 2; INSERT INTO t VALUES (4, 'd'), (5, 'e'); DELETE FROM t WHERE id IN (1, 4); UPDATE t SET v = 'E' WHERE id = 5;
CREATE STREAM s4 ON TABLE t; CREATE STREAM s5 ON TABLE t SHOW_INITIAL_ROWS = TRUE; DELETE FROM t WHERE id = 3; CREATE STREAM s6 ON TABLE t;
CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = wh AS SELECT COUNT(*) n FROM t;
CREATE TASK k WAREHOUSE = wh SCHEDULE = '1 HOUR' AS DELETE FROM t; ALTER TASK k RESUME;
CREATE PROCEDURE sh() RETURNS VARCHAR LANGUAGE SHELL AS 'true'; CREATE PIPE p AS COPY INTO t FROM @inbox;
SQL
  mkdir stages/inbox/deep
  echo 9,z >stages/inbox/deep/a.csv
  state() {
    for stream in streams/*; do echo "$stream" && sed 's/,[^,]*$//' "$stream/changes.csv" | sort; done
    sort tables/*/rows.csv dynamic_tables/d/rows.csv stages/inbox/deep/a.csv
    firnfs_rows 'SHOW GRANTS TO ROLE r' | cut -d, -f2-6
  }
  before=$(state)
  "$FIRNFS" export "$MNT" "$TMP/it's [out]" | grep -q 'procedure MAIN.PUBLIC.SH: LANGUAGE SHELL is firnfs-only'
  fails "$FIRNFS" export "$MNT" "$TMP/it's [out]"
  firnfs_unmount
  rm -r "$STORE"
  firnfs_mount
  "$FIRNFS" sql "$MNT" <"$TMP/it's [out]/load.sql" >/dev/null
  is "$(state)" "$before"
  query 'INSERT INTO "odd.""name"."a b" (v) VALUES (1); SELECT MAX(id), MAX(q.NEXTVAL) FROM "odd.""name"."a b" WHERE v = '"'1';" 5,2
  for script in schema load; do
    "$ROOT/build/tools/bin/python" -c 'import sys, sqlglot; assert len(sqlglot.parse(sys.stdin.read(), "snowflake")) > 10' <"$TMP/it's [out]/$script.sql"
  done
}
