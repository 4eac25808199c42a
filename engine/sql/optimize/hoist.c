// Computes an expression before a join that would repeat its row, rather than after.
//
// In `SELECT j:id, f.value FROM t, LATERAL FLATTEN(j:items) f`, each item would search the whole document for its id,
// and a sort or a hash table above the join would copy the document for each item. Both take time that is the square
// of its size. So j:id becomes a column beneath the join, and the document goes no further.
//
// Only expressions that read text, which includes JSON, are moved. Other values have a fixed size.
#include "sql/optimize/pass.h"

enum { LARGEST_HOISTED = 256, MOST_ARMS = 32, TIMES = 4 };

// Where an expression can be computed.
typedef struct {
    Rel *rel;    // in whose arms, if it has no `input`
    Rel **input; // of a join
    Expr *expr;  // in terms of the columns there; NULL if there is no such place
    bool padded; // an outer join on the way may give NULLs in place of the input's row
} Place;

typedef struct {
    Optimizer *optimizer;
    Rel *rel; // whose columns the expressions read
} Hoister;

static Expr *require_pure(Expr *part, void *unused) {
    (void)unused;
    bool acts = part->kind == EXPR_CALL && (part->function->run_batch || (part->function->flags & HAS_EFFECTS));
    return acts ? NULL : part;
}

static bool may_move(Optimizer *o, Expr *expr) {
    return expr->kind == EXPR_CALL && expr->weight <= LARGEST_HOISTED && !(expr->has & (HAS_VOLATILE | HAS_QUERY)) &&
           expr_rewrite(o->arena, expr, require_pure, NULL);
}

static bool reads_type(Optimizer *o, Expr *expr, bool (*is_wanted)(Type)) {
    Exprs columns = {0};
    expr_collect_columns(o->arena, expr, &columns);
    FOR_EACH (column, columns)
        if (is_wanted((*column)->type)) return true;
    return false;
}

// Whether the join is likely to use a row of that side several times. A side that is much the smaller costs little if
// that is wrong. With JSON a mistake costs the most, so it is enough that the join is not likely to drop rows.
static bool repeats_rows(Optimizer *o, Rel *join, int side, Expr *expr) {
    if (rel_is_lateral(join)) return side == 0;
    estimate_rows(o, join); // while its condition is as it was written, which says more
    double own = estimate_rows(o, join->inputs.items[side]);
    double other = estimate_rows(o, join->inputs.items[!side]);
    Exprs conjuncts = conjuncts_in(o, join->condition), keys = {0};
    FOR_EACH (conjunct, conjuncts)
        if (expr_is_equality(*conjunct)) PUSH(o->arena, keys, *conjunct);
    return MAX(other, estimate_join(o, own, other, keys)) >= own * (reads_type(o, expr, type_is_json) ? 1 : TIMES);
}

// The inputs of a union, and the one of a shared relation, are projections whose outputs match its own by place.
static bool has_arms(const Rel *rel) {
    return ONE_OF(rel->kind, REL_UNION_ALL, REL_SHARED);
}

// The expression in terms of an arm's input.
static Expr *within_arm(Optimizer *o, const Rel *rel, const Rel *arm, Expr *expr) {
    return written_out(o, arm, expr_substitute(o, expr, outputs_of(o, rel), outputs_of(o, arm)), arm->outputs.count);
}

// Follows the expression's columns down from `rel`, and gives the lowest input that is repeated and has them all. It
// stops at a union or a shared relation. If rows are repeated in there, the expression goes on when its turn comes.
static Place lowest_place(Optimizer *o, Rel *rel, Expr *expr, int *effort) {
    Place place = {0};
    bool padded = false;
    while (rel_passes_columns(rel) && !rel->fence) {
        if (rel->kind == REL_COMPUTE && !padded) expr = written_out(o, rel, expr, rel->outputs.count);
        int side = rel->kind == REL_JOIN && expr_reads(o, expr, rel->inputs.items[1]);
        Rel **input = &rel->inputs.items[side];
        if (!may_move(o, expr) || !rel_provides_all(o, *input, expr)) return place;
        padded |= side && rel->join == JOIN_LEFT;
        if (rel->kind == REL_JOIN && repeats_rows(o, rel, side, expr)) place = (Place){NULL, input, expr, padded};
        rel = *input;
    }
    for (int i = 0; has_arms(rel) && i < rel->inputs.count && --*effort > 0; i++) {
        Rel *arm = rel->inputs.items[i];
        if (lowest_place(o, arm->inputs.items[0], within_arm(o, rel, arm, expr), effort).expr)
            return (Place){rel, NULL, expr, padded};
    }
    return place;
}

