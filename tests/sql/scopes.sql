-- A procedure's transaction is separate from its caller's, which sees what it has committed.
CREATE TABLE work (n INT); CREATE TABLE log (line VARCHAR);
CREATE PROCEDURE note(line VARCHAR) RETURNS VARCHAR AS BEGIN BEGIN TRANSACTION; INSERT INTO log VALUES (:line); COMMIT;
  END;
BEGIN; INSERT INTO work VALUES (1); INSERT INTO log VALUES ('outer'); CALL note('kept'); INSERT INTO work VALUES (2);
SELECT (SELECT COUNT(*) FROM work), (SELECT LISTAGG(line, ' ') WITHIN GROUP (ORDER BY line) FROM log);
> 2,kept outer

-- The caller's ROLLBACK does not undo that.
ROLLBACK;
SELECT (SELECT COUNT(*) FROM work), (SELECT LISTAGG(line) FROM log);
> 0,kept

-- A procedure's transaction does not see what its caller's has not committed.
CREATE PROCEDURE undone() RETURNS INT AS BEGIN
  INSERT INTO work VALUES (10); BEGIN TRANSACTION; INSERT INTO work VALUES (11); CALL note('inner');
  LET seen := (SELECT COUNT(*) FROM work);
  ROLLBACK; INSERT INTO work VALUES (12); RETURN seen; END;
BEGIN;
CALL undone();
> 1

-- What a procedure does outside its own transaction belongs to its caller's.
COMMIT;
SELECT (SELECT LISTAGG(n, ' ') WITHIN GROUP (ORDER BY n) FROM work), (SELECT COUNT(*) FROM log);
> 10 12,2

-- A procedure cannot commit its caller's transaction.
CREATE PROCEDURE ends() RETURNS INT AS BEGIN COMMIT; END;
CREATE PROCEDURE defines() RETURNS INT AS BEGIN CREATE TABLE other (n INT); END;
CREATE PROCEDURE leaves() RETURNS INT AS BEGIN BEGIN TRANSACTION; INSERT INTO work VALUES (99); END;
CREATE PROCEDURE clashes() RETURNS INT AS BEGIN BEGIN TRANSACTION; DELETE FROM work; COMMIT; END;
BEGIN; UPDATE work SET n = n + 1;
CALL ends();
! began in a different scope

-- Nor can it do so by DDL.
CALL defines();
! DDL would end a transaction that began in a different scope

-- A procedure must end the transaction that it begins.
CALL leaves();
! left a transaction open

-- Waiting for the caller's lock would never end, so it fails at once.
CALL clashes();
! deadlock: a procedure's transaction needs a lock that its caller's holds

-- The caller's transaction outlives those failures, and has none of their work.
COMMIT;
SELECT LISTAGG(n, ' ') WITHIN GROUP (ORDER BY n) FROM work;
> 11 13

-- An anonymous block is a scope, as a procedure is.
BEGIN; INSERT INTO work VALUES (20); BEGIN BEGIN TRANSACTION; INSERT INTO work VALUES (21); ROLLBACK; END;
EXECUTE IMMEDIATE $$ BEGIN COMMIT; END $$;
! COMMIT would end a transaction that began in a different scope

-- A block cannot roll back its caller's transaction either.
BEGIN ROLLBACK; END;
! ROLLBACK would end a transaction that began in a different scope

-- A block's ROLLBACK undoes only its own transaction.
COMMIT;
SELECT n FROM work WHERE n >= 20;
> 20

-- A block must end the transaction that it begins.
BEGIN BEGIN TRANSACTION; INSERT INTO work VALUES (22); END;
! left a transaction open

-- The one that it left open is rolled back.
SELECT CURRENT_TRANSACTION(), MAX(n) FROM work;
> ,20

-- EXECUTE IMMEDIATE of one statement is not a scope.
EXECUTE IMMEDIATE 'BEGIN TRANSACTION'; DELETE FROM work; EXECUTE IMMEDIATE 'ROLLBACK';
SELECT COUNT(*) FROM work;
> 3

-- With AUTOCOMMIT off, a procedure's DML begins a transaction that is the procedure's to end.
CREATE PROCEDURE adds() RETURNS INT AS BEGIN INSERT INTO work VALUES (30); END;
ALTER SESSION SET AUTOCOMMIT = FALSE;
CALL adds();
! left a transaction open

-- Inside the caller's transaction, it begins none.
BEGIN; CALL adds(); COMMIT; ALTER SESSION SET AUTOCOMMIT = TRUE;
SELECT COUNT_IF(n = 30) FROM work;
> 1

-- A procedure's failure fails the CALL, as the first statement of a transaction.
TRUNCATE work; TRUNCATE log;
CREATE PROCEDURE breaks() RETURNS INT AS BEGIN UPDATE work SET n = -n; INSERT INTO work VALUES (9); SELECT 1 / 0; END;
BEGIN;
CALL breaks();
! Division by zero

-- So it does after other work.
INSERT INTO work VALUES (1);
CALL breaks();
! Division by zero

-- A block fails likewise.
BEGIN DELETE FROM work; SELECT 1 / 0; END;
! Division by zero

-- Each of those is undone, and the caller's transaction goes on.
COMMIT;
SELECT n FROM work;
> 1

-- A failure passes up through nested calls.
CREATE PROCEDURE notes_and_breaks() RETURNS INT AS BEGIN DELETE FROM work; CALL note('tried'); CALL breaks(); END;
BEGIN; INSERT INTO work VALUES (2);
CALL notes_and_breaks();
! Division by zero

-- What the failed call committed by itself stays.
COMMIT;
SELECT (SELECT SUM(n) FROM work), (SELECT LISTAGG(line) FROM log);
> 3,tried

-- A handler keeps its own procedure's work, and not that of the call that failed.
CREATE PROCEDURE catches() RETURNS INT AS BEGIN
  INSERT INTO work VALUES (4); CALL notes_and_breaks(); EXCEPTION WHEN OTHER THEN INSERT INTO work VALUES (5); END;
BEGIN; INSERT INTO work VALUES (3); CALL catches(); COMMIT;
SELECT LISTAGG(n, ' ') FROM work;
> 1 2 3 4 5

-- A procedure must return the columns that it declares.
CREATE PROCEDURE misreturns() RETURNS TABLE (a INT, b INT) AS BEGIN
  DELETE FROM work; LET r RESULTSET := (SELECT 1); RETURN TABLE(r); END;
BEGIN;
CALL misreturns();
! it declares 2 column.s. and returns 1

-- A CALL that fails over its result is undone too.
COMMIT;
SELECT COUNT(*) FROM work;
> 5

-- A CALL can fail outside a transaction.
CALL breaks();
! Division by zero

-- Each of its statements has then committed by itself.
SELECT LISTAGG(n, ' ') FROM work;
> -1 -2 -3 -4 -5 9

-- Scopes cannot be turned off.
ALTER SESSION SET SCOPED_TRANSACTIONS = FALSE;
! SCOPED_TRANSACTIONS is not supported
