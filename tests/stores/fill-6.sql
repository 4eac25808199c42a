-- What format 6 added: clones that share rows. Write it to `sql` after fill-5.sql, and keep the store as fill-2.sql says.
CREATE TABLE bulk_clone CLONE bulk;
UPDATE bulk SET s = 'source' WHERE n = 10;
DELETE FROM bulk_clone WHERE n = 11;
ALTER TABLE bulk_clone ADD COLUMN extra INT;

-- Definitions that rest on rules which format 7 changed. Later stores leave out the rest of this file.
-- A user's function won over a newer built-in one.
CREATE SCHEMA kept;
CREATE TABLE a (x INT); CREATE TABLE b (k INT, y INT); CREATE TABLE c (k INT, z INT);
INSERT INTO a VALUES (1); INSERT INTO b VALUES (2, 3); INSERT INTO c VALUES (2, 4), (5, 6);
CREATE FUNCTION getbit(n INT, m INT) RETURNS INT AS 'n + m + 100';
CREATE FUNCTION abs(n INT) RETURNS INT AS '0';
CREATE FUNCTION to_query(n INT) RETURNS TABLE (n INT) AS 'SELECT getbit(n, 0)';
CREATE FUNCTION outer_call(n INT DEFAULT getbit(0, 0)) RETURNS INT AS 'getbit(n, 1) -- getbit(';
CREATE TABLE getbit (n INT DEFAULT getbit(1, 1), m INT, computed INT AS (getbit(m, 0)));
CREATE VIEW calls AS SELECT "GETBIT(X, 0)", 'getbit(' s, abs(-x) n FROM (SELECT x, getbit(x, 0) FROM a);
CREATE VIEW table_call AS SELECT * FROM TABLE(to_query(1));
CREATE STREAM on_calls ON VIEW calls;
CREATE MATERIALIZED VIEW materialized AS SELECT getbit(x, 1) n FROM a;
CREATE DYNAMIC TABLE refreshed TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT getbit(x, 2) FROM a;
CREATE MASKING POLICY shifted AS (n INT) RETURNS INT -> getbit(n, 3);
CREATE TABLE masked (n INT WITH MASKING POLICY shifted);
INSERT INTO masked VALUES (1);
CREATE PROCEDURE fill() RETURNS INT AS BEGIN
  INSERT INTO getbit (m) VALUES (getbit(0, 4));
  EXECUTE IMMEDIATE 'INSERT INTO getbit (m) SELECT getbit(0, ''5'')';
  RETURN getbit(0, 6);
END;
CREATE TASK job WAREHOUSE = w SCHEDULE = '1 HOUR' AS INSERT INTO getbit (m) SELECT getbit(0, 7);
CREATE ALERT alarm SCHEDULE = '1 hour' IF (EXISTS (SELECT 1 WHERE getbit(0, 0) = 100))
  THEN INSERT INTO getbit (m) SELECT getbit(0, 8);
CREATE STAGE files;
COPY INTO @files FROM (SELECT 9);
CREATE PIPE piped AS COPY INTO getbit (m) FROM (SELECT getbit(0, $1) FROM @files);
-- INFORMATION_SCHEMA had other columns.
CREATE VIEW listed AS SELECT * FROM information_schema.schemata WHERE schema_name = 'KEPT';
CREATE VIEW renamed (c1, c2, c3, c4) AS
  SELECT d.* EXCLUDE created FROM main.information_schema.databases d WHERE is_transient = 'NO';
CREATE PROCEDURE list() RETURNS TABLE () AS BEGIN
  RETURN TABLE(SELECT $4, $7 FROM (SELECT * FROM information_schema.schemata WHERE schemata.schema_name = 'KEPT'));
END;
-- A comma bound as JOIN does.
CREATE VIEW with_using AS SELECT * FROM a, b JOIN c USING (k);
CREATE VIEW with_natural AS SELECT * FROM a,b NATURAL JOIN c;
CREATE VIEW with_right AS SELECT * FROM a, b RIGHT JOIN c USING (k);
CREATE VIEW reaching_back AS SELECT x, z FROM a, b RIGHT JOIN c ON a.x + 1 = c.k;
CREATE VIEW over_right AS SELECT x FROM with_right;
CREATE STREAM on_using ON VIEW with_using;
CREATE STREAM on_right ON VIEW over_right;
INSERT INTO a VALUES (7);
USE SCHEMA public;
