"""Steady load beside stalled readers. Usage: soak.py FIRNFS SECONDS

Each beat is two hours of the manual clock, so history expires as fast as it is made."""

import pathlib
import signal
import sys
import tempfile
import time

from daemon import Daemon

SECONDS, BEAT = float(sys.argv[2]), 0.25
LOG_LIMIT = 50e6  # where stalled readers are made to let go

signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the daemon is ended too

with tempfile.TemporaryDirectory() as work, Daemon(work) as daemon:
    daemon.start()
    daemon.sql("""CREATE TABLE big AS SELECT SEQ8() n, UUID_STRING() u FROM TABLE(GENERATOR(ROWCOUNT => 200000));
        CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR); CREATE TABLE dst LIKE t; CREATE STREAM s ON TABLE t;
        CREATE TASK k WAREHOUSE = w WHEN SYSTEM$STREAM_HAS_DATA('s')
            AS MERGE INTO dst USING (SELECT * FROM s WHERE METADATA$ACTION = 'INSERT') c
            ON dst.id = c.id WHEN MATCHED THEN UPDATE SET v = c.v WHEN NOT MATCHED THEN INSERT VALUES (c.id, c.v);
        ALTER TASK k RESUME;
        CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' WAREHOUSE = w AS SELECT id % 10 g, MAX(v) m FROM dst GROUP BY 1""")
    samples = []
    with open(daemon.path / "tables/big/rows.csv") as stalled, open(daemon.path / "streams/s/follow.csv"):
        stalled.readline()
        start = time.monotonic()
        while (spent := time.monotonic() - start) < SECONDS:
            beat = len(samples)
            daemon.write("tables/t/upsert.csv", "".join(f"{(beat * 200 + i) % 2000},{beat:0100}\n" for i in range(200)))
            daemon.write("ctl", "advance 2 hours\n")
            resident = (
                int(pathlib.Path(f"/proc/{daemon.process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) * 1024
            )
            samples.append([resident, *((daemon.store / name).stat().st_size for name in ("firn.db-wal", "firn.db"))])
            time.sleep(max(0, (beat + 1) * BEAT - spent))
        assert len(stalled.readlines()) == 200000
    assert sorted(daemon.rows("tables/dst/rows.csv")) == sorted(daemon.rows("tables/t/rows.csv"))
    daemon.unmount()
    daemon.check()

third = len(samples) // 3
for name, values in zip(("memory", "log", "store"), zip(*samples, strict=True), strict=True):
    middle, last = max(values[third : 2 * third]), max(values[2 * third :])
    print(f"{name}: at most {middle / 1e6:.1f} MB in the middle third of the time, and {last / 1e6:.1f} MB in the last")
    assert last <= max(middle * 1.1 + 2e6, LOG_LIMIT * (name == "log")), f"the {name} grows"
