-- Lambdas
SELECT FILTER([3, NULL, 8, 5], x -> x > 4), TRANSFORM([1, 2], x INT -> x * 10), TRANSFORM(NULL, x -> 1);
> "[8,5]","[10,20]",
SELECT REDUCE([2, 3, 4], 1, (product, x) -> product * x), REDUCE([], 7, (a, x) -> 0), REDUCE([1], NULL, (a, x) -> 1);
> 24,7,
SELECT REDUCE(['p', 'q'], [], (seen, x) -> ARRAY_PREPEND(seen, x)), REDUCE([0.5, 0.25]::ARRAY(NUMBER(3,2)), 0, (a, x) -> a + x);
> "[""q"",""p""]",0.75
CREATE TABLE baskets (id INT, floor INT, prices ARRAY); INSERT INTO baskets SELECT 1, 5, [4, 6, 9] UNION ALL SELECT 2, 0, [1];
SELECT id, FILTER(prices, p -> p > floor), TRANSFORM(prices, p -> FILTER(prices, q -> q < p)) FROM baskets ORDER BY id;
> 1,"[6,9]","[[],[4],[4,6]]"
> 2,[1],[[]]
SELECT FILTER(prices, p -> p > 4), FILTER(prices, p -> p > 6) FROM baskets WHERE id = 1;
> "[6,9]",[9]
SELECT TRANSFORM([1], x -> (SELECT MAX(id) FROM baskets WHERE id = x));
! cannot be used in a subquery
SELECT FILTER([1], 1);
! takes an array and a lambda
SELECT $1, ACCUMULATE($2, (v) -> v, (s, v) -> s * v, (a, b) -> a * b, (s) -> s + 1) FROM VALUES (1, 2), (1, 5), (1, NULL), (2, NULL) GROUP BY 1 ORDER BY 1;
> 1,11
> 2,
SELECT ACCUMULATE(id, (v) -> v, (s, v) -> s + floor, (a, b) -> a, (s) -> s) FROM baskets;
! only on its parameters

-- ASOF JOIN
CREATE TABLE sales (item VARCHAR, day INT); INSERT INTO sales VALUES ('a', 1), ('a', 5), ('a', 9), ('b', 5), (NULL, 5), ('a', NULL);
CREATE TABLE prices (item VARCHAR, since INT, price INT); INSERT INTO prices VALUES ('a', 2, 10), ('a', 5, 11), ('b', 7, 20), (NULL, 1, 99);
SELECT s.item, day, price FROM sales s ASOF JOIN prices p MATCH_CONDITION (day >= since) ON s.item = p.item ORDER BY 1, 2;
> a,1,
> a,5,11
> a,9,11
> a,,
> b,5,
> ,5,
SELECT item, day, price FROM sales ASOF JOIN prices MATCH_CONDITION (day < since) USING (item) WHERE price > 0 ORDER BY 1, 2;
> a,1,10
> b,5,20
SELECT day, price FROM sales ASOF JOIN prices MATCH_CONDITION (day > since) WHERE sales.item = 'a' ORDER BY 1;
> 1,
> 5,10
> 9,20
> \N,
SELECT 1 FROM sales ASOF JOIN prices MATCH_CONDITION (day = since);
! with one of >=, <=, > and <

-- CONNECT BY
CREATE TABLE parts (id INT, parent INT, name VARCHAR); INSERT INTO parts VALUES (1, NULL, 'bike'), (2, 1, 'wheel'), (3, 2, 'spoke'), (4, 1, 'bell'), (5, 9, 'lost');
SELECT name, LEVEL, SYS_CONNECT_BY_PATH(id, '/'), CONNECT_BY_ROOT name FROM parts START WITH parent IS NULL CONNECT BY parent = PRIOR id ORDER BY id;
> bike,1,/1,bike
> wheel,2,/1/2,bike
> spoke,3,/1/2/3,bike
> bell,2,/1/4,bike
SELECT name FROM parts START WITH id = 3 CONNECT BY PRIOR parent = id WHERE name <> 'wheel' ORDER BY LEVEL;
> spoke
> bike

-- MATCH_RECOGNIZE
CREATE TABLE levels (river VARCHAR, day INT, height INT);
INSERT INTO levels VALUES ('a', 1, 5), ('a', 2, 3), ('a', 3, 2), ('a', 4, 6), ('a', 5, 4), ('a', 6, 7), ('b', 1, 1), ('b', 2, 2);
SELECT * FROM levels MATCH_RECOGNIZE (PARTITION BY river ORDER BY day
    MEASURES MATCH_NUMBER() AS n, FIRST(day) AS began, LAST(day) AS ended, MIN(fall.height) AS lowest, COUNT(*) AS days
    AFTER MATCH SKIP TO LAST rise PATTERN (top fall+ rise) DEFINE fall AS height < LAG(height), rise AS height > LAG(height)) ORDER BY n;
> a,1,1,4,2,4
> a,2,4,6,4,3
SELECT day, class FROM levels MATCH_RECOGNIZE (PARTITION BY river ORDER BY day MEASURES CLASSIFIER() AS class
    ALL ROWS PER MATCH WITH UNMATCHED ROWS PATTERN (low{2}) DEFINE low AS height < 4) WHERE river = 'a' ORDER BY day LIMIT 4;
> 1,
> 2,LOW
> 3,LOW
> 4,

