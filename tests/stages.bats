load helper

inbox() { sql "CREATE TABLE t (id INT, v VARCHAR); CREATE STREAM s ON TABLE t; CREATE STAGE inbox ${1:-};"; }
listed() { sql "LIST $1;" && is "$(cut -d, -f1,2 result.csv | body -)" "$2"; }
pipe() { inbox "$@" && sql 'CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @inbox;'; }
settled() { echo settle >ctl && rows "$@"; }

@test "cp, mv, rsync, mkdir and rm work in a stage" {
  inbox
  mkdir -p "$TMP/from/deep" stages/inbox/kept
  echo 1,a >"$TMP/from/a.csv"
  seq 100000 >"$TMP/from/deep/big"
  touch -d 2020-02-02 "$TMP/from/a.csv"
  rsync -a "$TMP/from/" stages/inbox/synced/
  is "$(rsync -ai "$TMP/from/" stages/inbox/synced/ | grep -v '^\.d')" ''
  cp -rp "$TMP/from" stages/inbox/copied
  diff -r "$TMP/from" stages/inbox/copied
  is "$(date -r stages/inbox/copied/a.csv +%F)" 2020-02-02
  mv stages/inbox/copied/deep stages/inbox/kept/
  mv stages/inbox/copied/a.csv stages/inbox/b.csv
  echo 2,b >>stages/inbox/b.csv
  sed -i s/a/z/ stages/inbox/b.csv
  truncate -s 10 stages/inbox/kept/deep/big
  rm -r stages/inbox/synced stages/inbox/copied
  is "$(paste -sd' ' stages/inbox/b.csv)" '1,z 2,b'
  listed @inbox 'inbox/b.csv,8 inbox/kept/deep/big,10'
  mv stages/inbox/b.csv "$TMP/out.csv"
  query 'REMOVE @inbox/kept;' inbox/kept/deep/big,removed
  fails ln -s /etc/passwd stages/inbox/link
  fails mkdir stages/other
  fails rmdir stages/inbox
}

@test "a file counts once it is closed, and not if its writer is killed" {
  pipe
  exec 5>stages/inbox/slow.csv
  echo 1,a >&5
  settled t ''
  listed @inbox ''
  echo 2,b >&5
  exec 5>&-
  settled t '1,a 2,b'
  run bash -c 'exec >stages/inbox/killed.csv; echo 3,c; kill -9 $$'
  settled t '1,a 2,b'
  is "$(ls -A stages/inbox)" slow.csv
  touch stages/inbox/later.csv
  settled t '1,a 2,b'
  python3 - <<'PYTHON'
import os, subprocess
with open("stages/inbox/later.csv", "w") as file:
    child = subprocess.Popen(["sh", "-c", "echo 3,c; echo >&2; read more; echo 4,d"], stdout=file, stdin=-1, stderr=-1)
    child.stderr.readline()
os.system("echo settle >ctl")
child.communicate(b"\n")
PYTHON
  settled t '1,a 2,b 3,c 4,d'
}

@test "table and user stages, PUT and GET" {
  inbox
  cd "$TMP"
  echo 1,a >one.csv
  "$FIRNFS" sql "$MNT" "PUT file://one.csv @%t; PUT file://$TMP/o*.csv @~/mine AUTO_COMPRESS = FALSE; COPY INTO t PURGE = TRUE; GET @~/mine file://$TMP/got/;"
  cd "$MNT"
  rows t 1,a
  listed @%t ''
  cmp "$TMP/one.csv" "$TMP/got/one.csv"
  cmp "$TMP/one.csv" 'stages/~/mine/one.csv'
  echo 2,b >stages/%t/two.csv
  sql 'COPY INTO t;'
  rows t '1,a 2,b'
}

