import datetime as dt
import gzip
import io
import math
from decimal import Decimal

import pandas
import pyarrow
import pytest
from snowflake.connector import errors
from snowflake.connector.constants import QueryStatus
from snowflake.connector.pandas_tools import write_pandas

INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))
VALUES = {
    "-7::INT": -7,
    f"{10**37 + 1}": 10**37 + 1,
    "-0.05::NUMBER(10,2)": Decimal("-0.05"),
    f"'{'9' * 28}.{'1' * 10}'::NUMBER(38,10)": Decimal(f"{'9' * 28}.{'1' * 10}"),
    "0.1::FLOAT": 0.1,
    "'-inf'::FLOAT": -math.inf,
    "'é\"\\n😀'": 'é"\n😀',
    "''": "",
    "X'00FF'": b"\x00\xff",
    "TRUE": True,
    "FALSE": False,
    "'1969-12-31'::DATE": dt.date(1969, 12, 31),
    "'9999-12-31'::DATE": dt.date(9999, 12, 31),
    "'23:59:59.123456'::TIME": dt.time(23, 59, 59, 123456),
    "'09:30:01'::TIME(0)": dt.time(9, 30, 1),
    "'09:30:01.25'::TIME(3)": dt.time(9, 30, 1, 250000),
    "'1969-12-31 23:59:58.25'::TIMESTAMP_NTZ": dt.datetime(1969, 12, 31, 23, 59, 58, 250000),
    "'9999-12-31 01:02:03'::TIMESTAMP_NTZ(0)": dt.datetime(9999, 12, 31, 1, 2, 3),
    "'2026-01-31 09:00:00.125'::TIMESTAMP_NTZ(3)": dt.datetime(2026, 1, 31, 9, 0, 0, 125000),
    "'2026-01-31 09:00:00.5 +0530'::TIMESTAMP_TZ": dt.datetime(2026, 1, 31, 9, 0, 0, 500000, INDIA),
    "'2026-01-31 09:00:00.5 +0530'::TIMESTAMP_TZ(3)": dt.datetime(2026, 1, 31, 9, 0, 0, 500000, INDIA),
    "'2026-01-31 09:00:00 +0530'::TIMESTAMP_LTZ(6)": dt.datetime(2026, 1, 31, 9, 0, 0, 0, INDIA),
    """PARSE_JSON('{"a":[1,{}],"b":null}')""": '{\n  "a": [\n    1,\n    {}\n  ],\n  "b": null\n}',
    "ARRAY_CONSTRUCT()": "[]",
    "NULL": None,
}
BOTH_ROWS = f"SELECT {', '.join(VALUES)} UNION ALL SELECT {', '.join(['NULL'] * len(VALUES))}"


@pytest.fixture(params=["ARROW", "JSON"])
def either_format(request, run):
    run(f"ALTER SESSION SET PYTHON_CONNECTOR_QUERY_RESULT_FORMAT = {request.param}")


def test_every_type(run, either_format):
    assert run(BOTH_ROWS) == [tuple(VALUES.values()), (None,) * len(VALUES)]
    assert math.isnan(run("SELECT 'NaN'::FLOAT")[0][0])
    assert run("SELECT 1 WHERE FALSE") == []


def test_every_type_as_an_arrow_table(cursor):
    table = cursor.execute(BOTH_ROWS).fetch_arrow_all()
    table.validate(full=True)
    for sql, want, column in zip(VALUES, VALUES.values(), table.columns, strict=True):
        if sql == "-0.05::NUMBER(10,2)":
            want = float(want)  # the connector's choice
        assert column.to_pylist() == [want, None], sql


def test_zones(run, either_format):
    run("ALTER SESSION SET TIMEZONE = 'Asia/Tokyo'")
    local, zoned = run("SELECT 0::TIMESTAMP_LTZ, '1960-01-01 00:00:00 -0330'::TIMESTAMP_TZ")[0]
    assert (local.isoformat(), zoned.isoformat()) == ("1970-01-01T09:00:00+09:00", "1960-01-01T00:00:00-03:30")


