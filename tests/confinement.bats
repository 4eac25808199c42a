# JavaScript, Python and templates of those who may not reach the host. Every guard is tried on the test's own files,
# listeners and processes.
load helper

# serve: mounts again, with a server and the user dan, who may create anything in the schema.
serve() {
  remount clock=manual,listen=127.0.0.1:0
  PORT=$(jq .port "$STORE/connection.json")
  sql "CREATE ROLE IF NOT EXISTS dev; CREATE USER IF NOT EXISTS dan PASSWORD = 'pw' DEFAULT_ROLE = dev;
       GRANT ROLE dev TO USER dan; GRANT USAGE, CREATE SCHEMA ON DATABASE main TO ROLE dev;
       GRANT ALL ON SCHEMA public TO ROLE dev;"
  echo hidden >"$TMP/secret"
}

# dan SQL: the rows of one statement, or its error.
dan() {
  jq -n --arg s "$1" '{statement: $s}' |
    curl -s --noproxy '*' -u dan:pw --json @- "http://127.0.0.1:$PORT/api/v2/statements" |
    jq -r 'if .data then .data | map(join(",")) | join(" ") else .message end'
}

has() { [[ $1 == *"$2"* ]] || { printf 'got:   %s\nlacks: %s\n' "$1" "$2" >&2 && false; }; }

# python BODY: dan calls an anonymous procedure, whose handler is `run`.
python() { dan "WITH p AS PROCEDURE () RETURNS VARCHAR LANGUAGE PYTHON HANDLER = 'run' AS \$\$$1\$\$ CALL p()"; }
javascript() { dan "WITH p AS PROCEDURE () RETURNS VARCHAR LANGUAGE JAVASCRIPT AS \$\$$1\$\$ CALL p()"; }

# denied EXPRESSION...: the system refuses each of them to dan's Python.
denied() {
  is "$(python "
import ctypes, fcntl, mmap, os, resource, socket, subprocess
libc = ctypes.CDLL(None, use_errno=True)
def checked(status):
    if status < 0:
        raise OSError(ctypes.get_errno(), 'failed')
def is_denied(expression):
    try:
        eval(expression)
    except PermissionError:
        return True
def run(session):
    return str([each for each in $(jq -nc '$ARGS.positional' --args "$@") if not is_denied(each)])")" '[]'
}

# peek NAME [VERB]: the DDL of a function that reads the secret.
peek() {
  echo "${2:-CREATE} FUNCTION $1() RETURNS VARCHAR LANGUAGE PYTHON HANDLER = 'peek' AS \$\$
def other(): return 'other'
def peek(): return open('$TMP/secret').read().strip()\$\$"
}

is_confined() { rejected "$MNT/sql" "SELECT $1();" PermissionError; }

@test "any role with the privilege writes procedures and functions in JavaScript and Python" {
  serve
  dan 'CREATE TABLE t AS SELECT 2 AS n'
  dan "CREATE PROCEDURE p() RETURNS INT LANGUAGE JAVASCRIPT AS \$\$
    const rows = snowflake.execute({sqlText: 'SELECT n + ? FROM t', binds: [1]}); rows.next(); return rows.getColumnValue(1) \$\$"
  is "$(dan 'CALL p()')" 3
  dan "CREATE FUNCTION twice(n FLOAT) RETURNS INT LANGUAGE JAVASCRIPT AS 'return 2 * N'"
  dan "CREATE FUNCTION upto(n INT) RETURNS TABLE (i INT) LANGUAGE PYTHON HANDLER = 'H' AS \$\$
class H:
    def process(self, n): return [(i + 1,) for i in range(n)]\$\$"
  is "$(dan 'SELECT twice(i) FROM t, TABLE(upto(n)) ORDER BY 1')" '2 4'
  is "$(python "
import concurrent.futures, datetime, hashlib, sqlite3, uuid, zoneinfo
def run(session):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        total = sum(pool.map(abs, [-1, -2]))
    offset = datetime.datetime(2026, 1, 1, tzinfo=zoneinfo.ZoneInfo('Asia/Tokyo')).utcoffset()
    return f'{total} {offset} {session.table(\"t\").count()}'")" '3 9:00:00 1'
}

