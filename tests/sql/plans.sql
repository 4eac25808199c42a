CREATE TABLE t AS SELECT SEQ4()::INT id, 'v' || SEQ4() % 10 v FROM TABLE(GENERATOR(ROWCOUNT => 1000));
CREATE TABLE u AS SELECT (SEQ4() % 100)::INT id, SEQ4()::INT n FROM TABLE(GENERATOR(ROWCOUNT => 5000));
CREATE TABLE w AS SELECT SEQ4()::INT id FROM TABLE(GENERATOR(ROWCOUNT => 10));
CREATE STREAM s ON TABLE t;
EXPLAIN SELECT v FROM t WHERE id > 900 - 1 ORDER BY id DESC LIMIT 3;
> Project T.V,3
>   Sort T.ID DESC LIMIT 3,3
>     Scan MAIN.PUBLIC.T WHERE (T.ID > 899),101
-- A filter goes through a grouping and a union, and across an equality.
EXPLAIN SELECT * FROM (SELECT id, COUNT(*) c FROM (SELECT id FROM t UNION ALL SELECT id FROM u) GROUP BY id) WHERE id = 7 AND c > 1;
> "Project #1, #2",17
>   Filter (#2 > 1),17
>     Aggregate #2 = COUNT() BY #1,51
>       UnionAll,51
>         Scan MAIN.PUBLIC.T WHERE (T.ID = 7),1
>         Scan MAIN.PUBLIC.U WHERE (U.ID = 7),50
EXPLAIN SELECT v, n FROM t JOIN u ON t.id = u.id WHERE t.id < 10;
> "Project T.V, U.N",6
> "  Join ON (T.ID = U.ID) [hash U.ID, left side first]",6
>     Scan MAIN.PUBLIC.T WHERE (T.ID < 10),11
>     Scan MAIN.PUBLIC.U WHERE (U.ID < 10),550
-- It stays above a LIMIT, and a filter that rejects NULLs makes an outer join an inner one.
EXPLAIN SELECT * FROM (SELECT id FROM t ORDER BY id LIMIT 5) WHERE id > 2;
> Project T.ID,5
>   Filter (T.ID > 2),5
>     Sort T.ID LIMIT 5,5
>       Scan MAIN.PUBLIC.T,1000
EXPLAIN SELECT v FROM t LEFT JOIN u ON t.id = u.id WHERE n = 1;
> Project T.V,1
> "  Join ON (T.ID = U.ID) [hash U.ID, left side first]",1
>     Scan MAIN.PUBLIC.T,1000
>     Scan MAIN.PUBLIC.U WHERE (U.N = 1),1
-- What nothing reads is not computed.
EXPLAIN SELECT id FROM (SELECT id, UPPER(v) big, RANK() OVER (ORDER BY v) r, (SELECT MAX(n) FROM u) m FROM t);
> Project T.ID,1000
>   Scan MAIN.PUBLIC.T,1000
-- What every branch of an OR has is a key.
EXPLAIN SELECT v FROM t, u WHERE (t.id = u.id AND n = 1) OR (u.id = t.id AND v = 'v2');
> Project T.V,550
>   Join ON ((T.ID = U.ID) AND ((U.N = 1) OR #1)) [hash T.ID],550
>     Scan MAIN.PUBLIC.U,5000
>     Compute #1 = (T.V = 'v2'),1000
>       Scan MAIN.PUBLIC.T,1000
-- Subqueries become joins.
EXPLAIN SELECT v FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.id = t.id);
> Project T.V,1
>   Filter NOT(NOT(IS NULL(#1))),1
> "    SingleJoin ON (U.ID = T.ID) [hash U.ID, left side first]",1000
>       Scan MAIN.PUBLIC.T,1000
>       Compute #1 = true,5000
>         Scan MAIN.PUBLIC.U,5000
EXPLAIN SELECT v, (SELECT COUNT(*) FROM u WHERE u.id = t.id) FROM t;
> "Project T.V, #3",1000
>   Compute #3,1000
> "    SingleJoin ON EQUAL_NULL(T.ID, T.ID) [hash T.ID, left side first]",1000
>       Shared,1000
> "        [1] Project T.ID, T.V, T.$row",1000
>           Scan MAIN.PUBLIC.T,1000
> "      LeftJoin ON EQUAL_NULL(T.ID, T.ID) [hash T.ID, left side first]",995
>         Shared,995
>           [2] Project T.ID,995
>             Aggregate BY T.ID,995
>               Shared,1000
>                 [1] Project as above,1000
>         Aggregate #3 = ONLY VALUE(#2) BY T.ID,995
> "          Compute #2 = COALESCE(#1, 0)",995
> "            LeftJoin ON EQUAL_NULL(T.ID, T.ID) [hash T.ID, left side first]",995
>               Shared,995
>                 [2] Project as above,995
>               Aggregate #1 = COUNT() BY T.ID,995
>                 Join ON (U.ID = T.ID) [hash T.ID],5000
>                   Scan MAIN.PUBLIC.U,5000
>                   Shared,995
>                     [2] Project as above,995
EXPLAIN SELECT id, (SELECT n FROM u WHERE u.id < w.id ORDER BY n LIMIT 1) FROM w;
> "Project W.ID, #2",10
>   Compute #2,10
> "    SingleJoin ON EQUAL_NULL(W.ID, W.ID) [hash W.ID, left side first]",10
>       Shared,10
> "        [1] Project W.ID, W.$row",10
>           Scan MAIN.PUBLIC.W,10
> "      LeftJoin ON EQUAL_NULL(W.ID, W.ID) [hash W.ID, left side first]",9
>         Shared,9
>           [2] Project W.ID,9
>             Aggregate BY W.ID,9
>               Shared,10
>                 [1] Project as above,10
>         Aggregate #2 = ONLY VALUE(U.N) BY W.ID,9
>           Filter (#1 <= 1),5090
>             Window #1 = ROW_NUMBER() OVER (PARTITION BY W.ID ORDER BY U.N),15270
>               Join ON (U.ID < W.ID) [sort W.ID],15270
>                 Scan MAIN.PUBLIC.U,5000
>                 Shared,9
>                   [2] Project as above,9
SELECT (SELECT n FROM u WHERE u.id = w.id) FROM w;
! a single-row subquery returns more than one row
-- A CTE with two readers is computed once.
EXPLAIN WITH c AS (SELECT DISTINCT id FROM u) SELECT id FROM c UNION ALL SELECT id + 1 FROM c;
> Project #2,200
>   UnionAll,200
>     Shared,100
>       [1] Project U.ID,100
>         Aggregate BY U.ID,100
>           Scan MAIN.PUBLIC.U,5000
>     Compute #1 = (U.ID + 1),100
>       Shared,100
>         [1] Project as above,100
-- Joins start from the fewest rows, whatever order the query has, and search by expressions and by ranges.
EXPLAIN SELECT v FROM u, t, w WHERE u.n = t.id AND t.id = w.id;
> Project T.V,10
>   Join ON (U.N = T.ID) [hash T.ID],10
>     Scan MAIN.PUBLIC.U,5000
>     Join ON (T.ID = W.ID) [hash W.ID],10
>       Scan MAIN.PUBLIC.T,1000
>       Scan MAIN.PUBLIC.W,10
EXPLAIN SELECT v, SUM(n) FROM t LEFT JOIN u ON t.id = u.id + 1 GROUP BY v;
> "Project T.V, #1",9
>   Aggregate #1 = SUM(U.N) BY T.V,9
> "    LeftJoin ON (T.ID = (U.ID + 1)) [hash (U.ID + 1), left side first]",5027
>       Scan MAIN.PUBLIC.T,1000
>       Scan MAIN.PUBLIC.U,5000
EXPLAIN SELECT COUNT(*) FROM t, u WHERE u.n BETWEEN t.id AND t.id + 2;
> Project #1,1
>   Aggregate #1 = COUNT(),1
>     Join ON ((U.N >= T.ID) AND (U.N <= (T.ID + 2))) [sort T.ID],555556
>       Scan MAIN.PUBLIC.U,5000
>       Scan MAIN.PUBLIC.T,1000
EXPLAIN SELECT RANK() OVER (PARTITION BY v ORDER BY id), f.value FROM t, LATERAL FLATTEN(SPLIT(v, '-')) f;
> "Project #1, VALUE",10000
>   Window #1 = RANK() OVER (PARTITION BY T.V ORDER BY T.ID),10000
>     Join,10000
>       Scan MAIN.PUBLIC.T,1000
> "      Rows SEQ, KEY, PATH, INDEX, VALUE, THIS OF CAST(SPLIT(T.V, '-') AS VARIANT), NULL, NULL, NULL, NULL",1000
-- INT is computed in 64 bits while its values allow, and is still exact once they do not.
SELECT COUNT(*), MAX(n * n) FROM u WHERE n * n + id > 24000000;
> 101,24990001
INSERT INTO u VALUES (1, 4000000000000); SELECT COUNT(*), MAX(n * n) FROM u WHERE n * n + id > 24000000;
> 102,16000000000000000000000000
UPDATE u SET n = -9000000000000000000 WHERE n = 4000000000000; SELECT MIN(n + n) FROM u WHERE n + n < 0;
> -18000000000000000000
-- The profile of a statement that has run.
SELECT COUNT(*) FROM t JOIN w ON t.id % 20 = w.id;
SELECT operator_id, parent_operators[0], operator_type, operator_statistics:output_rows, operator_attributes:table_name::VARCHAR,
  execution_time_breakdown:overall_percentage BETWEEN 0 AND 1 FROM TABLE(GET_QUERY_OPERATOR_STATS(LAST_QUERY_ID()));
> 0,,Project,1,,true
> 1,0,Aggregate,1,,true
> 2,1,Join,500,,true
> 3,2,Scan,1000,MAIN.PUBLIC.T,true
> 4,2,Scan,10,MAIN.PUBLIC.W,true
SELECT * FROM TABLE(GET_QUERY_OPERATOR_STATS('none'));
! GET_QUERY_OPERATOR_STATS finds no such query: a session keeps its last 16
-- The plan of a refresh. The estimate of a scan is the number of its changes.
CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT v, MAX(n) m FROM t JOIN u ON t.id = u.id + 1 GROUP BY v;
INSERT INTO t VALUES (1, 'a'); EXPLAIN ALTER DYNAMIC TABLE d REFRESH;
> "Refresh MAIN.PUBLIC.D, ADAPTIVE",
>   Aggregate #3 = MAX(U.N) BY T.V [from kept totals],
>     Join ON (T.ID = (U.ID + 1)) [changed rows look up their partners],
>       Scan MAIN.PUBLIC.T [changes from the undo log],1
>       Scan MAIN.PUBLIC.U [changes from the undo log; arranged],
EXPLAIN USING TEXT INSERT INTO w SELECT id FROM s;
> Insert MAIN.PUBLIC.W,
> "  Compute #1 = 0, #2 = 1",1
>     Changes MAIN.PUBLIC.T,1
SELECT (SELECT COUNT(*) FROM w), (SELECT COUNT(*) FROM s);
> 10,1
ALTER SESSION SET USE_OPTIMIZER = FALSE; EXPLAIN SELECT v FROM t WHERE id > 1;
> Project T.V,
>   Filter (T.ID > 1),
>     Scan MAIN.PUBLIC.T,
EXPLAIN DROP TABLE t;
! EXPLAIN takes a query
ALTER SESSION SET USE_OPTIMIZER = FALSE;
SELECT LISTAGG(DISTINCT low, ' ') WITHIN GROUP (ORDER BY low) FROM (
  SELECT MIN(REPEAT('a long common start ', n % 5) || n * 7919 % 9000)
    OVER (ORDER BY n * 31 % 64 RANGE BETWEEN 36 PRECEDING AND 4 PRECEDING) low
  FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 200))));
> 0 1610 1635 1660 1685 1710 1735
