// Gives each call that costs less in batches a relation of its own, where the executor can run it so.
// A call that a condition guards stays where it is, and is made for one row at a time.
#include "sql/optimize/pass.h"

static bool is_open(const Expr *expr) {
    return expr->kind == EXPR_CALL && !expr->shared && !(expr->function->flags & LAZY);
}

static bool has_batched(const Expr *expr) {
    if (!is_open(expr)) return false;
    FOR_EACH (argument, expr->args)
        if (has_batched(*argument)) return true;
    return expr->function->run_batch;
}

// The calls are computed above `*input`, the innermost first.
static Expr *hoist(Optimizer *o, Expr *expr, Rel **input) {
    if (!has_batched(expr)) return expr;
    Exprs args = {0};
    FOR_EACH (argument, expr->args) PUSH(o->arena, args, hoist(o, *argument, input));
    expr = expr_copy(o->arena, expr, args);
    if (!expr->function->run_batch) return expr;
    *input = rel_new(o->plan, REL_COMPUTE, *input);
    return rel_add(o->plan, *input, expr->type, expr);
}

// Each conjunct is still tested only on the rows that have passed those before it.
static Rel *split_condition(Optimizer *o, Rel *rel) {
    Exprs conjuncts = conjuncts_in(o, rel->condition);
    int first = 0;
    while (first < conjuncts.count && !has_batched(conjuncts.items[first])) first++;
    if (first == conjuncts.count) return rel;
    rel->condition = expr_all(o->plan, (Exprs){conjuncts.items, first});
    if (rel->kind == REL_FILTER && !first) rel = rel->inputs.items[0];
    for (int i = first; i < conjuncts.count; i++) {
        Expr *test = hoist(o, conjuncts.items[i], &rel);
        rel = make_filter(o, rel, EXPRS(o->arena, test));
    }
    return rel;
}

Rel *batch_calls(Optimizer *o, Rel *rel) {
    rewrite_inputs(o, rel, batch_calls);
    if (ONE_OF(rel->kind, REL_FILTER, REL_SCAN)) return split_condition(o, rel);
    if (rel->kind == REL_COMPUTE)
        FOR_EACH (output, rel->outputs) output->expr = hoist(o, output->expr, &rel->inputs.items[0]);
    return rel;
}
