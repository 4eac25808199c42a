// TASK_HISTORY and the other table functions about tasks.
#include "base/credential.h"
#include "base/syntax/redact.h"
#include "base/value/json.h"
#include "pipeline/run/history.h"
#include "pipeline/task/define.h"
#include "pipeline/task/run.h"
#include "pipeline/task/runner.h"
#include "session/resolve.h"

#define TASK_COLUMNS(X)                                                                                                \
    X("QUERY_ID", value_string(run->query_id))                                                                         \
    X("NAME", value_string(entry->of.name))                                                                            \
    X("DATABASE_NAME", value_string(entry->of.database))                                                               \
    X("SCHEMA_NAME", value_string(entry->of.schema))                                                                   \
    X("QUERY_TEXT", value_string(sql_redact_string(entry->arena, run->task.body)))                                     \
    X("CONDITION_TEXT", value_string(sql_redact_string(entry->arena, run->task.condition)))                            \
    X("STATE", value_string(RUN_STATES[run->state]))                                                                   \
    X("ERROR_CODE:i", value_unless_zero(run->error_code))                                                              \
    X("ERROR_MESSAGE", value_string(entry->error))                                                                     \
    X("SCHEDULED_TIME:t", value_time(run->scheduled))                                                                  \
    X("QUERY_START_TIME:t", value_time(run->started))                                                                  \
    X("NEXT_SCHEDULED_TIME:t", value_time(graph->graph.next_scheduled))                                                \
    X("COMPLETED_TIME:t", value_time(run->completed))                                                                  \
    X("ROOT_TASK_ID", value_string(root_id(entry)))                                                                    \
    X("GRAPH_VERSION:i", value_int(graph->graph.version))                                                              \
    X("RUN_ID:i", value_unless_zero(graph->graph.first_scheduled / MILLISECOND))                                       \
    X("RETURN_VALUE", value_string(run->task.return_value))                                                            \
    X("SCHEDULED_FROM", value_string(RUN_ORIGINS[GRAPH_RUN][graph->origin]))                                           \
    X("ATTEMPT_NUMBER:i", value_int(graph->graph.attempt))                                                             \
    X("CONFIG", shown_config(graph->graph.config))                                                                     \
    X("GRAPH_RUN_GROUP_ID", value_string(graph->graph.group))                                                          \
    X("WAREHOUSE_SIZE", value_string(run->task.size))

#define GRAPH_COLUMNS(X)                                                                                               \
    X("ROOT_TASK_NAME", value_string(entry->of.name))                                                                  \
    X("DATABASE_NAME", value_string(entry->of.database))                                                               \
    X("SCHEMA_NAME", value_string(entry->of.schema))                                                                   \
    X("STATE", value_string(RUN_STATES[run->state]))                                                                   \
    X("SCHEDULED_FROM", value_string(RUN_ORIGINS[GRAPH_RUN][run->origin]))                                             \
    X("FIRST_ERROR_TASK_NAME", value_string(failure.name))                                                             \
    X("FIRST_ERROR_CODE:i", value_unless_zero(failure.error_code))                                                     \
    X("FIRST_ERROR_MESSAGE", value_string(run_error_shown(listing->job, entry->of.object, failure.error_message)))     \
    X("SCHEDULED_TIME:t", value_time(run->scheduled))                                                                  \
    X("QUERY_START_TIME:t", value_time(started))                                                                       \
    X("NEXT_SCHEDULED_TIME:t", value_time(run->graph.next_scheduled))                                                  \
    X("COMPLETED_TIME:t", value_time(run->completed))                                                                  \
    X("ROOT_TASK_ID", value_string(root_id(entry)))                                                                    \
    X("GRAPH_VERSION:i", value_int(run->graph.version))                                                                \
    X("RUN_ID:i", value_unless_zero(run->graph.first_scheduled / MILLISECOND))                                         \
    X("ATTEMPT_NUMBER:i", value_int(run->graph.attempt))                                                               \
    X("CONFIG", shown_config(run->graph.config))                                                                       \
    X("GRAPH_RUN_GROUP_ID", value_string(run->graph.group))

enum { USUAL_GRAPHS = 1000 };

static const char *root_id(const RunEntry *entry) {
    return task_uuid(entry->arena, &(Object){.id = entry->graph->object});
}

static Value shown_config(const char *config) {
    return config && text_has_credential(text_of(config)) ? NULL_VALUE : value_string(config);
}

