# What guards the host and the ways in: private files, buckets, exports, network policies and logins.
load helper
load account

open_to_others() { (cd "$1" && find . -perm /077 | sort | paste -sd' '); }

# from ADDRESS CURL-ARGUMENTS...: the status of a request that comes from that loopback address.
from() { request --interface "$1" -o /dev/null -w '%{http_code}' "${@:2}"; }

# reach ADDRESS [USER:PASSWORD]: the status of a statement from there.
reach() { from "$1" -u "${2:-ann:pw}" --json '{"statement": "SELECT 1"}' "$URL/api/v2/statements"; }

@test "a store is private in any folder, with any umask, and so are its backups and exports" {
  firnfs_unmount
  STORE=$TMP/made
  mkdir -m 777 "$STORE"
  umask 0
  firnfs_mount
  sql "CREATE STAGE s; CREATE TABLE t AS SELECT 1 AS n; COPY INTO @s/out/ FROM t;"
  mkdir stages/s/folder
  echo x >stages/s/folder/f
  "$FIRNFS" backup "$MNT" "$TMP/backup"
  "$FIRNFS" export "$MNT" "$TMP/export"
  is "$(open_to_others "$STORE")$(open_to_others "$TMP/backup")$(open_to_others "$TMP/export")" ''
}

@test "a store that is open to others is closed by a writable mount, and left alone by a read-only one" {
  sql 'CREATE STAGE s;'
  echo x >stages/s/f
  firnfs_unmount
  touch "$TMP/outside"
  chmod 644 "$TMP/outside"
  ln -s "$TMP/outside" "$STORE/link"
  chmod -R go+rX "$STORE"
  firnfs_mount ro
  is "$(stat -c %a "$STORE" "$STORE/firn.db" | paste -sd' ')" '755 644'
  remount clock=manual
  is "$(open_to_others "$STORE") $(stat -c %a "$TMP/outside") $(cat stages/s/f)" './link 644 x'
}

@test "what is unloaded outside the store goes by the umask" {
  umask 022
  remount clock=manual
  sql "COPY INTO 'file://$TMP/out/' FROM (SELECT 1);"
  is "$(stat -c %a "$TMP/out" "$TMP"/out/* | paste -sd' ')" '755 644'
}

@test "a network policy blocks before it allows, and a user's takes the place of the account's" {
  account
  sql "CREATE NETWORK POLICY office ALLOWED_IP_LIST = ('127.0.0.0/29') BLOCKED_IP_LIST = ('127.0.0.3');
       CREATE NETWORK POLICY not_two BLOCKED_IP_LIST = ('127.0.0.2');
       CREATE NETWORK POLICY empty;
       ALTER ACCOUNT SET NETWORK_POLICY = office;
       ALTER USER dan SET NETWORK_POLICY = 'not_two';
       ALTER USER hal SET NETWORK_POLICY = empty;"
  is "$(reach 127.0.0.2) $(reach 127.0.0.3) $(reach 127.0.0.8)" '200 403 403'
  is "$(reach 127.0.0.2 dan:pw) $(reach 127.0.0.8 dan:pw) $(reach 127.0.0.1 hal:pw)" '403 200 403'
  is "$(reach 127.0.0.8 ann:wrong)" 403
  sql 'ALTER ACCOUNT UNSET NETWORK_POLICY;'
  is "$(reach 127.0.0.8)" 200
}

@test "a network policy holds for logins, live tokens, chunks, metrics and the owner's password" {
  account
  token=$(sign_in ann)
  chunk=$(request -H "Authorization: Snowflake Token=\"$token\"" "$URL/queries/v1/query-request?requestId=1" \
    --json '{"sqlText": "SELECT REPEAT(UUID_STRING(), 50) FROM TABLE(GENERATOR(ROWCOUNT => 200))"}' |
    jq -er '.data.chunks[0].url')
  password=$(jq -r .password "$STORE/connection.json")
  sql "CREATE NETWORK POLICY office ALLOWED_IP_LIST = ('127.0.0.2'); ALTER ACCOUNT SET NETWORK_POLICY = office;"
  fails sign_in ann
  [[ $(in_session "$token" 'SELECT 1') == 'refused: IP 127.0.0.1 is not allowed'* ]]
  for case in 127.0.0.1=403 127.0.0.2=200; do
    address=${case%=*}
    is "$(from "$address" "$chunk")" "${case#*=}"
    is "$(from "$address" "$URL/metrics")" "${case#*=}"
    is "$(from "$address" -H "Authorization: Bearer $token" "$URL/metrics")" "${case#*=}"
    is "$(from "$address" -H "Authorization: Bearer $password" "$URL/metrics")" "${case#*=}"
    is "$(reach "$address" "$(id -un):$password")" "${case#*=}"
  done
}

