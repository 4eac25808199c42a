"""COPY and pipes."""

import shutil
import statistics
import time

from harness import COLUMNS, ROWS, compare, load_orders, medians, mounted, report, timed


def copy():
    with mounted() as place:
        place.sql("CREATE STAGE inbox FILE_FORMAT = (SKIP_HEADER = 1)")
        shutil.copy("orders.csv", place.path / "stages/inbox")

        def from_stage():
            place.sql(f"CREATE OR REPLACE TABLE copied ({COLUMNS}); CREATE OR REPLACE STREAM c ON TABLE copied")
            return timed(lambda: place.sql("COPY INTO copied FROM @inbox"))

        times = medians(from_stage, lambda: load_orders(place), rounds=5)
        assert place.read("tables/copied/count") == str(ROWS)
        assert place.sql("SELECT HASH_AGG(*) FROM copied") == place.sql("SELECT HASH_AGG(*) FROM orders")
        compare("COPY 1M rows", *times, "appending them", 1.2)


def pipe():
    with mounted() as place:
        place.sql(
            "CREATE TABLE t (n INT); CREATE STREAM s ON TABLE t; CREATE STAGE inbox; "
            "CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @inbox"
        )
        times = []
        with open(place.path / "streams/s/follow.jsonl") as follow:
            for i in range(10000):
                start = time.perf_counter()
                place.write(f"stages/inbox/{i}.csv", f"{i}\n")
                assert follow.readline().startswith(f'{{"N":{i},')
                times.append(time.perf_counter() - start)
        report("a file's arrival to its row, 99th percentile", statistics.quantiles(times, n=100)[98] * 1000, "ms", 50)
        compare(
            "the last 500 of 10,000 files",
            statistics.median(times[-500:]),
            statistics.median(times[:500]),
            "the first 500",
            1.2,
        )


BENCHMARKS = (copy, pipe)
