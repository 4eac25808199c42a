// Expressions other than names and calls.

#include "session/variables.h"
#include "sql/bind/binder.h"
#include "sql/execute/cursor.h"

void binder_start(Binder *b, Job *job) {
    *b = (Binder){.plan = {.job = job, .arena = job->arena, .memory_before = arena_size(job->arena)},
                  .job = job,
                  .arena = job->arena};
}

bool bind_subquery(Binder *b, const Query *query, Exprs *captured, Relation *out) {
    Scope *boundary = NEW(b->arena, Scope);
    *boundary = (Scope){.outer = b->scope, .captured = captured};
    if (b->recognizing) return BIND_FAIL(b, query->at, "a subquery is not supported in DEFINE or MEASURES");
    b->scope = boundary;
    bool ok = bind_query(b, query, out);
    b->scope = boundary->outer;
    return ok;
}

static bool one_value(Binder *b, Rel *rel, Expr *aggregated, Expr *subquery) {
    Exprs exprs = EXPRS(b->arena, aggregated);
    TRY(exprs.items[0] && bind_grouping(b, &rel, (Exprs){0}, &(Indexes){0}, 1, exprs));
    subquery->kind = EXPR_SUBQUERY;
    subquery->query = rel_project(&b->plan, rel, exprs);
    return true;
}

static bool bind_quantified(Binder *b, const Node *node, const Relation *inner, Expr *expr) {
    if (node->args.count != inner->columns.count)
        return BIND_FAIL(b, node->at, "the subquery has %d column(s) where %d are compared", inner->columns.count,
                         node->args.count);
    Exprs left = {0}, right = {0};
    for (int i = 0; i < node->args.count; i++) {
        Exprs pair = EXPRS(b->arena, bind_expr(b, node->args.items[i]), inner->columns.items[i].expr);
        Type common;
        TRY(pair.items[0] && exprs_unify(b, pair, true, &common));
        PUSH(b->arena, left, pair.items[0]);
        PUSH(b->arena, right, pair.items[1]);
    }
    if (same(node->word, "=")) {
        expr->kind = EXPR_IN;
        expr->query = rel_project(&b->plan, inner->rel, right);
        expr_set_args(expr, left);
        return true;
    }
    if (left.count != 1 || (left.items[0]->has & (HAS_AGGREGATE | HAS_WINDOW)))
        return BIND_FAIL(b, node->at, "ANY and ALL with %s on a row or an aggregate are not supported", node->word);
    expr_collect_columns(b->arena, left.items[0], &expr->outer);
    Expr *any = expr_aggregate(b, "ANY IS TRUE", CALL_OF(b, node->word, node->at, left.items[0], right.items[0]));
    return one_value(b, inner->rel,
                     expr_cast(b, CALL_OF(b, "NULLIF", node->at, any, expr_int(b->arena, 2)), expr->type), expr);
}

static Expr *bind_query_expr(Binder *b, const Node *node) {
    Expr *expr = expr_new(b->arena, EXPR_EXISTS, type_of(TYPE_BOOLEAN), node->at);
    Relation inner;
    TRY(bind_subquery(b, node->query, &expr->outer, &inner));
    expr->query = inner.rel;
    expr->concealed = b->plan.concealing;
    if (node->kind == NODE_QUANTIFIED) TRY(bind_quantified(b, node, &inner, expr));
    if (expr->outer.count) expr->has |= HAS_CORRELATION;
    if (node->kind != NODE_SUBQUERY) return expr;
    if (inner.columns.count != 1)
        return BIND_NULL(b, node->at, "a subquery used as a value must have one column, not %d", inner.columns.count);
    expr->type = inner.columns.items[0].expr->type;
    inner.columns.items[0].expr->at = node->at;
    return one_value(b, inner.rel, expr_aggregate(b, "ONLY VALUE", inner.columns.items[0].expr), expr) ? expr : NULL;
}

static Expr *bind_position(Binder *b, const Node *node) {
    Int128 left = node->value.n;
    const char *own = arena_printf(b->arena, "$%s", node->word); // a staged file's fields are named so
    if (b->scope)
        FOR_EACH (column, b->scope->columns)
            if (column->hidden && same(column->name, own) &&
                (!node->name.parts.count || same(column->table, name_last(node->name))))
                return column->expr;
    if (b->scope)
        FOR_EACH (column, b->scope->columns)
            if (!column->hidden && (!node->name.parts.count || same(column->table, name_last(node->name))) &&
                --left == 0)
                return column->expr;
    return BIND_NULL(b, node->at, "invalid identifier: there is no column $%s", node->word);
}

static Expr *located(Expr *expr, Position at) {
    expr->at = at;
    return expr;
}

