"""Runs the cases of one topic in a mount, and prints the functions that ran in those that passed.

    runner.py MOUNT FILE

The cases of a file share one session, and run in order. This is a case:

    -- The rule that it checks, which a failure prints.
    CREATE TABLE t (n INT);     any statements that set it up, which must succeed
    SELECT COUNT(*) FROM t;     the last statement, which is the one under test
    > 0                         a line of CSV for each row of its result; a lone > for no rows

In place of rows, "! PATTERN" says that the statement under test fails, with a message that the pattern matches.
The mount needs -o count_calls.
"""

import collections
import csv
import dataclasses
import itertools
import pathlib
import re
import sys

# A plan often shares its comment with the one before it.
PLANS = "plans.sql"

TOKEN = re.compile(r"""--[^\n]*|\$\$.*?\$\$|'(?:\\.|[^'\\])*'|"[^"]*"|\w[\w$]*|\S""", re.DOTALL)
CALLS = re.compile(r'^firnfs_function_calls_total\{function="(.*)"\} (\d+)$', re.MULTILINE)


class Failure(Exception):
    """Why a case has not passed."""


@dataclasses.dataclass
class Case:
    line: int
    reason: list = dataclasses.field(default_factory=list)
    sql: list = dataclasses.field(default_factory=list)
    expected: list = dataclasses.field(default_factory=list)


def read_cases(path):
    cases = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        is_expectation = line.startswith((">", "! "))
        if not cases or (cases[-1].expected and not is_expectation):
            if not line:
                continue
            cases.append(Case(number))
        case = cases[-1]
        if is_expectation:
            case.expected.append(line)
        elif line.startswith("-- ") and not case.sql:
            case.reason.append(line.removeprefix("-- "))
        else:
            case.sql.append(line)
    return cases


def split_last_statement(sql):
    """Gives the set-up and the statement under test. A semicolon inside a block of Snowflake Scripting ends neither."""
    tokens = [token for token in TOKEN.finditer(sql) if not token[0].startswith("--")]
    words = [token[0].upper() for token in tokens]
    if words[-1:] != [";"]:
        raise Failure("it must end in a statement, with its semicolon")
    blocks = []
    start = tokens[0].start()
    for i, (word, following) in enumerate(itertools.pairwise(words)):
        if word == "BEGIN" and following not in (";", "TRANSACTION", "WORK"):
            if blocks[-1:] == ["DECLARE"]:
                blocks.pop()
            blocks.append(word)
        elif word == "DECLARE" or (word == "CASE" and words[i - 1] != "END"):
            blocks.append(word)
        elif word == "END" and blocks and following not in ("IF", "FOR", "WHILE", "LOOP", "REPEAT", "("):
            blocks.pop()
        elif word == ";" and not blocks:
            start = tokens[i + 1].start()
    if blocks:
        raise Failure(f"its {blocks[-1]} has no END")
    return sql[:start], sql[start:]


def execute(session, sql):
    """Gives the message if the SQL fails, or else None."""
    try:
        (session / "sql").write_text(sql + "\n")
    except OSError:
        return (session / "error").read_text().strip()
    return None


def read_rows(session):
    with open(session / "result.csv") as lines:
        next(csv.reader(lines), None)  # the header, which may have several lines
        return lines.read().splitlines()


def check(case, session):
    if not case.expected:
        raise Failure("it expects nothing")
    set_up, statement = split_last_statement("\n".join(case.sql))
    if set_up.strip() and (error := execute(session, set_up)) is not None:
        raise Failure(f"its set-up failed: {error}")
    error = execute(session, statement)
    if error is None:
        got = [f"> {row}" for row in read_rows(session)] or [">"]
        passed = got == case.expected
    else:
        got = [f"! {error}"]
        wanted, *others = case.expected
        passed = wanted.startswith("! ") and not others and re.search(wanted.removeprefix("! "), error, re.DOTALL)
    if not passed:
        raise Failure("\n".join([statement, "got:", *got, "want:", *case.expected]))


def count_calls(mount):
    return collections.Counter({name: int(count) for name, count in CALLS.findall((mount / "metrics").read_text())})


def main(mount, path):
    session = mount / "sessions" / "cases"
    session.mkdir()
    cases = read_cases(path)
    if not cases:
        sys.exit(f"{path} has no cases")
    failures = 0
    called = set()
    calls = count_calls(mount)
    for case in cases:
        calls_before = calls
        try:
            check(case, session)
            if not case.reason and path.name != PLANS:
                raise Failure("it must begin with a comment that gives its reason")
            gave_rows = case.expected[0].startswith("> ")
        except Failure as failure:
            print(f"{path}:{case.line}: {' '.join(case.reason)}\n{failure}\n", file=sys.stderr)
            failures += 1
            gave_rows = False
        calls = count_calls(mount)
        # An error, an empty result and a plan say nothing of a function's values.
        if gave_rows and path.name != PLANS:
            called.update(calls - calls_before)
    for name in sorted(called):
        print(name)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*map(pathlib.Path, sys.argv[1:])))
