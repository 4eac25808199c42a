"""Random queries on a large table that keeps changing. Usage: executor.py MOUNTPOINT FIRST_SEED COUNT

The plan as it is written, row by row, is the oracle. Beside it run the segments on all cores, and on one with hardly
any memory."""

import random
import sys

from mount import Place

ROWS = 70000  # enough segments for several threads
WAYS = {
    "oracle": "USE_OPTIMIZER = FALSE",
    "parallel": "QUERY_THREADS = 0",
    "cramped": "QUERY_THREADS = 1, QUERY_MEMORY_IN_KB = 200",
}

# Each is made from the row's id and a hash h. Most have NULLs, and values at the edges of their vectors' forms.
COLUMNS = {
    "k": "IFF(h % 50 = 0, NULL, h % 300 - 20)::INT",
    "n": "(h % 100000 / 100 - 300)::NUMBER(12,2)",
    "big": "IFF(id % 30000 = 7, -POW(10, 25)::INT - h % 3, IFF(h % 9, h % 1000 * 9007199254740992, NULL))",
    "f": "DECODE(h % 40, 0, 'NaN'::FLOAT, 1, '-0'::FLOAT, 2, NULL, (h % 64 - 20) / 4::FLOAT)",
    "s": "DECODE(h % 7, 0, NULL, 1, '', 2, 'é', 'word ' || h % 23)",
    "u": "REPEAT('a long common start ', h % 5) || h % 9000",
    "c": "DECODE(h % 4, 0, 'Ab', 1, 'aB', 2, 'b') COLLATE 'en-ci'",
    "d": "IFF(h % 31, DATEADD(DAY, FLOOR(id / 40), '1969-06-01'::DATE), NULL)",
    "z": "('2026-01-01 0' || h % 3 || ':00 +0' || h % 2 || ':00')::TIMESTAMP_TZ",
    "v": "IFF(h % 19, OBJECT_CONSTRUCT('a', h % 11, 'b', IFF(h % 5, OBJECT_CONSTRUCT('x', h % 700 / 4, 'y', "
    "DECODE(h % 3, 0, 'q\"', 1, 'plain'))::VARIANT, 3), 'rare' || h % 40, 1, 'xs', [h % 2, 5])::VARIANT, h % 2)",
}
KEYS = ("k", "big", "f", "s", "u", "c", "d", "z", "k % 7", "v:a", "v:b.y")


