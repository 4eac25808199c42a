// The errors of past COPYs, and the functions that show them.
#include "session/resolve.h"
#include "sql/bind/disclosure.h"
#include "stage/copy.h"
#include "store/cell.h"

enum { MESSAGE, FILE_NAME, LINE, OFFSET = 4, CATEGORY, CODE, COLUMN = 8, NUMBER, RECORD = 11, ERROR_COLUMN_COUNT };

static const char *text_or_null(Arena *arena, const Value *value) {
    return value->null ? NULL : text_copy(arena, value->text).data;
}

bool copy_keep_errors(const Copy *c) {
    Job *job = c->job;
    int64_t key = copy_key(job->catalog.write->nonce, query_id_salt(job->session));
    int64_t target = c->request->pipe ? c->request->pipe->id : c->table->id;
    DB_RUN(job->catalog.db, "INSERT INTO copy_errors(target, statement, time) VALUES (?, ?, ?)", INT(target), INT(key),
           INT(job->now));
    SCOPED_CURSOR(cursor, c->errors);
    Value row[ERROR_COLUMN_COUNT];
    Step step;
    while ((step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW) {
        SCOPED_ARENA(arena);
        DB_RUN(job->catalog.db,
               "INSERT INTO copy_errors VALUES (?, ?, ?, ?, ?, nullif(?, 0), ?, ?, nullif(?, 0), ?, nullif(?, 0), ?)",
               INT(target), INT(key), INT(job->now), STR(text_or_null(&arena, &row[MESSAGE])),
               STR(text_or_null(&arena, &row[FILE_NAME])), INT(row[LINE].null ? 0 : row[LINE].n), INT(row[OFFSET].n),
               STR(text_or_null(&arena, &row[CATEGORY])), INT(row[CODE].null ? 0 : row[CODE].n),
               STR(text_or_null(&arena, &row[COLUMN])), INT(row[NUMBER].null ? 0 : row[NUMBER].n),
               STR(text_or_null(&arena, &row[RECORD])));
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
    return *key = copy_key(nonce, salt), true;
}

#define SELECT_ERRORS                                                                                                  \
    "SELECT error, file, line, NULL, offset, category, code, NULL, column, number, line, record FROM copy_errors"

static bool add_errors(Job *job, DbQuery *query, Rows *out) {
    while (db_next(query)) {
        Value row[ERROR_COLUMN_COUNT];
        for (int i = 0; i < ERROR_COLUMN_COUNT; i++)
            cell_read(sqlite3_column_value(query->statement, i), out->fields.items[i].type, &row[i]);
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
    SCOPED_QUERY(query, job->catalog.db, SELECT_ERRORS " WHERE target = ? AND statement = ? ORDER BY rowid",
                 INT(table->id), INT(key));
    if (key > 0 && !db_next(&query))
        return JOB_FAIL(job, NOWHERE, "'%s' is not a COPY that loaded files into %s in the last 14 days",
                        EXCERPT(args[1].text), table->name);
    return add_errors(job, &query, out);
}

// A rejected record is shown as it came, past any policy of the table. So only the pipe's owner may see it.
static bool produce_pipe_errors(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (args[0].null || args[1].null)
        return JOB_FAIL(job, NOWHERE, "VALIDATE_PIPE_LOAD needs a PIPE_NAME and a START_TIME");
    const Object *pipe = resolve_text(job, KIND_PIPE, args[0].text);
    TRY(pipe && access_require(job, pipe, "OWNERSHIP", NOWHERE));
    SCOPED_QUERY(query, job->catalog.db,
                 SELECT_ERRORS " WHERE target = ? AND error NOT NULL AND time BETWEEN ? AND ? ORDER BY rowid",
                 INT(pipe->id), INT(time_or(&args[1], 0)), INT(time_or(&args[2], CLOCK_LIMIT)));
    return add_errors(job, &query, out);
}

static const Function FUNCTIONS[] = {
    {"VALIDATE", "TABLE_NAME JOB_ID", .columns = ERROR_COLUMNS, .produce = produce_errors},
    {"VALIDATE_PIPE_LOAD", "PIPE_NAME START_TIME:t END_TIME:t", .columns = ERROR_COLUMNS,
     .produce = produce_pipe_errors},
};
IMPURE_FAMILY(VALIDATION_FUNCTIONS, "Table functions", FUNCTIONS);
