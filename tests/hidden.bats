# Nothing shows a user more than SELECT would: no plan, error, count, graph, definition or history.
load helper
load account

# Each lets ann see the 5 in vault, and not the HIDDEN-row.
row_policy() {
  sql "CREATE ROW ACCESS POLICY by_rule AS (t VARCHAR) RETURNS BOOLEAN ->
         EXISTS (SELECT 1 FROM rules r WHERE r.tenant = t AND r.who = CURRENT_ROLE());
       ALTER TABLE vault ADD ROW ACCESS POLICY by_rule ON (tenant);
       GRANT SELECT ON vault TO ROLE public;"
}

secure_view() {
  sql "CREATE SECURE VIEW mine AS SELECT v FROM vault JOIN rules USING (tenant) WHERE who = 'ANALYST';
       GRANT SELECT ON mine TO ROLE public;"
}

# both_ways USER SQL RESULT: with the optimiser and without.
both_ways() {
  is "$(try "$1" "$2")" "$3"
  is "$(try "$1" "ALTER SESSION SET USE_OPTIMIZER = FALSE; $2")" "$3"
}

# fenced RELATION: wherever a cast that fails on the hidden row is put, it sees only the other.
fenced() {
  both_ways ann "SELECT v FROM $1 WHERE v::INT = 5" 5
  both_ways ann "SELECT v FROM $1 JOIN (SELECT 5 AS n) ON v::INT = n" 5
  both_ways ann "SELECT v FROM (SELECT 5 AS n) LEFT JOIN $1 ON v::INT = n" 5
  both_ways ann "SELECT n FROM (SELECT 5 AS n) WHERE EXISTS (SELECT 1 FROM $1 WHERE v::INT = n)" 5
  both_ways ann "SELECT n FROM (SELECT 5 AS n) WHERE n IN (SELECT v::INT FROM $1)" 5
  both_ways ann "SELECT v FROM $1 GROUP BY v HAVING v::INT = 5" 5
  both_ways ann "SELECT v FROM $1 WHERE 1 / IFF(v = 'HIDDEN-row', 0, 1) = 1" 5
}

statements() { sql 'SELECT query_text, error_message FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY());' && cat result.csv; }

@test "no expression of the reader's sees the rows that a secure view or function leaves out" {
  account
  secure_view
  sql "CREATE SECURE FUNCTION rows_of(t VARCHAR) RETURNS TABLE (v VARCHAR) AS
         'SELECT v FROM vault JOIN rules USING (tenant) WHERE who = t';
       CREATE SECURE MATERIALIZED VIEW kept AS SELECT v FROM vault WHERE UPPER(tenant) = 'A';
       GRANT USAGE ON FUNCTION rows_of(VARCHAR) TO ROLE analyst; GRANT SELECT ON kept TO ROLE analyst;
       INSERT INTO vault VALUES ('c', 'HIDDEN-late');"
  fenced mine
  fenced "TABLE(rows_of('ANALYST'))"
  fenced kept
  fenced 'mine AT(OFFSET => 0)'
  both_ways ann "SELECT v FROM (SELECT 'ANALYST' AS w), TABLE(rows_of(w)) WHERE v::INT = 5" 5
}

@test "no expression of the reader's sees the rows that a policy leaves out, in DML and streams too" {
  account
  row_policy
  sql "GRANT UPDATE, DELETE ON vault TO ROLE analyst;
       CREATE STREAM s ON TABLE vault SHOW_INITIAL_ROWS = TRUE; GRANT SELECT ON STREAM s TO ROLE analyst;"
  fenced vault
  fenced s
  both_ways ann "UPDATE vault SET v = '5' WHERE v::INT = 5" 1,0
  both_ways ann "MERGE INTO vault USING (SELECT 5 AS n) ON v::INT = n WHEN MATCHED THEN UPDATE SET v = '5'" 1
  both_ways ann 'DELETE FROM vault WHERE v::INT = 6' 0
}

