# Procedures that run in a process. Snowflake Scripting is in sql/scripting.sql.
load helper

# procedure LANGUAGE SIGNATURE [HANDLER]: creates p from stdin.
procedure() { sql "CREATE OR REPLACE PROCEDURE p$2 LANGUAGE $1 ${3:+HANDLER = $3} AS \$\$$(cat)\$\$;"; }
filled() { source_and_copy && printf '1,a\n2,é\n' >>tables/src/rows.csv; }

@test "JavaScript has binds, result sets and errors that it can catch" {
  filled
  procedure JAVASCRIPT '(least FLOAT) RETURNS VARIANT' <<'JS'
const rows = snowflake.createStatement({sqlText: 'SELECT id, v FROM src WHERE id >= :1', binds: [LEAST]}).execute();
rows.next();
try { snowflake.execute({sqlText: 'SELECT 1 / 0'}); } catch (error) { return [rows.getColumnValue(1), rows.V, error.code]; }
JS
  query 'CALL p(2);' '"[2,""é"",100051]"'
  procedure JAVASCRIPT '() RETURNS FLOAT' <<<$'\nnull.x;'
  rejected sql 'CALL p();' 'procedure P: line 2: TypeError'
}

@test "Python has DataFrames, and its failure is in the task's history" {
  filled
  procedure PYTHON '(name VARCHAR) RETURNS TABLE ()' "'run'" <<'PY'
from snowflake.snowpark.functions import col, upper
def run(session, name):
    frame = session.table("s").filter(col("id") > 1).select(col("id") * 2, upper("v").alias("loud"))
    assert frame.count() == 1 and frame.collect()[0].LOUD == "É"
    frame.write.mode("append").save_as_table(name)
    return session.table(name)
PY
  query "CALL p('copy');" 4,É
  changes s ''
  sql "CREATE TASK k AS CALL p('copy');"
  rejected tasks/k/ctl execute AssertionError
  grep -q 'line 4: AssertionError' tasks/k/history.csv
}

@test "Java and Scala are compiled once, and report their lines" {
  filled
  procedure JAVA '(n INT) RETURNS INT' "'Count.run'" <<'JAVA'
import com.snowflake.snowpark_java.*;
public class Count {
  public long run(Session session, int n) { return session.sql("SELECT MAX(id) FROM src").collect()[0].getLong(0) / n; }
}
JAVA
  query 'CALL p(1);' 2
  classes=$(ls "$STORE/classes")
  rejected sql 'CALL p(0);' 'line 3: java.lang.ArithmeticException'
  is "$(ls "$STORE/classes")" "$classes"
  procedure SCALA '() RETURNS VARCHAR' "'Last.run'" <<<'object Last { def run(s: com.snowflake.snowpark.Session): String = s.table("src").collect().last.getString(1) }'
  query 'CALL p();' é
}

@test "SHELL commits on exit 0 only, and its arguments stay text" {
  filled
  procedure SHELL '(tag VARCHAR, status INT) RETURNS VARCHAR' <<'SH'
echo "7,$TAG" >> tables/copy/rows.csv; echo advance > streams/s/ctl; echo oops >&2; cat tables/copy/count; exit "$STATUS"
SH
  rejected sql "CALL p('x', 3);" 'exited with status 3: oops'
  is "$(cat tables/copy/count streams/s/has_data)" $'0\ntrue'
  query "CALL p('\$(id)', 0);" 1
  rows copy '7,$(id)'
  is "$(cat streams/s/has_data)$(ls sessions)" false
}

@test "a crash, an endless loop or too much memory cannot hurt the mount" {
  procedure PYTHON '(how VARCHAR) RETURNS INT' "'run'" <<<$'import os\ndef run(session, how): exec(how)'
  rejected sql "CALL p('os.abort()');" 'killed by signal 6'
  rejected sql "CALL p('bytearray(600 << 20)');" MemoryError
  query "CREATE WAREHOUSE big WAREHOUSE_SIZE = SMALL; CALL p('bytearray(600 << 20)');" '\N'
  rejected sql "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1; CALL p('while True: pass');" timeout
}

@test "a missing runtime names its package" {
  procedure JAVASCRIPT '() RETURNS FLOAT' <<<'return 1;'
  firnfs_unmount
  mkdir "$TMP/bin" && ln -s "$(command -v fusermount3)" "$TMP/bin"
  PATH=$TMP/bin "$FIRNFS" "$STORE" "$MNT" 3>&-
  rejected "$MNT/sql" 'CALL p();' 'install the package nodejs'
}

@test "JavaScript keeps the digits of large integers, and binds a Date as the instant that it is" {
  sql "CREATE TABLE t (n NUMBER(38), d DATE, z TIMESTAMP_NTZ); INSERT INTO t VALUES (12345678901234567891, '2030-01-02', '2030-01-02 03:04:05.123456789');
       ALTER ACCOUNT SET TIMEZONE = 'America/Los_Angeles';"
  procedure JAVASCRIPT '() RETURNS VARCHAR' <<'JS'
const rows = snowflake.execute({sqlText: 'SELECT * FROM t'});
rows.next();
snowflake.execute({sqlText: 'INSERT INTO t VALUES (?, ?, ?)', binds: [1, 2, 3].map((i) => rows.getColumnValue(i))});
const epoch = snowflake.execute({sqlText: 'SELECT DATE_PART(epoch_second, ?::TIMESTAMP_LTZ)', binds: [new Date(86400000)]});
epoch.next();
return rows.getColumnValueAsString(1) + ' ' + epoch.getColumnValue(1);
JS
  query 'CALL p();' '12345678901234567891 86400'
  query 'SELECT COUNT(*) FROM t GROUP BY n, d, z;' 2
}

@test "Snowpark takes a string for a literal where the real library does" {
  filled
  procedure PYTHON '() RETURNS TABLE ()' "'run'" <<'PY'
from snowflake.snowpark.functions import dateadd, iff, col, lit, replace, to_char, to_date
def run(session):
    day = dateadd("day", "id", to_date(lit("31.01.2030"), "DD.MM.YYYY"))
    return session.table("src").select(replace("v", "a", "id"), iff(col("id") > 1, "v", "id"), to_char(day, "MM/DD"))
PY
  query 'CALL p();' 'id,id,02/01 é,v,02/02'
}
