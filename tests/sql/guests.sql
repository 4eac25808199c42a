-- SQL's NULL is JavaScript's undefined, going in and coming out.
CREATE TABLE t (k VARCHAR, n INT); INSERT INTO t VALUES ('a', 1), ('b', 5), ('a', 2), ('b', NULL), (NULL, 7);
CREATE FUNCTION twice(x FLOAT) RETURNS FLOAT LANGUAGE JAVASCRIPT AS 'return X === undefined ? undefined : X * 2;';
SELECT twice(n) FROM t ORDER BY n;
> 2
> 4
> 10
> 14
> \N

-- Calls can nest, over more rows than one batch holds.
SELECT SUM(twice(twice(SEQ4())))::INT, COUNT_IF(twice(SEQ4()) > 4000) FROM TABLE(GENERATOR(ROWCOUNT => 5000));
> 49990000,2999

-- A call can be a key of GROUP BY.
SELECT twice(n) > 4, COUNT(*) FROM t WHERE n > 0 GROUP BY twice(n) > 4 ORDER BY 1;
> false,2
> true,2

-- A call can be in a join's condition and in a filter.
SELECT a.n, b.n FROM t a JOIN t b ON twice(a.n) = b.n WHERE twice(b.n) = 4;
> 1,2

-- Infinity, NaN and tiny doubles pass unchanged.
SELECT twice('inf'::FLOAT), twice('nan'::FLOAT), twice(1e-300);
> inf,NaN,2e-300

-- A function is not called for a row that a condition keeps from it.
CREATE FUNCTION picky(x FLOAT) RETURNS VARCHAR LANGUAGE JAVASCRIPT IMMUTABLE AS $$
if (X > 2) throw new Error('too large');
return 'ok' + X;
$$;
SELECT LISTAGG(IFF(n <= 2, picky(n), '-')) WITHIN GROUP (ORDER BY n),
  (SELECT COUNT(*) FROM t WHERE n <= 2 AND picky(n) <> '') FROM t;
> ok1ok2---,2

-- An exception fails the query, with the function's name and line.
SELECT picky(n) FROM t;
! in function PICKY: line 2: Error: too large

-- Variants, dates and binaries arrive as native objects, and a STRICT function is not called with NULL.
CREATE FUNCTION shape(v VARIANT, d DATE, b BINARY) RETURNS OBJECT LANGUAGE JAVASCRIPT STRICT
  AS 'return {keys: Object.keys(V), year: D.getUTCFullYear(), first: B[0]};';
SELECT shape({'a': 1, 'b': [2]}, '2024-05-06', TO_BINARY('FF01'))::VARCHAR,
  shape(NULL, '2024-05-06', TO_BINARY('00')) IS NULL;
> "{""first"":255,""keys"":[""a"",""b""],""year"":2024}",true

-- A timestamp goes in and out as a Date, with its milliseconds.
CREATE FUNCTION later(t TIMESTAMP_NTZ) RETURNS TIMESTAMP_NTZ LANGUAGE JAVASCRIPT
  AS 'return new Date(T.getTime() + 1500);';
SELECT later('2024-01-01 10:00:00')::VARCHAR;
> 2024-01-01 10:00:01.500

-- A table function keeps state within each partition, and finalize's rows have only the partition's columns.
CREATE FUNCTION running(n FLOAT) RETURNS TABLE (total FLOAT, last BOOLEAN) LANGUAGE JAVASCRIPT AS $${
  initialize: function (info, context) { this.sum = 0; },
  processRow: function (row, writer) { this.sum += row.N ?? 0; writer.writeRow({TOTAL: this.sum, LAST: false}); },
  finalize: function (writer) { writer.writeRow({TOTAL: this.sum, LAST: true}); }
}$$;
SELECT k, n, total, last FROM t, TABLE(running(n::FLOAT) OVER (PARTITION BY k ORDER BY n)) WHERE k IS NOT NULL
  ORDER BY k, last, n;
> a,1,1,false
> a,2,3,false
> a,,3,true
> b,5,5,false
> b,,5,false
> b,,5,true

-- Without OVER, all rows are one partition.
SELECT r.total FROM t, TABLE(running(n)) r WHERE r.last;
> 15

-- Constant arguments are one row of input.
SELECT * FROM TABLE(running(4));
> 4,false
> 4,true

-- In a correlated subquery, each outer row is a partition.
SELECT (SELECT MAX(total) FROM TABLE(running(t.n))) FROM t WHERE k = 'a' ORDER BY 1;
> 1
> 2

