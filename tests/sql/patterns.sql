-- LIKE heeds case, and ILIKE ignores it beyond ASCII too.
SELECT 'A' LIKE 'a', 'Ż' ILIKE 'ż';
> false,true

-- ESCAPE makes a wildcard literal.
SELECT 'a%' LIKE 'a!%' ESCAPE '!';
> true

-- LIKE ANY needs one pattern to match.
SELECT 'ab' LIKE ANY ('x%', '_b');
> true

-- One character cannot match two parts of a pattern.
SELECT 'abc' LIKE '%c%c';
> false

-- A replacement can name a group, and so can an extraction.
SELECT REGEXP_REPLACE('a1b22', '([0-9]+)', '<\\1>'), REGEXP_SUBSTR('k=v', '(\\w)=(\\w)', 1, 1, 'e', 2);
> a<1>b<22>,v

-- The parameter i ignores case.
SELECT REGEXP_COUNT('aAa', 'a', 1, 'i');
> 3

-- REGEXP_INSTR counts characters, and not bytes.
SELECT REGEXP_INSTR('żab', 'b');
> 3

-- RLIKE is an operator too.
SELECT 'abc' RLIKE 'a.*';
> true

-- REGEXP_LIKE matches the whole text, so an empty pattern matches only empty text.
SELECT REGEXP_LIKE('a', ''), REGEXP_LIKE('', '');
> false,true

-- ^ matches at the position where the search starts.
SELECT REGEXP_COUNT('aab', '^a', 2), REGEXP_SUBSTR('abc', '^b', 2);
> 1,b

-- A match that would take too much is an error, and not a false.
SELECT REGEXP_LIKE(REPEAT('ab', 8000000), '(a|b)*c');
! too costly to match

-- The _ALL functions give every match, or an empty array.
SELECT REGEXP_SUBSTR_ALL('a1_a22', 'a\\d+')[1]::STRING, ARRAY_SIZE(REGEXP_EXTRACT_ALL('abc', 'x'));
> a22,0

-- A group that took no part in a match is a NULL element, and a group that the pattern lacks gives NULL.
SELECT ARRAY_SIZE(m), m[0]::STRING, m[1] IS NULL, m[2]::STRING,
  REGEXP_SUBSTR_ALL('abc', 'a(b)c', 1, 1, 'e', 2) IS NULL
FROM (SELECT REGEXP_SUBSTR_ALL('a1 b c3', '[a-z]([0-9])?', 1, 1, 'e') m);
> 3,1,true,3,true

-- REGEXP is a function too.
SELECT REGEXP('abc', 'a.c');
> true

-- RLIKE as a function matches the whole text, as the operator does.
SELECT RLIKE('abc', 'b'), RLIKE('abc', '.b.'), RLIKE('ABC', 'abc', 'i');
> false,true,true

-- REGEXP_REPLACE replaces just the occurrence that it is given.
SELECT REGEXP_REPLACE('a1b2c3', '[0-9]', '#', 1, 2);
> a1b#c3

-- REGEXP_INSTR gives the position after a match if asked, and 0 for none.
SELECT REGEXP_INSTR('ab12c', '[0-9]+', 1, 1, 1), REGEXP_INSTR('abc', '[0-9]');
> 5,0

-- A dot matches a line feed only with the parameter s, and ^ a later line only with m.
SELECT REGEXP_LIKE('a\nb', 'a.b'), REGEXP_LIKE('a\nb', 'a.b', 's'), REGEXP_COUNT('a\na', '^a', 1, 'm');
> false,true,2

-- LIKE's _ is one character, and not one byte, and % passes line feeds.
SELECT 'ż' LIKE '_', 'a\nb' LIKE 'a%b';
> true,true
