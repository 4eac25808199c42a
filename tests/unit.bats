# Runs the groups of unit/, which need no mount.
unit() { "${FIRNFS_UNIT:-$BATS_TEST_DIRNAME/../build/release/tests/units}" "$1"; }

@test "unit: decimals" { unit decimal; }
@test "unit: the calendar and time zones" { unit time; }
@test "unit: JSON" { unit json; }
@test "unit: equal and identical values" { unit equality; }
@test "unit: the external sort" { unit sorter; }
@test "unit: turnstiles" { unit turnstile; }
@test "unit: vectors" { unit vectors; }
@test "unit: packed vectors" { unit packing; }
@test "unit: the write-ahead log" { unit log; }
@test "unit: the lexer" { unit lexer; }
@test "unit: plans and deltas" { unit plan; }
@test "unit: the client API" { unit client; }
