// Moves each conjunct of a filter as far down as it can go. Inner joins that follow one another become one join of
// many inputs, which join_order.c takes apart again.
#include "sql/optimize/pass.h"

enum { LARGEST_SUBSTITUTED = 256, MOST_LIFTED = 8 };

static Rel *push(Optimizer *o, Rel *rel, Exprs conjuncts);

static void add_all(Optimizer *o, Exprs *list, Exprs more) {
    FOR_EACH (expr, more)
        if (!tested_early(*expr) || !exprs_contain(*list, *expr)) PUSH(o->arena, *list, *expr);
}

static bool is_movable(const Expr *expr) {
    return !(expr->has & (HAS_VOLATILE | HAS_CORRELATION));
}

// For a conjunct that is to see rows that it would not have seen. Gives the form to test early, and keeps the
// conjunct itself in `later` if that form does not settle it.
static Expr *early_form(Optimizer *o, Expr *conjunct, Exprs *later) {
    if (tested_early(conjunct) || !expr_may_fail(conjunct)) return conjunct;
    PUSH(o->arena, *later, conjunct);
    return true_or_fails(o->arena, conjunct);
}

// Gives the conjunct in terms of the relation's input, or NULL if it cannot go below the relation.
typedef Expr *Lower(Optimizer *o, const Rel *rel, Expr *conjunct);

static Rel *push_through(Optimizer *o, Rel *rel, Exprs conjuncts, Lower *lower, bool drops_rows) {
    Exprs below = {0}, above = {0};
    FOR_EACH (conjunct, conjuncts) {
        Expr *lowered = lower(o, rel, *conjunct);
        bool unguarded = lowered && (drops_rows || above.count) && !tested_early(lowered) && expr_may_fail(lowered);
        if (lowered) PUSH(o->arena, below, unguarded ? true_or_fails(o->arena, lowered) : lowered);
        if (!lowered || unguarded) PUSH(o->arena, above, *conjunct);
    }
    rel->inputs.items[0] = push(o, rel->inputs.items[0], below);
    return make_filter(o, rel, above);
}

// SEQ4() and RANDOM() give other values if they are called for fewer rows.
static Expr *below_computing(Optimizer *o, const Rel *rel, Expr *conjunct) {
    FOR_EACH (output, rel->outputs)
        if (output->expr->has & HAS_VOLATILE) return NULL;
    Expr *lowered = written_out(o, rel, conjunct, rel->outputs.count);
    return is_movable(lowered) && lowered->weight <= MAX(conjunct->weight, LARGEST_SUBSTITUTED) ? lowered : NULL;
}

// A test of the keys keeps or drops a group whole, unless it can tell apart values that are equal.
static bool tests_only(Optimizer *o, Expr *conjunct, Exprs keys) {
    Exprs columns = {0};
    expr_collect_columns(o->arena, conjunct, &columns);
    FOR_EACH (column, columns)
        if (!exprs_contain(keys, *column) || type_has_spellings((*column)->type)) return false;
    return true;
}

static Expr *below_groups(Optimizer *o, const Rel *rel, Expr *conjunct) {
    Exprs keys = outputs_of(o, rel);
    keys.count = rel->key_count;
    return keys.count && tests_only(o, conjunct, keys) ? written_out(o, rel, conjunct, keys.count) : NULL;
}

static Expr *below_windows(Optimizer *o, const Rel *rel, Expr *conjunct) {
    FOR_EACH (output, rel->outputs)
        if (!tests_only(o, conjunct, window_partition(output->expr))) return NULL;
    return conjunct;
}

static Expr *below_sort(Optimizer *o, const Rel *rel, Expr *conjunct) {
    (void)o;
    if (rel->fence) return expr_is_leakproof(conjunct) ? conjunct : NULL;
    return rel->limit < 0 && !rel->offset ? conjunct : NULL;
}

static Expr *on_left_side(Optimizer *o, const Rel *join, Expr *conjunct) {
    return expr_reads(o, conjunct, join->inputs.items[1]) ? NULL : conjunct;
}

