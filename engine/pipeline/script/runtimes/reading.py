"""The records of Parquet, ORC and Avro files as Arrow's arrays, for arrow.py.

The daemon reads only some of Arrow's types (base/format/arrow_reader.c), so the rest are cast to those. What Arrow has
no type for is tagged. Nothing passes through Python's own dates, which stop at microseconds and at the year 9999. Text
that is not UTF-8 is passed on as it is, for the daemon to refuse or mend.
"""

from __future__ import annotations

import dataclasses
import decimal
import io
import itertools
import json
import uuid
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

MOST_DIGITS = 38
BATCH_ROWS = 4096

# The metadata of an unloaded VARIANT. Parquet's own JSON type will not do: its readers refuse NaN and undefined.
HOLDS_JSON = {b"firnfs.type": b"VARIANT"}


@dataclasses.dataclass
class Options:
    vectorized: bool = False
    logical_types: bool = True


def write_records(arrays: Iterable[Any], path: str) -> None:
    """Each array is a stream of its own, since its type may differ from the last one's."""
    import pyarrow as pa

    with pa.OSFile(path, "wb") as output:
        for array in arrays:
            batch = pa.record_batch([array], ["record"])
            with pa.ipc.new_stream(output, batch.schema) as stream:
                stream.write_batch(batch)


def tagged(array: Any, name: str) -> Any:
    import pyarrow as pa

    return pa.ExtensionArray.from_storage(pa.opaque(array.type, name, "firnfs"), array)


def numerals(numbers: list[Any]) -> Any:
    """For decimals that may have more digits than the daemon's."""
    import pyarrow as pa

    texts = (None if number is None else format(number, "f") for number in numbers)
    trimmed = [text.rstrip("0").removesuffix(".") if text and "." in text else text for text in texts]
    return tagged(pa.array(trimmed, pa.large_string()), "NUMERAL")


def long_timestamps(nanoseconds: list[int | None], is_instant: bool) -> Any:
    """For those that may not fit 64 bits."""
    import pyarrow as pa

    return tagged(pa.array(nanoseconds, pa.decimal128(MOST_DIGITS)), "TIMESTAMP_LTZ" if is_instant else "TIMESTAMP_NTZ")


def structs(fields: list[Any], parts: list[Any], nulls: Any) -> Any:
    """`fields` has the name of each part, and whether it may be NULL."""
    import pyarrow as pa

    if not parts:
        return pa.array([None if null else {} for null in nulls.to_pylist()], pa.struct([]))
    typed = [pa.field(name, part.type, nullable) for (name, nullable), part in zip(fields, parts, strict=True)]
    return pa.StructArray.from_arrays(parts, fields=typed, mask=nulls)


def lists(sizes: list[int | None], elements: Any, is_map: bool) -> Any:
    """A map is a list of its entries."""
    import pyarrow as pa

    offsets = pa.array(itertools.accumulate((size or 0 for size in sizes), initial=0), pa.int64())
    array = pa.LargeListArray.from_arrays(
        offsets, elements, mask=pa.array([size is None for size in sizes], pa.bool_())
    )
    return tagged(array, "MAP") if is_map else array


# From Arrow's other types, a column at a time


def as_list(array: Any) -> Any:
    import pyarrow as pa

    kind = array.type
    return array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))) if pa.types.is_map(kind) else array


def plain_timestamps(array: Any, twin: Any, options: Options) -> Any:
    import pyarrow as pa

    is_instant = bool(array.type.tz) and options.logical_types
    if twin.type == array.type:
        return array.view(pa.timestamp(array.type.unit, "UTC" if is_instant else None))
    # INT96, whose nanoseconds are right but for multiples of 2**64
    pairs = zip(array.view(pa.int64()).to_pylist(), twin.view(pa.int64()).to_pylist(), strict=True)
    counts = [None if micros is None else micros * 1000 + (nanos - micros * 1000) % 2**64 for micros, nanos in pairs]
    return long_timestamps(counts, is_instant or options.vectorized)


