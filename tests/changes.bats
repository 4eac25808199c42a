# apply.*, and tables whose shape follows their data.
load helper

sorted() { tail -n +2 "tables/$1/rows.csv" | sort; }
refused() { ! echo "$2" | cat >"$1" 2>/dev/null && error_has "$3"; }

@test "a stream's changes make a replica, in any order and any format, also through a feed" {
  source_and_copy
  sql 'CREATE TABLE fed LIKE src; INSERT INTO src SELECT SEQ4(), SEQ4() FROM TABLE(GENERATOR(ROWCOUNT => 40));'
  mkdir tables/fed/feeds/f
  local formats=(csv tsv jsonl) round file
  for round in {1..12}; do
    file=streams/s/changes.${formats[round % 3]}
    { [[ $file == *.jsonl ]] || head -n 1 "$file"; } >"$TMP/changes"
    grep -v '^ID' "$file" | shuf --random-source=<(yes "$round") >>"$TMP/changes"
    cat "$TMP/changes" >"tables/copy/apply.${file##*.}"
    shuf --random-source=<(yes "$round") streams/s/changes.jsonl | while read -r line; do echo "$line" >>tables/fed/feeds/f/apply.jsonl; done
    is "$(sorted copy)" "$(sorted src)"
    is "$(sorted fed)" "$(sorted src)"
    echo advance >streams/s/ctl
    # Keys are swapped, shifted, and deleted and used again.
    sql "UPDATE src SET id = IFF(id % 2 = 0, id + 1, id - 1) WHERE id < 6; UPDATE src SET id = id + 1 WHERE id >= 35;
         DELETE FROM src WHERE id = 10 + $round; INSERT INTO src VALUES (10 + $round, NULL);
         UPDATE src SET v = 'tab\\t$round' WHERE id = 30;"
  done
}

@test "changes are one transaction, and an update stays one for the table's streams" {
  source_and_copy
  printf '1,a\n2,b\n' >>tables/src/rows.csv && echo advance >streams/s/ctl
  refused tables/src/apply.jsonl $'{"op":"d","before":{"id":1}}\n{"op":"x"}' 'line 2.*"op" must be'
  refused tables/src/apply.jsonl '{"id":1}' 'not a change'
  refused tables/src/apply.jsonl '{"change":[]}' 'format-version=2'
  refused tables/src/apply.jsonl '{"op":"d","before":{"v":"a"}}' 'key column ID is missing'
  refused tables/src/apply.csv $'id,v\n1,a' 'METADATA\$ACTION'
  sql 'CREATE TABLE keyless (id INT);'
  refused tables/keyless/apply.jsonl '{"op":"t"}' 'needs a PRIMARY KEY'
  echo '{"op":"u","before":null,"after":{"id":1,"v":"c"}}' >tables/src/apply.jsonl
  changes s '1,a,DELETE,true 1,c,INSERT,true'
}