@test "a reader's dynamic table and stream keep the fence as they follow changes" {
  account
  secure_view
  can dan "CREATE TABLE n AS SELECT 5 AS n UNION ALL SELECT 6;
    CREATE VIEW joined AS SELECT v FROM mine JOIN n ON v::INT = n WHERE v::INT > 0; CREATE STREAM s ON VIEW joined;
    CREATE DYNAMIC TABLE d TARGET_LAG = '1 day' WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS SELECT * FROM joined"
  sql "INSERT INTO vault VALUES ('a', '6'), ('b', 'HIDDEN-new'); INSERT INTO n VALUES (7);"
  both_ways dan 'SELECT v FROM s' 6
  is "$(try dan 'ALTER DYNAMIC TABLE d REFRESH; SELECT v FROM d ORDER BY v')" '5 6'
  lacks 'VAULT|RULES' "$(try dan 'EXPLAIN ALTER DYNAMIC TABLE d REFRESH')"
  lacks 'VAULT|RULES' "$(try dan 'SELECT * FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_GRAPH_HISTORY())')"
  lacks 'VAULT|RULES' "$(try dan 'SHOW STREAMS')"
  lacks 'VAULT|RULES' "$(try dan 'CREATE MATERIALIZED VIEW m AS SELECT * FROM mine; SHOW MATERIALIZED VIEWS')"
  cannot dan 'SELECT * FROM mine AT(OFFSET => -3600)' 'Error in secure object'
  cannot dan 'CREATE STREAM early ON VIEW mine AT(OFFSET => -3600)' 'Error in secure object'
}

@test "a comparison goes through a fence to the table, and what may fail stays above it" {
  sql "CREATE TABLE t (k INT, v VARCHAR); CREATE SECURE VIEW s AS SELECT * FROM t WHERE v <> '';
       EXPLAIN SELECT v FROM s WHERE k = 7 AND v::INT = 1;"
  [[ $(cat result.csv) == *Filter*CAST*Fence*Scan*'T.K = 7'* ]]
}

@test "an argument that fails does not tell which branch a secure function took" {
  account
  sql "CREATE SECURE FUNCTION f(t VARCHAR, n INT) RETURNS INT AS 'IFF(t = ''HIDDEN'', n * 0, 0)';
       GRANT USAGE ON FUNCTION f(VARCHAR, INT) TO ROLE analyst;"
  cannot ann "SELECT f('HIDDEN', 1 / 0)" 'by zero|secure object'
  cannot ann "SELECT f('other', 1 / 0)" 'by zero|secure object'
  cannot ann "SELECT f('other', (SELECT 1 / (id - 1) FROM people))" 'by zero|secure object'
  is "$(try ann "SELECT f('HIDDEN', id::VARCHAR::INT) FROM people")" 0
}

@test "an argument that fails does not tell which rows a secure table function came to" {
  account
  sql "CREATE SECURE FUNCTION f(x VARCHAR, n INT) RETURNS TABLE (t VARCHAR) AS
         'SELECT tenant FROM vault WHERE IFF(v = x, n, 0) = 1 AND tenant = ''a''';
       GRANT USAGE ON FUNCTION f(VARCHAR, INT) TO ROLE analyst;"
  local setting
  for setting in 'ALTER SESSION SET USE_OPTIMIZER = '{TRUE,FALSE}; do
    cannot ann "$setting; SELECT * FROM TABLE(f('absent', 1 / 0))" 'by zero|secure object'
    cannot ann "$setting; SELECT * FROM people, TABLE(f('absent', 1 / (id - 1)))" 'by zero|secure object'
    cannot ann "$setting; SELECT * FROM people, TABLE(f('absent', 1 / (id - 1))) WHERE t = 'a'" 'by zero|secure object'
  done
  both_ways ann "SELECT t FROM people, TABLE(f('5', 1 / id))" a
}

@test "EXPLAIN shows others nothing of a secure object or a policy, and no estimate" {
  account
  secure_view
  sql "CREATE SECURE FUNCTION f(n INT) RETURNS INT AS 'SELECT COUNT(*) FROM rules WHERE LENGTH(who || ''HIDDEN'') = n';
       GRANT USAGE ON FUNCTION f(INT) TO ROLE analyst;"
  [[ $(try ann "EXPLAIN SELECT v FROM mine WHERE v = 'x'") =~ "Filter (MINE.V = 'x'),"\ +"Fence MAIN.PUBLIC.MINE,"$ ]]
  lacks 'RULES|HIDDEN|HR|,[0-9]' "$(try ann 'EXPLAIN SELECT f(id), ssn FROM people')"
  row_policy
  lacks 'RULES|,[0-9]' "$(try ann 'EXPLAIN SELECT v FROM vault')"
  sql 'EXPLAIN SELECT v FROM mine;'
  grep -q RULES result.csv
}

