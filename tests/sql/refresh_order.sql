-- Of several spellings, a key, a MIN and a MAX show that of the first row that is left.
CREATE TABLE trees (id INT, name VARCHAR COLLATE 'en-ci'); INSERT INTO trees VALUES (1, 'oak'), (2, 'OAK'), (3, 'Oak');
CREATE DYNAMIC TABLE kinds TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS
  SELECT name, MIN(name) least, MAX(name) most, COUNT(*) n FROM trees GROUP BY name;
DELETE FROM trees WHERE id = 1; ALTER DYNAMIC TABLE kinds REFRESH;
SELECT * FROM kinds;
> OAK,OAK,OAK,2

-- An update to another spelling shows too.
UPDATE trees SET name = 'oAK' WHERE id = 2; ALTER DYNAMIC TABLE kinds REFRESH;
SELECT * FROM kinds;
> oAK,oAK,oAK,2

-- Such groups are still kept as totals, and not computed again.
EXPLAIN ALTER DYNAMIC TABLE kinds REFRESH ->> SELECT COUNT_IF("plan" LIKE '%from kept totals%') FROM $1;
> 1

-- A tie in a correlated subquery goes to the first row, whichever index finds the rows.
CREATE TABLE shops AS SELECT 1 id; CREATE TABLE prices (shop INT, day INT, price INT);
INSERT INTO prices VALUES (1, 1, 20), (1, 1, 10), (1, 1, 30);
CREATE DYNAMIC TABLE latest TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS
  SELECT (SELECT MAX_BY(price, day) FROM prices WHERE shop = id) price,
    (SELECT LISTAGG(price, ' ') FROM prices WHERE shop = id) list FROM shops;
UPDATE prices SET price = 21 WHERE price = 20; ALTER DYNAMIC TABLE latest REFRESH;
SELECT * FROM latest;
> 21,21 10 30

-- A subquery's ORDER BY reaches the aggregate above it, in either mode and through a join.
CREATE VIEW listed AS SELECT LISTAGG(price, ' ') list FROM (SELECT * FROM prices ORDER BY price DESC) JOIN shops
  ON shop = id;
CREATE DYNAMIC TABLE followed TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS SELECT * FROM listed;
CREATE DYNAMIC TABLE computed TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = FULL AS SELECT * FROM listed;
INSERT INTO prices VALUES (1, 2, 25); ALTER DYNAMIC TABLE followed REFRESH; ALTER DYNAMIC TABLE computed REFRESH;
SELECT * FROM followed, computed, listed;
> 30 25 21 10,30 25 21 10,30 25 21 10

-- So does the order of an array, in which [2] comes before [10].
CREATE TABLE documents AS SELECT {'a': ARRAY_GENERATE_RANGE(0, 12)} v;
CREATE DYNAMIC TABLE elements TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS
  SELECT LISTAGG(f.index, ' ') list FROM documents, LATERAL FLATTEN(v, RECURSIVE => TRUE) f;
SELECT * FROM elements;
> 0 1 2 3 4 5 6 7 8 9 10 11

-- Rows that would come out otherwise when they are computed again cannot be followed.
CREATE DYNAMIC TABLE drawn TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS
  SELECT id, column1 FROM shops, (VALUES (RANDOM()));
! cannot maintain a query that uses VALUES that are not deterministic

-- Nor can a GENERATOR whose size comes from the row.
CREATE DYNAMIC TABLE repeated TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS
  SELECT id FROM shops, TABLE(GENERATOR(ROWCOUNT => id));
! cannot maintain a query that uses a lateral table function
