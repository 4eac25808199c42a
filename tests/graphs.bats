load helper

# log NAME: a statement that notes that a task ran.
log() { echo "INSERT INTO ran VALUES (${2:-"'$1'"})"; }
ran() { is "$(tail -n +2 tables/ran/rows.csv | sort | paste -sd' ')" "$1"; }
graph() { sql "CREATE TABLE ran (what VARCHAR); $1"; echo 'resume all' >tasks/root/ctl; }

@test "a child needs all its resumed parents, and gets values, config and runtime information" {
  graph "CREATE TASK root CONFIG = '{\"env\": {\"name\": \"dev\", \"n\": 1}}' AS CALL SYSTEM\$SET_RETURN_VALUE('go');
         CREATE TASK a AFTER root WHEN SYSTEM\$GET_PREDECESSOR_RETURN_VALUE('ROOT') = 'go' AS $(log a "SYSTEM\$GET_TASK_GRAPH_CONFIG('env.name') || SYSTEM\$GET_TASK_GRAPH_CONFIG('env.n')");
         CREATE TASK off AFTER root AS $(log off); CREATE TASK never AFTER off AS $(log never);
         CREATE TASK c AFTER a, off AS $(log c "SYSTEM\$TASK_RUNTIME_INFO('CURRENT_TASK_NAME')");"
  sql "ALTER TASK off SUSPEND; EXECUTE TASK root USING CONFIG = '{\"env\": {\"name\": \"prod\"}}';"
  echo settle >ctl
  ran 'MAIN.PUBLIC.C prod1'
  query "SELECT name FROM TABLE(INFORMATION_SCHEMA.TASK_DEPENDENTS(TASK_NAME => 'off', RECURSIVE => FALSE)) ORDER BY 1;" 'C NEVER OFF'
  grep -q 'A \[started, SUCCEEDED\]' tasks/c/graph
  grep -q 'label="RAN\\ntable"' tasks/root/graph.dot
}

@test "a task reads the return value of any ancestor, and of no other" {
  graph "CREATE TASK root AS CALL SYSTEM\$SET_RETURN_VALUE('acorn'); CREATE TASK middle AFTER root AS SELECT 1;
         CREATE TASK aunt AFTER root AS CALL SYSTEM\$SET_RETURN_VALUE('leaf');
         CREATE TASK low AFTER middle AS $(log low "SYSTEM\$GET_PREDECESSOR_RETURN_VALUE('ROOT')");
         CREATE TASK nosy AFTER low AS $(log nosy "SYSTEM\$GET_PREDECESSOR_RETURN_VALUE('AUNT')");"
  rejected tasks/root/ctl execute 'no such predecessor'
  ran acorn
}

@test "automatic retries resume at the failed task, and the last failure notifies" {
  sql "CREATE NOTIFICATION INTEGRATION ops TYPE = QUEUE; CREATE STREAM alerts ON TABLE outbox;"
  graph "CREATE TASK root TASK_AUTO_RETRY_ATTEMPTS = 2 ERROR_INTEGRATION = ops AS $(log root); CREATE TASK b AFTER root AS SELECT 1 / 0;"
  rejected tasks/root/ctl execute 'task B failed'
  ran root
  is "$(states b)" 'FAILED FAILED FAILED'
  query 'SELECT attempt_number, first_error_task_name, scheduled_from FROM TABLE(INFORMATION_SCHEMA.COMPLETE_TASK_GRAPHS(RESULT_LIMIT => 1));' '3,B,AUTOMATIC RETRY'
  query 'SELECT kind, PARSE_JSON(body):state::STRING FROM alerts;' USER_TASK_FAILED,FAILED
}

@test "a WHEN can branch on how predecessors ended" {
  graph "CREATE TASK root AS SELECT 1; CREATE TASK bad AFTER root AS SELECT 1 / 0; CREATE TASK next AFTER bad AS $(log next);
         CREATE TASK rescue AFTER bad WHEN SYSTEM\$PREDECESSORS_STATE('ALL_FAILED') AS $(log rescue);"
  fails tee tasks/root/ctl <<<execute
  ran rescue
  is "$(states next)" SKIPPED
}

@test "siblings run at once, up to their warehouse's limit, and cancel stops them" {
  graph "CREATE WAREHOUSE two MAX_CONCURRENCY_LEVEL = 2; CREATE TASK root AS SELECT 1; CREATE TASK fin FINALIZE = root AS $(log fin);
         $(printf 'CREATE TASK %s WAREHOUSE = two AFTER root AS CALL SYSTEM$WAIT(100);' a b c)"
  echo 'execute nowait' >tasks/root/ctl
  eventually query "SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY()) WHERE state = 'EXECUTING';" 2
  query 'SELECT state FROM TABLE(INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS());' EXECUTING
  echo cancel >tasks/root/ctl
  echo settle >ctl
  is "$(states a) $(states b) $(states c)" 'CANCELLED CANCELLED CANCELLED'
  ran fin
}

@test "the overlap policy lets a root start again while its children run" {
  graph "CREATE TASK root OVERLAP_POLICY = ALLOW_CHILD_OVERLAP AS $(log root); CREATE TASK child AFTER root AS CALL SYSTEM\$WAIT(100);"
  sql 'EXECUTE TASK root; EXECUTE TASK root;'
  eventually query "SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY()) WHERE state = 'EXECUTING' AND name = 'CHILD';" 2
  ran 'root root'
}

