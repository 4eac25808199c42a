// Recursive CTEs and CONNECT BY.
#include "sql/bind/binder.h"

#include "base/syntax/lexer.h"
#include "sql/execute/cursor.h"

enum { ITERATION_LIMIT = 100000 };

static Rel *cast_to_fields(Binder *b, const Relation *relation, Fields fields, Position at) {
    if (relation->columns.count != fields.count)
        return BIND_NULL(b, at, "this query has %d column(s), and the first of the UNION ALL has %d",
                         relation->columns.count, fields.count);
    Exprs exprs = relation_exprs(b->arena, relation);
    for (int i = 0; i < exprs.count; i++) TRY(exprs.items[i] = expr_cast(b, exprs.items[i], fields.items[i].type));
    return rel_project(&b->plan, relation->rel, exprs);
}

// A plan has no loops, so the recursion is run here, while it is bound, a round at a time.
static bool iterate(Binder *b, const char *name, Position at, Rel *anchor, Rel *step, RowSource *previous, Rows *all) {
    for (int round = 0; !b->describing && (round == 0 || previous->rows->count); round++) {
        if (round > ITERATION_LIMIT)
            return BIND_FAIL(b, at, "the recursion of %s passed the limit of %d iterations", name, ITERATION_LIMIT);
        SCOPED_ROWS(next, job_rows(b->job, all->fields));
        TRY(plan_run(&b->plan, round ? step : anchor, next));
        rows_clear(previous->rows);
        TRY(rows_append(previous->rows, next, b->job->error) && rows_append(all, next, b->job->error));
    }
    return true;
}

// Later rounds may give longer values than the anchor does.
static Type widened(Type anchor) {
    if (anchor.kind == TYPE_NUMBER) return type_number(DECIMAL_DIGITS, anchor.scale);
    Type type = type_of(anchor.kind ? anchor.kind : TYPE_VARCHAR);
    type.detail = anchor.detail; // a collation, or a structure
    return type;
}

bool bind_recursion(Binder *b, NamedQuery *named) {
    const Query *query = named->cte->query;
    Relation anchor, step;
    Query first = *query;
    first.arms.count--;
    TRY(bind_query(b, &first, &anchor) && relation_rename(b, &anchor, named->cte->columns, query->at));
    Fields fields = relation_fields(b->arena, &anchor);
    FOR_EACH (field, fields) field->type = widened(field->type);
    named->relation = relation_of_rows(b, job_keep_rows(b->job, job_rows(b->job, fields)));
    RowSource *previous = named->relation.rel->source;
    b->ctes = named;
    TRY(bind_query(b, query->arms.items[first.arms.count], &step));
    Rel *anchor_rel = cast_to_fields(b, &anchor, fields, query->at),
        *step_rel = cast_to_fields(b, &step, fields, query->at);
    Rows *all = job_keep_rows(b->job, job_rows(b->job, fields));
    TRY(anchor_rel && step_rel &&
        iterate(b, name_text(b->arena, named->cte->name), query->at, anchor_rel, step_rel, previous, all));
    named->relation = relation_of_rows(b, all);
    return true;
}

typedef struct {
    Arena *arena;
    Nodes nodes;
} Inherited;

bool node_is_inherited(const Node *node) {
    return node->kind == NODE_CALL && word_in("CONNECT_BY_ROOT SYS_CONNECT_BY_PATH", node->word);
}

static bool note_inherited(const Node *node, void *context) {
    Inherited *found = context;
    if (node_is_inherited(node)) PUSH(found->arena, found->nodes, (Node *)node);
    return true;
}

// What a row of a hierarchy has from its ancestors is a column, which each round works out from the round before.
static Nodes inherited_calls(Binder *b, const Query *query) {
    Inherited found = {b->arena};
    const Node *filters[] = {query->where, query->having, query->qualify};
    FOR_EACH (item, query->items) node_walk(item->node, note_inherited, &found);
    FOR_EACH (item, query->order) node_walk(item->node, note_inherited, &found);
    FOR_EACH (set, query->groups)
        FOR_EACH (key, *set) node_walk(*key, note_inherited, &found);
    for (int i = 0; i < COUNT_OF(filters); i++)
        if (filters[i]) node_walk(filters[i], note_inherited, &found);
    return found.nodes;
}

