# Format options, and the types of Parquet, ORC, Avro and Iceberg.
load helper

# loads OPTIONS FORMAT BYTES ROWS: the file that printf makes gives these rows of (n INT, v VARCHAR).
loads() {
  sql "CREATE OR REPLACE TABLE t (n INT, v VARCHAR) STAGE_FILE_FORMAT = ($1);"
  # shellcheck disable=SC2059
  printf "$3" | cat >>"tables/t/rows.$2" || { cat error && false; }
  query "SELECT n, NVL('<' || v || '>', '-') FROM t;" "$4"
}

# writes: stdin is Python that writes the file `path` of the stage s.
writes() {
  sql 'CREATE STAGE IF NOT EXISTS s;'
  { echo "import datetime as dt, decimal, pyarrow as pa, pyarrow.parquet as pq; path = 'stages/s/f'" && cat; } | tools_python -
}

# reads FORMAT JSON...: the records of that file.
reads() {
  sql "CREATE OR REPLACE FILE FORMAT f TYPE = $1; SELECT \$1 v FROM @s/f (FILE_FORMAT => f);"
  is "$(sed 's/^{"V"://; s/}$//' result.jsonl)" "$(printf '%s\n' "${@:2}")"
}

volume() {
  mkdir "$TMP/volume"
  sql "CREATE EXTERNAL VOLUME vol STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_PROVIDER = 'S3' STORAGE_BASE_URL = 'file://$TMP/volume'));
       CREATE CATALOG INTEGRATION files CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = ICEBERG ENABLED = TRUE;"
}

# published: registers what the table ice has published, as the table seen.
published() {
  sql "SELECT PARSE_JSON(SYSTEM\$GET_ICEBERG_TABLE_INFORMATION('ice')):metadataLocation::STRING;"
  sql "CREATE OR REPLACE ICEBERG TABLE seen EXTERNAL_VOLUME = 'vol' CATALOG = 'files'
       METADATA_FILE_PATH = '$(body result.csv | sed 's,.*/volume/,,')';"
}

@test "whatever is written reads back the same, under any options" {
  python3 "$ROOT/tests/model/round_trips.py" "$MNT" 1 "${SEEDS:-40}"
  before=$(cat tables/kept_*/rows.jsonl)
  sql "ALTER TABLE kept_1 SET STAGE_COPY_OPTIONS = (MATCH_BY_COLUMN_NAME = CASE_SENSITIVE);"
  "$FIRNFS" export "$MNT" "$TMP/export" >/dev/null
  firnfs_unmount
  rm -r "$STORE"
  firnfs_mount
  sql "ALTER ACCOUNT SET DATE_INPUT_FORMAT = 'YYYY-DD-MM';"
  "$FIRNFS" sql "$MNT" <"$TMP/export/load.sql" >/dev/null
  is "$(cat tables/kept_*/rows.jsonl)" "$before"
}

@test "a negative zero keeps its sign through JSON Lines and unloaded files" {
  sql "CREATE TABLE t AS SELECT '-0'::FLOAT f; CREATE TABLE back LIKE t; CREATE STAGE s;"
  cat tables/t/rows.jsonl >>tables/back/rows.jsonl
  sql "COPY INTO @s/p/ FROM t FILE_FORMAT = (TYPE = PARQUET) HEADER = TRUE;
       COPY INTO back FROM @s/p/ FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;
       COPY INTO @s/j/ FROM (SELECT OBJECT_CONSTRUCT(*) FROM t) FILE_FORMAT = (TYPE = JSON);
       COPY INTO back FROM @s/j/ FILE_FORMAT = (TYPE = JSON) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;"
  rows back '-0 -0 -0'
}

@test "a snapshot leaves the dates within a VARIANT as they are" {
  sql "CREATE TABLE keyed (id INT PRIMARY KEY, n INT, v VARIANT) AS SELECT 1, 1, {'d': '2026-01-02'::DATE}::VARIANT;
       CREATE TABLE bag AS SELECT * FROM keyed;"
  sed -i 's/^1,1/1,2/' tables/keyed/rows.csv
  sed -i '$a 2,2,' tables/bag/rows.csv
  query 'SELECT n, TYPEOF(v:d) FROM keyed UNION ALL SELECT n, TYPEOF(v:d) FROM bag WHERE id = 1;' '2,DATE 1,DATE'
}

