#!/usr/bin/env bash
# Keeps a table equal to PostgreSQL's table of the same name, until it is stopped. Run it again to go on.
# Usage: mirror.sh MOUNTPOINT TABLE [OPTION OF pg_recvlogical...]. PGDATABASE and the other PG variables name the server.
set -euo pipefail
folder=$1/tables/$2 table=$2
slot=(--dbname "$PGDATABASE" --slot "firnfs_$table")
shift 2

# The slot is made before the copy, so no change falls between them. Those that are in both do no harm.
if [[ ! -d $folder/feeds/postgres ]]; then
  pg_recvlogical "${slot[@]}" --create-slot --if-not-exists --plugin wal2json
  psql -Xq -v ON_ERROR_STOP=1 -v table="$table" <<<'COPY :"table" TO STDOUT (FORMAT csv, HEADER)' >"$folder/rows.tmp"
  mv "$folder/rows.tmp" "$folder/rows.csv"
  mkdir "$folder/feeds/postgres"
fi
exec pg_recvlogical "${slot[@]}" --start --no-loop -o format-version=2 -o add-tables="public.$table" \
  --file "$folder/feeds/postgres/apply.jsonl" "$@"
