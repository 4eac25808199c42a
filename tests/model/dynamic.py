"""Random queries over random histories. Usage: dynamic.py MOUNTPOINT FIRST_SEED COUNT CHECK_COMMAND...

After each refresh a dynamic table must equal its query, and so must a copy that is kept from its stream, and another
that is kept from a stream on a view of the query. A second table counts the query's rows, so that a row that is removed
without having been there shows as a wrong count. Each history ends by emptying the sources.

With an odd seed the column s has any type, its values have several spellings, and the queries have ties. SQL then
allows several results, so the one to match is that of a FULL table, unless the query reads its tables directly.
Every other such seed has one table, of more rows.
"""

import collections
import random
import subprocess
import sys

from mount import Place

TABLES = ("a", "b", "c")
STEPS = 10

# Each gives the columns k, v and s. {x} and {y} are such relations.
FORMS = [
    "SELECT k, v + 1 v, s FROM {x}",
    "SELECT k % 2 k, v, UPPER(s) s FROM {x} WHERE v > 1 OR s IS NULL",
    "SELECT v k, k v, s FROM {x}",
    "SELECT k, v, s FROM {x} ORDER BY v",
    "SELECT * FROM {x} UNION ALL SELECT * FROM {y}",
    "SELECT * FROM {x} UNION SELECT * FROM {y}",
    "SELECT k, 0 v, s FROM {x} EXCEPT SELECT k, 0, s FROM {y}",
    "SELECT k, 1 v, 'i' s FROM {x} INTERSECT SELECT v, 1, 'i' FROM {y}",
    "SELECT DISTINCT k, v % 2 v, s FROM {x}",
    "SELECT l.k, r.v, l.s FROM {x} l {join} JOIN {y} r ON l.k = r.k",
    "SELECT r.k, l.v, r.s FROM {x} l {join} JOIN {y} r ON l.k = r.v AND l.v <= r.k + 1",
    "SELECT k, l.v + r.v v, r.s FROM {x} l {join} JOIN {y} r USING (k)",
    "SELECT l.k, r.v, r.s FROM {x} l {join} JOIN {y} r ON l.k + 1 = r.k * 1 AND EQUAL_NULL(l.s, r.s)",
    "SELECT r.k, l.v, l.s FROM {x} l {join} JOIN {y} r ON l.v > r.v + 2",
    "SELECT l.k, r.v, m.s FROM {x} l, {y} r, c m WHERE l.k = r.k AND m.v = r.v",
    "SELECT l.k, r.v, r.s FROM {x} l JOIN {y} r ON l.k = r.k AND r.v IN (SELECT k FROM c)",
    "SELECT l.k, r.v, l.s FROM {x} l JOIN (VALUES (1, 2), (1, 2), (2, NULL)) r (k, v) ON l.k = r.k",
    "WITH w AS (SELECT * FROM {x}) SELECT l.k, r.v, r.s FROM w l {join} JOIN w r ON l.v = r.k",
    "SELECT k, SUM(v) v, COUNT(*)::VARCHAR s FROM {x} GROUP BY k",
    "SELECT COUNT(v) k, ROUND(AVG(v) * 10) v, s FROM {x} GROUP BY s HAVING COUNT_IF(k > 0) > 0",
    "SELECT k, MAX(v) v, MIN(s) s FROM {x} GROUP BY k",
    "SELECT k % 2 k, COUNT(DISTINCT v) v, LISTAGG(s) WITHIN GROUP (ORDER BY s) s FROM {x} GROUP BY 1",
    "SELECT k, SUM(v) v, s FROM {x} GROUP BY ROLLUP (k, s)",
    "SELECT COUNT(*) k, SUM(v) v, 'all' s FROM {x}",
    "SELECT MIN(k) k, MEDIAN(v)::INT v, MAX(s) s FROM {x}",
    "SELECT k, SUM(v) OVER (PARTITION BY k) v, s FROM {x}",
    "SELECT k, RANK() OVER (PARTITION BY k, s ORDER BY v) v, MAX(s) OVER (PARTITION BY k) s FROM {x}",
    "SELECT k, DENSE_RANK() OVER (ORDER BY v) v, s FROM {x}",
    "SELECT * FROM {x} QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v {order}, s) = 1",
    "SELECT * FROM {x} QUALIFY RANK() OVER (PARTITION BY k, s ORDER BY v {order}) = 1",
    "SELECT k, v, s FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY v ORDER BY s {order}, k) n FROM {x}) WHERE n <= 1",
    "SELECT * FROM {x} QUALIFY ROW_NUMBER() OVER (PARTITION BY s ORDER BY v, k) <= 2",
    "SELECT k, f.value::INT v, s FROM {x}, LATERAL FLATTEN(ARRAY_CONSTRUCT_COMPACT(k, v), OUTER => TRUE) f",
    "SELECT * FROM {x} WHERE k {negate} IN (SELECT v FROM {y})",
    "SELECT k, (k IN (SELECT k FROM {y} WHERE v > 2))::INT v, s FROM {x}",
    "SELECT * FROM {x} WHERE (k, v) {negate} IN (SELECT v, k FROM {y})",
    "SELECT * FROM {x} l WHERE {negate} EXISTS (SELECT 1 FROM {y} r WHERE r.k = l.k AND r.v >= l.v)",
    "SELECT * FROM {x} l WHERE EXISTS (SELECT 1 FROM {y} r WHERE r.v > l.v + 2)",
    "SELECT * FROM {x} l WHERE v IN (SELECT v FROM {y} r WHERE r.k = l.k AND EXISTS (SELECT 1 FROM c WHERE c.k = r.v))",
    "SELECT k, (SELECT SUM(r.v) FROM {y} r WHERE r.k = l.k) v, s FROM {x} l",
    "SELECT * FROM {x} WHERE v >= (SELECT AVG(v) FROM {y})",
    "SELECT * FROM {x} WHERE v > ALL (SELECT k FROM {y} WHERE k < 2)",
    "SELECT * FROM {x} WHERE k + 1 {compare} (SELECT MAX(v) FROM {y}) AND v IS NOT NULL",
    "WITH w AS (SELECT k, SUM(v) v FROM {x} GROUP BY 1) "
    "SELECT *, 'w' s FROM w WHERE (SELECT MIN(v) FROM w) {compare} v",
    "SELECT * FROM {x} l WHERE v = (SELECT MIN(r.v) FROM {y} r, c WHERE r.k = c.v AND c.k = l.k % 3 AND r.v < 4)",
    "SELECT l.k, r.v, m.s FROM {x} l, c m, {y} r WHERE l.k = r.k AND (m.v = r.v AND l.v > 1 OR m.v = r.v AND m.k = 2)",
    "SELECT l.k, r.v, l.s FROM {x} l {join} JOIN (SELECT k, MAX(v) v FROM {y} GROUP BY k) r ON l.v = r.k",
    "SELECT v % 3 k, SUM(DISTINCT k) + COUNT(DISTINCT k, s) + MIN(k) v, MAX(s || 'x') s FROM {x} GROUP BY 1",
    "SELECT MAX(k) k, COUNT(DISTINCT v) v, MIN(s) s FROM {x}",
    "SELECT * FROM {x} QUALIFY ROW_NUMBER() OVER (PARTITION BY k % 2 ORDER BY v {order}, s, k) = 1",
    "SELECT * FROM {x} ORDER BY v {order}, s DESC, k LIMIT 3",
    "SELECT * FROM {x} ORDER BY k + v {order}, k, v, s LIMIT 2 OFFSET 1",
    "SELECT k, v, s FROM (SELECT MAX(k) k, SUM(v) v, 'one' s FROM {x} ORDER BY 1 LIMIT 5)",
    "SELECT l.k, r.v, m.s FROM {x} l LEFT JOIN {y} r ON l.k = r.k LEFT JOIN c m ON m.k = l.v "
    "WHERE l.v <> 0 AND (r.v IS NULL OR r.v > 1) AND 4 / l.v > 1",
    "SELECT * FROM {x} QUALIFY RANK() OVER (PARTITION BY s ORDER BY v {order}) < 4",
    "SELECT k, SUM(v) OVER (PARTITION BY s ORDER BY k {order}) v, MIN(s) OVER (PARTITION BY s ORDER BY k {order}) s "
    "FROM {x}",
    "SELECT k, COUNT(*) v, 'h' s FROM {x} l GROUP BY k HAVING COUNT(*) > (SELECT COUNT(*) FROM {y} r WHERE r.k = l.k)",
]

