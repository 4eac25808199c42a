#!/usr/bin/env bash
# Keeps a table equal to PostgreSQL's table of the same name, until it is stopped. Run it again to go on.
# Usage: mirror.sh MOUNTPOINT TABLE [OPTION OF pg_recvlogical...]. PGDATABASE and the other PG variables name the server.
set -euo pipefail
table=$2 slot=firnfs_$2 feed=$1/tables/$2/feeds/postgres
shift 2

# Values are printed in the forms that firnfs reads, and with all their digits, whatever the server's settings are.
export PGOPTIONS="${PGOPTIONS:-} -c datestyle=ISO -c bytea_output=hex -c extra_float_digits=3 -c row_security=off"
export PGCLIENTENCODING=UTF8

run() { psql -XAtq -v ON_ERROR_STOP=1 -v table="$table" -v slot="$slot" "$@"; }
fail() { echo "mirror.sh: $*" >&2 && exit 1; }

# Of any other table, wal2json leaves changes out, or sends them without their key.
can_be_followed() {
  run <<'SQL'
SELECT relkind = 'r' AND relpersistence = 'p' AND (relreplident = 'f' OR indimmediate AND (relreplident = 'd' OR indisreplident))
FROM pg_class JOIN pg_index ON indrelid = oid AND indisprimary
WHERE oid = format('public.%I', :'table')::regclass
SQL
}

# Makes the slot, and prints the table as it is at the slot's start: one transaction, spelt as wal2json would spell it.
copy() {
  run --dbname "dbname='$PGDATABASE' replication=database" <<'SQL'
BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ;
CREATE_REPLICATION_SLOT :"slot" LOGICAL wal2json USE_SNAPSHOT \gset
SELECT '{"action":"B"}';
SELECT '{"action":"T"}';
SELECT format($$COPY (SELECT json_build_object('action', 'I', 'columns', ARRAY[%s]) FROM ONLY public.%I)
                TO STDOUT (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')$$,
              string_agg(format($$json_build_object('name', %1$L, 'type', %2$L, 'value',
                                  CASE WHEN num_nonnulls(%1$I) = 1 THEN concat(%1$I) END)$$,
                                attname, CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod)
                                                      ELSE format_type(atttypid, atttypmod) END), ', ' ORDER BY attnum),
              :'table')
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid = format('public.%I', :'table')::regclass AND attnum > 0 AND NOT attisdropped \gexec
COMMIT;
SELECT '{"action":"C"}';
SQL
}

[[ $(can_be_followed) == t ]] ||
  fail "$table must be an ordinary, logged table with a primary key, and with that or FULL as its replica identity"

if [[ ! -d $feed ]]; then
  [[ -z $(run <<<"SELECT 1 FROM pg_replication_slots WHERE slot_name = :'slot'") ]] ||
    fail "the slot $slot exists; if no other mirror uses it, drop it with pg_recvlogical --drop-slot"
  mkdir "$feed"
fi

# The copy commits whole or not at all. Until it has, a slot can only be left from an attempt that failed.
lines=$(cat "$feed/lines")
if ((lines == 0)); then
  run >/dev/null <<<"SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = :'slot'"
  copy | cat >"$feed/apply.jsonl"
fi

exec pg_recvlogical --dbname "$PGDATABASE" --slot "$slot" --start --no-loop --file "$feed/apply.jsonl" \
  -o format-version=2 -o include-lsn=1 -o include-domain-data-type=1 -o add-tables="public.$table" "$@"
