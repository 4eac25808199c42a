# Helpers for testing a pipeline with bats. Installed as share/firnfs/firnfs.bash.
#
#   load /usr/share/firnfs/firnfs.bash
#   setup() { firnfs_mount; }
#   teardown() { firnfs_unmount; }

FIRNFS=${FIRNFS:-firnfs}

# firnfs_mount [OPTIONS]: mounts this test's store, by default on the manual clock, and enters it. Sets STORE and MNT.
firnfs_mount() {
  STORE=${STORE:-$BATS_TEST_TMPDIR/store} MNT=$BATS_TEST_TMPDIR/mnt
  mkdir -p "$MNT"
  "$FIRNFS" -o "${1:-clock=manual}" "$STORE" "$MNT" 3>&- && cd "$MNT" || return
}

firnfs_unmount() {
  cd "$BATS_TEST_TMPDIR" && "$FIRNFS" unmount "$MNT"
}

# firnfs_sql [SQL]: runs SQL, or stdin, and shows the reason if it fails.
firnfs_sql() {
  if (($#)); then
    firnfs_sql <<<"$1"
  else
    cat >"$MNT/sql" || { cat "$MNT/error" >&2 && false; }
  fi
}

# firnfs_rows QUERY: prints the query's rows as CSV, without the header.
firnfs_rows() {
  firnfs_sql "$1" && tail -n +2 "$MNT/result.csv"
}
