CREATE TABLE work (n INT); CREATE TABLE log (line VARCHAR);
CREATE PROCEDURE note(line VARCHAR) RETURNS VARCHAR AS BEGIN BEGIN TRANSACTION; INSERT INTO log VALUES (:line); COMMIT; END;
-- By default a procedure shares its caller's transaction.
BEGIN; INSERT INTO work VALUES (1); CALL note('shared'); ROLLBACK;
SELECT (SELECT COUNT(*) FROM work), (SELECT LISTAGG(line) FROM log);
> 1,shared
ALTER SESSION SET SCOPED_TRANSACTIONS = TRUE; TRUNCATE work; TRUNCATE log;
BEGIN; INSERT INTO work VALUES (1); INSERT INTO log VALUES ('outer'); CALL note('kept'); INSERT INTO work VALUES (2);
SELECT (SELECT COUNT(*) FROM work), (SELECT LISTAGG(line, ' ') WITHIN GROUP (ORDER BY line) FROM log);
> 2,kept outer
ROLLBACK; SELECT (SELECT COUNT(*) FROM work), (SELECT LISTAGG(line) FROM log);
> 0,kept
CREATE PROCEDURE undone() RETURNS INT AS BEGIN
  INSERT INTO work VALUES (10); BEGIN TRANSACTION; INSERT INTO work VALUES (11); CALL note('inner'); LET seen := (SELECT COUNT(*) FROM work);
  ROLLBACK; INSERT INTO work VALUES (12); RETURN seen; END;
BEGIN; CALL undone();
> 1
COMMIT; SELECT (SELECT LISTAGG(n, ' ') WITHIN GROUP (ORDER BY n) FROM work), (SELECT COUNT(*) FROM log);
> 10 12,2
CREATE PROCEDURE ends() RETURNS INT AS BEGIN COMMIT; END;
CREATE PROCEDURE defines() RETURNS INT AS BEGIN CREATE TABLE other (n INT); END;
CREATE PROCEDURE leaves() RETURNS INT AS BEGIN BEGIN TRANSACTION; INSERT INTO work VALUES (99); END;
CREATE PROCEDURE clashes() RETURNS INT AS BEGIN BEGIN TRANSACTION; DELETE FROM work; COMMIT; END;
BEGIN; UPDATE work SET n = n + 1; CALL ends();
! began in a different scope
CALL defines();
! DDL would end a transaction that began in a different scope
CALL leaves();
! left a transaction open
CALL clashes();
! deadlock: a procedure's transaction needs a lock that its caller's holds
COMMIT; SELECT LISTAGG(n, ' ') WITHIN GROUP (ORDER BY n) FROM work;
> 11 13
