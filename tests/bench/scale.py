"""Ten times the rows, and ten times the objects."""

import os

from harness import COLUMNS, ROWS, compare, mounted, peak_megabytes, report, timed, write_orders


def rows():
    times = []
    for size in (ROWS, 10 * ROWS):
        write_orders("many.csv", rows=size)
        with mounted() as place:
            place.sql(f"CREATE TABLE orders ({COLUMNS}); CREATE STREAM s ON TABLE orders")
            table = place.path / "tables/orders/rows.csv"
            times.append(
                [timed(f"cat many.csv >> {table}"), timed(f"test $(wc -c < many.csv) = $(cat {table} | wc -c)")]
            )
            memory = peak_megabytes(place)
    os.unlink("many.csv")
    for name, small, large in zip(("load", "cat"), *times, strict=True):
        compare(f"{name} 10M rows", large, small, "1M", 12)
    report("  daemon's peak memory", memory, "MB", 100)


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
