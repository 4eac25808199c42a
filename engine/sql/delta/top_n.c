// ROW_NUMBER() = 1. Each partition's first row is kept as a memo, so a changed row is compared with that one alone,
// and the partition is looked at only when its first row has gone and nothing as good has come.
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "store/memo.h"

// Rows are the input's, encoded. One that is empty is none.
typedef struct {
    Text identity, old, new;
    bool lost;
} Partition;

typedef struct {
    Delta *delta;
    DeltaNode *node, *input;
    Fields fields;
    Memo memo;
    Arena arena;
    Map touched;
    LIST(Partition *) partitions;
    Buffer bytes;
    Value *row, *other;
    Rows *out[2];
} TopN;

static void top_n_free(TopN *l) {
    memo_close(&l->memo);
    map_free(&l->touched);
    arena_free(&l->arena);
    buffer_free(&l->bytes);
}

static TopN top_n_of(Delta *d, DeltaNode *node) {
    DeltaNode *input = node->inputs.items[0];
    TopN l = {d,
              node,
              input,
              .memo = memo_open(d->job->catalog.db, d->owner, node->part),
              .row = NEW_ARRAY(d->arena, Value, input->outputs.count + 1),
              .other = NEW_ARRAY(d->arena, Value, input->outputs.count),
              .out = {rows_for(d, input->outputs), rows_for(d, input->outputs)}};
    l.fields = l.out[OLD]->fields;
    return l;
}

// Reads the input's columns of `rel` into `row`, followed by the partition's identity.
static bool each_row(TopN *l, Rel *rel, bool (*visit)(TopN *l, Text identity, Text bytes)) {
    Delta *d = l->delta;
    if (!rel || d->dry_run) return rel != NULL;
    rel = project_outputs(d, rel, l->input->outputs);
    rel_add(d->plan, rel, l->node->identity->type, l->node->identity);
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    Step step;
    while ((step = cursor_next(cursor, l->row)) == STEP_ROW) {
        l->bytes.size = 0;
        row_encode(&l->bytes, l->fields, l->row);
        TRY(visit(l, l->row[l->fields.count].text, text_in(&l->bytes)));
    }
    return step == STEP_END;
}

static Rel *first_rows(TopN *l, const Probe *probe) {
    Delta *d = l->delta;
    Rel *rel = group_rows(d, l->node, NEW, probe);
    TRY(rel);
    Expr *rank = NULL;
    for (int i = 0; i < rel->outputs.count; i++)
        if (rel->outputs.items[i].expr == l->node->top) rank = rel_column(d->plan, rel, i);
    node_label_rows(d, l->input, rel, NULL, NULL);
    return rel_filter(d->plan, rel, CALL_OF(d->binder, "=", NOWHERE, rank, expr_int(d->arena, 1)));
}

static Rel *as_node_rows(TopN *l, Rows *rows) {
    Delta *d = l->delta;
    DeltaNode plain = *l->node;
    plain.ordered = false;
    Rel *rel = node_apply(d, &plain, source_of_rows(d, l->input, rows), NULL);
    FOR_EACH (output, rel->outputs)
        if (output->expr == l->node->top) output->expr = expr_int(d->arena, 1);
    return rel;
}

static bool keep_first(TopN *l, Text identity, Text bytes) {
    memo_put(&l->memo, identity, bytes);
    return rows_add(l->out[NEW], l->row, l->delta->job->error);
}

Rows *top_n_start(Delta *d, DeltaNode *node) {
    CLEANUP(top_n_free) TopN l = top_n_of(d, node);
    return each_row(&l, first_rows(&l, &(Probe){0}), keep_first) ? collect(d, node, as_node_rows(&l, l.out[NEW]))
                                                                 : NULL;
}

static Partition *find_partition(TopN *l, Text identity) {
    Partition **slot = (Partition **)map_slot(&l->touched, identity);
    if (*slot) return *slot;
    Partition *partition = *slot = NEW(&l->arena, Partition);
    partition->identity = text_copy(&l->arena, identity);
    if (memo_get(&l->memo, identity, &l->arena, &partition->old)) partition->new = partition->old;
    PUSH(&l->arena, l->partitions, partition);
    return partition;
}

// Ties go to the earlier position, as they do in the window.
static bool comes_later(TopN *l, Text other) {
    const CallDetails *details = l->node->top->details;
    int position = l->fields.count - 1 - l->input->positioned;
    row_decode(other, l->fields, l->other);
    for (int i = 0; i < details->order; i++) {
        const Expr *key = l->node->top->args.items[details->partition + i];
        int at = 0;
        if (key->kind != EXPR_COLUMN) continue;
        while (l->input->outputs.items[at].id != key->column) at++;
        const Value *a = &l->row[at], *b = &l->other[at];
        Direction direction = details->directions.items[i];
        if (a->null != b->null) return a->null != direction.nulls_first;
        int order = a->null ? 0 : value_compare(key->type, a, b);
        if (order) return direction.descending == (order < 0);
    }
    return value_compare(l->fields.items[position].type, &l->row[position], &l->other[position]) > 0;
}

static bool remove_row(TopN *l, Text identity, Text bytes) {
    Partition *partition = find_partition(l, identity);
    if (!partition->old.size) return fail_inconsistent(l->delta->job, "a row has left a partition that had none");
    partition->lost |= text_equal(partition->old, bytes);
    return true;
}

static bool take_row(TopN *l, Text identity, Text bytes) {
    Partition *partition = find_partition(l, identity);
    partition->new = text_copy(&l->arena, bytes);
    partition->lost = false;
    return true;
}

static bool offer_row(TopN *l, Text identity, Text bytes) {
    const Partition *partition = find_partition(l, identity);
    return (partition->new.size &&comes_later(l, partition->new)) || take_row(l, identity, bytes);
}

static bool add_encoded(TopN *l, Text bytes, Rows *out) {
    if (bytes.size) row_decode(bytes, l->fields, l->row);
    return !bytes.size || rows_add(out, l->row, l->delta->job->error);
}

static bool replace_lost(TopN *l) {
    Delta *d = l->delta;
    Rows *lost = rows_for(d, l->input->outputs);
    FOR_EACH (item, l->partitions) {
        if (!(*item)->lost) continue;
        TRY(add_encoded(l, (*item)->old, lost));
        (*item)->new.size = 0;
    }
    if (!has_rows(d, lost)) return true;
    Probe probe = probe_of_groups(d, l->node, (Rows *[2]){lost});
    return each_row(l, first_rows(l, &probe), take_row);
}

bool top_n_update(Delta *d, DeltaNode *node, Rel *const inputs[2], Rel *out[2]) {
    CLEANUP(top_n_free) TopN l = top_n_of(d, node);
    TRY((!inputs[OLD] || each_row(&l, inputs[OLD], remove_row)) &&
        (!inputs[NEW] || each_row(&l, inputs[NEW], offer_row)) && replace_lost(&l));
    FOR_EACH (item, l.partitions) {
        const Partition *partition = *item;
        if (text_equal(partition->old, partition->new)) continue;
        TRY(add_encoded(&l, partition->old, l.out[OLD]) && add_encoded(&l, partition->new, l.out[NEW]));
        if (partition->new.size)
            memo_put(&l.memo, partition->identity, partition->new);
        else
            memo_remove(&l.memo, partition->identity);
    }
    for (Side side = OLD; side <= NEW; side++)
        out[side] = has_rows(d, l.out[side]) ? as_node_rows(&l, l.out[side]) : NULL;
    return true;
}