# The same, for an s of any type. Most depend on the order of their rows.
TIED_FORMS = [
    "SELECT k, v, s FROM {x} WHERE v > 0 OR s IS NULL",
    "SELECT k, v, s FROM {x} ORDER BY v {order}",
    "SELECT k, v, s FROM {x} ORDER BY s {order}",
    "SELECT * FROM {x} UNION ALL SELECT * FROM {y}",
    "SELECT * FROM {x} UNION ALL SELECT * FROM {y} ORDER BY k + v {order}",
    "SELECT 0 k, 0 v, s FROM {x} UNION SELECT k % 2, 0, s FROM {y}",
    "SELECT 0 k, 0 v, s FROM {x} EXCEPT SELECT k, 0, s FROM {y}",
    "SELECT 0 k, 0 v, s FROM {x} INTERSECT SELECT 0, 0, s FROM {y}",
    "SELECT DISTINCT k % 2 k, 0 v, s FROM {x}",
    "SELECT l.k, r.v, r.s FROM {x} l {join} JOIN {y} r ON l.s = r.s",
    "SELECT l.k, r.v, l.s FROM {x} l {join} JOIN {y} r ON l.k = r.k",
    "SELECT COUNT(*) k, SUM(v) v, s FROM {x} GROUP BY s",
    "SELECT COUNT(*) k, ANY_VALUE(v) v, s FROM {x} GROUP BY ROLLUP (s)",
    "SELECT k, COUNT(DISTINCT s) v, {extreme}(s) s FROM {x} GROUP BY k",
    "SELECT COUNT(*) k, (MIN(s) = MAX(s))::INT v, {extreme}(s) s FROM {x}",
    "SELECT k, {extreme}_BY(v, s) v, {extreme}_BY(s, v) s FROM {x} GROUP BY k",
    "SELECT k % 2 k, HASH(LISTAGG(v, ',')) % 5 v, ANY_VALUE(s) s FROM {x} GROUP BY 1",
    "SELECT k, HASH(SUM(v / 10::FLOAT)) % 5 v, MODE(s) s FROM {x} GROUP BY k",
    "SELECT k, COUNT(DISTINCT s) OVER (PARTITION BY k) v, {extreme}(s) OVER (PARTITION BY k) s FROM {x}",
    "SELECT k, ROW_NUMBER() OVER (PARTITION BY s ORDER BY k {order}) v, s FROM {x}",
    "SELECT k, v, LAG(s) OVER (PARTITION BY k ORDER BY v {order}) s FROM {x}",
    "SELECT * FROM {x} QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY s {order}) = 1",
    "SELECT * FROM {x} QUALIFY ROW_NUMBER() OVER (PARTITION BY s ORDER BY v {order}) = 1",
    "SELECT * FROM {x} QUALIFY RANK() OVER (PARTITION BY k ORDER BY s {order}) = 1",
    "SELECT * FROM {x} ORDER BY s {order} LIMIT 3",
    "SELECT * FROM {x} ORDER BY k {order} LIMIT 2 OFFSET 1",
    "SELECT k, f.index v, s FROM {x}, LATERAL FLATTEN(ARRAY_GENERATE_RANGE(0, 12)) f WHERE f.index IN (2, 10)",
    "SELECT * FROM {x} WHERE s {negate} IN (SELECT s FROM {y} WHERE v > 1)",
    "SELECT * FROM {x} WHERE s {compare} (SELECT {extreme}(s) FROM {y})",
    "SELECT k, v, (SELECT {extreme}(r.s) FROM {y} r WHERE r.k = l.k) s FROM {x} l",
    "SELECT k, v, (SELECT {extreme}_BY(r.s, r.v) FROM {y} r WHERE r.k = l.k) s FROM {x} l",
    "SELECT k, (SELECT HASH(LISTAGG(r.v, ',')) % 5 FROM {y} r WHERE r.s = l.s) v, s FROM {x} l",
    "SELECT k, (SELECT COUNT(*) FROM {y} r WHERE TO_JSON([r.s]) = TO_JSON([l.s])) v, s FROM {x} l",
    "SELECT k, v, (SELECT r.s FROM {y} r WHERE r.k = l.k QUALIFY ROW_NUMBER() OVER (ORDER BY r.v) = 1) s FROM {x} l",
    "SELECT k, v, (SELECT DISTINCT r.s FROM {y} r WHERE r.s = l.s) s FROM {x} l",
    "SELECT k, v, (SELECT ANY_VALUE(s) FROM (SELECT r.s FROM {y} r WHERE r.k = l.k ORDER BY r.v {order})) s FROM {x} l",
    "SELECT k, v, (SELECT ANY_VALUE(r.s) FROM {y} r JOIN c m ON m.k = r.v AND m.v >= l.v) s FROM {x} l",
    "SELECT k, v, (SELECT ANY_VALUE(s) FROM (SELECT s FROM {y} r WHERE r.k = l.k "
    "UNION ALL SELECT s FROM c WHERE c.v = l.v)) s FROM {x} l",
    "SELECT k, v, (SELECT MAX_BY(s, n) FROM (SELECT r.s, COUNT(*) n FROM {y} r WHERE r.k = l.k GROUP BY r.s)) s "
    "FROM {x} l",
    "SELECT k, (SELECT ANY_VALUE(column2) FROM VALUES (1, 5), (2, 6), (1, 7) WHERE column1 = l.k) v, s FROM {x} l",
    "SELECT k, (SELECT MAX_BY(f.index, 0) FROM {y} r, LATERAL FLATTEN([r.k, r.v]) f WHERE f.value = l.k) v, s "
    "FROM {x} l",
]

