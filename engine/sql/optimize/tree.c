// Walking and building the optimiser's trees.
#include "sql/optimize/pass.h"

bool rel_passes_columns(const Rel *rel) {
    return ONE_OF(rel->kind, REL_FILTER, REL_COMPUTE, REL_WINDOW, REL_SORT, REL_JOIN);
}

bool is_plain_join(const Rel *rel) {
    return rel->kind == REL_JOIN && rel->join == JOIN_INNER && !rel->first_match && !rel->dependent &&
           !rel_is_lateral(rel);
}

bool rel_provides(const Rel *rel, int column) {
    if (rel_has_column(rel, column)) return true;
    for (int i = rel_passes_columns(rel) ? rel->inputs.count : 0; i--;)
        if (rel_provides(rel->inputs.items[i], column)) return true;
    return false;
}

void rel_list_columns(Optimizer *o, const Rel *rel, Exprs *out) {
    if (rel_passes_columns(rel))
        FOR_EACH (input, rel->inputs) rel_list_columns(o, *input, out);
    FOR_EACH (output, rel->outputs) PUSH(o->arena, *out, expr_column(o->arena, *output));
}

Exprs outputs_of(Optimizer *o, const Rel *rel) {
    Exprs columns = {0};
    FOR_EACH (output, rel->outputs) PUSH(o->arena, columns, expr_column(o->arena, *output));
    return columns;
}

bool expr_reads(Optimizer *o, Expr *expr, const Rel *rel) {
    Exprs columns = {0};
    expr_collect_columns(o->arena, expr, &columns);
    FOR_EACH (column, columns)
        if (rel_provides(rel, (*column)->column)) return true;
    return false;
}

bool rel_provides_all(Optimizer *o, const Rel *rel, Expr *expr) {
    Exprs columns = {0};
    expr_collect_columns(o->arena, expr, &columns);
    FOR_EACH (column, columns)
        if (!rel_provides(rel, (*column)->column)) return false;
    return true;
}

void rel_rewrite(Optimizer *o, Rel *rel, Replace *replace, void *context) {
    FOR_EACH (output, rel->outputs)
        if (output->expr) output->expr = expr_rewrite(o->arena, output->expr, replace, context);
    if (rel->condition) rel->condition = expr_rewrite(o->arena, rel->condition, replace, context);
    FOR_EACH (key, rel->order) key->expr = expr_rewrite(o->arena, key->expr, replace, context);
    if (rel->source)
        FOR_EACH (argument, rel->source->args) *argument = expr_rewrite(o->arena, *argument, replace, context);
}

Rel *rewrite_inputs(Optimizer *o, Rel *rel, Rel *(*pass)(Optimizer *, Rel *)) {
    // The right side of a dependent join is rewritten once it has been unnested.
    for (int i = 0; rel->kind != REL_SHARED && i < rel->inputs.count - rel->dependent; i++)
        rel->inputs.items[i] = pass(o, rel->inputs.items[i]);
    return rel;
}

typedef struct {
    Optimizer *optimizer;
    Exprs from, to;
} Substitution;

static Expr *substitute(Expr *part, void *context);

static void substitute_throughout(Substitution *s, Rel *rel) {
    rel_rewrite(s->optimizer, rel, substitute, s);
    if (rel->kind != REL_SHARED)
        FOR_EACH (input, rel->inputs) substitute_throughout(s, *input);
}

static Expr *substitute(Expr *part, void *context) {
    Substitution *s = context;
    if (part->outer.count) {
        FOR_EACH (column, part->outer) *column = substitute(*column, s);
        substitute_throughout(s, part->query);
    }
    for (int i = 0; part->kind == EXPR_COLUMN && i < s->from.count; i++) {
        if (s->from.items[i]->column != part->column) continue;
        Expr *to = s->to.items[i];
        // A column may be read under a wider type than its own.
        return to->kind == EXPR_COLUMN ? expr_column(s->optimizer->arena, (Output){to->column, part->type})
                                       : expr_share(to);
    }
    return part;
}

Expr *expr_substitute(Optimizer *o, Expr *expr, Exprs from, Exprs to) {
    return expr_rewrite(o->arena, expr, substitute, &(Substitution){o, from, to});
}

void rel_substitute(Optimizer *o, Rel *rel, Exprs from, Exprs to) {
    rel_rewrite(o, rel, substitute, &(Substitution){o, from, to});
}

Expr *written_out(Optimizer *o, const Rel *rel, Expr *expr, int count) {
    Exprs columns = outputs_of(o, rel), definitions = {0};
    columns.count = count;
    for (int i = 0; i < count; i++) PUSH(o->arena, definitions, rel->outputs.items[i].expr);
    return expr_substitute(o, expr, columns, definitions);
}

Exprs conjuncts_in(Optimizer *o, Expr *condition) {
    Exprs conjuncts = {0};
    conjuncts_of(o->arena, condition, &conjuncts);
    return conjuncts;
}

Expr *equal_or_both_null(Optimizer *o, Exprs left, Exprs right) {
    Exprs tests = {0};
    for (int i = 0; i < left.count; i++)
        PUSH(o->arena, tests, expr_test(o->plan, "EQUAL_NULL", EXPRS(o->arena, left.items[i], right.items[i])));
    return expr_all(o->plan, tests);
}

Rel *make_filter(Optimizer *o, Rel *input, Exprs conjuncts) {
    if (!conjuncts.count) return input;
    Rel *filter = rel_new(o->plan, REL_FILTER, input);
    filter->condition = expr_all(o->plan, conjuncts);
    return filter;
}

Rel *make_join(Optimizer *o, JoinKind kind, Rel *left, Rel *right, Expr *condition) {
    Rel *join = rel_new(o->plan, REL_JOIN, left);
    PUSH(o->arena, join->inputs, right);
    join->join = kind;
    join->condition = condition;
    return join;
}

Rel *make_reader(Optimizer *o, Rel *shared) {
    Rel *reader = rel_new(o->plan, REL_SHARED, shared);
    FOR_EACH (output, shared->outputs) rel_add(o->plan, reader, output->type, NULL);
    PUSH(o->arena, o->readers, (Reader){reader});
    return reader;
}

Expr *add_aggregate(Optimizer *o, Rel *aggregate, const char *name, Type type, Expr *column) {
    Expr *call = expr_of(o->arena, functions_find(o->job, name)->function, type, EXPRS(o->arena, column));
    call->kind = EXPR_AGGREGATE;
    call->details = NEW(o->arena, CallDetails);
    *call->details = (CallDetails){.own = 1, .start = BOUND_START, .end = BOUND_END};
    return rel_add(o->plan, aggregate, type, call);
}

Expr *add_column(Optimizer *o, Rel **rel, Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return expr;
    *rel = rel_new(o->plan, REL_COMPUTE, *rel);
    return rel_add(o->plan, *rel, expr->type, expr);
}
