-- (+) marks the optional side of an outer join.
CREATE TABLE parts
  AS SELECT * FROM VALUES (1, NULL, 'bike'), (2, 1, 'wheel'), (3, 2, 'spoke'), (4, 1, 'bell'),
  (5, 9, 'lost') v (id, parent, name);
SELECT a.name, b.name FROM parts a, parts b WHERE a.parent = b.id(+) AND a.id IN (2, 5) ORDER BY a.id;
> wheel,bike
> lost,

-- ** spreads an array into a list of arguments, elements or choices.
SELECT COUNT(*), COALESCE(** [NULL, 2]), [0, ** [1, 2]] FROM parts WHERE id IN (** [1, 3]);
> 2,2,"[0,1,2]"

-- After ->>, $1 is the result of the statement before, and $2 of the one before that.
SELECT id FROM parts WHERE id < 3 ->> SELECT SUM(id) AS s FROM $1 ->> SELECT s, (SELECT COUNT(*) FROM $2) FROM $1;
> 3,2

-- The result of SHOW can be piped too.
SHOW TABLES LIKE 'parts' ->> SELECT "name" FROM $1;
> PARTS

-- Arguments can be given by name.
SELECT ROUND(EXPR => 2.5, SCALE => 0, ROUNDING_MODE => 'HALF_TO_EVEN');
> 2

-- TO_QUERY runs its text, with the named arguments as binds.
SELECT name FROM TABLE(TO_QUERY('SELECT * FROM IDENTIFIER(:t) WHERE id = :n', t => 'parts', n => 4));
> bell

-- TABLE t is short for SELECT * FROM t.
CREATE TABLE baskets (id INT, floor INT, prices ARRAY);
INSERT INTO baskets SELECT 1, 5, [4, 6, 9] UNION ALL SELECT 2, 0, [1];
TABLE baskets ORDER BY id DESC LIMIT 1;
> 2,0,[1]

-- A comma may end the list in FROM.
SELECT COUNT(*) FROM baskets, LATERAL FLATTEN(prices), WHERE value > 1;
> 3

-- A PIVOT after a join applies to the whole join.
CREATE TABLE sales AS SELECT column1 item FROM VALUES ('a'), ('a'), ('a'), ('a'), ('b'), (NULL);
SELECT * FROM (SELECT item FROM sales) s JOIN (SELECT 'a' AS k, 2 AS n) t
  ON item = k PIVOT(SUM(n) FOR item IN ('a', 'b'));
> a,8,

-- An unknown function is reported with its place and the nearest name.
SELECT UPER('a');
! line 1, column 8: the function UPER .*did you mean UPPER
