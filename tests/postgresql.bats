# docs/examples/mirror.sh, with PostgreSQL and wal2json themselves.
load helper

postgresql() {
  local as=()
  ((EUID)) || as=(runuser -u postgres --)
  (cd "$PGHOST" && "${as[@]}" "$PG_BIN/$1" -D data "${@:2}" >/dev/null 3>&-)
}
stop_postgresql() { postgresql pg_ctl -m immediate stop && rm -rf "$PGHOST"; }

# start_postgresql [OPTIONS OF THE SERVER]
start_postgresql() {
  PG_BIN=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  PGHOST=$(mktemp -d /tmp/firnfs-postgresql.XXXX)
  export PGHOST PGUSER=tester PGDATABASE=postgres PATH=$PG_BIN:$PATH AFTERWARD=stop_postgresql
  ((EUID)) || chown postgres "$PGHOST"
  postgresql initdb -A trust -U tester -E UTF8 --locale C --no-sync
  postgresql pg_ctl -l log -o "-k $PGHOST -h '' -c wal_level=logical -c fsync=off ${1:-}" start
}

pg() { psql -XAtq -v ON_ERROR_STOP=1 -c "$1"; }

# catch_up TABLE
catch_up() { "$ROOT/docs/examples/mirror.sh" "$MNT" "$1" --endpos "$(pg "SELECT pg_logical_emit_message(true, 'end', '')")"; }

@test "PostgreSQL is mirrored in whole transactions under pgbench, while each side is killed" {
  start_postgresql
  pg "CREATE TABLE t (id int PRIMARY KEY, balance int, body text); ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
      INSERT INTO t SELECT n, 0, repeat(n || 'é\"', 600) FROM generate_series(1, 200) n"
  # The balances add up to 0 between transactions, and no update sends its row's body.
  cat >"$TMP/churn.sql" <<'SQL'
\set a random(1, 300)
\set b random(1, 300)
BEGIN;
INSERT INTO t VALUES (:a, 0, repeat(:a || 'new', 700)) ON CONFLICT DO NOTHING;
UPDATE t SET balance = balance + :b WHERE id = :a;
DELETE FROM t WHERE id = :b AND id > 1;
UPDATE t SET id = :b WHERE id = :a AND :a % 2 = 0 AND :b > 1;
UPDATE t SET balance = balance - (SELECT sum(balance) FROM t) WHERE id = 1;
COMMIT;
SQL
  sql 'CREATE TABLE t (id INT PRIMARY KEY, balance INT, body VARCHAR);'
  pgbench -n -f "$TMP/churn.sql" -R 200 -T 170 >/dev/null 2>&1 3>&- &
  local load=$! round version
  RANDOM=1
  for ((round = 0; round < ${KILLS:-8}; round++)); do
    "$ROOT/docs/examples/mirror.sh" "$MNT" t --fsync-interval 1 --status-interval 1 2>/dev/null 3>&- &
    eventually test -d tables/t/feeds/postgres
    sleep "$((RANDOM % 2)).$((RANDOM % 5))"
    ((round % 2)) || kill -9 "$(daemon_pid)"
    kill -9 $! 2>/dev/null || true
    wait $! || true
    ((round % 2)) || remount
  done
  kill $load && { wait $load || true; }
  eventually catch_up t
  (($(cat tables/t/feeds/postgres/lines) > 1000))
  diff <(tail -n +2 tables/t/rows.csv | sort) <(pg 'COPY t TO STDOUT (FORMAT csv)' | sort)
  for version in $(tail -n +2 tables/t/versions.csv | cut -d, -f1 | shuf -n 40 --random-source=<(yes)); do
    is "$(awk -F, 'NR > 1 { sum += $2 } END { print sum + 0 }' "tables/t/at/$version/rows.csv")" 0
  done
}

