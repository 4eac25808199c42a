# What a script can rely on: its exit statuses, its own results, and files that act as its programs expect.
load helper

@test "a draft that is renamed to upsert.* or apply.* is loaded as that, and a bad one is kept" {
  source_and_copy
  printf '1,a\n2,b\n' >>tables/src/rows.csv
  cp streams/s/changes.jsonl tables/copy/apply.tmp
  mv tables/copy/apply.tmp tables/copy/apply.jsonl
  rows copy '1,a 2,b'
  tools_python -c "import duckdb; duckdb.sql(\"COPY (FROM (VALUES (2, 'B'), (3, 'c')) t(id, v)) TO 'tables/copy/upsert.csv'\")"
  rows copy '1,a 2,B 3,c'
  : >tables/copy/empty.tmp
  mv tables/copy/empty.tmp tables/copy/upsert.csv
  printf '4,d\nx,e\n' >tables/copy/bad.tmp
  fails mv tables/copy/bad.tmp tables/copy/upsert.csv
  error_has 'line 2'
  rows copy '1,a 2,B 3,c'
  is "$(echo tables/copy/*tmp*)" tables/copy/bad.tmp
}

@test "a staged file can be mapped, and what is written through the map is kept" {
  sql 'CREATE STAGE inbox;'
  seq 100000 >stages/inbox/n.txt
  tools_python - <<'PY'
import ctypes, mmap, os
import pyarrow, pyarrow.parquet

# With no fstat() first, the kernel knows only the size that the lookup gave it.
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
file = os.open("stages/inbox/n.txt", os.O_RDONLY)
address = libc.mmap(None, ctypes.c_size_t(4), mmap.PROT_READ, mmap.MAP_SHARED, file, ctypes.c_long(0))
assert ctypes.string_at(address, 4) == b"1\n2\n"

table = pyarrow.table({"n": range(100000)})
pyarrow.parquet.write_table(table, "stages/inbox/n.parquet")
assert pyarrow.parquet.read_table(pyarrow.memory_map("stages/inbox/n.parquet")) == table

with open("stages/inbox/n.txt", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    mapped[:1] = b"7"
PY
  query 'SELECT SUM($1::INT) FROM @inbox/n.txt;' 5000050006
}

@test "a staged file that is open twice shows one what the other has written" {
  sql 'CREATE STAGE inbox;'
  echo old >stages/inbox/a
  python3 - <<'PY'
import os
first, second = (os.open("stages/inbox/a", os.O_RDWR) for _ in range(2))
assert os.pread(first, 9, 0) == b"old\n"
os.pwrite(second, b"newer\n", 0)
assert os.pread(first, 9, 0) == b"newer\n"
PY
}
