-- A future grant reaches a role through a database role, and a role does not have the roles above it.
CREATE ROLE analyst; CREATE ROLE auditor; GRANT ROLE analyst TO ROLE auditor;
CREATE TABLE regions AS SELECT * FROM VALUES ('eu'), ('us'); GRANT USAGE ON DATABASE main TO ROLE analyst;
GRANT ALL ON SCHEMA public TO ROLE analyst;
USE ROLE sysadmin; CREATE DATABASE shop; CREATE SCHEMA raw WITH MANAGED ACCESS; CREATE DATABASE ROLE readers;
GRANT USAGE ON SCHEMA raw TO DATABASE ROLE readers;
GRANT SELECT ON FUTURE TABLES IN SCHEMA raw TO DATABASE ROLE readers;
GRANT CREATE TABLE ON SCHEMA raw TO ROLE analyst; CREATE TABLE raw.orders AS SELECT 1 AS n;
USE ROLE securityadmin; GRANT DATABASE ROLE shop.readers TO ROLE analyst; GRANT USAGE ON DATABASE shop TO ROLE analyst;
USE ROLE analyst;
SELECT n, IS_DATABASE_ROLE_IN_SESSION('READERS'), INVOKER_ROLE(), IS_GRANTED_TO_INVOKER_ROLE('AUDITOR'),
  CURRENT_ROLE_TYPE() FROM shop.raw.orders;
> 1,true,ANALYST,false,ROLE

-- In a schema with managed access, a table's owner cannot grant on it.
CREATE TABLE shop.raw.mine (n INT);
GRANT SELECT ON TABLE shop.raw.mine TO ROLE public;
! which has managed access

-- A role cannot read a table that it has no grant on.
SELECT * FROM main.public.regions;
! needs SELECT on table MAIN.PUBLIC.REGIONS

-- Secondary roles add their privileges.
USE SECONDARY ROLES ALL;
SELECT COUNT(*), PARSE_JSON(CURRENT_SECONDARY_ROLES()):value::VARCHAR, CURRENT_AVAILABLE_ROLES() LIKE '%AUDITOR%'
FROM main.public.regions;
> 2,ALL,true

-- A future grant is kept even for a kind of object that firnfs lacks.
USE SECONDARY ROLES NONE; USE ROLE accountadmin;
GRANT OWNERSHIP ON TABLE shop.raw.orders TO ROLE sysadmin COPY CURRENT GRANTS;
GRANT USAGE ON FUTURE MODELS IN SCHEMA shop.raw TO ROLE analyst;
SHOW FUTURE GRANTS TO ROLE analyst ->> SELECT "privilege" FROM $1;
> USAGE

-- Account objects that do nothing here can still be made and listed.
CREATE RESOURCE MONITOR cap WITH CREDIT_QUOTA = 10 TRIGGERS ON 90 PERCENT DO NOTIFY;
CREATE NETWORK POLICY office ALLOWED_IP_LIST = ('10.0.0.0/8');
CREATE SHARE outside; CREATE USER loader TYPE = SERVICE EMAIL = 'x';
SHOW RESOURCE MONITORS ->> SELECT "name", ALL_USER_NAMES() LIKE '%LOADER%' FROM $1;
> CAP,true
