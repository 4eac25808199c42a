-- Paths convert to and from a stage's URL, and a file's URL names its stage.
CREATE STAGE inside; CREATE STAGE outside URL = 's3://bucket/in';
SELECT GET_STAGE_LOCATION(@outside), GET_ABSOLUTE_PATH(@outside, 'a/b') AS p, GET_RELATIVE_PATH('@outside', p),
  BUILD_STAGE_FILE_URL(@inside, 'f'), BUILD_SCOPED_FILE_URL(@inside, 'f');
> s3://bucket/in/,s3://bucket/in/a/b,a/b,@MAIN.PUBLIC.INSIDE/f,@MAIN.PUBLIC.INSIDE/f

-- A path outside the stage has no relative form.
SELECT GET_RELATIVE_PATH(@outside, 's3://other/a');
! is not in s3://bucket/in/

-- GENERATE_COLUMN_DESCRIPTION writes the columns of a table, or of an external one.
SELECT REPLACE(GENERATE_COLUMN_DESCRIPTION(c, 'table'), '\n', ' '),
  GENERATE_COLUMN_DESCRIPTION([c[0]], 'external_table')
FROM (SELECT [{'COLUMN_NAME': 'a', 'TYPE': 'TEXT', 'EXPRESSION': '$1:a::TEXT'},
  {'COLUMN_NAME': 'b', 'TYPE': 'DATE', 'NULLABLE': FALSE}] AS c);
> """a"" TEXT, ""b"" DATE NOT NULL","""a"" TEXT AS ($1:a::TEXT)"

-- VALIDATE_PIPE_LOAD gives the record that a pipe rejected.
CREATE TABLE piped (n INT); COPY INTO @inside/bad FROM (SELECT 'x'); CREATE PIPE p AS COPY INTO piped FROM @inside;
ALTER PIPE p REFRESH;
SELECT line, TRIM(rejected_record, '\n')
FROM TABLE(VALIDATE_PIPE_LOAD(PIPE_NAME => 'p', START_TIME => DATEADD(hour, -1, CURRENT_TIMESTAMP)));
> 1,x

-- The information schema lists stages and pipes.
SELECT stage_name, stage_url, stage_type
FROM INFORMATION_SCHEMA.STAGES WHERE stage_name LIKE '%SIDE'
  UNION ALL SELECT pipe_name, definition, is_autoingest_enabled FROM INFORMATION_SCHEMA.PIPES ORDER BY 1;
> INSIDE,,Internal Named
> OUTSIDE,s3://bucket/in,External Named
> P,COPY INTO piped FROM @inside,NO

-- SYSTEM$PIPE_STATUS tells that a pipe is paused.
ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE;
SELECT PARSE_JSON(SYSTEM$PIPE_STATUS('p')):executionState::VARCHAR;
> PAUSED

-- VALIDATE gives the record that the last COPY left out.
COPY INTO @inside/mixed FROM (SELECT * FROM VALUES ('1'), ('two'), ('3'));
COPY INTO piped FROM @inside/mixed ON_ERROR = CONTINUE;
SELECT line, TRIM(rejected_record, '\n') FROM TABLE(VALIDATE(piped, JOB_ID => '_last'));
> 2,two

-- INFER_SCHEMA takes the names from a header, and the narrowest types that hold the values.
CREATE FILE FORMAT headed PARSE_HEADER = TRUE;
COPY INTO @inside/typed FROM (SELECT 12.5 AS price, '2026-01-02'::DATE AS day) HEADER = TRUE;
SELECT column_name, type FROM TABLE(INFER_SCHEMA(LOCATION => '@inside/typed', FILE_FORMAT => 'headed'))
ORDER BY order_id;
> PRICE,"NUMBER(3, 1)"
> DAY,DATE