# For tables with long partitions and large groups, in which a refresh reads slices, and extremes run out.
WINDOWS = [
    "ROW_NUMBER() OVER ({over})",
    "RANK() OVER ({over})",
    "DENSE_RANK() OVER ({over})",
    "SUM(v) OVER ({over})",
    "COUNT(s) OVER ({over} ROWS UNBOUNDED PRECEDING)",
    "{extreme}(v) OVER ({over})",
    "CONDITIONAL_TRUE_EVENT(v > LAG(v) OVER ({over})) OVER ({over})",
    "FIRST_VALUE(v) OVER ({over})",
    "LAG(v) OVER ({over})",
    "LAG(v, 7, k) OVER ({over})",
    "LEAD(v, 2) OVER ({over})",
    "AVG(v) OVER ({over} ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)",
    "{extreme}(v) OVER ({over} ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING)",
    "LAST_VALUE(v) OVER ({over} ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING)",
]
LONG_FORMS = [
    "SELECT {window} k, v, s FROM {x}",
    "SELECT {window} k, {other_window} v, s FROM {x}",
    "SELECT {window} k, {other_window} v, s FROM {x}",
    "SELECT * FROM {x} QUALIFY ROW_NUMBER() OVER ({over}) <= 3",
    "SELECT k, v, s FROM (SELECT *, RANK() OVER ({over}) n FROM {x}) WHERE n BETWEEN 2 AND 5",
    "SELECT MIN(v) k, MAX(v) v, {extreme}(s) s FROM {x} GROUP BY k",
    "SELECT COUNT(DISTINCT v) k, {extreme}(v) v, s FROM {x} GROUP BY s",
    "SELECT k % 2 k, {extreme}(v) v, {extreme}(s) s FROM {x} GROUP BY 1",
    "SELECT MIN(v) k, MAX(v) v, MAX(s) s FROM {x}",
]

