"""Dynamic tables: a refresh after rows are changed or appended, against DuckDB recomputing it."""

import contextlib
import functools
import itertools
import math
import os
import threading
import time

import duckdb
from harness import ROWS, compare, medians, mounted, report, timed

NUMBERS = "(SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => {})))"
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


def create(place, query, lag="DOWNSTREAM"):
    place.sql(f"CREATE DYNAMIC TABLE d TARGET_LAG = {lag} WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS {query}")


def as_text(rows):
    return sorted(tuple(map(str, row)) for row in rows)


def refresh(place):
    """The calls of `echo refresh > ctl`."""
    file = os.open(place.path / "dynamic_tables/d/ctl", os.O_WRONLY)
    os.write(file, b"refresh\n")
    os.close(file)


@contextlib.contextmanager
def maintained(size, query):
    """A dynamic table in a store of its own. Gives a function that makes a change and times the refresh."""
    turns = itertools.count()

    def one_round():
        assert place.sql(change(size, next(turns)))[0][0] == "1000"
        return timed(functools.partial(refresh, place))

    with mounted() as place:
        place.sql(f"{CUSTOMERS.format(NUMBERS.format(50000))}; {ORDERS.format(NUMBERS.format(size))}")
        create(place, query)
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
        return as_text(peer.sql(query).fetchall())


def measure(name, query, limit):
    turns = itertools.count()

    def recompute():
        peer.sql(change(ROWS, next(turns)))
        return timed(lambda: peer.sql(f"CREATE OR REPLACE TABLE result AS {query}"))

    with (
        maintained(ROWS, query) as small,
        maintained(10 * ROWS, query) as large,
        duckdb_with(ROWS, f"{name}.duckdb") as peer,
    ):
        ours, tenfold, duck = medians(small, large, recompute, rounds=ROUNDS)
    compare(f"{name}: refresh", ours, duck, "DuckDB recomputing", limit)
    compare("  at 10M rows", tenfold, ours, "at 1M", 2)


def refreshes():
    for (name, query), limit in zip(QUERIES.items(), (0.2, 1), strict=True):
        measure(name, query, limit)


EVENTS = "SELECT n * 7919 % 50000 AS device, (n * 31 + {turn}) % 9973 AS reading FROM {numbers}"
TOTALS = "SELECT device, COUNT(*) n, SUM(reading) total, MAX(reading) highest FROM events GROUP BY device"


@contextlib.contextmanager
def with_events():
    with mounted() as place:
        place.sql(f"CREATE TABLE events AS {EVENTS.format(turn=0, numbers=NUMBERS.format(4 * ROWS))}")
        yield place


def appended_refresh(batch=100_000):
    """Each batch changes all 50,000 groups."""
    turns = itertools.count(1)

    def ours():
        turn = next(turns)
        place.sql(f"INSERT INTO events {EVENTS.format(turn=turn, numbers=NUMBERS.format(batch))}")
        peer.sql(f"INSERT INTO events {EVENTS.format(turn=turn, numbers=f'range({batch}) r(n)')}")
        return timed(functools.partial(refresh, place))

    with with_events() as place, duckdb.connect("appended.duckdb") as peer:
        peer.sql(f"CREATE TABLE events AS {EVENTS.format(turn=0, numbers=f'range({4 * ROWS}) r(n)')}")
        create(place, TOTALS)
        times = medians(ours, lambda: timed(lambda: peer.sql(f"CREATE OR REPLACE TABLE result AS {TOTALS}")), rounds=9)
        assert sorted(place.rows("dynamic_tables/d/rows.csv")) == as_text(peer.sql(TOTALS).fetchall())
    compare("refresh after 100,000 rows are appended to 4M", *times, "DuckDB recomputing", 1.5)


BLOCK_ROWS = 1000


