// How each node changes. For every node, its old rows less those that went equal its new rows less those that came.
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

// Drops each row that went and came back the same. The others go to the rows of their side, which take as many of these
// as they have fields for: the node's outputs, the weight, and whether it is half of an update.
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

static bool consolidate(Delta *d, const DeltaNode *node, Rel *change, Rows *const sides[2]) {
    if (d->dry_run) return true;
    int width = node->outputs.count;
    Pairing p = {sides, (Fields){sides[OLD]->fields.items, width}, .old = NEW_ARRAY(d->arena, Value, width + 2),
                 .error = d->job->error};
    Value *row = NEW_ARRAY(d->arena, Value, width + 2);
    Exprs order = EXPRS(d->arena, node_identity(d, node), weight_column(d));
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel_sorted(d, project_outputs(d, change, node->weighted), order));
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

static bool differ(Delta *d, DeltaNode *node);

static bool is_noisy(const DeltaNode *node) {
    return node->noisy && !node->change.only_adds;
}

bool node_settle(Delta *d, DeltaNode *node) {
    TRY(differ(d, node));
    if (node->change.rows || !node->change.rel) return true;
    if (!is_noisy(node)) return change_take_rows(d, node, collect(d, node->weighted, node->change.rel));
    Rows *rows = rows_for(d, node->weighted);
    return consolidate(d, node, node->change.rel, (Rows *[]){rows, rows}) && change_take_rows(d, node, rows);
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

static bool differ_wholly(Delta *d, DeltaNode *node) {
    for (Side side = OLD; side <= NEW; side++) TRY(change_add_side(d, node, side, rows_computed(d, node, side, NULL)));
    return true;
}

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

static bool differ_revisiting(Delta *d, DeltaNode *node) {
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
        TRY(differ(d, node->inputs.items[i]));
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
    TRY(node->kept ? differ(d, input) : node_settle(d, input));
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

static bool differ(Delta *d, DeltaNode *node) {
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
    TRY(differ(d, root));
    if (root->change.rel)
        TRY(is_noisy(root) ? consolidate(d, root, root->change.rel, sides) : split_by_side(d, root, sides));
    d->budget = 0; // what is left is less than a rebuild
    return arrangements_update(d);
}

Rows *delta_changes(Delta *d) {
    DeltaNode *root = d->root;
    Outputs marked = with_weight(d, root->outputs);
    Expr *updated = expr_column(d->arena, (Output){d->plan->column_count++, type_of(TYPE_BOOLEAN)});
    PUSH(d->arena, marked, (Output){updated->column, updated->type});
    Rows *rows = rows_for(d, marked);
    TRY(d->span.initial ? change_add_side(d, root, NEW, rows_at(d, root, NEW, NULL)) : differ(d, root));
    TRY(!root->change.rel || consolidate(d, root, root->change.rel, (Rows *[]){rows, rows}));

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
    return differ(d, d->root);
}
