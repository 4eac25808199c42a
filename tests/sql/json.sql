-- JSON is written with sorted keys, exact decimals and no trailing zeros, and an exponent makes a double.
CREATE TABLE docs
  AS SELECT PARSE_JSON($${"b": [1, 2.50, null, {"c": "é\n"}], "a": 12345678901234567890123456789.5, "K": true, 'e': 1e2}$$) v;
SELECT TO_JSON(v) = '{"K":true,"a":12345678901234567890123456789.5,"b":[1,2.5,null,{"c":"é\\n"}],"e":1.000000000000000e+02}' FROM docs;
> true

-- A number in JSON keeps digits past 64 bits.
SELECT v:a::NUMBER(38,1) FROM docs;
> 12345678901234567890123456789.5

-- Keys heed case.
SELECT v:k, v:K FROM docs;
> ,true

-- Brackets take keys and indexes.
SELECT v['b'][1] FROM docs;
> 2.5

-- JSON's null is a value until it is cast, and a missing element is SQL's NULL.
SELECT v:b[2], v:b[2] IS NULL, v:b[2]::STRING IS NULL, v:b[9] IS NULL FROM docs;
> null,false,true,true

-- A number with an exponent is a double.
SELECT TYPEOF(v:e) FROM docs;
> DOUBLE

-- An element is converted where text or a number is needed.
SELECT LENGTH(v:b[3].c), GET_PATH(v, 'b[0]') + 1, v:b[0] = 1 FROM docs;
> 2,2,true

-- A recursive FLATTEN gives each value below its path, parents first.
SELECT f.path, f.index, f.key, TYPEOF(f.value) FROM docs, LATERAL FLATTEN(input => v, path => 'b', recursive => TRUE) f;
> b[0],0,,INTEGER
> b[1],1,,DECIMAL
> b[2],2,,NULL_VALUE
> b[3],3,,OBJECT
> b[3].c,,c,VARCHAR

-- OUTER keeps the row of an empty array.
SELECT t.n, f.value FROM (SELECT 1 n, [] a UNION ALL SELECT 2, [7, 8]) t, LATERAL FLATTEN(t.a, outer => TRUE) f
  ORDER BY 1, 2;
> 1,
> 2,7
> 2,8

-- One FLATTEN can read another's values.
SELECT o.index, i.value FROM TABLE(FLATTEN([[1], [2, 3]])) o, TABLE(FLATTEN(o.value)) i WHERE i.value > 1;
> 1,2
> 1,3

-- OBJECT_CONSTRUCT leaves out a NULL value.
SELECT OBJECT_CONSTRUCT('a', 1, 'b', NULL);
> "{""a"":1}"

-- OBJECT_INSERT adds a key, and OBJECT_DELETE removes one.
SELECT OBJECT_KEYS(OBJECT_INSERT({'x': 1}, 'y', 2))[1]::STRING, OBJECT_DELETE({'x': 1}, 'x');
> y,{}

-- A VARIANT remembers that it is a date.
SELECT TYPEOF('2026-01-01'::DATE::VARIANT);
> DATE

-- TRY_PARSE_JSON gives NULL for bad JSON.
SELECT TRY_PARSE_JSON('{');
> \N

-- OBJECT_CONSTRUCT(*) has the columns' names as keys.
SELECT OBJECT_CONSTRUCT(*):N FROM (SELECT 4 AS n);
> 4

-- A repeated key is an error.
SELECT PARSE_JSON('{"a": 1, "a": 2}');
! duplicate key

-- Text is not taken for JSON unless it is parsed.
INSERT INTO docs VALUES ('{}');
! use PARSE_JSON

-- AS_NUMBER rounds to its scale, which is 0 by default, and does not convert text.
SELECT AS_NUMBER(PARSE_JSON('2.345'), 5, 2), AS_DECIMAL(PARSE_JSON('2.5')), AS_NUMBER(PARSE_JSON('"2"'), 5, 2);
> 2.35,3,

-- A precision is checked whole, and not by its low byte.
SELECT AS_NUMBER(PARSE_JSON('2.5'), 261, 257);
! the precision must be from 1 to 38

-- COUNT leaves out JSON's null, as it does SQL's.
SELECT COUNT(v), COUNT(DISTINCT v), COUNT(*) FROM (SELECT PARSE_JSON(column1) v FROM VALUES ('null'), ('1'), (NULL));
> 1,1,3

-- FLATTEN's PATH leads back to its value, whatever is in the keys.
SELECT f.path, GET_PATH(v, f.path) = f.value
FROM (SELECT PARSE_JSON($${"a b": {"c d": 1}, "a b']['c d": 2, "": 3, "'": 4}$$) v),
  LATERAL FLATTEN(v, RECURSIVE => TRUE) f;
