// Makes the operators of a plan, and reads the rows of the topmost.
#include "sql/execute/cursor.h"

#include "base/cores.h"
#include "sql/execute/operator.h"
#include "sql/optimize/optimize.h"
#include "sql/sqlite/query.h"

#include <stdlib.h>

struct Cursor {
    Executor executor;
    RowReader top;
    SqlQuery *unoptimised; // with USE_OPTIMIZER off, SQLite is given the whole plan
};

Cursor *cursor_open(const Plan *plan, const Rel *rel) {
    Cursor *cursor = memory_alloc(sizeof *cursor);
    Executor *x = &cursor->executor;
    Job *job = x->job = plan->job;
    if (!session_parameter_on(job->session, "USE_OPTIMIZER"))
        return cursor->unoptimised = sql_query_open(plan, rel), cursor;

    x->plan = (Plan){.job = job, .arena = &x->arena};
    const Rel *root = optimize(&x->plan, plan, rel, false);
    Db *db = job->catalog.db;
    if (!root && !db->failure.code) db->failure = *job->error;
    if (!root) return cursor;
    x->budget = (size_t)session_parameter_int(job->session, "QUERY_MEMORY_IN_KB") << 10;
    x->threads = (int)session_parameter_int(job->session, "QUERY_THREADS");
    if (!x->threads) x->threads = MOST_THREADS;

    x->slots = NEW_ARRAY(&x->arena, Value, x->plan.column_count);
    x->renumbered = NEW_ARRAY(&x->arena, int, x->plan.column_count);
    x->results = NEW_ARRAY(&x->arena, Result *, x->plan.rels.count);
    cursor->top.op = operator_new(x, root, NULL);
    return cursor;
}

Step cursor_next(Cursor *cursor, Value *row) {
    if (cursor->unoptimised) return sql_query_next(cursor->unoptimised, row);
    const Executor *x = &cursor->executor;
    return cursor->top.op ? row_reader_next(&cursor->top, row)
                          : (db_check(x->job->catalog.db, x->job->error), STEP_FAILED);
}

void cursor_close(Cursor *cursor) {
    if (!cursor) return;
    Executor *x = &cursor->executor;
    sql_query_close(cursor->unoptimised);
    FOR_EACH (op, x->operators) operator_close(*op);
    results_free(x);
    profile_record(x);
    arena_free(&x->arena);
    free(cursor);
}

bool plan_run(const Plan *plan, const Rel *rel, Rows *out) {
    Job *job = plan->job;
    if (rel->source && rel->source->rows) return rows_append(out, rel->source->rows, job->error);
    SCOPED_PLAN_CURSOR(cursor, plan, rel);
    Value *row = NEW_ARRAY(&cursor->executor.arena, Value, rel->outputs.count);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        TRY(rows_add(out, row, job->error));
        if (job->activity) atomic_store_explicit(&job->activity->rows, out->count, memory_order_relaxed);
    }
    return step == STEP_END;
}

bool plan_explain(const Plan *plan, const Rel *rel, int depth, PlanLines *lines) {
    SCOPED_ARENA(arena);
    Plan optimised = {.job = plan->job, .arena = &arena};
    // The optimiser's estimates and choices would tell of hidden rows.
    bool optimising = session_parameter_on(plan->job->session, "USE_OPTIMIZER") && !plan->job->conceals;
    TRY(!optimising || (rel = optimize(&optimised, plan, rel, true)));
    return plan_print(optimising ? &optimised : plan, rel, depth, lines), true;
}