// Text keeps its collation.
static Expr *bind_cast(Binder *b, const Node *node) {
    Expr *operand = bind_expr(b, node->args.items[0]);
    Type type = node->type;
    TRY(operand);
    if (type.kind == TYPE_VARCHAR) type_merge_collation(&type, operand->type);
    bool by_fields = strstr(node->word, "FIELDS") != NULL;
    if (by_fields && (type_detail_kind(type) != DETAIL_OBJECT || type_detail_kind(operand->type) != DETAIL_OBJECT))
        return BIND_NULL(b, node->at, "%s is for a cast from one structured OBJECT to another", node->word);
    return expr_convert(b, operand, type, node->word);
}

static Expr *bind_node(Binder *b, const Node *node) {
    Type type;
    Value value;
    if (b->recognizing && ONE_OF(node->kind, NODE_NAME, NODE_CALL)) return bind_in_recognition(b, node);
    switch (node->kind) {
    case NODE_LITERAL: return located(expr_constant(b->arena, node->type, node->value), node->at);
    case NODE_NAME: return bind_name(b, &node->name);
    case NODE_POSITION: return bind_position(b, node);
    case NODE_VARIABLE:
    case NODE_BIND:
        TRY(job_find_variable(b->job, node, &type, &value));
        return located(expr_constant(b->arena, type, value_copy(b->arena, type, value)), node->at);
    case NODE_CALL: return bind_call(b, node);
    case NODE_CAST: return bind_cast(b, node);
    case NODE_LAMBDA: return BIND_NULL(b, node->at, "a lambda cannot be used here");
    case NODE_SUBQUERY:
    case NODE_EXISTS:
    case NODE_QUANTIFIED: return bind_query_expr(b, node);
    case NODE_STAR: return BIND_NULL(b, node->at, "* cannot be used here");
    case NODE_INTERVAL:
        return BIND_NULL(b, node->at, "an INTERVAL can only be added to or subtracted from a date or time");
    case NODE_TUPLE: return BIND_NULL(b, node->at, "a list of values cannot be used here");
    case NODE_DEFAULT: break;
    }
    return BIND_NULL(b, node->at, "DEFAULT cannot be used here");
}

Expr *bind_expr(Binder *b, const Node *node) {
    int known = b->repeated.count;
    for (int i = node->repeated || node_is_inherited(node) ? known : 0; i--;)
        if (b->repeated.items[i].node == node) return expr_share(b->repeated.items[i].expr);
    Expr *expr = bind_node(b, node);
    if (node->repeats) b->repeated.count = known;
    if (expr && node->repeated) PUSH(b->arena, b->repeated, (BoundNode){node, expr_share(expr)});
    return expr;
}

Expr *bind_scalar(Binder *b, const Node *node, const char *clause) {
    Expr *expr = bind_expr(b, node);
    if (!expr || !(expr->has & (HAS_AGGREGATE | HAS_WINDOW))) return expr;
    return BIND_NULL(b, node->at, "%s cannot be used in %s",
                     expr->has & HAS_WINDOW ? "a window function" : "an aggregate", clause);
}

Expr *bind_condition(Binder *b, const Node *node, const char *clause) {
    return expr_cast(b, bind_scalar(b, node, clause), type_of(TYPE_BOOLEAN));
}

bool require_constant(Binder *b, const Expr *expr, const char *what) {
    return expr->kind == EXPR_CONSTANT || BIND_FAIL(b, expr->at, "%s must be a constant", what);
}

bool expr_value(Binder *b, Expr *expr, Value *value) {
    TRY(expr);
    if (expr->has & ~(unsigned)(HAS_QUERY | HAS_VOLATILE))
        return BIND_FAIL(b, expr->at, "this value cannot depend on a column");
    if (!(expr->has & HAS_QUERY)) return expr_eval(&(Eval){b->job, b->arena, NULL}, expr, value);
    Rel *rel = rel_project(&b->plan, rel_new(&b->plan, REL_ONE_ROW, NULL), EXPRS(b->arena, expr));
    SCOPED_PLAN_CURSOR(cursor, &b->plan, rel);
    TRY(cursor_next(cursor, value) == STEP_ROW);
    *value = value_copy(b->arena, expr->type, *value);
    return true;
}

bool bind_value(Binder *b, const Node *node, Type *type, Value *value) {
    Scope *scope = b->scope;
    b->scope = NULL;
    Expr *expr = bind_scalar(b, node, "a constant");
    b->scope = scope;
    if (type->kind != TYPE_NULL) expr = expr_cast(b, expr, *type);
    TRY(expr_value(b, expr, value));
    *type = expr->type;
    return true;
}

Expr *bind_default(Binder *b, const Table *table, const Column *column) {
    if (!column->fallback) return expr_constant(b->arena, column->type, NULL_VALUE);
    Job *job = b->job;
    Context saved = binder_enter(b, table->object);
    const Node *node = parse_only_expression(b->arena, column->fallback, job->error);
    Expr *expr = expr_cast(b, node ? bind_scalar(b, node, "a DEFAULT") : NULL, column->type);
    if (expr && (expr->has & HAS_QUERY)) expr = BIND_NULL(b, NOWHERE, "a subquery is not allowed");
    binder_leave(b, saved);
    if (!expr) error_nest(job->error, "the DEFAULT of", column->name);
    return expr;
}
