// Marks what is bound from a secure object or a policy, and puts the fence on its rows.
#include "sql/bind/fence.h"

#include "session/access.h"
#include "sql/optimize/condition.h"

bool object_is_secure(const Catalog *catalog, const Object *object) {
    return property_get(catalog, object->id, "SECURE") != NULL;
}

static bool reader_owns(Job *job, const Object *object) {
    Authority current = job->current;
    job->current = job->reader;
    bool owns = access_has(job, object, "OWNERSHIP");
    job->current = current;
    return owns;
}

void conceal_figures(Job *job) {
    job->conceals = true;
    if (job->profile) job->profile->concealed = true;
}

Secrecy secrecy_enter(Binder *b, const Object *object) {
    Job *job = b->job;
    bool is_policy = ONE_OF(object->kind, KIND_MASKING_POLICY, KIND_ROW_ACCESS_POLICY);
    Secrecy secrecy = {is_policy || object_is_secure(&job->catalog, object), b->plan.concealing};
    if (!secrecy.guarded) return secrecy;
    job->reads_protected = true;
    if (reader_owns(job, object)) return secrecy;
    b->plan.concealing = true;
    conceal_figures(job);
    return secrecy;
}

bool secrecy_leave(Binder *b, Secrecy secrecy, bool ok) {
    // The error of a definition that is only being checked is about text that its author has just written.
    bool is_read = !b->describing || b->job->refreshing;
    if (!ok && secrecy.guarded && b->plan.concealing)
        error_conceal(b->job->error);
    else if (!ok && secrecy.guarded && is_read)
        error_mark_confidential(b->job->error);
    b->plan.concealing = secrecy.was_concealing;
    return ok;
}

bool bind_point_beneath(Binder *b, const Object *source, const Point *point, IdList tables, int64_t *version) {
    Secrecy secrecy = secrecy_enter(b, source);
    return secrecy_leave(b, secrecy, bind_point(b, point, tables, version));
}

// A condition that evaluates those that may fail, and is false. NULL if there are none.
static Expr *try_arguments(Binder *b, Exprs args) {
    Exprs tests = {0};
    FOR_EACH (argument, args)
        if (expr_may_fail(*argument) || ((*argument)->has & HAS_QUERY))
            PUSH(b->arena, tests, CALL_OF(b, "IS NULL", NOWHERE, CALL_OF(b, "IS NULL", NOWHERE, *argument)));
    return tests.count > 1 ? expr_call(b, "OR", NOWHERE, tests) : tests.count ? tests.items[0] : NULL;
}

Expr *secret_after_arguments(Binder *b, Exprs args, Expr *result) {
    Expr *never = try_arguments(b, args);
    return never ? CALL_OF(b, "IFF", NOWHERE, never, expr_constant(b->arena, result->type, NULL_VALUE), result)
                 : result;
}

// The rows become the second arm of a union, whose first has none.
void secret_rows_after_arguments(Binder *b, Exprs args, Relation *rows, Exprs *captured) {
    Expr *never = try_arguments(b, args);
    if (!never) return;
    expr_collect_columns(b->arena, never, captured);
    Exprs nulls = {0};
    FOR_EACH (output, rows->rel->outputs) PUSH(b->arena, nulls, expr_constant(b->arena, output->type, NULL_VALUE));
    Rel *none = rel_filter(&b->plan, rel_new(&b->plan, REL_ONE_ROW, NULL), never);
    Rels arms = {0};
    PUSH(b->arena, arms, rel_project(&b->plan, none, nulls));
    PUSH(b->arena, arms, rows->rel);
    rows->rel = rel_union(&b->plan, arms);
    for (int i = 0; i < rows->columns.count; i++) rows->columns.items[i].expr = rel_column(&b->plan, rows->rel, i);
}

static const char *name_of_output(Visibles columns, int id) {
    FOR_EACH (column, columns)
        if (column->expr->kind == EXPR_COLUMN && column->expr->column == id) return column->name;
    return NULL;
}

void fence_rows(Binder *b, const Object *object, const Object *guard, Relation *relation) {
    Fence *fence = NEW(b->arena, Fence);
    *fence = (Fence){.object = object, .concealed = !reader_owns(b->job, guard)};
    Rel *rel = rel_passing(&b->plan, REL_PROJECT, relation->rel);
    FOR_EACH (output, rel->outputs) PUSH(b->arena, fence->columns, name_of_output(relation->columns, output->id));
    rel->fence = fence;
    relation->rel = rel;
}
