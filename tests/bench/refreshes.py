"""Dynamic tables: a refresh after 1,000 changed rows, against a FULL one."""

import statistics

import duckdb
from harness import ROWS, compare, mounted, report, timed

CUSTOMERS = "SELECT n AS id, n % 5000 AS region FROM {numbers}"
ORDERS = "SELECT n AS id, n * 7919 % 50000 AS customer, (n % 9973)::DECIMAL(10,2) AS amount FROM {numbers}"
QUERIES = {
    "join and GROUP BY": "SELECT region, COUNT(*) n, SUM(amount) total "
    "FROM orders o JOIN customers c ON c.id = o.customer GROUP BY region",
    "QUALIFY": "SELECT * FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer ORDER BY id DESC) = 1",
}
ROUNDS = 9


def change(size, turn):
    """Rows from all over the table, of 1,000 customers; a few are their customer's latest."""
    step = size // 1000 - 1
    return f"UPDATE orders SET amount = amount + 1 WHERE id % {step} = {turn} AND id < {step * 1000}"


def measure(size, query, with_full):
    def numbers(count):
        return f"(SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => {count})))"

    def refresh(name):
        return timed(lambda: place.write(f"dynamic_tables/{name}/ctl", "refresh\n"))

    with mounted() as place:
        place.sql(f"CREATE TABLE customers AS {CUSTOMERS.format(numbers=numbers(50000))}")
        place.sql(f"CREATE TABLE orders AS {ORDERS.format(numbers=numbers(size))}")
        for mode in ("INCREMENTAL", "FULL")[: 1 + with_full]:
            place.sql(
                f"CREATE DYNAMIC TABLE {mode}_ TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = {mode} AS {query}"
            )
        incremental, full = [], []
        for turn in range(ROUNDS):
            assert place.sql(change(size, turn))[0][0] == "1000"
            incremental.append(refresh("incremental_"))
            full.append(refresh("full_") if with_full and turn >= ROUNDS - 3 else 0)
        rows = sorted(place.rows("dynamic_tables/incremental_/rows.csv"))
        assert rows == sorted(place.rows("dynamic_tables/full_/rows.csv") if with_full else place.sql(query))
        return statistics.median(incremental), statistics.median(full[-3:]), rows


def recompute_in_duckdb(query, expected):
    peer = duckdb.connect("peer.duckdb")
    peer.sql(f"CREATE OR REPLACE TABLE customers AS {CUSTOMERS.format(numbers='range(50000) r(n)')}")
    peer.sql(f"CREATE OR REPLACE TABLE orders AS {ORDERS.format(numbers=f'range({ROWS}) r(n)')}")
    for turn in range(ROUNDS):
        peer.sql(change(ROWS, turn))
    seconds = timed(lambda: peer.sql(f"CREATE OR REPLACE TABLE result AS {query}"), ROUNDS)
    assert sorted(tuple(map(str, row)) for row in peer.sql("FROM result").fetchall()) == expected
    return seconds


def refreshes():
    for name, query in QUERIES.items():
        incremental, full, rows = measure(ROWS, query, True)
        report(
            f"{name}: refresh, as a share of FULL",
            100 * incremental / full,
            "%",
            1,
            f"{incremental * 1000:.1f} ms; FULL {full * 1000:.0f} ms",
        )
        compare("  at 10M rows", measure(10 * ROWS, query, False)[0], incremental, "at 1M", 2)
        if "GROUP" in name:
            compare("  against recomputing", incremental, recompute_in_duckdb(query, rows), "DuckDB", 1)


BENCHMARKS = (refreshes,)
