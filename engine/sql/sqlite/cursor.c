// Prepares a relation's SQL, and steps through its rows.
#include "sql/sqlite/cursor.h"

#include "sql/sqlite/emit.h"
#include "sql/sqlite/split.h"
#include "store/cell.h"

struct Cursor {
    Job *job;
    const Rel *rel;
    Arena arena;
    Site *sites;
    DbQuery query;
    LIST(Rows *) pieces; // the results of the relations that were cut off
};

// A query, and the values of the columns that it reads from outside.
typedef struct {
    const Plan *plan;
    Rel **rels;
    Exprs outer;
    const Value *values;
} Run;

static Cursor *open_run(Run run, const Rel *rel, bool may_cut);

static bool drain(Cursor *cursor, Rows *out) {
    Job *job = cursor->job;
    Value *row = NEW_ARRAY(&cursor->arena, Value, cursor->rel->outputs.count);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        TRY(rows_add(out, row, job->error));
        if (job->activity) atomic_store_explicit(&job->activity->rows, out->count, memory_order_relaxed);
    }
    return step == STEP_END;
}

// Runs a relation for the columns that the whole query uses, and puts its rows in its place.
static bool run_piece(Cursor *cursor, Run run, const Rel *rel, const bool *used) {
    Arena *arena = &cursor->arena;
    Rel *reader = NEW(arena, Rel), *source = NEW(arena, Rel);
    RowSource *rows = NEW(arena, RowSource);
    *reader = (Rel){.kind = REL_PROJECT, .number = cursor->rel->number, .limit = -1};
    PUSH(arena, reader->inputs, (Rel *)rel);
    FOR_EACH (output, rel->outputs) {
        if (!used[output->id]) continue;
        PUSH(arena, reader->outputs, (Output){output->id, output->type, NULL});
        PUSH(arena, rows->fields, (Field){"", output->type});
    }
    PUSH(arena, cursor->pieces, rows->rows = job_rows(cursor->job, rows->fields));
    CLEANUP(cursor_close_at) Cursor *piece = open_run(run, reader, false);
    TRY(drain(piece, rows->rows) && spool_shrink(&rows->rows->spool, cursor->job->error));
    *source =
        (Rel){.kind = REL_SOURCE, .number = rel->number, .outputs = reader->outputs, .source = rows, .fenced = true};
    run.rels[rel->number] = source;
    return true;
}

static bool prepare(Cursor *cursor, Emitter *e, Run run, bool may_cut) {
    Rels cuts = {0};
    emit_find_uses(e, cursor->rel);
    TRY(split_plan(e, cursor->rel, may_cut ? &cuts : NULL));
    if (!cuts.count) return true;
    size_t size = sizeof(Rel *) * (size_t)run.plan->rels.count;
    e->rels = run.rels = memcpy(arena_alloc(&cursor->arena, size), run.rels, size);
    FOR_EACH (cut, cuts) TRY(job_check(cursor->job) && run_piece(cursor, run, *cut, e->used));
    return prepare(cursor, e, run, false);
}

// A failure sticks to the connection, and the first step reports it.
static Cursor *open_run(Run run, const Rel *rel, bool may_cut) {
    Cursor *cursor = memory_alloc(sizeof *cursor);
    Job *job = run.plan->job;
    Db *db = job->catalog.db;
    Emitter emitter = {.plan = run.plan, .db = db, .sql.arena = &cursor->arena, .rels = run.rels};
    *cursor = (Cursor){.job = job, .rel = rel, .query.db = db};
    bridge_register(db);
    if (prepare(cursor, &emitter, run, may_cut)) {
        emit_query(&emitter, rel, run.outer, run.values);
        cursor->sites = emitter.sites;
        cursor->query = db_query_sql(db, &emitter.sql);
    } else if (!db->failure.code) {
        db->failure = *job->error;
    }
    sql_text_free(&emitter.sql);
    return cursor;
}

Cursor *cursor_open(const Plan *plan, const Rel *rel) {
    return open_run((Run){plan, plan->rels.items}, rel, true);
}

Step cursor_next(Cursor *cursor, Value *row) {
    Job *job = cursor->job;
    Db *db = cursor->query.db;
    Waiter *outer = db->watched;
    db->watched = job->waiter;
    bool found = db_next(&cursor->query);
    db->watched = outer;
    if (!found) {
        if (db->failure.code == ECANCELED) waiter_check(job->waiter, &db->failure);
        return db_check(db, job->error) ? STEP_END : STEP_FAILED;
    }
    const Outputs *outputs = &cursor->rel->outputs;
    for (int i = 0; i < outputs->count; i++)
        cell_read(sqlite3_column_value(cursor->query.statement, i), outputs->items[i].type, &row[i]);
    return STEP_ROW;
}

void cursor_close(Cursor *cursor) {
    if (!cursor) return;
    db_query_close(&cursor->query);
    for (Site *site = cursor->sites; site; site = site->next) {
        arena_free(&site->scratch);
        arena_free(&site->loaded);
    }
    FOR_EACH (rows, cursor->pieces) rows_release(*rows);
    arena_free(&cursor->arena);
    free(cursor);
}

bool plan_run_with(const Plan *plan, const Rel *rel, Exprs outer, const Value *values, Rows *out) {
    Job *job = plan->job;
    if (rel->source && rel->source->rows) return rows_append(out, rel->source->rows, job->error);
    CLEANUP(cursor_close_at) Cursor *cursor = open_run((Run){plan, plan->rels.items, outer, values}, rel, true);
    return drain(cursor, out);
}

bool plan_run(const Plan *plan, const Rel *rel, Rows *out) {
    return plan_run_with(plan, rel, (Exprs){0}, NULL, out);
}