-- RESAMPLE, and what fills the gaps
CREATE TABLE readings (sensor VARCHAR, seen TIMESTAMP, degrees NUMBER(4,1));
INSERT INTO readings VALUES ('n', '2026-01-01 10:00', 1), ('n', '2026-01-01 10:30', 4), ('s', '2026-01-01 10:14', 9);
SELECT sensor, TO_CHAR(seen, 'MI'), made, TO_CHAR(bucket_start, 'MI'), INTERPOLATE_FFILL(degrees) OVER (PARTITION BY sensor ORDER BY seen),
    INTERPOLATE_BFILL(degrees) OVER (PARTITION BY sensor ORDER BY seen), INTERPOLATE_LINEAR(degrees) OVER (PARTITION BY sensor ORDER BY seen)
FROM readings RESAMPLE(USING seen INCREMENT BY INTERVAL '10 minutes' PARTITION BY sensor METADATA_COLUMNS IS_GENERATED() AS made, BUCKET_START())
ORDER BY 1, 2;
> n,00,false,00,1.0,1.0,1.0
> n,10,true,10,1.0,4.0,2.0
> n,20,true,20,1.0,4.0,3.0
> n,30,false,30,4.0,4.0,4.0
> s,10,true,10,,9.0,
> s,14,false,10,9.0,9.0,9.0
SELECT * FROM (SELECT $1 AS n, 'given' FROM VALUES (-3), (4)) RESAMPLE(USING n INCREMENT BY 2) ORDER BY n;
> -4,
> -3,given
> -2,
> 0,
> 2,
> 4,given
SELECT d FROM (SELECT $1::DATE AS d FROM VALUES ('2026-01-01'), ('2026-03-01')) RESAMPLE(USING d INCREMENT BY INTERVAL '1 month') ORDER BY d;
> 2026-01-01
> 2026-02-01
> 2026-03-01
SELECT * FROM readings RESAMPLE(USING seen INCREMENT BY INTERVAL '1 week, 2 days');
! of months, of weeks, or of days
SELECT * FROM readings RESAMPLE(USING degrees INCREMENT BY INTERVAL '1 day');
! must be a positive number
SELECT day, CONDITIONAL_CHANGE_EVENT(height > 3) OVER (ORDER BY day), CONDITIONAL_TRUE_EVENT(height > 3) OVER (ORDER BY day) FROM levels WHERE river = 'a' AND day < 5 ORDER BY day;
> 1,0,1
> 2,1,1
> 3,1,1
> 4,2,2

-- Operators and other spellings
SELECT a.name, b.name FROM parts a, parts b WHERE a.parent = b.id(+) AND a.id IN (2, 5) ORDER BY a.id;
> wheel,bike
> lost,
SELECT COUNT(*), COALESCE(** [NULL, 2]), [0, ** [1, 2]] FROM parts WHERE id IN (** [1, 3]);
> 2,2,"[0,1,2]"
SELECT id FROM parts WHERE id < 3 ->> SELECT SUM(id) AS s FROM $1 ->> SELECT s, (SELECT COUNT(*) FROM $2) FROM $1;
> 3,2
SHOW TABLES LIKE 'parts' ->> SELECT "name" FROM $1;
> PARTS
SELECT ROUND(EXPR => 2.5, SCALE => 0, ROUNDING_MODE => 'HALF_TO_EVEN');
> 2
SELECT name FROM TABLE(TO_QUERY('SELECT * FROM IDENTIFIER(:t) WHERE id = :n', t => 'parts', n => 4));
> bell
TABLE baskets ORDER BY id DESC LIMIT 1;
> 2,0,[1]
SELECT COUNT(*) FROM baskets, LATERAL FLATTEN(prices), WHERE value > 1;
> 3
SELECT * FROM (SELECT item FROM sales) s JOIN (SELECT 'a' AS k, 2 AS n) t ON item = k PIVOT(SUM(n) FOR item IN ('a', 'b'));
> a,8,

-- Procedures: anonymous ones, OUT parameters and ASYNC
WITH twice AS PROCEDURE (n INT) RETURNS INT LANGUAGE SQL AS $$ BEGIN RETURN n * 2; END $$ CALL twice(4);
> 8
CREATE PROCEDURE split_name(whole VARCHAR, head OUT VARCHAR, size OUTPUT INT) RETURNS INT AS $$ BEGIN head := LEFT(whole, 1); size := size + LENGTH(whole); END $$;
BEGIN LET h VARCHAR; LET n := 10; CALL split_name('abc', :h, :n); CALL split_name(size => :n, whole => 'de', head => :h); RETURN h || n; END;
> d15
CALL split_name('abc', 'x', 1);
! OUT parameter HEAD must be a variable
SELECT GET_DDL('procedure', 'split_name(VARCHAR, VARCHAR, INT)') LIKE '%HEAD OUT VARCHAR%SIZE OUT NUMBER%';
> true
CREATE FUNCTION f(n OUT INT) RETURNS INT AS '1';
! only a procedure in SQL can have an OUT parameter
CREATE TABLE jobs (n INT);
DECLARE r RESULTSET DEFAULT ASYNC (SELECT 5 AS n); BEGIN ASYNC (INSERT INTO jobs VALUES (1)); AWAIT r; CANCEL r; AWAIT ALL; RETURN TABLE(r); END;
> 5
BEGIN LET r RESULTSET := ASYNC (SELECT 1 / 0); ASYNC (INSERT INTO jobs VALUES (2)); AWAIT r; EXCEPTION WHEN OTHER THEN RETURN (SELECT SUM(n) FROM jobs); END;
> 3
BEGIN ASYNC (INSERT INTO nowhere VALUES (1)); RETURN 1; END;
! NOWHERE does not exist
