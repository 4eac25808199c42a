CREATE TABLE e (id INT, dept VARCHAR, pay NUMBER(6,2), boss INT);
INSERT INTO e VALUES (1, 'a', 30, NULL), (2, 'a', 20, 1), (3, 'b', 20, 1), (4, NULL, NULL, 3);
CREATE TABLE d (dept VARCHAR, floor INT); INSERT INTO d VALUES ('a', 1), ('c', 3);
SELECT dept, id, floor FROM e FULL JOIN d USING (dept) ORDER BY id;
> a,1,1
> a,2,1
> b,3,
> ,4,
> c,,3
SELECT d.dept, COUNT(e.id) FROM e RIGHT JOIN d ON UPPER(e.dept) = UPPER(d.dept) GROUP BY 1 ORDER BY d.dept DESC;
> c,0
> a,2
SELECT id, (SELECT COUNT(*) FROM e s WHERE s.boss = e.id), EXISTS (SELECT 1 FROM d WHERE d.dept = e.dept), pay > ALL (SELECT pay FROM e WHERE id IN (2, 3)) FROM e ORDER BY 1;
> 1,2,true,true
> 2,0,true,false
> 3,1,false,false
> 4,0,false,
SELECT id FROM e WHERE id NOT IN (SELECT boss FROM e);
>
SELECT (SELECT id FROM e);
! more than one row
SELECT dept, SUM(pay) AS pay, GROUPING(dept) FROM e GROUP BY ROLLUP (dept) HAVING COUNT(*) > 1 ORDER BY SUM(pay);
> a,50.00,0
> ,70.00,1
SELECT AVG(pay), MEDIAN(pay), COUNT(DISTINCT pay), SUM(DISTINCT pay), MAX_BY(id, pay), MODE(pay), COUNT(DISTINCT dept, pay), PERCENTILE_CONT(0.75) WITHIN GROUP (ORDER BY pay), ROUND(STDDEV(pay), 3) FROM e;
> 23.33333333,20.00000,2,50.00,1,20.00,3,25.00000,5.774
SELECT COUNT(*), SUM(pay), LISTAGG(dept), COUNT_IF(TRUE) FROM e WHERE FALSE;
> 0,,"",0
SELECT id, pay FROM e GROUP BY id;
! PAY is not a valid group by expression
SELECT dept FROM e, d;
! ambiguous
SELECT id, RANK() OVER (ORDER BY pay DESC), SUM(pay) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW), LAG(boss) IGNORE NULLS OVER (ORDER BY id), LEAD(id, 1, 0) OVER (ORDER BY id), FIRST_VALUE(id) OVER (ORDER BY id DESC), COUNT(DISTINCT dept) OVER (), SUM(id) OVER (ORDER BY pay RANGE BETWEEN 10 PRECEDING AND CURRENT ROW) FROM e ORDER BY id;
> 1,2,30.00,,2,4,2,6
> 2,3,50.00,,3,4,2,5
> 3,3,40.00,1,4,4,2,5
> 4,1,20.00,1,0,4,2,4
SELECT id, LAG(id, -1) OVER (ORDER BY id), LEAD(id, -2, 0) OVER (ORDER BY id) FROM e ORDER BY id;
> 1,2,0
> 2,3,0
> 3,4,1
> 4,,2
SELECT dept, SUM(SUM(pay)) OVER (ORDER BY dept) FROM e GROUP BY dept QUALIFY ROW_NUMBER() OVER (ORDER BY dept) = 2;
> b,70.00
WITH RECURSIVE up(id, path) AS (SELECT id, id::STRING FROM e WHERE boss IS NULL UNION ALL SELECT e.id, path || '>' || e.id FROM e JOIN up ON e.boss = up.id) SELECT path FROM up WHERE id = 4;
> 1>3>4
WITH c AS (SELECT id FROM e WHERE id < 3) SELECT a.id, b.id FROM c a JOIN c b ON a.id < b.id;
> 1,2
SELECT e.id, top.id FROM e, LATERAL (SELECT id FROM e s WHERE s.boss = e.id ORDER BY id DESC LIMIT 1) top ORDER BY 1;
> 1,3
> 3,4
(SELECT dept FROM e EXCEPT SELECT dept FROM d) UNION ALL (SELECT dept FROM d ORDER BY 1 LIMIT 1) ORDER BY dept NULLS FIRST LIMIT 2 OFFSET 1;
> a
> b
SELECT DISTINCT pay + 1 FROM e ORDER BY pay + 1 FETCH FIRST 1 ROWS ONLY;
> 21.00
SELECT TOP 1 * EXCLUDE (boss, dept) REPLACE (id * 10 AS id) RENAME pay AS wage FROM e ORDER BY wage DESC NULLS LAST;
> 10,30.00
SELECT * FROM (SELECT dept, boss, pay FROM e WHERE pay > 0) PIVOT (SUM(pay) FOR dept IN (ANY ORDER BY dept)) ORDER BY boss;
> 1,20.00,20.00
> ,30.00,
SELECT * FROM (SELECT 1 AS k, 2 AS x, NULL AS y) UNPIVOT (v FOR name IN (x, y));
> 1,X,2
SELECT COUNT(*), MAX(n), MIN(u), MAX(u) FROM (SELECT SEQ4() n, UNIFORM(1, 3, RANDOM(7)) u FROM TABLE(GENERATOR(ROWCOUNT => 500)));
> 500,499,1,3
SELECT r = r2, (SELECT COUNT(*) FROM e SAMPLE (2 ROWS)), (SELECT COUNT(*) FROM e SAMPLE (100)) FROM (SELECT RANDOM() AS r, r AS r2);
> true,2,4
SELECT $1, column2, value FROM (VALUES (1, 'x;y')), LATERAL SPLIT_TO_TABLE(column2, ';') WHERE index = 2;
> 1,x;y,y
CREATE FUNCTION raise(pay NUMBER(6,2), share FLOAT DEFAULT 0.5) RETURNS FLOAT AS 'pay * (1 + share)';
CREATE FUNCTION staff(of_boss INT) RETURNS TABLE (id INT) AS $$ SELECT id FROM e WHERE boss = of_boss $$;
SELECT raise(pay), s.id FROM e, TABLE(staff(e.id)) s ORDER BY 2;
> 45,2
> 45,3
> 30,4
SELECT * FROM e FOR UPDATE;
! FOR UPDATE is not supported
SELECT * FROM emp;
! line 1, column 15: table EMP does not exist
SELECT COUNT(DISTINCT s), COUNT_IF(s RLIKE '[0-9a-zA-Z]{12}'), COUNT(DISTINCT RANDSTR(12, 1)) FROM (SELECT RANDSTR(12, RANDOM(7)) s FROM TABLE(GENERATOR(ROWCOUNT => 50)));
> 50,50,1
CREATE TABLE facts AS SELECT SEQ4() id, NULLIF(SEQ4() % 5, 0) kind FROM TABLE(GENERATOR(ROWCOUNT => 20000));
CREATE TABLE kinds AS SELECT * FROM VALUES (1, 'a'), (1, 'b'), (2, 'c'), (NULL, 'd'), (7, 'e') k(kind, name);
SELECT name, COUNT(*), MIN(id) FROM kinds k JOIN facts f ON f.kind = k.kind AND id > 1 WHERE name <> 'b' GROUP BY 1 ORDER BY 1;
> a,3999,6
> c,4000,2
SELECT COUNT(*) FROM facts JOIN kinds a USING (kind) JOIN kinds b ON b.name = a.name;
> 12000
SELECT COUNT(*) OVER (ORDER BY n RANGE BETWEEN 1 PRECEDING AND CURRENT ROW)
FROM (VALUES (100000000000000000000), (100000000000000000001), (100000000000000000003)) v (n) ORDER BY n;
> 1
> 2
> 1
SELECT MIN(n) OVER (ORDER BY i ROWS 1 PRECEDING), MAX(n) OVER (ORDER BY i ROWS 1 PRECEDING), SUM(n) OVER (ORDER BY i ROWS 1 PRECEDING)
FROM (VALUES (1, 5), (2, NULL), (3, 2), (4, 7)) v (i, n) ORDER BY i;
> 5,5,5
> 5,5,5
> 2,2,2
> 2,7,9
-- A name without a schema means the built-in function, if there is one.
CREATE FUNCTION getbit(n INT, m INT) RETURNS INT AS '100';
> "Function GETBIT successfully created. Warning: a built-in function has that name, so call this one with its schema."
SELECT getbit(2, 1), public.getbit(2, 1);
> 1,100
CREATE FUNCTION to_query(s VARCHAR) RETURNS TABLE (n INT) AS 'SELECT 100';
SELECT * FROM TABLE(to_query('SELECT 1')), TABLE(public.to_query('SELECT 1'));
> 1,100
