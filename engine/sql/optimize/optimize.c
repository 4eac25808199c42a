// The order of the passes.
#include "sql/optimize/optimize.h"

#include "sql/optimize/pass.h"

static Rel *estimate_all(Optimizer *o, Rel *rel) {
    rewrite_inputs(o, rel, estimate_all);
    estimate_rows(o, rel);
    return rel;
}

// A root is a projection, which every pass keeps in its place.
static bool run_pass(Optimizer *o, Rel *(*pass)(Optimizer *, Rel *)) {
    FOR_EACH (root, o->roots) pass(o, *root);
    return job_check(o->job);
}

Rel *optimize(Plan *out, const Plan *bound, const Rel *root, Effort effort) {
    Optimizer optimizer = {.plan = out, .job = out->job, .arena = out->arena, .as_written = effort == AS_WRITTEN};
    Optimizer *o = &optimizer;
    Rel *result = import_plan(o, bound, root);
    TRY(result);
    // Filters go down first, so that a subquery is run only for the rows that pass them. Going backwards meets the
    // readers of a root before the root itself.
    for (int i = o->imported.count; i--;) {
        filter_for_readers(o, o->imported.items[i]);
        push_filters(o, o->imported.items[i]);
    }
    FOR_EACH (imported, o->imported) {
        Rel *unnested = unnest_subqueries(o, *imported);
        PUSH(o->arena, o->roots, unnested);
    }
    if (o->unnested) TRY(run_pass(o, push_filters));
    if (!o->as_written) {
        TRY(run_pass(o, order_joins) && run_pass(o, read_paths_in_scans));
        for (int i = o->roots.count; i--;) hoist_expressions(o, o->roots.items[i]);
    }
    TRY(run_pass(o, choose_join_methods));
    if (o->job->guests) TRY(run_pass(o, batch_calls));
    if (effort == ESTIMATED) TRY(run_pass(o, estimate_all));
    prune_columns(o);
    if (!o->as_written) TRY(run_pass(o, share_expressions));
    return result;
}
