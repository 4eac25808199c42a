"""Sessions take random turns at open transactions. Usage: transactions.py MOUNTPOINT FIRST_SEED COUNT

Each statement must see what is committed, and its own transaction's work. It must be refused a lock exactly when
another transaction has updated or deleted in the table. A stream and a dynamic table must add up to what is committed.
"""

import errno
import random
import sys

from mount import Place

TABLES = ("a", "b")


class Transaction:
    def __init__(self, place):
        self.place, self.open = place, False
        self.writes = {table: {} for table in TABLES}  # by id; None is a deleted row
        self.locks = set()

    def end(self):
        self.__init__(self.place)


class Trial:
    def __init__(self, places, seed):
        self.random, self.next_id = random.Random(seed), 0
        self.sessions = [Transaction(place) for place in places]
        self.committed = {table: {} for table in TABLES}

    def seen_by(self, session, table):
        return {key: n for key, n in (self.committed[table] | session.writes[table]).items() if n is not None}

    def commit(self, session):
        self.committed = {table: self.seen_by(session, table) for table in TABLES}
        session.end()

    def change(self, session, table, sql, writes):
        if any(table in other.locks for other in self.sessions if other is not session):
            try:
                session.place.sql(sql)
            except OSError as error:
                assert error.errno == errno.EBUSY, error
                return
            raise AssertionError(f"{sql} did not wait")
        assert session.place.sql(sql)[0][0] == str(len(writes)), sql
        session.locks.add(table)
        session.writes[table] |= writes

    def step(self, session, table):
        place, rows, third = session.place, self.seen_by(session, table), self.random.randrange(3)
        chosen = {key: n for key, n in rows.items() if key % 3 == third}
        match self.random.choice(("begin", "begin", "commit", "rollback", "insert", "append", "update", "delete")):
            case "begin":
                place.sql("BEGIN")
                session.open = True
            case "commit":
                place.sql("COMMIT")
                self.commit(session)
            case "rollback":
                place.sql("ROLLBACK")
                session.end()
            case "insert":
                self.next_id += 1
                source = self.random.choice(TABLES)
                sql = f"INSERT INTO {table} SELECT {self.next_id}, COUNT(*) FROM {source}"
                row = {self.next_id: len(self.seen_by(session, source))}
                if source == table:  # it reads its target, so it counts as a change
                    self.change(session, table, sql, row)
                else:
                    place.sql(sql)
                    session.writes[table] |= row
            case "append":
                keys = range(self.next_id + 1, self.next_id + 1 + self.random.choice((1, 3, 400)))
                self.next_id = keys[-1]
                place.write(f"tables/{table}/rows.csv", "".join(f"{key},0\n" for key in keys))
                session.writes[table] |= dict.fromkeys(keys, 0)
            case "update":
                sql = f"UPDATE {table} SET n = n + 1 WHERE id % 3 = {third}"
                self.change(session, table, sql, {key: n + 1 for key, n in chosen.items()})
            case "delete":
                self.change(session, table, f"DELETE FROM {table} WHERE id % 3 = {third}", dict.fromkeys(chosen))
        if not session.open:
            self.commit(session)

    def check(self, session, table):
        got = sorted((int(key), int(n)) for key, n in session.place.sql(f"SELECT * FROM {table}"))
        assert got == sorted(self.seen_by(session, table).items())
        assert session.place.read(f"tables/{table}/count") == str(len(got))

    def run(self, root):
        root.sql(
            """CREATE OR REPLACE TABLE a (id INT, n INT); CREATE OR REPLACE TABLE b LIKE a;
            CREATE OR REPLACE TABLE ledger (n INT, sign INT); CREATE OR REPLACE STREAM s ON TABLE a;
            CREATE OR REPLACE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS
              SELECT COUNT(*) c, SUM(n) s FROM a"""
        )
        for turn in range(120):
            self.step(self.random.choice(self.sessions), self.random.choice(TABLES))
            self.check(self.random.choice(self.sessions), self.random.choice(TABLES))
            if turn % 10 == 9:
                root.sql("INSERT INTO ledger SELECT n, IFF(METADATA$ACTION = 'INSERT', 1, -1) FROM s")
                root.sql("ALTER DYNAMIC TABLE d REFRESH")
                totals = [(str(len(self.committed["a"])), str(sum(self.committed["a"].values())))]
                assert root.sql("SELECT ZEROIFNULL(SUM(sign)), ZEROIFNULL(SUM(n * sign)) FROM ledger") == totals
                assert root.sql("SELECT c, ZEROIFNULL(s) FROM d") == totals
        for session in self.sessions:
            session.place.sql("ROLLBACK")


def main(mountpoint, first, count):
    root = Place(mountpoint)
    root.sql("ALTER ACCOUNT SET LOCK_TIMEOUT = 0")
    places = [root.session(name) for name in "xyz"]
    for seed in range(first, first + count):
        try:
            Trial(places, seed).run(root)
        except (AssertionError, OSError):
            print(f"seed {seed}", file=sys.stderr)
            raise


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
