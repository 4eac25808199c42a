"""Runs one Python function, or a procedure with the common part of Snowpark. ../guest.c has the messages."""

from __future__ import annotations

import datetime
import decimal
import importlib
import json
import logging
import os
import socket
import sys
import traceback
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

CHANNEL = socket.socket(fileno=0).makefile("rwb")


class SnowparkSQLException(Exception):
    """A statement failed."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.message, self.sql_error_code = message, code


def receive() -> Any:
    return json.loads(CHANNEL.readline(), parse_float=decimal.Decimal)


def send(message: dict[str, Any]) -> None:
    CHANNEL.write(json.dumps(message, default=str).encode() + b"\n")
    CHANNEL.flush()


def decode(kind: str, value: Any) -> Any:
    readers: dict[str, Callable[[Any], Any]] = {
        "FLOAT": float,
        "BINARY": bytearray.fromhex,
        "DATE": datetime.date.fromisoformat,
        "TIME": datetime.time.fromisoformat,
        "TIMESTAMP": lambda text: datetime.datetime.fromisoformat(text.replace(" +", "+").replace(" -", "-")),
    }
    reader = readers.get(kind.split("_")[0])
    return reader(value) if reader and value is not None else value


def quoted(name: str) -> str:
    if name.startswith('"') or name == "*":
        return name
    plain = name.replace("$", "_").isidentifier() and name.isascii()
    return '"' + (name.upper() if plain else name).replace('"', '""') + '"'


def literal(value: Any) -> str:
    if isinstance(value, Column):
        return value.sql
    if value is None:
        return "NULL"
    if isinstance(value, (bool, int, decimal.Decimal)):
        return f"({value})"
    if isinstance(value, (bytes, bytearray)):
        return f"TO_BINARY('{value.hex()}', 'HEX')"
    text = json.dumps(value) if isinstance(value, (dict, list)) else str(value)
    text = "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return text + "::TIMESTAMP_TZ"
    casts = {float: "::FLOAT", datetime.date: "::DATE", datetime.time: "::TIME", datetime.datetime: "::TIMESTAMP"}
    return f"PARSE_JSON({text})" if isinstance(value, (dict, list)) else text + casts.get(type(value), "")


def operator(template: str) -> Callable[..., Column]:
    return lambda *operands: Column("(" + template.format(*map(literal, operands)) + ")")


class Column:
    """A SQL expression. `suffix` is its alias or its sort order."""

    def __init__(self, sql: str, suffix: str = "") -> None:
        self.sql, self.suffix = sql, suffix

    __eq__ = operator("{} = {}")  # type: ignore[assignment]
    __ne__ = operator("{} <> {}")  # type: ignore[assignment]
    __lt__, __le__, __gt__, __ge__ = (operator("{} " + sign + " {}") for sign in ("<", "<=", ">", ">="))
    __add__, __sub__, __mul__, __truediv__, __mod__ = (operator("{} " + sign + " {}") for sign in "+-*/%")
    __radd__, __rsub__, __rmul__, __rtruediv__ = (operator("{1} " + sign + " {0}") for sign in "+-*/")
    __and__, __or__, __invert__, __neg__ = map(operator, ("{} AND {}", "{} OR {}", "NOT {}", "-{}"))
    __getitem__, like, between = map(operator, ("GET({}, {})", "{} LIKE {}", "{} BETWEEN {} AND {}"))
    is_null = isNull = operator("{} IS NULL")
    is_not_null = isNotNull = operator("{} IS NOT NULL")

    def __bool__(self) -> bool:
        raise TypeError("a Column has no truth value: use &, | and ~ in place of and, or and not")

    def alias(self, name: str) -> Column:
        return Column(self.sql, f" AS {quoted(name)}")

    def cast(self, to: str) -> Column:
        return Column(f"CAST({self.sql} AS {to})")

    def isin(self, *values: Any) -> Column:
        return Column(f"({self.sql} IN ({', '.join(map(literal, flatten(values)))}))")

    def asc(self) -> Column:
        return Column(self.sql, " NULLS FIRST")

    def desc(self) -> Column:
        return Column(self.sql, " DESC NULLS LAST")

    as_, in_ = alias, isin


def col(name: str | Column) -> Column:
    return name if isinstance(name, Column) else Column(quoted(name))


def flatten(items: Iterable[Any]) -> list[Any]:
    return [one for item in items for one in (item if isinstance(item, (list, tuple, set)) else [item])]


def listed(columns: Iterable[Any]) -> str:
    return ", ".join(column.sql + column.suffix for column in map(col, flatten(columns)))


class Row(tuple[Any, ...]):
    """A row, read by position, by name or as attributes."""

    names: list[str]

    def __getitem__(self, key: Any) -> Any:
        return self.as_dict()[key] if isinstance(key, str) else super().__getitem__(key)

    def __getattr__(self, name: str) -> Any:
        if name not in self.names:
            raise AttributeError(f"the row has no column {name}")
        return self[name]

    def as_dict(self) -> dict[str, Any]:
        return dict(zip(self.names, self, strict=True))

    asDict = as_dict


class DataFrame:
    """A statement that runs only when its rows are asked for."""

    def __init__(self, sql: str, binds: list[Any] | None = None) -> None:
        self.sql, self.binds = sql.strip().rstrip(";"), binds or []

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"DataFrame.{name} is not supported")

    def __getitem__(self, name: str) -> Column:
        return col(name)

    def is_query(self) -> bool:
        send({"is_query": self.sql})
        return bool(receive()["is_query"])

    def within(self, before: str, after: str = "") -> DataFrame:
        if self.sql and self.is_query():
            return DataFrame(f"{before} ({self.sql}\n) {after}", self.binds)
        return DataFrame(f"{before} (SELECT * FROM TABLE(RESULT_SCAN({literal(self.run()['id'])}))) {after}")

    def run(self) -> Any:
        send({"sql": self.sql, "binds": self.binds})
        result = receive()
        if "error" in result:
            raise SnowparkSQLException(result["error"], result["code"])
        return result

    def collect(self) -> list[Row]:
        result = self.run()
        kinds, names = ([column[key] for column in result["columns"]] for key in ("type", "name"))
        rows = [Row(map(decode, kinds, row)) for row in result["rows"]]
        for row in rows:
            row.names = names
        return rows

    def to_local_iterator(self) -> Iterator[Row]:
        return iter(self.collect())

    @property
    def columns(self) -> list[str]:
        return [column["name"] for column in self.limit(0).run()["columns"]]

    @property
    def write(self) -> Writer:
        return Writer(self)

    def select(self, *columns: Any) -> DataFrame:
        return self.within(f"SELECT {listed(columns)} FROM")

    def filter(self, condition: str | Column) -> DataFrame:
        return self.within("SELECT * FROM", f"WHERE {condition if isinstance(condition, str) else condition.sql}")

    def with_column(self, name: str, column: Column) -> DataFrame:
        others = f"* EXCLUDE {quoted(name)}" if quoted(name)[1:-1] in self.columns else "*"
        return self.within(f"SELECT {others}, {listed([column.alias(name)])} FROM")

    def drop(self, *columns: Any) -> DataFrame:
        return self.within(f"SELECT * EXCLUDE ({listed(columns)}) FROM")

    def sort(self, *columns: Any) -> DataFrame:
        keys = [key if key.suffix else key.asc() for key in map(col, flatten(columns))]
        return self.within("SELECT * FROM", f"ORDER BY {listed(keys)}")

    def limit(self, count: int) -> DataFrame:
        return self.within("SELECT * FROM", f"LIMIT {int(count)}")

    def distinct(self) -> DataFrame:
        return self.within("SELECT DISTINCT * FROM")

    def group_by(self, *keys: Any) -> Groups:
        return Groups(self, flatten(keys))

    def agg(self, *columns: Any) -> DataFrame:
        return self.select(*columns)

    def count(self) -> int:
        return int(self.within("SELECT COUNT(*) FROM").collect()[0][0])

    def first(self) -> Row | None:
        return next(iter(self.limit(1).collect()), None)

    where, order_by, withColumn, groupBy = filter, sort, with_column, group_by


class Groups:
    def __init__(self, frame: DataFrame, keys: list[Any]) -> None:
        self.frame, self.keys = frame, keys

    def agg(self, *columns: Any) -> DataFrame:
        return self.frame.within(f"SELECT {listed([*self.keys, *columns])} FROM", "GROUP BY ALL")

    def count(self) -> DataFrame:
        return self.agg(Column("COUNT(*)").alias("COUNT"))


class Writer:
    def __init__(self, frame: DataFrame, how: str = "errorifexists") -> None:
        self.frame, self.how = frame, how

    def mode(self, how: str) -> Writer:
        return Writer(self.frame, how)

    def save_as_table(self, name: str, *, mode: str | None = None, table_type: str = "") -> None:
        table, how = f"IDENTIFIER({literal(name)})", (mode or self.how).lower()
        statements = {
            "append": f"INSERT INTO {table}",
            "truncate": f"INSERT OVERWRITE INTO {table}",
            "overwrite": f"CREATE OR REPLACE {table_type} TABLE {table} AS",
            "ignore": f"CREATE {table_type} TABLE IF NOT EXISTS {table} AS",
            "errorifexists": f"CREATE {table_type} TABLE {table} AS",
        }
        if how not in statements:
            raise ValueError(f"the save mode {how} is not supported")
        if how in ("append", "truncate"):
            try:
                DataFrame(f"DESCRIBE TABLE {table}").run()
            except SnowparkSQLException:
                how = "errorifexists"
        self.frame.within(statements[how]).run()

    saveAsTable = save_as_table


class Session:
    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Session.{name} is not supported")

    def sql(self, query: str, params: Iterable[Any] | None = None) -> DataFrame:
        return DataFrame(query, list(params or []))

    def table(self, name: str) -> DataFrame:
        return DataFrame(f"SELECT * FROM IDENTIFIER({literal(name)})")

    def call(self, name: str, *args: Any) -> Any:
        return self.sql(f"CALL IDENTIFIER({literal(name)})({', '.join(map(literal, args))})").collect()[0][0]

    def create_dataframe(self, data: Iterable[Any], schema: list[str]) -> DataFrame:
        rows = ", ".join(f"({', '.join(map(literal, flatten([row])))})" for row in data)
        return DataFrame(f"SELECT * FROM VALUES {rows} AS v({listed(schema)})")


# A string that is passed to a function names a column, except at these places, where Snowpark takes it for a literal.
LITERAL_PLACES = {
    name: places
    for names, places in (
        ("dateadd datediff date_part date_trunc", range(1)),
        ("to_char to_varchar to_date to_time to_double to_binary try_to_binary", range(1, 2)),
        ("to_timestamp to_timestamp_ntz to_timestamp_ltz to_timestamp_tz", range(1, 2)),
        ("next_day previous_day array_remove listagg", range(1, 2)),
        ("replace regexp_replace regexp_count iff lag lead base64_encode", range(1, 6)),
        ("timestamp_from_parts timestamp_tz_from_parts", range(7, 8)),
    )
    for name in names.split()
}


def sql_function(name: str) -> Callable[..., Column]:
    """Any other name in snowflake.snowpark.functions is the SQL function of that name."""
    if name.startswith("__"):
        raise AttributeError(name)

    def argument(place: int, value: Any) -> str:
        if not isinstance(value, str) or place in LITERAL_PLACES.get(name, ()):
            return literal(value)
        return f"({value})" if name == "iff" else col(value).sql  # its condition is SQL text

    return lambda *args: Column(f"{name}({', '.join(argument(*each) for each in enumerate(args))})")


def install_modules() -> None:
    classes = {one.__name__: one for one in (Session, DataFrame, Column, Row)}
    contents: dict[str, dict[str, Any]] = {
        "_snowflake": {"vectorized": vectorized},
        "snowflake": {},
        "snowflake.snowpark": classes,
        "snowflake.snowpark.session": classes,
        "snowflake.snowpark.context": {"get_active_session": Session},
        "snowflake.snowpark.exceptions": {"SnowparkSQLException": SnowparkSQLException},
        "snowflake.snowpark.functions": {
            "col": col,
            "lit": lambda value: Column(literal(value)),
            "sql_expr": Column,
            "__getattr__": sql_function,
        },
    }
    for name, members in contents.items():
        module = sys.modules[name] = types.ModuleType(name)
        module.__dict__.update(members, __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)


JSON_TYPES = ("VARIANT", "OBJECT", "ARRAY", "MAP")


def load(call: Any) -> Any:
    module = sys.modules["procedure"] = types.ModuleType("procedure")
    exec(compile(call["body"], "procedure", "exec"), module.__dict__)
    return getattr(module, call["handler"])


def to_argument(kind: str, value: Any) -> Any:
    return json.loads(value) if kind in JSON_TYPES and value else decode(kind, value)


def to_text(kind: str, value: Any) -> str | None:
    if value is None:
        return None
    if kind in JSON_TYPES:
        return json.dumps(
            value, default=lambda other: float(other) if isinstance(other, decimal.Decimal) else str(other)
        )
    return value.hex() if isinstance(value, (bytes, bytearray)) else str(value)


def vectorized(**_: Any) -> Callable[[Any], Any]:
    def mark(handler: Any) -> Any:
        handler._sf_vectorized_input = True
        return handler

    return mark


def call_scalar(handler: Any, rows: list[Any]) -> list[Any]:
    if not hasattr(handler, "_sf_vectorized_input"):
        return [handler(*row) for row in rows]
    pandas = importlib.import_module("pandas")
    results = list(handler(pandas.DataFrame(rows)))
    if len(results) != len(rows):
        raise ValueError(f"it was given {len(rows)} rows, and returned {len(results)}")
    return [None if pandas.isna(value) is True else value for value in results]


def serve_function(call: Any) -> None:
    kinds, results = ([each["type"] for each in call[key]] for key in ("args", "results"))
    handler = partition = None
    while True:
        rows = [entry and list(map(to_argument, kinds, entry)) for entry in receive()["entries"]]
        handler = handler or load(call)
        if not call["table"]:
            send({"replies": [to_text(results[0], value) for value in call_scalar(handler, rows)]})
            continue
        replies = []
        for row in rows:
            partition = handler() if partition is None else partition
            if row is not None:
                given = partition.process(*row)
            else:
                given, partition = getattr(partition, "end_partition", list)(), None
            replies.append([[to_text(*cell) for cell in zip(results, each, strict=True)] for each in given or ()])
        send({"replies": replies})


def run(call: Any) -> dict[str, Any]:
    result = load(call)(Session(), *(to_argument(arg["type"], arg["value"]) for arg in call["args"]))
    return {"table": result.run()["id"]} if isinstance(result, DataFrame) else {"value": result}


class EventHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = ("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL")[min(record.levelno // 10, 5)]
        send({"log": level, "text": self.format(record), "scope": record.name})
        if logging.lastResort and record.levelno >= logging.WARNING:
            logging.lastResort.handle(record)


def main() -> None:
    if sys.flags.isolated:  # confined, with an environment to which Python itself has added LC_CTYPE
        os.environ.clear()
    install_modules()
    call = receive()
    try:
        if "results" in call:
            serve_function(call)
        logging.basicConfig(handlers=[EventHandler()], level=logging.DEBUG, format="%(message)s")
        send(run(call))
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "procedure"]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        send({"error": (f"line {line}: " if line else "") + f"{type(error).__name__}: {error}"})


if __name__ == "__main__":
    main()
