// The record of loads that COPY_HISTORY, LOAD_HISTORY and a pipe's history show.
#include "ingest/stage/stage.h"
#include "session/resolve.h"
#include "sql/bind/disclosure.h"
#include "store/memo.h"
#include <inttypes.h>

#define LOAD_COLUMNS                                                                                                   \
    "FILE_NAME STAGE_LOCATION LAST_LOAD_TIME:t ROW_COUNT:i ROW_PARSED:i FILE_SIZE:i FIRST_ERROR_MESSAGE "              \
    "FIRST_ERROR_LINE_NUMBER:i "                                                                                       \
    "FIRST_ERROR_CHARACTER_POS:i FIRST_ERROR_COLUMN_NAME ERROR_COUNT:i ERROR_LIMIT:i STATUS TABLE_CATALOG_NAME "       \
    "TABLE_SCHEMA_NAME "                                                                                               \
    "TABLE_NAME PIPE_CATALOG_NAME PIPE_SCHEMA_NAME PIPE_NAME PIPE_RECEIVED_TIME:t"

#define COUNTS_KEY text_of("counts")

PipeCounts pipe_counts(const Catalog *catalog, int64_t pipe) {
    CLEANUP(memo_close) Memo memo = memo_open(catalog->db, pipe, MEMO_COUNTS);
    PipeCounts counts = {0};
    Text text;
    if (!memo_get(&memo, COUNTS_KEY, catalog->arena, &text)) return counts;
    text_to_int(text_take_word(&text), &counts.files);
    text_to_int(text_take_word(&text), &counts.failed);
    text_to_int(text_take_word(&text), &counts.rows);
    return counts;
}

static void count_load(Job *job, int64_t pipe, const FileLoad *load) {
    PipeCounts counts = pipe_counts(&job->catalog, pipe);
    bool failed = load->status == FILE_LOAD_FAILED;
    CLEANUP(memo_close) Memo memo = memo_open(job->catalog.db, pipe, MEMO_COUNTS);
    memo_put(&memo, COUNTS_KEY,
             text_of(arena_printf(job->arena, "%" PRId64 " %" PRId64 " %" PRId64, counts.files + !failed,
                                  counts.failed + failed, counts.rows + load->loaded)));
}

void loads_add(Job *job, int64_t table, int64_t pipe, const Place *place, const FileLoad *load) {
    FileLoadRecord record = {.table = table,
                             .pipe = pipe,
                             .path = load->file.path,
                             .location = place->label,
                             .status = load->status,
                             .time = job->now,
                             .size = load->file.size,
                             .parsed = load->parsed,
                             .loaded = load->loaded,
                             .errors = load->errors,
                             .error_limit = load->limit,
                             .message = load->message,
                             .column = load->column,
                             .line = load->line};
    load_record_add(&job->catalog, &record);
    if (pipe) count_load(job, pipe, load);
}

static bool owns_pipe(Job *job, int64_t id) {
    const Object *pipe = id ? object_get(&job->catalog, id) : NULL;
    return pipe && access_has(job, pipe, "OWNERSHIP");
}

// A table that is gone for good is left to the administrators.
static const Object *target_of(Job *job, int64_t id) {
    static const Object gone = {.kind = KIND_TABLE, .owner = ROLE_ACCOUNTADMIN};
    const Object *table = object_get(&job->catalog, id);
    return table ? table : &gone;
}

bool load_error_is_shown(Job *job, int64_t table, int64_t pipe) {
    return may_read_rejects(job, target_of(job, table)) || owns_pipe(job, pipe);
}

// What the job may see of the loads into one table. Loads come in long runs of these.
typedef struct {
    int64_t table, pipe;
    bool counts, errors;
} Shown;

static void hide_details(Job *job, Shown *shown, int64_t table, int64_t pipe, Fields fields, Value *row) {
    if (shown->table != table || shown->pipe != pipe) {
        const Object *loader = pipe ? object_get(&job->catalog, pipe) : NULL;
        bool counts = may_count_rows(job, target_of(job, table)) || (loader && may_monitor(job, loader));
        *shown = (Shown){table, pipe, counts, load_error_is_shown(job, table, pipe)};
    }
    for (int i = 0; i < fields.count && !(shown->counts && shown->errors); i++) {
        const char *name = fields.items[i].name;
        if (!shown->counts && word_in("ROW_COUNT ROW_PARSED FILE_SIZE ERROR_LIMIT", name)) row[i] = NULL_VALUE;
        if (!shown->errors && same(name, "FIRST_ERROR_MESSAGE") && !row[i].null)
            row[i] = value_string("a role that may read all of the table can see the error");
    }
}

