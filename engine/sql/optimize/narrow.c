// Narrows the types in a scan's condition to the ranges that its columns really have. INT is NUMBER(38,0), so SQLite
// could do no arithmetic on it. Where every step is seen to stay within 18 digits, it can, in 64 bits.
#include "sql/optimize/pass.h"

enum { MOST_DIGITS = 18, WORTHWHILE_ROWS = 5000 };

typedef struct {
    Optimizer *optimizer;
    const Rel *scan;
    const ColumnStatistics *statistics;
    bool looked_up;
} Narrowing;

// The statistics cover every value that the table has now, and none of its past.
static const ColumnStatistics *range_of(Narrowing *n, const Expr *column) {
    const Catalog *catalog = &n->optimizer->job->catalog;
    const Table *table = n->scan->table;
    if (!n->looked_up && mark_at(catalog, table->id, LATEST).row_count >= WORTHWHILE_ROWS)
        n->statistics = statistics_read(catalog, table, n->optimizer->arena, true);
    n->looked_up = true;
    int index = rel_column_index(n->scan, column->column);
    return n->statistics && index < table->columns.count && n->statistics[index].ranged ? &n->statistics[index] : NULL;
}

// The same expression under types of at most 18 digits, or NULL.
static Expr *narrowed(Narrowing *n, Expr *expr) {
    Arena *arena = n->optimizer->arena;
    int scale = expr->type.scale, whole = 0; // digits before the point
    TRY(expr->type.kind == TYPE_NUMBER && !expr->shared);
    Exprs args = {0};
    if (expr->kind == EXPR_COLUMN) {
        const ColumnStatistics *range = range_of(n, expr);
        TRY(range);
        whole = MAX(decimal_digits(range->low), decimal_digits(range->high)) - scale;
    } else if (expr->kind == EXPR_CONSTANT) {
        whole = decimal_digits(expr->value.n) - scale;
    } else {
        bool product = expr_is(expr, NATIVE_MULTIPLY), cast = expr_is(expr, NATIVE_CAST);
        TRY(product || cast || expr_is(expr, NATIVE_ADD) || expr_is(expr, NATIVE_SUBTRACT));
        FOR_EACH (argument, expr->args) {
            Expr *narrow = narrowed(n, *argument);
            TRY(narrow && narrow->type.scale <= scale);
            int own = narrow->type.precision - narrow->type.scale;
            whole = product ? whole + own : MAX(whole, own + !cast);
            PUSH(arena, args, narrow);
        }
        TRY(whole + scale <= expr->type.precision); // so it could not have failed
    }
    TRY(whole + scale <= MOST_DIGITS);
    Expr *copy = expr_copy(arena, expr, args);
    copy->type = type_number(MAX(MAX(whole, 0) + scale, 1), scale);
    return copy;
}

static Expr *narrow_part(Expr *part, void *context) {
    Expr *narrow = part->kind == EXPR_CALL ? narrowed(context, part) : NULL;
    return narrow ? narrow : part;
}

// Only what is compared is narrowed, since other functions may look at the types of their arguments.
static Expr *narrow_comparison(Expr *part, void *context) {
    Narrowing *n = context;
    if (!expr_is_equality(part) && !expr_is_ordering(part) && !expr_is(part, NATIVE_UNEQUAL)) return part;
    Exprs args = EXPRS(n->optimizer->arena, narrow_part(part->args.items[0], n), narrow_part(part->args.items[1], n));
    return expr_copy(n->optimizer->arena, part, args);
}

Rel *narrow_arithmetic(Optimizer *o, Rel *rel) {
    if (rel->kind == REL_SCAN && rel->condition && !rel->range.latest.version)
        rel->condition = expr_rewrite(o->arena, rel->condition, narrow_comparison, &(Narrowing){o, rel});
    return rewrite_inputs(o, rel, narrow_arithmetic);
}
