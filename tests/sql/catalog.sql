-- The information schema has Snowflake's columns, in its order, in a view too.
CREATE SCHEMA listed; CREATE TRANSIENT TABLE plain (n INT);
CREATE VIEW every AS SELECT * FROM information_schema.tables;
SELECT $3, $6 FROM every WHERE table_schema = 'LISTED' AND table_name = 'PLAIN';
> PLAIN,YES

-- SHOW TABLES has Snowflake's columns, and lists dynamic tables too.
CREATE DYNAMIC TABLE derived TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT n FROM plain;
SHOW TABLES ->> SELECT $2, $14, "is_dynamic" FROM $1;
> DERIVED,OFF,Y
> PLAIN,OFF,N

-- SHOW SCHEMAS HISTORY has Snowflake's columns, and no time of dropping for a schema that is there.
SHOW SCHEMAS HISTORY LIKE 'listed' ->> SELECT $9, $10, $11 FROM $1;
> 1,,ROLE

-- SHOW PARAMETERS gives a boolean in lower case.
SHOW PARAMETERS LIKE 'AUTOCOMMIT' ->> SELECT "value", "default" FROM $1;
> true,true

-- DESCRIBE SCHEMA lists its objects with their kinds.
DESCRIBE SCHEMA listed ->> SELECT "name", "kind" FROM $1 WHERE "kind" = 'VIEW';
> EVERY,VIEW

-- A procedure's language is SQL unless it says otherwise.
CREATE PROCEDURE one() RETURNS INT AS BEGIN RETURN 1; END;
DESCRIBE PROCEDURE one() ->> SELECT "value" FROM $1 WHERE "property" = 'language';
> SQL

-- SHOW EVENT TABLES has columns of its own.
CREATE EVENT TABLE happenings;
SHOW EVENT TABLES ->> SELECT $2, $5 FROM $1;
> HAPPENINGS,ACCOUNTADMIN

-- Functions and procedures have the times of their creation, as timestamps.
CREATE FUNCTION two() RETURNS INT AS '2';
SELECT p.created <= f.created, SYSTEM$TYPEOF(f.created)
FROM information_schema.procedures p, information_schema.functions f
WHERE procedure_name = 'ONE' AND function_name = 'TWO';
> true,TIMESTAMP_LTZ(9)
