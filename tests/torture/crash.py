"""Kills a busy pipeline at random moments. Usage: crash.py FIRNFS kill|power ROUNDS SEED

With `power`, the database, its log and each staged file then lose, or keep, all written since their last sync.
Every other store has small segments, so that its tables are compacted and indexed all the time."""

import collections
import gzip
import itertools
import os
import random
import sys
import tempfile
import threading
import time

from daemon import Daemon

POWER, ROUNDS, chance = sys.argv[2] == "power", int(sys.argv[3]), random.Random(int(sys.argv[4]))
ROUNDS_PER_STORE = 25
BULK = 70000  # rows, enough for segments and for helpers
LOAD = 300  # rows, more than a small segment has
FEED = "tables/fed/feeds/f"
TOTALS = "SELECT id % 7 g, COUNT(*) n, SUM(id) total FROM t GROUP BY 1"
PIPELINE = f"""CREATE TABLE t (id INT, batch INT); CREATE TABLE by_task LIKE t; CREATE TABLE by_hand LIKE t;
    CREATE STREAM a ON TABLE t; CREATE STREAM b ON TABLE t; CREATE STREAM c ON TABLE t;
    CREATE TABLE fed (n INT); CREATE STAGE inbox; CREATE STAGE outbox;
    CREATE TASK k WAREHOUSE = w WHEN SYSTEM$STREAM_HAS_DATA('a') AS INSERT INTO by_task SELECT id, batch FROM a;
    ALTER TASK k RESUME;
    CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS {TOTALS};
    CREATE TABLE bulk AS SELECT SEQ8() id, 0::INT n FROM TABLE(GENERATOR(ROWCOUNT => {BULK}));
    CREATE TABLE twin CLONE bulk; ALTER TABLE bulk SET DATA_RETENTION_TIME_IN_DAYS = 0;
    CREATE TABLE ring (id INT PRIMARY KEY, load INT) DATA_RETENTION_TIME_IN_DAYS = 0;
    CREATE STREAM e ON TABLE t; CREATE TABLE by_ddl LIKE t; CREATE TABLE latest LIKE t;
    CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @inbox"""
numbers = itertools.count()


def add_batch(daemon, way, acknowledged):
    batch = next(numbers)
    lines = [f"{batch * 3 + i},{batch}" for i in range(3)]
    if way == "sql":
        daemon.write("sql", "BEGIN;" + "".join(f"INSERT INTO t VALUES ({line});" for line in lines) + "COMMIT;")
    else:
        daemon.write("tables/t/rows.csv" if way == "rows" else f"stages/inbox/{batch}.csv", "\n".join(lines) + "\n")
    acknowledged.add(str(batch))


def feed_lines(first, count):
    """Every tenth is bad. All have the same length, so that an offset gives the line."""
    return "".join(f"{n:011}\n" if n % 10 else "not a row!!\n" for n in range(first, first + count))


def feed(daemon, synced):
    """Writes are cut anywhere. Only fsync acknowledges."""
    start, rest = divmod(int(daemon.read(f"{FEED}/bytes")), len(feed_lines(0, 1)))
    assert not rest and start >= synced[0], f"the feed is at line {start}, and {synced[0]} were acknowledged"
    with open(daemon.path / FEED / "rows.csv", "ab", buffering=0) as file:
        for first in itertools.count(start, 20):
            text, cut = feed_lines(first, 20).encode(), first * 7 % 200
            file.write(text[:cut])
            time.sleep(0.002)
            file.write(text[cut:])
            if first % 60 < 20:
                os.fsync(file.fileno())
                synced[0] = first + 20


def consume(daemon):
    daemon.write("streams/b/consume", "INSERT INTO by_hand SELECT id, batch FROM b;")


def consume_with_ddl(daemon):
    daemon.write(
        "streams/e/consume",
        """CREATE OR REPLACE TRANSIENT TABLE staging DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT id, batch FROM e;
        UPDATE staging SET id = -id; INSERT INTO by_ddl SELECT -id, batch FROM staging;
        CREATE OR REPLACE TABLE latest CLONE by_ddl;""",
    )


def turn_ring(daemon, loads):
    """A load writes segments. Old ones are deleted, and a probe by key has the index built."""
    load = next(numbers)
    daemon.write("tables/ring/rows.csv", "".join(f"{load * LOAD + i},{load}\n" for i in range(LOAD)))
    loads.append(load)
    session = daemon.session(f"s{load}")
    found = session.sql(f"SELECT load FROM ring WHERE id = {load * LOAD + 7}")
    assert found in ([], [(str(load),)]), found  # a kill can cut the result short
    del loads[:-8]
    session.sql(f"DELETE FROM ring WHERE load < {loads[0]}")


def expire(daemon):
    daemon.write("ctl", "vacuum\n")
    time.sleep(0.05)


def unload(daemon):
    daemon.write("streams/c/consume", f"COPY INTO @outbox/{next(numbers)} FROM (SELECT id, batch FROM c);")


def refresh(daemon):
    daemon.write("dynamic_tables/d/ctl", "refresh\n")


