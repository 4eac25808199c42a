// How each node changes. For every node, its old rows less the old side equal its new rows less the new side.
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
    DeltaNode *root = d->root = node_of(d, top, false);
    if (root->identity->type.kind != TYPE_BINARY) root->identity = CALL_OF(b, "IDENTITY OF", NOWHERE, root->identity);
    root->outputs.items[root->outputs.count - 1].type = root->identity->type;
    return d;
}

const char *delta_obstacle(const Delta *delta) {
    return delta->obstacle;
}

bool delta_is_exhausted(const Delta *delta) {
    return delta->exhausted;
}

// A failure of the store also makes things seem to be missing, and is then the one to report.
bool fail_inconsistent(Job *job, const char *how) {
    return job_check(job) && FAIL(job->error, INCONSISTENT, "%s", how);
}

// Sorts rows out by side, or with `merged` marks them as a stream does. An old row that comes back the same is dropped.
typedef struct {
    Rows **sides, *merged;
    Fields fields;
    Buffer held, bytes; // an old row that waits for its successor; the row at hand
    Value *old;
    Error *error;
} Pairing;

static bool pass_on(Pairing *p, Value *row, Side side, bool updated) {
    if (!p->merged) return rows_add(p->sides[side], row, p->error);
    row[p->fields.count] = value_int(side);
    row[p->fields.count + 1] = value_int(updated);
    return rows_add(p->merged, row, p->error);
}

static bool pair_row(Pairing *p, Value *row) {
    int last = p->fields.count - 1;
    bool is_new = row && row[last + 1].n == NEW, waiting = p->held.size;
    bool updated = waiting && is_new && values_identical(p->fields.items[last].type, &p->old[last], &row[last]);
    p->bytes.size = 0;
    if (updated) row_encode(&p->bytes, p->fields, row);
    bool unchanged = updated && text_equal(text_in(&p->held), text_in(&p->bytes));
    p->held.size = 0;
    if (unchanged) return true;
    TRY(!waiting || pass_on(p, p->old, OLD, updated));
    if (is_new) return pass_on(p, row, NEW, updated);
    if (row) {
        row_encode(&p->held, p->fields, row);
        row_decode(text_in(&p->held), p->fields, p->old);
    }
    return true;
}

// `sided` is as rel_sided() gives it.
static bool pair_up(Delta *d, const DeltaNode *node, Rel *sided, Rows *sides[2], Rows *merged) {
    for (Side side = OLD; side <= NEW; side++) sides[side] = rows_for(d, node->outputs);
    if (d->dry_run) return true;
    Pairing p = {sides, merged, sides[OLD]->fields, .old = NEW_ARRAY(d->arena, Value, node->outputs.count + 2),
                 .error = d->job->error};
    Value *row = NEW_ARRAY(d->arena, Value, node->outputs.count + 2);
    SCOPED_PLAN_CURSOR(cursor, d->plan, sided);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW && pair_row(&p, row)) continue;
    bool ok = step == STEP_END && pair_row(&p, NULL);
    buffer_free(&p.held);
    buffer_free(&p.bytes);
    return ok;
}

static bool is_changed(const DeltaNode *node) {
    return node->difference.rels[OLD] || node->difference.rels[NEW];
}

static void take_rows(Delta *d, DeltaNode *node, Rows *const sides[2]) {
    Difference *difference = &node->difference;
    difference->settled = true;
    for (Side side = OLD; side <= NEW; side++) {
        difference->rows[side] = has_rows(d, sides[side]) ? sides[side] : NULL;
        difference->rels[side] = difference->rows[side] ? source_of_rows(d, node, sides[side]) : NULL;
    }
}

static bool differ(Delta *d, DeltaNode *node);

bool node_settle(Delta *d, DeltaNode *node) {
    TRY(differ(d, node));
    Rel **rels = node->difference.rels;
    Rows *sides[2] = {0};
    if (node->difference.settled) return true;
    if (node->noisy && rels[OLD] && rels[NEW])
        TRY(pair_up(d, node, rel_sided(d, node->outputs, rels), sides, NULL));
    else
        for (Side side = OLD; side <= NEW; side++) TRY(!rels[side] || (sides[side] = collect(d, node, rels[side])));
    take_rows(d, node, sides);
    return true;
}