def write_feed(place, rate, seconds, sent):
    """Writes blocks at that many rows a second, as far as it can. Notes when each was sent, and gives the rate."""
    rows = (f"{n * 7919 % 50000},{n % 9973}\n" for n in itertools.count())
    blocks = ["".join(itertools.islice(rows, BLOCK_ROWS)).encode() for _ in range(100)]
    (place.path / "tables/events/feeds/f").mkdir()
    start = time.perf_counter()
    with open(place.path / "tables/events/feeds/f/rows.csv", "ab", buffering=0) as file:
        while time.perf_counter() < start + seconds:
            time.sleep(max(start + len(sent) * BLOCK_ROWS / rate - time.perf_counter(), 0))
            sent.append(time.perf_counter())
            file.write(blocks[len(sent) % len(blocks)])
    return len(sent) * BLOCK_ROWS / (time.perf_counter() - start)


def rate_and_lag(rate, seconds):
    """The rate that the feed reached, and the greatest age of a row that the table was seen to lack."""
    sent, reached, lags = [], [], [0]
    with with_events() as place:
        create(place, TOTALS, "'1 second'")
        producer = threading.Thread(target=lambda: reached.append(write_feed(place, rate, seconds, sent)))
        producer.start()
        while producer.is_alive():
            now = time.perf_counter()
            blocks = (int(place.sql("SELECT SUM(n) FROM d")[0][0]) - 4 * ROWS) // BLOCK_ROWS
            lags += [now - first_missing for first_missing in sent[blocks : blocks + 1]]
            time.sleep(0.1)
        refresh(place)
        assert sorted(place.rows("dynamic_tables/d/rows.csv")) == sorted(place.sql(TOTALS))
    return reached[0], max(lags)


def feed_with_lag(seconds=6):
    """Tries ever lower rates, until the table holds its lag."""
    with with_events() as place:
        alone = write_feed(place, math.inf, seconds, [])
    for share in (1, 0.75, 0.55, 0.35, 0.2, 0.1, 0.02):
        rate, lag = rate_and_lag(share * alone, seconds)
        if lag <= 1:
            break
    beside = f"{alone:,.0f} rows/s; {rate:,.0f} with a lag of {lag:.2f} s"
    report("a feed alone, against one with a lag of 1 s", alone / rate if lag <= 1 else math.inf, "x", 2, beside)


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

    def time_after_changing(place, every):
        place.sql(f"UPDATE r SET n = n + 1 WHERE id % {every} = 0")
        return timed(functools.partial(refresh, place))

    for name, query in SHAPES.items():
        with mounted() as place:
            place.sql(f"CREATE TABLE l AS {numbers}; CREATE TABLE r AS {numbers}")
            create(place, query)
            *some, rebuild = (time_after_changing(place, every) for every in (199, 19, 7, 1))
            assert sorted(place.sql("SELECT * FROM d")) == sorted(place.sql(query))
        compare(f"{name}: the dearest refresh", max(some), rebuild, "a rebuild", 2)


def long_partition(size=50_000):
    """Sessions, from the gaps between a visitor's hits. Visitor 0 has half of the hits, and the others five each."""
    gaps = "SELECT *, IFF(ts - LAG(ts) OVER (PARTITION BY visitor ORDER BY ts) > 30, 1, 0) starts FROM hits"
    query = f"SELECT *, SUM(starts) OVER (PARTITION BY visitor ORDER BY ts) visit FROM ({gaps})"
    times = itertools.count(2 * size, 20)

    def time_after_hit(visitor):
        place.sql(f"INSERT INTO hits VALUES ({visitor}, {next(times)})")
        return timed(functools.partial(refresh, place))

    with mounted() as place:
        visitor = f"IFF(n < {size}, 0, 1 + n % {size // 5})"
        place.sql(f"CREATE TABLE hits AS SELECT {visitor} visitor, n ts FROM {NUMBERS.format(2 * size)}")
        create(place, query)
        long, short = medians(lambda: time_after_hit(0), lambda: time_after_hit(1), rounds=ROUNDS)
        assert sorted(place.sql("SELECT * FROM d")) == sorted(place.sql(query))
    compare("windows: one more hit of a visitor with 50,000", long, short, "of one with 5", 1.5)


BENCHMARKS = (refreshes, appended_refresh, feed_with_lag, large_changes, long_partition)
