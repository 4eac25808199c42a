# What a repository of SQL needs besides its statements: scripts, templates, checks, and policies in the mount.
load helper

run_script() { "$FIRNFS" sql "$@" "$MNT"; }

@test "variables are filled in only when that is asked for" {
  cd "$TMP"
  printf '%s\n' "-- <% nobody %> &nobody" "SELECT '<% env %> &env a&&b <%ctx.env.HOME%>' AS v" >a.sql
  is "$(run_script -f a.sql)" $'V\n<% env %> &env a&&b <%ctx.env.HOME%>'
  is "$(run_script -f a.sql -D 'env=x=1' | tail -1)" "x=1 &env a&&b $HOME"
  is "$(run_script -f a.sql -D ENV=y -D env=z -o variable_substitution=true | tail -1)" "z z a&b $HOME"
  run run_script -f a.sql -D other=1
  is "$status $output" '1 firnfs: a.sql:2: the variable env is not defined: add -D env=VALUE'
}

@test "SnowSQL's commands run, and an error names its file and line" {
  cd "$TMP"
  printf '%s\r\n' $'\xef\xbb\xbf!set variable_substitution=true;' '!set exit_on_error=true' '!define t=orders' '!print making &t' \
    'CREATE TABLE &{t}_raw (v VARCHAR);' '!source b.sql' '' 'SELECT missing' '  FROM &T;' >a.sql
  printf '%s\n' "INSERT INTO &{t}_raw VALUES ('" "!quit'); CREATE TABLE &t (n INT)" | iconv -t UTF-16 >b.sql
  run run_script -f a.sql
  is "$status ${lines[0]}" '1 making orders'
  [[ $output == *'firnfs: a.sql:8:8: invalid identifier: column MISSING'* ]]
  query 'SELECT LENGTH(v) FROM orders_raw;' 6
  printf -- '-- note\rSELECT <%% n %%> AS n;\r' >c.sql
  is "$(run_script -D n=7 -f c.sql)" $'N\n7'
  query $'-- note\rSELECT 8;' 8
  echo '!spool out' >c.sql
  run run_script -f c.sql
  is "$status $output" '1 firnfs: c.sql:1: the command !spool is not supported'
  echo '!source c.sql' >c.sql
  fails run_script -f c.sql
  fails run_script -f missing.sql
}

@test "a check reports every refusal, and leaves nothing behind" {
  sql 'CREATE TABLE kept (id INT AUTOINCREMENT, v INT); CREATE STAGE s;'
  echo 1 >stages/s/a.csv
  before=$(cat version schema.sql)
  cat >"$TMP/a.sql" <<SQL
CREATE TABLE t (n INT); BEGIN; INSERT INTO kept (v) VALUES (1); COMMIT;
SELEC 1; SELECT n FROM t;
CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT n FROM t;
COPY INTO t FROM @s PURGE = TRUE; COPY INTO @s/out FROM d; REMOVE @s; PUT file://$TMP/a.sql @s;
CREATE PROCEDURE p() RETURNS VARCHAR LANGUAGE SHELL AS 'touch $TMP/ran'; CALL p();
INSERT INTO t VALUES ('x');
DROP TABLE kept; SELECT * FROM kept; COPY INTO @nowhere FROM t
SQL
  run run_script --check -f "$TMP/a.sql"
  is "$status $(grep -o 'a.sql:[0-9]*' <<<"$output" | paste -sd' ')" '1 a.sql:2 a.sql:6 a.sql:7 a.sql:7'
  is "$(cat version schema.sql) $(ls stages/s)" "$before a.csv"
  [[ ! -e $TMP/ran ]]
  query 'INSERT INTO kept (v) VALUES (1); SELECT id FROM kept;' 1
  echo 'CREATE TABLE t (n INT);' | run_script --check
}

