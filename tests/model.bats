load helper
load account

# A longer run has no time limit.
[[ -z ${SEEDS:-} ]] || unset BATS_TEST_TIMEOUT

@test "streams, time travel and CHANGES agree with a reference that copies every version" {
  python3 "$ROOT/tests/model/streams.py" "$MNT" 1 "${SEEDS:-12}"
}

@test "random queries give the rows that DuckDB gives" {
  "$ROOT/build/tools/bin/python" "$ROOT/tests/model/differential.py" "$MNT" 1 "${SEEDS:-12}"
}

@test "DML and queries on tables large enough for indexes, batches and spills give the rows that DuckDB gives" {
  tools_python "$ROOT/tests/model/differential.py" "$MNT" 1 "$((${SEEDS:-12} / 12))" 20000
}

@test "optimised plans give the rows of plain ones and of DuckDB, also when they spill" {
  tools_python "$ROOT/tests/model/optimizer.py" "$MNT" 1 "${SEEDS:-12}"
}

@test "optimised plans of large, skewed tables give the rows of DuckDB" {
  tools_python "$ROOT/tests/model/optimizer.py" "$MNT" 1 "$((${SEEDS:-12} / 12))" 3000
}

@test "segments, vectors, threads and spills give the rows of a plan as it is written" {
  python3 "$ROOT/tests/model/executor.py" "$MNT" 1 "$((${SEEDS:-12} / 12))"
}

@test "clones that share rows agree with copies" {
  python3 "$ROOT/tests/model/clones.py" "$MNT" 1 "$((${SEEDS:-12} / 6))"
  "$FIRNFS" check "$STORE"
}

@test "transactions that overlap give the result of the order of their commits" {
  python3 "$ROOT/tests/model/transactions.py" "$MNT" 1 "${SEEDS:-12}"
}

@test "dynamic tables and streams on views agree with their queries" {
  python3 "$ROOT/tests/model/dynamic.py" "$MNT" 1 "$((${SEEDS:-12} * 8))" "$FIRNFS" check "$STORE"
}

@test "functions take extreme arguments, or refuse them, alike from constants and from columns" {
  python3 "$ROOT/tests/model/extremes.py" "$MNT" 1 "$((${SEEDS:-12} * 2))"
}

@test "users of a random account learn and do only what a plain model of the grants allows" {
  if ((EUID == 0)); then serve_mount allow_other; else serve_mount; fi
  python3 "$ROOT/tests/model/access.py" "$MNT" "$URL" 1 "$((${SEEDS:-12} / 3))"
}

# With segments this small, a few rows reach compaction, indexes, and undo blocks of both kinds.
@test "the models of streams, transactions and dynamic tables hold with tiny segments" {
  remount clock=manual,segment_rows=4
  python3 "$ROOT/tests/model/streams.py" "$MNT" 101 "$((${SEEDS:-12} / 2))"
  python3 "$ROOT/tests/model/transactions.py" "$MNT" 101 "$((${SEEDS:-12} / 2))"
  python3 "$ROOT/tests/model/dynamic.py" "$MNT" 1001 "$((${SEEDS:-12} * 2))" "$FIRNFS" check "$STORE"
}

@test "tables agree with lists of rows through bulk changes, open transactions, new columns, clones and expiry" {
  for rows in 4 256; do
    remount clock=manual,sync=normal,segment_rows=$rows
    python3 "$ROOT/tests/model/storage.py" "$MNT" "$rows" "$((${SEEDS:-12} / 3))" "$rows"
    "$FIRNFS" check "$STORE"
  done
}
