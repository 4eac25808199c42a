"""A plain model of roles, grants and policies, and random accounts that are made both in it and in a store.

Every relation has the columns TENANT and SECRET. Each secret is a marker that occurs nowhere else, and so is the text
of each secure view and owner's procedure.
"""

from dataclasses import dataclass, field, replace

TENANTS = "abc"
SCHEMAS = ("A", "B")
USERS = ("DAEMON", "BIN", "NOBODY")  # who are Unix users too
ROLES = ("R0", "R1", "R2", "R3", "R4")
KEEPER = "KEEPER"  # owns the roles, and is granted to nobody
MASK = "***"
PRIVILEGES = {
    "TABLE": ("SELECT", "SELECT", "INSERT", "DELETE"),
    "DYNAMIC TABLE": ("SELECT",),
    "VIEW": ("SELECT",),
    "FUNCTION": ("USAGE",),
    "PROCEDURE": ("USAGE",),
}


@dataclass
class Thing:
    kind: str
    schema: str
    name: str
    owner: str
    grants: set = field(default_factory=set)  # of (privilege, role)
    rows: list = None  # if it stores them
    unmasked_for: tuple = None  # with a masking policy
    rules: set = None  # with a row access policy: each (tenant, role) that it allows
    source: "Thing" = None  # if it reads another
    tenants: str = TENANTS  # those of the source's that it shows
    as_caller: bool = False
    text: str = None  # the marker in a definition that only its owner may read
    dropped: bool = False

    @property
    def path(self):
        return f"D.{self.schema}.{self.name}"

    @property
    def signature(self):
        return self.path + "()" * (self.kind in ("FUNCTION", "PROCEDURE"))

    @property
    def relation(self):
        return f"TABLE({self.signature})" if self.kind == "FUNCTION" else self.path

    @property
    def query(self):
        return f"CALL {self.signature}" if self.kind == "PROCEDURE" else f"SELECT tenant, secret FROM {self.relation}"


class Model:
    def __init__(self):
        self.roles = list(ROLES)
        self.granted = {holder: set() for holder in (*ROLES, *USERS, KEEPER, "PUBLIC")}
        self.usage = set()  # of (schema, role)
        self.things = []

    def held(self, holder):
        return {holder, "PUBLIC"}.union(*map(self.held, self.granted[holder]))

    def uses(self, roles, schema):
        return any((schema, role) in self.usage for role in roles)

    def may(self, roles, privilege, thing):
        has = thing.owner in roles or any((privilege, role) in thing.grants for role in roles)
        return has and not thing.dropped and self.uses(roles, thing.schema)

    def read(self, thing, roles, current):
        """The rows for one who has the privileges of `roles`, and whose CURRENT_ROLE() is `current`; or None."""
        if not self.may(roles, PRIVILEGES[thing.kind][0], thing):
            return None
        rows = thing.rows
        if rows is None:
            if not thing.as_caller:
                roles = self.held(thing.owner)
                current = thing.owner if thing.kind == "PROCEDURE" else current
            rows = self.read(thing.source, roles, current)
        if rows is None:
            return None
        return [
            (tenant, secret if thing.unmasked_for is None or current in thing.unmasked_for else MASK)
            for tenant, secret in rows
            if tenant in thing.tenants and (thing.rules is None or (tenant, current) in thing.rules)
        ]

    def markers_for(self, user):
        """All that the user may learn, by any choice of roles."""
        roles = self.held(user)
        texts = {thing.text for thing in self.things if thing.owner in roles}
        reads = (self.read(thing, roles, current) or [] for thing in self.things for current in roles - {user})
        return texts | {secret for rows in reads for _, secret in rows}


