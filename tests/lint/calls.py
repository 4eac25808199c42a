"""Checks that calls between the engine's files do not run in circles, but for those that are listed here.

It reads the objects of the build that it is given. A file calls another if it names one of its functions. Tables of
kinds, functions and operators are data, and do not count."""

import fnmatch
import json
import pathlib
import subprocess
import sys

# Each circle that may be, as the files that may take part in it.
ALLOWED = {
    "an expression holds queries, and a query expressions": "base/syntax/parse*.c",
    "a structured value is cast part by part": "base/value/cast.c base/value/structure.c",
    "a value may be a VARIANT, which holds values": (
        "base/value/compare.c base/value/json.c base/value/json_parse.c base/value/print.c"
    ),
    "the binder follows the tree, and a stream on a view binds the view again": (
        "sql/bind/*.c sql/delta/bind_changes.c sql/delta/view_meaning.c"
    ),
    "the change of a plan's node comes from those of its inputs": "sql/delta/*.c",
    "an operator evaluates expressions, whose subqueries run operators": "sql/execute/*.c",
}


def read_calls(build: pathlib.Path) -> dict[str, set[str]]:
    """The files that each file calls."""
    homes, wanted = {}, {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        source = (build / command["file"]).resolve().relative_to(pathlib.Path.cwd())
        if source.parts[0] != "engine":
            continue
        file = str(source.relative_to("engine"))
        wanted[file] = set()
        for line in subprocess.check_output(["nm", "-gP", build / command["output"]], text=True).splitlines():
            symbol, kind = line.split()[:2]
            if kind == "T":
                homes[symbol] = file
            elif kind == "U":
                wanted[file].add(symbol)
    return {file: {homes[symbol] for symbol in symbols if symbol in homes} for file, symbols in wanted.items()}


def find_circles(calls: dict[str, set[str]]) -> set[frozenset[str]]:
    """The groups of files that can all reach each other."""
    reached = {}
    for start in calls:
        reached[start], waiting = set(), [start]
        while waiting:
            new = calls[waiting.pop()] - reached[start]
            reached[start] |= new
            waiting += new
    groups = (frozenset(other for other in reached[file] if file in reached[other]) for file in calls)
    return {group for group in groups if group}


def covers(patterns: str, circle: frozenset[str]) -> bool:
    return all(any(fnmatch.fnmatch(file, pattern) for pattern in patterns.split()) for file in circle)


listed = list(ALLOWED.values())
circles = find_circles(read_calls(pathlib.Path(sys.argv[1])))
faults = [
    "a circle of calls: " + " ".join(sorted(circle))
    for circle in circles
    if not any(covers(patterns, circle) for patterns in listed)
]
faults += [
    f"no circle is left among {patterns}: take it off the list"
    for patterns in listed
    if not any(covers(patterns, circle) for circle in circles)
]
sys.exit("\n".join(sorted(faults)) or None)