@test "a cloud URL needs a mapping, and no path leaves its stage" {
  mkdir -p "$TMP/bucket/in" "$TMP/secret"
  echo 1,a >"$TMP/bucket/in/a.csv"
  echo 2,b >"$TMP/secret/b.csv"
  ln -s "$TMP/secret" "$TMP/bucket/in/folder"
  ln -s "$TMP/secret/b.csv" "$TMP/bucket/in/link.csv"
  inbox "URL = 's3://bucket/in/' CREDENTIALS = (AWS_SECRET_KEY = 'hush')"
  rejected sql 'COPY INTO t FROM @inbox;' 'not mapped.*map=URL=FOLDER'
  fails grep hush schema.sql
  remount "map=s3://bucket=$TMP/bucket"
  sql 'COPY INTO t FROM @inbox; COPY INTO t FROM @inbox/folder/;'
  rows t 1,a
  is "$(ls stages/inbox)" a.csv
  rejected sql "COPY INTO t FROM @inbox FILES = ('../../secret/b.csv');" outside
  rejected sql "CREATE STAGE up URL = 's3://bucket/../secret';" outside
  rejected sql "CREATE STAGE loop URL = 'file://$MNT/tables';" 'inside the mount'
  ln -s "$MNT" "$TMP/around"
  rejected sql "CREATE STAGE loop URL = 'file://$TMP/around/tables';" 'inside the mount'
}

@test "COPY reads gzip, zstd, JSON and Parquet, and reports bad rows" {
  inbox
  echo 1,a | gzip >stages/inbox/a.csv.gz
  echo 2,b | zstd >stages/inbox/b.csv.zst
  printf '3,c\nx,d\n5\n' >stages/inbox/c.csv
  rejected sql 'COPY INTO t FROM @inbox;' "file 'inbox/c.csv', line 2: column ID.*'x'"
  rows t ''
  sql 'COPY INTO t FROM @inbox VALIDATION_MODE = RETURN_ERRORS;'
  is "$(jq -sc 'map(.LINE)' result.jsonl)" '[2,3]'
  sql 'COPY INTO t FROM @inbox ON_ERROR = SKIP_FILE;'
  rows t '1,a 2,b'
  sql 'COPY INTO t FROM @inbox ON_ERROR = CONTINUE; COPY INTO t FROM @inbox ON_ERROR = CONTINUE;'
  rows t '1,a 2,b 3,c'
  query "SELECT status, row_count FROM TABLE(INFORMATION_SCHEMA.COPY_HISTORY(TABLE_NAME => 't', START_TIME => '2000-01-01')) WHERE file_name = 'c.csv';" 'Load failed,0 Partially loaded,1'
  echo '[{"ID": 6, "v": "f"}, {"id": 7}]' >stages/inbox/d.json
  sql "COPY INTO t FROM @inbox PATTERN = '.*json' FILE_FORMAT = (TYPE = JSON STRIP_OUTER_ARRAY = TRUE) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;"
  rows t '1,a 2,b 3,c 6,f 7,'
  echo junk >stages/inbox/e.parquet
  rejected sql 'COPY INTO t FROM @inbox/e FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_SENSITIVE;' 'e.parquet.*Parquet'
}

@test "a key goes to the column of its very name before one that differs in case" {
  sql 'CREATE TABLE t ("id" INT, ID INT, "Name" VARCHAR); CREATE STAGE inbox FILE_FORMAT = (TYPE = JSON);'
  echo '{"ID": 2, "id": 1, "nAME": "a"}' >stages/inbox/a.json
  sql 'COPY INTO t FROM @inbox MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;
       COPY INTO t FROM @inbox MATCH_BY_COLUMN_NAME = CASE_SENSITIVE FORCE = TRUE;'
  rows t '1,2,a 1,2,'
}

@test "COPY refuses a file that it would misread" {
  inbox 'FILE_FORMAT = (PARSE_HEADER = TRUE)'
  printf 'id, v\n1,a\n' >stages/inbox/spaced
  printf 'id,v\r2,b\r' >stages/inbox/returns
  printf 'Report,\nid,v\n3,c\n' >stages/inbox/titled
  sql 'COPY INTO t FROM @inbox/spaced MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;'
  rejected sql 'COPY INTO t FROM @inbox/returns MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;' RECORD_DELIMITER
  rejected sql 'COPY INTO t FROM @inbox/titled MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;' "'Report', names no column"
  rows t 1,a
}

