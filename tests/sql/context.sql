-- The context functions tell of the session's warehouse, user, account and version.
USE WAREHOUSE w; SET word = 'x';
SELECT CURRENT_WAREHOUSE(), LENGTH(CURRENT_USER()) > 0, CURRENT_ACCOUNT() = CURRENT_ACCOUNT_NAME(),
  CURRENT_SESSION()::INT > 0, CURRENT_VERSION() RLIKE '\\d+\\.\\d+\\.\\d+';
> W,true,true,true,true

-- A role is in the session if the current one has it.
SELECT IS_ROLE_IN_SESSION('SYSADMIN'), IS_ROLE_IN_SESSION('NOBODY');
> true,false

-- GETVARIABLE takes the name in upper case.
SELECT GETVARIABLE('WORD');
> x

-- A literal's type has just its digits.
SELECT SYSTEM$TYPEOF(1.5) LIKE 'NUMBER(2,1)%';
> true

-- The context functions tell of the search path, the client and the statement, and of no share.
SELECT CURRENT_SCHEMAS(), CURRENT_CLIENT() IS NOT NULL, CURRENT_REGION() IS NOT NULL,
  CURRENT_ORGANIZATION_NAME() IS NOT NULL, INVOKER_SHARE(), LEFT(CURRENT_STATEMENT(), 10);
> "[""MAIN.PUBLIC""]",true,true,true,,SELECT CUR

-- SYS_CONTEXT gives a session's properties as text.
SELECT SYS_CONTEXT('SNOWFLAKE$SESSION', 'schema'), SYS_CONTEXT('SNOWFLAKE$SESSION', 'IS_ROLE_ACTIVATED', 'PUBLIC');
> PUBLIC,TRUE

-- Any other namespace is refused.
SELECT SYS_CONTEXT('SNOWFLAKE$APPLICATION', 'NAME');
! supported only for

-- After COMMIT the transaction is the last and not the current one, and the table's commit time has moved.
CREATE TABLE maps AS SELECT 1 n;
BEGIN; SET began = CURRENT_TRANSACTION(); SET changed = SYSTEM$LAST_CHANGE_COMMIT_TIME('maps'); DELETE FROM maps;
COMMIT;
SELECT CURRENT_TRANSACTION(), LAST_TRANSACTION() = $began, SYSTEM$LAST_CHANGE_COMMIT_TIME('maps') > $changed;
> ,true,true

-- SYSTEM$WAIT says how long it has waited.
SELECT SYSTEM$WAIT(1, 'MILLISECONDS');
> waited 1 milliseconds

-- A stream's timestamp is in nanoseconds, and moves to the last change that was consumed.
CREATE TABLE followed (n INT); CREATE STREAM follower ON TABLE followed;
CALL FIRNFS$CTL('advance 1 hour'); INSERT INTO followed VALUES (1);
SET changed = DATE_PART(epoch_second, CURRENT_TIMESTAMP());
CREATE TABLE consumed AS SELECT n FROM follower;
SELECT FLOOR(SYSTEM$STREAM_GET_TABLE_TIMESTAMP('follower') / 1000000000) - $changed;
> 0
