// Sets of a node's rows, with or without weights, and sets of keys.
//
// Each step of the engine is a small query whose result is set aside. So the optimiser knows how many rows it starts
// from, and a step that finds nothing spares all that would follow it.
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"

bool has_rows(const Delta *d, const Rows *rows) {
    return rows && (rows->count || d->dry_run);
}

Rows *rows_for(Delta *d, Outputs outputs) {
    Fields fields = {0};
    FOR_EACH (output, outputs) PUSH(d->arena, fields, (Field){"", output->type});
    return job_keep_rows(d->job, job_rows(d->job, fields));
}

Rel *project_outputs(Delta *d, Rel *input, Outputs outputs) {
    TRY(input);
    Rel *rel = rel_new(d->plan, REL_PROJECT, input);
    FOR_EACH (output, outputs) PUSH(d->arena, rel->outputs, (Output){output->id, output->type, NULL});
    return rel;
}

// If `rel` only passes on or renames the columns of rows that are at hand, gives those rows.
static Rows *rows_at_hand(const Rel *rel) {
    for (; rel->kind == REL_PROJECT; rel = rel->inputs.items[0]) {
        Outputs beneath = rel->inputs.items[0]->outputs;
        if (rel->outputs.count != beneath.count) return NULL;
        for (int i = 0; i < beneath.count; i++) {
            const Output *output = &rel->outputs.items[i];
            if (output->expr && output->expr->kind != EXPR_COLUMN) return NULL;
            if ((output->expr ? output->expr->column : output->id) != beneath.items[i].id) return NULL;
            if (!type_equal(output->type, beneath.items[i].type)) return NULL;
        }
    }
    return rel->source ? rel->source->rows : NULL;
}

Rows *collect(Delta *d, Outputs outputs, Rel *rel) {
    TRY(rel = project_outputs(d, rel, outputs));
    Rows *rows = rows_at_hand(rel);
    if (rows) return rows;
    rows = rows_for(d, outputs);
    TRY(d->dry_run || (plan_run(d->plan, rel, rows) && delta_spend(d, rows->count * COST_OF_ROW)));
    return rows;
}

Rel *source_of_rows(Delta *d, Outputs outputs, Rows *rows) {
    TRY(rows);
    assert(rows->fields.count == outputs.count);
    Rel *rel = rel_source(d->plan, (RowSource){.fields = rows->fields, .rows = rows});
    rel->outputs = (Outputs){outputs.items, outputs.count, 0};
    return rel;
}

Rel *rel_combined(Delta *d, Outputs outputs, Rels arms) {
    if (arms.count < 2) return arms.count ? arms.items[0] : NULL;
    FOR_EACH (arm, arms) *arm = project_outputs(d, *arm, outputs);
    Rel *rel = rel_union(d->plan, arms);
    rel->outputs = (Outputs){outputs.items, outputs.count, 0};
    return rel;
}

Rel *rel_both(Delta *d, Outputs outputs, Rel *first, Rel *second) {
    Rels arms = {0};
    if (first) PUSH(d->arena, arms, first);
    if (second) PUSH(d->arena, arms, second);
    return rel_combined(d, outputs, arms);
}

Rel *rel_sorted(Delta *d, Rel *rel, Exprs keys) {
    Rel *sort = rel_passing(d->plan, REL_SORT, rel);
    sort->order = ascending(d, keys);
    return sort;
}

Rel *rel_without(Delta *d, const DeltaNode *node, Rel *rel, Rel *listed) {
    if (!rel || !listed) return rel;
    Expr *is_listed = expr_new(d->arena, EXPR_IN, type_of(TYPE_BOOLEAN), NOWHERE);
    expr_set_args(is_listed, EXPRS(d->arena, node_identity(d, node)));
    is_listed->query = rel_project(d->plan, listed, is_listed->args);
    return rel_filter(d->plan, rel, CALL_OF(d->binder, "NOT", NOWHERE, is_listed));
}

Expr *weight_column(Delta *d) {
    return expr_column(d->arena, d->weight);
}

