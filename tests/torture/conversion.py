"""Stops the conversion of each kept store at each write and sync in turn. Usage: conversion.py FIRNFS [--short]

It is stopped by a kill, by a loss of power, or by a disk that fails. In the short form the stores take turns."""

import contextlib
import errno
import gzip
import itertools
import os
import pathlib
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile

from daemon import FIRNFS, SYNCS, WRITES_AND_SYNCS, Daemon

SHORT, KILL, FOREVER = "--short" in sys.argv, -1, 10**9
STORES = sorted((pathlib.Path(__file__).parents[1] / "stores").glob("*-[1-6].*gz"))
FILES = ("firn.db", "firn.db-wal")
# What opening a store leaves as it is, once it has been converted.
LASTING = "objects columns keys links grants streams marks pieces recent_rows undo_blocks segments segment_pages feeds"


def unpack(kept, store):
    """Its last commit is only in its log, as after a crash."""
    store.mkdir()
    if kept.name.endswith(".tar.gz"):
        with tarfile.open(kept) as archive:
            archive.extractall(store)
    else:
        (store / "firn.db").write_bytes(gzip.decompress(kept.read_bytes()))
    change = "UPDATE columns SET comment = 'from the log'"
    subprocess.run(
        ["sqlite3", "-cmd", ".dbconfig no_ckpt_on_close on", store / "firn.db", change], check=True, capture_output=True
    )
    assert (store / "firn.db-wal").stat().st_size


def contents(files):
    """The format and the records of a database, given the bytes of its files."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            pathlib.Path(folder, name).write_bytes(data)
        with contextlib.closing(sqlite3.connect(f"{folder}/firn.db")) as db:
            db.text_factory = bytes
            (version,) = db.execute("PRAGMA user_version").fetchone()
            every = [name.decode() for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
            tables = LASTING.split() if "pieces" in every else every
            return version, {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


def files_of(store):
    return {name: (store / name).read_bytes() for name in FILES if (store / name).exists()}


def open_store(store, environment=None):
    command = [FIRNFS, "sql", "-o", "clock=manual", store, "SELECT 1"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def put_in_place(daemon, original):
    """Gives the inodes of its files, which links keep from being used again."""
    durable = daemon.work / "durable"
    for folder in (daemon.store, durable):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(original, daemon.store)
    durable.mkdir()
    inodes = {name: str((daemon.store / name).stat().st_ino) for name in FILES}
    for name, inode in inodes.items():
        shutil.copy(daemon.store / name, durable / inode)
        os.link(daemon.store / name, durable / f"{inode}.latest")
    (durable / "synced").touch()
    return inodes


def after_loss_of_power(daemon, synced_names):
    """Each name is as the folder's last sync had it, or as it is now. So, whatever the names, is each file."""
    durable = daemon.work / "durable"
    listing = [line.split(" ", 2) for line in (durable / "synced").read_text().splitlines()]
    entries = [
        (os.path.basename(e[2]), e[1]) for e in listing if e[0] == "name" and os.path.dirname(e[2]) == str(daemon.store)
    ]
    starts = [i for i, (name, _) in enumerate(entries) if name == entries[0][0]]
    synced_names = dict(entries[starts[-1] :]) if entries else synced_names

    def states(name):
        path, found = daemon.store / name, set()
        inode = str(path.stat().st_ino) if path.exists() else None
        found.add(path.read_bytes() if inode else None)
        for known in (inode, synced_names.get(name)):
            copies = [copy for copy in (durable / f"{known}", durable / f"{known}.latest") if copy.exists()]
            found.update(copy.read_bytes() for copy in copies)
            if not (durable / f"{known}").exists():
                found.add(known and b"")
        return found

    for state in itertools.product(*map(states, FILES)):
        yield {name: data for name, data in zip(FILES, state, strict=True) if data is not None}


def attempt(daemon, original, wanted, fault):
    """Whether the fault was reached."""
    inodes = put_in_place(daemon, original)
    daemon.plan_faults(*fault)
    result = open_store(daemon.store, daemon.environment)
    if daemon.plan_faults() == fault[2]:
        assert result.returncode == 0, result.stderr
        return False
    where = (original.name, fault, result.stderr)
    if fault[0] == KILL:
        for files in after_loss_of_power(daemon, inodes):
            assert contents(files) in wanted, where
    else:
        assert result.returncode == 0 or re.search("space|full|Input/output error", result.stderr), where
        assert not (daemon.store / "firn.db.new").exists(), where
        assert contents(files_of(daemon.store)) in wanted, where
    assert open_store(daemon.store).returncode == 0, where
    assert contents(files_of(daemon.store)) == wanted[1], where
    return True


def prepare(daemon, kept):
    """Gives the store's folder, and its contents before and after a conversion that nothing stops."""
    original = daemon.work / kept.name
    unpack(kept, original)
    put_in_place(daemon, original)
    assert open_store(daemon.store).returncode == 0
    daemon.check()
    return original, [contents(files_of(store)) for store in (original, daemon.store)]


with tempfile.TemporaryDirectory() as work:
    daemon, faults = Daemon(work), 0
    daemon.preload(durable=True)
    stores = [prepare(daemon, kept) for kept in STORES]
    kinds = [(KILL, 1), (errno.ENOSPC, FOREVER)] + [(errno.EIO, 1)] * (not SHORT)
    for turns in [stores] if SHORT else [[store] for store in stores]:
        for (code, lasting), calls in itertools.product(kinds, [SYNCS] * SHORT + [WRITES_AND_SYNCS]):
            for place, store in zip(itertools.count(0, 23 if SHORT and calls != SYNCS else 1), itertools.cycle(turns)):
                if not attempt(daemon, *store, (code, place, lasting, calls)):
                    break
                faults += 1
assert faults
print(f"{faults} conversions were stopped: each left the old store or the whole new one")
