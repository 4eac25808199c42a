-- Each match gives a row of measures, and SKIP TO lets the next one begin at its last row.
CREATE TABLE levels (river VARCHAR, day INT, height INT);
INSERT INTO levels VALUES ('a', 1, 5), ('a', 2, 3), ('a', 3, 2), ('a', 4, 6), ('a', 5, 4), ('a', 6, 7), ('b', 1, 1),
  ('b', 2, 2);
SELECT * FROM levels MATCH_RECOGNIZE (PARTITION BY river ORDER BY day
    MEASURES MATCH_NUMBER() AS n, FIRST(day) AS began, LAST(day) AS ended, MIN(fall.height) AS lowest, COUNT(*) AS days
    AFTER MATCH SKIP TO LAST rise PATTERN (top fall+ rise) DEFINE fall AS height < LAG(height),
  rise AS height > LAG(height)) ORDER BY n;
> a,1,1,4,2,4
> a,2,4,6,4,3

-- WITH UNMATCHED ROWS keeps the rows outside a match, which have no classifier.
SELECT day, class FROM levels MATCH_RECOGNIZE (PARTITION BY river ORDER BY day MEASURES CLASSIFIER() AS class
    ALL ROWS PER MATCH WITH UNMATCHED ROWS PATTERN (low{2}) DEFINE low AS height < 4)
  WHERE river = 'a' ORDER BY day LIMIT 4;
> 1,
> 2,LOW
> 3,LOW
> 4,
