"""Fails each write and sync of some operations in turn. Usage: faults.py FIRNFS STRIDE

With a stride of 1 none is skipped. A fault comes once, or lasts until the operation is over."""

import contextlib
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


def empty_narrow(daemon):
    daemon.sql("CREATE OR REPLACE TABLE narrow (n INT) DATA_RETENTION_TIME_IN_DAYS = 0")


def drop_twin(daemon):
    daemon.sql("DROP TABLE IF EXISTS twin")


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
    "bulk load": (
        empty_narrow,
        "tables/narrow/rows.csv",
        "".join(f"{n * n}\n" for n in range(20000)),
        lambda d: count(d, "narrow"),
    ),
    "clone": (
        drop_twin,
        "sql",
        "CREATE TABLE twin CLONE source;",
        lambda d: (d.path / "tables/twin").exists() and count(d, "twin"),
    ),
    "transaction with DDL": (
        add_a_row,
        "streams/e/consume",
        "CREATE OR REPLACE TABLE c AS SELECT id FROM e, TABLE(GENERATOR(ROWCOUNT => 300)); UPDATE sums SET n = n + 1;",
        lambda d: (d.rows("tables/sums/rows.csv"), d.read("streams/e/offset")),
    ),
    "spill": (
        empty_wide,
        "sql",
        "INSERT INTO wide SELECT RANDSTR(1000000, SEQ8()) FROM TABLE(GENERATOR(ROWCOUNT => 24));",
        lambda d: d.read("tables/wide/count"),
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

# These write much. The last outgrows the cache of its scratch database, and is left to the full run.
STRIDES = {"load": STRIDE**2, "bulk load": STRIDE * 2 - 1, "spill": 499}
if STRIDE > 1:
    del OPERATIONS["spill"]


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


def attempt_indexing(daemon, fault):
    daemon.sql("CREATE OR REPLACE TABLE keyed CLONE unindexed")
    daemon.plan_faults(*fault)
    for _ in range(2):
        assert daemon.sql("SELECT n FROM keyed WHERE id = 7") == [("49",)], fault
        daemon.write("ctl", "settle\n")
    return daemon.plan_faults() < fault[2]


def attempt_expiry(daemon, fault):
    """What a fault has cut short, the next vacuum completes."""
    daemon.sql("""CREATE OR REPLACE TABLE brief DATA_RETENTION_TIME_IN_DAYS = 0
        AS SELECT IFF(SEQ8() = 7, 'a secret', 'x') s FROM TABLE(GENERATOR(ROWCOUNT => 1000))""")
    daemon.write("ctl", "vacuum\n")
    daemon.sql("DELETE FROM brief WHERE s <> 'x'")
    assert b"a secret" in (daemon.store / "firn.db").read_bytes()
    daemon.plan_faults(*fault)
    with contextlib.suppress(OSError):
        daemon.write("ctl", "vacuum\n")
    assert count(daemon, "brief") == 999, fault
    reached = daemon.plan_faults() < fault[2]
    daemon.write("ctl", "vacuum\n")
    assert b"a secret" not in (daemon.store / "firn.db").read_bytes(), fault
    return reached


with tempfile.TemporaryDirectory() as work, Daemon(work) as daemon:
    faults = 0
    daemon.preload()
    daemon.start()
    daemon.sql("""CREATE TABLE t (id INT, v VARCHAR); CREATE TABLE dst LIKE t;
        CREATE TABLE sums AS SELECT 0::INT n; CREATE STAGE inbox; CREATE STAGE outbox;
        CREATE TABLE source AS SELECT SEQ8() id, 0::INT n FROM TABLE(GENERATOR(ROWCOUNT => 1000));
        CREATE TABLE unindexed (id INT PRIMARY KEY, n INT);
        INSERT INTO unindexed SELECT SEQ8() * 7 % 33001 id, id * id FROM TABLE(GENERATOR(ROWCOUNT => 33000));
        CREATE STREAM s ON TABLE t; CREATE STREAM u ON TABLE t; CREATE STREAM e ON TABLE t;
        CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT COUNT(*) n FROM t""")
    for name, operation in OPERATIONS.items():
        for code, lasting in itertools.product((errno.ENOSPC, errno.EIO), (1, FOREVER)):
            for place in itertools.count(0, STRIDES.get(name, STRIDE)):
                if not attempt(daemon, operation, (code, place, lasting)):
                    break
                faults += 1
    (daemon.path / "sessions/holder").mkdir()
    upkeep = (attempt_expiry, attempt_compaction, attempt_indexing)
    for chore, code, lasting in itertools.product(upkeep, (errno.ENOSPC, errno.EIO), (1, FOREVER)):
        places = itertools.count(0, STRIDE if chore is attempt_compaction else STRIDE**2)
        reached = itertools.takewhile(bool, (chore(daemon, (code, at, lasting)) for at in places))
        assert (failed := len(list(reached))), chore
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
