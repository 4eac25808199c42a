# Points in a store's past: statements, readings of the clock, and how long what was dropped is kept.
load helper

# around SQL BEFORE AT: the rows of t before and at the last of these statements, once more have been added.
around() {
  query "TRUNCATE t; INSERT INTO t VALUES (1); $1; SET q = LAST_QUERY_ID(); ${4:-} INSERT INTO t VALUES (9);
         SELECT (SELECT LISTAGG(n) FROM t BEFORE(STATEMENT => \$q)), (SELECT LISTAGG(n) FROM t AT(STATEMENT => \$q));" "$2,$3"
}

@test "every kind of statement marks a point for time travel" {
  sql 'CREATE TABLE t (n INT); CREATE TABLE u (n INT);
       CREATE PROCEDURE p() RETURNS INT AS BEGIN INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); END;'
  around 'BEGIN; INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); COMMIT' 1 123
  around 'BEGIN; INSERT INTO u VALUES (2); COMMIT' 1 1
  around 'BEGIN; INSERT INTO t VALUES (2); ROLLBACK' 1 1
  around 'BEGIN' 1 1 'INSERT INTO t VALUES (2); COMMIT;'
  around 'COMMIT' 1 1
  around 'SELECT 1' 1 1
  around "ALTER SESSION SET QUERY_TAG = 'x'" 1 1
  around 'CALL p()' 1 123
  around 'BEGIN; CALL p()' 1 123 'COMMIT;'
  around "EXECUTE IMMEDIATE 'INSERT INTO t VALUES (2)'" 1 12
  around 'BEGIN INSERT INTO t VALUES (2); CALL p(); END' 1 1223
  around 'INSERT INTO t VALUES (2) ->> INSERT INTO t VALUES (3)' 1 123
}
