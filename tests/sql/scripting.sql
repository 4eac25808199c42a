-- Each kind of loop and branch runs, with CONTINUE, and BREAK to a label.
CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2), (3);
DECLARE total INT DEFAULT 0; c CURSOR FOR SELECT n FROM t; BEGIN
  FOR r IN c DO total := total + r.n; END FOR;
  FOR i IN REVERSE 1 TO 3 DO IF (i = 2) THEN CONTINUE; END IF; total := total * 10 + i; END FOR;
  WHILE (TRUE) DO LOOP BREAK outer_loop; END LOOP; END WHILE outer_loop;
  REPEAT total := total + 1; UNTIL (total > 632) END REPEAT;
  CASE total WHEN 633 THEN RETURN 'got ' || total; ELSE RETURN 'other'; END CASE;
END;
> got 633

-- SELECT INTO sets variables, and SQLROWCOUNT counts the rows of the last DML.
BEGIN LET a INT; LET b := 'x'; SELECT MAX(n), :b || 'y' INTO :a, :b FROM t; UPDATE t SET n = n WHERE n < :a;
  RETURN b || SQLROWCOUNT; END;
> xy2

-- A cursor takes binds when it is opened.
DECLARE c CURSOR FOR SELECT n FROM t WHERE n > ? ORDER BY n; x INT; BEGIN OPEN c USING (1); FETCH c INTO x; CLOSE c;
  RETURN x; END;
> 2

-- A procedure can return the result set of dynamic SQL.
CREATE PROCEDURE above(least INT) RETURNS TABLE (big INT) AS
DECLARE rs RESULTSET; BEGIN rs := (EXECUTE IMMEDIATE 'SELECT n FROM t WHERE n > ?' USING (least)); RETURN TABLE(rs);
  END;
CALL above(2);
> 3

-- A handler catches its own exception or any other, and has its code and message.
CREATE PROCEDURE guarded(n INT) RETURNS VARCHAR LANGUAGE SQL AS $$
DECLARE too_big EXCEPTION (-20001, 'too big');
BEGIN
  BEGIN TRANSACTION; INSERT INTO t VALUES (10 / :n);
  IF (n > 5) THEN RAISE too_big; END IF;
  COMMIT; RETURN 'kept';
EXCEPTION
  WHEN too_big THEN ROLLBACK; RETURN SQLCODE || ' ' || SQLERRM;
  WHEN OTHER THEN ROLLBACK; RETURN SQLERRM;
END $$;
BEGIN LET a STRING; CALL guarded(9) INTO :a; LET b := (CALL guarded(0));
  RETURN a || '; ' || b || '; ' || (SELECT COUNT(*) FROM t); END;
> -20001 too big; Division by zero; 3

-- An error in a block has its line and column in that block.
EXECUTE IMMEDIATE $$
BEGIN
  SELECT nope FROM t;
END $$;
! line 3, column 10: invalid identifier

-- Endless recursion is an error.
CREATE PROCEDURE forever() RETURNS INT AS BEGIN CALL forever(); END;
CALL forever();
! nested deeper than the limit

-- A variable whose type is inferred from a decimal does not round to that scale.
EXECUTE IMMEDIATE $$ BEGIN LET x := 1.5; x := x / 8; RETURN x; END $$;
> 0.1875
