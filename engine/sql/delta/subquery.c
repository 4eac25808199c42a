// A subquery is a shell that reads the outer row, around leaves that do not. Only the leaves change, and the
// equalities that tie them to the outer row say which of those rows a change bears on.
#include "sql/delta/node.h"
#include "sql/optimize/condition.h"

typedef Expr *Replace(Expr *part, void *context);

// Rewrites every expression of a relation that is evaluated.
static void rel_rewrite(Delta *d, Rel *rel, Replace *replace, void *context) {
    FOR_EACH (output, rel->outputs)
        if (output->expr && delta_uses(d, output->id))
            output->expr = expr_rewrite(d->arena, output->expr, replace, context);
    if (rel->condition) rel->condition = expr_rewrite(d->arena, rel->condition, replace, context);
    SortKeys order = {0};
    FOR_EACH (key, rel->order)
        PUSH(d->arena, order, (SortKey){expr_rewrite(d->arena, key->expr, replace, context), key->direction});
    rel->order = order;
}

typedef struct {
    Delta *delta;
    DeltaNode *node;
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

static Search search_within(Delta *d, DeltaNode *node, const Expr *subquery) {
    Search search = {.delta = d, .node = node};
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

// Whether a part of a shell needs its input's positions, given whether its own are wanted.
static bool reads_in_order(const Rel *rel, bool in_order) {
    return rel_depends_on_order(rel) || (in_order && rel->kind != REL_AGGREGATE && rel->kind != REL_DISTINCT);
}

static const Leaf *find_leaf(const DeltaNode *node, const Rel *rel, bool in_order) {
    FOR_EACH (leaf, node->leaves)
        if (leaf->rel == rel && leaf->in_order == in_order) return leaf;
    return NULL;
}

static void add_leaf(Search *search, Rel *rel, const Rel *reader, const Expr *subquery, bool in_order) {
    Delta *d = search->delta;
    const Rel *near = search->node->rel->inputs.items[0];
    if (find_leaf(search->node, rel, in_order)) return;
    Leaf leaf = {.rel = rel, .node = node_of(d, rel, in_order), .in_order = in_order};
    Exprs conjuncts = {0};
    Pair pair;
    if (reader && reader->kind == REL_FILTER) conjuncts_of(d->arena, reader->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts)
        if (pair_from(d, *conjunct, near, rel, &pair)) PUSH(d->arena, leaf.pairs, pair);
    leaf.membership = !reader && subquery->kind == EXPR_IN && subquery->args.count == 1 &&
                      !(subquery->args.items[0]->has & HAS_QUERY) &&
                      expr_reads_only(d->arena, subquery->args.items[0], near);
    if (leaf.membership) PUSH(d->arena, leaf.pairs, (Pair){subquery->args.items[0], rel_column(d->plan, rel, 0), true});
    PUSH(d->arena, search->node->leaves, leaf);
    node_expect(d, leaf.node, pairs_side(d, leaf.pairs, true), false);
    if (leaf.pairs.count) node_expect(d, search->node->inputs.items[0], pairs_side(d, leaf.pairs, false), false);
}

static Expr *search_expr(Expr *part, void *context);

static void search_rel(Search *search, Rel *rel, const Rel *reader, const Expr *subquery, bool in_order) {
    Delta *d = search->delta;
    if (rel->source)
        FOR_EACH (argument, rel->source->args)
            if ((*argument)->has & HAS_QUERY) delta_refuse(d, "a table function of a subquery");
    // Fixed rows need to be a leaf only to get their positions.
    if (rel->kind == REL_ONE_ROW || (rel->source && !(in_order && rel->source->rows))) return;
    if (!is_correlated(search, rel)) {
        add_leaf(search, rel, reader, subquery, in_order);
        return;
    }
    if ((rel->limit >= 0 || rel->offset) && !limit_is_needless(rel)) delta_refuse(d, "LIMIT");
    rel_rewrite(d, rel, search_expr, search);
    FOR_EACH (input, rel->inputs) search_rel(search, *input, rel, subquery, reads_in_order(rel, in_order));
}

static Expr *search_expr(Expr *part, void *context) {
    Search *search = context;
    Delta *d = search->delta;
    if (part->function && (part->function->flags & VOLATILE)) delta_refuse(d, function_name(d->arena, part->function));
    if (!part->query) return part;
    Search inner = search_within(d, search->node, part);
    search_rel(&inner, part->query, NULL, part, false);
    map_free(&inner.plain);
    return part;
}

// When the value of `x > (SELECT …)` moves, only the rows whose x it has passed are affected.
static void find_threshold(Delta *d, DeltaNode *node) {
    const Expr *test = node->rel->kind == REL_FILTER ? node->rel->condition : NULL;
    if (!d->owner || !test || (test->has & HAS_CORRELATION) || !(expr_is(test, OP_EQUAL) || expr_is_ordering(test)))
        return;
    for (int side = 0; side < 2; side++) {
        Expr *compared = test->args.items[side], *threshold = test->args.items[!side];
        if ((compared->has & HAS_QUERY) || (threshold->has & HAS_COLUMN)) continue;
        node->compared = compared;
        node->threshold = threshold;
        node->ordering = arrangement_add(d, node->inputs.items[0], EXPRS(d->arena, compared));
    }
}

void leaves_find(Delta *d, DeltaNode *node) {
    rel_rewrite(d, rel_copy(d, node->rel), search_expr, &(Search){.delta = d, .node = node});
    if (node->leaves.count && node->rel->kind == REL_JOIN)
        delta_refuse(d, "a subquery in the condition of an outer join");
    node->noisy |= node->leaves.count > 0;
    if (node->leaves.count) find_threshold(d, node);
}

Rel *leaf_rows(Delta *d, const Leaf *leaf, Rel *rows) {
    TRY(rows = project_outputs(d, rows, leaf->rel->outputs));
    Expr *position = node_position(d, leaf->node);
    if (leaf->in_order) PUSH(d->arena, rows->outputs, (Output){position->column, position->type, NULL});
    return rows;
}

bool leaf_probe(Delta *d, const Leaf *leaf, Rel *outer, Probe *out) {
    *out = outer ? probe_of(d, outer, leaf->pairs, false) : (Probe){0};
    if (!outer || !leaf->membership) return true;
    bool everything;
    TRY(probe_has_null(d, out, &everything)); // NULL IN (…) asks whether there is any row at all
    probe_add_null(d, out);
    if (everything) *out = (Probe){0};
    return true;
}

typedef struct {
    Delta *delta;
    const DeltaNode *node;
    Rel *const *replacements;
} Swap;

static Expr *swap_expr(Expr *part, void *context);

// A part of a shell, over the leaves' replacements.
typedef struct {
    Rel *rel;
    Expr *position; // of its rows, if that was wanted
} Swapped;

static Rel *with_arm_position(Delta *d, Swapped arm, int number, int width) {
    Rel *rel = project_outputs(d, arm.rel, (Outputs){arm.rel->outputs.items, width});
    Expr *position = position_of(d, EXPRS(d->arena, expr_int(d->arena, number), arm.position));
    rel_add(d->plan, rel, position->type, position);
    return rel;
}

// Groups come in the order of their keys.
static Expr *add_position(Delta *d, Rel *rel, Exprs inputs) {
    if (rel->kind == REL_UNION_ALL) return rel_add(d->plan, rel, type_of(TYPE_BINARY), NULL);
    if (rel->kind == REL_AGGREGATE || rel->kind == REL_DISTINCT) {
        Exprs keys = {0};
        int count = rel->kind == REL_DISTINCT ? rel->outputs.count : rel->key_count;
        for (int i = 0; i < count; i++) PUSH(d->arena, keys, rel_column(d->plan, rel, i));
        return position_of(d, keys);
    }
    Expr *position = position_within(d, rel, inputs);
    return rel_add(d->plan, rel, position->type, position);
}

static Swapped swap_rel(Swap *swap, Rel *rel, bool in_order) {
    Delta *d = swap->delta;
    const Leaf *leaf = find_leaf(swap->node, rel, in_order);
    if (leaf) return (Swapped){swap->replacements[leaf - swap->node->leaves.items], node_position(d, leaf->node)};
    if (!rel->inputs.count && !in_order) return (Swapped){rel};
    if (!rel->inputs.count) return (Swapped){rel, rel->source ? source_position(d, rel) : expr_int(d->arena, 0)};

    Rel *draft = rel_copy(d, rel);
    Exprs positions = {0};
    for (int i = 0; i < rel->inputs.count; i++) {
        Swapped input = swap_rel(swap, rel->inputs.items[i], reads_in_order(rel, in_order));
        PUSH(d->arena, positions, input.position);
        if (rel_depends_on_order(rel))
            input.rel = rel_sorted(d, input.rel, EXPRS(d->arena, input.position));
        else if (in_order && rel->kind == REL_UNION_ALL)
            input.rel = with_arm_position(d, input, i, rel->inputs.items[i]->outputs.count);
        draft->inputs.items[i] = input.rel;
    }
    rel_rewrite(d, draft, swap_expr, swap);
    Expr *position = in_order ? add_position(d, draft, positions) : NULL;
    return (Swapped){rel_copy(d, draft), position}; // a relation is made after all that it reads
}

static Expr *swap_expr(Expr *part, void *context) {
    Swap *swap = context;
    Arena *arena = swap->delta->arena;
    if (!part->query) return part;
    Exprs args = {0};
    FOR_EACH (argument, part->args) PUSH(arena, args, expr_rewrite(arena, *argument, swap_expr, swap));
    Expr *copy = expr_copy(arena, part, args);
    copy->query = swap_rel(swap, part->query, false).rel;
    return copy;
}

Rel *leaves_replace(Delta *d, const DeltaNode *node, Rel *rel, Rel *const *replacements) {
    rel_rewrite(d, rel, swap_expr, &(Swap){d, node, replacements});
    return rel_copy(d, rel);
}
