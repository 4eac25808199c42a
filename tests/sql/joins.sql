-- A comma binds more loosely than JOIN, so each row of a meets the row of c that has no partner.
CREATE TABLE a AS SELECT column1 k, column2 x FROM VALUES (1, 'a1'), (2, 'a2');
CREATE TABLE b AS SELECT column1 k, column2 y FROM VALUES (1, 'b1'), (3, 'b3');
CREATE TABLE c AS SELECT column1 k, column2 z FROM VALUES (3, 'c3'), (4, 'c4');
SELECT x, y, z FROM a, b RIGHT JOIN c ON b.k = c.k ORDER BY 1, 3;
> a1,b3,c3
> a1,,c4
> a2,b3,c3
> a2,,c4

-- So it does with FULL, and with other joins after it.
SELECT COUNT(*), COUNT(x), COUNT(d.k) FROM a, b FULL JOIN c ON b.k = c.k LEFT JOIN c d ON d.k = a.k + 2;
> 6,6,6

-- A RIGHT JOIN cannot read what is before the comma.
SELECT * FROM a, b RIGHT JOIN c ON a.k = c.k;
! column A.K does not exist

-- USING and NATURAL join the table after the comma, and the shared column leads that table's.
SELECT * FROM a, b JOIN c USING (k) ORDER BY x;
> 1,a1,3,b3,c3
> 2,a2,3,b3,c3

-- NATURAL looks for shared columns only after the comma.
SELECT COUNT(*) FROM a, b NATURAL JOIN c;
> 2

-- The condition of an inner or left join can read all the tables before it.
SELECT x, f.value, y FROM a, LATERAL FLATTEN([k]) f LEFT JOIN b ON b.k = a.k AND b.k = f.value ORDER BY 1;
> a1,1,b1
> a2,2,

-- A comma binds loosely before LATERAL too, so the RIGHT JOIN is made anew for each row of a.
SELECT x, f.value, y FROM a, LATERAL FLATTEN([k]) f RIGHT JOIN b ON b.k = f.value ORDER BY x, y;
> a1,1,b1
> a1,,b3
> a2,,b1
> a2,,b3

-- So is a FULL JOIN, also of a lateral subquery.
SELECT x, n, y FROM a, LATERAL (SELECT a.k AS n) s FULL JOIN b ON b.k = s.n ORDER BY x, y;
> a1,1,b1
> a1,,b3
> a2,,b1
> a2,,b3
> a2,2,

-- A later join can read both of its sides.
SELECT x, b.k, z FROM a, LATERAL (SELECT a.k) s RIGHT JOIN b USING (k) JOIN c ON c.k = b.k AND s.k IS NULL ORDER BY x;
> a1,3,c3
> a2,3,c3

-- With CROSS JOIN, a table function stays with the table that it reads.
SELECT x, y FROM a CROSS JOIN LATERAL FLATTEN([k]) f RIGHT JOIN b ON b.k = f.value ORDER BY y;
> a1,b1
> ,b3

-- One that reads no table is like any other.
SELECT x, z FROM a, TABLE(FLATTEN([3])) f RIGHT JOIN c ON c.k = f.value WHERE f.value IS NULL ORDER BY x;
> a1,c4
> a2,c4

-- Joins nest without parentheses: each condition belongs to the last join that has none.
SELECT x, y, z FROM a LEFT JOIN b JOIN c ON b.k = c.k ON a.k + 2 = b.k ORDER BY 1;
> a1,b3,c3
> a2,,

-- They nest to any depth, and USING counts as a condition.
SELECT COUNT(*), COUNT(d.k) FROM a LEFT JOIN b JOIN c JOIN c d USING (z) ON b.k = c.k ON a.k + 2 = b.k;
> 2,1

-- A CROSS JOIN needs none, so it leaves the condition to the outer join.
SELECT x, COUNT(z) FROM a LEFT JOIN b CROSS JOIN c ON a.k = b.k GROUP BY 1 ORDER BY 1;
> a1,2
> a2,0

-- A join that never gets a condition is a cross join.
SELECT COUNT(*) FROM a JOIN b JOIN c ON b.k = c.k;
> 2
