"""Parquet, ORC, Avro and Iceberg for the daemon, which sends a JSON object for each line and gets one back.

"do" names a function below. A reply is what that returns, {"error"}, or {"missing"} if a library is.
Rows come from the daemon in the file "rows", an array for each line, with "columns" to describe them.
They go to it in the file "output", as Arrow's streams.
"""

from __future__ import annotations

import datetime
import decimal
import hashlib
import importlib.util
import itertools
import json
import os
import socket
import sys
from collections.abc import Callable, Iterator
from typing import Any

import reading

BATCH_ROWS = 65536
APPEND_BATCHES = 16
EXACT = decimal.Context(prec=38)


def arrow_type(column: Any, wide: bool, unit: str) -> Any:
    """A whole number is an int64 unless it is `wide`, or its type says that it cannot be."""
    import pyarrow as pa

    kind = column["type"]
    parts = [arrow_type(part, wide, unit) for part in column["parts"]]
    if parts and kind == "OBJECT":
        return pa.struct(zip((part["name"] for part in column["parts"]), parts, strict=True))
    if parts:
        return pa.map_(*parts) if kind == "MAP" else pa.list_(*parts)
    if kind == "NUMBER":
        fits = not column["scale"] and (column["precision"] < 19 or (column["precision"] == 19 and not wide))
        return pa.int64() if fits else pa.decimal128(column["precision"], column["scale"])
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


def parquet_type(column: Any) -> Any:
    """A file's types can follow its values, while a table's must hold those that may come."""
    import pyarrow as pa

    kind = column["type"]
    if kind == "NUMBER" and not column["scale"] and not column["wide"]:
        return pa.int64()
    if kind.startswith("TIMESTAMP") and column["nanoseconds"] and column["wide"]:
        return pa.string()  # no timestamp of Parquet's has both nanoseconds and the year 9999
    return arrow_type(column, column["wide"], "ns" if column["nanoseconds"] else "us")


def timestamp_text(nanoseconds: int) -> str:
    seconds, fraction = divmod(nanoseconds, 10**9)
    return f"{datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)}.{fraction:09}"


def converter(column: Any, to: Any) -> Callable[[Any], Any] | None:
    """From a value as the daemon sends it, which is not NULL, to what pyarrow takes. None if they are the same."""
    import pyarrow as pa

    def each(part: Any, kind: Any) -> Callable[[Any], Any]:
        convert = converter(part, kind)
        return lambda value: convert(value) if convert and value is not None else value

    if pa.types.is_struct(to):
        fields = [each(part, field.type) for part, field in zip(column["parts"], to, strict=True)]
        return lambda values: tuple(convert(value) for convert, value in zip(fields, values, strict=True))
    if pa.types.is_map(to):
        key, item = map(each, column["parts"], (to.key_type, to.item_type))
        return lambda pairs: [(key(pair[0]), item(pair[1])) for pair in pairs]
    if pa.types.is_list(to):
        element = each(column["parts"][0], to.value_type)
        return lambda values: list(map(element, values))
    if pa.types.is_decimal(to):
        return lambda value: decimal.Decimal(value).scaleb(-to.scale, EXACT)
    if getattr(to, "unit", "") == "us":
        return lambda value: value // 1000
    if column["type"].startswith("TIMESTAMP") and to == pa.string():
        return lambda value: timestamp_text(value) + ("" if column["type"].endswith("NTZ") else " +0000")
    others: dict[str, Callable[[Any], Any]] = {"BINARY": bytes.fromhex, "BOOLEAN": bool, "FLOAT": float}
    return others.get(column["type"])


def read_rows(request: Any, schema: Any) -> Iterator[Any]:
    import pyarrow as pa

    def array(values: Any, column: Any, to: Any) -> Any:
        convert = converter(column, to)
        return pa.array([None if value is None else convert(value) for value in values] if convert else values, to)

    with open(request["rows"], encoding="utf-8", newline="\n") as lines:
        while rows := [json.loads(line) for line in itertools.islice(lines, BATCH_ROWS)]:
            arrays = map(array, zip(*rows, strict=True), request["columns"], schema.types)
            yield pa.record_batch(list(arrays), schema=schema)


