# What a script can rely on: its exit statuses, its own results, and files that act as its programs expect.
load helper

@test "a draft that is renamed to upsert.* or apply.* is loaded as that, and a bad one is kept" {
  source_and_copy
  printf '1,a\n2,b\n' >>tables/src/rows.csv
  cp streams/s/changes.jsonl tables/copy/apply.tmp
  mv tables/copy/apply.tmp tables/copy/apply.jsonl
  rows copy '1,a 2,b'
  tools_python -c "import duckdb; duckdb.sql(\"COPY (FROM (VALUES (2, 'B'), (3, 'c')) t(id, v)) TO 'tables/copy/upsert.csv'\")"
  rows copy '1,a 2,B 3,c'
  : >tables/copy/empty.tmp
  mv tables/copy/empty.tmp tables/copy/upsert.csv
  printf '4,d\nx,e\n' >tables/copy/bad.tmp
  fails mv tables/copy/bad.tmp tables/copy/upsert.csv
  error_has 'line 2'
  rows copy '1,a 2,B 3,c'
  is "$(echo tables/copy/*tmp*)" tables/copy/bad.tmp
}

@test "a staged file can be mapped, and what is written through the map is kept" {
  sql 'CREATE STAGE inbox;'
  seq 100000 >stages/inbox/n.txt
  tools_python - <<'PY'
import ctypes, mmap, os
import pyarrow, pyarrow.parquet

# With no fstat() first, the kernel knows only the size that the lookup gave it.
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
file = os.open("stages/inbox/n.txt", os.O_RDONLY)
address = libc.mmap(None, ctypes.c_size_t(4), mmap.PROT_READ, mmap.MAP_SHARED, file, ctypes.c_long(0))
assert ctypes.string_at(address, 4) == b"1\n2\n"

table = pyarrow.table({"n": range(100000)})
pyarrow.parquet.write_table(table, "stages/inbox/n.parquet")
assert pyarrow.parquet.read_table(pyarrow.memory_map("stages/inbox/n.parquet")) == table

with open("stages/inbox/n.txt", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    mapped[:1] = b"7"
PY
  query 'SELECT SUM($1::INT) FROM @inbox/n.txt;' 5000050006
}

@test "a staged file that is open twice shows one what the other has written" {
  sql 'CREATE STAGE inbox;'
  echo old >stages/inbox/a
  python3 - <<'PY'
import os
first, second = (os.open("stages/inbox/a", os.O_RDWR) for _ in range(2))
assert os.pread(first, 9, 0) == b"old\n"
os.pwrite(second, b"newer\n", 0)
assert os.pread(first, 9, 0) == b"newer\n"
PY
}

# troubles: the files whose last write failed at its close.
troubles() { is "$("$FIRNFS" status --json "$MNT" | jq -r '[.trouble[] | select(.kind == "file").name] | join(" ")')" "$1"; }

# in_pieces FILE PIECE...: one write for each.
in_pieces() {
  local file=$1
  shift
  python3 -c 'import os, sys
file = os.open(sys.argv[1], os.O_WRONLY)
for piece in sys.argv[2:]:
    os.write(file, piece.encode())
os.close(file)' "$file" "$@" || { cat "$MNT/error" >&2 && false; }
}

@test "a statement with no semicolon fails its echo if no later text could mend it" {
  source_and_copy
  sql 'CREATE VIEW v AS SELECT 1 n; CREATE SCHEMA raw; CREATE TABLE main.public.strict (n INT NOT NULL);'
  while IFS='|' read -r statement reason; do
    rejected sql "$statement" "$reason"
    is "$(cat result.csv)" ''
    fails dash -c 'echo "$0" >sql' "$statement"
  done <<'CASES'
INSERT INTO absent VALUES (1)|ABSENT does not exist
INSERT INTO absent VALUES (1|ABSENT does not exist
INSERT INTO v VALUES (1)|is a view
INSERT INTO src (id, misspelt) SELECT 1, 2|MISSPELT
INSERT INTO src VALUES (1)|1 value
INSERT INTO src VALUES ('x', 'a')|'x' is not recognized
INSERT INTO strict VALUES (1), (NULL)|NOT NULL
INSERT INTO copy SELECT * FROM absent|ABSENT does not exist
UPDATE src SET misspelt = 1|MISSPELT
DELETE FROM absent|ABSENT does not exist
DELETE FROM raw.absent|ABSENT does not exist
DELETE FROM src WHERE misspelt = 1|MISSPELT
MERGE INTO src USING absent ON TRUE WHEN MATCHED THEN DELETE|ABSENT does not exist
TRUNCATE TABLE absent|ABSENT does not exist
COPY INTO src FROM @absent|ABSENT does not exist
SELECT * FROM src JOIN absent USING (id)|ABSENT does not exist
SELECT misspelt FROM src WHERE id = 1|MISSPELT
SELECT absent(1)|ABSENT is unknown
CALL absent()|ABSENT does not exist
CREATE TABLE src (n INT)|already exists
CREATE TABLE absent.t (n INT)|ABSENT does not exist
CREATE TABLE t LIKE absent|ABSENT does not exist
CREATE VIEW w AS SELECT * FROM absent|ABSENT does not exist
CREATE STREAM z ON TABLE absent|ABSENT does not exist
ALTER TABLE src SWAP WITH absent|ABSENT does not exist
ALTER TABLE src DROP COLUMN absent|no column ABSENT
ALTER TABLE src RENAME COLUMN absent TO other|no column ABSENT
ALTER TABLE src ALTER COLUMN absent SET NOT NULL|no column ABSENT
ALTER TABLE src ADD COLUMN v INT|duplicate column name V
UNDROP TABLE absent|ABSENT did not exist
SHOW TABLES IN SCHEMA absent|ABSENT does not exist
EXPLAIN SELECT * FROM absent|ABSENT does not exist
SET n = (SELECT id FROM absent)|ABSENT does not exist
ALTER TASK absent RESUME|ABSENT does not exist
DROP TABLE absent|ABSENT does not exist
DESCRIBE TABLE absent|ABSENT does not exist
USE SCHEMA absent|ABSENT does not exist
EXECUTE TASK absent|ABSENT does not exist
GRANT SELECT ON TABLE absent TO ROLE public|ABSENT does not exist
USE ROLE public; DELETE FROM src|privilege
CASES
  fails bash -c "printf 'INSERT INTO absent VALUES (1)' >sql"
  fails bash -c 'printf dance >ctl'
  rejected streams/s/consume 'INSERT INTO absent SELECT * FROM s' 'ABSENT does not exist'
  rejected streams/s/consume 'SELECT * FROM s' 'consumes nothing'
  troubles ''
}

@test "a statement that later text mends runs, wherever its writes are cut" {
  source_and_copy
  sql "CREATE TABLE raw_rows (n INT); CREATE SCHEMA raw; CREATE TABLE raw.t (id INT, n INT);
       CREATE PROCEDURE main.public.p() RETURNS INT AS 'BEGIN RETURN 1; END';"
  python3 - <<'PY'
import os, re
for statement in """\
SELECT * FROM raw_rows
SELECT * FROM main . raw . t
SELECT * FROM main.information_schema . tables
SELECT * FROM IDENTIFIER ( 'src' )
SELECT n , v FROM src , raw.t
SELECT a FROM src x ( a , b )
SELECT level FROM src WHERE id > 0 START WITH id = 1 CONNECT BY id = PRIOR id + 1
SELECT id FROM src WHERE upper ( v ) = 'A' AND date '2020-01-01' < current_date ORDER BY src . id
SELECT id , COUNT(*) FROM src WHERE v = 'a' GROUP BY id
SELECT ( SELECT n FROM src WHERE id = 1 ) FROM raw.t
SELECT FILTER ( [ 1 ] , x -> x > 0 )
SELECT 1 / 0 WHERE FALSE
WITH a AS ( SELECT 1 ) , b AS ( SELECT * FROM a ) SELECT * FROM b
UPDATE src SET v = t.n FROM raw.t WHERE t.id = src.id
INSERT INTO src SELECT 1 , 'a' WHERE FALSE
INSERT INTO raw . t ( id ) VALUES ( 1 ) , ( 2 )
DROP TABLE IF EXISTS absent
TRUNCATE IF EXISTS absent
COPY INTO src
ALTER TABLE src DROP COLUMN IF EXISTS absent
ALTER TABLE src ADD COLUMN IF NOT EXISTS v INT
ALTER TABLE src DROP CLUSTERING KEY
ALTER TABLE src DROP SEARCH OPTIMIZATION
ALTER TABLE src DROP ALL ROW ACCESS POLICIES
ALTER TABLE IF EXISTS absent SWAP WITH absent
SHOW TABLES IN SCHEMA main . raw
SET ( a , b ) = ( SELECT 1 , 2 )
CREATE TABLE src IF NOT EXISTS ( n INT )
CREATE TABLE IF NOT EXISTS src AS SELECT * FROM absent
CREATE OR REPLACE VIEW raw.v AS SELECT n FROM t
CREATE OR REPLACE TASK k AS INSERT INTO absent VALUES ( 1 )
CREATE OR REPLACE TABLE x ( n INT ) ->> INSERT INTO x VALUES ( 1 )
COMMENT ON COLUMN src . v IS 'text'
USE SECONDARY ROLES ALL
USE WAREHOUSE never_made
CALL p ( )""".splitlines():
    for pieces in (statement, [word + "\n" for word in statement.split()]):
        file = os.open("sql", os.O_WRONLY)
        try:
            for piece in pieces:
                os.write(file, piece.encode())
            os.close(file)
        except OSError:
            raise SystemExit(f"{statement}: {open('error').read()}")
PY
}

@test "checking an unfinished statement runs nothing, uses up no value and fixes no change set" {
  source_and_copy
  sql 'CREATE SEQUENCE q;'
  in_pieces sql $'INSERT INTO src VALUES (q.NEXTVAL, \'a\')\n' $', (q.NEXTVAL, \'b\')\n'
  exec 7>streams/s/consume
  echo 'INSERT INTO copy SELECT id, v FROM s' >&7
  echo 3,c >>tables/src/rows.csv
  rows copy ''
  exec 7>&-
  rows copy '1,a 2,b 3,c'
}

@test "an echo waits for the lock that its commit will need" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'); ALTER ACCOUNT SET LOCK_TIMEOUT = 0;"
  begin holder
  echo "UPDATE src SET v = 'b';" >sessions/holder/sql
  rejected tables/src/upsert.csv 1,c lock
  rejected tables/src/apply.csv $'id,v,metadata$action\n1,c,INSERT' lock
  rejected sql 'DELETE FROM src' lock
  echo 'INSERT INTO copy SELECT id, v FROM s;' >sessions/holder/sql
  rejected streams/s/consume 'INSERT INTO copy SELECT id, v FROM s' lock
  fails dash -c 'printf "id,v\n1,c\n" >tables/src/rows.csv'
  mkdir sessions/other
  fails dash -c 'echo 1,c >sessions/other/tables/src/upsert.csv'
  echo 2,appended >>tables/src/rows.csv
  echo 'COMMIT;' >sessions/holder/sql
  rows src '1,b 2,appended'
  troubles ''
}

@test "an echo waits for a transaction that has redefined its table" {
  source_and_copy
  mkdir tables/src/feeds/f
  sql 'ALTER ACCOUNT SET LOCK_TIMEOUT = 0;'
  exec 5>streams/s/consume
  echo 'BEGIN ALTER TABLE src ADD COLUMN more INT; INSERT INTO copy SELECT id, v FROM s; END;' >&5
  rejected tables/src/rows.csv 1,a lock
  rejected tables/src/feeds/f/rows.csv 1,a lock
  echo 1,a >>tables/copy/rows.csv
  exec 5>&-
  troubles ''
}

@test "a file that is left open keeps no lock, so its writers cannot deadlock" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'), (2, 'b'); ALTER ACCOUNT SET LOCK_TIMEOUT = 0;"
  exec 7>tables/src/upsert.csv 8>tables/copy/upsert.csv
  echo 1,x >&7
  echo 1,x >&8
  echo 2,y >tables/src/upsert.csv
  sql "UPDATE copy SET v = 'z'; ALTER TABLE src ALTER v SET NOT NULL;"
  exec 7>&- 8>&-
  sed 's/y/w/' tables/src/rows.csv >tables/src/upsert.csv
  rows src '1,x 2,w'
  rows copy 1,x
}

