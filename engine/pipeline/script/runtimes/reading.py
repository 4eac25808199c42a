"""The records of Parquet, ORC and Avro files as JSON Lines, for arrow.py.

A record or a struct is an object that leaves out its NULLs. A map is an object that keeps them. Dates and times are
strings, and binary values are hex. Nothing passes through Python's own dates, which stop at microseconds and at the
year 9999. Text that is not UTF-8 is passed on as it is, for the daemon to refuse or mend.
"""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import io
import itertools
import json
import math
import re
import uuid
import zlib
import zoneinfo
from collections.abc import Iterable, Iterator
from typing import Any

MOST_DIGITS = 38
DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
DAY = 86400
EPOCH = datetime.date(1970, 1, 1).toordinal()
DAYS_IN_400_YEARS = 146097
UTC = " +0000"

# The metadata of an unloaded VARIANT. Parquet's own JSON type will not do: its readers refuse NaN and undefined.
HOLDS_JSON = {b"firnfs.type": b"VARIANT"}

Json = str | None  # None is SQL's NULL


@dataclasses.dataclass
class Options:
    binary_as_text: bool = False
    vectorized: bool = False
    logical_types: bool | None = None  # None unless USE_LOGICAL_TYPE is set
    zone: str = "UTC"


def date_text(days: int) -> str:
    """The calendar repeats every 400 years."""
    cycles, rest = divmod(days + EPOCH - 1, DAYS_IN_400_YEARS)
    date = datetime.date.fromordinal(rest + 1)
    year = date.year + 400 * cycles
    return f"{year:0{5 if year < 0 else 4}}-{date.month:02}-{date.day:02}"


def time_text(count: int, digits: int) -> str:
    seconds, fraction = divmod(count, 10**digits)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{fraction:0{digits}}" if digits else text


def timestamp_text(count: int, digits: int) -> str:
    days, rest = divmod(count, DAY * 10**digits)
    return f"{date_text(days)} {time_text(rest, digits)}"


def instant_text(count: int, digits: int, zone: str) -> str:
    """On the zone's wall clock, which is what a TIMESTAMP_NTZ column then keeps."""
    first, last = -62135596800 + 2 * DAY, 253402300800 - 2 * DAY
    seconds = count // 10**digits
    if zone == "UTC" or not first < seconds < last:
        return timestamp_text(count, digits) + UTC
    offset = datetime.datetime.fromtimestamp(seconds, zoneinfo.ZoneInfo(zone)).utcoffset() or datetime.timedelta()
    minutes = int(offset.total_seconds() / 60)
    local = timestamp_text(count + minutes * 60 * 10**digits, digits)
    return f"{local} {'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}{abs(minutes) % 60:02}"


def string_json(text: str) -> str:
    return json.encoder.encode_basestring(text)


def decimal_json(number: decimal.Decimal) -> str:
    """A longer number would be parsed as a double. As a string, it is rounded only by its column."""
    text = format(number, "f")
    if "." in text:
        text = text.rstrip("0").removesuffix(".")
    return text if len(text.lstrip("-0").replace(".", "")) <= MOST_DIGITS else f'"{text}"'


def scalar_json(value: Any) -> Json:
    if value is None:
        return None
    if isinstance(value, str):
        return string_json(value)
    if isinstance(value, float) and math.isfinite(value):
        return repr(value) + ("" if "e" in repr(value) else "e0")  # an exponent marks a double
    if isinstance(value, decimal.Decimal):
        return decimal_json(value)
    if isinstance(value, bytes):
        return f'"{value.hex().upper()}"'
    return json.dumps(value)


def document_json(text: str) -> str:
    """Text that is said to be JSON. It stays a string unless it is one value, and so cannot run into its neighbours."""
    plain = re.sub(r'("(?:[^"\\]|\\.)*")|undefined', lambda match: match[1] or "null", text)
    try:
        json.loads(plain, parse_int=str)
    except (ValueError, RecursionError):
        return string_json(text)
    return text.replace("\n", " ")


def array_json(elements: Iterable[Json]) -> str:
    return "[" + ",".join(element or "null" for element in elements) + "]"


def struct_json(fields: Iterable[tuple[str, Json]], shows_nulls: bool = False) -> str:
    return "{" + ",".join(f"{string_json(name)}:{item or 'null'}" for name, item in fields if item or shows_nulls) + "}"


def map_json(pairs: Iterable[tuple[Json, Json]]) -> str:
    """Of the entries with one key the last counts, as Parquet says."""
    entries = {key if key and key[0] == '"' else string_json(key or "null"): item for key, item in pairs}
    return "{" + ",".join(f"{key}:{item or 'null'}" for key, item in entries.items()) + "}"


