// Joins a correlated relation with its domain: the distinct values of the outer columns that it reads. The join is
// pushed down until nothing beneath it is correlated, and there it is an ordinary one. On the way, each operator is
// made to work on each of the domain's rows apart. (Neumann and Kemper, "Unnesting Arbitrary Queries", 2015.)
#include "sql/optimize/pass.h"

typedef struct {
    Exprs columns;
    bool found;
} Search;

static Expr *note_column(Expr *part, void *context) {
    Search *search = context;
    search->found |= part->kind == EXPR_COLUMN && exprs_contain(search->columns, part);
    FOR_EACH (column, part->outer) note_column(*column, context);
    return part;
}

bool rel_reads_any(Optimizer *o, Rel *rel, Exprs columns) {
    Search search = {columns};
    rel_rewrite(o, rel, note_column, &search);
    for (int i = 0; rel->kind != REL_SHARED && i < rel->inputs.count; i++)
        search.found = search.found || rel_reads_any(o, rel->inputs.items[i], columns);
    return search.found;
}

static void substitute_beneath(Optimizer *o, Rel *rel, Exprs from, Exprs to) {
    rel_substitute(o, rel, from, to);
    if (rel->kind != REL_SHARED)
        FOR_EACH (input, rel->inputs) substitute_beneath(o, *input, from, to);
}

static Exprs joined(Optimizer *o, Exprs first, Exprs second) {
    Exprs both = exprs_of(o->arena, first.items, first.count);
    FOR_EACH (expr, second) PUSH(o->arena, both, *expr);
    return both;
}

static Exprs identifying(const Domain *domain, Exprs keys) {
    return (Exprs){keys.items, domain->identifying};
}

Expr *same_row_of(Optimizer *o, const Domain *domain, Exprs keys, Exprs others) {
    return equal_or_both_null(o, identifying(domain, keys), others);
}

static Exprs add_outputs(Optimizer *o, Rel *rel, Exprs exprs) {
    Exprs columns = {0};
    FOR_EACH (expr, exprs)
        PUSH(o->arena, columns,
             rel_add(o->plan, rel, (*expr)->type,
                     rel->kind == REL_PROJECT || rel->kind == REL_AGGREGATE ? *expr : NULL));
    return columns;
}

static Expr *partitioned(Optimizer *o, const Expr *window, Exprs keys) {
    int before = window->details->own + window->details->within;
    Exprs args = joined(o, joined(o, (Exprs){window->args.items, before}, keys),
                        (Exprs){window->args.items + before, window->args.count - before});
    Expr *copy = expr_copy(o->arena, window, args);
    *(copy->details = NEW(o->arena, CallDetails)) = *window->details;
    copy->details->partition += keys.count;
    return copy;
}

// LIMIT counts the rows of each of the domain's rows apart.
static Rel *limit_each(Optimizer *o, Rel *sort, Exprs keys) {
    Expr *number = expr_new(o->arena, EXPR_WINDOW, type_number(18, 0), NOWHERE);
    number->function = functions_find(o->job, "ROW_NUMBER")->function;
    number->details = NEW(o->arena, CallDetails);
    *number->details =
        (CallDetails){.partition = keys.count, .order = sort->order.count, .start = BOUND_START, .end = BOUND_END};
    Exprs args = joined(o, keys, (Exprs){0});
    FOR_EACH (key, sort->order) {
        PUSH(o->arena, args, key->expr);
        PUSH(o->arena, number->details->directions, key->direction);
    }
    expr_set_args(number, args);
    Rel *window = rel_new(o->plan, REL_WINDOW, sort->inputs.items[0]);
    Expr *place = rel_add(o->plan, window, number->type, number);
    Exprs tests = {0};
    if (sort->offset)
        PUSH(o->arena, tests, expr_test(o->plan, ">", EXPRS(o->arena, place, expr_int(o->arena, sort->offset))));
    if (sort->limit >= 0)
        PUSH(o->arena, tests,
             expr_test(o->plan, "<=", EXPRS(o->arena, place, expr_int(o->arena, sort->offset + sort->limit))));
    return make_filter(o, window, tests);
}

