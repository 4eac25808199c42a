load helper

@test "a store of every released format opens whole, and its pipeline carries on" {
  for released in "$ROOT"/tests/stores/format-*.db.gz; do
    firnfs_unmount
    rm -r "$STORE" && mkdir "$STORE"
    gunzip -c "$released" >"$STORE/firn.db"
    firnfs_mount
    rows src '1,123456789012345678901234567890.12,0.5,é,true,2026-01-31,10:00:00,2026-01-31 10:00:00.000 +0530,CAFE,"{""a"":[1,null]}" 2,,,changed,,,,,,'
    changes s '2,,,,,,,,,,DELETE,true 2,,,changed,,,,,,,INSERT,true'
    query 'SELECT id FROM src AT(VERSION => 4);' 1
    query 'SELECT * FROM ids ORDER BY id;' '1 2'
    echo 'advance 1 minute' >ctl
    is "$(states mover)" SUCCEEDED
    query 'SELECT COUNT(DISTINCT n), SUM(id) FROM copy;' 3,5
    changes s ''
    query 'SHOW GRANTS TO ROLE reader; SELECT "privilege", "name" FROM TABLE(RESULT_SCAN(-1));' SELECT,MAIN.PUBLIC.SRC
  done
}