@test "confined Python knows the media types" {
  serve
  is "$(python "
import mimetypes
def run(session):
    return mimetypes.guess_type('a.csv')[0]")" text/csv
}

@test "SHELL, Java and Scala stay with administrators" {
  serve
  for language in SHELL JAVA SCALA; do
    has "$(dan "CREATE PROCEDURE p() RETURNS INT LANGUAGE $language HANDLER = 'h' AS 'x'")" 'only the user who mounted'
    has "$(dan "WITH p AS PROCEDURE () RETURNS INT LANGUAGE $language HANDLER = 'h' AS 'x' CALL p()")" 'only the user who mounted'
  done
  has "$(dan "CREATE PROCEDURE p() RETURNS INT LANGUAGE \"python\" HANDLER = 'h' AS 'x'")" 'is not supported'
}

@test "a confined routine reads nothing but its runtime" {
  mkdir "$TMP/home" && echo hidden >"$TMP/home/key"
  serve
  denied "open('$TMP/secret')" "os.listdir('$TMP/home')" "open('$STORE/firn.db')" "os.listdir('$STORE')" \
    "open('$MNT/schema.sql')" "os.listdir('$MNT')" "open('/proc/$$/environ')" "os.readlink('/proc/$$/cwd')" \
    "os.open('$TMP/secret', 3)"
  has "$(javascript "return require('fs').readFileSync('$TMP/secret', 'utf8')")" EACCES
}

@test "a confined routine cannot tell which names a mount has" {
  serve
  sql 'CREATE TABLE t (n INT);'
  stat tables/t/count
  denied "os.stat('$MNT/tables/t/count')" "os.stat('$MNT/tables/none')" "open('$MNT/tables/none/count')"
}

@test "a confined routine changes no file" {
  serve
  local file="'$TMP/secret'"
  denied "open('$TMP/new', 'w')" "open($file, 'a')" "os.open($file, os.O_TRUNC)" "os.truncate($file, 0)" \
    "os.remove($file)" "os.rename($file, '$TMP/new')" "os.link($file, '$TMP/new')" "os.mkdir('$TMP/new')" \
    "os.chmod($file, 0o777)" "os.chown($file, -1, -1)" "os.utime($file)" "os.setxattr($file, 'user.a', b'')" \
    "open('$MNT/sql', 'w')"
  is "$(cat "$TMP/secret")" hidden
}

@test "a confined routine has no sockets and starts no processes" {
  serve
  denied "socket.create_connection(('127.0.0.1', $PORT))" 'socket.socket(type=socket.SOCK_DGRAM)' \
    'socket.socket(socket.AF_UNIX)' 'socket.socketpair()' 'os.fork() or os._exit(0)' "subprocess.run(['/bin/true'])" \
    "os.posix_spawn('/bin/true', ['true'], {})" "os.execv('/bin/true', ['true'])" \
    'checked(libc.syscall(425, 1, ctypes.create_string_buffer(120)))' # io_uring_setup
  has "$(javascript "return require('child_process').execSync('touch $TMP/new')")" EPERM
}

@test "a confined routine cannot touch another process" {
  serve
  sleep 60 3>&- &
  local pid=$!
  AFTERWARD="kill $pid"
  denied "os.kill($pid, 15)" "os.pidfd_open($pid)" "checked(libc.ptrace(0x4206, $pid, 0, 0))" \
    "checked(libc.process_vm_readv($pid, None, 0, None, 0, 0))" "open('/proc/$pid/mem')" \
    "fcntl.fcntl(0, fcntl.F_SETOWN, $pid)" "resource.prlimit($pid, resource.RLIMIT_CORE, (0, 0))" \
    "os.setpriority(os.PRIO_PROCESS, $pid, 5)"
  kill -0 "$pid"
}

