// Collects what procedures log, and stores it in event tables.
#include "pipeline/event/event.h"

#include "base/scheduler.h"
#include "base/value/json.h"
#include "session/option.h"
#include "session/resolve.h"
#include "session/system_job.h"
#include "store/editor.h"

struct Events {
    Mutex mutex;
    Map waiting; // by the id of an event table
};

typedef struct {
    int64_t table;
    Rows *rows;
} Pending;

Events *events_new(void) {
    Events *events = memory_alloc(sizeof *events);
    mutex_init(&events->mutex, LOCK_EVENTS);
    return events;
}

static void pending_free(void *pending) {
    rows_release(((Pending *)pending)->rows);
    free(pending);
}

void events_free(Events *events) {
    map_free_with(&events->waiting, pending_free);
    free(events);
}

Columns event_columns(Arena *arena) {
    static const struct {
        const char *name;
        TypeKind type;
    } all[] = {{"TIMESTAMP", TYPE_TIMESTAMP_NTZ},
               {"START_TIMESTAMP", TYPE_TIMESTAMP_NTZ},
               {"OBSERVED_TIMESTAMP", TYPE_TIMESTAMP_NTZ},
               {"TRACE", TYPE_OBJECT},
               {"RESOURCE", TYPE_OBJECT},
               {"RESOURCE_ATTRIBUTES", TYPE_OBJECT},
               {"SCOPE", TYPE_OBJECT},
               {"SCOPE_ATTRIBUTES", TYPE_OBJECT},
               {"RECORD_TYPE", TYPE_VARCHAR},
               {"RECORD", TYPE_OBJECT},
               {"RECORD_ATTRIBUTES", TYPE_OBJECT},
               {"VALUE", TYPE_VARIANT},
               {"EXEMPLARS", TYPE_ARRAY}};
    Columns columns = {0};
    for (int i = 0; i < COUNT_OF(all); i++)
        PUSH(arena, columns, (Column){.name = all[i].name, .type = type_of(all[i].type)});
    return columns;
}

bool event_table_settle(Job *job, const Object *holder) {
    const char *name = STATE_GET(ObjectState, &job->catalog, holder->id, EVENT_TABLE);
    if (!name || word_in("NONE", name)) return true;
    const Object *table = resolve_text(job, KIND_TABLE, text_of(name));
    TRY(table && access_require(job, table, "OWNERSHIP", NOWHERE));
    STATE_SET(ObjectState, &job->catalog, holder->id, EVENT_TABLE, object_full_name(&job->catalog, table));
    return table_subtype(&job->catalog, table) == TABLE_EVENT ||
           JOB_FAIL(job, NOWHERE, "%s is not an event table", table->name);
}

static const Object *find_table(Job *job, const Object *source) {
    static const ObjectKind levels[] = {KIND_DATABASE, KIND_SCHEMA, KIND_TABLE};
    const char *text = STATE_OPTION(ObjectState, &job->catalog, source, EVENT_TABLE);
    const Object *object = &(Object){.id = ACCOUNT_ID};
    Name name;
    if (!text || !parse_only_name(job->arena, text_of(text), &name, &(Error){0}) ||
        name.parts.count != COUNT_OF(levels))
        return NULL;
    for (int i = 0; i < COUNT_OF(levels); i++) {
        object = object_find(&job->catalog, object->id, levels[i], name.parts.items[i], 0);
        if (!object) return NULL;
    }
    return table_subtype(&job->catalog, object) == TABLE_EVENT ? object : NULL;
}

// Where the session and the procedure each have a level, the one that keeps more counts.
static bool is_kept(Job *job, const Object *source, int level) {
    const char *own = map_get(&job->session->parameters, text_of("LOG_LEVEL")),
               *inherited = property_inherited(&job->catalog, source, "LOG_LEVEL");
    if (own && source->kind == KIND_ACCOUNT) inherited = NULL;
    return (own && level >= word_index(LOG_LEVELS, text_of(own))) ||
           (inherited && level >= word_index(LOG_LEVELS, text_of(inherited)));
}

// Names and values by turns, the names in order.
static Value object_of(Arena *arena, const char *const *pairs, int count) {
    SCOPED_BUFFER(out);
    for (int i = 0; i < count; i += 2) {
        if (!pairs[i + 1]) continue;
        buffer_printf(&out, "%c\"%s\":", out.size ? ',' : '{', pairs[i]);
        json_print_string(&out, text_of(pairs[i + 1]));
    }
    return out.size ? value_string(arena_printf(arena, "%s}", buffer_string(&out))) : NULL_VALUE;
}
#define OBJECT_OF(arena, ...) object_of(arena, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static void on_due(void *firn, int64_t id, int64_t due);

static bool enqueue(Job *job, const Object *table, const Value *row) {
    Events *events = job->firn->events;
    LOCKED(&events->mutex);
    Pending **pending = (Pending **)map_slot(&events->waiting, KEY_OF(table->id));
    if (!*pending) {
        *pending = memory_alloc(sizeof **pending);
        **pending = (Pending){table->id,
                              job_rows(job, table_fields(job->arena, &(Table){.columns = event_columns(job->arena)}))};
        scheduler_set(job->firn->scheduler, (TimerKey){on_due, 0}, 0);
    }
    job->session->has_events = true;
    return rows_add((*pending)->rows, row, job->error);
}

