-- The parts of a structured value are cast to their types, and come out with them.
CREATE TABLE shapes (a ARRAY(INT), o OBJECT(name VARCHAR, size NUMBER(3,1)), m MAP(VARCHAR, INT));
INSERT INTO shapes SELECT [1, '2']::ARRAY(INT), {'name': 'x', 'size': 1.25}::OBJECT(name VARCHAR, size NUMBER(3,1)),
  {'k': 1}::MAP(VARCHAR, INT);
SELECT a, a[1] + 1, o:name, o:size, m['k'], m['none'] FROM shapes;
> "[1,2]",3,x,1.3,1,

-- An element that does not convert fails the cast.
SELECT ['x']::ARRAY(INT);
! numeric value 'x' is not recognized

-- So does a key that the type lacks.
SELECT {'a': 1, 'b': 2}::OBJECT(a INT);
! the type has no key "b"

-- A map gives its size, keys and entries.
SELECT MAP_SIZE(m), MAP_CONTAINS_KEY('k', m), MAP_KEYS(m), MAP_ENTRIES(m) FROM shapes;
> 1,true,"[""k""]","[{""key"":""k"",""value"":1}]"

-- In MAP_CAT the second map wins.
SELECT MAP_CAT(m, {'k': 5, 'a': 2}::MAP(VARCHAR, INT)) FROM shapes;
> "{""a"":2,""k"":5}"

-- MAP_INSERT keeps a NULL value, skips a NULL key, and updates if it is told to.
SELECT MAP_INSERT(m, 'n', NULL), MAP_INSERT(m, NULL, 3), MAP_INSERT(m, 'k', 3, TRUE) FROM shapes;
> "{""k"":1,""n"":null}","{""k"":1}","{""k"":3}"

-- MAP_DELETE and MAP_PICK ignore a key that is not there.
SELECT MAP_DELETE(m, 'k', 'z'), MAP_PICK(m, ['k', 'z']) FROM shapes;
> {},"{""k"":1}"

-- Otherwise MAP_INSERT refuses a key that is there.
SELECT MAP_INSERT(m, 'k', 3) FROM shapes;
! duplicate key "k"

-- The constructors keep NULL values, and give elements the type that all share.
SELECT MAP_CONSTRUCT('y', 1, NULL, 2, 'x', NULL), ARRAY_CONSTRUCT_STRUCTURED(1, NULL, 2.5)[2],
  OBJECT_CONSTRUCT_KEEP_NULL_STRUCTURED('n', NULL::INT);
> "{""x"":null,""y"":1}",2.5,"{""n"":null}"

-- A boolean cannot be a map's key.
SELECT MAP_CONSTRUCT(TRUE, 1);
! keys of a MAP must be

-- NULL alone gives an array no type.
SELECT ARRAY_CONSTRUCT_STRUCTURED(NULL);
! bare NULLs

-- ARRAY_SUM adds by position, and skips NULLs.
SELECT ARRAY_SUM($1)[0], ARRAY_SUM($1)[1], ARRAY_SUM($1)[2]
FROM (SELECT [1, 2, NULL]::ARRAY(FLOAT) UNION ALL SELECT [0.5, NULL, NULL]::ARRAY(FLOAT) UNION ALL SELECT NULL);
> 1.5,2,

-- Its arrays must have one length.
SELECT ARRAY_SUM($1) FROM (SELECT [1]::ARRAY(FLOAT) UNION ALL SELECT [1, 2]::ARRAY(FLOAT));
! mismatched lengths
