# Who waits for whom. With LOCK_TIMEOUT at 0, whatever would wait fails.
load helper

impatient() { sql 'ALTER ACCOUNT SET LOCK_TIMEOUT = 0;'; }
in_session() { cat <<<"$2" >"sessions/$1/sql"; }

@test "an open transaction holds up only those who would change or redefine its table" {
  source_and_copy && impatient
  echo 1,a >>tables/src/rows.csv
  begin a
  in_session a "UPDATE src SET v = 'b';"
  echo 2,c >>tables/src/rows.csv
  sql "INSERT INTO src VALUES (3, 'd'); INSERT INTO copy SELECT id, v FROM s; DELETE FROM copy WHERE id = 2; CREATE TABLE more (n INT);"
  for statement in 'DELETE FROM src' 'TRUNCATE TABLE src' 'DROP TABLE src' 'ALTER TABLE src ADD COLUMN n INT' 'DROP SCHEMA public' \
    'DROP DATABASE main' 'CREATE OR ALTER TABLE src (id INT PRIMARY KEY)' 'CREATE OR REPLACE TABLE src (n INT)'; do
    rejected sql "$statement;" 'timed out waiting for a lock'
  done
  is "$(body sessions/a/tables/src/rows.csv)" '1,b 2,c 3,d'
  rows src '1,a 2,c 3,d'
  in_session a 'COMMIT;'
  rows src '1,b 2,c 3,d'
  changes s '1,a,DELETE,true 1,b,INSERT,true'
}

@test "a writer that has waited works on what the other committed" {
  sql 'CREATE TABLE t (n INT); INSERT INTO t VALUES (1);'
  begin a
  in_session a 'UPDATE t SET n = n * 10;'
  mkdir sessions/b
  in_session b 'UPDATE t SET n = n + 1;' 3>&- &
  eventually in_progress 'n + 1'
  in_session a 'COMMIT;'
  wait $!
  rows t 11
}

@test "a deadlock fails one statement at once, and the other goes on after its ROLLBACK" {
  sql 'CREATE TABLE t (n INT); CREATE TABLE u (n INT); INSERT INTO t VALUES (0); INSERT INTO u VALUES (0);'
  begin a && begin b
  in_session a 'UPDATE t SET n = n + 1;'
  in_session b 'UPDATE u SET n = n + 1;'
  cross() { if in_session "$1" "UPDATE $2 SET n = n + 1;"; then in_session "$1" 'COMMIT;'; else cp "sessions/$1/error" "$TMP/error" && in_session "$1" 'ROLLBACK;'; fi; }
  cross a u 2>/dev/null 3>&- &
  cross b t 2>/dev/null
  wait $!
  error_has deadlock "$TMP"
  query 'SELECT t.n, u.n FROM t, u;' 1,1
}

@test "overlapping transactions get different identities, and each has its own version" {
  sql 'CREATE TABLE t (id INT IDENTITY, v VARCHAR); CREATE STREAM s ON TABLE t APPEND_ONLY = TRUE;'
  begin a && begin b
  in_session a "INSERT INTO t (v) VALUES ('a'), ('gone'); DELETE FROM t WHERE v = 'gone';"
  in_session b "INSERT INTO t (v) VALUES ('b'); SET mine = LAST_QUERY_ID();"
  sql "INSERT INTO t (v) VALUES ('c');"
  in_session b 'COMMIT;'
  in_session a 'COMMIT;'
  query 'SELECT COUNT(DISTINCT id), LISTAGG(v) FROM t;' 3,cba
  query 'SELECT LISTAGG(v) FROM s;' cbagone
  in_session b 'SELECT LISTAGG(v) FROM t AT(STATEMENT => $mine);'
  is "$(body sessions/b/result.csv)" cb
}

@test "two transactions do not load one file twice" {
  sql 'CREATE TABLE t (n INT); CREATE STAGE inbox;' && impatient
  echo 1 >stages/inbox/a.csv
  begin a
  in_session a 'COPY INTO t FROM @inbox;'
  begin b
  fails in_session b 'COPY INTO t FROM @inbox;'
  fails sql 'COPY INTO t FROM @inbox;'
  in_session a 'COMMIT;'
  in_session b 'COPY INTO t FROM @inbox; COMMIT;'
  rows t 1
}

