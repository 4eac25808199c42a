"""Tests a month of a pipeline on the manual clock. Run it with `pytest`."""

from datetime import date
from decimal import Decimal

PIPELINE = """
CREATE TABLE orders (amount NUMBER(10,2));
CREATE TABLE daily (day DATE, total NUMBER(12,2));
CREATE STREAM new_orders ON TABLE orders APPEND_ONLY = TRUE;
CREATE TASK close_day SCHEDULE = 'USING CRON 0 23 * * * UTC' WHEN SYSTEM$STREAM_HAS_DATA('new_orders')
  AS INSERT INTO daily SELECT CURRENT_DATE, SUM(amount) FROM new_orders;
CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 hour' WAREHOUSE = w AS SELECT SUM(total) AS total FROM daily;
ALTER TASK close_day RESUME;
"""


def test_each_order_is_counted_once_on_its_day(cursor):
    cursor.execute("CALL FIRNFS$CTL('set-clock 2030-01-01T00:00:00Z')")
    cursor.connection.execute_string(PIPELINE)

    cursor.execute("INSERT INTO orders VALUES (1.50), (2.25)")
    cursor.execute("CALL FIRNFS$CTL('advance 10 days')")
    cursor.execute("INSERT INTO orders VALUES (4.00)")
    cursor.execute("CALL FIRNFS$CTL('advance 20 days')")

    days = cursor.execute("SELECT * FROM daily ORDER BY day").fetchall()
    assert days == [(date(2030, 1, 1), Decimal("3.75")), (date(2030, 1, 11), Decimal("4.00"))]
    assert cursor.execute("SELECT total FROM revenue").fetchone() == (Decimal("7.75"),)
