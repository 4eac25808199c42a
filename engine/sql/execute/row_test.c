// Recognises the conditions that the store can test.
#include "sql/execute/row_test.h"

// These keep the store's statement small. The values are counted over the whole test: SQLite limits their number, and
// takes quadratic time to prepare them.
enum { MOST_PARTS = 64, MOST_DEPTH = 4, MOST_VALUES = 10000 };

int stored_column(const Rel *scan, const Expr *expr) {
    int index = expr->kind == EXPR_COLUMN ? rel_column_index(scan, expr->column) : -1;
    return index >= 0 && !scan->outputs.items[index].expr ? index : -1;
}

// The column is the argument at `side`.
static bool translate_comparison(Arena *arena, const Rel *scan, const Expr *test, int side, RowTest *out) {
    const Expr *column = test->args.items[side];
    out->column = stored_column(scan, column);
    if (out->column < 0) return false;
    for (int i = 0; i < test->args.count; i++) {
        const Expr *other = test->args.items[i];
        if (i == side) continue;
        if (other->kind != EXPR_CONSTANT) return false;
        if (other->value.null && expr_is(test, OP_IN)) continue; // which lets no row pass
        if (!row_test_takes(column->type, other->type, &other->value)) return false;
        PUSH(arena, out->values, other->value);
    }
    if (!expr_is_ordering(test)) {
        out->kind = expr_is(test, OP_UNEQUAL) ? TEST_UNEQUAL : TEST_IN;
        return true;
    }
    bool strict = expr_is(test, OP_LESS) || expr_is(test, OP_GREATER);
    if (ordering_wants_smaller(test, side))
        out->kind = strict ? TEST_LESS : TEST_AT_MOST;
    else
        out->kind = strict ? TEST_GREATER : TEST_AT_LEAST;
    return true;
}

// No test is negated, so it makes no difference whether one is false or unknown.
static bool translate(Arena *arena, const Rel *scan, const Expr *test, int depth, RowTest *out) {
    *out = (RowTest){0};
    if (expr_is(test, OP_IN)) return translate_comparison(arena, scan, test, 0, out);
    if (expr_is_equality(test) || expr_is_ordering(test) || expr_is(test, OP_UNEQUAL))
        return translate_comparison(arena, scan, test, test->args.items[1]->kind == EXPR_COLUMN, out);

    const Expr *affirmed = expr_is(test, OP_NOT) ? test->args.items[0] : test;
    if (expr_is(affirmed, OP_IS_NULL)) {
        out->kind = affirmed == test ? TEST_NULL : TEST_NOT_NULL;
        out->column = stored_column(scan, affirmed->args.items[0]);
        return out->column >= 0;
    }

    if (!expr_is(test, OP_AND) && !expr_is(test, OP_OR)) return false;
    if (depth == MOST_DEPTH || test->args.count > MOST_PARTS || test->weight == HEAVY) return false;
    out->kind = expr_is(test, OP_AND) ? TEST_ALL : TEST_ANY;
    FOR_EACH (argument, test->args) {
        RowTest part;
        if (!translate(arena, scan, *argument, depth + 1, &part)) return false;
        PUSH(arena, out->parts, part);
    }
    return true;
}

static int count_values(const RowTest *test) {
    int count = test->values.count;
    FOR_EACH (part, test->parts) count += count_values(part);
    return count;
}

RowTest row_test_of(Arena *arena, const Rel *scan, Expr *condition, Exprs *rest) {
    RowTest all = {.kind = TEST_ALL};
    Exprs conjuncts = {0};
    conjuncts_of(arena, condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) {
        RowTest part;
        bool testable = all.parts.count < MOST_PARTS && translate(arena, scan, *conjunct, 0, &part);
        if (testable && count_values(&all) + count_values(&part) <= MOST_VALUES)
            PUSH(arena, all.parts, part);
        else
            PUSH(arena, *rest, *conjunct);
    }
    return all;
}
