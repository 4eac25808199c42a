-- The measures of (3, 4) and (4, 0) are those of geometry.
CREATE TABLE points (v VECTOR(INT, 2));
INSERT INTO points SELECT [3, 4]::VECTOR(INT, 2) UNION ALL SELECT [4, 0]::VECTOR(INT, 2);
SELECT VECTOR_INNER_PRODUCT(a.v, b.v), VECTOR_L1_DISTANCE(a.v, b.v), ROUND(VECTOR_L2_DISTANCE(a.v, b.v), 3),
  VECTOR_COSINE_SIMILARITY(a.v, b.v) FROM points a, points b WHERE a.v::ARRAY[0] < b.v::ARRAY[0];
> 12,5,4.123,0.6

-- VECTOR_NORMALIZE scales to length 1.
SELECT VECTOR_NORMALIZE(a.v) FROM points a, points b WHERE a.v::ARRAY[0] < b.v::ARRAY[0];
> "[0.6,0.8]"

-- VECTOR_TRUNCATE keeps the first dimensions.
SELECT VECTOR_TRUNCATE(a.v, 1), VECTOR_TRUNC(b.v, 1) FROM points a, points b WHERE a.v::ARRAY[0] < b.v::ARRAY[0];
> [3],[4]

-- The aggregates work on each dimension by itself.
SELECT VECTOR_SUM(v), VECTOR_AVG(v), VECTOR_MIN(v), VECTOR_MAX(v) FROM points;
> "[7,4]","[3.5,2]","[3,0]","[4,4]"

-- A cast needs the right number of dimensions.
SELECT [1]::VECTOR(INT, 2);
! it has 1 element
