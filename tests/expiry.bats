# Expired values leave the disk, wherever the store has had them. tests/segments.bats has the plain cases.
#
# Text is mostly compressed, so each test first finds its secret. A segment keeps a few short values as they are.
load helper

is_on_disk() { echo vacuum >ctl && grep -rqa "$1" "$STORE"; }

# expires SECRET...: each is on the disk now, and gone once the history is.
expires() {
  local secret
  for secret; do is_on_disk "$secret" || { echo "never found: $secret" && false; }; done
  echo 'advance 3 days' >ctl
  for secret; do fails is_on_disk "$secret"; done
}

ROWS='FROM TABLE(GENERATOR(ROWCOUNT => 20000))'
with_secret() { sql "CREATE TABLE t AS SELECT SEQ8() id, IFF(id = 12345, 'a secret', 'x') s $ROWS;"; }

@test "a value expires from undo blocks of each kind" {
  local change
  for change in "UPDATE t SET s = 'y'" "UPDATE t SET s = 'y' WHERE id % 2" 'DELETE FROM t WHERE id % 3 = 0' 'TRUNCATE t' \
    "INSERT OVERWRITE INTO t VALUES (1, 'y')"; do
    with_secret
    sql "$change;"
    expires 'a secret'
    sql 'DROP TABLE t;'
  done
}

@test "a value that its own transaction deleted expires" {
  sql "CREATE TABLE t (id INT, s TEXT); BEGIN; INSERT INTO t SELECT SEQ8() n, IFF(n = 12345, 'a secret', 'x') $ROWS;
       DELETE FROM t WHERE id = 12345; COMMIT;"
  expires 'a secret'
}

@test "a value expires from an index" {
  sql "CREATE TABLE t (key TEXT PRIMARY KEY, other TEXT UNIQUE);
       INSERT INTO t SELECT IFF(SEQ8() = 7, 'secret key', 'k' || SEQ8()), IFF(SEQ8() = 9, 'secret other', 'k' || SEQ8())
       FROM TABLE(GENERATOR(ROWCOUNT => 40000)); SELECT * FROM t WHERE key = 'k1'; SELECT * FROM t WHERE other = 'k1';"
  echo settle >ctl
  is "$(in_store "SELECT sum(instr(value, CAST('secret' AS BLOB)) > 0) FROM memos WHERE part = -6")" 2
  sql "DELETE FROM t WHERE key = 'secret key';"
  expires 'secret key'
  is_on_disk 'secret other'
  sql 'ALTER TABLE t DROP COLUMN other;'
  echo 'advance 3 days' >ctl
  fails is_on_disk 'secret other'
}

# The statistics have a number's bytes from the lowest up, and these spell words.
@test "a number expires from the statistics that had it as their highest" {
  sql "CREATE TABLE t AS SELECT SEQ8() id, IFF(id = 12345, TO_NUMBER(HEX_ENCODE(REVERSE('secret1')), REPEAT('X', 14)), id) n,
       IFF(id = 6, TO_NUMBER(HEX_ENCODE(REVERSE('secret2')), REPEAT('X', 14)), id) old $ROWS;"
  is "$(in_store "SELECT sum(instr(value, CAST('secret' AS BLOB)) > 0) FROM memos WHERE part = -3")" 2
  sql 'DELETE FROM t WHERE id = 12345; CREATE TABLE c CLONE t;'
  expires secret1
  is_on_disk secret2
  sql 'ALTER TABLE t DROP COLUMN old; ALTER TABLE c DROP COLUMN old;'
  echo 'advance 3 days' >ctl
  fails is_on_disk secret2
}

@test "a value expires from the segment that clones share, though they never showed it" {
  with_secret
  sql 'DELETE FROM t WHERE id = 12345; CREATE TABLE c CLONE t; CREATE TABLE cc CLONE c; DROP TABLE t;'
  expires 'a secret'
  query 'SELECT COUNT(*) FROM cc;' 19999
}

@test "a value expires from the keys and paths of documents" {
  sql "CREATE TABLE t AS SELECT SEQ8() id, IFF(id = 12345, {'secret key': 1, 'a': 'secret value'}, {'a': 'x'}) v $ROWS;
       DELETE FROM t WHERE id = 12345;"
  expires 'secret key' 'secret value'
}

@test "a value expires from what dynamic tables keep for their refreshes" {
  with_secret
  local query made=0
  for query in 'MIN(s) m FROM t' 'COUNT(DISTINCT s) n FROM t' 'DISTINCT s FROM t' 't.id FROM t JOIN t u ON t.s = u.s AND u.id = 12345' \
    'id, RANK() OVER (PARTITION BY id % 100 ORDER BY s) r FROM t' 'id FROM t ORDER BY s, id LIMIT 2'; do
    sql "CREATE DYNAMIC TABLE d$((++made)) TARGET_LAG = '1 day' WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS SELECT $query;"
  done
  sql 'DELETE FROM t WHERE id = 12345;'
  echo 'advance 1 day' >ctl
  expires 'a secret'
}

@test "a transaction's scratch files have no name, and go when it ends" {
  scratch_files() { find "/proc/$(daemon_pid)/fd" -lname "$STORE/*(deleted)" -exec grep -la 'a secret' {} + | wc -l; }
  sql 'CREATE TABLE t (s TEXT);'
  begin long
  echo "INSERT INTO t SELECT 'a secret' || RANDSTR(100000, RANDOM()) FROM TABLE(GENERATOR(ROWCOUNT => 400));" >sessions/long/sql
  (($(scratch_files)))
  echo 'ROLLBACK;' >sessions/long/sql
  is "$(scratch_files)" 0
  fails is_on_disk 'a secret'
}