// Its value in a root; for a path, also what each row adds.
static Expr *bind_inherited(Binder *b, const Node *call) {
    bool path = same(call->word, "SYS_CONNECT_BY_PATH");
    if (call->args.count != 1 + path) return BIND_NULL(b, call->at, "%s takes a column and a separator", call->word);
    Expr *value = bind_scalar(b, call->args.items[0], call->word);
    return path ? CALL_OF(b, "||", call->at, bind_scalar(b, call->args.items[1], call->word), value) : value;
}

// The rows have the input's columns, then LEVEL, then what is inherited.
static Relation hierarchy_of(Binder *b, Rows *rows, const Relation *input) {
    Relation relation = relation_of_rows(b, rows);
    for (int i = 0; i < relation.columns.count; i++) {
        Visible *column = &relation.columns.items[i],
                own = i < input->columns.count ? input->columns.items[i] : *column;
        own.expr = column->expr;
        own.hidden |= i >= input->columns.count;
        *column = own;
    }
    return relation;
}

static bool run_hierarchy(Binder *b, const Query *query, Nodes inherited, Relation *relation) {
    Fields fields = relation_fields(b->arena, relation);
    Exprs roots = relation_exprs(b->arena, relation), children = relation_exprs(b->arena, relation);
    int level = fields.count;
    PUSH(b->arena, fields, (Field){"LEVEL", type_number(18, 0)});
    PUSH(b->arena, roots, expr_constant(b->arena, type_number(18, 0), value_int(1)));
    FOR_EACH (call, inherited) {
        Expr *value = bind_inherited(b, *call);
        TRY(value);
        PUSH(b->arena, roots, value);
        PUSH(b->arena, fields, (Field){"", value->type});
    }
    Expr *start = query->start_with ? bind_condition(b, query->start_with, "START WITH") : NULL;
    TRY(start || !query->start_with);

    Relation parents = hierarchy_of(b, job_keep_rows(b->job, job_rows(b->job, fields)), relation);
    Expr *depth = CALL_OF(b, "+", query->at, parents.columns.items[level].expr, expr_int(b->arena, 1));
    PUSH(b->arena, children, expr_cast(b, depth, type_number(18, 0)));
    for (int i = level + 1; i < fields.count; i++) {
        Expr *above = parents.columns.items[i].expr;
        bool path = same(inherited.items[i - level - 1]->word, "SYS_CONNECT_BY_PATH");
        PUSH(b->arena, children, path ? CALL_OF(b, "||", query->at, above, roots.items[i]) : above);
    }
    PUSH(b->arena, b->scope->columns, (Visible){.name = "LEVEL", .expr = depth, .hidden = true});
    b->scope->prior = &(Scope){.columns = parents.columns};
    Expr *connected = bind_condition(b, query->connect_by, "CONNECT BY");
    TRY(connected);

    Plan *plan = &b->plan;
    Rows *all = job_keep_rows(b->job, job_rows(b->job, fields));
    TRY(iterate(b, "CONNECT BY", query->connect_by->at,
                rel_project(plan, rel_filter(plan, relation->rel, start), roots),
                rel_project(plan, rel_join(plan, JOIN_INNER, parents.rel, relation->rel, connected), children),
                parents.rel->source, all));
    *relation = hierarchy_of(b, all, relation);
    for (int i = 0; i < inherited.count; i++)
        PUSH(b->arena, b->repeated, (BoundNode){inherited.items[i], relation->columns.items[level + 1 + i].expr});
    return true;
}

bool bind_hierarchy(Binder *b, const Query *query, Relation *relation) {
    Scope *outer = b->scope;
    plan_obstruct(&b->plan, "CONNECT BY", false);
    b->scope = NEW(b->arena, Scope);
    FOR_EACH (column, relation->columns) PUSH(b->arena, b->scope->columns, *column);
    bool ok = run_hierarchy(b, query, inherited_calls(b, query), relation);
    b->scope = outer;
    return ok;
}