def plain_nested(array: Any, twin: Any, options: Options) -> Any:
    import pyarrow as pa

    kind = array.type
    if pa.types.is_union(kind):  # only ORC has them, and they are sparse
        branches = [plain(array.field(i), array.field(i), options) for i in range(kind.num_fields)]
        return pa.UnionArray.from_sparse(array.type_codes, branches)
    if pa.types.is_struct(kind):
        parts = [
            tagged(part.cast(pa.large_string()), "VARIANT")
            if HOLDS_JSON.items() <= (field.metadata or {}).items()
            else plain(part, twin_part, options)
            for field, part, twin_part in zip(kind, array.flatten(), twin.flatten(), strict=True)
        ]
        return structs([(field.name, field.nullable) for field in kind], parts, array.is_null())
    entries = as_list(array)
    elements = plain(entries.flatten(), as_list(twin).flatten(), options)
    return lists(entries.value_lengths().to_pylist(), elements, pa.types.is_map(kind))


def plain(array: Any, twin: Any, options: Options) -> Any:
    """`twin` has the same values, but Parquet's INT96 in nanoseconds where `array` has microseconds."""
    import pyarrow as pa

    kind = array.type
    if isinstance(kind, pa.UuidType):
        return pa.array(
            [value and str(uuid.UUID(bytes=value)) for value in array.storage.to_pylist()], pa.large_string()
        )
    if isinstance(kind, pa.JsonType):
        return tagged(array.storage.cast(pa.large_string()), "VARIANT")
    if isinstance(kind, pa.BaseExtensionType):
        return plain(array.storage, twin.storage, options)
    if pa.types.is_dictionary(kind):
        return plain(array.dictionary_decode(), twin.dictionary_decode(), options)
    if pa.types.is_nested(kind):
        return plain_nested(array, twin, options)
    # Only a logical type can say that a time is in nanoseconds.
    if pa.types.is_duration(kind) or (not options.logical_types and getattr(kind, "unit", "") == "ns"):
        return array.view(pa.int64())
    if pa.types.is_timestamp(kind):
        return plain_timestamps(array, twin, options)
    if pa.types.is_decimal(kind):
        fits = kind.precision <= MOST_DIGITS and 0 <= kind.scale < MOST_DIGITS
        return array.cast(pa.decimal128(kind.precision, kind.scale)) if fits else numerals(array.to_pylist())
    widest = {"string": pa.large_string(), "binary": pa.large_binary(), "float": pa.float64(), "date": pa.date32()}
    return next((array.cast(to, safe=False) for word, to in widest.items() if word in str(kind)), array)


def batch_records(batches: Iterable[Any]) -> Iterator[Any]:
    for batch in batches:
        rows = batch.to_struct_array()
        yield plain(rows, rows, Options())


# From Python's values, for the libraries that give those


class Typed(NamedTuple):
    """A value that Python has no type for. A record's kind is the names of its fields."""

    kind: Any
    value: Any


def array_of_kind(kind: Any, values: list[Any]) -> Any:
    import pyarrow as pa

    if isinstance(kind, tuple):
        parts = [array_of([None if row is None else row[i] for row in values]) for i in range(len(kind))]
        return structs([(name, True) for name in kind], parts, pa.array([row is None for row in values], pa.bool_()))
    if kind in (list, "map"):
        flat = [element for value in values for element in value or ()]
        elements = array_of_kind(("key", "value"), flat) if kind == "map" else array_of(flat)
        return lists([None if value is None else len(value) for value in values], elements, kind == "map")
    if kind is str:
        encoded = [None if text is None else text.encode(errors="surrogateescape") for text in values]
        return pa.array(encoded, pa.large_binary()).view(pa.large_string())
    if kind is decimal.Decimal:
        return numerals(values)
    if kind in ("long timestamp", "long instant"):
        return long_timestamps(values, kind == "long instant")
    others = {type(None): "null", bool: "bool", int: "int64", float: "float64", bytes: "large_binary"}
    name, _, zone = others.get(kind, kind).partition(" ")
    array = pa.array(values, pa.type_for_alias(name))
    return array.view(pa.timestamp(array.type.unit, zone)) if zone else array