@test "a feed knows a signed file too, and can keep blank lines" {
  sql "CREATE TABLE one (v VARCHAR) STAGE_FILE_FORMAT = (NULL_IF = ('NA') SKIP_BLANK_LINES = FALSE); INSERT INTO one VALUES ('NA');
       CREATE TABLE two (n INT, v VARCHAR) STAGE_FILE_FORMAT = (NULL_IF = ('NA') FIELD_DELIMITER = '|'); INSERT INTO two VALUES (1, 'NA');"
  for table in one two; do
    for format in csv tsv jsonl; do
      mkdir "tables/$table/feeds/$format"
      head -2 "tables/$table/rows.$format" >"$TMP/own"
      cat "$TMP/own" >>"tables/$table/feeds/$format/rows.$format"
      tail -1 "$TMP/own" | cat >>"tables/$table/feeds/$format/rows.$format"
    done
    query "SELECT COUNT(*), COUNT(v) FROM $table;" 8,8
  done
  mkdir tables/one/feeds/other
  printf 'v\nNA\n\nb\n' | cat >>tables/one/feeds/other/rows.csv
  query 'SELECT COUNT(*), COUNT(v) FROM one;' 11,9
  printf 'n|v\n2|NA\nN,"V"\n3,NA\n' | cat >>tables/two/feeds/csv/rows.csv
  printf '{"N":4,"V":"NA"}\n{\t"N":5,"V":"NA"}\n{"N":6,"V":"NA"}\n' | cat >>tables/two/feeds/jsonl/rows.jsonl
  query 'SELECT n, v FROM two WHERE n > 1;' '2, 3,NA 4, 5,NA 6,'
}

@test "a table's options say how another program's text is split" {
  loads "FIELD_DELIMITER = '||' RECORD_DELIMITER = '~'" csv 'n||v~1||a|b~2||"c~"~' '1,<a|b> 2,<c~>'
  loads "ESCAPE = '^' ESCAPE_UNENCLOSED_FIELD = '\\\\'" csv '1,"a^"b"\n2,c\\,d\n' '1,"<a""b>" 2,"<c,d>"'
  loads "FIELD_OPTIONALLY_ENCLOSED_BY = '0x27'" csv "1,'a''b'\n" "1,<a'b>"
  loads 'FIELD_OPTIONALLY_ENCLOSED_BY = NONE' tsv '1\t"a"\n' '1,"<""a"">"'
  loads 'SKIP_HEADER = 2' csv 'N,V\runits\r1,a\r' '1,<a>'
  loads 'ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE' csv '1\n2,a,more\n' '1,- 2,<a>'
  loads 'SKIP_BLANK_LINES = FALSE' csv '1,a\n,\n' '1,<a> ,-'
  loads 'ALLOW_DUPLICATE = TRUE' jsonl '{"n": 1, "n": 2}\n' 2,-
  loads 'MULTI_LINE = FALSE PARSE_HEADER = TRUE' csv 'n,v\n1,a\n' '1,<a>'
  rejected tables/t/rows.csv $'n,v\n1,"a\nb"' MULTI_LINE
  rejected tables/t/rows.csv 1,a PARSE_HEADER
  sql 'CREATE TABLE raw (v VARIANT) STAGE_FILE_FORMAT = (TYPE = JSON STRIP_OUTER_ARRAY = TRUE STRIP_NULL_VALUES = TRUE);'
  echo '[1, {"a": null, "b": 2}, [3]]' >>tables/raw/rows.jsonl
  query 'SELECT v FROM raw;' '1 "{""b"":2}" [3]'
}

