-- A double equals the exact number that it prints as, in a grouping and a join as well as for `=`.
CREATE TABLE numbers AS SELECT 1 id, 8.2::VARIANT v UNION ALL SELECT 2, 8.2::FLOAT::VARIANT;
SELECT COUNT(DISTINCT v), (SELECT COUNT(*) FROM numbers a JOIN numbers b ON a.v = b.v), MIN(v) = MAX(v) FROM numbers;
> 1,4,true

-- DISTINCT counts alike in a window.
SELECT DISTINCT COUNT(DISTINCT v) OVER (), ARRAY_SIZE(ARRAY_AGG(DISTINCT v) OVER ()) FROM numbers;
> 1,1

-- One instant in two zones is one value, also inside a VARIANT.
CREATE TABLE instants
  AS SELECT column1::TIMESTAMP_TZ t FROM VALUES ('2026-01-01 00:00 +00:00'), ('2026-01-01 01:00 +01:00');
SELECT COUNT(DISTINCT t), COUNT(DISTINCT t::VARIANT), COUNT(DISTINCT [t]), ARRAY_SIZE(ARRAY_UNION_AGG([t]))
FROM instants;
> 1,1,1,1

-- A correlated subquery sees each row's own spelling.
SELECT id, (SELECT MAX(column1) FROM VALUES ('DECIMAL'), ('DOUBLE') WHERE column1 = TYPEOF(v)) FROM numbers ORDER BY id;
> 1,DECIMAL
> 2,DOUBLE

-- It does so whatever the session's format leaves out.
ALTER SESSION SET TIMESTAMP_TZ_OUTPUT_FORMAT = 'YYYY';
SELECT (SELECT MAX(column1) FROM VALUES (0), (1) WHERE column1 = HOUR(t)) h FROM instants ORDER BY h;
> 0
> 1

-- Expressions are shared only if their constants are identical.
SELECT TYPEOF(IFF(id = 1, 5::VARIANT, NULL)), TYPEOF(IFF(id = 1, 5::FLOAT::VARIANT, NULL)),
  (id * 0::FLOAT)::VARCHAR, (id * '-0'::FLOAT)::VARCHAR FROM numbers WHERE id = 1;
> INTEGER,DOUBLE,0,-0

-- The text -0 keeps its sign, so that what firnfs has written reads back the same.
SELECT '-0'::FLOAT::VARCHAR, '-0.00'::FLOAT::VARCHAR;
> -0,-0

-- So does a double in a VARIANT, where it still equals 0.
SELECT '-0'::FLOAT::VARIANT::FLOAT::VARCHAR, PARSE_JSON('[-0e0]')[0]::FLOAT::VARCHAR,
  PARSE_JSON('-0e0') = PARSE_JSON('0e0');
> -0,-0,true

-- The zeros in a VARIANT are one value to DISTINCT, HASH and RANK.
SELECT COUNT(DISTINCT v), COUNT(DISTINCT HASH(v)), MAX(place) FROM (SELECT v, RANK() OVER (ORDER BY v) place
  FROM (SELECT PARSE_JSON(column1) v FROM VALUES ('[-0e0]'), ('[0e0]'), ('[0]')));
> 1,1,1

-- An update to another spelling is a change.
CREATE TABLE zeros (f FLOAT); INSERT INTO zeros VALUES (0), ('NaN'); CREATE STREAM signs ON TABLE zeros;
UPDATE zeros SET f = f * -1;
SELECT f::VARCHAR, METADATA$ACTION FROM signs;
> 0,DELETE
> -0,INSERT

-- APPROX_TOP_K counts the spellings of collated text together.
SELECT APPROX_TOP_K(column1 COLLATE 'en-ci', 2) FROM VALUES ('elm'), ('oak'), ('OAK');
> "[[""oak"",2],[""elm"",1]]"

-- A recursive CTE keeps its anchor's collation.
WITH RECURSIVE r (name, n) AS (SELECT 'oak' COLLATE 'en-ci', 1 UNION ALL SELECT 'OAK', n + 1 FROM r WHERE n < 2)
SELECT COUNT(DISTINCT name), COUNT_IF(name = 'Oak') FROM r;
> 1,2

-- It keeps its anchor's structured type too.
WITH RECURSIVE r (m, n) AS (SELECT {'a': 1}::MAP(VARCHAR, INT), 1 UNION ALL SELECT m, n + 1 FROM r WHERE n < 2)
SELECT SUM(MAP_SIZE(m)) FROM r;
> 2