static Rel *push_into_arms(Optimizer *o, Rel *rel, Exprs conjuncts) {
    Exprs columns = outputs_of(o, rel);
    FOR_EACH (arm, rel->inputs) {
        Exprs own = {0};
        FOR_EACH (conjunct, conjuncts) PUSH(o->arena, own, expr_substitute(o, *conjunct, columns, outputs_of(o, *arm)));
        *arm = push(o, *arm, own);
    }
    return rel;
}

// A scan may run on other threads, which cannot run a subquery.
static Rel *push_into_scan(Optimizer *o, Rel *scan, Exprs conjuncts) {
    Exprs inside = conjuncts_in(o, scan->condition), above = {0};
    FOR_EACH (conjunct, conjuncts) {
        if ((*conjunct)->has & HAS_QUERY)
            PUSH(o->arena, above, *conjunct);
        else
            add_all(o, &inside, EXPRS(o->arena, above.count ? early_form(o, *conjunct, &above) : *conjunct));
    }
    scan->condition = expr_all(o->plan, inside);
    return make_filter(o, rewrite_inputs(o, scan, push_filters), above);
}

// The column that a conjunct compares with constants, or NULL.
static Expr *column_compared(const Expr *conjunct) {
    if (!expr_is_equality(conjunct) && !expr_is_ordering(conjunct) && !expr_is(conjunct, OP_IN)) return NULL;
    Expr *column = NULL;
    FOR_EACH (argument, conjunct->args) {
        if ((*argument)->kind != EXPR_CONSTANT && ((*argument)->kind != EXPR_COLUMN || column)) return NULL;
        if ((*argument)->kind == EXPR_COLUMN) column = *argument;
    }
    return column;
}

// Adds to `tests` what follows from them across the equalities: a = b and a < 5 give b < 5.
static void carry_across(Optimizer *o, Exprs equalities, Exprs *tests) {
    enum { MOST_CARRIED = 200 };
    for (int i = 0; i < MIN(tests->count, MOST_CARRIED); i++) {
        Expr *column = column_compared(tests->items[i]);
        for (int j = 0; column && j < 2 * equalities.count; j++) {
            const Expr *equality = equalities.items[j / 2];
            if (!expr_is_equality(equality) || !expr_equal(equality->args.items[j % 2], column)) continue;
            Expr *other = equality->args.items[!(j % 2)];
            if (other->kind != EXPR_COLUMN) continue;
            Exprs args = {0};
            FOR_EACH (argument, tests->items[i]->args) PUSH(o->arena, args, *argument == column ? other : *argument);
            Expr *carried = expr_copy(o->arena, tests->items[i], args);
            if (!exprs_contain(*tests, carried)) PUSH(o->arena, *tests, carried);
        }
    }
}

// Whether the conjunct is not true where all the relation's columns are NULL.
static bool rejects_nulls(const Expr *conjunct, const Rel *rel) {
    if (expr_is(conjunct, OP_NOT) && expr_is(conjunct->args.items[0], OP_IS_NULL))
        conjunct = conjunct->args.items[0];
    else if (!expr_is(conjunct, OP_EQUAL) && !expr_is(conjunct, OP_UNEQUAL) && !expr_is_ordering(conjunct))
        return false;
    FOR_EACH (argument, conjunct->args)
        if ((*argument)->kind == EXPR_COLUMN && rel_provides(rel, (*argument)->column)) return true;
    return false;
}

// Outer, semi, lateral and dependent joins, whose sides keep their places.
static Rel *push_into_ordered_join(Optimizer *o, Rel *join, Exprs conjuncts) {
    Rel **right = &join->inputs.items[1];
    if (!join->dependent && !rel_is_lateral(join)) {
        Exprs own = {0}, kept = {0}, below = {0}, known = {0};
        factor_conjuncts(o->plan, join->condition, &own);
        FOR_EACH (conjunct, own) {
            if (!is_movable(*conjunct) || expr_reads(o, *conjunct, join->inputs.items[0]))
                PUSH(o->arena, kept, *conjunct);
            else
                PUSH(o->arena, below, early_form(o, *conjunct, &kept));
        }
        FOR_EACH (conjunct, conjuncts)
            if (on_left_side(o, join, *conjunct)) PUSH(o->arena, known, *conjunct);
        carry_across(o, kept, &known);
        FOR_EACH (test, known)
            if (!on_left_side(o, join, *test)) PUSH(o->arena, below, *test);
        join->condition = expr_all(o->plan, kept);
        *right = push(o, *right, below);
    }
    return push_through(o, join, conjuncts, on_left_side, join->join == JOIN_INNER);
}

