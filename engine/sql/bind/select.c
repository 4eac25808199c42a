// One SELECT, in the order in which its clauses take effect.
#include "sql/bind/binder.h"

typedef struct {
    const Query *query;
    Scope scope;
    Rel *rel;
    Visibles items;
    Exprs keys;
    LIST(Indexes) sets;
} Select;

const char *column_name_of(Binder *b, const Node *node) {
    if (node->kind == NODE_NAME) return name_last(node->name);
    return utf8_change_case(b->arena, node->source, true).data;
}

static int origin_of(Binder *b, const Select *select, const Expr *expr) {
    FOR_EACH (column, select->scope.columns)
        if (expr->kind == EXPR_COLUMN && column->expr->kind == EXPR_COLUMN && column->expr->column == expr->column)
            return column->origin;
    return b->plan.column_count++;
}

static bool bind_items(Binder *b, Select *select) {
    FOR_EACH (item, select->query->items) {
        if (item->node->kind == NODE_STAR) {
            TRY(bind_star(b, item->node, &select->items));
            continue;
        }
        Expr *expr = bind_expr(b, item->node);
        TRY(expr);
        Visible column = {.name = item->alias ? item->alias : column_name_of(b, item->node),
                          .expr = expr,
                          .origin = origin_of(b, select, expr)};
        PUSH(b->arena, select->items, column);
        if (item->alias) PUSH(b->arena, select->scope.aliases, column);
    }
    if (select->items.count > COLUMN_LIMIT)
        return BIND_FAIL(b, select->query->at, "the query has more than the limit of %d columns", COLUMN_LIMIT);
    // Later clauses may use any output's name, and a star's too.
    select->scope.aliases = (Visibles){0};
    FOR_EACH (item, select->items)
        PUSH(b->arena, select->scope.aliases,
             (Visible){.name = item->name, .expr = item->expr, .origin = item->origin});
    return true;
}

// A whole number in GROUP BY or ORDER BY is a position in the select list.
static Expr *bind_key(Binder *b, const Node *node, Visibles items, const char *clause) {
    if (node->kind != NODE_LITERAL || node->type.kind != TYPE_NUMBER || node->type.scale) return bind_expr(b, node);
    if (node->value.n >= 1 && node->value.n <= items.count) return items.items[node->value.n - 1].expr;
    return BIND_NULL(b, node->at, "%s %s is not a position in the select list", clause, EXCERPT(node->source));
}

static void add_key(Binder *b, Select *select, Indexes *set, Expr *key) {
    int index = 0;
    while (index < select->keys.count && !expr_equal(select->keys.items[index], key)) index++;
    if (index == select->keys.count) PUSH(b->arena, select->keys, key);
    PUSH(b->arena, *set, index);
}

static bool bind_groups(Binder *b, Select *select) {
    FOR_EACH (group, select->query->groups) {
        Indexes set = {0};
        FOR_EACH (node, *group) {
            Expr *key = bind_key(b, *node, select->items, "GROUP BY");
            TRY(key);
            if (key->has & (HAS_AGGREGATE | HAS_WINDOW))
                return BIND_FAIL(b, (*node)->at, "an aggregate or window function cannot be used in GROUP BY");
            add_key(b, select, &set, key);
        }
        PUSH(b->arena, select->sets, set);
    }
    if (select->query->group_all) {
        Indexes set = {0};
        FOR_EACH (item, select->items)
            if (item->expr->has && !(item->expr->has & (HAS_AGGREGATE | HAS_WINDOW)))
                add_key(b, select, &set, item->expr);
        PUSH(b->arena, select->sets, set);
    }
    return true;
}

bool bind_order_keys(Binder *b, Ordering order, Visibles items, Exprs *keys) {
    b->scope->aliases_first = true;
    FOR_EACH (item, order) {
        if (item->node->kind == NODE_STAR) {
            FOR_EACH (column, items) PUSH(b->arena, *keys, column->expr);
            continue;
        }
        // Inside an aggregate, as in ORDER BY SUM(x) beside SUM(x) AS x, a name is the column.
        Expr *key = bind_key(b, item->node, items, "ORDER BY");
        if (!key && item->node->kind != NODE_NAME) {
            b->scope->aliases_first = false;
            key = bind_key(b, item->node, items, "ORDER BY");
            b->scope->aliases_first = true;
        }
        TRY(key);
        PUSH(b->arena, *keys, key);
    }
    return true;
}

static bool bind_count(Binder *b, const Node *node, const char *clause, int64_t *count) {
    Type type = type_of(TYPE_NULL);
    Value value;
    if (!node) return true;
    TRY(bind_value(b, node, &type, &value));
    if (value.null || (type.kind == TYPE_VARCHAR && !value.text.size)) return true;
    if (type.kind != TYPE_NUMBER || type.scale || value.n < 0)
        return BIND_FAIL(b, node->at, "%s takes a whole number that is not negative", clause);
    *count = (int64_t)MIN(value.n, INT64_MAX / 2);
    return true;
}

bool bind_order_and_limit(Binder *b, const Query *query, Exprs keys, Rel **rel) {
    if (!keys.count && !query->limit && !query->offset) return true;
    int64_t limit = -1, offset = 0;
    TRY(bind_count(b, query->limit, "LIMIT", &limit) && bind_count(b, query->offset, "OFFSET", &offset));
    Rel *sort = *rel = rel_passing(&b->plan, REL_SORT, *rel);
    sort->limit = limit;
    sort->offset = offset;
    for (int i = 0; i < keys.count; i++)
        PUSH(b->arena, sort->order,
             (SortKey){keys.items[i], direction_of(query->order.items[MIN(i, query->order.count - 1)])});
    return true;
}

