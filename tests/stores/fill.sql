-- What each store in this folder holds. A new format adds a store and changes none: mount an empty one on the manual
-- clock, `set-clock 2100-01-01T00:00:00Z`, write this file and each later fill-N.sql to `sql`, and unmount. Formats 3
-- to 5 were never released, and have no store of their own.
CREATE TABLE src (id INT PRIMARY KEY, amount NUMBER(38, 2), f FLOAT, s VARCHAR, b BOOLEAN, d DATE, t TIME,
                  z TIMESTAMP_TZ, x BINARY, v VARIANT);
CREATE TABLE copy (n INT AUTOINCREMENT, id INT);
CREATE STREAM s ON TABLE src;
INSERT INTO src SELECT 1, 123456789012345678901234567890.12, 0.5, 'é', TRUE, '2026-01-31', '10:00:00',
                       '2026-01-31 10:00:00 +0530', X'CAFE', PARSE_JSON('{"a":[1,null]}');
INSERT INTO src (id) VALUES (2);
INSERT INTO copy (id) SELECT id FROM s;
UPDATE src SET s = 'changed' WHERE id = 2;
CREATE VIEW ids AS SELECT id FROM src;
CREATE PROCEDURE move() RETURNS INT AS BEGIN
  INSERT INTO copy (id) SELECT id FROM s WHERE METADATA$ACTION = 'INSERT';
END;
CREATE TASK mover SCHEDULE = '1 MINUTE' AS CALL move();
ALTER TASK mover RESUME;
CREATE ROLE reader;
GRANT SELECT ON TABLE src TO reader;
