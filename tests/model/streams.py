"""Random histories of DML, consumption and rollback, against a reference that keeps a copy of every version.

Usage: streams.py MOUNTPOINT FIRST_SEED COUNT
"""

import copy
import random
import sys

from mount import Place

NAMES = ("net", "appended")


class Reference:
    def __init__(self):
        self.rows = {}  # by row id
        self.born = []  # each row as it was inserted; the index is its id
        self.offsets = dict.fromkeys(NAMES, ({}, 0))

    def point(self):
        return dict(self.rows), len(self.born)

    def insert(self, row):
        self.rows[len(self.born)] = row
        self.born.append(row)

    def changes(self, name, start, end):
        (before, first), (after, last) = start, end
        if name == "appended":
            return [(*row, "INSERT", "false") for row in self.born[first:last]]
        return [
            (*side[key], action, str(key in before and key in after).lower())
            for key in sorted(before.keys() | after.keys())
            for side, action in ((before, "DELETE"), (after, "INSERT"))
            if key in side and before.get(key) != after.get(key)
        ]


def change(place, model, rng):
    key, value = str(rng.randrange(6)), rng.choice(["a", "b", "c", ""])
    text = f"'{value}'" if value else "NULL"
    matching = [rid for rid, row in model.rows.items() if row[0] == key]
    kind = rng.choice(["insert", "append", "append", "update", "update", "delete", "merge", "overwrite"])
    if kind == "insert":
        place.sql(f"INSERT INTO t VALUES ({key}, {text})")
    elif kind == "append":
        place.write("tables/t/rows.csv", f"{key},{value}\n")
    elif kind == "update":
        place.sql(f"UPDATE t SET v = {text} WHERE k = {key}")
    elif kind == "delete":
        place.sql(f"DELETE FROM t WHERE k = {key}")
    elif kind == "merge":
        place.sql(
            f"MERGE INTO t USING (SELECT {key} k) s ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = {text}"
            f" WHEN NOT MATCHED THEN INSERT VALUES (s.k, {text})"
        )
    else:
        place.sql(f"INSERT OVERWRITE INTO t VALUES ({key}, {text})")
        model.rows.clear()
    for rid in matching if kind in ("update", "merge", "delete") else []:
        model.rows.pop(rid) if kind == "delete" else model.rows.update({rid: (key, value)})
    if kind in ("insert", "append", "overwrite") or (kind == "merge" and not matching):
        model.insert((key, value))


def check(what, got, want):
    assert got == want, f"{what}\ngot:  {got}\nwant: {want}"


def run(root, seed):
    rng, model, place = random.Random(seed), Reference(), root.session(f"seed{seed}")
    place.sql(
        "CREATE OR REPLACE TABLE t (k INT, v VARCHAR); CREATE OR REPLACE TABLE sink (k INT, v TEXT, a TEXT, u BOOLEAN);"
        "CREATE OR REPLACE STREAM net ON TABLE t; CREATE OR REPLACE STREAM appended ON TABLE t APPEND_ONLY = TRUE"
    )
    begun, versions = None, {}
    for step in range(40):
        start, end = (begun.offsets, begun.point()) if begun else (model.offsets, model.point())
        action, name = rng.choice(["change"] * 5 + ["consume", "transaction"]), rng.choice(NAMES)
        if action == "change":
            change(place, model, rng)
        elif action == "consume":
            place.sql(f"INSERT OVERWRITE INTO sink SELECT * EXCLUDE METADATA$ROW_ID FROM {name}")
            check(
                f"seed {seed}, step {step}: consumed",
                place.rows("tables/sink/rows.csv"),
                model.changes(name, start[name], end),
            )
            model.offsets[name] = end
        elif begun:
            commit = rng.random() < 0.5
            place.sql("COMMIT" if commit else "ROLLBACK")
            model, begun = model if commit else begun, None
        else:
            place.sql("BEGIN")
            begun = copy.deepcopy(model)
        outside = begun or model
        check(f"seed {seed}, step {step}: rows", place.rows("tables/t/rows.csv"), list(model.rows.values()))
        for name in NAMES:
            want = model.changes(name, outside.offsets[name], outside.point())
            for view in (place, root):
                check(
                    f"seed {seed}, step {step}: {name}",
                    [row[:4] for row in view.rows(f"streams/{name}/changes.csv")],
                    want,
                )
                check(
                    f"seed {seed}, step {step}: has_data",
                    view.read(f"streams/{name}/has_data"),
                    str(bool(want)).lower(),
                )
        versions[int(root.read("version"))] = outside.point()
    place.sql("ROLLBACK")
    for _ in range(10):
        first, last = sorted(rng.choices(list(versions), k=2))
        check(f"seed {seed}: at {first}", root.rows(f"tables/t/at/{first}/rows.csv"), list(versions[first][0].values()))
        got = root.sql(f"SELECT * FROM t CHANGES(INFORMATION => DEFAULT) AT(VERSION => {first}) END(VERSION => {last})")
        check(
            f"seed {seed}: {first} to {last}",
            [row[:4] for row in got],
            model.changes("net", versions[first], versions[last]),
        )


if __name__ == "__main__":
    for number in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        run(Place(sys.argv[1]), number)
