"""Ten times the rows, and ten times the objects."""

import os
import statistics

from harness import COLUMNS, ROWS, compare, mounted, peak_megabytes, report, timed, write_orders


def row_times(size):
    with mounted() as place:
        place.sql(f"CREATE TABLE orders ({COLUMNS}); CREATE STREAM s ON TABLE orders")
        table, file = place.path / "tables/orders/rows.csv", f"{size}.csv"
        return (
            timed(f"cat {file} >> {table}"),
            timed(f"test $(cat {table} | wc -c) = {os.path.getsize(file)}", 3),
            timed(f"cp {file} {table}"),
            peak_megabytes(place),
        )


def rows():
    sizes = (ROWS, 10 * ROWS)
    for size in sizes:
        write_orders(f"{size}.csv", rows=size)
    small, large = zip(*([row_times(size) for size in sizes] for _ in range(3)), strict=True)
    for i, name in enumerate(("load", "cat", "replace")):
        compare(f"{name} 10M rows", *(statistics.median(run[i] for run in runs) for runs in (large, small)), "1M", 12)
    report("  daemon's peak memory", max(run[-1] for run in large), "MB", 100)
    for size in sizes:
        os.unlink(f"{size}.csv")


def objects():
    def create(numbers):
        return timed(
            lambda: place.sql(
                "".join(
                    f"CREATE TABLE t{i} (n INT); CREATE STREAM s{i} ON TABLE t{i}; "
                    f"CREATE TASK k{i} WAREHOUSE = w WHEN SYSTEM$STREAM_HAS_DATA('s{i}') "
                    f"AS INSERT INTO sink SELECT n FROM s{i}; ALTER TASK k{i} RESUME;"
                    for i in numbers
                )
            )
        )

    def deliver():
        place.write("ctl", "settle\n")
        return timed(lambda: (place.write("tables/t7/rows.csv", "1\n"), place.write("ctl", "settle\n")), 201)

    with mounted() as place:
        place.sql("CREATE TABLE sink (n INT)")
        first, few = create(range(1000)), deliver()
        create(range(1000, 9000))
        last, many = create(range(9000, 10000)), deliver()
        assert place.read("tables/sink/count") == "402"
        compare("make the 10th 1,000 tables, streams and tasks", last, first, "the first", 1.5)
        compare("a row through a task, among 10,000", many, few, "among 1,000", 1.5)
        print(f"  daemon's peak memory: {peak_megabytes(place):.0f} MB")


BENCHMARKS = (rows, objects)