def array_of(values: list[Any]) -> Any:
    """Its type is found from the values, so that a recursive schema comes to an end. Several kinds make a union."""
    import pyarrow as pa

    kinds = [value.kind if type(value) is Typed else type(value) for value in values]
    bare = [value.value if type(value) is Typed else value for value in values]
    found = [kind for kind in dict.fromkeys(kinds) if kind is not type(None)] or [type(None)]
    if len(found) == 1:
        return array_of_kind(found[0], bare)
    pairs = list(zip(kinds, bare, strict=True))
    branches = [array_of_kind(kind, [value if own == kind else None for own, value in pairs]) for kind in found]
    codes = [found.index(kind) if kind in found else 0 for kind in kinds]
    return pa.UnionArray.from_sparse(pa.array(codes, pa.int8()), branches)


def value_records(values: Iterator[Any]) -> Iterator[Any]:
    while batch := list(itertools.islice(values, BATCH_ROWS)):
        yield array_of(batch)


# Parquet


def parquet_records(path: str, options: Options, only_types: bool) -> Iterator[Any]:
    """INT96 has more years than 64 bits of nanoseconds, and more digits than microseconds, so it is read as both."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def rows_of(file: Any) -> Iterator[Any]:
        if only_types:
            return iter([pa.nulls(0, pa.struct(file.schema_arrow))])
        return (batch.to_struct_array() for batch in file.iter_batches())

    coarse = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", page_checksum_verification=True)
    has_int96 = any(column.physical_type == "INT96" for column in coarse.schema)
    fine = rows_of(pq.ParquetFile(path)) if has_int96 else None
    for rows in rows_of(coarse):
        yield plain(rows, next(fine) if fine else rows, options)


# ORC


def orc_value(value: Any, kind: Any) -> Any:
    """From pyorc, which gives a struct as a tuple, and does not say which branch of a union a value is."""
    from pyorc import TypeKind

    if value is None:
        return None
    if kind.kind == TypeKind.UNION:
        shapes = {TypeKind.STRUCT: tuple, TypeKind.LIST: list, TypeKind.MAP: dict}
        branches = [branch for branch in kind.cont_types if shapes.get(branch.kind) is type(value)]
        if len(branches) > 1:
            raise ValueError(f"{kind} is not supported in a file that has timestamps")
        return orc_value(value, branches[0]) if branches else value
    if kind.kind == TypeKind.STRUCT:
        return Typed(tuple(kind.fields), list(map(orc_value, value, kind.fields.values())))
    if kind.kind == TypeKind.LIST:
        return [orc_value(item, kind.type) for item in value]
    if kind.kind == TypeKind.MAP:
        return Typed("map", [(orc_value(key, kind.key), orc_value(item, kind.value)) for key, item in value.items()])
    return Typed("long instant", value.value) if kind.kind == TypeKind.TIMESTAMP_INSTANT else value


def orc_records(path: str) -> Iterator[Any]:
    """pyarrow is quicker, but holds a timestamp in 64 bits of nanoseconds, which reach only from 1677 to 2262."""
    from pyarrow import orc

    file = orc.ORCFile(path)
    if not any("timestamp[" in str(kind) for kind in file.schema.types):
        yield from batch_records(map(file.read_stripe, range(file.nstripes)))
        return

    import pyorc

    class Dates:
        from_orc = to_orc = staticmethod(lambda days: Typed("date32", days))

    class Timestamps:
        @staticmethod
        def from_orc(seconds: int, nanoseconds: int, _: Any) -> Typed:
            return Typed("long timestamp", seconds * 10**9 + nanoseconds)

        to_orc = None

    with open(path, "rb") as source:
        reader = pyorc.Reader(source, converters={pyorc.TypeKind.DATE: Dates, pyorc.TypeKind.TIMESTAMP: Timestamps})
        schema = reader.schema
        yield from value_records(orc_value(row, schema) for row in reader)


# Avro


def read_avro_size(source: Any) -> int:
    """A base-128 number, lowest digit first."""
    number = 0
    for shift in range(0, 64, 7):
        [byte] = source.read(1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def read_avro_block(source: Any) -> bytes:
    source = getattr(source, "fo", source)  # fastavro passes a decoder where it is not compiled
    return bytes(source.read(read_avro_size(source) // 2))


def read_snappy_block(source: Any) -> io.BytesIO:
    import pyarrow as pa

    block = read_avro_block(source)
    data = pa.decompress(block[:-4], read_avro_size(io.BytesIO(block)), "snappy", asbytes=True)
    if zlib.crc32(data) != int.from_bytes(block[-4:], "big"):
        raise ValueError("a block does not match its checksum")
    return io.BytesIO(data)


def read_zstandard_block(source: Any) -> io.BytesIO:
    import pyarrow as pa

    return io.BytesIO(pa.CompressedInputStream(pa.BufferReader(read_avro_block(source)), "zstd").read())


def avro_decimal(data: bytes, scale: int) -> decimal.Decimal:
    return decimal.Decimal(f"{int.from_bytes(data, 'big', signed=True)}e{-scale}")


def avro_big_decimal(data: bytes) -> decimal.Decimal:
    source = io.BytesIO(data)
    digits, zigzag = read_avro_block(source), read_avro_size(source)
    return avro_decimal(digits, (zigzag >> 1) ^ -(zigzag & 1))


def avro_duration(data: bytes) -> Typed:
    return Typed(("months", "days", "milliseconds"), [int.from_bytes(data[at : at + 4], "little") for at in (0, 4, 8)])


def adapt_fastavro() -> None:
    """pyarrow has the codecs that fastavro wants further packages for."""
    from fastavro.read import BLOCK_READERS, LOGICAL_READERS

    BLOCK_READERS.update(snappy=read_snappy_block, zstandard=read_zstandard_block)
    LOGICAL_READERS.update(
        {
            "bytes-decimal": lambda data, schema, *_: avro_decimal(data, schema.get("scale", 0)),
            "fixed-decimal": lambda data, schema, *_: avro_decimal(data, schema.get("scale", 0)),
            "bytes-big-decimal": lambda data, *_: avro_big_decimal(data),
            "string-uuid": lambda text, *_: text,
            "fixed-uuid": lambda data, *_: str(uuid.UUID(bytes=data)),
            "fixed-duration": lambda data, *_: avro_duration(data),
        }
    )
    counts = {"int-date": "date32", "int-time-millis": "time32[ms]", "long-time-micros": "time64[us]"}
    for word, unit in (("millis", "ms"), ("micros", "us"), ("nanos", "ns")):
        counts[f"long-local-timestamp-{word}"] = f"timestamp[{unit}]"
        counts[f"long-timestamp-{word}"] = f"timestamp[{unit}] UTC"
    for logical, name in counts.items():
        LOGICAL_READERS[logical] = lambda count, *_, kind=name: Typed(kind, count)


def avro_value(value: Any, schema: Any, named: dict[str, Any]) -> Any:
    """Only the schema tells a record from a map. In a union, a named type comes with its name."""
    if type(value) is tuple:
        return avro_value(value[1], value[0], named)
    if not isinstance(value, dict | list):
        return value
    if isinstance(schema, list):
        key = "values" if isinstance(value, dict) else "items"
        schema = next(branch for branch in schema if isinstance(branch, dict) and key in branch)
    if isinstance(schema, str):
        schema = named[schema]
    if isinstance(value, list):
        return [avro_value(item, schema["items"], named) for item in value]
    if schema["type"] == "map":
        return Typed("map", [(key, avro_value(item, schema["values"], named)) for key, item in value.items()])
    return Typed(tuple(value), [avro_value(value[field["name"]], field["type"], named) for field in schema["fields"]])


def avro_records(path: str) -> Iterator[Any]:
    import fastavro

    adapt_fastavro()
    with open(path, "rb") as file:
        reader = fastavro.reader(file, return_named_type=True, handle_unicode_errors="surrogateescape")
        named: dict[str, Any] = {}
        schema = fastavro.parse_schema(json.loads(reader.metadata["avro.schema"]), named, _ignore_default_error=True)
        yield from value_records(avro_value(record, schema, named) for record in reader)
