// CREATE and ALTER DYNAMIC TABLE, and their rules.
#include "base/syntax/lexer.h"
#include "pipeline/dynamic/refresh.h"
#include "session/locking.h"
#include "session/object.h"
#include "session/option.h"
#include "sql/bind/policy.h"
#include "store/storage.h"
#include <inttypes.h>

static bool check_options(Job *job, const Object *table, Position at) {
    const Catalog *catalog = &job->catalog;
    const char *lag = STATE_GET(DynamicState, catalog, table->id, TARGET_LAG),
               *name = STATE_GET(DynamicState, catalog, table->id, WAREHOUSE);
    if (scheduler_is_off(catalog, table->id) == (lag != NULL))
        return JOB_FAIL(job, at,
                        lag ? "with SCHEDULER = DISABLE there can be no TARGET_LAG"
                            : "a dynamic table needs a TARGET_LAG, or SCHEDULER = DISABLE");
    if (word_in("DOWNSTREAM", lag))
        STATE_SET(DynamicState, catalog, table->id, TARGET_LAG, "DOWNSTREAM");
    else if (lag && (dynamic_lag(catalog, table->id) < SECOND || dynamic_lag(catalog, table->id) > 3650 * DAY))
        return JOB_FAIL(job, at, "TARGET_LAG takes DOWNSTREAM or a time from '1 second' to '3650 days', not '%s'",
                        EXCERPT(text_of(lag)));
    if (!name) return JOB_FAIL(job, at, "a dynamic table needs a WAREHOUSE");
    const Object *warehouse = object_find(catalog, ACCOUNT_ID, KIND_WAREHOUSE, name, 0);
    return !warehouse || access_require(job, warehouse, "USAGE", at);
}

// The nearest tables with a lag of their own, above or below, through those that are DOWNSTREAM.
static IdList timed_relatives(const Catalog *catalog, int64_t table, bool above) {
    IdList reached = {0}, timed = {0};
    PUSH(catalog->arena, reached, table);
    for (int i = 0; i < reached.count; i++) {
        int64_t id = reached.items[i];
        if (!object_is_alive(catalog, object_get(catalog, id)) || scheduler_is_off(catalog, id)) continue;
        if (dynamic_lag(catalog, id)) PUSH(catalog->arena, timed, id);
        if (i && dynamic_lag(catalog, id)) continue;
        IdList next = above ? dynamic_sources(catalog, id) : link_sources(catalog, id, LINK_READS);
        FOR_EACH (relative, next) ids_add(catalog->arena, &reached, *relative);
    }
    return timed;
}

static bool check_lags(Job *job, const Object *table, Position at) {
    const Catalog *catalog = &job->catalog;
    IdList above = timed_relatives(catalog, table->id, true), below = timed_relatives(catalog, table->id, false);
    FOR_EACH (source, above)
        FOR_EACH (reader, below)
            if (dynamic_lag(catalog, *reader) < dynamic_lag(catalog, *source))
                return JOB_FAIL(job, at, "the TARGET_LAG of %s, '%s', cannot be shorter than that of %s upstream, '%s'",
                                object_name_of(catalog, *reader), STATE_GET(DynamicState, catalog, *reader, TARGET_LAG),
                                object_name_of(catalog, *source),
                                STATE_GET(DynamicState, catalog, *source, TARGET_LAG));
    return true;
}

// The binder refuses a table that is already on the path. One whose definition is broken leads nowhere.
static bool check_cycles(Definition *definition, Map *seen) {
    Job *job = &definition->job;
    FOR_EACH (id, definition->sources) {
        const Object *source = object_get(&job->catalog, *id);
        if (!source || source->kind != KIND_DYNAMIC_TABLE || !map_add(seen, KEY_OF(*id))) continue;
        Definition above;
        definition_start(&above, job, source, &definition->link);
        bool ok = definition_bind(&above, true) ? check_cycles(&above, seen) : job->error->code != ELOOP;
        definition_finish(&above);
        TRY(ok);
    }
    return true;
}

static bool backfill(Execution *execution, Definition *definition) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    const Catalog *catalog = &job->catalog;
    const Object *source = resolve_any(job, KIND_TABLE, s->other);
    int64_t version = LATEST, id = definition->table->id;
    Binder binder;
    SCOPED_BUFFER(insert);
    binder_start(&binder, job);
    TRY(source && (!s->point || bind_point(&binder, s->point, definition->binder->plan.followed, &version)));
    FOR_EACH (column, s->columns)
        if (s->condition)
            buffer_printf(&insert, "%s %s", insert.size ? "," : "INSERT INTO SELF SELECT",
                          name_text(job->arena, column->name));
    buffer_printf(&insert, "%s FROM %s", insert.size ? "" : "INSERT INTO SELF SELECT *",
                  object_full_name(catalog, source));
    if (s->backfill_point) {
        int64_t past, from = source->id;
        TRY(bind_point(&binder, s->backfill_point, (IdList){&from, 1}, &past));
        buffer_printf(&insert, " AT (VERSION => %" PRId64 ")", past);
    }
    definition->link.custom = true; // so that there is a SELF
    bool ok = definition_run_dml(definition, buffer_string(&insert));
    definition->link.custom = s->condition != NULL;
    if (!ok) {
        job->error->at = s->other.at;
        error_prefix(job->error, "BACKFILL FROM: ");
        return false;
    }
    definition_save_offset(definition, version);
    STATE_SET(DynamicState, catalog, id, data_time, job->now);
    return true;
}

