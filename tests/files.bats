# Rows as text, in and out.
load helper

typed() { sql "CREATE OR REPLACE TABLE t (id INT, price NUMBER(10,2), day DATE, ok BOOLEAN, note VARCHAR) ${1:-};"; }

# reads FORMAT BYTES: the file, made by printf, gives the clean rows.
reads() {
  typed "${3:-}"
  # shellcheck disable=SC2059
  printf "$2" >"$TMP/file"
  cat "$TMP/file" >>"tables/t/rows.$1" || { cat error && false; }
  rows t '1,1234.50,2026-01-31,true,é 2,-2.00,2026-02-01,false,'
}

@test "files as people save them give the rows of a clean file" {
  reads csv '1,1234.5,2026-01-31,true,é\n2,-2,2026-02-01,false,\n'
  reads csv '\xef\xbb\xbfReport,,,,\r\n\r\n Id ,PRICE,"Day",ok,note,\r\n1,"$1,234.50",31 Jan 2026,Yes,é,\r\n,,,,,\r\n2,(2.00),"Feb 1, 2026",N,,'
  reads csv 'id, price, day, ok, note\n1, 1234.5, 2026-01-31, true, é\n2, "-2", 2026-02-01, false, \n'
  reads csv 'sep=;\nid;price;day;ok;note\r1;1.234,5;31.01.2026;1;é\r2;-2,00;01.02.2026;0;\r'
  reads csv '1\t1 234.50\t31/01/2026\tTRUE\té\n2\t−2\t01/02/2026\tFALSE\t\n'
  reads tsv 'note\tid\tprice\tday\tok\né\t1\t1234.5\t20260131\tt\n\\N\t2\t-2\t2026/02/01\tf\n'
  reads jsonl '[\n {"Id": 1, "price": "1,234.50",\n  "day": "2026-01-31", "ok": true, "note": "\\u00e9"},\r\n\n{"id": 2, "price": -2, "day": "2026-02-01", "ok": "no"}]'
  reads csv '1|1234.5|31/01/2026|on|\xe9\n2|-2|01/02/2026|off|NA\n' "STAGE_FILE_FORMAT = (FIELD_DELIMITER = '|' ENCODING = 'WINDOWS1252' NULL_IF = ('NA'))"
  cp tables/t/rows.csv "$TMP/clean.csv"
  typed
  iconv -t UTF-16 "$TMP/clean.csv" | dd bs=3 status=none >>tables/t/rows.csv
  is "$(body tables/t/rows.csv)" "$(body "$TMP/clean.csv")"
}

@test "what is ambiguous is refused, naming the setting that settles it" {
  typed
  rejected tables/t/rows.csv '1,1,01/02/2026,true,x' 'column DAY.*ambiguous.*DATE_FORMAT'
  rejected tables/t/rows.csv '1,"1,234",2026-01-01,true,x' 'column PRICE.*ambiguous.*DECIMAL_SEPARATOR'
  rejected tables/t/rows.csv '1;1.234;2026-01-01;true;x' DECIMAL_SEPARATOR
  rejected tables/t/rows.csv $'1,1,2026-01-01,true,\xe9' 'not UTF-8.*ENCODING'
  rejected tables/t/rows.csv '1,1,45000,true,x' 'not a valid DATE'
  sql "ALTER TABLE t SET STAGE_FILE_FORMAT = (DATE_FORMAT = 'DD/MM/YYYY' DECIMAL_SEPARATOR = ',');"
  echo '1;1.234;01/02/2026;true;x' >>tables/t/rows.csv
  rows t 1,1234.00,2026-02-01,true,x
}

@test "a header may leave out and reorder columns, but not name unknown ones" {
  sql "CREATE TABLE t (id INT IDENTITY, a INT DEFAULT 7, b VARCHAR NOT NULL, c INT);"
  printf 'c,B\n1,x\n2,y\n' >>tables/t/rows.csv
  rows t '1,7,x,1 2,7,y,2'
  rejected tables/t/rows.csv 'b,cc' "lacks: 'cc'"
  rejected tables/t/rows.jsonl '{"c": 1}' 'column B: NULL is not allowed'
  rejected tables/t/rows.jsonl '{"b": "x", "d": 1}' "key 'd'"
  rejected tables/t/rows.csv 'A title' 'has 1 field'
}

