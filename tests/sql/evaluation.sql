-- A function's argument is evaluated once, however often the body names it.
CREATE SEQUENCE q; CREATE FUNCTION gap(x INT) RETURNS INT AS 'x - x';
SELECT gap(q.NEXTVAL);
> 0

-- That holds for each row of a table.
CREATE TABLE t AS SELECT SEQ4()::INT n FROM TABLE(GENERATOR(ROWCOUNT => 300));
SELECT COUNT_IF(gap(UNIFORM(1, 1000, RANDOM())) <> 0) FROM t;
> 0

-- BETWEEN evaluates its operand once.
SELECT COUNT_IF(UNIFORM(0, 1, RANDOM()) * 10 BETWEEN 1 AND 9) FROM t;
> 0

-- So does CASE.
SELECT COUNT_IF(CASE UNIFORM(0, 1, RANDOM()) WHEN 0 THEN TRUE WHEN 1 THEN TRUE END) FROM t;
> 300

-- So do IN and NULLIF.
SELECT COUNT_IF(UNIFORM(0, 1, RANDOM()) IN (n - n, n - n + 1)), COUNT_IF(NULLIF(UNIFORM(0, 1, RANDOM()), 1) = 1) FROM t;
> 300,0

-- An alias stands for a value, and not for another evaluation.
SELECT COUNT_IF(a <> b) FROM (SELECT RANDOM() a, a b FROM t);
> 0

-- A subquery in a branch that is not taken cannot fail.
SELECT CASE WHEN (SELECT COUNT(*) FROM t) = 1 THEN (SELECT n FROM t) ELSE -1 END;
> -1

-- A correlated subquery is not run for the rows that do not reach it.
SELECT SUM(IFF(n = 0, 0, (SELECT MAX(6 / (u.n + t.n)) FROM t u WHERE u.n = 0))) FROM t WHERE n < 3;
> 9.000000

-- One that is reached must give at most one row.
SELECT (SELECT n FROM t);
! more than one row

-- A filter is not evaluated for rows that a subquery beneath it has left out.
CREATE TABLE guarded AS SELECT * FROM VALUES (1, 'eu'), (2, 'us') AS v(id, region);
SELECT id FROM (SELECT * FROM guarded g WHERE EXISTS (SELECT 1 FROM guarded o WHERE o.region = g.region
    AND o.id = 1)) WHERE 1 / (id - 2) < 0;
> 1