static bool log_json(Job *job, Text level, Text json, Text scope) {
    const Catalog *catalog = &job->catalog;
    Arena *arena = job->arena;
    int index = word_index("TRACE DEBUG INFO WARN ERROR FATAL", level);
    if (index < 0)
        return JOB_FAIL(job, NOWHERE, "the log level '%s' is not one of TRACE, DEBUG, INFO, WARN, ERROR and FATAL",
                        EXCERPT(level));
    const Object *routine = object_get(catalog, job->session->routine),
                 *source = routine ? routine : object_get(catalog, ACCOUNT_ID);
    const Object *table =
        source && is_kept(job, source, index) && !job->firn->read_only ? find_table(job, source) : NULL;
    if (!table) return true;
    const char *name = routine ? object_bare_name(arena, routine) : NULL;
    Value attributes = OBJECT_OF(arena, "db.user", job->session->user, "snow.database.name",
                                 object_ancestor_name(catalog, routine, KIND_DATABASE), "snow.executable.name", name,
                                 "snow.executable.type", routine ? "PROCEDURE" : "QUERY", "snow.schema.name",
                                 object_ancestor_name(catalog, routine, KIND_SCHEMA), "snow.session.role.primary.name",
                                 object_name_of(catalog, job->current.role));
    return enqueue(job, table,
                   (Value[]){value_int(clock_now(&job->firn->clock)), NULL_VALUE,
                             value_int(clock_now(&job->firn->clock)), NULL_VALUE, NULL_VALUE, attributes,
                             OBJECT_OF(arena, "name", scope.size ? text_copy(arena, scope).data : name), NULL_VALUE,
                             value_string("LOG"), OBJECT_OF(arena, "severity_text", text_upper_ascii(arena, level)),
                             NULL_VALUE, value_text(json), NULL_VALUE});
}

bool event_log(Job *job, Text level, Text message, Text scope) {
    SCOPED_BUFFER(json);
    json_print_string(&json, message);
    return log_json(job, level, text_in(&json), scope);
}

static void insert_pending(void *value, void *context) {
    const Pending *pending = value;
    Job *job = context;
    const Object *table = object_get(&job->catalog, pending->table);
    if (!table) return;
    CLEANUP(editor_close) Editor editor;
    editor_open(&editor, &job->catalog, table_load(&job->catalog, table), job->now, job->waiter);
    if (!editor_insert_all(&editor, pending->rows, job->error)) db_set_failure(job->catalog.db, job->error);
}

// The queue is taken under the write lock, so whoever gets the lock next finds its events either queued or stored.
static bool store_waiting(Job *job, int64_t unused) {
    (void)unused;
    Events *events = job->firn->events;
    TRY(job_write(job));
    mutex_lock(&events->mutex);
    Map taken = events->waiting;
    events->waiting = (Map){0};
    mutex_unlock(&events->mutex);
    map_each(&taken, insert_pending, job);
    map_free_with(&taken, pending_free);
    return true;
}

static void on_due(void *context, int64_t id, int64_t due) {
    (void)id;
    (void)due;
    Firn *firn = context;
    if (!system_chore_run(firn, store_waiting, "storing events"))
        scheduler_set(firn->scheduler, (TimerKey){on_due, 0}, clock_now(&firn->clock) + RETRY_DELAY);
}

void events_store(Firn *firn, Waiter *waiter) {
    Error error;
    if ((waiter || firn->events->waiting.count) && !system_job_run(firn, store_waiting, 0, waiter, &error))
        journal_failure(&firn->journal, clock_now(&firn->clock), "storing events", &error);
}

enum { LEVEL_IN_ARGUMENT, LEVEL_TRACE, LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARN, LEVEL_ERROR, LEVEL_FATAL };

static bool run_log(Call *c) {
    static const char *const levels[] = {[LEVEL_TRACE] = "TRACE", [LEVEL_DEBUG] = "DEBUG", [LEVEL_INFO] = "INFO",
                                         [LEVEL_WARN] = "WARN",   [LEVEL_ERROR] = "ERROR", [LEVEL_FATAL] = "FATAL"};
    SCOPED_BUFFER(json);
    const Value *message = &c->args[c->count - 1];
    if (c->tag == LEVEL_IN_ARGUMENT && c->args[0].null) return CALL_FAIL(c, "the log level is NULL");
    if (message->null)
        buffer_text(&json, "null");
    else
        json_add_value(&json, call_type(c, c->count - 1), message, c->job->zone);
    return log_json(c->job, c->tag != LEVEL_IN_ARGUMENT ? text_of(levels[c->tag]) : c->args[0].text, text_in(&json),
                    text_of("")) &&
           give_null(c);
}

enum { LOGS = VOLATILE | HAS_EFFECTS | TAKES_NULL };

static const Function FUNCTIONS[] = {
    {"SYSTEM$LOG", "s?>s", run_log, LOGS},
    {"SYSTEM$LOG_TRACE", "?>s", run_log, LOGS, LEVEL_TRACE},
    {"SYSTEM$LOG_DEBUG", "?>s", run_log, LOGS, LEVEL_DEBUG},
    {"SYSTEM$LOG_INFO", "?>s", run_log, LOGS, LEVEL_INFO},
    {"SYSTEM$LOG_WARN", "?>s", run_log, LOGS, LEVEL_WARN},
    {"SYSTEM$LOG_ERROR", "?>s", run_log, LOGS, LEVEL_ERROR},
    {"SYSTEM$LOG_FATAL", "?>s", run_log, LOGS, LEVEL_FATAL},
};

IMPURE_FAMILY(EVENT_FUNCTIONS, "Pipes, events and Iceberg", FUNCTIONS);