# Values of every type, with all the ways in which one can be spelt.
TYPES = {
    "VARCHAR COLLATE 'en-ci-ai'": ("'oak'", "'OAK'", "'óak'", "'Pine'", "'pine'"),
    "VARCHAR COLLATE 'rtrim'": ("'a'", "'a '", "'b  '", "'b'"),
    "FLOAT": ("0", "'-0'", "0.1", "'NaN'", "'inf'::FLOAT - 'inf'::FLOAT", "'-inf'"),
    "VARIANT": (
        *(f"PARSE_JSON('{json}')" for json in ("5", "5e0", "8.2", "8.2e0", '"5"', "[0]", "[0e0]", "true")),
        *(f"'2026-01-01 0{hour}:00 +0{hour}:00'::TIMESTAMP_TZ::VARIANT" for hour in (0, 1)),
    ),
    "OBJECT": ("{'a': 10}", "{'a': 10::FLOAT}", "{'a': 2}", "{}"),
    "ARRAY": ("[10]", "[10::FLOAT]", "[2, 1]", "[]"),
    "TIMESTAMP_TZ": ("'2026-01-01 00:00 +00:00'", "'2026-01-01 01:00 +01:00'", "'2026-01-01 00:00 +01:00'"),
    "TIMESTAMP_LTZ": ("'2026-01-01 00:00 +00:00'", "'2026-01-01 01:00 +01:00'", "'9999-12-31'", "'0001-01-02'"),
    "TIMESTAMP_NTZ": ("'2026-01-01'", "'9999-12-31 00:00:00.000000001'", "'0001-01-01'"),
    "DATE": ("'2026-01-01'", "'1900-01-01'"),
    "TIME": ("'00:00'", "'23:59:59.5'"),
    "NUMBER(38, 10)": ("1.5", "-1e27", "1e27", "0"),
    "DECFLOAT": ("'1.50'", "'1.5'", "'-1e100'", "0"),
    "BOOLEAN": ("TRUE", "FALSE"),
    "BINARY": ("TO_BINARY('00')", "TO_BINARY('0001')", "TO_BINARY('FF')"),
}
SPELT = tuple(TYPES)[:7]


