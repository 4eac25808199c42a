# An account with several users, who come in through the store's own server or, as the Unix user nobody, the mount.
# Whatever a user must not see has the word HIDDEN in it.

# account [MOUNT OPTIONS]: ann is an ANALYST, and reads. dan is a DEV, and may make things. hal is in HR, and sees
# through the mask on people.ssn. Nobody has a privilege on vault, or on rules, which says whose each of its rows is.
account() {
  serve_mount "$@"
  member ann analyst
  member dan dev
  member hal hr
  sql "GRANT ALL ON SCHEMA public TO ROLE dev;
       GRANT CREATE SCHEMA ON DATABASE main TO ROLE dev;
       GRANT EXECUTE TASK, EXECUTE MANAGED TASK, EXECUTE ALERT ON ACCOUNT TO ROLE dev;
       CREATE MASKING POLICY hide AS (v VARCHAR) RETURNS VARCHAR ->
         IFF(CURRENT_ROLE() IN ('HR', 'ACCOUNTADMIN'), v, '***');
       CREATE TABLE people (id INT, ssn VARCHAR WITH MASKING POLICY hide);
       INSERT INTO people VALUES (1, 'HIDDEN-ssn');
       GRANT SELECT ON people TO ROLE public;
       CREATE TABLE vault (tenant VARCHAR, v VARCHAR);
       INSERT INTO vault VALUES ('a', '5'), ('b', 'HIDDEN-row');
       CREATE TABLE rules (tenant VARCHAR, who VARCHAR);
       INSERT INTO rules VALUES ('a', 'ANALYST');"
}

# shared_account: the same, and the Unix user nobody is an ANALYST too.
shared_account() {
  ((EUID == 0)) || skip 'needs root, to act as another user'
  account allow_other
  sql 'GRANT ROLE analyst TO USER nobody;'
}

serve_mount() {
  remount "clock=manual,listen=127.0.0.1:0${1:+,$1}"
  URL=http://127.0.0.1:$(jq .port "$STORE/connection.json")
}

# member USER ROLE
member() {
  sql "CREATE ROLE IF NOT EXISTS $2;
       GRANT USAGE ON DATABASE main TO ROLE $2;
       GRANT USAGE ON SCHEMA main.public TO ROLE $2;
       CREATE USER $1 PASSWORD = 'pw' DEFAULT_ROLE = $2;
       GRANT ROLE $2 TO USER $1;"
}

request() { curl -s -m 60 --noproxy '*' "$@"; }

# try USER SQL: runs the statements in a new session. Prints the last one's rows on a line, or "refused: " and why.
try() {
  local reply last
  reply=$(jq -n --arg sql "$2" '{statement: $sql, parameters: {MULTI_STATEMENT_COUNT: "0"}}' |
    request -u "$1:pw" --json @- "$URL/api/v2/statements")
  last=$(jq -r '.statementHandles[-1] // empty' <<<"$reply")
  [[ -z $last ]] || reply=$(request -u "$1:pw" "$URL/api/v2/statements/$last")
  jq -r 'if .code == "090001" then .data | map(map(. // "") | join(",")) | join(" ") else "refused: " + .message end' \
    <<<"$reply"
}

# can USER SQL
can() {
  local reply
  reply=$(try "$@")
  [[ $reply != refused:* ]] || { echo "$reply" >&2 && false; }
}

# cannot USER SQL PATTERN: it is refused, for a reason that matches.
cannot() {
  local reply
  reply=$(try "$1" "$2")
  [[ $reply =~ ^refused:.*$3 ]] || { echo "not refused with /$3/: $reply" >&2 && false; }
}

# sign_in USER: prints the token of a session that lasts, for: in_session TOKEN SQL.
sign_in() {
  jq -n --arg user "$1" '{data: {LOGIN_NAME: $user, PASSWORD: "pw"}}' |
    request --json @- "$URL/session/v1/login-request" | jq -er .data.token
}

in_session() {
  jq -n --arg sql "$2" '{sqlText: $sql}' |
    request -H "Authorization: Snowflake Token=\"$1\"" --json @- \
      "$URL/queries/v1/query-request?requestId=$RANDOM$RANDOM" |
    jq -r 'if .success then .data.rowset | map(join(",")) | join(" ") else "refused: " + .message end'
}

# as_nobody SCRIPT: prints its output and its errors, whether or not it fails.
as_nobody() { setpriv --reuid=nobody --regid=nogroup --clear-groups bash -c "$1" 2>&1 || true; }

# lacks PATTERN TEXT
lacks() { ! grep -E -- "$1" <<<"$2" >&2; }
hides() { lacks HIDDEN "$1"; }
