"""The 22 queries derived from TPC-H, beside DuckDB: as queries, and as dynamic tables after 1,250 changed rows."""

import contextlib
import functools
import math
import pathlib
import statistics

import duckdb
from harness import compare, medians, mounted, peak_megabytes, report, timed

FILES = pathlib.Path(__file__).with_suffix("")
QUERIES = (FILES / "queries.sql").read_text().splitlines()[1:]
SIZES = {"suppliers": 10_000, "customers": 150_000, "parts": 200_000, "orders": 1_500_000}


def generated(scale):
    peer = duckdb.connect()
    peer.execute((FILES / "schema.sql").read_text())
    peer.execute((FILES / "generate.sql").read_text().format(**{name: int(n * scale) for name, n in SIZES.items()}))
    return peer


def load(place, peer):
    place.sql((FILES / "schema.sql").read_text())
    for (table,) in peer.execute("SHOW TABLES").fetchall():
        peer.execute(f"COPY {table} TO 'table.csv' (HEADER)")
        timed(f"cat table.csv >> {place.path}/tables/{table}/rows.csv")


@contextlib.contextmanager
def warehouse(scale):
    with mounted() as place, generated(scale) as peer:
        load(place, peer)
        yield place, peer


def comparable(rows):
    def field(value):
        try:
            return (float(value), "")
        except (TypeError, ValueError):
            return (0, str(value or ""))

    return sorted(tuple(map(field, row)) for row in rows)


def check(rows, peer, query):
    """DuckDB divides in floating point, and Snowflake to six more decimals."""
    for ours, theirs in zip(comparable(rows), comparable(peer.execute(query).fetchall()), strict=True):
        for (a, text), (b, other) in zip(ours, theirs, strict=True):
            assert text == other and math.isclose(a, b, rel_tol=1e-12, abs_tol=1e-6), (query, ours, theirs)


def time_once(place, peer, query):
    times = timed(lambda: place.sql(query)), timed(lambda: peer.execute(query).fetchall())
    check(place.rows("result.csv"), peer, query)
    return times


def time_query(place, peer, query):
    check(place.sql(query), peer, query)
    ours = functools.partial(timed, lambda: place.sql(query))
    return medians(ours, functools.partial(timed, lambda: peer.execute(query).fetchall()))


def summarise(name, pairs, mean_limit, worst_limit):
    ratios = [ours / theirs for ours, theirs in pairs]
    for number, (ours, theirs) in enumerate(pairs, 1):
        print(f"  Q{number:<3}{ours * 1000:9.1f} ms{theirs * 1000:9.1f} ms{ours / theirs:8.2f} x")
    if mean_limit:
        report(f"{name}: geometric mean", statistics.geometric_mean(ratios), "x", mean_limit)
    report(f"{name}: the worst", max(ratios), "x", worst_limit, f"Q{ratios.index(max(ratios)) + 1}")


def within_budgets(place, peer, unlimited):
    print(f"  the daemon's peak memory was {peak_megabytes(place):.0f} MB")
    for megabytes in (256, 32):
        place.sql(f"ALTER ACCOUNT SET QUERY_MEMORY_IN_KB = {megabytes * 1024}")
        total = sum(time_query(place, peer, query)[0] for query in QUERIES)
        compare(f"all 22 within {megabytes} MB", total, unlimited, "without", 3)


def warehouse_queries(scale=1):
    with warehouse(scale) as (place, peer):
        cold = [time_once(place, peer, query) for query in QUERIES]
        summarise("straight after the load", cold, 1.3, 3)
        place.sql("ALTER ACCOUNT SET QUERY_MEMORY_IN_KB = 16777216 TOTAL_QUERY_MEMORY_IN_KB = 16777216")
        warm = [time_query(place, peer, query) for query in QUERIES]
        summarise("warm", warm, 0.8, 3)
        within_budgets(place, peer, sum(ours for ours, _ in warm))
    with warehouse(scale / 10) as (place, peer):
        tenth = [time_query(place, peer, query) for query in QUERIES]
    growth = [(large[0], small[0]) for large, small in zip(warm, tenth, strict=True)]
    summarise("against a tenth of the rows", growth, None, 15)


def changes(scale, turn):
    """1,250 rows: 100 orders come and 100 go, each with about four lines, and 250 rows change in the other tables."""
    size = {name: int(n * scale) for name, n in SIZES.items()}

    def some(key, table, count, shift=0):
        step = size[table] // count
        return f"{key} % {step} = {(2 * turn + shift + 1) % step} AND {key} <= {size[table]}"

    copied, gone = (functools.partial(some, table="orders", count=100, shift=shift) for shift in (0, 1))
    return [
        f"INSERT INTO orders SELECT * REPLACE (o_orderkey + {size['orders']} AS o_orderkey) "
        f"FROM orders WHERE {copied('o_orderkey')}",
        f"INSERT INTO lineitem SELECT * REPLACE (l_orderkey + {size['orders']} AS l_orderkey) "
        f"FROM lineitem WHERE {copied('l_orderkey')}",
        f"DELETE FROM orders WHERE {gone('o_orderkey')}",
        f"DELETE FROM lineitem WHERE {gone('l_orderkey')}",
        f"UPDATE customer SET c_acctbal = c_acctbal + 1 WHERE {some('c_custkey', 'customers', 100)}",
        f"UPDATE partsupp SET ps_supplycost = ps_supplycost + 1 WHERE {some('ps_partkey', 'parts', 25)}",
        f"UPDATE part SET p_size = p_size % 50 + 1 WHERE {some('p_partkey', 'parts', 45)}",
        f"UPDATE supplier SET s_acctbal = s_acctbal + 1 WHERE {some('s_suppkey', 'suppliers', 5)}",
    ]


def warehouse_refreshes(scale=1, rounds=3):
    tables = {f"q{number}": query for number, query in enumerate(QUERIES, 1)}
    times = {name: [] for name in tables}
    with warehouse(scale) as (place, peer):
        for name, query in tables.items():
            place.sql(f"CREATE DYNAMIC TABLE {name} TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS {query}")
        for turn in range(1 + rounds):
            for change in changes(scale, turn):
                place.sql(change)
                peer.execute(change)
            for name, query in tables.items():
                refresh = functools.partial(place.write, f"dynamic_tables/{name}/ctl", "refresh\n")
                recompute = functools.partial(peer.execute, f"CREATE OR REPLACE TABLE result AS {query}")
                times[name].append((timed(refresh), timed(recompute)))
            place.write("ctl", "settle\n")
        for name, query in tables.items():
            check(place.rows(f"dynamic_tables/{name}/rows.csv"), peer, query)
            assert {row[13] for row in place.rows(f"dynamic_tables/{name}/history.csv")} == {"INCREMENTAL"}, name
    first = statistics.geometric_mean(each[0][0] / each[0][1] for each in times.values())
    print(f"  the first refreshes, which ask for the indexes: {first:.2f} x")
    pairs = [tuple(map(statistics.median, zip(*each[1:], strict=True))) for each in times.values()]
    summarise("refresh against DuckDB", pairs, 0.2, 1)


BENCHMARKS = (warehouse_queries, warehouse_refreshes)
