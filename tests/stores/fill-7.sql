-- What format 7 added. Write it to `sql` after the first part of fill-6.sql. Then make tables/narrow/feeds/f, write
-- '1,a\n' to its rows.csv, and keep the store likewise. The feed knows its columns by id.
CREATE TABLE narrow (id INT, v VARCHAR);
-- A stream knows what the names in its view stand for.
CREATE TABLE one (n INT); CREATE TABLE other (n INT);
CREATE VIEW both_of AS SELECT n FROM one UNION ALL SELECT -n FROM other;
CREATE STREAM on_both ON VIEW both_of;
INSERT INTO one VALUES (1);
-- A dropped table keeps the retention time that it had.
CREATE SCHEMA lasting DATA_RETENTION_TIME_IN_DAYS = 10;
CREATE TABLE dropped (n INT);
DROP TABLE dropped;
ALTER SCHEMA lasting SET DATA_RETENTION_TIME_IN_DAYS = 0;
USE SCHEMA public;
-- A pipe's PATTERN applies after its path.
CREATE STAGE deep FILE_FORMAT = plain;
COPY INTO @deep/in/a.csv FROM (SELECT 3) SINGLE = TRUE;
CREATE PIPE trimming AS COPY INTO other FROM @deep/in/ PATTERN = 'a[.]csv';
-- This is the built-in function, and no migration may take it for the user's.
CREATE FUNCTION getbit(n INT, m INT) RETURNS INT AS '100';
CREATE VIEW bits AS SELECT getbit(2, 1) built_in, public.getbit(2, 1) own;
