-- FULL JOIN with USING takes the shared column from whichever side has it.
CREATE TABLE e (id INT, dept VARCHAR, pay NUMBER(6,2), boss INT);
INSERT INTO e VALUES (1, 'a', 30, NULL), (2, 'a', 20, 1), (3, 'b', 20, 1), (4, NULL, NULL, 3);
CREATE TABLE d (dept VARCHAR, floor INT); INSERT INTO d VALUES ('a', 1), ('c', 3);
SELECT dept, id, floor FROM e FULL JOIN d USING (dept) ORDER BY id;
> a,1,1
> a,2,1
> b,3,
> ,4,
> c,,3

-- A RIGHT JOIN on expressions keeps the unmatched row, which counts 0.
SELECT d.dept, COUNT(e.id) FROM e RIGHT JOIN d ON UPPER(e.dept) = UPPER(d.dept) GROUP BY 1 ORDER BY d.dept DESC;
> c,0
> a,2

-- A correlated COUNT of no rows is 0, EXISTS is never NULL, and ALL is NULL for a NULL operand.
SELECT id, (SELECT COUNT(*) FROM e s WHERE s.boss = e.id), EXISTS (SELECT 1 FROM d WHERE d.dept = e.dept),
  pay > ALL (SELECT pay FROM e WHERE id IN (2, 3)) FROM e ORDER BY 1;
> 1,2,true,true
> 2,0,true,false
> 3,1,false,false
> 4,0,false,

-- NOT IN is never true if the subquery has a NULL.
SELECT id FROM e WHERE id NOT IN (SELECT boss FROM e);
>

-- A subquery that is a value must give at most one row.
SELECT (SELECT id FROM e);
! more than one row

-- ROLLUP adds a total, which GROUPING tells from a NULL key.
SELECT dept, SUM(pay) AS pay, GROUPING(dept) FROM e GROUP BY ROLLUP (dept) HAVING COUNT(*) > 1 ORDER BY SUM(pay);
> a,50.00,0
> ,70.00,1

-- AVG and MEDIAN skip NULLs, and add decimal places.
SELECT AVG(pay), MEDIAN(pay) FROM e;
> 23.33333333,20.00000

-- DISTINCT takes each value once.
SELECT COUNT(DISTINCT pay), SUM(DISTINCT pay) FROM e;
> 2,50.00

-- MAX_BY gives the row with the largest key, and MODE the commonest value.
SELECT MAX_BY(id, pay), MODE(pay) FROM e;
> 1,20.00

-- COUNT of several columns skips a row with any NULL.
SELECT COUNT(DISTINCT dept, pay) FROM e;
> 3

-- PERCENTILE_CONT interpolates.
SELECT PERCENTILE_CONT(0.75) WITHIN GROUP (ORDER BY pay) FROM e;
> 25.00000

-- STDDEV is that of a sample.
SELECT ROUND(STDDEV(pay), 3) FROM e;
> 5.774

-- Aggregates of no rows still give one row.
SELECT COUNT(*), SUM(pay), LISTAGG(dept), COUNT_IF(TRUE) FROM e WHERE FALSE;
> 0,,"",0

-- A column must be grouped or aggregated.
SELECT id, pay FROM e GROUP BY id;
! PAY is not a valid group by expression

-- A name that two tables have must be qualified.
SELECT dept FROM e, d;
! ambiguous

-- Ties share a rank, and NULL comes first in descending order.
SELECT id, RANK() OVER (ORDER BY pay DESC) FROM e ORDER BY id;
> 1,2
> 2,3
> 3,3
> 4,1

-- A ROWS frame counts rows.
SELECT SUM(pay) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM e ORDER BY id;
> 30.00
> 50.00
> 40.00
> 20.00

-- LAG can skip NULLs, and LEAD takes a default.
SELECT LAG(boss) IGNORE NULLS OVER (ORDER BY id), LEAD(id, 1, 0) OVER (ORDER BY id) FROM e ORDER BY id;
> ,2
> ,3
> 1,4
> 1,0

-- FIRST_VALUE follows the window's order, and not the query's.
SELECT FIRST_VALUE(id) OVER (ORDER BY id DESC) FROM e ORDER BY id;
> 4
> 4
> 4
> 4

-- A window's COUNT takes DISTINCT.
SELECT COUNT(DISTINCT dept) OVER () FROM e ORDER BY id;
> 2
> 2
> 2
> 2

-- A RANGE frame goes by value, and NULL's frame is its peers.
SELECT SUM(id) OVER (ORDER BY pay RANGE BETWEEN 10 PRECEDING AND CURRENT ROW) FROM e ORDER BY id;
> 6
> 5
> 5
> 4

-- A negative offset turns LAG into LEAD, and LEAD into LAG.
SELECT id, LAG(id, -1) OVER (ORDER BY id), LEAD(id, -2, 0) OVER (ORDER BY id) FROM e ORDER BY id;
> 1,2,0
> 2,3,0
> 3,4,1
> 4,,2

-- Windows are computed after grouping, and QUALIFY after windows.
SELECT dept, SUM(SUM(pay)) OVER (ORDER BY dept) FROM e GROUP BY dept QUALIFY ROW_NUMBER() OVER (ORDER BY dept) = 2;
> b,70.00

