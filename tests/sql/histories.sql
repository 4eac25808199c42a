-- The account's COPY_HISTORY has a row for a loaded file.
CREATE TABLE points (x INT, y INT);
CREATE STAGE box; COPY INTO @box FROM (SELECT 1, 2); COPY INTO points FROM @box;
SELECT row_count FROM SNOWFLAKE.ACCOUNT_USAGE.COPY_HISTORY;
> 1

-- The account's history of refreshes has the one that CREATE ran.
CREATE DYNAMIC TABLE fresh TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT x FROM points;
SELECT name, state FROM SNOWFLAKE.ACCOUNT_USAGE.DYNAMIC_TABLE_REFRESH_HISTORY;
> FRESH,SUCCEEDED

-- A table's COPY_HISTORY counts the rows that were parsed and loaded.
SELECT row_parsed, row_count, status FROM TABLE(INFORMATION_SCHEMA.COPY_HISTORY('points', '2000-01-01'::TIMESTAMP_LTZ));
> 1,1,Loaded

-- LOAD_HISTORY has the same load, and spells its status in upper case.
SELECT table_name, row_count, status FROM INFORMATION_SCHEMA.LOAD_HISTORY;
> POINTS,1,LOADED

-- A statement is in the history with its text and its tag.
USE WAREHOUSE w; ALTER SESSION SET QUERY_TAG = 'sought'; SELECT 42; SET sought = LAST_QUERY_ID();
SELECT RTRIM(query_text, ';'), query_tag FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY()) WHERE query_id = $sought;
> SELECT 42,sought

-- It is in the histories of its session, its user, its warehouse and the account.
SELECT (SELECT COUNT_IF(query_id = $sought) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY_BY_SESSION())),
  (SELECT COUNT_IF(query_id = $sought) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY_BY_USER())),
  (SELECT COUNT_IF(query_id = $sought) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY_BY_WAREHOUSE('W'))),
  (SELECT COUNT_IF(query_id = $sought) FROM SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY);
> 1,1,1,1

-- It is not in another warehouse's.
SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY_BY_WAREHOUSE('OTHER'));
> 0

-- A statement's profile has the rows that its last operator gave.
SELECT * FROM VALUES (1), (2), (3) WHERE column1 > 1;
SELECT operator_statistics:output_rows FROM TABLE(GET_QUERY_OPERATOR_STATS(LAST_QUERY_ID()))
ORDER BY operator_id LIMIT 1;
> 2