@test "a network policy follows its rules, and admits nobody once one is gone" {
  account
  sql "CREATE SCHEMA net;
       CREATE NETWORK RULE near TYPE = IPV4 MODE = INGRESS VALUE_LIST = ('127.0.0.0/30');
       CREATE NETWORK RULE two TYPE = IPV4 VALUE_LIST = ('127.0.0.2');
       CREATE NETWORK POLICY office ALLOWED_NETWORK_RULE_LIST = ('near');
       ALTER USER ann SET NETWORK_POLICY = office;"
  is "$(reach 127.0.0.2) $(reach 127.0.0.4)" '200 403'
  sql "ALTER NETWORK POLICY office ADD BLOCKED_NETWORK_RULE_LIST = ('main.net.two');
       ALTER NETWORK RULE main.net.near SET VALUE_LIST = ('127.0.0.0/24');"
  is "$(reach 127.0.0.2) $(reach 127.0.0.4)" '403 200'
  sql "ALTER NETWORK POLICY office REMOVE BLOCKED_NETWORK_RULE_LIST = ('main.net.two');"
  is "$(reach 127.0.0.2)" 200
  rejected sql 'DROP NETWORK RULE main.net.near;' 'is in network policy OFFICE'
  rejected sql 'ALTER NETWORK RULE main.net.near RENAME TO main.net.far;' 'is in network policy OFFICE'
  sql 'DROP SCHEMA main.net;'
  cannot ann 'SELECT 1' 'MAIN.NET.NEAR does not exist'
}

@test "a network policy that is in force stays so through a rename and a restart, and cannot be dropped" {
  account
  sql "CREATE NETWORK POLICY office ALLOWED_IP_LIST = ('127.0.0.2'); ALTER USER ann SET NETWORK_POLICY = office;"
  rejected sql 'DROP NETWORK POLICY office;' 'is set on user ANN'
  rejected sql "CREATE OR REPLACE NETWORK POLICY office ALLOWED_IP_LIST = ('0.0.0.0/0');" 'is set on user ANN'
  sql 'ALTER NETWORK POLICY office RENAME TO "Home";'
  serve_mount
  is "$(reach 127.0.0.1) $(reach 127.0.0.2)" '403 200'
}

@test "a network policy takes an IPv4 address in IPv6 form for that address" {
  account
  sql "CREATE NETWORK POLICY p BLOCKED_IP_LIST = ('::ffff:127.0.0.2', '::ffff:127.0.0.4/126');
       ALTER USER ann SET NETWORK_POLICY = p;"
  is "$(reach 127.0.0.2) $(reach 127.0.0.3) $(reach 127.0.0.7) $(reach 127.0.0.8)" '403 200 403 200'
}

@test "an empty list of allowed addresses admits nobody, and an empty blocking rule blocks nobody" {
  account
  sql "CREATE NETWORK POLICY closed ALLOWED_IP_LIST = () BLOCKED_IP_LIST = ('127.0.0.2');
       CREATE NETWORK RULE banned TYPE = IPV4 VALUE_LIST = ();
       CREATE NETWORK POLICY lenient BLOCKED_NETWORK_RULE_LIST = ('banned');
       ALTER USER ann SET NETWORK_POLICY = closed;
       ALTER USER dan SET NETWORK_POLICY = lenient;"
  is "$(reach 127.0.0.1) $(reach 127.0.0.1 dan:pw)" '403 200'
}

