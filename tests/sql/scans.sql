-- A number below the 64-bit range is stored out of order, and is still less than the others.
CREATE TABLE wide (n INT PRIMARY KEY, name VARCHAR);
INSERT INTO wide VALUES (5, 'five'), (-1e20, 'low'), (1e20, 'high'), (-3e20, 'lowest'), (-5, 'minus'), (NULL, 'none');
SELECT name FROM wide WHERE n < 0 ORDER BY n;
> lowest
> low
> minus

-- Nor is it greater than any of them, whichever side the constant is on.
SELECT name FROM wide WHERE -5 <= n ORDER BY n;
> minus
> five
> high

-- A constant may itself be beyond that range, at either end.
SELECT name FROM wide WHERE n < -2e20 OR n > 1e19 ORDER BY n;
> lowest
> high

-- The first few by an indexed key are in the order of the values, with NULL last.
SELECT name FROM wide ORDER BY n LIMIT 2;
> lowest
> low

-- NULL passes neither <> nor NOT IN.
SELECT COUNT_IF(TRUE) FROM wide WHERE n <> 5 AND n NOT IN (-5, 7);
> 3

-- A NULL in a list matches nothing, even if it is alone there, and lets no row pass NOT IN.
SELECT name FROM wide WHERE n IN (5, NULL) OR n IN (NULL, NULL)
UNION ALL SELECT name FROM wide WHERE n NOT IN (5, NULL);
> five

-- Lists may together have more values than the store can be given at once.
EXECUTE IMMEDIATE $$
DECLARE
  list VARCHAR := REPEAT('7,', 998);
  tests VARCHAR;
BEGIN
  SELECT LISTAGG(' AND (n IN (' || :list || '5) OR n IN (' || :list || i || ') OR n IN (' || :list || (i + 100) ||
                 ') OR n IN (' || :list || (i + 200) || '))')
  INTO :tests FROM (SELECT SEQ4() AS i FROM TABLE(GENERATOR(ROWCOUNT => 64)));
  EXECUTE IMMEDIATE 'CREATE TABLE listed AS SELECT name FROM wide WHERE TRUE' || tests;
END $$;
SELECT name FROM listed;
> five

-- What the store tests and what it leaves to the executor must both hold, before the LIMIT counts.
CREATE TABLE t (id INT PRIMARY KEY, v VARIANT, word VARCHAR COLLATE 'en-ci', f FLOAT);
INSERT INTO t SELECT $1, PARSE_JSON($2), $3, $4::FLOAT FROM VALUES
  (1, '{"a": 1}', 'oak', '-0'), (2, '{"a": 2}', 'OAK', 'NaN'), (3, '{"a": 2}', 'elm', '1'), (4, '{"a": 2}', 'Oak', NULL);
SELECT id, v:a FROM t WHERE id > 1 AND v:a = 2 AND id % 2 = 0 ORDER BY id DESC LIMIT 1 OFFSET 1;
> 2,2

-- Collated text is compared by its collation.
SELECT LISTAGG(id) WITHIN GROUP (ORDER BY id) FROM t WHERE word = 'oak' OR id IS NULL;
> 124

-- The two zeros are equal, and NaN is above every other FLOAT.
SELECT LISTAGG(id) WITHIN GROUP (ORDER BY id) FROM t WHERE f = 0 OR f > 1e300::FLOAT;
> 12

-- A test of the past sees the values of that time.
UPDATE t SET id = id + 10;
SELECT word FROM t BEFORE(STATEMENT => LAST_QUERY_ID()) WHERE id IN (3, 11);
> elm

-- A plan that runs as it is written still unnests its subqueries, and joins a lateral one.
ALTER SESSION SET USE_OPTIMIZER = FALSE;
SELECT a.id, later, (SELECT MAX(c.id) FROM t c, t d WHERE c.id = d.id AND d.id < a.id)
FROM t a, LATERAL (SELECT COUNT(*) AS later FROM t b WHERE b.id > a.id) WHERE a.id = 13;
> 13,1,12
