// Whole queries: VALUES, the set operations and WITH.
#include "base/syntax/lexer.h"
#include "sql/bind/binder.h"
#include "sql/execute/cursor.h"

Exprs relation_exprs(Arena *arena, const Relation *relation) {
    Exprs exprs = {0};
    FOR_EACH (column, relation->columns) PUSH(arena, exprs, column->expr);
    return exprs;
}

Fields relation_fields(Arena *arena, const Relation *relation) {
    Fields fields = {0};
    FOR_EACH (column, relation->columns) PUSH(arena, fields, (Field){column->name, column->expr->type});
    return fields;
}

Relation relation_of(Binder *b, Rel *rel, Fields fields) {
    Relation relation = {.rel = rel};
    for (int i = 0; i < fields.count; i++)
        PUSH(b->arena, relation.columns,
             (Visible){.name = fields.items[i].name,
                       .expr = rel_column(&b->plan, rel, i),
                       .origin = rel->outputs.items[i].id});
    return relation;
}

Relation relation_project(Binder *b, Rel *input, Visibles columns) {
    Relation relation = {.rel = rel_new(&b->plan, REL_PROJECT, input)};
    FOR_EACH (column, columns) {
        PUSH(b->arena, relation.columns, *column);
        relation.columns.items[relation.columns.count - 1].expr =
            rel_add(&b->plan, relation.rel, column->expr->type, column->expr);
    }
    return relation;
}

bool relation_rename(Binder *b, Relation *relation, TextList names, Position at) {
    if (names.count > relation->columns.count)
        return BIND_FAIL(b, at, "%d column names are given for %d columns", names.count, relation->columns.count);
    for (int i = 0; i < names.count; i++) relation->columns.items[i].name = names.items[i];
    return true;
}

Relation relation_of_rows(Binder *b, Rows *rows) {
    return relation_of(b, rel_source(&b->plan, (RowSource){.fields = rows->fields, .rows = rows}), rows->fields);
}

bool bind_values(Binder *b, const Exprs *rows, int count, Relation *out) {
    Fields fields = {0};
    unsigned has = 0;
    FOR_EACH (expr, rows[0])
        PUSH(b->arena, fields, (Field){arena_printf(b->arena, "COLUMN%d", fields.count + 1), (*expr)->type});
    for (int row = 0; row < count; row++)
        FOR_EACH (expr, rows[row]) has |= (*expr)->has;
    if (has & HAS_VOLATILE) plan_obstruct(&b->plan, "VALUES that are not deterministic", true);
    if (has & (HAS_COLUMN | HAS_QUERY) || b->describing) {
        Rels arms = {0};
        for (int row = 0; row < count; row++)
            PUSH(b->arena, arms, rel_project(&b->plan, rel_new(&b->plan, REL_ONE_ROW, NULL), rows[row]));
        *out = relation_of(b, rel_union(&b->plan, arms), fields);
        return true;
    }
    Rows *values = job_keep_rows(b->job, job_rows(b->job, fields));
    Value *row = NEW_ARRAY(b->arena, Value, fields.count);
    for (const Exprs *exprs = rows; exprs < rows + count; exprs++) {
        for (int i = 0; i < fields.count; i++) TRY(expr_value(b, exprs->items[i], &row[i]));
        TRY(rows_add(values, row, b->job->error));
    }
    *out = relation_of_rows(b, values);
    return true;
}

// Gives each column one type in all the rows.
static bool unify_columns(Binder *b, Exprs *rows, int count) {
    Exprs column = {NEW_ARRAY(b->arena, Expr *, count), count, count};
    for (int i = 0; i < rows[0].count; i++) {
        Type type;
        for (int row = 0; row < count; row++) column.items[row] = rows[row].items[i];
        TRY(exprs_unify(b, column, false, &type));
        for (int row = 0; row < count; row++) rows[row].items[i] = column.items[row];
    }
    return true;
}

static bool is_no_bind(const Node *node, void *context) {
    (void)context;
    return node->kind != NODE_BIND;
}

int values_count(Binder *b, NodeRows rows) {
    int batch = b->job->binds && rows.count == 1 ? b->job->binds->batch : 0;
    if (batch && *b->job->binds->row < 0)
        FOR_EACH (node, rows.items[0])
            if (!node_walk(*node, is_no_bind, NULL)) return batch;
    return rows.count;
}

