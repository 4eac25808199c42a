# The five promises, and when a write takes effect.
load helper

@test "walking the mount changes nothing, and rm -rf drops nothing" {
  source_and_copy
  sql 'CREATE TASK k AS SELECT 1; CREATE VIEW v AS SELECT * FROM s;'
  mkdir sessions/a
  echo 1,a >>tables/src/rows.csv
  before=$(cat version streams/s/offset schema.sql)
  find . -type f -exec cat {} + >/dev/null
  fails rm -rf tables streams tasks views sql
  is "$(cat version streams/s/offset schema.sql)" "$before"
  changes s 1,a,INSERT,false
}

@test "an open file is one snapshot, through seeks and while the log is reclaimed" {
  source_and_copy
  seq -f '%.0f,some text' 200000 >>tables/src/rows.csv
  python3 - <<'PY'
with open("tables/src/rows.csv", "rb", buffering=0) as stalled, open("tables/src/rows.csv", "rb") as seeking:
    whole = seeking.read()
    for _ in range(6):
        with open("sql", "w") as sql:
            sql.write("INSERT OVERWRITE INTO src SELECT id, REPEAT('x', 40) FROM src;")
    seeking.seek(0)
    assert seeking.read() == whole == stalled.readall() and whole.count(b"some text") == 200000
PY
}

@test "a redirection is one transaction, whatever closes come in the middle" {
  source_and_copy
  before=$(cat version)
  { echo 1,a; /bin/echo 2,b; printf '3,'; /bin/printf c; } >>tables/src/rows.csv
  rows src '1,a 2,b 3,c'
  is "$(cat version)" $((before + 1))
  { echo 'DELETE FROM src'; /bin/true; echo 'WHERE id > 1'; } >sql
  rows src 1,a
}

@test "a failed write fails the rest of its descriptor, and error says where" {
  source_and_copy
  fails bash -c "{ echo 1,a; echo x,b; echo 3,c; } >>tables/src/rows.csv"
  is "$(cat tables/src/error)" "line 2: column ID: numeric value 'x' is not recognized"
  rows src ''
  rejected sql $'SELECT 1;\n\n  SELECT * FROM srcc;' '^line 3, column 17: table SRCC does not exist \(did you mean SRC\?\)$'
  rejected sql 'SELEC 1' 'did you mean SELECT'
  : >sql
  error_has SELEC
  sql 'SELECT 1;'
  is "$(cat error)" ''
  error_has 'line 2' tables/src
  grep -q "tables/src/rows: line 2" log
}

@test "failures have their errno" {
  source_and_copy
  errno() { LC_ALL=C tee "$1" 2>&1 >/dev/null <<<"$2" | head -n 1 | sed 's/.*: //'; }
  is "$(errno sql 'SELECT * FROM nope;')" 'No such file or directory'
  is "$(errno sql 'CREATE TABLE src (n INT);')" 'File exists'
  is "$(errno ctl 'dance')" 'Invalid argument'
  is "$(errno version 1)" 'Operation not permitted'
  is "$(errno streams/s/ctl 'wait 0.01 seconds')" 'Connection timed out'
}

@test "a killed writer commits nothing" {
  source_and_copy
  echo 1,a >>tables/src/rows.csv
  bash -c 'echo "INSERT INTO copy SELECT id, v FROM s;"; kill -9 $$' >streams/s/consume || true
  { echo 2,b; bash -c 'echo 3,c; kill -9 $$'; } >>tables/src/rows.csv || true
  rows copy ''
  changes s 1,a,INSERT,false
}

@test "each open of sql starts afresh, and an open transaction is rolled back" {
  source_and_copy
  sql 'CREATE SCHEMA other; CREATE TEMPORARY TABLE scratch (n INT); SET x = 1;'
  query 'SELECT CURRENT_SCHEMA();' PUBLIC
  is "$(echo tables/*)" 'tables/copy tables/src'
  fails tee sql <<<"BEGIN; INSERT INTO src VALUES (1, 'a');"
  error_has 'rolled back'
  rows src ''
}

