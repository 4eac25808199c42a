load helper

restore() {
  firnfs_unmount
  rm -r "$STORE" && mkdir "$STORE"
  if [[ $1 == *.tar.gz ]]; then tar xzf "$1" -C "$STORE"; else gunzip -c "$1" >"$STORE/firn.db"; fi
  "$FIRNFS" check "$STORE"
  firnfs_mount "clock=manual,map=s3://lake=$TMP/lake${2:-}"
}

@test "a store of every released format opens whole, and its pipeline carries on" {
  for released in "$ROOT"/tests/stores/format-*.gz; do
    restore "$released"
    rows src '1,123456789012345678901234567890.12,0.5,é,true,2026-01-31,10:00:00,2026-01-31 10:00:00.000 +0530,CAFE,"{""a"":[1,null]}" 2,,,changed,,,,,,'
    changes s '2,,,,,,,,,,DELETE,true 2,,,changed,,,,,,,INSERT,true'
    query 'SELECT id FROM src AT(VERSION => 4);' 1
    query 'SELECT * FROM ids ORDER BY id;' '1 2'
    echo 'advance 1 minute' >ctl
    is "$(states mover)" SUCCEEDED
    query 'SELECT COUNT(DISTINCT n), SUM(id) FROM copy;' 3,5
    changes s ''
    query 'SHOW GRANTS TO ROLE reader; SELECT "privilege", "name" FROM TABLE(RESULT_SCAN(-1));' SELECT,MAIN.PUBLIC.SRC
    "$FIRNFS" check "$STORE"
  done
}

@test "an older format mounts read-only without being upgraded" {
  restore "$ROOT/tests/stores/format-1.db.gz" ,ro
  is "$(cat tables/src/count)" 2
  is "$(ls -A dynamic_tables)" ''
  firnfs_unmount
  gunzip -c "$ROOT/tests/stores/format-1.db.gz" | cmp - "$STORE/firn.db"
}

@test "a converted database is private, and the copy of a killed read-only mount goes with the next" {
  umask 022
  restore "$ROOT/tests/stores/format-1.db.gz"
  is "$(find "$STORE" -perm /077)" ''
  restore "$ROOT/tests/stores/format-1.db.gz" ,ro
  local daemon copy
  daemon=$(daemon_pid)
  copy=$(find "/proc/$daemon/fd" -lname '/var/tmp/*/firn.db' -printf '%l' -quit)
  "$FIRNFS" check "$STORE"
  test -f "$copy"
  kill -9 "$daemon"
  eventually flock -n "${copy%/*}" true
  "$FIRNFS" check "$STORE"
  test ! -e "${copy%/*}"
  cd / && fusermount3 -uz "$MNT"
}

@test "the objects that format 2 added carry on" {
  restore "$ROOT/tests/stores/format-2.tar.gz"
  echo 9 >stages/inbox/b.csv
  sql 'INSERT INTO src (id) VALUES (3); ALTER STAGE inbox REFRESH;'
  echo 'advance 1 minute' >ctl
  changes on_total '2,3,DELETE,true 3,6,INSERT,true'
  query "SELECT refresh_action, reinit_reason FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 1));" \
    'REINITIALIZE,firnfs was upgraded'
  changes on_view 3,INSERT,false
  rows loaded '7 9'
  rows ice 8
  query 'SELECT n FROM on_outside;' 9
  query 'SELECT relative_path FROM on_stage;' 'a_0_0_0.csv b.csv'
  query 'SELECT value::STRING, twice(counter.NEXTVAL) FROM events;' kept,10
  sql 'INSERT INTO src (id) VALUES (4); ALTER DYNAMIC TABLE total REFRESH;'
  changes on_total '2,3,DELETE,true 4,10,INSERT,true'
}

@test "a table that format 6 parked comes back with its history" {
  restore "$ROOT/tests/stores/format-6.tar.gz"
  sql 'UNDROP TABLE gone;'
  rows gone 1,0.5,é,CAFE
  changes on_gone 2,,,,DELETE,false
}

@test "a feed of format 6 goes on where it was" {
  restore "$ROOT/tests/stores/format-6.tar.gz"
  echo 'c;3' >>tables/fed/feeds/f/rows.csv
  rows fed '1,a 3,c'
  is "$(cat tables/fed/feeds/f/{lines,bytes} | paste -sd' ') $(jq -r .text tables/fed/feeds/f/rejected.jsonl)" '4 17 b;x'
  query "SELECT file FROM TABLE(VALIDATE(fed, JOB_ID => '$(body tables/copy_id/rows.csv)'));" mixed/m
}

@test "the types, policies, alerts, materialized views and segments of format 6 carry on" {
  restore "$ROOT/tests/stores/format-6.tar.gz"
  rows typed 'Word,*,1.5e70,[1],00000000-0000-4000-8000-00000000000a,4'
  query "SELECT twice, SYSTEM\$GET_TAG('pii', 'typed', 'table') FROM typed WHERE word = 'WORD';" 8,some
  echo 'advance 1 hour' >ctl
  query 'SELECT n FROM alarm_total;' 2
  is "$(jq -r .STATE alerts/hourly/history.jsonl | grep -c TRIGGERED)" 2
  query "SELECT COUNT(*), SUM(n), MIN(s), MAX(f) FROM bulk;" 4999,12497492,new,1249.75
}

