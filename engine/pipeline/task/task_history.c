// TASK_HISTORY and the other table functions about tasks.
#include "base/credential.h"
#include "base/syntax/redact.h"
#include "base/value/json.h"
#include "pipeline/task/define.h"
#include "pipeline/task/run.h"
#include "pipeline/task/runner.h"
#include "session/resolve.h"
#include "sql/bind/disclosure.h"

#define HISTORY_COLUMNS                                                                                                \
    "QUERY_ID NAME DATABASE_NAME SCHEMA_NAME QUERY_TEXT CONDITION_TEXT STATE ERROR_CODE:i ERROR_MESSAGE "              \
    "SCHEDULED_TIME:t QUERY_START_TIME:t "                                                                             \
    "NEXT_SCHEDULED_TIME:t COMPLETED_TIME:t ROOT_TASK_ID GRAPH_VERSION:i RUN_ID:i RETURN_VALUE SCHEDULED_FROM "        \
    "ATTEMPT_NUMBER:i CONFIG GRAPH_RUN_GROUP_ID WAREHOUSE_SIZE"
#define GRAPH_COLUMNS                                                                                                  \
    "ROOT_TASK_NAME DATABASE_NAME SCHEMA_NAME STATE SCHEDULED_FROM FIRST_ERROR_TASK_NAME FIRST_ERROR_CODE:i "          \
    "FIRST_ERROR_MESSAGE SCHEDULED_TIME:t "                                                                            \
    "QUERY_START_TIME:t NEXT_SCHEDULED_TIME:t COMPLETED_TIME:t ROOT_TASK_ID GRAPH_VERSION:i RUN_ID:i "                 \
    "ATTEMPT_NUMBER:i CONFIG GRAPH_RUN_GROUP_ID"

enum { USUAL_GRAPHS = 1000 };

typedef struct {
    TaskFilter stored;
    const char *root_id; // NULL for any
    int64_t limit;
} Filter;

// The task may be gone by now.
static Object recorded_task(const GraphRecord *graph, int64_t id) {
    return (Object){.id = id, .kind = KIND_TASK, .owner = graph->owner};
}

static Value root_uuid(Arena *arena, const GraphRecord *graph) {
    return value_string(task_uuid(arena, &(Object){.id = graph->root}));
}

static Value shown_config(const char *config) {
    return config && text_has_credential(text_of(config)) ? NULL_VALUE : value_string(config);
}

static Value shown_sql(Arena *arena, const char *sql) {
    return sql ? value_text(sql_redact(arena, text_of(sql))) : NULL_VALUE;
}

static bool add_task(Job *job, const Object *task, const TaskRecord *run, const GraphRecord *graph, Rows *out) {
    SCOPED_ARENA(arena);
    Value row[] = {value_string(run->query_id),
                   value_string(run->name),
                   value_string(graph->database),
                   value_string(graph->schema),
                   shown_sql(&arena, run->body),
                   shown_sql(&arena, run->condition),
                   value_string(RUN_STATES[run->state]),
                   run->error_code ? value_int(run->error_code) : NULL_VALUE,
                   value_string(run_error_shown(job, task, run->error_message)),
                   value_time(run->scheduled),
                   value_time(run->started),
                   value_time(graph->next_scheduled),
                   value_time(run->completed),
                   root_uuid(&arena, graph),
                   value_int(graph->version),
                   value_time(graph->first_scheduled / MILLISECOND),
                   value_string(run->return_value),
                   value_string(graph->origin),
                   value_int(graph->attempt),
                   shown_config(graph->config),
                   value_string(graph->group),
                   value_string(run->size)};
    assert(COUNT_OF(row) == out->fields.count);
    return rows_add(out, row, job->error);
}

