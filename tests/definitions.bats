# What a definition means is read from its parse tree or its plan, whatever words its text has.
load helper

@test "schema.sql puts each object after what it reads, and not after what only shares a name with a part of it" {
  sql "CREATE TABLE raw (id INT); CREATE FUNCTION twice(x FLOAT) RETURNS FLOAT LANGUAGE JAVASCRIPT AS 'return 2 * X // a';
       CREATE VIEW a AS WITH b AS (SELECT id FROM raw) SELECT twice(id) AS c, id AS f FROM b;
       CREATE VIEW b AS SELECT * FROM a; CREATE FUNCTION f() RETURNS INT AS 'SELECT MAX(f) FROM a';
       CREATE DYNAMIC TABLE c TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT f FROM b; CREATE VIEW aa AS SELECT f() n FROM c;
       CREATE TABLE z (y INT PRIMARY KEY); CREATE TABLE m (y INT PRIMARY KEY REFERENCES z (y)); CREATE TABLE y (n INT REFERENCES m (y));
       CREATE VIEW ddl AS SELECT GET_DDL('SCHEMA', 'public') d;"
  cp schema.sql "$TMP/schema.sql"
  "$FIRNFS" sql -f "$TMP/schema.sql" "$TMP/second" >/dev/null
}

@test "an export's notes follow what a view does and where a stage is" {
  sql "CREATE TABLE t (v VARCHAR); CREATE VIEW plain AS SELECT LEFT(v, 1) AS max FROM t; CREATE STREAM fine ON VIEW plain;
       CREATE VIEW grouped AS SELECT ANY_VALUE(v) v FROM t; CREATE STREAM beyond ON VIEW grouped;
       CREATE STAGE cloud URL = 's3://bucket/file://';"
  "$FIRNFS" export "$MNT" "$TMP/export" >"$TMP/notes"
  grep -q 'BEYOND: Snowflake refuses' "$TMP/notes"
  grep -q 'CLOUD: credentials' "$TMP/notes"
  fails grep FINE "$TMP/notes"
}

@test "a function is in Snowflake Scripting if its body is a block" {
  query "CREATE FUNCTION f(begin INT) RETURNS INT AS 'begin + 1'; SELECT f(1);" 2
  rejected sql "CREATE FUNCTION g() RETURNS INT AS '/* first */ BEGIN RETURN 1; END';" 'Snowflake Scripting'
}

@test "only ('ALL') gives a user all secondary roles, and only Snowflake's three functions interpolate" {
  sql "CREATE USER ann DEFAULT_SECONDARY_ROLES = ('all'); ALTER USER ann SET DEFAULT_SECONDARY_ROLES = ();"
  rejected sql "ALTER USER ann SET DEFAULT_SECONDARY_ROLES = ('SMALL');" "takes \('ALL'\)"
  rejected sql 'SELECT INTERPOLATE_CUBIC(1) OVER (ORDER BY 1);' INTERPOLATE_CUBIC
}

@test "a Python data frame on a query is lazy whatever its text starts with, and one on another statement has its result" {
  sql <<'SQL'
CREATE TABLE t (n INT);
CREATE PROCEDURE p() RETURNS VARCHAR LANGUAGE PYTHON HANDLER = 'run' AS $$
def run(session):
    frame = session.sql("-- all of them\nSELECT n FROM t").limit(5)
    session.sql("INSERT INTO t VALUES (1)").collect()
    called = session.sql("WITH q AS PROCEDURE () RETURNS INT AS 'BEGIN RETURN 1; END' CALL q()").limit(5)
    return f"{frame.count()} {called.count()}"
$$;
SQL
  query 'CALL p();' '1 1'
}

@test "an error names the innermost procedure, whatever its own words are" {
  sql <<'SQL'
CREATE PROCEDURE p() RETURNS INT AS $$ DECLARE e EXCEPTION (-20001, 'in procedure terms, no'); BEGIN RAISE e; END $$;
CREATE PROCEDURE q() RETURNS INT AS $$ BEGIN CALL p(); END $$;
SQL
  rejected sql 'CALL q();' 'in procedure P.*in procedure terms'
  fails grep 'procedure Q' error
}
