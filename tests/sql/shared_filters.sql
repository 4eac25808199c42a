-- A CTE with two readers computes only the rows that one of them wants.
CREATE TABLE sales AS SELECT (SEQ4() % 10)::INT year, (SEQ4() % 3)::INT shop, SEQ4()::INT amount
  FROM TABLE(GENERATOR(ROWCOUNT => 300));
EXPLAIN WITH totals AS (SELECT year, shop, SUM(amount) total FROM sales GROUP BY 1, 2)
SELECT a.shop FROM totals a JOIN totals b ON a.shop = b.shop WHERE a.year = 1 AND a.total > 0 AND b.year = 2;
> Project SALES.SHOP,1
>   Join ON (SALES.SHOP = SALES.SHOP) [hash SALES.SHOP],1
>     Filter ((SALES.YEAR = 1) AND (#1 > 0)),1
>       Shared,27
> "        [1] Project SALES.YEAR, SALES.SHOP, #1",27
> "          Aggregate #1 = SUM(SALES.AMOUNT) BY SALES.YEAR, SALES.SHOP",27
>             Scan MAIN.PUBLIC.SALES WHERE ((SALES.YEAR = 1) OR (SALES.YEAR = 2)),62
>     Filter (SALES.YEAR = 2),3
>       Shared,27
>         [1] Project as above,27
-- Each reader still gets its own rows alone.
WITH totals AS (SELECT year, shop, COUNT(*) n FROM sales GROUP BY 1, 2)
SELECT a.year, b.year, SUM(a.n) FROM totals a JOIN totals b ON a.shop = b.shop WHERE a.year = 1 AND b.year = 2 GROUP BY 1, 2;
> 1,2,30
-- A reader with no filter gets every row.
WITH years AS (SELECT DISTINCT year FROM sales)
SELECT (SELECT COUNT(*) FROM years WHERE year = 1), (SELECT COUNT(*) FROM years);
> 1,10
-- So does a reader in a correlated subquery.
WITH years AS (SELECT DISTINCT year FROM sales)
SELECT (SELECT COUNT(*) FROM years b WHERE b.year < a.year) FROM years a WHERE year = 7;
> 7
-- The readers' filters do not change what a window in the CTE sees.
WITH ranked AS (SELECT year, RANK() OVER (ORDER BY year) r FROM sales GROUP BY year)
SELECT r FROM ranked WHERE year = 4 UNION ALL SELECT r FROM ranked WHERE year = 6;
> 5
> 7
