// A subquery is a shell that reads the outer row, around leaves that do not. Only the leaves change, and the
// equalities that tie them to the outer row say which of those rows a change bears on.
#include "sql/delta/shape.h"
#include "sql/optimize/condition.h"

typedef Expr *Replace(Expr *part, void *context);

// Rewrites every expression of a relation that is evaluated.
static void rel_rewrite(Delta *d, Rel *rel, Replace *replace, void *context) {
    FOR_EACH (output, rel->outputs)
        if (output->expr && delta_uses(d, output->id))
            output->expr = expr_rewrite(d->arena, output->expr, replace, context);
    if (rel->condition) rel->condition = expr_rewrite(d->arena, rel->condition, replace, context);
    __typeof__(rel->order) order = {0};
    FOR_EACH (key, rel->order)
        PUSH(d->arena, order, (SortKey){expr_rewrite(d->arena, key->expr, replace, context), key->direction});
    rel->order = order;
}

typedef struct {
    Delta *delta;
    Shape *shape;
    Rel outer; // its outputs are the columns from outside
    Map plain; // relations that are known to read none of them
    bool found;
} Search;

static Expr *note_outer(Expr *part, void *context) {
    Search *search = context;
    search->found |= part->kind == EXPR_COLUMN && rel_has_column(&search->outer, part->column);
    FOR_EACH (column, part->outer) note_outer(*column, context);
    return part;
}

static bool is_correlated(Search *search, Rel *rel) {
    if (map_get(&search->plain, KEY_OF(rel->number))) return false;
    search->found = false;
    rel_rewrite(search->delta, rel, note_outer, search);
    if (rel->source)
        FOR_EACH (argument, rel->source->args) expr_rewrite(search->delta->arena, *argument, note_outer, search);
    if (search->found) return true;
    FOR_EACH (input, rel->inputs)
        if (is_correlated(search, *input)) return true;
    map_add(&search->plain, KEY_OF(rel->number));
    return false;
}

static Search search_within(Delta *d, Shape *shape, const Expr *subquery) {
    Search search = {.delta = d, .shape = shape};
    FOR_EACH (column, subquery->outer) PUSH(d->arena, search.outer.outputs, (Output){.id = (*column)->column});
    return search;
}

static Expr *separate_expr(Expr *part, void *delta);

// What moves beneath the correlated filter becomes part of a leaf.
static Rel *separate_rel(Search *search, Rel *rel) {
    Delta *d = search->delta;
    if (!rel->inputs.count || !is_correlated(search, rel)) return rel;
    Rel *draft = rel_copy(d, rel);
    FOR_EACH (input, draft->inputs) *input = separate_rel(search, *input);
    rel_rewrite(d, draft, separate_expr, d);
    Exprs conjuncts = {0}, plain = {0}, correlated = {0};
    if (rel->kind == REL_FILTER) factor_conjuncts(d->plan, draft->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) {
        search->found = false;
        expr_rewrite(d->arena, *conjunct, note_outer, search);
        bool stays = search->found || ((*conjunct)->has & HAS_VOLATILE), risky = expr_may_fail(*conjunct);
        if (stays || risky) PUSH(d->arena, correlated, *conjunct);
        if (!stays && !(risky && ((*conjunct)->has & HAS_QUERY)))
            PUSH(d->arena, plain, risky ? true_or_fails(d->arena, *conjunct) : *conjunct);
    }
    if (correlated.count) {
        draft->inputs.items[0] = rel_filter(d->plan, draft->inputs.items[0], expr_all(d->plan, plain));
        draft->condition = expr_all(d->plan, correlated);
    }
    return rel_copy(d, draft);
}

static Expr *separate_expr(Expr *part, void *delta) {
    Delta *d = delta;
    if (!part->outer.count) return part;
    Search search = search_within(d, NULL, part);
    Expr *copy = expr_copy(d->arena, part, part->args);
    copy->query = separate_rel(&search, part->query);
    map_free(&search.plain);
    return copy;
}

const Rel *subqueries_separated(Delta *d, const Rel *rel) {
    unsigned has = rel->condition ? rel->condition->has : 0;
    FOR_EACH (output, rel->outputs) has |= output->expr ? output->expr->has : 0;
    if (!(has & HAS_CORRELATION)) return rel;
    Rel *draft = rel_copy(d, rel);
    rel_rewrite(d, draft, separate_expr, d);
    return rel_copy(d, draft);
}