-- A partitioned table function is refused in an outer join.
SELECT * FROM t LEFT JOIN TABLE(running(n) OVER (PARTITION BY k));
! with OVER is not supported in an outer join

-- A table function is not a value.
SELECT running(1);
! is a table function

-- A Python function's result must fit its declared type.
CREATE FUNCTION half(x NUMBER(10, 2)) RETURNS NUMBER(10,
  3) LANGUAGE PYTHON RUNTIME_VERSION = '3.11' HANDLER = 'f' IMMUTABLE AS $$
def f(x):
    return None if x is None else x / 2
$$;
SELECT half(0.01), half(NULL), half(99999999.99) IS NULL;
! in function HALF

-- Python gets exact decimals, and None for NULL.
SELECT half(0.01), half(NULL);
> 0.005,

-- A Python table function has an instance for each partition, and end_partition adds rows.
CREATE FUNCTION words(s VARCHAR) RETURNS TABLE (word VARCHAR, place INT,
  more VARIANT) LANGUAGE PYTHON RUNTIME_VERSION = '3.11' HANDLER = 'Words' AS $$
class Words:
    def __init__(self):
        self.count = 0

    def process(self, s):
        for word in s.split():
            self.count += 1
            yield word, self.count, {"size": len(word)}

    def end_partition(self):
        yield "all", self.count, None
$$;
SELECT id, word, place, more:size
FROM VALUES (1, 'it''s  é'), (1, 'x'), (2, '') AS v(id, s), TABLE(words(s) OVER (PARTITION BY id ORDER BY s))
  ORDER BY id, place, word;
> 1,it's,1,4
> 1,é,2,1
> 1,all,3,
> 1,x,3,1
> 2,all,0,

-- A function whose process dies fails only its query.
CREATE FUNCTION dies() RETURNS INT LANGUAGE PYTHON RUNTIME_VERSION = '3.11' HANDLER = 'f' AS $$
import os
def f():
    os._exit(3)
$$;
SELECT dies();
! in function DIES: its process exited with status 3

-- An IMMUTABLE function's changes can be followed.
CREATE DYNAMIC TABLE halves TARGET_LAG = '1 minute' WAREHOUSE = w REFRESH_MODE = INCREMENTAL
  AS SELECT half(n) AS h FROM t;
INSERT INTO t VALUES ('c', 3); ALTER DYNAMIC TABLE halves REFRESH;
SELECT SUM(h) FROM halves;
> 9.000

-- Those of any other cannot.
CREATE DYNAMIC TABLE doubles TARGET_LAG = '1 minute' WAREHOUSE = w REFRESH_MODE = INCREMENTAL
  AS SELECT twice(n) AS d FROM t;
! TWICE, which is not IMMUTABLE

-- An unsupported language is refused by name.
CREATE FUNCTION j() RETURNS INT LANGUAGE JAVA HANDLER = 'A.f' AS 'class A {}';
! functions in JAVA are not supported

-- A procedure's API describes columns, keeps a timestamp's nanoseconds and zone, and gives an error's SQLSTATE.
CREATE PROCEDURE api() RETURNS VARCHAR LANGUAGE JAVASCRIPT AS $$
const statement = snowflake.createStatement({sqlText: "SELECT 1, 'a', '2020-01-01 01:00:00.000000123 -0130'::TIMESTAMP_TZ, [1]"});
const result = statement.execute();
result.next();
const time = result.getColumnValue(3);
let state;
try { snowflake.execute({sqlText: 'SELECT * FROM missing'}); } catch (error) { state = error.state; }
return [statement.isColumnNumber(1), statement.isColumnText(1), statement.isColumnTimestamp(3),
  statement.isColumnTime(3), statement.getColumnType(4),
        time.getEpochSeconds(), time.getNanoSeconds(), time.getScale(), time.getTimezone(), state].join(' ');
$$;
CALL api();
> true false true false json 1577845800 123 9 -90 42S02

-- A function's body cannot be a block.
CREATE FUNCTION scripted() RETURNS INT AS $$
BEGIN RETURN 1; END $$;
! a function in Snowflake Scripting is not supported

-- IMPORTS is refused, and not ignored.
CREATE FUNCTION imported() RETURNS INT LANGUAGE PYTHON HANDLER = 'm.f' IMPORTS = ('@s/m.py');
! IMPORTS is not supported