def test_binds_come_back_as_they_went(cursor):
    values = [value for value in VALUES.values() if not getattr(value, "tzinfo", None)] + ["'); DROP TABLE t; --\0"]
    assert cursor.execute(f"SELECT {', '.join('?' * len(values))}", values).fetchone() == tuple(values)
    moment = dt.datetime(2026, 1, 31, 9, 0, 0, 5, INDIA)
    zoned, local = cursor.execute("SELECT ?, ?", [("TIMESTAMP_TZ", moment), ("TIMESTAMP_LTZ", moment)]).fetchone()
    assert (zoned.isoformat(), local) == (moment.isoformat(), moment)


def test_array_binds_are_one_statement(cursor, run):
    run("CREATE TABLE t (n INT NOT NULL, day DATE, v VARIANT, inside BOOLEAN)")
    insert = "INSERT INTO t SELECT $1, $2, PARSE_JSON($3), $4 FROM VALUES (?, ?, ?, :1 BETWEEN 1 AND 2)"
    cursor.executemany(insert, [(n, dt.date(2026, 1, 1 + n % 28), f"[{n}]") for n in range(30000)])
    assert cursor.rowcount == 30000
    assert run("SELECT SUM(v[0]::INT - n), MAX(day), COUNT_IF(inside) FROM t") == [(0, dt.date(2026, 1, 28), 2)]
    with pytest.raises(errors.IntegrityError):
        cursor.executemany("INSERT INTO t (n) VALUES (?)", [(1,), (None,)])
    with pytest.raises(errors.ProgrammingError, match="array bind"):
        cursor.executemany("INSERT INTO t (n) SELECT ?", [(1,), (2,)])
    assert run("SELECT COUNT(*) FROM t") == [(30000,)]


def test_counts_of_dml(cursor, run):
    run("CREATE TABLE t (n INT)")
    for statement, count in {
        "INSERT INTO t VALUES (1), (2), (3)": 3,
        "UPDATE t SET n = n WHERE n > 1": 2,
        "MERGE INTO t USING VALUES (1), (9) s (n) ON t.n = s.n "
        "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.n)": 2,
        "DELETE FROM t WHERE n = 0": 0,
        "SELECT * FROM t": 3,
    }.items():
        assert cursor.execute(statement).rowcount == count, statement


def test_describe_runs_nothing(cursor, run):
    run("CREATE TABLE t (n NUMBER(10,2), v VARCHAR(5))")
    assert cursor.describe("INSERT INTO t VALUES (?, ?)")[0].name == "number of rows inserted"
    cursor.describe("DROP TABLE t")
    n, v = cursor.describe("SELECT * FROM t")
    assert (n.name, n.precision, n.scale, v.internal_size, run("SELECT * FROM t")) == ("N", 10, 2, 5, [])


@pytest.mark.parametrize(
    ("sql", "number", "state"),
    [
        ("SELECT * FROM nowhere", 2003, "42S02"),
        ("SELECT nothing", 904, "42000"),
        ("SELEC 1", 1003, "42000"),
        ("SELECT 1 / 0", 100051, "22012"),
        ("SELECT 'x'::DATE", 100040, "22007"),
        ("SELECT 1; SELECT 2", 8, "0A000"),
        ("-- nothing", 900, "42000"),
    ],
)
def test_errors(cursor, sql, number, state):
    with pytest.raises(errors.ProgrammingError) as failure:
        cursor.execute(sql)
    assert (failure.value.errno, failure.value.sqlstate) == (number, state)


def test_several_statements(cursor, run):
    cursor.execute("CREATE TABLE t (n INT); INSERT INTO t VALUES (?); SELECT n + ? FROM t;", (1, 2), num_statements=3)
    assert (cursor.nextset().rowcount, cursor.nextset().fetchall(), cursor.nextset()) == (1, [(3,)], None)
    with pytest.raises(errors.ProgrammingError, match="line 2"):
        cursor.execute("INSERT INTO t VALUES (2);\nSELECT 1 / 0; INSERT INTO t VALUES (3)", num_statements=0)
    assert run("SELECT SUM(n) FROM t") == [(3,)]


