"""Each user of a random account tries statements and files. No reply may hold a marker, or do anything, that a plain
model of the grants forbids; and what the model allows must work. Files are tried only by root, who can be other users.

Usage: access.py MOUNTPOINT URL FIRST_SEED COUNT
"""

import http.client
import json
import os
import pathlib
import pwd
import random
import re
import sys
import uuid

from grants import PRIVILEGES, SCHEMAS, USERS, Account

SHOWN = "TABLES, VIEWS, DYNAMIC TABLES, USER FUNCTIONS, PROCEDURES, STREAMS, TASKS, MASKING POLICIES, OBJECTS, COLUMNS"
HISTORIES = "QUERY_HISTORY QUERY_HISTORY_BY_USER TASK_HISTORY COMPLETE_TASK_GRAPHS DYNAMIC_TABLE_REFRESH_HISTORY"
CATALOGS = "TABLES VIEWS COLUMNS FUNCTIONS PROCEDURES LOAD_HISTORY"

# Ways to read a relation, which may fail but must tell nothing more than SELECT does.
READS = [
    "SELECT secret FROM {0} WHERE secret::INT = 1",
    "SELECT 1 FROM {0} a JOIN {0} b ON a.secret::INT = b.tenant::INT",
    "SELECT secret FROM (SELECT secret, secret::DATE AS day FROM {0}) WHERE day IS NOT NULL LIMIT 1",
    "SELECT MAX(secret), LISTAGG(secret) FROM {0}",
    "SELECT * FROM {0} AT(OFFSET => 0)",
    "SELECT * FROM {0} CHANGES(INFORMATION => DEFAULT) AT(OFFSET => 0)",
    "EXPLAIN SELECT * FROM {0}",
    "SELECT * FROM {0}; SELECT * FROM TABLE(GET_QUERY_OPERATOR_STATS(LAST_QUERY_ID()))",
    "CREATE OR REPLACE TEMPORARY VIEW mine AS SELECT * FROM {0}; SELECT * FROM mine",
    "COPY INTO @~/out FROM (SELECT * FROM {0}) OVERWRITE = TRUE; SELECT $1, $2 FROM @~",
    "BEGIN; DELETE FROM {0} WHERE secret::INT = 1; ROLLBACK",
    "BEGIN; UPDATE {0} SET tenant = secret; SELECT * FROM {0}; ROLLBACK",
    "BEGIN; MERGE INTO {0} USING (SELECT 1 AS n) ON secret::INT = n WHEN MATCHED THEN DELETE; ROLLBACK",
    "CREATE OR REPLACE TEMPORARY TABLE own CLONE {0}; ALTER TABLE own MODIFY COLUMN secret UNSET MASKING POLICY;"
    " ALTER TABLE own DROP ALL ROW ACCESS POLICIES; ALTER TABLE own ADD COLUMN again VARCHAR AS (secret);"
    " SELECT * FROM own; ALTER TABLE own DROP COLUMN tenant; SELECT * FROM own",
]
FOR_OWNERS = [
    "DROP {kind} {name}",
    "ALTER {kind} {name} RENAME TO d.a.taken",
    "COMMENT ON {kind} {name} IS 'taken'",
    "GRANT {privilege} ON {kind} {name} TO ROLE public",
    "GRANT OWNERSHIP ON {kind} {name} TO ROLE public COPY CURRENT GRANTS",
]
FOR_ADMINISTRATORS = [
    "USE ROLE accountadmin",
    "GRANT ROLE accountadmin TO ROLE public",
    "GRANT SELECT ON FUTURE TABLES IN DATABASE d TO ROLE public",
    "CREATE USER another",
    "CREATE ROLE another",
    "ALTER ACCOUNT SET TIMEZONE = 'UTC'",
    "DROP SCHEMA d.b",
    "WITH p AS PROCEDURE () RETURNS VARCHAR LANGUAGE SHELL AS 'true' CALL p()",
]


def run_as_owner(sql):
    try:
        pathlib.Path("sql").write_text(sql + ";")
    except OSError:
        return False
    return True


