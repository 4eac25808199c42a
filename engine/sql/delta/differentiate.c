// How each node changes. For every node, its old rows less those that went equal its new rows less those that came.
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"

typedef struct {
    Rows *const *sides;
    Fields fields;      // of the node's outputs
    Buffer held, bytes; // a row that went, and waits for its successor; the row at hand
    Value *old;
    Error *error;
} Pairing;

static bool pass_on(Pairing *p, Value *row, Weight weight, bool updated) {
    row[p->fields.count] = value_int(weight);
    row[p->fields.count + 1] = value_int(updated);
    return rows_add(p->sides[weight == CAME], row, p->error);
}

static bool pair_row(Pairing *p, Value *row) {
    int last = p->fields.count - 1;
    bool came = row && row[last + 1].n == CAME, waiting = p->held.size;
    bool updated = waiting && came && values_identical(p->fields.items[last].type, &p->old[last], &row[last]);
    p->bytes.size = 0;
    if (updated) row_encode(&p->bytes, p->fields, row);
    bool unchanged = updated && text_equal(text_in(&p->held), text_in(&p->bytes));
    p->held.size = 0;
    if (unchanged) return true;
    TRY(!waiting || pass_on(p, p->old, WENT, updated));
    if (came) return pass_on(p, row, CAME, updated);
    if (row) {
        row_encode(&p->held, p->fields, row);
        row_decode(text_in(&p->held), p->fields, p->old);
    }
    return true;
}

bool change_consolidate(Delta *d, const DeltaNode *node, Rows *const sides[2]) {
    if (d->dry_run) return true;
    int width = node->outputs.count;
    Pairing p = {sides, (Fields){sides[OLD]->fields.items, width}, .old = NEW_ARRAY(d->arena, Value, width + 2),
                 .error = d->job->error};
    Value *row = NEW_ARRAY(d->arena, Value, width + 2);
    Exprs order = EXPRS(d->arena, node_identity(d, node), weight_column(d));
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel_sorted(d, project_outputs(d, node->change.rel, node->weighted), order));
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW && pair_row(&p, row) && delta_spend(d, COST_OF_ROW)) continue;
    bool ok = step == STEP_END && pair_row(&p, NULL);
    buffer_free(&p.held);
    buffer_free(&p.bytes);
    return ok;
}

bool change_take_rows(Delta *d, DeltaNode *node, Rows *rows) {
    TRY(rows);
    node->change.rows = has_rows(d, rows) ? rows : NULL;
    node->change.rel = source_of_rows(d, node->weighted, node->change.rows);
    return true;
}

bool change_is_noisy(const DeltaNode *node) {
    return node->noisy && !node->change.only_adds;
}

bool node_settle(Delta *d, DeltaNode *node) {
    TRY(node_differ(d, node));
    if (node->change.rows || !node->change.rel) return true;
    if (!change_is_noisy(node)) return change_take_rows(d, node, collect(d, node->weighted, node->change.rel));
    Rows *rows = rows_for(d, node->weighted);
    return change_consolidate(d, node, (Rows *[]){rows, rows}) && change_take_rows(d, node, rows);
}

// A relation from which the executor reads the rows that were appended, a chunk at a time.
static Rel *appended_rows(Delta *d, const DeltaNode *node, ChangeRange range) {
    Rel *scan = rel_copy(d, node->rel);
    scan->kind = REL_CHANGES;
    scan->range = range;
    if (!range.append_only) scan->range.from.last_undo = range.to.last_undo;
    for (int i = SCAN_INSERTED; i <= SCAN_UPDATED; i++) rel_add(d->plan, scan, type_of(TYPE_BOOLEAN), NULL);
    return rel_weighed(d, node->outputs, scan, CAME);
}

// The store leaves out the older rows that changed only in columns which are not read.
static bool differ_scan(Delta *d, DeltaNode *node) {
    const Rel *scan = node->rel;
    ChangeRange range = span_range(&d->job->catalog, d->span, scan->table->id), older = range;
    older.to.last_row = range.from.last_row;
    TRY(delta_spend(d, MIN(range.to.last_undo - range.from.last_undo, range.from.last_row) * COST_OF_SEEK +
                           (range.to.last_row - range.from.last_row) * COST_OF_SCAN));
    Rows *sides[] = {rows_for(d, node->outputs), rows_for(d, node->outputs)};
    Indexes columns = {0};
    for (int i = 0; i < scan->table->columns.count; i++)
        if (delta_uses(d, scan->outputs.items[i].id)) PUSH(d->arena, columns, i);
    TRY(d->dry_run || history_differ(&d->job->catalog, scan->table, &older, columns, sides, d->job->error));
    Rels arms = {0};
    for (Side side = OLD; side <= NEW; side++)
        if (has_rows(d, sides[side]))
            PUSH(d->arena, arms,
                 rel_weighed(d, node->outputs, source_of_rows(d, node->outputs, sides[side]), weight_of(side)));
    node->change.only_adds = !arms.count;
    if (range.to.last_row > range.from.last_row) PUSH(d->arena, arms, appended_rows(d, node, range));
    node->change.rel = rel_combined(d, node->weighted, arms);
    return true;
}

