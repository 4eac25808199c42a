-- CONNECT BY walks down from the roots, and gives each row its level, path and root.
CREATE TABLE parts (id INT, parent INT, name VARCHAR);
INSERT INTO parts VALUES (1, NULL, 'bike'), (2, 1, 'wheel'), (3, 2, 'spoke'), (4, 1, 'bell'), (5, 9, 'lost');
SELECT name, LEVEL, SYS_CONNECT_BY_PATH(id, '/'), CONNECT_BY_ROOT name
FROM parts START WITH parent IS NULL CONNECT BY parent = PRIOR id ORDER BY id;
> bike,1,/1,bike
> wheel,2,/1/2,bike
> spoke,3,/1/2/3,bike
> bell,2,/1/4,bike

-- PRIOR on the other side walks up, and WHERE filters only after the walk.
SELECT name FROM parts START WITH id = 3 CONNECT BY PRIOR parent = id WHERE name <> 'wheel' ORDER BY LEVEL;
> spoke
> bike

-- A recursive view can read itself.
ALTER SESSION UNSET TIMEZONE;
CREATE RECURSIVE VIEW counted (n) AS SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 4;
SELECT SUM(n) FROM counted;
> 10
