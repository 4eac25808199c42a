CREATE TABLE work (n INT); CREATE TABLE log (line VARCHAR);
CREATE PROCEDURE note(line VARCHAR) RETURNS VARCHAR AS BEGIN BEGIN TRANSACTION; INSERT INTO log VALUES (:line); COMMIT; END;
-- A procedure's transaction is separate from its caller's.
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
-- An anonymous block is a scope, as a procedure is.
BEGIN; INSERT INTO work VALUES (20); BEGIN BEGIN TRANSACTION; INSERT INTO work VALUES (21); ROLLBACK; END;
EXECUTE IMMEDIATE $$ BEGIN COMMIT; END $$;
! COMMIT would end a transaction that began in a different scope
BEGIN ROLLBACK; END;
! ROLLBACK would end a transaction that began in a different scope
COMMIT; SELECT n FROM work WHERE n >= 20;
> 20
BEGIN BEGIN TRANSACTION; INSERT INTO work VALUES (22); END;
! left a transaction open
SELECT CURRENT_TRANSACTION(), MAX(n) FROM work;
> ,20
-- EXECUTE IMMEDIATE of one statement is not.
EXECUTE IMMEDIATE 'BEGIN TRANSACTION'; DELETE FROM work; EXECUTE IMMEDIATE 'ROLLBACK'; SELECT COUNT(*) FROM work;
> 3
-- With AUTOCOMMIT off, a procedure's DML begins a transaction that is the procedure's to end.
CREATE PROCEDURE adds() RETURNS INT AS BEGIN INSERT INTO work VALUES (30); END;
ALTER SESSION SET AUTOCOMMIT = FALSE; CALL adds();
! left a transaction open
BEGIN; CALL adds(); COMMIT; ALTER SESSION SET AUTOCOMMIT = TRUE; SELECT COUNT_IF(n = 30) FROM work;
> 1
-- A failed CALL is undone, and its caller's transaction goes on.
TRUNCATE work; TRUNCATE log;
CREATE PROCEDURE breaks() RETURNS INT AS BEGIN UPDATE work SET n = -n; INSERT INTO work VALUES (9); SELECT 1 / 0; END;
BEGIN; CALL breaks();
! Division by zero
INSERT INTO work VALUES (1); CALL breaks();
! Division by zero
BEGIN DELETE FROM work; SELECT 1 / 0; END;
! Division by zero
COMMIT; SELECT n FROM work;
> 1
-- What it committed by itself stays.
CREATE PROCEDURE notes_and_breaks() RETURNS INT AS BEGIN DELETE FROM work; CALL note('tried'); CALL breaks(); END;
BEGIN; INSERT INTO work VALUES (2); CALL notes_and_breaks();
! Division by zero
COMMIT; SELECT (SELECT SUM(n) FROM work), (SELECT LISTAGG(line) FROM log);
> 3,tried
-- A handler keeps its own procedure's work, and not that of the call that failed.
CREATE PROCEDURE catches() RETURNS INT AS BEGIN
  INSERT INTO work VALUES (4); CALL notes_and_breaks(); EXCEPTION WHEN OTHER THEN INSERT INTO work VALUES (5); END;
BEGIN; INSERT INTO work VALUES (3); CALL catches(); COMMIT; SELECT LISTAGG(n, ' ') FROM work;
> 1 2 3 4 5
-- A CALL that fails over its result is undone too.
CREATE PROCEDURE misreturns() RETURNS TABLE (a INT, b INT) AS BEGIN
  DELETE FROM work; LET r RESULTSET := (SELECT 1); RETURN TABLE(r); END;
BEGIN; CALL misreturns();
! it declares 2 column.s. and returns 1
COMMIT; SELECT COUNT(*) FROM work;
> 5
-- Outside a transaction, each statement of a procedure has committed by itself.
CALL breaks();
! Division by zero
SELECT LISTAGG(n, ' ') FROM work;
> -1 -2 -3 -4 -5 9
ALTER SESSION SET SCOPED_TRANSACTIONS = FALSE;
! SCOPED_TRANSACTIONS is not supported
