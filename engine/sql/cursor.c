#include "sql/cursor.h"

#include "sql/emit.h"
#include "store/cell.h"

struct Cursor {
    Job *job;
    const Rel *rel;
    Arena arena;
    Site *sites;
    DbQuery query;
};

static Cursor *open_with(const Plan *plan, const Rel *rel, Exprs outer, const Value *values) {
    Cursor *cursor = memory_alloc(sizeof *cursor);
    Db *db = plan->job->catalog.db;
    Emitter emitter = {.plan = plan, .db = db, .sql.arena = &cursor->arena};
    bridge_register(db);
    emit_query(&emitter, rel, outer, values);
    cursor->job = plan->job;
    cursor->rel = rel;
    cursor->sites = emitter.sites;
    cursor->query = db_query_sql(db, &emitter.sql);
    sql_text_free(&emitter.sql);
    return cursor;
}

Cursor *cursor_open(const Plan *plan, const Rel *rel) {
    return open_with(plan, rel, (Exprs){0}, NULL);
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
    arena_free(&cursor->arena);
    free(cursor);
}

bool plan_run_with(const Plan *plan, const Rel *rel, Exprs outer, const Value *values, Rows *out) {
    Job *job = plan->job;
    if (rel->source && rel->source->rows) return rows_append(out, rel->source->rows, job->error);
    CLEANUP(cursor_close_at) Cursor *cursor = open_with(plan, rel, outer, values);
    Value *row = NEW_ARRAY(&cursor->arena, Value, rel->outputs.count);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        TRY(rows_add(out, row, job->error));
        if (job->activity) atomic_store_explicit(&job->activity->rows, out->count, memory_order_relaxed);
    }
    return step == STEP_END;
}

bool plan_run(const Plan *plan, const Rel *rel, Rows *out) {
    return plan_run_with(plan, rel, (Exprs){0}, NULL, out);
}
