// Makes, compares and rewrites expressions.
#include "sql/plan/function.h"

Expr *expr_new(Arena *arena, ExprKind kind, Type type, Position at) {
    static const unsigned has[] = {
        [EXPR_COLUMN] = HAS_COLUMN,  [EXPR_AGGREGATE] = HAS_AGGREGATE, [EXPR_WINDOW] = HAS_WINDOW,
        [EXPR_SUBQUERY] = HAS_QUERY, [EXPR_EXISTS] = HAS_QUERY,        [EXPR_IN] = HAS_QUERY,
        [EXPR_SLOT] = HAS_COLUMN};
    Expr *expr = NEW(arena, Expr);
    expr->kind = kind;
    expr->type = type;
    expr->at = at;
    expr->has = has[kind];
    expr->weight = 1;
    return expr;
}

Expr *expr_constant(Arena *arena, Type type, Value value) {
    Expr *expr = expr_new(arena, EXPR_CONSTANT, type, NOWHERE);
    expr->value = value;
    return expr;
}

Expr *expr_int(Arena *arena, int64_t n) {
    return expr_constant(arena, type_number(decimal_digits(n), 0), value_int(n));
}

Expr *expr_column(Arena *arena, Output output) {
    Expr *column = expr_new(arena, EXPR_COLUMN, output.type, NOWHERE);
    column->column = output.id;
    return column;
}

Expr *expr_of(Arena *arena, const Function *function, Type type, Exprs args) {
    Expr *call = expr_new(arena, EXPR_CALL, type, NOWHERE);
    call->function = function;
    expr_set_args(call, args);
    return call;
}

Expr *expr_test(const Plan *plan, const char *name, Exprs args) {
    return expr_of(plan->arena, functions_find(plan->job, name)->function, type_of(TYPE_BOOLEAN), args);
}

Expr *expr_all(const Plan *plan, Exprs conjuncts) {
    return conjuncts.count > 1 ? expr_test(plan, "AND", conjuncts) : conjuncts.count ? conjuncts.items[0] : NULL;
}

void conjuncts_of(Arena *arena, Expr *condition, Exprs *out) {
    // A shared part is not taken apart, since it could then be listed any number of times.
    if (condition && expr_is(condition, OP_AND) && (!condition->shared || condition->weight < HEAVY))
        FOR_EACH (part, condition->args) conjuncts_of(arena, *part, out);
    else if (condition)
        PUSH(arena, *out, condition);
}

Exprs exprs_of(Arena *arena, Expr *const *items, int count) {
    Exprs exprs = {NEW_ARRAY(arena, Expr *, count), count, count};
    for (int i = 0; i < count; i++) exprs.items[i] = items[i];
    return exprs;
}

void expr_set_args(Expr *expr, Exprs args) {
    expr->args = args;
    if (expr->function && (expr->function->flags & VOLATILE)) expr->has |= HAS_VOLATILE;
    if (expr->outer.count) expr->has |= HAS_CORRELATION;
    expr->weight = 1;
    FOR_EACH (argument, args) {
        expr->has |= (*argument)->has;
        expr->weight = MIN(expr->weight + (*argument)->weight, HEAVY);
    }
}

Expr *expr_share(Expr *expr) {
    expr->shared = expr->kind != EXPR_CONSTANT && expr->kind != EXPR_COLUMN;
    return expr;
}

Expr *expr_copy(Arena *arena, const Expr *expr, Exprs args) {
    Expr *copy = expr_new(arena, expr->kind, expr->type, expr->at);
    unsigned own = copy->has;
    *copy = *expr;
    copy->has = own;
    copy->evaluation = 0;
    copy->equal = NULL;
    expr_set_args(copy, args);
    return copy;
}

