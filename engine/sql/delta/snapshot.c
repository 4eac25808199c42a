// A node's rows at one moment. A probe is carried down to the tables, where indexes answer it.
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "store/storage.h"

enum { WORTH_A_SCAN = 1000 * COST_OF_SEEK };

// How many rows a relation of keys is made from.
static int64_t rows_beneath(const Rel *rel) {
    int64_t rows = rel->source ? rel->source->rows->count : 0;
    FOR_EACH (input, rel->inputs) rows += rows_beneath(*input);
    return rows;
}

// Many keys are cheaper to pick from a scan than to look up.
static Rel *scan_at(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    const Catalog *catalog = &d->job->catalog;
    const Table *table = node->rel->table;
    Rel *rel = rel_copy(d, node->rel);
    rel->range = span_range(catalog, d->span, table->id);
    if (side == OLD) rel->range.to = rel->range.from;
    if (side == NEW && d->span.mode == APPEND_ONLY) rel->range.to.last_undo = rel->range.from.last_undo;

    Lookup *lookup = NEW(d->arena, Lookup);
    Probe own = {probe ? probe->keys : NULL};
    for (int i = 0; probe && i < probe->columns.count; i++) {
        if (!reaches_table(d, node, probe->columns.items[i])) continue;
        PUSH(d->arena, lookup->columns, rel_column_index(node->rel, probe->columns.items[i]->column));
        PUSH(d->arena, own.columns, probe->columns.items[i]);
        PUSH(d->arena, own.values, probe->values.items[i]);
    }
    double scanning = (double)rel->range.latest.row_count * COST_OF_SCAN;
    if (!own.columns.count) return delta_spend(d, (int64_t)scanning) ? rel : NULL;
    bool ranked = probe->best && own.values.count == probe->values.count && reaches_table(d, node, probe->best);
    double seeking = (double)rows_beneath(own.keys) * (ranked ? 1 : rows_per_key(d, node, own.columns)) * COST_OF_SEEK;
    bool scans = !ranked && seeking > MAX(scanning, WORTH_A_SCAN) && marks_agree(rel->range.to, rel->range.latest);
    TRY(delta_spend(d, (int64_t)MIN(scans ? scanning : seeking, scanning * COST_OF_SEEK)));
    if (scans) return rel_matching(d, rel, &own);

    Rel *keys = distinct_keys(d, own.keys, own.values);
    rel = rel_copy(d, rel); // a relation is made after all that it reads
    Indexes indexed = {lookup->columns.items, lookup->columns.count, 0};
    if (ranked) PUSH(d->arena, indexed, lookup->best = rel_column_index(node->rel, probe->best->column));
    // The dry run does not foresee that a group's extremes will run out, since in many tables they never do.
    if (d->dry_run || (d->owner && !table_has_index(catalog, table, lookup->columns)))
        table_add_index(catalog, table, indexed);
    lookup->ranked = ranked && table_has_index(catalog, table, indexed);
    lookup->descending = probe->descending;
    PUSH(d->arena, rel->inputs, keys);
    rel->lookup = lookup;
    return rel;
}

// `outer` is as leaf_probe() takes it.
static Rel *with_leaves(Delta *d, DeltaNode *node, Side side, Rel *rel, Rel *outer) {
    if (!node->leaves.count) return rel;
    Rel **replacements = NEW_ARRAY(d->arena, Rel *, node->leaves.count);
    for (int i = 0; i < node->leaves.count; i++) {
        const Leaf *leaf = &node->leaves.items[i];
        Probe probe;
        TRY(leaf_probe(d, leaf, outer, &probe));
        TRY(replacements[i] = leaf_rows(d, leaf, rows_at(d, leaf->node, side, &probe)));
    }
    return leaves_replace(d, node, rel, replacements);
}

// The rows that a probe finds, set aside to be the keys of another.
static Rel *found_rows(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    return source_of_rows(d, node->outputs, collect(d, node->outputs, rows_at(d, node, side, probe)));
}

static Rel *map_at(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    bool narrows_leaves = node->leaves.count && probe->columns.count;
    Rel *input = (narrows_leaves ? found_rows : rows_at)(d, node->inputs.items[0], side, probe);
    TRY(input);
    if (narrows_leaves && !has_rows(d, input->source->rows))
        return source_of_rows(d, node->outputs, rows_for(d, node->outputs));
    return with_leaves(d, node, side, node_apply(d, node, input, NULL), narrows_leaves ? input : NULL);
}

bool threshold_at(Delta *d, DeltaNode *node, Side side, Value *out) {
    Rel *rel = rel_project(d->plan, rel_new(d->plan, REL_ONE_ROW, NULL), EXPRS(d->arena, node->threshold));
    TRY(rel = with_leaves(d, node, side, rel, NULL));
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    TRY(cursor_next(cursor, out));
    *out = value_copy(d->arena, node->threshold->type, *out);
    return true;
}

// Starts from some rows of one input. If that is the right, it gives only those that have a partner.
static Rel *left_join_from(Delta *d, DeltaNode *node, Side side, int from, Rel *rows) {
    TRY(rows);
    Probe probe = probe_of(d, rows, node->pairs, from);
    Rel *partners = rows_at(d, node->inputs.items[!from], side, &probe);
    TRY(partners);
    Rel *rel = node_apply(d, node, rows, partners);
    if (from) rel->join = JOIN_INNER;
    return rel;
}

