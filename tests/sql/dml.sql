CREATE TABLE t (id INT AUTOINCREMENT START 10 INCREMENT 5, v VARCHAR(3) NOT NULL DEFAULT 'new', n NUMBER(3,1));
INSERT INTO t (n) VALUES (1.25), ('2'); INSERT INTO t VALUES (DEFAULT, DEFAULT, 3), (1, 'own', 4);
SELECT * FROM t;
> 10,new,1.3
> 15,new,2.0
> 20,new,3.0
> 1,own,4.0
INSERT INTO t (v) VALUES ('ok'), ('long');
! column V: string 'long' is too long
UPDATE t SET v = NULL;
! column V: NULL is not allowed
INSERT INTO t VALUES (1);
! 1 value\(s\) are given for 3
UPDATE t SET t.n = s.x FROM (SELECT 10 AS id, 9 AS x UNION ALL SELECT 10, 9) s WHERE t.id = s.id;
> 1,1
DELETE FROM t USING (SELECT 15 AS gone UNION ALL SELECT 15) WHERE id = gone;
> 1
MERGE INTO t USING (SELECT * FROM VALUES (10, 0), (20, 2), (7, 4), (7, 4) s(id, x)) s ON t.id = s.id
WHEN MATCHED AND x = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = 1 / x WHEN NOT MATCHED THEN INSERT (id, n) VALUES (id, x);
> 2,1,1
SELECT id, n FROM t;
> 20,0.5
> 1,4.0
> 7,4.0
> 7,4.0
MERGE INTO t USING (SELECT 5 AS n, 'all' AS v, 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE ALL BY NAME; SELECT v FROM t WHERE id = 1;
> all
CREATE TABLE low (n INT); CREATE TABLE high LIKE low;
INSERT FIRST WHEN id < 5 THEN INTO low WHEN id < 10 THEN INTO high ELSE INTO low VALUES (-id) SELECT id FROM t;
> 2,2
INSERT OVERWRITE INTO low SELECT n * 2 FROM low; SELECT * FROM low;
> -40
> 2
-- A failed statement undoes only itself, and DDL commits.
BEGIN; INSERT INTO low VALUES (3); INSERT INTO low VALUES (4), ('x');
! not recognized
CREATE TABLE other (n INT); ROLLBACK; SELECT COUNT(*) FROM low;
> 3
BEGIN; TRUNCATE TABLE low; ROLLBACK; SELECT COUNT(*) FROM low;
> 3
UPDATE low SET n = 0; SET q = LAST_QUERY_ID(); DELETE FROM low;
SELECT (SELECT SUM(n) FROM low BEFORE(STATEMENT => $q)), (SELECT SUM(n) FROM low AT(STATEMENT => $q)), (SELECT COUNT(*) FROM low CHANGES(INFORMATION => DEFAULT) BEFORE(STATEMENT => $q) END(STATEMENT => $q));
> -35,0,6
CREATE TABLE back CLONE low BEFORE(STATEMENT => $q); INSERT INTO back VALUES (9); SELECT * FROM back;
> -40
> 2
> 3
> 9