@test "a graph changes only while its root is suspended, and keeps its rules" {
  graph 'CREATE TASK root AS SELECT 1; CREATE TASK a AFTER root AS SELECT 1; CREATE TASK b AFTER a AS SELECT 1;'
  rejected sql 'DROP TASK a;' suspend
  echo suspend >tasks/root/ctl
  rejected sql 'ALTER TASK root ADD AFTER b;' cycle
  rejected sql 'CREATE SCHEMA other; CREATE TASK x AFTER public.root AS SELECT 1;' 'one schema'
  rejected sql 'EXECUTE TASK a;' 'not a root'
  sql "ALTER TASK b REMOVE AFTER a; CREATE OR ALTER TASK a AFTER root AS $(log new);"
  is "$(cat tasks/b/state)" suspended
  echo execute >tasks/root/ctl
  ran new
}


@test "a task knows its own name and its relatives' states, and a graph is resumed and cancelled from SQL" {
  sql <<'SQL'
CREATE TABLE seen (v VARCHAR); CREATE TASK root AS INSERT INTO seen VALUES (SYSTEM$CURRENT_USER_TASK_NAME());
CREATE TASK child AFTER root WHEN SYSTEM$TASK_COMPLETION_STATE('ROOT') = 'SUCCEEDED' AS SELECT SYSTEM$WAIT(1000);
SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('child'); EXECUTE TASK root;
SQL
  eventually grep -q EXECUTING tasks/child/history.csv
  sql "SELECT SYSTEM\$USER_TASK_CANCEL_ONGOING_EXECUTIONS('root');"
  echo settle >ctl
  rows seen MAIN.PUBLIC.ROOT
  is "$(states child)" CANCELLED
}

@test "an email goes to the outbox" {
  sql "CREATE NOTIFICATION INTEGRATION mail TYPE = EMAIL ENABLED = TRUE; CALL SYSTEM\$SEND_EMAIL('mail', 'ops@example.com', 'Late', 'The load is late.');"
  grep 'ops@example.com.*Late.*The load is late' outbox.csv
}

@test "only a call makes a WHEN branch, and not its name in a comment or a string" {
  graph "CREATE TASK root AS SELECT 1 / 0;
         CREATE TASK a AFTER root WHEN 1 = 1 /* SYSTEM\$PREDECESSORS_STATE */ AND TRUE AS $(log a);
         CREATE TASK b AFTER root WHEN 'SYSTEM\$TASK_COMPLETION_STATE' <> '' AS $(log b);"
  fails tee tasks/root/ctl <<<execute
  ran ''
  is "$(states a)$(states b)" ''
}

# A graph in which `a` fails until z.n is set, `b` runs whatever `a` did, and `c` fails along with `a`.
branches() {
  graph "CREATE TABLE z AS SELECT 0 n; CREATE TASK root ${1:-} AS $(log root);
         CREATE TASK a AFTER root AS INSERT INTO ran SELECT 'a' FROM z WHERE 1 / n > 0;
         CREATE TASK b AFTER a WHEN SYSTEM\$PREDECESSORS_STATE('ALL_DONE') AS $(log b);
         CREATE TASK c AFTER b AS INSERT INTO ran SELECT 'c' || (SELECT COUNT(*) FROM ran) FROM z WHERE 1 / n > 0;
         CREATE TASK idle AFTER root WHEN FALSE AS SELECT 1; CREATE TASK off AFTER a AS SELECT 1;
         CREATE TASK aside AFTER root, off AS $(log aside);"
  sql 'ALTER TASK off SUSPEND;'
}

@test "a retry starts at the earliest failure, and judges again only what is beneath it" {
  branches
  fails tee tasks/root/ctl <<<execute
  fails tee tasks/root/ctl <<<retry
  sql 'UPDATE z SET n = 1;'
  remount
  echo retry >tasks/root/ctl
  ran 'a aside b b b c6 root'
  is "$(states idle)" SKIPPED
}

@test "an automatic retry also judges again what is beneath the failure" {
  branches 'TASK_AUTO_RETRY_ATTEMPTS = 1'
  fails tee tasks/root/ctl <<<execute
  ran 'aside b b root'
}

@test "branching leaves out a suspended predecessor, and all of a graph whose root was skipped" {
  graph "CREATE TASK root AS SELECT 1; CREATE TASK bad AFTER root AS SELECT 1 / 0; CREATE TASK off AFTER root AS SELECT 1;
         CREATE TASK rescue AFTER bad, off WHEN SYSTEM\$PREDECESSORS_STATE('ALL_FAILED') AS $(log rescue);
         CREATE TASK always AFTER root WHEN SYSTEM\$PREDECESSORS_STATE('ALL_DONE') AS $(log always);"
  sql 'ALTER TASK off SUSPEND;'
  fails tee tasks/root/ctl <<<execute
  ran 'always rescue'
  sql 'ALTER TASK root SUSPEND; ALTER TASK root MODIFY WHEN FALSE;'
  echo execute >tasks/root/ctl
  ran 'always rescue'
}