static Expr *bind_filter(Binder *b, const Node *node) {
    return node ? expr_cast(b, bind_expr(b, node), type_of(TYPE_BOOLEAN))
                : expr_constant(b->arena, type_of(TYPE_BOOLEAN), value_int(true));
}

typedef struct {
    Binder *binder;
    Exprs items, results;
} Selected;

// After DISTINCT, a sort key can read only what was selected.
static Expr *as_selected(Expr *part, void *context) {
    Selected *selected = context;
    for (int i = 0; i < selected->items.count; i++)
        if (expr_equal(selected->items.items[i], part)) return selected->results.items[i];
    return part->kind == EXPR_COLUMN
               ? BIND_NULL(selected->binder, part->at, "with DISTINCT, ORDER BY can only use what is selected")
               : part;
}

// `exprs` are the items, then the sort keys.
static bool finish_select(Binder *b, Select *select, Exprs exprs, Relation *out) {
    int count = select->items.count;
    Selected selected = {b, {exprs.items, count, 0}, {0}};
    Rel *rel = rel_project(&b->plan, select->rel, selected.items), *projected = rel;
    for (int i = 0; i < count; i++) PUSH(b->arena, selected.results, rel_column(&b->plan, rel, i));
    Exprs keys = {0};
    if (select->query->distinct) rel = rel_passing(&b->plan, REL_DISTINCT, rel);
    for (Expr **key = exprs.items + count; key < exprs.items + exprs.count; key++) {
        int same_item = 0;
        while (same_item < count && !expr_equal(exprs.items[same_item], *key)) same_item++;
        Expr *stored = select->query->distinct || same_item < count
                           ? expr_rewrite(b->arena, *key, as_selected, &selected)
                           : rel_add(&b->plan, projected, (*key)->type, *key);
        TRY(stored);
        PUSH(b->arena, keys, stored);
    }
    TRY(bind_order_and_limit(b, select->query, keys, &rel));
    rel->outputs.count = count;
    *out = (Relation){rel, select->items};
    for (int i = 0; i < count; i++)
        out->columns.items[i] = (Visible){.name = select->items.items[i].name,
                                          .expr = selected.results.items[i],
                                          .origin = select->items.items[i].origin};
    return true;
}

static bool bind_clauses(Binder *b, Select *select, Relation *out) {
    const Query *query = select->query;
    Expr *where = NULL, *having, *qualify;
    Exprs exprs = {0}, order = {0};
    TRY(bind_items(b, select));
    b->filtering++;
    bool ok = (!query->where || (where = bind_condition(b, query->where, "WHERE"))) &&
              (having = bind_filter(b, query->having)) && (qualify = bind_filter(b, query->qualify));
    b->filtering--;
    TRY(ok && bind_groups(b, select));
    if (having->has & HAS_WINDOW) return BIND_FAIL(b, query->having->at, "a window function cannot be used in HAVING");
    TRY(bind_order_keys(b, query->order, select->items, &order));
    select->rel = rel_filter(&b->plan, select->rel, where);

    FOR_EACH (item, select->items) PUSH(b->arena, exprs, item->expr);
    FOR_EACH (key, order) PUSH(b->arena, exprs, *key);
    PUSH(b->arena, exprs, qualify);
    PUSH(b->arena, exprs, having);
    unsigned has = 0;
    FOR_EACH (expr, exprs) has |= (*expr)->has;
    if (query->qualify && !(has & HAS_WINDOW))
        return BIND_FAIL(b, query->qualify->at, "QUALIFY needs a window function");
    if (!select->sets.count && (has & HAS_AGGREGATE)) PUSH(b->arena, select->sets, (Indexes){0});
    if (select->sets.count)
        TRY(bind_grouping(b, &select->rel, select->keys, select->sets.items, select->sets.count, exprs));
    exprs.count--;
    if (query->having) select->rel = rel_filter(&b->plan, select->rel, exprs.items[exprs.count]);
    bind_windows(b, &select->rel, exprs);
    exprs.count--;
    if (query->qualify) select->rel = rel_filter(&b->plan, select->rel, exprs.items[exprs.count]);
    return finish_select(b, select, exprs, out);
}

bool bind_select(Binder *b, const Query *query, Relation *out) {
    Relation from = {0};
    if (query_has_marked_join(query)) {
        Query *rest = memcpy(NEW(b->arena, Query), query, sizeof *query);
        TRY(bind_marked_joins(b, query, &from, &rest->where));
        query = rest;
    } else if (query->from) {
        TRY(bind_from(b, query->from, &from));
    } else {
        from.rel = rel_new(&b->plan, REL_ONE_ROW, NULL);
    }
    TRY(!query->connect_by || bind_hierarchy(b, query, &from));
    Select *select = NEW(b->arena, Select);
    *select = (Select){
        .query = query, .scope = {.outer = b->scope, .columns = from.columns, .input = &select->rel}, .rel = from.rel};
    b->scope = &select->scope;
    bool ok = bind_clauses(b, select, out);
    b->scope = select->scope.outer;
    return ok;
}
