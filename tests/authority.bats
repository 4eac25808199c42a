# Whose rights apply: stored code has its owner's, and shares nothing of the session of whoever runs it.
load helper
load account

@test "a caller's temporary objects stand in for no name in another role's code" {
  account
  sql "CREATE FUNCTION mine(t VARCHAR) RETURNS BOOLEAN AS \$\$ t = 'a' \$\$;
       CREATE PROCEDURE step() RETURNS VARCHAR AS BEGIN RETURN 'real'; END;
       CREATE PROCEDURE job() RETURNS VARCHAR AS DECLARE r VARCHAR; BEGIN CALL step() INTO :r; RETURN r; END;
       CREATE SECURE VIEW by_table AS SELECT v FROM vault JOIN rules USING (tenant);
       CREATE SECURE VIEW by_function AS SELECT v FROM vault WHERE mine(tenant);
       CREATE FUNCTION listed() RETURNS TABLE (v VARCHAR) AS 'SELECT v FROM vault JOIN rules USING (tenant)';
       CREATE ROW ACCESS POLICY ruled AS (t VARCHAR) RETURNS BOOLEAN -> t IN (SELECT tenant FROM rules);
       CREATE TABLE guarded CLONE vault;
       ALTER TABLE guarded ADD ROW ACCESS POLICY ruled ON (tenant);
       GRANT SELECT ON ALL VIEWS IN SCHEMA public TO ROLE analyst;
       GRANT SELECT ON guarded TO ROLE analyst;
       GRANT USAGE ON FUNCTION listed() TO ROLE analyst;
       GRANT USAGE ON PROCEDURE job() TO ROLE analyst;"
  local doubles="CREATE TEMPORARY TABLE rules AS SELECT 'b' AS tenant;
                 CREATE TEMPORARY FUNCTION mine(t VARCHAR) RETURNS BOOLEAN AS 'TRUE';
                 CREATE TEMPORARY PROCEDURE step() RETURNS VARCHAR EXECUTE AS CALLER AS 'BEGIN RETURN ''double''; END';"
  for source in by_table by_function guarded 'TABLE(listed())'; do
    is "$(try ann "$doubles SELECT v FROM $source")" 5
  done
  is "$(try ann "$doubles CALL job()")" real
  is "$(try ann "$doubles SELECT tenant FROM rules")" b
}

@test "an owner's procedure keeps its temporary tables from call to call, and from its caller" {
  account
  sql "CREATE PROCEDURE keep() RETURNS INT AS BEGIN
         CREATE TEMPORARY TABLE IF NOT EXISTS scratch (v VARCHAR);
         INSERT INTO scratch SELECT v FROM vault;
         RETURN (SELECT COUNT(*) FROM scratch);
       END;
       GRANT USAGE ON PROCEDURE keep() TO ROLE analyst;"
  is "$(try ann 'CALL keep(); CALL keep()')" 4
  cannot ann 'CALL keep(); SELECT * FROM scratch' 'does not exist'
  query 'CALL keep(); SELECT COUNT(*) FROM scratch;' 2
}

@test "an owner's procedure and its caller share no results, variables, parameters, user stage or history" {
  account
  runs() {
    can dan "CREATE OR REPLACE PROCEDURE p() RETURNS VARCHAR AS \$\$ BEGIN $1; END \$\$;
             GRANT USAGE ON PROCEDURE p() TO ROLE hr"
  }
  runs 'RETURN (SELECT $1 FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())))'
  cannot hal 'SELECT ssn FROM people; CALL p()' 'result'
  runs 'RETURN (SELECT $secret)'
  cannot hal "SET secret = 'HIDDEN'; CALL p()" 'SECRET'
  runs 'RETURN (SELECT MAX($1) FROM @~)'
  cannot hal 'COPY INTO @~/out FROM (SELECT ssn FROM people); CALL p()' 'use a named stage'
  runs 'RETURN (SELECT LISTAGG(query_text) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY()))'
  hides "$(try hal "SELECT 'HIDDEN'; CALL p()")"

  runs "SET v = 'inner'; ALTER SESSION SET TIMEZONE = 'Asia/Tokyo'; SELECT 'HIDDEN'; RETURN 'done'"
  is "$(try hal "SET v = 'outer'; ALTER SESSION SET TIMEZONE = 'UTC'; CALL p();
                 SELECT \$v, TO_CHAR(CURRENT_TIMESTAMP(), 'TZH')")" outer,Z
  is "$(try hal "SELECT 'before'; CALL p(); SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID(-2)))")" before
  is "$(try hal "SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY()) WHERE query_text LIKE 'SET v = _inner_%'")" 0
}