@test "a transaction outlasts a log that others fill and checkpoint" {
  sql 'CREATE TABLE t (n INT); CREATE TABLE big (n INT, v VARCHAR); INSERT INTO t VALUES (1);'
  begin a
  in_session a 'UPDATE t SET n = 2; INSERT INTO t VALUES (3);'
  for _ in 1 2 3 4; do sql "INSERT INTO big SELECT SEQ4(), REPEAT('x', 2000) FROM TABLE(GENERATOR(ROWCOUNT => 10000));"; done
  in_session a 'UPDATE t SET n = n + (SELECT COUNT(*) FROM big); COMMIT;'
  rows t '40002 40003'
}

@test "a task that is in a procedure holds up no other writer" {
  source_and_copy
  sql "CREATE PROCEDURE slow() RETURNS VARCHAR LANGUAGE SHELL AS \$\$
         echo 1,a >> tables/copy/rows.csv; touch '$TMP/started'; until [ -e '$TMP/go' ]; do sleep 0.02; done \$\$;
       CREATE TASK t AS CALL slow(); EXECUTE TASK t;"
  eventually test -e "$TMP/started"
  timeout 20 bash -c 'echo 2,b >>tables/copy/rows.csv && echo "DELETE FROM src;" >sql'
  touch "$TMP/go"
  echo settle >ctl
  rows copy '2,b 1,a'
}

@test "a long refresh gives way to writers, and catches up with them later" {
  sql "CREATE TABLE t AS SELECT SEQ4()::INT n FROM TABLE(GENERATOR(ROWCOUNT => 10));
       CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = FULL AS SELECT COUNT(*) c FROM t a, t b WHERE a.n + b.n <> 3;
       INSERT INTO t SELECT 10 FROM TABLE(GENERATOR(ROWCOUNT => 100000));"
  mkdir sessions/a
  in_session a 'ALTER DYNAMIC TABLE d REFRESH;' 2>/dev/null 3>&- &
  eventually in_progress REFRESH
  timeout 20 bash -c 'echo "DELETE FROM t WHERE n = 10;" >sql && echo 20 >>tables/t/rows.csv'
  rmdir sessions/a
  wait $! || true
  query 'ALTER DYNAMIC TABLE d REFRESH; SELECT c FROM d;' 117
}

@test "a refresh that must change its table's columns survives giving way to a writer" {
  sql "CREATE TABLE t AS SELECT SEQ4()::INT n FROM TABLE(GENERATOR(ROWCOUNT => 10)); CREATE TABLE other (n INT);
       CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = FULL INITIALIZE = ON_SCHEDULE AS
         SELECT * FROM other, (SELECT COUNT(*) c FROM t a, t b WHERE a.n + b.n <> 3);
       INSERT INTO t SELECT 10 FROM TABLE(GENERATOR(ROWCOUNT => 30000));
       INSERT INTO other VALUES (1); ALTER TABLE other ADD COLUMN m INT;"
  mkdir sessions/a
  in_session a 'ALTER DYNAMIC TABLE d REFRESH;' 2>/dev/null 3>&- &
  eventually in_progress REFRESH
  timeout 20 bash -c 'echo "INSERT INTO other VALUES (2, 3);" >sql'
  rmdir sessions/a
  wait $! || true
  query 'DELETE FROM t WHERE n = 10; ALTER DYNAMIC TABLE d REFRESH; SELECT * FROM d ORDER BY n;' '1,,96 2,3,96'
}

@test "a writer does not time out on the storing of events" {
  sql "CREATE TABLE t (n INT); CREATE EVENT TABLE events; ALTER ACCOUNT SET EVENT_TABLE = main.public.events;" && impatient
  sql "ALTER SESSION SET LOG_LEVEL = INFO;
       EXECUTE IMMEDIATE \$\$ BEGIN FOR n IN 1 TO 300 DO SYSTEM\$LOG_INFO('next'); INSERT INTO t VALUES (:n); END FOR; END \$\$;"
  query 'SELECT COUNT(*) FROM t;' 300
  query 'SELECT COUNT(*) FROM events;' 300
}

