// The errors of past COPYs, and the functions that show them.
#include "ingest/stage/copy.h"
#include "session/query_id.h"
#include "session/resolve.h"
#include "sql/bind/disclosure.h"
#include "store/copy_error.h"

enum { MESSAGE, FILE_NAME, LINE, OFFSET = 4, CATEGORY, CODE, COLUMN = 8, NUMBER, RECORD = 11, ERROR_COLUMN_COUNT };

static const char *text_or_null(Arena *arena, const Value *value) {
    return value->null ? NULL : text_copy(arena, value->text).data;
}

static int64_t number_or_zero(const Value *value) {
    return value->null ? 0 : (int64_t)value->n;
}

bool copy_keep_errors(const Copy *c) {
    Job *job = c->job;
    CopyRun run = {.target = c->request->pipe ? c->request->pipe->id : c->table->id,
                   .statement = copy_key(job->catalog.write->nonce, query_id_salt(job->session)),
                   .time = job->now};
    copy_run_add(&job->catalog, run);
    SCOPED_CURSOR(cursor, c->errors);
    Value row[ERROR_COLUMN_COUNT];
    Step step;
    while ((step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW) {
        SCOPED_ARENA(arena);
        CopyError error = {.message = text_or_null(&arena, &row[MESSAGE]),
                           .file = text_or_null(&arena, &row[FILE_NAME]),
                           .category = text_or_null(&arena, &row[CATEGORY]),
                           .column = text_or_null(&arena, &row[COLUMN]),
                           .record = text_or_null(&arena, &row[RECORD]),
                           .offset = (int64_t)row[OFFSET].n,
                           .line = number_or_zero(&row[LINE]),
                           .code = number_or_zero(&row[CODE]),
                           .row_number = number_or_zero(&row[NUMBER])};
        copy_error_add(&job->catalog, run, &error);
    }
    return step == STEP_END;
}

static bool find_key(Job *job, const Value *id, int64_t *key) {
    int64_t version, nonce;
    uint16_t salt;
    if (id->null) return JOB_FAIL(job, NOWHERE, "VALIDATE needs a JOB_ID: a COPY's query id, or '_last'");
    if (text_is(id->text, "_last"))
        return (*key = job->session->last_copy) || JOB_FAIL(job, NOWHERE, "this session has run no COPY into a table");
    if (!query_id_parse(job->arena, id->text, &version, &nonce, &salt))
        return JOB_FAIL(job, NOWHERE, "'%s' is not a query id", EXCERPT(id->text));
    *key = copy_key(nonce, salt);
    return true;
}

static bool add_errors(Job *job, RecordCursor *errors, Rows *out) {
    for (CopyError error; copy_error_next(errors, &error);) {
        Value row[ERROR_COLUMN_COUNT] = {value_string(error.message),   value_string(error.file),
                                         value_unless_zero(error.line), NULL_VALUE,
                                         value_int(error.offset),       value_string(error.category),
                                         value_unless_zero(error.code), NULL_VALUE,
                                         value_string(error.column),    value_unless_zero(error.row_number),
                                         value_unless_zero(error.line), value_string(error.record)};
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static bool produce_errors(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (args[0].null) return JOB_FAIL(job, NOWHERE, "VALIDATE needs a table");
    const Object *table = resolve_text(job, KIND_TABLE, args[0].text);
    int64_t key;
    TRY(table && require_rejects_readable(job, table) && find_key(job, &args[1], &key));
    if (key > 0 && !copy_run_exists(&job->catalog, table->id, key))
        return JOB_FAIL(job, NOWHERE, "'%s' is not a COPY that loaded files into %s in the last 14 days",
                        EXCERPT(args[1].text), table->name);
    SCOPED_RECORDS(errors, copy_errors_of_run(&job->catalog, table->id, key));
    return add_errors(job, &errors, out);
}

// A rejected record is shown as it came, past any policy of the table. So only the pipe's owner may see it.
static bool produce_pipe_errors(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (args[0].null || args[1].null)
        return JOB_FAIL(job, NOWHERE, "VALIDATE_PIPE_LOAD needs a PIPE_NAME and a START_TIME");
    const Object *pipe = resolve_text(job, KIND_PIPE, args[0].text);
    TRY(pipe && access_require(job, pipe, "OWNERSHIP", NOWHERE));
    SCOPED_RECORDS(errors,
                   copy_errors_between(&job->catalog, pipe->id, time_or(&args[1], 0), time_or(&args[2], CLOCK_LIMIT)));
    return add_errors(job, &errors, out);
}

static const Function FUNCTIONS[] = {
    {"VALIDATE", "TABLE_NAME JOB_ID", .columns = ERROR_COLUMNS, .produce = produce_errors},
    {"VALIDATE_PIPE_LOAD", "PIPE_NAME START_TIME:t END_TIME:t", .columns = ERROR_COLUMNS,
     .produce = produce_pipe_errors},
};
IMPURE_FAMILY(VALIDATION_FUNCTIONS, "Table functions", FUNCTIONS);
