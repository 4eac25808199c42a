-- Collations
SELECT 'a' COLLATE 'en-ci' = 'A', COLLATE('é', 'en-ai') = 'e', 'a' = 'A', COLLATION('x' COLLATE 'en-ci'), COLLATION('x'), 'a ' COLLATE 'trim' = 'a';
> true,true,false,en-ci,,true
CREATE TABLE words (w VARCHAR COLLATE 'en-ci', plain VARCHAR); INSERT INTO words VALUES ('b', 'b'), ('A', 'A'), ('a', 'a'), ('C', 'C');
SELECT LISTAGG(UPPER(w)) WITHIN GROUP (ORDER BY w), LISTAGG(plain) WITHIN GROUP (ORDER BY plain), COUNT(DISTINCT w), COUNT_IF(CONTAINS(w, 'c')) FROM words;
> AABC,ACab,3,1
SELECT COUNT(*) FROM words x JOIN words y ON x.w = y.plain;
> 6
SELECT COUNT(*) FROM words GROUP BY w ORDER BY w LIMIT 1;
> 2
SELECT 'ö' COLLATE 'sv' > 'z', 'ö' COLLATE 'de' > 'z';
> true,false
SELECT 'a' COLLATE 'sv' = 'a' COLLATE 'de';
! collation
CREATE TABLE defaulted (w VARCHAR) DEFAULT_DDL_COLLATION = 'upper'; INSERT INTO defaulted VALUES ('x'); SELECT w = 'X' FROM defaulted;
> true

-- DECFLOAT
SELECT 0.1::DECFLOAT + 0.2::DECFLOAT, DECFLOAT '1e100' * 3, 1::DECFLOAT / 3, TO_DECFLOAT('2.50'), TRY_TO_DECFLOAT('nan'), ROUND(2.345::DECFLOAT, 2);
> 0.3,3e100,0.33333333333333333333333333333333333333,2.5,,2.35
CREATE TABLE amounts (d DECFLOAT); INSERT INTO amounts VALUES (-1), (10), (9.5), (DECFLOAT '-2e-50'), (10.0);
SELECT MIN(d), MAX(d), COUNT(DISTINCT d), SUM(d)::NUMBER(5,2), COUNT_IF(d > 9) FROM amounts;
> -1,10,4,28.50,3
SELECT 1::DECFLOAT / 0;
! Division by zero

-- Structured types
CREATE TABLE shapes (a ARRAY(INT), o OBJECT(name VARCHAR, size NUMBER(3,1)), m MAP(VARCHAR, INT));
INSERT INTO shapes SELECT [1, '2']::ARRAY(INT), {'name': 'x', 'size': 1.25}::OBJECT(name VARCHAR, size NUMBER(3,1)), {'k': 1}::MAP(VARCHAR, INT);
SELECT a, a[1] + 1, o:name, o:size, m['k'], m['none'] FROM shapes;
> "[1,2]",3,x,1.3,1,
SELECT ['x']::ARRAY(INT);
! 'x'
SELECT {'a': 1, 'b': 2}::OBJECT(a INT);
! b
SELECT MAP_SIZE(m), MAP_CONTAINS_KEY('k', m), MAP_KEYS(m), MAP_ENTRIES(m), MAP_CAT(m, {'k': 5, 'a': 2}::MAP(VARCHAR, INT)) FROM shapes;
> 1,true,"[""k""]","[{""key"":""k"",""value"":1}]","{""a"":2,""k"":5}"
SELECT MAP_INSERT(m, 'n', NULL), MAP_INSERT(m, NULL, 3), MAP_INSERT(m, 'k', 3, TRUE), MAP_DELETE(m, 'k', 'z'), MAP_PICK(m, ['k', 'z']) FROM shapes;
> "{""k"":1,""n"":null}","{""k"":1}","{""k"":3}",{},"{""k"":1}"
SELECT MAP_INSERT(m, 'k', 3) FROM shapes;
! k
SELECT MAP_CONSTRUCT('y', 1, NULL, 2, 'x', NULL), ARRAY_CONSTRUCT_STRUCTURED(1, NULL, 2.5)[2], OBJECT_CONSTRUCT_KEEP_NULL_STRUCTURED('n', NULL::INT);
> "{""x"":null,""y"":1}",2.5,"{""n"":null}"
SELECT MAP_CONSTRUCT(TRUE, 1);
! keys of a MAP must be
SELECT ARRAY_CONSTRUCT_STRUCTURED(NULL);
! bare NULLs
SELECT ARRAY_SUM($1)[0], ARRAY_SUM($1)[1], ARRAY_SUM($1)[2] FROM (SELECT [1, 2, NULL]::ARRAY(FLOAT) UNION ALL SELECT [0.5, NULL, NULL]::ARRAY(FLOAT) UNION ALL SELECT NULL);
> 1.5,2,
SELECT ARRAY_SUM($1) FROM (SELECT [1]::ARRAY(FLOAT) UNION ALL SELECT [1, 2]::ARRAY(FLOAT));
! mismatched lengths