@test "a table's options say what another program's fields mean" {
  loads "NULL_IF = ('NA', '-1') TRIM_SPACE = TRUE" csv 'N,V\n-1," NA"\n2, NA\n' ',< NA> 2,-'
  loads "NULL_IF = ('NA', '-1') TRIM_SPACE = TRUE" jsonl '{"N":-1,"V":" a "}\n{"N":2,"V":"NA"}\n' ',<a> 2,-'
  loads 'EMPTY_FIELD_AS_NULL = FALSE' csv '1,\n' '1,<>'
  loads 'EMPTY_FIELD_AS_NULL = TRUE' tsv '1\t\n' 1,-
  loads 'REPLACE_INVALID_CHARACTERS = TRUE' csv '1,a\xe9\n2,\xc3' '1,<a�> 2,<�>'
  loads "REPLACE_INVALID_CHARACTERS = TRUE ENCODING = 'WINDOWS1252'" tsv '1\t\x81\xe9\n' '1,<�é>'
  sql "CREATE FILE FORMAT named FIELD_DELIMITER = ':' NULL_IF = ('x');"
  loads 'FORMAT_NAME = named' csv '1:x\n' 1,-
  sql "CREATE TABLE b (x BINARY, d DECFLOAT, n NUMBER(9, 3)) STAGE_FILE_FORMAT = (BINARY_FORMAT = BASE64 DECIMAL_SEPARATOR = ',');"
  echo 'abcd;1.234;1.234' >>tables/b/rows.csv
  rows b 69B71D,1234,1234.000
}

@test "a table's compression is for its stage, and a feed takes only lines in one encoding" {
  sql "CREATE TABLE t (n INT) STAGE_FILE_FORMAT = (COMPRESSION = GZIP RECORD_DELIMITER = '~');"
  echo 1 | gzip | fails tee -a tables/t/rows.csv
  error_has COMPRESSION
  mkdir tables/t/feeds/f
  echo '1~2' | fails tee -a tables/t/feeds/f/rows.csv
  error_has RECORD_DELIMITER
  sql "ALTER TABLE t SET STAGE_FILE_FORMAT = (ENCODING = 'WINDOWS1252');"
  printf '\xef\xbb\xbf1\n' | fails tee -a tables/t/feeds/f/rows.csv
  error_has 'byte-order mark.*ENCODING'
}

@test "the numbers of a table without options keep their point in one with decimal commas" {
  sql "CREATE TABLE a AS SELECT 1.234 n, 2.345::FLOAT f; CREATE TABLE b LIKE a;
       ALTER TABLE b SET STAGE_FILE_FORMAT = (DECIMAL_SEPARATOR = ',');"
  cat tables/a/rows.csv >>tables/b/rows.csv
  rows b 1.234,2.345
}

@test "a header is known to be signed whatever its names are" {
  sql $'CREATE TABLE t ("a,\\nb" INT, "\\N" INT, "c\td\ne" VARCHAR) STAGE_FILE_FORMAT = (NULL_IF = (\'NA\')); INSERT INTO t VALUES (1, 2, \'NA\');'
  version=$(cat version)
  for format in csv tsv; do
    cp "tables/t/rows.$format" "$TMP/own"
    cp "$TMP/own" "tables/t/rows.$format"
  done
  is "$(cat version)" "$version"
}

@test "another program's header is not taken for signed because its last name needs quotes" {
  sql "CREATE TABLE t (id INT, \"price, net\" VARCHAR) STAGE_FILE_FORMAT = (NULL_IF = ('NA')); INSERT INTO t VALUES (1, 'NA');"
  cp tables/t/rows.csv "$TMP/own"
  cat "$TMP/own" >>tables/t/rows.csv
  printf 'ID,"price, net"\n2,NA\n' >>tables/t/rows.csv
  rows t '1,NA 1,NA 2,'
}

@test "a file's size follows the options that sign it" {
  sql "CREATE TABLE t AS SELECT 1 n, 'NA' v;"
  is "$(stat -c%s tables/t/rows.csv) $(head -1 tables/t/rows.csv)" '9 N,V'
  sql "ALTER TABLE t SET STAGE_FILE_FORMAT = (NULL_IF = ('NA'));"
  is "$(stat -c%s tables/t/rows.csv) $(head -1 tables/t/rows.csv)" '11 N,"V"'
}

@test "in CSV, backslash N is NULL only at the start of a row that is all NULL" {
  sql 'CREATE TABLE t (a VARCHAR, b VARCHAR);'
  printf '%s\n' '\N,1' ',\N' '\N,""' '\N,' >>tables/t/rows.csv
  query 'SELECT NVL(LENGTH(a), -1), NVL(LENGTH(b), -1) FROM t;' '2,1 -1,2 2,0 -1,-1'
}