static bool add_loads(Job *job, RecordCursor *loads, Rows *out) {
    Shown shown = {0};
    for (FileLoadRecord load; load_record_next(loads, &load);) {
        SCOPED_ARENA(arena);
        const Catalog *catalog = &(Catalog){job->catalog.db, &arena, NULL};
        const Object *table = object_get(catalog, load.table);
        const Object *pipe = object_get(catalog, load.pipe);
        Value row[] = {value_string(load.path),
                       value_string(load.location),
                       value_int(load.time),
                       value_int(load.loaded),
                       value_int(load.parsed),
                       value_int(load.size),
                       value_string(load.message),
                       load.line ? value_int(load.line) : NULL_VALUE,
                       NULL_VALUE,
                       value_string(load.column),
                       value_int(load.errors),
                       value_int(load.error_limit),
                       value_string(load_status_phrase(load.status)),
                       value_string(object_ancestor_name(catalog, table, KIND_DATABASE)),
                       value_string(object_ancestor_name(catalog, table, KIND_SCHEMA)),
                       value_string(table ? table->name : NULL),
                       value_string(object_ancestor_name(catalog, pipe, KIND_DATABASE)),
                       value_string(object_ancestor_name(catalog, pipe, KIND_SCHEMA)),
                       value_string(pipe ? pipe->name : NULL),
                       load.pipe ? value_int(load.time) : NULL_VALUE};
        hide_details(job, &shown, load.table, load.pipe, out->fields, row);
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

Rows *pipe_history(Job *job, const Object *pipe) {
    Rows *rows = job_rows(job, fields_parse(job->arena, LOAD_COLUMNS));
    SCOPED_RECORDS(loads, load_records_of_pipe(&job->catalog, pipe->id, NULL));
    if (add_loads(job, &loads, rows)) return rows;
    rows_release(rows);
    return NULL;
}

static bool produce_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (args[0].null || args[1].null) return JOB_FAIL(job, NOWHERE, "COPY_HISTORY needs TABLE_NAME and START_TIME");
    const Object *table = resolve_text(job, KIND_TABLE, args[0].text),
                 *pipe = table && !args[3].null ? resolve_text(job, KIND_PIPE, args[3].text) : NULL;
    TRY(table && (pipe || args[3].null) && access_require(job, table, ANY_PRIVILEGE, NOWHERE));
    SCOPED_RECORDS(loads, load_records_of_table(&job->catalog, table->id, pipe ? pipe->id : 0, time_or(&args[1], 0),
                                                time_or(&args[2], NEVER)));
    return add_loads(job, &loads, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    SCOPED_RECORDS(loads, load_records_all(&job->catalog));
    return add_loads(job, &loads, out);
}

// As in Snowflake, it has what COPY has loaded, and nothing of pipes.
static bool produce_load_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)args;
    const Object *database = source->data;
    SCOPED_RECORDS(loads, load_records_of_copy(&job->catalog, runs_kept_since(LOAD_RUNS, job->now)));
    Shown shown = {0};
    for (FileLoadRecord load; load_record_next(&loads, &load);) {
        const Object *table = object_get(&job->catalog, load.table);
        if (!object_is_alive(&job->catalog, table) || !access_can_see(job, table) ||
            object_ancestor(&job->catalog, table, KIND_DATABASE)->id != database->id)
            continue;
        SCOPED_ARENA(arena);
        Value row[] = {value_string(object_ancestor_name(&job->catalog, table, KIND_SCHEMA)),
                       value_string(arena_printf(&arena, "%s%s", load.location, load.path)),
                       value_string(table->name),
                       value_int(load.time),
                       value_string(load_status_name(load.status)),
                       value_int(load.loaded),
                       value_int(load.parsed),
                       value_string(load.message),
                       load.line ? value_int(load.line) : NULL_VALUE,
                       NULL_VALUE,
                       value_string(load.column),
                       value_int(load.errors),
                       value_int(load.error_limit)};
        hide_details(job, &shown, table->id, 0, out->fields, row);
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static const Function FUNCTIONS[] = {
    {"INFORMATION_SCHEMA.LOAD_HISTORY", "", .flags = IS_VIEW, .produce = produce_load_history,
     .columns =
         "SCHEMA_NAME FILE_NAME TABLE_NAME LAST_LOAD_TIME:t STATUS ROW_COUNT:i ROW_PARSED:i FIRST_ERROR_MESSAGE "
         "FIRST_ERROR_LINE_NUMBER:i FIRST_ERROR_CHARACTER_POSITION:i FIRST_ERROR_COL_NAME ERROR_COUNT:i ERROR_LIMIT:i"},
    {"COPY_HISTORY", "TABLE_NAME START_TIME:t END_TIME:t PIPE_NAME", .columns = LOAD_COLUMNS,
     .produce = produce_history},
    {"SNOWFLAKE.ACCOUNT_USAGE.COPY_HISTORY", "", .flags = IS_VIEW, .columns = LOAD_COLUMNS, .produce = produce_usage},
};

IMPURE_FAMILY(LOAD_FUNCTIONS, "Table functions", FUNCTIONS);
