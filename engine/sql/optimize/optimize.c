// The order of the passes.
#include "sql/optimize/optimize.h"

#include "sql/optimize/pass.h"

static Rel *estimate_all(Optimizer *o, Rel *rel) {
    rewrite_inputs(o, rel, estimate_all);
    return estimate_rows(o, rel), rel;
}

// A root is a projection, which every pass keeps in its place.
static bool run_pass(Optimizer *o, Rel *(*pass)(Optimizer *, Rel *)) {
    FOR_EACH (root, o->roots) pass(o, *root);
    return job_check(o->job);
}

Rel *optimize(Plan *out, const Plan *bound, const Rel *root, bool estimating) {
    Optimizer optimizer = {.plan = out, .job = out->job, .arena = out->arena}, *o = &optimizer;
    Rel *result = import_plan(o, bound, root);
    TRY(result);
    // Filters go down first, so that a subquery is run only for the rows that pass them.
    FOR_EACH (imported, o->imported) {
        Rel *unnested = unnest_subqueries(o, push_filters(o, *imported));
        PUSH(o->arena, o->roots, unnested);
    }
    TRY((!o->unnested || run_pass(o, push_filters)) && run_pass(o, order_joins));
    TRY(run_pass(o, read_paths_in_scans) && run_pass(o, choose_join_methods));
    TRY(!o->job->guests || run_pass(o, batch_calls));
    TRY(!estimating || run_pass(o, estimate_all));
    prune_columns(o);
    return run_pass(o, narrow_arithmetic) && run_pass(o, share_expressions) ? result : NULL;
}
