"""Seeded queries of joins, subqueries, aggregates and windows, over tables with NULLs and skewed keys.

Usage: optimizer.py MOUNTPOINT FIRST_SEED COUNT [ROWS]

Each must give DuckDB's rows in three ways: optimised, not optimised, and optimised with so little memory that its
operators spill. With ROWS the tables are that large, and the plan that is not optimised is left out.
"""

import random
import re
import sys

from differential import compare, connect_peer
from mount import Place

TABLES = ("a", "b", "c")

# Each gives the columns k, v and s. <x> and <y> are such relations, and <on> is a condition on l and r.
EQUALITIES = [
    "l.k = r.k",
    "l.k = r.v AND l.s = r.s",
    "l.k + 1 = r.k * 1",
    "l.k = r.k AND l.v <compare> r.v",
    "l.k IS NOT DISTINCT FROM r.k AND l.v = r.v",
    "(l.k = r.k AND l.v > 1 OR r.k = l.k AND r.s = 'x')",
    "(l.k = r.k OR l.v = r.v AND l.k = r.k + 1)",
    "l.k BETWEEN r.k AND r.k + 1",
    "l.k = r.k AND r.k <compare> 2",
]
INEQUALITIES = ["l.v <compare> r.k", "l.k <> r.k AND l.v > r.v + 1", "(l.k = r.v OR l.s < r.s)"]
RELATIONS = [
    "SELECT k, v + 1 AS v, s FROM <x> l WHERE <test>",
    "SELECT v AS k, k * 2 AS v, UPPER(s) AS s FROM <x> l WHERE <test> <logic> <test>",
    "SELECT l.k, r.v, l.s FROM <x> l <join> JOIN <y> r ON <on>",
    "SELECT r.k, l.v, r.s FROM <x> l <join> JOIN <y> r ON <on> WHERE <test>",
    "SELECT l.k, COALESCE(r.v, -1) AS v, r.s FROM <x> l <join> JOIN <y> r ON <on> WHERE r.v IS NULL OR r.k > 1",
    "SELECT m.k, r.v, l.s FROM <x> l, c m, <y> r WHERE <on> AND m.k = r.k AND m.v <compare> l.v",
    "SELECT l.k, m.v, r.s FROM <x> l <join> JOIN <y> r ON <on> <join> JOIN b m ON m.k = r.k AND m.v = l.v",
    "SELECT k, <value> AS v, s FROM <x> l",
    "SELECT k, CASE WHEN <test> THEN <value> ELSE v END AS v, s FROM <x> l",
    "SELECT l.k, z.v, l.s FROM <x> l, LATERAL (SELECT <aggregate> AS v FROM <y> r WHERE <on>) z",
    "SELECT l.k, z.v, z.s FROM <x> l, LATERAL (SELECT r.v, r.s FROM <y> r WHERE <on> ORDER BY 1, 2 LIMIT 2) z",
    "SELECT k, <aggregate> AS v, MAX(s) AS s FROM <x> r GROUP BY k",
    "SELECT k % 3 AS k, <aggregate> AS v, s FROM <x> r GROUP BY 1, 3 HAVING COUNT(*) > 1",
    "SELECT COUNT(*) AS k, <aggregate> AS v, MIN(s) AS s FROM <x> r",
    "SELECT k, <aggregate> AS v, s FROM <x> r GROUP BY ROLLUP (k, s)",
    "SELECT DISTINCT k, v % 2 AS v, s FROM <x> l",
    "SELECT k, SUM(v) OVER (PARTITION BY k) AS v, s FROM <x> l",
    "SELECT k, RANK() OVER (PARTITION BY s ORDER BY v, k) AS v, s FROM <x> l",
    "SELECT * FROM <x> l QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v, s) <= 2",
    "SELECT * FROM <x> l ORDER BY v, k, s LIMIT 7",
    "SELECT * FROM <x> l <combine> SELECT v, k, s FROM <y> r",
    "WITH w AS (SELECT * FROM <x> l) SELECT l.k, r.v, r.s FROM w l <join> JOIN w r ON <on> WHERE l.v <compare> 2",
]
VALUES = [
    "(SELECT <aggregate> FROM <y> r WHERE <on>)",
    "(SELECT <aggregate> + l.v FROM <y> r WHERE <on>)",
    "(SELECT <aggregate> FROM <y> r)",
    "(SELECT COUNT(*) FROM <y> r WHERE <on> HAVING COUNT(*) <> 1)",
    "(SELECT <aggregate> FROM <y> r WHERE r.k = l.k GROUP BY r.k)",
    "(SELECT r.v FROM <y> r WHERE <on> ORDER BY r.v LIMIT 1)",
    "(SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM <y> r WHERE <on> GROUP BY r.s) g)",
    "(SELECT MAX(n) FROM (SELECT RANK() OVER (ORDER BY r.v) AS n FROM <y> r WHERE <on>) g)",
    "(SELECT SUM(v) FROM (SELECT r.v FROM <y> r WHERE <on> <combine> SELECT m.v FROM c m WHERE m.k = l.v) u)",
    "(SELECT COUNT(m.v) FROM <y> r LEFT JOIN c m ON m.k = r.k AND m.v = r.v WHERE <on>)",
]
TESTS = [
    "l.v <compare> 2",
    "l.s IS NULL",
    "l.k IN (1, 2, NULL)",
    "l.v <compare> <value>",
    "<value> IS NULL",
    "<not> EXISTS (SELECT 1 FROM <y> r WHERE <on>)",
    "l.v <not> IN (SELECT r.v FROM <y> r WHERE <on>)",
    "l.k <not> IN (SELECT r.v FROM <y> r)",
    "l.v <compare> <quantifier> (SELECT r.v FROM <y> r WHERE <on>)",
    "EXISTS (SELECT 1 FROM <y> r WHERE <on> AND <not> EXISTS (SELECT 1 FROM a m WHERE m.k = r.k AND m.v = l.v))",
]
WORDS = {
    "aggregate": ["COUNT(*)", "COUNT(r.v)", "SUM(r.v)", "MIN(r.v)", "MAX(r.v + r.k)", "COUNT(DISTINCT r.v)"],
    "combine": ["UNION", "UNION ALL", "EXCEPT", "INTERSECT"],
    "compare": ["<", "<=", ">", ">=", "=", "<>"],
    "join": ["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"],
    "logic": ["AND", "OR"],
    "not": ["", "NOT"],
    "quantifier": ["ANY", "ALL"],
    "test": TESTS,
    "value": VALUES,
}