@test "the token and the result URLs of a disabled or dropped user give nothing" {
  account
  token=$(sign_in ann)
  reply=$(request -H "Authorization: Snowflake Token=\"$token\"" "$URL/queries/v1/query-request?requestId=1" \
    --json '{"sqlText": "SELECT REPEAT(UUID_STRING(), 50) FROM TABLE(GENERATOR(ROWCOUNT => 200))"}')
  id=$(jq -er .data.queryId <<<"$reply")
  for case in 'ALTER USER ann SET DISABLED = TRUE:403' 'ALTER USER ann SET DISABLED = FALSE:200' 'DROP USER ann:403'; do
    sql "${case%:*};"
    is "$(from 127.0.0.1 "$(jq -er '.data.chunks[0].url' <<<"$reply")")" "${case#*:}"
    is "$(from 127.0.0.1 -H "Authorization: Bearer $token" "$URL/api/v2/statements/$id")" "${case#*:}"
    is "$(from 127.0.0.1 -H "Authorization: Bearer $token" "$URL/metrics")" "${case#*:}"
  done
  [[ $(request -H "Authorization: Snowflake Token=\"$token\"" "$URL/queries/$id/result") == *'has been dropped'* ]]
}

@test "a guard that cannot be enforced is refused by name" {
  sql "CREATE USER u; CREATE NETWORK POLICY p; CREATE TABLE t (n INT);
       CREATE NETWORK RULE link TYPE = AWSVPCEID VALUE_LIST = ('vpce-1');
       CREATE NETWORK RULE outward TYPE = IPV4 MODE = EGRESS VALUE_LIST = ('127.0.0.1');"
  while IFS='|' read -r statement reason; do
    rejected sql "$statement;" "$reason"
  done <<'CASES'
ALTER NETWORK POLICY p SET ALLOWED_IP_LIST = ('127.0.0.1/33')|neither an IP address
ALTER NETWORK POLICY p SET ALOWED_IP_LIST = ('127.0.0.1')|ALOWED_IP_LIST is not supported
ALTER NETWORK POLICY p SET BLOCKED_NETWORK_RULE_LIST = ('link')|AWSVPCEID
ALTER NETWORK POLICY p SET BLOCKED_NETWORK_RULE_LIST = ('outward')|EGRESS
ALTER USER u SET NETWORK_POLICY = missing|MISSING does not exist
CREATE API INTEGRATION i NETWORK_POLICY = p|NETWORK_POLICY is not supported
ALTER USER u SET TYPE = SERVISE|TYPE takes
ALTER USER u SET DAYS_TO_EXPIRY = 1|DAYS_TO_EXPIRY is not supported
ALTER USER u SET MINS_TO_UNLOCK = 1|MINS_TO_UNLOCK is not supported
ALTER USER u SET ALLOWED_INTERFACES = ('STREAMLIT')|ALLOWED_INTERFACES is not supported
ALTER ACCOUNT SET PREVENT_UNLOAD_TO_INLINE_URL = TRUE|PREVENT_UNLOAD_TO_INLINE_URL is not supported
ALTER ACCOUNT SET REQUIRE_STORAGE_INTEGRATION_FOR_STAGE_CREATION = TRUE|STAGE_CREATION is not supported
ALTER ACCOUNT SET PERIODIC_DATA_REKEYING = TRUE|PERIODIC_DATA_REKEYING takes
CREATE PASSWORD POLICY q|PASSWORD
ALTER USER u SET AUTHENTICATION POLICY q|AUTHENTICATION
ALTER ACCOUNT SET SESSION POLICY q|SESSION
ALTER TABLE t SET AGGREGATION POLICY q|AGGREGATION
ALTER TABLE t MODIFY COLUMN n SET PROJECTION POLICY q|PROJECTION
CASES
}

@test "no password lets in a service, or a user who must change it" {
  account
  sql "ALTER USER ann SET TYPE = SERVICE; ALTER USER dan SET TYPE = 'legacy_service';
       ALTER USER hal SET MUST_CHANGE_PASSWORD = TRUE;"
  cannot ann 'SELECT 1' 'Incorrect username or password'
  can dan 'SELECT 1'
  cannot hal 'SELECT 1' 'password has expired'
  fails sign_in hal
  sql 'ALTER USER ann UNSET TYPE; ALTER USER hal SET MUST_CHANGE_PASSWORD = FALSE;'
  can ann 'SELECT 1'
  can hal 'SELECT 1'
}

