"""PyIceberg as another engine. Usage: iceberg.py read METADATA | append LOCATION METADATA ID..."""

import pathlib
import sys

import pyarrow as pa
from pyiceberg.table import StaticTable

sys.path.insert(0, str(pathlib.Path(__file__).parents[2] / "engine/script/runtimes"))
from arrow import open_table  # noqa: E402

if sys.argv[1] == "read":
    rows = StaticTable.from_metadata(sys.argv[2]).scan().to_arrow().to_pylist()
    print(*sorted(",".join(map(str, row.values())) for row in rows))
else:
    location, metadata, ids = sys.argv[2], sys.argv[3], [int(word) for word in sys.argv[4:]]
    data = pa.table({"id": ids, "name": [f"v{n}" for n in ids]})
    table = open_table(location, metadata, data.schema)
    table.append(data)
    path = pathlib.Path(f"{location}/metadata/{ids[-1]:05}.metadata.json")
    path.write_text(table.metadata.model_dump_json())
    print(path)