@test "a bad record of a new table fails the write that brought it, and a late one still widens its column" {
  fails bash -c "{ echo a; seq 30000; echo 1,2; } >tables/wide.csv"
  error_has 'line 30002: the row has 2 field'
  fails bash -c "echo '{\"a\": oops}' >tables/bad.jsonl"
  troubles ''
  { echo 'Sales report' && echo a,b && seq -f '%g,1' 30000 && echo 0,x; } >tables/good.csv
  is "$(cat tables/good/count) $(tail -1 tables/good/rows.jsonl)" '30001 {"A":0,"B":"x"}'
}

@test "a write to a table that has been dropped since the last one fails" {
  source_and_copy
  exec 7>>tables/copy/rows.csv
  echo 1,a >&7
  sql 'DROP TABLE copy;'
  fails bash -c 'echo 2,b >&7'
  error_has dropped
  exec 7>&-
}

@test "a write that fails at its close is trouble until the next good write to that file" {
  source_and_copy
  echo 'SELECT 1 / 0' >sql
  echo "INSERT INTO copy VALUES (1, 'a');" >streams/s/consume
  printf x,b >>tables/src/rows.csv
  troubles 'sql streams/s/consume tables/src/rows'
  fails "$FIRNFS" status --check "$MNT"
  grep -qi '^  file sql is failing: .*division by zero' status
  grep -q '^firnfs_file_trouble{file="sql"} 1' metrics

  rejected tables/src/rows.csv y,c 'not recognized'
  echo 1,a >tables/src/upsert.csv
  remount
  troubles 'sql streams/s/consume tables/src/rows'
  echo 2,b >>tables/src/rows.csv
  echo 'DROP STREAM s;' >sql
  "$FIRNFS" status --check "$MNT"
  remount
  troubles ''
}