// Inner joins that follow one another, and what lies between them.
typedef struct {
    Rels inputs;
    Rels lifted; // computations that wait until the joins are done, innermost first
    Exprs conjuncts;
} Cluster;

static bool can_lift(const Rel *rel) {
    if (rel->kind != REL_COMPUTE) return false;
    FOR_EACH (output, rel->outputs)
        if (!is_movable(output->expr) || output->expr->weight >= LARGEST_SUBSTITUTED) return false;
    return true;
}

static bool filters_join(const Rel *rel) {
    if (rel->kind != REL_FILTER || !is_movable(rel->condition)) return false;
    do rel = rel->inputs.items[0];
    while (rel->kind == REL_FILTER || can_lift(rel));
    return is_plain_join(rel);
}

static void gather(Optimizer *o, Rel *rel, Cluster *cluster, int depth) {
    bool lifts = depth < MOST_LIFTED && can_lift(rel);
    if (!lifts && !is_plain_join(rel) && !filters_join(rel)) {
        PUSH(o->arena, cluster->inputs, rel);
        return;
    }
    FOR_EACH (input, rel->inputs) gather(o, *input, cluster, depth + lifts);
    if (lifts) PUSH(o->arena, cluster->lifted, rel);
    factor_conjuncts(o->plan, rel->condition, &cluster->conjuncts);
}

// The one input that an expression reads; the first if it reads none; or -1 if it reads several.
static int input_read(Optimizer *o, const Cluster *cluster, Expr *expr) {
    Exprs columns = {0};
    int found = 0;
    expr_collect_columns(o->arena, expr, &columns);
    while (columns.count && !rel_provides(cluster->inputs.items[found], columns.items[0]->column)) found++;
    FOR_EACH (column, columns)
        if (!rel_provides(cluster->inputs.items[found], (*column)->column)) return -1;
    return found;
}

// (a1 AND b1) OR (a2 AND b2) implies a1 OR a2. NULL if a branch says nothing of that input alone.
static Expr *implied_for(Optimizer *o, const Cluster *cluster, const Expr *condition, int input) {
    Exprs branches = {0};
    FOR_EACH (branch, condition->args) {
        Exprs tests = conjuncts_in(o, *branch), own = {0};
        FOR_EACH (test, tests) {
            Expr *part = expr_is(*test, OP_OR) ? implied_for(o, cluster, *test, input) : *test;
            if (part && !expr_may_fail(part) && input_read(o, cluster, part) == input) PUSH(o->arena, own, part);
        }
        if (!own.count) return NULL;
        PUSH(o->arena, branches, expr_all(o->plan, own));
    }
    return expr_test(o->plan, "OR", branches);
}

static bool may_be_key(const Expr *conjunct) {
    if (expr_is(conjunct, OP_OR) && conjunct->weight < HEAVY) return true;
    return expr_is_equality(conjunct) || expr_is_ordering(conjunct);
}

