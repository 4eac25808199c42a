"""Ten times the rows, many times the objects, and many queries at once."""

import concurrent.futures
import os
import statistics

from harness import COLUMNS, ROWS, compare, load_orders, mounted, peak_megabytes, report, timed, write_orders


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


def tables(count=1000):
    def create(turn):
        return timed(lambda: place.sql("".join(f"CREATE TABLE t{turn}_{i} ({COLUMNS});" for i in range(count))))

    with mounted() as place:
        first, *_, fourth = (create(turn) for turn in range(4))
        assert len(place.sql("SHOW TERSE TABLES")) == 4 * count
        compare(f"make the 4th {count:,} tables", fourth, first, "the first", 1.5)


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


def joins_at_once(count=50):
    query = "SELECT COUNT(*), SUM(a.amount + b.amount) FROM orders a JOIN orders b ON a.note = b.note AND a.id = b.id"
    with mounted() as place, concurrent.futures.ThreadPoolExecutor(count) as pool:
        load_orders(place)
        budget = int(place.sql("SHOW PARAMETERS LIKE 'TOTAL_QUERY_MEMORY_IN_KB' IN ACCOUNT")[0][1]) // 1024
        alone = timed(lambda: place.sql(query), 3)
        answer = place.rows("result.csv")
        assert answer[0][0] == str(ROWS)
        sessions = [place.session(f"s{number}") for number in range(count)]
        together = timed(lambda: list(pool.map(lambda session: session.sql(query), sessions)))
        assert all(session.rows("result.csv") == answer for session in sessions)
        times = f"{together:.1f} s; one alone {alone:.2f} s"
        report(f"memory with {count} joins at once", peak_megabytes(place), "MB", budget, times)


BENCHMARKS = (rows, tables, objects, joins_at_once)