def write_lines(lines: Iterable[Json], path: str) -> None:
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as output:
        output.writelines((line or "null") + "\n" for line in lines)


# Arrow's arrays, a column at a time.


def counts_of(array: Any) -> Any:
    import pyarrow as pa

    return array.view(pa.int32() if array.type.bit_width == 32 else pa.int64()).to_pylist()


def is_plain_count(kind: Any, options: Options) -> bool:
    """Whether a time is left as its integer, because only a logical type can say that it is in nanoseconds."""
    return options.logical_types is False and getattr(kind, "unit", "") == "ns"


def temporal_texts(array: Any, twin: Any, options: Options) -> list[str | None]:
    import pyarrow as pa

    kind, counts = array.type, counts_of(array)
    if pa.types.is_date(kind):
        per_day = 1 if pa.types.is_date32(kind) else DAY * 1000
        return [None if count is None else date_text(count // per_day) for count in counts]
    digits = DIGITS[kind.unit]
    if pa.types.is_time(kind):
        return [None if count is None else time_text(count, digits) for count in counts]

    is_instant = kind.tz and options.logical_types is not False
    if twin.type != kind:  # INT96, whose nanoseconds are right but for multiples of 2**64
        pairs = zip(counts, counts_of(twin), strict=True)
        counts = [
            None if micros is None else micros * 1000 + (nanos - micros * 1000) % 2**64 for micros, nanos in pairs
        ]
        digits = 9
        is_instant = is_instant or options.vectorized
    if is_instant:
        zone = options.zone if options.logical_types else "UTC"
        return [None if count is None else instant_text(count, digits, zone) for count in counts]
    return [None if count is None else timestamp_text(count, digits) for count in counts]


def texts_of(array: Any) -> list[str | None]:
    import pyarrow as pa

    values = array.cast(pa.large_binary()).to_pylist()
    return [None if value is None else value.decode(errors="surrogateescape") for value in values]


def as_list(array: Any) -> Any:
    """A map is a list of its entries."""
    import pyarrow as pa

    kind = array.type
    return array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))) if pa.types.is_map(kind) else array


def lists_json(array: Any, twin: Any, options: Options) -> list[Json]:
    import pyarrow as pa

    lists = as_list(array)
    parts, twin_parts = lists.flatten(), as_list(twin).flatten()
    sizes = lists.value_lengths().to_pylist()
    if pa.types.is_map(array.type):
        keys, items = (column_json(parts.field(i), twin_parts.field(i), options) for i in (0, 1))
        pairs = zip(keys, items, strict=True)
        return [None if size is None else map_json(itertools.islice(pairs, size)) for size in sizes]
    elements = iter(column_json(parts, twin_parts, options))
    return [None if size is None else array_json(itertools.islice(elements, size)) for size in sizes]


def holds_json(field: Any) -> bool:
    return HOLDS_JSON.items() <= (field.metadata or {}).items()


def documents_json(array: Any) -> list[Json]:
    return [None if text is None else document_json(text) for text in texts_of(array)]


def structs_json(array: Any, twin: Any, options: Options) -> list[Json]:
    names = [field.name for field in array.type]
    fields = [
        documents_json(part) if holds_json(field) else column_json(part, twin_part, options)
        for field, part, twin_part in zip(array.type, array.flatten(), twin.flatten(), strict=True)
    ]
    return [
        struct_json(zip(names, row, strict=True), options.vectorized) if valid else None
        for valid, *row in zip(array.is_valid().to_pylist(), *fields, strict=True)
    ]


def unions_json(array: Any, options: Options) -> list[Json]:
    kind = array.type
    branches = {code: column_json(array.field(i), array.field(i), options) for i, code in enumerate(kind.type_codes)}
    places = array.offsets.to_pylist() if kind.mode == "dense" else range(len(array))
    return [branches[code][place] for code, place in zip(array.type_codes.to_pylist(), places, strict=True)]


def is_binary(kind: Any) -> bool:
    import pyarrow as pa

    return not pa.types.is_nested(kind) and "binary" in str(kind)


