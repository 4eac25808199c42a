#!/usr/bin/env bash
# Keeps a copy of this machine's package list in step, with a stream and a triggered task. `./run demo` runs this.
set -euo pipefail
work=$(mktemp -d)
trap 'cd "$work" && firnfs unmount mnt; cd / && rm -rf --one-file-system "$work"' EXIT
cd "$work"
mkdir mnt

step() { printf '\n# %s\n' "$1"; }
show() { printf '$ %s\n' "$1" && eval "$1"; }

step 'Mount a new store, and define two tables, a stream and a task.'
show 'firnfs demo.firn mnt'
show "cat > mnt/sql <<'SQL'
CREATE TABLE packages (name VARCHAR PRIMARY KEY, version VARCHAR, kilobytes INT);
CREATE TABLE inventory LIKE packages;
CREATE STREAM changed ON TABLE packages;
CREATE TASK sync WAREHOUSE = wh WHEN SYSTEM\$STREAM_HAS_DATA('changed') AS
  MERGE INTO inventory i
  USING (SELECT * FROM changed WHERE METADATA\$ACTION = 'INSERT' OR NOT METADATA\$ISUPDATE) c ON i.name = c.name
  WHEN MATCHED AND c.METADATA\$ACTION = 'DELETE' THEN DELETE
  WHEN MATCHED THEN UPDATE SET version = c.version, kilobytes = c.kilobytes
  WHEN NOT MATCHED THEN INSERT VALUES (c.name, c.version, c.kilobytes);
SQL"

step 'Load the installed packages, and let the task copy them.'
show "dpkg-query -Wf '\${binary:Package},\${Version},\${Installed-Size}\\n' >> mnt/tables/packages/rows.csv"
show 'echo execute > mnt/tasks/sync/ctl'
show 'cat mnt/tables/inventory/count'

step 'Change some. Reading the stream consumes nothing.'
show "echo \"UPDATE packages SET version = version || '+local' WHERE name = 'bash';\" > mnt/sql"
show "echo \"DELETE FROM packages WHERE name = 'sed';\" > mnt/sql"
show 'echo firnfs,0.1.0,900 >> mnt/tables/packages/rows.csv'
show 'cat mnt/streams/changed/changes.csv'

step 'Once it is resumed, the task runs whenever the stream has data.'
show 'echo resume > mnt/tasks/sync/ctl && echo settle > mnt/ctl'
show 'cat mnt/streams/changed/has_data'
show "firnfs sql --format table mnt \"SELECT * FROM inventory WHERE name IN ('bash', 'sed', 'firnfs')\""
show 'diff mnt/tables/packages/rows.csv mnt/tables/inventory/rows.csv && echo The tables are equal.'
