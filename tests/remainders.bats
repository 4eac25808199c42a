# The operator % over columns, and where the optimiser may move it.
load helper

@test "a remainder has the sign of its dividend, and is NULL if either operand is" {
  sql 'CREATE TABLE t (a INT, b INT); INSERT INTO t VALUES (7, 3), (-7, 3), (NULL, 3), (-9223372036854775808, 1);'
  query 'SELECT a % b, a % -b, a % 2.5 FROM t;' '1,1,2.0 -1,-1,-2.0 \N,, 0,0,-0.5'
  query 'INSERT INTO t VALUES (7, NULL), (NULL, 0); SELECT COUNT(a % b) FROM t;' 3
  rejected sql 'SELECT a % (b - 3) FROM t;' 'ivision by zero'
}

@test "a remainder by zero does not fail for a row that the query leaves out" {
  sql "CREATE TABLE t (a INT, b INT, s TEXT); INSERT INTO t VALUES (7, 2, 'yes'), (7, 0, 'no');
       CREATE TABLE wanted (b INT); INSERT INTO wanted VALUES (2), (3), (4);
       CREATE SECURE VIEW v AS SELECT * FROM t WHERE s LIKE '%es';"
  query 'SELECT a FROM v WHERE a % b = 1;' 7
  query 'SELECT a FROM (SELECT a, b FROM t JOIN wanted USING (b)) WHERE a % b = 1;' 7
  query 'SELECT IFF(b = 0, NULL, a % b), CASE WHEN b <> 0 THEN a % b + 1 END FROM t;' '1,2 \N,'
}
