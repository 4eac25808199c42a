"""Flips a bit in each page of a store in turn, and reads the store in several ways. Usage: flips.py FIRNFS

A read gives the right answer, or says that the store is damaged. Where the page is a table's, it names the table."""

import contextlib
import pathlib
import random
import shutil
import sqlite3
import subprocess
import tempfile

from daemon import FIRNFS

PAGE = 8192
FILL = """CREATE TABLE t (id INT PRIMARY KEY, s TEXT);
    INSERT INTO t SELECT SEQ8() * 7 % 3001, MD5(SEQ8()) FROM TABLE(GENERATOR(ROWCOUNT => 3000));
    CREATE STREAM changes ON TABLE t; UPDATE t SET s = 'many' WHERE id % 4 = 0; UPDATE t SET s = 'one' WHERE id = 1;
    INSERT INTO t VALUES (-1, 'recent')"""
READS = [
    "SELECT COUNT(*), SUM(HASH(id, s)) FROM t",
    "SELECT s FROM t WHERE id = 7",
    "SELECT COUNT(*), SUM(HASH(id, s)) FROM changes",
]
OF_TABLES = ("pieces", "recent_rows", "undo_blocks", "segments", "segment_pages", "memos")
chance = random.Random(1)


def sql(store, text, options="ro"):
    command = [FIRNFS, "sql", "-o", f"clock=manual,segment_rows=512,{options}", store, text]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)


with tempfile.TemporaryDirectory() as work:
    good, bad = pathlib.Path(work, "good"), pathlib.Path(work, "bad")
    for text in (FILL, "; ".join(READS * 20)):  # the second gives the index time to be built
        sql(good, text, "sync=normal").check_returncode()
    answers = [sql(good, read).stdout for read in READS]
    shutil.copytree(good, bad)
    with contextlib.closing(sqlite3.connect(f"file:{good}/firn.db?immutable=1", uri=True)) as db:
        owners = dict(db.execute("SELECT pageno, name FROM dbstat"))
    whole, named = (good / "firn.db").read_bytes(), set()
    for page in range(1, len(whole) // PAGE + 1):
        flipped = bytearray(whole)
        flipped[(page - 1) * PAGE + chance.randrange(PAGE)] ^= 1 << chance.randrange(8)
        (bad / "firn.db").write_bytes(flipped)
        for read, answer in zip(READS, answers, strict=True):
            result = sql(bad, read)
            where = (page, owners.get(page), read, result.returncode, result.stderr)
            if result.returncode == 0:
                assert result.stdout == answer, where
                continue
            assert result.returncode == 1 and "damaged" in result.stderr, where
            if owners.get(page) in OF_TABLES and str(bad) not in result.stderr:  # or else it does not open
                assert "the rows of T " in result.stderr, where
                named.add(owners[page])
assert "segment_pages" in named
print(f"{page} pages were damaged, and no read gave a wrong answer")