def read_parquet(request: Any) -> dict[str, Any]:
    options = reading.Options(bool(request["vectorized"]), bool(request["logical_types"]))
    reading.write_records(reading.parquet_records(request["file"], options, request["only_types"]), request["output"])
    return {}


def read_orc(request: Any) -> dict[str, Any]:
    reading.write_records(reading.orc_records(request["file"]), request["output"])
    return {}


def read_avro(request: Any) -> dict[str, Any]:
    reading.write_records(reading.avro_records(request["file"]), request["output"])
    return {}


def write_parquet(request: Any) -> dict[str, Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def field(column: Any) -> Any:
        is_json = column["type"] in ("VARIANT", "OBJECT", "ARRAY")
        return pa.field(column["name"], parquet_type(column), metadata=reading.HOLDS_JSON if is_json else None)

    schema = pa.schema(map(field, request["columns"]))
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


def spelling(kind: Any) -> Any:
    """What is the same of an Arrow type after it has been an Iceberg type."""
    import pyarrow as pa

    if pa.types.is_struct(kind):
        return [(field.name, spelling(field.type)) for field in kind]
    if pa.types.is_map(kind):
        return "map", spelling(kind.key_type), spelling(kind.item_type)
    return ("list", spelling(kind.value_type)) if pa.types.is_nested(kind) else str(kind).removeprefix("large_")


def published_types(table: Any) -> dict[str, Any]:
    return {field.name: spelling(field.type) for field in table.schema().as_arrow()}


def iceberg_schema(request: Any, published: dict[str, Any]) -> Any:
    """A column of 19 digits is a long until a value does not fit one. From then on it is a decimal."""
    import pyarrow as pa

    def iceberg_type(column: Any) -> Any:
        wide = arrow_type(column, True, "us")
        return wide if published.get(column["name"]) == spelling(wide) else arrow_type(column, column["wide"], "us")

    return pa.schema((column["name"], iceberg_type(column)) for column in request["columns"])


def evolve(table: Any, schema: Any) -> None:
    wanted = {field.name: spelling(field.type) for field in schema}
    with table.update_schema() as update:
        for name, kind in published_types(table).items():
            if wanted.get(name) != kind:
                update.delete_column((name,))
    with table.update_schema() as update:
        update.union_by_name(schema)
    if list(published_types(table)) != schema.names:
        with table.update_schema() as update:
            for name in reversed(schema.names):
                update.move_first((name,))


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
    """Writes metadata file "number", over any that an attempt before a crash has left.

    It writes nothing if the rows to append need other types than the published ones have.
    """
    import pyarrow as pa

    location, schema = request["location"], iceberg_schema(request, {})
    os.makedirs(location + "/metadata", exist_ok=True)
    started = datetime.datetime.now().timestamp() - 1
    table = open_table(location, request["metadata"], schema)
    published = published_types(table)
    schema = iceberg_schema(request, published)
    if request["append"] and published != {field.name: spelling(field.type) for field in schema}:
        return {}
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
        "timestamp_ns": "TIMESTAMP_NTZ(9)", "timestamptz_ns": "TIMESTAMP_LTZ(9)",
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
    batches = scan.to_record_batches([FileScanTask(tasks[request["file"]].file)])
    reading.write_records(reading.batch_records(batches), request["output"])
    return {}


def find_libraries(request: Any) -> dict[str, Any]:
    for name in ("pyarrow", "pyiceberg"):
        if not importlib.util.find_spec(name):
            raise ImportError(name=name)
    return {}


def answer(request: Any) -> dict[str, Any]:
    actions = (
        find_libraries,
        read_parquet,
        read_orc,
        read_avro,
        write_parquet,
        publish_iceberg,
        describe_iceberg,
        read_iceberg,
    )
    subjects = {"orc": "ORC", "avro": "Avro", "parquet": "Parquet"}
    subject = subjects.get(request["do"].partition("_")[2], "Iceberg")
    needs = {
        "ORC": "ORC needs the Python packages pyarrow and pyorc",
        "Avro": "Avro needs the Python packages fastavro and pyarrow",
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