@test "a failed close in a session outlasts the session" {
  mkdir sessions/job
  echo 'SELECT 1 / 0' >sessions/job/sql
  sql 'SELECT 1;'
  troubles sessions/job/sql
  rmdir sessions/job
  troubles sql
  sql 'SELECT 1;'
  troubles ''
}

@test "a process that fails while it holds a replacement open replaces nothing" {
  source_and_copy
  sql "CREATE STAGE inbox; INSERT INTO src VALUES (1, 'a'), (2, 'b');"
  echo old >stages/inbox/f
  for shell in bash dash; do
    while read -r script; do
      for file in tables/src/rows.csv stages/inbox/f tables/new.csv; do
        fails "$shell" -c "$script" "$file"
        error_has 'failing status'
      done
    done <<'SCRIPTS'
exec >"$0"; printf 'id,v\n1,a\n'; exit 1
exec >"$0"; set -e; /bin/echo id,v; false
(echo id,v; exit 3) >"$0"; exit $?
gawk 'BEGIN { print "id,v"; exit 2 }' >"$0"; exit $?
python3 -c 'print("id,v"); 1 / 0' >"$0"; exit $?
python3 -c 'import os, threading; threading.Timer(9, id).start(); os.write(1, b"id,v\n"); os._exit(1)' >"$0"; exit $?
sh -c '/bin/echo id,v; exit 1' >"$0"; exit $?
{ echo id,v; python3 -c 'import absent'; } >"$0"
SCRIPTS
  done
  rows src '1,a 2,b'
  is "$(cat stages/inbox/f) $(echo tables/*)" 'old tables/copy tables/src'
}