@test "an unload refuses a value that would not read back" {
  sql 'CREATE STAGE s;'
  rejected sql "COPY INTO @s FROM (SELECT 'NA' v) FILE_FORMAT = (NULL_IF = ('NA'));" "column V: 'NA' would read back as NULL"
  rejected sql "COPY INTO @s FROM (SELECT ' a' v) FILE_FORMAT = (TRIM_SPACE = TRUE);" 'would not read back'
  rejected sql "COPY INTO @s FROM (SELECT '日' v) FILE_FORMAT = (ENCODING = 'ISO88591');" "ENCODING has no character '日'"
  rejected sql "COPY INTO @s FROM (SELECT 'some text') SINGLE = TRUE MAX_FILE_SIZE = 5;" MAX_FILE_SIZE
}

@test "NULL and JSON's null each come back from unloaded JSON" {
  query "CREATE STAGE s FILE_FORMAT = (TYPE = JSON); CREATE TABLE t (v VARIANT);
         COPY INTO @s FROM (SELECT PARSE_JSON(\$1) FROM VALUES (NULL), ('null'), ('[1]')); COPY INTO t FROM @s;
         SELECT v IS NULL, TYPEOF(v) FROM t;" 'true, false,NULL_VALUE false,ARRAY'
  is "$(zcat stages/s/* | jq -sc .)" '[null,null,[1]]'
}

@test "COPY obeys the options of its format, its session, its stage and its table" {
  sql "CREATE STAGE s COPY_OPTIONS = (TRUNCATECOLUMNS = TRUE);
       CREATE TABLE t (d DATE, v VARCHAR(2)) STAGE_COPY_OPTIONS = (ON_ERROR = CONTINUE);
       CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @s/piped;"
  printf '2026-01-01,abc\nbad,x\n' >stages/s/piped.csv
  echo settle >ctl
  rows t 2026-01-01,ab
  echo 03/02/2026,a >stages/s/a.csv
  printf '{"v": 0}\n{"v":\n"b"}\n' >stages/s/b.json
  sql "ALTER SESSION SET DATE_INPUT_FORMAT = 'DD/MM/YYYY'; COPY INTO t FROM @s/a;
       COPY INTO t FROM @s/b FILE_FORMAT = (TYPE = JSON MULTI_LINE = FALSE NULL_IF = ('0')) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;"
  rows t '2026-01-01,ab 2026-02-03,a \N,'
  printf '<a>\xe9</a>' >stages/s/f
  reads 'XML REPLACE_INVALID_CHARACTERS = TRUE' '{"$":"�","@":"a"}'
  printf 'd,v~2026-01-01,a~' >stages/s/c.csv
  rejected sql "COPY INTO t FROM @s/c FILE_FORMAT = (RECORD_DELIMITER = '~' SKIP_HEADER = 1) ON_ERROR = ABORT_STATEMENT;" SKIP_HEADER
  rejected sql 'CREATE FILE FORMAT g TYPE = PARQUET BINARY_FORMAT = BASE64;' BINARY_FORMAT
  rejected sql 'ALTER TABLE t SET STAGE_COPY_OPTIONS = (ON_EROR = CONTINUE);' ON_EROR
}