class Trial:
    def __init__(self, place, seed, check):
        self.check = check
        self.place, self.random, self.views = place, random.Random(seed), 0
        self.tied = seed % 2
        self.type = self.random.choice(SPELT * 2 + tuple(TYPES)) if self.tied else "VARCHAR"
        self.long = seed % 4 == 3
        self.sources = TABLES[:1] if self.long else TABLES
        self.limited = False  # a stream on a view cannot follow LIMIT

    def query(self, depth):
        pick = self.random.choice
        form = pick(LONG_FORMS if self.long else TIED_FORMS if self.tied else FORMS)
        order = pick(("", "DESC", "NULLS FIRST", "DESC NULLS LAST"))
        over = f"{pick(('', 'PARTITION BY k', 'PARTITION BY s'))} ORDER BY {pick(('v', 'v', 'k', 's, v'))} {order}"
        window, other_window = (pick(WINDOWS).format(over=over, extreme=pick(("MIN", "MAX"))) for _ in range(2))
        self.limited |= "LIMIT" in form
        return form.format(
            x=self.relation(depth - 1),
            y=self.relation(depth - 2),
            join=pick(("INNER", "INNER", "LEFT", "RIGHT", "FULL")),
            order=order,
            over=over,
            window=window,
            other_window=other_window,
            compare=pick(("=", "<", ">=")),
            extreme=pick(("MIN", "MAX")),
            negate=pick(("", "NOT")),
        )

    def relation(self, depth):
        if depth <= 0:
            return self.random.choice(self.sources)
        query = self.query(depth)
        if self.random.random() < 0.7:
            return f"({query})"
        self.views += 1
        self.place.sql(f"CREATE VIEW v{self.views} AS {query}")
        return f"v{self.views}"

    def number(self):
        return self.random.choice(("NULL", 0, 1, 1, 2, 2, 3, 4) * 4 + (-(10**20),))

    def value(self):
        return self.random.choice(("NULL", *TYPES.get(self.type, ("'x'", "'y'"))))

    def add_many(self, table, count):
        def row():
            return f"({self.random.randrange(3)}, NULLIF({self.random.randrange(40)}, 7), {self.value()})"

        return f"INSERT INTO {table} VALUES {', '.join(row() for _ in range(count))}"

    def change_of_long(self, table):
        some = f"v BETWEEN {(low := self.random.randrange(-8, 40))} AND {low + self.random.choice((0, 0, 3, 14))}"
        return self.random.choice(
            [self.add_many(table, count) for count in (1, 3, 20)]
            + [f"DELETE FROM {table} WHERE {some}"] * 2
            + [f"UPDATE {table} SET {what} WHERE {some}" for what in ("v = 39 - v", f"s = {self.value()}")]
        )

    def change(self, table):
        pick = self.random.choice
        if self.long:
            return self.change_of_long(table)
        rows = ", ".join(f"({self.number()}, {self.number()}, {self.value()})" for _ in range(pick((1, 2, 5))))
        return pick(
            [f"INSERT INTO {table} VALUES {rows}"] * 4
            + [f"UPDATE {table} SET {pick('kv')} = {self.number()} WHERE {pick('kv')} = {self.number()}"] * 2
            + [f"UPDATE {table} SET s = {self.value()} WHERE k IS NULL OR k = 1"]
            + [f"INSERT OVERWRITE INTO {table} VALUES {rows}"]
            + [f"DELETE FROM {table} WHERE EQUAL_NULL({pick('kv')}, {self.number()})"] * 2
            + [f"DELETE FROM {table} WHERE v > 0 OR k IS NULL"]
        )

    def follow(self, stream, copy):
        """Applies a stream to a copy by row id. Returns the values that left and those that came."""
        changes = self.place.rows(f"streams/{stream}/changes.csv")
        assert self.place.read(f"streams/{stream}/has_data") == str(bool(changes)).lower()
        counts = collections.Counter(row[-1] for row in changes)
        moved = {"DELETE": set(), "INSERT": set()}
        for *values, action, updated, row_id in changes:
            assert updated == str(counts[row_id] == 2).lower(), changes
            moved[action].add(tuple(values))
            if action == "DELETE":
                assert copy.pop(row_id) == tuple(values), changes
            else:
                assert row_id not in copy, changes
                copy[row_id] = tuple(values)
        self.place.write(f"streams/{stream}/ctl", "advance\n")
        return moved.values()

    def create(self, name, mode, query):
        options = f"TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = {mode}"
        self.place.sql(f"CREATE DYNAMIC TABLE {name} {options} AS {query}")
        self.tables.append(name)

    def rows(self, table):
        return sorted(self.place.rows(f"dynamic_tables/{table}/rows.csv"))

    def run(self):
        sql, pick = self.place.sql, self.random.choice
        for table in self.sources:
            first = self.add_many(table, 80) if self.long else self.change(table)
            sql(f"CREATE TABLE {table} (k INT, v INT, s {self.type}); {first}; {self.change(table)}")
        depth = pick((1, 2, 2, 3))
        self.text = query = self.query(depth)
        mode = pick(("INCREMENTAL",) * 5 + ("FULL",))
        counting = "SELECT k, v, TO_JSON([s]) s, COUNT(*) n FROM ({}) GROUP BY ALL"
        self.tables = []
        self.create("d", mode, query)
        self.create("counts", "INCREMENTAL", counting.format(query))
        if self.tied:
            self.create("whole", "FULL", query)
        viewed = "SELECT * FROM d" if self.limited else query
        sql(f"""CREATE VIEW v AS {viewed}; CREATE STREAM on_view ON VIEW v SHOW_INITIAL_ROWS = TRUE;
                CREATE STREAM on_table ON DYNAMIC TABLE d SHOW_INITIAL_ROWS = TRUE""")
        # Where rows pass through a join, it is the optimiser's choice in which order they leave. It makes joins of the
        # arms of a correlated union.
        settled = not self.tied or (depth == 1 and "JOIN c" not in query and "c.v = l.v" not in query)
        from_table, from_view = {}, {}
        for step in range(STEPS + 1):
            expected = sorted(sql(query)) if settled else self.rows("whole")
            assert self.rows("d") == expected
            assert self.rows("counts") == sorted(sql(counting.format("SELECT * FROM d")))
            left, came = self.follow("on_table", from_table)
            assert not left & came, "the stream shows a row that did not change"
            assert sorted(from_table.values()) == expected
            if step in (0, STEPS) or self.random.random() < 0.7:  # at times the view's stream falls behind
                self.follow("on_view", from_view)
                assert sorted(from_view.values()) == expected
            changes = [self.change(pick(self.sources)) for _ in range(pick((1, 1, 2, 5)))]
            sql(";".join(changes if step < STEPS - 1 else (f"DELETE FROM {table}" for table in self.sources)))
            if step == STEPS // 2:  # the sources are ahead of the tables
                assert subprocess.run(self.check, stdout=subprocess.DEVNULL, check=False).returncode == 0
            sql(";".join(f"ALTER DYNAMIC TABLE {table} REFRESH" for table in self.tables))
        actions = {row[13] for row in self.place.rows("dynamic_tables/d/history.csv")}
        assert actions <= {mode, "NO_DATA"}, actions


def main(mountpoint, first, count, check):
    place = Place(mountpoint).session("model")
    for seed in range(first, first + count):
        place.sql("CREATE OR REPLACE SCHEMA main.public DATA_RETENTION_TIME_IN_DAYS = 0")
        Place(mountpoint).write("ctl", "vacuum\n")  # so that a check has only this trial's tables to read
        trial = Trial(place, seed, check)
        try:
            trial.run()
        except (AssertionError, KeyError, OSError):
            print(f"seed {seed}, s {trial.type}: {getattr(trial, 'text', '')}", file=sys.stderr)
            raise


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