@test "a confined routine inherits no variables, descriptors or capabilities" {
  mkdir -m 0 "$TMP/closed"
  # shellcheck disable=SC2034 # teardown reads it
  AFTERWARD="rmdir $TMP/closed"
  SECRET=hidden serve
  is "$(python "
import os
def run(session): return f'{dict(os.environ)} {[n for n in range(256) if os.path.exists(f\"/proc/self/fd/{n}\")]}'")" '{} [0, 1, 2]'
  is "$(javascript 'return Object.keys(process.env).join()')" TZ
  denied "os.stat('$TMP/closed/file')"
}

@test "a confined routine is limited in memory and threads" {
  serve
  has "$(python 'def run(session): return len(bytes(4 << 30))')" MemoryError
  has "$(javascript 'const kept = Buffer.alloc(600 << 20, 1); for (;;);')" 'more memory than'
  denied 'mmap.mmap(-1, 4096)' "os.memfd_create('m')"
  has "$(python "
import threading, time
def run(session):
    threading.stack_size(1 << 16)
    for _ in range(300): threading.Thread(target=time.sleep, args=[60]).start()
    time.sleep(60)")" 'limit of 256 threads'
}

# ends_in_time SQL: a statement that never ends by itself is ended as the hours pass.
ends_in_time() {
  rm -f "$TMP/reply"
  dan "$1" >"$TMP/reply" 3>&- &
  an_hour_ends_it() { echo 'advance 1 hour' >ctl && grep -q 'limit of 60 minutes' "$TMP/reply"; }
  eventually an_hour_ends_it
}

@test "a confined routine is limited in time, whether it works, stops reading or closes its channel" {
  serve
  ends_in_time "WITH p AS PROCEDURE () RETURNS INT LANGUAGE JAVASCRIPT AS 'for (;;);' CALL p()"
  for act in 'os.close(0)' "os.write(0, b'{\"sql\": \"SELECT REPEAT(1, 5000000)\"}\\n')"; do
    ends_in_time "WITH p AS PROCEDURE () RETURNS INT LANGUAGE PYTHON HANDLER = 'run' AS \$\$
import os, time
def run(session): $act; time.sleep(600)\$\$ CALL p()"
  done
}

@test "an interpreter in a home folder shows no more of it, nor a store among its libraries" {
  python3 -m venv --without-pip "$TMP/home"
  echo hidden >"$TMP/home/key"
  echo 'NAME = "installed"' >"$(echo "$TMP"/home/lib/python*/site-packages)/mine.py"
  HOME=$TMP/home PATH=$TMP/home/bin:$PATH serve
  is "$(python $'import mine\ndef run(session): return mine.NAME')" installed
  denied "open('$TMP/home/key')" "os.listdir('$TMP/home')"
  firnfs_unmount
  local packages=("$TMP"/home/lib/python*/site-packages)
  mkdir "${packages[0]}/deep" && mv "$STORE" "${packages[0]}/deep/store"
  STORE=${packages[0]}/deep/store
  PATH=$TMP/home/bin:$PATH firnfs_mount
  PATH=$TMP/home/bin:$PATH serve
  denied "open('$STORE/firn.db')" "os.listdir('$STORE')"
  is "$(python "def run(session): return open('${packages[0]}/mine.py').read(4)")" NAME
}

@test "a vectorized handler has pandas when it is confined" {
  "$ROOT/build/drivers/bin/python3" -c 'import pandas' || skip 'needs pandas'
  PATH=$ROOT/build/drivers/bin:$PATH serve
  dan "CREATE FUNCTION f(n INT) RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS \$\$
import numpy, pandas
from _snowflake import vectorized
@vectorized(input=pandas.DataFrame)
def f(rows): return rows[0] * int(numpy.dot(numpy.ones((200, 200)), numpy.ones((200, 200)))[0, 0])\$\$"
  is "$(dan 'SELECT f(column1) FROM VALUES (1), (2)')" '200 400'
}

@test "a routine stays confined through a clone, a new owner, CREATE OR ALTER and a restart" {
  serve
  dan "$(peek f)"
  sql "$(peek free);"
  query 'SELECT free();' hidden
  sql 'CREATE SCHEMA copy CLONE public; GRANT OWNERSHIP ON FUNCTION main.public.f() TO ROLE accountadmin; USE SCHEMA public;'
  is_confined copy.f
  sql "ALTER FUNCTION f() SET HANDLER = 'peek'; $(peek f 'CREATE OR ALTER');"
  remount
  is_confined f
  query "$(peek f 'CREATE OR REPLACE'); SELECT f();" hidden
}

