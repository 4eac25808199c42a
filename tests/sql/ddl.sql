-- A new database or schema becomes the current one, and a quoted name may have a space.
CREATE DATABASE shop; CREATE SCHEMA raw;
CREATE TRANSIENT TABLE "a b" (id INT PRIMARY KEY, name STRING COMMENT 'who') CLUSTER BY (id) COMMENT = 'c';
SELECT CURRENT_DATABASE(), CURRENT_SCHEMA(), COUNT(*) FROM shop.raw."a b";
> SHOP,RAW,0

-- DESCRIBE gives each column's type, key and comment.
DESCRIBE TABLE "a b";
> ID,"NUMBER(38,0)",COLUMN,Y,,Y,N,,,,,
> NAME,VARCHAR(16777216),COLUMN,Y,,N,N,,,who,,

-- SHOW's LIKE ignores case, and its result can be queried.
SHOW TABLES LIKE 'A%';
SELECT "name", "kind", "cluster_by", "rows", "retention_time" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
> a b,TRANSIENT,LINEAR(id),0,1

-- CREATE does not replace a table.
CREATE TABLE "a b" (x INT);
! already exists

-- An unknown option is refused by name.
CREATE TABLE t (n INT) NOPE = 1;
! option NOPE is not supported

-- A temporary table hides a permanent one of the same name.
CREATE TABLE t (n INT, s VARCHAR(2)); INSERT INTO t VALUES (1, 'a'); CREATE TEMPORARY TABLE t AS SELECT 2 AS n;
SELECT n FROM t;
> 2

-- A stream follows its table's columns as they are added, widened and dropped.
DROP TABLE t; CREATE STREAM s ON TABLE t; UPDATE t SET n = 5;
ALTER TABLE t ADD COLUMN k INT DEFAULT 7; ALTER TABLE t ALTER COLUMN s SET DATA TYPE VARCHAR(9);
ALTER TABLE t DROP COLUMN s;
SELECT n, k, METADATA$ACTION FROM s;
> 1,7,DELETE
> 5,7,INSERT

-- A column's type cannot be narrowed.
ALTER TABLE t ALTER n TYPE NUMBER(3);
! can only grow

-- After SWAP the name stands for the other table, and the stream stays with its own.
CREATE TABLE u AS SELECT 'u' AS n; ALTER TABLE t SWAP WITH u; CREATE VIEW v (only) AS SELECT n FROM t;
SELECT only, (SELECT COUNT(*) FROM s) FROM v;
> u,2

-- CREATE OR ALTER adds the columns that are missing, and COMMENT ON sets a column's comment.
CREATE OR ALTER TABLE t (n VARCHAR, extra DATE); COMMENT ON COLUMN t.n IS 'it''s';
SELECT column_name, data_type, comment FROM information_schema.columns WHERE table_name = 'T' ORDER BY ordinal_position;
> N,TEXT,it's
> EXTRA,DATE,

-- The information schema lists tables with their rows, and views with none.
SELECT table_name, table_type, row_count FROM shop.information_schema.tables WHERE table_name IN ('T', 'V');
> T,BASE TABLE,1
> V,VIEW,

-- GET_DDL gives a view's column list, and its query as it was written.
SELECT REPLACE(GET_DDL('view', 'v'), '\n', ' ');
> create or replace VIEW V (ONLY) AS SELECT n FROM t;

-- A sequence gives each row its next value.
CREATE SEQUENCE q START = 5 INCREMENT = 2;
SELECT q.NEXTVAL FROM TABLE(GENERATOR(ROWCOUNT => 2));
> 5
> 7

-- A cloned schema's view reads the cloned table, and its stream starts empty.
CREATE SCHEMA twin CLONE raw; DROP SCHEMA raw;
SELECT only, (SELECT COUNT(*) FROM s) FROM v;
> u,0

-- A dropped schema's tables are gone.
SELECT * FROM raw.t;
! schema RAW does not exist

-- UNDROP brings a schema's tables back, and IDENTIFIER takes a name from a variable.
UNDROP SCHEMA raw; SET (which, k) = ('raw.u', 1);
SELECT n + $k FROM IDENTIFIER($which);
> 6

-- A view cannot read itself.
CREATE VIEW loop AS SELECT * FROM loop;
! in view LOOP

-- An unsupported kind of object is refused by name.
CREATE NOTEBOOK watch;
! CREATE NOTEBOOK is not supported

