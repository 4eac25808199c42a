# Transactions that reach across calls, and what they leave behind. sql/scopes.sql has the rules in SQL alone.
load helper

in_session() { cat <<<"$2" >"sessions/$1/sql"; }

@test "a failed CALL leaves no stream offset, file or notification in its caller's transaction" {
  source_and_copy
  sql <<'SQL'
INSERT INTO src VALUES (1, 'a'); CREATE STAGE out; CREATE NOTIFICATION INTEGRATION mail TYPE = EMAIL ENABLED = TRUE;
CREATE PROCEDURE p() RETURNS INT AS BEGIN
  INSERT INTO copy SELECT id, v FROM s;
  COPY INTO @out FROM src;
  CALL SYSTEM$SEND_EMAIL('mail', 'a@example.com', 'subject', 'body');
  SELECT 1 / 0;
END;
SQL
  begin a
  in_session a "INSERT INTO copy VALUES (7, 'before');"
  fails in_session a 'CALL p();'
  error_has 'Division by zero' sessions/a
  in_session a "COPY INTO @out/kept FROM copy SINGLE = TRUE;"
  fails in_session a 'CALL p();'
  error_has 'Division by zero' sessions/a
  in_session a "INSERT INTO copy VALUES (8, 'after'); COMMIT;"
  rows copy '7,before 8,after'
  changes s 1,a,INSERT,false
  is "$(body outbox.csv)" ''
  is "$(find "$STORE/stages" -type f -printf '%f')" kept
}

@test "a notification holds up neither a procedure's transaction nor its caller's" {
  sql <<'SQL'
CREATE TABLE t (n INT); CREATE NOTIFICATION INTEGRATION mail TYPE = EMAIL ENABLED = TRUE;
CREATE PROCEDURE tell() RETURNS INT AS BEGIN
  BEGIN TRANSACTION; CALL SYSTEM$SEND_EMAIL('mail', 'a@example.com', 'own', ''); COMMIT;
END;
BEGIN; INSERT INTO t VALUES (1); SELECT SYSTEM$SEND_EMAIL('mail', 'a@example.com', 'undone', ''); CALL tell(); ROLLBACK;
BEGIN; CALL SYSTEM$SEND_EMAIL('mail', 'a@example.com', 'kept', ''); CALL tell(); COMMIT;
SQL
  query 'SELECT subject FROM outbox;' 'own own kept'
}

@test "a failed CALL is undone although others committed while it ran" {
  sql <<'SQL'
CREATE TABLE t (n INT); CREATE TABLE gate (n INT); INSERT INTO t VALUES (1), (2); CREATE STREAM s ON TABLE t;
CREATE PROCEDURE p() RETURNS INT AS BEGIN
  UPDATE t SET n = -n; INSERT INTO t VALUES (-9); DELETE FROM gate; DELETE FROM t WHERE n = -3; SELECT 1 / 0;
END;
SQL
  begin a && begin b
  in_session b 'DELETE FROM gate;'
  in_session a 'INSERT INTO t VALUES (30); UPDATE t SET n = 3 WHERE n = 30; DELETE FROM t WHERE n = 1;'
  fails in_session a 'CALL p();' 3>&- &
  eventually in_progress 'DELETE FROM gate'
  in_session b 'INSERT INTO t VALUES (4); COMMIT;'
  wait $!
  in_session a 'COMMIT;'
  rows t '2 4 3'
  query 'SELECT n, METADATA$ACTION FROM s ORDER BY n;' '1,DELETE 3,INSERT 4,INSERT'
}

@test "a failed CALL is undone in every language" {
  sql <<'SQL'
CREATE TABLE t (n INT);
CREATE PROCEDURE js() RETURNS INT LANGUAGE JAVASCRIPT AS $$ snowflake.execute({sqlText: 'DELETE FROM t'}); throw 'no' $$;
CREATE PROCEDURE py() RETURNS INT LANGUAGE PYTHON HANDLER = 'run' AS $$
def run(session):
    session.sql('DELETE FROM t').collect()
    raise ValueError('no')
$$;
CREATE PROCEDURE sh() RETURNS INT LANGUAGE SHELL AS $$ echo 9 >>tables/t/rows.csv; echo no >&2; exit 1 $$;
SQL
  begin a
  for language in js py sh; do
    in_session a 'INSERT INTO t VALUES (1);'
    fails in_session a "CALL $language();"
    error_has ': no$' sessions/a
  done
  in_session a 'COMMIT;'
  rows t '1 1 1'
}

