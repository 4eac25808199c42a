// PIVOT, UNPIVOT and SAMPLE, which reshape the relation before them.
#include "base/syntax/lexer.h"
#include "sql/bind/binder.h"
#include "sql/execute/cursor.h"

static Expr *bind_column(Binder *b, const char *name, Position at) {
    return bind_name(b, &(Name){{&name, 1, 1}, at});
}

// A pivoted column is named like its value as a literal.
static const char *pivot_name(Binder *b, Type type, const Value *value) {
    if (value->null) return "NULL";
    const char *text = value_to_text(b->arena, type, value, b->job->zone).data;
    return type_is_numeric(type) ? text : arena_printf(b->arena, "'%s'", text);
}

static bool find_pivot_values(Binder *b, const From *from, Relation input, Expr *key, Visibles *values) {
    plan_obstruct(&b->plan, "a PIVOT whose values are not listed", false);
    if (from->query) {
        TRY(bind_query(b, from->query, &input));
        if (input.columns.count != 1) return BIND_FAIL(b, from->at, "the subquery of PIVOT must have one column");
        key = input.columns.items[0].expr;
    }
    if (from->order.count > 1 ||
        (from->order.count && !same(name_last(from->order.items[0].node->name), from->key_column)))
        return BIND_FAIL(b, from->at, "ANY ORDER BY other than by the pivoted column is not supported");
    Rel *rel = rel_passing(&b->plan, REL_DISTINCT, rel_project(&b->plan, input.rel, EXPRS(b->arena, key)));
    if (!from->query) {
        rel = rel_passing(&b->plan, REL_SORT, rel);
        PUSH(b->arena, rel->order,
             (SortKey){rel_column(&b->plan, rel, 0),
                       from->order.count ? direction_of(from->order.items[0]) : (Direction){0}});
    }
    SCOPED_PLAN_CURSOR(cursor, &b->plan, rel);
    Value value;
    Step step;
    while ((step = cursor_next(cursor, &value)) == STEP_ROW) {
        if (values->count == COLUMN_LIMIT)
            return BIND_FAIL(b, from->at, "PIVOT has more than the limit of %d columns", COLUMN_LIMIT);
        PUSH(b->arena, *values,
             (Visible){.name = pivot_name(b, key->type, &value),
                       .expr = expr_constant(b->arena, key->type, value_copy(b->arena, key->type, value))});
    }
    return step == STEP_END;
}

static bool bind_pivot(Binder *b, const From *from, Relation input, Relation *out) {
    Expr *key = bind_column(b, from->key_column, from->at);
    Expr *argument = key && from->call->args.count == 1 ? bind_scalar(b, from->call->args.items[0], "PIVOT") : NULL;
    if (key && from->call->args.count != 1)
        return BIND_FAIL(b, from->call->at, "the aggregate of PIVOT takes one column");
    TRY(argument);
    const Overload *aggregate = functions_find(b->job, from->call->word);
    if (!aggregate || !aggregate->function->step)
        return BIND_FAIL(b, from->call->at, "%s is not an aggregate", from->call->word);
    Visibles values = {0}, columns = {0};
    FOR_EACH (item, from->items) {
        Expr *value = bind_scalar(b, item->node, "PIVOT");
        TRY(value && require_constant(b, value, "a value of PIVOT"));
        PUSH(b->arena, values,
             (Visible){.name = item->alias ? item->alias : pivot_name(b, value->type, &value->value), .expr = value});
    }
    if (!from->items.count) TRY(find_pivot_values(b, from, input, key, &values));
    Exprs used = EXPRS(b->arena, key), keys = {0};
    Indexes set = {0};
    expr_collect_columns(b->arena, argument, &used);
    FOR_EACH (column, input.columns) {
        if (column->qualified_only || exprs_contain(used, column->expr)) continue;
        PUSH(b->arena, set, keys.count);
        PUSH(b->arena, keys, column->expr);
        PUSH(b->arena, columns, *column);
    }
    FOR_EACH (value, values) {
        Expr *matches = CALL_OF(b, "EQUAL_NULL", from->at, key, value->expr),
             *null = expr_constant(b->arena, argument->type, NULL_VALUE);
        Expr *cell = expr_aggregate(b, from->call->word, CALL_OF(b, "IFF", from->at, matches, argument, null));
        if (from->fallback) cell = CALL_OF(b, "COALESCE", from->at, cell, bind_scalar(b, from->fallback, "PIVOT"));
        TRY(cell);
        PUSH(b->arena, columns,
             (Visible){.name = from->value_column ? arena_printf(b->arena, "%s_%s", value->name, from->value_column)
                                                  : value->name,
                       .expr = cell,
                       .origin = b->plan.column_count++});
    }
    Exprs exprs = relation_exprs(b->arena, &(Relation){.columns = columns});
    TRY(bind_grouping(b, &input.rel, keys, &set, 1, exprs));
    for (int i = 0; i < exprs.count; i++) columns.items[i].expr = exprs.items[i];
    *out = relation_project(b, input.rel, columns);
    return true;
}