class Generator:
    def __init__(self, seed):
        self.random, self.next_id = random.Random(seed), 0
        self.pick = lambda *choices: self.random.choice(choices)

    def rows(self, count):
        first, self.next_id = self.next_id, self.next_id + count
        source = f"SELECT SEQ8() + {first} id, ABS(HASH(id, {self.random.randrange(10**6)})) % 1000003 h"
        columns = ", ".join(f"{value} {name}" for name, value in COLUMNS.items())
        return f"SELECT id, {columns} FROM ({source} FROM TABLE(GENERATOR(ROWCOUNT => {count})))"

    def change(self):
        some = f"id % {self.pick(3, 90, 701, 9001)} = {self.random.randrange(3)}"
        start = self.random.randrange(ROWS)
        return self.pick(
            f"UPDATE t SET k = k + 1000, s = NULL, big = big * 100000 % POW(10, 30)::INT WHERE {some}",
            f"UPDATE t SET s = 'new', d = '2000-01-01', f = -f, v = {{'a': 77, 'b': {{'x': 1.5}}}} WHERE {some}",
            f"DELETE FROM t WHERE {some} AND id > {start}",
            f"DELETE FROM t WHERE id BETWEEN {start} AND {start + self.pick(3, 17000)}",
            f"INSERT INTO t {self.rows(self.pick(5, 5000))}",
            "ALTER TABLE t ADD COLUMN extra INT DEFAULT 1; ALTER TABLE t DROP COLUMN extra",
            "CALL FIRNFS$CTL('advance 2 days')",
        )

    def number(self, depth):
        if not depth:
            return self.pick(
                "id", "k", "n", "big", "v:a::INT", "v:b.x::NUMBER(9,2)", "v:rare3::INT", "YEAR(d)", "7", "-0.5"
            )
        a, b, test = self.number(depth - 1), self.number(depth - 1), self.test(depth - 1)
        return self.pick(
            f"({a} + {b})",
            f"({a} - {b})",
            f"({a} * {self.pick('k', '3', 'n')})",
            f"COALESCE({a}, {b})",
            f"IFF({b} = 0, NULL, {a} % {b})",
            f"CASE WHEN {test} THEN {a} WHEN k > 100 THEN {b} END",
            f"{a}::NUMBER(38,3)",
        )

    def test(self, depth):
        sign = self.pick("=", "<>", "<", "<=", ">", ">=")
        if depth:
            a, b = self.test(depth - 1), self.test(depth - 1)
            numbers = f"{self.number(depth - 1)} {sign} {self.number(depth - 1)}"
            return self.pick(f"({a} AND {b})", f"({a} OR {b})", f"NOT ({a})", f"(({a}) IS NULL OR {b})", numbers)
        return self.pick(
            f"id {sign} {self.random.randrange(ROWS)}",
            f"{self.random.randrange(300)} {sign} k",
            f"big {sign} -9000000000000000000000",
            f"d {sign} '1971-03-04'",
            f"f * 2 {sign} {self.pick('0', 'f + 1', '''('NaN')::FLOAT''')}",
            f"s {sign} 'word 12'",
            f"c {sign} 'AB'",
            f"z {sign} '2026-01-01 01:00 +00:00'",
            f"v:b.y::VARCHAR {sign} 'plain'",
            "s IS NULL",
            "s IN ('', 'word 3', 'new')",
            "k IN (1, 2, 1003)",
            "k NOT IN (1, NULL)",
            f"u LIKE '{self.pick('%1', 'a%start%2%', '%7%7', '12')}'",
        )

    def order(self):
        keys = self.random.sample(KEYS, self.pick(1, 2, 3))
        return ", ".join(f"{key} {self.pick('', 'DESC')} NULLS {self.pick('FIRST', 'LAST')}" for key in keys)

    def window(self):
        edges = [
            "UNBOUNDED PRECEDING",
            "9 PRECEDING",
            "1 PRECEDING",
            "CURRENT ROW",
            "2 FOLLOWING",
            "UNBOUNDED FOLLOWING",
        ]
        first = self.random.randrange(5)
        frame = f"BETWEEN {edges[first]} AND {edges[self.random.randrange(max(first, 1), 6)]}"
        partition = self.pick("", *(f"PARTITION BY {key}" for key in ("k", "s", "c", "f", "z")))
        total = self.pick("SUM(n)", "COUNT(k)", "MIN(u)", "MAX(big)", "AVG(k)", "COUNT(*)")
        picked = self.pick("FIRST_VALUE(u)", "LAST_VALUE(k)", "NTH_VALUE(s, 3)", "LAST_VALUE(s) IGNORE NULLS")
        ranked = self.pick("RANK()", "DENSE_RANK()", "PERCENT_RANK()", "CUME_DIST()")
        counted = self.pick("ROW_NUMBER()", "NTILE(7)", "LAG(u)", "LEAD(k, 3, id)")
        measured = f"{self.pick('k', 'n', 'f')} {self.pick('', 'DESC')} NULLS {self.pick('FIRST', 'LAST')}"
        return self.pick(
            f"{self.pick(total, picked)} OVER ({partition} ORDER BY {self.order()}, id ROWS {frame})",
            f"{total} OVER ({partition} ORDER BY {measured} RANGE {frame})",
            f"{self.pick(total, ranked)} OVER ({partition} ORDER BY {self.order()})",
            f"{counted} OVER ({partition} ORDER BY {self.order()}, id)",
        )

    def queries(self):
        """Each has one right order of rows."""
        key, test = self.pick(*KEYS), self.test(self.pick(0, 1, 2))
        totals = f"COUNT(*) a, COUNT(s) b, SUM({self.number(1)}) e, AVG(n) g, MIN(u) i, MAX(d) j"
        side = f"(SELECT {key} j, MIN(id) least FROM t WHERE id % 97 = 1 GROUP BY 1) o ON o.j = {key}"
        yield f"SELECT id, {self.number(2)}, {self.test(2)}, v:b, s, z FROM t WHERE {test} AND id % 41 = 0"
        yield f"SELECT {totals} FROM t WHERE {test}"
        yield f"SELECT HASH_AGG(*) FROM (SELECT MIN(id), {totals} FROM t WHERE {test} GROUP BY {key})"
        yield f"SELECT COUNT(DISTINCT {self.pick('u', 'f', 'c', 'z')}), MIN(id) FROM t GROUP BY s ORDER BY 2"
        yield f"SELECT id, u FROM t WHERE {test} ORDER BY {self.order()} LIMIT 30 OFFSET {self.pick(0, 300, 30000)}"
        if key not in ("c", "z", "v:a", "v:b.y", "k % 7"):  # SQLite would compare every pair
            yield f"SELECT COUNT(*), SUM(least), SUM(id) FROM t {self.pick('', 'LEFT')} JOIN {side} AND least < id"
        yield f"SELECT COUNT(*), SUM(value::INT + index) FROM t, LATERAL FLATTEN(v:xs) WHERE {test}"
        large = "LISTAGG(s, '-') a, MEDIAN(n) b, ARRAY_AGG(DISTINCT k) WITHIN GROUP (ORDER BY k) e, COUNT(DISTINCT u) g"
        yield f"SELECT HASH_AGG(*) FROM (SELECT MIN(id), {large} FROM t WHERE id % 9 = 0 GROUP BY {key})"
        yield f"SELECT COUNT(*) FROM t WHERE id % 5 = 0 AND (k = 1 OR (u, k) NOT IN (SELECT u, k FROM t WHERE {test}))"
        windows = ", ".join(f"{self.window()} w{i}" for i in range(3))
        yield f"SELECT HASH_AGG(*) FROM (SELECT id, {windows} FROM t WHERE id % 15 = 0)"