static Rel *push_into_cluster(Optimizer *o, Rel *rel, Exprs conjuncts) {
    Cluster cluster = {0};
    Exprs between = {0}, above = {0};
    gather(o, rel, &cluster, 0);
    add_all(o, &cluster.conjuncts, conjuncts);
    for (int i = cluster.lifted.count; i--;)
        FOR_EACH (conjunct, cluster.conjuncts)
            *conjunct = written_out(o, cluster.lifted.items[i], *conjunct, cluster.lifted.items[i]->outputs.count);
    carry_across(o, cluster.conjuncts, &cluster.conjuncts);
    Exprs *below = NEW_ARRAY(o->arena, Exprs, cluster.inputs.count);
    FOR_EACH (conjunct, cluster.conjuncts) {
        int input = input_read(o, &cluster, *conjunct);
        if (!is_movable(*conjunct))
            PUSH(o->arena, above, *conjunct);
        else if (input >= 0)
            PUSH(o->arena, below[input], early_form(o, *conjunct, &above));
        else
            PUSH(o->arena, between, may_be_key(*conjunct) ? *conjunct : early_form(o, *conjunct, &above));
        bool implies = input < 0 && is_movable(*conjunct) && expr_is(*conjunct, OP_OR) &&
                       (*conjunct)->weight < LARGEST_SUBSTITUTED && !o->unnested;
        for (int i = 0; implies && i < cluster.inputs.count; i++) {
            Expr *implied = implied_for(o, &cluster, *conjunct, i);
            if (implied) PUSH(o->arena, below[i], implied);
        }
    }
    for (int i = 0; i < cluster.inputs.count; i++) cluster.inputs.items[i] = push(o, cluster.inputs.items[i], below[i]);
    rel->inputs = cluster.inputs;
    rel->condition = expr_all(o->plan, between);
    rel = make_filter(o, rel, above);
    FOR_EACH (lifted, cluster.lifted) {
        (*lifted)->inputs.items[0] = rel;
        rel = *lifted;
    }
    return rel;
}

static Rel *push_into_join(Optimizer *o, Rel *join, Exprs conjuncts) {
    FOR_EACH (conjunct, conjuncts)
        if (join->join == JOIN_LEFT && !join->first_match && rejects_nulls(*conjunct, join->inputs.items[1]))
            join->join = JOIN_INNER;
    return (is_plain_join(join) ? push_into_cluster : push_into_ordered_join)(o, join, conjuncts);
}

static bool reads_several_sides(const Expr *conjunct) {
    int count = 0;
    FOR_EACH (argument, conjunct->args) count += ((*argument)->has & HAS_COLUMN) != 0;
    return count > 1;
}

// What cannot move is tested last, so that a subquery is run for as few rows as can be.
static Rel *push_filter(Optimizer *o, Rel *filter, Exprs conjuncts) {
    Exprs own = {0}, moving = {0}, staying = {0};
    factor_conjuncts(o->plan, filter->condition, &own);
    FOR_EACH (conjunct, own) {
        Exprs *list = is_movable(*conjunct) ? &moving : &staying;
        const Value *constant = (*conjunct)->kind == EXPR_CONSTANT ? &(*conjunct)->value : NULL;
        if (!constant || constant->null || !constant->n) PUSH(o->arena, *list, *conjunct);
    }
    FOR_EACH (conjunct, conjuncts) {
        bool may_join =
            may_be_key(*conjunct) && reads_several_sides(*conjunct) && filter->inputs.items[0]->kind == REL_JOIN;
        add_all(o, &moving,
                EXPRS(o->arena, staying.count && !may_join ? early_form(o, *conjunct, &staying) : *conjunct));
    }
    return make_filter(o, push(o, filter->inputs.items[0], moving), staying);
}

// Every conjunct that it is given can move.
static Rel *push(Optimizer *o, Rel *rel, Exprs conjuncts) {
    if (rel->table) return push_into_scan(o, rel, conjuncts);
    if (rel->kind == REL_SHARED) note_reader_filter(o, rel, conjuncts);
    if (rel->kind == REL_UNION_ALL) return push_into_arms(o, rel, conjuncts);
    switch (rel->kind) {
    case REL_FILTER: return push_filter(o, rel, conjuncts);
    case REL_JOIN: return push_into_join(o, rel, conjuncts);
    case REL_PROJECT:
    case REL_COMPUTE: return push_through(o, rel, conjuncts, below_computing, false);
    case REL_AGGREGATE: return push_through(o, rel, conjuncts, below_groups, false);
    case REL_WINDOW: return push_through(o, rel, conjuncts, below_windows, false);
    case REL_SORT: return push_through(o, rel, conjuncts, below_sort, false);
    default: return make_filter(o, rel, conjuncts);
    }
}

Rel *push_filters(Optimizer *o, Rel *rel) {
    return o->as_written ? rel : push(o, rel, (Exprs){0});
}
