// TASK_HISTORY and the other table functions about tasks.
#include "base/credential.h"
#include "session/resolve.h"
#include "sql/bind/disclosure.h"
#include "syntax/redact.h"
#include "task/define.h"
#include "task/run.h"
#include "task/runner.h"
#include "value/json.h"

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

// Each query gives the columns, then the root, the task and the owner. Zero stands for NULL in a number.
#define SELECT_RUNS                                                                                                    \
    "SELECT query_id, t.name, database_name, schema_name, body, condition, t.state, error_code, error_message, "       \
    "t.scheduled, started, next_scheduled, t.completed,"                                                               \
    " NULL, graph_version, first_scheduled / 1000000, return_value, origin, attempt, config, group_id, size, root, "   \
    "task, owner FROM task_runs t JOIN graph_runs g ON g.id = graph_run "
#define SELECT_GRAPHS                                                                                                  \
    "SELECT g.name, database_name, schema_name, g.state, origin, e.name, e.error_code, e.error_message, g.scheduled,"  \
    " (SELECT min(nullif(started, 0)) FROM task_runs WHERE graph_run = +g.id), next_scheduled, g.completed, NULL, "    \
    "graph_version, first_scheduled / 1000000,"                                                                        \
    " attempt, config, group_id, root, root, owner FROM graph_runs g"                                                  \
    " LEFT JOIN task_runs e ON e.id = (SELECT min(id) FROM task_runs WHERE graph_run = +g.id AND state NOT IN "        \
    "('SUCCEEDED', 'SKIPPED', 'EXECUTING')) "

enum { MOST_COLUMNS = 24, USUAL_GRAPHS = 1000 };

typedef struct {
    int64_t start, end, limit;
    const char *name, *database, *schema, *root_id;
    bool errors_only;
} Filter;

static void hide_secrets(Job *job, const Object *task, Fields fields, Value *row) {
    for (int i = 0; i < fields.count; i++) {
        if (row[i].null) continue;
        if (word_in("ERROR_MESSAGE FIRST_ERROR_MESSAGE", fields.items[i].name))
            row[i] = value_string(run_error_shown(job, task, row[i].text.data));
        else if (word_in("QUERY_TEXT CONDITION_TEXT", fields.items[i].name))
            row[i] = value_text(sql_redact(job->arena, row[i].text));
        else if (same(fields.items[i].name, "CONFIG") && text_has_credential(row[i].text))
            row[i] = NULL_VALUE;
    }
}

static int field_index(const Rows *rows, const char *name) {
    for (int i = 0; i < rows->fields.count; i++)
        if (same(rows->fields.items[i].name, name)) return i;
    return -1;
}

