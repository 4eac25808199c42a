"""Large loads, JSON, sorts, windows, large hash tables and the size of a store beside DuckDB, and a clone."""

import functools
import json
import pathlib

import duckdb
from harness import COLUMNS, ROWS, beside, compare, load_orders, medians, mounted, report, timed, write_orders
from peers import STANDARD_COLUMNS, TOTALS
from warehouse import check

# Each is ours, and then DuckDB's.
JSON_QUERIES = {
    "paths": (
        "SELECT v:user.country::VARCHAR, COUNT(*), SUM(v:amount::NUMBER(10,2)) FROM events "
        "WHERE v:kind::VARCHAR = 'purchase' GROUP BY 1",
        "SELECT v->>'$.user.country', COUNT(*), SUM((v->>'$.amount')::DECIMAL(10,2)) FROM events "
        "WHERE (v->>'$.kind') = 'purchase' GROUP BY 1",
    ),
    "FLATTEN": (
        "SELECT value:sku::VARCHAR, SUM(value:qty::INT) FROM events, LATERAL FLATTEN(v:items) GROUP BY 1",
        "SELECT item->>'$.sku', SUM((item->>'$.qty')::INT) "
        "FROM (SELECT UNNEST(json_extract(v, '$.items[*]')) item FROM events) GROUP BY 1",
    ),
}
BLOCKING_QUERIES = {
    "top-N": "SELECT id, amount FROM orders ORDER BY amount DESC, id LIMIT 100",
    "sort": "SELECT id, note FROM orders ORDER BY note, amount, id LIMIT 10 OFFSET 999000",
    "window": "SELECT SUM(r), SUM(s) FROM (SELECT RANK() OVER (PARTITION BY customer ORDER BY day) r, "
    "SUM(amount) OVER (PARTITION BY customer ORDER BY day) s FROM orders)",
    "grouping by a unique text": "SELECT MAX(n) FROM (SELECT SUM(amount) n FROM orders GROUP BY note || id)",
    "self-join by two keys": "SELECT SUM(a.amount) FROM orders a JOIN orders b ON a.note = b.note AND a.id = b.id",
    "EXCEPT": "SELECT COUNT(*) FROM (SELECT id, note FROM orders EXCEPT SELECT id, note FROM orders WHERE id > 9)",
}


def write_events(name):
    with open(name, "w") as file:
        for i in range(ROWS):
            event = {
                "id": i,
                "kind": ("view", "click", "purchase")[i % 3],
                "at": f"2026-{i % 12 + 1:02}-{i % 28 + 1:02}T10:{i % 60:02}:00Z",
                "user": {"id": i * 7919 % 50000, "country": f"C{i % 40}"},
                "amount": i % 9973 / 4,
                "items": [{"sku": f"sku-{(i + k) % 500}", "qty": k + 1} for k in range(i % 4)],
            }
            file.write(json.dumps(event, separators=(",", ":")) + "\n")


def time_both(place, peer, ours, theirs):
    check(place.sql(ours), peer, theirs)
    runs = (lambda: place.sql(ours), lambda: peer.execute(theirs).fetchall())
    return medians(*(functools.partial(timed, run) for run in runs))


def json_events():
    write_events("events.jsonl")
    with mounted() as place, duckdb.connect("events.duckdb") as peer:
        place.sql("CREATE STAGE inbox")
        timed(f"cp events.jsonl {place.path}/stages/inbox/")

        def ours():
            place.sql("CREATE OR REPLACE TABLE events (v VARIANT)")
            return timed(lambda: place.sql("COPY INTO events FROM @inbox FILE_FORMAT = (TYPE = JSON)"))

        def theirs():
            peer.execute("CREATE OR REPLACE TABLE events (v JSON)")
            return timed(lambda: peer.execute("INSERT INTO events FROM read_ndjson_objects('events.jsonl')"))

        compare("COPY 1M JSON events", *medians(ours, theirs), "DuckDB", 1)
        for name, pair in JSON_QUERIES.items():
            compare(f"{name} over 1M JSON events", *time_both(place, peer, *pair), "DuckDB", 1)


