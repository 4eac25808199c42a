-- histories.out has what these gave in the version that made histories-6.tar.gz.
SELECT * FROM snowflake.account_usage.task_history;
SELECT * FROM TABLE(information_schema.complete_task_graphs());
SELECT * FROM snowflake.account_usage.alert_history;
SELECT * FROM snowflake.account_usage.dynamic_table_refresh_history;
SELECT * FROM snowflake.account_usage.copy_history;
SELECT * FROM information_schema.load_history;
