# Machines that are not as the daemon would like them. These need root.
load helper

setup_file() { if ((EUID)) || ! unshare -m true; then skip 'needs the right to mount'; fi; }

# A killed writer replaces nothing, a redirection is one commit, and a blocked caller can be killed. The arguments
# start each caller.
fails_safe() {
  cd "$MNT"
  source_and_copy
  printf '1,a\n2,b\n' >>tables/src/rows.csv
  fails "$@" bash -c 'exec >tables/src/rows.csv; echo ID,V; echo 1,a; kill -9 $$'
  # Only since Linux 6.15 does anyone but a tracer learn an exit status.
  if sort -CV <<<$'6.15\n'"$(uname -r)"; then fails "$@" bash -c 'exec >tables/src/rows.csv; echo ID,V; exit 1'; fi
  version=$(cat version)
  "$@" bash -c '{ echo 3,c; /bin/echo 4,d; echo 5,e; } >>tables/src/rows.csv'
  eventually rows src '1,a 2,b 3,c 4,d 5,e'
  is "$(cat version)" $((version + 1))
  run timeout -s KILL 0.3 "$@" tee sql <<<'SELECT COUNT(*) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000));'
  eventually error_has cancelled
  "$@" cp tables/src/rows.csv "$TMP/open/saved.csv"
  sed -i s/5,e/5,E/ "$TMP/open/saved.csv"
  "$@" cp "$TMP/open/saved.csv" tables/src/rows.csv
  eventually rows src '1,a 2,b 3,c 4,d 5,E'
}

start() {
  mkdir "$TMP/open"
  "$@" "$FIRNFS" -o clock=manual "$STORE" "$MNT" 3>&-
}

@test "without CAP_SYS_PTRACE, writes fail safe" {
  firnfs_unmount
  start setpriv --bounding-set -sys_ptrace
  fails_safe env
}

@test "with hidepid, writes fail safe" {
  # The daemon gets a /proc of its own, and shares its other mounts.
  firnfs_unmount
  mount --bind "$MNT" "$MNT" && mount --make-shared "$MNT"
  AFTERWARD="umount -l $MNT"
  start unshare -m --propagation unchanged sh -c 'mount --make-private /proc && mount -t proc -o hidepid=2,gid=4242 proc /proc &&
    exec setpriv --bounding-set -sys_ptrace "$@"' -
  fails_safe env
}

@test "with 500 groups, writes fail safe" {
  firnfs_unmount
  start env
  fails_safe setpriv --groups "$(seq -s, 100000000 100000500)"
}

small_disk() {
  firnfs_unmount
  mkdir "$TMP/small"
  mount -t tmpfs -o "size=$1" tmpfs "$TMP/small"
  STORE=$TMP/small/store
  export AFTERWARD="umount -l $TMP/small"
  firnfs_mount
  sql 'CREATE TABLE big (v VARCHAR); CREATE TABLE kept AS SELECT 7 n;'
}

used() { df --output=pcent "$TMP/small" | tr -dc 0-9; }
grow() { head -c 500000 /dev/urandom | base64 -w 200 | cat >>tables/big/rows.csv; }

@test "a dropped table's space comes back on a disk that is over half full" {
  small_disk 40m
  until (($(used) >= 60)); do grow; done
  sql 'DROP TABLE big;'
  echo 'advance 2 days' >ctl
  echo vacuum >ctl
  (($(used) < 25))
}

@test "a store that has filled its disk mounts, reads, and can drop its way out" {
  small_disk 24m
  while grow 2>/dev/null; do :; done
  error_has 'disk is full'
  firnfs_unmount
  cat /dev/zero >"$TMP/small/rest" 2>/dev/null || true
  firnfs_mount clock=manual,ro
  rows kept 7
  remount
  sql 'ALTER TABLE big SET DATA_RETENTION_TIME_IN_DAYS = 0; DROP TABLE big;'
  echo vacuum >ctl
  echo 8 >>tables/kept/rows.csv
  rows kept '7 8'
  (($(used) < 50))
}

@test "a store on read-only media mounts with the options that mount passes" {
  small_disk 24m
  firnfs_unmount
  mount -o remount,ro "$TMP/small"
  fails "$FIRNFS" "$STORE" "$MNT" 3>&-
  ln -s "$FIRNFS" "$TMP/mount.fuse.firnfs"
  "$TMP/mount.fuse.firnfs" "$STORE" "$MNT" -f -o ro,relatime 3>&-
  [ ! -e "$MNT/sql" ]
  "$TMP/mount.fuse.firnfs" "$STORE" "$MNT" -n -o ro,noatime,nodev 3>&-
  cd "$MNT"
  rows kept 7
}

@test "on a disk that fills up, every echo that exits 0 has its row" {
  small_disk 24m
  sql 'CREATE STREAM s ON TABLE kept SHOW_INITIAL_ROWS = TRUE;'
  head -c "$(($(df --output=avail -B1 "$TMP/small" | tail -n 1) - 1500000))" /dev/zero >"$TMP/small/rest"
  row=$(printf %020000d 1)
  for ((rows = 0; rows < 1000; rows++)); do echo "$row" 2>/dev/null >>tables/big/rows.csv || break; done
  error_has 'disk is full'
  ((rows > 20))
  is "$(cat tables/big/count)" "$rows"
  rejected streams/s/consume "INSERT INTO big SELECT REPEAT(n, 900000) FROM s;" 'disk is full'
  "$FIRNFS" status --check "$MNT"
}

@test "a transaction whose changes fill the disk is rolled back whole, and gives their room back" {
  small_disk 24m
  begin large
  echo 'INSERT INTO kept VALUES (8);' >sessions/large/sql
  local more='INSERT INTO big SELECT RANDSTR(1000, RANDOM()) FROM TABLE(GENERATOR(ROWCOUNT => 5000));'
  while echo "$more" 2>/dev/null >sessions/large/sql; do :; done
  error_has 'disk is full' sessions/large
  (($(used) < 25))
  echo 9 >>tables/kept/rows.csv
  fails cp <(echo 'COMMIT;') sessions/large/sql
  error_has 'nothing was committed' sessions/large
  rows kept '7 9'
  rows big ''
}
