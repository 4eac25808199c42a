// Outer joins that are written with (+) in WHERE. The conditions that mark a table's columns become its LEFT JOIN's ON.
#include "sql/bind/binder.h"

typedef struct {
    Relation relation;
    Exprs conditions;
    bool joined;
} Operand;
typedef LIST(Operand) Operands;

static bool is_no_mark(const Node *node, void *context) {
    (void)context;
    return node->kind != NODE_CALL || !same(node->word, "(+)");
}

bool query_has_marked_join(const Query *query) {
    return query->from && query->where && !node_walk(query->where, is_no_mark, NULL);
}

static bool bind_operands(Binder *b, const From *from, Operands *out) {
    if (from->kind == FROM_JOIN && !from->alias) {
        if (from->on || from->using.count || from->natural || from->closest || from->join != JOIN_INNER)
            return BIND_FAIL(b, from->at, "(+) cannot be mixed with JOIN; list the tables with commas");
        return bind_operands(b, from->left, out) && bind_operands(b, from->right, out);
    }
    PUSH(b->arena, *out, (Operand){0});
    return bind_from(b, from, &out->items[out->count - 1].relation);
}

// Gives a marked condition to its table, and adds any other to `rest`.
static bool place_condition(Binder *b, const Node *node, Operands operands, Node *rest) {
    if (node->kind == NODE_CALL && same(node->word, "AND") && !node->repeats) {
        FOR_EACH (part, node->args) TRY(place_condition(b, *part, operands, rest));
        return true;
    }
    if (node_walk(node, is_no_mark, NULL)) {
        PUSH(b->arena, rest->args, (Node *)node);
        return true;
    }
    Exprs marked = {0};
    b->marked = &marked;
    Expr *condition = bind_condition(b, node, "WHERE");
    b->marked = NULL;
    TRY(condition);
    FOR_EACH (operand, operands) {
        bool owns = true;
        FOR_EACH (column, marked) owns &= expr_reads_only(b->arena, *column, operand->relation.rel);
        if (!owns) continue;
        PUSH(b->arena, operand->conditions, condition);
        return true;
    }
    return BIND_FAIL(b, node->at, "in one condition, (+) can mark the columns of only one table of the FROM clause");
}

static bool is_ready(Binder *b, const Operand *operand, Operands operands) {
    Exprs columns = {0};
    FOR_EACH (condition, operand->conditions) expr_collect_columns(b->arena, *condition, &columns);
    FOR_EACH (other, operands)
        FOR_EACH (column, columns)
            if (other != operand && !other->joined && rel_has_column(other->relation.rel, (*column)->column))
                return false;
    return true;
}

bool bind_marked_joins(Binder *b, const Query *query, Relation *out, Node **where) {
    Operands operands = {0};
    Scope *scope = NEW(b->arena, Scope);
    Node *rest = NEW(b->arena, Node);
    *rest = (Node){NODE_CALL, .at = query->where->at, .word = "AND", .modifiers = NEW(b->arena, Modifiers)};
    TRY(bind_operands(b, query->from, &operands));
    FOR_EACH (operand, operands)
        FOR_EACH (column, operand->relation.columns) PUSH(b->arena, scope->columns, *column);
    scope->outer = b->scope;
    b->scope = scope;
    bool ok = place_condition(b, query->where, operands, rest);
    b->scope = scope->outer;
    TRY(ok);
    *out = (Relation){.columns = scope->columns};
    *where = rest->args.count ? rest : NULL;
    for (int round = 0; round < operands.count; round++) {
        Operand *next = NULL; // the tables with no mark come first
        FOR_EACH (operand, operands)
            if (!operand->joined && is_ready(b, operand, operands) &&
                (!next || (next->conditions.count && !operand->conditions.count)))
                next = operand;
        if (!next || (!out->rel && next->conditions.count))
            return BIND_FAIL(b, query->where->at,
                             "the tables that (+) marks are outer joined to each other, or to nothing");
        next->joined = true;
        out->rel = !out->rel ? next->relation.rel
                             : rel_join(&b->plan, next->conditions.count ? JOIN_LEFT : JOIN_INNER, out->rel,
                                        next->relation.rel, expr_all(&b->plan, next->conditions));
    }
    return true;
}