@test "each type of Parquet keeps its value, nested or not" {
  writes <<'PY'
import uuid
stamps = pa.timestamp("ns", "Asia/Tokyo")
pq.write_table(pa.table({
    "days": pa.array([[2932896, 3000000, None], None], pa.list_(pa.date32())),
    "id": pa.array([uuid.UUID(int=1).bytes, None], pa.uuid()),
    "json": pa.array(['{"a":\n[1]}', '1,"x":2'], pa.json_()),
    "long": pa.array([2**64 - 1, None], pa.uint64()),
    "map": pa.array([[(b"\xff", None), (b"a", 3723000000004)], []], pa.map_(pa.binary(), pa.time64("ns"))),
    "struct": pa.array([{"at": -1, "none": None}, None], pa.struct([("at", stamps), ("none", pa.int8())])),
    "wide": pa.array([decimal.Decimal("1" * 30 + "." + "2" * 20), decimal.Decimal("1.5")], pa.decimal256(50, 20)),
}), path)
PY
  reads PARQUET '{"days":["9999-12-31","10183-09-21",null],"id":"00000000-0000-0000-0000-000000000001","json":{"a":[1]},'\
'"long":18446744073709551615,"map":{"61":"01:02:03.000000004","FF":null},"struct":{"at":"1969-12-31 23:59:59.999999999 +0000"},'\
'"wide":"111111111111111111111111111111.22222222222222222222"}' '{"json":"1,\"x\":2","map":{},"wide":1.5}'
  query 'CREATE TABLE t (wide NUMBER(38, 8), struct OBJECT(at TIMESTAMP_LTZ, none INT));
         COPY INTO t FROM @s FILE_FORMAT = f MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE; SELECT wide, YEAR(struct:at) FROM t;' \
    '111111111111111111111111111111.22222222,1969 1.50000000,'
}

@test "Parquet's options choose its types, its NULLs and what becomes of bad text" {
  writes <<'PY'
pq.write_table(pa.table({"b": [b"\xe9"], "n": pa.array([None], pa.int8()), "ns": pa.array([5], pa.timestamp("ns")),
                         "z": pa.array([0], pa.timestamp("ms", "UTC"))}), path)
PY
  reads 'PARQUET USE_LOGICAL_TYPE = FALSE BINARY_AS_TEXT = TRUE REPLACE_INVALID_CHARACTERS = TRUE' \
    '{"b":"�","ns":5,"z":"1970-01-01 00:00:00.000"}'
  query "SELECT LISTAGG(type, ' ') FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'f'));" \
    '"TEXT NUMBER(38, 0) NUMBER(38, 0) TIMESTAMP_NTZ"'
  sql "ALTER ACCOUNT SET TIMEZONE = 'Asia/Tokyo';"
  reads 'PARQUET USE_VECTORIZED_SCANNER = TRUE BINARY_AS_TEXT = TRUE' \
    '{"b":"E9","n":null,"ns":"1970-01-01 00:00:00.000000005","z":"1970-01-01 09:00:00.000 +0900"}'
}

@test "Parquet's INT96 keeps its years and its nanoseconds within a list" {
  writes <<'PY'
pq.write_table(pa.table({"far": [[dt.datetime(9999, 12, 31)]], "fine": pa.array([[-1]], pa.list_(pa.timestamp("ns")))}), path,
               use_deprecated_int96_timestamps=True)
PY
  reads PARQUET '{"far":["9999-12-31 00:00:00.000000000"],"fine":["1969-12-31 23:59:59.999999999"]}'
}

