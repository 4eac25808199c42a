// Sets of a node's rows, and of keys.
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
    Rel *rel = rel_new(d->plan, REL_PROJECT, input);
    FOR_EACH (output, outputs) PUSH(d->arena, rel->outputs, (Output){output->id, output->type, NULL});
    return rel;
}

// If `rel` only picks columns from rows that are at hand, gives those rows and the place of each column in them.
static const Rows *picked_from(const Rel *rel, Fields fields, int *places) {
    for (int i = 0; i < fields.count; i++) places[i] = i;
    for (; rel->kind == REL_PROJECT; rel = rel->inputs.items[0])
        for (int i = 0; i < fields.count; i++) {
            const Output *output = &rel->outputs.items[places[i]];
            if (output->expr && output->expr->kind != EXPR_COLUMN) return NULL;
            places[i] = rel_column_index(rel->inputs.items[0], output->expr ? output->expr->column : output->id);
            if (places[i] < 0) return NULL;
        }
    const Rows *rows = rel->source ? rel->source->rows : NULL;
    for (int i = 0; rows && i < fields.count; i++)
        if (!type_equal(rows->fields.items[places[i]].type, fields.items[i].type)) return NULL;
    return rows;
}

static bool pick(Delta *d, const Rows *rows, const int *places, Rows *out) {
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(d->arena, Value, rows->fields.count + out->fields.count), *picked = row + rows->fields.count;
    Step step;
    while ((step = row_cursor_next(&cursor, row, d->job->error)) == STEP_ROW) {
        for (int i = 0; i < out->fields.count; i++) picked[i] = row[places[i]];
        TRY(rows_add(out, picked, d->job->error));
    }
    return step == STEP_END;
}

Rows *collect(Delta *d, const DeltaNode *node, Rel *rel) {
    TRY(rel);
    Rows *rows = rows_for(d, node->outputs);
    if (d->dry_run) return rows;
    rel = project_outputs(d, rel, node->outputs);
    int *places = NEW_ARRAY(d->arena, int, rel->outputs.count);
    const Rows *at_hand = picked_from(rel, rows->fields, places);
    return (at_hand ? pick(d, at_hand, places, rows) : plan_run(d->plan, rel, rows)) ? rows : NULL;
}

Rel *source_of_rows(Delta *d, const DeltaNode *node, Rows *rows) {
    Rel *rel = rel_source(d->plan, (RowSource){.fields = rows->fields, .rows = rows});
    rel->outputs = (Outputs){node->outputs.items, node->outputs.count, 0};
    return rel;
}

Rel *distinct_keys(Delta *d, Rel *keys, Exprs values) {
    return rel_passing(d->plan, REL_DISTINCT, rel_project(d->plan, keys, values));
}

Rel *rel_without(Delta *d, const DeltaNode *node, Rel *rel, Rows *rows) {
    if (!rel || !has_rows(d, rows)) return rel;
    Expr *listed = expr_new(d->arena, EXPR_IN, type_of(TYPE_BOOLEAN), NOWHERE);
    expr_set_args(listed, EXPRS(d->arena, node_identity(d, node)));
    listed->query = rel_project(d->plan, source_of_rows(d, node, rows), listed->args);
    return rel_filter(d->plan, rel, CALL_OF(d->binder, "NOT", NOWHERE, listed));
}

Rel *rel_sided(Delta *d, Outputs outputs, Rel *const sides[2]) {
    Rels arms = {0};
    for (Side side = OLD; side <= NEW; side++) {
        if (!sides[side]) continue;
        PUSH(d->arena, arms, project_outputs(d, sides[side], outputs));
        rel_add(d->plan, arms.items[arms.count - 1], type_number(1, 0), expr_int(d->arena, side));
    }
    Rel *rel = rel_passing(d->plan, REL_SORT, rel_union(d->plan, arms));
    for (int i = outputs.count - 1; i <= outputs.count; i++)
        PUSH(d->arena, rel->order, (SortKey){rel_column(d->plan, rel, i), {.nulls_first = true}});
    return rel;
}

Probe probe_of(Delta *d, const DeltaNode *node, Rows *const rows[2], Pairs pairs, bool far) {
    Binder *b = d->binder;
    Probe probe = {0};
    Exprs keys = {0};
    Rels arms = {0};
    if (!pairs.count) return probe;
    FOR_EACH (pair, pairs) {
        PUSH(d->arena, keys, far ? pair->far : pair->near);
        PUSH(d->arena, probe.columns, far ? pair->near : pair->far);
    }
    for (Side side = OLD; side <= NEW; side++)
        if (rows[side]) PUSH(d->arena, arms, rel_project(d->plan, source_of_rows(d, node, rows[side]), keys));
    probe.keys = arms.count > 1 ? rel_union(d->plan, arms) : arms.items[0];
    for (int i = 0; i < pairs.count; i++) {
        PUSH(d->arena, probe.values, rel_column(d->plan, probe.keys, i));
        if (!pairs.items[i].null_safe)
            probe.keys = rel_filter(d->plan, probe.keys,
                                    CALL_OF(b, "NOT", NOWHERE, CALL_OF(b, "IS NULL", NOWHERE, probe.values.items[i])));
    }
    return probe;
}

Probe probe_of_groups(Delta *d, const DeltaNode *node, Rows *const inputs[2]) {
    Pairs pairs = {0};
    FOR_EACH (key, node->keys) PUSH(d->arena, pairs, (Pair){*key, *key, true});
    return probe_of(d, node->inputs.items[0], inputs, pairs, false);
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
