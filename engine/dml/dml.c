// Runs a DML statement's query, and applies its rows to the tables.
#include "dml/dml.h"

#include "base/bits.h"
#include "session/access.h"
#include "sql/execute/cursor.h"
#include "store/editor.h"
#include "store/memo.h"

static bool bind_afresh(Job *job, Dml *dml, const Statement *s) {
    *dml = (Dml){0};
    binder_start(&dml->binder, job);
    return dml_bind(dml, s);
}

static Rows *run_plan(Job *job, Dml *dml) {
    Fields fields = {0};
    FOR_EACH (output, dml->rel->outputs) PUSH(job->arena, fields, (Field){"", output->type});
    if (fields.count > 2 * COLUMN_LIMIT - 1)
        return FAIL_NULL(job->error, EFBIG, NOWHERE,
                         "the statement stores more than the limit of %d values for each row", 2 * COLUMN_LIMIT - 1);
    Rows *rows = job_keep_rows(job, job_rows(job, fields));
    return plan_run(&dml->binder.plan, dml->rel, rows) ? rows : NULL;
}

// Other tables may have changed: the statement saw them as they were when it began, as in Snowflake.
static bool still_valid(Job *job, const Dml *dml, StoreState seen) {
    if (job->state.serial == seen.serial) return true;
    FOR_EACH (stream, dml->binder.plan.streams) TRY(stream_is_unmoved(job, *stream));
    FOR_EACH (action, dml->actions) {
        const Object *object = object_get(&job->catalog, action->table->id), *before = action->table->object;
        TRY(object_is_alive(&job->catalog, object) && same(object->name, before->name) &&
            !table_altered_since(&job->catalog, object->id, seen.serial));
        TRY(!ids_contain(dml->binder.plan.tables, object->id) ||
            mark_at(&job->catalog, object->id, LATEST).version <= seen.version);
    }
    return true;
}

// A table that is joined to a source gets an index on its side of the join, once that costs less than scanning it.
static bool lacks_index(Job *job, const Dml *dml) {
    enum { SMALL_TABLE = 5000 };
    const Table *table = dml->keys.count ? dml->actions.items[0].table : NULL;
    return table && mark_at(&job->catalog, table->id, LATEST).row_count > SMALL_TABLE &&
           !table_has_index(&job->catalog, table, dml->keys);
}

Rows *dml_prepare(Job *job, Dml *dml, const Statement *s) {
    if (job->session->transaction.write || (s->kind == STATEMENT_INSERT && s->dml.query->kind == QUERY_VALUES))
        TRY(job_write(job));
    TRY(job_read(job) && bind_afresh(job, dml, s));
    if (!job->catalog.write && lacks_index(job, dml)) {
        job_forget_streams(job);
        TRY(job_write(job) && bind_afresh(job, dml, s));
    }
    if (job->catalog.write && lacks_index(job, dml))
        table_add_index(&job->catalog, dml->actions.items[0].table, dml->keys);
    if (job->catalog.write) return run_plan(job, dml);
    StoreState seen = job->state;
    Rows *rows = NULL;
    if (!dml->binder.plan.writes) TRY(rows = run_plan(job, dml));
    TRY(job_write(job));
    if (rows && still_valid(job, dml, seen)) return rows;
    job_forget_streams(job);
    return bind_afresh(job, dml, s) ? run_plan(job, dml) : NULL;
}

bool dml_consume_streams(Job *job, const Dml *dml) {
    FOR_EACH (stream, dml->binder.plan.streams) TRY(stream_consume(job, *stream, LATEST));
    return true;
}

typedef struct {
    Job *job;
    const DmlStatement *statement;
    Dml *dml;
    Editor **editors; // by action; those on one table share one
    RowUpdate *updates;
    Value *values;       // of the action at hand
    Bits taken, deleted; // with a source, by row id
    int64_t repeated;
    bool strict;
} Applier;

// With a source, one row may be matched several times. Returns false to leave this match out, or on an error.
static bool first_match(Applier *a, Action *action, int64_t rid, bool *ok) {
    if (!a->statement->from) return true;
    bool deletes = action->kind == CHANGE_DELETE;
    if (bits_add(a->taken, rid)) return !deletes || bits_add(a->deleted, rid);
    if (deletes && bits_have(a->deleted, rid)) return false;
    a->repeated++;
    *ok = !a->strict || JOB_FAIL(a->job, action->at,
                                 "duplicate row detected during DML action: several source rows match one row of %s",
                                 action->table->object->name);
    return false;
}

static bool apply_action(Applier *a, int index, const Value *row) {
    Action *action = &a->dml->actions.items[index];
    Editor *editor = a->editors[index];
    const Value *rid = row, *flag = &row[action->flag];
    Value *values = a->values;
    bool ok = true;
    if (flag->n == ACTION_SKIPPED || (action->kind != CHANGE_INSERT && !first_match(a, action, (int64_t)rid->n, &ok)))
        return ok;
    for (int i = 0; i < action->columns.count; i++) {
        const Column *column = &editor->table->columns.items[action->columns.items[i]];
        values[i] = row[action->places.items[i]];
        if (column->step && flag->n == ACTION_TAKEN_WITH_IDENTITY)
            TRY(editor_next_identity(editor, i, &values[i], a->job->error));
        if (values[i].null && column->not_null)
            return JOB_FAIL(a->job, action->at, "column %s: NULL is not allowed in a NOT NULL column", column->name);
    }
    if (action->kind == CHANGE_INSERT)
        editor_insert(editor, values);
    else if (action->kind == CHANGE_UPDATE)
        editor_update(editor, &a->updates[index], (int64_t)rid->n, values);
    else
        editor_delete(editor, (int64_t)rid->n);
    action->count++;
    return true;
}

