// Reads what it can from a scan's condition.
#include "sql/execute/access_path.h"

#include "sql/optimize/condition.h"
#include "sql/plan/key_filter.h"

void bounds_add(Arena *arena, ColumnBounds *bounds, int column, Int128 low, Int128 high) {
    ColumnBound bound = {column, (int64_t)MIN(MAX(low, INT64_MIN), INT64_MAX),
                         (int64_t)MAX(MIN(high, INT64_MAX), INT64_MIN)};
    FOR_EACH (known, *bounds) {
        if (known->column != column) continue;
        *known = (ColumnBound){column, MAX(known->low, bound.low), MIN(known->high, bound.high)};
        return;
    }
    PUSH(arena, *bounds, bound);
}

void bounds_note(Arena *arena, const Rel *scan, const Expr *test, ColumnBounds *bounds) {
    if (!expr_is(test, OP_EQUAL) && !expr_is_ordering(test)) return;
    int side = test->args.items[1]->kind == EXPR_COLUMN;
    const Expr *column = test->args.items[side], *other = test->args.items[!side];
    if (column->kind != EXPR_COLUMN || other->kind != EXPR_CONSTANT || other->value.null ||
        form_of(column->type) != FORM_INTS)
        return;
    bool equal = expr_is(test, OP_EQUAL), smaller = !equal && ordering_wants_smaller(test, side);
    bounds_add(arena, bounds, rel_column_index(scan, column->column), smaller ? INT64_MIN : other->value.n,
               smaller || equal ? other->value.n : INT64_MAX);
}

// The column that the test demands to be one of some constants, or NULL.
static Expr *tested_column(const Rel *scan, const Expr *test) {
    if (!expr_is(test, OP_EQUAL) && !expr_is(test, OP_IN)) return NULL;
    Expr *column = test->args.items[expr_is(test, OP_EQUAL) && test->args.items[1]->kind == EXPR_COLUMN];
    int index = column->kind == EXPR_COLUMN ? rel_column_index(scan, column->column) : -1;
    if (index < 0 || index >= scan->table->columns.count || !key_filter_takes(column->type)) return NULL;
    FOR_EACH (argument, test->args) {
        Type type = (*argument)->type;
        bool fits = (*argument)->kind == EXPR_CONSTANT && type.kind == column->type.kind && key_filter_takes(type) &&
                    (type.kind != TYPE_NUMBER || type.scale == column->type.scale);
        if (*argument != column && !fits) return NULL;
    }
    return column;
}

// Only one of the tests may have several constants.
Narrowing constant_keys(Executor *x, const Rel *scan) {
    Exprs conjuncts = {0};
    Exprs tests = {0};
    Narrowing keys = {.keys.count = 1};
    conjuncts_of(&x->arena, scan->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) {
        Expr *column = tested_column(scan, *conjunct);
        int count = (*conjunct)->args.count - 1;
        if (!column || (count > 1 && keys.keys.count > 1)) continue;
        keys.keys.count *= count;
        PUSH(&x->arena, keys.columns, column);
        PUSH(&x->arena, tests, *conjunct);
    }
    keys.keys = chunk_new(&x->arena, tests.count, keys.keys.count);
    for (int i = 0; i < tests.count; i++) {
        Exprs args = tests.items[i]->args;
        Expr *const *constants = args.items + (args.items[0] == keys.columns.items[i]);
        Vector *vector = &keys.keys.vectors[i];
        *vector = vector_new(&x->arena, form_of(keys.columns.items[i]->type), keys.keys.count);
        for (int row = 0; row < keys.keys.count; row++)
            vector_put(&x->arena, vector, keys.keys.count, row, &constants[args.count > 2 ? row : 0]->value);
    }
    return keys;
}

bool scan_reads_pieces(const Executor *x, const Rel *rel) {
    if (x->unoptimised || rel->kind != REL_SCAN || rel->lookup) return false;
    return !rel->range.latest.version || marks_agree(rel->range.to, mark_at(&x->job->catalog, rel->table->id, LATEST));
}

// Of a row's changes, the one that went comes first.
bool sort_is_needless(const Executor *x, const Rel *sort) {
    const Rel *scan = sort->inputs.items[0];
    if (x->unoptimised || !scan->table || sort->order.count > SCAN_INSERTED + 1) return false;
    for (int i = 0; i < sort->order.count; i++) {
        const SortKey *key = &sort->order.items[i];
        int column = key->expr->kind == EXPR_COLUMN ? rel_column_index(scan, key->expr->column) : -1;
        if (column != scan->table->columns.count + i || scan->outputs.items[column].expr || key->direction.descending)
            return false;
    }
    return true;
}