@test "far timestamps with nanoseconds, long numbers and VARIANTs come back from Parquet" {
  sql "CREATE STAGE s FILE_FORMAT = (TYPE = PARQUET);
       CREATE TABLE a (n NUMBER(19), ts TIMESTAMP_NTZ, z TIMESTAMP_LTZ, v VARIANT, o OBJECT(a INT), r ARRAY, f FLOAT, d DECFLOAT);
       INSERT INTO a SELECT \$1, \$2, \$2, PARSE_JSON(\$3), {'a': 1}::OBJECT(a INT), [NULL, 1], \$4::FLOAT, '1e400' FROM VALUES
         (9999999999999999999, '9999-12-31 23:59:59.999999999', 'null', 'nan'), (1, '0001-01-01 00:00:00', '\"[1]\"', '-inf'),
         (NULL, NULL, NULL, NULL), (2, '1969-12-31 23:59:59.5', '{\"k\":[1e0,null]}', '0.1');
       CREATE TABLE b LIKE a; COPY INTO @s FROM a HEADER = TRUE; COPY INTO b FROM @s MATCH_BY_COLUMN_NAME = CASE_SENSITIVE;"
  diff tables/{a,b}/rows.csv
  is "$(tools_python -c "import duckdb; print(*duckdb.sql(\"SELECT r FROM 'stages/s/*.parquet'\").fetchone())")" '[undefined,1]'
}

@test "ORC keeps far timestamps, nanoseconds, empty maps and unions" {
  writes <<'PY'
from pyarrow import orc
orc.write_table(pa.table({
    "far": pa.array([dt.datetime(9999, 12, 31, 1, 2, 3)], pa.timestamp("us")),
    "map": pa.array([[]], pa.map_(pa.string(), pa.date32())),
    "old": pa.array([[dt.datetime(1500, 1, 2), None]], pa.list_(pa.timestamp("us", "UTC"))),
    "s": pa.array([{"ns": 1700000000123456789, "n": 10**19 - 1}], pa.struct([("ns", pa.timestamp("ns")), ("n", pa.decimal128(19))])),
}), path, compression="snappy")
PY
  reads ORC '{"far":"9999-12-31 01:02:03.000000000","map":{},"old":["1500-01-02 00:00:00.000000000 +0000",null],'\
'"s":{"n":9999999999999999999,"ns":"2023-11-14 22:13:20.123456789"}}'
  writes <<'PY'
import pyorc
with open(path, "wb") as file, pyorc.Writer(file, "struct<m:map<int,date>,u:uniontype<int,string>>") as writer:
    writer.writerows([({1: dt.date(1, 1, 1)}, 7), ({}, "a")])
PY
  reads ORC '{"m":{"1":"0001-01-01"},"u":7}' '{"m":{},"u":"a"}'
}

@test "each logical type of Avro keeps its value" {
  writes <<'PY'
import fastavro
logical = lambda kind, meaning, **more: {"type": kind, "logicalType": meaning, **more}
fields = {
    "big": (logical("bytes", "big-decimal"), b"\x04\x04\xd2\x04"),
    "day": (logical("int", "date"), 3000000),
    "far": (logical("long", "timestamp-millis"), 253402300799999),
    "map": (["null", {"type": "map", "values": ["null", "long"]}], {"a": None, "b": 2**63 - 1}),
    "ns": ({"type": "array", "items": logical("long", "local-timestamp-nanos")}, [-1]),
    "one": ({"type": "record", "name": "part", "namespace": "x", "fields": [{"name": "n", "type": ["null", "int"]}]}, {"n": None}),
    "other": (["null", "x.part"], {"n": 1}),
    "span": (logical("fixed", "duration", name="span", size=12), bytes([1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0])),
    "time": (logical("long", "time-micros"), 1),
}
schema = {"type": "record", "name": "r", "fields": [{"name": name, "type": kind} for name, (kind, _) in fields.items()]}
with open(path, "wb") as file:
    fastavro.writer(file, schema, [{name: value for name, (_, value) in fields.items()}])
PY
  reads AVRO '{"big":12.34,"day":"10183-09-21","far":"9999-12-31 23:59:59.999 +0000","map":{"a":null,"b":9223372036854775807},'\
'"ns":["1969-12-31 23:59:59.999999999"],"one":{},"other":{"n":1},"span":{"days":2,"milliseconds":3,"months":1},"time":"00:00:00.000001"}'
}

@test "Avro loads with each of its codecs, and a damaged snappy block is refused" {
  writes <<'PY'
import bz2, lzma, zlib
sized = lambda data: bytes([2 * len(data)] if len(data) < 64 else [2 * len(data) & 127 | 128, len(data) >> 6]) + data
row, mark = b"\x0e", bytes(16)
snappy = pa.compress(row, "snappy", asbytes=True)
blocks = {"null": row, "deflate": zlib.compress(row)[2:-4], "bzip2": bz2.compress(row), "xz": lzma.compress(row),
          "zstandard": pa.compress(row, "zstd", asbytes=True), "snappy": snappy + zlib.crc32(row).to_bytes(4, "big")}
for name, codec, block in [*((f"f-{codec}", codec, block) for codec, block in blocks.items()), ("bad", "snappy", snappy + bytes(4))]:
    head = b"".join(map(sized, [b"avro.schema", b'"int"', b"avro.codec", codec.encode()]))
    open(f"stages/s/{name}", "wb").write(b"Obj\x01\x04" + head + b"\0" + mark + b"\x02" + sized(block) + mark)
PY
  reads AVRO 7 7 7 7 7 7
  rejected sql 'SELECT $1 FROM @s/bad (FILE_FORMAT => f);' checksum
}

@test "an Iceberg table publishes each type as it holds it" {
  volume
  sql "CREATE ICEBERG TABLE ice (d DATE, t TIME, ts TIMESTAMP_NTZ, z TIMESTAMP_LTZ, n NUMBER(38, 37), f FLOAT, s STRING, x BINARY,
         l ARRAY(DATE), m MAP(VARCHAR, ARRAY(LONG)), o OBJECT(b BOOLEAN, a NUMBER(3, 1))) EXTERNAL_VOLUME = 'vol' BASE_LOCATION = 'ice';
       INSERT INTO ice SELECT '9999-12-31', '23:59:59.999999999', '9999-12-31 23:59:59.999999999', '0001-01-01 00:00:00 +0000',
         -9.$(printf '9%.0s' {1..37}), 'nan', REPEAT(CHR(1114111), 20), TO_BINARY(REPEAT('ff', 20)), ['0001-01-01', NULL]::ARRAY(DATE),
         {'k': [1], 'e': []}::MAP(VARCHAR, ARRAY(BIGINT)), {'a': 1.5, 'b': TRUE}::OBJECT(b BOOLEAN, a NUMBER(3, 1));
       INSERT INTO ice (m) SELECT {}::MAP(VARCHAR, ARRAY(BIGINT));"
  published
  query 'SELECT * EXCLUDE (l, m, o) FROM ice EXCEPT SELECT * EXCLUDE (l, m, o) FROM seen;' ''
  query "SELECT l[0]::DATE, ARRAY_SIZE(l), m, o:a FROM seen ORDER BY 1;" '0001-01-01,2,"{""e"":[],""k"":[1]}",1.5 ,,{},'
  query "CREATE ICEBERG TABLE made EXTERNAL_VOLUME = 'vol' AS SELECT ['01:02:03.123456789']::ARRAY(TIME) a; SELECT a[0] FROM made;" 01:02:03.123456
  rejected sql "ALTER ICEBERG TABLE ice ADD COLUMN fine TIMESTAMP_NTZ(9);" 'precision must be from 0 to 6'
}

