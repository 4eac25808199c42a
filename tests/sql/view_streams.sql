-- An append-only stream on a join has the new rows as they were inserted, whatever happened to them later.
CREATE TABLE o (id INT, c INT, amount NUMBER(10,2)); CREATE TABLE c (id INT, region VARCHAR);
INSERT INTO c VALUES (1, 'north'); INSERT INTO o VALUES (10, 1, 5), (11, 2, 7);
CREATE VIEW v AS SELECT o.id, region, amount FROM o JOIN c ON c.id = o.c;
CREATE STREAM added ON VIEW v APPEND_ONLY = TRUE; CREATE STREAM s ON VIEW v;
INSERT INTO o VALUES (12, 1, 1); INSERT INTO c VALUES (2, 'south'); UPDATE o SET amount = 0;
DELETE FROM o WHERE id = 12;
SELECT id, region, amount, METADATA$ACTION, METADATA$ISUPDATE FROM added;
> 11,south,7.00,INSERT,false
> 12,north,1.00,INSERT,false

-- CHANGES on a view gives the net change since a stream's offset.
SELECT id, amount, METADATA$ACTION FROM v CHANGES(INFORMATION => DEFAULT) AT(STREAM => 's');
> 10,5.00,DELETE
> 10,0.00,INSERT
> 11,0.00,INSERT

-- A view can be read as it was at a stream's offset.
SELECT * FROM v AT(STREAM => 's');
> 10,north,5.00

-- SHOW STREAMS names the view and the tables beneath it.
SHOW STREAMS LIKE 's';
SELECT "table_name", "source_type", "base_tables" FROM TABLE(RESULT_SCAN(-1));
> MAIN.PUBLIC.V,View,"MAIN.PUBLIC.O, MAIN.PUBLIC.C"

-- Changes that do not reach the view give its stream no data.
CREATE TABLE taken AS SELECT * FROM s; UPDATE c SET region = region; INSERT INTO o VALUES (13, 9, 1);
SELECT SYSTEM$STREAM_HAS_DATA('s');
> false

-- A view with LIMIT cannot have a stream.
CREATE VIEW few AS SELECT * FROM o LIMIT 1;
CREATE STREAM bad ON VIEW few;
! view FEW cannot be followed, because it uses LIMIT

-- Nor can one whose rows are random.
CREATE VIEW recent AS SELECT * FROM o WHERE id < RANDOM();
CREATE STREAM bad ON VIEW recent;
! uses RANDOM

-- A stream goes stale when a view beneath its own is replaced.
CREATE VIEW outer_v AS SELECT id FROM v; CREATE STREAM nested ON VIEW outer_v;
CREATE OR REPLACE VIEW v AS SELECT id, 'x' region, amount FROM o;
SELECT * FROM nested;
! stale: a view or function beneath it was changed

-- A stream on a view reads the clock and the user when it is read.
DROP VIEW recent; CREATE TABLE events (at TIMESTAMP_LTZ, n INT);
CREATE VIEW recent AS SELECT n, CURRENT_USER() = CURRENT_USER() AS mine, CURRENT_DATE() AS today FROM events
  WHERE at > CURRENT_TIMESTAMP() - INTERVAL '1 hour';
CREATE STREAM fresh ON VIEW recent; INSERT INTO events VALUES (CURRENT_TIMESTAMP(), 1), ('2001-01-01', 2);
SELECT n, mine, today = CURRENT_DATE(), METADATA$ACTION FROM fresh;
> 1,true,true,INSERT
