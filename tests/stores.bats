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

@test "a table that format 3 parked comes back with its history" {
  restore "$ROOT/tests/stores/format-3.tar.gz"
  sql 'UNDROP TABLE gone;'
  rows gone 1,0.5,é,CAFE
  changes on_gone 2,,,,DELETE,false
}

@test "a feed of format 4 goes on where it was" {
  restore "$ROOT/tests/stores/format-4.tar.gz"
  echo 'c;3' >>tables/fed/feeds/f/rows.csv
  rows fed '1,a 3,c'
  is "$(cat tables/fed/feeds/f/{lines,bytes} | paste -sd' ') $(jq -r .text tables/fed/feeds/f/rejected.jsonl)" '4 17 b;x'
  query "SELECT file FROM TABLE(VALIDATE(fed, JOB_ID => '00000000-0014-70f4-8068-ab6064bfc674'));" mixed/m
}

@test "the types, policies, alerts, materialized views and segments of format 5 carry on" {
  restore "$ROOT/tests/stores/format-5.tar.gz"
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
  restore "$ROOT/tests/stores/format-3.tar.gz"
  sql 'ALTER ACCOUNT SET DATA_RETENTION_TIME_IN_DAYS = 0;'
  echo vacuum >ctl
  sql 'UNDROP TABLE gone;'
}
