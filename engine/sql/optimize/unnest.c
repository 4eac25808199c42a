// Turns correlated subqueries into joins. The subquery is run once for all the distinct values that it reads from
// outside (dependent_join.c), and each outer row then looks up its result.
#include "sql/optimize/optimize.h"
#include "sql/optimize/pass.h"

static Rel *add_root(Optimizer *o, Rel *input, Exprs columns) {
    Rel *root = rel_project(o->plan, input, columns);
    PUSH(o->arena, o->roots, root);
    return root;
}

static Rel *first_match(Optimizer *o, JoinKind kind, Rel *left, Rel *right, Expr *condition) {
    Rel *join = make_join(o, kind, left, right, condition);
    o->unnested = join->first_match = true;
    return join;
}

static bool has_json(Exprs columns) {
    FOR_EACH (column, columns)
        if (type_is_json((*column)->type)) return true;
    return false;
}

static bool run_next_number(Call *c) {
    int64_t *last = c->expr->cache;
    return give_int(c, ++*last);
}

// A document can be large, and the subquery would hash and compare it for each of its own rows. So the domain's rows
// get numbers to be known by, and each row of `*input` looks up its number.
static Domain numbered_domain(Optimizer *o, Rel **input, Rel *distinct, Exprs outer) {
    static const Function next_number = {"NEXT NUMBER", .run = run_next_number, .flags = VOLATILE | NEVER_FAILS};
    Exprs values = outputs_of(o, distinct);
    Expr *counter = expr_of(o->arena, &next_number, type_number(18, 0), (Exprs){0});
    counter->cache = NEW(o->arena, int64_t);
    Exprs columns = EXPRS(o->arena, add_column(o, &distinct, counter));
    FOR_EACH (value, values) PUSH(o->arena, columns, *value);
    Rel *shared = add_root(o, distinct, columns), *reader = make_reader(o, shared);
    Exprs read = outputs_of(o, reader), numbered = EXPRS(o->arena, read.items[0]);
    *input =
        first_match(o, JOIN_LEFT, *input, reader, equal_or_both_null(o, outer, (Exprs){read.items + 1, outer.count}));
    FOR_EACH (column, outer) PUSH(o->arena, numbered, *column);
    return (Domain){shared, numbered, .identifying = 1};
}

// `*input` is set apart to be read twice. Only the rows that pass `guard`, if there is one, add to the domain.
static Domain domain_of(Optimizer *o, Rel **input, Exprs outer, Expr *guard) {
    Domain domain = {.outer = exprs_of(o->arena, outer.items, outer.count)};
    // The subquery may tell apart values that are equal, so it is run for each spelling.
    FOR_EACH (column, outer) {
        if (!type_has_spellings((*column)->type)) continue;
        Expr *spelling = expr_of(o->arena, functions_find(o->job, "SPELLING OF")->function, type_of(TYPE_BINARY),
                                 EXPRS(o->arena, *column));
        PUSH(o->arena, domain.outer, add_column(o, input, spelling));
    }
    Exprs columns = {0};
    rel_list_columns(o, *input, &columns);
    Rel *shared = add_root(o, *input, columns), *reader = make_reader(o, shared);
    // Those above go on knowing the columns by their numbers.
    *input = make_reader(o, shared);
    for (int i = 0; i < columns.count; i++) (*input)->outputs.items[i].id = columns.items[i]->column;
    Exprs again = outputs_of(o, reader);
    if (guard) reader = make_filter(o, reader, EXPRS(o->arena, expr_substitute(o, guard, columns, again)));
    Rel *distinct = rel_new(o->plan, REL_AGGREGATE, reader);
    FOR_EACH (column, domain.outer)
        rel_add(o->plan, distinct, (*column)->type, expr_substitute(o, *column, columns, again));
    distinct->key_count = domain.identifying = domain.outer.count;
    if (has_json(outer)) return numbered_domain(o, input, distinct, domain.outer);
    domain.shared = add_root(o, distinct, outputs_of(o, distinct));
    return domain;
}

// Gives the rows of `rel` for every row of `*input`, and the condition on which they go together.
static Rel *decorrelate(Optimizer *o, Rel **input, Rel *rel, Exprs outer, Expr *guard, Expr **condition) {
    Domain domain = domain_of(o, input, outer, guard);
    Unnested unnested = join_with_domain(o, &domain, rel);
    *condition = same_row_of(o, &domain, domain.outer, unnested.keys);
    return unnest_subqueries(o, push_filters(o, unnested.rel));
}