static bool check_definition(Execution *execution, const Object *table, bool backfilling) {
    Job *job = execution->job;
    Definition definition;
    SCOPED_MAP(seen);
    definition_start(&definition, job, table, NULL);
    bool ok = definition_bind(&definition, true) && check_cycles(&definition, &seen) &&
              definition_choose_mode(&definition) && (definition.link.custom || definition_set_columns(&definition)) &&
              frozen_check(&definition) && (!backfilling || backfill(execution, &definition));
    if (ok) definition_link(&definition);
    definition_finish(&definition);
    if (!ok && job->error->code == ELOOP) job->error->code = EINVAL;
    return ok && check_lags(job, table, execution->statement->at);
}

static bool declare_columns(Job *job, const CreateStatement *s, Table *table) {
    Columns columns = {0};
    char *declared = arena_alloc(job->arena, (size_t)s->columns.count + 1);
    FOR_EACH (spec, s->columns) {
        int index = columns.count;
        if (spec->fallback || spec->identity || (spec->not_null && !s->condition))
            return JOB_FAIL(job, spec->at, "DEFAULT, IDENTITY and NOT NULL are not supported in a dynamic table");
        if (table_column_index(&(Table){.columns = columns}, spec->name) >= 0)
            return JOB_FAIL(job, spec->at, "duplicate column name %s", name_text(job->arena, spec->name));
        if (s->condition && !spec->type.kind)
            return JOB_FAIL(job, spec->at, "the column %s needs a data type", spec->name);
        declared[index] = spec->type.kind ? 't' : 'n';
        Type type = spec->type.kind                ? spec->type
                    : index < table->columns.count ? table->columns.items[index].type
                                                   : type_of(TYPE_VARCHAR);
        PUSH(job->arena, columns,
             (Column){.name = spec->name, .type = type, .not_null = spec->not_null, .comment = spec->comment});
    }
    if (s->condition && !columns.count) return JOB_FAIL(job, s->at, "REFRESH USING needs a list of columns");
    // Rows that the user's DML made cannot be made again, so no column of theirs is given up.
    for (int i = 0; s->condition && i < table->columns.count; i++)
        if (i >= columns.count || !same(columns.items[i].name, table->columns.items[i].name) ||
            !type_equal(columns.items[i].type, table->columns.items[i].type))
            return JOB_FAIL(job, s->at, "with REFRESH USING, CREATE OR ALTER can only add columns at the end");
    STATE_SET(DynamicState, &job->catalog, table->id, declared, columns.count ? declared : NULL);
    if (columns.count) table_set_columns(&job->catalog, table, columns);
    return true;
}

// What the rows depend on. When this changes, the table is rebuilt.
static const char *essence_of(Job *job, const Object *table) {
    const Catalog *catalog = &job->catalog;
    const char *body = STATE_GET(DynamicState, catalog, table->id, body),
               *dml = STATE_GET(DynamicState, catalog, table->id, dml),
               *mode = STATE_GET_NAME(DynamicState, catalog, table->id, mode);
    return arena_printf(job->arena, "%s\n%s\n%s\n%" PRId64, body ? body : "", dml ? dml : "", mode ? mode : "",
                        STATE_GET(TableState, catalog, table->id, altered));
}

static bool initialize(Job *job, const Object *table) {
    Outcome outcome = {0};
    int64_t id = table->id;
    if (!initializes_on_create(&job->catalog, id)) return true;
    TRY(refresh_together(job, (IdList){&id, 1}, BY_CREATION, &outcome));
    if (outcome.error.code) *job->error = outcome.error;
    return !outcome.error.code;
}

// A table is backfilled only when it is made, so CREATE OR ALTER may repeat the clause, and may not bring in another.
static bool check_backfill(Job *job, const CreateStatement *s, const Object *table, bool existed) {
    const char *given = s->other.parts.count ? name_last(s->other) : "";
    const char *first = STATE_GET(DynamicState, &job->catalog, table->id, backfill);
    if (!existed) STATE_SET(DynamicState, &job->catalog, table->id, backfill, given);
    if (!first || !*given || same(first, given)) return true;
    return JOB_FAIL(job, s->other.at, "CREATE OR ALTER cannot change BACKFILL FROM; use CREATE OR REPLACE");
}

// A new definition could move the rows that the table has out from under their policy, or test them.
static bool may_redefine(Job *job, const Object *table, Position at) {
    if (!object_hides_from_owner(job, table)) return true;
    return FAIL_AT(job->error, EACCES, at,
                   "%s is a clone of another role's table, and has a policy: use CREATE OR REPLACE to redefine it",
                   name_text(job->arena, table->name));
}