Nodes values_row(Binder *b, NodeRows rows, int count, int index) {
    if (count == rows.count) return index < count ? rows.items[index] : (Nodes){0};
    *b->job->binds->row = index < count ? index : -1;
    b->repeated.count = 0; // the same nodes have other values now
    return index < count ? rows.items[0] : (Nodes){0};
}

static bool bind_value_rows(Binder *b, const Query *query, Relation *out) {
    int count = values_count(b, query->rows);
    Exprs *rows = NEW_ARRAY(b->arena, Exprs, count);
    Nodes nodes;
    for (int i = 0; (nodes = values_row(b, query->rows, count, i)).count; i++) {
        if (nodes.count != query->rows.items[0].count)
            return BIND_FAIL(b, nodes.items[0]->at, "this row has %d values, and the first has %d", nodes.count,
                             query->rows.items[0].count);
        FOR_EACH (node, nodes) {
            PUSH(b->arena, rows[i], bind_scalar(b, *node, "VALUES"));
            TRY(rows[i].items[rows[i].count - 1]);
        }
    }
    return unify_columns(b, rows, count) && bind_values(b, rows, count, out);
}

static Visible *find_named(Visibles columns, const char *name) {
    FOR_EACH (column, columns)
        if (same(column->name, name)) return column;
    return NULL;
}

static void align_by_name(Binder *b, Relation *arms, int count) {
    Visibles all = {0};
    for (int i = 0; i < count; i++)
        FOR_EACH (column, arms[i].columns)
            if (!find_named(all, column->name))
                PUSH(b->arena, all,
                     (Visible){.name = column->name, .expr = expr_constant(b->arena, type_of(TYPE_NULL), NULL_VALUE)});
    for (int i = 0; i < count; i++) {
        Visibles aligned = {0};
        FOR_EACH (column, all) {
            const Visible *own = find_named(arms[i].columns, column->name);
            PUSH(b->arena, aligned, own ? *own : *column);
        }
        arms[i].columns = aligned;
    }
}

// EXCEPT and INTERSECT group the rows of all their arms, and count how many of each group every arm has.
static Rel *compare_arms(Binder *b, Rels arms, bool except) {
    Outputs keys = {0};
    FOR_EACH (column, arms.items[0]->outputs) PUSH(b->arena, keys, (Output){b->plan.column_count++, column->type});
    for (int i = 0; i < arms.count; i++) {
        arms.items[i] = rel_passing(&b->plan, REL_PROJECT, arms.items[i]);
        rel_add(&b->plan, arms.items[i], type_number(9, 0), expr_int(b->arena, i));
    }
    Rel *all = rel_union(&b->plan, arms), *group = rel_group_as(&b->plan, all, keys);
    Exprs conjuncts = {0};
    for (int i = 0; i < arms.count; i++) {
        Expr *count = expr_aggregate(
            b, "COUNT_IF", CALL_OF(b, "=", NOWHERE, rel_column(&b->plan, all, keys.count), expr_int(b->arena, i)));
        PUSH(b->arena, conjuncts,
             CALL_OF(b, i && except ? "=" : ">", NOWHERE, rel_add(&b->plan, group, count->type, count),
                     expr_int(b->arena, 0)));
    }
    Rel *kept = rel_filter(&b->plan, group, expr_all(&b->plan, conjuncts));
    kept->outputs.count = keys.count;
    return kept;
}

static bool bind_set_operation(Binder *b, const Query *query, Relation *out) {
    int count = query->arms.count;
    if (query->kind != QUERY_UNION && (!query->distinct || query->by_name))
        return BIND_FAIL(b, query->at, "%s %s is not supported", query->kind == QUERY_EXCEPT ? "EXCEPT" : "INTERSECT",
                         query->by_name ? "BY NAME" : "ALL");
    if (count == 1) return bind_query(b, query->arms.items[0], out);
    Relation *arms = NEW_ARRAY(b->arena, Relation, count);
    Exprs *rows = NEW_ARRAY(b->arena, Exprs, count);
    for (int i = 0; i < count; i++) TRY(bind_query(b, query->arms.items[i], &arms[i]));
    if (query->by_name) align_by_name(b, arms, count);
    for (int i = 0; i < count; i++) {
        rows[i] = relation_exprs(b->arena, &arms[i]);
        if (rows[i].count != rows[0].count)
            return BIND_FAIL(b, query->arms.items[i]->at,
                             "this query has %d column(s), and the first of the set operation has %d", rows[i].count,
                             rows[0].count);
        FOR_EACH (expr, rows[i]) (*expr)->at = query->arms.items[i]->at;
    }
    TRY(unify_columns(b, rows, count));
    Rels rels = {0};
    for (int i = 0; i < count; i++) PUSH(b->arena, rels, rel_project(&b->plan, arms[i].rel, rows[i]));
    Rel *rel =
        query->kind == QUERY_UNION ? rel_union(&b->plan, rels) : compare_arms(b, rels, query->kind == QUERY_EXCEPT);
    if (query->kind == QUERY_UNION && query->distinct) rel = rel_passing(&b->plan, REL_DISTINCT, rel);
    *out = relation_of(b, rel, relation_fields(b->arena, &arms[0]));
    return true;
}

