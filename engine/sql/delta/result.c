// The engine's interface: the whole of a query's result, or its change, as its callers take them.
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "sql/plan/uses.h"

static void forget_nodes(void *delta) {
    Delta *d = delta;
    for (int i = 0; i < COUNT_OF(d->nodes); i++) map_free(&d->nodes[i]);
    map_free(&d->unsorted);
}

Delta *delta_new(Binder *b, Rel *query, Span span, int64_t owner) {
    Delta *d = NEW(b->arena, Delta);
    *d = (Delta){.binder = b, .plan = &b->plan, .job = b->job, .arena = b->arena, .span = span, .owner = owner};
    job_defer(b->job, forget_nodes, d);
    d->obstacle = b->plan.obstacle;
    Rel *top = rel_passing(d->plan, REL_PROJECT, query);
    d->used = uses_find(d->arena, d->plan, top, false).used;
    d->known_columns = d->plan->column_count;
    d->weight = (Output){d->plan->column_count++, type_number(1, 0), NULL};
    DeltaNode *root = d->root = node_of(d, top, false);
    if (root->identity->type.kind != TYPE_BINARY) root->identity = CALL_OF(b, "IDENTITY OF", NOWHERE, root->identity);
    root->outputs.items[root->outputs.count - 1].type = root->identity->type;
    root->weighted = with_weight(d, root->outputs);
    return d;
}

const char *delta_obstacle(const Delta *delta) {
    return delta->obstacle;
}

int64_t delta_cost(const Delta *delta) {
    return delta->spent;
}

const char *delta_gave_up(const Delta *delta) {
    return delta->gave_up;
}

bool delta_give_up(Delta *d, const char *why) {
    d->gave_up = why;
    return FAIL(d->job->error, ESTALE, "%s", why);
}

bool delta_spend(Delta *d, int64_t cost) {
    d->spent += cost;
    return !d->budget || d->spent <= d->budget || delta_give_up(d, "following the changes costs more than rebuilding");
}

// A failure of the store also makes things seem to be missing, and is then the one to report.
bool fail_inconsistent(Job *job, const char *how) {
    return job_check(job) && FAIL(job->error, INCONSISTENT, "%s", how);
}

static bool shuffles(const DeltaNode *node) {
    while (node->kind == DELTA_MAP) node = node->inputs.items[0];
    return ONE_OF(node->kind, DELTA_INNER_JOIN, DELTA_LEFT_JOIN, DELTA_WINDOW) && !node->kept;
}

// The owner keeps row ids by identity, which is cheapest in that order.
Rows *delta_whole(Delta *d) {
    DeltaNode *root = d->root;
    d->seeding = true;
    Rel *rel = rows_at(d, root, NEW, NULL);
    TRY(rel);
    if (shuffles(root) && !rel_has_own_order(d, root->rel))
        rel = rel_sorted(d, rel, EXPRS(d->arena, node_identity(d, root)));
    return collect(d, root->outputs, rel);
}

Rows *delta_whole_before(Delta *d) {
    assert(!d->owner);
    return collect(d, d->root->outputs, rows_at(d, d->root, OLD, NULL));
}

static bool split_by_side(Delta *d, const DeltaNode *node, Rows *const sides[2]) {
    Value *row = NEW_ARRAY(d->arena, Value, node->weighted.count);
    SCOPED_PLAN_CURSOR(cursor, d->plan, project_outputs(d, node->change.rel, node->weighted));
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW)
        TRY(rows_add(sides[row[node->outputs.count].n == CAME], row, d->job->error));
    return step == STEP_END;
}

bool delta_sides(Delta *d, int64_t budget, Rows *sides[2]) {
    DeltaNode *root = d->root;
    d->budget = budget;
    for (Side side = OLD; side <= NEW; side++) sides[side] = rows_for(d, root->outputs);
    FOR_EACH (node, d->arranged) TRY(node_settle(d, *node));
    TRY(node_differ(d, root));
    if (root->change.rel)
        TRY(change_is_noisy(root) ? change_consolidate(d, root, sides) : split_by_side(d, root, sides));
    d->budget = 0; // what is left is less than a rebuild
    return arrangements_update(d);
}

Rows *delta_changes(Delta *d) {
    DeltaNode *root = d->root;
    Outputs marked = with_weight(d, root->outputs);
    Expr *updated = expr_column(d->arena, (Output){d->plan->column_count++, type_of(TYPE_BOOLEAN)});
    PUSH(d->arena, marked, (Output){updated->column, updated->type});
    Rows *rows = rows_for(d, marked);
    TRY(d->span.initial ? change_add_side(d, root, NEW, rows_at(d, root, NEW, NULL)) : node_differ(d, root));
    TRY(!root->change.rel || change_consolidate(d, root, (Rows *[]){rows, rows}));

    Binder *b = d->binder;
    Expr *inserted = CALL_OF(b, "=", NOWHERE, weight_column(d), weight_constant(d, CAME));
    Rel *rel = source_of_rows(d, marked, rows);
    // The change was worked out as if the tables had only been added to. Of that, only rows that are new are shown.
    if (d->span.mode == APPEND_ONLY)
        rel = rel_filter(d->plan, rel, CALL_OF(b, "AND", NOWHERE, inserted, CALL_OF(b, "NOT", NOWHERE, updated)));
    rel = project_outputs(d, rel, root->outputs);
    rel_add(d->plan, rel, inserted->type, inserted);
    rel_add(d->plan, rel, updated->type, updated);
    return collect(d, rel->outputs, rel);
}

bool delta_add_indexes(Delta *d) {
    d->dry_run = true;
    return node_differ(d, d->root);
}