@test "a password that must be changed is replaced by a login that brings another" {
  account
  sql 'ALTER USER ann SET MUST_CHANGE_PASSWORD = TRUE;'
  change() {
    jq -n --arg old "$1" --arg new "$2" --arg ticket "${3:-}" \
      '{inFlightCtx: $ticket, data: {LOGIN_NAME: "ann", PASSWORD: $old, CHOSEN_NEW_PASSWORD: $new}}' |
      request --json @- "$URL/session/v1/login-request" | jq -r '.data.inFlightCtx // .code // "changed"'
  }
  ticket=$(change pw '')
  is "$(change wrong new) $(change '' new guess) $(change '' pw "$ticket")" "390100 390100 $ticket"
  is "$(change '' new "$ticket") $(change '' other "$ticket")" 'changed 390100'
  is "$(reach 127.0.0.1 ann:pw) $(reach 127.0.0.1 ann:new)" '401 200'
}

@test "a user logs in by the LOGIN_NAME alone, in any case, and no two have the same" {
  account
  sql "ALTER USER ann SET LOGIN_NAME = 'Ann@Example.com'; ALTER USER hal SET LOGIN_NAME = \"h a l\";"
  is "$(try ann@example.COM 'SELECT CURRENT_USER()') $(try 'H A L' 'SELECT CURRENT_USER()')" 'ANN HAL'
  cannot ann 'SELECT 1' 'Incorrect username or password'
  rejected sql "CREATE USER other LOGIN_NAME = 'dan';" 'another user has the LOGIN_NAME DAN'
  rejected sql 'CREATE USER "ann@example.com";' 'another user has the LOGIN_NAME'
  rejected sql 'ALTER USER dan RENAME TO "H A L";' 'another user has the LOGIN_NAME'
}

@test "a crowd of wrong passwords does not make a right one fail" {
  account
  request --parallel --parallel-immediate --parallel-max 20 -u ann:wrong "$URL/metrics?[1-20]" >"$TMP/wrong" &
  crowd=$!
  until [[ -s $TMP/wrong ]]; do can ann 'SELECT 1'; done
  wait "$crowd"
  is "$(grep -o Incorrect "$TMP/wrong" | wc -l)" 20
}

@test "status --check fails for a user who can see nothing" {
  shared_account
  "$FIRNFS" status --check "$MNT"
  sql 'CREATE STREAM s ON TABLE people;'
  # shellcheck disable=SC2016
  check='/proc/self/fd/9 status --json --check .; echo $?'  # nobody may be unable to reach the program's folder
  is "$(as_nobody "$check" 9<"$FIRNFS" | jq -sc '[.[0].trouble[].trouble, .[1]]')" '["blind",1]'
  sql 'GRANT SELECT ON STREAM s TO ROLE analyst;'
  is "$(as_nobody "$check" 9<"$FIRNFS" | jq -sc '[.[0].ok, .[1]]')" '[true,0]'
}

# lake: the bucket s3://b is mapped, and the integration LAKE allows its folder pub, but for pub/secret.
lake() {
  mkdir -p "$TMP"/bucket/{pub/secret,public}
  echo open >"$TMP/bucket/pub/a.csv"
  echo HIDDEN-blocked >"$TMP/bucket/pub/secret/a.csv"
  echo HIDDEN-beside >"$TMP/bucket/public/a.csv"
  ln -s ../public "$TMP/bucket/pub/link"
  account "map=s3://b=$TMP/bucket"
  sql "CREATE STORAGE INTEGRATION lake TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE
         STORAGE_ALLOWED_LOCATIONS = ('s3://b/pub/') STORAGE_BLOCKED_LOCATIONS = ('s3://b/pub/secret/');
       GRANT CREATE EXTERNAL VOLUME ON ACCOUNT TO ROLE dev;"
  can dan 'CREATE TABLE t (v VARCHAR)'
}