static bool add_graph(Job *job, const Object *root, const GraphRecord *graph, Rows *out) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){job->catalog.db, &arena, NULL};
    TaskRecord failure = graph_record_first_failure(catalog, graph->id);
    Value row[] = {value_string(graph->name),
                   value_string(graph->database),
                   value_string(graph->schema),
                   value_string(RUN_STATES[graph->state]),
                   value_string(graph->origin),
                   value_string(failure.name),
                   failure.error_code ? value_int(failure.error_code) : NULL_VALUE,
                   value_string(run_error_shown(job, root, failure.error_message)),
                   value_time(graph->scheduled),
                   value_time(graph_record_started(catalog, graph->id)),
                   value_time(graph->next_scheduled),
                   value_time(graph->completed),
                   root_uuid(&arena, graph),
                   value_int(graph->version),
                   value_time(graph->first_scheduled / MILLISECOND),
                   value_int(graph->attempt),
                   shown_config(graph->config),
                   value_string(graph->group)};
    assert(COUNT_OF(row) == out->fields.count);
    return rows_add(out, row, job->error);
}

static bool add_tasks(Job *job, RecordCursor *runs, const Filter *filter, Rows *out) {
    TaskRecord run;
    GraphRecord graph;
    while (out->count < filter->limit && task_record_next(runs, &run, &graph)) {
        SCOPED_ARENA(arena);
        if (filter->root_id && !same(filter->root_id, task_uuid(&arena, &(Object){.id = graph.root}))) continue;
        Object task = recorded_task(&graph, run.task);
        if (may_monitor(job, &task)) TRY(add_task(job, &task, &run, &graph, out));
    }
    return true;
}

static bool add_graphs(Job *job, RecordCursor *runs, int64_t limit, Rows *out) {
    for (GraphRecord graph; out->count < limit && graph_record_next(runs, &graph);) {
        Object root = recorded_task(&graph, graph.root);
        if (may_monitor(job, &root)) TRY(add_graph(job, &root, &graph, out));
    }
    return true;
}

static bool matches(const char *wanted, const char *name) {
    return !wanted || (name && strcasecmp(wanted, name) == 0);
}

// The next run of each started root, as a row for its graph or for the task.
static bool add_scheduled(Job *job, const Filter *filter, bool as_graph, Rows *out) {
    const Catalog *catalog = &job->catalog;
    const TaskFilter *wanted = &filter->stored;
    Objects tasks = wanted->errors_only ? (Objects){0} : object_list(catalog, ACCOUNT_ID, KIND_TASK, 0);
    FOR_EACH (item, tasks) {
        const Object *task = *item;
        int64_t next = task_next_run(job->firn->tasks, task->id);
        if (!next || next < wanted->start || next > wanted->end || out->count >= filter->limit ||
            !matches(wanted->name, task->name))
            continue;
        GraphRecord graph = {.root = task->id,
                             .name = task->name,
                             .database = object_ancestor_name(catalog, task, KIND_DATABASE),
                             .schema = object_ancestor_name(catalog, task, KIND_SCHEMA),
                             .origin = "SCHEDULE",
                             .attempt = 1,
                             .version = STATE_GET_OR(TaskState, catalog, task->id, graph_version, 1),
                             .first_scheduled = next,
                             .scheduled = next};
        if (!matches(wanted->database, graph.database) || !matches(wanted->schema, graph.schema) ||
            !matches(filter->root_id, task_uuid(job->arena, task)) || !may_monitor(job, task))
            continue;
        TaskRecord run = {.name = task->name,
                          .body = STATE_GET(TaskState, catalog, task->id, body),
                          .condition = STATE_GET(TaskState, catalog, task->id, condition),
                          .scheduled = next};
        TRY(as_graph ? add_graph(job, task, &graph, out) : add_task(job, task, &run, &graph, out));
    }
    return true;
}

static const char *name_argument(Job *job, Value value) {
    Name name;
    if (value.null) return NULL;
    return parse_only_name(job->arena, value.text, &name, &(Error){0}) && name.parts.count == 1
               ? name_last(name)
               : text_copy(job->arena, value.text).data;
}