@test "operator statistics count only the result of a query that has a fence" {
  account
  row_policy
  is "$(try ann "SELECT v FROM vault WHERE v = 'HIDDEN-row';
    SELECT operator_type, operator_statistics:output_rows FROM TABLE(GET_QUERY_OPERATOR_STATS(LAST_QUERY_ID()))")" Fence,0
}

@test "an error inside a secure object or a policy is for its owner" {
  account
  sql "CREATE SECURE VIEW cast_all AS SELECT SUM(v::INT) AS n FROM vault;
       CREATE SECURE VIEW broken AS SELECT * FROM rules;
       CREATE SECURE FUNCTION f() RETURNS INT AS 'SELECT MAX(v::INT) FROM vault';
       CREATE SECURE PROCEDURE p() RETURNS INT AS 'BEGIN RETURN ''HIDDEN-text''::INT; END';
       CREATE PROCEDURE q() RETURNS INT AS 'BEGIN RETURN (SELECT n FROM cast_all); END';
       ALTER MASKING POLICY hide SET BODY -> v::INT::VARCHAR;
       GRANT SELECT ON ALL VIEWS IN SCHEMA public TO ROLE analyst;
       GRANT USAGE ON ALL FUNCTIONS IN SCHEMA public TO ROLE analyst;
       GRANT USAGE ON ALL PROCEDURES IN SCHEMA public TO ROLE analyst; DROP TABLE rules;"
  local statement
  for statement in 'SELECT * FROM cast_all' 'SELECT * FROM broken' 'SELECT f()' 'SELECT ssn FROM people' 'CALL p()' \
    'SELECT * FROM cast_all AT(OFFSET => 0)' 'ALTER SESSION SET USE_OPTIMIZER = FALSE; SELECT * FROM cast_all'; do
    cannot ann "$statement" 'Error in secure object(. Object does not exist or not authorized.)?$'
  done
  cannot ann 'CALL q()' '\[confidential\]$'
  rejected sql 'SELECT * FROM cast_all;' HIDDEN-row
}

@test "a secure function in another language shows its caller no traceback" {
  account
  sql "CREATE SECURE FUNCTION f() RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS 'def f(): raise Exception(\"HIDDEN\")';
       CREATE SECURE FUNCTION g() RETURNS TABLE (n INT) LANGUAGE PYTHON HANDLER = 'G' AS \$\$
class G:
    def process(self): raise Exception('HIDDEN')
\$\$; GRANT USAGE ON ALL FUNCTIONS IN SCHEMA public TO ROLE analyst;"
  cannot ann 'SELECT f()' 'Error in secure object$'
  cannot ann 'SELECT * FROM TABLE(g())' 'Error in secure object$'
  cannot ann 'SELECT * FROM people, TABLE(g() OVER (PARTITION BY id))' 'Error in secure object$'
}

@test "the text of an owner's procedure or a secure function is shown only to its owner" {
  shared_account
  sql "CREATE PROCEDURE p() RETURNS INT AS \$\$ BEGIN SELECT 'HIDDEN-text'; END \$\$;
       CREATE SECURE FUNCTION f() RETURNS INT AS \$\$ LENGTH('HIDDEN-text') \$\$;
       CREATE PROCEDURE open() RETURNS INT EXECUTE AS CALLER AS \$\$ BEGIN SELECT 'plain'; END \$\$;
       GRANT USAGE ON ALL PROCEDURES IN SCHEMA public TO ROLE analyst; GRANT USAGE ON FUNCTION f() TO ROLE analyst;"
  local statement
  for statement in 'DESCRIBE PROCEDURE p()' 'DESCRIBE FUNCTION f()' "SELECT GET_DDL('SCHEMA', 'public')" \
    'SELECT * FROM INFORMATION_SCHEMA.PROCEDURES' 'SELECT * FROM INFORMATION_SCHEMA.FUNCTIONS'; do
    can ann "$statement"
    hides "$(try ann "$statement")"
  done
  cannot ann "SELECT GET_DDL('PROCEDURE', 'p()')" OWNERSHIP
  hides "$(as_nobody 'cat schema.sql')"
  [[ $(try ann 'DESCRIBE PROCEDURE open()') == *plain* ]]
  grep -q HIDDEN schema.sql
}

