"""Dynamic tables: a refresh after 1,000 changed rows, against a FULL one and DuckDB."""

import contextlib
import functools
import itertools
import os

import duckdb
from harness import ROWS, beside, compare, medians, mounted, report, timed

CUSTOMERS = "CREATE TABLE customers AS SELECT n AS id, n % 5000 AS region FROM {}"
ORDERS = (
    "CREATE TABLE orders AS SELECT n AS id, n * 7919 % 50000 AS customer, (n % 9973)::DECIMAL(10,2) AS amount FROM {}"
)
QUERIES = {
    "join and GROUP BY": "SELECT region, COUNT(*) n, SUM(amount) total "
    "FROM orders o JOIN customers c ON c.id = o.customer GROUP BY region",
    "QUALIFY": "SELECT * FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer ORDER BY id DESC) = 1",
}
ROUNDS = 21


def change(size, turn):
    """Rows from all over the table, of 1,000 customers; a few are their customer's latest."""
    step = size // 1000 - 1
    return f"UPDATE orders SET amount = amount + 1 WHERE id % {step} = {turn} AND id < {step * 1000}"


def refresh(place):
    """The calls of `echo refresh > ctl`."""
    file = os.open(place.path / "dynamic_tables/d/ctl", os.O_WRONLY)
    os.write(file, b"refresh\n")
    os.close(file)


@contextlib.contextmanager
def maintained(size, query, mode):
    """A dynamic table in a store of its own. Gives a function that makes a change and times the refresh."""
    numbers = "(SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => {})))"
    turns = itertools.count()

    def one_round():
        assert place.sql(change(size, next(turns)))[0][0] == "1000"
        return timed(functools.partial(refresh, place))

    with mounted() as place:
        place.sql(f"{CUSTOMERS.format(numbers.format(50000))}; {ORDERS.format(numbers.format(size))}")
        place.sql(f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = {mode} AS {query}")
        yield one_round
        assert sorted(place.rows("dynamic_tables/d/rows.csv")) == recomputed_rows(size, query)


def duckdb_with(size, path):
    peer = duckdb.connect(path)
    peer.sql(f"{CUSTOMERS.format('range(50000) r(n)')}; {ORDERS.format(f'range({size}) r(n)')}")
    return peer


@functools.cache
def recomputed_rows(size, query):
    with duckdb_with(size, ":memory:") as peer:
        for turn in range(ROUNDS):
            peer.sql(change(size, turn))
        return sorted(tuple(map(str, row)) for row in peer.sql(query).fetchall())


def measure(name, query):
    turns = itertools.count()

    def recompute():
        peer.sql(change(ROWS, next(turns)))
        return timed(lambda: peer.sql(f"CREATE OR REPLACE TABLE result AS {query}"))

    with (
        maintained(ROWS, query, "INCREMENTAL") as small,
        maintained(ROWS, query, "FULL") as whole,
        maintained(10 * ROWS, query, "INCREMENTAL") as large,
        duckdb_with(ROWS, f"{name}.duckdb") as peer,
    ):
        incremental, full, tenfold, duck = medians(small, whole, large, recompute, rounds=ROUNDS)
    times = f"{incremental * 1000:.1f} ms; FULL {full * 1000:.0f} ms"
    report(f"{name}: refresh, as a share of FULL", 100 * incremental / full, "%", 1, times)
    compare("  at 10M rows", tenfold, incremental, "at 1M", 2)
    compare("  against recomputing", incremental, duck, "DuckDB", 1)


def refreshes():
    for name, query in QUERIES.items():
        measure(name, query)


SHAPES = {
    "LEFT JOIN": "SELECT l.id, r.n FROM l LEFT JOIN r ON l.id = r.id",
    "IN": "SELECT id FROM l WHERE id IN (SELECT n FROM r)",
    "NOT EXISTS": "SELECT id FROM l WHERE NOT EXISTS (SELECT 1 FROM r WHERE r.n = l.id)",
    "MAX by an expression": "SELECT id % 1000 k, MAX(n) m FROM r GROUP BY 1",
    "COUNT(DISTINCT)": "SELECT id % 1000 k, COUNT(DISTINCT n) m FROM r GROUP BY 1",
    "a window by an expression": "SELECT id, RANK() OVER (PARTITION BY id % 9973 ORDER BY n) m FROM r",
}


def large_changes(size=400_000):
    """The dearest of several sizes of change, against a rebuild, which a change to every row brings about."""
    numbers = f"SELECT SEQ8() id, SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => {size}))"
    modes = ("INCREMENTAL", "FULL")

    def times_after_changing(place, every):
        place.sql(f"UPDATE r SET n = n + 1 WHERE id % {every} = 0")
        return [timed(functools.partial(place.sql, f"ALTER DYNAMIC TABLE by_{mode} REFRESH")) for mode in modes]

    for name, query in SHAPES.items():
        with mounted() as place:
            place.sql(f"CREATE TABLE l AS {numbers}; CREATE TABLE r AS {numbers}")
            for mode in modes:
                options = f"TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = {mode}"
                place.sql(f"CREATE DYNAMIC TABLE by_{mode} {options} AS {query}")
            times = {every: times_after_changing(place, every) for every in (199, 19, 7, 1)}
            assert sorted(place.sql("SELECT * FROM by_incremental")) == sorted(place.sql("SELECT * FROM by_full"))
        compare(
            f"{name}: the dearest refresh", max(times[every][0] for every in (199, 19, 7)), times[1][0], "a rebuild", 2
        )
        for every in (19, 1):
            beside(*times[every], f"FULL, 1 row in {every} changed")


BENCHMARKS = (refreshes, large_changes)