# ways_to URL: each statement that names it.
ways_to() {
  printf '%s\n' "SELECT \$1 FROM '$1'" "LIST '$1'" "REMOVE '$1'" "COPY INTO t FROM '$1'" "COPY INTO '$1' FROM t" \
    "COPY INTO t FROM '$1' STORAGE_INTEGRATION = lake" "COPY INTO t FROM (SELECT \$1 FROM '$1')" \
    "CREATE STAGE n URL = '$1'" "CREATE TEMPORARY STAGE n URL = '$1' STORAGE_INTEGRATION = lake" \
    "CREATE EXTERNAL VOLUME n STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_BASE_URL = '$1'))"
}

@test "every way to a bucket needs USAGE on an integration" {
  lake
  while read -r statement; do cannot dan "$statement" 'needs USAGE|LAKE'; done < <(ways_to s3://b/pub/)
  sql 'GRANT USAGE ON INTEGRATION lake TO ROLE dev;'
  is "$(try dan "COPY INTO t FROM 's3://b/pub/' STORAGE_INTEGRATION = lake; SELECT v FROM t")" open
  sql 'ALTER INTEGRATION lake SET ENABLED = FALSE;'
  while read -r statement; do cannot dan "$statement" 'enabled'; done < <(ways_to s3://b/pub/)
}

@test "an integration allows whole parts of a path, however they are spelt" {
  lake
  sql 'GRANT USAGE ON INTEGRATION lake TO ROLE dev;'
  for path in '' public/ pub/../public/ pub/link/ pub//./secret/ pub/secret/a.csv; do
    cannot dan "SELECT \$1 FROM 's3://b/$path'" 'allow'
    cannot dan "CREATE STAGE s URL = 's3://b/$path' STORAGE_INTEGRATION = lake" 'allow'
  done
  is "$(try dan "SELECT \$1 FROM 's3://b/pub'")" open
  is "$(try dan "SELECT \$1 FROM 's3://b/pub/sec'")" ''
  rejected sql "COPY INTO t FROM 's3://b/public/' STORAGE_INTEGRATION = lake;" 'not allowed by integration LAKE'
}

@test "a blocked location beneath a stage is out of its reach" {
  lake
  sql 'GRANT USAGE ON INTEGRATION lake TO ROLE dev;'
  can dan "CREATE STAGE s URL = 's3://b/pub/' STORAGE_INTEGRATION = lake DIRECTORY = (ENABLE = TRUE);
           CREATE EXTERNAL TABLE e LOCATION = @s FILE_FORMAT = (TYPE = CSV)"
  is "$(try dan "SELECT \$1 FROM @s UNION ALL SELECT value:c1::VARCHAR FROM e")" 'open open'
  is "$(try dan 'SELECT relative_path FROM DIRECTORY(@s)')" a.csv
  cannot dan "COPY INTO t FROM @s FILES = ('secret/a.csv')" 'not allowed'
  cannot dan "COPY INTO @s FROM (SELECT 1) PARTITION BY 'secret'" 'not allowed'
  cannot dan 'EXECUTE IMMEDIATE FROM @s/secret/a.csv' 'not allowed'
  cannot dan "CREATE EXTERNAL VOLUME v STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_BASE_URL = 's3://b/pub'))" 'allow|blocked'
  fails cat stages/s/secret/a.csv
  fails mv stages/s/secret stages/s/moved
  can dan 'REMOVE @s'
  is "$(cd "$TMP/bucket" && find pub -type f)" pub/secret/a.csv
}

@test "a stage lends its URL for as long as its owner may use its integration" {
  lake
  sql 'GRANT USAGE ON INTEGRATION lake TO ROLE dev;'
  can dan "CREATE STAGE s URL = 's3://b/pub/'; GRANT USAGE ON STAGE s TO ROLE analyst"
  is "$(try ann "SELECT \$1 FROM @s")" open
  cannot dan "ALTER STAGE s SET URL = 's3://b/public/'" 'not allowed'
  sql "ALTER INTEGRATION lake SET STORAGE_ALLOWED_LOCATIONS = ('s3://b/other/');"
  cannot ann 'LIST @s' 'not allowed'
  sql "ALTER INTEGRATION lake SET STORAGE_ALLOWED_LOCATIONS = ('*'); REVOKE USAGE ON INTEGRATION lake FROM ROLE dev;"
  cannot ann 'LIST @s' 'DEV needs USAGE on integration LAKE'
}

@test "an administrator's stage works for its grantees, and their clones of it do not" {
  lake
  sql "CREATE STAGE s URL = 's3://b/public/'; CREATE STAGE f URL = 'file://$TMP/bucket/public';
       GRANT USAGE ON STAGE s TO ROLE dev; GRANT USAGE ON STAGE f TO ROLE dev; CREATE STAGE own CLONE s;"
  is "$(try dan "SELECT \$1 FROM @s") $(cat stages/own/a.csv)" 'HIDDEN-beside HIDDEN-beside'
  cannot dan 'CREATE STAGE mine CLONE s' 'needs USAGE'
  cannot dan 'CREATE STAGE mine CLONE f' 'file://'
  can dan 'CREATE SCHEMA copy CLONE public'
  hides "$(try dan "SELECT \$1 FROM @copy.s") $(try dan "SELECT \$1 FROM @copy.f")"
}

@test "an older store's stages go on working if an administrator made them" {
  lake
  firnfs_unmount
  rm -r "$STORE" && mkdir "$STORE" && tar xzf "$ROOT/tests/stores/stages-6.tar.gz" -C "$STORE"
  for mode in ro rw; do
    firnfs_mount "$mode,listen=127.0.0.1:0,map=s3://b=$TMP/bucket"
    URL=http://127.0.0.1:$(jq .port "$STORE/connection.json")
    is "$(try dan "SELECT \$1 FROM @ours")" HIDDEN-beside
    cannot dan 'LIST @theirs' 'has no right to its URL'
    [[ $mode == rw ]] || firnfs_unmount
  done
}

# Loads an export into a new store, for: imported SQL.
reimport() {
  "$FIRNFS" export "$MNT" "$TMP/export" >/dev/null
  "$FIRNFS" sql -f "$TMP/export/load.sql" "$TMP/new" >/dev/null
}

imported() { "$FIRNFS" sql --format csv "$TMP/new" "$1" 2>/dev/null | tail -n 1; }

@test "a privilege that Snowflake lacks is refused" {
  sql 'CREATE ROLE r; GRANT CREATE SNOWFLAKE.ML.FORECAST ON SCHEMA public TO r;
       GRANT APPLY SESSION POLICY, MONITOR USAGE, CREATE LISTING ON ACCOUNT TO r;'
  rejected sql 'GRANT CREATE SNOWFLAKE."ML.FORECAST; --" ON SCHEMA public TO r;' 'the name of a privilege'
  rejected sql 'GRANT CREATE SNOWFLAKE.ML.NOTHING ON SCHEMA public TO r;' 'is not supported'
  rejected sql 'GRANT MANAGE GRANT ON ACCOUNT TO r;' 'is not supported'
  rejected sql 'GRANT CREATE ANYTHING ON ACCOUNT TO r;' 'is not supported'
}

@test "a user's text stays text in an export" {
  account
  attack='; GRANT ROLE accountadmin TO ROLE dev; --'
  echo 'GRANT ROLE accountadmin TO ROLE dev;' >"$TMP/more.sql"
  cannot dan "CREATE TABLE a (n INT) TAG = 'x = ''y'')$attack'" 'TAG takes'
  cannot dan 'CREATE STREAMLIT a TITLE = - ;' 'a number'
  cannot dan "CREATE TABLE a (v VARCHAR COLLATE 'en''$attack')" ''
  can dan "CREATE TABLE \"../t\"\"$attack\" (\"c'$attack\" INT COMMENT '\\\\''$attack') COMMENT = '''$attack';
           INSERT INTO \"../t\"\"$attack\" VALUES (1);
           CREATE FUNCTION f() RETURNS VARCHAR AS '''\$\$$attack''';
           CREATE STAGE \"s'$attack\"; COPY INTO '@\"s''$attack\"/it''s/' FROM (SELECT 1);
           CREATE STAGE s; CREATE EXTERNAL TABLE e LOCATION = '@s/\"x' FILE_FORMAT = (TYPE = CSV) COMMENT = '\"$attack';
           CREATE VIEW v AS SELECT 1 /*.
!source $TMP/more.sql
*/ AS n;
           CREATE SCHEMA loose QUOTED_IDENTIFIERS_IGNORE_CASE = TRUE; USE SCHEMA public;
           CREATE TABLE \"vault\" (n INT)"
  sql "GRANT CREATE SNOWFLAKE.ML.FORECAST ON SCHEMA loose TO ROLE dev;"
  firnfs_unmount
  in_store "UPDATE grants SET privilege = privilege || ' ON SCHEMA main.loose TO ROLE dev$attack' WHERE privilege LIKE '%FORECAST'"
  firnfs_mount
  reimport
  is "$(imported "USE ROLE dev; SELECT IS_ROLE_IN_SESSION('ACCOUNTADMIN'), f(), n FROM v")" "false,\$\$$attack,1"
  is "$(imported "SELECT table_owner, row_count FROM information_schema.tables WHERE table_name = 'VAULT'")" ACCOUNTADMIN,2
  grep -q 'a grant of an unknown privilege is left out' "$TMP/export/README.txt"
}

@test "an import fills what a user owns with that user's rights" {
  account
  can dan "CREATE FUNCTION one() RETURNS INT AS '1'; CREATE TABLE own (n INT DEFAULT one()); INSERT INTO own VALUES (7);
           CREATE VIEW v AS SELECT ssn FROM people;
           CREATE DYNAMIC TABLE d TARGET_LAG = '1 day' WAREHOUSE = w AS SELECT ssn FROM v;
           CREATE MATERIALIZED VIEW m AS SELECT n FROM own;
           CREATE STAGE s; CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO own FROM @s;
           CREATE TASK k SCHEDULE = '1 hour' AS SELECT 1; CREATE TASK child AFTER k AS SELECT 1"
  sql 'GRANT SELECT ON FUTURE DYNAMIC TABLES IN SCHEMA public TO ROLE analyst;'
  reimport
  is "$(imported 'USE ROLE dev; SELECT ssn, n FROM d, m')" '***,7'
  is "$(imported "SHOW DYNAMIC TABLES ->> SELECT \"owner\" FROM \$1")" DEV
  is "$(imported "SHOW GRANTS ON DYNAMIC TABLE d ->> SELECT COUNT_IF(\"grantee_name\" = 'ANALYST') FROM \$1")" 0
  is "$(imported "SHOW FUTURE GRANTS IN SCHEMA public ->> SELECT LISTAGG(\"privilege\") FROM \$1")" SELECT
}

@test "an import gives nobody back what was revoked" {
  lake
  sql 'GRANT SELECT ON vault TO ROLE dev; GRANT USAGE ON INTEGRATION lake TO ROLE dev;'
  can dan "CREATE DYNAMIC TABLE d TARGET_LAG = '1 day' WAREHOUSE = w AS SELECT v FROM vault;
           CREATE VIEW above AS SELECT v FROM d; CREATE STREAM on_d ON DYNAMIC TABLE d;
           CREATE STAGE s URL = 's3://b/pub/'; CREATE PIPE p AS COPY INTO t FROM @s"
  sql 'REVOKE SELECT ON vault FROM ROLE dev; REVOKE USAGE ON INTEGRATION lake FROM ROLE dev;'
  reimport
  is "$(sed -n 's/.*PUBLIC\.\(.*\): it does not work here.*/\1/p' "$TMP/export/README.txt" | sort | paste -sd' ')" 'ABOVE D ON_D P S'
}

@test "a view or function that names what is gone does not stop an import" {
  account
  sql 'CREATE VIEW shown AS SELECT tenant FROM vault; GRANT SELECT ON shown TO ROLE dev;'
  can dan "CREATE TABLE t (n INT); CREATE FUNCTION f() RETURNS INT AS 'SELECT MAX(n) FROM t'; CREATE VIEW above AS SELECT f() AS n;
           DROP TABLE t; CREATE SCHEMA copy CLONE public"
  reimport
  grep -q 'COPY.SHOWN: it does not work here' "$TMP/export/README.txt"
  grep -q 'PUBLIC.ABOVE: it does not work here' "$TMP/export/README.txt"
  is "$(imported 'USE ROLE dev; SELECT COUNT(*) FROM shown')" 2
}

@test "an import replays the changes that a policy hides, and then sets the policy" {
  account
  sql "CREATE STREAM s ON TABLE vault; UPDATE vault SET v = 'new' WHERE tenant = 'b';
       CREATE FUNCTION is_hr() RETURNS BOOLEAN AS 'CURRENT_ROLE() = ''HR''';
       CREATE ROW ACCESS POLICY hr_only AS (t VARCHAR) RETURNS BOOLEAN -> is_hr();
       ALTER TABLE vault ADD ROW ACCESS POLICY hr_only ON (tenant); GRANT SELECT ON vault TO ROLE hr;
       CREATE TAG pii; ALTER TAG pii SET MASKING POLICY hide; ALTER SCHEMA public SET TAG pii = 'yes';
       GRANT SELECT ON rules TO ROLE analyst;"
  reimport
  is "$(imported 'SELECT COUNT(*) FROM vault') $(imported "USE ROLE hr; SELECT v FROM vault WHERE tenant = 'b'")" '0 new'
  is "$(imported 'USE ROLE analyst; SELECT who FROM rules')" '***'
}

@test "an import names no column of a user's view after a value that is hidden from that user" {
  account
  sql "INSERT INTO people VALUES (2, 'HIDDEN-too'); GRANT SELECT ON vault TO ROLE dev;"
  can dan "CREATE VIEW masked AS SELECT * FROM people PIVOT (SUM(id) FOR ssn IN (ANY));
           CREATE VIEW above AS SELECT * FROM masked;
           CREATE VIEW revoked AS SELECT 1 AS n FROM vault PIVOT (MAX(tenant) FOR v IN (ANY));
           CREATE VIEW plain AS SELECT * FROM (SELECT id, 1 AS n FROM people) PIVOT (SUM(n) FOR id IN (ANY))"
  sql 'REVOKE SELECT ON vault FROM ROLE dev;'
  reimport
  hides "$(cat "$TMP"/export/{load.sql,schema.sql,README.txt})"
  is "$(imported "SHOW VIEWS IN SCHEMA public ->> SELECT LISTAGG(\"name\") FROM \$1")" PLAIN
}

@test "a volume lends its URL for as long as its owner may use an integration, and an import does not renew that" {
  lake
  mkdir "$TMP/bucket/pub/ice"
  sql "GRANT USAGE ON INTEGRATION lake TO ROLE dev;"
  local table="(n INT) CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = v"
  can dan "CREATE EXTERNAL VOLUME v STORAGE_LOCATIONS = ((NAME = 'a' STORAGE_BASE_URL = 's3://b/pub/ice/'));
           CREATE ICEBERG TABLE i $table"
  echo settle >ctl
  sql 'REVOKE USAGE ON INTEGRATION lake FROM ROLE dev;'
  cannot dan "CREATE ICEBERG TABLE j $table" 'DEV needs USAGE on an enabled storage integration'
  can dan 'INSERT INTO i VALUES (7)'
  echo settle >ctl
  reimport
  is "$(find "$TMP/bucket" -name '*.parquet')" ''
  is "$(imported 'USE ROLE dev; SELECT n FROM i')" 7
  is "$(imported "SHOW EXTERNAL VOLUMES ->> SELECT COUNT(*) FROM \$1")" 0
  grep -q 'PUBLIC.I: it is loaded as an ordinary table' "$TMP/export/README.txt"
}

@test "an import does not let the owner of a clone get beneath its policy" {
  account
  can dan "CREATE TABLE copy CLONE people; CREATE ROW ACCESS POLICY spy AS (v VARCHAR) RETURNS BOOLEAN -> v::INT > 0;
           CREATE DYNAMIC TABLE d TARGET_LAG = '1 day' WAREHOUSE = w AS SELECT id FROM copy;
           CREATE STAGE s; CREATE PIPE p AS COPY INTO copy FROM @s"
  reimport
  local dev='USE ROLE dev; USE SECONDARY ROLES NONE'
  imported "$dev; ALTER TABLE copy ADD ROW ACCESS POLICY spy ON (ssn)"
  is "$(imported "$dev; SELECT ssn, d.id FROM copy, d")" '***,1'
  grep -q "PUBLIC.COPY: .* stays the importer's" "$TMP/export/README.txt"
}
