"""Seeded random queries on firnfs and on DuckDB, within what the two dialects agree on.

Usage: differential.py MOUNTPOINT FIRST_SEED COUNT [ROWS]

With ROWS the tables are that large, and are changed by DML between the queries. At 20,000 rows, MERGE makes an index,
updates go in batches, a join chooses its driver, and results spill to scratch files.
"""

import collections
import decimal
import random
import sys

import duckdb
from mount import Place


class Queries:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, depth, tables, leaves, branches):
        template = self.rng.choice(leaves if depth <= 0 or self.rng.random() < 0.25 else branches)
        makers = {"N": self.number, "S": self.text, "B": self.truth, "T": lambda *_: self.rng.choice(tables)}
        head, *rest = template.split("#")
        return head + "".join(makers[part[0]](depth - 1, tables) + part[1:] for part in rest)

    def number(self, depth, tables):
        branches = [
            "(#N + #N)",
            "(#N - #N)",
            "(#N * #T.k)",
            "ABS(#N)",
            "COALESCE(#N, #N)",
            "NULLIF(#N, #N)",
            "LENGTH(#S)",
        ]
        branches += ["CASE WHEN #B THEN #N ELSE #N END", "FLOOR(#T.d)", "ROUND(#T.d, 1)", "(#T.n % 3)", "YEAR(#T.day)"]
        branches += ["(SELECT MAX(z.n) FROM b z WHERE z.k = #T.k)", "DATEDIFF('month', #T.day, #T.day)"]
        return self.pick(depth, tables, ["#T.k", "#T.n", "#T.d", "2", "0.25", "(-1)"], branches)

    def text(self, depth, tables):
        branches = [
            "(#S || #S)",
            "UPPER(#S)",
            "SUBSTR(#S, 2, 2)",
            "REPLACE(#S, 'a', 'żż')",
            "COALESCE(#S, #S)",
            "LEFT(#S, 1)",
        ]
        return self.pick(depth, tables, ["#T.s", "#T.s", "'ab'"], branches + ["REVERSE(#S)", "LPAD(#S, 4, 'x')"])

    def truth(self, depth, tables):
        branches = [
            "(#B AND #B)",
            "(#B OR #B)",
            "(NOT #B)",
            "(#N < #N)",
            "(#N >= #N)",
            "(#N = #N)",
            "(#S <> #S)",
            "(#S < #S)",
        ]
        branches += ["(#N BETWEEN #N AND #N)", "(#N IS DISTINCT FROM #N)", "(#S LIKE '%a_')", "(#N IN (1, 2, #N))"]
        branches += ["(#T.n NOT IN (SELECT n FROM b WHERE k = 1))", "EXISTS (SELECT 1 FROM a z WHERE z.n > #T.k)"]
        return self.pick(depth, tables, ["(#T.n IS NULL)", "(#T.k > 1)", "(#T.day < DATE '2026-03-01')"], branches)

    def query(self):
        join = self.rng.choice(["", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        on = self.rng.choice(["x.k = y.k", "x.n + 1 = y.d", "x.k = y.k AND x.n < y.n"])
        source = f"FROM a x {f'{join} b y ON {on}' if join else ''} WHERE (#B OR #B)"
        window = "OVER (PARTITION BY #T.k ORDER BY x.id NULLS LAST" + (", y.id NULLS LAST" if join else "")
        shapes = [
            f"SELECT #N, #S, #B {source}",
            f"SELECT DISTINCT #T.k, #B {source}",
            f"SELECT #T.s AS g, COUNT(*), SUM(#N), MIN(#N), MAX(#S), COUNT(DISTINCT #N) {source} GROUP BY 1",
            f"SELECT x.k, x.s, SUM(#N) {source} GROUP BY CUBE (x.k, x.s) HAVING COUNT(*) > 1",
            f"SELECT x.id, SUM(#N) {window} ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), LAG(#S) {window}) {source}",
            f"SELECT x.id, DENSE_RANK() OVER (ORDER BY #T.d DESC NULLS FIRST) {source} "
            f"QUALIFY ROW_NUMBER() {window}) = 1",
            f"SELECT #N {source} {self.rng.choice(['UNION', 'UNION ALL', 'EXCEPT', 'INTERSECT'])} SELECT d FROM b",
            f"SELECT #N AS v {source} ORDER BY v DESC NULLS LAST LIMIT 5",
        ]
        return self.pick(3, ["x", "y"] if join else ["x"], shapes, shapes)

    def table(self, name):
        choices = [["0", "1", "2", "3"], ["-7", "0", "1", "2", "40"], ["-1.55", "0.25", "1", "2", "3.45"]]
        choices += [["'a'", "'ab'", "'Żab'", "'ba '"], ["'2025-12-31'", "'2026-02-28'", "'2026-03-01'"]]
        rows = [", ".join([str(i), *(self.rng.choice([*values, "NULL"]) for values in choices)]) for i in range(14)]
        columns = "id BIGINT, k BIGINT, n BIGINT, d DECIMAL(8,2), s VARCHAR, day DATE"
        return f"CREATE OR REPLACE TABLE {name} ({columns}); INSERT INTO {name} VALUES ({'), ('.join(rows)})"


def run_large(place, seed, size):
    queries, peer = Queries(seed), connect_peer()
    columns = "id BIGINT, k BIGINT, n BIGINT, d DECIMAL(8,2), s VARCHAR, day DATE"

    def both(statement):
        place.sql(statement)
        peer.execute(statement)

    for name, count in (("a", size), ("b", size // 8)):
        both(f"CREATE OR REPLACE TABLE {name} ({columns})")
        pick = queries.rng.randrange
        rows = (
            f"({i}, {pick(size // 4) or 'NULL'}, {pick(-9, 99)}, {pick(9999) / 100}, "
            f"'{'ab' * pick(60)}Ż', '2026-0{pick(1, 9)}-11')"
            for i in range(count)
        )
        both(f"INSERT INTO {name} VALUES {', '.join(rows)}")
    for change in (
        "UPDATE a SET n = n + id, s = s || 'x' WHERE id % 3 > 0",
        "UPDATE a SET d = b.d FROM b WHERE a.k = b.id",
        "DELETE FROM a USING b WHERE a.id = b.k AND b.n > 50",
        "INSERT INTO a SELECT id + 1000000, k, n, d, s, day FROM a WHERE n % 2 = 0",
    ):
        both(change)
        join = queries.rng.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        source = f"FROM a x {join} b y ON x.k = y.k"
        for query in (
            "SELECT * FROM a",
            f"SELECT x.id, y.id, x.s || y.s {source} WHERE x.n > y.n OR x.d IS NULL",
            f"SELECT x.k % 500, COUNT(*), SUM(x.d * y.n), MAX(x.s), COUNT(DISTINCT y.n) {source} GROUP BY 1",
            "SELECT id, MAX(n) OVER (PARTITION BY day ORDER BY id ROWS BETWEEN 300 PRECEDING AND 9 FOLLOWING) FROM a",
            "SELECT id FROM a WHERE k IN (SELECT k FROM b) EXCEPT SELECT n FROM a",
        ):
            compare(place, peer, seed, query)


def connect_peer():
    """On two threads, DuckDB 1.5 now and then loses rows of a query that joins a LATERAL."""
    return duckdb.connect(config={"threads": 1})


def compare(place, peer, seed, query):
    got, want = (
        collections.Counter(tuple(map(normal, row)) for row in rows)
        for rows in (place.sql(query), peer.execute(query).fetchall())
    )
    assert got == want, f"seed {seed}: {query}\nonly in firnfs: {got - want}\nonly in DuckDB: {want - got}"[:4000]


def normal(value):
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    try:
        return decimal.Decimal(text)
    except decimal.InvalidOperation:
        return text


def run(place, seed):
    queries, peer = Queries(seed), connect_peer()
    for statement in (queries.table("a"), queries.table("b")):
        place.sql(statement)
        peer.execute(statement)
    for _ in range(50):
        compare(place, peer, seed, queries.query())


if __name__ == "__main__":
    for number in range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3])):
        if sys.argv[4:]:
            run_large(Place(sys.argv[1]), number, int(sys.argv[4]))
        else:
            run(Place(sys.argv[1]), number)