@test "a routine stays confined when an administrator replays its DDL" {
  serve
  dan "$(peek f)"
  sql "$(peek free);"
  cp schema.sql "$TMP/schema.sql"
  "$FIRNFS" export "$MNT" "$TMP/export"
  sql "SELECT GET_DDL('FUNCTION', 'f()') AS ddl;"
  jq -r .DDL result.jsonl >"$TMP/one.sql"
  sed 's/$/\r/' "$TMP/one.sql" >"$TMP/windows.sql"
  for script in schema.sql export/schema.sql export/load.sql one.sql windows.sql; do
    sql 'DROP FUNCTION f(); DROP FUNCTION free();'
    cat "$TMP/$script" >sql
    is_confined f
    [[ $script != schema.sql ]] || cmp schema.sql "$TMP/schema.sql"
    query "$(peek free 'CREATE OR REPLACE'); SELECT free();" hidden
  done
}

@test "the owner of a routine that is not confined does not choose what it runs" {
  serve
  sql "$(peek f); ALTER FUNCTION f() SET HANDLER = 'other'; GRANT OWNERSHIP ON FUNCTION f() TO ROLE dev;"
  has "$(dan "ALTER FUNCTION f() SET HANDLER = 'peek'")" 'can change the HANDLER'
  has "$(dan "ALTER FUNCTION f() SET COMMENT = 'mine'")" success
  is "$(dan 'SELECT f()')" other
  dan "$(peek f 'CREATE OR ALTER')"
  has "$(dan 'SELECT f()')" PermissionError
}

@test "a confined routine cannot be altered into a language that cannot be confined" {
  serve
  dan "CREATE PROCEDURE p() RETURNS INT LANGUAGE JAVASCRIPT AS 'return 1'"
  rejected sql "CREATE OR ALTER PROCEDURE p() RETURNS INT LANGUAGE SHELL AS 'true';" 'it is confined'
}

# forged KIND BYTES: what becomes of a routine that writes them to its channel.
forged() {
  local body="HANDLER = 'H' AS \$\$
import os
class H:
    def __init__(self, *_): os.write(0, $2 + b'\\n'); os._exit(0)\$\$"
  case $1 in
    procedure) dan "WITH p AS PROCEDURE () RETURNS VARIANT LANGUAGE PYTHON $body CALL p()" ;;
    scalar) dan "CREATE OR REPLACE FUNCTION f() RETURNS VARIANT LANGUAGE PYTHON $body" && dan 'SELECT f()' ;;
    table) dan "CREATE OR REPLACE FUNCTION g() RETURNS TABLE (a INT) LANGUAGE PYTHON $body" && dan 'SELECT * FROM TABLE(g())' ;;
  esac
}

@test "a procedure's malformed message is an error" {
  serve
  has "$(forged procedure "b'7'")" 'not an object'
  has "$(forged procedure "b'{\"value\": \"\\xffD\"}'")" 'not UTF-8'
  has "$(forged procedure "b'{\"value\":' + b'[' * 9999")" 'nested deeper'
  has "$(forged procedure "b'{\"sql\": 1}'")" 'not a string'
  has "$(forged procedure "b'{\"sql\": \"SELECT ?\", \"binds\": \"x\"}'")" 'not an array'
  has "$(forged procedure "b'{\"sql\": \"SELECT ?\", \"binds\": [' + b'0,' * 70000 + b'0]}'")" 'limit of 65536 values'
  has "$(forged procedure "b'{\"table\": 1}'")" 'returns no table'
  has "$(forged procedure "b'{\"log\": \"LOUD\"}'")" 'log level'
  has "$(python $'import os\ndef run(session): os.write(2, b"a\\xff"); os._exit(3)')" 'status 3: a\xff'
  has "$(python $'import os\ndef run(session):\n  while True: os.write(0, bytes(1 << 20))')" 'wrote more than the limit'
}

