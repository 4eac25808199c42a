// The FROM clause: aliases and joins.
#include "base/syntax/lexer.h"
#include "sql/bind/binder.h"
#include "sql/execute/cursor.h"

Relation relation_lateral(Binder *b, Relation inner, Exprs captured) {
    if (!captured.count) return inner;
    plan_obstruct(&b->plan, "a lateral subquery", false);
    Fields fields = relation_fields(b->arena, &inner);
    RowSource source = {.fields = fields, .args = captured, .query = inner.rel};
    return relation_of(b, rel_source(&b->plan, source), fields);
}

static bool find_using(Binder *b, Visibles columns, const char *name, Position at, Visible **found) {
    *found = NULL;
    FOR_EACH (column, columns) {
        if (column->qualified_only || !same(column->name, name)) continue;
        if (*found) return BIND_FAIL(b, at, "the column name %s is ambiguous", name_text(b->arena, name));
        *found = column;
    }
    return true;
}

static TextList shared_names(Binder *b, Visibles left, Visibles right) {
    TextList names = {0};
    FOR_EACH (one, left)
        FOR_EACH (other, right)
            if (!one->qualified_only && !other->qualified_only && same(one->name, other->name))
                PUSH(b->arena, names, one->name);
    return names;
}

// Each USING column appears once, first, and its two sides keep only their qualified names. The first `apart` columns
// on the left are those of tables before a comma, which USING turns to only for a name that the others lack.
static bool bind_using(Binder *b, const From *join, Relation *left, int apart, Relation *right, Visibles *merged,
                       Expr **condition) {
    Visibles near = {apart ? left->columns.items + apart : left->columns.items, left->columns.count - apart};
    TextList names = join->natural ? shared_names(b, near, right->columns) : join->using;
    Exprs equalities = {0};
    FOR_EACH (name, names) {
        Visible *one, *other;
        TRY(find_using(b, near, *name, join->at, &one));
        if (!one) TRY(find_using(b, left->columns, *name, join->at, &one));
        TRY(find_using(b, right->columns, *name, join->at, &other));
        if (!one || !other)
            return BIND_FAIL(b, join->at, "the USING column %s is not on both sides of the join",
                             name_text(b->arena, *name));
        Expr *value = join->join == JOIN_FULL    ? CALL_OF(b, "COALESCE", join->at, one->expr, other->expr)
                      : join->join == JOIN_RIGHT ? other->expr
                                                 : one->expr;
        TRY(value);
        PUSH(b->arena, equalities, CALL_OF(b, "=", join->at, one->expr, other->expr));
        PUSH(b->arena, *merged, (Visible){.name = *name, .expr = value, .origin = b->plan.column_count++});
        one->qualified_only = other->qualified_only = true;
    }
    return !equalities.count || (*condition = expr_call(b, "AND", join->at, equalities));
}

// FULL JOIN is a LEFT JOIN and the right rows that found no partner, so that nothing later has to know of it.
static Rel *full_join(Binder *b, Rel *left, Rel *right, Expr *condition) {
    Plan *plan = &b->plan;
    Rel *marked = rel_passing(plan, REL_PROJECT, left);
    Expr *marker =
        rel_add(plan, marked, type_of(TYPE_BOOLEAN), expr_constant(b->arena, type_of(TYPE_BOOLEAN), value_int(true)));
    Rels arms = {0};
    PUSH(b->arena, arms, rel_join(plan, JOIN_LEFT, left, right, condition));
    Rel *lonely =
        rel_filter(plan, rel_join(plan, JOIN_LEFT, right, marked, condition), CALL_OF(b, "IS NULL", NOWHERE, marker));
    lonely->outputs = arms.items[0]->outputs;
    PUSH(b->arena, arms, lonely);
    Rel *both = rel_union(plan, arms);
    both->outputs = lonely->outputs;
    both->rereads = true;
    return both;
}

static bool bind_right_side(Binder *b, const From *join, const Relation *left, Relation *right) {
    Scope *scope = NEW(b->arena, Scope);
    *scope = (Scope){.outer = b->scope, .columns = left->columns};
    bool lateral = join->right->lateral || join->right->kind == FROM_FUNCTION;
    if (lateral) b->scope = scope;
    bool ok = bind_from(b, join->right, right);
    b->scope = scope->outer;
    TRY(ok);
    unsigned has = 0;
    if (right->rel->source)
        FOR_EACH (argument, right->rel->source->args) has |= (*argument)->has;
    return !lateral || !(has & HAS_COLUMN) || ONE_OF(join->join, JOIN_INNER, JOIN_LEFT) ||
           BIND_FAIL(b, join->at, "a lateral join cannot be RIGHT or FULL");
}

