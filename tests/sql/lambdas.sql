-- FILTER keeps the elements for which the lambda is true, and so no NULL.
SELECT FILTER([3, NULL, 8, 5], x -> x > 4);
> "[8,5]"

-- TRANSFORM maps each element, and gives NULL for no array.
SELECT TRANSFORM([1, 2], x INT -> x * 10), TRANSFORM(NULL, x -> 1);
> "[10,20]",

-- REDUCE folds from its first value, which is the result for an empty array. A NULL first value gives NULL.
SELECT REDUCE([2, 3, 4], 1, (product, x) -> product * x), REDUCE([], 7, (a, x) -> 0), REDUCE([1], NULL, (a, x) -> 1);
> 24,7,

-- The accumulator may be an array, and widens to hold what the lambda gives.
SELECT REDUCE(['p', 'q'], [], (seen, x) -> ARRAY_PREPEND(seen, x)),
  REDUCE([0.5, 0.25]::ARRAY(NUMBER(3,2)), 0, (a, x) -> a + x);
> "[""q"",""p""]",0.75

-- A lambda can read the row's columns, and the parameter of a lambda around it.
CREATE TABLE baskets (id INT, floor INT, prices ARRAY);
INSERT INTO baskets SELECT 1, 5, [4, 6, 9] UNION ALL SELECT 2, 0, [1];
SELECT id, FILTER(prices, p -> p > floor), TRANSFORM(prices, p -> FILTER(prices, q -> q < p)) FROM baskets ORDER BY id;
> 1,"[6,9]","[[],[4],[4,6]]"
> 2,[1],[[]]

-- Two calls that differ only in their lambdas are not taken for one.
SELECT FILTER(prices, p -> p > 4), FILTER(prices, p -> p > 6) FROM baskets WHERE id = 1;
> "[6,9]",[9]

-- A subquery cannot read a lambda's parameter.
SELECT TRANSFORM([1], x -> (SELECT MAX(id) FROM baskets WHERE id = x));
! cannot be used in a subquery

-- FILTER needs a lambda.
SELECT FILTER([1], 1);
! takes an array and a lambda

-- ACCUMULATE skips NULLs, and gives NULL for a group that has nothing else.
SELECT $1, ACCUMULATE($2, (v) -> v, (s, v) -> s * v, (a, b) -> a * b, (s) -> s + 1)
FROM VALUES (1, 2), (1, 5), (1, NULL), (2, NULL) GROUP BY 1 ORDER BY 1;
> 1,11
> 2,

-- The lambdas of ACCUMULATE cannot read columns.
SELECT ACCUMULATE(id, (v) -> v, (s, v) -> s + floor, (a, b) -> a, (s) -> s) FROM baskets;
! only on its parameters