# queued TABLE: DDL is waiting for the table, so that a new transaction cannot append to it.
queued() {
  [[ -d sessions/probe ]] || { mkdir sessions/probe && in_session probe 'ALTER SESSION SET LOCK_TIMEOUT = 0;'; }
  in_session probe "BEGIN; INSERT INTO $1 (n) VALUES (0); ROLLBACK;" && return 1
  in_session probe 'ROLLBACK;'
}

@test "DDL goes before the transactions that came after it, but not before those that it waits for" {
  sql "CREATE TABLE t (n INT);
       CREATE PROCEDURE apart() RETURNS INT AS BEGIN BEGIN TRANSACTION; INSERT INTO t VALUES (5); COMMIT; END;"
  begin early 'ALTER SESSION SET LOCK_TIMEOUT = 0;'
  in_session early 'INSERT INTO t VALUES (1);'
  mkdir sessions/ddl
  in_session ddl 'ALTER TABLE t ADD COLUMN m INT;' 3>&- &
  eventually queued t
  in_session early 'UPDATE t SET n = 2; CALL apart(); COMMIT;'
  wait $!
  query 'SELECT * FROM t ORDER BY n;' '2, 5,'
}

@test "a transaction that DDL holds up goes first if the DDL waits for it through another" {
  sql 'CREATE TABLE t (n INT); CREATE TABLE u (n INT); INSERT INTO u VALUES (0);'
  begin a && begin b && mkdir sessions/ddl
  in_session a 'INSERT INTO t VALUES (1);'
  in_session b 'UPDATE u SET n = n + 1;'
  in_session ddl 'ALTER TABLE t ADD COLUMN m INT;' 3>&- &
  local ddl=$!
  eventually queued t
  in_session b 'INSERT INTO t VALUES (22); COMMIT;' 3>&- &
  eventually in_progress '(22)'
  in_session a 'UPDATE u SET n = n * 10; COMMIT;'
  wait $! && wait $ddl
  rows t '22, 1,'
  rows u 10
}

@test "DDL on several tables holds none of them while it waits for the others" {
  sql 'CREATE SCHEMA s; CREATE TABLE t (n INT); CREATE TABLE u (n INT);'
  begin a && begin b && mkdir sessions/ddl
  in_session a 'INSERT INTO s.t VALUES (1);'
  in_session b 'INSERT INTO s.u VALUES (2);'
  in_session ddl 'DROP SCHEMA s;' 3>&- &
  eventually queued s.t
  in_session a 'COMMIT;'
  in_session b 'INSERT INTO s.t VALUES (3); COMMIT;'
  wait $!
  query 'UNDROP SCHEMA s; SELECT n FROM s.t;' '1 3'
}

@test "each of many sessions that queue for a table gets its turn" {
  sql 'CREATE TABLE t (n INT); INSERT INTO t VALUES (0);'
  begin first
  in_session first 'UPDATE t SET n = 1000;'
  local pids=() pid
  for _ in {1..60}; do
    cat <<<'BEGIN; UPDATE t SET n = n + 1; COMMIT;' >sql 3>&- &
    pids+=($!)
  done
  eventually in_progress 'n + 1'
  in_session first 'COMMIT;'
  for pid in "${pids[@]}"; do wait "$pid"; done
  rows t 1060
}

@test "no transaction that appends loses its work to DDL that runs beside it" {
  sql "CREATE TABLE t (n INT);
       CREATE PROCEDURE append() RETURNS INT AS BEGIN
         FOR i IN 1 TO 200 DO BEGIN TRANSACTION; INSERT INTO t (n) VALUES (1); COMMIT; END FOR;
       END;"
  mkdir sessions/a
  in_session a 'CALL append();' 3>&- &
  sql 'BEGIN FOR i IN 1 TO 50 DO ALTER TABLE t ADD COLUMN m INT; ALTER TABLE t DROP COLUMN m; END FOR; END;'
  wait $!
  is "$(cat tables/t/count)" 200
}
