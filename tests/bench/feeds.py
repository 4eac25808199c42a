"""Feeds and apply.*, beside one append of the same rows."""

import json
import threading
import time

from harness import COLUMNS, ROWS, compare, load_orders, medians, mounted, peak_megabytes, report, timed
from pipelines import percentile


def write_lines():
    with mounted() as place:
        load_orders(place)
        timed(f"cat {place.path}/tables/orders/rows.jsonl > orders.jsonl")


def load_lines(place, file="rows.jsonl", key=""):
    place.sql(f"CREATE OR REPLACE TABLE orders ({COLUMNS}{key}); CREATE OR REPLACE STREAM s ON TABLE orders")
    (place.path / "tables/orders/feeds/f").mkdir()
    seconds = timed(f"cat orders.jsonl >> {place.path}/tables/orders/{file}")
    assert place.read("tables/orders/count") == str(ROWS)
    return seconds


def feed():
    write_lines()
    with mounted() as fed, mounted() as appended:
        times = medians(lambda: load_lines(fed, "feeds/f/rows.jsonl"), lambda: load_lines(appended), rounds=5)
        compare("1M JSON lines through a feed", *times, "one append", 1.3)
        report("  daemon's peak memory", peak_megabytes(fed), "MB", 100)


def write_changes():
    """Debezium's events, in scattered order of key: eight updates to one delete and one insert."""
    with open("orders.jsonl") as rows, open("changes.jsonl", "w") as changes:
        for i, line in enumerate(rows):
            row = json.loads(line) | {"ID": i * 7919 % ROWS, "STATUS": "changed"}
            if i % 10 == 0:
                event = {"op": "d", "before": {"ID": row["ID"]}, "after": None}
            elif i % 10 == 1:
                event = {"op": "c", "before": None, "after": row | {"ID": ROWS + i}}
            else:
                event = {"op": "u", "before": None, "after": row}
            print(json.dumps(event, separators=(",", ":")), file=changes)


def apply():
    write_lines()
    write_changes()
    with mounted() as place:

        def applying():
            load_lines(place, key=", PRIMARY KEY (id)")
            seconds = timed(f"cat changes.jsonl > {place.path}/tables/orders/apply.jsonl")
            assert place.rows("tables/orders/versions.csv")[-1][2:] == ("100000", "800000", "100000", str(ROWS))
            return seconds

        times = medians(applying, lambda: load_lines(place, key=", PRIMARY KEY (id)"))
        compare("1M changes through apply.jsonl", *times, "one append", 3)


def feed_latency(count=5000):
    """The task's rows are timed as they come out of a stream on its table."""
    with mounted() as place:
        place.sql(
            """CREATE TABLE raw (sent FLOAT); CREATE TABLE made LIKE raw;
            CREATE STREAM s ON TABLE raw; CREATE STREAM seen ON TABLE made;
            CREATE TASK k WAREHOUSE = w WHEN SYSTEM$STREAM_HAS_DATA('s') AS INSERT INTO made SELECT sent FROM s;
            ALTER TASK k RESUME"""
        )
        (place.path / "tables/raw/feeds/f").mkdir()

        def produce():
            with open(place.path / "tables/raw/feeds/f/rows.jsonl", "ab", buffering=0) as file:
                start = time.perf_counter()
                for i in range(count):
                    time.sleep(max(start + i / 1000 - time.perf_counter(), 0))
                    file.write(b'{"sent":%.6f}\n' % time.perf_counter())

        with open(place.path / "streams/seen/follow.jsonl") as follow:
            producer = threading.Thread(target=produce)
            producer.start()
            delays = [-json.loads(follow.readline())["SENT"] + time.perf_counter() for _ in range(count)]
            producer.join()
        report("a feed's line to a task's row, 99th percentile", percentile(delays), "ms", 100)


BENCHMARKS = (feed, apply, feed_latency)
