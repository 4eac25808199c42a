"""Streams, tasks and queries."""

import os
import pathlib
import statistics
import threading
import time

from harness import (
    Place,
    compare,
    import_into_sqlite,
    load_orders,
    medians,
    mounted,
    peak_megabytes,
    report,
    timed,
    write_orders,
)


def changes():
    times = []
    for size in (100_000, 10_000_000):
        with mounted() as place:
            place.sql(f"CREATE TABLE t AS SELECT SEQ8() id, 'old' v FROM TABLE(GENERATOR(ROWCOUNT => {size}))")
            place.sql(f"CREATE STREAM s ON TABLE t; UPDATE t SET v = 'new' WHERE id % {size // 1000} = 0")
            place.write("ctl", "settle\n")
            assert len(place.rows("streams/s/changes.csv")) == 2000
            times.append(timed(lambda: place.read("streams/s/changes.csv"), 101))
    compare("read 1,000 changes of 10M rows", times[1], times[0], "of 100k rows", 1.5)


def snapshot():
    write_orders("changed.csv", 100)
    for key in (", PRIMARY KEY (id)", ""):
        with mounted() as place:
            pairs = [
                (load_orders(place, key), timed(f"cp changed.csv {place.path}/tables/orders/rows.csv"))
                for _ in range(3)
            ]
            assert place.rows("tables/orders/versions.csv")[-1][2:5] == (
                ("0", "10000", "0") if key else ("10000", "0", "10000")
            )
            loading, replacing = map(statistics.median, zip(*pairs, strict=True))
            compare(f"replace 1M rows, 1% changed, by {'key' if key else 'row'}", replacing, loading, "one load", 2)
            report("  daemon's peak memory", peak_megabytes(place), "MB", 100)


def percentile(values):
    return statistics.quantiles(values, n=100)[98] * 1000


def latency():
    """From just before the append is opened, so the commit and its sync are counted too."""

    def measure(name, place, woken, reset):
        delays, commits = [], []
        for i in range(500):
            seen = []
            waiter = threading.Thread(target=lambda seen=seen: (woken(), seen.append(time.perf_counter())))
            waiter.start()
            time.sleep(0.003)
            start = time.perf_counter()
            commits.append(timed(lambda i=i: place.write("tables/t/rows.csv", f"{i}\n")))
            waiter.join()
            delays.append(seen[0] - start)
            reset()
        report(name, percentile(delays), "ms", 10, f"the append alone {percentile(commits):.2f} ms")

    with mounted() as place:
        place.sql("CREATE TABLE t (n INT); CREATE STREAM s ON TABLE t")
        with open(place.path / "streams/s/follow.jsonl") as follow:
            measure("append to follow.jsonl, 99th percentile", place, follow.readline, lambda: None)
        place.write("streams/s/ctl", "advance\n")
        measure(
            "append to wait, 99th percentile",
            place,
            lambda: place.write("streams/s/ctl", "wait\n"),
            lambda: place.write("streams/s/ctl", "advance\n"),
        )


def tasks():
    with mounted() as place:
        place.sql("CREATE TABLE t (sent TIMESTAMP_LTZ); CREATE TABLE delays (ns INT); CREATE STREAM s ON TABLE t")
        place.sql(
            "CREATE TASK k WAREHOUSE = w WHEN SYSTEM$STREAM_HAS_DATA('s') "
            "AS INSERT INTO delays SELECT DATEDIFF(ns, sent, CURRENT_TIMESTAMP) FROM s; ALTER TASK k RESUME"
        )
        for _ in range(500):
            place.write("sql", "INSERT INTO t VALUES (CURRENT_TIMESTAMP);")
            place.write("ctl", "settle\n")
        report(
            "INSERT to triggered task, 99th percentile",
            percentile([int(row[0]) / 1e9 for row in place.rows("tables/delays/rows.csv")]),
            "ms",
            10,
        )
        place.sql(
            "CREATE TASK g0 AS SELECT 1;"
            + "".join(f"CREATE TASK g{i} AFTER g{(i - 1) // 10} AS SELECT 1;" for i in range(1, 1000))
        )
        place.write("tasks/g0/ctl", "resume all\n")
        report("a graph of 1,000 trivial tasks", timed(lambda: place.write("tasks/g0/ctl", "execute\n"), 3), "s", 2)
        assert len(place.rows("tasks/g999/history.csv")) == 3
        place.sql(
            "".join(f"CREATE TASK i{i} SCHEDULE = '1 HOUR' AS SELECT 1; ALTER TASK i{i} RESUME;" for i in range(1000))
        )
        time.sleep(0.5)

        def processor_time():
            return sum(
                int(field) for field in pathlib.Path(f"/proc/{place.daemon.pid}/stat").read_text().split()[13:15]
            )

        before = processor_time()
        time.sleep(5)
        report("CPU of 1,000 idle tasks in 5 s", (processor_time() - before) * 1000 / os.sysconf("SC_CLK_TCK"), "ms", 0)


def queries():
    cases = {
        "filter": "SELECT COUNT(*) FROM orders WHERE amount * 2 > 9000 AND status = 'paid'",
        "join": "SELECT COUNT(*), SUM(amount) FROM orders o JOIN customers c ON c.id = o.customer WHERE region < 100",
        "GROUP BY": "SELECT customer, COUNT(*), SUM(amount) FROM orders GROUP BY customer",
    }
    import_into_sqlite()
    customers = "CREATE TABLE customers AS SELECT DISTINCT customer AS id, customer % 5000 AS region FROM orders"
    timed(f"sqlite3 peer.db '{customers}'")
    with mounted() as place:
        load_orders(place)
        place.sql(customers)
        for name, query in cases.items():
            times = medians(
                lambda query=query: timed(lambda: place.sql(query)),
                lambda query=query: timed(f'sqlite3 -csv peer.db "{query}" > answer.csv'),
                rounds=5,
            )
            compare(f"{name} over 1M rows", *times, "sqlite3", 1.2)
            ours, theirs = place.rows("result.csv"), Place(".").read("answer.csv").split()
            for row, other in zip(ours, theirs, strict=True):
                assert all(abs(float(a) - float(b)) < 0.01 for a, b in zip(row, other.split(","), strict=True))


BENCHMARKS = (changes, snapshot, latency, tasks, queries)
