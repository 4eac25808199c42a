# Ordinary programs read and write row files.
load helper

filled() { source_and_copy && printf '1,a\n2,b\n3,c\n' >>tables/src/rows.csv && drain; }
drain() { echo 'INSERT INTO copy SELECT id, v FROM s WHERE FALSE;' >streams/s/consume; }
sized() { is "$1 $(stat -c %s "$1")" "$1 $(cat <"$1" | wc -c)"; }
edited() { rows src '1,a 2,B 3,c' && changes s '2,b,DELETE,true 2,B,INSERT,true'; }
edit_to() { printf 'ID,V\n1,a\n2,B\n3,c\n' >"$1"; }

@test "every readable file has its true size, through each kind of change" {
  filled
  sql "CREATE VIEW v AS SELECT v || v vv FROM src; CREATE TASK k AS SELECT 1;
       CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT * FROM src;"
  for change in "INSERT INTO src VALUES (4, 'é,\"')" "UPDATE src SET v = NULL WHERE id < 3" 'DELETE FROM src WHERE id = 1' \
    'ALTER TABLE src ADD COLUMN z TIMESTAMP_LTZ' "UPDATE src SET z = '2030-01-01'" 'ALTER TABLE src RENAME COLUMN z TO zone' \
    "ALTER ACCOUNT SET TIMEZONE = 'Asia/Kolkata'" 'BEGIN; DELETE FROM src; ROLLBACK' 'TRUNCATE src'; do
    sql "$change;"
    echo 'advance 1 minute' >ctl
    mapfile -t files < <(find tables/src views streams tasks dynamic_tables result.* -type f -perm -u=r ! -name 'follow.*')
    ((${#files[@]} > 30))
    for file in "${files[@]}"; do sized "$file"; done
  done
}

@test "DuckDB, shutil, tar and rsync read every row" {
  source_and_copy
  seq -f '%g,some text' 50000 >>tables/src/rows.csv
  cat tables/src/rows.csv >"$TMP/want"
  is "$(tools_python -c 'import duckdb; print(*duckdb.sql("SELECT count(*), sum(id) FROM \"tables/src/rows.csv\"").fetchone())')" '50000 1250025000'
  python3 -c 'import shutil, sys; shutil.copy(*sys.argv[1:])' tables/src/rows.csv "$TMP/shutil"
  rsync tables/src/rows.csv "$TMP/rsync"
  tar c tables/src/rows.csv | tar xO >"$TMP/tar"
  for copy in shutil rsync tar; do cmp "$TMP/want" "$TMP/$copy"; done
  is "$(tail -n 1 tables/src/rows.csv)" '50000,some text'
}

@test "fstat agrees with what its open reads, while the table changes" {
  filled
  python3 - <<'PY'
import os
with open("tables/src/rows.csv", "rb") as file:
    with open("tables/src/rows.csv", "a") as more:
        more.write("4,d\n")
    assert os.stat("tables/src/rows.csv").st_size == 21
    assert file.seek(0, os.SEEK_END) == len(os.pread(file.fileno(), 100, 0)) == 17
PY
}

@test "the size of an endless view can be cancelled, and listing or appending needs none" {
  filled
  sql 'CREATE VIEW endless AS SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000)) WHERE n < 0;'
  run timeout 0.3 stat views/endless/rows.csv
  is "$status" 124
  timeout 20 ls views/endless >/dev/null
}

@test "vim saves one changed row, with each way of making a backup" {
  for copy in auto yes no; do
    filled
    vim -Nes -u NONE -c "set backupcopy=$copy writebackup" -c '%s/2,b/2,B/' -c wq tables/src/rows.csv
    edited
    is "$(find tables/src -name '*~' -o -name '*.sw?')" ''
    sql 'DROP TABLE src; DROP TABLE copy; DROP STREAM s;'
  done
}

@test "sed -i, sort -o, rsync, Node and mv each make one replacement" {
  edit_to "$TMP/new.csv"
  file=tables/src/rows.csv
  for command in "sed -i s/2,b/2,B/ $file" "sed -i.bak s/2,b/2,B/ $file && grep -q 2,b $file.bak && rm $file.bak" \
    "sort -n -o $file $TMP/new.csv" "rsync -I $TMP/new.csv $file" "rsync -I --inplace $TMP/new.csv $file" \
    "node -e 'require(\"fs\").copyFileSync(\"$TMP/new.csv\", \"$file\")'" "cp $TMP/new.csv $file.tmp && mv $file.tmp $file"; do
    filled
    bash -ec "$command"
    edited
    sql 'DROP TABLE src; DROP TABLE copy; DROP STREAM s;'
  done
}

@test "a draft with a bad row replaces nothing, and is kept" {
  filled
  printf 'ID,V\n1,a\nx,b\n' >tables/src/rows.csv.tmp
  fails mv tables/src/rows.csv.tmp tables/src/rows.csv
  error_has "line 3.*'x'"
  rows src '1,a 2,b 3,c'
  remount
  is "$(body tables/src/rows.csv.tmp)" '1,a x,b'
}

@test "truncating to nothing empties a table, and what cannot be honoured says why" {
  filled
  fails truncate -s 7 tables/src/rows.csv
  error_has truncate
  fails dd of=tables/src/rows.csv bs=1 seek=7 conv=notrunc <<<X
  error_has 'offset|middle'
  fails dd of=tables/src/rows.csv bs=1 seek=700 conv=notrunc <<<4,d
  error_has 'offset|hole'
  rows src '1,a 2,b 3,c'
  truncate -s 0 tables/src/rows.csv
  rows src ''
}

# syncing FILE FLAGS TEXT...: writes and syncs each text, prints what each fsync said, and dies without closing.
syncing() {
  python3 - "$@" <<'PY' || true
import os, sys
file = os.open(sys.argv[1], os.O_WRONLY | getattr(os, sys.argv[2]))
for text in sys.argv[3:]:
    try:
        os.write(file, text.encode())
        os.fsync(file)
        print("synced", flush=True)
    except OSError:
        print("refused", flush=True)
os.kill(os.getpid(), 9)
PY
}

@test "what fsync acknowledged survives the writer, and half a record does not" {
  filled
  is "$(syncing tables/src/rows.csv O_APPEND $'4,d\n5,' $'e\n6,"f\n')" $'synced\nsynced'
  rows src '1,a 2,b 3,c 4,d 5,e'
  is "$(syncing tables/src/upsert.csv O_APPEND $'1,A\n2,')" synced
  rows src '1,A 2,b 3,c 4,d 5,e'
  is "$(syncing streams/s/consume O_TRUNC 'INSERT INTO copy SELECT id, v FROM s WHERE id > 3')" refused
  rows copy ''
  is "$(syncing streams/s/consume O_TRUNC 'INSERT INTO copy SELECT id, v FROM s WHERE id > 3;')" synced
  rows copy '4,d 5,e'
  changes s ''
  is "$(syncing tables/src/rows.csv O_TRUNC $'ID,V\n7,g\n' $'8,h\n')" $'synced\nsynced'
  rows src '7,g 8,h'
}

@test "a row that write accepted commits through a compatible change, and never into another column" {
  sql 'CREATE TABLE t (id INT, v VARCHAR(1), gone INT);'
  { echo 1,a,7 && sql 'ALTER TABLE t ADD COLUMN w INT DEFAULT 5; ALTER TABLE t ALTER v TYPE VARCHAR(9);'; } >>tables/t/rows.csv
  rows t 1,a,7,5
  { echo 2,b,7,8 && sql 'ALTER TABLE t DROP COLUMN w; ALTER TABLE t ADD COLUMN other INT;'; } >>tables/t/rows.csv
  query 'SELECT COUNT(other) FROM t;' 0
}

@test "every echo that exits 0 has its row, beside DDL" {
  sql 'CREATE TABLE t (id INT);'
  for i in {1..40}; do sql "ALTER TABLE t ADD COLUMN c$i INT;"; done 3>&- &
  for i in {1..400}; do echo "{\"id\": $i}" >>tables/t/rows.jsonl; done
  wait $!
  query 'SELECT COUNT(DISTINCT id) FROM t;' 400
}

@test "each refusal has its reason" {
  filled
  echo x >"$TMP/x.xlsx"
  for command in 'mkdir tables/x' "cp $TMP/x.xlsx tables/" 'mv tables/src tables/other' 'rmdir tables/src' 'rm tables/src/rows.csv' \
    'ln -s a tables/b' 'touch streams/x' 'mkfifo tables/src/pipe' "mv $TMP/x.xlsx tables/src/rows.csv"; do
    rejected sql 'SELEKT;' SELEKT
    fails bash -c "$command"
    grep -v SELEKT error || { echo "no reason: $command" && false; }
  done
  rows src '1,a 2,b 3,c'
}

@test "rewinddir sees new objects" {
  python3 - <<'PY'
import os
folder = os.open("tables", os.O_RDONLY)
assert os.listdir(folder) == []
with open("sql", "w") as sql:
    sql.write("CREATE TABLE t (n INT);")
assert os.listdir(folder) == ["t"]
PY
}