-- Vectors
CREATE TABLE points (v VECTOR(INT, 2)); INSERT INTO points SELECT [3, 4]::VECTOR(INT, 2) UNION ALL SELECT [4, 0]::VECTOR(INT, 2);
SELECT VECTOR_INNER_PRODUCT(a.v, b.v), VECTOR_L1_DISTANCE(a.v, b.v), ROUND(VECTOR_L2_DISTANCE(a.v, b.v), 3), VECTOR_COSINE_SIMILARITY(a.v, b.v),
    VECTOR_NORMALIZE(a.v), VECTOR_TRUNCATE(a.v, 1), VECTOR_TRUNC(b.v, 1) FROM points a, points b WHERE a.v::ARRAY[0] < b.v::ARRAY[0];
> 12,5,4.123,0.6,"[0.6,0.8]",[3],[4]
SELECT VECTOR_SUM(v), VECTOR_AVG(v), VECTOR_MIN(v), VECTOR_MAX(v) FROM points;
> "[7,4]","[3.5,2]","[3,0]","[4,4]"
SELECT [1]::VECTOR(INT, 2);
! 2

-- UUID
CREATE TABLE tokens (id UUID DEFAULT UUID_STRING(), n INT); INSERT INTO tokens VALUES ('0A1B2C3D-0000-4000-8000-00000000000F', 1); INSERT INTO tokens (n) VALUES (2);
SELECT id, UPPER(SUBSTR(id, 1, 4)), SYSTEM$TYPEOF(LEFT(id, 2)) <> 'UUID', {'id': id}:id::UUID = id FROM tokens WHERE id = '0a1b2c3d-0000-4000-8000-00000000000F';
> 0a1b2c3d-0000-4000-8000-00000000000f,0A1B,true,true
SELECT TO_UUID('0A1B2C3D-0000-4000-8000-00000000000F'), TRY_TO_UUID('0a1b'), GET_DDL('table', 'tokens') LIKE '%ID UUID%';
> 0a1b2c3d-0000-4000-8000-00000000000f,,true
INSERT INTO tokens VALUES ('0a1b2c3d', 3);
! is not a UUID

-- Computed columns
CREATE TABLE boxes (side INT, area INT AS (side * side)); INSERT INTO boxes VALUES (3); UPDATE boxes SET side = 4; SELECT * FROM boxes;
> 4,16
UPDATE boxes SET area = 1;
! AREA

-- Format models, and the parameters that name them
SELECT TO_CHAR('2026-03-04 05:06:07'::TIMESTAMP, 'MO/D/Y H12:ME:S P'), TO_CHAR('2026-03-04 05:06:07'::TIMESTAMP, 'hh24:mi hours, dd days');
> 3/4/26 5:6:7 A,"05:06 hours, 04 days"
SELECT TO_DATE('4.3.26', 'D.MO.Y'), TO_CHAR('2026-03-04 05:06:07'::TIMESTAMP, 'YYYY-MM-DDTHH24');
> 2026-03-04,2026-03-04T05
SELECT TO_CHAR(2.5::NUMBER(3,2), 'TM9'), TO_CHAR(2.5::NUMBER(3,2), 'TM'), TO_CHAR(98765.4, 'TM9(2,3)'), TO_CHAR(0.25, 'TM9%'), TO_CHAR(1500, 'TME'), TO_CHAR(-2, '0XXX'), TO_CHAR(0, 'B9.0');
> 2.50,2.5,"98,765.40",25%,1.5E3,FFFE,  .0
ALTER SESSION SET DATE_OUTPUT_FORMAT = 'DD.MM.YYYY', BINARY_OUTPUT_FORMAT = 'BASE64'; SELECT '2026-03-04'::DATE, '2026-03-04'::DATE || '', X'FF';
> 04.03.2026,04.03.2026,/w==
ALTER SESSION SET DATE_OUTPUT_FORMAT = DEFAULT, WEEK_OF_YEAR_POLICY = 1, WEEK_START = 1; SELECT '2027-01-01'::DATE AS d, WEEK(d), WEEKISO(d), YEAROFWEEK(d);
> 2027-01-01,1,53,2027
ALTER SESSION SET WEEK_START = 3;
SELECT DATE_TRUNC(week_iso, d), LAST_DAY(d, week_iso), DATE_TRUNC(yearofweekiso, d), LAST_DAY(d, yearofweekiso), LAST_DAY(d, day) FROM (SELECT '2027-01-01'::DATE AS d);
> 2026-12-28,2027-01-03,2025-12-29,2027-01-03,2027-01-01
CREATE DATABASE folded QUOTED_IDENTIFIERS_IGNORE_CASE = TRUE; CREATE TABLE "lower" ("a" INT); USE DATABASE main; SELECT COUNT(a) FROM folded.public.LOWER;
> 0
SELECT "a" FROM folded.public.LOWER;
! "a"