static bool differ_scan(Delta *d, DeltaNode *node) {
    const Rel *scan = node->rel;
    ChangeRange range = span_range(&d->job->catalog, d->span, scan->table->id);
    Rows *sides[] = {rows_for(d, node->outputs), rows_for(d, node->outputs)};
    Indexes columns = {0};
    for (int i = 0; i < scan->table->columns.count; i++)
        if (delta_uses(d, scan->outputs.items[i].id)) PUSH(d->arena, columns, i);
    TRY(d->dry_run || history_differ(&d->job->catalog, scan->table, &range, columns, sides, d->job->error));
    take_rows(d, node, sides);
    return true;
}

// The rows of `input` that are to be looked at again: those that changed, and those that something else's change
// bears on. The latter are the same at both moments, so they are read once.
typedef struct {
    DeltaNode *input;
    Rows *sides[2];
    bool everything;
} Revisit;

static bool revisit_start(Delta *d, DeltaNode *input, Revisit *out) {
    TRY(node_settle(d, input));
    *out = (Revisit){input, {rows_for(d, input->outputs), rows_for(d, input->outputs)}, false};
    for (Side side = OLD; side <= NEW; side++)
        TRY(!input->difference.rows[side] ||
            rows_append(out->sides[side], input->difference.rows[side], d->job->error));
    return true;
}

static bool revisit_these(Delta *d, Revisit *revisit, Rel *rows) {
    Rows *more = collect(d, revisit->input, rel_without(d, revisit->input, rows, revisit->sides[NEW]));
    return more && rows_append(revisit->sides[OLD], more, d->job->error) &&
           rows_append(revisit->sides[NEW], more, d->job->error);
}

static bool revisit_add(Delta *d, Revisit *revisit, DeltaNode *other, Pairs pairs, bool membership) {
    TRY(node_settle(d, other));
    if (!is_changed(other) || revisit->everything) return true;
    Probe probe = probe_of(d, other, other->difference.rows, pairs, true);
    revisit->everything = !pairs.count;
    if (membership) TRY(probe_has_null(d, &probe, &revisit->everything));
    if (revisit->everything) return true;
    if (membership) probe_add_null(d, &probe);
    return revisit_these(d, revisit, rows_matching(d, revisit->input, NEW, &probe));
}

// A threshold that is or was NULL, or that cannot be computed, bears on every row.
static bool revisit_around(Delta *d, Revisit *revisit, DeltaNode *node) {
    bool changed = false;
    FOR_EACH (leaf, node->leaves) {
        TRY(node_settle(d, leaf->node));
        changed |= is_changed(leaf->node);
    }
    if (!changed || d->dry_run) return true;
    Value ends[2];
    bool known = threshold_at(d, node, OLD, &ends[OLD]) && threshold_at(d, node, NEW, &ends[NEW]);
    if (!known || ends[OLD].null || ends[NEW].null) {
        revisit->everything = true;
        return !d->exhausted && job_check(d->job);
    }
    bool between = expr_is_ordering(node->rel->condition);
    return revisit_these(d, revisit, arranged_around(d, revisit->input, node->ordering, ends, between));
}

static bool differ_revisiting(Delta *d, DeltaNode *node) {
    Revisit revisit;
    bool join = node->kind == DELTA_LEFT_JOIN;
    TRY(revisit_start(d, node->inputs.items[0], &revisit));
    if (join) TRY(revisit_add(d, &revisit, node->inputs.items[1], node->pairs, false));
    if (node->threshold)
        TRY(revisit_around(d, &revisit, node));
    else
        FOR_EACH (leaf, node->leaves) TRY(revisit_add(d, &revisit, leaf->node, leaf->pairs, leaf->membership));

    // A dry run wants the indexes for the case that only the input changed, too.
    revisit.everything &= !d->dry_run;
    for (Side side = OLD; side <= NEW; side++)
        if (revisit.everything || has_rows(d, revisit.sides[side]))
            TRY(node->difference.rels[side] = revisit.everything ? rows_computed(d, node, side, NULL)
                                              : join             ? left_join_rows(d, node, side, 0, revisit.sides[side])
                                                                 : map_rows(d, node, side, revisit.sides[side]));
    return true;
}

static bool differ_inner_join(Delta *d, DeltaNode *node) {
    FOR_EACH (input, node->inputs) TRY(node_settle(d, *input));
    return inner_join_differ(d, node);
}

static bool differ_limit(Delta *d, DeltaNode *node) {
    TRY(node_settle(d, node->inputs.items[0]));
    for (Side side = OLD; side <= NEW && is_changed(node->inputs.items[0]); side++)
        TRY(node->difference.rels[side] = rows_computed(d, node, side, NULL));
    return true;
}

