"""Fixtures for testing a Snowflake pipeline against firnfs. Copy this file beside your tests."""

import json
import os
import subprocess
import time

# Without this, the connector looks for a cloud's metadata service at each login.
os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"

import pytest
import snowflake.connector


@pytest.fixture
def firnfs(tmp_path):
    """A server on a new store, with the manual clock. Gives the arguments for connect()."""
    store = tmp_path / "store"
    command = [os.environ.get("FIRNFS", "firnfs"), "serve", "-o", "clock=manual,sync=normal", store]
    with subprocess.Popen(command) as server:
        try:
            while not (store / "connection.json").exists():
                assert server.poll() is None, "firnfs did not start"
                time.sleep(0.01)
            yield json.loads((store / "connection.json").read_text())
        finally:
            server.terminate()


@pytest.fixture
def cursor(firnfs):
    with snowflake.connector.connect(**firnfs) as connection:
        yield connection.cursor()
