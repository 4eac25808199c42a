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
