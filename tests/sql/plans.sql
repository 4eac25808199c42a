CREATE TABLE t (id INT, v VARCHAR); CREATE TABLE u (id INT, n INT); CREATE STREAM s ON TABLE t;
EXPLAIN SELECT v FROM t WHERE id > 1 + 1 ORDER BY id DESC LIMIT 3;
> Sort T.ID DESC LIMIT 3
>   Filter (T.ID > 2)
>     Scan MAIN.PUBLIC.T
EXPLAIN SELECT v, SUM(n) FROM t LEFT JOIN u ON t.id = u.id + 1 GROUP BY v;
> "Project T.V, #2"
>   Aggregate #2 = SUM(U.N) BY T.V
>     LeftJoin ON (T.ID = #1)
>       Scan MAIN.PUBLIC.T
> "      Project U.ID, U.N, U.$row, #1 = (U.ID + 1) (computed once)"
>         Scan MAIN.PUBLIC.U
EXPLAIN WITH c AS (SELECT DISTINCT id FROM t) SELECT id FROM c WHERE id IN (SELECT n FROM u) UNION ALL SELECT id FROM c;
> UnionAll
>   Filter T.ID IN (subquery)
>     [1] Distinct
>       Scan MAIN.PUBLIC.T
>     Scan MAIN.PUBLIC.U
>   [1] Distinct as above
EXPLAIN SELECT RANK() OVER (PARTITION BY v ORDER BY id), f.value FROM t, LATERAL FLATTEN(SPLIT(v, '-')) f;
> "Project #1, VALUE"
> "  Project T.ID, T.V, T.$row, SEQ, KEY, PATH, INDEX, VALUE, THIS, #1 = RANK() OVER (PARTITION BY T.V ORDER BY T.ID)"
>     Join
>       Scan MAIN.PUBLIC.T
> "      Rows SEQ, KEY, PATH, INDEX, VALUE, THIS OF CAST(SPLIT(T.V, '-') AS VARIANT), NULL, NULL, NULL, NULL (computed once)"
INSERT INTO t VALUES (1, 'a'); EXPLAIN USING TEXT INSERT INTO u (id) SELECT id FROM s;
> Insert MAIN.PUBLIC.U
> "  Project #3 = 0, #4 = 1, T.ID, #5 = NULL"
> "    Project T.ID, T.V, #1 = IFF(T.$inserted, 'INSERT', 'DELETE'), T.$updated, #2 = ROW ID(10, T.$row)"
>       Changes MAIN.PUBLIC.T
SELECT (SELECT COUNT(*) FROM u), (SELECT COUNT(*) FROM s);
> 0,1
EXPLAIN DROP TABLE t;
! EXPLAIN takes a query