> [''],true
> [''''],true
> ['a b'],true
> ['a b']['c d'],true
> ['a b''][''c d'],true

-- TO_VARIANT and TO_OBJECT keep a value, and TO_ARRAY wraps it.
SELECT TO_VARIANT(1.5), TO_OBJECT(PARSE_JSON('{}')), TO_ARRAY(1);
> 1.5,{},[1]

-- CHECK_JSON gives NULL for good JSON, and a message for bad.
SELECT CHECK_JSON('[1]'), CHECK_JSON('[1') IS NOT NULL;
> ,true

-- GET_IGNORE_CASE finds a key in any case.
SELECT GET_IGNORE_CASE({'aB': 1}, 'AB');
> 1

-- JSON_EXTRACT_PATH_TEXT parses, follows the path and gives text.
SELECT JSON_EXTRACT_PATH_TEXT('{"a": [{"b": "x"}]}', 'a[0].b');
> x

-- JSON's null can be tested for, and turned into SQL's.
SELECT IS_NULL_VALUE(PARSE_JSON('null')), STRIP_NULL_VALUE(PARSE_JSON('null')) IS NULL;
> true,true

-- Each IS_ function knows its own type, and an integer is a real too.
CREATE TABLE kinds
  AS SELECT TRUE::VARIANT b, 7::VARIANT i, 1.5::VARIANT n, 1.5::FLOAT::VARIANT f, 'x'::VARIANT s, X'4A'::VARIANT x,
  '2030-01-02'::DATE::VARIANT d,
  '01:02'::TIME::VARIANT t, '2030-01-02'::TIMESTAMP_NTZ::VARIANT ntz, '2030-01-02'::TIMESTAMP_LTZ::VARIANT ltz,
  '2030-01-02'::TIMESTAMP_TZ::VARIANT tz, {}::VARIANT o, []::VARIANT a;
SELECT IS_BOOLEAN(b), IS_INTEGER(i), IS_DECIMAL(n), IS_DOUBLE(f), IS_REAL(i), IS_VARCHAR(s), IS_CHAR(s), IS_BINARY(x),
  IS_DATE(d), IS_DATE_VALUE(d), IS_TIME(t),
  IS_TIMESTAMP_NTZ(ntz), IS_TIMESTAMP_LTZ(ltz), IS_TIMESTAMP_TZ(tz), IS_OBJECT(o), IS_ARRAY(a) FROM kinds;
> true,true,true,true,true,true,true,true,true,true,true,true,true,true,true,true

-- Each is false for a neighbouring type.
SELECT IS_BOOLEAN(i), IS_INTEGER(n), IS_DOUBLE(s), IS_VARCHAR(d), IS_DATE(ntz), IS_TIMESTAMP_NTZ(ltz), IS_OBJECT(a),
  IS_ARRAY(o) FROM kinds;
> false,false,false,false,false,false,false,false

-- Each AS_ function gives a value of its own type, and NULL for another.
SELECT AS_BOOLEAN(b), AS_INTEGER(i), AS_DOUBLE(f), AS_REAL(i), AS_VARCHAR(s), AS_CHAR(i), AS_BINARY(x), AS_DATE(d),
  AS_TIME(t), AS_OBJECT(o), AS_ARRAY(a), AS_ARRAY(o) FROM kinds;
> true,7,1.5,7,x,,4A,2030-01-02,01:02:00,{},[],

-- The three kinds of timestamp are different types in a VARIANT.
SELECT AS_TIMESTAMP_NTZ(ntz), AS_TIMESTAMP_LTZ(ltz), AS_TIMESTAMP_TZ(tz), AS_TIMESTAMP_TZ(ntz) FROM kinds;
> 2030-01-02 00:00:00.000,2030-01-02 00:00:00.000 +0000,2030-01-02 00:00:00.000 +0000,

-- OBJECT_CONSTRUCT_KEEP_NULL keeps NULL as JSON's null.
SELECT OBJECT_CONSTRUCT_KEEP_NULL('a', NULL);
> "{""a"":null}"

-- OBJECT_PICK keeps only the keys that it is given.
SELECT OBJECT_PICK({'a': 1, 'b': 2}, 'b');
> "{""b"":2}"

-- ARRAYS_TO_OBJECT pairs keys with values.
SELECT ARRAYS_TO_OBJECT(['k'], [1]);
> "{""k"":1}"

-- IS_CHAR and IS_DATE_VALUE do not take a date for text, or text for a date.
SELECT IS_CHAR(s), IS_CHAR(d), IS_DATE_VALUE(s), IS_DATE_VALUE(d) FROM kinds;
> true,false,false,true

-- OBJECT_INSERT does not replace a key unasked.
SELECT OBJECT_INSERT({'a': 1}, 'a', 2);
! duplicate key

-- It does if it is told to.
SELECT OBJECT_INSERT({'a': 1}, 'a', 2, TRUE):a;
> 2
