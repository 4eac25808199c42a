// The change of a left join, or of a map that has subqueries. Whether a row has partners does not follow from the
// partners that changed, so each row that a change bears on is worked out again, on both sides.
#include "sql/delta/node.h"

// The rows of `input` that are to be looked at again: those that changed, and those that stayed and that something
// else's change bears on.
typedef struct {
    DeltaNode *input;
    Rel *rows; // with weights, or NULL
    bool everything;
} Revisit;

static bool revisit_these(Delta *d, Revisit *revisit, Rel *rel) {
    const DeltaNode *input = revisit->input;
    Rel *stayed = rel_weighed(d, input->outputs, rel_without(d, input, rel, revisit->rows), STAYED);
    Rows *more = collect(d, input->weighted, stayed);
    TRY(more);
    if (has_rows(d, more))
        revisit->rows = rel_both(d, input->weighted, revisit->rows, source_of_rows(d, input->weighted, more));
    return true;
}

static bool revisit_partners(Delta *d, Revisit *revisit, DeltaNode *other, Pairs pairs, bool membership) {
    TRY(node_settle(d, other));
    if (!other->change.rel || revisit->everything) return true;
    Probe probe = probe_of(d, other->change.rel, pairs, true);
    revisit->everything = !pairs.count;
    if (membership) TRY(probe_has_null(d, &probe, &revisit->everything));
    if (revisit->everything) return true;
    if (membership) probe_add_null(d, &probe);
    return revisit_these(d, revisit, rel_matching(d, rows_at(d, revisit->input, NEW, &probe), &probe));
}

// A threshold that is or was NULL, or that cannot be computed, bears on every row.
static bool revisit_around(Delta *d, Revisit *revisit, DeltaNode *node) {
    bool changed = false;
    FOR_EACH (leaf, node->leaves) {
        TRY(node_settle(d, leaf->node));
        changed |= leaf->node->change.rel != NULL;
    }
    if (!changed || d->dry_run) return true;
    Value ends[2];
    bool known = threshold_at(d, node, OLD, &ends[OLD]) && threshold_at(d, node, NEW, &ends[NEW]);
    if (!known || ends[OLD].null || ends[NEW].null) {
        revisit->everything = true;
        return !d->gave_up && job_check(d->job);
    }
    bool between = expr_is_ordering(node->rel->condition);
    return revisit_these(d, revisit, arranged_around(d, revisit->input, node->ordering, ends, between));
}

// Both sides read one relation of the partners, which the executor computes once.
static bool rejoin(Delta *d, DeltaNode *node, Rel *rows) {
    DeltaNode *left = node->inputs.items[0], *right = node->inputs.items[1];
    Probe probe = probe_of(d, rows, node->pairs, false);
    Rel *partners = rows_throughout(d, right, &probe);
    TRY(partners);
    for (Side side = node->change.only_adds ? NEW : OLD; side <= NEW; side++) {
        Rel *own = rel_on_side(d, left->outputs, rows, side), *other = rel_on_side(d, right->outputs, partners, side);
        TRY(change_add_side(d, node, side, node_apply(d, node, own, other)));
    }
    return true;
}

// Likewise of each leaf.
static bool retest(Delta *d, DeltaNode *node, Rel *rows) {
    Rel **throughout = NEW_ARRAY(d->arena, Rel *, node->leaves.count);
    Rel **on_side = NEW_ARRAY(d->arena, Rel *, node->leaves.count);
    for (int i = 0; i < node->leaves.count; i++) {
        const Leaf *leaf = &node->leaves.items[i];
        Probe probe;
        TRY(leaf_probe(d, leaf, rows, &probe) && (throughout[i] = rows_throughout(d, leaf->node, &probe)));
    }
    for (Side side = node->change.only_adds ? NEW : OLD; side <= NEW; side++) {
        for (int i = 0; i < node->leaves.count; i++) {
            const Leaf *leaf = &node->leaves.items[i];
            on_side[i] = leaf_rows(d, leaf, rel_on_side(d, leaf->node->outputs, throughout[i], side));
        }
        Rel *rel = node_apply(d, node, rel_on_side(d, node->inputs.items[0]->outputs, rows, side), NULL);
        TRY(change_add_side(d, node, side, leaves_replace(d, node, rel, on_side)));
    }
    return true;
}

bool differ_revisiting(Delta *d, DeltaNode *node) {
    DeltaNode *input = node->inputs.items[0];
    TRY(node_settle(d, input));
    Revisit revisit = {input, input->change.rel};
    bool join = node->kind == DELTA_LEFT_JOIN;
    if (join) TRY(revisit_partners(d, &revisit, node->inputs.items[1], node->pairs, false));
    if (node->threshold)
        TRY(revisit_around(d, &revisit, node));
    else
        FOR_EACH (leaf, node->leaves) TRY(revisit_partners(d, &revisit, leaf->node, leaf->pairs, leaf->membership));

    // A dry run wants the indexes for the case that only the input changed, too.
    if (revisit.everything && !d->dry_run) return differ_wholly(d, node);
    node->change.only_adds = input->change.only_adds && revisit.rows == input->change.rel;
    return !revisit.rows || (join ? rejoin : retest)(d, node, revisit.rows);
}