static bool add_task(Listing *listing, const RunEntry *entry) {
    const RunRecord *run = entry->run;
    const RunRecord *graph = entry->graph;
    const Value *wanted_root = listing->context;
    if (wanted_root && !text_is(wanted_root->text, root_id(entry))) return true;
    return ADD_ROW(listing, TASK_COLUMNS);
}

static bool add_graph(Listing *listing, const RunEntry *entry) {
    const RunRecord *run = entry->run;
    RunRecord failure = {0};
    int64_t started = 0;
    if (run->state != RUN_NONE) {
        SCOPED_RECORDS(tasks, runs_search(&listing->job->catalog, (RunSearch){TASK_RUN, .parent = run->id}));
        for (RunRecord task; runs_next(&tasks, &task);) { // the oldest comes last
            if (STATE_BIT(task.state) & RUN_ERRORS) failure = run_record_copy(entry->arena, &task);
            if (task.started && (!started || task.started < started)) started = task.started;
        }
    }
    return ADD_ROW(listing, GRAPH_COLUMNS);
}

// The next run of each started root.
static bool plan_runs(Listing *listing) {
    const Catalog *catalog = &listing->job->catalog;
    Objects tasks = object_list(catalog, ACCOUNT_ID, KIND_TASK, 0);
    FOR_EACH (item, tasks) {
        const Object *task = *item;
        int64_t next = task_next_run(listing->job->firn->tasks, task->id);
        if (!next) continue;
        RunRecord graph = {GRAPH_RUN,
                           .object = task->id,
                           .name = task->name,
                           .origin = BY_SCHEDULE,
                           .scheduled = next,
                           .graph = {.owner = task->owner,
                                     .database = object_ancestor_name(catalog, task, KIND_DATABASE),
                                     .schema = object_ancestor_name(catalog, task, KIND_SCHEMA),
                                     .attempt = 1,
                                     .version = STATE_GET_OR(TaskState, catalog, task->id, graph_version, 1),
                                     .first_scheduled = next}};
        RunRecord run = {TASK_RUN, .object = task->id, .name = task->name, .scheduled = next,
                         .task = {STATE_GET(TaskState, catalog, task->id, body),
                                  STATE_GET(TaskState, catalog, task->id, condition)}};
        TRY(listing_offer_planned(listing, listing->history->kind == GRAPH_RUN ? &graph : &run, &graph));
    }
    return true;
}

static const History TASKS = {TASK_RUN, NAMES_OF(TASK_COLUMNS), add_task, plan_runs};
static const History GRAPHS = {GRAPH_RUN, NAMES_OF(GRAPH_COLUMNS), add_graph, plan_runs};

Rows *task_history(Job *job, const Object *task) {
    return listing_rows((Listing){job, &TASKS, .search.object = task->id});
}

static bool produce_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    int64_t oldest = job->now - 7 * DAY;
    if ((!args[0].null && args[0].n < oldest - MINUTE) || (!args[1].null && args[1].n < oldest))
        return JOB_FAIL(job, NOWHERE,
                        "TASK_HISTORY covers only the last 7 days; SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY has a year");
    if (!args[5].null && args[4].null) return JOB_FAIL(job, NOWHERE, "SCHEMA_NAME needs DATABASE_NAME");
    RunSearch search = {.name = name_argument(job, &args[3]),
                        .start = oldest,
                        .end = job->now + 8 * DAY,
                        .order = LAST_SCHEDULED_FIRST};
    Listing listing = {job,
                       &TASKS,
                       out,
                       search,
                       .planned = true,
                       .database = name_argument(job, &args[4]),
                       .schema = name_argument(job, &args[5]),
                       .context = args[7].null ? NULL : (void *)&args[7]};
    listing_read_errors_only(&listing, &args[6]);
    return listing_read_range(&listing, args) && listing_run(listing);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    RunSearch ended = {.states = RUN_RESULTS | STATE_BIT(RUN_SKIPPED), .start = runs_kept_since(TASK_RUN, job->now)};
    return listing_run((Listing){job, &TASKS, out, ended});
}

static bool produce_current(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    RunSearch search = {
        .name = name_argument(job, &args[1]), .states = STATE_BIT(RUN_EXECUTING), .end = job->now + 8 * DAY};
    Listing listing = {job, &GRAPHS, out, search, USUAL_GRAPHS, .planned = true};
    return listing_read_limit(&listing, &args[0]) && listing_run(listing);
}

