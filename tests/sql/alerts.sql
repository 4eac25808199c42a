-- A new alert is suspended, and does not run.
CREATE TABLE gauge (at TIMESTAMP_LTZ DEFAULT CURRENT_TIMESTAMP(), n INT); CREATE TABLE seen (n INT, note VARCHAR);
CREATE VIEW states AS SELECT name, LISTAGG(state, ' ') WITHIN GROUP (ORDER BY scheduled_time, completed_time) AS states
  FROM TABLE(INFORMATION_SCHEMA.ALERT_HISTORY()) GROUP BY name;
CREATE ALERT high WAREHOUSE = w SCHEDULE = '1 minute' CONFIG = '{"limit": 10}'
  IF (EXISTS (SELECT n FROM gauge WHERE n > SYSTEM$GET_ALERT_CONFIG('limit')::INT
              AND at BETWEEN SNOWFLAKE.ALERT.LAST_SUCCESSFUL_SCHEDULED_TIME() AND SNOWFLAKE.ALERT.SCHEDULED_TIME()))
  THEN INSERT INTO seen SELECT n, 'high' FROM TABLE(RESULT_SCAN(SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID()));
CALL FIRNFS$CTL('advance 2 minutes');
SELECT * FROM states;
>

-- A resumed alert checks its condition each minute, and triggers only in the minute that has a high reading.
ALTER ALERT high RESUME; CALL FIRNFS$CTL('advance 90 seconds'); INSERT INTO gauge (n) VALUES (5), (50);
CALL FIRNFS$CTL('advance 100 seconds');
SELECT * FROM states;
> HIGH,CONDITION_FALSE TRIGGERED CONDITION_FALSE SCHEDULED

-- The action reads the rows that the condition found.
SELECT * FROM seen;
> 50,high

-- SHOW ALERTS gives an alert's state and definition.
SHOW ALERTS ->> SELECT "name", "state", "schedule", "warehouse", "action" LIKE 'INSERT%' FROM $1;
> HIGH,started,1 minute,W,true

-- EXECUTE ALERT runs a suspended alert once, with its modified condition and action.
ALTER ALERT high SUSPEND; ALTER ALERT high MODIFY CONDITION EXISTS (SHOW TABLES);
  ALTER ALERT high MODIFY ACTION BEGIN INSERT INTO seen VALUES (0, 'asked'); END;
EXECUTE ALERT high; CALL FIRNFS$CTL('advance 5 minutes');
SELECT COUNT(*) FROM seen WHERE note = 'asked';
> 1

-- A clone has its source's condition and action, and its own schedule.
CREATE ALERT copied CLONE high SCHEDULE = 'USING CRON 0 * * * * UTC';
SELECT GET_DDL('ALERT', 'copied') LIKE '%CRON%IF (EXISTS (SHOW TABLES))%THEN BEGIN%';
> true

-- On new data, the condition sees each new row once.
DROP ALERT high; TRUNCATE seen;
CREATE ALERT fresh IF (EXISTS (SELECT * FROM gauge WHERE n > 10))
  THEN INSERT INTO seen SELECT n, 'new' FROM TABLE(RESULT_SCAN(SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID()));
ALTER ALERT fresh RESUME; INSERT INTO gauge (n) VALUES (11), (1); CALL FIRNFS$CTL('settle');
INSERT INTO gauge (n) VALUES (2); CALL FIRNFS$CTL('settle'); UPDATE gauge SET n = 99;
INSERT INTO gauge (n) VALUES (12); CALL FIRNFS$CTL('settle');
SELECT LISTAGG(n, ' ') WITHIN GROUP (ORDER BY n) FROM seen;
> 11 12

-- An alert on new data cannot be run by hand.
EXECUTE ALERT fresh;
! runs on new data

-- It follows its names to other tables, and fails while they stand for none.
CREATE TABLE inbox (n INT); CREATE TABLE spare (n INT); CREATE TABLE heard (n INT);
CREATE VIEW latest AS SELECT n FROM inbox;
CREATE ALERT follower IF (EXISTS (SELECT n FROM latest))
  THEN INSERT INTO heard SELECT n FROM TABLE(RESULT_SCAN(SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID()));
INSERT INTO spare VALUES (0); ALTER ALERT follower RESUME; CALL FIRNFS$CTL('advance 1 second');
CREATE OR REPLACE TABLE inbox AS SELECT 1 n; INSERT INTO inbox VALUES (2); CALL FIRNFS$CTL('settle');
ALTER TABLE inbox SWAP WITH spare; INSERT INTO inbox VALUES (3); INSERT INTO spare VALUES (-1);
CALL FIRNFS$CTL('settle');
INSERT INTO inbox VALUES (4); CALL FIRNFS$CTL('settle');
CREATE OR REPLACE VIEW latest AS SELECT n FROM spare; INSERT INTO spare VALUES (5); CALL FIRNFS$CTL('settle');
DROP TABLE spare; CALL FIRNFS$CTL('settle'); CREATE TABLE unrelated (n INT); CALL FIRNFS$CTL('settle');
SELECT state, sql_error_message LIKE '%SPARE does not exist%' FROM SNOWFLAKE.ACCOUNT_USAGE.ALERT_HISTORY
  WHERE name = 'FOLLOWER' AND state LIKE '%FAILED';
> CONDITION_FAILED,true

-- It sees each row once, through every replacement and swap of its table.
CREATE TABLE spare AS SELECT 6 n; CALL FIRNFS$CTL('settle');
SELECT LISTAGG(n, ' ') WITHIN GROUP (ORDER BY n) FROM heard;
> 1 2 3 4 5 6

-- An alert with no schedule needs a table to watch.
DROP ALERT follower; DROP ALERT fresh; CREATE ALERT constant IF (EXISTS (SELECT 1)) THEN SELECT 1;
ALTER ALERT constant RESUME;
! its condition must be a query of a table or view

-- A failure is recorded as the condition's or the action's, and too many of them suspend the alert.
CREATE ALERT broken SCHEDULE = '1 minute' SUSPEND_ALERT_AFTER_NUM_FAILURES = 2 IF (EXISTS (SELECT 1))
  THEN INSERT INTO seen SELECT 1 / 0, '';
CREATE ALERT blind SCHEDULE = '4 minutes' IF (EXISTS (SELECT * FROM missing)) THEN SELECT 1;
ALTER ALERT broken RESUME; ALTER ALERT blind RESUME; CALL FIRNFS$CTL('advance 5 minutes');
SELECT * FROM states ORDER BY 1;
> BLIND,CONDITION_FAILED SCHEDULED
> BROKEN,ACTION_FAILED ACTION_FAILED

-- The history keeps the message of a failure.
SELECT DISTINCT sql_error_message ILIKE '%division by zero%'
FROM SNOWFLAKE.ACCOUNT_USAGE.ALERT_HISTORY WHERE name = 'BROKEN';
> true

-- A schedule is checked when the alert is made.
CREATE ALERT bad SCHEDULE = 'often' IF (EXISTS (SELECT 1)) THEN SELECT 1;
! the SCHEDULE 'often' is neither

-- An alert's functions mean nothing outside an alert.
SELECT SNOWFLAKE.ALERT.SCHEDULED_TIME();
! can only be called in an alert
