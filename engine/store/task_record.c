// Reads and writes the tables `graph_runs` and `task_runs`.
#include "store/task_record.h"

#include "store/db.h"

#define GRAPH_COLUMNS                                                                                                  \
    "g.id, root, owner, g.name, database_name, schema_name, group_id, origin, config, attempt, graph_version,"         \
    " g.state, first_scheduled, g.scheduled, next_scheduled, g.completed"
#define TASK_COLUMNS                                                                                                   \
    "t.id, graph_run, task, t.name, body, condition, size, t.scheduled, started, t.state, query_id,"                   \
    " error_message, return_value, error_code, elapsed, t.completed"
#define SELECT_GRAPHS "SELECT " GRAPH_COLUMNS " FROM graph_runs g "
#define SELECT_TASKS                                                                                                   \
    "SELECT " GRAPH_COLUMNS ", " TASK_COLUMNS " FROM task_runs t JOIN graph_runs g ON g.id = graph_run "

enum { TASK_AT = 16 }; // after the graph's columns

static GraphRecord read_graph(const DbQuery *query) {
    return (GraphRecord){.id = db_int(query, 0),
                         .root = db_int(query, 1),
                         .owner = db_int(query, 2),
                         .name = db_string(query, 3),
                         .database = db_string(query, 4),
                         .schema = db_string(query, 5),
                         .group = db_string(query, 6),
                         .origin = db_string(query, 7),
                         .config = db_string(query, 8),
                         .attempt = db_int(query, 9),
                         .version = db_int(query, 10),
                         .state = run_state_parse(db_string(query, 11)),
                         .first_scheduled = db_int(query, 12),
                         .scheduled = db_int(query, 13),
                         .next_scheduled = db_int(query, 14),
                         .completed = db_int(query, 15)};
}

static TaskRecord read_task(const DbQuery *query) {
    return (TaskRecord){.id = db_int(query, TASK_AT),
                        .graph_run = db_int(query, TASK_AT + 1),
                        .task = db_int(query, TASK_AT + 2),
                        .name = db_string(query, TASK_AT + 3),
                        .body = db_string(query, TASK_AT + 4),
                        .condition = db_string(query, TASK_AT + 5),
                        .size = db_string(query, TASK_AT + 6),
                        .scheduled = db_int(query, TASK_AT + 7),
                        .started = db_int(query, TASK_AT + 8),
                        .state = run_state_parse(db_string(query, TASK_AT + 9)),
                        .query_id = db_string(query, TASK_AT + 10),
                        .error_message = db_string(query, TASK_AT + 11),
                        .return_value = db_string(query, TASK_AT + 12),
                        .error_code = db_int(query, TASK_AT + 13),
                        .elapsed = db_int(query, TASK_AT + 14),
                        .completed = db_int(query, TASK_AT + 15)};
}

// The transaction that gave a record its id may have been rolled back, and the id given to another.
int64_t graph_record_start(const Catalog *catalog, const GraphRecord *graph) {
    Db *db = catalog->db;
    if (graph->id &&
        DB_RUN(db, "SELECT 1 FROM graph_runs WHERE id = ? AND group_id = ?", INT(graph->id), STR(graph->group)))
        return graph->id;
    DB_RUN(db, "INSERT INTO graph_runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'EXECUTING', ?, ?, ?, 0)",
           INT(graph->root), STR(graph->name), STR(graph->database), STR(graph->schema), INT(graph->owner),
           STR(graph->group), INT(graph->attempt), STR(graph->origin), INT(graph->version), STR(graph->config),
           INT(graph->first_scheduled), INT(graph->scheduled), INT(graph->next_scheduled));
    return sqlite3_last_insert_rowid(db->handle);
}

