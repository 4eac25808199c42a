import pathlib
import subprocess


def test_node(server, tmp_path):
    script = pathlib.Path(__file__).with_name("node.js")
    subprocess.run(["node", script, server.store / "connection.json"], check=True, cwd=tmp_path, timeout=150)