def wide_documents():
    """Each field is in a tenth of the documents, which is too few for a column of its own."""
    with open("wide.jsonl", "w") as file:
        for i in range(ROWS // 20):
            fields = {f"field_{(i + k * 13) % 2000}": f"value {i + k}" for k in range(200)}
            file.write(json.dumps({**fields, "meta": {"shard": i % 7}}, separators=(",", ":")) + "\n")
    ours = "SELECT COUNT(v:field_1999), MAX(v:field_7::VARCHAR), COUNT(DISTINCT v:meta) FROM wide"
    theirs = "SELECT COUNT(v->'$.field_1999'), MAX(v->>'$.field_7'), COUNT(DISTINCT v->'$.meta') FROM wide"
    with mounted() as place, duckdb.connect() as peer:
        place.sql("CREATE TABLE wide (v VARIANT); CREATE STAGE inbox")
        timed(f"cp wide.jsonl {place.path}/stages/inbox/")
        place.sql("COPY INTO wide FROM @inbox FILE_FORMAT = (TYPE = JSON)")
        peer.execute("CREATE TABLE wide (v JSON); INSERT INTO wide FROM read_ndjson_objects('wide.jsonl')")
        compare("rare paths in 50k documents of 5 kB", *time_both(place, peer, ours, theirs), "DuckDB", 1)


def sorts():
    with mounted() as place, duckdb.connect() as peer:
        load_orders(place)
        peer.execute(f"CREATE TABLE orders ({STANDARD_COLUMNS}); COPY orders FROM 'orders.csv' (HEADER)")
        for name, query in BLOCKING_QUERIES.items():
            ours, theirs = time_both(place, peer, query, query)
            print(f"{name + ' of 1M rows':<46}{ours * 1000:9.1f} ms")
            beside(ours, theirs, "DuckDB")


def load_ten_million():
    write_orders("large.csv", rows=10 * ROWS)
    with mounted() as place, duckdb.connect("large.duckdb") as peer:

        def ours():
            place.sql(f"CREATE OR REPLACE TABLE orders ({COLUMNS}); CREATE OR REPLACE STREAM s ON TABLE orders")
            return timed(f"cat large.csv >> {place.path}/tables/orders/rows.csv")

        def theirs():
            peer.execute(f"CREATE OR REPLACE TABLE orders ({STANDARD_COLUMNS})")
            return timed(lambda: peer.execute("COPY orders FROM 'large.csv' (HEADER)"))

        compare("load 10M rows, stream on", *medians(ours, theirs), "DuckDB", 0.9)
        check(place.sql(TOTALS), peer, TOTALS)
        place.sql("CREATE TABLE few AS SELECT * FROM orders LIMIT 10000; CALL FIRNFS$CTL('settle')")
        small = timed(lambda: place.sql("CREATE OR REPLACE TABLE few_2 CLONE few"), 5)
        large = timed(lambda: place.sql("CREATE OR REPLACE TABLE orders_2 CLONE orders"), 5)
        check(place.sql(TOTALS.replace("orders", "orders_2")), peer, TOTALS)
        compare("clone 10M rows", large, small, "10k rows", 2)
    pathlib.Path("large.csv").unlink()


def store_size():
    with mounted() as place, duckdb.connect("size.duckdb") as peer:
        load_orders(place)
        peer.execute(f"CREATE TABLE orders ({STANDARD_COLUMNS}); COPY orders FROM 'orders.csv' (HEADER); CHECKPOINT")
        check(place.sql(TOTALS), peer, TOTALS)
        place.write("ctl", "vacuum\n")  # which empties the log into the database
        ours, theirs = (
            pathlib.Path(name).stat().st_size for name in (place.path.parent / "store/firn.db", "size.duckdb")
        )
        sizes = f"{ours / 2**20:.1f} MB; DuckDB {theirs / 2**20:.1f} MB"
        report("the store for 1M rows with a stream", ours / theirs, "x", 1.25, sizes)


BENCHMARKS = (json_events, wide_documents, sorts, load_ten_million, store_size)
