-- ARRAY_AGG takes DISTINCT and an order.
SELECT ARRAY_TO_STRING(ARRAY_AGG(DISTINCT x) WITHIN GROUP (ORDER BY x DESC), '')
FROM VALUES ('a', 1), ('b', 2), ('c', 2) t(k, x);
> 21

-- OBJECT_AGG makes a member of each row.
SELECT OBJECT_AGG(k, x):b FROM VALUES ('a', 1), ('b', 2), ('c', 2) t(k, x);
> 2

-- ARRAY_AGG of no rows is an empty array.
SELECT (SELECT ARRAY_AGG(1) WHERE FALSE);
> []

-- MIN_BY skips a NULL key, and ANY_VALUE gives one of the values.
CREATE TABLE points (x INT, y INT); INSERT INTO points VALUES (1, 3), (2, 5), (3, 7), (6, 13), (NULL, NULL);
SELECT MIN_BY(y, x), ANY_VALUE(1) FROM points;
> 3,1

-- The boolean aggregates ask for all, for any, and for exactly one.
SELECT BOOLAND_AGG(x > 1), BOOLOR_AGG(x > 5), BOOLXOR_AGG(x > 2) FROM points;
> false,true,false

-- The bitwise aggregates skip NULLs.
SELECT BITAND_AGG(y), BITOR_AGG(x), BITXOR_AGG(x) FROM points;
> 1,7,6

-- A sample's variance divides by n - 1, and a population's by n.
SELECT ROUND(VAR_SAMP(x), 4), ROUND(VARIANCE(x), 4), ROUND(VARIANCE_SAMP(x), 4), VAR_POP(x), VARIANCE_POP(x),
  ROUND(STDDEV_SAMP(x), 4), ROUND(STDDEV_POP(x), 4) FROM points;
> 4.6667,4.6667,4.6667,3.5,3.5,2.1602,1.8708

-- Points on the line y = 2x + 1 give that line, and a correlation of 1.
SELECT ROUND(COVAR_SAMP(y, x), 4), COVAR_POP(y, x), CORR(y, x), REGR_SLOPE(y, x), REGR_INTERCEPT(y, x) FROM points;
> 9.3333,7,1,2,1

-- HASH_AGG depends on the values, and not on their order.
SELECT HASH_AGG(x) = (SELECT HASH_AGG(x) FROM (SELECT x FROM points ORDER BY x DESC)), HASH_AGG(x) = HASH_AGG(y)
FROM points;
> true,false

-- The array aggregates skip NULLs, and ARRAY_UNIQUE_AGG repeats too.
SELECT ARRAYAGG(x) WITHIN GROUP (ORDER BY x DESC), ARRAY_SIZE(ARRAY_UNIQUE_AGG(x % 2)) FROM points;
> "[6,3,2,1]",2

-- An estimate of a few distinct values is exact.
SELECT APPROX_COUNT_DISTINCT(x), HLL(x % 2) FROM points;
> 4,2

-- PERCENTILE_DISC gives one of the values.
SELECT PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY y) FROM points;
> 5

-- CUBE makes every combination of keys, and GROUPING_ID has a bit for each.
SELECT GROUPING_ID(x, y) g FROM points WHERE x = 1 GROUP BY CUBE (x, y) ORDER BY g;
> 0
> 1
> 2
> 3

-- The REGR_ aggregates use only the rows that have both values.
SELECT REGR_COUNT(y, x), ROUND(REGR_AVGX(y, x), 4), REGR_AVGY(y, x), ROUND(REGR_SXX(y, x), 4), REGR_SYY(y, x),
  ROUND(REGR_SXY(y, x), 4), ROUND(REGR_R2(y, x), 8)
FROM (VALUES (1, 10, NULL), (2, 10, 11), (2, 20, 22), (2, 25, NULL), (2, 30, 35), (3, 5, 1), (3, 5, 2)) v (k, y, x)
  GROUP BY k ORDER BY k;
> 0,,,,,,
> 3,22.6667,20,288.6667,200,240,0.99769053
> 2,1.5,5,0.5,0,0,1

-- An incremental refresh of the REGR_ aggregates also uses only whole pairs.
CREATE TABLE pairs AS SELECT * FROM (VALUES (1, 1), (2, NULL), (5, 3)) v (y, x);
CREATE DYNAMIC TABLE fit TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL
  AS SELECT REGR_COUNT(y, x) n, REGR_AVGY(y, x) mean FROM pairs;
INSERT INTO pairs VALUES (9, 9), (NULL, 4);
DELETE FROM pairs WHERE y < 3;
ALTER DYNAMIC TABLE fit REFRESH;
SELECT * FROM fit;
> 2,7

-- Each bitwise aggregate has three other spellings.
SELECT BITANDAGG($1), BIT_AND_AGG($1), BIT_ANDAGG($1), BITORAGG($1), BIT_OR_AGG($1), BIT_ORAGG($1), BITXORAGG($1),
  BIT_XOR_AGG($1), BIT_XORAGG($1) FROM VALUES (6), (3);
> 2,2,2,7,7,7,5,5,5

-- SKEW and KURTOSIS are those of a sample.
SELECT ROUND(SKEW($1), 4), KURTOSIS($1) FROM VALUES (1), (2), (3), (10);
> 1.7636,3.228000000000

-- ARRAY_UNION_AGG has an element as often as any one array does.
SELECT ARRAY_SIZE(ARRAY_UNION_AGG([$1, 1])) FROM VALUES (1), (2), (3), (10);
> 5

-- OBJECT_AGG and APPROX_COUNT_DISTINCT have other names.
SELECT OBJECTAGG($1::VARCHAR, $1):"2", APPROXIMATE_COUNT_DISTINCT($1) FROM VALUES (1), (2), (3), (10);
> 2,4

-- MAX_BY with a count gives NULL if every key is.
SELECT MAX_BY($1, NULL::INT, 2) FROM VALUES (1), (2), (3), (10);
> \N

-- One row has no sample variance, and a population variance of 0.
SELECT VAR_SAMP($1), STDDEV($1), VAR_POP($1) FROM VALUES (5);
> ,,0

-- The median of an even number of values lies between the middle two.
SELECT MEDIAN($1) = 2.5 FROM VALUES (1), (2), (3), (10);
> true

-- LISTAGG skips NULLs, and keeps empty text.
SELECT LISTAGG($2, '-') WITHIN GROUP (ORDER BY $1) FROM VALUES (1, 'a'), (2, NULL), (3, ''), (4, 'b');
> a--b
