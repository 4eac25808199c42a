// Shows a delta as a plan, with a note on each relation that says how its changes are found.
#include "sql/delta/shape.h"

static const char *method_of(const Shape *shape) {
    switch (shape->kind) {
    case SHAPE_FIXED: return "never changes";
    case SHAPE_SCAN: return "changes from the undo log";
    case SHAPE_INNER_JOIN:
        return shape->edges.count ? "changed rows look up their partners" : "changed rows meet all others";
    case SHAPE_LEFT_JOIN:
        return shape->pairs.count ? "left rows with a changed key are joined again" : "all rows are joined again";
    case SHAPE_GROUP: return shape->kept ? "from kept totals" : "changed groups are computed again";
    case SHAPE_WINDOW:
        return shape->kept ? "from each partition's kept first row" : "changed partitions are computed again";
    case SHAPE_LIMIT: return "from the kept first rows";
    default: break;
    }
    if (shape->threshold) return "rows that the value has passed are tested again";
    FOR_EACH (leaf, shape->leaves)
        if (!leaf->pairs.count) return "all rows are tested again when the subquery changes";
    return shape->leaves.count ? "rows with a changed key are tested again" : NULL;
}

static Rel *shown(Delta *d, const Shape *shape, Map *made) {
    Rel *rel = map_get(made, KEY_OF(shape->rel->number));
    if (rel) return rel;
    rel = *map_slot(made, KEY_OF(shape->rel->number)) = rel_copy(d, shape->rel);
    for (int i = 0; i < shape->inputs.count; i++) rel->inputs.items[i] = shown(d, shape->inputs.items[i], made);
    Rel **leaves = NEW_ARRAY(d->arena, Rel *, shape->leaves.count);
    for (int i = 0; i < shape->leaves.count; i++) leaves[i] = shown(d, shape->leaves.items[i].shape, made);
    if (shape->leaves.count) leaves_replace(d, shape, rel, leaves);
    rel->note = method_of(shape);
    if (shape->arrangements.count)
        rel->note = rel->note ? arena_printf(d->arena, "%s; arranged", rel->note) : "arranged";
    if (shape->kind != SHAPE_SCAN) return rel;
    ChangeRange range = span_range(&d->job->catalog, d->span, rel->table->id);
    rel->estimate = (double)(range.to.last_row - range.from.last_row + range.to.last_undo - range.from.last_undo);
    return rel;
}

void delta_explain(Delta *d, PlanLines *lines) {
    SCOPED_MAP(made);
    plan_print(d->plan, shown(d, d->root, &made), 1, lines);
}