class Generator:
    def __init__(self, seed, rows):
        self.random, self.rows = random.Random(seed), rows
        self.words = WORDS | {"on": EQUALITIES + (INEQUALITIES if rows < 100 else [])}

    def fill(self, template, depth):
        def part(match):
            if match[1] in self.words:
                return self.fill(self.random.choice(self.words[match[1]]), depth)
            below = depth - (1 if match[1] == "x" else 2)
            return f"({self.query(below)})" if below > 0 else self.random.choice(TABLES)

        return re.sub(r"<([a-z]+)>", part, template)

    def query(self, depth):
        return self.fill(self.random.choice(RELATIONS), depth)

    def key(self):
        """A few values are common, and most are rare."""
        draw = self.random.random()
        common = min(0.4, 30 / self.rows)
        return "NULL" if draw < common / 3 else self.random.randrange(2 if draw < common else self.rows // 3)

    def table(self, name):
        pick = self.random.choice
        count = pick((0, 1) + (self.rows // 3, self.rows) * 6)
        rows = [f"({self.key()}, {self.key()}, {pick(('NULL', repr('x'), repr('y')))})" for _ in range(count)]
        made = f"CREATE OR REPLACE TABLE {name} (k BIGINT, v BIGINT, s VARCHAR)"
        return f"{made}; INSERT INTO {name} VALUES {', '.join(rows)}" if rows else made


def main(mountpoint, first, count, rows=18):
    ways = {"optimised": "USE_OPTIMIZER = TRUE", "spilling": f"QUERY_MEMORY_IN_KB = {1 + rows // 100}"}
    if rows < 100:
        ways["plain"] = "USE_OPTIMIZER = FALSE"
    places = [Place(mountpoint).session(name) for name in ways]
    for place, setting in zip(places, ways.values(), strict=True):
        place.sql(f"ALTER SESSION SET {setting}")
    for seed in range(first, first + count):
        generator, peer = Generator(seed, rows), connect_peer()
        for statement in map(generator.table, TABLES):
            places[0].sql(statement)
            peer.execute(statement)
        for _ in range(25):
            query = generator.query(generator.random.choice((1, 2, 2, 3) if rows < 100 else (1, 2)))
            for place in places:
                compare(place, peer, f"{seed}, {place.path.name}", query)


main(sys.argv[1], *map(int, sys.argv[2:]))