@test "the statements of a secure procedure are in no history but its owner's" {
  account
  sql "CREATE SECURE PROCEDURE p() RETURNS INT EXECUTE AS CALLER AS \$\$ BEGIN SELECT 'HIDDEN-text'; END \$\$;
       GRANT USAGE ON PROCEDURE p() TO ROLE analyst;"
  hides "$(try ann 'CALL p(); SELECT query_text FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY())')"
  [[ $(statements) == *"SELECT 'HIDDEN-text',"* ]]
}

@test "rows are counted only for those whose SELECT gives them all" {
  shared_account
  sql "GRANT INSERT ON rules TO ROLE analyst; CREATE STREAM s ON TABLE vault; GRANT SELECT ON STREAM s TO ROLE analyst;
       INSERT INTO vault VALUES ('b', 'HIDDEN-new');"
  row_policy
  mkdir tables/vault/feeds/f
  is "$(try ann 'SELECT table_name, row_count FROM INFORMATION_SCHEMA.TABLES ORDER BY 1')" 'PEOPLE,1 RULES, VAULT,'
  lacks '^[0-9]' "$(as_nobody 'cat tables/{rules,vault}/versions.csv tables/vault/feeds/f/lines')"
  lacks '^firnfs_(stream_backlog|feed)' "$(as_nobody 'cat metrics')"
  is "$(as_nobody 'cat tables/vault/count; tail -n 1 tables/people/versions.csv | cut -d, -f6')" $'1\n1'
}

@test "a load's error is for those who may read all of its table" {
  shared_account
  sql "CREATE TABLE t (ssn VARCHAR(5) WITH MASKING POLICY hide); GRANT SELECT ON t TO ROLE analyst; CREATE STAGE s;
       CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @s; GRANT MONITOR ON PIPE p TO ROLE analyst;
       GRANT MONITOR EXECUTION ON ACCOUNT TO ROLE analyst;"
  echo HIDDEN-value >stages/s/a.csv
  echo settle >ctl
  sql 'COPY INTO t FROM @s ON_ERROR = CONTINUE;'
  local source
  for source in INFORMATION_SCHEMA.LOAD_HISTORY SNOWFLAKE.ACCOUNT_USAGE.COPY_HISTORY \
    "TABLE(INFORMATION_SCHEMA.COPY_HISTORY('t', '2000-01-01'::TIMESTAMP_LTZ))"; do
    [[ $(try ann "SELECT first_error_message FROM $source") == 'a role that may read'* ]]
  done
  hides "$(as_nobody 'cat pipes/p/history.csv pipes/p/status status status.json log')"
  grep -q HIDDEN pipes/p/history.csv
}

@test "a refresh's error needs MONITOR on the table that failed" {
  shared_account
  sql "CREATE TABLE src (v VARCHAR);
       CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT SUM(v::INT) AS n FROM src;
       CREATE DYNAMIC TABLE below TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT * FROM total;
       CREATE MATERIALIZED VIEW m AS SELECT v::INT AS n FROM src;
       GRANT SELECT ON total TO ROLE analyst; GRANT MONITOR ON DYNAMIC TABLE below TO ROLE analyst;
       GRANT REFERENCES ON VIEW m TO ROLE analyst; INSERT INTO src VALUES ('HIDDEN-value');"
  echo 'advance 1 minute' >ctl
  hides "$(as_nobody 'cat dynamic_tables/*/{status,history.csv} status status.json')"
  hides "$(try ann 'SHOW MATERIALIZED VIEWS')"
  sql 'GRANT MONITOR ON DYNAMIC TABLE total TO ROLE analyst;'
  [[ $(as_nobody 'cat dynamic_tables/total/status') == *HIDDEN-value* ]]
}

