// The record of loads that COPY_HISTORY, LOAD_HISTORY and a pipe's history show.
#include "ingest/stage/stage.h"
#include "pipeline/run/history.h"
#include "session/resolve.h"
#include "store/memo.h"
#include <inttypes.h>

#define COPY_COLUMNS(X)                                                                                                \
    X("FILE_NAME", value_string(run->load.path))                                                                       \
    X("STAGE_LOCATION", value_string(run->load.location))                                                              \
    X("LAST_LOAD_TIME:t", value_int(run->completed))                                                                   \
    X("ROW_COUNT:i", count_shown(sight, run->load.loaded))                                                             \
    X("ROW_PARSED:i", count_shown(sight, run->load.parsed))                                                            \
    X("FILE_SIZE:i", count_shown(sight, run->load.size))                                                               \
    X("FIRST_ERROR_MESSAGE", error_shown(sight, run->error_message))                                                   \
    X("FIRST_ERROR_LINE_NUMBER:i", value_unless_zero(run->load.line))                                                  \
    X("FIRST_ERROR_CHARACTER_POS:i", NULL_VALUE)                                                                       \
    X("FIRST_ERROR_COLUMN_NAME", value_string(run->load.column))                                                       \
    X("ERROR_COUNT:i", value_int(run->load.errors))                                                                    \
    X("ERROR_LIMIT:i", count_shown(sight, run->load.error_limit))                                                      \
    X("STATUS", value_string(PHRASES[run->state]))                                                                     \
    X("TABLE_CATALOG_NAME", value_string(entry->of.database))                                                          \
    X("TABLE_SCHEMA_NAME", value_string(entry->of.schema))                                                             \
    X("TABLE_NAME", value_string(entry->of.name))                                                                      \
    X("PIPE_CATALOG_NAME", value_string(sight->pipe.database))                                                         \
    X("PIPE_SCHEMA_NAME", value_string(sight->pipe.schema))                                                            \
    X("PIPE_NAME", value_string(sight->pipe.name))                                                                     \
    X("PIPE_RECEIVED_TIME:t", run->parent ? value_int(run->scheduled) : NULL_VALUE)

#define LOAD_COLUMNS(X)                                                                                                \
    X("SCHEMA_NAME", value_string(entry->of.schema))                                                                   \
    X("FILE_NAME", value_string(arena_printf(entry->arena, "%s%s", run->load.location, run->load.path)))               \
    X("TABLE_NAME", value_string(entry->of.name))                                                                      \
    X("LAST_LOAD_TIME:t", value_int(run->completed))                                                                   \
    X("STATUS", value_string(LOAD_STATES[run->state]))                                                                 \
    X("ROW_COUNT:i", count_shown(sight, run->load.loaded))                                                             \
    X("ROW_PARSED:i", count_shown(sight, run->load.parsed))                                                            \
    X("FIRST_ERROR_MESSAGE", error_shown(sight, run->error_message))                                                   \
    X("FIRST_ERROR_LINE_NUMBER:i", value_unless_zero(run->load.line))                                                  \
    X("FIRST_ERROR_CHARACTER_POSITION:i", NULL_VALUE)                                                                  \
    X("FIRST_ERROR_COL_NAME", value_string(run->load.column))                                                          \
    X("ERROR_COUNT:i", value_int(run->load.errors))                                                                    \
    X("ERROR_LIMIT:i", count_shown(sight, run->load.error_limit))

const char *const LOAD_STATES[RUN_STATE_COUNT] = {
    [RUN_SUCCEEDED] = "LOADED", [RUN_PARTIALLY_LOADED] = "PARTIALLY_LOADED", [RUN_FAILED] = "LOAD_FAILED"};
static const char *const PHRASES[RUN_STATE_COUNT] = {
    [RUN_SUCCEEDED] = "Loaded", [RUN_PARTIALLY_LOADED] = "Partially loaded", [RUN_FAILED] = "Load failed"};

#define COUNTS_KEY text_of("counts")

PipeCounts pipe_counts(const Catalog *catalog, int64_t pipe) {
    Memo memo = memo_open(catalog->db, pipe, MEMO_COUNTS);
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
    bool failed = load->status == RUN_FAILED;
    Memo memo = memo_open(job->catalog.db, pipe, MEMO_COUNTS);
    memo_put(&memo, COUNTS_KEY,
             text_of(arena_printf(job->arena, "%" PRId64 " %" PRId64 " %" PRId64, counts.files + !failed,
                                  counts.failed + failed, counts.rows + load->loaded)));
}

void loads_add(Job *job, int64_t table, int64_t pipe, const Place *place, const FileLoad *load) {
    RunRecord record = {LOAD_RUN,
                        .object = table,
                        .parent = pipe,
                        .scheduled = job->now,
                        .started = job->now,
                        .completed = job->now,
                        .state = load->status,
                        .error_message = load->message,
                        .load = {.path = load->file.path,
                                 .location = place->label,
                                 .size = load->file.size,
                                 .parsed = load->parsed,
                                 .loaded = load->loaded,
                                 .errors = load->errors,
                                 .error_limit = load->limit,
                                 .column = load->column,
                                 .line = load->line}};
    run_save(&job->catalog, &record);
    if (pipe) count_load(job, pipe, load);
}

