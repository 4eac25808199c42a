// Runs a DML statement's query, and applies its rows to the tables.
#include "sql/dml/dml.h"

#include "base/bits.h"
#include "session/access.h"
#include "session/locking.h"
#include "sql/execute/cursor.h"
#include "store/editor.h"
#include "store/memo.h"
#include "store/storage.h"

static bool bind_afresh(Job *job, Dml *dml, const Statement *s) {
    *dml = (Dml){0};
    binder_start(&dml->binder, job);
    return dml_bind(dml, s);
}

static Rows *run_plan(Job *job, Dml *dml) {
    Fields fields = {0};
    FOR_EACH (output, dml->rel->outputs) PUSH(job->arena, fields, (Field){"", output->type});
    Rows *rows = job_keep_rows(job, job_rows(job, fields));
    if (plan_run(&dml->binder.plan, dml->rel, rows)) return rows;
    if (dml->blind) error_replace(job->error, "the statement failed on a table that the role may not select from");
    return NULL;
}

// A table that is joined to a source gets an index on its side of the join, once that costs less than scanning it.
static bool lacks_index(Job *job, const Dml *dml) {
    enum { SMALL_TABLE = 5000 };
    const Table *table = dml->keys.count ? dml->actions.items[0].table : NULL;
    return table && mark_at(&job->catalog, table->id, LATEST).row_count > SMALL_TABLE &&
           !table_has_index(&job->catalog, table, dml->keys);
}

// A statement that reads its target changes it as an UPDATE does, even if it only inserts.
static bool take_locks(Job *job, const Dml *dml, const Statement *s, LockMode *strictest) {
    FOR_EACH (stream, dml->binder.plan.streams) {
        TRY(job_lock(job, *stream, TO_CHANGE));
        *strictest = TO_CHANGE;
    }
    FOR_EACH (action, dml->actions) {
        bool changes = s->dml.overwrite || ids_contain(dml->binder.plan.tables, action->table->id);
        TRY(job_lock(job, action->table->id, changes ? TO_CHANGE : TO_SHARE));
        if (changes) *strictest = TO_CHANGE;
    }
    return true;
}

// Leaves the statement bound, with its locks, on a state of the store that has the work of those who had them before.
static bool bind_and_lock(Job *job, Dml *dml, const Statement *s) {
    const Transaction *transaction = &job->session->transaction;
    for (;;) {
        TRY(job_read(job) && bind_afresh(job, dml, s));
        LockMode strictest = TO_SHARE;
        int held = transaction->lock_count;
        TRY(take_locks(job, dml, s, &strictest));
        if (held == transaction->lock_count || !job_is_behind(job, strictest)) return true;
        TRY(job_catch_up(job));
    }
}

// Other tables may change before it commits: it sees them as they were when it began, as in Snowflake.
Rows *dml_prepare(Job *job, Dml *dml, const Statement *s) {
    TRY(bind_and_lock(job, dml, s) && job_write_rows(job));
    if (lacks_index(job, dml)) table_add_index(&job->catalog, dml->actions.items[0].table, dml->keys);
    return run_plan(job, dml);
}

bool dml_consume_streams(Job *job, const Dml *dml) {
    FOR_EACH (stream, dml->binder.plan.streams) TRY(stream_consume(job, *stream, LATEST));
    return true;
}

typedef struct {
    Job *job;
    const DmlStatement *statement;
    Dml *dml;
    Editor **editors;    // by action; those on one table share one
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
    *ok = !a->strict ||
          JOB_FAIL(a->job, action->at,
                   "duplicate row detected during DML action: several source rows match one row of %s",
                   action->table->object->name) ||
          error_classify(a->job->error, SQL_DUPLICATE_ROW);
    return false;
}

bool dml_check_null(Job *job, const Action *action, const Column *column, const Value *value) {
    if (!value->null || !column->not_null) return true;
    error_set(job->error, EINVAL, action->at, "column %s: NULL is not allowed in a NOT NULL column", column->name);
    return error_classify(job->error, SQL_NULL_IN_COLUMN);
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
        TRY(dml_check_null(a->job, action, column, &values[i]));
    }
    if (action->kind == CHANGE_INSERT)
        editor_insert(editor, values);
    else if (action->kind == CHANGE_UPDATE)
        editor_update(editor, (int64_t)rid->n, action->columns, values);
    else
        editor_delete(editor, (int64_t)rid->n);
    action->count++;
    return true;
}

static bool apply_rows(Applier *a, const Rows *rows) {
    Job *job = a->job;
    const Action *actions = a->dml->actions.items;
    for (int i = 0; i < a->dml->actions.count; i++) {
        for (int j = 0; j < i; j++)
            if (actions[j].table->id == actions[i].table->id) a->editors[i] = a->editors[j];
        if (a->editors[i]) continue;
        if (a->statement->overwrite) TRY(access_require(job, actions[i].table->object, "DELETE", actions[i].at));
        editor_open(a->editors[i] = NEW(job->arena, Editor), &job->catalog,
                    table_load(&job->catalog, actions[i].table->object), job->now, job->waiter);
        if (a->statement->overwrite) editor_truncate(a->editors[i]);
    }
    TRY(job_check(job));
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
                 .strict = session_parameter_on(job->session, strictness)};
    bool ok = apply_rows(&a, rows);
    for (int i = 0; i < dml.actions.count && a.editors[i]; i++) editor_close(a.editors[i]);
    bits_free(&a.taken);
    bits_free(&a.deleted);
    return ok && job_check(job) && give_counts(execution, &a) && dml_consume_streams(job, &dml);
}

bool run_truncate(Execution *execution) {
    Job *job = execution->job;
    Name name = execution->statement->object.target.name;
    Table *table = job_read(job) ? dml_target(job, name, "TRUNCATE") : NULL;
    if (table)
        TRY(job_lock(job, load_history_of(table->id), TO_CHANGE) && job_lock_latest(job, table->id, TO_CHANGE) &&
            job_write_rows(job));
    if (table) table = dml_target(job, name, "TRUNCATE"); // as it is now
    if (!table) return execution->statement->object.target.if_exists && job->error->code == ENOENT;
    Editor editor;
    editor_open(&editor, &job->catalog, table, job->now, job->waiter);
    editor_truncate(&editor);
    memos_clear(job->catalog.db, table->id, 0); // so its files can be loaded again, as in Snowflake
    editor_close(&editor);
    return true;
}
