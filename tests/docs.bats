# Runs the examples of the README and of docs/.
load helper

on_path() { PATH=$(dirname "$FIRNFS"):$PATH; }

# transcript FILE: runs the "$ " lines of its console blocks in $TMP, and compares what they print with the rest.
# A command that is meant to fail says so itself, with ||.
transcript() {
  local work
  work=$(mktemp -d "$TMP/example.XXXX")
  awk '/^```/ { on = /console/; next } on' "$1" >"$work/block"
  sed -n 's/^[$>] //p' "$work/block" >"$work/script"
  [ -s "$work/script" ]
  (cd "$work" && bash -e -o pipefail script >printed 2>&1 3>&-) || { echo "$1 fails:" && cat "$work/printed" && return 1; }
  diff <(grep -v '^[$>] ' "$work/block") "$work/printed"
}

@test "the README and the manual print what they show" {
  on_path
  mapfile -t pages < <(grep -l '^```console' "$ROOT/README.md" "$ROOT"/docs/*.md)
  ((${#pages[@]}))
  for page in "${pages[@]}"; do transcript "$page"; done
}

@test "the list of functions is the function table's" {
  diff functions.md "$ROOT/docs/functions.md"
}

@test "the package, unpacked elsewhere, runs the README's example and a user's bats test" {
  dpkg-deb -x "$ROOT/$("$ROOT/run" package)" "$TMP/root"
  PATH=$TMP/root/usr/bin:$PATH
  transcript "$ROOT/README.md"
  FIRNFS=firnfs FIRNFS_HELPER=$TMP/root/usr/share/firnfs/firnfs.bash bats "$TMP/root/usr/share/doc/firnfs/examples/pipeline.bats" 3>&-
  "$TMP/root/usr/sbin/mount.fuse.firnfs" --version
  ls "$TMP"/root/usr/{lib/systemd/system/firnfs@.service,share/man/man1/firnfs.1.gz,share/bash-completion/completions/firnfs}
}

@test "the demo ends with equal tables, with a mount and without" {
  on_path
  for demo in packages served; do
    # The pipe ends only when all that the demo started has ended.
    bash "$ROOT/docs/examples/$demo.sh" 3>&- | cat >"$TMP/printed"
    is "$(tail -n 1 "$TMP/printed")" 'The tables are equal.'
  done
}

@test "daily snapshots become a change log" {
  on_path
  printf 'id,name,plan\n1,north,free\n2,south,free\n' >"$TMP/monday.csv"
  printf 'id,name,plan\n2,south,paid\n3,east,free\n' >"$TMP/tuesday.csv"
  is "$("$ROOT/docs/examples/snapshots.sh" "$MNT" "$TMP"/{monday,tuesday,tuesday}.csv | body -)" \
    '1,north,free,joined 2,south,free,joined 1,north,free,left 2,south,paid,changed 3,east,free,joined'
}

@test "a receiver that crashes and resumes gets every change once" {
  source_and_copy
  mkdir "$TMP/got"
  ship() { "$ROOT/docs/examples/ship.sh" streams/s "$TMP/state" bash -c "cat > '$TMP/got/'\$0; $1"; }
  echo 1,a >>tables/src/rows.csv
  fails ship 'kill -9 $$'
  echo 2,b >>tables/src/rows.csv
  ship true && ship true && ship true
  is "$(cat "$TMP"/got/* | grep INSERT | cut -d, -f1 | sort | paste -sd' ')" '1 2'
  changes s ''
}
