"""Dynamic tables: a refresh after 1,000 changed rows, against a FULL one and DuckDB."""

import contextlib
import functools
import itertools
import os

import duckdb
from harness import ROWS, compare, medians, mounted, report, timed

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


BENCHMARKS = (refreshes,)
