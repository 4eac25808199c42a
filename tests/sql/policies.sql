-- A row access policy hides rows, and a masking policy hides values.
CREATE ROLE analyst; CREATE ROLE auditor; GRANT ROLE analyst TO ROLE auditor;
CREATE TABLE people (id INT PRIMARY KEY, region VARCHAR, email VARCHAR);
CREATE TABLE regions (role VARCHAR, region VARCHAR);
INSERT INTO people VALUES (1, 'eu', 'a@x'), (2, 'us', 'b@x'); INSERT INTO regions VALUES ('ANALYST', 'eu');
CREATE STREAM changes ON TABLE people SHOW_INITIAL_ROWS = TRUE; CREATE VIEW mails AS SELECT email FROM people;
CREATE MASKING POLICY hide AS (v VARCHAR) RETURNS VARCHAR -> CASE
  WHEN CURRENT_ROLE() IN ('AUDITOR', 'ACCOUNTADMIN') THEN v ELSE '***' END;
CREATE ROW ACCESS POLICY own AS (r VARCHAR) RETURNS BOOLEAN ->
  CURRENT_ROLE() = 'ACCOUNTADMIN' OR EXISTS (SELECT 1 FROM regions WHERE role = CURRENT_ROLE() AND region = r);
ALTER TABLE people MODIFY COLUMN email SET MASKING POLICY hide;
ALTER TABLE people ADD ROW ACCESS POLICY own ON (region);
CREATE TABLE copied CLONE people;
GRANT USAGE ON DATABASE main TO ROLE analyst; GRANT ALL ON SCHEMA public TO ROLE analyst;
GRANT ALL ON TABLE people TO ROLE analyst;
GRANT SELECT ON TABLE copied TO ROLE analyst; GRANT SELECT ON VIEW mails TO ROLE analyst;
GRANT SELECT ON STREAM changes TO ROLE analyst;
USE ROLE analyst;
SELECT * FROM people;
> 1,eu,***

-- Policies hold through a view, a stream, a clone and time travel, and a filter sees only the masked value.
SELECT (SELECT LISTAGG(email) FROM mails), (SELECT LISTAGG(email) FROM changes), (SELECT LISTAGG(email) FROM copied),
       (SELECT LISTAGG(email) FROM people AT (OFFSET => 0)), (SELECT COUNT(*) FROM people WHERE email = 'a@x');
> ***,***,***,***,0

-- A hidden row cannot make the reader's filter fail.
SELECT id FROM people WHERE 1 / (id - 2) < 0;
> 1

-- A dynamic table holds what its owner may see.
CREATE DYNAMIC TABLE derived TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT * FROM people;
SELECT * FROM derived;
> 1,eu,***

-- UPDATE reaches only the rows that the role can see.
UPDATE people SET id = id + 10;
> 1,0

-- Taking a policy off needs a privilege on the policy.
ALTER TABLE people MODIFY COLUMN email UNSET MASKING POLICY;
! needs APPLY on masking policy

-- An exempt role sees everything, and the hidden row was not updated.
USE ROLE accountadmin;
SELECT * FROM people ORDER BY id;
> 2,us,b@x
> 11,eu,a@x

-- A refresh follows a change to a policy's body, and to a table that a policy reads.
ALTER MASKING POLICY hide SET BODY -> 'hidden'; INSERT INTO regions VALUES ('ANALYST', 'us');
ALTER DYNAMIC TABLE derived REFRESH;
SELECT * FROM derived ORDER BY id;
> 2,us,hidden
> 11,eu,hidden

-- A policy that is in use cannot be dropped.
DROP MASKING POLICY hide;
! is set on table

-- POLICY_REFERENCES lists a table's policies.
SELECT policy_kind, ref_column_name
FROM TABLE(INFORMATION_SCHEMA.POLICY_REFERENCES(REF_ENTITY_NAME => 'people', REF_ENTITY_DOMAIN => 'table')) ORDER BY 1;
> MASKING_POLICY,EMAIL
> ROW_ACCESS_POLICY,

-- A materialized view would keep what a policy hides.
CREATE MATERIALIZED VIEW leak AS SELECT * FROM people;
! cannot read what has a policy

-- A masking policy returns the type that it takes.
CREATE MASKING POLICY wrong AS (v VARCHAR) RETURNS INT -> 1;
! returns the type of its first

-- A masking policy must suit the column's type.
ALTER TABLE people MODIFY COLUMN id SET MASKING POLICY hide;
! cannot take the column ID