@test "a write that fails in a SHELL procedure undoes that call, and not its caller's transaction" {
  sql <<'SQL'
CREATE TABLE t (n INT);
CREATE PROCEDURE p() RETURNS INT LANGUAGE SHELL AS $$ echo 8 >>tables/t/rows.csv; echo x >>tables/t/rows.csv; true $$;
SQL
  begin a
  in_session a 'INSERT INTO t VALUES (1);'
  fails in_session a 'CALL p();'
  error_has 'its work was undone because a write to tables/t/rows failed' sessions/a
  in_session a 'COMMIT;'
  rows t 1
}

@test "a verb of ctl in a SHELL procedure does not commit its caller's transaction" {
  sql <<'SQL'
CREATE TABLE t (n INT); CREATE TASK k SCHEDULE = '1 HOUR' AS SELECT 1;
CREATE PROCEDURE p() RETURNS INT LANGUAGE SHELL AS $$ echo resume >tasks/k/ctl $$;
SQL
  begin a
  in_session a 'INSERT INTO t VALUES (1);'
  fails in_session a 'CALL p();'
  in_session a 'ROLLBACK;'
  rows t ''
}

@test "a procedure's own transaction outlasts the consume that called it" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'); CREATE TABLE log (n INT);
       CREATE PROCEDURE note() RETURNS INT AS BEGIN
         BEGIN TRANSACTION; INSERT INTO log VALUES (1); COMMIT; BEGIN TRANSACTION; INSERT INTO log VALUES (2); ROLLBACK;
       END;"
  rejected streams/s/consume 'CALL note(); INSERT INTO copy SELECT id, v FROM s; CALL note(); SELECT 1 / 0;' 'by zero'
  rows log '1 1'
  rows copy ''
  echo 'INSERT INTO copy SELECT id, v FROM s; CALL note();' >streams/s/consume
  rows copy 1,a
  changes s ''
}

@test "a procedure that consume calls may consume the stream in a transaction of its own" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'); CREATE TABLE second LIKE src;
       CREATE PROCEDURE move(keep BOOLEAN) RETURNS INT AS BEGIN
         BEGIN TRANSACTION; INSERT INTO copy SELECT id, v FROM s; IF (keep) THEN COMMIT; ELSE ROLLBACK; END IF;
       END;"
  fails cp <(echo 'CALL move(FALSE);') streams/s/consume
  error_has 'no DML here consumed'
  rejected streams/s/consume 'INSERT INTO second SELECT id, v FROM s; CALL move(TRUE);' deadlock
  echo 'CALL move(TRUE); INSERT INTO second SELECT id, v FROM s;' >streams/s/consume
  rows copy 1,a
  rows second 1,a
  changes s ''
}

@test "consume does not count a consumption that a failed CALL or statement took back" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a');
       CREATE PROCEDURE p() RETURNS INT AS BEGIN INSERT INTO copy SELECT id, v FROM s; SELECT 1 / 0; END;"
  fails cp <(echo "BEGIN CALL p(); EXCEPTION WHEN OTHER THEN INSERT INTO copy VALUES (0, 'x'); END;") streams/s/consume
  error_has 'no DML here consumed'
  sql 'CREATE TABLE strict (id INT NOT NULL);'
  fails cp <(echo "BEGIN INSERT INTO strict SELECT NULL FROM s; EXCEPTION WHEN OTHER THEN INSERT INTO copy VALUES (0, 'x'); END;") \
    streams/s/consume
  error_has 'no DML here consumed'
  rows copy ''
}