// An aggregate with no keys has a row even where there is nothing to count, and a grouping does not. So each row of
// the domain that found no group gets the results for no rows.
static Unnested fill_empty_groups(Optimizer *o, const Domain *domain, Unnested groups) {
    Rel *reader = make_reader(o, domain->shared), *aggregate = groups.rel;
    Exprs keys = outputs_of(o, reader);
    Rel *join = make_join(o, JOIN_LEFT, reader, aggregate, same_row_of(o, domain, keys, groups.keys));
    Rel *filled = rel_new(o->plan, REL_COMPUTE, join);
    for (Output *output = aggregate->outputs.items + aggregate->key_count;
         output < aggregate->outputs.items + aggregate->outputs.count; output++) {
        Value empty = aggregate_of_nothing(o->job, o->arena, output->expr);
        if (empty.null) continue;
        int id = output->id;
        output->id = o->plan->column_count++;
        Exprs choices = EXPRS(o->arena, expr_column(o->arena, *output), expr_constant(o->arena, output->type, empty));
        PUSH(o->arena, filled->outputs,
             (Output){id, output->type,
                      expr_of(o->arena, functions_find(o->job, "COALESCE")->function, output->type, choices)});
    }
    return (Unnested){filled->outputs.count ? filled : join, keys};
}

static Unnested group_each(Optimizer *o, const Domain *domain, Rel *aggregate, Exprs keys) {
    Outputs own = aggregate->outputs;
    bool keyless = !aggregate->key_count;
    aggregate->outputs = (Outputs){0};
    Unnested groups = {aggregate, add_outputs(o, aggregate, identifying(domain, keys))};
    FOR_EACH (output, own) PUSH(o->arena, aggregate->outputs, *output);
    aggregate->key_count += domain->identifying;
    for (int i = domain->identifying; i < keys.count; i++)
        PUSH(o->arena, groups.keys, add_aggregate(o, aggregate, "ANY_VALUE", keys.items[i]->type, keys.items[i]));
    return keyless ? fill_empty_groups(o, domain, groups) : groups;
}

static Unnested join_each(Optimizer *o, const Domain *domain, Rel *join) {
    Rel **left = &join->inputs.items[0], **right = &join->inputs.items[1];
    bool follows_left = join->dependent || rel_is_lateral(join);
    bool on_right = !follows_left && rel_reads_any(o, *right, domain->outer);
    bool on_left = !on_right || join->join == JOIN_LEFT || rel_reads_any(o, *left, domain->outer);
    Unnested sides[2] = {{*left}, {*right}};
    if (on_left) sides[0] = join_with_domain(o, domain, *left);
    if (on_right) sides[1] = join_with_domain(o, domain, *right);
    *left = sides[0].rel;
    *right = sides[1].rel;
    Exprs keys = sides[!on_left].keys;
    if (follows_left) substitute_beneath(o, *right, domain->outer, keys);
    rel_substitute(o, join, domain->outer, keys);
    if (on_left && on_right)
        join->condition = expr_all(o->plan, joined(o, conjuncts_in(o, same_row_of(o, domain, keys, sides[1].keys)),
                                                   conjuncts_in(o, join->condition)));
    return (Unnested){join, keys};
}

static Unnested combine_each(Optimizer *o, const Domain *domain, Rel *rel) {
    FOR_EACH (arm, rel->inputs) join_with_domain(o, domain, *arm);
    return (Unnested){rel, add_outputs(o, rel, domain->outer)};
}

// A projection stays in its place, and gets the keys as its last columns.
Unnested join_with_domain(Optimizer *o, const Domain *domain, Rel *rel) {
    if (rel->kind != REL_PROJECT && !rel_reads_any(o, rel, domain->outer)) {
        Rel *reader = make_reader(o, domain->shared);
        return (Unnested){rel->kind == REL_ONE_ROW ? reader : make_join(o, JOIN_INNER, reader, rel, NULL),
                          outputs_of(o, reader)};
    }
    if (rel->kind == REL_JOIN) return join_each(o, domain, rel);
    if (rel->kind == REL_UNION_ALL) return combine_each(o, domain, rel);
    Unnested input = join_with_domain(o, domain, rel->inputs.items[0]);
    rel->inputs.items[0] = input.rel;
    rel_substitute(o, rel, domain->outer, input.keys);
    if (rel->kind == REL_PROJECT) return (Unnested){rel, add_outputs(o, rel, input.keys)};
    if (rel->kind == REL_AGGREGATE) return group_each(o, domain, rel, input.keys);
    if (rel->kind == REL_SORT && (rel->limit >= 0 || rel->offset))
        rel = limit_each(o, rel, identifying(domain, input.keys));
    else if (rel->kind == REL_WINDOW)
        FOR_EACH (output, rel->outputs) output->expr = partitioned(o, output->expr, identifying(domain, input.keys));
    return (Unnested){rel, input.keys};
}
