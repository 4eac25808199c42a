-- The logging functions write an event at their level, unless it is below LOG_LEVEL.
CREATE EVENT TABLE events; ALTER ACCOUNT SET EVENT_TABLE = main.public.events; ALTER SESSION SET LOG_LEVEL = INFO;
SELECT SYSTEM$LOG('warn', 'a'), SYSTEM$LOG_DEBUG('b'), SYSTEM$LOG_INFO('c'), SYSTEM$LOG_WARN('d'),
  SYSTEM$LOG_ERROR('e'), SYSTEM$LOG_FATAL('f');
SELECT LISTAGG(record:severity_text::STRING, ' ') WITHIN GROUP (ORDER BY value::STRING) FROM events;
> WARN INFO WARN ERROR FATAL

-- A notification takes several forms of message, and several integrations.
CREATE NOTIFICATION INTEGRATION mail TYPE = EMAIL DEFAULT_RECIPIENTS = ('ops@example.com')
  ALLOWED_RECIPIENTS = ('ops@example.com', 'dev@example.com');
CREATE NOTIFICATION INTEGRATION hook TYPE = WEBHOOK WEBHOOK_URL = 'https://example.com';
CALL SYSTEM$SEND_SNOWFLAKE_NOTIFICATION(
    [SNOWFLAKE.NOTIFICATION.TEXT_PLAIN('plain'), SNOWFLAKE.NOTIFICATION.TEXT_HTML('<b>html</b>.'),
  SNOWFLAKE.NOTIFICATION.APPLICATION_JSON('{}')],
    [SNOWFLAKE.NOTIFICATION.EMAIL_INTEGRATION_CONFIG('mail', 'Late', ['ops@example.com'], ['dev@example.com'], NULL),
  SNOWFLAKE.NOTIFICATION.INTEGRATION('hook')]);
> Enqueued notifications

-- Each integration gets the form that suits it, with its defaults, and sanitizing hides a secret's placeholder.
CALL SYSTEM$SEND_SNOWFLAKE_NOTIFICATION(
  SNOWFLAKE.NOTIFICATION.TEXT_PLAIN(SNOWFLAKE.NOTIFICATION.SANITIZE_WEBHOOK_CONTENT('a SNOWFLAKE_WEBHOOK_SECRET')), '{"mail": {}}');
SELECT kind, integration, recipients, subject, body FROM outbox WHERE integration IN ('MAIL', 'HOOK');
> EMAIL,MAIL,"ops@example.com, dev@example.com",Late,<b>html</b>.
> WEBHOOK,HOOK,,,{}
> EMAIL,MAIL,ops@example.com,Snowflake Email Notification,a REDACTED

-- Mail goes only to the allowed recipients.
CALL SYSTEM$SEND_SNOWFLAKE_NOTIFICATION('{"text/plain": "x"}', '{"mail": {"toAddress": ["else@example.com"]}}');
! not among the ALLOWED_RECIPIENTS

-- SYSTEM$LOG_TRACE writes only once the level is that low.
SELECT SYSTEM$LOG_TRACE('early'); ALTER SESSION SET LOG_LEVEL = TRACE; SELECT SYSTEM$LOG_TRACE('late');
SELECT value::STRING FROM events WHERE record:severity_text = 'TRACE';
> late

-- SYSTEM$SEND_EMAIL takes the recipients, the subject and the body, in that order.
CALL SYSTEM$SEND_EMAIL('mail', 'dev@example.com', 'Done', 'All is loaded.');
SELECT recipients, body FROM outbox WHERE subject = 'Done';
> dev@example.com,All is loaded.