@test "whatever is read can be written back" {
  sql <<'SQL'
CREATE TABLE a (s VARCHAR, v VARIANT, f FLOAT, x BINARY, z TIMESTAMP_TZ, t TIME);
INSERT INTO a SELECT $1, PARSE_JSON($2), $3::FLOAT, $4::BINARY, $5, $6 FROM VALUES
  ('\\N', 'null', 'nan', '', '0001-01-01 00:00 -0330', '23:59:59.000001'), ('"a ""b"""', '"x,\\t"', '-1e-300', '00ff', NULL, NULL),
  (' ', '{"k":[1.5,"\\n"]}', '0.1', NULL, NULL, NULL), ('a\r\n\tb\\', NULL, '-inf', NULL, NULL, NULL), (NULL, NULL, NULL, NULL, NULL, NULL);
CREATE TABLE one AS SELECT * FROM VALUES (''), (' '), (NULL), (';'), ('"') v(s);
SQL
  for table in a one; do
    for format in csv tsv jsonl; do
      sql "CREATE OR REPLACE TABLE b LIKE $table;"
      cat "tables/$table/rows.$format" >>"tables/b/rows.$format"
      diff "tables/$table/rows.csv" tables/b/rows.csv
    done
  done
}

@test "a snapshot records only the difference, by key or by whole row" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'), (2, 'b'), (3, 'c'); CREATE OR REPLACE STREAM s ON TABLE src;
       CREATE TABLE bag AS SELECT * FROM VALUES ('x'), ('x'), ('y') v(w); CREATE STREAM b ON TABLE bag;"
  printf '{"id":3,"v":"c"}\n{"id":2}\n{"id":4,"v":"d"}\n' >tables/src/rows.jsonl
  changes s '1,a,DELETE,false 2,b,DELETE,true 2,,INSERT,true 4,d,INSERT,false'
  printf 'w\ny\nx\ny\n' >tables/bag/rows.csv
  changes b 'x,DELETE,false y,INSERT,false'
  fails tee tables/src/rows.csv <<<$'id,v\n7,a\n8,b\n7,c'
  error_has 'duplicate key \(ID = 7\).*line 2.*line 4'
  fails tee tables/src/rows.csv <<<'1,a'
  echo id,v >tables/src/rows.csv
  rows src ''
}

@test "a snapshot too large for memory records only the difference, and finds a late repeated key" {
  sql "CREATE TABLE keyed (id INT PRIMARY KEY, v INT) AS SELECT SEQ4(), SEQ4() % 7 FROM TABLE(GENERATOR(ROWCOUNT => 150000));
       CREATE TABLE bag AS SELECT id % 1000 id, v FROM keyed; CREATE STREAM k ON TABLE keyed; CREATE STREAM b ON TABLE bag;"
  for table in keyed bag; do
    awk -F, 'NR == 1 { print; next } NR == 70001 { $2 = 9 } NR != 12 { row[NR] = $1 "," $2 }
             END { for (i = NR; i > 1; i--) if (i in row) print row[i]; print "-1,0" }' "tables/$table/rows.csv" >"$TMP/$table.csv"
    cp "$TMP/$table.csv" "tables/$table/rows.csv"
  done
  changes k '10,3,DELETE,false 69999,6,DELETE,true 69999,9,INSERT,true -1,0,INSERT,false'
  query 'SELECT id, v, METADATA$ACTION FROM b ORDER BY 1, 2;' '-1,0,INSERT 10,3,DELETE 999,6,DELETE 999,9,INSERT'
  printf '5,1\n149999,1\n' >>"$TMP/keyed.csv"
  for file in rows upsert; do
    fails cp "$TMP/keyed.csv" "tables/keyed/$file.csv"
    error_has 'duplicate key \(ID = 5\): it is on line 149995 and on line 150002'
  done
}

@test "a large snapshot replaces what was committed while it was being written" {
  sql 'CREATE TABLE t AS SELECT SEQ4() n FROM TABLE(GENERATOR(ROWCOUNT => 200000)); CREATE STREAM s ON TABLE t;'
  cp tables/t/rows.csv "$TMP/same.csv"
  { cat "$TMP/same.csv" && sql 'UPDATE t SET n = -1 WHERE n = 3;'; } >tables/t/rows.csv
  changes s '3,DELETE,false 3,INSERT,false'
}

@test "upsert keeps the columns that it is not given" {
  sql "CREATE TABLE t (id INT PRIMARY KEY, a INT DEFAULT 0, b INT); INSERT INTO t VALUES (1, 5, 5); CREATE TABLE keyless (n INT);"
  printf 'id,b\n1,6\n2,7\n' >tables/t/upsert.csv
  rows t '1,5,6 2,0,7'
  rejected tables/keyless/upsert.csv 1 'PRIMARY KEY'
}