def test_a_large_result_comes_in_chunks_of_one_type(cursor, either_format):
    rows = "(SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 100000)))"
    cursor.execute(f"SELECT IFF(n = 99999, {10**30}, n), REPEAT('x', 100) FROM {rows} ORDER BY n")
    assert len(cursor.get_result_batches()) > 2
    if cursor._query_result_format == "arrow":
        assert cursor.fetch_arrow_all().schema.types[0] == pyarrow.decimal128(31, 0)
    else:
        assert [n for n, _ in cursor] == [*range(99999), 10**30]


def test_a_background_query_holds_nothing_up_and_is_cancelled(server, cursor, run):
    connection = cursor.connection
    run("CREATE TEMPORARY TABLE mine AS SELECT 42 n")
    slow = [cursor.execute_async("SELECT SYSTEM$WAIT(600)")["queryId"] for _ in range(2)]
    quick = cursor.execute_async("SELECT n FROM mine")["queryId"]
    with server.connect() as other, other.cursor() as reader:
        reader.get_results_from_sfqid(quick)
        assert reader.fetchall() == [(42,)]
    assert connection.get_query_status(slow[0]) == QueryStatus.RUNNING
    assert cursor.abort_query(slow[0])
    assert "terminated" in run(f"SELECT SYSTEM$CANCEL_QUERY('{slow[1]}')")[0][0]
    for query in slow:
        with pytest.raises(errors.ProgrammingError, match="canceled"):
            cursor.query_result(query)
    with pytest.raises(errors.ProgrammingError, match="000604"):
        cursor.execute("SELECT SYSTEM$WAIT(600)", timeout=1)


def test_a_query_id_names_a_moment(cursor, run):
    run("CREATE TABLE t (n INT)")
    first = cursor.execute("INSERT INTO t VALUES (1)").sfqid
    assert run("SELECT LAST_QUERY_ID()") == [(first,)]
    second = cursor.execute_async("INSERT INTO t VALUES (2)")["queryId"]
    cursor.query_result(second)
    run("INSERT INTO t VALUES (3)")
    assert [run(f"SELECT SUM(n) FROM t AT(STATEMENT => '{id}')")[0][0] for id in (first, second)] == [1, 3]


def test_put_and_get(cursor, run, tmp_path):
    for name in ("a.csv", "b c.csv"):
        (tmp_path / name).write_text(f"1,{name}\n")
    (tmp_path / "back").mkdir()
    run("CREATE TABLE t (n INT, v VARCHAR); CREATE STAGE inbox")
    cursor.execute(f"PUT 'file://{tmp_path}/*.csv' @inbox/in")
    assert [(row[1], row[6]) for row in cursor] == [("a.csv.gz", "UPLOADED"), ("b c.csv.gz", "UPLOADED")]
    cursor.execute("PUT file://plain.csv @inbox AUTO_COMPRESS = FALSE", file_stream=io.BytesIO(b"2,x\n" * 300000))
    assert [row[0] for row in run("LIST @inbox")] == ["inbox/in/a.csv.gz", "inbox/in/b c.csv.gz", "inbox/plain.csv"]
    assert run("COPY INTO t FROM @inbox; SELECT SUM(n) FROM t") == [(600002,)]
    cursor.execute(f"GET @inbox file://{tmp_path}/back")
    assert gzip.decompress((tmp_path / "back/b c.csv.gz").read_bytes()) == b"1,b c.csv\n"
    assert (tmp_path / "back/plain.csv").stat().st_size == 1200000


@pytest.mark.parametrize("options", [{}, {"chunk_size": 1, "bulk_upload_chunks": True}, {"overwrite": True}])
def test_pandas_both_ways(cursor, options):
    frame = pandas.DataFrame(
        {
            "id": [1, 2, 2],
            "a b": ["x", None, "é"],
            "F": [0.5, -1e300, 2.0],
            "OK": [True, False, True],
            "AT": pandas.to_datetime(["2026-01-01 01:02:03.000000004"] * 3),
        }
    )
    assert write_pandas(cursor.connection, frame, "T", auto_create_table=True, use_logical_type=True, **options)[2] == 3
    back = cursor.execute('SELECT * FROM t ORDER BY "id", f').fetch_pandas_all()
    pandas.testing.assert_frame_equal(back, frame)
