"""Loads, reads and writes, beside the tools that firnfs replaces. Each peer syncs every commit, as firnfs does."""

import contextlib
import filecmp
import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile

import duckdb
from harness import (
    COLUMNS,
    ROWS,
    beside,
    compare,
    import_into_sqlite,
    load_orders,
    medians,
    mounted,
    peak_megabytes,
    report,
    timed,
)

DURABLE = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
STANDARD_COLUMNS = COLUMNS.replace("NUMBER", "DECIMAL")
TOTALS = "SELECT COUNT(*), SUM(customer), MAX(note) FROM orders"


@contextlib.contextmanager
def postgresql():
    """Gives the psql command of a new server, which listens only on a socket in its own folder."""
    programs = sorted(glob.glob("/usr/lib/postgresql/*/bin"))[-1]
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        user = {"user": "postgres"} if os.getuid() == 0 else {}
        if user:
            shutil.chown(home, "postgres")

        def run(*words):
            subprocess.run(words, check=True, cwd=home, stdout=subprocess.DEVNULL, **user)

        run(f"{programs}/initdb", "-A", "trust", "-U", "bench", "data")
        run(f"{programs}/pg_ctl", "-D", "data", "-l", "log", "-o", f"-k {home} -h ''", "start")
        try:
            yield f"{programs}/psql -qAtX -F, -v ON_ERROR_STOP=1 -h {home} -U bench postgres"
        finally:
            run(f"{programs}/pg_ctl", "-D", "data", "stop")


def output(command):
    return subprocess.check_output(command, shell=True, text=True).strip()


def load():
    with mounted() as place, postgresql() as psql, duckdb.connect("load.duckdb") as duck:

        def into_postgresql():
            output(f"{psql} -c 'SET client_min_messages = error; DROP TABLE IF EXISTS orders'")
            output(f"{psql} -c 'CREATE TABLE orders ({STANDARD_COLUMNS})'")
            return timed(f"{psql} -c 'COPY orders FROM STDIN (FORMAT csv, HEADER)' < orders.csv")

        def into_duckdb():
            duck.sql(f"CREATE OR REPLACE TABLE orders ({STANDARD_COLUMNS})")
            return timed(lambda: duck.sql("COPY orders FROM 'orders.csv' (HEADER)"))

        ours, lite, postgres, ducks = medians(
            lambda: load_orders(place), import_into_sqlite, into_postgresql, into_duckdb, rounds=5
        )
        answers = [
            ",".join(place.sql(TOTALS)[0]),
            output(f"sqlite3 -csv peer.db '{TOTALS}'").replace('"', ""),
            output(f"{psql} -c '{TOTALS}'"),
        ]
        assert set(answers) == {",".join(map(str, duck.sql(TOTALS).fetchone()))}, answers
        compare("load 1M rows, stream on", ours, lite, "sqlite3 .import", 0.4)
        beside(ours, postgres, "PostgreSQL COPY")
        compare("  against DuckDB", ours, ducks, "DuckDB", 0.9)
        report("  daemon's peak memory", peak_megabytes(place), "MB", 100)


def cat():
    import_into_sqlite()
    with mounted() as place:
        load_orders(place)
        times = medians(
            lambda: timed(f"cat {place.path}/tables/orders/rows.csv > ours.csv"),
            lambda: timed("sqlite3 -csv -header peer.db 'SELECT * FROM orders' > theirs.csv"),
            rounds=5,
        )
        output("tail -n +2 ours.csv > ours && tail -n +2 orders.csv > given")
        assert filecmp.cmp("ours", "given", shallow=False) and output("wc -l < theirs.csv") == str(ROWS + 1)
        compare("cat 1M rows", *times, "sqlite3 -csv", 0.5)


def echo():
    def loop(command):
        return timed(f"bash -c 'for ((i = 0; i < 2000; i++)); do {command}; done'")

    output(f"rm -f echo.db*; sqlite3 echo.db '{DURABLE} CREATE TABLE t (n INT)'")
    with mounted() as place, postgresql() as psql:
        place.sql("CREATE TABLE t (n INT); CREATE STREAM s ON TABLE t")
        output(f"{psql} -c 'CREATE TABLE t (n INT)'")
        ours = loop(f"echo $i >> {place.path}/tables/t/rows.csv")
        lite, postgres = (
            loop('sqlite3 echo.db "INSERT INTO t VALUES ($i)"'),
            loop(f'{psql} -c "INSERT INTO t VALUES ($i)"'),
        )
        total = "SELECT SUM(n) FROM t"
        assert place.sql(total)[0][0] == output(f"sqlite3 echo.db '{total}'") == output(f"{psql} -c '{total}'")
        compare("echo one row, 2,000 times", ours, lite, "sqlite3", 0.25)
        beside(ours, postgres, "psql -c")