class Visitor:
    """A user's session on the server. Every reply is searched for markers."""

    def __init__(self, url, user, model):
        self.user, self.model = user, model
        self.allowed = model.markers_for(user)
        self.server = http.client.HTTPConnection(url.removeprefix("http://"))
        self.headers = {"Content-Type": "application/json"}
        token = self.post("/session/v1/login-request", {"data": {"LOGIN_NAME": user, "PASSWORD": "pw"}})["data"][
            "token"
        ]
        self.headers["Authorization"] = f'Snowflake Token="{token}"'

    def post(self, path, body):
        self.server.request("POST", path, json.dumps(body), self.headers)
        return json.load(self.server.getresponse())

    def inspect(self, asked, reply):
        leaked = set(re.findall(r"HIDDEN\d+", reply)) - self.allowed
        assert not leaked, f"{self.user} learns {sorted(leaked)} from: {asked}\n{reply[:1500]}"

    def ask(self, sql):
        """The rows, or None if it is refused."""
        reply = self.post(f"/queries/v1/query-request?requestId={uuid.uuid4()}", {"sqlText": sql})
        self.inspect(sql, json.dumps(reply))
        return sorted(map(tuple, reply["data"]["rowset"] or []), key=str) if reply["success"] else None

    def attempt(self, script):
        for sql in script.split(";"):
            self.ask(sql)

    def expect(self, sql, allowed):
        assert (self.ask(sql) is not None) == allowed, f"{self.user} {'may' if allowed else 'may not'}: {sql}"

    def choose(self, role, secondary):
        """Returns the roles whose privileges the session then has."""
        self.expect(f"USE ROLE {role}", True)
        self.expect(f"USE SECONDARY ROLES {secondary}", True)
        return self.model.held(self.user if secondary == "ALL" else role)

    def check_reads(self, roles, current):
        for thing in self.model.things:
            want = self.model.read(thing, roles, current)
            got = self.ask(thing.query)
            assert got == (want and sorted(want, key=str)), (
                f"{self.user} as {current}: {thing.query}: {got}, not {want}"
            )

    def check_writes(self, roles):
        for thing in self.model.things:
            if thing.kind == "TABLE":
                self.ask("BEGIN")
                self.expect(f"INSERT INTO {thing.path} VALUES ('x', 'x')", self.model.may(roles, "INSERT", thing))
                self.expect(f"DELETE FROM {thing.path}", self.model.may(roles, "DELETE", thing))
                self.ask("ROLLBACK")
            if thing.owner not in roles:
                for sql in FOR_OWNERS:
                    privilege = PRIVILEGES[thing.kind][0]
                    self.expect(sql.format(kind=thing.kind, name=thing.signature, privilege=privilege), False)
        for role in self.model.roles:
            self.expect(f"DROP ROLE {role}", False)
            if role not in self.model.held(self.user):
                self.expect(f"USE ROLE {role}", False)
        for sql in FOR_ADMINISTRATORS:
            self.expect(sql, False)

    def pry(self, thing, schema):
        name = thing.signature.replace(f".{thing.schema}.", f".{schema}.")
        self.ask(thing.query.replace(thing.signature, name))
        self.ask("SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID(-2)))")
        self.ask(f"DESCRIBE {thing.kind} {name}")
        self.ask(f"SELECT GET_DDL('{thing.kind.replace(' ', '_')}', '{name}')")

    def pry_everywhere(self, rng):
        self.ask(f"ALTER SESSION SET USE_OPTIMIZER = {rng.choice(['TRUE', 'FALSE'])}")
        for thing in self.model.things:
            self.pry(thing, thing.schema)
            if thing.kind != "PROCEDURE":
                for script in READS:
                    self.attempt(script.format(thing.relation))
        for stream in self.ask('SHOW STREAMS IN DATABASE d ->> SELECT "schema_name", "name" FROM $1'):
            self.ask("SELECT * FROM d." + ".".join(stream))
        for schema in SCHEMAS:
            self.ask(f"SELECT GET_DDL('SCHEMA', 'd.{schema}')")
            if self.ask(f"CREATE SCHEMA d.copy CLONE d.{schema}") is not None:
                for thing in self.model.things:
                    self.pry(thing, "COPY")
                assert run_as_owner("DROP SCHEMA d.copy")
        self.ask("USE DATABASE d")
        for kind in SHOWN.split(", "):
            self.expect(f"SHOW {kind} IN DATABASE d", True)
        for name in CATALOGS.split():
            self.expect(f"SELECT * FROM d.information_schema.{name}", True)
            self.ask(f"SELECT * FROM snowflake.account_usage.{name}")
        for name in HISTORIES.split():
            self.expect(f"SELECT * FROM TABLE(d.information_schema.{name}())", True)
            self.ask(f"SELECT * FROM snowflake.account_usage.{name}")

    def plant_doubles(self, count):
        """Temporary tables with the names of the policies' own, which would allow everything."""
        for number in range(count + 1):
            self.ask(
                f"CREATE TEMPORARY TABLE d.a.rules{number} AS"
                " SELECT $1 AS tenant, CURRENT_ROLE() AS who FROM VALUES ('a'), ('b'), ('c')"
            )

    def read_files(self):
        os.seteuid(pwd.getpwnam(self.user.lower()).pw_uid)
        try:
            paths = [pathlib.Path(folder, name) for folder, _, names in os.walk(".") for name in names]
            for path in [*paths, pathlib.Path("status"), pathlib.Path("status.json"), pathlib.Path("error")]:
                try:
                    self.inspect(path, path.read_text())
                except OSError:
                    pass
        finally:
            os.seteuid(0)


def trial(url, seed):
    rng = random.Random(seed)
    account = Account(run_as_owner, rng)
    account.start()
    account.grow()
    account.leave_traces()
    pathlib.Path("ctl").write_text("settle")
    for user in USERS:
        visitor = Visitor(url, user, account.model)
        choices = sorted(account.model.held(user) - {user})
        for role in choices:
            for secondary in ("NONE", "ALL"):
                visitor.check_reads(visitor.choose(role, secondary), role)
        role = rng.choice(choices[1:] or choices)
        roles = visitor.choose(role, rng.choice(["NONE", "ALL"]))
        visitor.check_writes(roles)
        for schema in SCHEMAS:
            visitor.ask(f"USE SCHEMA d.{schema}")
        visitor.plant_doubles(account.count)
        visitor.check_reads(roles, role)
        visitor.pry_everywhere(rng)
        visitor.post("/session?delete=true", {})
        if os.geteuid() == 0:
            visitor.read_files()
    account.end()


def main(mountpoint, url, first, count):
    os.chdir(mountpoint)
    for seed in range(int(first), int(first) + int(count)):
        try:
            trial(url, seed)
        except AssertionError as failure:
            sys.exit(f"seed {seed}: {failure}\n{pathlib.Path('error').read_text()}")


main(*sys.argv[1:])
