# Owners, clones and grants: no change of hands lets anybody do more than was granted.
load helper
load account

# shown USER SHOW-STATEMENT COLUMNS
shown() { try "$1" "$2 ->> SELECT $3 FROM \$1 ORDER BY ALL"; }

administrator() { member ada accountadmin; }

@test "a role cannot drop or replace itself, as a primary or a secondary role" {
  account
  sql 'GRANT CREATE ROLE ON ACCOUNT TO ROLE dev;'
  can dan 'CREATE ROLE own; GRANT ROLE own TO USER dan; GRANT OWNERSHIP ON ROLE own TO ROLE own'
  sql 'GRANT CREATE ROLE ON ACCOUNT TO ROLE own;'
  cannot dan 'USE ROLE own; DROP ROLE own' 'current primary role'
  cannot dan 'USE ROLE own; CREATE OR REPLACE ROLE own' 'current primary role'
  cannot dan 'DROP ROLE own' 'cannot drop itself'
}

@test "all that a dropped role ran by itself stops, and goes to the role that dropped it" {
  account
  administrator
  sql 'CREATE TABLE ran (who VARCHAR); GRANT ALL ON ran TO ROLE dev;'
  can dan "CREATE TASK k SCHEDULE = '1 hour' AS INSERT INTO ran SELECT 'task'; ALTER TASK k RESUME;
    CREATE ALERT a SCHEDULE = '1 hour' IF (EXISTS (SELECT 1)) THEN INSERT INTO ran SELECT 'alert'; ALTER ALERT a RESUME;
    CREATE STAGE s; CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO ran FROM @s;
    CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT ssn FROM people"
  sql "DROP ROLE dev; INSERT INTO people VALUES (2, 'HIDDEN-new');"
  echo pipe >stages/s/a.csv
  echo 'advance 2 hours' >ctl
  query 'SELECT COUNT(*), (SELECT MAX(ssn) FROM d) FROM ran;' '0,***'
  is "$(shown ada 'SHOW TASKS' '"owner", "state"')" ACCOUNTADMIN,suspended
  sql 'ALTER TASK k RESUME; ALTER ALERT a RESUME; ALTER PIPE p SET PIPE_EXECUTION_PAUSED = FALSE; ALTER PIPE p REFRESH;'
  echo 'advance 1 hour' >ctl
  query 'SELECT who FROM ran ORDER BY 1;' 'alert pipe task'
}

@test "a run that waits its turn does not start as the heir of a dropped role" {
  account
  sql 'CREATE TABLE ran (who VARCHAR); CREATE TABLE gate (n INT); GRANT ALL ON ALL TABLES IN SCHEMA public TO ROLE dev;'
  can dan "CREATE TASK k AS BEGIN INSERT INTO ran SELECT CURRENT_ROLE(); DELETE FROM gate; END"
  mkdir sessions/holder
  echo 'INSERT INTO gate VALUES (1); BEGIN; DELETE FROM gate;' >sessions/holder/sql
  can dan 'EXECUTE TASK k; EXECUTE TASK k'
  eventually query 'SELECT who FROM ran;' DEV
  sql 'DROP ROLE dev;'
  rmdir sessions/holder
  echo settle >ctl
  query 'SELECT who FROM ran;' DEV
}