def column_json(array: Any, twin: Any, options: Options) -> list[Json]:
    """`twin` has the same values, but Parquet's INT96 in nanoseconds where `array` has microseconds."""
    import pyarrow as pa

    kind = array.type
    if isinstance(kind, pa.UuidType):
        return [value and f'"{uuid.UUID(bytes=value)}"' for value in array.storage.to_pylist()]
    if isinstance(kind, pa.JsonType):
        return documents_json(array.storage)
    if isinstance(kind, pa.BaseExtensionType):
        return column_json(array.storage, twin.storage, options)
    if pa.types.is_dictionary(kind):
        return column_json(array.dictionary_decode(), twin.dictionary_decode(), options)
    if pa.types.is_struct(kind):
        return structs_json(array, twin, options)
    if pa.types.is_union(kind):
        return unions_json(array, options)
    if pa.types.is_nested(kind):
        return lists_json(array, twin, options)
    if pa.types.is_duration(kind) or is_plain_count(kind, options):
        return list(map(scalar_json, counts_of(array)))
    if pa.types.is_temporal(kind):
        return [text and f'"{text}"' for text in temporal_texts(array, twin, options)]
    if "string" in str(kind) or (is_binary(kind) and options.binary_as_text):
        return [None if text is None else string_json(text) for text in texts_of(array)]
    if pa.types.is_integer(kind):
        return [None if number is None else str(number) for number in array.to_pylist()]
    return list(map(scalar_json, (array.cast(pa.float64()) if pa.types.is_floating(kind) else array).to_pylist()))


def batch_lines(batches: Iterable[Any]) -> Iterator[Json]:
    for batch in batches:
        rows = batch.to_struct_array()
        yield from structs_json(rows, rows, Options())


# Parquet


def parquet_lines(path: str, options: Options) -> Iterator[Json]:
    """INT96 has more years than 64 bits of nanoseconds, and more digits than microseconds, so it is read as both."""
    import pyarrow.parquet as pq

    coarse = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", page_checksum_verification=True)
    has_int96 = any(column.physical_type == "INT96" for column in coarse.schema)
    fine = pq.ParquetFile(path).iter_batches() if has_int96 else None
    for batch in coarse.iter_batches():
        rows = batch.to_struct_array()
        yield from structs_json(rows, next(fine).to_struct_array() if fine else rows, options)


