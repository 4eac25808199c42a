"""Calls functions with extreme arguments. Usage: extremes.py MOUNT SEED FUNCTIONS

A call may be refused, with a reason. One that is not must give the same from constants, which the engine folds, as from
a table's columns, which go through SQLite; and its result must be storable as the type that it claims.
"""

import csv
import errno
import itertools
import random
import re
import sys

from mount import Place

CALLS = 20
NINES = "9" * 38
# The first of each kind is tame, and finds the shapes that a function takes.
KINDS = [
    f"2 0 -1 38 39 127 300 -2147483649 9223372036854775807 -9223372036854775808 {NINES} -{NINES} 0.5 -2.675".split()
    + [f"9.{NINES[1:]}", f"0.{'0' * 36}1", "NULL::INT"],
    [f"'{text}'::FLOAT" for text in "0.5 -0 1e308 -1e308 5e-324 1e19 NaN inf -inf".split()],
    [f"'{text}'" for text in ["UTC", "", " ", "é😀ß", "\\0", "\\\\", "%_", "(a*)*", "-1e400", "[1,[2]]", "a.b[0]"]]
    + [f"'{text}'" for text in ["9999-12-31", "YYYY-MM-DD FF9", "$9,999.00MI", "XXXX", '"']]
    + ["NULL::VARCHAR"],
    ["'2024-02-29 12:00'::TIMESTAMP", "'0001-01-01'::DATE", "'9999-12-31'::DATE", "'23:59:59.999999999'::TIME"]
    + ["'9999-12-31 23:59:59.999999999 -12:00'::TIMESTAMP_TZ", "'0001-01-01 00:00'::TIMESTAMP_LTZ"],
    ["[1, 2]", "[]", "[NULL, [], {}]", "['a', 'a']"],
    ["{'a': 1}", "{}", "{'': [NULL]}", "PARSE_JSON('null')", "PARSE_JSON('1e308')", f"TO_VARIANT({NINES})"],
    ["x'41'", "x''", "x'ff00'"],
    ["'day'", "'year'", "'week'", "'nanosecond'", "'epoch_nanosecond'", "'tzm'"],
]
UNREPEATABLE = re.compile(r"RANDOM|UUID_STRING|LAST_QUERY_ID|SYSTEM\$.*")


def attempt(mount, sql):
    try:
        return mount.sql(sql)
    except OSError as error:
        assert error.errno in (errno.EINVAL, errno.ENOENT, errno.EFBIG), error
        return None


def shapes_of(mount, name, rng):
    shapes = [shape for size in (1, 2) for shape in itertools.product(KINDS, repeat=size)]
    shapes += [rng.choices(KINDS, [4, 1, 3, 2, 1, 1, 0, 1], k=rng.choice([3, 3, 3, 4, 6])) for _ in range(60)]
    return [shape for shape in shapes if attempt(mount, f"SELECT {name}({', '.join(kind[0] for kind in shape)})")]


def check(mount, name, arguments):
    call = f"{name}({', '.join(arguments)})"
    folded = attempt(mount, f"SELECT {call}")
    if folded is None:
        return 0
    columns = [f"c{index}" for index in range(len(arguments))]
    values = ", ".join(f"{argument} AS {column}" for argument, column in zip(arguments, columns, strict=True))
    stored = mount.sql(f"CREATE OR REPLACE TABLE result AS SELECT {call} AS r; SELECT r FROM result")
    assert stored == folded, f"{call} is {folded}, but stored it is {stored}"
    mount.sql(f"CREATE OR REPLACE TABLE input AS SELECT {values}")
    # A call that needs a constant is refused; a rounded number keeps its scale when the digits are not constant.
    read = attempt(mount, f"SELECT EQUAL_NULL({name}({', '.join(columns)}), r) FROM input, result")
    assert read in (None, [("true",)]), f"{call} is {folded}, but not from columns"
    return 1


def main(path, seed, count):
    mount, rng = Place(path), random.Random(seed)
    csv.field_size_limit(sys.maxsize)
    names = sorted(set(re.findall(r"`([A-Z][\w$]*)`", mount.read("functions.md"))))
    names = [name for name in names if not UNREPEATABLE.fullmatch(name)]
    answered = 0
    for name in rng.sample(names, min(count, len(names))):
        shapes = shapes_of(mount, name, rng)
        for _ in range(CALLS if shapes else 0):
            answered += check(mount, name, [rng.choice(kind) for kind in rng.choice(shapes)])
    assert answered > count, f"only {answered} calls were answered"


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