static void add_leaf(Search *search, Rel *rel, const Rel *reader, const Expr *subquery) {
    Delta *d = search->delta;
    const Rel *near = search->shape->rel->inputs.items[0];
    FOR_EACH (known, search->shape->leaves)
        if (known->rel == rel) return;
    Leaf leaf = {.rel = rel, .shape = shape_of(d, rel)};
    Exprs conjuncts = {0};
    Pair pair;
    if (reader && reader->kind == REL_FILTER) conjuncts_of(d->arena, reader->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts)
        if (pair_from(d, *conjunct, near, rel, &pair)) PUSH(d->arena, leaf.pairs, pair);
    leaf.membership = !reader && subquery->kind == EXPR_IN && subquery->args.count == 1 &&
                      !(subquery->args.items[0]->has & HAS_QUERY) &&
                      expr_reads_only(d->arena, subquery->args.items[0], near);
    if (leaf.membership) PUSH(d->arena, leaf.pairs, (Pair){subquery->args.items[0], rel_column(d->plan, rel, 0), true});
    PUSH(d->arena, search->shape->leaves, leaf);
    shape_expect(d, leaf.shape, pairs_side(d, leaf.pairs, true), false);
    if (leaf.pairs.count) shape_expect(d, search->shape->inputs.items[0], pairs_side(d, leaf.pairs, false), false);
}

static Expr *search_expr(Expr *part, void *context);

static void search_rel(Search *search, Rel *rel, const Rel *reader, const Expr *subquery) {
    Delta *d = search->delta;
    if (rel->source)
        FOR_EACH (argument, rel->source->args)
            if ((*argument)->has & HAS_QUERY) delta_refuse(d, "a table function of a subquery");
    if (rel->source || rel->kind == REL_ONE_ROW) return;
    if (!is_correlated(search, rel)) {
        add_leaf(search, rel, reader, subquery);
        return;
    }
    if (rel->limit >= 0 || rel->offset) delta_refuse(d, "LIMIT");
    rel_rewrite(d, rel, search_expr, search);
    FOR_EACH (input, rel->inputs) search_rel(search, *input, rel, subquery);
}

static Expr *search_expr(Expr *part, void *context) {
    Search *search = context;
    Delta *d = search->delta;
    if (part->function && (part->function->flags & VOLATILE)) delta_refuse(d, function_name(d->arena, part->function));
    if (!part->query) return part;
    Search inner = search_within(d, search->shape, part);
    search_rel(&inner, part->query, NULL, part);
    map_free(&inner.plain);
    return part;
}

// When the value of `x > (SELECT …)` moves, only the rows whose x it has passed are affected.
static void find_threshold(Delta *d, Shape *shape) {
    const Expr *test = shape->rel->kind == REL_FILTER ? shape->rel->condition : NULL;
    if (!d->keeper || !test || (test->has & HAS_CORRELATION) ||
        !(expr_is(test, NATIVE_EQUAL) || expr_is_ordering(test)))
        return;
    for (int side = 0; side < 2; side++) {
        Expr *compared = test->args.items[side], *threshold = test->args.items[!side];
        if ((compared->has & HAS_QUERY) || (threshold->has & HAS_COLUMN) || type_is_json(compared->type)) continue;
        shape->compared = compared, shape->threshold = threshold;
        shape->ordering = arrangement_add(d, shape->inputs.items[0], EXPRS(d->arena, compared));
    }
}

void leaves_find(Delta *d, Shape *shape) {
    rel_rewrite(d, rel_copy(d, shape->rel), search_expr, &(Search){.delta = d, .shape = shape});
    if (shape->leaves.count && shape->rel->kind == REL_JOIN)
        delta_refuse(d, "a subquery in the condition of an outer join");
    shape->noisy |= shape->leaves.count > 0;
    if (shape->leaves.count) find_threshold(d, shape);
}

typedef struct {
    Delta *delta;
    const Shape *shape;
    Rel *const *replacements;
} Swap;

static Expr *swap_expr(Expr *part, void *context);

// A relation is made after all that it reads, so its copy is taken last.
static Rel *swap_rel(Swap *swap, Rel *rel) {
    Delta *d = swap->delta;
    for (int i = 0; i < swap->shape->leaves.count; i++)
        if (swap->shape->leaves.items[i].rel == rel) return swap->replacements[i];
    if (!rel->inputs.count) return rel;
    Rel *draft = rel_copy(d, rel);
    FOR_EACH (input, draft->inputs) *input = swap_rel(swap, *input);
    rel_rewrite(d, draft, swap_expr, swap);
    return rel_copy(d, draft);
}

static Expr *swap_expr(Expr *part, void *context) {
    Swap *swap = context;
    Arena *arena = swap->delta->arena;
    if (!part->query) return part;
    Exprs args = {0};
    FOR_EACH (argument, part->args) PUSH(arena, args, expr_rewrite(arena, *argument, swap_expr, swap));
    Expr *copy = expr_copy(arena, part, args);
    copy->query = swap_rel(swap, part->query);
    return copy;
}

void leaves_replace(Delta *d, const Shape *shape, Rel *rel, Rel *const *replacements) {
    rel_rewrite(d, rel, swap_expr, &(Swap){d, shape, replacements});
}