static bool produce_complete(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    RunSearch search = {
        .name = name_argument(job, &args[1]), .states = RUN_RESULTS, .completed_since = job->now - HOUR};
    Listing listing = {job, &GRAPHS, out, search, USUAL_GRAPHS};
    listing_read_errors_only(&listing, &args[2]);
    return listing_read_limit(&listing, &args[0]) && listing_run(listing);
}

const char *task_predecessors_json(Job *job, int64_t task) {
    IdList parents = link_targets(&job->catalog, task, LINK_AFTER);
    SCOPED_BUFFER(json);
    buffer_char(&json, '[');
    FOR_EACH (id, parents) {
        const Object *parent = object_get(&job->catalog, *id);
        if (parent && !access_can_see(job, parent)) continue;
        if (json.size > 1) buffer_char(&json, ',');
        json_print_string(&json, text_of(parent ? object_full_name(&job->catalog, parent) : ""));
    }
    buffer_char(&json, ']');
    return text_copy(job->arena, text_in(&json)).data;
}

static bool produce_dependents(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    const Catalog *catalog = &job->catalog;
    const Object *top = args[0].null ? JOB_NULL(job, NOWHERE, "TASK_DEPENDENTS needs a TASK_NAME")
                                     : resolve_text(job, KIND_TASK, args[0].text);
    TRY(top && access_require(job, top, ANY_PRIVILEGE, NOWHERE));
    Graph graph = graph_load(catalog, top, false);
    int *depths =
        NEW_ARRAY(job->arena, int, graph.tasks.count); // 1 for the task itself, and 0 for those not beneath it
    for (int i = 0; i < graph.tasks.count; i++) {
        const Task *task = &graph.tasks.items[i];
        const Object *object = task->object;
        depths[i] = object->id == top->id ? 1 : i == graph.finalizer && depths[0] == 1 ? 2 : 0;
        FOR_EACH (parent, task->parents)
            if (depths[*parent] && (!depths[i] || depths[*parent] < depths[i])) depths[i] = depths[*parent] + 1;
        if (!depths[i] || (depths[i] > 2 && !args[1].null && !args[1].n)) continue;
        if (!access_can_see(job, object)) continue;
        bool readable = may_read_definition(job, object);
        Value row[] = {value_int(object->created),
                       value_string(object->name),
                       value_string(object_ancestor_name(catalog, object, KIND_DATABASE)),
                       value_string(object_ancestor_name(catalog, object, KIND_SCHEMA)),
                       value_string(object_name_of(catalog, object->owner)),
                       value_string(STATE_GET(ObjectState, catalog, object->id, COMMENT)),
                       value_string(STATE_GET(TaskState, catalog, object->id, WAREHOUSE)),
                       value_string(STATE_GET(TaskState, catalog, object->id, SCHEDULE)),
                       value_string(task_predecessors_json(job, object->id)),
                       value_string(task->started ? "started" : "suspended"),
                       value_string(readable ? task->body : NULL),
                       value_string(readable ? task->condition : NULL)};
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static const Function FUNCTIONS[] = {
    {"TASK_HISTORY",
     "SCHEDULED_TIME_RANGE_START:t SCHEDULED_TIME_RANGE_END:t RESULT_LIMIT:i TASK_NAME DATABASE_NAME SCHEMA_NAME "
     "ERROR_ONLY:b ROOT_TASK_ID",
     .columns = NAMES_OF(TASK_COLUMNS), .produce = produce_history},
    {"CURRENT_TASK_GRAPHS", "RESULT_LIMIT:i ROOT_TASK_NAME", .columns = NAMES_OF(GRAPH_COLUMNS),
     .produce = produce_current},
    {"COMPLETE_TASK_GRAPHS", "RESULT_LIMIT:i ROOT_TASK_NAME ERROR_ONLY:b", .columns = NAMES_OF(GRAPH_COLUMNS),
     .produce = produce_complete},
    {"TASK_DEPENDENTS", "TASK_NAME RECURSIVE:b", .produce = produce_dependents,
     .columns = "CREATED_ON:t NAME DATABASE_NAME SCHEMA_NAME OWNER COMMENT WAREHOUSE SCHEDULE PREDECESSORS:a STATE "
                "DEFINITION CONDITION"},
    {"SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY", "", .flags = IS_VIEW, .columns = NAMES_OF(TASK_COLUMNS),
     .produce = produce_usage},
};

IMPURE_FAMILY(TASK_HISTORY_FUNCTIONS, "Table functions", FUNCTIONS);