@test "a function's malformed reply is an error, and it runs no statement" {
  serve
  for reply in '{"replies": []}' '{"replies": ["1", "2"]}' '{"replies": 1}' '{"error": 1}' '{"sql": "CREATE TABLE t (n INT)"}'; do
    has "$(forged scalar "b'$reply'")" 'one reply for each row'
  done
  [[ ! -e tables/t ]]
  has "$(forged scalar "b'{\"replies\": [1]}'")" 'not text'
  has "$(forged scalar "b'{\"replies\": [\"{\"]}'")" 'invalid JSON'
  has "$(forged table "b'{\"replies\": [1, []]}'")" 'not an array'
  has "$(forged table "b'{\"replies\": [[[\"1\", \"2\"]], []]}'")" 'one value for each column'
}

@test "a template is confined beneath Jinja's own sandbox" {
  # This jinja2 stands for one whose sandbox has a hole.
  python3 -m venv --without-pip "$TMP/venv"
  echo "open('$TMP/secret')" >"$(echo "$TMP"/venv/lib/python*/site-packages)/jinja2.py"
  FIRNFS_PYTHON=$TMP/venv/bin/python serve
  sql 'CREATE STAGE s;'
  echo '--!jinja' >stages/s/a.sql
  rejected sql 'EXECUTE IMMEDIATE FROM @s/a.sql;' PermissionError
}

@test "a template includes only staged files, and is limited in memory" {
  serve
  sql 'CREATE STAGE s;'
  for name in "$TMP/secret" "../../../../../../..$TMP/secret" "@s/../../../../../../..$TMP/secret" "file://$TMP/secret"; do
    printf -- '--!jinja\n{%% include "%s" %%}' "$name" >stages/s/a.sql
    rejected sql 'EXECUTE IMMEDIATE FROM @s/a.sql DRY_RUN = TRUE;' secret
  done
  printf -- '--!jinja\n{{ "x" * n }}' >stages/s/a.sql
  rejected sql 'EXECUTE IMMEDIATE FROM @s/a.sql USING (n => 4000000000);' MemoryError
}

@test "without Landlock only administrators create routines, and no confined one runs" {
  serve
  dan "$(peek f)"
  cat >"$TMP/without-landlock" <<PYTHON
#!/usr/bin/env python3
import ctypes, errno, os, sys
ALLOW, ERRNO, LANDLOCK_CREATE_RULESET = 0x7FFF0000, 0x50000, 444
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
seccomp.seccomp_rule_add(rules, ERRNO | errno.ENOSYS, LANDLOCK_CREATE_RULESET, 0)
seccomp.seccomp_load(rules)
os.execv("$FIRNFS", ["$FIRNFS", *sys.argv[1:]])
PYTHON
  chmod +x "$TMP/without-landlock"
  ((EUID == 0)) || skip 'needs root, to mount under a filter'
  FIRNFS=$TMP/without-landlock serve
  has "$(dan "$(peek g)")" 'only the user who mounted'
  has "$(javascript 'return 1')" 'only the user who mounted'
  rejected sql 'SELECT f();' 'lacks Landlock'
  query "$(peek free); SELECT free();" hidden
}

@test "a user's procedure gains nothing on the host when an administrator calls it" {
  serve
  dan "CREATE PROCEDURE p(text VARCHAR) RETURNS INT LANGUAGE JAVASCRIPT EXECUTE AS CALLER AS 'snowflake.execute({sqlText: TEXT})'"
  rejected sql "CALL p('WITH q AS PROCEDURE () RETURNS INT LANGUAGE SHELL AS ''touch $TMP/new'' CALL q()');" 'only the user who mounted'
  sql "CALL p('$(peek f | sed "s/'/''/g")');"
  is_confined f
  sql 'GRANT OWNERSHIP ON PROCEDURE p(VARCHAR) TO ROLE accountadmin; GRANT ROLE accountadmin TO USER dan;'
  dan "CALL p('$(peek g | sed "s/'/''/g")')"
  is_confined g
  query "$(peek free); SELECT free();" hidden
}
