-- What format 4 added: feeds, and the records that a COPY left out. Write it to `sql` after fill-3.sql. Then make
-- tables/fed/feeds/f, and write 'v;id\na;1\nb;x\n' to its rows.csv.
CREATE TABLE fed (id INT, v VARCHAR);
CREATE STAGE mixed FILE_FORMAT = plain;
COPY INTO @mixed/m FROM (SELECT 'x', 'y') SINGLE = TRUE;
COPY INTO fed FROM @mixed ON_ERROR = CONTINUE;
CREATE TABLE copy_id AS SELECT LAST_QUERY_ID() id;