@test "Debezium's events: order, a changed key, tombstones, unchanged long values and logical types" {
  sql 'CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR, day DATE, at_ TIMESTAMP_NTZ, price NUMBER(9,2));'
  cat >tables/t/apply.jsonl <<'JSON'
{"op":"r","before":null,"after":{"id":1,"v":"long","day":20454,"at_":"2026-01-01T00:00:00Z"},"source":{"table":"t"}}
{"op":"c","after":{"id":2,"v":"gone"}}
{"op":"d","before":{"id":2,"v":null},"after":null}
null
{"schema":null,"payload":null}
{"op":"u","before":{"id":1},"after":{"id":3,"v":"__debezium_unavailable_value"}}
{"schema":{"fields":[{"field":"after","fields":[{"field":"price","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}]}]},"payload":{"op":"u","after":{"id":3,"price":"/wY="}}}
JSON
  rows t '3,long,2026-01-01,2026-01-01 00:00:00.000,-2.50'
  refused tables/t/apply.jsonl '{"op":"u","after":{"id":3,"price":"/wY="}}' 'may be a decimal in base64'
}

@test "random changes leave the rows, and their order, that applying them one by one does" {
  sql 'CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT);'
  python3 - <<'PYTHON'
import json, random
random.seed(1)
rows = {}
for _ in range(30):
    with open("tables/t/apply.jsonl", "w") as file:
        for n in range(random.choice((3, 50, 3000))):
            key, other = random.randrange(40), random.randrange(40)
            op = random.choices(("u", "move", "d", "t"), (60, 20, 20, 0.05))[0]
            after = {"id": key, random.choice("ab"): n}
            before = {"id": other if op == "move" else key}
            print(json.dumps({"op": "u" if op == "move" else op, "before": before, "after": after}), file=file)
            if op == "t":
                rows.clear()
            elif op == "d":
                rows.pop(key, None)
            else:
                moved = rows.pop(other, {}) if op == "move" and other != key else {}
                rows[key] = rows.get(key, {"a": None, "b": None}) | moved | after
    with open("tables/t/rows.jsonl") as file:
        assert [{k.lower(): v for k, v in json.loads(line).items()} for line in file] == list(rows.values())
PYTHON
}

@test "a table of one VARIANT takes lines whole, but for one that names the column" {
  sql 'CREATE TABLE raw (event VARIANT);'
  printf '{"a":{"b":7},"event":1}\n{"event":2}\n"text"\n' | cat >>tables/raw/rows.jsonl
  is "$(paste -sd' ' tables/raw/rows.jsonl)" '{"EVENT":{"a":{"b":7},"event":1}} {"EVENT":2} {"EVENT":"text"}'
}

@test "appends and feeds add columns, and no value is rounded to fit one" {
  sql 'CREATE TABLE t (id INT) ENABLE_SCHEMA_EVOLUTION = TRUE; CREATE STREAM s ON TABLE t; CREATE TABLE fixed (id INT);'
  refused tables/fixed/rows.jsonl '{"id":1,"n":2}' 'names no column'
  printf '{"id":1,"n":2,"nothing":null}\n{"id":2,"n":2.5}\n' | cat >>tables/t/rows.jsonl
  printf 'id,zip\n3,007\n' | cat >>tables/t/rows.csv
  rejected tables/t/rows.jsonl '{"n":2.55}' 'would be rounded'
  mkdir tables/t/feeds/f
  printf '{"id":4,"tags":[1]}\n' >>tables/t/feeds/f/rows.jsonl
  is "$(head -n 1 tables/t/rows.csv)" ID,N,ZIP,TAGS
  rows t '1,2.0,, 2,2.5,, 3,,007, 4,,,[1]'
  is "$(wc -l <streams/s/changes.jsonl)" 4
}

@test "COPY and pipes add columns and drop NOT NULL, and a failed COPY adds none" {
  sql "CREATE TABLE t (id INT, v VARCHAR NOT NULL) ENABLE_SCHEMA_EVOLUTION = TRUE; CREATE STAGE inbox;"
  local copy='COPY INTO t FROM @inbox MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE'
  printf 'id,city\nx,Oslo\n' >stages/inbox/a.csv
  rejected sql "$copy FILE_FORMAT = (PARSE_HEADER = TRUE);" 'column ID'
  is "$(cat tables/t/rows.csv)" ID,V
  printf 'id,city\n1,Oslo\n' >stages/inbox/a.csv
  sql "$copy FILE_FORMAT = (PARSE_HEADER = TRUE); CREATE PIPE p AUTO_INGEST = TRUE AS $copy FILE_FORMAT = (TYPE = JSON);"
  echo '{"id":3,"METADATA$X":1}' >stages/inbox/bad.json
  echo '{"id":2,"City":"Rome","größe":1.5}' >stages/inbox/b.json
  echo settle >ctl
  rows t '1,,Oslo, 2,,Rome,1.5'
  grep -q 'bad.json.*cannot name a new column' log
}

@test "a table is made from staged files, and VALIDATE and LOAD_HISTORY tell of a load" {
  sql "CREATE STAGE inbox; CREATE FILE FORMAT c PARSE_HEADER = TRUE;"
  local template="USING TEMPLATE (SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) WITHIN GROUP (ORDER BY order_id)
    FROM TABLE(INFER_SCHEMA(LOCATION => '@inbox', FILE_FORMAT => 'c', IGNORE_CASE => TRUE)))" id
  rejected sql "CREATE TABLE t $template;" 'has no columns'
  rejected sql 'CREATE TABLE t USING TEMPLATE (SELECT 1);' 'must give one array'
  printf 'id,day\n1,2026-01-01\n' >stages/inbox/a.csv
  sql "CREATE TABLE t $template ENABLE_SCHEMA_EVOLUTION = TRUE;"
  query "SELECT column_name, data_type FROM information_schema.columns WHERE table_name = 'T';" 'ID,NUMBER DAY,DATE'
  printf 'id,day\nx,2026-01-02\n3,2026-01-03\n4,never\n' >stages/inbox/b.csv
  query "COPY INTO t FROM @inbox FILE_FORMAT = c MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = CONTINUE;
         SELECT line, column_name FROM TABLE(VALIDATE(t, JOB_ID => '_last'));" '2,ID 4,DAY'
  id=$(firnfs_rows "SELECT query_id FROM TABLE(information_schema.query_history()) WHERE query_type = 'COPY';")
  remount
  query "SELECT TRIM(rejected_record, '\\n') FROM TABLE(VALIDATE(main.public.t, JOB_ID => '$id'));" '"x,2026-01-02" "4,never"'
  rejected sql "SELECT * FROM TABLE(VALIDATE(t, JOB_ID => '_last'));" 'has run no COPY'
  query 'SELECT file_name, status, row_count, error_count FROM information_schema.load_history;' \
    'inbox/a.csv,LOADED,1,0 inbox/b.csv,PARTIALLY_LOADED,1,2'
}

@test "schema.sql replays after a column is added beneath a *" {
  sql "CREATE TABLE t (id INT) ENABLE_SCHEMA_EVOLUTION = TRUE; CREATE VIEW v AS SELECT *, 1 one FROM t;
       CREATE VIEW named (n) AS SELECT * FROM t; CREATE VIEW above AS SELECT * FROM v; CREATE STREAM s ON VIEW v;
       CREATE VIEW uses AS SELECT n FROM named;
       CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT * FROM t;"
  echo '{"id":1,"city":"Oslo"}' >>tables/t/rows.jsonl
  cp schema.sql "$TMP/schema.sql"
  firnfs_unmount && export STORE=$TMP/second && firnfs_mount
  sql <"$TMP/schema.sql"
  is "$(cat views/{above,named,uses}/rows.csv dynamic_tables/d/rows.csv | paste -sd' ')" 'ID,CITY,ONE N,CITY N ID,CITY'
  grep -q 'ENABLE_SCHEMA_EVOLUTION = TRUE' tables/t/schema.sql
}
