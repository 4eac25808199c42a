-- What format 3 added: a dropped table that is parked. Write it to `sql` after fill-2.sql.
CREATE TABLE gone (id INT PRIMARY KEY, f FLOAT, s VARCHAR, x BINARY);
INSERT INTO gone VALUES (1, 0.5, 'é', TO_BINARY('CAFE')), (2, NULL, NULL, NULL);
CREATE STREAM on_gone ON TABLE gone;
DELETE FROM gone WHERE id = 2;
DROP TABLE gone;