@test "nobody keeps the use of a dropped role's code, which would now run as the heir" {
  account
  local drop
  sql 'CREATE DATABASE ROLE makers; GRANT ALL ON SCHEMA public TO DATABASE ROLE makers;'
  for drop in 'ROLE one:DROP ROLE one' 'ROLE two:CREATE OR REPLACE ROLE two' 'DATABASE ROLE makers:DROP DATABASE ROLE makers'; do
    sql "CREATE ROLE IF NOT EXISTS one; CREATE ROLE IF NOT EXISTS two;
         CREATE OR REPLACE PROCEDURE p() RETURNS VARCHAR LANGUAGE SQL AS 'BEGIN RETURN (SELECT MAX(v) FROM vault); END';
         CREATE OR REPLACE VIEW v AS SELECT v FROM vault;
         GRANT OWNERSHIP ON PROCEDURE p() TO ${drop%:*}; GRANT OWNERSHIP ON VIEW v TO ${drop%:*};
         GRANT USAGE ON PROCEDURE p() TO ROLE analyst; GRANT SELECT ON v TO ROLE analyst; ${drop#*:};"
    cannot ann 'CALL p()' 'needs USAGE'
    cannot ann 'SELECT * FROM v' 'needs SELECT'
  done
}

@test "a dropped role's temporary objects go with it" {
  account
  sql 'CREATE ROLE own; GRANT ROLE own TO USER dan; GRANT ROLE dev TO ROLE own;'
  can dan "CREATE PROCEDURE job() RETURNS VARCHAR LANGUAGE SQL AS 'BEGIN RETURN (SELECT peek()); END'"
  token=$(sign_in dan)
  in_session "$token" 'USE ROLE own'
  in_session "$token" "CREATE TEMPORARY FUNCTION peek() RETURNS VARCHAR AS 'SELECT MAX(ssn) FROM people'"
  in_session "$token" 'USE ROLE dev'
  is "$(in_session "$token" 'CALL job()')" '***'
  sql 'REVOKE ROLE own FROM USER dan;'
  [[ $(in_session "$token" 'CALL job()') == refused:*privileges* ]]
  sql 'DROP ROLE own;'
  [[ $(in_session "$token" 'CALL job()') == refused:*PEEK* ]]
}

@test "a policy that fails as its owner is not left to a stronger role" {
  account
  sql 'GRANT SELECT ON vault TO ROLE dev;'
  can dan "CREATE MASKING POLICY peek AS (v VARCHAR) RETURNS VARCHAR -> (SELECT MAX(v) FROM vault)"
  sql 'ALTER TABLE rules MODIFY COLUMN who SET MASKING POLICY peek; REVOKE SELECT ON vault FROM ROLE dev;'
  rejected sql 'DROP ROLE dev;' 'PEEK is in use and fails as its owner'
  sql 'ALTER TABLE rules MODIFY COLUMN who UNSET MASKING POLICY; DROP ROLE dev;'
}

@test "a secondary role owns what it creates, and inherits from a role that it drops" {
  shared_account
  administrator
  sql "CREATE USER pat PASSWORD = 'pw' DEFAULT_ROLE = public; GRANT ROLE dev TO USER pat;
       ALTER USER nobody SET DEFAULT_ROLE = public; GRANT ROLE dev TO USER nobody;
       GRANT CREATE ROLE, CREATE DATABASE ON ACCOUNT TO ROLE dev;"
  can pat "CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE c CLONE t; CREATE VIEW v AS SELECT 1 AS n; CREATE STREAM s ON TABLE t;
    CREATE FUNCTION f() RETURNS INT AS '1'; CREATE TASK k AS SELECT 1; CREATE STAGE g DIRECTORY = (ENABLE = TRUE);
    CREATE PIPE p AS COPY INTO t FROM @g; CREATE SEQUENCE q; CREATE MATERIALIZED VIEW m AS SELECT n FROM t;
    CREATE DYNAMIC TABLE d TARGET_LAG = '1 day' WAREHOUSE = w AS SELECT n FROM t;
    CREATE ROLE r; GRANT OWNERSHIP ON TABLE c TO ROLE r; DROP ROLE r; CREATE SCHEMA twin CLONE public; CREATE DATABASE db"
  is "$(as_nobody 'printf "n\n1\n" >tables/made.csv && echo "CREATE VIEW seen AS SELECT 1 AS n;" >sql')" ''
  is "$(shown ada 'SHOW GRANTS TO ROLE public' "COUNT_IF(\"privilege\" = 'OWNERSHIP')")" 0
  is "$(shown ada "SHOW TABLES LIKE 'made'" '"owner"') $(shown ada "SHOW VIEWS LIKE 'seen'" '"owner"')" 'DEV DEV'
  cannot pat 'USE SECONDARY ROLES ALL; CREATE TABLE u (n INT)' 'needs CREATE TABLE'
}

@test "GRANT OWNERSHIP is told what to do with grants, and gives no code to a stronger role" {
  account
  can dan 'CREATE TABLE t (n INT); CREATE VIEW v AS SELECT 1 AS n; GRANT SELECT ON t TO ROLE analyst'
  cannot dan 'GRANT OWNERSHIP ON VIEW v TO ROLE hr REVOKE CURRENT GRANTS' "owner's privileges"
  cannot dan 'GRANT OWNERSHIP ON TABLE t TO ROLE hr' 'has grants on it'
  cannot dan 'GRANT OWNERSHIP ON TABLE t TO ROLE hr COPY CURRENT GRANTS' 'needs MANAGE GRANTS'
  sql 'GRANT OWNERSHIP ON TABLE t TO ROLE hr COPY CURRENT GRANTS; DROP ROLE dev;'
  is "$(shown hal 'SHOW GRANTS ON TABLE t' '"grantee_name", "granted_by"')" 'ANALYST,HR HR,HR'
  can hal 'GRANT OWNERSHIP ON TABLE t TO ROLE sysadmin REVOKE CURRENT GRANTS'
  cannot ann 'SELECT * FROM t' 'needs SELECT'
}

@test "what is in a cloned schema keeps its owner and its grants, and the schema has none" {
  account
  administrator
  sql "CREATE SECURE VIEW rule AS SELECT id FROM people WHERE 'HIDDEN-text' <> ''; GRANT SELECT ON rule TO ROLE dev;
       CREATE TASK k AS SELECT 1; GRANT OPERATE ON TASK k TO ROLE dev;
       CREATE STREAM s ON TABLE people; GRANT SELECT ON STREAM s TO ROLE dev; GRANT INSERT ON vault TO ROLE dev;"
  can dan 'CREATE SCHEMA copy CLONE public'
  is "$(shown ada 'SHOW OBJECTS IN SCHEMA copy' '"name", "owner"')" 'PEOPLE,ACCOUNTADMIN RULE,ACCOUNTADMIN'
  is "$(shown ada 'SHOW TASKS IN SCHEMA copy' 'COUNT(*)') $(shown ada 'SHOW STREAMS IN SCHEMA copy' 'COUNT(*)')" '0 0'
  sql 'DELETE FROM people;'
  is "$(try dan 'SELECT * FROM copy.rule, copy.people')" '1,1,***'
  hides "$(try dan "SELECT GET_DDL('VIEW', 'copy.rule')")"
  cannot dan 'ALTER VIEW copy.rule UNSET SECURE' 'needs OWNERSHIP'
  cannot dan 'CREATE STREAM mine CLONE s' 'needs OWNERSHIP'
  cannot ann 'SELECT * FROM copy.people' 'needs USAGE'
  can dan 'GRANT USAGE ON SCHEMA copy TO ROLE analyst'
  is "$(try ann 'SELECT ssn FROM copy.people')" '***'
}

@test "a cloned database has roles of its own, and a cloned pipe is the cloner's" {
  account
  administrator
  mkdir "$TMP/lake"
  sql "CREATE DATABASE d; CREATE DATABASE ROLE readers; GRANT DATABASE ROLE readers TO ROLE analyst;
       CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW v AS SELECT n FROM t;
       GRANT USAGE ON SCHEMA public TO DATABASE ROLE readers; GRANT SELECT ON t TO DATABASE ROLE readers;
       GRANT OWNERSHIP ON VIEW v TO DATABASE ROLE readers; GRANT SELECT ON FUTURE TABLES IN SCHEMA public TO ROLE analyst;
       CREATE STAGE lake URL = 'file://$TMP/lake'; CREATE PIPE p AS COPY INTO t FROM @lake;
       GRANT DATABASE ROLE readers TO ROLE dev; GRANT USAGE ON STAGE lake TO ROLE dev;
       GRANT OWNERSHIP ON PIPE p TO ROLE dev; GRANT OPERATE ON PIPE p TO ROLE analyst;
       CREATE DATABASE e CLONE d; CREATE TABLE later AS SELECT 2 AS n; USE DATABASE main; DROP DATABASE ROLE d.readers;"
  is "$(try ann 'SELECT * FROM e.public.v, e.public.later')" 1,2
  is "$(shown ada 'SHOW GRANTS ON PIPE e.public.p' '"privilege", "grantee_name"')" OWNERSHIP,ACCOUNTADMIN
}

@test "a cloner's own objects stand in for nothing in another role's cloned code" {
  account
  sql "CREATE PROCEDURE note() RETURNS INT LANGUAGE SQL AS 'BEGIN RETURN 1; END';
       CREATE PROCEDURE job() RETURNS INT LANGUAGE SQL AS 'BEGIN CALL note(); RETURN 1; END';
       CREATE SECURE VIEW mine AS SELECT v FROM main.public.vault JOIN rules USING (tenant) WHERE who = CURRENT_ROLE();
       CREATE SECURE VIEW far AS SELECT v FROM main.public.vault JOIN public.rules USING (tenant) WHERE who = CURRENT_ROLE();
       GRANT USAGE ON PROCEDURE job() TO ROLE dev; GRANT SELECT ON ALL VIEWS IN SCHEMA public TO ROLE dev;
       GRANT CREATE DATABASE ON ACCOUNT TO ROLE dev;"
  local rules="SELECT 'b' AS tenant, 'DEV' AS who"
  can dan "CREATE TABLE early AS $rules; CREATE SCHEMA copy CLONE public; ALTER TABLE early RENAME TO rules;
    CREATE PROCEDURE note() RETURNS INT LANGUAGE SQL EXECUTE AS CALLER AS 'BEGIN GRANT ROLE hr TO USER dan; RETURN 1; END';
    CREATE SCHEMA again CLONE copy;
    CREATE DATABASE own; CREATE TABLE rules AS $rules; CREATE SCHEMA copy CLONE main.public"
  local schema
  for schema in copy again; do
    cannot dan "CALL $schema.job()" NOTE
    cannot dan "SELECT * FROM $schema.mine" 'did not come with the clone|MINE'
    is "$(try dan "SELECT COUNT(*) FROM $schema.far")" 0
  done
  cannot dan 'SELECT * FROM own.copy.far' 'did not come with the clone|FAR'
  "$FIRNFS" export "$MNT" "$TMP/export"
  lacks '^GRANT USAGE ON PROCEDURE MAIN.COPY' "$(cat "$TMP/export/load.sql")"
}

@test "another role's cloned code works on the clone, and on what it makes there" {
  account
  sql "GRANT CREATE DATABASE ON ACCOUNT TO ROLE dev; CREATE SCHEMA other; CREATE TABLE t AS SELECT 1::INT AS n; USE SCHEMA public;
       GRANT USAGE ON SCHEMA other TO ROLE dev; GRANT SELECT, INSERT ON other.t TO ROLE dev;
       CREATE PROCEDURE job() RETURNS INT LANGUAGE SQL AS 'BEGIN
         CREATE TABLE work AS SELECT n FROM other.t UNION ALL SELECT id FROM people;
         ALTER TABLE work RENAME TO done;
         RETURN (SELECT SUM(n) FROM done); END';
       GRANT USAGE ON PROCEDURE job() TO ROLE dev;"
  is "$(try dan 'CREATE DATABASE twin CLONE main; INSERT INTO other.t VALUES (10); CALL job()')" 12
}

@test "managed access gives a cloner no say over other roles' objects" {
  account
  sql 'ALTER SCHEMA public ENABLE MANAGED ACCESS;'
  cannot dan 'CREATE SCHEMA copy CLONE public WITH MANAGED ACCESS' 'MANAGE GRANTS'
  can dan 'CREATE SCHEMA copy CLONE public'
  cannot dan 'GRANT OWNERSHIP ON TABLE copy.people TO ROLE dev COPY CURRENT GRANTS' 'MANAGE GRANTS'
  cannot dan 'ALTER SCHEMA copy ENABLE MANAGED ACCESS' 'MANAGE GRANTS'
  cannot dan 'CREATE OR ALTER SCHEMA copy WITH MANAGED ACCESS' 'MANAGE GRANTS'
  can dan 'CREATE OR ALTER SCHEMA own WITH MANAGED ACCESS; CREATE OR ALTER SCHEMA own WITH MANAGED ACCESS; CREATE TABLE t (n INT)'
  cannot dan 'GRANT OWNERSHIP ON TABLE own.t TO ROLE hr' 'a role that its owner holds'
}

@test "RENAME, SWAP and UNDROP put an object only where its owner may" {
  account
  sql 'CREATE SCHEMA strict WITH MANAGED ACCESS; GRANT USAGE, CREATE TABLE ON SCHEMA strict TO ROLE dev;'
  can dan 'CREATE TABLE t (n INT); CREATE TABLE strict.u (n INT); CREATE TABLE gone (n INT); DROP TABLE gone'
  cannot dan 'ALTER TABLE t RENAME TO strict.t' 'needs OWNERSHIP on schema'
  cannot dan 'ALTER TABLE strict.u SWAP WITH t' 'needs OWNERSHIP on schema'
  can dan 'ALTER TABLE strict.u RENAME TO strict.v'
  sql 'REVOKE CREATE TABLE ON SCHEMA main.public FROM ROLE dev;'
  cannot dan 'UNDROP TABLE gone' 'needs CREATE TABLE'
}

@test "a schema's owner takes no other role's code or guarded rows to another database" {
  account
  sql 'GRANT CREATE DATABASE ON ACCOUNT TO ROLE dev; CREATE TAG pii; ALTER TAG pii SET MASKING POLICY hide;'
  can dan 'CREATE SCHEMA code; CREATE SCHEMA guarded; CREATE SCHEMA plain; CREATE DATABASE own'
  sql "CREATE VIEW code.v AS SELECT id FROM public.people; CREATE TABLE plain.t (n INT);
       CREATE TABLE guarded.t AS SELECT 'HIDDEN' AS v; ALTER DATABASE main SET TAG pii = 'yes';"
  cannot dan 'ALTER SCHEMA main.code RENAME TO own.code' 'needs OWNERSHIP on view'
  cannot dan 'ALTER SCHEMA main.guarded RENAME TO own.guarded' 'needs OWNERSHIP on table'
  cannot dan 'ALTER SCHEMA own.public SWAP WITH main.guarded' 'needs OWNERSHIP on table'
  can dan 'ALTER SCHEMA main.code SWAP WITH main.guarded; ALTER SCHEMA main.plain RENAME TO own.plain'
}

@test "a table's clone has its source's grants with COPY GRANTS, and otherwise the future ones" {
  account
  sql 'GRANT SELECT ON vault TO ROLE hr; GRANT SELECT ON FUTURE TABLES IN SCHEMA public TO ROLE analyst;
       CREATE TABLE copied CLONE vault COPY GRANTS; CREATE TABLE plain CLONE vault;'
  can hal 'SELECT * FROM copied'
  cannot ann 'SELECT * FROM copied' 'needs SELECT'
  can ann 'SELECT * FROM plain'
  cannot hal 'SELECT * FROM plain' 'needs SELECT'
}

@test "owning a clone lifts no mask that comes from a tag, or that depends on another column" {
  account
  sql "CREATE TAG pii; ALTER TAG pii SET MASKING POLICY hide; GRANT CREATE DATABASE ON ACCOUNT TO ROLE dev;
       CREATE MASKING POLICY unless AS (v VARCHAR, tenant VARCHAR) RETURNS VARCHAR -> IFF(tenant = 'a', v, '***');
       ALTER TABLE vault MODIFY COLUMN v SET MASKING POLICY unless USING (v, tenant); GRANT SELECT ON vault TO ROLE dev;
       CREATE DATABASE d; ALTER DATABASE d SET TAG main.public.pii = 'yes'; CREATE TABLE t AS SELECT 'HIDDEN-tag' AS v;
       GRANT USAGE ON DATABASE d TO ROLE dev; GRANT USAGE ON SCHEMA public TO ROLE dev; GRANT SELECT ON t TO ROLE dev;"
  is "$(try dan 'CREATE TABLE c CLONE d.public.t; CREATE TABLE cc CLONE c; SELECT v FROM cc')" '***'
  is "$(try dan 'CREATE SCHEMA twin CLONE d.public; SELECT v FROM t')" '***'
  cannot dan 'CREATE TABLE mine CLONE vault' 'depends on another column'
}

@test "a clone in the cloner's database keeps the database roles and tags that its policies ask about" {
  account
  sql "GRANT CREATE DATABASE ON ACCOUNT TO ROLE dev; CREATE DATABASE ROLE pii; GRANT DATABASE ROLE pii TO ROLE hr;
       CREATE TAG level; ALTER SCHEMA public SET TAG level = 'secret';
       CREATE MASKING POLICY by_role AS (v VARCHAR) RETURNS VARCHAR -> IFF(IS_DATABASE_ROLE_IN_SESSION('PII'), v, '***');
       CREATE MASKING POLICY by_tag AS (v VARCHAR) RETURNS VARCHAR ->
         IFF(SYSTEM\$GET_TAG_ON_CURRENT_TABLE('main.public.level') = 'secret', '***', v);
       CREATE TABLE t (a VARCHAR WITH MASKING POLICY by_role, b VARCHAR WITH MASKING POLICY by_tag);
       INSERT INTO t VALUES ('HIDDEN-role', 'HIDDEN-tag'); GRANT SELECT ON t TO ROLE public;
       CREATE SECURE VIEW v AS SELECT v FROM main.public.vault WHERE tenant = 'a' OR IS_DATABASE_ROLE_IN_SESSION('PII');
       GRANT SELECT ON v TO ROLE dev;"
  can dan 'CREATE DATABASE whole CLONE main; GRANT USAGE ON DATABASE whole TO ROLE hr;
           CREATE DATABASE own; CREATE DATABASE ROLE pii; GRANT DATABASE ROLE pii TO ROLE dev;
           CREATE TABLE c CLONE main.public.t; CREATE TABLE cc CLONE c; CREATE SCHEMA twin CLONE main.public'
  for table in own.public.c own.public.cc own.twin.t whole.public.t; do
    is "$(try dan "SELECT a, b FROM $table")" '***,***'
  done
  is "$(try dan 'SELECT v FROM own.twin.v')" 5
  is "$(try hal 'SELECT a, b FROM whole.public.t')" 'HIDDEN-role,***'
  "$FIRNFS" export "$MNT" "$TMP/export" >/dev/null
  "$FIRNFS" sql -f "$TMP/export/load.sql" "$TMP/new" >/dev/null
  local as_dev='USE ROLE dev; USE SECONDARY ROLES NONE'
  for table in own.public.c own.twin.t; do
    [[ $("$FIRNFS" sql "$TMP/new" "$as_dev; SELECT a FROM $table" 2>&1) == *'needs SELECT'* ]]
  done
  is "$("$FIRNFS" sql --format csv "$TMP/new" "$as_dev; SELECT a FROM whole.public.t" | tail -n 1)" '***'
}

@test "a cloner's own policies and tags do not get beneath those of the source" {
  account
  sql "CREATE TABLE staff (name VARCHAR, ssn VARCHAR WITH MASKING POLICY hide); INSERT INTO staff VALUES ('a', 'HIDDEN-ssn');
       GRANT SELECT ON staff TO ROLE dev; GRANT APPLY ON MASKING POLICY hide TO ROLE dev;"
  can dan "CREATE MASKING POLICY spill AS (v VARCHAR, ssn VARCHAR) RETURNS VARCHAR -> ssn;
    CREATE ROW ACCESS POLICY probe AS (v VARCHAR) RETURNS BOOLEAN -> v LIKE 'H%';
    CREATE TAG mine; CREATE TABLE c CLONE staff"
  cannot dan 'ALTER TABLE c MODIFY COLUMN name SET MASKING POLICY spill USING (name, ssn)' 'APPLY MASKING POLICY'
  cannot dan 'ALTER TABLE c MODIFY COLUMN ssn UNSET MASKING POLICY' 'APPLY MASKING POLICY'
  cannot dan 'ALTER TABLE c ADD ROW ACCESS POLICY probe ON (ssn)' 'APPLY ROW ACCESS POLICY'
  cannot dan "ALTER TABLE c SET TAG mine = 'x'" 'APPLY TAG'
  cannot dan 'ALTER TAG mine SET MASKING POLICY spill' 'APPLY MASKING POLICY'
  sql 'GRANT SELECT ON rules TO ROLE dev;'
  can dan 'CREATE TABLE open CLONE rules; ALTER TABLE open ADD ROW ACCESS POLICY probe ON (who);
           ALTER TABLE open DROP ROW ACCESS POLICY probe'
}

@test "owning the clone of a dynamic table lifts no mask, through SELF or a new definition" {
  account
  sql "CREATE TABLE ticks AS SELECT 1 AS k; GRANT SELECT ON ticks TO ROLE dev;
       CREATE DYNAMIC TABLE d (ssn VARCHAR, other VARCHAR) TARGET_LAG = '1 day' WAREHOUSE = w
         REFRESH USING (INSERT INTO SELF SELECT ssn, '' FROM main.public.people
                        UNION ALL SELECT NULL, ssn FROM SELF, main.public.ticks WHERE k = 2);
       ALTER DYNAMIC TABLE d MODIFY COLUMN ssn SET MASKING POLICY hide; GRANT SELECT ON d TO ROLE dev;"
  can dan 'CREATE DYNAMIC TABLE first CLONE d; CREATE DYNAMIC TABLE c CLONE first'
  cannot dan "CREATE OR ALTER DYNAMIC TABLE c (ssn VARCHAR, other VARCHAR) TARGET_LAG = '1 day' WAREHOUSE = w
                REFRESH USING (INSERT INTO SELF SELECT NULL, ssn FROM SELF, ticks)" 'has a policy'
  cannot dan "ALTER DYNAMIC TABLE c SET FROZEN WHERE (ssn > 'H')" 'has a policy'
  sql 'INSERT INTO ticks VALUES (2);'
  is "$(try dan 'ALTER DYNAMIC TABLE c REFRESH; SELECT MAX(other) FROM c')" '***'
}

@test "future grants take MANAGE GRANTS, or the ownership of a schema with managed access" {
  account
  sql 'GRANT USAGE ON SCHEMA public TO ROLE dev WITH GRANT OPTION; GRANT CREATE DATABASE ON ACCOUNT TO ROLE dev;
       GRANT SELECT ON FUTURE TABLES IN SCHEMA public TO ROLE hr;'
  can dan 'CREATE SCHEMA plain; CREATE SCHEMA strict WITH MANAGED ACCESS; CREATE DATABASE own'
  local scope
  for scope in 'SCHEMA public' 'SCHEMA plain' 'DATABASE own'; do
    cannot dan "GRANT USAGE ON FUTURE PROCEDURES IN $scope TO ROLE dev" 'MANAGE GRANTS'
  done
  cannot dan 'REVOKE SELECT ON FUTURE TABLES IN SCHEMA public FROM ROLE hr' 'MANAGE GRANTS'
  cannot dan 'GRANT OWNERSHIP ON FUTURE PROCEDURES IN SCHEMA strict TO ROLE accountadmin' 'a role that its owner holds'
  can dan 'GRANT SELECT ON FUTURE TABLES IN SCHEMA strict TO ROLE analyst'
  rejected sql 'GRANT APPLY ON FUTURE MASKING POLICIES IN SCHEMA public TO ROLE dev;' 'not supported'
}

@test "a schema's future grants replace its database's, whose future owner stops at managed access" {
  account
  administrator
  sql 'GRANT OWNERSHIP ON FUTURE TABLES IN DATABASE main TO ROLE hr; GRANT SELECT ON FUTURE TABLES IN DATABASE main TO ROLE dev;
       CREATE SCHEMA plain; CREATE TABLE t (n INT); CREATE SCHEMA strict WITH MANAGED ACCESS; CREATE TABLE t (n INT);
       GRANT INSERT ON FUTURE TABLES IN SCHEMA public TO ROLE analyst; CREATE TABLE public.t (n INT);'
  is "$(shown ada 'SHOW GRANTS ON TABLE plain.t' '"privilege", "grantee_name"')" 'OWNERSHIP,HR SELECT,DEV'
  is "$(shown ada 'SHOW GRANTS ON TABLE strict.t' '"privilege", "grantee_name"')" 'OWNERSHIP,ACCOUNTADMIN SELECT,DEV'
  is "$(shown ada 'SHOW GRANTS ON TABLE t' '"privilege", "grantee_name"')" 'INSERT,ANALYST OWNERSHIP,ACCOUNTADMIN'
  rejected sql 'GRANT OWNERSHIP ON FUTURE TABLES IN DATABASE main TO ROLE dev;' 'HR is already to own'
}

# SELECT on vault goes from its owner to DEV, HR and ANALYST in turn, and from HR back to DEV.
chain() {
  sql 'GRANT SELECT ON vault TO ROLE dev WITH GRANT OPTION;'
  can dan 'GRANT SELECT ON vault TO ROLE hr WITH GRANT OPTION'
  can hal 'GRANT SELECT ON vault TO ROLE analyst; GRANT SELECT ON vault TO ROLE dev WITH GRANT OPTION'
}

readers() { shown ada 'SHOW GRANTS ON TABLE vault' "LISTAGG(\"grantee_name\", ' ') WITHIN GROUP (ORDER BY \"grantee_name\")"; }

@test "REVOKE refuses to leave behind what was passed on, and CASCADE takes all of that back" {
  account
  administrator
  chain
  rejected sql 'REVOKE SELECT ON vault FROM ROLE dev;' 'add CASCADE'
  rejected sql 'REVOKE GRANT OPTION FOR SELECT ON vault FROM ROLE dev RESTRICT;' 'add CASCADE'
  is "$(readers)" 'ACCOUNTADMIN ANALYST DEV DEV HR'
  sql 'REVOKE GRANT OPTION FOR SELECT ON vault FROM ROLE dev CASCADE;'
  cannot hal 'SELECT * FROM vault' 'needs SELECT'
  cannot dan 'GRANT SELECT ON vault TO ROLE hr' 'MANAGE GRANTS'
  can dan 'SELECT * FROM vault'
  chain
  sql 'CREATE OR REPLACE TABLE vault (v VARCHAR) COPY GRANTS; REVOKE ALL ON ALL TABLES IN SCHEMA public FROM ROLE dev CASCADE;'
  is "$(readers)" ACCOUNTADMIN
}

@test "a grant from another grantor outlasts a revocation, and a dropped role's do not" {
  account
  administrator
  sql 'GRANT SELECT ON vault TO ROLE analyst;'
  chain
  can hal 'REVOKE SELECT ON vault FROM ROLE analyst'
  can ann 'SELECT * FROM vault'
  can hal 'GRANT SELECT ON vault TO ROLE analyst'
  sql 'DROP ROLE dev;'
  is "$(readers)" 'ACCOUNTADMIN ANALYST'
}

@test "COPY CURRENT GRANTS makes the new owner the grantor of what was passed on" {
  account
  chain
  sql 'GRANT OWNERSHIP ON TABLE vault TO ROLE sysadmin COPY CURRENT GRANTS; REVOKE SELECT ON vault FROM ROLE dev;'
  can ann 'SELECT * FROM vault'
}