@test "those who monitor see no masked value in an error" {
  shared_account
  sql "CREATE TASK k AS SELECT ssn::INT FROM people; GRANT MONITOR ON TASK k TO ROLE analyst; EXECUTE TASK k;
       CREATE ALERT a SCHEDULE = '1 hour' IF (EXISTS (SELECT 1 FROM people WHERE ssn::INT = 1)) THEN SELECT 1;
       GRANT MONITOR ON ALERT a TO ROLE analyst; EXECUTE ALERT a; GRANT MONITOR EXECUTION ON ACCOUNT TO ROLE analyst;"
  echo settle >ctl
  cannot hal 'SELECT ssn::INT FROM people' HIDDEN-ssn
  rejected sql 'SELECT v::INT FROM vault;' HIDDEN-row
  hides "$(as_nobody 'cat tasks/k/history.csv alerts/a/history.csv status log')"
  hides "$(try ann 'SELECT error_message FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY())')"
  grep -q HIDDEN-ssn tasks/k/history.csv
  grep -q HIDDEN-ssn log
}

@test "a task's graph names only what the user can see" {
  shared_account
  sql "CREATE PROCEDURE p() RETURNS INT AS 'BEGIN DELETE FROM people; END'; GRANT USAGE ON PROCEDURE p() TO ROLE analyst;
       CREATE TASK k AS BEGIN DELETE FROM rules; CALL p(); END; CREATE TASK hidden_child AFTER k AS DELETE FROM vault;
       CREATE TASK last AFTER hidden_child AS SELECT 1;
       GRANT MONITOR ON TASK k TO ROLE analyst; GRANT MONITOR ON TASK last TO ROLE analyst;"
  lacks 'VAULT|RULES|PEOPLE|HIDDEN' "$(as_nobody 'cat tasks/k/graph tasks/k/graph.dot')"
  is "$(try ann "SELECT name, predecessors FROM TABLE(INFORMATION_SCHEMA.TASK_DEPENDENTS('k'))")" 'K,[] LAST,[]'
}

@test "no credential reaches QUERY_HISTORY, however it is nested" {
  cat >sql <<'SQL'
BEGIN CREATE USER a PASSWORD = 'HIDDEN'; END;
EXECUTE IMMEDIATE 'EXECUTE IMMEDIATE ''CREATE USER b PASSWORD=''''HIDDEN''''''';
CREATE USER c password /* c */ = $$HIDDEN$$ ->> SELECT 1;
CREATE USER d PASSWORD = HIDDEN COMMENT = 'x' /* was HIDDEN */;
DECLARE p VARCHAR; BEGIN
  SELECT 'HIDDEN' INTO :p; EXECUTE IMMEDIATE 'CREATE USER e PASSWORD = ''' || :p || '''';
END;
CREATE PROCEDURE enrol(p VARCHAR) RETURNS INT AS
  $$ BEGIN EXECUTE IMMEDIATE 'CREATE USER f PASSWORD = ''' || :p || ''''; END $$;
CALL enrol('HIDDEN');
SET given = 'CREATE USER g PASS' || 'WORD = ''HIDDEN''';
EXECUTE IMMEDIATE $given;
CREATE STAGE s CREDENTIALS = (AWS_KEY_ID = 'HIDDEN' AWS_SECRET_KEY = 'HIDDEN') ENCRYPTION = (MASTER_KEY = 'HIDDEN');
CREATE SECRET x TYPE = GENERIC_STRING SECRET_STRING = 'HIDDEN';
SELECT 'postgres://u:HIDDEN@db/x', 1;
SELECT 'host=db password=HIDDEN';
SELECT ENCRYPT('a', 'HIDDEN');
SELECT 'plain' AS password;
SQL
  hides "$(statements)"
  grep -qF "CREATE USER d PASSWORD = '***' COMMENT = '***'" result.csv
  grep -qF "SELECT 'plain' AS password" result.csv
}

