"""A server for each test. Run these through isolated.sh."""

import json
import os
import socket
import subprocess
import time

import pytest
import snowflake.connector

assert os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] == "true"
assert socket.if_nametoindex("lo")


class Server:
    def __init__(self, store, *arguments):
        self.store = store
        self.process = subprocess.Popen([os.environ["FIRNFS"], "serve", "-o", "clock=manual", *arguments, store])
        while not (store / "connection.json").exists():
            assert self.process.poll() is None
            time.sleep(0.01)
        self.login = json.loads((store / "connection.json").read_text())

    def connect(self, **more):
        return snowflake.connector.connect(**self.login | {"paramstyle": "qmark", "login_timeout": 20} | more)


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(*arguments):
        servers.append(Server(tmp_path / f"store{len(servers)}", *arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.process.terminate()
        assert server.process.wait() == 0


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def cursor(server):
    with server.connect() as connection:
        yield connection.cursor()


@pytest.fixture
def run(cursor):
    """Runs statements, and gives the rows of the last."""
    return lambda sql: cursor.connection.execute_string(sql)[-1].fetchall()
