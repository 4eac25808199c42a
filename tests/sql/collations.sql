-- A collation can ignore case or accents, and with none text is compared exactly.
SELECT 'a' COLLATE 'en-ci' = 'A', COLLATE('é', 'en-ai') = 'e', 'a' = 'A';
> true,true,false

-- COLLATION gives the specification, or NULL.
SELECT COLLATION('x' COLLATE 'en-ci'), COLLATION('x');
> en-ci,

-- The specifier trim ignores spaces at the ends.
SELECT 'a ' COLLATE 'trim' = 'a';
> true

-- A column's collation holds for sorting, DISTINCT and searching.
CREATE TABLE words (w VARCHAR COLLATE 'en-ci', plain VARCHAR);
INSERT INTO words VALUES ('b', 'b'), ('A', 'A'), ('a', 'a'), ('C', 'C');
SELECT LISTAGG(UPPER(w)) WITHIN GROUP (ORDER BY w), LISTAGG(plain) WITHIN GROUP (ORDER BY plain), COUNT(DISTINCT w),
  COUNT_IF(CONTAINS(w, 'c')) FROM words;
> AABC,ACab,3,1

-- In a join, the side that has a collation gives it to the other.
SELECT COUNT(*) FROM words x JOIN words y ON x.w = y.plain;
> 6

-- It holds for GROUP BY.
SELECT COUNT(*) FROM words GROUP BY w ORDER BY w LIMIT 1;
> 2

-- Each language has its own alphabet.
SELECT 'ö' COLLATE 'sv' > 'z', 'ö' COLLATE 'de' > 'z';
> true,false

-- Two explicit collations that differ cannot be compared.
SELECT 'a' COLLATE 'sv' = 'a' COLLATE 'de';
! the collations 'sv' and 'de' are incompatible

-- DEFAULT_DDL_COLLATION applies to a column that names none.
CREATE TABLE defaulted (w VARCHAR) DEFAULT_DDL_COLLATION = 'upper'; INSERT INTO defaulted VALUES ('x');
SELECT w = 'X' FROM defaulted;
> true