def parquet_columns(path: str, options: Options) -> list[tuple[str, str, bool]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def sql_type(kind: Any, is_int96: bool) -> str:
        if isinstance(kind, pa.JsonType):
            return "VARIANT"
        if isinstance(kind, pa.BaseExtensionType):
            return "TEXT" if isinstance(kind, pa.UuidType) else sql_type(kind.storage_type, is_int96)
        if pa.types.is_dictionary(kind):
            return sql_type(kind.value_type, is_int96)
        if pa.types.is_decimal(kind):
            fits = kind.precision <= MOST_DIGITS and kind.scale < MOST_DIGITS
            return f"NUMBER({kind.precision}, {kind.scale})" if fits else "TEXT"
        if pa.types.is_integer(kind) or pa.types.is_duration(kind) or is_plain_count(kind, options):
            return "NUMBER(38, 0)"
        if pa.types.is_timestamp(kind):
            is_instant = options.vectorized if is_int96 else kind.tz and options.logical_types
            return "TIMESTAMP_LTZ" if is_instant else "TIMESTAMP_NTZ"
        if is_binary(kind):
            return "TEXT" if options.binary_as_text else "BINARY"
        tests = {
            "REAL": pa.types.is_floating,
            "BOOLEAN": pa.types.is_boolean,
            "DATE": pa.types.is_date,
            "TIME": pa.types.is_time,
            "VARIANT": pa.types.is_nested,
        }
        return next((name for name, test in tests.items() if test(kind)), "TEXT")

    file = pq.ParquetFile(path, coerce_int96_timestamp_unit="us")
    int96 = {column.path for column in file.schema if column.physical_type == "INT96"}
    return [
        (field.name, "VARIANT" if holds_json(field) else sql_type(field.type, field.name in int96), field.nullable)
        for field in file.schema_arrow
    ]


# ORC


def orc_json(value: Any, kind: Any) -> Json:
    """From pyorc, which gives a struct as a tuple, and does not say which branch of a union a value is."""
    from pyorc import TypeKind

    if value is None:
        return None
    if kind.kind == TypeKind.UNION:
        shapes = {TypeKind.STRUCT: tuple, TypeKind.LIST: list, TypeKind.MAP: dict}
        branches = [branch for branch in kind.cont_types if shapes.get(branch.kind) is type(value)]
        if len(branches) > 1:
            raise ValueError(f"{kind} is not supported in a file that has timestamps")
        return orc_json(value, branches[0]) if branches else scalar_json(value)
    if kind.kind == TypeKind.STRUCT:
        fields = zip(kind.fields.items(), value, strict=True)
        return struct_json((name, orc_json(item, field)) for (name, field), item in fields)
    if kind.kind == TypeKind.LIST:
        return array_json(orc_json(item, kind.type) for item in value)
    if kind.kind == TypeKind.MAP:
        return map_json((orc_json(key, kind.key), orc_json(item, kind.value)) for key, item in value.items())
    return scalar_json(value + UTC if kind.kind == TypeKind.TIMESTAMP_INSTANT else value)


def orc_lines(path: str) -> Iterator[Json]:
    """pyarrow is quicker, but holds a timestamp in 64 bits of nanoseconds, which reach only from 1677 to 2262."""
    from pyarrow import orc

    file = orc.ORCFile(path)
    if not any("timestamp[" in str(kind) for kind in file.schema.types):
        yield from batch_lines(map(file.read_stripe, range(file.nstripes)))
        return

    import pyorc

    class Dates:
        from_orc = to_orc = staticmethod(date_text)

    class Timestamps:
        @staticmethod
        def from_orc(seconds: int, nanoseconds: int, _: Any) -> str:
            return timestamp_text(seconds * 10**9 + nanoseconds, 9)

        to_orc = None

    with open(path, "rb") as source:
        reader = pyorc.Reader(source, converters={pyorc.TypeKind.DATE: Dates, pyorc.TypeKind.TIMESTAMP: Timestamps})
        schema = reader.schema
        yield from (orc_json(row, schema) for row in reader)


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


def avro_duration(data: bytes) -> Spelt:
    counts = (str(int.from_bytes(data[at : at + 4], "little")) for at in (0, 4, 8))
    return Spelt(struct_json(zip(("months", "days", "milliseconds"), counts, strict=True)))


class Spelt(str):
    """A value that is JSON already."""


def adapt_fastavro() -> None:
    """pyarrow has the codecs that fastavro wants further packages for."""
    from fastavro.read import BLOCK_READERS, LOGICAL_READERS

    BLOCK_READERS.update(snappy=read_snappy_block, zstandard=read_zstandard_block)
    LOGICAL_READERS.update(
        {
            "int-date": lambda days, *_: date_text(days),
            "int-time-millis": lambda count, *_: time_text(count, 3),
            "long-time-micros": lambda count, *_: time_text(count, 6),
            "bytes-decimal": lambda data, schema, *_: avro_decimal(data, schema.get("scale", 0)),
            "fixed-decimal": lambda data, schema, *_: avro_decimal(data, schema.get("scale", 0)),
            "bytes-big-decimal": lambda data, *_: avro_big_decimal(data),
            "string-uuid": lambda text, *_: text,
            "fixed-uuid": lambda data, *_: str(uuid.UUID(bytes=data)),
            "fixed-duration": lambda data, *_: avro_duration(data),
        }
    )
    for unit, digits in (("millis", 3), ("micros", 6), ("nanos", 9)):
        LOGICAL_READERS[f"long-local-timestamp-{unit}"] = lambda count, *_, n=digits: timestamp_text(count, n)
        LOGICAL_READERS[f"long-timestamp-{unit}"] = lambda count, *_, n=digits: timestamp_text(count, n) + UTC


def avro_json(value: Any, schema: Any, named: dict[str, Any]) -> Json:
    """Only the schema tells a record from a map. In a union, a named type comes with its name."""
    if isinstance(value, tuple):
        return avro_json(value[1], value[0], named)
    if not isinstance(value, dict | list):
        return value if isinstance(value, Spelt) else scalar_json(value)
    if isinstance(schema, list):
        key = "values" if isinstance(value, dict) else "items"
        schema = next(branch for branch in schema if isinstance(branch, dict) and key in branch)
    if isinstance(schema, str):
        schema = named[schema]
    if isinstance(value, list):
        return array_json(avro_json(item, schema["items"], named) for item in value)
    if schema["type"] == "map":
        return map_json((string_json(key), avro_json(item, schema["values"], named)) for key, item in value.items())
    fields = schema["fields"]
    return struct_json((field["name"], avro_json(value[field["name"]], field["type"], named)) for field in fields)


def avro_lines(path: str) -> Iterator[Json]:
    import fastavro

    adapt_fastavro()
    with open(path, "rb") as file:
        reader = fastavro.reader(file, return_named_type=True, handle_unicode_errors="surrogateescape")
        named: dict[str, Any] = {}
        schema = fastavro.parse_schema(json.loads(reader.metadata["avro.schema"]), named, _ignore_default_error=True)
        yield from (avro_json(record, schema, named) for record in reader)