static bool details_equal(const CallDetails *a, const CallDetails *b) {
    if (!a || !b) return a == b;
    if (a->own != b->own || a->within != b->within || a->partition != b->partition || a->distinct != b->distinct ||
        a->range != b->range || a->start != b->start || a->end != b->end || a->start_distance != b->start_distance ||
        a->end_distance != b->end_distance)
        return false;
    for (int i = 0; i < a->directions.count; i++) {
        Direction x = a->directions.items[i], y = b->directions.items[i];
        if (x.descending != y.descending || x.nulls_first != y.nulls_first) return false;
    }
    return true;
}

// A user's function is VOLATILE unless it says otherwise, and can still be a key of GROUP BY.
static bool is_unrepeatable(const Expr *expr) {
    return (expr->has & HAS_VOLATILE) &&
           (!expr->function || ((expr->function->flags & VOLATILE) && !expr->function->run_batch));
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b || a->equal == b) return true;
    if (a->kind != b->kind || a->column != b->column) return false;
    if (a->kind == EXPR_COLUMN) return true;
    if (a->function != b->function || a->authority != b->authority || a->concealed != b->concealed ||
        a->query != b->query || a->args.count != b->args.count || !type_equal(a->type, b->type) || is_unrepeatable(a) ||
        !details_equal(a->details, b->details))
        return false;
    if (a->kind == EXPR_CONSTANT) return values_identical(a->type, &a->value, &b->value);
    for (int i = 0; i < a->args.count; i++)
        if (!expr_equal(a->args.items[i], b->args.items[i])) return false;
    if (a->shared) ((Expr *)a)->equal = b;
    return true;
}

bool exprs_contain(Exprs exprs, const Expr *wanted) {
    FOR_EACH (expr, exprs)
        if (expr_equal(*expr, wanted)) return true;
    return false;
}

typedef struct {
    Arena *arena;
    Expr *(*replace)(Expr *, void *);
    void *context;
    Map done; // shared parts, to what they became
} Rewrite;

static Expr *rewrite_part(Rewrite *rewrite, Expr *expr);

static Expr *rewrite_once(Rewrite *rewrite, Expr *expr) {
    Expr *replaced = rewrite->replace(expr, rewrite->context);
    if (replaced != expr) return replaced;
    Exprs args = expr->args;
    for (int i = 0; i < args.count; i++) {
        Expr *argument = rewrite_part(rewrite, args.items[i]);
        TRY(argument);
        if (argument != args.items[i] && args.items == expr->args.items)
            args = exprs_of(rewrite->arena, args.items, args.count);
        args.items[i] = argument;
    }
    return args.items == expr->args.items ? expr : expr_copy(rewrite->arena, expr, args);
}

static Expr *rewrite_part(Rewrite *rewrite, Expr *expr) {
    if (!expr->shared) return rewrite_once(rewrite, expr);
    uintptr_t address = (uintptr_t)expr;
    Expr *result = map_get(&rewrite->done, KEY_OF(address));
    if (!result && (result = rewrite_once(rewrite, expr))) *map_slot(&rewrite->done, KEY_OF(address)) = result;
    return result;
}

Expr *expr_rewrite(Arena *arena, Expr *expr, Expr *(*replace)(Expr *, void *), void *context) {
    Rewrite rewrite = {arena, replace, context};
    Expr *result = rewrite_part(&rewrite, expr);
    map_free(&rewrite.done);
    return result;
}

typedef struct {
    Arena *arena;
    Exprs *columns;
} Collector;

static Expr *collect_column(Expr *part, void *context) {
    Collector *collector = context;
    FOR_EACH (outer, part->outer) collect_column(*outer, context);
    if (part->kind != EXPR_COLUMN) return part;
    FOR_EACH (known, *collector->columns)
        if ((*known)->column == part->column) return part;
    PUSH(collector->arena, *collector->columns, part);
    return part;
}

void expr_collect_columns(Arena *arena, Expr *expr, Exprs *columns) {
    expr_rewrite(arena, expr, collect_column, &(Collector){arena, columns});
}
