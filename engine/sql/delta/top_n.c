// ROW_NUMBER() = 1. Each partition's first row is kept, so a changed row is compared with that one alone, and the
// partition is looked at only when its first row has gone and nothing as good has come.
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "store/bucket_map.h"

typedef struct {
    Delta *delta;
    DeltaNode *node, *input;
    Fields fields;
    BucketMap kept;
    Rows *out;  // the input's rows that have become first, or are no longer, with weights
    Rows *lost; // the old first rows of the partitions that must be looked at
    Value *row, *other;

    // Of the partition at hand. Rows are the input's, encoded, and one that is empty is none.
    Buffer identity, old, new, bytes;
    bool is_lost;
} TopN;

static void top_n_free(TopN *t) {
    bucket_map_close(&t->kept);
    Buffer *buffers[] = {&t->identity, &t->old, &t->new, &t->bytes};
    for (int i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
}

static TopN top_n_of(Delta *d, DeltaNode *node) {
    DeltaNode *input = node->inputs.items[0];
    Rows *lost = rows_for(d, input->outputs);
    return (TopN){d,
                  node,
                  input,
                  lost->fields,
                  bucket_map_open(d->job->catalog.db, d->owner, node->part),
                  rows_for(d, input->weighted),
                  lost,
                  NEW_ARRAY(d->arena, Value, input->weighted.count + 1),
                  NEW_ARRAY(d->arena, Value, input->weighted.count)};
}

// Ties go to the earlier position, as they do in the window.
static bool comes_later(TopN *t, Text other) {
    const CallDetails *details = t->node->top->details;
    int position = t->fields.count - 1 - t->input->positioned;
    row_decode(other, t->fields, t->other);
    for (int i = 0; i < details->order; i++) {
        const Expr *key = t->node->top->args.items[details->partition + i];
        int at = 0;
        if (key->kind != EXPR_COLUMN) continue;
        while (t->input->outputs.items[at].id != key->column) at++;
        const Value *a = &t->row[at], *b = &t->other[at];
        Direction direction = details->directions.items[i];
        if (a->null != b->null) return a->null != direction.nulls_first;
        int order = a->null ? 0 : value_compare(key->type, a, b);
        if (order) return direction.descending == (order < 0);
    }
    return value_compare(t->fields.items[position].type, &t->row[position], &t->other[position]) > 0;
}

static bool add_encoded(TopN *t, Text bytes, Weight weight, Rows *out) {
    if (!bytes.size) return true;
    row_decode(bytes, t->fields, t->other);
    t->other[t->fields.count] = value_int(weight);
    return rows_add(out, t->other, t->delta->job->error);
}

static bool end_partition(TopN *t) {
    Text old = text_in(&t->old), new = t->is_lost ? text_of("") : text_in(&t->new);
    if (text_equal(old, new)) return true;
    bucket_map_put(&t->kept, text_in(&t->identity), new);
    return add_encoded(t, old, WENT, t->out) && add_encoded(t, new, CAME, t->out) &&
           (!t->is_lost || add_encoded(t, old, WENT, t->lost));
}

static bool add_row(TopN *t, Weight weight) {
    bool went = weight == WENT;
    if (went && !t->old.size) return fail_inconsistent(t->delta->job, "a row has left a partition that had none");
    if (!went && t->new.size &&comes_later(t, text_in(&t->new))) return true;
    Buffer *bytes = went ? &t->bytes : &t->new;
    bytes->size = 0;
    row_encode(bytes, t->fields, t->row);
    t->is_lost = went && (t->is_lost || text_equal(text_in(bytes), text_in(&t->old)));
    return true;
}

// Takes the input's rows, with weights, in the order of the memos. In each partition, those that went are first.
static bool add_batch(TopN *t, Rel *rel) {
    Delta *d = t->delta;
    TRY(rel = project_outputs(d, rel, t->input->weighted));
    if (d->dry_run) return true;
    Expr *partition = rel_add(d->plan, rel, t->node->identity->type, t->node->identity);
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel_sorted(d, rel, EXPRS(d->arena, partition, weight_column(d))));
    bool begun = false;
    Step step;
    while ((step = cursor_next(cursor, t->row)) == STEP_ROW) {
        Text identity = t->row[t->input->weighted.count].text;
        if (!begun || !text_equal(identity, text_in(&t->identity))) {
            TRY(!begun || end_partition(t));
            buffer_set(&t->identity, identity);
            buffer_set(&t->old, bucket_map_get(&t->kept, identity));
            buffer_set(&t->new, text_in(&t->old));
            t->is_lost = false;
        }
        begun = true;
        TRY(add_row(t, (Weight)t->row[t->fields.count].n) && delta_spend(d, COST_OF_ROW));
    }
    return step == STEP_END && (!begun || end_partition(t));
}

static bool add_first_rows(TopN *t, const Probe *probe) {
    Delta *d = t->delta;
    Rel *rel = group_rows(d, t->node, NEW, probe);
    TRY(rel);
    Expr *rank = NULL;
    for (int i = 0; i < rel->outputs.count; i++)
        if (rel->outputs.items[i].expr == t->node->top) rank = rel_column(d->plan, rel, i);
    node_label_rows(d, t->input, rel, NULL, NULL);
    rel = rel_filter(d->plan, rel, CALL_OF(d->binder, "=", NOWHERE, rank, expr_int(d->arena, 1)));
    return add_batch(t, rel_weighed(d, t->input->outputs, rel, CAME));
}

static Rel *as_node_rows(TopN *t) {
    Delta *d = t->delta;
    Rel *rel = node_apply_in_order(d, t->node, source_of_rows(d, t->input->weighted, t->out), NULL);
    FOR_EACH (output, rel->outputs)
        if (output->expr == t->node->top) output->expr = expr_int(d->arena, 1);
    PUSH(d->arena, rel->outputs, d->weight);
    return rel;
}

Rows *top_n_start(Delta *d, DeltaNode *node) {
    CLEANUP(top_n_free) TopN t = top_n_of(d, node);
    return add_first_rows(&t, &(Probe){0}) ? collect(d, node->outputs, as_node_rows(&t)) : NULL;
}

bool top_n_update(Delta *d, DeltaNode *node) {
    CLEANUP(top_n_free) TopN t = top_n_of(d, node);
    TRY(add_batch(&t, t.input->change.rel));
    if (has_rows(d, t.lost)) {
        Probe probe = probe_of_groups(d, node, source_of_rows(d, t.input->outputs, t.lost));
        TRY(add_first_rows(&t, &probe));
    }
    if (has_rows(d, t.out)) node->change.rel = as_node_rows(&t);
    return true;
}
