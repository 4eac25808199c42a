# Snowflake's own drivers, against servers of their own.
load helper

pytest() {
  "$ROOT/tests/drivers/isolated.sh" true || skip 'the drivers run only in a network namespace, and none can be made here'
  "$ROOT/tests/drivers/isolated.sh" "$ROOT/build/drivers/bin/python" -m pytest -q -p no:cacheprovider --tb=short \
    --rootdir "$TMP" --basetemp "$TMP/pytest" "$ROOT/$1" 3>&-
}

@test "the Python connector: types, binds, results and files" { pytest tests/drivers/test_connector.py; }
@test "the Python connector: sessions, users and their limits" { pytest tests/drivers/test_sessions.py; }
@test "the statements that dbt sends" { pytest tests/drivers/test_dbt.py; }
@test "the Node driver" { pytest tests/drivers/test_node.py; }
@test "the guide's example for pytest" { pytest docs/examples/test_pipeline.py; }
