"""Random changes to tables that share rows. Usage: clones.py MOUNTPOINT FIRST_SEED COUNT

Each table in the schema CLONES has a twin in COPIES that was filled by a query, and gets the same statements."""

import random
import sys

from mount import Place

ROWS = 6000  # enough to be shared, to be indexed by a MERGE, and for a segment
STEPS = 25


class Twins:
    def __init__(self, root, places, seed):
        self.root, self.places, self.seed, self.random = root, places, seed, random.Random(seed)
        self.tables, self.made, self.past = ["t0"], 0, []
        for place in self.places:
            place.sql(f"CREATE OR REPLACE SCHEMA main.{place.path.name}")
        self.both(f"CREATE TABLE t0 (gone INT, id INT {self.pick('', 'PRIMARY KEY')}, k INT, s TEXT)")
        self.both("ALTER TABLE t0 DROP COLUMN gone; " + self.insert("t0", 0, ROWS))
        self.follow("t0")

    def pick(self, *choices):
        return self.random.choice(choices)

    def both(self, sql):
        cloned, copied = (place.sql(sql) for place in self.places)
        assert cloned == copied, f"seed {self.seed}: {sql}\n{cloned[:3]}\n{copied[:3]}"

    def insert(self, table, first, count):
        rows = f"SELECT SEQ8() + {first} n, n % 500, 's' || n FROM TABLE(GENERATOR(ROWCOUNT => {count}))"
        return f"INSERT INTO {table} (id, k, s) {rows}"

    def follow(self, table):
        joined = f"SELECT a.id, b.s FROM {table} a JOIN {table} b ON b.id = a.k"
        least = f"SELECT id, k, s FROM {table} QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY k, s) = 1"
        query = self.pick(joined, least, f"SELECT id, s FROM {table}")
        for place in self.places:
            place.sql(f"CREATE STREAM {table}_s ON TABLE {table}")
            place.sql(f"CREATE DYNAMIC TABLE {table}_d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS {query}")

    def clone(self, source):
        self.made += 1
        table, point = f"t{self.made}", self.pick("", *(f"AT(VERSION => {v})" for v in self.past[-3:]))
        self.places[0].sql(f"CREATE TABLE {table} CLONE {source} {point}")
        self.places[1].sql(f"CREATE TABLE {table} LIKE {source}; INSERT INTO {table} SELECT * FROM {source} {point}")
        self.follow(table)
        self.tables.append(table)
        self.past = []

    def change(self, table, step):
        some = f"id % {self.pick(2, 40, 40, 999)} = {self.random.randrange(2)}"
        incoming = f"(SELECT SEQ8() * 97 + {step} n FROM TABLE(GENERATOR(ROWCOUNT => 80)))"
        return self.pick(
            f"UPDATE {table} SET k = k + 1, s = 'step {step}' WHERE {some}",
            f"UPDATE {table} SET s = NULL WHERE id BETWEEN {step * 100} AND {step * 100 + 50}",
            f"DELETE FROM {table} WHERE {some} AND id > {self.random.randrange(ROWS)}",
            self.insert(table, ROWS * (step + 1), self.pick(3, 2000)),
            f"MERGE INTO {table} USING {incoming} ON id = n WHEN MATCHED AND n % 2 = 0 THEN DELETE "
            "WHEN MATCHED THEN UPDATE SET k = 7 WHEN NOT MATCHED THEN INSERT (id) VALUES (n)",
        )

    def step(self, step):
        table, roll = self.pick(*self.tables), self.random.random()
        if roll < 0.25 or len(self.tables) == 1:
            self.clone(table)
        elif roll < 0.3:
            self.both(f"DROP DYNAMIC TABLE {table}_d; DROP STREAM {table}_s; DROP TABLE {table}")
            self.root.sql("CALL FIRNFS$CTL('advance 2 days')")
            self.tables.remove(table)
            self.past = []
        elif roll < 0.42:
            added = f"ALTER TABLE {table} ADD COLUMN x{step} INT"
            dropped = f"{added}; ALTER TABLE {table} DROP COLUMN x{step}"
            self.both(self.pick(added, added, f"{added} DEFAULT 4", dropped, f"TRUNCATE TABLE {table}"))
        elif roll < 0.55:
            first = self.pick(self.change(table, step), f"TRUNCATE TABLE {table}")
            self.both(f"BEGIN; {first}; {self.change(self.pick(*self.tables), step + STEPS)}")
            self.compare(self.tables)
            self.both(self.pick("COMMIT", "ROLLBACK"))
        else:
            self.both(self.change(table, step))
            self.past.append(int((self.root.path / "version").read_text()))

    def compare(self, tables):
        for table in tables:
            self.both(f"SELECT COUNT(*), HASH_AGG(*), HASH(LISTAGG(id, ',')) FROM {table}")
            self.both(f"SELECT * FROM {table} WHERE id IN (1, 40, 41, 98) ORDER BY id, k, s")

    def compare_followers(self, table):
        self.both(f"SELECT HASH_AGG(id, k, s, METADATA$ACTION, METADATA$ISUPDATE) FROM {table}_s")
        self.both(f"ALTER DYNAMIC TABLE {table}_d REFRESH; SELECT HASH_AGG(*) FROM {table}_d")
        for version in self.past[-1:]:
            self.both(f"SELECT HASH_AGG(*) FROM {table} AT(VERSION => {version})")


def main(mountpoint, first, count):
    root = Place(mountpoint)
    places = [root.session(name) for name in ("clones", "copies")]
    for seed in range(first, first + count):
        twins = Twins(root, places, seed)
        for step in range(STEPS):
            twins.step(step)
            twins.compare_followers(twins.pick(*twins.tables))
            if step % 5 == 4:
                twins.compare(twins.tables)
                root.sql("CALL FIRNFS$CTL('settle')")


main(sys.argv[1], *map(int, sys.argv[2:]))