// What the job may see of the loads of one pipe, or of COPY, into one table. Loads come in long runs of these.
typedef struct {
    int64_t table_id, pipe_id;
    RunSubject pipe;
    bool counts, errors;
} Sight;

static Sight sight_of(Job *job, const RunRecord *run) {
    const Object *table = run_subject(job, LOAD_RUN, run->object).object;
    const Object *pipe = object_get(&job->catalog, run->parent);
    return (Sight){run->object, run->parent, run_subject(job, LOAD_RUN, run->parent),
                   .counts = may_count_rows(job, table) || (pipe && may_monitor(job, pipe)),
                   .errors = may_read_rejects(job, table) || (pipe && access_has(job, pipe, "OWNERSHIP"))};
}

static const Sight *find_sight(Listing *listing, const RunRecord *run) {
    Sight *last = listing->context;
    if (last->table_id != run->object || last->pipe_id != run->parent) *last = sight_of(listing->job, run);
    return last;
}

const char *pipe_error_of_file(Job *job, int64_t pipe, const char *path) {
    SCOPED_RECORDS(loads, runs_search(&job->catalog, (RunSearch){LOAD_RUN, .parent = pipe}));
    for (RunRecord run; runs_next(&loads, &run);)
        if (same(run.load.path, path))
            return sight_of(job, &run).errors ? arena_text(job->arena, run.error_message) : NULL;
    return NULL;
}

static Value count_shown(const Sight *sight, int64_t count) {
    return sight->counts ? value_int(count) : NULL_VALUE;
}

static Value error_shown(const Sight *sight, const char *message) {
    return value_string(message && !sight->errors ? "a role that may read all of the table can see the error"
                                                  : message);
}

static bool add_copy(Listing *listing, const RunEntry *entry) {
    const RunRecord *run = entry->run;
    const Sight *sight = find_sight(listing, run);
    return ADD_ROW(listing, COPY_COLUMNS);
}

// As in Snowflake, it has what COPY has loaded, and nothing of pipes.
static bool add_load(Listing *listing, const RunEntry *entry) {
    const RunRecord *run = entry->run;
    const Object *table = entry->of.object;
    if (run->parent || !object_is_alive(&listing->job->catalog, table) || !access_can_see(listing->job, table))
        return true;
    const Sight *sight = find_sight(listing, run);
    return ADD_ROW(listing, LOAD_COLUMNS);
}

static const History COPIES = {LOAD_RUN, NAMES_OF(COPY_COLUMNS), add_copy};
static const History LOADS = {LOAD_RUN, NAMES_OF(LOAD_COLUMNS), add_load};

Rows *pipe_history(Job *job, const Object *pipe) {
    return listing_rows((Listing){job, &COPIES, .search.parent = pipe->id, .context = &(Sight){0}});
}

static bool produce_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (args[0].null || args[1].null) return JOB_FAIL(job, NOWHERE, "COPY_HISTORY needs TABLE_NAME and START_TIME");
    const Object *table = resolve_text(job, KIND_TABLE, args[0].text),
                 *pipe = table && !args[3].null ? resolve_text(job, KIND_PIPE, args[3].text) : NULL;
    TRY(table && (pipe || args[3].null) && access_require(job, table, ANY_PRIVILEGE, NOWHERE));
    RunSearch search = {.object = table->id, .parent = pipe ? pipe->id : 0, .order = OLDEST_FIRST};
    Listing listing = {job, &COPIES, out, search, .context = &(Sight){0}};
    listing_read_times(&listing, &args[1]);
    return listing_run(listing);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    return listing_run((Listing){job, &COPIES, out, .search.order = OLDEST_FIRST, .context = &(Sight){0}});
}

static bool produce_load_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)args;
    const Object *database = source->data;
    RunSearch search = {.start = runs_kept_since(LOAD_RUN, job->now), .order = OLDEST_FIRST};
    return listing_run((Listing){job, &LOADS, out, search, .database = database->name, .context = &(Sight){0}});
}

static const Function FUNCTIONS[] = {
    {"INFORMATION_SCHEMA.LOAD_HISTORY", "", .flags = IS_VIEW, .columns = NAMES_OF(LOAD_COLUMNS),
     .produce = produce_load_history},
    {"COPY_HISTORY", "TABLE_NAME START_TIME:t END_TIME:t PIPE_NAME", .columns = NAMES_OF(COPY_COLUMNS),
     .produce = produce_history},
    {"SNOWFLAKE.ACCOUNT_USAGE.COPY_HISTORY", "", .flags = IS_VIEW, .columns = NAMES_OF(COPY_COLUMNS),
     .produce = produce_usage},
};

IMPURE_FAMILY(LOAD_FUNCTIONS, "Table functions", FUNCTIONS);