// Each row is joined with the list of names, and picks the column that goes with each.
static bool bind_unpivot(Binder *b, const From *from, Relation input, Relation *out) {
    Exprs sources = {0}, *names = NEW_ARRAY(b->arena, Exprs, from->items.count);
    FOR_EACH (item, from->items) {
        if (item->node->kind != NODE_NAME) return BIND_FAIL(b, item->node->at, "UNPIVOT takes column names");
        const char *name = item->alias ? item->alias : name_last(item->node->name);
        names[sources.count] = EXPRS(b->arena, expr_constant(b->arena, type_of(TYPE_VARCHAR), value_string(name)));
        PUSH(b->arena, sources, bind_expr(b, item->node));
        TRY(sources.items[sources.count - 1]);
    }
    Relation list;
    TRY(bind_values(b, names, sources.count, &list));
    Exprs choice = EXPRS(b->arena, list.columns.items[0].expr);
    for (int i = 0; i < sources.count; i++) {
        PUSH(b->arena, choice, names[i].items[0]);
        PUSH(b->arena, choice, sources.items[i]);
    }
    Expr *value = expr_call(b, "DECODE", from->at, choice);
    TRY(value);
    Visibles columns = {0};
    FOR_EACH (column, input.columns)
        if (!exprs_contain(sources, column->expr)) PUSH(b->arena, columns, *column);
    PUSH(b->arena, columns,
         (Visible){.name = from->key_column, .expr = list.columns.items[0].expr, .origin = b->plan.column_count++});
    PUSH(b->arena, columns, (Visible){.name = from->value_column, .expr = value, .origin = b->plan.column_count++});
    Expr *present = from->include_nulls ? NULL : CALL_OF(b, "NOT", from->at, CALL_OF(b, "IS NULL", from->at, value));
    *out = relation_project(b, rel_filter(&b->plan, rel_join(&b->plan, JOIN_LEFT, input.rel, list.rel, NULL), present),
                            columns);
    return true;
}

static bool bind_sample(Binder *b, const From *from, Relation input, Relation *out) {
    Type type = type_of(TYPE_FLOAT);
    Value size;
    TRY(bind_value(b, from->call, &type, &size));
    if (size.null || !(size.real >= 0 && size.real <= (from->by_rows ? 1e6 : 100)))
        return BIND_FAIL(b, from->at, "SAMPLE takes a percentage from 0 to 100, or up to 1000000 ROWS");
    plan_obstruct(&b->plan, "SAMPLE", false);
    Expr *random = from->fallback ? CALL_OF(b, "RANDOM", from->at, bind_scalar(b, from->fallback, "SEED"))
                                  : expr_call(b, "RANDOM", from->at, (Exprs){0});
    Expr *draw = CALL_OF(b, "UNIFORM", from->at, expr_constant(b->arena, type, value_real(0)),
                         expr_constant(b->arena, type, value_real(100)), random);
    TRY(draw);
    *out = input;
    if (!from->by_rows) {
        out->rel =
            rel_filter(&b->plan, input.rel, CALL_OF(b, "<", from->at, draw, expr_constant(b->arena, type, size)));
        return true;
    }
    out->rel = rel_passing(&b->plan, REL_SORT, input.rel);
    out->rel->limit = (int64_t)size.real;
    PUSH(b->arena, out->rel->order, (SortKey){.expr = draw});
    return true;
}

bool bind_reshape(Binder *b, const From *from, Relation *out) {
    Relation input;
    TRY(bind_from(b, from->left, &input));
    Scope *outer = b->scope, *scope = NEW(b->arena, Scope);
    *scope = (Scope){.outer = b->scope, .columns = input.columns};
    b->scope = scope;
    bool ok = (from->kind == FROM_PIVOT      ? bind_pivot
               : from->kind == FROM_UNPIVOT  ? bind_unpivot
               : from->kind == FROM_SAMPLE   ? bind_sample
               : from->kind == FROM_RESAMPLE ? bind_resample
                                             : bind_recognition)(b, from, input, out);
    b->scope = outer;
    return ok;
}
