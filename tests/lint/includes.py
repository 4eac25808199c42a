"""Checks the shape of the code: each file says what it is for, and includes point one way.

A module is a header and the source of the same name. No module may include itself, however indirectly, and a folder may
include only those that the architecture page lists above it. SQLite stays inside the store."""

import graphlib
import pathlib
import re
import sys

page = pathlib.Path("docs/architecture.md").read_text()
order = []
for indent, folder in re.findall(r"^(  |    )([a-z]+)/ ", page, re.MULTILINE):
    order.append(folder if indent == "  " else f"{order[-1].split('/')[0]}/{folder}")
faults, includes = [], {}

PRIVATE_HEADERS = ("db", "parts", "records")
STORE_ONLY = re.compile(rf'^#include [<"](sqlite3\.h|store/(?:{"|".join(PRIVATE_HEADERS)})\.h)', re.MULTILINE)


def rank(path):
    folder = str(path.parent).removeprefix("engine/")
    return order.index(folder) if folder in order else None


for file in sorted([*pathlib.Path("engine").rglob("*.[ch]"), *pathlib.Path("fs").glob("*.[ch]")]):
    text = file.read_text()
    in_folder = file.parts[0] == "engine" and len(file.parts) > 2
    if not text.startswith("//"):
        faults.append(f"{file} does not open with a comment on its job")
    if in_folder and rank(file) is None:
        faults.append(f"{file} is in a folder that the architecture page lacks")
    # A public header of the store would bring SQLite to all that include it.
    is_public = file.match("engine/store/*.h") and file.stem not in PRIVATE_HEADERS
    if is_public or not str(file).startswith("engine/store/"):
        faults += [f"{file} includes {name}, which is the store's own" for name in STORE_ONLY.findall(text)]
    for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
        target = (
            next(
                path
                for path in (file.parent / name, "engine" / pathlib.Path(name), pathlib.Path(name))
                if path.exists()
            )
            if name != "runtimes.h"
            else file
        )
        if target.with_suffix("") != file.with_suffix(""):
            includes.setdefault(file.with_suffix(""), set()).add(target.with_suffix(""))
        if None not in (rank(file), rank(target)) and rank(target) > rank(file):
            faults.append(f"{file} includes {target}, which is below it")
        if file.parts[0] == "fs" and target.parts[0] == "engine" and len(target.parts) > 2:
            faults.append(f"{file} includes {target}, which is not public")
try:
    graphlib.TopologicalSorter(includes).prepare()
except graphlib.CycleError as circle:
    faults.append("a circle of includes: " + " <- ".join(map(str, circle.args[1])))
sys.exit("\n".join(faults) or None)