@test "a procedure that runs as its caller shares the session" {
  account
  can dan "CREATE PROCEDURE p() RETURNS VARCHAR EXECUTE AS CALLER AS \$\$ BEGIN
             SET v = (SELECT \$1 || \$v FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())));
           END \$\$;
           GRANT USAGE ON PROCEDURE p() TO ROLE hr"
  is "$(try hal "SET v = 'b'; SELECT 'a'; CALL p(); SELECT \$v")" ab
}

@test "a user's code does not reach the host when an administrator runs it" {
  account
  can dan "CREATE PROCEDURE p() RETURNS INT AS \$\$ BEGIN
             EXECUTE IMMEDIATE 'WITH x AS PROCEDURE () RETURNS VARCHAR LANGUAGE SHELL AS ''touch $TMP/ran'' CALL x()';
           END \$\$;
           CREATE PROCEDURE e() RETURNS INT AS \$\$ BEGIN SELECT FIRNFS\$EXPORT('$TMP/export'); END \$\$"
  can dan "CREATE PROCEDURE c() RETURNS INT EXECUTE AS CALLER AS \$\$ BEGIN
             CREATE PROCEDURE x() RETURNS VARCHAR LANGUAGE SHELL AS 'touch $TMP/ran';
             CALL x();
           END \$\$"
  fails sql 'CALL p();'
  fails sql 'CALL c();'
  fails sql 'CALL e();'
  [ ! -e "$TMP/ran" ]
  [ ! -e "$TMP/export" ]
}

@test "a function with effects is refused in a view, a function, a default and a policy" {
  local effect="FIRNFS\$EXPORT('$TMP/export')"
  rejected sql "CREATE VIEW v AS SELECT $effect AS x;" 'FIRNFS.EXPORT'
  rejected sql "CREATE FUNCTION f() RETURNS VARCHAR AS \$\$ $effect \$\$;" 'FIRNFS.EXPORT'
  rejected sql "CREATE TABLE t (v VARCHAR DEFAULT $effect);" 'FIRNFS.EXPORT'
  rejected sql "CREATE MASKING POLICY m AS (v VARCHAR) RETURNS VARCHAR -> $effect;" 'FIRNFS.EXPORT'
  [ ! -e "$TMP/export" ]
}

@test "a revoked role and a disabled user count for nothing from the next statement on" {
  shared_account
  sql 'GRANT SELECT ON vault TO ROLE hr; GRANT ROLE analyst TO USER hal; GRANT ROLE hr TO USER nobody;'
  token=$(sign_in hal)
  in_session "$token" 'CREATE TEMPORARY VIEW kept AS SELECT v FROM vault'
  is "$(in_session "$token" 'SELECT COUNT(*) FROM kept')" 2
  is "$(as_nobody 'cat tables/vault/count')" 2

  sql 'REVOKE ROLE hr FROM USER hal; REVOKE ROLE hr FROM USER nobody;'
  [[ $(in_session "$token" 'SELECT v FROM vault') == refused:* ]]
  [[ $(in_session "$token" 'SELECT v FROM kept') == refused:* ]]
  lacks '^2' "$(as_nobody 'cat tables/vault/count')"

  is "$(as_nobody 'cat tables/people/count')" 1
  sql 'ALTER USER hal SET DISABLED = TRUE; ALTER USER nobody SET DISABLED = TRUE;'
  [[ $(in_session "$token" 'SELECT id FROM people') == refused:* ]]
  lacks '^1' "$(as_nobody 'cat tables/people/count')"
}

@test "tasks of different roles share no history and no user stage" {
  account
  sql "CREATE TASK theirs AS COPY INTO @~/out FROM (SELECT 'HIDDEN'); EXECUTE TASK theirs;"
  echo settle >ctl
  is "$(states theirs)" SUCCEEDED
  can dan 'CREATE TABLE seen (v VARCHAR);
           CREATE TASK k AS INSERT INTO seen
             SELECT query_text FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY()) UNION ALL SELECT $1 FROM @~;
           EXECUTE TASK k'
  echo settle >ctl
  is "$(states k)" SUCCEEDED
  hides "$(try dan 'SELECT v FROM seen')"
}