@test "every type comes back from each format" {
  sql "CREATE STAGE o; CREATE TABLE a AS SELECT 12345678901234567890.12 n, 1.5::FLOAT f, 'a,\"b\"\\n\\\\N é' s, '' e, NULL::INT z, TRUE b,
       '2020-02-29'::DATE d, '01:02:03.5'::TIME t, '2020-01-01 01:02:03.123456789'::TIMESTAMP_NTZ ts, TO_BINARY('00ff') x;"
  for format in "CSV FIELD_OPTIONALLY_ENCLOSED_BY = '\"'" 'CSV COMPRESSION = ZSTD EMPTY_FIELD_AS_NULL = FALSE' PARQUET; do
    sql "CREATE OR REPLACE FILE FORMAT f TYPE = $format; CREATE OR REPLACE TABLE b LIKE a; REMOVE @o;"
    if [[ $format == PARQUET ]]; then
      sql 'COPY INTO @o FROM a FILE_FORMAT = f HEADER = TRUE; COPY INTO b FROM @o FILE_FORMAT = f MATCH_BY_COLUMN_NAME = CASE_SENSITIVE;'
    else
      sql 'COPY INTO @o FROM a FILE_FORMAT = f; COPY INTO b FROM @o FILE_FORMAT = f;'
    fi
    diff tables/{a,b}/rows.csv
  done
}

@test "an unload's files and the stream's offset commit or roll back together" {
  inbox
  echo 1,a >>tables/t/rows.csv
  sql 'BEGIN; COPY INTO @inbox/x FROM (SELECT id FROM s); ROLLBACK;'
  listed @inbox ''
  changes s 1,a,INSERT,false
  echo 'COPY INTO @inbox/x FROM (SELECT id, v FROM s);' >streams/s/consume
  changes s ''
  is "$(zcat stages/inbox/x*)" 1,a
  echo 2,b >>tables/t/rows.csv
  rejected streams/s/consume 'COPY INTO @inbox/x FROM (SELECT id, v FROM s);' OVERWRITE
  changes s 2,b,INSERT,false
}

@test "a pipe loads what arrives, waits while paused, and catches up after a remount" {
  mkdir "$TMP/drop"
  echo 0,old >"$TMP/drop/old.csv"
  pipe "URL = 'file://$TMP/drop'"
  echo settle >ctl
  mkdir "$TMP/drop/day"
  echo 1,a >"$TMP/drop/day/a.csv"
  echo x,y >"$TMP/drop/bad.csv"
  settled t 1,a
  grep -q 'bad.csv.*Load failed' pipes/p/history.csv
  echo pause >pipes/p/ctl
  echo 2,b >"$TMP/drop/b.csv"
  settled t 1,a
  query "SELECT s:executionState::STRING, s:pendingFileCount FROM (SELECT PARSE_JSON(SYSTEM\$PIPE_STATUS('p')) s);" PAUSED,1
  sql 'ALTER PIPE p SET PIPE_EXECUTION_PAUSED = FALSE;'
  settled t '1,a 2,b'
  firnfs_unmount
  echo 3,fixed >"$TMP/drop/bad.csv"
  firnfs_mount
  settled t '1,a 2,b 3,fixed'
  query 'ALTER PIPE p REFRESH;' old.csv,SENT
  echo refresh >pipes/p/ctl
  settled t '1,a 2,b 3,fixed 0,old'
}

@test "a pipe whose table is gone says so, and goes on when it is back" {
  pipe
  sql 'DROP TABLE t;'
  echo 1,a >stages/inbox/a.csv
  echo settle >ctl
  grep -qx 'state: STOPPED_MISSING_TABLE' pipes/p/status
  sql 'UNDROP TABLE t;'
  settled t 1,a
}

@test "a dropped stage's files go, and privileges are needed" {
  inbox
  echo 1,a >stages/inbox/a.csv
  sql 'CREATE ROLE r; GRANT USAGE ON DATABASE main TO r; GRANT USAGE ON SCHEMA public TO r; GRANT READ ON STAGE inbox TO r;'
  query 'USE ROLE r; SELECT $2 FROM @inbox;' a
  rejected sql 'USE ROLE r; REMOVE @inbox;' WRITE
  sql 'DROP STAGE inbox;'
  echo settle >ctl
  is "$(find "$STORE" -name a.csv)" ''
}

@test "without its libraries, Parquet says what to install" {
  python3 -m venv --without-pip "$TMP/bare"
  FIRNFS_PYTHON=$TMP/bare/bin/python remount
  inbox
  rejected sql 'COPY INTO @inbox FROM (SELECT 1) FILE_FORMAT = (TYPE = PARQUET);' 'pyarrow.*install'
}

