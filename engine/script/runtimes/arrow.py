"""Parquet, ORC, Avro, Iceberg and Jinja for the daemon, which sends a JSON object for each line and gets one back.

"do" names a function below. A reply is what that returns, {"error"}, or {"missing"} if a library is.
Rows come from the daemon in the file "rows", an array for each line, with "columns" to describe them.
They go to it in the file "output", an object for each line.
"""

from __future__ import annotations

import datetime
import decimal
import hashlib
import importlib.util
import itertools
import json
import math
import os
import re
import socket
import sys
import traceback
from collections.abc import Iterable, Iterator
from typing import Any

BATCH_ROWS = 65536
APPEND_BATCHES = 16
EXACT = decimal.Context(prec=38)


def as_json(value: Any, binary_as_text: bool) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return repr(value) + ("" if "e" in repr(value) else "e0")  # an exponent marks a double
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, dict):
        members = (
            f"{json.dumps(str(key))}:{as_json(item, binary_as_text)}" for key, item in value.items() if item is not None
        )
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):  # a map
            return as_json(dict(value), binary_as_text)
        return "[" + ",".join(as_json(item, binary_as_text) for item in value) + "]"
    if isinstance(value, bytes):
        value = value.decode() if binary_as_text else value.hex().upper()
    if isinstance(value, datetime.date | datetime.time):
        value = value.isoformat()
    return json.dumps(value, default=str)


def write_lines(batches: Iterable[Any], path: str, binary_as_text: bool = False) -> None:
    import pyarrow as pa

    def values(column: Any) -> Any:
        # Python's own times stop at microseconds.
        if pa.types.is_timestamp(column.type) and column.type.tz:
            column = column.cast(pa.timestamp(column.type.unit))
            return [text and text + " +0000" for text in column.cast(pa.string()).to_pylist()]
        return (
            column.cast(pa.string()) if pa.types.is_timestamp(column.type) or pa.types.is_time(column.type) else column
        ).to_pylist()

    with open(path, "w") as output:
        for batch in batches:
            for row in zip(*map(values, batch.columns), strict=True):
                output.write(as_json(dict(zip(batch.schema.names, row, strict=True)), binary_as_text) + "\n")


def arrow_type(column: Any, iceberg: bool) -> Any:
    import pyarrow as pa

    kind, unit = column["type"], "ns" if column["nanoseconds"] and not iceberg else "us"
    if kind == "NUMBER":
        # A Parquet file's types can follow its values, while a table's must hold any that may come.
        whole = column["precision"] <= 19 if iceberg else not column["wide"]
        return pa.int64() if whole and not column["scale"] else pa.decimal128(column["precision"], column["scale"])
    if kind.startswith("TIMESTAMP"):
        return pa.timestamp(unit, None if kind.endswith("NTZ") else "UTC")
    others = {
        "BOOLEAN": pa.bool_(),
        "FLOAT": pa.float64(),
        "BINARY": pa.binary(),
        "DATE": pa.date32(),
        "TIME": pa.time64(unit),
    }
    return others.get(kind, pa.string())


def arrow_schema(request: Any, iceberg: bool) -> Any:
    import pyarrow as pa

    return pa.schema((column["name"], arrow_type(column, iceberg)) for column in request["columns"])


def read_rows(request: Any, schema: Any) -> Iterator[Any]:
    import pyarrow as pa

    def convert(value: Any, to: Any) -> Any:
        if pa.types.is_decimal(to):
            return decimal.Decimal(value).scaleb(-to.scale, EXACT)
        if getattr(to, "unit", "") == "us":
            return value // 1000
        if to == pa.binary():
            return bytes.fromhex(value)
        return bool(value) if to == pa.bool_() else float(value)

    def array(values: Any, to: Any) -> Any:
        plain = to in (pa.int64(), pa.string(), pa.date32()) or getattr(to, "unit", "") == "ns"
        return pa.array(values if plain else [None if value is None else convert(value, to) for value in values], to)

    with open(request["rows"], encoding="utf-8", newline="\n") as lines:
        while rows := [json.loads(line) for line in itertools.islice(lines, BATCH_ROWS)]:
            yield pa.record_batch(list(map(array, zip(*rows, strict=True), schema.types)), schema=schema)


