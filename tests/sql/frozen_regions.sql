-- Frozen rows are not updated, deleted or added to, in either mode of refresh.
CREATE TABLE sales (day INT, amount INT); INSERT INTO sales VALUES (1, 10), (2, 20), (3, 30);
CREATE DYNAMIC TABLE daily TARGET_LAG = '1 day' WAREHOUSE = w IMMUTABLE WHERE (day < 3)
  AS SELECT day, SUM(amount) AS total FROM sales GROUP BY day;
CREATE DYNAMIC TABLE whole TARGET_LAG = '1 day' WAREHOUSE = w REFRESH_MODE = FULL FROZEN WHERE (day < 3)
  AS SELECT day, SUM(amount) AS total FROM sales GROUP BY day;
DELETE FROM sales WHERE day = 1; INSERT INTO sales VALUES (0, 5), (2, 1), (3, 1), (4, 40);
ALTER DYNAMIC TABLE daily REFRESH; ALTER DYNAMIC TABLE whole REFRESH;
SELECT d.*, d.METADATA$IS_FROZEN, w.total FROM daily d FULL JOIN whole w ON w.day = d.day ORDER BY 1;
> 1,10,true,10
> 2,20,true,20
> 3,31,false,31
> 4,40,false,40

-- A frozen region does not stop a refresh from being incremental.
SELECT refresh_action FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => 'daily'))
  WHERE refresh_trigger = 'MANUAL';
> INCREMENTAL

-- BACKFILL copies the frozen rows, and computes the rest.
CREATE DYNAMIC TABLE seeded TARGET_LAG = '1 day' WAREHOUSE = w FROZEN WHERE (day < 2) BACKFILL FROM daily
  AS SELECT day, SUM(amount) AS total FROM sales GROUP BY day;
SELECT LISTAGG(day || ':' || total, ' ') WITHIN GROUP (ORDER BY day) FROM seeded;
> 1:10 2:21 3:31 4:40

-- With the region unset, a refresh brings every row up to date.
ALTER DYNAMIC TABLE daily UNSET FROZEN WHERE; ALTER DYNAMIC TABLE daily REFRESH;
SELECT LISTAGG(day || ':' || total, ' ') WITHIN GROUP (ORDER BY day) FROM daily;
> 0:5 2:21 3:31 4:40

-- The condition reads the dynamic table's columns, and not its source's.
ALTER DYNAMIC TABLE daily SET FROZEN WHERE (amount > 1);
! in the FROZEN WHERE of DAILY.*AMOUNT does not exist

-- A condition that time could make false again is refused.
ALTER DYNAMIC TABLE daily SET FROZEN WHERE (day > DAY(CURRENT_DATE()));
! a frozen row must stay frozen

-- Rows freeze as time passes, and then outlive their source's.
CREATE TABLE events AS SELECT CURRENT_TIMESTAMP() AS at, 1 AS n;
CREATE DYNAMIC TABLE kept TARGET_LAG = '1 hour' WAREHOUSE = w FROZEN
  WHERE (at < CURRENT_TIMESTAMP() - INTERVAL '2 hours') AS SELECT * FROM events;
UPDATE events SET n = 2; CALL FIRNFS$CTL('advance 3 hours'); DELETE FROM events; CALL FIRNFS$CTL('advance 1 hour');
SELECT n, GET_DDL('DYNAMIC_TABLE', 'kept') LIKE '%FROZEN WHERE (at <%' FROM kept;
> 2,true
