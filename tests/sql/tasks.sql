-- A task reads its predecessor's return value, and its graph's configuration.
CREATE TABLE seen (value VARCHAR, config VARCHAR, name VARCHAR, root VARCHAR);
CREATE TASK root SCHEDULE = '1 hour' CONFIG = '{"path": "/in"}' AS CALL SYSTEM$SET_RETURN_VALUE('seven');
CREATE TASK child AFTER root AS INSERT INTO seen SELECT SYSTEM$GET_PREDECESSOR_RETURN_VALUE('ROOT'),
  SYSTEM$GET_TASK_GRAPH_CONFIG('path'), SYSTEM$CURRENT_USER_TASK_NAME(),
  SYSTEM$TASK_RUNTIME_INFO('CURRENT_ROOT_TASK_NAME');
SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('root'); EXECUTE TASK root; CALL FIRNFS$CTL('settle');
SELECT * FROM seen;
> seven,/in,MAIN.PUBLIC.CHILD,MAIN.PUBLIC.ROOT

-- TASK_DEPENDENTS lists a task and then those after it, all of which SYSTEM$TASK_DEPENDENTS_ENABLE has resumed.
SELECT name, state FROM TABLE(INFORMATION_SCHEMA.TASK_DEPENDENTS(TASK_NAME => 'root'));
> ROOT,started
> CHILD,started

-- The history has a run's return value.
SELECT state, return_value FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(TASK_NAME => 'root')) WHERE state <> 'SCHEDULED';
> SUCCEEDED,seven

-- A graph's run is complete once its tasks are.
SELECT root_task_name, state FROM TABLE(INFORMATION_SCHEMA.COMPLETE_TASK_GRAPHS());
> ROOT,SUCCEEDED

-- The next run of a graph is a current one.
SELECT root_task_name, state FROM TABLE(INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS());
> ROOT,SCHEDULED

-- Cancelling leaves a finished run as it was.
SELECT SYSTEM$USER_TASK_CANCEL_ONGOING_EXECUTIONS('root');
SELECT name, state FROM SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY WHERE state <> 'SCHEDULED' ORDER BY name;
> CHILD,SUCCEEDED
> ROOT,SUCCEEDED

-- A condition can branch on how the predecessors ended.
CREATE TABLE branches (name VARCHAR); CREATE TASK fails AS SELECT 1 / 0;
CREATE TASK mends AFTER fails WHEN SYSTEM$TASK_COMPLETION_STATE('FAILS') = 'FAILED'
  AS INSERT INTO branches VALUES ('mends');
CREATE TASK goes_on AFTER fails WHEN SYSTEM$PREDECESSORS_STATE('ALL_SUCCEEDED')
  AS INSERT INTO branches VALUES ('goes on');
ALTER TASK mends RESUME; ALTER TASK goes_on RESUME; EXECUTE TASK fails; CALL FIRNFS$CTL('settle');
SELECT name FROM branches;
> mends

-- A task's functions mean nothing outside a task.
SELECT SYSTEM$GET_PREDECESSOR_RETURN_VALUE();
! can only be called from a task