// The usual EXISTS needs no domain: it filters a relation that is not correlated, and that filter is the condition.
static Rel *filtered_relation(Optimizer *o, const Expr *exists, Expr *guard, Expr **condition) {
    Rel *rel = exists->query;
    Exprs conjuncts = conjuncts_in(o, guard), filters = {0};
    while (ONE_OF(rel->kind, REL_PROJECT, REL_COMPUTE) ||
           (rel->kind == REL_SORT && rel->limit && !rel->offset && !rel->fence))
        rel = rel->inputs.items[0];
    for (; rel->kind == REL_FILTER; rel = rel->inputs.items[0]) {
        if (rel->condition->has & (HAS_VOLATILE | HAS_CORRELATION)) return NULL;
        PUSH(o->arena, filters, rel->condition);
    }
    if (rel_reads_any(o, rel, exists->outer)) return NULL;
    while (filters.count) conjuncts_of(o->arena, filters.items[--filters.count], &conjuncts);
    *condition = expr_all(o->plan, conjuncts);
    return unnest_subqueries(o, push_filters(o, rel));
}

static Expr *equals_row(Optimizer *o, Exprs left, Exprs right) {
    Exprs tests = {0};
    for (int i = 0; i < left.count; i++)
        PUSH(o->arena, tests, expr_test(o->plan, "=", EXPRS(o->arena, left.items[i], right.items[i])));
    return expr_all(o->plan, tests);
}

// Where only TRUE counts, x IN (SELECT y …) is EXISTS (… WHERE x = y). Elsewhere it is the aggregate that gives TRUE
// if x = y for some row, else NULL if that is unknown for some, else FALSE.
static Expr *without_in(Optimizer *o, const Expr *in, bool required) {
    enum { UNKNOWN = 2 }; // as ANY IS TRUE gives it
    Exprs values = {0};
    FOR_EACH (output, in->query->outputs) PUSH(o->arena, values, output->expr);
    Expr *equal = equals_row(o, in->args, values);
    Expr *subquery = expr_new(o->arena, required ? EXPR_EXISTS : EXPR_SUBQUERY, in->type, in->at);
    Rel *rel = in->query->inputs.items[0];
    subquery->outer = exprs_of(o->arena, in->outer.items, in->outer.count);
    FOR_EACH (argument, in->args) expr_collect_columns(o->arena, *argument, &subquery->outer);
    if (required) {
        subquery->query = rel_project(o->plan, make_filter(o, rel, EXPRS(o->arena, equal)), (Exprs){0});
        return subquery;
    }
    Expr *outcome = add_column(o, &rel, equal);
    rel = rel_new(o->plan, REL_AGGREGATE, rel);
    Expr *any = add_aggregate(o, rel, "ANY IS TRUE", type_number(1, 0), outcome);
    Exprs args = EXPRS(o->arena, any, expr_int(o->arena, UNKNOWN));
    Expr *truth = add_column(o, &rel, expr_test(o->plan, "NULLIF", args));
    subquery->query = rel_project(o->plan, rel, EXPRS(o->arena, truth));
    return subquery;
}

// Joins a subquery to `*input`, and gives its value there. A `required` one drops the rows for which it is not true.
static Expr *join_subquery(Optimizer *o, Rel **input, Expr *subquery, Expr *guard, bool required) {
    if (subquery->kind == EXPR_IN) subquery = without_in(o, subquery, required);
    bool exists = subquery->kind == EXPR_EXISTS;
    Expr *condition = NULL, *value = exists ? NULL : subquery->query->outputs.items[0].expr;
    Rel *right = exists ? filtered_relation(o, subquery, guard, &condition) : NULL;
    if (!right) right = decorrelate(o, input, subquery->query->inputs.items[0], subquery->outer, guard, &condition);
    if (exists && !required) {
        Expr *found = add_column(o, &right, expr_constant(o->arena, subquery->type, value_int(true)));
        value = expr_test(o->plan, "NOT", EXPRS(o->arena, expr_test(o->plan, "IS NULL", EXPRS(o->arena, found))));
    }
    *input = first_match(o, exists && required ? JOIN_INNER : JOIN_LEFT, *input, right, condition);
    return value;
}

