"""PyIceberg as another engine.

Usage: iceberg.py read METADATA
       iceberg.py append LOCATION METADATA ID...
       iceberg.py swap LOCATION METADATA          gives each of the two columns the other's name
       iceberg.py delete LOCATION METADATA PLACE  adds a position delete for the one data file
"""

import pathlib
import sys
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.table import StaticTable
from pyiceberg.typedef import Record

sys.path.insert(0, str(pathlib.Path(__file__).parents[2] / "engine/pipeline/script/runtimes"))
from arrow import adapt_pyiceberg, open_table  # noqa: E402


def delete(table, location, place):
    """PyIceberg deletes by rewriting files, so this writes the delete file and its manifest as Spark would."""
    [task] = table.scan().plan_files()
    path = pathlib.Path(f"{location}/data/{uuid.uuid4()}.parquet")
    pq.write_table(pa.table({"file_path": [task.file.file_path], "pos": [place]}), path)
    file = manifest.DataFile.from_args(
        content=manifest.DataFileContent.POSITION_DELETES,
        file_path=str(path),
        file_format=manifest.FileFormat.PARQUET,
        partition=Record(),
        record_count=1,
        file_size_in_bytes=path.stat().st_size,
    )
    file.spec_id = 0
    manifest.ManifestWriterV2.content = lambda _: manifest.ManifestContent.DELETES
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(file)


if sys.argv[1] == "read":
    adapt_pyiceberg()
    rows = StaticTable.from_metadata(sys.argv[2]).scan().to_arrow().to_pylist()
    print(*sorted(",".join(map(str, row.values())) for row in rows))
else:
    action, location, metadata, numbers = *sys.argv[1:4], [int(word) for word in sys.argv[4:]]
    data = pa.table({"id": numbers, "name": [f"v{n}" for n in numbers]})
    table = open_table(location, metadata, data.schema)
    if action == "append":
        table.append(data)
    elif action == "delete":
        delete(table, location, numbers[0])
    else:
        for old, new in (("id", "other"), ("name", "id"), ("other", "name")):
            table.update_schema().rename_column(old, new).commit()
    path = pathlib.Path(f"{location}/metadata/{uuid.uuid4()}.metadata.json")
    path.write_text(table.metadata.model_dump_json())
    print(path)
