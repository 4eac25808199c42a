-- ARRAY_SIZE counts NULLs.
SELECT ARRAY_SIZE([1, NULL]);
> 2

-- ARRAY_DISTINCT drops repeats, and ARRAY_SORT ascends.
SELECT ARRAY_TO_STRING(ARRAY_SORT(ARRAY_DISTINCT([3, 1, 3, 2])), '|');
> 1|2|3

-- ARRAY_CONTAINS takes the value first.
SELECT ARRAY_CONTAINS(2::VARIANT, [1, 2]);
> true

-- A slice leaves out its end, which counts from the back if it is negative.
SELECT ARRAY_SLICE([1, 2, 3], 1, -1);
> [2]

-- ARRAY_CAT joins arrays in order.
SELECT ARRAY_TO_STRING(ARRAY_CAT(SPLIT('a b', ' '), ['c']), '');
> abc

-- ARRAY_EXCEPT removes one element for each of the other's.
SELECT ARRAY_EXCEPT([1, 1], [1]);
> [1]

-- A negative position counts from the end, and one beyond the array pads it.
SELECT ARRAY_INSERT([1, 2], -1, 9), ARRAY_INSERT([1], -3, 9);
> "[1,9,2]","[9,undefined,undefined,1]"

-- The set functions are right for long arrays too.
SELECT ARRAY_SIZE(ARRAY_DISTINCT(ARRAY_CAT(a, b))), ARRAY_SIZE(ARRAY_INTERSECTION(a, b)), ARRAY_EXCEPT(b, a)[0],
  ARRAYS_OVERLAP(a, ARRAY_EXCEPT(b, a)) FROM (SELECT ARRAY_GENERATE_RANGE(0, 50) a, ARRAY_GENERATE_RANGE(60, 0, -2) b);
> 56,24,60,false

-- A NULL element is undefined, and the _COMPACT form leaves it out.
SELECT ARRAY_CONSTRUCT(1, NULL), ARRAY_CONSTRUCT_COMPACT(1, NULL);
> "[1,undefined]",[1]

-- An element can be added at either end.
SELECT ARRAY_APPEND([1], 2), ARRAY_PREPEND([1], 2);
> "[1,2]","[2,1]"

-- ARRAY_FLATTEN removes one level.
SELECT ARRAY_FLATTEN([[1], [2, [3]]]);
> "[1,2,[3]]"

-- ARRAY_POSITION counts from 0, and gives NULL for no match.
SELECT ARRAY_POSITION(2, [1, 2]), ARRAY_POSITION(3, [1]);
> 1,

-- ARRAY_COMPACT drops NULLs.
SELECT ARRAY_COMPACT([1, NULL]);
> [1]

-- ARRAY_REMOVE drops every equal element, and ARRAY_REMOVE_AT one by position.
SELECT ARRAY_REMOVE([1, 2, 1], 1), ARRAY_REMOVE_AT([1, 2], -1);
> [2],[1]

-- An intersection has an element as often as both arrays do.
SELECT ARRAY_INTERSECTION([1, 1, 2], [1, 3]);
> [1]

-- Arrays overlap if they share an element.
SELECT ARRAYS_OVERLAP([1, 2], [2]), ARRAYS_OVERLAP([1], [2]);
> true,false

-- ARRAY_REVERSE turns the order round.
SELECT ARRAY_REVERSE([1, 2]);
> "[2,1]"

-- ARRAY_MIN and ARRAY_MAX skip NULLs, and compare numbers as numbers.
SELECT ARRAY_MIN([3, NULL, 2]), ARRAY_MAX([3, 20]);
> 2,20

-- A range can descend, and leaves out its end.
SELECT ARRAY_GENERATE_RANGE(5, 0, -2);
> "[5,3,1]"

-- ARRAY_REPEAT repeats any value, gives no elements for a negative count, and NULL for a NULL one.
SELECT ARRAY_REPEAT([1], 2), ARRAY_REPEAT(NULL, 1), ARRAY_REPEAT(1, -1), ARRAY_REPEAT(1, NULL);
> "[[1],[1]]",[undefined],[],

-- ARRAYS_ZIP pads with nulls, gives one empty object for empty arrays, and NULL for NULL.
SELECT ARRAYS_ZIP([1, NULL], ['a']), ARRAYS_ZIP([], []), ARRAYS_ZIP([1], NULL);
> "[{""$1"":1,""$2"":""a""},{""$1"":null,""$2"":null}]",[{}],

-- ARRAY_SORT puts NULLs last when it ascends, and first when it descends.
SELECT ARRAY_SORT([2, NULL, 10]), ARRAY_SORT([2, NULL, 10], FALSE);
> "[2,10,undefined]","[undefined,10,2]"

-- A position outside the array removes nothing, and a slice outside it is empty.
SELECT ARRAY_REMOVE_AT([1], 5), ARRAY_SLICE([1, 2], 5, 9);
> [1],[]

-- ARRAY_TO_STRING writes a NULL as nothing between its separators.
SELECT ARRAY_TO_STRING([1, NULL, 2], '-');
> 1--2
