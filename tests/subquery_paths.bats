# A path into the value of a subquery, as in (SELECT j FROM doc):key.
load helper

documents() {
  sql "CREATE TABLE doc AS SELECT 1 id, {'a': {'b': 2}, 'list': [5, 6]} j UNION ALL SELECT 2, {'a': {'b': 3}};
       CREATE TABLE t (n INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);"
  FIRST='(SELECT j FROM doc WHERE id = 1)'
}

@test "a path into a subquery is followed once, and not for each row" {
  documents
  query "SELECT SUM(n * $FIRST:a.b::INT) FROM t;" 12
  sql "EXPLAIN SELECT n * $FIRST:a.b::INT FROM t;"
  grep -qF 'CAST((subquery) AS' result.csv
}

@test "a path into a subquery gives the same wherever it stands" {
  documents
  query "SELECT n FROM t WHERE n = $FIRST:a.b::INT;" 2
  query "SELECT n, id FROM t LEFT JOIN doc ON id = n AND n = $FIRST:a.b::INT ORDER BY n;" '1, 2,2 3,'
  query "SELECT SUM(n * value::INT) FROM t, LATERAL FLATTEN($FIRST:list);" 66
  query "SELECT n, (SELECT j FROM doc WHERE id = n):a.b FROM t ORDER BY n;" '1,2 2,3 3,'
  query "SELECT (SELECT COUNT(*) FROM doc WHERE id + $FIRST:a.b::INT > n + 1) FROM t ORDER BY n;" '2 1 0'
  query "SELECT d:a.b, ARRAY_SIZE(d:list), TYPEOF(d) FROM (SELECT $FIRST d FROM t WHERE n = 1);" 2,2,OBJECT
  query 'SELECT COUNT((SELECT j FROM doc WHERE id = 0):a) FROM t;' 0
  sql "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT n FROM t WHERE n >= $FIRST:a.b::INT;
       UPDATE doc SET j = {'a': {'b': 3}}; ALTER DYNAMIC TABLE d REFRESH;"
  query 'SELECT * FROM d;' 3
}

@test "a subquery beneath a path fails only if some row comes to it" {
  documents
  query 'SELECT COUNT(IFF(n > 3, (SELECT j FROM doc):a, NULL)) FROM t;' 0
  rejected sql 'SELECT (SELECT j FROM doc):a FROM t;' 'more than one row'
}