@test "a staged script runs, includes others, and names the file and line of an error" {
  sql 'CREATE STAGE code;'
  mkdir stages/code/lib
  echo '{% macro table(name) %}CREATE TABLE {{ name }} (n INT);{% endmacro %}' >stages/code/lib/macros.j2
  printf '%s\n' '#!jinja' '{% import "macros.j2" as m %}{{ m.table(Prefix ~ count) }}' "EXECUTE IMMEDIATE FROM '../last.sql';" >stages/code/lib/make.sql
  echo "SELECT '{{ kept }}' AS v;" >stages/code/last.sql
  query "EXECUTE IMMEDIATE FROM @code/lib/make.sql USING (Prefix => 't', count => 1 + 1);" '{{ kept }}'
  is "$(ls tables)" t2
  sql "EXECUTE IMMEDIATE FROM @code/lib/make.sql USING (Prefix => 'u', count => 3) DRY_RUN = TRUE;"
  grep -q 'CREATE TABLE u3' result.csv
  rejected sql "EXECUTE IMMEDIATE FROM @code/lib/make.sql USING (Prefix => 't', count => 2);" 'in file @code/lib/make.sql.*line 2.*already exists'
  rejected sql 'EXECUTE IMMEDIATE FROM @code/lib/make.sql;' "line 2: 'Prefix' is undefined"
  rejected sql "EXECUTE IMMEDIATE FROM './last.sql';" 'can only be used in a staged file'
  echo "--!jinja
    {{ ''.__class__.__mro__ }}" >stages/code/escape.sql
  rejected sql 'EXECUTE IMMEDIATE FROM @code/escape.sql;' unsafe
  echo 'EXECUTE IMMEDIATE FROM @code/loop.sql;' >stages/code/loop.sql
  rejected sql 'EXECUTE IMMEDIATE FROM @code/loop.sql;' 'in file @code/loop.sql'
}

@test "policies hold in every file that shows rows" {
  source_and_copy
  printf '%s\n' 1,secret 2,other >>tables/src/rows.csv
  stat tables/src/rows.csv >/dev/null
  sql "CREATE VIEW v AS SELECT * FROM src; CREATE MASKING POLICY m AS (v VARCHAR) RETURNS VARCHAR -> '*';
       CREATE ROW ACCESS POLICY r AS (id INT) RETURNS BOOLEAN -> id <> 2;
       ALTER TABLE src MODIFY COLUMN v SET MASKING POLICY m; ALTER TABLE src ADD ROW ACCESS POLICY r ON (id);"
  echo 3,more >>tables/src/rows.csv
  rows src '1,* 3,*'
  changes s '1,*,INSERT,false 3,*,INSERT,false'
  is "$(body views/v/rows.csv) $(body "tables/src/at/$(cat version)/rows.csv") $(cat tables/src/count)" '1,* 3,* 1,* 3,* 2'
  is "$(stat -c %s tables/src/rows.csv)" "$(wc -c <tables/src/rows.csv)"
  is "$(head -2 streams/s/follow.csv | tail -1 | cut -d, -f2)" '*'
  rejected tables/src/upsert.csv '1,*' 'has a masking or row access policy'
  fails cp tables/src/rows.csv "$TMP/rows.csv" tables/src/
  sql 'ALTER TABLE src MODIFY COLUMN v UNSET MASKING POLICY; ALTER TABLE src DROP ALL ROW ACCESS POLICIES;'
  rows src '1,secret 2,other 3,more'
}

@test "an alert has a folder, and goes on after a restart" {
  source_and_copy
  sql "CREATE ALERT watch SCHEDULE = '1 minute' IF (EXISTS (SELECT * FROM s)) THEN INSERT INTO copy SELECT id, v FROM s;"
  echo 1,a >>tables/src/rows.csv
  echo execute >alerts/watch/ctl
  echo resume >alerts/watch/ctl
  echo 2,b >>tables/src/rows.csv
  remount
  echo 'advance 2 minutes' >ctl
  rows copy '1,a 2,b'
  is "$(cat alerts/watch/state) $(jq -r .STATE alerts/watch/history.jsonl | paste -sd' ')" 'started CONDITION_FALSE TRIGGERED TRIGGERED'
  sql 'DROP STREAM s;'
  rejected alerts/watch/ctl execute 'the alert failed'
}