-- SHOW COLUMNS describes each type as JSON, and an identity in words.
CREATE TABLE shown (n INT IDENTITY (1, 10), c CHAR, t TIME(3), v VARIANT);
SHOW COLUMNS IN TABLE shown;
SELECT REPLACE(TRANSLATE("data_type", ',', ' '), '"'), "autoincrement" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
> {type:FIXED precision:38 scale:0 nullable:true},IDENTITY START 1 INCREMENT 10 ORDER
> {type:TEXT length:1 byteLength:4 nullable:true fixed:false},
> {type:TIME precision:0 scale:3 nullable:true},
> {type:VARIANT nullable:true},

-- SHOW COLUMNS covers views too.
CREATE VIEW shown_view AS SELECT c AS only_in_view FROM shown;
SHOW COLUMNS LIKE 'only_in_view';
SELECT "table_name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
> SHOWN_VIEW

-- Constraints are listed under their names.
CREATE TABLE keyed (a INT, b INT, CONSTRAINT k1 PRIMARY KEY (a), CONSTRAINT k2 UNIQUE (b));
SELECT constraint_name, constraint_type FROM information_schema.table_constraints WHERE table_name = 'KEYED' ORDER BY 1;
> K1,PRIMARY KEY
> K2,UNIQUE

-- LIMIT and FROM page through objects by name, whatever their kinds.
CREATE SCHEMA paged; CREATE TABLE c (n INT); CREATE VIEW b AS SELECT 1 n; CREATE TABLE a (n INT);
CREATE VIEW d AS SELECT 1 n;
SHOW OBJECTS LIMIT 2 FROM 'A';
SELECT "name" FROM TABLE(RESULT_SCAN(-1));
> B
> C

-- Values of each type come back unchanged from DROP and UNDROP, of the table and of its schema.
CREATE TABLE parked (id INT PRIMARY KEY, f FLOAT, s VARCHAR, x BINARY, big NUMBER(38, 2));
INSERT INTO parked VALUES (1, 0.1, '', TO_BINARY(''), 1e30), (2, NULL, 'é', TO_BINARY('00FF'), -1.5);
CREATE STREAM on_parked ON TABLE parked; UPDATE parked SET id = 3 WHERE id = 2;
DROP TABLE parked; UNDROP TABLE parked; DROP SCHEMA paged; UNDROP SCHEMA paged;
SELECT * FROM paged.parked;
> 1,0.1,"","",1000000000000000000000000000000.00
> 3,,é,00FF,-1.50

-- So do the changes that a stream had not consumed.
SELECT id, METADATA$ACTION FROM paged.on_parked;
> 2,DELETE
> 3,INSERT

-- A table can be replaced by a clone of itself.
CREATE OR REPLACE TABLE paged.parked CLONE paged.parked;
SELECT COUNT(*) FROM paged.parked;
> 2

-- GRANT and SHOW GRANTS take a table without the word TABLE.
CREATE ROLE bare; CREATE TABLE granted (n INT); GRANT SELECT ON granted TO bare; SHOW GRANTS ON granted;
SELECT "privilege", "grantee_name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE "privilege" = 'SELECT';
> SELECT,BARE

-- Cancelling a statement that has finished says so.
SELECT SYSTEM$CANCEL_QUERY(LAST_QUERY_ID());
> Identified SQL statement is not currently executing.

-- A sequence's clone goes on from the same value with the same step, and counts by itself.
CREATE SEQUENCE counted START = 5; SELECT counted.NEXTVAL; ALTER SEQUENCE counted SET INCREMENT BY 10 NOORDER;
CREATE SEQUENCE counted_on CLONE counted;
SELECT counted_on.NEXTVAL, counted_on.NEXTVAL, counted.NEXTVAL;
> 6,16,6

-- A sequence must move.
ALTER SEQUENCE counted SET INCREMENT = 0;
! cannot be 0

-- A file format's clone has its options.
CREATE FILE FORMAT piped FIELD_DELIMITER = '|'; CREATE FILE FORMAT piped_too CLONE piped;
SELECT GET_DDL('file_format', 'piped_too') LIKE '%|%';
> true

-- An external stage's clone has its URL.
CREATE STAGE far_stage URL = 's3://b/'; CREATE STAGE far_too CLONE far_stage;
SELECT GET_STAGE_LOCATION(@far_too);
> s3://b/

-- An internal stage cannot be cloned.
CREATE STAGE near_stage;
CREATE STAGE near_too CLONE near_stage;
! only an external stage
