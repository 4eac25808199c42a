#!/usr/bin/env bash
# Daily snapshots into a change log. Usage: snapshots.sh MOUNTPOINT FILE...
# Each file is the whole table on one day, with the header id,name,plan. Save a download before copying it in:
# a producer that fails halfway still ends its file, and the missing rows would count as deleted.
set -euo pipefail
mount=$1
shift

firnfs sql "$mount" >/dev/null <<'SQL'
CREATE TABLE IF NOT EXISTS customers (id INT PRIMARY KEY, name VARCHAR, plan VARCHAR);
CREATE TABLE IF NOT EXISTS customer_log (id INT, name VARCHAR, plan VARCHAR, change VARCHAR);
CREATE STREAM IF NOT EXISTS customer_changes ON TABLE customers;
SQL

for snapshot; do
  cp "$snapshot" "$mount/tables/customers/rows.csv"
  cat >"$mount/streams/customer_changes/consume" <<'SQL'
INSERT INTO customer_log
SELECT id, name, plan, CASE WHEN METADATA$ISUPDATE THEN 'changed' WHEN METADATA$ACTION = 'INSERT' THEN 'joined' ELSE 'left' END
FROM customer_changes WHERE METADATA$ACTION = 'INSERT' OR NOT METADATA$ISUPDATE;
SQL
done
cat "$mount/tables/customer_log/rows.csv"
