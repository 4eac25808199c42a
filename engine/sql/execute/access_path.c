// Decides by the scan's condition, the table's indexes and its size.
#include "sql/execute/access_path.h"

#include "sql/execute/row_test.h"
#include "sql/optimize/condition.h"
#include "store/segment.h"
#include "store/statistics.h"

void bounds_add(Arena *arena, Bounds *bounds, int column, Int128 low, Int128 high) {
    Bound bound = {column, (int64_t)MIN(MAX(low, INT64_MIN), INT64_MAX), (int64_t)MAX(MIN(high, INT64_MAX), INT64_MIN)};
    FOR_EACH (known, *bounds) {
        if (known->column != column) continue;
        *known = (Bound){column, MAX(known->low, bound.low), MIN(known->high, bound.high)};
        return;
    }
    PUSH(arena, *bounds, bound);
}

bool bounds_note(Arena *arena, const Rel *scan, const Expr *test, Bounds *bounds) {
    if (!expr_is(test, OP_EQUAL) && !expr_is_ordering(test)) return false;
    int side = test->args.items[1]->kind == EXPR_COLUMN;
    const Expr *column = test->args.items[side], *other = test->args.items[!side];
    if (column->kind != EXPR_COLUMN || other->kind != EXPR_CONSTANT || other->value.null ||
        form_of(column->type) != FORM_INTS)
        return false;
    bool equal = expr_is(test, OP_EQUAL), smaller = !equal && ordering_wants_smaller(test, side);
    bounds_add(arena, bounds, rel_column_index(scan, column->column), smaller ? INT64_MIN : other->value.n,
               smaller || equal ? other->value.n : INT64_MAX);
    return true;
}

static bool is_indexed(Executor *x, const Table *table, int column) {
    return column == table->columns.count ||
           (column < table->columns.count && table_has_index(&x->job->catalog, table, (Indexes){&column, 1}));
}

static bool is_narrow(Executor *x, const Table *table, const Bound *bound) {
    if (bound->column == table->columns.count) return true;
    const ColumnStatistics *known = &statistics_read(&x->job->catalog, table, &x->arena, false)[bound->column];
    double share = ((double)MIN(bound->high, known->high) - (double)MAX(bound->low, known->low) + 1) /
                   (double)(known->high - known->low + 1);
    return !known->ranged || share * SEGMENT_ROWS_PER_LOOKUP < 1;
}

// The column of an index that can find the rows that pass a test, or -1.
static int indexed_column(Executor *x, const Table *table, const RowTest *test) {
    if (ONE_OF(test->kind, TEST_UNEQUAL, TEST_NOT_NULL)) return -1;
    if (!ONE_OF(test->kind, TEST_ALL, TEST_ANY)) return is_indexed(x, table, test->column) ? test->column : -1;
    int first = -1;
    FOR_EACH (part, test->parts) {
        int column = indexed_column(x, table, part);
        if (column < 0 && test->kind == TEST_ANY) return -1;
        if (first < 0) first = column;
    }
    return first;
}

// A range of whole numbers is worth an index only if it is narrow. Any other test is taken to keep few rows.
int scan_sought_column(Executor *x, const Rel *rel) {
    Exprs conjuncts = {0};
    Exprs others = {0};
    Bounds bounds = {0};
    conjuncts_of(&x->arena, rel->condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts)
        if (!bounds_note(&x->arena, rel, *conjunct, &bounds)) PUSH(&x->arena, others, *conjunct);
    RowTest test = row_test_of(&x->arena, rel, expr_all(&x->plan, others), &(Exprs){0});
    int column = indexed_column(x, rel->table, &test);
    if (column >= 0) return column;
    FOR_EACH (bound, bounds)
        if (is_indexed(x, rel->table, bound->column) && is_narrow(x, rel->table, bound)) return bound->column;
    return -1;
}

bool scan_reads_pieces(Executor *x, const Rel *rel) {
    if (x->unoptimised) return false;
    if (rel->kind != REL_SCAN || rel->lookup || !marks_agree(rel->range.to, rel->range.latest)) return false;
    Mark mark = mark_at(&x->job->catalog, rel->table->id, LATEST);
    return mark.row_count >= FEWEST_SEGMENT_ROWS && (!rel->range.latest.version || marks_agree(mark, rel->range.to)) &&
           scan_sought_column(x, rel) < 0;
}

// Of the table that it reads directly, or -1.
static int first_sort_column(const Rel *sort) {
    const Rel *scan = sort->inputs.items[0];
    const Expr *key = sort->order.items[0].expr;
    return scan->table && key->kind == EXPR_COLUMN ? rel_column_index(scan, key->column) : -1;
}

bool sort_is_needless(Executor *x, const Rel *sort) {
    const Rel *scan = sort->inputs.items[0];
    return scan->table && first_sort_column(sort) == scan->table->columns.count &&
           !sort->order.items[0].direction.descending && sort->limit < 0 && !scan->condition &&
           scan_reads_pieces(x, scan);
}

// An index is in the order of the values unless they have a collation, or some are too wide for 64 bits.
static bool index_is_in_order(Executor *x, const Rel *scan, int column) {
    Type type = scan->table->columns.items[column].type;
    if (scan->kind != REL_SCAN || scan->lookup || scan->range.latest.version || type_is_indexed_as_spelt(type))
        return false;
    if (!type_may_be_wide(type)) return true;
    const ColumnStatistics *known = statistics_read(&x->job->catalog, scan->table, &x->arena, true);
    return known && known[column].ranged && fits_int64(known[column].low) && fits_int64(known[column].high);
}

bool sort_uses_index(Executor *x, const Rel *sort) {
    const Rel *scan = sort->inputs.items[0];
    if (x->unoptimised || !scan->table || scan->lookup) return false;
    FOR_EACH (key, sort->order)
        if (stored_column(scan, key->expr) < 0) return false;
    int column = first_sort_column(sort);
    if (column == scan->table->columns.count) return true;
    return sort->limit >= 0 && is_indexed(x, scan->table, column) && index_is_in_order(x, scan, column);
}