int64_t task_record_save(const Catalog *catalog, const TaskRecord *task) {
    Db *db = catalog->db;
    int64_t id = task->id;
    if (!id || !DB_RUN(db, "SELECT 1 FROM task_runs WHERE id = ? AND graph_run = ? AND task = ?", INT(id),
                       INT(task->graph_run), INT(task->task))) {
        DB_RUN(db,
               "INSERT INTO task_runs(graph_run, task, name, body, condition, size, scheduled, started)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               INT(task->graph_run), INT(task->task), STR(task->name), STR(task->body), STR(task->condition),
               STR(task->size), INT(task->scheduled), INT(task->started));
        id = sqlite3_last_insert_rowid(db->handle);
    }
    DB_RUN(db,
           "UPDATE task_runs SET state = ?, query_id = ifnull(?, query_id), error_code = ?, error_message = ?, "
           "return_value = ?, elapsed = ?, completed = ? WHERE id = ?",
           STR(RUN_STATES[task->state]), STR(task->query_id), INT(task->error_code), STR(task->error_message),
           STR(task->return_value), INT(task->elapsed), INT(task->completed), INT(id));
    return id;
}

void graph_record_end(const Catalog *catalog, int64_t id, RunState state, int64_t now) {
    DB_RUN(catalog->db, "UPDATE graph_runs SET state = ?, completed = ? WHERE id = ?", STR(RUN_STATES[state]), INT(now),
           INT(id));
}

void graph_record_auto_suspend(const Catalog *catalog, int64_t id) {
    DB_RUN(catalog->db, "UPDATE task_runs SET state = ? WHERE graph_run = ? AND state = 'FAILED'",
           STR(RUN_STATES[RUN_AUTO_SUSPENDED]), INT(id));
}

static GraphRecord find_graph(const Catalog *catalog, const char *sql, int64_t key) {
    SCOPED_QUERY(query, catalog->db, sql, INT(key));
    if (!db_next(&query)) return (GraphRecord){0};
    GraphRecord graph = read_graph(&query);
    const char **texts[] = {&graph.name, &graph.database, &graph.schema, &graph.group, &graph.origin, &graph.config};
    for (int i = 0; i < COUNT_OF(texts); i++) *texts[i] = arena_text(catalog->arena, *texts[i]);
    return graph;
}

GraphRecord graph_record_get(const Catalog *catalog, int64_t id) {
    return find_graph(catalog, SELECT_GRAPHS "WHERE id = ?", id);
}

GraphRecord graph_record_last(const Catalog *catalog, int64_t root, LastRun which) {
    static const char *const queries[] = {
        [LAST_STARTED] = SELECT_GRAPHS "WHERE root = ? ORDER BY id DESC LIMIT 1",
        [LAST_ENDED] =
            SELECT_GRAPHS "WHERE root = ? AND state NOT IN ('SKIPPED', 'EXECUTING') ORDER BY id DESC LIMIT 1",
        [LAST_SUCCEEDED] = SELECT_GRAPHS
        "INDEXED BY graph_runs_succeeded WHERE root = ? AND state = 'SUCCEEDED' ORDER BY id DESC LIMIT 1",
    };
    return find_graph(catalog, queries[which], root);
}

TaskRecord graph_record_first_failure(const Catalog *catalog, int64_t id) {
    SCOPED_QUERY(query, catalog->db,
                 "SELECT name, error_code, error_message FROM task_runs"
                 " WHERE graph_run = ? AND state NOT IN ('SUCCEEDED', 'SKIPPED', 'EXECUTING') ORDER BY id LIMIT 1",
                 INT(id));
    if (!db_next(&query)) return (TaskRecord){0};
    return (TaskRecord){.name = db_text(&query, 0, catalog->arena),
                        .error_code = db_int(&query, 1),
                        .error_message = db_text(&query, 2, catalog->arena)};
}

int64_t graph_record_started(const Catalog *catalog, int64_t id) {
    return DB_RUN(catalog->db, "SELECT min(nullif(started, 0)) FROM task_runs WHERE graph_run = ?", INT(id));
}

