"""Fails each of SQLite's steps in many kinds of statement in turn. Usage: steps.py FIRNFS

After a failure the store finds no object and no column, and the rest of the statement must cope with that."""

import errno
import re
import tempfile

from daemon import SQLITE_STEPS, Daemon

MOST_STEPS = 600  # what failed attempts leave behind can give the next one more to do
DYNAMIC = "TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT k, MAX(id) m FROM t GROUP BY 1"
OBJECTS = f"""CREATE SCHEMA small; CREATE TABLE t (n INT); CREATE STREAM s ON TABLE t; USE SCHEMA public;
    CREATE TABLE t (id INT, k INT); CREATE STREAM s ON TABLE t; INSERT INTO t VALUES (1, 1);
    CREATE VIEW v AS SELECT * FROM t; CREATE DYNAMIC TABLE d {DYNAMIC}; CREATE STAGE inbox;
    CREATE PROCEDURE p() RETURNS INT AS $$BEGIN INSERT INTO t VALUES (1, 1); END$$"""
STATEMENTS = f"""CREATE OR REPLACE TABLE a AS SELECT * FROM t
CREATE OR REPLACE TABLE a CLONE t
CREATE OR ALTER TABLE b (id INT PRIMARY KEY)
ALTER TABLE a ADD COLUMN IF NOT EXISTS z INT; ALTER TABLE a DROP COLUMN z
CREATE TABLE IF NOT EXISTS c (n INT); DROP TABLE c; UNDROP TABLE c
INSERT INTO t VALUES (1, 2)
UPDATE t SET k = k + 1 WHERE id = 1
MERGE INTO a USING (SELECT DISTINCT id FROM s) n ON a.id = n.id WHEN MATCHED THEN UPDATE SET k = 1
INSERT INTO t VALUES (3, 3); ALTER DYNAMIC TABLE d REFRESH
DELETE FROM t WHERE id = 3
TRUNCATE a
ALTER TABLE b SWAP WITH a
CALL p()
COPY INTO t FROM @inbox FORCE = TRUE
COPY INTO @inbox/out FROM t OVERWRITE = TRUE
SELECT * FROM v JOIN s USING (id)
CREATE OR REPLACE VIEW w AS SELECT * FROM v
CREATE OR REPLACE STREAM on_view ON VIEW v
CREATE OR REPLACE DYNAMIC TABLE e {DYNAMIC}
CREATE OR REPLACE MATERIALIZED VIEW m AS SELECT k FROM t
CREATE OR REPLACE TASK job SCHEDULE = '1 hour' AS SELECT 1
CREATE OR REPLACE PIPE loader AS COPY INTO t FROM @inbox
CREATE OR REPLACE SCHEMA twin CLONE small; USE SCHEMA public
CREATE OR REPLACE ROLE r; GRANT SELECT ON t TO ROLE r
SHOW STREAMS
SELECT GET_DDL('schema', 'small')"""

with tempfile.TemporaryDirectory() as work, Daemon(work, "clock=manual,sync=normal") as daemon:
    failures = 0
    daemon.preload()
    daemon.start()
    daemon.sql(OBJECTS)
    daemon.write("stages/inbox/a.csv", "5,5\n")
    for statement in STATEMENTS.splitlines():
        for step in range(MOST_STEPS):
            daemon.plan_faults(errno.EIO, step, 1, SQLITE_STEPS)
            try:
                daemon.write("sql", statement + ";\n")
            except OSError as error:
                assert re.search("Input/output error|scratch file", str(error)), (step, error)
                failures += 1
            if daemon.plan_faults():
                break
    daemon.unmount()
    daemon.check()
assert failures
print(f"{failures} statements failed, and each said why")