typedef struct {
    Expr *subquery, *value;
} Swap;

static Expr *find_correlated(Expr *part, void *context) {
    Swap *swap = context;
    if (part->outer.count && !swap->subquery) swap->subquery = part;
    return part;
}

static Expr *put_value(Expr *part, void *context) {
    Swap *swap = context;
    return part->query == swap->subquery->query ? swap->value : part;
}

static Expr *unnest_expr(Optimizer *o, Rel **input, Expr *expr) {
    while (expr->has & HAS_CORRELATION) {
        Swap swap = {0};
        expr_rewrite(o->arena, expr, find_correlated, &swap);
        swap.value = join_subquery(o, input, swap.subquery, reaches_subquery(o, expr), false);
        expr = expr_rewrite(o->arena, expr, put_value, &swap);
    }
    return expr;
}

// A required IN that is not correlated is a semi-join too, so that its keys can be looked up in an index.
static Rel *unnest_filter(Optimizer *o, Rel *filter) {
    Rel *rel = filter->inputs.items[0];
    Exprs conjuncts = conjuncts_in(o, filter->condition), plain = {0};
    FOR_EACH (item, conjuncts) {
        Expr *conjunct = *item;
        if (!(conjunct->has & HAS_CORRELATION) && conjunct->kind != EXPR_IN) {
            PUSH(o->arena, plain, conjunct);
            continue;
        }
        rel = make_filter(o, rel, plain);
        plain = (Exprs){0};
        if (conjunct->outer.count && conjunct->kind != EXPR_SUBQUERY) {
            join_subquery(o, &rel, conjunct, NULL, true);
        } else if (conjunct->has & (HAS_CORRELATION | HAS_VOLATILE)) {
            PUSH(o->arena, plain, unnest_expr(o, &rel, conjunct));
        } else {
            Rel *reader = make_reader(o, conjunct->query);
            rel = first_match(o, JOIN_INNER, rel, reader, equals_row(o, conjunct->args, outputs_of(o, reader)));
        }
    }
    return make_filter(o, rel, plain);
}

static Rel *unnest_dependent_join(Optimizer *o, Rel *join) {
    Rel **left = &join->inputs.items[0], **right = &join->inputs.items[1];
    Exprs columns = {0}, outer = {0}, conjuncts = {0};
    Expr *condition = NULL;
    rel_list_columns(o, *left, &columns);
    FOR_EACH (column, columns)
        if (rel_reads_any(o, *right, (Exprs){column, 1})) PUSH(o->arena, outer, *column);
    *right = outer.count ? decorrelate(o, left, *right, outer, NULL, &condition)
                         : unnest_subqueries(o, push_filters(o, *right));
    conjuncts_of(o->arena, condition, &conjuncts);
    conjuncts_of(o->arena, join->condition, &conjuncts);
    join->condition = expr_all(o->plan, conjuncts);
    join->dependent = false;
    o->unnested = true;
    return join;
}

// (SELECT j …):key would search the same document for each row. As a subquery of its own, it is found once.
static Expr *follow_path_once(Expr *part, void *optimizer) {
    Optimizer *o = optimizer;
    const Expr *start = path_start(o->arena, part, &(Texts){0});
    if (start == part || start->kind != EXPR_SUBQUERY || start->outer.count) return part;
    Rel *rel = make_reader(o, start->query);
    Swap swap = {(Expr *)start, rel_column(o->plan, rel, 0)};
    Expr *value = add_column(o, &rel, expr_rewrite(o->arena, part, put_value, &swap));
    Expr *subquery = expr_new(o->arena, EXPR_SUBQUERY, part->type, part->at);
    subquery->query = add_root(o, rel, EXPRS(o->arena, value));
    return subquery;
}

Rel *unnest_subqueries(Optimizer *o, Rel *rel) {
    rewrite_inputs(o, rel, unnest_subqueries);
    if (rel->dependent) return unnest_dependent_join(o, rel);
    if (!o->as_written) rel_rewrite(o, rel, follow_path_once, o);
    if (rel->kind == REL_FILTER && (rel->condition->has & HAS_QUERY)) return unnest_filter(o, rel);
    if (rel->kind == REL_COMPUTE)
        FOR_EACH (output, rel->outputs) output->expr = unnest_expr(o, &rel->inputs.items[0], output->expr);
    return rel;
}