def compare(oracle, others, query, seed):
    expected = oracle.sql(query)
    for place in others:
        rows = place.sql(query)
        wrong = next(((a, b) for a, b in zip(rows, expected, strict=False) if a != b), (len(rows), len(expected)))
        assert rows == expected, f"seed {seed}, {place.path.name}: {query}\n{wrong}"


def main(mountpoint, first, count):
    root = Place(mountpoint)
    oracle, *others = (root.session(name) for name in WAYS)
    for place, setting in zip((oracle, *others), WAYS.values(), strict=True):
        place.sql(f"ALTER SESSION SET {setting}")
    for seed in range(first, first + count):
        generator = Generator(seed)
        root.sql(f"CREATE OR REPLACE TABLE t AS {generator.rows(ROWS)}")
        for _ in range(3):
            root.sql("SELECT MAX(id) FROM t; CALL FIRNFS$CTL('settle')")
            root.sql(f"{generator.change()}; {generator.change()}")
            for query in generator.queries():
                compare(oracle, others, query, seed)

        # A transaction sees its own changes, which no helper's snapshot has.
        totals = "SELECT COUNT(*), SUM(k), MIN(s) FROM t WHERE id > 5"
        others[0].sql("BEGIN; UPDATE t SET k = -k WHERE id % 999 = 0; DELETE FROM t WHERE id % 1001 = 0")
        inside = others[0].sql(totals)
        others[0].sql("COMMIT")
        assert inside == oracle.sql(totals), seed


main(sys.argv[1], *map(int, sys.argv[2:]))
