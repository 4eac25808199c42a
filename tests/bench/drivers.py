"""Snowflake's Python connector against a server, in the drivers' own environment and network namespace."""

import pathlib
import subprocess

from harness import FIRNFS, load_orders, mounted, timed

HERE = pathlib.Path(__file__).parent


def drivers():
    with mounted() as place:
        load_orders(place)
        reading = timed(f"cat {place.path}/tables/orders/rows.csv > /dev/null", 5)
        place.sql("CREATE TABLE one (n INT)")
        echo = timed(f"for i in $(seq 1000); do echo $i >> {place.path}/tables/one/rows.csv; done") / 1000
    inside = ["bash", "-c", 'exec "$DRIVERS_PYTHON" "$@"', "-", HERE / "connector.py", FIRNFS, str(reading), str(echo)]
    subprocess.run([HERE.parent / "drivers/isolated.sh", *inside], check=True)


BENCHMARKS = (drivers,)