@test "a store that has SCOPED_TRANSACTIONS set works without it" {
  sql "CREATE TABLE t (n INT); CREATE USER u; CREATE TASK k AS INSERT INTO t VALUES (1);"
  firnfs_unmount
  in_store "INSERT INTO properties SELECT id, 'SCOPED_TRANSACTIONS', 'FALSE' FROM objects WHERE id = 1 OR name IN ('U', 'K')"
  firnfs_mount
  echo execute >tasks/k/ctl
  rows t 1
  query "SHOW PARAMETERS LIKE 'SCOPED%' IN ACCOUNT;" ''
  query "SELECT GET_DDL('TASK', 'k') ILIKE '%SCOPED%';" false
}

@test "a stream that is made amid a transaction shows what follows it, and nothing before" {
  source_and_copy
  sql <<'SQL'
INSERT INTO src VALUES (1, 'a'); CREATE SCHEMA old; CREATE TABLE t (n INT); CREATE STREAM z ON TABLE t; USE SCHEMA public;
CREATE PROCEDURE p() RETURNS INT AS BEGIN
  INSERT INTO copy SELECT id, v FROM s;
  CREATE STREAM later ON TABLE copy;
  CREATE STREAM whole ON TABLE copy SHOW_INITIAL_ROWS = TRUE;
  INSERT INTO copy VALUES (2, 'b');
  UPDATE copy SET v = 'c' WHERE id = 1;
  CREATE TABLE made AS SELECT 1 AS n;
  CREATE VIEW seen AS SELECT n FROM made;
  CREATE STREAM on_view ON VIEW seen;
  INSERT INTO made VALUES (2);
  CREATE SCHEMA new CLONE old;
  INSERT INTO new.t VALUES (3);
END;
SQL
  echo 'CALL p();' >streams/s/consume
  remount
  changes later '1,a,DELETE,true 1,c,INSERT,true 2,b,INSERT,false'
  changes whole 1,a,INSERT,false
  changes on_view 2,INSERT,false
  query 'SELECT n FROM new.z;' 3
}

# consuming SQL: leaves it uncommitted in a write to the stream s, which descriptor 5 holds open.
consuming() {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'); ALTER ACCOUNT SET LOCK_TIMEOUT = 0;"
  exec 5>streams/s/consume
  echo "BEGIN $1 END;" >&5
}

@test "DDL in a transaction holds up only those who want the same name or object" {
  consuming 'CREATE TABLE made AS SELECT id FROM s; CREATE VIEW v AS SELECT * FROM made; GRANT SELECT ON copy TO ROLE public;
             CREATE MATERIALIZED VIEW m AS SELECT id FROM src;'
  sql "INSERT INTO copy VALUES (2, 'b'); UPDATE src SET v = 'c'; CREATE TABLE another (n INT); COMMENT ON TABLE src IS 'free';"
  rejected sql 'SELECT * FROM made;' 'does not exist'
  rejected sql 'CREATE TABLE made (n INT);' lock
  rejected sql "COMMENT ON TABLE copy IS 'taken';" lock
  rejected sql 'DROP SCHEMA public;' lock
  exec 5>&-
  query 'SELECT * FROM v UNION ALL SELECT * FROM m;' '1 1'
}

@test "an unload and a notification in a transaction hold up no writer, and a second unload cannot take the first's file" {
  sql "CREATE STAGE out; CREATE NOTIFICATION INTEGRATION mail TYPE = EMAIL ENABLED = TRUE;"
  consuming "COPY INTO @out/a FROM (SELECT id FROM s); CALL SYSTEM\$SEND_EMAIL('mail', 'a@example.com', 'subject', 'text');"
  sql "INSERT INTO copy VALUES (2, 'b'); COPY INTO @out/b FROM copy;"
  rejected sql 'COPY INTO @out/a FROM copy;' lock
  exec 5>&-
  is "$(zcat stages/out/a_0_0_0.csv.gz)" 1
  rejected sql 'COPY INTO @out/a FROM copy;' 'already exists'
}

