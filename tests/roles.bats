load helper

other() { setpriv --reuid=nobody --regid=nogroup --clear-groups bash -c "$1"; }
usable() { sql "CREATE ROLE $1; GRANT USAGE ON DATABASE main TO ROLE $1; GRANT USAGE, CREATE TASK, CREATE PROCEDURE ON SCHEMA public TO ROLE $1;"; }

@test "a role has only what it is granted, directly or through other roles" {
  source_and_copy
  sql 'GRANT USAGE ON WAREHOUSE never_created TO ROLE public;'
  usable reader
  rejected sql 'USE ROLE reader; SELECT * FROM src;' 'role READER needs SELECT on table MAIN.PUBLIC.SRC'
  sql 'CREATE ROLE base; GRANT SELECT ON ALL TABLES IN SCHEMA public TO base; GRANT ROLE base TO ROLE reader;
       GRANT INSERT ON FUTURE TABLES IN DATABASE main TO base; CREATE TABLE later (n INT);'
  sql 'USE ROLE reader; INSERT INTO later SELECT id FROM src;'
  rejected sql 'USE ROLE reader; DELETE FROM src;' 'needs DELETE'
  rejected sql 'USE ROLE reader; DROP TABLE src;' 'needs OWNERSHIP'
  rejected sql 'USE ROLE reader; GRANT DELETE ON TABLE src TO reader;' 'MANAGE GRANTS'
  rejected sql 'GRANT ROLE reader TO ROLE base;' cycle
  query 'REVOKE SELECT ON TABLE copy FROM base; SHOW GRANTS TO ROLE base; SELECT "privilege", "name" FROM TABLE(RESULT_SCAN(-1));' \
    'SELECT,MAIN.PUBLIC.SRC INSERT,MAIN.PUBLIC.LATER'
}

@test "tasks and procedures run as their owners" {
  source_and_copy
  usable etl
  sql "CREATE PROCEDURE add_row() RETURNS INT AS BEGIN INSERT INTO src VALUES (1, CURRENT_ROLE()); END; GRANT USAGE ON PROCEDURE add_row() TO etl;
       USE ROLE etl; CREATE TASK k WAREHOUSE = w AS CALL add_row(); CREATE TASK direct WAREHOUSE = w AS DELETE FROM src;"
  rejected tasks/k/ctl execute 'needs EXECUTE TASK'
  sql 'GRANT EXECUTE TASK ON ACCOUNT TO ROLE etl;'
  echo execute >tasks/k/ctl
  rejected tasks/direct/ctl execute 'role ETL needs'
  rows src 1,ACCOUNTADMIN
}

@test "another Unix user gets only their roles, and their own sessions and errors" {
  ((EUID == 0)) || skip 'needs root, to act as another user'
  remount clock=manual,allow_other
  source_and_copy
  usable guest
  mkdir sessions/mine
  rejected sql 'SELECT secret;' SECRET
  is "$(other 'ls tables; ls sessions; cat error log result.csv')" ''
  sql 'GRANT SELECT ON TABLE src TO guest; GRANT ROLE guest TO USER nobody;'
  is "$(other 'ls tables; cat tables/src/rows.csv')" $'src\nID,V'
  fails other 'echo 1,a >> tables/src/rows.csv'
  fails other 'echo "advance 1 day" > ctl'
  fails other 'echo "USE ROLE accountadmin;" > sql'
  fails other "echo \"CREATE PROCEDURE p() RETURNS INT LANGUAGE SHELL AS 'id';\" > sql"
  other 'grep -q "only the user who mounted" error'
  is "$(cat error)" ''
}

@test "a feed follows its table's privileges" {
  ((EUID == 0)) || skip 'needs root, to act as another user'
  local feed=tables/src/feeds/log
  remount clock=manual,allow_other
  source_and_copy
  usable guest
  mkdir $feed && echo secret,a >>$feed/rows.csv
  sql 'GRANT ROLE guest TO USER nobody;'
  fails other "cat $feed/lines"
  is "$(other 'cat status.json metrics' | grep -c '"log"\|secret\|feed=')" 0
  sql 'GRANT INSERT ON TABLE src TO guest;'
  other "echo 1,a >> $feed/rows.csv && mkdir ${feed}2"
  fails other "cat $feed/rejected.jsonl"
  fails other "echo '{\"op\":\"d\",\"before\":{\"id\":1}}' >> $feed/apply.jsonl"
  fails tee $feed/apply.jsonl <<<'{"op":"d","before":{"id":"secret"}}'
  is "$(other "cat $feed/error $feed/status status.json log" 2>&1 | grep -c secret)" 0
  sql 'REVOKE INSERT ON TABLE src FROM guest; GRANT SELECT ON TABLE src TO guest;'
  other "grep -q secret $feed/rejected.jsonl && grep -q secret $feed/status"
  fails other "echo 2,b >> $feed/rows.csv"
  fails other "rmdir $feed"
  rows src 1,a
}