def parquet_batches(path: str) -> Iterator[Any]:
    """INT96 has more years than 64 bits of nanoseconds, and more digits than microseconds, so it is read as both."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    coarse = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", page_checksum_verification=True)
    names = [column.path for column in coarse.schema if column.physical_type == "INT96"]
    names = [name for name in names if name in coarse.schema_arrow.names]
    if not names:
        yield from coarse.iter_batches()
        return

    def spell(text: str, microseconds: int, wrapped: int) -> str:
        return f"{text}{(wrapped - microseconds * 1000) % 2**64:03}"

    fine = pq.ParquetFile(path)
    for group in range(coarse.num_row_groups):
        rows, wrapped = coarse.read_row_group(group), fine.read_row_group(group, names)
        for name in names:
            parts = (rows[name].cast(pa.string()), rows[name].cast(pa.int64()), wrapped[name].cast(pa.int64()))
            texts = [each[0] and spell(*each) for each in zip(*(part.to_pylist() for part in parts), strict=True)]
            rows = rows.set_column(rows.schema.get_field_index(name), name, pa.array(texts, pa.string()))
        yield from rows.to_batches(BATCH_ROWS)


def read_parquet(request: Any) -> dict[str, Any]:
    write_lines(parquet_batches(request["file"]), request["output"], request["binary_as_text"])
    return {}


def read_orc(request: Any) -> dict[str, Any]:
    from pyarrow import orc

    file = orc.ORCFile(request["file"])
    write_lines(map(file.read_stripe, range(file.nstripes)), request["output"])
    return {}


def read_avro(request: Any) -> dict[str, Any]:
    import fastavro

    with open(request["file"], "rb") as file, open(request["output"], "w") as output:
        output.writelines(as_json(record, False) + "\n" for record in fastavro.reader(file))
    return {}


def render_template(request: Any) -> dict[str, Any]:
    """Whoever can read a stage can run this, so it is done in Jinja's sandbox."""
    import jinja2
    import jinja2.sandbox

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
        return {"error": f"Jinja: {place}{error}"}