@test "COPY reads what pzstd, zstd --long, each zlib level and a padded gzip write" {
  inbox
  echo 1,a | pzstd -q -c >stages/inbox/a.zst
  echo 2,b | zstd -q --long=31 -c >stages/inbox/b.zst
  { echo 3,c | gzip && head -c 512 /dev/zero; } >stages/inbox/c.gz
  for level in {0..9}; do
    python3 -c "import sys, zlib; sys.stdout.buffer.write(zlib.compress(b'4,d\n', $level))" >"stages/inbox/$level.deflate"
  done
  query 'COPY INTO t FROM @inbox; SELECT COUNT(*), SUM(id) FROM t;' 13,46
}

@test "Parquet's INT96 dates do not wrap, and a damaged page is refused" {
  sql 'CREATE TABLE t (at TIMESTAMP_NTZ, v VARCHAR); CREATE STAGE inbox FILE_FORMAT = (TYPE = PARQUET);'
  tools_python - <<'PY'
import datetime, pyarrow as pa, pyarrow.parquet as pq
times = pa.array([datetime.datetime(1500, 1, 2), datetime.datetime(9999, 12, 31, 1, 2, 3, 456000), None], pa.timestamp("us"))
pq.write_table(pa.table({"at": times}), "stages/inbox/old.parquet", use_deprecated_int96_timestamps=True)
sink = pa.BufferOutputStream()
pq.write_table(pa.table({"v": ["sound"]}), sink, compression="none", write_page_checksum=True, write_statistics=False)
open("stages/inbox/bad.parquet", "wb").write(sink.getvalue().to_pybytes().replace(b"sound", b"wound"))
PY
  sql 'COPY INTO t FROM @inbox/old MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;'
  rows t '1500-01-02 00:00:00.000, 9999-12-31 01:02:03.456, \N,'
  rejected sql 'COPY INTO t FROM @inbox/bad MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;' 'bad.parquet.*(CRC|checksum)'
}

watched() { mkdir "$TMP/drop" && pipe "URL = 'file://$TMP/drop'"; }

@test "a pipe loads a download once, whatever it was called while it arrived" {
  watched
  echo 1,a >"$TMP/drop/a.csv.part"
  settled t ''
  mv "$TMP/drop/a.csv"{.part,}
  echo 2,b >"$TMP/drop/b.unheard-of"
  settled t '1,a 2,b'
  mv "$TMP/drop/b".{unheard-of,csv}
  settled t '1,a 2,b'
}

@test "a pipe hears of a link, a new folder, and files that overflow inotify's queue" {
  watched
  echo 1,a >"$TMP/a.csv"
  ln "$TMP/a.csv" "$TMP/drop/"
  eventually rows t 1,a
  rm -r "$TMP/drop" && mkdir "$TMP/drop"
  echo 2,b >"$TMP/drop/b.csv"
  eventually rows t '1,a 2,b'
  daemon=$(daemon_pid)
  kill -STOP "$daemon"
  (cd "$TMP/drop" && seq -f %g.part "$(cat /proc/sys/fs/inotify/max_queued_events)" | xargs touch && echo 3,c >c.csv)
  kill -CONT "$daemon"
  eventually rows t '1,a 2,b 3,c'
}

@test "INFER_SCHEMA finds the columns of CSV and JSON files" {
  sql "CREATE STAGE inbox; CREATE FILE FORMAT c PARSE_HEADER = TRUE; CREATE FILE FORMAT j TYPE = JSON;"
  printf '\xef\xbb\xbfid,price,day\r\n1,2.5,2026-01-01\r\n' >stages/inbox/a.csv
  printf 'id,price,note\n100,,007\n' >stages/inbox/b.csv
  printf '{"a": 1, "b": [1]}\n{"a": 1e0, "c": "x"}\n' >stages/inbox/c.json
  infer() { echo "SELECT column_name, REPLACE(type, ', ', '.') FROM TABLE(INFER_SCHEMA(LOCATION => '@inbox', $1)) ORDER BY order_id;"; }
  query "$(infer "FILE_FORMAT => 'c', FILES => ('a.csv', 'b.csv')")" 'id,NUMBER(3.0) price,NUMBER(2.1) day,DATE note,TEXT'
  query "$(infer "FILE_FORMAT => 'j', FILES => 'c.json', IGNORE_CASE => TRUE")" 'A,REAL B,VARIANT C,TEXT'
  rejected sql "$(infer "FILE_FORMAT => 'j'")" "file 'inbox/a.csv'"
}