static bool produce_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    int64_t oldest = job->now - 7 * DAY;
    if ((!args[0].null && args[0].n < oldest - MINUTE) || (!args[1].null && args[1].n < oldest))
        return JOB_FAIL(job, NOWHERE,
                        "TASK_HISTORY covers only the last 7 days; SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY has a year");
    if (!args[5].null && args[4].null) return JOB_FAIL(job, NOWHERE, "SCHEMA_NAME needs DATABASE_NAME");
    Filter filter = {.stored = {.start = time_or(&args[0], oldest),
                                .end = time_or(&args[1], job->now + 8 * DAY),
                                .name = name_argument(job, args[3]),
                                .database = name_argument(job, args[4]),
                                .schema = name_argument(job, args[5]),
                                .errors_only = !args[6].null && args[6].n},
                     .root_id = args[7].null ? NULL : text_copy(job->arena, args[7].text).data};
    TRY(read_result_limit(job, &args[2], USUAL_RESULTS, &filter.limit) && add_scheduled(job, &filter, false, out));
    SCOPED_RECORDS(runs, task_records_search(&job->catalog, &filter.stored));
    return add_tasks(job, &runs, &filter, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    SCOPED_RECORDS(runs, task_records_completed(&job->catalog, runs_kept_since(TASK_RUNS, job->now)));
    return add_tasks(job, &runs, &(Filter){.limit = INT64_MAX}, out);
}

static bool produce_current(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    Filter filter = {.stored = {.end = job->now + 8 * DAY, .name = name_argument(job, args[1])}};
    TRY(read_result_limit(job, &args[0], USUAL_GRAPHS, &filter.limit) && add_scheduled(job, &filter, true, out));
    SCOPED_RECORDS(runs, graph_records_running(&job->catalog, &filter.stored));
    return add_graphs(job, &runs, filter.limit, out);
}

static bool produce_complete(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    TaskFilter filter = {.name = name_argument(job, args[1]), .errors_only = !args[2].null && args[2].n};
    int64_t limit;
    TRY(read_result_limit(job, &args[0], USUAL_GRAPHS, &limit));
    SCOPED_RECORDS(runs, graph_records_completed(&job->catalog, &filter, job->now - HOUR));
    return add_graphs(job, &runs, limit, out);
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

Rows *task_history(Job *job, const Object *task) {
    Rows *rows = job_rows(job, fields_parse(job->arena, HISTORY_COLUMNS));
    SCOPED_RECORDS(runs, task_records_of_task(&job->catalog, task->id));
    if (add_tasks(job, &runs, &(Filter){.limit = INT64_MAX}, rows)) return rows;
    rows_release(rows);
    return NULL;
}

static const Function FUNCTIONS[] = {
    {"TASK_HISTORY",
     "SCHEDULED_TIME_RANGE_START:t SCHEDULED_TIME_RANGE_END:t RESULT_LIMIT:i TASK_NAME DATABASE_NAME SCHEMA_NAME "
     "ERROR_ONLY:b ROOT_TASK_ID",
     .columns = HISTORY_COLUMNS, .produce = produce_history},
    {"CURRENT_TASK_GRAPHS", "RESULT_LIMIT:i ROOT_TASK_NAME", .columns = GRAPH_COLUMNS, .produce = produce_current},
    {"COMPLETE_TASK_GRAPHS", "RESULT_LIMIT:i ROOT_TASK_NAME ERROR_ONLY:b", .columns = GRAPH_COLUMNS,
     .produce = produce_complete},
    {"TASK_DEPENDENTS", "TASK_NAME RECURSIVE:b", .produce = produce_dependents,
     .columns = "CREATED_ON:t NAME DATABASE_NAME SCHEMA_NAME OWNER COMMENT WAREHOUSE SCHEDULE PREDECESSORS:a STATE "
                "DEFINITION CONDITION"},
    {"SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY", "", .flags = IS_VIEW, .columns = HISTORY_COLUMNS,
     .produce = produce_usage},
};

IMPURE_FAMILY(TASK_HISTORY_FUNCTIONS, "Table functions", FUNCTIONS);