@test "each of PostgreSQL's types is the same in the copy and in a change, whatever the server's settings" {
  start_postgresql '-c datestyle=German -c bytea_output=escape -c extra_float_digits=-5 -c timezone=Europe/Berlin'
  local row
  row=$(
    cat <<'SQL'
12345678901234567890.1234567890123456781111, 0.1::float8 + 0.2, -1234.5, true, '\x00ff', '0001-01-02', '23:59:59.999999',
'9999-12-31 23:59:59.5', '1880-01-01 00:00:00+00', 'null', NULL, '{"a":1,"a":2}', '{{1,NULL},{3,4}}',
ARRAY['NULL', NULL, 'a "b\ }', ''], '[0:1]={2026-01-31,NULL}', ARRAY['\x01'::bytea], ARRAY['{"k": [1]}'::jsonb],
'k=>"v \"", n=>NULL', '{"d":1}', '1 mon 2 days', E'\\N\n\x01', ROW(NULL, NULL)
SQL
  )
  pg "CREATE EXTENSION hstore; CREATE DOMAIN document AS jsonb; CREATE TYPE pair AS (a int, b int);
      CREATE TABLE t (id int PRIMARY KEY, n numeric, f float8, m money, b bool, bytes bytea, d date, t time, ntz timestamp,
        tz timestamptz, j jsonb, nothing jsonb, twice json, grid int[], words varchar(9)[], days date[], blobs bytea[],
        documents jsonb[], h hstore, dom document, i interval, \"Odd name\" text, p pair);
      INSERT INTO t VALUES (1, $row)"
  sql 'CREATE TABLE t (id INT PRIMARY KEY, n NUMBER(38,18), f FLOAT, m NUMBER(9,2), b BOOLEAN, bytes BINARY, d DATE, t TIME,
         ntz TIMESTAMP_NTZ, tz TIMESTAMP_LTZ, j VARIANT, nothing VARIANT, twice OBJECT, grid ARRAY, words ARRAY, days ARRAY,
         blobs ARRAY, documents VARIANT, h OBJECT, dom VARIANT, i VARCHAR, "Odd name" VARCHAR, p VARCHAR);'
  catch_up t
  pg "INSERT INTO t VALUES (2, $row)"
  catch_up t
  query 'SELECT COUNT(*), COUNT(DISTINCT HASH(* EXCLUDE id)) FROM t;' 2,1
  query 'SELECT n, f::VARCHAR, m, b, bytes, d, t, ntz, tz FROM t LIMIT 1;' \
    '12345678901234567890.123456789012345678,0.30000000000000004,-1234.50,true,00FF,0001-01-02,23:59:59.999999,9999-12-31 23:59:59.500,1880-01-01 00:00:00.000 +0000'
  query "SELECT IS_NULL_VALUE(j), nothing IS NULL, twice:a, grid = [[1, NULL], [3, 4]], words = ['NULL', NULL, 'a \"b\\\\ }', ''],
           days = ['2026-01-31'::DATE, NULL], blobs = [X'01'], documents[0]:k[0], h = {'k': 'v \"', 'n': PARSE_JSON('null')},
           dom:d, i, \"Odd name\" = '\\\\N\\n\\x01', p FROM t LIMIT 1;" 'true,true,2,true,true,true,true,1,true,1,1 mon 2 days,true,"(,)"'
}

@test "a mirror stops at a change that does not fit, and goes on once the table is mended" {
  start_postgresql
  pg 'CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY HASH (id);'
  sql 'CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(1)); CREATE TABLE parted (id INT PRIMARY KEY);'
  fails catch_up parted
  catch_up t
  pg "INSERT INTO t VALUES (1, 'a')"
  pg "INSERT INTO t VALUES (2, 'b'), (3, 'long')"
  pg "INSERT INTO t VALUES (4, 'd')"
  fails catch_up t
  rows t 1,a
  fails "$FIRNFS" status --check "$MNT"
  sql 'ALTER TABLE t ALTER v SET DATA TYPE VARCHAR(9); ALTER TABLE t RENAME COLUMN v TO w;'
  eventually catch_up t
  rows t '1,a 2,b 3,long 4,d'
  "$FIRNFS" status --check "$MNT"
  rmdir tables/t/feeds/postgres
  fails catch_up t
  is "$(pg 'SELECT slot_name FROM pg_replication_slots')" firnfs_t
}