static bool bind_compound(Binder *b, const Query *query, Relation *out) {
    TRY(query->kind == QUERY_VALUES ? bind_value_rows(b, query, out) : bind_set_operation(b, query, out));
    Scope *scope = NEW(b->arena, Scope);
    *scope = (Scope){.outer = b->scope, .columns = out->columns};
    Exprs keys = {0};
    b->scope = scope;
    bool ok = bind_order_keys(b, query->order, out->columns, &keys);
    b->scope = scope->outer;
    FOR_EACH (key, keys)
        if ((*key)->has & (HAS_AGGREGATE | HAS_WINDOW))
            return BIND_FAIL(b, (*key)->at, "the ORDER BY of a set operation can only use its columns");
    return ok && bind_order_and_limit(b, query, keys, &out->rel);
}

bool bind_query(Binder *b, const Query *query, Relation *out) {
    if (b->depth > QUERY_DEPTH_LIMIT)
        return BIND_FAIL(b, query->at, "queries, views and functions are nested deeper than the limit of %d levels",
                         QUERY_DEPTH_LIMIT);
    if (query->into.count && b->depth) return BIND_FAIL(b, query->at, "SELECT INTO cannot be used in a subquery");
    TRY(plan_check(&b->plan));
    NamedQuery *outer = b->ctes;
    FOR_EACH (cte, query->with) {
        NamedQuery *named = NEW(b->arena, NamedQuery);
        *named = (NamedQuery){.cte = cte, .scope = b->scope, .outer = b->ctes};
        b->ctes = named;
    }
    b->depth++;
    bool ok = query->kind == QUERY_SELECT ? bind_select(b, query, out) : bind_compound(b, query, out);
    b->depth--;
    b->ctes = outer;
    return ok;
}

static bool mentions(const From *from, const char *name) {
    if (!from) return false;
    if (from->kind == FROM_TABLE) return from->name.parts.count == 1 && same(name_last(from->name), name);
    return mentions(from->left, name) || mentions(from->right, name) ||
           (from->kind == FROM_QUERY && mentions(from->query->from, name));
}

static bool is_recursive(const Cte *cte) {
    const Query *query = cte->query;
    return query->kind == QUERY_UNION && query->arms.count > 1 &&
           mentions(query->arms.items[query->arms.count - 1]->from, cte->name);
}

static bool define_cte(Binder *b, NamedQuery *named) {
    const Query *query = named->cte->query;
    if (!is_recursive(named->cte))
        return bind_query(b, query, &named->relation) &&
               relation_rename(b, &named->relation, named->cte->columns, query->at);
    if (query->distinct || query->order.count || query->limit || query->with.count)
        return BIND_FAIL(b, query->at,
                         "a recursive CTE must be a UNION ALL, with no ORDER BY, LIMIT or WITH of its own");
    plan_obstruct(&b->plan, "a recursive CTE", false);
    b->scope = NULL;
    return bind_recursion(b, named);
}

bool bind_cte(Binder *b, NamedQuery *named, Relation *out) {
    if (!named->relation.rel) {
        Scope *scope = b->scope;
        NamedQuery *ctes = b->ctes;
        b->scope = named->scope;
        b->ctes = named->outer;
        bool ok = define_cte(b, named);
        b->scope = scope;
        b->ctes = ctes;
        TRY(ok);
    }
    *out = relation_project(b, named->relation.rel, named->relation.columns);
    // Two readings of one CTE are different columns.
    int base = b->plan.column_count;
    b->plan.column_count += out->columns.count;
    for (int i = 0; i < out->columns.count; i++) {
        int first = 0;
        while (named->relation.columns.items[first].origin != named->relation.columns.items[i].origin) first++;
        out->columns.items[i].origin = base + first;
    }
    return true;
}
