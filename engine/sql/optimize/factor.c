// Takes out of an OR what all its branches have: (a AND b) OR (a AND c) is a AND (b OR c). An equality that is freed
// so can be a join's key.
#include "sql/optimize/condition.h"

typedef LIST(Exprs) Branches;

static void branches_of(Arena *arena, Expr *condition, Branches *out) {
    if (expr_is(condition, OP_OR)) {
        FOR_EACH (part, condition->args) branches_of(arena, *part, out);
        return;
    }
    Exprs conjuncts = {0};
    conjuncts_of(arena, condition, &conjuncts);
    PUSH(arena, *out, conjuncts);
}

static bool is_same_test(const Expr *a, const Expr *b) {
    return expr_equal(a, b) ||
           (expr_is_equality(a) && a->function == b->function && expr_equal(a->args.items[0], b->args.items[1]) &&
            expr_equal(a->args.items[1], b->args.items[0]));
}

static bool has_test(Exprs tests, const Expr *wanted) {
    FOR_EACH (test, tests)
        if (is_same_test(*test, wanted)) return true;
    return false;
}

// A test that can fail may rely on those before it in its branch, so it stays there unless it could be a key.
static Exprs common_tests(Arena *arena, Branches branches) {
    Exprs common = {0};
    FOR_EACH (test, branches.items[0]) {
        bool key = expr_is_equality(*test) && ((*test)->args.items[0]->has & (*test)->args.items[1]->has & HAS_COLUMN);
        bool everywhere = key || !expr_may_fail(*test);
        for (int i = 1; everywhere && i < branches.count; i++) everywhere = has_test(branches.items[i], *test);
        if (everywhere) PUSH(arena, common, *test);
    }
    return common;
}

static void factor(const Plan *plan, Expr *condition, Exprs *out) {
    Arena *arena = plan->arena;
    Branches branches = {0};
    if (expr_is(condition, OP_OR) && condition->weight < HEAVY && !(condition->has & HAS_VOLATILE))
        branches_of(arena, condition, &branches);
    Exprs common = branches.count ? common_tests(arena, branches) : (Exprs){0}, rests = {0};
    if (!common.count) {
        PUSH(arena, *out, condition);
        return;
    }
    FOR_EACH (test, common) PUSH(arena, *out, *test);
    FOR_EACH (branch, branches) {
        Exprs rest = {0};
        FOR_EACH (test, *branch)
            if (!has_test(common, *test)) PUSH(arena, rest, *test);
        if (!rest.count) return; // this branch holds wherever the common tests do
        PUSH(arena, rests, expr_all(plan, rest));
    }
    PUSH(arena, *out, expr_test(plan, "OR", rests));
}

void factor_conjuncts(const Plan *plan, Expr *condition, Exprs *out) {
    Exprs conjuncts = {0};
    conjuncts_of(plan->arena, condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) factor(plan, *conjunct, out);
}
