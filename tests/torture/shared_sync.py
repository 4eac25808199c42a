"""Fails the sync that several writers share. Usage: shared_sync.py FIRNFS

Each writer must be told whether its row was committed, and what is acknowledged afterwards must be durable."""

import concurrent.futures
import errno
import itertools
import tempfile

from daemon import SYNCS, Daemon

WRITERS, WANTED, MOST_ROUNDS = 8, 3, 500
numbers = itertools.count()
outcomes = {"acknowledged": set(), "committed": set(), "refused": set()}


def append_some(session):
    for number in itertools.islice(map(str, numbers), 5):
        try:
            session.write("tables/t/rows.csv", f"{number}\n")
            outcomes["acknowledged"].add(number)
        except OSError as error:
            assert "Input/output error" in error.strerror, error
            outcomes["committed" if "is committed" in error.strerror else "refused"].add(number)


def stored(daemon):
    return {row[0] for row in daemon.rows("tables/t/rows.csv")}


with tempfile.TemporaryDirectory() as work, Daemon(work) as daemon:
    daemon.preload(durable=True)
    daemon.start()
    daemon.sql("CREATE TABLE t (n INT)")
    sessions = [daemon.session(str(i)) for i in range(WRITERS)]
    with concurrent.futures.ThreadPoolExecutor(WRITERS) as pool:
        for turn in range(MOST_ROUNDS):
            if len(outcomes["committed"]) < WANTED:
                daemon.plan_faults(errno.EIO, 1 + turn % 4, 1, calls=SYNCS)
                list(pool.map(append_some, sessions))
    assert outcomes["committed"], "no sync was shared"
    daemon.plan_faults()
    before = len(outcomes["acknowledged"])
    append_some(daemon)
    assert len(outcomes["acknowledged"]) == before + 5, "writing does not resume"
    expected = outcomes["acknowledged"] | outcomes["committed"]
    assert stored(daemon) == expected
    daemon.kill()
    daemon.unmount()
    daemon.lose_power(lambda: True)
    daemon.check()
    daemon.start()
    assert stored(daemon) == expected
print(", ".join(f"{len(rows)} {outcome}" for outcome, rows in outcomes.items()))
