-- UPDATE and MERGE change just the rows that they match, over several chunks and past 64 bits.
CREATE TABLE many AS SELECT SEQ8()::INT id, 'old' || SEQ8() v, 0::INT n FROM TABLE(GENERATOR(ROWCOUNT => 6000));
CREATE STREAM of_many ON TABLE many;
UPDATE many SET v = IFF(id % 2 = 0, NULL, v || '!'), n = id * 10000000000000000000000
  WHERE id % 2500 < 2000 OR id % 3 = 0;
MERGE INTO many USING (SELECT SEQ8() + 5990 k FROM TABLE(GENERATOR(ROWCOUNT => 20))) ON id = k
  WHEN MATCHED AND k = 5999 THEN DELETE WHEN MATCHED THEN UPDATE SET n = -1 WHEN NOT MATCHED THEN INSERT
  VALUES (k, 'new', 0);
SELECT COUNT(*), COUNT_IF(n = id * 10000000000000000000000), COUNT_IF(v = 'old' || id || '!'), COUNT_IF(n = -1)
FROM many;
> 6009,5324,2666,9

-- A stream has the old values of every row that they changed.
SELECT COUNT(*), COUNT_IF(v = 'old' || id AND n = 0) FROM of_many WHERE METADATA$ACTION = 'DELETE';
> 5334,5334

-- A column that is left out, or DEFAULT, gets its default or its next identity, and values are cast to its type.
CREATE TABLE t (id INT AUTOINCREMENT START 10 INCREMENT 5, v VARCHAR(3) NOT NULL DEFAULT 'new', n NUMBER(3,1));
INSERT INTO t (n) VALUES (1.25), ('2'); INSERT INTO t VALUES (DEFAULT, DEFAULT, 3), (1, 'own', 4);
SELECT * FROM t;
> 10,new,1.3
> 15,new,2.0
> 20,new,3.0
> 1,own,4.0

-- Text that is too long fails the INSERT, which names the column.
INSERT INTO t (v) VALUES ('ok'), ('long');
! column V: string 'long' is too long

-- NOT NULL holds for an UPDATE.
UPDATE t SET v = NULL;
! column V: NULL is not allowed

-- An INSERT needs a value for each column.
INSERT INTO t VALUES (1);
! 1 value\(s\) are given for 3

-- UPDATE changes a row once, and counts it as multi-joined if several rows match.
UPDATE t SET t.n = s.x FROM (SELECT 10 AS id, 9 AS x UNION ALL SELECT 10, 9) s WHERE t.id = s.id;
> 1,1

-- DELETE counts a row once, however many match it.
DELETE FROM t USING (SELECT 15 AS gone UNION ALL SELECT 15) WHERE id = gone;
> 1

-- MERGE counts its inserts, updates and deletes, and evaluates only the clause that a row takes.
MERGE INTO t USING (SELECT * FROM VALUES (10, 0), (20, 2), (7, 4), (7, 4) s(id, x)) s ON t.id = s.id
WHEN MATCHED AND x = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = 1 / x WHEN NOT MATCHED THEN INSERT (id, n)
  VALUES (id, x);
> 2,1,1

-- MERGE inserts each unmatched row, duplicates too.
SELECT id, n FROM t;
> 20,0.5
> 1,4.0
> 7,4.0
> 7,4.0

-- UPDATE ALL BY NAME pairs columns by name, and not by position.
MERGE INTO t USING (SELECT 5 AS n, 'all' AS v, 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE ALL BY NAME;
SELECT v FROM t WHERE id = 1;
> all

-- INSERT FIRST sends each row to the first clause that is true, and counts by table.
CREATE TABLE low (n INT); CREATE TABLE high LIKE low;
INSERT FIRST WHEN id < 5 THEN INTO low WHEN id < 10 THEN INTO high ELSE INTO low VALUES (-id) SELECT id FROM t;
> 2,2

-- INSERT OVERWRITE can read the rows that it replaces.
INSERT OVERWRITE INTO low SELECT n * 2 FROM low;
SELECT * FROM low;
> -40
> 2

-- A bad row fails its statement inside a transaction.
BEGIN; INSERT INTO low VALUES (3);
INSERT INTO low VALUES (4), ('x');
! not recognized

-- That undid only itself, and DDL commits what came before.
CREATE TABLE other (n INT); ROLLBACK;
SELECT COUNT(*) FROM low;
> 3

-- TRUNCATE can be rolled back.
BEGIN; TRUNCATE TABLE low; ROLLBACK;
SELECT COUNT(*) FROM low;
> 3

-- BEFORE leaves a statement out, AT takes it in, and CHANGES between them is its work.
UPDATE low SET n = 0; SET q = LAST_QUERY_ID(); DELETE FROM low;
SELECT (SELECT SUM(n) FROM low BEFORE(STATEMENT => $q)), (SELECT SUM(n) FROM low AT(STATEMENT => $q)),
  (SELECT COUNT(*) FROM low CHANGES(INFORMATION => DEFAULT) BEFORE(STATEMENT => $q) END(STATEMENT => $q));
> -35,0,6

-- A clone of the past has the rows of then, and takes new ones.
CREATE TABLE back CLONE low BEFORE(STATEMENT => $q); INSERT INTO back VALUES (9);
SELECT * FROM back;
> -40
> 2
> 3
> 9

-- Setting AUTOCOMMIT commits the open transaction.
CREATE TABLE settled (n INT); BEGIN; INSERT INTO settled VALUES (1); ALTER SESSION SET AUTOCOMMIT = TRUE; ROLLBACK;
SELECT * FROM settled;
> 1

-- Each clause of a MERGE sets its own columns from the old row, and casts only the values that it uses.
CREATE TABLE merged (id INT, a INT, b INT DEFAULT 9); INSERT INTO merged VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3);
MERGE INTO merged m USING (VALUES (1, '10'), (2, 'x'), (3, 'x'), (4, '40')) s (id, v) ON m.id = s.id
WHEN MATCHED AND s.id = 1 THEN UPDATE SET a = s.v WHEN MATCHED AND s.id = 2 THEN UPDATE SET b = m.a * 7, a = s.id + 100
WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, a) VALUES (s.id, s.v);
SELECT * FROM merged ORDER BY id;
> 1,10,1
> 2,102,14
> 4,40,9

-- A computed column follows the columns that it reads, and an INSERT leaves it out.
CREATE TABLE boxes (side INT, area INT AS (side * side)); INSERT INTO boxes VALUES (3); UPDATE boxes SET side = 4;
SELECT * FROM boxes;
> 4,16

-- It cannot be set.
UPDATE boxes SET area = 1;
! AREA
