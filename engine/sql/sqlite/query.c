// Prepares a relation's SQL, and steps through its rows.
#include "sql/sqlite/query.h"

#include "sql/plan/uses.h"
#include "sql/sqlite/emit.h"
#include "sql/sqlite/split.h"
#include "store/cell.h"

struct SqlQuery {
    Job *job;
    const Rel *rel;
    Arena arena;
    Site *sites;
    DbQuery statement;
    LIST(Rows *) pieces; // the results of the relations that were cut off
};

// A query, and the values of the columns that it reads from outside.
typedef struct {
    const Plan *plan;
    Rel **rels;
    Exprs outer;
    const Value *values;
} Run;

static SqlQuery *open_run(Run run, const Rel *rel, bool may_cut);

static bool drain(SqlQuery *query, Rows *out) {
    Job *job = query->job;
    Value *row = NEW_ARRAY(&query->arena, Value, query->rel->outputs.count);
    Step step;
    while ((step = sql_query_next(query, row)) == STEP_ROW) {
        TRY(rows_add(out, row, job->error));
        if (job->activity) atomic_store_explicit(&job->activity->rows, out->count, memory_order_relaxed);
    }
    return step == STEP_END;
}

// Runs a relation for the columns that the whole query uses, and puts its rows in its place.
static bool run_piece(SqlQuery *query, Run run, const Rel *rel, const bool *used) {
    Arena *arena = &query->arena;
    Rel *reader = NEW(arena, Rel), *source = NEW(arena, Rel);
    RowSource *rows = NEW(arena, RowSource);
    *reader = (Rel){.kind = REL_PROJECT, .number = query->rel->number, .limit = -1};
    PUSH(arena, reader->inputs, (Rel *)rel);
    FOR_EACH (output, rel->outputs) {
        if (!used[output->id]) continue;
        PUSH(arena, reader->outputs, (Output){output->id, output->type, NULL});
        PUSH(arena, rows->fields, (Field){"", output->type});
    }
    PUSH(arena, query->pieces, rows->rows = job_rows(query->job, rows->fields));
    CLEANUP(sql_query_close_at) SqlQuery *piece = open_run(run, reader, false);
    TRY(drain(piece, rows->rows) && spool_shrink(&rows->rows->spool, query->job->error));
    *source = (Rel){
        .kind = REL_SOURCE, .number = rel->number, .outputs = reader->outputs, .source = rows, .materialized = true};
    run.rels[rel->number] = source;
    return true;
}

static bool prepare(SqlQuery *query, Emitter *e, Run run, bool may_cut) {
    Rels cuts = {0};
    Uses uses = uses_find(&query->arena, run.plan, run.rels, query->rel, false);
    e->needed = uses.needed;
    e->used = uses.used;
    TRY(split_plan(e, query->rel, may_cut ? &cuts : NULL));
    if (!cuts.count) return true;
    size_t size = sizeof(Rel *) * (size_t)run.plan->rels.count;
    e->rels = run.rels = memcpy(arena_alloc(&query->arena, size), run.rels, size);
    FOR_EACH (cut, cuts) TRY(job_check(query->job) && run_piece(query, run, *cut, e->used));
    return prepare(query, e, run, false);
}

// A failure sticks to the connection, and the first step reports it.
static SqlQuery *open_run(Run run, const Rel *rel, bool may_cut) {
    SqlQuery *query = memory_alloc(sizeof *query);
    Job *job = run.plan->job;
    Db *db = job->catalog.db;
    Emitter emitter = {.plan = run.plan, .db = db, .sql.arena = &query->arena, .rels = run.rels};
    *query = (SqlQuery){.job = job, .rel = rel, .statement.db = db};
    bridge_register(db);
    if (prepare(query, &emitter, run, may_cut)) {
        emit_query(&emitter, rel, run.outer, run.values);
        query->sites = emitter.sites;
        query->statement = db_query_sql(db, &emitter.sql);
    } else if (!db->failure.code) {
        db->failure = *job->error;
    }
    sql_text_free(&emitter.sql);
    return query;
}

SqlQuery *sql_query_open(const Plan *plan, const Rel *rel) {
    return open_run((Run){plan, plan->rels.items}, rel, true);
}

Step sql_query_next(SqlQuery *query, Value *row) {
    Job *job = query->job;
    Db *db = query->statement.db;
    Waiter *outer = db->watched;
    db->watched = job->waiter;
    bool found = db_next(&query->statement);
    db->watched = outer;
    if (!found) {
        if (db->failure.code == ECANCELED) waiter_check(job->waiter, &db->failure);
        if (db_check(db, job->error)) return STEP_END;
        if (db->failure.code == EINVAL) db->failure.code = 0; // an expression failed, and not the connection
        return STEP_FAILED;
    }
    const Outputs *outputs = &query->rel->outputs;
    for (int i = 0; i < outputs->count; i++)
        cell_read(sqlite3_column_value(query->statement.statement, i), outputs->items[i].type, &row[i]);
    return STEP_ROW;
}

void sql_query_close(SqlQuery *query) {
    if (!query) return;
    db_query_close(&query->statement);
    for (Site *site = query->sites; site; site = site->next) {
        arena_free(&site->scratch);
        arena_free(&site->loaded);
    }
    FOR_EACH (rows, query->pieces) rows_release(*rows);
    arena_free(&query->arena);
    free(query);
}

bool sql_query_run_with(const Plan *plan, const Rel *rel, Exprs outer, const Value *values, Rows *out) {
    Job *job = plan->job;
    if (rel->source && rel->source->rows) return rows_append(out, rel->source->rows, job->error);
    CLEANUP(sql_query_close_at) SqlQuery *query = open_run((Run){plan, plan->rels.items, outer, values}, rel, true);
    return drain(query, out);
}
