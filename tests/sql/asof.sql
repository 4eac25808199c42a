-- ASOF JOIN keeps each left row, with the closest earlier match. A NULL key or time matches nothing.
CREATE TABLE sales (item VARCHAR, day INT);
INSERT INTO sales VALUES ('a', 1), ('a', 5), ('a', 9), ('b', 5), (NULL, 5), ('a', NULL);
CREATE TABLE prices (item VARCHAR, since INT, price INT);
INSERT INTO prices VALUES ('a', 2, 10), ('a', 5, 11), ('b', 7, 20), (NULL, 1, 99);
SELECT s.item, day, price FROM sales s ASOF JOIN prices p MATCH_CONDITION (day >= since) ON s.item = p.item
  ORDER BY 1, 2;
> a,1,
> a,5,11
> a,9,11
> a,,
> b,5,
> ,5,

-- With <, the match is the closest later row.
SELECT item, day, price FROM sales ASOF JOIN prices MATCH_CONDITION (day < since) USING (item) WHERE price > 0
  ORDER BY 1, 2;
> a,1,10
> b,5,20

-- Without ON, any row may match, and > leaves out an equal time.
SELECT day, price FROM sales ASOF JOIN prices MATCH_CONDITION (day > since) WHERE sales.item = 'a' ORDER BY 1;
> 1,
> 5,10
> 9,20
> \N,

-- The match condition must be an ordering.
SELECT 1 FROM sales ASOF JOIN prices MATCH_CONDITION (day = since);
! with one of >=, <=, > and <