@test "the files of a stage that a transaction has made survive the tidying of stages" {
  consuming 'CREATE STAGE fresh; COPY INTO @fresh FROM (SELECT id FROM s);'
  sql 'CREATE STAGE later;'
  echo vacuum >ctl
  exec 5>&-
  is "$(zcat stages/fresh/data_0_0_0.csv.gz)" 1
}

@test "a stream that a transaction makes after its own changes misses nobody's" {
  consuming "INSERT INTO copy SELECT id, v FROM s; CREATE STREAM later ON TABLE copy; INSERT INTO copy VALUES (2, 'b');"
  rejected sql "INSERT INTO copy VALUES (9, 'z');" lock
  sql "INSERT INTO src VALUES (3, 'c');"
  exec 5>&-
  changes later 2,b,INSERT,false
}

@test "a check of a script waits for no transaction, and holds up none" {
  consuming 'INSERT INTO copy SELECT id, v FROM s; DELETE FROM src;'
  "$FIRNFS" sql --check "$MNT" 'DELETE FROM src; DROP TABLE copy; CREATE TABLE copy (n INT); INSERT INTO copy VALUES (1);'
  exec 5>&-
  rows copy 1,a
}

@test "inside a transaction, time travel reaches what others have committed since it began" {
  source_and_copy
  begin early
  echo "INSERT INTO copy VALUES (1, 'own');" >sessions/early/sql
  sql "INSERT INTO copy VALUES (2, 'other');"
  echo "SELECT * FROM copy AT(VERSION => $(cat version));" >sessions/early/sql
  is "$(body sessions/early/result.csv)" 2,other
}

@test "inside a transaction that has written, a past time shows nothing that was committed after it" {
  sql 'CREATE TABLE t (n INT); INSERT INTO t VALUES (1);'
  begin early
  echo 'INSERT INTO t VALUES (2);' >sessions/early/sql
  echo 'advance 2 minutes' >ctl
  sql 'INSERT INTO t VALUES (3);'
  echo 'SELECT * FROM t AT(OFFSET => -60);' >sessions/early/sql
  is "$(body sessions/early/result.csv)" 1
}

@test "a table that a transaction has undropped does not expire before the commit" {
  sql 'CREATE TABLE gone AS SELECT 7 n; DROP TABLE gone;'
  echo 'advance 86399 seconds' >ctl
  consuming 'INSERT INTO copy SELECT id, v FROM s; UNDROP TABLE gone;'
  echo 'advance 2 seconds' >ctl
  exec 5>&-
  rows gone 7
}

@test "a CREATE TABLE AS that fails in a transaction leaves its stream as it was" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a');"
  fails cp <(echo 'BEGIN CREATE TABLE copy AS SELECT id FROM s; EXCEPTION WHEN OTHER THEN SELECT 1; END;') streams/s/consume
  error_has 'no DML here consumed'
  changes s 1,a,INSERT,false
}

@test "a file that is copied to tables/ waits for a transaction that has made a table of that name" {
  printf 'n\n2\n' >"$TMP/made.csv"
  consuming 'CREATE TABLE made AS SELECT id FROM s;'
  fails cp "$TMP/made.csv" tables/
  error_has lock
  exec 5>&-
  rows made 1
}

@test "what a transaction has not committed is no version of its table" {
  source_and_copy
  local last="SELECT SYSTEM\$LAST_CHANGE_COMMIT_TIME('copy');"
  begin early
  echo "INSERT INTO copy VALUES (1, 'own'); $last" >sessions/early/sql
  query "$last" "$(body sessions/early/result.csv)"
  is "$(cat sessions/early/tables/copy/versions.csv)" "$(cat tables/copy/versions.csv)"
}

@test "COMMIT does not time out on other commits, or on DDL" {
  sql 'CREATE TABLE t (n INT); CREATE TABLE other (n INT);'
  mkdir sessions/a
  sql "$(seq -f 'ALTER TABLE other ADD COLUMN c%.0f INT;' 100)" 3>&- &
  in_session a "ALTER SESSION SET LOCK_TIMEOUT = 0; $(seq -f 'BEGIN; INSERT INTO t VALUES (%.0f); COMMIT;' 100)"
  wait $!
  is "$(cat tables/t/count)" 100
}