static Rel *left_join_at(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    Probe parts[] = {probe_for(d, node, 0, probe), probe_for(d, node, 1, probe)};
    bool unmatched = false;
    int from = parts[1].columns.count && !parts[0].columns.count;
    // Keys of the right side lead to no row that lacks a partner.
    if (from) TRY(probe_has_null(d, &parts[1], &unmatched));
    if (parts[from].columns.count && !unmatched)
        return left_join_from(d, node, side, from, found_rows(d, node->inputs.items[from], side, &parts[from]));
    Rel *left = rows_at(d, node->inputs.items[0], side, NULL),
        *right = left ? rows_at(d, node->inputs.items[1], side, NULL) : NULL;
    return right ? node_apply(d, node, left, right) : NULL;
}

// The probe is on the input's keys, so that each group is there whole or not at all.
Rel *group_rows(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    Probe narrowed = *probe;
    if (node->top && probe->columns.count == node->top->details->partition) {
        narrowed.best = node->top->args.items[node->top->details->partition];
        narrowed.descending = node->top->details->directions.items[0].descending;
    }
    Rel *input = rel_matching(d, rows_at(d, node->inputs.items[0], side, &narrowed), probe);
    return input ? node_apply(d, node, input, NULL) : NULL;
}

static Rel *fixed_rows(Delta *d, DeltaNode *node) {
    if (!node->whole) {
        Rel *rel = project_outputs(d, rel_copy(d, node->rel), node->outputs);
        rel->outputs.items[rel->outputs.count - 1].expr = node->identity;
        TRY(node->whole = collect(d, node->outputs, rel));
    }
    return source_of_rows(d, node->outputs, node->whole);
}

static Rel *seeded_rows(Delta *d, DeltaNode *node) {
    if (!node->whole) node->whole = (node->kind == DELTA_GROUP ? totals_start : top_n_start)(d, node);
    return source_of_rows(d, node->outputs, node->whole);
}

static Rel *union_at(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    Rels arms = {0};
    for (int i = 0; i < node->inputs.count; i++) {
        Probe part = probe_for(d, node, i, probe);
        Rel *arm = rows_at(d, node->inputs.items[i], side, &part);
        TRY(arm);
        PUSH(d->arena, arms, node_apply_arm(d, node, i, arm));
    }
    return rel_combined(d, node->outputs, arms);
}

// Both arms of a FULL JOIN read its inputs, so the first in a chain would be worked out twice for each that follows.
// A union that is asked for so often is worked out once, in full.
static Rel *shared_union_at(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    enum { MOST_PROBES = 16 };
    node->asked[side] += probe && probe->columns.count ? 1 : MOST_PROBES;
    if (!node->rel->rereads || node->asked[side] <= MOST_PROBES) return union_at(d, node, side, probe);
    if (!node->moments[side]) TRY(node->moments[side] = collect(d, node->outputs, union_at(d, node, side, NULL)));
    return source_of_rows(d, node->outputs, node->moments[side]);
}

static Rel *limit_at(Delta *d, DeltaNode *node, Side side) {
    DeltaNode *input = node->inputs.items[0];
    if (d->seeding && !node->moments[NEW]) {
        Rel *all = rows_at(d, input, NEW, NULL);
        TRY(all);
        Rel *first = rel_passing(d->plan, REL_SORT, all);
        first->order = node->rel->order;
        first->limit = arrangement_reach(node->ordering);
        TRY((node->moments[NEW] = collect(d, input->outputs, first)) &&
            arrangement_start(d, input, node->ordering, node->moments[NEW]));
    }
    Rel *rows = d->seeding ? source_of_rows(d, input->outputs, node->moments[NEW])
                           : arranged_first(d, input, node->ordering, side);
    return rows ? node_apply(d, node, rows, NULL) : NULL;
}

Rel *rows_computed(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    TRY(plan_check(d->plan));
    if (node->kind == DELTA_FIXED) return fixed_rows(d, node);
    if (node->kind == DELTA_SCAN) return scan_at(d, node, side, probe);
    if (node->kind == DELTA_INNER_JOIN) return inner_join_at(d, node, side, probe);
    if (node->kind == DELTA_LEFT_JOIN) return left_join_at(d, node, side, probe);
    if (node->kind == DELTA_LIMIT) return limit_at(d, node, side);
    if (node->kind == DELTA_UNION) return shared_union_at(d, node, side, probe);
    if (node->kept && d->seeding) return seeded_rows(d, node);
    Probe part = probe_for(d, node, 0, probe);
    return (node->kind == DELTA_MAP ? map_at : group_rows)(d, node, side, &part);
}

static Rel *start_arrangements(Delta *d, DeltaNode *node) {
    FOR_EACH (arrangement, node->arrangements) {
        if ((*arrangement)->first) continue;
        TRY(node->arranged || (node->arranged = collect(d, node->outputs, rows_computed(d, node, NEW, NULL))));
        TRY(arrangement_start(d, node, *arrangement, node->arranged));
    }
    return node->arranged ? source_of_rows(d, node->outputs, node->arranged) : rows_computed(d, node, NEW, NULL);
}

Rel *rows_at(Delta *d, DeltaNode *node, Side side, const Probe *probe) {
    if (d->seeding)
        return node->arranged ? source_of_rows(d, node->outputs, node->arranged) : start_arrangements(d, node);
    const Arrangement *arrangement = arrangement_for(node, probe);
    return arrangement ? arranged_rows(d, node, arrangement, side, probe) : rows_computed(d, node, side, probe);
}