@test "an Iceberg column of 19 digits becomes a decimal once a long cannot hold it, and keeps its old rows" {
  volume
  sql "CREATE ICEBERG TABLE ice (n NUMBER(19, 0), v STRING) EXTERNAL_VOLUME = 'vol' BASE_LOCATION = 'ice'; INSERT INTO ice VALUES (1, 'a');"
  echo settle >ctl
  sql "INSERT INTO ice VALUES (-9999999999999999999, 'b');"
  echo settle >ctl
  sql "INSERT INTO ice VALUES (3, 'c');"
  published
  query 'SELECT * FROM seen ORDER BY v;' '1,a -9999999999999999999,b 3,c'
}

@test "a date of Parquet is loaded as a date, whatever DATE_FORMAT says of text" {
  writes <<'PY'
pq.write_table(pa.table({"D": [dt.date(2026, 1, 2)], "S": ["2026-01-02"]}), path)
PY
  query "CREATE TABLE t (d DATE, s DATE);
         COPY INTO t FROM @s FILE_FORMAT = (TYPE = PARQUET DATE_FORMAT = 'YYYY-DD-MM') MATCH_BY_COLUMN_NAME = CASE_SENSITIVE;
         SELECT * FROM t;" 2026-01-02,2026-02-01
}

@test "an Avro schema may be recursive, and a union may change its branch from batch to batch" {
  writes <<'PY'
import fastavro
schema = {"type": "record", "name": "n", "fields": [{"name": "v", "type": ["int", "string"]}, {"name": "next", "type": ["null", "n"]}]}
with open(path, "wb") as file:
    fastavro.writer(file, schema, [{"v": 1, "next": None}] * 5000 + [{"v": "a", "next": {"v": 2, "next": None}}])
PY
  query 'CREATE FILE FORMAT f TYPE = AVRO; SELECT $1:v::STRING, $1:next.v, COUNT(*) FROM @s (FILE_FORMAT => f) GROUP BY ALL ORDER BY 1;' \
    '1,,5000 a,2,1'
}