@test "a failing condition does not spoil a replacement, nor a failing status an append" {
  source_and_copy
  { echo id,v && for n in 1 2; do if sh -c "[ $n = 2 ]"; then echo "$n,a"; fi; done; } >tables/copy/rows.csv
  rows copy 2,a
  exec 7>tables/src/rows.csv
  printf 'id,v\n2,a\n' >&7
  fails sh -c 'exit 1'
  exec 7>&-
  fails sh -c 'exec >>tables/src/rows.csv; echo 4,b; exit 1'
  rows src '2,a 4,b'
}

@test "scripts that run side by side each read their own result and error, with their own size" {
  script='for round in $(seq 20); do
      echo "SELECT REPEAT(1, $0) n;" >sql
      [ "$(tail -n 1 result.csv | wc -c) $(stat -c %s result.csv error | xargs)" = "$(($0 + 1)) $(($0 + 3)) 0" ] || exit 1
      echo "SELECT * FROM t$0;" | cat 2>/dev/null >sql
      read -r reason <error
      case $reason in *"T$0 does not exist"*) ;; *) exit 1 ;; esac
    done'
  shells=(bash dash)
  for n in 1 2 3 4; do
    "${shells[n % 2]}" -c "$script" "$n" 3>&- &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
}

@test "a reader gets its own process's result, or else the latest of its nearest family" {
  python3 - <<'PY'
import subprocess, threading

def query(n):
    with open("sql", "w") as file:
        file.write(f"SELECT {n};")

def shell(script):
    return subprocess.check_output(["sh", "-c", script], text=True).split()[-1]

thread = threading.Thread(target=query, args=[1])
thread.start()
thread.join()
assert shell("tail -n 1 result.csv") == "1"
assert shell("(echo 'SELECT 2;' >sql); (tail -n 1 result.csv)") == "2"
assert shell("tail -n 1 result.csv") == "2"
assert open("result.csv").read() == "1\n1\n"
PY
  is "$(body result.csv)" 2
}

