#!/usr/bin/env bash
# The pipeline of packages.sh, with a server in the place of the mount. `./run demo` runs this where there is no FUSE.
set -euo pipefail
work=$(mktemp -d)
server=
trap '[[ $server ]] && kill "$server" && wait "$server"; cd / && rm -rf "$work"' EXIT
cd "$work"

step() { printf '\n# %s\n' "$1"; }
show() { printf '$ %s\n' "$1" && eval "$1"; }
sql() { printf '> %s\n' "$1" && firnfs sql --format table demo.firn "$1"; }

step 'Serve a new store. A Snowflake driver can connect with what connection.json says.'
show 'firnfs serve demo.firn &'
server=$! # kept now, because each <(…) below changes $! too
until [[ -e demo.firn/connection.json ]]; do kill -0 "$server" && sleep 0.05; done

step 'Define two tables, a stream and a task.'
sql "CREATE TABLE packages (name VARCHAR PRIMARY KEY, version VARCHAR, kilobytes INT);
  CREATE TABLE inventory LIKE packages;
  CREATE STREAM changed ON TABLE packages;
  CREATE TASK sync WAREHOUSE = wh WHEN SYSTEM\$STREAM_HAS_DATA('changed') AS
    MERGE INTO inventory i
    USING (SELECT * FROM changed WHERE METADATA\$ACTION = 'INSERT' OR NOT METADATA\$ISUPDATE) c ON i.name = c.name
    WHEN MATCHED AND c.METADATA\$ACTION = 'DELETE' THEN DELETE
    WHEN MATCHED THEN UPDATE SET version = c.version, kilobytes = c.kilobytes
    WHEN NOT MATCHED THEN INSERT VALUES (c.name, c.version, c.kilobytes)"

step 'Load the installed packages, and let the task copy them.'
show "dpkg-query -Wf '\${binary:Package},\${Version},\${Installed-Size}\\n' > packages.csv"
sql "PUT file://packages.csv @%packages; COPY INTO packages; EXECUTE TASK sync; CALL FIRNFS\$CTL('settle')"

step 'Change some. Reading the stream consumes nothing.'
sql "UPDATE packages SET version = version || '+local' WHERE name = 'bash'; DELETE FROM packages WHERE name = 'sed'"
sql "SELECT name, version, METADATA\$ACTION, METADATA\$ISUPDATE FROM changed"

step 'Once it is resumed, the task runs whenever the stream has data.'
sql "ALTER TASK sync RESUME; CALL FIRNFS\$CTL('settle'); SELECT * FROM inventory WHERE name IN ('bash', 'sed')"
show "diff <(firnfs sql demo.firn 'SELECT * FROM packages') <(firnfs sql demo.firn 'SELECT * FROM inventory') && echo The tables are equal."