def merge_times(size):
    """Each round updates 900 rows from all over the table, and adds 100."""
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {size - 1})"
    output("rm -f merge.db*")
    with mounted() as place, contextlib.closing(sqlite3.connect("merge.db", isolation_level=None)) as peer:
        peer.executescript(f"""{DURABLE} CREATE TABLE t (id INT, v INT, note TEXT);
            CREATE TABLE changes (id INT, v INT, note TEXT);
            {numbers} INSERT INTO t SELECT i, 0, 'note' FROM n; CREATE UNIQUE INDEX by_id ON t (id);
            CREATE TABLE log (action, row, id, v, note);
            CREATE TRIGGER i AFTER INSERT ON t BEGIN INSERT INTO log VALUES ('I', new.rowid, NULL, NULL, NULL); END;
            CREATE TRIGGER u AFTER UPDATE ON t
                BEGIN INSERT INTO log VALUES ('U', old.rowid, old.id, old.v, old.note); END;""")
        place.sql(f"""CREATE TABLE t (id INT, v INT, note VARCHAR)
                AS SELECT SEQ8(), 0, 'note' FROM TABLE(GENERATOR(ROWCOUNT => {size}));
            CREATE TABLE changes LIKE t; CREATE STREAM s ON TABLE t""")
        turns = iter(range(1, 100))

        def ours():
            turn = next(turns)
            ids = [i * (size // 900 - 1) + turn for i in range(900)] + [size + turn * 100 + i for i in range(100)]
            for run in (place.sql, peer.executescript):
                run("DELETE FROM changes; INSERT INTO changes VALUES " + ",".join(f"({i}, {turn}, 'new')" for i in ids))
            return timed(
                lambda: place.write(
                    "sql",
                    """MERGE INTO t USING changes c ON t.id = c.id WHEN MATCHED THEN UPDATE SET v = c.v, note = c.note
                WHEN NOT MATCHED THEN INSERT VALUES (c.id, c.v, c.note);""",
                )
            )

        def theirs():
            return timed(
                lambda: peer.execute(
                    "INSERT INTO t SELECT * FROM changes WHERE true "
                    "ON CONFLICT (id) DO UPDATE SET v = excluded.v, note = excluded.note"
                )
            )

        first, _ = ours(), theirs()
        indexing = timed(lambda: place.write("ctl", "settle\n"))
        times = medians(ours, theirs, rounds=21)
        totals = "SELECT COUNT(*), SUM(v), SUM(id) FROM t"
        assert place.sql(totals)[0] == tuple(map(str, peer.execute(totals).fetchone()))
        compare(f"MERGE 1,000 changes into {size // ROWS}M rows", *times, "triggers and upsert", 1.5)
        print(f"  the first, without an index: {first:.2f} s; making that in the background: {indexing:.2f} s")
        return times[0]


def merge():
    small, large = merge_times(ROWS), merge_times(10 * ROWS)
    compare("  10M rows against 1M", large, small, "at 1M", 1.5)


def update():
    statement = "UPDATE orders SET customer = customer + 1"
    import_into_sqlite()
    with mounted() as place:
        load_orders(place)
        times = medians(
            lambda: timed(lambda: place.sql(statement)),
            lambda: timed(f"sqlite3 peer.db '{DURABLE} {statement}' > /dev/null"),
        )
        assert ",".join(place.sql(TOTALS)[0]) == output(f"sqlite3 -csv peer.db '{TOTALS}'").replace('"', "")
        compare("UPDATE all of 1M rows", *times, "untracked sqlite3", 2.5)


def writers():
    def append(count, each):
        loop = f"for ((i = 0; i < {each}; i++)); do echo $i >> {place.path}/tables/t/rows.csv; done"
        return timed(f"bash -c 'for ((w = 0; w < {count}; w++)); do {loop} & done; wait'")

    with mounted() as place:
        place.sql("CREATE TABLE t (n INT); CREATE STREAM s ON TABLE t")
        times = medians(lambda: append(16, 200), lambda: append(1, 3200))
        assert place.read("tables/t/count") == str(6 * 3200)
        compare("3,200 commits by 16 writers", *times, "by one", 0.5)


BENCHMARKS = (load, cat, echo, merge, update, writers)