@test "a file copied into tables/ gets the types that lose nothing" {
  printf 'Sales\n\nzip;Unit Price;day;at;ok;big;mixed\n007;1.5;2026-01-31;2026-01-31T09:00:00+01:00;true;1e3;1\n12;-12.25;;2026-02-01 00:00Z;FALSE;2;x\n' >"$TMP/sales-1.csv"
  printf '{"n":1,"s":"5"}\n{"n":2.5,"doc":{"a":1},"s":null}\n' >"$TMP/events.jsonl"
  cp "$TMP/sales-1.csv" "$TMP/events.jsonl" tables/
  query "SELECT column_name || ':' || data_type FROM information_schema.columns;" \
    'N:NUMBER S:TEXT DOC:VARIANT ZIP:TEXT UNIT_PRICE:NUMBER DAY:DATE AT:TIMESTAMP_TZ OK:BOOLEAN BIG:TEXT MIXED:TEXT'
  query 'SELECT zip, unit_price FROM sales_1;' '007,1.50 12,-12.25'
  fails cp "$TMP/events.jsonl" tables/
  error_has 'already exists'
  fails tee tables/ragged.csv <<<$'a,b\n1,2\n3,4\n5,6,7'
  error_has 'line 4'
  [ ! -e tables/ragged ]
}

# makes NAME BYTES ROWS: a file that printf makes becomes a table with this header and these rows.
makes() {
  # shellcheck disable=SC2059
  printf "$2" >"$TMP/$1"
  cp "$TMP/$1" tables/ || { cat error && false; }
  is "$(paste -sd' ' "tables/${1%.*}/rows.csv")" "$3"
}

@test "a file copied into tables/ is read as an append would read it" {
  makes spaced.csv 'id, name\n1, a\n2, "b, c"\n' 'ID,NAME 1,a 2,"b, c"'
  makes titled.csv 'Sales report\n\nid;name\r\n1;a\r\n2;b\r\n' 'ID,NAME 1,a 2,b'
  makes single.csv 'name\na\nb\n' 'NAME a b'
  makes sparse.csv 'id,note,more\n1,,\n2,,\n3,x,y\n' 'ID,NOTE,MORE 1,, 2,, 3,x,y'
  makes pandas.csv ',a\n0,x\n1,y\n' 'COLUMN1,A 0,x 1,y'
  makes quoted.tsv '"id"\t"name"\n1\t"a ""b"""\n2\t"c"\n' 'ID,NAME 1,"a ""b""" 2,c'
  makes array.json '[{"a": 1},\n {"a": 2}]' 'A 1 2'
}

@test "a TSV field is unquoted in every row, and a Windows path is kept" {
  sql 'CREATE TABLE t (id INT, v VARCHAR);'
  printf '1\tplain\n2\t"quoted"\n3\tC:\\Users\\tom\n' | cat >>tables/t/rows.tsv
  printf '4\ta\\tb\n' >>tables/t/rows.tsv
  query 'SELECT v FROM t;' $'plain quoted C:\\Users\\tom a\tb'
  sql $'INSERT INTO t VALUES (5, \'"x"\'), (6, \'C:\\\\new\\tb\');'
  cp tables/t/rows.tsv "$TMP/t.tsv"
  version=$(cat version)
  cp "$TMP/t.tsv" tables/t/rows.tsv
  is "$(cat version)" "$version"
}

@test "an upsert and a snapshot match keys that are equal, however they are spelt" {
  sql "CREATE TABLE t (name VARCHAR COLLATE 'en-ci', at TIMESTAMP_TZ, n INT, kept INT, PRIMARY KEY (name, at));
       INSERT INTO t VALUES ('oak', '2026-01-01 10:00 +0000', 1, 7), ('ash', '2026-01-01 10:00 +0000', 2, 8);"
  printf 'name,at,n\nOAK,2026-01-01 11:00 +0100,3\nelm,2026-01-01 10:00 +0000,4\n' >tables/t/upsert.csv
  query 'SELECT name, n, kept FROM t ORDER BY n;' 'ash,2,8 OAK,3,7 elm,4,'
  rejected tables/t/upsert.csv $'name,at,n\nfir,2026-01-01 10:00 +0000,5\nFIR,2026-01-01 10:00 +0000,6' 'duplicate key'

  sql 'CREATE STREAM s ON TABLE t;'
  printf 'name,at,n\nAsh,2026-01-01 10:00 +0000,2\n' >tables/t/rows.csv
  query 'SELECT name, metadata$action FROM s WHERE metadata$isupdate ORDER BY 2;' 'ash,DELETE Ash,INSERT'
}