static bool differ_union(Delta *d, DeltaNode *node) {
    FOR_EACH (input, node->inputs) TRY(differ(d, *input));
    for (Side side = OLD; side <= NEW; side++) {
        Rels arms = {0};
        for (int i = 0; i < node->inputs.count; i++) {
            Rel *arm = node->inputs.items[i]->difference.rels[side];
            if (arm) PUSH(d->arena, arms, node_apply_arm(d, node, i, arm));
        }
        node->difference.rels[side] = node_combine(d, node, arms);
    }
    return true;
}

static bool differ_groups(Delta *d, DeltaNode *node) {
    DeltaNode *input = node->inputs.items[0];
    TRY(node->kept ? differ(d, input) : node_settle(d, input));
    if (!is_changed(input)) return true;
    if (node->kept && node->kind == DELTA_WINDOW)
        return top_n_update(d, node, input->difference.rels, node->difference.rels);
    if (node->kept) {
        Rows *sides[] = {rows_for(d, node->outputs), rows_for(d, node->outputs)};
        TRY(totals_update(d, node, input->difference.rels, sides));
        take_rows(d, node, sides);
        return true;
    }
    Probe probe = probe_of_groups(d, node, input->difference.rows);
    for (Side side = OLD; side <= NEW; side++) TRY(node->difference.rels[side] = group_rows(d, node, side, &probe));
    return true;
}

static bool differ(Delta *d, DeltaNode *node) {
    if (node->difference.known) return true;
    node->difference.known = true;
    switch (node->kind) {
    case DELTA_FIXED: return true;
    case DELTA_SCAN: return differ_scan(d, node);
    case DELTA_INNER_JOIN: return differ_inner_join(d, node);
    case DELTA_LEFT_JOIN: return differ_revisiting(d, node);
    case DELTA_LIMIT: return differ_limit(d, node);
    case DELTA_UNION: return differ_union(d, node);
    case DELTA_GROUP:
    case DELTA_WINDOW: return differ_groups(d, node);
    case DELTA_MAP: break;
    }
    if (node->leaves.count) return differ_revisiting(d, node);
    DeltaNode *input = node->inputs.items[0];
    TRY(differ(d, input));
    for (Side side = OLD; side <= NEW; side++)
        if (input->difference.rels[side])
            node->difference.rels[side] = node_apply(d, node, input->difference.rels[side], NULL);
    return true;
}

Rows *delta_whole(Delta *d) {
    d->seeding = true;
    return collect(d, d->root, rows_at(d, d->root, NEW, NULL));
}

Rows *delta_whole_before(Delta *d) {
    assert(!d->owner);
    return collect(d, d->root, rows_at(d, d->root, OLD, NULL));
}

bool delta_sides(Delta *d, Rows *sides[2]) {
    TRY(node_settle(d, d->root) && arrangements_update(d));
    for (Side side = OLD; side <= NEW; side++)
        sides[side] = d->root->difference.rows[side] ? d->root->difference.rows[side] : rows_for(d, d->root->outputs);
    return true;
}

Rows *delta_changes(Delta *d) {
    DeltaNode *root = d->root;
    Outputs outputs = {root->outputs.items, root->outputs.count, 0};
    for (int i = 0; i < 2; i++) PUSH(d->arena, outputs, (Output){.type = type_of(TYPE_BOOLEAN)});
    Rows *merged = rows_for(d, outputs), *unused[2], *inserts = rows_for(d, outputs);
    TRY(d->span.initial ? (root->difference.rels[NEW] = rows_at(d, root, NEW, NULL)) != NULL : differ(d, root));
    TRY(!is_changed(root) || pair_up(d, root, rel_sided(d, root->outputs, root->difference.rels), unused, merged));
    if (d->span.mode != APPEND_ONLY) return merged;
    // The new side was worked out as if the tables had only been added to. Of that, only rows that are new are shown.
    SCOPED_CURSOR(cursor, merged);
    Value *row = NEW_ARRAY(d->arena, Value, outputs.count);
    Step step;
    while ((step = row_cursor_next(&cursor, row, d->job->error)) == STEP_ROW)
        if (row[outputs.count - 2].n && !row[outputs.count - 1].n) TRY(rows_add(inserts, row, d->job->error));
    return step == STEP_END ? inserts : NULL;
}

bool delta_add_indexes(Delta *d) {
    d->dry_run = true;
    return differ(d, d->root);
}
