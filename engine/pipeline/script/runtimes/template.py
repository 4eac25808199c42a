"""Renders Jinja templates for the daemon, which sends a JSON object for each line and gets one back.

A request has the "name" of the template, its "variables", and "files": the text of each file by its name.
A reply has the "text", the name of a file that is "wanted" too, an "error", or what is "missing" from this Python.
"""

import json
import os
import re
import socket
import sys
import traceback
from typing import Any


def render(request: Any) -> dict[str, Any]:
    try:
        import jinja2
        import jinja2.sandbox
    except ImportError as error:
        return {
            "missing": f"A template needs the Python package jinja2, and {sys.executable} lacks {error.name}: "
            "install it with pip or from conda-forge, or mount with FIRNFS_PYTHON naming a Python that has it"
        }

    class Environment(jinja2.sandbox.SandboxedEnvironment):  # type: ignore[misc]
        def join_path(self, template: str, parent: str) -> str:
            stage, _, path = parent.partition("/")
            joined = os.path.normpath(os.path.join("/", os.path.dirname(path), template))
            return template if template.startswith("@") else stage + joined

    def load(name: str) -> tuple[str, str, None] | None:
        text = request["files"].get(name)
        return None if text is None else (re.sub(r"\A\s*(--|#)!jinja.*", "", text), name, None)

    environment = Environment(loader=jinja2.FunctionLoader(load), undefined=jinja2.StrictUndefined)
    try:
        return {"text": environment.get_template(request["name"]).render(request["variables"])}
    except jinja2.TemplateNotFound as error:
        return {"wanted": error.name}
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in request["files"]]
        place = f"{frames[-1].filename}, line {frames[-1].lineno}: " if frames else ""
        return {"error": f"Jinja: {place}{str(error) or type(error).__name__}"}


def main() -> None:
    with socket.socket(fileno=0).makefile("rwb") as channel:
        for line in channel:
            channel.write(json.dumps(render(json.loads(line))).encode() + b"\n")
            channel.flush()


if __name__ == "__main__":
    main()