@test "schema.sql makes the new kinds of object again" {
  sql "CREATE TAG pii; CREATE MASKING POLICY m AS (v VARCHAR) RETURNS VARCHAR -> '*'; CREATE DATABASE ROLE readers;
       CREATE TABLE t (v VARCHAR COLLATE 'en-ci' WITH MASKING POLICY m, n INT, twice INT AS (n * 2), xs ARRAY(INT)) WITH TAG (pii = 'x');
       CREATE TABLE u (n INT); CREATE MATERIALIZED VIEW mv AS SELECT n FROM u; CREATE RESOURCE MONITOR cap WITH CREDIT_QUOTA = 1;
       CREATE DYNAMIC TABLE d LAG = '1 hour' WAREHOUSE = w FROZEN WHERE (n < 0) AS SELECT n FROM u;
       CREATE FUNCTION f(x FLOAT) RETURNS FLOAT LANGUAGE JAVASCRIPT IMMUTABLE AS 'return X';
       CREATE ALERT a SCHEDULE = '1 hour' IF (EXISTS (SELECT 1 FROM u)) THEN DELETE FROM u;
       GRANT SELECT ON FUTURE MATERIALIZED VIEWS IN SCHEMA public TO DATABASE ROLE readers; GRANT DATABASE ROLE readers TO ROLE sysadmin;"
  cp schema.sql "$TMP/schema.sql"
  "$FIRNFS" sql -f "$TMP/schema.sql" "$TMP/second" >/dev/null
  for object in "'TABLE', 't'" "'VIEW', 'mv'" "'DYNAMIC_TABLE', 'd'" "'FUNCTION', 'f(FLOAT)'" "'ALERT', 'a'"; do
    is "$("$FIRNFS" sql "$TMP/second" "SELECT GET_DDL($object)")" "$("$FIRNFS" sql "$MNT" "SELECT GET_DDL($object)")"
  done
  "$FIRNFS" export "$MNT" "$TMP/export" >/dev/null
  grep -q 'FUTURE MATERIALIZED VIEWS IN SCHEMA MAIN.PUBLIC TO DATABASE ROLE MAIN.READERS' "$TMP/export/load.sql"
}

@test "Avro, ORC and XML files load" {
  sql 'CREATE STAGE s; CREATE TABLE t (id INT, name VARCHAR, price NUMBER(5, 2), day DATE);'
  tools_python - <<'PYTHON'
import datetime, decimal, fastavro, pyarrow, pyarrow.orc
row = {"id": 1, "name": "é", "price": decimal.Decimal("1.50"), "day": datetime.date(2024, 2, 29)}
types = {"id": "long", "name": "string", "day": {"type": "int", "logicalType": "date"},
         "price": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}}
with open("stages/s/a.avro", "wb") as file:
    fastavro.writer(file, {"type": "record", "name": "r", "fields": [{"name": k, "type": v} for k, v in types.items()]}, [row], "deflate")
pyarrow.orc.write_table(pyarrow.Table.from_pylist([row]), "stages/s/a.orc")
PYTHON
  gzip <stages/s/a.avro >stages/s/a.avro.gz
  sql "COPY INTO t FROM @s/a.avro FILE_FORMAT = (TYPE = AVRO) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;
       COPY INTO t FROM @s/a.orc FILE_FORMAT = (TYPE = ORC) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;"
  rows t '1,é,1.50,2024-02-29 1,é,1.50,2024-02-29 1,é,1.50,2024-02-29'
  printf '<?xml version="1.0" encoding="UTF-16"?>\r\n<all><p id="1"><n>é &amp; b</n></p>\r\n<p id="2"><n>7</n></p></all>' | iconv -t UTF-16 >stages/s/b.xml
  query "CREATE FILE FORMAT x TYPE = XML STRIP_OUTER_ELEMENT = TRUE;
         SELECT GET(\$1, '@id')::INT, XMLGET(\$1, 'n'):\"\$\"::VARCHAR FROM @s/b.xml (FILE_FORMAT => x);" '1,é & b 2,7'
  echo '<all><p></all>' >stages/s/c.xml
  rejected sql "SELECT \$1 FROM @s/c.xml (FILE_FORMAT => x);" 'c.xml.*mismatched tag'
  rejected sql 'COPY INTO t FROM @s/c.xml FILE_FORMAT = (TYPE = AVRO) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;' 'c.xml.*Avro'
  rejected sql 'COPY INTO @s/out FROM t FILE_FORMAT = (TYPE = ORC);' 'only be unloaded as CSV, JSON or PARQUET'
  echo '{"a": 1, "a": 2}' >stages/s/d.json
  query "CREATE FILE FORMAT j TYPE = JSON ALLOW_DUPLICATE = TRUE; SELECT \$1:a FROM @s/d.json (FILE_FORMAT => j);" 2
}
