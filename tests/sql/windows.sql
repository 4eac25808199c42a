-- The CONDITIONAL functions count the changes of a condition so far, and the rows where it was true.
CREATE TABLE levels (river VARCHAR, day INT, height INT);
INSERT INTO levels VALUES ('a', 1, 5), ('a', 2, 3), ('a', 3, 2), ('a', 4, 6), ('a', 5, 4);
SELECT day, CONDITIONAL_CHANGE_EVENT(height > 3) OVER (ORDER BY day),
  CONDITIONAL_TRUE_EVENT(height > 3) OVER (ORDER BY day) FROM levels WHERE river = 'a' AND day < 5 ORDER BY day;
> 1,0,1
> 2,1,1
> 3,1,1
> 4,2,2

-- A RANGE frame is exact past 64 bits.
SELECT COUNT(*) OVER (ORDER BY n RANGE BETWEEN 1 PRECEDING AND CURRENT ROW)
FROM (VALUES (100000000000000000000), (100000000000000000001), (100000000000000000003)) v (n) ORDER BY n;
> 1
> 2
> 1

-- A sliding frame forgets the rows that leave it, and skips NULLs.
SELECT MIN(n) OVER (ORDER BY i ROWS 1 PRECEDING), MAX(n) OVER (ORDER BY i ROWS 1 PRECEDING),
  SUM(n) OVER (ORDER BY i ROWS 1 PRECEDING)
FROM (VALUES (1, 5), (2, NULL), (3, 2), (4, 7)) v (i, n) ORDER BY i;
> 5,5,5
> 5,5,5
> 2,2,2
> 2,7,9

-- DENSE_RANK leaves no gaps after ties.
CREATE TABLE points (x INT, y INT); INSERT INTO points VALUES (1, 3), (2, 5), (3, 7), (6, 13), (NULL, NULL);
SELECT DENSE_RANK() OVER (ORDER BY x % 2) FROM points WHERE x > 0 ORDER BY x;
> 2
> 1
> 2
> 1

-- PERCENT_RANK counts the rows before, and CUME_DIST the row itself too.
SELECT ROUND(PERCENT_RANK() OVER (ORDER BY x), 2), CUME_DIST() OVER (ORDER BY x) FROM points WHERE x > 0 ORDER BY x;
> 0,0.25
> 0.33,0.5
> 0.67,0.75
> 1,1

-- NTILE gives the spare rows to the first buckets.
SELECT NTILE(3) OVER (ORDER BY x) FROM points WHERE x > 0 ORDER BY x;
> 1
> 1
> 2
> 3

-- LAST_VALUE and NTH_VALUE see the whole partition by default.
SELECT LAST_VALUE(y) OVER (ORDER BY x), NTH_VALUE(y, 2) OVER (ORDER BY x) FROM points WHERE x > 0 ORDER BY x;
> 13,5
> 13,5
> 13,5
> 13,5

-- RATIO_TO_REPORT divides by the partition's sum.
SELECT RATIO_TO_REPORT(x) OVER ()::NUMBER(3, 2) FROM points WHERE x > 0 ORDER BY x;
> 0.08
> 0.17
> 0.25
> 0.50

-- With ORDER BY and no frame, a running sum takes in all the peers of a row.
SELECT SUM($1) OVER (ORDER BY $1) s FROM VALUES (1), (2), (2), (3) ORDER BY s;
> 1
> 5
> 5
> 8

-- A frame with no rows has a count of 0, and no sum.
SELECT COUNT(*) OVER (ORDER BY $1 ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING),
  SUM($1) OVER (ORDER BY $1 ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM VALUES (1), (2) ORDER BY $1;
> 1,2
> 0,
