// The record of loads that COPY_HISTORY and a pipe's history show.
#include "session/resolve.h"
#include "stage/stage.h"
#include "store/cell.h"

#define KEPT_FOR (14 * DAY)
#define LOAD_COLUMNS                                                                                                   \
    "FILE_NAME STAGE_LOCATION LAST_LOAD_TIME:t ROW_COUNT:i ROW_PARSED:i FILE_SIZE:i FIRST_ERROR_MESSAGE "              \
    "FIRST_ERROR_LINE_NUMBER:i "                                                                                       \
    "FIRST_ERROR_CHARACTER_POS:i FIRST_ERROR_COLUMN_NAME ERROR_COUNT:i ERROR_LIMIT:i STATUS TABLE_CATALOG_NAME "       \
    "TABLE_SCHEMA_NAME "                                                                                               \
    "TABLE_NAME PIPE_CATALOG_NAME PIPE_SCHEMA_NAME PIPE_NAME PIPE_RECEIVED_TIME:t"
#define SELECT_LOADS                                                                                                   \
    "SELECT path, location, time, loaded, parsed, size, message, line, NULL, column, errors, error_limit, status, "    \
    "target, pipe FROM loads "

enum { STORED_COLUMNS = 13, ALL_COLUMNS = 20 };

void loads_add(Job *job, int64_t table, int64_t pipe, const Place *place, const FileLoad *load) {
    const char *status = same(load->status, "LOADED")        ? "Loaded"
                         : same(load->status, "LOAD_FAILED") ? "Load failed"
                                                             : "Partially loaded";
    DB_RUN(job->catalog.db, "INSERT INTO loads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?)",
           INT(table), INT(pipe), STR(load->file.path), STR(place->label), INT(job->now), INT(load->loaded),
           INT(load->parsed), INT(load->file.size), STR(load->message), INT(load->line), STR(load->column),
           INT(load->errors), INT(load->limit), STR(status));
}

bool loads_forget_old(Job *job) {
    TRY(job_read(job));
    if (!DB_RUN(job->catalog.db, "SELECT time < ? FROM loads ORDER BY id LIMIT 1", INT(job->now - KEPT_FOR)))
        return true;
    return job_write(job) &&
           (DB_RUN(job->catalog.db, "DELETE FROM loads WHERE time < ?", INT(job->now - KEPT_FOR)), true);
}

static void put_names(const Catalog *catalog, int64_t id, Value *out) {
    const Object *object = object_get(catalog, id);
    out[0] = value_string(object_ancestor_name(catalog, object, KIND_DATABASE));
    out[1] = value_string(object_ancestor_name(catalog, object, KIND_SCHEMA));
    out[2] = value_string(object ? object->name : NULL);
}

static bool add_loads(Job *job, DbQuery *query, Rows *out) {
    while (db_next(query)) {
        SCOPED_ARENA(arena);
        const Catalog *catalog = &(Catalog){job->catalog.db, &arena, NULL};
        Value row[ALL_COLUMNS];
        for (int i = 0; i < STORED_COLUMNS; i++)
            cell_read(sqlite3_column_value(query->statement, i), out->fields.items[i].type, &row[i]);
        put_names(catalog, db_int(query, STORED_COLUMNS), row + STORED_COLUMNS);
        put_names(catalog, db_int(query, STORED_COLUMNS + 1), row + STORED_COLUMNS + 3);
        row[ALL_COLUMNS - 1] = db_int(query, STORED_COLUMNS + 1) ? row[2] : NULL_VALUE;
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

Rows *pipe_history(Job *job, const Object *pipe) {
    Rows *rows = job_rows(job, fields_parse(job->arena, LOAD_COLUMNS));
    SCOPED_QUERY(query, job->catalog.db, SELECT_LOADS "WHERE pipe = ? ORDER BY id DESC", INT(pipe->id));
    return add_loads(job, &query, rows) ? rows : (rows_release(rows), NULL);
}

static bool produce_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (args[0].null || args[1].null) return JOB_FAIL(job, NOWHERE, "COPY_HISTORY needs TABLE_NAME and START_TIME");
    const Object *table = resolve_text(job, KIND_TABLE, args[0].text),
                 *pipe = table && !args[3].null ? resolve_text(job, KIND_PIPE, args[3].text) : NULL;
    TRY(table && (pipe || args[3].null) && access_require(job, table, ANY_PRIVILEGE, NOWHERE));
    SCOPED_QUERY(query, job->catalog.db,
                 SELECT_LOADS "WHERE target = ? AND ? IN (0, pipe) AND time BETWEEN ? AND ? ORDER BY id",
                 INT(table->id), INT(pipe ? pipe->id : 0), INT(time_or(&args[1], 0)), INT(time_or(&args[2], NEVER)));
    return add_loads(job, &query, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source, (void)args;
    SCOPED_QUERY(query, job->catalog.db, SELECT_LOADS "ORDER BY id");
    return add_loads(job, &query, out);
}

static const Function FUNCTIONS[] = {
    {"COPY_HISTORY", "TABLE_NAME START_TIME:t END_TIME:t PIPE_NAME", .columns = LOAD_COLUMNS,
     .produce = produce_history},
    {"SNOWFLAKE.ACCOUNT_USAGE.COPY_HISTORY", "", .flags = IS_VIEW, .columns = LOAD_COLUMNS, .produce = produce_usage},
};

IMPURE_FAMILY(LOAD_FUNCTIONS, "Table functions", FUNCTIONS);