@test "a clone of format 6 goes on sharing" {
  restore "$ROOT/tests/stores/format-6.tar.gz"
  sql 'DELETE FROM bulk WHERE n = 12;'
  query "SELECT n, s = 'source', extra FROM bulk_clone WHERE n BETWEEN 10 AND 12 ORDER BY n;" '10,false, 12,false,'
}

@test "a table that an older format had dropped keeps its retention time" {
  restore "$ROOT/tests/stores/format-6.tar.gz"
  sql 'ALTER ACCOUNT SET DATA_RETENTION_TIME_IN_DAYS = 0;'
  echo vacuum >ctl
  sql 'UNDROP TABLE gone;'
}

in_kept() { query "USE SCHEMA kept; $1" "$2"; }
kept_rows() { is "$(tail -n +2 "${1/\///kept.}.csv" | cut -d, -f"${3:-1-}" | sort | paste -sd' ')" "$2"; }

# What the definitions of fill-6.sql gave in the version that wrote them.
definitions_keep_their_meaning() {
  kept_rows views/calls/rows '101,getbit(,1 107,getbit(,7'
  kept_rows views/table_call/rows 101
  kept_rows views/materialized/rows '102 108'
  kept_rows views/listed/rows MAIN,1, 1,4,6-
  kept_rows views/renamed/rows MAIN,SYSADMIN,,1
  kept_rows views/with_using/rows '2,1,3,4 2,7,3,4'
  kept_rows views/with_natural/rows '2,1,3,4 2,7,3,4'
  kept_rows views/reaching_back/rows ',6 1,4'
  kept_rows streams/on_calls/changes '107,getbit(,7,INSERT' 1-4
  kept_rows streams/on_using/changes 2,7,3,4,INSERT 1-5
  # The rows of a RIGHT JOIN after a comma are put right, so its stream cannot go on.
  kept_rows views/with_right/rows '2,1,3,4 2,7,3,4 5,1,,6 5,7,,6'
  grep -qx 'stale: true' streams/kept.on_right/status
  grep -q 'DEFAULT KEPT.GETBIT(1, 1)' tables/kept.getbit/schema.sql
}

@test "the definitions of format 6 keep their meaning, across a restart too" {
  restore "$ROOT/tests/stores/format-6.tar.gz"
  definitions_keep_their_meaning
  remount
  definitions_keep_their_meaning
  in_kept 'SELECT n, outer_call() FROM masked;' 104,201
  in_kept 'CALL list();' 1,NO
  in_kept 'ALTER DYNAMIC TABLE refreshed REFRESH; SELECT "GETBIT(X, 2)" FROM refreshed ORDER BY 1;' '103 109'
  in_kept 'CALL fill();' 106
  sql 'USE SCHEMA kept; EXECUTE TASK job; EXECUTE ALERT alarm; ALTER PIPE piped REFRESH;'
  echo settle >ctl
  in_kept 'SELECT DISTINCT n, computed - m FROM getbit;' 102,100
  in_kept 'SELECT m FROM getbit ORDER BY m;' '104 105 107 108 109'
}

@test "the definitions of format 6 keep their meaning in a read-only mount" {
  restore "$ROOT/tests/stores/format-6.tar.gz" ,ro
  definitions_keep_their_meaning
}

@test "what format 7 keeps of feeds, streams, dropped tables and pipes carries on" {
  restore "$ROOT/tests/stores/format-7.tar.gz"
  query 'SELECT * FROM bits;' 1,100
  sql 'ALTER TABLE narrow ADD COLUMN extra INT;'
  echo 2,b >>tables/narrow/feeds/f/rows.csv
  rows narrow '1,a, 2,b,'
  query 'ALTER PIPE trimming REFRESH; SELECT n FROM other;' 3
  query 'SELECT n FROM on_both ORDER BY n;' '-3 1'
  sql 'ALTER TABLE one SWAP WITH other;'
  rejected sql 'SELECT n FROM on_both;' 'stand for other tables'
  echo vacuum >ctl
  sql 'UNDROP TABLE lasting.dropped;'
}

histories_are_whole() { "$FIRNFS" sql "$MNT" <"$ROOT/tests/stores/histories-show.sql" | diff "$ROOT/tests/stores/histories.out" -; }

@test "the histories of format 6 come through whole, and a failed graph can be retried" {
  restore "$ROOT/tests/stores/histories-6.tar.gz"
  histories_are_whole
  sql 'DELETE FROM divisor WHERE n = 0; EXECUTE TASK root RETRY LAST;'
  echo settle >ctl
  is "$(states root), $(states child)" 'SUCCEEDED SUCCEEDED, SUCCEEDED FAILED FAILED SUCCEEDED'
  query 'COPY INTO loaded FROM @inbox/good.csv; SELECT COUNT(*) FROM loaded;' 5
}

@test "the histories of format 6 are whole in a read-only mount" {
  restore "$ROOT/tests/stores/histories-6.tar.gz" ,ro
  histories_are_whole
}

@test "a grant that was passed on in format 6 goes with the one that it came from" {
  restore "$ROOT/tests/stores/histories-6.tar.gz"
  rejected sql 'REVOKE SELECT ON divisor FROM ROLE lender;' 'add CASCADE'
  query 'REVOKE SELECT ON divisor FROM ROLE lender CASCADE; SHOW GRANTS TO ROLE borrower;' ''
}

@test "a kill, a loss of power or a full disk during a conversion leaves the old store or the whole new one" {
  python3 "$ROOT/tests/torture/conversion.py" "$FIRNFS" --short
}