static bool copy_runs(Job *job, DbQuery *query, const Filter *filter, Rows *out) {
    int count = out->fields.count, root_id = field_index(out, "ROOT_TASK_ID");
    while (out->count < filter->limit && db_next(query)) {
        SCOPED_ARENA(arena);
        Value row[MOST_COLUMNS];
        for (int i = 0; i < count; i++)
            row[i] = out->fields.items[i].type.kind == TYPE_VARCHAR ? value_string(db_text(query, i, &arena))
                                                                    : value_time(db_int(query, i));
        const char *uuid = task_uuid(&arena, &(Object){.id = db_int(query, count)});
        row[root_id] = value_string(uuid);
        // The task may be gone by now.
        const Object task = {.id = db_int(query, count + 1), .kind = KIND_TASK, .owner = db_int(query, count + 2)};
        if ((filter->root_id && !same(filter->root_id, uuid)) || !may_monitor(job, &task)) continue;
        hide_secrets(job, &task, out->fields, row);
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static bool matches(const char *wanted, const char *name) {
    return !wanted || (name && strcasecmp(wanted, name) == 0);
}

static void set_field(const Rows *rows, Value *row, const char *name, Value value) {
    if (field_index(rows, name) >= 0) row[field_index(rows, name)] = value;
}

// The next run of each started root.
static bool add_scheduled(Job *job, const Filter *filter, Rows *out) {
    const Catalog *catalog = &job->catalog;
    Objects tasks = filter->errors_only ? (Objects){0} : object_list(catalog, ACCOUNT_ID, KIND_TASK, 0);
    FOR_EACH (item, tasks) {
        const Object *task = *item;
        int64_t next = task_next_run(job->firn->tasks, task->id);
        if (!next || next < filter->start || next > filter->end || out->count >= filter->limit ||
            !matches(filter->name, task->name))
            continue;
        const char *database = object_ancestor_name(catalog, task, KIND_DATABASE),
                   *schema = object_ancestor_name(catalog, task, KIND_SCHEMA), *uuid = task_uuid(job->arena, task);
        if (!matches(filter->database, database) || !matches(filter->schema, schema) ||
            !matches(filter->root_id, uuid) || !may_monitor(job, task))
            continue;
        const char *texts[][2] = {{"NAME", task->name},
                                  {"ROOT_TASK_NAME", task->name},
                                  {"DATABASE_NAME", database},
                                  {"SCHEMA_NAME", schema},
                                  {"STATE", "SCHEDULED"},
                                  {"QUERY_TEXT", STATE_GET(TaskState, catalog, task->id, body)},
                                  {"CONDITION_TEXT", STATE_GET(TaskState, catalog, task->id, condition)},
                                  {"ROOT_TASK_ID", uuid},
                                  {"SCHEDULED_FROM", "SCHEDULE"}};
        Value row[MOST_COLUMNS];
        for (int i = 0; i < MOST_COLUMNS; i++) row[i] = NULL_VALUE;
        for (int i = 0; i < COUNT_OF(texts); i++) set_field(out, row, texts[i][0], value_string(texts[i][1]));
        set_field(out, row, "SCHEDULED_TIME", value_int(next));
        set_field(out, row, "RUN_ID", value_int(next / MILLISECOND));
        set_field(out, row, "ATTEMPT_NUMBER", value_int(1));
        set_field(out, row, "GRAPH_VERSION", value_int(STATE_GET_OR(TaskState, catalog, task->id, graph_version, 1)));
        hide_secrets(job, task, out->fields, row);
        TRY(rows_add(out, row, job->error));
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

static bool add_runs(Job *job, const Filter *f, Rows *out) {
    SCOPED_QUERY(query, job->catalog.db,
                 SELECT_RUNS "WHERE t.scheduled BETWEEN ?1 AND ?2 AND ifnull(t.name = ?3 COLLATE nocase, 1) AND "
                             "ifnull(database_name = ?4, 1)"
                             " AND ifnull(schema_name = ?5, 1) AND (NOT ?6 OR t.state LIKE 'FAILED%' OR t.state = "
                             "'CANCELLED') ORDER BY t.scheduled DESC, t.id DESC",
                 INT(f->start), INT(f->end), STR(f->name), STR(f->database), STR(f->schema), INT(f->errors_only));
    return copy_runs(job, &query, f, out);
}

static bool produce_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    int64_t oldest = job->now - 7 * DAY;
    if ((!args[0].null && args[0].n < oldest - MINUTE) || (!args[1].null && args[1].n < oldest))
        return JOB_FAIL(job, NOWHERE,
                        "TASK_HISTORY covers only the last 7 days; SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY has a year");
    if (!args[5].null && args[4].null) return JOB_FAIL(job, NOWHERE, "SCHEMA_NAME needs DATABASE_NAME");
    Filter filter = {args[0].null ? oldest : (int64_t)MIN(args[0].n, NEVER),
                     args[1].null ? job->now + 8 * DAY : (int64_t)MIN(args[1].n, NEVER),
                     0,
                     name_argument(job, args[3]),
                     name_argument(job, args[4]),
                     name_argument(job, args[5]),
                     args[7].null ? NULL : text_copy(job->arena, args[7].text).data,
                     !args[6].null && args[6].n};
    return read_result_limit(job, &args[2], USUAL_RESULTS, &filter.limit) && add_scheduled(job, &filter, out) &&
           add_runs(job, &filter, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source, (void)args;
    SCOPED_QUERY(query, job->catalog.db, SELECT_RUNS "WHERE t.completed AND t.scheduled >= ? ORDER BY t.id DESC",
                 INT(job->now - 365 * DAY));
    return copy_runs(job, &query, &(Filter){.limit = INT64_MAX}, out);
}

static bool add_graphs(Job *job, const Value *args, bool complete, Rows *out) {
    Filter filter = {.end = job->now + 8 * DAY,
                     .name = name_argument(job, args[1]),
                     .errors_only = complete && !args[2].null && args[2].n};
    TRY(read_result_limit(job, &args[0], USUAL_GRAPHS, &filter.limit) &&
        (complete || add_scheduled(job, &filter, out)));
    SCOPED_QUERY(query, job->catalog.db,
                 SELECT_GRAPHS "WHERE iif(?1, g.completed >= ?2 AND g.state <> 'SKIPPED', g.completed = 0) AND "
                               "ifnull(g.name = ?3 COLLATE nocase, 1)"
                               " AND (NOT ?4 OR g.state <> 'SUCCEEDED') ORDER BY g.id DESC",
                 INT(complete), INT(job->now - HOUR), STR(filter.name), INT(filter.errors_only));
    return copy_runs(job, &query, &filter, out);
}

static bool produce_current(Job *job, const RowSource *source, const Value *args, Rows *out) {
    return (void)source, add_graphs(job, args, false, out);
}

static bool produce_complete(Job *job, const RowSource *source, const Value *args, Rows *out) {
    return (void)source, add_graphs(job, args, true, out);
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
    SCOPED_QUERY(query, job->catalog.db, SELECT_RUNS "WHERE task = ? ORDER BY t.id DESC", INT(task->id));
    if (copy_runs(job, &query, &(Filter){.limit = INT64_MAX}, rows)) return rows;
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