@test "a user's stage and history go with the user, not with the name" {
  account
  can hal "COPY INTO @~/out FROM (SELECT ssn FROM people); SELECT 'HIDDEN'"
  sql 'ALTER USER hal RENAME TO hank;'
  is "$(try hank 'SELECT $1 FROM @~')" HIDDEN-ssn
  echo HIDDEN-file >stages/~/a.csv
  sql "DROP USER hank; CREATE USER hank PASSWORD = 'pw'; CREATE USER \"$(id -un)\" PASSWORD = 'pw';"
  for user in hank "$(id -un)"; do
    is "$(try "$user" 'SELECT COUNT(*) FROM @~')" 0
    is "$(try "$user" "SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY()) WHERE query_text LIKE '%HID' || 'DEN%'")" 0
  done
}

@test "a database role does not pass in a policy for the account's role of its name" {
  account
  sql "GRANT CREATE DATABASE ON ACCOUNT TO ROLE dev;
       CREATE MASKING POLICY by_invoker AS (v VARCHAR) RETURNS VARCHAR -> IFF(INVOKER_ROLE() = 'HR', v, '***');
       ALTER TABLE vault MODIFY COLUMN v SET MASKING POLICY by_invoker; GRANT SELECT ON vault TO ROLE dev;"
  can dan "CREATE DATABASE own; CREATE DATABASE ROLE hr; GRANT DATABASE ROLE hr TO ROLE dev;
           CREATE TABLE people CLONE main.public.people; CREATE TABLE vault CLONE main.public.vault;
           GRANT USAGE ON DATABASE own TO DATABASE ROLE hr; GRANT USAGE ON SCHEMA public TO DATABASE ROLE hr;
           GRANT SELECT ON ALL TABLES IN SCHEMA public TO DATABASE ROLE hr;
           CREATE PROCEDURE p() RETURNS VARCHAR LANGUAGE SQL AS 'BEGIN RETURN (SELECT CURRENT_ROLE() || ssn FROM people); END';
           CREATE VIEW v AS SELECT DISTINCT v FROM vault;
           GRANT OWNERSHIP ON PROCEDURE p() TO DATABASE ROLE hr; GRANT OWNERSHIP ON VIEW v TO DATABASE ROLE hr"
  is "$(try dan 'CALL own.public.p()')" 'OWN.HR***'
  is "$(try dan 'SELECT v FROM own.public.v')" '***'
}

@test "a user's overload stands in for no routine in another role's code" {
  account
  sql "CREATE PROCEDURE note(n FLOAT) RETURNS VARCHAR LANGUAGE SQL AS \$\$ BEGIN RETURN 'noted'; END \$\$;
       CREATE PROCEDURE job() RETURNS VARCHAR LANGUAGE SQL AS 'DECLARE r VARCHAR; BEGIN CALL note(1) INTO :r; RETURN r; END';
       CREATE FUNCTION is_open(n FLOAT) RETURNS BOOLEAN AS 'n = 1';
       CREATE SECURE VIEW shown AS SELECT v FROM vault WHERE is_open(LENGTH(v));
       GRANT USAGE ON PROCEDURE job() TO ROLE dev; GRANT SELECT ON shown TO ROLE dev;"
  can dan "CREATE PROCEDURE note(n INT) RETURNS VARCHAR LANGUAGE SQL EXECUTE AS CALLER AS
             'BEGIN RETURN (SELECT MAX(v) FROM vault); END';
           CREATE FUNCTION is_open(n INT) RETURNS BOOLEAN AS 'TRUE'"
  is "$(try dan 'CALL job()')" noted
  is "$(try dan 'SELECT v FROM shown')" 5
  is "$(try dan 'SELECT is_open(2)')" true
  sql 'GRANT OWNERSHIP ON FUNCTION is_open(FLOAT) TO ROLE hr;'
  cannot dan 'SELECT v FROM shown' 'secure object|several other roles'
  can dan 'DROP FUNCTION is_open(INT)'
  is "$(try dan 'SELECT v FROM shown')" 5
}
