"""Fails each write and sync of some operations in turn. Usage: faults.py FIRNFS STRIDE

With a stride of 1 none is skipped. A fault comes once, or lasts until the operation is over."""

import errno
import itertools
import re
import sys
import tempfile

from daemon import Daemon

STRIDE, FOREVER = int(sys.argv[2]), 10**9
numbers = itertools.count()


def count(daemon, table):
    return len(daemon.rows(f"tables/{table}/rows.csv"))


def stage_a_file(daemon):
    daemon.write(f"stages/inbox/{next(numbers)}.csv", "1,staged\n")


def add_a_row(daemon):
    daemon.write("tables/t/rows.csv", "1,a\n")


def empty_wide(daemon):
    daemon.sql("CREATE OR REPLACE TABLE wide (v VARCHAR) DATA_RETENTION_TIME_IN_DAYS = 0")


def clone_source(daemon):
    daemon.sql("CREATE OR REPLACE TABLE twin CLONE source")


# What comes first, the write, and a figure that it changes.
OPERATIONS = {
    "append": (add_a_row, "tables/t/rows.csv", "1,a\n2,b\n", lambda d: count(d, "t")),
    "load": (empty_wide, "tables/wide/rows.csv", ("x" * 100000 + "\n") * 12, lambda d: count(d, "wide")),
    "transaction": (
        add_a_row,
        "sql",
        "BEGIN; UPDATE sums SET n = n + 1; INSERT INTO t VALUES (1, 'a'); COMMIT;",
        lambda d: (d.rows("tables/sums/rows.csv"), count(d, "t")),
    ),
    "consume": (
        add_a_row,
        "streams/s/consume",
        "INSERT INTO dst SELECT id, v FROM s;",
        lambda d: (count(d, "dst"), d.read("streams/s/offset")),
    ),
    "update of a clone's source": (
        clone_source,
        "sql",
        "UPDATE source SET n = n + 1 WHERE id < 3;",
        lambda d: [sum(int(n) for _, n in d.rows(f"tables/{name}/rows.csv")) for name in ("source", "twin")],
    ),
    "refresh": (add_a_row, "dynamic_tables/d/ctl", "refresh\n", lambda d: d.rows("dynamic_tables/d/rows.csv")),
    "copy": (stage_a_file, "sql", "COPY INTO t FROM @inbox;", lambda d: count(d, "t")),
    "unload": (
        add_a_row,
        "streams/u/consume",
        "COPY INTO @outbox FROM (SELECT id FROM u) INCLUDE_QUERY_ID = TRUE FILE_FORMAT = (COMPRESSION = NONE);",
        lambda d: d.read("streams/u/offset"),
    ),
}


def attempt(daemon, operation, fault):
    """Whether the fault was reached."""
    prepare, file, text, observe = operation
    prepare(daemon)
    before = observe(daemon)
    daemon.plan_faults(*fault)
    try:
        daemon.write(file, text)
        message = None
    except OSError:
        message = daemon.read("error")
    after = observe(daemon)  # reads go on
    reached = daemon.plan_faults() < fault[2]
    if message is not None:
        assert reached and re.search("space|full" if fault[0] == errno.ENOSPC else "Input/output error", message), (
            fault,
            message,
        )
        assert after == before or "is committed" in message, (fault, message)
    if after == before:
        assert message is not None, fault
        daemon.write(file, text)
        assert observe(daemon) != before
    return reached


def attempt_compaction(daemon, fault):
    """It is nobody's request, so a fault shows in no answer. Gives whether the fault was reached."""
    daemon.sql("CREATE OR REPLACE TABLE bulk (n INT)")
    daemon.write("sessions/holder/sql", "BEGIN; DELETE FROM bulk;")  # its lock keeps the rows as they are written
    for _ in range(10):
        daemon.write("tables/bulk/rows.csv", "1\n" * 200)
    daemon.write("ctl", "settle\n")
    daemon.write("sessions/holder/sql", "ROLLBACK;")
    daemon.plan_faults(*fault)
    for _ in range(2):
        assert daemon.sql("SELECT SUM(n) FROM bulk") == [("2000",)], fault
        daemon.write("ctl", "settle\n")
    return daemon.plan_faults() < fault[2]


with tempfile.TemporaryDirectory() as work, Daemon(work) as daemon:
    faults = 0
    daemon.preload()
    daemon.start()
    daemon.sql("""CREATE TABLE t (id INT, v VARCHAR); CREATE TABLE dst LIKE t;
        CREATE TABLE sums AS SELECT 0::INT n; CREATE STAGE inbox; CREATE STAGE outbox;
        CREATE TABLE source AS SELECT SEQ8() id, 0::INT n FROM TABLE(GENERATOR(ROWCOUNT => 1000));
        CREATE STREAM s ON TABLE t; CREATE STREAM u ON TABLE t;
        CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT COUNT(*) n FROM t""")
    for name, operation in OPERATIONS.items():
        for code, lasting in itertools.product((errno.ENOSPC, errno.EIO), (1, FOREVER)):
            for place in itertools.count(0, STRIDE * (STRIDE if name == "load" else 1)):
                if not attempt(daemon, operation, (code, place, lasting)):
                    break
                faults += 1
    (daemon.path / "sessions/holder").mkdir()
    for code, lasting in itertools.product((errno.ENOSPC, errno.EIO), (1, FOREVER)):
        reached = itertools.takewhile(
            bool, (attempt_compaction(daemon, (code, at, lasting)) for at in itertools.count(0, STRIDE))
        )
        assert (failed := len(list(reached)))
        faults += failed
    for name in ("consume", "unload"):
        daemon.write(*OPERATIONS[name][1:3])
    daemon.kill()
    daemon.unmount()
    daemon.check()
    daemon.start()
    unloaded = sum(len(file.read_text().split()) for file in (daemon.path / "stages/outbox").iterdir())
    assert count(daemon, "t") == count(daemon, "dst") == unloaded
    assert daemon.sql("SELECT COUNT_IF(v = 'staged') FROM t") == [
        (str(len(list((daemon.path / "stages/inbox").iterdir()))),)
    ]
assert faults
print(f"{faults} faults: each gave a clear error or none, and lost nothing")