// The columns of one input go in one relation, so that they can share their parts.
static Expr *compute_above(Optimizer *o, Rel **input, Expr *expr) {
    Rel *rel = *input;
    if (rel->kind != REL_COMPUTE || !rel_provides_all(o, rel->inputs.items[0], expr)) return add_column(o, input, expr);
    FOR_EACH (output, rel->outputs)
        if (expr_equal(output->expr, expr)) return expr_column(o->arena, *output);
    return rel_add(o->plan, rel, expr->type, expr);
}

static bool arms_give(const Rel *rel, int place, Exprs columns) {
    for (int i = 0; i < rel->inputs.count; i++)
        if (!expr_equal(rel->inputs.items[i]->outputs.items[place].expr, columns.items[i])) return false;
    return true;
}

static Expr *compute_in_arms(Optimizer *o, Rel *rel, Expr *expr) {
    const Rel *first = rel->inputs.items[0];
    while (rel->outputs.count < first->outputs.count) // those that other readers have added
        rel_add(o->plan, rel, first->outputs.items[rel->outputs.count].type, NULL);
    Exprs columns = {0};
    FOR_EACH (arm, rel->inputs)
        PUSH(o->arena, columns, compute_above(o, (*arm)->inputs.items, within_arm(o, rel, *arm, expr)));
    for (int place = 0; place < rel->outputs.count; place++)
        if (arms_give(rel, place, columns)) return rel_column(o->plan, rel, place);
    for (int i = 0; i < columns.count; i++) rel_add(o->plan, rel->inputs.items[i], expr->type, columns.items[i]);
    return rel_add(o->plan, rel, expr->type, NULL);
}

static Expr *compute_at(Optimizer *o, Place place, Expr *expr) {
    return place.input ? compute_above(o, place.input, expr) : compute_in_arms(o, place.rel, expr);
}

static Expr *if_null(Optimizer *o, Expr *tested, Expr *then, Expr *otherwise) {
    Expr *test = expr_test(o->plan, "IS NULL", EXPRS(o->arena, tested));
    return expr_of(o->arena, functions_find(o->job, "IFF")->function, then->type,
                   EXPRS(o->arena, test, then, otherwise));
}

// The query may never come to a row for which the expression fails. So the error goes along with the row.
static Expr *compute_deferring_error(Optimizer *o, Place place) {
    Expr *value = compute_at(o, place, value_or_null(o->arena, place.expr));
    Expr *error = compute_at(o, place, error_or_null(o->arena, place.expr));
    return if_null(o, error, value, raise_error(o->arena, error, value->type));
}

static Expr *null_for_column(Expr *part, void *arena) {
    return part->kind == EXPR_COLUMN ? expr_constant(arena, part->type, NULL_VALUE) : part;
}

static Expr *hoist(Expr *part, void *context) {
    Hoister *hoister = context;
    Optimizer *o = hoister->optimizer;
    if (!may_move(o, part) || !reads_type(o, part, type_holds_text)) return part;
    Place place = lowest_place(o, hoister->rel, part, &(int){MOST_ARMS});
    if (!place.expr) return part;
    Expr *value = expr_may_fail(place.expr) ? compute_deferring_error(o, place) : compute_at(o, place, place.expr);
    if (!place.padded) return value;
    Expr *found = compute_at(o, place, expr_constant(o->arena, type_of(TYPE_BOOLEAN), value_int(true)));
    return if_null(o, found, expr_rewrite(o->arena, place.expr, null_for_column, o->arena), value);
}

// From the top down, so that a column's definition is still as it was written when those who read it are moved.
Rel *hoist_expressions(Optimizer *o, Rel *rel) {
    if (rel->kind == REL_JOIN) rel_rewrite(o, rel, hoist, &(Hoister){o, rel});
    if (ONE_OF(rel->kind, REL_FILTER, REL_COMPUTE)) rel_rewrite(o, rel, hoist, &(Hoister){o, rel->inputs.items[0]});
    if (rel_is_lateral(rel)) rel_rewrite(o, rel->inputs.items[1], hoist, &(Hoister){o, rel->inputs.items[0]});
    return rewrite_inputs(o, rel, hoist_expressions);
}
