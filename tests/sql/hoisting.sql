-- An expression of a document is computed before FLATTEN repeats its row, and the document goes no further.
CREATE TABLE orders AS SELECT PARSE_JSON($1) j FROM VALUES
  ('{"id":1,"items":[10,20],"tags":["a"]}'), ('{"id":"none","items":[]}'), ('{"id":3,"items":[30],"tags":["b","c"]}');
CREATE TABLE numbers AS SELECT SEQ4()::INT n FROM TABLE(GENERATOR(ROWCOUNT => 20));
CREATE TABLE names AS SELECT $1 n, $2 name FROM VALUES (1, 'one'), (2, NULL);
EXPLAIN SELECT j IS NULL, f.index FROM orders, LATERAL FLATTEN(j) f;
> "Project #1, INDEX",30
>   Compute #1,30
>     Join,30
>       Compute #1 = IS NULL(ORDERS.J),3
>         Scan MAIN.PUBLIC.ORDERS,3
> "      Rows SEQ, KEY, PATH, INDEX, VALUE, THIS OF ORDERS.J, NULL, NULL, NULL, NULL",1000
-- It raises no error for a row that the join leaves out.
SELECT j:id::INT, f.value::INT FROM orders, LATERAL FLATTEN(j:items) f;
> 1,10
> 1,20
> 3,30
-- It raises its own error for a row that the join gives.
SELECT j:id::INT, f.value FROM orders, LATERAL FLATTEN(j:items, OUTER => TRUE) f;
! none
-- It raises none in a branch that is not taken.
SELECT IFF(f.value IS NULL, 0, j:id::INT) FROM orders, LATERAL FLATTEN(j:items, OUTER => TRUE) f;
> 1
> 1
> 0
> 3
-- The argument of a second FLATTEN is computed before the first, even by way of another column.
SELECT i, t.value::VARCHAR
FROM (SELECT OBJECT_INSERT(j, 'more', 1) k, f.value::INT i FROM orders, LATERAL FLATTEN(j:items) f), LATERAL FLATTEN(k:tags) t;
> 10,a
> 20,a
> 30,b
> 30,c
-- The smaller side of a join has its expressions computed first, and those of the join's condition too.
EXPLAIN SELECT LENGTH(name) FROM numbers a JOIN names b ON a.n < LENGTH(name);
> Project #1,13
>   Compute #1,13
>     Join ON (NUMBERS.N < #1) [sort #1],13
>       Scan MAIN.PUBLIC.NUMBERS,20
>       Compute #1 = LENGTH(NAMES.NAME),2
>         Scan MAIN.PUBLIC.NAMES,2
-- Where an outer join finds no row, the expression is still that of a NULL.
SELECT a.n, COALESCE(name, 'nameless') FROM numbers a LEFT JOIN names b ON a.n = b.n WHERE a.n < 3 OR b.n > 5 ORDER BY 1;
> 0,nameless
> 1,one
> 2,nameless
-- A column that an outer join makes NULL is not worked out again from its definition.
SELECT a.n, UPPER(shown) FROM numbers a
LEFT JOIN (SELECT n, COALESCE(name, 'nameless') shown FROM names, LATERAL SPLIT_TO_TABLE(n::VARCHAR, ',')) b ON a.n = b.n
WHERE a.n < 3 OR b.n > 5 ORDER BY 1;
> 0,
> 1,ONE
> 2,NAMELESS
-- A volatile function is still called for each row of the join.
SELECT COUNT(DISTINCT j:id::VARCHAR || UUID_STRING()) FROM orders, LATERAL FLATTEN(j:items);
> 3
-- Each reader of a CTE has its own expressions computed within it, and raises only its own errors.
WITH lines AS (SELECT j, f.value::INT item FROM orders, LATERAL FLATTEN(j:items, OUTER => TRUE) f)
SELECT a.j:id::INT, ARRAY_SIZE(b.j:tags) FROM lines a JOIN lines b ON a.item = b.item + 10 ORDER BY 1;
> 1,1
> 3,1
-- An expression goes into each arm of a union.
SELECT COALESCE(j:id::INT, 9) FROM (SELECT j FROM orders, LATERAL FLATTEN(j:items) UNION ALL SELECT NULL
                       UNION ALL SELECT j FROM orders, LATERAL FLATTEN(j:tags)) ORDER BY 1;
> 1
> 1
> 1
> 3
> 3
> 3
> 9
-- A lambda follows a path into an outer document once, and its own parameter's for each element.
SELECT TRANSFORM([{'id': 5}, {'id': 6}], x -> x:id::INT + j:id::INT) FROM orders WHERE j:id::VARCHAR = '3';
> "[8,9]"
-- A subquery that reads an outer document works on each one apart, and on equal ones alike.
CREATE TABLE twice AS SELECT j FROM orders UNION ALL SELECT j FROM orders WHERE j:id::VARCHAR = '1' UNION ALL SELECT NULL;
SELECT COALESCE(j:id::VARCHAR, 'null'), (SELECT COUNT(*) + ARRAY_SIZE(j:items) FROM TABLE(FLATTEN(j:items))) FROM twice ORDER BY 1;
> 1,4
> 1,4
> 3,2
> none,0
> null,
-- The document can still be read above the subquery's grouping, window and LIMIT.
SELECT x.* FROM twice, LATERAL (SELECT j:id::INT id, MAX(value::INT) most, RANK() OVER (ORDER BY most DESC) r
                                FROM TABLE(FLATTEN(j:items)) GROUP BY index ORDER BY most LIMIT 1) x ORDER BY 1;
> 1,10,2
> 1,10,2
> 3,30,1
-- A plan grows by a few columns for each expression, however many outer joins and shared relations it goes through.
EXPLAIN WITH two AS (SELECT COALESCE(a.j, b.j) j, a.j:id::VARCHAR id FROM orders a FULL JOIN orders b ON a.j = b.j),
  four AS (SELECT b.j, a.id FROM two a FULL JOIN two b ON a.id < b.id),
  eight AS (SELECT a.j, b.id FROM four a FULL JOIN four b ON a.id < b.id)
SELECT ARRAY_SIZE(a.j:items) FROM eight a FULL JOIN eight b ON a.id < b.id;
SELECT MAX(REGEXP_COUNT($1, '#')) < 100 FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
> true
