"""An append to one table while long work goes on with others."""

import contextlib
import statistics
import threading

from harness import compare, mounted, timed


@contextlib.contextmanager
def repeating(session, statement):
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            session.sql(statement)

    thread = threading.Thread(target=repeat)
    thread.start()
    yield
    stop.set()
    thread.join()


@contextlib.contextmanager
def transaction(session):
    session.sql("BEGIN; UPDATE big SET n = n + 1 WHERE n < 1000")
    yield
    session.sql("COMMIT")


def appends_beside_work():
    with mounted() as place:

        def slowest():
            """The 99th percentile of 3,000."""
            times = [timed(lambda: place.write("tables/small/rows.csv", "1\n")) for _ in range(3000)]
            return statistics.quantiles(times, n=100)[98]

        place.sql(
            """CREATE TABLE small (n INT); CREATE TABLE totals (n INT);
            CREATE TABLE big AS SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 3000000));
            CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = FULL AS
              SELECT n % 100 k, COUNT(DISTINCT n) c FROM big GROUP BY 1;
            CREATE PROCEDURE slow() RETURNS VARCHAR LANGUAGE SHELL AS 'echo 1 >> tables/totals/rows.csv; sleep 2';
            CREATE TASK t AS CALL slow()"""
        )
        other, idle = place.session("other"), slowest()
        works = {
            "FULL refreshes": repeating(other, "INSERT INTO big VALUES (1); ALTER DYNAMIC TABLE d REFRESH"),
            "a task": repeating(other, "EXECUTE TASK t; CALL SYSTEM$WAIT(2)"),
            "an open transaction": transaction(other),
        }
        for name, work in works.items():
            with work:
                compare(f"p99 of an append beside {name}", slowest(), idle, "idle", 5)


BENCHMARKS = (appends_beside_work,)