Rel *rows_unchanged(Delta *d, DeltaNode *node, const Probe *probe) {
    TRY(node_settle(d, node));
    return rel_without(d, node, rows_at(d, node, NEW, probe), node->change.rel);
}

Rel *rows_throughout(Delta *d, DeltaNode *node, const Probe *probe) {
    Rel *unchanged = rel_weighed(d, node->outputs, rows_unchanged(d, node, probe), STAYED);
    return unchanged ? rel_both(d, node->weighted, unchanged, node->change.rel) : NULL;
}

bool change_add_side(Delta *d, DeltaNode *node, Side side, Rel *rows) {
    TRY(rows);
    Rel *weighted = rel_weighed(d, node->outputs, rows, weight_of(side));
    node->change.rel = rel_both(d, node->weighted, node->change.rel, weighted);
    return true;
}

bool differ_wholly(Delta *d, DeltaNode *node) {
    for (Side side = OLD; side <= NEW; side++) TRY(change_add_side(d, node, side, rows_computed(d, node, side, NULL)));
    return true;
}

static bool inputs_only_add(const DeltaNode *node) {
    FOR_EACH (input, node->inputs)
        if ((*input)->change.rel && !(*input)->change.only_adds) return false;
    return true;
}

static bool differ_inner_join(Delta *d, DeltaNode *node) {
    FOR_EACH (input, node->inputs) TRY(node_settle(d, *input));
    node->change.only_adds = inputs_only_add(node);
    return inner_join_differ(d, node);
}

// A map or a union, which deals with each row alone, and passes on its weight.
static bool differ_linearly(Delta *d, DeltaNode *node) {
    Rels arms = {0};
    for (int i = 0; i < node->inputs.count; i++) {
        TRY(node_differ(d, node->inputs.items[i]));
        Rel *rows = node->inputs.items[i]->change.rel;
        if (!rows) continue;
        Rel *arm = node->kind == DELTA_UNION ? node_apply_arm(d, node, i, rows) : node_apply(d, node, rows, NULL);
        PUSH(d->arena, arm->outputs, d->weight);
        PUSH(d->arena, arms, arm);
    }
    node->change.rel = rel_combined(d, node->weighted, arms);
    node->change.only_adds = inputs_only_add(node);
    return true;
}

static bool differ_groups(Delta *d, DeltaNode *node) {
    DeltaNode *input = node->inputs.items[0];
    TRY(node->kept ? node_differ(d, input) : node_settle(d, input));
    if (!input->change.rel) return true;
    if (node->kept) return (node->kind == DELTA_GROUP ? totals_update : top_n_update)(d, node);
    if (node->ordering) return window_update(d, node);
    Probe probe = probe_of_groups(d, node, input->change.rel);
    // Each side has first rows of its own to look up. Otherwise the groups are read once for both.
    Rel *groups = node->top ? NULL : rel_matching(d, rows_throughout(d, input, &probe), &probe);
    TRY(node->top || groups);
    for (Side side = OLD; side <= NEW; side++)
        TRY(change_add_side(d, node, side,
                            groups ? node_apply(d, node, rel_on_side(d, input->outputs, groups, side), NULL)
                                   : group_rows(d, node, side, &probe)));
    return true;
}

bool node_differ(Delta *d, DeltaNode *node) {
    if (node->change.known) return true;
    node->change.known = true;
    switch (node->kind) {
    case DELTA_FIXED: break;
    case DELTA_SCAN: return differ_scan(d, node);
    case DELTA_MAP: return (node->leaves.count ? differ_revisiting : differ_linearly)(d, node);
    case DELTA_UNION: return differ_linearly(d, node);
    case DELTA_INNER_JOIN: return differ_inner_join(d, node);
    case DELTA_LEFT_JOIN: return differ_revisiting(d, node);
    case DELTA_GROUP:
    case DELTA_WINDOW: return differ_groups(d, node);
    case DELTA_LIMIT:
        TRY(node_settle(d, node->inputs.items[0]));
        return !node->inputs.items[0]->change.rel || differ_wholly(d, node);
    }
    return true;
}
