-- A bucket has 32,768 positions, and positive numbers begin at position 0 of bucket 1.
SELECT BITMAP_BUCKET_NUMBER(32769) AS b, BITMAP_BIT_POSITION(32769) AS p, BITMAP_ABSOLUTE_POSITION(b, p),
  BITMAP_BUCKET_NUMBER(0), BITMAP_BIT_POSITION(-1);
> 2,0,32769,0,1

-- Bitmaps are united and intersected as sets, and give back their numbers.
CREATE TABLE drawn AS SELECT SEQ4() AS n, n % 4 AS part FROM TABLE(GENERATOR(ROWCOUNT => 24));
CREATE TABLE maps AS SELECT part, BITMAP_CONSTRUCT_AGG(BITMAP_BIT_POSITION(n + 1 - part % 2)) AS m FROM drawn
  WHERE n < 24 AND part < 3 GROUP BY part;
SELECT BITMAP_COUNT(BITMAP_OR_AGG(m)), BITMAP_COUNT(BITMAP_AND_AGG(m)),
  BITMAP_TO_ARRAY(BITMAP_AND(MIN_BY(m, part), BITMAP_OR(MIN_BY(m, part), MAX_BY(m, part))), 2) FROM maps;
> 12,0,"[32769,32773,32777,32781,32785,32789]"
