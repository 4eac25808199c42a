-- A dynamic table needs a lag.
CREATE TABLE o (id INT, c INT, amount NUMBER(10,2)); INSERT INTO o VALUES (10, 1, 0), (11, 2, 0), (13, 9, 1);
CREATE TABLE c (id INT, region VARCHAR); INSERT INTO c VALUES (1, 'north'), (2, 'south'); CREATE STREAM s ON TABLE o;
CREATE DYNAMIC TABLE d WAREHOUSE = w AS SELECT 1 n;
! needs a TARGET_LAG

-- The lag must be a time or DOWNSTREAM.
CREATE DYNAMIC TABLE d TARGET_LAG = 'soon' WAREHOUSE = w AS SELECT 1 n;
! not 'soon'

-- A dynamic table cannot read a stream.
CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT id FROM s;
! cannot read a stream

-- A dynamic table cannot read itself.
CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT id FROM d;
! cycle: D -> D

-- If the first refresh fails, so does CREATE.
CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT 1 / (id - 10) q FROM o;
! Division by zero

-- A column that holds the time cannot be maintained incrementally.
CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL
  AS SELECT CURRENT_TIMESTAMP t FROM o;
! cannot maintain a query that uses CURRENT_TIMESTAMP

-- An unsupported clause is refused by name.
CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REQUIRE USER AS SELECT id FROM o;
! REQUIRE USER is not supported

-- With INITIALIZE = ON_SCHEDULE, the table cannot be read before its first refresh.
CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w INITIALIZE = ON_SCHEDULE AS
WITH RECURSIVE r (n) AS (SELECT MAX(id) FROM c UNION ALL SELECT n - 1 FROM r WHERE n > 1) SELECT n FROM r;
SELECT * FROM d;
! dynamic table D is not initialized

-- A manual refresh initializes it.
ALTER DYNAMIC TABLE d REFRESH;
SELECT * FROM d;
> 2
> 1

-- AUTO falls back to FULL, and says why.
SHOW DYNAMIC TABLES;
SELECT "name", "rows", "target_lag", "refresh_mode", "refresh_mode_reason" FROM TABLE(RESULT_SCAN(-1));
> D,2,DOWNSTREAM,FULL,"the query uses a recursive CTE, which cannot be maintained incrementally"

-- Only a refresh changes a dynamic table.
TRUNCATE TABLE d;
! D is a dynamic table

-- A clone is refreshed by itself, a plain clone keeps its rows, and UNDROP brings the rows back.
CREATE DYNAMIC TABLE twin CLONE d; CREATE TABLE plain CLONE d; DROP DYNAMIC TABLE d; UNDROP DYNAMIC TABLE d;
INSERT INTO c VALUES (3, 'east'); ALTER DYNAMIC TABLE twin REFRESH;
SELECT (SELECT COUNT(*) FROM d), (SELECT COUNT(*) FROM twin), (SELECT COUNT(*) FROM plain);
> 2,3,2

-- The graph's history names each table's inputs, and a clone starts suspended.
SELECT name, scheduling_state:state::STRING, inputs[0]:name::STRING
FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_GRAPH_HISTORY());
> D,ACTIVE,MAIN.PUBLIC.C
> TWIN,SUSPENDED,MAIN.PUBLIC.C

-- A refresh's history counts only the rows that changed.
SELECT state, refresh_action, statistics:numInsertedRows
FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => 'twin'));
> SUCCEEDED,FULL,1

-- DYNAMIC_TABLES gives the state of the last refresh.
SELECT name, last_completed_refresh_state FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLES(NAME => 'd'));
> D,SUCCEEDED

-- A new first row of a partition is an update to a stream on the dynamic table.
CREATE DYNAMIC TABLE latest (c INT, id VARCHAR(5)) TARGET_LAG = DOWNSTREAM WAREHOUSE = w
AS SELECT c, id FROM o QUALIFY ROW_NUMBER() OVER (PARTITION BY c ORDER BY id DESC) = 1;
CREATE STREAM on_latest ON DYNAMIC TABLE latest; INSERT INTO o VALUES (14, 1, 1); ALTER DYNAMIC TABLE latest REFRESH;
SELECT c, id, METADATA$ACTION, METADATA$ISUPDATE FROM on_latest;
> 1,10,DELETE,true
> 1,14,INSERT,true

-- Declared columns have their declared types.
DESCRIBE DYNAMIC TABLE latest;
SELECT "name", "type" FROM TABLE(RESULT_SCAN(-1));
> C,"NUMBER(38,0)"
> ID,VARCHAR(5)

