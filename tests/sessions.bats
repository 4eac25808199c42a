load helper

@test "a session's tree is inside its transaction, which rmdir and unmount roll back" {
  source_and_copy
  begin a 'CREATE TEMPORARY TABLE mine (n INT);'
  echo 1,a >>sessions/a/tables/src/rows.csv
  is "$(cat sessions/a/tables/src/count tables/src/count sessions/a/tables/mine/count)" $'1\n0\n0'
  [ ! -e tables/mine ]
  rmdir sessions/a
  begin b
  echo 2,b >>sessions/b/tables/src/rows.csv
  remount
  rows src ''
  is "$(ls sessions)" ''
}

@test "the loser of a race for a stream can only roll back" {
  source_and_copy
  echo 1,a >>tables/src/rows.csv
  begin a
  cat sessions/a/streams/s/changes.csv >/dev/null
  echo advance >streams/s/ctl
  echo 1,a >>sessions/a/tables/copy/rows.csv
  fails tee sessions/a/streams/s/ctl <<<advance
  error_has 'another consumer' sessions/a
  fails tee -a sessions/a/tables/copy/rows.csv <<<2,b
  fails tee sessions/a/sql <<<'COMMIT;'
  rows copy ''
}

@test "a writer waits for the lock, up to LOCK_TIMEOUT, and an idle transaction gives it up" {
  source_and_copy
  begin a 'ALTER SESSION SET TRANSACTION_IDLE_TIMEOUT_IN_SECONDS = 600;'
  echo 1,a >>sessions/a/tables/src/upsert.csv
  rejected sql "ALTER SESSION SET LOCK_TIMEOUT = 0; DELETE FROM src;" 'timed out waiting for a lock'
  echo 'advance 10 minutes' >ctl
  echo 3,c >>tables/src/upsert.csv
  fails tee sessions/a/sql <<<'COMMIT;'
  error_has idle sessions/a
  rows src 3,c
}

@test "rmdir cancels a session's write that waits for another session" {
  source_and_copy
  begin holder
  echo 1,a >>sessions/holder/tables/src/upsert.csv
  mkdir sessions/queued
  tee -a sessions/queued/tables/src/upsert.csv <<<2,b >/dev/null 2>&1 3>&- &
  writer=$!
  eventually in_progress 'loading tables/src'
  timeout 20 rmdir sessions/queued
  fails wait "$writer"
  echo 'COMMIT;' >sessions/holder/sql
  rows src 1,a
}

# consumer NAME: one round of an exactly-once step. It is killed after a seeded number of milliseconds.
consumer() {
  timeout -s KILL "0.$(printf %03d $((RANDOM % 150 + 5)))" bash -c '
    mkdir "$0" && cd "$0" && echo "BEGIN;" >sql &&
      awk -F, "NR > 1 { print \$1 \",\" toupper(\$2) }" streams/s/changes.csv >>tables/copy/rows.csv &&
      echo advance >streams/s/ctl && echo "COMMIT;" >sql' "sessions/$1" || true
  rmdir "sessions/$1" || true
}

@test "eight competing shell consumers, killed at random, deliver every row exactly once" {
  source_and_copy
  workers=()
  for worker in 1 2 3 4 5 6 7 8; do
    (
      RANDOM=$worker
      for round in $(seq 25); do
        echo "$((worker * 100 + round)),x" >>tables/src/rows.csv
        consumer "$worker-$round"
      done
    ) 2>/dev/null 3>&- &
    workers+=($!)
  done
  wait "${workers[@]}"
  echo 'INSERT INTO copy SELECT id, v FROM s;' >streams/s/consume
  query "SELECT COUNT(*), COUNT(DISTINCT id), COUNT_IF(v = 'X') > 0 FROM copy;" 200,200,true
}

@test "a consumer in a session gets its turn beside busy writers to consume" {
  source_and_copy
  for writer in 1 2 3; do
    for ((id = writer; ; id += 3)); do
      [[ ! -e $TMP/stop ]] || break
      echo "$id,x" >>tables/src/rows.csv
      cat <<<'INSERT INTO copy SELECT id, v FROM s;' >streams/s/consume 2>/dev/null || true
    done 3>&- &
    writers+=($!)
  done
  mkdir sessions/slow
  turn() {
    echo 'ROLLBACK; BEGIN; SELECT COUNT(*) FROM s;' >sessions/slow/sql
    seq 3000 | sort >/dev/null
    cat <<<'INSERT INTO copy SELECT id, v FROM s; COMMIT;' >sessions/slow/sql
  }
  for ((tries = 1; tries <= 20; tries++)); do if turn 2>/dev/null; then break; fi; done
  touch "$TMP/stop"
  wait "${writers[@]}"
  ((tries <= 20))
  sql 'INSERT INTO copy SELECT id, v FROM s;'
  query 'SELECT COUNT(*) = COUNT(DISTINCT id) AND COUNT(*) = (SELECT COUNT(*) FROM src) FROM copy;' true
}

@test "an ALTER ACCOUNT that fails or is rolled back changes nothing" {
  zone() { query 'SELECT TO_CHAR(0::TIMESTAMP_LTZ, $$TZH$$);' "$1"; }
  sql "ALTER ACCOUNT SET TIMEZONE = 'Asia/Tokyo';"
  rejected sql "ALTER ACCOUNT SET TIMEZONE = 'Europe/Paris' LOCK_TIMEOUT = 'soon';" LOCK_TIMEOUT
  zone +09
  remount
  zone +09
}
