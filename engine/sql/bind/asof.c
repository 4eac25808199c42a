// ASOF JOIN. The rows of both sides are stacked and sorted by time, and each left row takes the columns of the last
// right row before it. That is one sort, where a join would pair each row with all the earlier ones.
#include "sql/bind/binder.h"

// A comparison with its left side's argument first.
static bool split_sides(Binder *b, const Expr *comparison, const Relation *left, const Relation *right, Exprs sides[2],
                        int *own) {
    Expr *const *args = comparison->args.items;
    *own = !expr_reads_only(b->arena, args[0], left->rel);
    if (!expr_reads_only(b->arena, args[*own], left->rel) || !expr_reads_only(b->arena, args[!*own], right->rel))
        return false;
    PUSH(b->arena, sides[0], args[*own]);
    PUSH(b->arena, sides[1], args[!*own]);
    return true;
}

static Expr *null_like(Binder *b, const Expr *expr) {
    return expr_constant(b->arena, expr->type, NULL_VALUE);
}

bool bind_asof(Binder *b, const From *join, const Relation *left, const Relation *right, Expr *condition,
               Relation *out) {
    Exprs sides[2] = {{0}, {0}}, equalities = {0}; // each side's keys, then its time
    int own;
    conjuncts_of(b->arena, condition, &equalities);
    FOR_EACH (equality, equalities)
        if (!expr_is(*equality, OP_EQUAL) || !split_sides(b, *equality, left, right, sides, &own))
            return BIND_FAIL(b, join->at,
                             "the ON of an ASOF JOIN takes only equalities between its two sides, with AND");
    Expr *closest = bind_condition(b, join->closest, "MATCH_CONDITION");
    TRY(closest);
    if (!expr_is_ordering(closest) || !split_sides(b, closest, left, right, sides, &own))
        return BIND_FAIL(b, join->closest->at, "MATCH_CONDITION compares the two sides with one of >=, <=, > and <");
    bool forward = ordering_wants_smaller(closest, own),
         strict = expr_is(closest, OP_LESS) || expr_is(closest, OP_GREATER);

    int time = equalities.count, side = time + 1, first_column = side + 1;
    Rel *partners = right->rel;
    FOR_EACH (key, sides[1])
        partners = rel_filter(&b->plan, partners, CALL_OF(b, "NOT", join->at, CALL_OF(b, "IS NULL", join->at, *key)));
    for (int i = 0; i <= time; i++) {
        Type type;
        Exprs pair = EXPRS(b->arena, sides[0].items[i], sides[1].items[i]);
        TRY(exprs_unify(b, pair, false, &type));
        sides[0].items[i] = pair.items[0];
        sides[1].items[i] = pair.items[1];
    }
    Rels arms = {0};
    int first_right = out->columns.count - right->columns.count;
    for (int arm = 0; arm < 2; arm++) {
        PUSH(b->arena, sides[arm], expr_constant(b->arena, type_of(TYPE_BOOLEAN), value_int(arm)));
        for (int i = 0; i < out->columns.count; i++) {
            Expr *column = out->columns.items[i].expr;
            PUSH(b->arena, sides[arm], (i >= first_right) == arm ? column : null_like(b, column));
        }
        PUSH(b->arena, arms, rel_project(&b->plan, arm ? partners : left->rel, sides[arm]));
    }
    Rel *rel = rel_union(&b->plan, arms);

    Exprs keys = {0}, exprs = {0};
    for (int i = 0; i < time; i++) PUSH(b->arena, keys, rel_column(&b->plan, rel, i));
    Expr *is_right = rel_column(&b->plan, rel, side), *when = rel_column(&b->plan, rel, time);
    Expr *right_time = CALL_OF(b, "IFF", join->at, is_right, when, null_like(b, when));
    const SortKey order[] = {{when, {forward, true}}, {is_right, {!strict}}};
    for (int i = 0; i < out->columns.count; i++) {
        Expr *column = rel_column(&b->plan, rel, first_column + i);
        if (i >= first_right)
            TRY(column = expr_running(b, forward ? "MIN_BY" : "MAX_BY", EXPRS(b->arena, column, right_time), keys,
                                      order, COUNT_OF(order)));
        PUSH(b->arena, exprs, column);
    }
    bind_windows(b, &rel, exprs);
    for (int i = 0; i < out->columns.count; i++) out->columns.items[i].expr = exprs.items[i];
    *out = relation_project(b, rel_filter(&b->plan, rel, CALL_OF(b, "NOT", join->at, is_right)), out->columns);
    return true;
}
