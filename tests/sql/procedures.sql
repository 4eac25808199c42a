-- WITH can define a procedure for one CALL.
WITH twice AS PROCEDURE (n INT) RETURNS INT LANGUAGE SQL AS $$ BEGIN RETURN n * 2; END $$ CALL twice(4);
> 8

-- An OUT parameter is copied in and back out, by position or by name.
CREATE PROCEDURE split_name(whole VARCHAR, head OUT VARCHAR,
  size OUTPUT INT) RETURNS INT AS $$ BEGIN head := LEFT(whole, 1); size := size + LENGTH(whole); END $$;
BEGIN LET h VARCHAR; LET n := 10; CALL split_name('abc', :h, :n);
  CALL split_name(size => :n, whole => 'de', head => :h); RETURN h || n; END;
> d15

-- An OUT parameter needs a variable to go back to.
CALL split_name('abc', 'x', 1);
! OUT parameter HEAD must be a variable

-- GET_DDL shows OUT, also for the spelling OUTPUT.
SELECT GET_DDL('procedure', 'split_name(VARCHAR, VARCHAR, INT)') LIKE '%HEAD OUT VARCHAR%SIZE OUT NUMBER%';
> true

-- A function has no OUT parameters.
CREATE FUNCTION f(n OUT INT) RETURNS INT AS '1';
! only a procedure in SQL can have an OUT parameter

-- AWAIT gives the result of an ASYNC query, and cancelling a finished one does nothing.
CREATE TABLE jobs (n INT);
DECLARE r RESULTSET DEFAULT ASYNC (SELECT 5 AS n); BEGIN ASYNC (INSERT INTO jobs VALUES (1)); AWAIT r; CANCEL r;
  AWAIT ALL; RETURN TABLE(r); END;
> 5

-- The failure of an ASYNC query is raised by its AWAIT, and does not stop the others.
BEGIN LET r RESULTSET := ASYNC (SELECT 1 / 0); ASYNC (INSERT INTO jobs VALUES (2)); AWAIT r;
  EXCEPTION WHEN OTHER THEN RETURN (SELECT SUM(n) FROM jobs); END;
> 3

-- The failure of an ASYNC statement that nobody awaits is not lost.
BEGIN ASYNC (INSERT INTO nowhere VALUES (1)); RETURN 1; END;
! NOWHERE does not exist