@test "while a statement runs, reads and ctl answer, and a signal cancels it" {
  source_and_copy
  sql "CREATE TASK k SCHEDULE = '1 HOUR' AS SELECT 1; INSERT INTO src SELECT SEQ4(), 'x' FROM TABLE(GENERATOR(ROWCOUNT => 5000));"
  cat >sql 3>&- <<<"INSERT INTO copy SELECT COUNT(*), 'n' FROM src a, src b, src c WHERE a.id + b.id <> c.id;" &
  writer=$!
  eventually in_progress 'INSERT INTO copy'
  echo resume >tasks/k/ctl
  echo 1,a >>tables/copy/rows.csv
  is "$(cat tasks/k/state tables/src/count)" $'started\n5000'
  kill "$writer"
  wait "$writer" || true
  error_has cancelled
  rows copy 1,a
}

@test "names are as short as they can be, in any case, and odd ones are encoded" {
  sql 'CREATE SCHEMA raw; CREATE TABLE t (n INT); CREATE DATABASE shop; CREATE TABLE t (n INT); CREATE TABLE main.public."a/b%" (n INT);'
  is "$(LC_ALL=C ls tables)" $'"a%2Fb%25"\nraw.t\nshop.public.t'
  echo 1 >>tables/MAIN.Raw.T/rows.csv
  echo 2 >>'tables/"a%2Fb%25"/rows.csv'
  query 'SELECT * FROM raw.t, "a/b%";' 1,2
}

@test "a table's time is its last commit" {
  source_and_copy
  touch -d "$(date -Ins)" "$TMP/stamp" # the kernel's own stamps lag by up to a tick
  [ ! tables/src/rows.csv -nt "$TMP/stamp" ]
  echo 1,a >>tables/src/rows.csv
  [ tables/src/rows.csv -nt "$TMP/stamp" ]
}

@test "schema.sql runs in an empty store and makes the same schema" {
  sql <<'SQL'
CREATE SCHEMA z; CREATE SEQUENCE q; CREATE TABLE zed (id INT DEFAULT q.NEXTVAL PRIMARY KEY) COMMENT = 'it''s';
CREATE TABLE a (id INT IDENTITY(5, 2), z INT REFERENCES zed (id), "select" TEXT NOT NULL) STAGE_FILE_FORMAT = (NULL_IF = ('x'));
CREATE STREAM s ON TABLE a APPEND_ONLY = TRUE; CREATE FUNCTION f(n INT) RETURNS INT AS 'n + 1';
CREATE VIEW w AS SELECT f(id) n FROM a; CREATE VIEW v AS SELECT * FROM w;
CREATE TASK root SCHEDULE = '1 M' WHEN SYSTEM$STREAM_HAS_DATA('s') AS BEGIN SELECT 1; END;
CREATE TASK child AFTER root AS CALL p(); CREATE TASK fin FINALIZE = root AS SELECT 1;
CREATE PROCEDURE p() RETURNS INT AS $$ BEGIN RETURN 1; END $$;
SQL
  cp schema.sql "$TMP/schema.sql"
  export STORE=$TMP/second
  remount
  sql <"$TMP/schema.sql"
  diff schema.sql "$TMP/schema.sql"
}

@test "the clock never goes back, except in an empty store" {
  echo 'set-clock 2001-01-01T00:00:00Z' >ctl
  source_and_copy
  rejected ctl 'set-clock 2000-01-01T00:00:00Z' backward
  printf 'set-clock 2100-01-01\nadvance 36 hours' >ctl
  remount
  is "$(cat clock)" '2100-01-02 12:00:00.000 +0000'
  remount clock=real
  grep -q '^2100-01-02 12:' clock
  rejected ctl 'advance 1 day' clock=manual
}