def describe_parquet(request: Any) -> dict[str, Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def sql_type(kind: Any) -> str:
        if pa.types.is_dictionary(kind):
            return sql_type(kind.value_type)
        if pa.types.is_decimal(kind):
            return f"NUMBER({kind.precision}, {kind.scale})"
        if pa.types.is_timestamp(kind):
            return "TIMESTAMP_LTZ" if kind.tz and request["logical_types"] else "TIMESTAMP_NTZ"
        if "binary" in str(kind) and not pa.types.is_nested(kind):
            return "TEXT" if request["binary_as_text"] else "BINARY"
        tests = {
            "NUMBER(38, 0)": pa.types.is_integer,
            "REAL": pa.types.is_floating,
            "BOOLEAN": pa.types.is_boolean,
            "DATE": pa.types.is_date,
            "TIME": pa.types.is_time,
            "VARIANT": pa.types.is_nested,
        }
        return next((name for name, test in tests.items() if test(kind)), "TEXT")

    return {
        "columns": [[field.name, sql_type(field.type), field.nullable] for field in pq.read_schema(request["file"])]
    }


def write_parquet(request: Any) -> dict[str, Any]:
    import pyarrow.parquet as pq

    schema = arrow_schema(request, False)
    with pq.ParquetWriter(
        request["file"], schema, compression=request["compression"], write_page_checksum=True
    ) as writer:
        for batch in read_rows(request, schema):
            writer.write_batch(batch)
    return {}


def adapt_pyiceberg() -> None:
    """It has no settings for these: a location is a path, whatever it holds, and Parquet is read as it is for COPY."""
    import pyarrow.dataset as ds
    from pyiceberg.io import pyarrow as io

    def parse_location(location: str, *_: Any) -> tuple[str, str, str]:
        return "file", "", os.path.normpath("/" + location.removeprefix("file:").lstrip("/"))

    def file_format(kind: Any, **options: Any) -> Any:
        if kind.value != "PARQUET":
            raise ValueError(f"data files in {kind.value} are not supported")
        return ds.ParquetFileFormat(coerce_int96_timestamp_unit="us", page_checksum_verification=True, **options)

    io.PyArrowFileIO.parse_location = staticmethod(parse_location)
    io._get_file_format = file_format


def open_table(location: str, metadata: str | None, schema: Any) -> Any:
    """The daemon is the catalog: it keeps the path of the current metadata file."""
    from pyiceberg.catalog.noop import NoopCatalog
    from pyiceberg.io.pyarrow import PyArrowFileIO
    from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
    from pyiceberg.serializers import FromInputFile
    from pyiceberg.table import CommitTableResponse, Table
    from pyiceberg.table.metadata import new_table_metadata
    from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
    from pyiceberg.table.update import update_table_metadata

    class Catalog(NoopCatalog):  # type: ignore[misc]
        def commit_table(self, table: Any, requirements: Any, updates: Any) -> Any:
            updated = update_table_metadata(table.metadata, updates)
            return CommitTableResponse(metadata=updated, metadata_location=table.metadata_location)

    adapt_pyiceberg()
    catalog, files = Catalog("firnfs"), PyArrowFileIO()
    if metadata:
        state = FromInputFile.table_metadata(files.new_input(metadata))
    else:
        fresh = catalog._convert_schema_if_needed(schema)
        state = new_table_metadata(fresh, UNPARTITIONED_PARTITION_SPEC, UNSORTED_SORT_ORDER, "file://" + location)
    return Table(("firnfs", "table"), state, metadata or "", files, catalog)


def evolve(table: Any, schema: Any) -> None:
    from pyiceberg.io.pyarrow import schema_to_pyarrow

    def spelling(field: Any) -> tuple[str, str]:
        return field.name, str(field.type).replace("large_", "")

    wanted = set(map(spelling, schema))
    with table.update_schema() as update:
        for field in schema_to_pyarrow(table.schema()):
            if spelling(field) not in wanted:
                update.delete_column((field.name,))
    with table.update_schema() as update:
        update.union_by_name(schema)


def replace_file(path: str, text: str) -> None:
    with open(path + ".new", "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.rename(path + ".new", path)


def sync_newer(location: str, since: float) -> None:
    for folder, _, names in os.walk(location):
        for path in [folder] + [os.path.join(folder, name) for name in names]:
            if os.stat(path).st_mtime >= since:
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)


def publish_iceberg(request: Any) -> dict[str, Any]:
    """Writes metadata file "number", over any that an attempt before a crash has left."""
    import pyarrow as pa

    location, schema = request["location"], arrow_schema(request, True)
    os.makedirs(location + "/metadata", exist_ok=True)
    started = datetime.datetime.now().timestamp() - 1
    table = open_table(location, request["metadata"], schema)
    if not request["append"] and table.current_snapshot():
        table.delete()
    evolve(table, schema)
    batches = read_rows(request, schema)
    while part := list(itertools.islice(batches, APPEND_BATCHES)):
        table.append(pa.Table.from_batches(part))
    sync_newer(location, started)
    path = f"{location}/metadata/v{request['number']}.metadata.json"
    replace_file(path, table.metadata.model_dump_json())
    replace_file(location + "/metadata/version-hint.text", str(request["number"]))
    sync_newer(location + "/metadata", started)
    return {"metadata": path}


def sql_type(kind: Any) -> str:
    name = str(kind)
    names = {
        "int": "NUMBER(10,0)", "long": "NUMBER(19,0)", "double": "FLOAT", "uuid": "VARCHAR",
        "struct": "OBJECT", "map": "OBJECT", "list": "ARRAY", "fixed": "BINARY",
        "time": "TIME(6)", "timestamp": "TIMESTAMP_NTZ(6)", "timestamptz": "TIMESTAMP_LTZ(6)",
    }  # fmt: skip
    return names.get(name.split("<")[0].split("[")[0], name)


def data_files(request: Any) -> tuple[Any, dict[str, Any]]:
    """Only files within "root" are read."""
    table = open_table("", request["metadata"], None)

    def check(url: str) -> None:
        path = os.path.realpath(url.removeprefix("file:"))
        if not url.startswith(("file:", "/")) or os.path.commonpath([path, request["root"]]) != request["root"]:
            raise ValueError(f"{url} is outside the external volume")

    if snapshot := table.current_snapshot():
        check(snapshot.manifest_list)
        for manifest in snapshot.manifests(table.io):
            check(manifest.manifest_path)
    tasks = {task.file.file_path: task for task in table.scan().plan_files()}
    for task in tasks.values():
        for file in (task.file, *task.delete_files):
            check(file.file_path)
    return table, tasks


def field_word(field: Any) -> str:
    """Its id, and a hash of what lies within it."""
    within = "" if field.field_type.is_primitive else str(field.field_type)
    return f"{field.field_id}:{hashlib.sha256(within.encode()).hexdigest()[:8]}"


def describe_iceberg(request: Any) -> dict[str, Any]:
    from pyiceberg.io.pyarrow import _read_all_delete_files

    table, tasks = data_files(request)
    deletes = _read_all_delete_files(table.io, list(tasks.values()))
    return {
        "columns": [[field.name, sql_type(field.field_type), field_word(field)] for field in table.schema().fields],
        "files": [
            [path, sorted({place for places in deletes.get(path, []) for place in places.to_pylist()})]
            for path in sorted(tasks)
        ],
    }


def read_iceberg(request: Any, known: dict[str, Any] = {}) -> dict[str, Any]:  # noqa: B006
    from pyiceberg.expressions import AlwaysTrue
    from pyiceberg.io.pyarrow import ArrowScan
    from pyiceberg.table import FileScanTask

    if request["metadata"] not in known:
        known[request["metadata"]] = data_files(request)
    table, tasks = known[request["metadata"]]
    scan = ArrowScan(table.metadata, table.io, table.schema(), AlwaysTrue())
    # The deleted rows are read too, so that each row has its place in the file.
    write_lines(scan.to_record_batches([FileScanTask(tasks[request["file"]].file)]), request["output"])
    return {}


def find_libraries(request: Any) -> dict[str, Any]:
    for name in ("pyarrow", "pyiceberg"):
        if not importlib.util.find_spec(name):
            raise ImportError(name=name)
    return {}


def answer(request: Any) -> dict[str, Any]:
    actions = (
        find_libraries,
        describe_parquet,
        read_parquet,
        read_orc,
        read_avro,
        render_template,
        write_parquet,
        publish_iceberg,
        describe_iceberg,
        read_iceberg,
    )
    subjects = {"orc": "ORC", "avro": "Avro", "template": "Jinja", "parquet": "Parquet"}
    subject = subjects.get(request["do"].partition("_")[2], "Iceberg")
    needs = {
        "ORC": "ORC needs the Python package pyarrow",
        "Avro": "Avro needs the Python package fastavro",
        "Jinja": "A template needs the Python package jinja2",
    }
    try:
        return {action.__name__: action for action in actions}[request["do"]](request)
    except ImportError as error:
        return {
            "missing": f"{needs.get(subject, 'Parquet and Iceberg need the Python packages pyarrow and pyiceberg')}, "
            f"and {sys.executable} lacks {error.name}: install them with pip or from conda-forge, "
            "or mount with FIRNFS_PYTHON naming a Python that has them"
        }
    except Exception as error:
        return {"error": f"{subject}: {error}"}


def main() -> None:
    with socket.socket(fileno=0).makefile("rwb") as channel:
        for line in channel:
            channel.write(json.dumps(answer(json.loads(line))).encode() + b"\n")
            channel.flush()


if __name__ == "__main__":
    main()
