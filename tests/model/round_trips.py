"""Whatever firnfs writes reads back the same, whatever the format options are.

Usage: round_trips.py MOUNT FIRST_SEED COUNT

Each seed draws a table, some awkward rows and some options. The rows go out and come back through the table's row
files, through a stream's changes, and through a stage. An unload may refuse a value, but nothing may change one.
The table stays as KEPT_ and its seed, for an export.
"""

import json
import random
import sys

from mount import Place

TEXTS = [
    "", " ", " a ", "a", "NA", "NULL", "null", "\\N", "\\", "a\\", "\\\\N", "\\e", "\\t", "C:\\temp\\new", "a,b", "a;b",
    "a|b", "|", "a|", "'", "'a'", '"', '"a"', '"a', 'a"b', "a\nb", "\n", "a\r", "\r\n", "a\tb", "\t", "é€", "日本",
    "\ufeffa", "1.234", "0", "sep=;", "C0", "~", "^a", "{}", "=1",
]  # fmt: skip
DOCUMENTS = [
    "null",
    "{}",
    "[]",
    '""',
    '"NA"',
    '" a "',
    '"a\\"\\"b"',
    '{"C0":1}',
    '{"a":null}',
    "[null,1.5]",
    "1.234",
    "1e0",
]
VALUES = {
    "VARCHAR": TEXTS,
    "INT": ["0", "-1", "1234", "9" * 38],
    "NUMBER(10,3)": ["1.234", "-123.456", "0.5", "0", "1234.567"],
    "FLOAT": ["1.234", "-0.125", "1e300", "nan", "-inf", "0"],
    "DECFLOAT": ["1.234", "1e400", "-5"],
    "BOOLEAN": ["true", "false"],
    "DATE": ["2026-01-02", "2026-12-31", "0001-01-01", "9999-12-31"],
    "TIME": ["01:02:03", "23:59:59.999999999", "00:00:00"],
    "TIMESTAMP_NTZ": ["2026-01-02 03:04:05", "9999-12-31 23:59:59.999999999", "0001-01-01 00:00:00.001"],
    "TIMESTAMP_TZ": ["2026-01-02 03:04:05 +0530", "1969-12-31 23:59:59.5 -0800"],
    "BINARY": ["", "00ff", "abcd", "4e41"],
    "VARIANT": DOCUMENTS,
    "VARIANT DEFAULT 7::VARIANT": DOCUMENTS,
}
# For a table, and for a stage.
OPTIONS = {
    "FIELD_DELIMITER": ["';'", "'|'", "'\\t'", "'||'", "' '", "'.'"],
    "RECORD_DELIMITER": ["'\\r\\n'", "'\\r'", "'~'"],
    "FIELD_OPTIONALLY_ENCLOSED_BY": ["'\"'", "'\"'", "'\"'", "''''", "NONE"],
    "ESCAPE": ["'\\\\'", "'^'"],
    "ESCAPE_UNENCLOSED_FIELD": ["NONE", "'\\\\'", "'^'"],
    "NULL_IF": ["('NA')", "('', 'NULL')", "()", "('null', '0', '\\\\N')"],
    "EMPTY_FIELD_AS_NULL": ["TRUE", "FALSE"],
    "TRIM_SPACE": ["TRUE"],
    "SKIP_BLANK_LINES": ["TRUE", "FALSE"],
    "MULTI_LINE": ["FALSE"],
    "ENCODING": ["'WINDOWS1252'", "'UTF16LE'", "'UTF16'"],
    "REPLACE_INVALID_CHARACTERS": ["TRUE"],
    "ERROR_ON_COLUMN_COUNT_MISMATCH": ["FALSE"],
    "BINARY_FORMAT": ["BASE64", "UTF8"],
    "DATE_FORMAT": ["'YYYY-DD-MM'", "'DD/MM/YYYY'"],
    "COMPRESSION": ["NONE", "ZSTD"],
}
# These are not for a stage, or would drop something there on purpose.
TABLE_OPTIONS = {
    "DECIMAL_SEPARATOR": ["','"],
    "SKIP_HEADER": ["1", "3"],
    "PARSE_HEADER": ["TRUE"],
    "TIME_FORMAT": ["'SS:MI:HH24'"],
    "TIMESTAMP_FORMAT": ["'YYYY-DD-MM HH24:MI:SS.FF'"],
    "STRIP_NULL_VALUES": ["TRUE"],
    "STRIP_OUTER_ARRAY": ["TRUE", "FALSE"],
    "ALLOW_DUPLICATE": ["TRUE"],
}


def literal(kind, text):
    if text is None:
        return "NULL"
    string = f"HEX_DECODE_STRING('{text.encode().hex()}')"
    return f"PARSE_JSON({string})" if kind.startswith("VARIANT") else f"{string}::{kind}"


