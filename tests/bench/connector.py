"""The part of drivers.py that has the connector. Usage: connector.py FIRNFS SECONDS_OF_CAT SECONDS_OF_ECHO"""

import contextlib
import functools
import json
import multiprocessing
import pathlib
import socket
import statistics
import subprocess
import sys
import tempfile
import time

import snowflake.connector
from harness import COLUMNS, FIRNFS, ROWS, compare, medians, report, timed


@contextlib.contextmanager
def served():
    with tempfile.TemporaryDirectory(dir=".") as work:
        announcement, started = pathlib.Path(work, "store/connection.json"), time.perf_counter()
        with subprocess.Popen([FIRNFS, "serve", announcement.parent], stderr=subprocess.DEVNULL) as server:
            try:
                while not announcement.exists() and server.poll() is None:
                    time.sleep(0.001)
                login = json.loads(announcement.read_text())
                with snowflake.connector.connect(**login) as connection:
                    yield connection, login, time.perf_counter() - started
            finally:
                server.terminate()


def answer_with(listener, data):
    """The least that a server can do: the same reply to every request."""
    body = json.dumps({"success": True, "data": data | {"token": "t", "masterToken": "m"}}).encode()
    reply = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    while True:
        peer, _ = listener.accept()
        with peer, peer.makefile("rb") as requests:
            size = 0
            for line in requests:
                if line.lower().startswith(b"content-length:"):
                    size = int(line.split(b":")[1])
                elif line == b"\r\n":
                    requests.read(size)
                    peer.sendall(reply)


def each_of(connection, sql, count=300):
    cursor = connection.cursor()
    return timed(lambda: cursor.execute(sql).fetchall(), count)


def main(reading, echo):
    starts = []
    for _ in range(7):
        with served() as (_, _, seconds):
            starts.append(seconds)
    report("from start to the first login", statistics.median(starts) * 1000, "ms", 200)

    with served() as (connection, login, _), socket.create_server(("127.0.0.1", 0)) as listener:
        cursor = connection.cursor()
        data = cursor._execute_helper("SELECT 1")["data"]
        multiprocessing.Process(target=answer_with, args=(listener, data), daemon=True).start()
        cursor.execute("CREATE TABLE one (n INT)")
        with snowflake.connector.connect(**login | {"port": listener.getsockname()[1]}) as canned:
            works = ((connection, "SELECT 1"), (canned, "SELECT 1"), (connection, "INSERT INTO one VALUES (1)"))
            select, floor, insert = medians(*(functools.partial(each_of, *work) for work in works), rounds=5)
        compare("SELECT 1", select, floor, "a canned reply", 1.3)
        compare("a one-row INSERT", insert, 1.3 * floor + 2 * echo, "1.3 canned replies and two echoes", 1)

        cursor.execute(f"CREATE TABLE orders ({COLUMNS})")
        cursor.execute(f"PUT file://{pathlib.Path('orders.csv').resolve()} @%orders AUTO_COMPRESS = FALSE")
        cursor.execute("COPY INTO orders FILE_FORMAT = (SKIP_HEADER = 1)")

        def fetch():
            assert len(cursor.execute("SELECT * FROM orders").fetch_pandas_all()) == ROWS

        compare("1M rows into pandas", timed(fetch, 5), reading, "cat", 2)


main(*map(float, sys.argv[2:]))
