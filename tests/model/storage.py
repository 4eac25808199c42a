"""Random changes to tables, against lists of rows. Usage: storage.py MOUNTPOINT FIRST_SEED COUNT SEGMENT_ROWS

One session changes rows, often inside a transaction, while another appends to the same table. A row is a list that
starts with a unique id. Rows are compared in order, so row ids must come out as the commits go."""

import copy
import random
import sys

from mount import Place

STEPS = 70


class Model:
    def __init__(self, root, main, other, seed, scale):
        self.root, self.main, self.other = root, main, other
        self.seed, self.scale, self.random = seed, scale, random.Random(seed)
        self.columns = ["id", "k", "s"]
        self.rows = []  # that are committed
        self.edited = self.added = None  # in a transaction: those as it sees them, and its new ones
        self.next_id = self.made = 0
        self.past, self.offset, self.clones = [], [], []
        self.log = []
        self.sql(main, "CREATE OR REPLACE SCHEMA storage; CREATE TABLE t (id INT PRIMARY KEY, k INT, s TEXT)")
        self.sql(main, "CREATE STREAM st ON TABLE t; CREATE TABLE sink (id INT)")
        self.sql(other, "USE SCHEMA storage")
        query = "SELECT a.id, b.s FROM t a JOIN t b ON b.id = a.k"
        self.sql(main, f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS {query}")

    def sql(self, place, text):
        self.log.append(f"{place.path.name}: {text[:150]}")
        return place.sql(text)

    def expect(self, place, query, rows, ordered=True):
        got = self.sql(place, query)
        wanted = [tuple("" if value is None else str(value) for value in row) for row in rows]
        if not ordered:
            got, wanted = sorted(got), sorted(wanted)
        odd = [pair for pair in zip(got, wanted, strict=False) if pair[0] != pair[1]][:3]
        assert got == wanted, "\n".join([f"seed {self.seed}", *self.log[-25:], f"{len(got)} for {len(wanted)}: {odd}"])

    def seen(self):
        return self.rows if self.edited is None else self.edited + self.added

    def new_rows(self):
        count = self.random.choice([1, 1, 2, 3, self.scale // 2 + 1, self.scale, 3 * self.scale + 1])
        first, self.next_id = self.next_id, self.next_id + count
        rows = [[n, n % 7, f"s{n}"] + [None] * (len(self.columns) - 3) for n in range(first, first + count)]
        values = ", ".join(["SEQ8() + " + str(first) + " n", "n % 7", "'s' || n"] + ["NULL"] * (len(self.columns) - 3))
        return f"INSERT INTO t SELECT {values} FROM TABLE(GENERATOR(ROWCOUNT => {count}))", rows

    def condition(self):
        modulus, low = self.random.choice([1, 2, 5, 37, 101]), self.random.randrange(self.next_id + 1)
        high = low + self.random.choice([0, self.scale, self.next_id])
        return (
            f"id % {modulus} = 0 AND id BETWEEN {low} AND {high}",
            lambda r: r[0] % modulus == 0 and low <= r[0] <= high,
        )

    def change(self, step):
        parts = [self.rows] if self.edited is None else [self.edited, self.added]
        text, test = self.condition()
        roll = self.random.random()
        if roll < 0.4:
            text, rows = self.new_rows()
            self.sql(self.main, text)
            parts[-1].extend(rows)
        elif roll < 0.75:
            self.sql(self.main, f"UPDATE t SET s = 'step {step}', k = k + 1 WHERE {text}")
            for row in filter(test, self.seen()):
                row[1:3] = [row[1] + 1, f"step {step}"]
        else:
            emptied = roll > 0.97
            self.sql(self.main, "TRUNCATE t" if emptied else f"DELETE FROM t WHERE {text}")
            for part in parts:
                part[:] = [] if emptied else [row for row in part if not test(row)]

    def append_beside(self):
        text, rows = self.new_rows()
        self.sql(self.other, text)
        self.rows.extend(rows)
        if self.edited is not None:
            self.edited.extend(copy.deepcopy(rows))

    def begin_or_end(self):
        if self.edited is None:
            self.sql(self.main, "BEGIN")
            self.edited, self.added = copy.deepcopy(self.rows), []
            return
        kept = self.random.random() < 0.8
        self.sql(self.main, "COMMIT" if kept else "ROLLBACK")
        self.rows = self.seen() if kept else self.rows
        self.edited = self.added = None

    def fail_midway(self):
        try:
            self.sql(self.main, "BEGIN UPDATE t SET s = 'undone'; DELETE FROM t WHERE id % 2 = 0; SELECT 1 / 0; END")
        except OSError as error:
            assert "Division by zero" in str(error), error

    def versions(self):
        return [self.rows, self.offset] + [rows for _, rows in self.past]

    def alter(self, step):
        if len(self.columns) > 3 and self.random.random() < 0.5:
            self.sql(self.main, f"ALTER TABLE t DROP COLUMN {self.columns.pop(3)}")
            for row in (row for rows in self.versions() for row in rows):
                del row[3]
            return
        fill = self.random.choice([None, step])
        self.sql(self.main, f"ALTER TABLE t ADD COLUMN c{step} INT" + ("" if fill is None else f" DEFAULT {fill}"))
        self.columns.append(f"c{step}")
        for row in (row for rows in self.versions() for row in rows):
            row.append(fill)

    def clone(self):
        self.made += 1
        version, rows = self.random.choice([*self.past[-4:], (None, self.rows)])
        self.sql(self.main, f"CREATE TABLE c{self.made} CLONE t" + (f" AT(VERSION => {version})" if version else ""))
        self.clones = [*self.clones[-2:], (f"c{self.made}", copy.deepcopy(rows))]

    def consume(self):
        before, after = ({row[0]: row for row in rows} for rows in (self.offset, self.rows))
        went = [[*row, "DELETE", str(row[0] in after).lower()] for row in self.offset if after.get(row[0]) != row]
        came = [[*row, "INSERT", str(row[0] in before).lower()] for row in self.rows if before.get(row[0]) != row]
        self.expect(self.main, "SELECT * EXCLUDE METADATA$ROW_ID FROM st", went + came, ordered=False)
        self.sql(self.main, "INSERT INTO sink SELECT id FROM st WHERE FALSE")
        self.offset = copy.deepcopy(self.rows)

    def refresh(self):
        self.sql(self.main, "ALTER DYNAMIC TABLE d REFRESH")
        texts = {row[0]: row[2] for row in self.rows}
        joined = [[row[0], texts[row[1]]] for row in self.rows if row[1] in texts]
        self.expect(self.main, "SELECT * FROM d", joined, ordered=False)

    def expire(self):
        self.consume()
        self.root.write("ctl", "advance 2 days\n")
        self.past = []

    def step(self, step):
        actions = [lambda: self.change(step)] * 6 + [self.append_beside, self.begin_or_end] * 2
        if self.edited is None:
            actions += [lambda: self.alter(step), self.clone, self.consume, self.refresh, self.refresh]
            actions += [self.expire] * (step % 3 == 0)
        else:
            actions += [self.fail_midway]
        self.random.choice(actions)()
        if step % 4 == 0:
            self.root.write("ctl", "settle\n")
        self.past.append((int(self.root.read("version")), copy.deepcopy(self.rows)))
        self.expect(self.main, "SELECT * FROM t", self.seen())
        self.expect(self.other, "SELECT COUNT(*), SUM(k) FROM t WHERE id >= 0", [self.totals()])
        version, rows = self.random.choice(self.past)
        self.expect(self.main, f"SELECT * FROM t AT(VERSION => {version})", rows)
        if self.clones:
            name, rows = self.random.choice(self.clones)
            self.expect(self.other, f"SELECT * FROM {name}", rows)

    def totals(self):
        return [len(self.rows), sum(row[1] for row in self.rows) if self.rows else None]


def main(mountpoint, first, count, scale):
    root = Place(mountpoint)
    sessions = [root.session(name) for name in ("main", "other")]
    for seed in range(first, first + count):
        model = Model(root, *sessions, seed, scale)
        for step in range(STEPS):
            model.step(step)
        sessions[0].sql("ROLLBACK")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