def draw_options(draw, choices):
    return " ".join(f"{name} = {draw.choice(choices[name])}" for name in draw.sample(list(choices), draw.randint(0, 5)))


def contents(place, table):
    """As JSON Lines print a result, which no option touches."""
    place.sql(f"SELECT * FROM {table}")
    return sorted((place.path / "result.jsonl").read_text().split("\n"))


def copy(place, source, target, mode):
    try:
        with open(place.path / target, mode) as file:
            file.write((place.path / source).read_bytes())
    except OSError:
        raise AssertionError(f"{source} into {target}: {place.read('error')}") from None


def check_row_files(place, columns, options):
    expected = contents(place, "a")
    for extension in ("csv", "tsv", "jsonl"):
        place.sql(f"CREATE OR REPLACE TABLE b ({columns}) STAGE_FILE_FORMAT = ({options})")
        copy(place, f"tables/a/rows.{extension}", f"tables/b/rows.{extension}", "ab")
        assert contents(place, "b") == expected, (extension, contents(place, "b"), expected)
        version = place.read("version")
        copy(place, f"tables/a/at/{version}/rows.{extension}", f"tables/b/rows.{extension}", "wb")
        assert place.read("version") == version, (extension, contents(place, "b"), expected)


def check_changes(place, columns, options, extension):
    """The source has no options. Each row is then given the values of the next, so that updates come too."""
    assignments = ", ".join("{0} = n.{0}".format(column.split()[0]) for column in columns.split(", "))
    place.sql(
        f"""CREATE OR REPLACE TABLE source (id INT PRIMARY KEY, {columns}); CREATE OR REPLACE STREAM s ON TABLE source;
            CREATE OR REPLACE TABLE target (id INT PRIMARY KEY, {columns}) STAGE_FILE_FORMAT = ({options})"""
    )
    for change in (
        "INSERT INTO source SELECT ROW_NUMBER() OVER (ORDER BY 1), * FROM a",
        f"UPDATE source SET {assignments} FROM source n WHERE n.id = source.id + 1",
    ):
        place.sql(change)
        copy(place, f"streams/s/changes.{extension}", f"tables/target/apply.{extension}", "ab")
        assert contents(place, "target") == contents(place, "source"), (extension, contents(place, "target"))
        place.sql("CREATE OR REPLACE STREAM s ON TABLE source")


def check_stage(place, columns, options, header):
    """Gives whether the rows could be unloaded."""
    skip = "SKIP_HEADER = 1" if header else ""
    place.sql(f"CREATE OR REPLACE STAGE o FILE_FORMAT = ({options} {skip}); CREATE OR REPLACE TABLE b ({columns})")
    try:
        place.sql(f"COPY INTO @o FROM a HEADER = {header}")
    except OSError:
        reason = place.read("error")
        assert any(cause in reason for cause in ("read back", "delimiter", "blank line", "ENCODING", "UTF-8")), reason
        return False
    place.sql("COPY INTO b FROM @o")
    assert contents(place, "b") == contents(place, "a"), (options, contents(place, "b"), contents(place, "a"))
    return True


def check(place, seed):
    draw = random.Random(seed)
    kinds = draw.choices(list(VALUES), [8] + [1] * (len(VALUES) - 1), k=draw.choice([1, 1, 2, 3, 6]))
    columns = ", ".join(f"C{i} {kind}" for i, kind in enumerate(kinds))
    rows = [[draw.choice(VALUES[kind]) if draw.random() < 0.8 else None for kind in kinds] for _ in range(5)]
    options = draw_options(draw, OPTIONS | TABLE_OPTIONS)
    try:
        place.sql(f"CREATE OR REPLACE TABLE a ({columns}) STAGE_FILE_FORMAT = ({options})")
        place.sql(f"INSERT INTO a VALUES {', '.join('(' + ', '.join(map(literal, kinds, row)) + ')' for row in rows)}")
        check_row_files(place, columns, options)
        place.sql(f"CREATE TABLE kept_{seed} CLONE a")
        check_changes(place, columns, options, draw.choice(["csv", "tsv", "jsonl"]))
        return sum(check_stage(place, columns, draw_options(draw, OPTIONS), draw.random() < 0.3) for _ in range(3))
    except (AssertionError, OSError) as error:
        sys.exit(f"seed {seed}: ({columns}) with ({options}) and {json.dumps(rows)}: {error}")


first, count = map(int, sys.argv[2:])
unloaded = sum(check(Place(sys.argv[1]), seed) for seed in range(first, first + count))
assert unloaded >= count, f"only {unloaded} of {3 * count} unloads were not refused"
