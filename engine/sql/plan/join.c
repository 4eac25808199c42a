// Joins, in forms that SQLite runs well.
#include "sql/plan/function.h"

typedef struct {
    Plan *plan;
    Rel *left, *right, *keyed;
    bool either_side; // an inner join can be driven from either side
} JoinKeys;

// SQLite can index a join only on a real column, and would compare every pair of rows otherwise. So a key that is
// an expression is computed once, as a column of the right side.
static Expr *store_join_key(JoinKeys *keys, Expr *condition) {
    Arena *arena = keys->plan->arena;
    if (expr_is(condition, NATIVE_AND)) {
        Exprs parts = {0};
        FOR_EACH (part, condition->args) PUSH(arena, parts, store_join_key(keys, *part));
        return expr_copy(arena, condition, parts);
    }
    for (int side = 0; side < 2 && (expr_is(condition, NATIVE_EQUAL) || expr_is(condition, NATIVE_SAME)); side++) {
        Expr *key = condition->args.items[side], *probe = condition->args.items[!side];
        if (key->kind == EXPR_COLUMN || (keys->either_side && probe->kind == EXPR_COLUMN) || (key->has & HAS_QUERY))
            continue;
        if (!expr_reads_only(arena, key, keys->right) || !expr_reads_only(arena, probe, keys->left)) continue;
        if (!keys->keyed) keys->keyed = rel_passing(keys->plan, REL_PROJECT, keys->right);
        keys->keyed->fenced = true;
        return expr_copy(arena, condition, EXPRS(arena, probe, rel_add(keys->plan, keys->keyed, key->type, key)));
    }
    return condition;
}

Rel *rel_join(Plan *plan, JoinKind join, Rel *left, Rel *right, Expr *condition) {
    if (join == JOIN_RIGHT) return rel_join(plan, JOIN_LEFT, right, left, condition);
    JoinKeys keys = {plan, left, right, NULL, join == JOIN_INNER};
    if (condition && right->kind != REL_SOURCE) condition = store_join_key(&keys, condition);
    Rel *rel = rel_passing(plan, REL_JOIN, left);
    PUSH(plan->arena, rel->inputs, keys.keyed ? keys.keyed : right);
    rel_pass_on(plan, rel, right);
    rel->join = join;
    rel->condition = condition;
    return rel;
}

// The scan whose stored column `column` is, if SQLite merges all that lies between them.
static const Rel *scan_of(const Rel *rel, int column, bool through_joins) {
    int index = rel_column_index(rel, column);
    TRY(index >= 0 && !rel->fenced);
    if (rel->kind == REL_SCAN) return index < rel->table->columns.count ? rel : NULL;
    const Expr *expr = rel->outputs.items[index].expr;
    TRY(rel->kind == REL_PROJECT || rel->kind == REL_FILTER || (through_joins && rel->kind == REL_JOIN));
    TRY(!expr || expr->kind == EXPR_COLUMN);
    FOR_EACH (input, rel->inputs) {
        const Rel *scan = scan_of(*input, expr ? expr->column : column, through_joins);
        if (scan) return scan;
    }
    return NULL;
}

static int64_t rows_in(const Plan *plan, const Rel *scan) {
    return (scan->range.to.version ? scan->range.to : mark_at(&plan->job->catalog, scan->table->id, LATEST)).row_count;
}

static bool should_drive(const Plan *plan, const Rel *join, int side, const Expr *condition) {
    enum { LARGE = 10000, TIMES = 4 };
    if (expr_is(condition, NATIVE_AND))
        FOR_EACH (part, condition->args)
            if (should_drive(plan, join, side, *part)) return true;
    for (int i = 0; i < 2 && expr_is(condition, NATIVE_EQUAL); i++) {
        const Expr *own = condition->args.items[i], *other = condition->args.items[!i];
        TRY(own->kind == EXPR_COLUMN && other->kind == EXPR_COLUMN);
        const Rel *large = scan_of(join->inputs.items[side], own->column, true),
                  *small = scan_of(join->inputs.items[!side], other->column, false);
        if (large && small && rows_in(plan, large) >= MAX(LARGE, TIMES * rows_in(plan, small)))
            return !table_has_indexes(&plan->job->catalog, large->table);
    }
    return false;
}

// SQLite is given no statistics, so it is as likely to index a million rows for a join as a thousand.
int rel_join_driver(const Plan *plan, const Rel *join) {
    if (join->join != JOIN_INNER || join->left_first || rel_is_lateral(join)) return 0;
    for (int side = 0; side < 2 && join->condition; side++)
        if (should_drive(plan, join, side, join->condition)) return side;
    return -1;
}