def stir_bulk(daemon):
    """Each change keeps the sum, and wears out a segment that the clone shares, which the scan then has made again."""
    first = next(numbers) * 7919 % (BULK - 400) // 2 * 2
    session = daemon.session(f"s{next(numbers)}")
    session.sql(f"UPDATE bulk SET n = n + IFF(id % 2, 1, -1) WHERE id BETWEEN {first} AND {first + 399}")
    totals = session.sql("SELECT COUNT(*), SUM(n) FROM bulk")
    assert totals in ([], [(str(BULK), "0")]), totals  # a kill can cut the result short


def watch(daemon, acknowledged):
    """What a reader has been shown counts as acknowledged too."""
    acknowledged.update(row[1] for row in daemon.rows("streams/b/changes.csv") if len(row) == 5)


def run_until_killed(daemon, acknowledged, synced, loads):
    killed, failures = threading.Event(), []

    def repeat(work, *arguments):
        try:
            while True:
                work(daemon, *arguments)
        except AssertionError as error:
            failures.append(error)
        except OSError as error:
            if not killed.is_set():
                failures.append(error)

    works = [(add_batch, way, acknowledged) for way in ("rows", "rows", "rows", "sql", "stage")]
    works += [(work,) for work in (consume, consume_with_ddl, unload, refresh, stir_bulk, expire)]
    works += [(watch, acknowledged), (feed, synced), (turn_ring, loads)]
    threads = [threading.Thread(target=repeat, args=work) for work in works]
    for thread in threads:
        thread.start()
    time.sleep(chance.uniform(0, 0.4))
    killed.set()
    daemon.kill()
    for thread in threads:
        thread.join()
    daemon.unmount()
    assert not failures, failures


def verify_feed(daemon, synced):
    lines = int(daemon.read(f"{FEED}/lines"))
    assert lines >= synced[0], "the feed lost lines"
    assert [int(n) for (n,) in daemon.rows("tables/fed/rows.csv")] == [n for n in range(lines) if n % 10], (
        "its rows differ"
    )
    assert f"rejected: {(lines + 9) // 10}\n" in daemon.read(f"{FEED}/status"), "its rejects differ"


def verify_restart(daemon, loads):
    sizes = dict(daemon.sql("SELECT load, COUNT(*) FROM ring GROUP BY 1"))
    assert set(sizes.values()) <= {str(LOAD)} and {str(load) for load in loads} <= set(sizes), "a load is not whole"
    assert daemon.rows("tables/latest/rows.csv") == daemon.rows("tables/by_ddl/rows.csv"), "a transaction is not whole"


def verify(daemon, acknowledged):
    daemon.write("ctl", "settle\n")
    for work in (consume, consume_with_ddl, unload, refresh, stir_bulk):
        work(daemon)
    rows = sorted(daemon.rows("tables/t/rows.csv"))
    sizes = collections.Counter(batch for _, batch in rows)
    unloaded = [
        tuple(line.split(","))
        for file in (daemon.path / "stages/outbox").iterdir()
        for line in gzip.decompress(file.read_bytes()).decode().split()
    ]
    assert acknowledged <= set(sizes), f"lost: {acknowledged - set(sizes)}\n{daemon.read('log')}"
    assert set(sizes.values()) <= {3} and len(set(rows)) == len(rows), "a batch is there in part, or twice"
    assert rows == sorted(daemon.rows("tables/by_task/rows.csv")), "the task's copy differs"
    assert rows == sorted(daemon.rows("tables/by_hand/rows.csv")), "the consumer's copy differs"
    assert rows == sorted(daemon.rows("tables/latest/rows.csv")), "the copy that was made with DDL differs"
    assert daemon.sql("SELECT COUNT(DISTINCT id), MAX(ABS(n)) FROM twin") == [(str(BULK), "0")], "the clone changed"
    assert rows == sorted(unloaded), "the unloaded files differ"
    assert sorted(daemon.rows("dynamic_tables/d/rows.csv")) == sorted(daemon.sql(TOTALS)), "the dynamic table differs"


total = 0
for first in range(0, ROUNDS, ROUNDS_PER_STORE):
    options = "clock=manual" if first // ROUNDS_PER_STORE % 2 else "clock=manual,segment_rows=256"
    with tempfile.TemporaryDirectory() as work, Daemon(work, options) as daemon:
        acknowledged, synced, loads = set(), [0], []
        if POWER:
            daemon.preload(durable=True)
        daemon.start()
        daemon.sql(PIPELINE)
        (daemon.path / FEED).mkdir()
        for _ in range(min(ROUNDS_PER_STORE, ROUNDS - first)):
            run_until_killed(daemon, acknowledged, synced, loads)
            if POWER:
                daemon.lose_power(lambda: chance.random() < 0.75)
            daemon.check()
            daemon.start()
            verify_restart(daemon, loads)
        verify(daemon, acknowledged)
        verify_feed(daemon, synced)
        total += len(acknowledged)
assert total, "nothing was acknowledged"
print(f"{ROUNDS} crashes ({sys.argv[2]}): all {total} acknowledged batches arrived once")
