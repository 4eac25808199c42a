// The condition of a dynamic table's FROZEN WHERE.
#include "base/syntax/lexer.h"
#include "sql/bind/binder.h"

static bool reads_clock(Binder *b, const Node *node) {
    const char *before = b->plan.clock;
    b->plan.clock = NULL;
    bind_expr(b, node);
    bool reads = b->plan.clock;
    if (before) b->plan.clock = before;
    return reads;
}

// Whether a row that meets the condition will always meet it. The clock may only be what a value is less than.
static bool only_grows(Binder *b, const Node *node) {
    bool is_call = node->kind == NODE_CALL;
    if (is_call && word_in("AND OR", node->word)) {
        FOR_EACH (part, node->args)
            if (!only_grows(b, *part)) return false;
        return true;
    }
    bool orders = is_call && node->args.count == 2 && word_in("< <= > >=", node->word);
    return !reads_clock(b, orders ? node->args.items[node->word[0] == '>'] : node);
}

static Expr *bind_checked(Binder *b, const Node *node) {
    Expr *condition = bind_condition(b, node, "FROZEN WHERE");
    TRY(condition);
    if (condition->has & (HAS_QUERY | HAS_VOLATILE))
        return BIND_NULL(b, NOWHERE, "it can have no subquery, and no function that differs from call to call");
    if (!only_grows(b, node))
        return BIND_NULL(b, NOWHERE,
                         "a frozen row must stay frozen, so the clock can only be used as in column < time");
    return CALL_OF(b, "COALESCE", NOWHERE, condition, expr_constant(b->arena, condition->type, value_int(false)));
}

Expr *bind_frozen(Binder *b, const Object *table, Visibles columns) {
    const char *text = STATE_GET(DynamicState, &b->job->catalog, table->id, frozen);
    Context saved = binder_enter(b, table);
    b->scope = &(Scope){.columns = columns};
    const Node *node = parse_only_expression(b->arena, text ? text : "FALSE", b->job->error);
    Expr *condition = node ? bind_checked(b, node) : NULL;
    binder_leave(b, saved);
    if (!condition) error_nest(b->job->error, "the FROZEN WHERE of", name_text(b->arena, table->name));
    return condition;
}