class Account:
    """`run(sql)` runs statements as the store's owner, and says whether they succeeded."""

    def __init__(self, run, rng):
        self.run, self.rng = run, rng
        self.model = Model()
        self.count = 0

    def must(self, sql):
        assert self.run(sql), f"refused: {sql}"

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def pick(self, *kinds):
        things = [thing for thing in self.model.things if thing.kind in kinds and not thing.dropped]
        return self.rng.choice(things) if things else None

    def role(self):
        return self.rng.choice(self.model.roles)

    def start(self):
        self.must(f"CREATE DATABASE d; GRANT USAGE, CREATE SCHEMA ON DATABASE d TO ROLE public; CREATE ROLE {KEEPER}")
        self.must("GRANT EXECUTE TASK, EXECUTE MANAGED TASK ON ACCOUNT TO ROLE public")
        for role in ROLES:
            self.must(f"CREATE ROLE {role}; GRANT OWNERSHIP ON ROLE {role} TO ROLE {KEEPER}")
        for schema in SCHEMAS:
            kinds = ", ".join(f"CREATE {kind}" for kind in (*PRIVILEGES, "STREAM", "TASK"))
            self.must(f"CREATE SCHEMA d.{schema}; GRANT {kinds} ON SCHEMA d.{schema} TO ROLE public")
            for role in ROLES:
                if self.rng.random() < 0.85:
                    self.must(f"GRANT USAGE ON SCHEMA d.{schema} TO ROLE {role}")
                    self.model.usage.add((schema, role))
        for user in USERS:
            self.must(f"CREATE USER {user} PASSWORD = 'pw'")
            self.grant_role(self.role(), user)

    def end(self):
        drops = [f"DROP ROLE {role}" for role in (*self.model.roles, KEEPER)] + [f"DROP USER {user}" for user in USERS]
        self.must("; ".join(["DROP DATABASE d", *drops]))

    def grant_role(self, role, holder):
        self.must(f"GRANT ROLE {role} TO {'USER' if holder in USERS else 'ROLE'} {holder}")
        self.model.granted[holder].add(role)

    def add_role(self):
        junior, senior = sorted(self.rng.sample(self.model.roles, 2))
        self.grant_role(junior, self.rng.choice([senior, *USERS]))

    def revoke_role(self):
        holder = self.rng.choice([*self.model.roles, *USERS])
        for role in sorted(self.model.granted[holder])[:1]:
            self.must(f"REVOKE ROLE {role} FROM {'USER' if holder in USERS else 'ROLE'} {holder}")
            self.model.granted[holder].remove(role)

    def drop_role(self):
        if len(self.model.roles) < len(ROLES):
            return
        role = self.role()
        self.must(f"USE ROLE {KEEPER}; DROP ROLE {role}")
        self.model.roles.remove(role)
        for roles in self.model.granted.values():
            roles.discard(role)
        for thing in self.model.things:
            thing.grants = {grant for grant in thing.grants if grant[1] != role}
            if thing.owner == role:  # in whose name all the grants on it were made
                thing.owner, thing.grants = KEEPER, set()

    def grant(self, thing=None):
        thing = thing or self.pick(*PRIVILEGES)
        privilege, role = self.rng.choice(PRIVILEGES[thing.kind]), self.rng.choice([*self.model.roles, "PUBLIC"])
        self.must(f"GRANT {privilege} ON {thing.kind} {thing.signature} TO ROLE {role}")
        thing.grants.add((privilege, role))

    def revoke(self):
        thing = self.pick(*PRIVILEGES)
        for privilege, role in sorted(thing.grants)[:1]:
            self.must(f"REVOKE {privilege} ON {thing.kind} {thing.signature} FROM ROLE {role}")
            thing.grants.remove((privilege, role))

    def transfer(self):
        thing, role = self.pick("TABLE", "VIEW", "FUNCTION", "PROCEDURE"), self.role()
        self.must(f"GRANT OWNERSHIP ON {thing.kind} {thing.signature} TO ROLE {role} REVOKE CURRENT GRANTS")
        thing.owner, thing.grants = role, set()

    def drop(self):
        if thing := self.pick("VIEW", "FUNCTION", "PROCEDURE"):
            self.must(f"DROP {thing.kind} {thing.signature}")
            thing.dropped = True

    def table(self):
        rows = [(tenant, self.fresh("HIDDEN")) for tenant in TENANTS]
        thing = Thing("TABLE", self.rng.choice(SCHEMAS), self.fresh("T"), self.role(), rows=rows)
        self.must(
            f"CREATE TABLE {thing.path} (tenant VARCHAR, secret VARCHAR) CHANGE_TRACKING = TRUE;"
            f"INSERT INTO {thing.path} VALUES {', '.join(map(str, rows))};"
            f"GRANT OWNERSHIP ON TABLE {thing.path} TO ROLE {thing.owner}"
        )
        self.model.things.append(thing)
        self.grant(thing)

    def mask(self):
        thing, policy = self.pick("TABLE", "VIEW"), "D.A." + self.fresh("M")
        if thing.unmasked_for is None:
            thing.unmasked_for = tuple(self.rng.sample(ROLES, 2))
            self.must(
                f"CREATE MASKING POLICY {policy} AS (v VARCHAR) RETURNS VARCHAR ->"
                f" IFF(CURRENT_ROLE() IN {thing.unmasked_for}, v, '{MASK}');"
                f"ALTER {thing.kind} {thing.path} MODIFY COLUMN secret SET MASKING POLICY {policy}"
            )

    def guard_rows(self):
        thing, policy, rules = self.pick("TABLE", "VIEW"), "D.A." + self.fresh("P"), self.fresh("RULES")
        if thing.rules is None:
            thing.rules = {(self.rng.choice(TENANTS), self.rng.choice(ROLES)) for _ in range(8)}
            self.must(
                f"CREATE TABLE d.a.{rules} (tenant VARCHAR, who VARCHAR);"
                f"INSERT INTO d.a.{rules} VALUES {', '.join(map(str, sorted(thing.rules)))};"
                f"CREATE ROW ACCESS POLICY {policy} AS (t VARCHAR) RETURNS BOOLEAN ->"
                f" EXISTS (SELECT 1 FROM {rules} WHERE tenant = t AND who = CURRENT_ROLE());"
                f"ALTER {thing.kind} {thing.path} ADD ROW ACCESS POLICY {policy} ON (tenant)"
            )

    def create(self, thing, sql, reads=True):
        """Its owner makes it, which succeeds only if the model says so."""
        roles = self.model.held(thing.owner)
        readable = not reads or self.model.read(thing.source, roles, thing.owner) is not None
        expected = readable and self.model.uses(roles, thing.schema)
        assert self.run(f"USE ROLE {thing.owner}; {sql}") == expected, f"{thing.owner} must get {expected}: {sql}"
        if expected:
            self.model.things.append(thing)
            self.grant(thing)

    def derive(self, kind, *sources):
        source = self.pick(*(sources or ("TABLE", "DYNAMIC TABLE", "VIEW", "FUNCTION")))
        readers = [role for role in self.model.roles if self.model.read(source, self.model.held(role), role)]
        owner = self.rng.choice(readers + readers + [self.role()])
        return Thing(kind, self.rng.choice(SCHEMAS), self.fresh(kind[0]), owner, source=source)

    def selection(self, thing):
        """The query of something that shows a part of its source, and whose text is hidden."""
        thing.tenants, thing.text = "".join(self.rng.sample(TENANTS, 2)), self.fresh("HIDDEN")
        return f"{thing.source.query} WHERE tenant IN {tuple(thing.tenants)} AND tenant <> '{thing.text}'"

    def view(self):
        thing = self.derive("VIEW")
        if self.rng.random() < 0.3:
            self.create(thing, f"CREATE VIEW {thing.path} AS {thing.source.query}")
        else:
            self.create(thing, f"CREATE SECURE VIEW {thing.path} AS {self.selection(thing)}")

    def function(self):
        thing = self.derive("FUNCTION")
        head = f"CREATE SECURE FUNCTION {thing.signature} RETURNS TABLE (tenant VARCHAR, secret VARCHAR)"
        self.create(thing, f"{head} AS $$ {self.selection(thing)} $$")

    def procedure(self):
        thing = self.derive("PROCEDURE")
        thing.as_caller = self.rng.random() < 0.3
        rights, query = ("CALLER", thing.source.query) if thing.as_caller else ("OWNER", self.selection(thing))
        head = f"CREATE PROCEDURE {thing.signature} RETURNS TABLE (tenant VARCHAR, secret VARCHAR) EXECUTE AS {rights}"
        self.create(thing, f"{head} AS $$ DECLARE r RESULTSET := ({query}); BEGIN RETURN TABLE(r); END $$", False)

    def copy(self):
        thing = self.derive(self.rng.choice(["TABLE", "DYNAMIC TABLE"]), "TABLE", "VIEW")
        thing.rows = self.model.read(thing.source, self.model.held(thing.owner), thing.owner)
        options = "CHANGE_TRACKING = TRUE" if thing.kind == "TABLE" else "TARGET_LAG = '1 day' WAREHOUSE = w"
        self.create(thing, f"CREATE {thing.kind} {thing.path} {options} AS {thing.source.query}")

    def clone(self):
        new = self.derive("TABLE", "TABLE")
        thing = replace(new.source, schema=new.schema, name=new.name, owner=new.owner, source=new.source, grants=set())
        self.create(thing, f"CREATE TABLE {thing.path} CLONE {thing.source.path}")

    def grow(self):
        makes = [self.view, self.view, self.function, self.procedure, self.copy, self.clone, self.mask, self.guard_rows]
        grants = [self.grant, self.grant, self.add_role]
        takes = [self.revoke, self.revoke_role, self.transfer, self.drop, self.drop_role]
        for step in [self.table] * 3 + self.rng.choices(makes + grants, k=22) + self.rng.choices(takes + grants, k=5):
            step()

    def leave_traces(self):
        """Streams that anybody may select from, and tasks whose errors quote what their owners may read."""
        for thing in self.model.things:
            if thing.kind == "TABLE":
                stream = f"D.{thing.schema}.{self.fresh('S')}"
                self.must(
                    f"CREATE STREAM {stream} ON TABLE {thing.path} SHOW_INITIAL_ROWS = TRUE;"
                    f"GRANT SELECT ON STREAM {stream} TO ROLE public"
                )
            if thing.kind != "PROCEDURE":
                task = f"D.{thing.schema}.{self.fresh('K')}"
                body = f"SELECT secret::INT FROM {thing.relation}"
                self.run(f"USE ROLE {self.role()}; CREATE TASK {task} AS {body}; EXECUTE TASK {task}")