// A source that has absorbed its left side runs once, so it cannot depend on an outer query's row.
static bool absorb_left(Binder *b, const From *join, Relation *left, Relation *right) {
    const RowSource *source = right->rel->source;
    bool can = join->join == JOIN_INNER && !join->closest;
    if (!source || !source->absorb) return true;
    for (const Scope *scope = b->scope; scope; scope = scope->outer) can &= !scope->captured || !scope->captured->count;
    if (can) source->absorb(b, left, right);
    return can || !source->must_absorb ||
           BIND_FAIL(b, join->right->at,
                     "a table function with OVER is not supported in an outer join or a correlated subquery");
}

// Sets `apart` to how many of its columns come before its last comma.
static bool bind_join(Binder *b, const From *join, Relation *out, int *apart) {
    Relation left, right;
    Expr *condition = NULL;
    *out = (Relation){0};
    *apart = 0;
    TRY(join->chained ? bind_join(b, join->left, &left, apart) : bind_from(b, join->left, &left));
    TRY(bind_right_side(b, join, &left, &right) && absorb_left(b, join, &left, &right));
    if (join->comma) *apart = left.columns.count;
    FOR_EACH (one, left.columns)
        if (right.columns.count && !one->object && same(one->table, right.columns.items[0].table))
            return BIND_FAIL(b, join->right->at, "the table name %s is used twice; give one an alias",
                             name_text(b->arena, one->table));
    Visibles merged = {0};
    TRY(bind_using(b, join, &left, *apart, &right, &merged, &condition));
    for (int i = 0; i < *apart; i++) PUSH(b->arena, out->columns, left.columns.items[i]);
    FOR_EACH (column, merged) PUSH(b->arena, out->columns, *column);
    for (int i = *apart; i < left.columns.count; i++) PUSH(b->arena, out->columns, left.columns.items[i]);
    FOR_EACH (column, right.columns) PUSH(b->arena, out->columns, *column);
    Scope *scope = NEW(b->arena, Scope);
    *scope = (Scope){.outer = b->scope, .columns = out->columns};
    b->scope = scope;
    bool ok = (!join->on || (condition = bind_condition(b, join->on, "ON"))) &&
              (!join->closest || bind_asof(b, join, &left, &right, condition, out));
    b->scope = scope->outer;
    if (!ok || join->closest) return ok;
    out->rel = left.rel == right.rel && left.rel->source && join->right->kind == FROM_FUNCTION
                   ? rel_filter(&b->plan, left.rel, condition)
               : join->join == JOIN_FULL ? full_join(b, left.rel, right.rel, condition)
                                         : rel_join(&b->plan, join->join, left.rel, right.rel, condition);
    return true;
}

static bool bind_derived(Binder *b, const From *from, Relation *out) {
    if (!from->lateral) return bind_query(b, from->query, out);
    Exprs *captured = NEW(b->arena, Exprs);
    TRY(bind_subquery(b, from->query, captured, out));
    *out = relation_lateral(b, *out, *captured);
    return true;
}

// It is a lateral subquery whose columns keep their tables' names.
static bool bind_lateral_join(Binder *b, const From *join, Relation *out) {
    Exprs *captured = NEW(b->arena, Exprs);
    Scope *boundary = NEW(b->arena, Scope);
    *boundary = (Scope){.outer = b->scope, .captured = captured};
    b->scope = boundary;
    bool ok = bind_join(b, join, out, &(int){0});
    b->scope = boundary->outer;
    TRY(ok);
    *out = relation_project(b, out->rel, out->columns);
    Relation lateral = relation_lateral(b, *out, *captured);
    out->rel = lateral.rel;
    for (int i = 0; i < out->columns.count; i++) out->columns.items[i].expr = lateral.columns.items[i].expr;
    return true;
}

static bool bind_piped(Binder *b, const From *from, Relation *out) {
    const PipedResult *result = b->definitions ? NULL : b->job->session->piped;
    for (int back = from->back; result && back > 1; back--) result = result->earlier;
    if (!result || !from->back) return BIND_FAIL(b, from->at, "$%d names no statement before a ->>", from->back);
    plan_obstruct(&b->plan, "->>", true);
    *out = relation_of_rows(b, result->rows);
    return true;
}

bool bind_from(Binder *b, const From *from, Relation *out) {
    switch (from->kind) {
    case FROM_TABLE: TRY(bind_table(b, from, out)); break;
    case FROM_PIPED: TRY(bind_piped(b, from, out)); break;
    case FROM_STAGE: TRY(b->job->firn->upcalls->bind_staged(b, from, out)); break;
    case FROM_DIRECTORY: TRY(bind_directory(b, from, out)); break;
    case FROM_QUERY: TRY(bind_derived(b, from, out)); break;
    case FROM_FUNCTION: TRY(bind_table_function(b, from->call, out)); break;
    case FROM_JOIN: TRY(from->lateral ? bind_lateral_join(b, from, out) : bind_join(b, from, out, &(int){0})); break;
    default: TRY(bind_reshape(b, from, out));
    }
    if (from->alias)
        FOR_EACH (column, out->columns) {
            column->table = from->alias;
            column->object = NULL;
        }
    return relation_rename(b, out, from->column_aliases, from->at);
}
