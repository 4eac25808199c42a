// Makes the operators of a plan, and reads the rows of the topmost.
#include "sql/execute/cursor.h"

#include "base/cores.h"
#include "sql/execute/operator.h"
#include "sql/optimize/optimize.h"

#include <stdlib.h>

struct Cursor {
    Executor executor;
    RowReader top;
    Error *failure; // of the optimiser
};

Cursor *cursor_open(const Plan *plan, const Rel *rel) {
    Cursor *cursor = memory_alloc(sizeof *cursor);
    Executor *x = &cursor->executor;
    Job *job = x->job = plan->job;
    x->unoptimised = !session_parameter_on(job->session, "USE_OPTIMIZER");
    x->plan = (Plan){.job = job, .arena = &x->arena};
    const Rel *root = optimize(&x->plan, plan, rel, x->unoptimised ? AS_WRITTEN : OPTIMISED);
    if (!root) {
        cursor->failure = NEW(&x->arena, Error);
        *cursor->failure = *job->error;
        return cursor;
    }
    x->budget = (size_t)session_parameter_int(job->session, "QUERY_MEMORY_IN_KB") << 10;
    x->budget = MIN(x->budget, job->firn->memory.limit);
    x->threads = (int)session_parameter_int(job->session, "QUERY_THREADS");
    if (!x->threads) x->threads = MOST_THREADS;

    x->slots = NEW_ARRAY(&x->arena, Value, x->plan.column_count);
    x->results = NEW_ARRAY(&x->arena, Result *, x->plan.rels.count);
    cursor->top.op = operator_new(x, root, NULL);
    return cursor;
}

Step cursor_next(Cursor *cursor, Value *row) {
    if (!cursor->failure) return row_reader_next(&cursor->top, row);
    *cursor->executor.job->error = *cursor->failure;
    return STEP_FAILED;
}

void cursor_close(Cursor *cursor) {
    if (!cursor) return;
    Executor *x = &cursor->executor;
    FOR_EACH (op, x->operators) operator_close(*op);
    results_free(x);
    assert(!x->memory);
    budget_hold(&x->job->firn->memory, &x->overhead, 0);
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
    TRY(!optimising || (rel = optimize(&optimised, plan, rel, ESTIMATED)));
    plan_print(optimising ? &optimised : plan, rel, depth, lines);
    return true;
}