Expr *weight_constant(Delta *d, Weight weight) {
    return expr_constant(d->arena, d->weight.type, value_int(weight));
}

Outputs with_weight(Delta *d, Outputs outputs) {
    outputs.capacity = 0; // the list is still the original's
    PUSH(d->arena, outputs, d->weight);
    return outputs;
}

Rel *rel_weighed(Delta *d, Outputs outputs, Rel *rel, Weight weight) {
    TRY(rel = project_outputs(d, rel, with_weight(d, outputs)));
    rel->outputs.items[outputs.count].expr = weight_constant(d, weight);
    return rel;
}

Rel *rel_on_side(Delta *d, Outputs outputs, Rel *weighted, Side side) {
    TRY(weighted);
    Expr *elsewhere = weight_constant(d, side == OLD ? CAME : WENT);
    Rel *rel = rel_filter(d->plan, weighted, CALL_OF(d->binder, "<>", NOWHERE, weight_column(d), elsewhere));
    return project_outputs(d, rel, outputs);
}

Rel *distinct_keys(Delta *d, Rel *keys, Exprs values) {
    return rel_passing(d->plan, REL_DISTINCT, rel_project(d->plan, keys, values));
}

Rel *rel_matching(Delta *d, Rel *rel, const Probe *probe) {
    if (!rel || !probe->columns.count) return rel;
    Rel *keys = distinct_keys(d, probe->keys, probe->values);
    Exprs conjuncts = {0};
    for (int i = 0; i < probe->columns.count; i++)
        PUSH(d->arena, conjuncts,
             CALL_OF(d->binder, "EQUAL_NULL", NOWHERE, probe->columns.items[i], rel_column(d->plan, keys, i)));
    Rel *join = rel_join(d->plan, JOIN_INNER, rel, keys, expr_call(d->binder, "AND", NOWHERE, conjuncts));
    return project_outputs(d, join, rel->outputs);
}

Probe probe_of(Delta *d, Rel *rows, Pairs pairs, bool far) {
    Binder *b = d->binder;
    if (!pairs.count) return (Probe){0};
    Probe probe = {rel_project(d->plan, rows, pairs_side(d, pairs, far)), pairs_side(d, pairs, !far)};
    for (int i = 0; i < pairs.count; i++) {
        PUSH(d->arena, probe.values, rel_column(d->plan, probe.keys, i));
        if (!pairs.items[i].null_safe)
            probe.keys = rel_filter(d->plan, probe.keys,
                                    CALL_OF(b, "NOT", NOWHERE, CALL_OF(b, "IS NULL", NOWHERE, probe.values.items[i])));
    }
    return probe;
}

Probe probe_of_groups(Delta *d, const DeltaNode *node, Rel *input) {
    Pairs pairs = {0};
    FOR_EACH (key, node->keys) PUSH(d->arena, pairs, (Pair){*key, *key, true});
    return probe_of(d, input, pairs, false);
}

bool probe_has_null(Delta *d, const Probe *probe, bool *found) {
    Rel *rel = probe->keys;
    *found = false;
    if (d->dry_run) return true;
    FOR_EACH (value, probe->values) rel = rel_filter(d->plan, rel, CALL_OF(d->binder, "IS NULL", NOWHERE, *value));
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel_project(d->plan, rel, (Exprs){0}));
    Step step = cursor_next(cursor, NULL);
    *found = step == STEP_ROW;
    return step != STEP_FAILED;
}

void probe_add_null(Delta *d, Probe *probe) {
    Expr *null = expr_constant(d->arena, probe->values.items[0]->type, NULL_VALUE);
    Rels arms = {0};
    PUSH(d->arena, arms, rel_project(d->plan, probe->keys, probe->values));
    PUSH(d->arena, arms, rel_project(d->plan, rel_new(d->plan, REL_ONE_ROW, NULL), EXPRS(d->arena, null)));
    probe->keys = rel_union(d->plan, arms);
    probe->values = EXPRS(d->arena, rel_column(d->plan, probe->keys, 0));
}