@test "no credential reaches an error or the log" {
  rejected sql "CREATE USER a PASSWORD 'HIDDEN';" 'syntax error'
  rejected sql "CREATE USER a PASSWORD = 'x' 'HIDDEN';" 'syntax error'
  rejected sql "EXECUTE IMMEDIATE \$\$ ALTER USER a SET PASSWORD 'HIDDEN' \$\$;" 'syntax error'
  rejected sql "CREATE USER a PASWORD = 'HIDDEN';" 'did you mean'
  rejected sql "CREATE STAGE s CREDENTIALS = 'HIDDEN';" 'takes a list'
  rejected sql "SELECT 'CREATE USER a PASSWORD = ''HIDDEN'''::INT;" PASSWORD
  rejected sql "CREATE TABLE t (n INT); COPY INTO t FROM 's3://u:HIDDEN@b/x';" s3://
  hides "$(cat log && statements)"
}

@test "a definition with a credential in it is for its owner, and its history has none" {
  shared_account
  sql "CREATE TASK k AS ALTER USER dan SET PASSWORD = 'HIDDEN'; GRANT MONITOR ON TASK k TO ROLE analyst; EXECUTE TASK k;
       CREATE ALERT a SCHEDULE = '1 hour' IF (EXISTS (SELECT 1)) THEN ALTER USER dan SET PASSWORD = 'HIDDEN';
       GRANT MONITOR ON ALERT a TO ROLE analyst; EXECUTE ALERT a;
       CREATE NOTIFICATION INTEGRATION i TYPE = WEBHOOK ENABLED = TRUE WEBHOOK_URL = 'https://example.com/HIDDEN'
         WEBHOOK_HEADERS = ('Authorization' = 'Bearer HIDDEN');
       GRANT USAGE ON INTEGRATION i TO ROLE analyst;"
  echo settle >ctl
  hides "$(cat tasks/k/history.csv alerts/a/history.csv log)"
  hides "$(as_nobody 'cat schema.sql')"
  local statement
  for statement in 'SHOW TASKS' 'SHOW ALERTS' 'DESCRIBE TASK k' 'DESCRIBE INTEGRATION i' \
    "SELECT * FROM TABLE(INFORMATION_SCHEMA.TASK_DEPENDENTS('k'))"; do
    can ann "$statement"
    hides "$(try ann "$statement")"
  done
  grep -q HIDDEN tasks/k/schema.sql
}

@test "a credential in a task's CONFIG is in no history" {
  sql "CREATE TASK k CONFIG = '{\"password\": \"HIDDEN\"}' AS SELECT 1; EXECUTE TASK k;"
  echo settle >ctl
  sql "EXECUTE TASK k USING CONFIG = '{\"api_key\": \"HIDDEN\"}';"
  echo settle >ctl
  is "$(states k)" 'SUCCEEDED SUCCEEDED'
  sql 'SELECT * FROM TABLE(INFORMATION_SCHEMA.COMPLETE_TASK_GRAPHS());'
  hides "$(cat result.csv tasks/k/history.csv log)"
}

@test "a role that may change a table, and not select from it, gets no value of it in an error" {
  account
  sql 'GRANT UPDATE, DELETE ON vault TO ROLE analyst;'
  cannot ann 'DELETE FROM vault WHERE v::INT = 1' 'may not select from$'
  cannot ann 'UPDATE vault SET tenant = v::DATE' 'may not select from$'
  cannot ann 'MERGE INTO vault USING (SELECT 1 AS n) ON v::INT = n WHEN MATCHED THEN DELETE' 'may not select from$'
  cannot ann 'DELETE FROM vault WHERE nothing' 'invalid identifier'
  is "$(try ann "DELETE FROM vault WHERE tenant = 'a'")" 1
}

@test "MONITOR EXECUTION shows that another's work failed, and no word of why" {
  shared_account
  sql "GRANT MONITOR EXECUTION ON ACCOUNT TO ROLE analyst;
       CREATE FUNCTION complain(v VARCHAR) RETURNS INT LANGUAGE JAVASCRIPT AS 'throw V';"
  rejected sql "SELECT complain(v) FROM vault WHERE tenant = 'b';" HIDDEN-row
  grep -q HIDDEN-row log
  hides "$(as_nobody 'cat log status')"
  as_nobody 'cat log' | grep -q ' sql: \*\*\*$'
  is "$(try ann 'SELECT error_message FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY()) WHERE error_code > 0')" '***'
}
