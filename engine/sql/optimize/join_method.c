// Decides how each join finds its pairs: by hashing its equalities, by sorting for its inequalities, or by a lookup of
// either kind for each branch of an OR. It also notes the aggregates that are worth totalling in parts, and sorts the
// input of those that are not hashed.
#include "sql/optimize/optimize.h"
#include "sql/optimize/pass.h"
#include "store/segment.h"

enum { FEW_ROWS = 1000, MOST_BRANCHES = 16 };

// Whether each argument of a comparison reads one side of the join. `right` says which reads the right.
static bool is_separable(Optimizer *o, const Rel *join, const Expr *test, int *right) {
    if (test->has & HAS_VOLATILE) return false;
    for (*right = 0; *right < 2; ++*right) {
        Expr *own = test->args.items[*right], *other = test->args.items[!*right];
        if ((own->has & other->has & HAS_COLUMN) && !expr_reads(o, other, join->inputs.items[1]) &&
            !expr_reads(o, own, join->inputs.items[0]))
            return true;
    }
    return false;
}

// Bounds only narrow the search, so they are tested again with the rest.
static JoinLookup lookup_for(Optimizer *o, const Rel *join, Exprs conjuncts) {
    JoinLookup lookup = {0};
    Exprs rest = {0};
    FOR_EACH (conjunct, conjuncts) {
        Expr *test = *conjunct;
        int right = 0;
        bool separable = (expr_is_equality(test) || expr_is_ordering(test)) && is_separable(o, join, test, &right);
        JoinPair pair = separable
                            ? (JoinPair){test->args.items[!right], test->args.items[right], expr_is(test, OP_SAME)}
                            : (JoinPair){0};
        if (separable && expr_is_equality(test)) {
            PUSH(o->arena, lookup.keys, pair);
            continue;
        }
        PUSH(o->arena, rest, test);
        if (!separable || type_is_json(pair.right->type)) continue;
        pair.upper = ordering_wants_smaller(test, right);
        pair.strict = expr_is(test, OP_LESS) || expr_is(test, OP_GREATER);
        PUSH(o->arena, lookup.bounds, pair);
    }
    lookup.rest = expr_all(o->plan, rest);
    return lookup;
}

// False if some branch has nothing to look up by.
static bool add_branches(Optimizer *o, const Rel *join, Expr *condition, JoinLookups *out) {
    if (expr_is(condition, OP_OR)) {
        FOR_EACH (branch, condition->args)
            if (!add_branches(o, join, *branch, out)) return false;
        return true;
    }
    JoinLookup lookup = lookup_for(o, join, conjuncts_in(o, condition));
    lookup.rest = join->condition;
    PUSH(o->arena, *out, lookup);
    return (lookup.keys.count || lookup.bounds.count) && out->count <= MOST_BRANCHES;
}

// The rows that are read from tables to give the relation, if no index helps.
static double rows_scanned(Optimizer *o, Rel *rel) {
    if (rel->kind == REL_SCAN && !rel->lookup)
        return (double)mark_at(&o->job->catalog, rel->table->id, LATEST).row_count;
    if (rel->kind == REL_SHARED || rel->table || !rel->inputs.count) return 0;
    double rows = 0;
    FOR_EACH (input, rel->inputs) rows += rows_scanned(o, *input);
    return rows;
}

// The side that is read first narrows the scans of the other. That is the right side, unless the left is far cheaper.
static bool should_reduce(Optimizer *o, const Rel *join) {
    enum { TIMES = 4 };
    Rel *left = join->inputs.items[0];
    double scanned = rows_scanned(o, join->inputs.items[1]);
    return scanned > MAX(TIMES * estimate_rows(o, left), FEW_ROWS) &&
           (!is_plain_join(join) || scanned > rows_scanned(o, left));
}

// Whether totalling each segment apart would leave much less to add up.
static bool condenses(Optimizer *o, Rel *aggregate) {
    enum { TIMES = 8 };
    return rows_scanned(o, aggregate) > 2 * SEGMENT_ROWS && estimate_rows(o, aggregate) * TIMES < SEGMENT_ROWS;
}

bool aggregate_is_hashed(const Rel *aggregate) {
    for (int i = aggregate->key_count; i < aggregate->outputs.count; i++)
        if (!has_small_state(aggregate->outputs.items[i].expr)) return false;
    return true;
}

static void sort_input(Optimizer *o, Rel *aggregate) {
    Rel *sort = rel_new(o->plan, REL_SORT, aggregate->inputs.items[0]);
    for (int i = 0; i < aggregate->key_count; i++)
        PUSH(o->arena, sort->order, (SortKey){aggregate->outputs.items[i].expr, {.nulls_first = true}});
    aggregate->inputs.items[0] = sort;
}

Rel *choose_join_methods(Optimizer *o, Rel *rel) {
    rewrite_inputs(o, rel, choose_join_methods);
    if (rel->kind == REL_AGGREGATE) rel->condenses = condenses(o, rel);
    if (rel->key_count && !aggregate_is_hashed(rel)) sort_input(o, rel);
    if (rel->kind != REL_JOIN || rel_is_lateral(rel)) return rel;
    Exprs conjuncts = conjuncts_in(o, rel->condition);
    JoinLookup lookup = lookup_for(o, rel, conjuncts);
    for (int i = 0; i < conjuncts.count && !lookup.keys.count && !rel->lookups.count; i++) {
        Expr *conjunct = conjuncts.items[i];
        if (expr_is(conjunct, OP_OR) && conjunct->weight < HEAVY && !add_branches(o, rel, conjunct, &rel->lookups))
            rel->lookups.count = 0;
    }
    if (!rel->lookups.count) PUSH(o->arena, rel->lookups, lookup);
    rel->reduces = lookup.keys.count && should_reduce(o, rel);
    return rel;
}
