CREATE DATABASE shop; CREATE SCHEMA raw; CREATE TRANSIENT TABLE "a b" (id INT PRIMARY KEY, name STRING COMMENT 'who') CLUSTER BY (id) COMMENT = 'c';
SELECT CURRENT_DATABASE(), CURRENT_SCHEMA(), COUNT(*) FROM shop.raw."a b";
> SHOP,RAW,0
DESCRIBE TABLE "a b";
> ID,"NUMBER(38,0)",COLUMN,Y,,Y,N,,,
> NAME,VARCHAR(16777216),COLUMN,Y,,N,N,,,who
SHOW TABLES LIKE 'A%'; SELECT "name", "kind", "cluster_by", "rows", "retention_time" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
> a b,TRANSIENT,LINEAR(id),0,1
CREATE TABLE "a b" (x INT);
! already exists
CREATE TABLE t (n INT) NOPE = 1;
! option NOPE is not supported
CREATE TABLE t (n INT, s VARCHAR(2)); INSERT INTO t VALUES (1, 'a'); CREATE TEMPORARY TABLE t AS SELECT 2 AS n; SELECT n FROM t;
> 2
DROP TABLE t; CREATE STREAM s ON TABLE t; UPDATE t SET n = 5;
ALTER TABLE t ADD COLUMN k INT DEFAULT 7; ALTER TABLE t ALTER COLUMN s SET DATA TYPE VARCHAR(9); ALTER TABLE t DROP COLUMN s;
SELECT n, k, METADATA$ACTION FROM s;
> 1,7,DELETE
> 5,7,INSERT
ALTER TABLE t ALTER n TYPE NUMBER(3);
! can only grow
CREATE TABLE u AS SELECT 'u' AS n; ALTER TABLE t SWAP WITH u; CREATE VIEW v (only) AS SELECT n FROM t; SELECT only, (SELECT COUNT(*) FROM s) FROM v;
> u,2
CREATE OR ALTER TABLE t (n VARCHAR, extra DATE); COMMENT ON COLUMN t.n IS 'it''s';
SELECT column_name, data_type, comment FROM information_schema.columns WHERE table_name = 'T' ORDER BY ordinal_position;
> N,TEXT,it's
> EXTRA,DATE,
SELECT table_name, table_type, row_count FROM shop.information_schema.tables WHERE table_name IN ('T', 'V');
> T,BASE TABLE,1
> V,VIEW,
SELECT REPLACE(GET_DDL('view', 'v'), '\n', ' ');
> create or replace VIEW V (ONLY) AS SELECT n FROM t;
CREATE SEQUENCE q START = 5 INCREMENT = 2; SELECT q.NEXTVAL FROM TABLE(GENERATOR(ROWCOUNT => 2));
> 5
> 7
CREATE SCHEMA twin CLONE raw; DROP SCHEMA raw; SELECT only, (SELECT COUNT(*) FROM s) FROM v;
> u,0
SELECT * FROM raw.t;
! schema RAW does not exist
UNDROP SCHEMA raw; SET (which, k) = ('raw.u', 1); SELECT n + $k FROM IDENTIFIER($which);
> 6
CREATE VIEW loop AS SELECT * FROM loop;
! in view LOOP
CREATE ALERT watch;
! CREATE ALERT is not supported
CREATE TABLE shown (n INT IDENTITY (1, 10), c CHAR, t TIME(3), v VARIANT);
SHOW COLUMNS IN TABLE shown;
SELECT REPLACE(TRANSLATE("data_type", ',', ' '), '"'), "autoincrement" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
> {type:FIXED precision:38 scale:0 nullable:true},IDENTITY START 1 INCREMENT 10 ORDER
> {type:TEXT length:1 byteLength:4 nullable:true fixed:false},
> {type:TIME precision:0 scale:3 nullable:true},
> {type:VARIANT nullable:true},
CREATE VIEW shown_view AS SELECT c AS only_in_view FROM shown;
SHOW COLUMNS LIKE 'only_in_view';
SELECT "table_name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
> SHOWN_VIEW
CREATE TABLE keyed (a INT, b INT, CONSTRAINT k1 PRIMARY KEY (a), CONSTRAINT k2 UNIQUE (b));
SELECT constraint_name, constraint_type FROM information_schema.table_constraints WHERE table_name = 'KEYED' ORDER BY 1;
> K1,PRIMARY KEY
> K2,UNIQUE