-- A recursive CTE goes on until it finds no rows.
WITH RECURSIVE up(id, path) AS (SELECT id, id::STRING FROM e
  WHERE boss IS NULL UNION ALL SELECT e.id, path || '>' || e.id
FROM e JOIN up ON e.boss = up.id) SELECT path FROM up WHERE id = 4;
> 1>3>4

-- A CTE can be read twice.
WITH c AS (SELECT id FROM e WHERE id < 3) SELECT a.id, b.id FROM c a JOIN c b ON a.id < b.id;
> 1,2

-- A lateral subquery's LIMIT is for each outer row.
SELECT e.id, top.id FROM e, LATERAL (SELECT id FROM e s WHERE s.boss = e.id ORDER BY id DESC LIMIT 1) top ORDER BY 1;
> 1,3
> 3,4

-- ORDER BY and LIMIT after a set operation apply to the whole, and EXCEPT keeps a NULL.
(SELECT dept FROM e EXCEPT SELECT dept FROM d) UNION ALL (SELECT dept FROM d ORDER BY 1 LIMIT 1)
  ORDER BY dept NULLS FIRST LIMIT 2 OFFSET 1;
> a
> b

-- With DISTINCT, ORDER BY can repeat a selected expression.
SELECT DISTINCT pay + 1 FROM e ORDER BY pay + 1 FETCH FIRST 1 ROWS ONLY;
> 21.00

-- A star takes EXCLUDE, REPLACE and RENAME, and ORDER BY sees the new name.
SELECT TOP 1 * EXCLUDE (boss, dept) REPLACE (id * 10 AS id) RENAME pay AS wage FROM e ORDER BY wage DESC NULLS LAST;
> 10,30.00

-- PIVOT with ANY makes a column of each value.
SELECT * FROM (SELECT dept, boss, pay FROM e WHERE pay > 0) PIVOT (SUM(pay) FOR dept IN (ANY ORDER BY dept))
  ORDER BY boss;
> 1,20.00,20.00
> ,30.00,

-- UNPIVOT leaves out NULLs.
SELECT * FROM (SELECT 1 AS k, 2 AS x, NULL AS y) UNPIVOT (v FOR name IN (x, y));
> 1,X,2

-- GENERATOR gives its rows, SEQ4 counts from 0, and UNIFORM includes both bounds.
SELECT COUNT(*), MAX(n), MIN(u), MAX(u)
FROM (SELECT SEQ4() n, UNIFORM(1, 3, RANDOM(7)) u FROM TABLE(GENERATOR(ROWCOUNT => 500)));
> 500,499,1,3

-- An alias of RANDOM is the same value.
SELECT r = r2 FROM (SELECT RANDOM() AS r, r AS r2);
> true

-- SAMPLE takes a number of rows, or a percentage.
SELECT (SELECT COUNT(*) FROM e SAMPLE (2 ROWS)), (SELECT COUNT(*) FROM e SAMPLE (100))
FROM (SELECT RANDOM() AS r, r AS r2);
> 2,4

-- The columns of VALUES have numbers and default names, and SPLIT_TO_TABLE counts from 1.
SELECT $1, column2, value FROM (VALUES (1, 'x;y')), LATERAL SPLIT_TO_TABLE(column2, ';') WHERE index = 2;
> 1,x;y,y

-- A SQL function takes a default, and a SQL table function can be lateral.
CREATE FUNCTION raise(pay NUMBER(6,2), share FLOAT DEFAULT 0.5) RETURNS FLOAT AS 'pay * (1 + share)';
CREATE FUNCTION staff(of_boss INT) RETURNS TABLE (id INT) AS $$ SELECT id FROM e WHERE boss = of_boss $$;
SELECT raise(pay), s.id FROM e, TABLE(staff(e.id)) s ORDER BY 2;
> 45,2
> 45,3
> 30,4

-- FOR UPDATE is refused, and not ignored.
SELECT * FROM e FOR UPDATE;
! FOR UPDATE is not supported

-- A missing table is reported with its place.
SELECT * FROM emp;
! line 1, column 15: table EMP does not exist

-- RANDSTR gives letters and digits, and the same ones for the same seed.
SELECT COUNT(DISTINCT s), COUNT_IF(s RLIKE '[0-9a-zA-Z]{12}'), COUNT(DISTINCT RANDSTR(12, 1))
FROM (SELECT RANDSTR(12, RANDOM(7)) s FROM TABLE(GENERATOR(ROWCOUNT => 50)));
> 50,50,1

-- A join matches no NULL key, and heeds the filters on both sides.
CREATE TABLE facts AS SELECT SEQ4() id, NULLIF(SEQ4() % 5, 0) kind FROM TABLE(GENERATOR(ROWCOUNT => 20000));
CREATE TABLE kinds AS SELECT * FROM VALUES (1, 'a'), (1, 'b'), (2, 'c'), (NULL, 'd'), (7, 'e') k(kind, name);
SELECT name, COUNT(*), MIN(id)
FROM kinds k JOIN facts f ON f.kind = k.kind AND id > 1 WHERE name <> 'b' GROUP BY 1 ORDER BY 1;
> a,3999,6
> c,4000,2

-- A repeated key multiplies the rows of a join.
SELECT COUNT(*) FROM facts JOIN kinds a USING (kind) JOIN kinds b ON b.name = a.name;
> 12000
