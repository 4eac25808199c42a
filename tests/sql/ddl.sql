CREATE DATABASE shop; CREATE SCHEMA raw; CREATE TRANSIENT TABLE "a b" (id INT PRIMARY KEY, name STRING COMMENT 'who') CLUSTER BY (id) COMMENT = 'c';
SELECT CURRENT_DATABASE(), CURRENT_SCHEMA(), COUNT(*) FROM shop.raw."a b";
> SHOP,RAW,0
DESCRIBE TABLE "a b";
> ID,"NUMBER(38,0)",COLUMN,Y,,Y,N,,,,,
> NAME,VARCHAR(16777216),COLUMN,Y,,N,N,,,who,,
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
CREATE NOTEBOOK watch;
! CREATE NOTEBOOK is not supported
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
CREATE SCHEMA paged; CREATE TABLE c (n INT); CREATE VIEW b AS SELECT 1 n; CREATE TABLE a (n INT); CREATE VIEW d AS SELECT 1 n;
SHOW OBJECTS LIMIT 2 FROM 'A'; SELECT "name" FROM TABLE(RESULT_SCAN(-1));
> B
> C
CREATE TABLE parked (id INT PRIMARY KEY, f FLOAT, s VARCHAR, x BINARY, big NUMBER(38, 2));
INSERT INTO parked VALUES (1, 0.1, '', TO_BINARY(''), 1e30), (2, NULL, 'é', TO_BINARY('00FF'), -1.5);
CREATE STREAM on_parked ON TABLE parked; UPDATE parked SET id = 3 WHERE id = 2;
DROP TABLE parked; UNDROP TABLE parked; DROP SCHEMA paged; UNDROP SCHEMA paged; SELECT * FROM paged.parked;
> 1,0.1,"","",1000000000000000000000000000000.00
> 3,,é,00FF,-1.50
SELECT id, METADATA$ACTION FROM paged.on_parked;
> 2,DELETE
> 3,INSERT
CREATE OR REPLACE TABLE paged.parked CLONE paged.parked; SELECT COUNT(*) FROM paged.parked;
> 2
CREATE ROLE bare; CREATE TABLE granted (n INT); GRANT SELECT ON granted TO bare; SHOW GRANTS ON granted;
SELECT "privilege", "grantee_name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE "privilege" = 'SELECT';
> SELECT,BARE
SELECT SYSTEM$CANCEL_QUERY(LAST_QUERY_ID());
> Identified SQL statement is not currently executing.

CREATE SEQUENCE counted START = 5; SELECT counted.NEXTVAL; ALTER SEQUENCE counted SET INCREMENT BY 10 NOORDER;
CREATE SEQUENCE counted_on CLONE counted; SELECT counted_on.NEXTVAL, counted_on.NEXTVAL, counted.NEXTVAL;
> 6,16,6
ALTER SEQUENCE counted SET INCREMENT = 0;
! cannot be 0
CREATE FILE FORMAT piped FIELD_DELIMITER = '|'; CREATE FILE FORMAT piped_too CLONE piped; SELECT GET_DDL('file_format', 'piped_too') LIKE '%|%';
> true
CREATE STAGE far_stage URL = 's3://b/'; CREATE STAGE far_too CLONE far_stage; SELECT GET_STAGE_LOCATION(@far_too);
> s3://b/
CREATE STAGE near_stage; CREATE STAGE near_too CLONE near_stage;
! only an external stage
-- SHOW, DESCRIBE and the information schema have Snowflake's columns, in its order, in a view too.
CREATE SCHEMA listed; CREATE TRANSIENT TABLE plain (n INT); CREATE VIEW every AS SELECT * FROM information_schema.tables;
SELECT $3, $6 FROM every WHERE table_schema = 'LISTED' AND table_name = 'PLAIN';
> PLAIN,YES
CREATE DYNAMIC TABLE derived TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT n FROM plain;
SHOW TABLES ->> SELECT $2, $14, "is_dynamic" FROM $1;
> DERIVED,OFF,Y
> PLAIN,OFF,N
SHOW SCHEMAS HISTORY LIKE 'listed' ->> SELECT $9, $10, $11 FROM $1;
> 1,,ROLE
SHOW PARAMETERS LIKE 'AUTOCOMMIT' ->> SELECT "value", "default" FROM $1;
> true,true
DESCRIBE SCHEMA listed ->> SELECT "name", "kind" FROM $1 WHERE "kind" = 'VIEW';
> EVERY,VIEW
CREATE PROCEDURE one() RETURNS INT AS BEGIN RETURN 1; END;
DESCRIBE PROCEDURE one() ->> SELECT "value" FROM $1 WHERE "property" = 'language';
> SQL
CREATE EVENT TABLE happenings; SHOW EVENT TABLES ->> SELECT $2, $5 FROM $1;
> HAPPENINGS,ACCOUNTADMIN
CREATE FUNCTION two() RETURNS INT AS '2';
SELECT p.created <= f.created, SYSTEM$TYPEOF(f.created) FROM information_schema.procedures p, information_schema.functions f
WHERE procedure_name = 'ONE' AND function_name = 'TWO';
> true,TIMESTAMP_LTZ(9)
