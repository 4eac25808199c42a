-- What histories-6.tar.gz holds: runs of each kind, in several states. On the manual clock, write this file to `sql`, and
-- `advance 1 minute`. Then insert 0 into `divisor`, `advance 1 minute` again, and unmount.
CREATE TABLE divisor (n INT);
INSERT INTO divisor VALUES (1), (2);
CREATE TASK root SCHEDULE = '1 MINUTE' CONFIG = '{"a":1}' TASK_AUTO_RETRY_ATTEMPTS = 1 AS CALL SYSTEM$SET_RETURN_VALUE('given');
CREATE TASK child AFTER root AS SELECT 1 / n FROM divisor;
CREATE TASK idle AFTER root WHEN 1 = 2 AS SELECT 1;
SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('root');
CREATE ALERT watch SCHEDULE = '1 MINUTE' IF (EXISTS (SELECT 1 / n FROM divisor)) THEN SELECT 1;
ALTER ALERT watch RESUME;
EXECUTE ALERT watch;
CREATE DYNAMIC TABLE ratios TARGET_LAG = '1 MINUTE' WAREHOUSE = w AS SELECT 1 / n r FROM divisor;
CREATE DYNAMIC TABLE total TARGET_LAG = '1 MINUTE' WAREHOUSE = w REFRESH_MODE = FULL AS SELECT SUM(r) s FROM ratios;
DELETE FROM divisor WHERE n = 2;
ALTER DYNAMIC TABLE total REFRESH;
CREATE TABLE loaded (n INT);
CREATE STAGE inbox FILE_FORMAT = (TYPE = CSV COMPRESSION = NONE);
COPY INTO @inbox/good.csv FROM (SELECT * FROM VALUES (1), (2)) SINGLE = TRUE;
COPY INTO @inbox/mixed.csv FROM (SELECT * FROM VALUES ('3'), ('x')) SINGLE = TRUE;
COPY INTO loaded FROM @inbox ON_ERROR = CONTINUE;
COPY INTO @inbox/piped/good.csv FROM (SELECT * FROM VALUES (4), (5)) SINGLE = TRUE;
COPY INTO @inbox/piped/bad.csv FROM (SELECT 'y') SINGLE = TRUE;
CREATE PIPE piping AS COPY INTO loaded FROM @inbox/piped/;
ALTER PIPE piping REFRESH;

-- A grant that has been passed on.
CREATE ROLE lender; CREATE ROLE borrower;
GRANT USAGE ON DATABASE main TO ROLE lender; GRANT USAGE ON SCHEMA public TO ROLE lender;
GRANT SELECT ON divisor TO ROLE lender WITH GRANT OPTION;
USE ROLE lender; USE SECONDARY ROLES NONE;
GRANT SELECT ON divisor TO ROLE borrower;
USE ROLE accountadmin;
