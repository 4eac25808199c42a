load helper

PAGE=8192
QUESTION='SELECT COUNT(*), SUM(HASH(i, s)) FROM t'

# Rows, and the free pages of a table that is gone.
fill() {
  sql "CREATE TABLE t AS SELECT SEQ8() i, MD5(SEQ8()) s FROM TABLE(GENERATOR(ROWCOUNT => 5000));
       DELETE FROM t WHERE i = 7; $QUESTION;"
  right=$(tail -n 1 result.csv)
  echo settle >ctl
  in_store 'CREATE TABLE gone AS SELECT zeroblob(50000); DROP TABLE gone'
  sql 'CREATE TABLE last (n INT);'
}

copy() { rm -rf "$TMP/bad" && cp -r "${1:-$STORE}" "$TMP/bad"; }

# flip FILE BIT: in the copy.
flip() {
  local byte
  byte=$(od -An -tu1 -j $(($2 / 8)) -N1 "$TMP/bad/$1")
  printf '%b' "\\0$(printf %o $((byte ^ 1 << $2 % 8)))" | dd of="$TMP/bad/$1" bs=1 seek=$(($2 / 8)) conv=notrunc status=none
}

any_bit() { bit=$(((RANDOM << 15 | RANDOM) % ($(stat -c %s "$TMP/bad/$1") * 8))); }

# The copy gives the right answer, or says what is wrong.
never_wrong() {
  run "$FIRNFS" sql "$TMP/bad" "$QUESTION"
  if ((status)); then [[ $output =~ damaged|newer ]]; else [[ ${lines[-1]} == "$right" ]]; fi || { echo "$output" && false; }
}

@test "a flipped bit in the database is found by check, and gives no wrong answer" {
  fill
  firnfs_unmount
  RANDOM=1
  for _ in {1..20}; do
    copy && any_bit firn.db && flip firn.db "$bit"
    fails "$FIRNFS" check "$TMP/bad"
    never_wrong
  done
}

@test "a read that meets a damaged page of a table names the table" {
  python3 "$ROOT/tests/torture/flips.py" "$FIRNFS"
}

@test "no bit of the page size, the reserved bytes or the format turns checking off" {
  fill
  firnfs_unmount
  for bit in {128..135} {160..167} {504..511}; do
    copy && flip firn.db "$bit"
    fails "$FIRNFS" sql "$TMP/bad" 'SELECT 1'
  done
}

@test "check names a damaged page that is free, and one that is in the wrong place" {
  fill
  firnfs_unmount
  word() { od -An -tu4 --endian=big -j "$1" -N4 "$STORE/firn.db"; }
  free=$(($(word $((($(word 32) - 1) * PAGE + 8))))) # the first leaf of the first trunk
  copy && flip firn.db $(((free - 1) * PAGE * 8))
  run "$FIRNFS" check "$TMP/bad"
  [[ $status == 1 && $output == *"page $free of firn.db is damaged"* ]]
  copy && dd if="$STORE/firn.db" of="$TMP/bad/firn.db" bs=$PAGE skip=2 seek=$((free - 1)) count=1 conv=notrunc status=none
  run "$FIRNFS" check "$TMP/bad"
  [[ $status == 1 && $output == *"page $free of firn.db is damaged"* ]]
}

@test "a flipped bit in the log that a crash left loses no commit in silence" {
  fill
  cp -r "$STORE" "$TMP/crashed"
  RANDOM=2
  for _ in {1..15}; do
    copy "$TMP/crashed" && any_bit firn.db-wal && flip firn.db-wal "$bit"
    never_wrong
  done
  copy "$TMP/crashed" && flip firn.db-wal $(($(stat -c %s "$TMP/bad/firn.db-wal") * 4))
  before=$(cksum "$TMP"/bad/firn.db{,-wal})
  run "$FIRNFS" sql "$TMP/bad" 'SELECT 1'
  [[ $status == 1 && $output == *'of its last commits cannot be read'* ]]
  fails "$FIRNFS" check "$TMP/bad"
  is "$(cksum "$TMP"/bad/firn.db{,-wal})" "$before"
  rm "$TMP/bad/watermark"
  "$FIRNFS" sql "$TMP/bad" 'SELECT 1'
}

@test "a page that is damaged in the log of a mounted store fails the read that meets it" {
  sql "CREATE TABLE t (s VARCHAR); INSERT INTO t VALUES ('a needle');"
  at=$(grep -abo 'a needle' "$STORE/firn.db-wal" | cut -d: -f1)
  ln -s "$STORE" "$TMP/bad"
  for byte in $at; do flip firn.db-wal $((byte * 8)); done
  run "$FIRNFS" check "$STORE"
  [[ $status == 1 && $output == *damaged* ]]
  fails cat tables/t/rows.csv
  for byte in $at; do flip firn.db-wal $((byte * 8)); done
  rows t 'a needle'
}

@test "a backup has checksums, and so has a store after vacuum" {
  fill
  echo vacuum >ctl
  "$FIRNFS" backup "$MNT" "$TMP/backup"
  firnfs_unmount
  for store in "$STORE" "$TMP/backup"; do
    "$FIRNFS" check "$store"
    copy "$store" && flip firn.db $(($(stat -c %s "$store/firn.db") * 8 - 1000))
    run "$FIRNFS" check "$TMP/bad"
    [[ $status == 1 && $output == *'of firn.db is damaged'* ]]
  done
}