-- REFRESH USING merges each change since START AT into the backfilled rows, once.
CREATE TABLE seed (c INT, total INT); INSERT INTO seed VALUES (1, 100);
CREATE STREAM mark ON TABLE o; INSERT INTO o VALUES (15, 1, 5);
CREATE DYNAMIC TABLE totals (c INT, total INT) TARGET_LAG = DOWNSTREAM WAREHOUSE = w
  BACKFILL FROM seed START AT (STREAM => 'mark')
REFRESH USING (MERGE INTO SELF t USING (SELECT c, SUM(amount) a
  FROM o CHANGES(INFORMATION => APPEND_ONLY) GROUP BY c) s ON t.c = s.c
  WHEN MATCHED THEN UPDATE SET t.total = t.total + s.a WHEN NOT MATCHED THEN INSERT VALUES (s.c, s.a));
INSERT INTO o VALUES (16, 1, 2), (17, 4, 3); ALTER DYNAMIC TABLE totals REFRESH; ALTER DYNAMIC TABLE totals REFRESH;
SELECT * FROM totals;
> 1,107
> 4,3

-- At the first refresh, CHANGES() has all the source's rows.
CREATE DYNAMIC TABLE log (id INT, region VARCHAR) TARGET_LAG = DOWNSTREAM WAREHOUSE = w
REFRESH USING (INSERT INTO SELF SELECT * EXCLUDE (METADATA$ACTION, METADATA$ISUPDATE) FROM c CHANGES()
  WHERE id NOT IN (SELECT id FROM SELF));
SELECT COUNT(*) FROM log;
> 3

-- REFRESH USING cannot go on once its source is replaced.
CREATE OR REPLACE TABLE c (id INT, region VARCHAR);
ALTER DYNAMIC TABLE log REFRESH;
! a source was replaced

-- REFRESH USING can change only the table itself.
CREATE DYNAMIC TABLE bad (id INT) TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH USING (DELETE FROM o);
! takes INSERT INTO SELF or MERGE INTO SELF

-- After large changes to both sides of a join, an incremental and a full refresh both equal the query.
CREATE TABLE many
  AS SELECT SEQ4() - 1500 id, (SEQ4() % 700) * 3 - 900 g, SEQ4() v FROM TABLE(GENERATOR(ROWCOUNT => 3000));
CREATE TABLE zones AS SELECT DISTINCT g, g % 400 h FROM many;
CREATE VIEW sums AS SELECT h, COUNT(*) n, SUM(v) total FROM many JOIN zones USING (g) GROUP BY h;
CREATE DYNAMIC TABLE kept TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS SELECT * FROM sums;
CREATE DYNAMIC TABLE whole TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = FULL AS SELECT * FROM sums;
CREATE STREAM on_kept ON DYNAMIC TABLE kept; CREATE STREAM on_whole ON DYNAMIC TABLE whole;
UPDATE many SET v = v + 1 WHERE id % 2 = 0; DELETE FROM zones WHERE h BETWEEN 20 AND 120;
UPDATE zones SET h = 5000 + g WHERE g % 7 = 0;
ALTER DYNAMIC TABLE kept REFRESH; ALTER DYNAMIC TABLE whole REFRESH;
INSERT INTO zones VALUES (30, 30), (33, 64); ALTER DYNAMIC TABLE kept REFRESH; ALTER DYNAMIC TABLE whole REFRESH;
SELECT COUNT(*) FROM (SELECT * FROM kept UNION ALL SELECT * FROM whole UNION ALL SELECT * FROM sums)
  GROUP BY h, n, total HAVING COUNT(*) <> 3;
>

-- Both modes show a stream the same number of updates.
SELECT (SELECT COUNT(*) FROM kept) > 400,
  (SELECT COUNT_IF(METADATA$ISUPDATE) FROM on_kept) = (SELECT COUNT_IF(METADATA$ISUPDATE) FROM on_whole);
> true,true

-- When a partition's first row goes, the next takes its place, though the keys are expressions.
CREATE TABLE ranked_source (id INT, a INT, b INT); INSERT INTO ranked_source VALUES (1, 5, 5), (11, 1, 1), (2, 3, 3);
CREATE DYNAMIC TABLE ranked TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS
SELECT id FROM ranked_source QUALIFY ROW_NUMBER() OVER (PARTITION BY id % 10 ORDER BY a + b) = 1;
DELETE FROM ranked_source WHERE id = 11; ALTER DYNAMIC TABLE ranked REFRESH;
SELECT id FROM ranked ORDER BY id;
> 1
> 2
