# A stream on a view is stale once the view means something else, and not before.
load helper

two_tables() { sql 'CREATE TABLE a (n INT, m INT, spare INT); CREATE TABLE b LIKE a; INSERT INTO a VALUES (1, 2, 0);'; }
follow() { sql "CREATE VIEW v AS $1; CREATE STREAM s ON VIEW v;"; }

is_stale() {
  fails sql "SELECT * FROM ${1:-s};"
  error_has 'is stale: the names in its view now stand for other'
  query "SELECT SYSTEM\$STREAM_HAS_DATA('${1:-s}');" false
  query "SHOW STREAMS IN ACCOUNT ->> SELECT COUNT_IF(\"stale\" = 'true') FROM \$1;" 1
  fails "$FIRNFS" status --check "$MNT"
}

@test "a SWAP of two of its tables makes it stale, until they are swapped back" {
  two_tables && follow 'SELECT n FROM a EXCEPT SELECT n FROM b'
  sql 'INSERT INTO a (n) VALUES (5); ALTER TABLE a SWAP WITH b;'
  is_stale
  sql 'ALTER TABLE a SWAP WITH b;'
  changes s 5,INSERT,false
}

@test "so do two columns that trade names" {
  two_tables && follow 'SELECT n - m d FROM a'
  sql 'ALTER TABLE a RENAME COLUMN n TO x; ALTER TABLE a RENAME COLUMN m TO n; ALTER TABLE a RENAME COLUMN x TO m;'
  is_stale
}

@test "so does a column that is dropped and added again" {
  two_tables && follow 'SELECT n FROM a'
  sql 'ALTER TABLE a DROP COLUMN n; ALTER TABLE a ADD COLUMN n INT;'
  is_stale
}

@test "so does a computed column that gets another definition" {
  two_tables && sql 'ALTER TABLE a ADD COLUMN c INT AS (n + 1);' && follow 'SELECT c FROM a'
  sql 'ALTER TABLE a DROP COLUMN c; ALTER TABLE a ADD COLUMN c INT AS (n + 2);'
  is_stale
}

@test "so does a new column that takes the place of an alias" {
  two_tables && follow 'SELECT n + 1 x FROM a WHERE x > 1'
  sql 'ALTER TABLE a ADD COLUMN x INT;'
  is_stale
}

@test "so does a new name for a column, where the view shows it" {
  two_tables && follow 'SELECT OBJECT_CONSTRUCT(*) o FROM a'
  sql 'ALTER TABLE a RENAME COLUMN n TO renamed;'
  is_stale
}

@test "so does another view that takes the name of one beneath it" {
  two_tables && sql 'CREATE VIEW w AS SELECT n FROM a; CREATE VIEW other AS SELECT n + 1 n FROM a;'
  follow 'SELECT n FROM w'
  sql 'ALTER VIEW w RENAME TO old; ALTER VIEW other RENAME TO w;'
  is_stale
}

@test "the stream of a cloned schema notices too" {
  two_tables && follow 'SELECT n FROM a EXCEPT SELECT n FROM b'
  sql 'CREATE SCHEMA twin CLONE public; ALTER TABLE twin.a SWAP WITH twin.b;'
  is_stale twin.s
}

@test "changes that leave the view's meaning alone leave the stream fresh" {
  two_tables && follow 'SELECT n, k FROM a JOIN (SELECT * FROM b) c (k) ON n = k'
  sql "INSERT INTO b (n) VALUES (1);
       ALTER TABLE a ADD COLUMN more INT; ALTER TABLE a DROP COLUMN spare; ALTER TABLE b RENAME COLUMN n TO renamed;
       CREATE MASKING POLICY p AS (x INT) RETURNS INT -> x; ALTER TABLE a ALTER COLUMN m SET MASKING POLICY p;
       CREATE SCHEMA green; ALTER SCHEMA public SWAP WITH green;"
  query "SELECT n, k, METADATA\$ACTION FROM green.s;" 1,1,INSERT
}
