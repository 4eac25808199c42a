"""What the benchmarks share: a mount, a timer, the orders file and the report."""

import contextlib
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "model"))
from mount import Place  # noqa: E402

FIRNFS = os.path.abspath(sys.argv[1])
COLUMNS = "id INT, customer INT, amount NUMBER(10,2), status VARCHAR, day DATE, paid BOOLEAN, note VARCHAR"
ROWS = 1_000_000


@contextlib.contextmanager
def mounted():
    with tempfile.TemporaryDirectory(dir=".") as work:
        place = Place(f"{work}/mnt")
        place.path.mkdir()
        place.daemon = subprocess.Popen([FIRNFS, "-f", f"{work}/store", place.path], stderr=subprocess.DEVNULL)
        try:
            while not (place.path / "sql").exists() and place.daemon.poll() is None:
                time.sleep(0.01)
            yield place
        finally:
            subprocess.run([FIRNFS, "unmount", place.path], check=True)
            place.daemon.wait()


def timed(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(work, shell=True, check=True) if isinstance(work, str) else work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def report(name, figure, unit, limit, beside=""):
    print(
        f"{name:<46}{figure:9.2f} {unit:<3} {'met' if figure <= limit else 'MISSED':<7}(target {limit}) {beside}",
        flush=True,
    )


def medians(*works, rounds=3):
    """Each gives its own time. They take turns, so that a slow spell of the machine falls on all."""
    return [
        statistics.median(times) for times in zip(*([work() for work in works] for _ in range(rounds)), strict=True)
    ]


def beside(ours, theirs, peer):
    print(f"{'  against ' + peer:<46}{ours / theirs:9.2f} x   {theirs * 1000:.1f} ms", flush=True)


def compare(name, ours, baseline, peer, limit):
    report(name, ours / baseline, "x", limit, f"{ours * 1000:.1f} ms; {peer} {baseline * 1000:.1f} ms")


def peak_megabytes(place):
    return int(pathlib.Path(f"/proc/{place.daemon.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def write_orders(name, changed_every=0, rows=ROWS):
    with open(name, "w") as file:
        file.write("id,customer,amount,status,day,paid,note\n")
        for i in range(rows):
            status = "changed" if changed_every and i % changed_every == 0 else ("new", "paid", "shipped")[i % 3]
            file.write(
                f"{i},{i * 7919 % 50000},{i % 9973}.{i % 100:02},{status},"
                f"2026-{i % 12 + 1:02}-{i % 28 + 1:02},true,note {i % 1000}\n"
            )


def import_into_sqlite():
    pathlib.Path("peer.db").unlink(missing_ok=True)
    table = "CREATE TABLE orders (id INT, customer INT, amount REAL, status TEXT, day TEXT, paid TEXT, note TEXT)"
    return timed(f"sqlite3 peer.db '{table}' '.import --csv --skip 1 orders.csv orders'")


def load_orders(place, key=""):
    place.sql(f"CREATE OR REPLACE TABLE orders ({COLUMNS}{key}); CREATE OR REPLACE STREAM s ON TABLE orders")
    seconds = timed(f"cat orders.csv >> {place.path}/tables/orders/rows.csv")
    assert place.read("tables/orders/count") == str(ROWS)
    return seconds
