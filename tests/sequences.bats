# No value of a sequence or an identity column is given twice.
load helper

in_session() { cat <<<"$2" >"sessions/$1/sql"; }

crash() {
  local pid
  pid=$(daemon_pid)
  cd / && kill -KILL "$pid"
  eventually test ! -e "/proc/$pid/fd/0"
  fusermount3 -uz "$MNT"
  eventually "$FIRNFS" check "$STORE"
  firnfs_mount
}

@test "a sequence goes on after a remount where it was, although nothing was written" {
  remount clock=real
  query 'CREATE SEQUENCE q; SELECT q.NEXTVAL;' 1
  remount clock=real
  query 'SELECT q.NEXTVAL;' 2
}

@test "a value that was shown is not given again after a crash" {
  sql 'CREATE SEQUENCE up; CREATE SEQUENCE down INCREMENT = -5; CREATE TABLE t (id INT IDENTITY, n INT);'
  begin a
  in_session a 'INSERT INTO t (n) VALUES (0), (0); SELECT MAX(id) FROM t;'
  is "$(body sessions/a/result.csv)" 2
  query 'SELECT MAX(up.NEXTVAL), MIN(down.NEXTVAL) FROM TABLE(GENERATOR(ROWCOUNT => 1000));' 1000,-4994
  crash
  crash
  query 'INSERT INTO t (n) VALUES (0); SELECT id > 2, up.NEXTVAL > 1000, down.NEXTVAL < -4994 FROM t;' true,true,true
}

@test "an identity column that only commits have used skips nothing after a crash" {
  sql 'CREATE TABLE t (id INT IDENTITY, n INT); INSERT INTO t (n) VALUES (0);'
  crash
  query 'INSERT INTO t (n) VALUES (0); SELECT id FROM t;' '1 2'
}

@test "a rollback gives no identity back, before a remount or after" {
  sql 'CREATE TABLE t (id INT IDENTITY, n INT); BEGIN; INSERT INTO t (n) VALUES (0); ROLLBACK;
       INSERT INTO t (n) VALUES (0); BEGIN; INSERT INTO t (n) VALUES (0); ROLLBACK;'
  remount
  query 'INSERT INTO t (n) VALUES (0); SELECT id FROM t;' '2 4'
}

@test "a new sequence owes nothing to one that was rolled back" {
  source_and_copy
  rejected streams/s/consume 'BEGIN CREATE SEQUENCE gone START = 500; SELECT gone.NEXTVAL / 0; END;' 'by zero'
  query 'CREATE SEQUENCE q; SELECT q.NEXTVAL;' 1
}

@test "a backup goes on after the values that were shown before it" {
  query 'CREATE SEQUENCE q; SELECT q.NEXTVAL;' 1
  "$FIRNFS" backup "$MNT" "$TMP/copy"
  is "$("$FIRNFS" sql "$TMP/copy" 'SELECT q.NEXTVAL' | tail -1)" 2
}

@test "a read-only mount refuses NEXTVAL, since it could not remember the value" {
  sql 'CREATE SEQUENCE q;'
  remount ro
  run "$FIRNFS" sql "$MNT" 'SELECT q.NEXTVAL'
  [[ $status != 0 && $output == *'read-only, so a sequence cannot give a value'* ]]
}

@test "the counters that a transaction has made and used are kept, although others committed before it" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a');"
  exec 5>streams/s/consume
  echo 'BEGIN CREATE SEQUENCE q; CREATE TABLE t (id INT AUTOINCREMENT, n INT); INSERT INTO t (n) SELECT q.NEXTVAL FROM s; END;' >&5
  sql "INSERT INTO copy VALUES (2, 'b');"
  exec 5>&-
  remount
  sql 'INSERT INTO t (n) SELECT q.NEXTVAL;'
  rows t '1,1 2,2'
}
