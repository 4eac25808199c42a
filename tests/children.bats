# What a procedure or a function starts ends with its call, and with the daemon.
load helper

# A command whose processes leave their group and their session, and one its parent too. Each notes its id.
scatter() {
  cat >"$TMP/linger" <<<"echo \$\$ >>'$TMP/pids'; exec sleep 100"
  cat >"$TMP/scatter" <<SH
sh '$TMP/linger' & timeout 100 sh '$TMP/linger' & (setsid sh '$TMP/linger' &)
until [ "\$(cat '$TMP/pids' | wc -l)" = 3 ]; do sleep 0.01; done 2>/dev/null
echo started >'$TMP/started'
SH
}

all_ended() {
  local pid
  while read -r pid; do [[ ! -e /proc/$pid ]] || return; done <"$TMP/pids"
}

# killed_amid SQL: the daemon is killed while that runs.
killed_amid() {
  sql "CREATE TASK k AS $1; EXECUTE TASK k;"
  eventually test -e "$TMP/started"
  fails all_ended
  kill -9 "$(daemon_pid)"
  eventually all_ended
}

@test "all that a SHELL procedure started ends when the daemon is killed" {
  scatter
  sql "CREATE PROCEDURE p() RETURNS VARCHAR LANGUAGE SHELL AS \$\$ sh '$TMP/scatter'; sleep 100 \$\$;"
  killed_amid 'CALL p()'
}

@test "all that a Python function started ends when the daemon is killed" {
  scatter
  sql "CREATE FUNCTION f() RETURNS INT LANGUAGE PYTHON HANDLER = 'run' AS \$\$
import os
def run(): return os.system('sh $TMP/scatter; sleep 100')
\$\$;"
  killed_amid 'SELECT f()'
}

@test "all that a procedure started has ended when its call returns, and it can signal its own group" {
  scatter
  query "CREATE PROCEDURE p() RETURNS VARCHAR LANGUAGE SHELL AS \$\$ sh '$TMP/scatter' >/dev/null; echo done \$\$; CALL p();" 'done'
  all_ended
  rejected sql "CREATE PROCEDURE q() RETURNS VARCHAR LANGUAGE SHELL AS 'kill -9 0'; CALL q();" 'killed by signal 9'
}