// A run that waited for a warehouse may have been recorded after later ones, so the newest row alone does not tell.
int64_t graph_record_last_scheduled(const Catalog *catalog, int64_t root) {
    return DB_RUN(catalog->db,
                  "SELECT max(scheduled) FROM (SELECT scheduled FROM graph_runs"
                  " WHERE root = ? AND origin = 'SCHEDULE' ORDER BY id DESC LIMIT 1000)",
                  INT(root));
}

#define GRAPH_FILTER " AND ifnull(name = ?1 COLLATE nocase, 1) AND (NOT ?2 OR state <> 'SUCCEEDED') ORDER BY id DESC"

RecordCursor graph_records_running(const Catalog *catalog, const TaskFilter *filter) {
    return OPEN_RECORDS(catalog, SELECT_GRAPHS "WHERE completed = 0" GRAPH_FILTER, STR(filter->name),
                        INT(filter->errors_only));
}

RecordCursor graph_records_completed(const Catalog *catalog, const TaskFilter *filter, int64_t since) {
    return OPEN_RECORDS(catalog, SELECT_GRAPHS "WHERE completed >= ?3 AND state <> 'SKIPPED'" GRAPH_FILTER,
                        STR(filter->name), INT(filter->errors_only), INT(since));
}

IdList graph_records_unfinished(const Catalog *catalog, IdList *roots) {
    IdList ids = {0};
    SCOPED_QUERY(query, catalog->db, "SELECT id, root FROM graph_runs WHERE completed = 0 ORDER BY id");
    while (db_next(&query)) {
        PUSH(catalog->arena, ids, db_int(&query, 0));
        PUSH(catalog->arena, *roots, db_int(&query, 1));
    }
    return ids;
}

bool graph_record_next(RecordCursor *cursor, GraphRecord *graph) {
    if (!db_next(&cursor->query)) return false;
    *graph = read_graph(&cursor->query);
    return true;
}

RecordCursor task_records_search(const Catalog *catalog, const TaskFilter *filter) {
    return OPEN_RECORDS(catalog,
                        SELECT_TASKS "WHERE t.scheduled BETWEEN ?1 AND ?2 AND ifnull(t.name = ?3 COLLATE nocase, 1)"
                                     " AND ifnull(database_name = ?4, 1) AND ifnull(schema_name = ?5, 1)"
                                     " AND (NOT ?6 OR t.state LIKE 'FAILED%' OR t.state = 'CANCELLED')"
                                     " ORDER BY t.scheduled DESC, t.id DESC",
                        INT(filter->start), INT(filter->end), STR(filter->name), STR(filter->database),
                        STR(filter->schema), INT(filter->errors_only));
}

RecordCursor task_records_completed(const Catalog *catalog, int64_t scheduled_since) {
    return OPEN_RECORDS(catalog, SELECT_TASKS "WHERE t.completed AND t.scheduled >= ? ORDER BY t.id DESC",
                        INT(scheduled_since));
}

RecordCursor task_records_of_task(const Catalog *catalog, int64_t task) {
    return OPEN_RECORDS(catalog, SELECT_TASKS "WHERE task = ? ORDER BY t.id DESC", INT(task));
}

RecordCursor task_records_of_group(const Catalog *catalog, int64_t root, const char *group) {
    return OPEN_RECORDS(catalog,
                        "SELECT " GRAPH_COLUMNS ", " TASK_COLUMNS
                        " FROM graph_runs g CROSS JOIN task_runs t ON graph_run = +g.id"
                        " WHERE root = ? AND group_id = ? ORDER BY t.id",
                        INT(root), STR(group));
}

bool task_record_next(RecordCursor *cursor, TaskRecord *task, GraphRecord *graph) {
    if (!db_next(&cursor->query)) return false;
    *task = read_task(&cursor->query);
    if (graph) *graph = read_graph(&cursor->query);
    return true;
}
