-- NULL is not equal to NULL, and is not distinct from it.
SELECT NULL = NULL, NULL IS NOT DISTINCT FROM NULL;
> ,true

-- IN is NULL if nothing matches and the list has a NULL, and it compares rows as well as values.
SELECT 1 IN (2, NULL), 1 NOT IN (2, 3), (1, 2) IN ((1, 2), (3, 4));
> ,true,true

-- BETWEEN tests both bounds.
SELECT 2 BETWEEN 1 AND 3;
> true

-- FALSE decides an AND, and TRUE an OR, even beside NULL.
SELECT NULL AND FALSE, NULL OR TRUE;
> false,true

-- CASE takes the branch that equals its operand.
SELECT CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END;
> b

-- COALESCE gives the first value that is not NULL, in the type that all share.
SELECT COALESCE(NULL, 1, 2.5);
> 1.0

-- NULLIF gives NULL for equal values, and otherwise the first in its own type.
SELECT NULLIF(1, 1), NULLIF(1, 1.5);
> ,1

-- NVL2 takes its last argument for NULL.
SELECT NVL2(NULL, 1, 2);
> 2

-- GREATEST and LEAST compare any type, and give NULL if an argument is.
SELECT GREATEST(1, NULL), LEAST('b', 'a');
> ,a

-- ZEROIFNULL turns NULL into 0.
SELECT ZEROIFNULL(NULL);
> 0

-- BOOLAND rounds its arguments before it tests them.
SELECT BOOLAND(0.4, 1), BOOLAND(0.6, 1);
> false,true

-- The BOOL functions take any number but 0 as true, and NULL as unknown.
SELECT BOOLOR(0, 2), BOOLOR(0, NULL), BOOLNOT(0), BOOLXOR(1, 2), BOOLXOR(1, 0);
> true,,true,false,true

-- EQUAL_NULL takes NULL as a value.
SELECT EQUAL_NULL(NULL, NULL), EQUAL_NULL(1, NULL);
> true,false

-- DECODE matches NULL with NULL, and falls back on its last argument.
SELECT DECODE(NULL, 1, 'a', NULL, 'n', 'z'), DECODE(3, 1, 'a', 'z');
> n,z

-- IFNULL and NVL replace only NULL.
SELECT IFNULL(NULL, 2), NVL(1, 2);
> 2,1

-- NULLIFZERO replaces only 0.
SELECT NULLIFZERO(0), NULLIFZERO(4);
> ,4

-- The _IGNORE_NULLS forms skip the NULL that would be GREATEST's result.
SELECT GREATEST_IGNORE_NULLS(1, NULL, 3), LEAST_IGNORE_NULLS(2, NULL, 3), GREATEST(1, NULL);
> 3,2,

-- GREATEST gives the largest, in the type that its arguments share.
SELECT GREATEST(2, 10, 1.5), GREATEST('2', '10');
> 10.0,2

-- The comparisons differ only where their operands are equal, or in their direction.
SELECT $1 < 2, $1 <= 2, $1 <> 2, $1 >= 2, $1 > 2 FROM VALUES (1), (2), (3) ORDER BY $1;
> true,true,true,false,false
> false,true,false,true,false
> false,false,true,true,true

-- NOT leaves NULL unknown.
SELECT NOT TRUE, NOT NULL::BOOLEAN, NOT FALSE;
> false,,true
