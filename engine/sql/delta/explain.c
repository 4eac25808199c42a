// Shows a delta as a plan, with a note on each relation that says how its changes are found.
#include "sql/delta/node.h"

static const char *method_of(const DeltaNode *node) {
    switch (node->kind) {
    case DELTA_FIXED: return "never changes";
    case DELTA_SCAN: return "changes from the undo log";
    case DELTA_INNER_JOIN:
        return node->edges.count ? "changed rows look up their partners" : "changed rows meet all others";
    case DELTA_LEFT_JOIN:
        return node->pairs.count ? "left rows with a changed key are joined again" : "all rows are joined again";
    case DELTA_GROUP: return node->kept ? "from kept totals" : "changed groups are computed again";
    case DELTA_WINDOW:
        if (node->kept) return "from each partition's kept first row";
        if (node->slicing.ranks) return "from each changed partition's first rows";
        if (node->slicing.runs) return "changed partitions are computed again from the first change";
        return node->ordering ? "rows near a change are computed again" : "changed partitions are computed again";
    case DELTA_LIMIT: return "from the kept first rows";
    default: break;
    }
    if (node->threshold) return "rows that the value has passed are tested again";
    FOR_EACH (leaf, node->leaves)
        if (!leaf->pairs.count) return "all rows are tested again when the subquery changes";
    return node->leaves.count ? "rows with a changed key are tested again" : NULL;
}

static Rel *shown(Delta *d, const DeltaNode *node, Map *made) {
    Rel *rel = map_get(made, KEY_OF(node->rel->number));
    if (rel) return rel;
    rel = *map_slot(made, KEY_OF(node->rel->number)) = rel_copy(d, node->rel);
    for (int i = 0; i < node->inputs.count; i++) rel->inputs.items[i] = shown(d, node->inputs.items[i], made);
    Rel **leaves = NEW_ARRAY(d->arena, Rel *, node->leaves.count);
    for (int i = 0; i < node->leaves.count; i++) leaves[i] = shown(d, node->leaves.items[i].node, made);
    if (node->leaves.count) leaves_replace(d, node, rel, leaves);
    rel->note = method_of(node);
    if (node->arrangements.count)
        rel->note = rel->note ? arena_printf(d->arena, "%s; arranged", rel->note) : "arranged";
    if (node->kind != DELTA_SCAN) return rel;
    ChangeRange range = span_range(&d->job->catalog, d->span, rel->table->id);
    rel->estimate = (double)(range.to.last_row - range.from.last_row + range.to.last_undo - range.from.last_undo);
    return rel;
}

void delta_explain(Delta *d, PlanLines *lines) {
    SCOPED_MAP(made);
    plan_print(d->plan, shown(d, d->root, &made), 1, lines);
}