@test "a view's mtime follows all that it reads, and nothing else" {
  source_and_copy
  sql "CREATE TABLE rates (n INT); CREATE TABLE spare LIKE src; CREATE FUNCTION rate() RETURNS INT AS 'SELECT MAX(n) FROM rates';
       CREATE VIEW inner_view AS SELECT id FROM src; CREATE VIEW v AS SELECT id * rate() n FROM inner_view;
       CREATE VIEW pending AS SELECT id FROM s; CREATE STREAM on_view ON VIEW inner_view;
       CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT id FROM src;
       CREATE VIEW over_d AS SELECT id FROM d;"
  # moves yes|no FILE SQL
  moves() {
    local before
    before=$(stat -c %.9Y "$2")
    sql "$3"
    is "$3 $([[ $(stat -c %.9Y "$2") > $before ]] && echo yes || echo no)" "$3 $1"
  }
  moves yes views/v/rows.csv "INSERT INTO src VALUES (1, 'a');"
  moves yes views/v/rows.csv 'INSERT INTO rates VALUES (2);'
  moves no views/v/rows.csv "INSERT INTO copy VALUES (1, 'a'); CREATE TABLE unrelated (n INT);"
  moves yes views/pending/rows.csv "INSERT INTO src VALUES (2, 'b');"
  moves yes streams/on_view/changes.csv "INSERT INTO src VALUES (3, 'c');"
  moves no views/over_d/rows.csv "INSERT INTO src VALUES (4, 'd');"
  moves yes views/over_d/rows.csv 'ALTER DYNAMIC TABLE d REFRESH;'
  moves no dynamic_tables/d/rows.csv 'ALTER DYNAMIC TABLE d REFRESH;'
  moves yes views/v/rows.csv "CREATE OR REPLACE FUNCTION rate() RETURNS INT AS '3';"
  moves yes views/v/rows.csv 'CREATE OR REPLACE VIEW inner_view AS SELECT id + 1 id FROM src;'
  moves yes views/v/rows.csv 'ALTER TABLE src SWAP WITH spare;'
  moves yes tables/copy/rows.csv 'ALTER TABLE copy RENAME COLUMN v TO w;'
  before=$(stat -c %.9Y views/v/rows.csv)
  remount
  is "$(stat -c %.9Y views/v/rows.csv)" "$before"
}

@test "consumers with and without a semicolon take their locks in one order" {
  source_and_copy
  for ending in ';' '' ';' ''; do
    for _ in $(seq 25); do
      echo "MERGE INTO copy USING s ON copy.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v)$ending" >streams/s/consume
    done 3>&- &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
  is "$(grep consume log)" ''
}
