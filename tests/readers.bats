# Row files, feeds and COPY share one reader, so they agree on a file where their options do.
load helper

BY_NAME='MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE'

# table COLUMNS OPTIONS BYTES: the empty table t, and the file that printf makes, in its stage.
table() {
  sql "CREATE OR REPLACE TABLE t ($1) STAGE_FILE_FORMAT = ($2);"
  # shellcheck disable=SC2059
  printf "$3" >"$TMP/f"
  cp "$TMP/f" stages/%t/f
}

# each_gives FORMAT COPY_OPTIONS SELECT ROWS: a row file, a feed and COPY each load the file as these rows.
each_gives() {
  mkdir tables/t/feeds/f
  for file in "rows.$1" "feeds/f/rows.$1"; do
    cat "$TMP/f" >>"tables/t/$file"
    query "SELECT $3 FROM t;" "$4"
    sql 'DELETE FROM t;'
  done
  query "COPY INTO t $2; SELECT $3 FROM t;" "$4"
}

# both_refuse FORMAT COPY_OPTIONS PATTERN: neither a row file nor COPY loads any of it.
both_refuse() {
  fails tee -a "tables/t/rows.$1" <"$TMP/f"
  error_has "$3"
  rejected sql "COPY INTO t $2;" "$3"
  rows t ''
}

@test "a long numeral of JSON keeps its digits" {
  table 'n NUMBER(38, 18)' 'TYPE = JSON' '{"n": 12345678901234567890.12345678901234567890}\n'
  each_gives jsonl "$BY_NAME" n 12345678901234567890.123456789012345679
}

@test "a key of JSON may be bare" {
  table 'n INT, v VARIANT' 'TYPE = JSON' '{n: 1, v: {a: 2}}\n'
  each_gives jsonl "$BY_NAME" 'n, v:a' 1,2
}

@test "an empty object is a value of a table of one VARIANT" {
  table 'v VARIANT' 'TYPE = JSON' '{}\n'
  each_gives jsonl '' v '{}'
}

@test "NULL_IF is for a field as it is written, so an escaped one is text" {
  table 'n INT, v VARCHAR' "ESCAPE_UNENCLOSED_FIELD = '^' NULL_IF = ('^N')" '1,^N\n2,^^N\n'
  each_gives csv '' 'n, v' '1, 2,^N'
}

@test "a byte-order mark may stand between two values of JSON, as after cat" {
  table 'n INT, v VARCHAR' 'TYPE = JSON' '{"n": 1}\n\xef\xbb\xbf{"n": 2}\n'
  each_gives jsonl "$BY_NAME" n '1 2'
}

@test "an array of JSON that is cut short between two elements is refused" {
  table 'n INT, v VARCHAR' 'TYPE = JSON STRIP_OUTER_ARRAY = TRUE' '[{"n": 1},\n{"n": 2},\n'
  both_refuse jsonl "$BY_NAME" 'outer array never ends'
  fails cp "$TMP/f" tables/new.json
}

@test "SKIP_HEADER does not drop a whole file that has no line feed" {
  table 'n INT, v VARCHAR' "RECORD_DELIMITER = '~' SKIP_HEADER = 1" 'n,v~1,a~2,b~'
  both_refuse csv '' 'SKIP_HEADER counts lines'
}

@test "lines that end with a carriage return do not pass for one field" {
  table 'v VARCHAR' "ESCAPE_UNENCLOSED_FIELD = '^'" 'a\rb\r'
  both_refuse csv '' 'carriage return alone'
}

@test "an upsert goes to every row whose key is equal to its own, and keeps what it leaves out" {
  sql "CREATE TABLE t (k VARCHAR COLLATE 'en-ci' PRIMARY KEY, n INT, v VARCHAR DEFAULT 'new');
       INSERT INTO t VALUES ('a', 1, 'x'), ('b', 2, 'y'), ('A', 3, 'z');"
  printf 'k,n\nc,5\nA,4\n' >tables/t/upsert.csv
  rows t 'A,4,x b,2,y A,4,z c,5,new'
}

@test "an upsert of several windows finds equal keys in each, in whatever order the table has them" {
  sql "CREATE TABLE t (k VARCHAR COLLATE 'en-ci' PRIMARY KEY, n INT, kept INT);
       INSERT INTO t VALUES ('k70000', 0, 1), ('k65537', 0, 2), ('other', 0, 3), ('k65536', 0, 4), ('k1', 0, 5), ('K70000', 0, 6);"
  { echo k,n && seq 70000 | sed 's/.*/K&,&/'; } >tables/t/upsert.csv
  query 'SELECT k, n FROM t WHERE kept > 0 ORDER BY kept;' 'K70000,70000 K65537,65537 other,0 K65536,65536 K1,1 K70000,70000'
  is "$(cat tables/t/count)" 70002
}