static bool apply_rows(Applier *a, const Rows *rows) {
    Job *job = a->job;
    const Action *actions = a->dml->actions.items;
    for (int i = 0; i < a->dml->actions.count; i++) {
        a->updates[i].columns = actions[i].columns;
        for (int j = 0; j < i; j++)
            if (actions[j].table->id == actions[i].table->id) a->editors[i] = a->editors[j];
        if (a->editors[i]) continue;
        if (a->statement->overwrite) TRY(access_require(job, actions[i].table->object, "DELETE", actions[i].at));
        editor_open(a->editors[i] = NEW(job->arena, Editor), &job->catalog,
                    table_load(&job->catalog, actions[i].table->object), job->now);
        if (a->statement->overwrite) editor_truncate(a->editors[i]);
    }
    if (a->statement->from) {
        a->taken = bits_new(a->editors[0]->mark.last_row);
        a->deleted = bits_new(a->editors[0]->mark.last_row);
    }
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(job->arena, Value, rows->fields.count);
    a->values = NEW_ARRAY(job->arena, Value, rows->fields.count);
    Step step;
    for (int64_t done = 0; (step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW; done++) {
        for (int i = 0; i < a->dml->actions.count; i++) TRY(apply_action(a, i, row));
        if (done % 4096 == 4095) TRY(job_check(job));
    }
    return step == STEP_END;
}

static const char *count_name(Arena *arena, const Action *action, StatementKind kind) {
    static const char *const verbs[] = {
        [CHANGE_INSERT] = "inserted", [CHANGE_UPDATE] = "updated", [CHANGE_DELETE] = "deleted"};
    if (kind == STATEMENT_MULTI_INSERT)
        return arena_printf(arena, "number of rows inserted into %s", action->table->object->name);
    return arena_printf(arena, "number of rows %s", verbs[action->kind]);
}

static int field_named(Fields fields, const char *name) {
    int i = 0;
    while (i < fields.count && !same(fields.items[i].name, name)) i++;
    return i;
}

Fields dml_count_fields(const Dml *dml, StatementKind kind) {
    static const ChangeKind order[] = {CHANGE_INSERT, CHANGE_UPDATE, CHANGE_DELETE};
    Arena *arena = dml->binder.arena;
    Fields fields = {0};
    for (int i = 0; i < COUNT_OF(order); i++)
        FOR_EACH (action, dml->actions) {
            const char *name = count_name(arena, action, kind);
            if (action->kind == order[i] && field_named(fields, name) == fields.count)
                PUSH(arena, fields, (Field){name, type_of(TYPE_NUMBER)});
        }
    if (kind == STATEMENT_UPDATE)
        PUSH(arena, fields, (Field){"number of multi-joined rows updated", type_of(TYPE_NUMBER)});
    return fields;
}

static bool give_counts(Execution *execution, const Applier *a) {
    StatementKind kind = a->statement->kind;
    Fields fields = dml_count_fields(a->dml, kind);
    Value *row = NEW_ARRAY(a->job->arena, Value, fields.count);
    execution->affected = 0;
    FOR_EACH (action, a->dml->actions) {
        row[field_named(fields, count_name(a->job->arena, action, kind))].n += action->count;
        execution->affected += action->count;
    }
    if (kind == STATEMENT_UPDATE) row[fields.count - 1].n = a->repeated;
    return give_row(execution, fields, row);
}

bool run_dml(Execution *execution) {
    Job *job = execution->job;
    const DmlStatement *s = &execution->statement->dml;
    Dml dml;
    const Rows *rows = dml_prepare(job, &dml, execution->statement);
    TRY(rows);
    const char *strictness =
        s->kind == STATEMENT_MERGE ? "ERROR_ON_NONDETERMINISTIC_MERGE" : "ERROR_ON_NONDETERMINISTIC_UPDATE";
    Applier a = {.job = job,
                 .statement = s,
                 .dml = &dml,
                 .editors = NEW_ARRAY(job->arena, Editor *, dml.actions.count),
                 .updates = NEW_ARRAY(job->arena, RowUpdate, dml.actions.count),
                 .strict = session_parameter_on(job->session, strictness)};
    bool ok = apply_rows(&a, rows);
    for (int i = 0; i < dml.actions.count && a.editors[i]; i++) editor_end_updates(a.editors[i], &a.updates[i]);
    for (int i = 0; i < dml.actions.count && a.editors[i]; i++) editor_close(a.editors[i]);
    bits_free(&a.taken);
    bits_free(&a.deleted);
    return ok && job_check(job) && give_counts(execution, &a) && dml_consume_streams(job, &dml);
}

bool run_truncate(Execution *execution) {
    Job *job = execution->job;
    TRY(job_write(job));
    Table *table = dml_target(job, execution->statement->object.target.name, "TRUNCATE");
    if (!table) return execution->statement->object.target.if_exists && job->error->code == ENOENT;
    Editor editor;
    editor_open(&editor, &job->catalog, table, job->now);
    editor_truncate(&editor);
    memos_clear(job->catalog.db, table->id, 0); // so its files can be loaded again, as in Snowflake
    editor_close(&editor);
    return true;
}
