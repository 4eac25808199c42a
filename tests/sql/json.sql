CREATE TABLE docs AS SELECT PARSE_JSON($${"b": [1, 2.50, null, {"c": "é\n"}], "a": 12345678901234567890123456789.5, "K": true, 'e': 1e2}$$) v;
SELECT TO_JSON(v) = '{"K":true,"a":12345678901234567890123456789.5,"b":[1,2.5,null,{"c":"é\\n"}],"e":1.000000000000000e+02}' FROM docs;
> true
SELECT v:a::NUMBER(38,1), v:k, v:K, v['b'][1], v:b[2], v:b[2] IS NULL, v:b[2]::STRING IS NULL, v:b[9] IS NULL, TYPEOF(v:e), LENGTH(v:b[3].c), GET_PATH(v, 'b[0]') + 1, v:b[0] = 1 FROM docs;
> 12345678901234567890123456789.5,,true,2.5,null,false,true,true,DOUBLE,2,2,true
SELECT f.path, f.index, f.key, TYPEOF(f.value) FROM docs, LATERAL FLATTEN(input => v, path => 'b', recursive => TRUE) f;
> b[0],0,,INTEGER
> b[1],1,,DECIMAL
> b[2],2,,NULL_VALUE
> b[3],3,,OBJECT
> b[3].c,,c,VARCHAR
SELECT t.n, f.value FROM (SELECT 1 n, [] a UNION ALL SELECT 2, [7, 8]) t, LATERAL FLATTEN(t.a, outer => TRUE) f ORDER BY 1, 2;
> 1,
> 2,7
> 2,8
SELECT o.index, i.value FROM TABLE(FLATTEN([[1], [2, 3]])) o, TABLE(FLATTEN(o.value)) i WHERE i.value > 1;
> 1,2
> 1,3
SELECT OBJECT_CONSTRUCT('a', 1, 'b', NULL), OBJECT_KEYS(OBJECT_INSERT({'x': 1}, 'y', 2))[1]::STRING, OBJECT_DELETE({'x': 1}, 'x'), TYPEOF('2026-01-01'::DATE::VARIANT), TRY_PARSE_JSON('{');
> "{""a"":1}",y,{},DATE,
SELECT ARRAY_SIZE([1, NULL]), ARRAY_TO_STRING(ARRAY_SORT(ARRAY_DISTINCT([3, 1, 3, 2])), '|'), ARRAY_CONTAINS(2::VARIANT, [1, 2]), ARRAY_SLICE([1, 2, 3], 1, -1), ARRAY_TO_STRING(ARRAY_CAT(SPLIT('a b', ' '), ['c']), ''), ARRAY_EXCEPT([1, 1], [1]);
> 2,1|2|3,true,[2],abc,[1]
SELECT ARRAY_TO_STRING(ARRAY_AGG(DISTINCT x) WITHIN GROUP (ORDER BY x DESC), ''), OBJECT_AGG(k, x):b, (SELECT ARRAY_AGG(1) WHERE FALSE) FROM VALUES ('a', 1), ('b', 2), ('c', 2) t(k, x);
> 21,2,[]
SELECT OBJECT_CONSTRUCT(*):N FROM (SELECT 4 AS n);
> 4
SELECT PARSE_JSON('{"a": 1, "a": 2}');
! duplicate key
INSERT INTO docs VALUES ('{}');
! use PARSE_JSON
SELECT AS_NUMBER(PARSE_JSON('2.345'), 5, 2), AS_DECIMAL(PARSE_JSON('2.5')), AS_NUMBER(PARSE_JSON('"2"'), 5, 2);
> 2.35,3,
SELECT AS_NUMBER(PARSE_JSON('2.5'), 261, 257);
! the precision must be from 1 to 38
SELECT TO_NUMBER('0.5', 38, 38);
! the scale from 0 to the precision, below 38
SELECT TO_NUMBER('12.5', 1.5);
! the precision must be
SELECT COUNT(v), COUNT(DISTINCT v), COUNT(*) FROM (SELECT PARSE_JSON(column1) v FROM VALUES ('null'), ('1'), (NULL));
> 1,1,3
SELECT ARRAY_INSERT([1, 2], -1, 9), ARRAY_INSERT([1], -3, 9);
> "[1,9,2]","[9,undefined,undefined,1]"
SELECT ARRAY_SIZE(ARRAY_DISTINCT(ARRAY_CAT(a, b))), ARRAY_SIZE(ARRAY_INTERSECTION(a, b)), ARRAY_EXCEPT(b, a)[0], ARRAYS_OVERLAP(a, ARRAY_EXCEPT(b, a)) FROM (SELECT ARRAY_GENERATE_RANGE(0, 50) a, ARRAY_GENERATE_RANGE(60, 0, -2) b);
> 56,24,60,false
-- FLATTEN's PATH leads back to its value, whatever is in the keys.
SELECT f.path, GET_PATH(v, f.path) = f.value
FROM (SELECT PARSE_JSON($${"a b": {"c d": 1}, "a b']['c d": 2, "": 3, "'": 4}$$) v), LATERAL FLATTEN(v, RECURSIVE => TRUE) f;
> [''],true
> [''''],true
> ['a b'],true
> ['a b']['c d'],true
> ['a b''][''c d'],true