bool dynamic_create(Execution *execution, const Object *table, bool existed) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    const Catalog *catalog = &job->catalog;
    const char *before = essence_of(job, table);
    bool backfilling = s->other.parts.count;
    if (s->point && (!backfilling || !s->condition))
        return JOB_FAIL(job, s->at, "START AT needs BACKFILL FROM and REFRESH USING");
    if (existed && !s->condition != !STATE_GET(DynamicState, catalog, table->id, dml))
        return JOB_FAIL(job, s->at,
                        "CREATE OR ALTER cannot change between AS and REFRESH USING; use CREATE OR REPLACE");
    TRY(may_redefine(job, table, s->at) && check_backfill(job, s, table, existed));
    TRY(job_lock(job, table->id, TO_CHANGE)); // a refresh that is running goes by the old definition
    Table *stored = existed ? table_load(catalog, table) : table_create(catalog, table, (Columns){0});
    STATE_SET(DynamicState, catalog, table->id, body, s->body);
    STATE_SET(DynamicState, catalog, table->id, dml, s->condition);
    STATE_SET(DynamicState, catalog, table->id, frozen, s->frozen);
    TRY(check_options(job, table, s->at) && declare_columns(job, s, stored) &&
        check_definition(execution, table, backfilling && !existed));
    history_add_description(job, table, existed ? "CREATE_OR_ALTER" : "CREATE_DYNAMIC_TABLE");
    if (same(before, essence_of(job, table))) return true;
    STATE_CLEAR(DynamicState, catalog, table->id, signature);
    return initialize(job, table);
}

bool dynamic_alter(Execution *execution, const Object *table) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    const Catalog *catalog = &job->catalog;
    if (s->alter == ALTER_REFRESH) return dynamic_refresh(execution, table);
    if (s->alter == ALTER_CONDITION) {
        TRY(access_require(job, table, "OWNERSHIP", s->at) && may_redefine(job, table, s->at));
        TRY(job_lock(job, table->id, TO_CHANGE));
        STATE_SET(DynamicState, catalog, table->id, frozen, s->condition);
        return check_definition(execution, table, false);
    }
    if (s->alter != ALTER_SET) return (s->alter == ALTER_RESUME ? dynamic_resume : dynamic_suspend)(job, table);
    FOR_EACH (option, s->options) {
        if (same(option->name, "INITIALIZE"))
            return JOB_FAIL(job, option->at, "INITIALIZE cannot be changed once the table exists");
        TRY(access_require(job, table,
                           word_in("TARGET_LAG WAREHOUSE SCHEDULER", option->name) ? "OPERATE" : "OWNERSHIP", s->at));
    }
    const char *before = essence_of(job, table);
    bool lag = option_find(s->options, "TARGET_LAG"), scheduler = option_find(s->options, "SCHEDULER");
    TRY(options_store(job, table, s->options));
    // Each of the two gives way to the other; a scheduler that comes back starts as DOWNSTREAM.
    if (lag && !scheduler && scheduler_is_off(catalog, table->id)) scheduler_switch(catalog, table->id, true);
    if (scheduler && !lag &&
        (scheduler_is_off(catalog, table->id) || !STATE_GET(DynamicState, catalog, table->id, TARGET_LAG)))
        STATE_SET(DynamicState, catalog, table->id, TARGET_LAG,
                  scheduler_is_off(catalog, table->id) ? NULL : "DOWNSTREAM");
    TRY(check_options(job, table, s->at) && check_lags(job, table, s->at) &&
        (!option_find(s->options, "REFRESH_MODE") || check_definition(execution, table, false)));
    if (!same(before, essence_of(job, table))) {
        TRY(job_lock(job, table->id, TO_CHANGE));
        STATE_CLEAR(DynamicState, catalog, table->id, signature);
    }
    if (lag || scheduler || option_find(s->options, "WAREHOUSE"))
        history_add_description(job, table, lag || scheduler ? "ALTER_TARGET_LAG" : "ALTER_WAREHOUSE");
    return true;
}

void dynamic_cloned(Job *job, const Object *source, const Object *copy) {
    const Catalog *catalog = &job->catalog;
    STATE_COPY(DynamicState, catalog, source->id, copy->id, body);
    STATE_COPY(DynamicState, catalog, source->id, copy->id, dml);
    STATE_COPY(DynamicState, catalog, source->id, copy->id, frozen);
    STATE_COPY(DynamicState, catalog, source->id, copy->id, declared);
    STATE_COPY(DynamicState, catalog, source->id, copy->id, mode);
    STATE_COPY(DynamicState, catalog, source->id, copy->id, mode_reason);
    offset_save(catalog, copy, offset_load(catalog, source));
    STATE_COPY(DynamicState, catalog, source->id, copy->id, data_time);
    STATE_SET(DynamicState, catalog, copy->id, cloned, "1");
    // A clone that reads clones of its sources has no place in their history, and must not replay them.
    if (STATE_GET(DynamicState, catalog, copy->id, dml)) STATE_SET(DynamicState, catalog, copy->id, signature, "");
    if (!materialized_view_of(catalog, copy)) suspend_because(job, copy, SUSPENDED_AS_CLONE);
}
