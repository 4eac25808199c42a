# Tests a month of a pipeline on the manual clock. Run it with `bats pipeline.bats`.
load "${FIRNFS_HELPER:-/usr/share/firnfs/firnfs.bash}"

setup() {
  firnfs_mount
  echo 'set-clock 2030-01-01T00:00:00Z' >ctl
  firnfs_sql <<'SQL'
CREATE TABLE orders (amount NUMBER(10,2));
CREATE TABLE daily (day DATE, total NUMBER(12,2));
CREATE STREAM new_orders ON TABLE orders APPEND_ONLY = TRUE;
CREATE TASK close_day SCHEDULE = 'USING CRON 0 23 * * * UTC' WHEN SYSTEM$STREAM_HAS_DATA('new_orders')
  AS INSERT INTO daily SELECT CURRENT_DATE, SUM(amount) FROM new_orders;
ALTER TASK close_day RESUME;
SQL
}

teardown() { firnfs_unmount; }

@test "each order is counted once, on its day" {
  printf '1.50\n2.25\n' >>tables/orders/rows.csv
  echo 'advance 10 days' >ctl
  echo 4.00 >>tables/orders/rows.csv
  echo 'advance 20 days' >ctl
  [ "$(firnfs_rows 'SELECT * FROM daily')" = $'2030-01-01,3.75\n2030-01-11,4.00' ]
}
