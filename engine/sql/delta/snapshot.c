// A shape's rows at one moment. A probe is carried down to the tables, where indexes answer it.
#include "sql/delta/shape.h"
#include "sql/execute/cursor.h"
#include "store/storage.h"

// An index on a table that is small beside the query's others also holds the few narrow columns that are read, which
// halves the seeks of a join.
static Indexes covering(Delta *d, const Shape *shape, Indexes key) {
    enum { MOST_COLUMNS = 4, SMALLER = 4 };
    const Catalog *catalog = &d->job->catalog;
    const Table *table = shape->rel->table;
    int64_t largest = 0;
    FOR_EACH (id, d->plan->tables) largest = MAX(largest, mark_at(catalog, *id, LATEST).row_count);
    if (mark_at(catalog, table->id, LATEST).row_count * SMALLER >= largest) return key;
    Indexes wider = {key.items, key.count, 0};
    for (int i = 0; i < table->columns.count; i++) {
        bool wanted = delta_uses(d, shape->rel->outputs.items[i].id);
        FOR_EACH (index, key) wanted &= *index != i;
        if (wanted && type_holds_text(table->columns.items[i].type)) return key;
        if (wanted) PUSH(d->arena, wider, i);
    }
    return wider.count <= MOST_COLUMNS ? wider : key;
}

static Rel *scan_at(Delta *d, const Shape *shape, Side side, const Probe *probe) {
    const Catalog *catalog = &d->job->catalog;
    const Table *table = shape->rel->table;
    Lookup *lookup = NEW(d->arena, Lookup);
    Exprs values = {0};
    for (int i = 0; probe && i < probe->columns.count; i++) {
        if (!reaches_table(d, shape, probe->columns.items[i])) continue;
        PUSH(d->arena, lookup->columns, rel_column_index(shape->rel, probe->columns.items[i]->column));
        PUSH(d->arena, values, probe->values.items[i]);
    }
    Rel *keys = values.count ? distinct_keys(d, probe->keys, values) : NULL, *rel = rel_copy(d, shape->rel);
    rel->range = span_range(catalog, d->span, table->id);
    if (side == OLD) rel->range.to = rel->range.from;
    if (side == NEW && d->span.append_only) rel->range.to.last_undo = rel->range.from.last_undo;
    if (!keys) return rel;
    Indexes indexed = {lookup->columns.items, lookup->columns.count, 0};
    bool ranked = probe->best && values.count == probe->values.count && reaches_table(d, shape, probe->best);
    if (ranked) PUSH(d->arena, indexed, lookup->best = rel_column_index(shape->rel, probe->best->column));
    if (d->rehearsing) table_add_index(catalog, table, covering(d, shape, indexed));
    lookup->ranked = ranked && table_has_index(catalog, table, indexed);
    lookup->descending = probe->descending;
    PUSH(d->arena, rel->inputs, keys);
    rel->lookup = lookup;
    return rel;
}

Rel *rows_matching(Delta *d, Shape *shape, Side side, const Probe *probe) {
    Rel *rows = rows_at(d, shape, side, probe);
    if (!rows || !probe || !probe->columns.count) return rows;
    Rel *keys = distinct_keys(d, probe->keys, probe->values);
    Exprs conjuncts = {0};
    for (int i = 0; i < probe->columns.count; i++)
        PUSH(d->arena, conjuncts,
             CALL_OF(d->binder, "EQUAL_NULL", NOWHERE, probe->columns.items[i], rel_column(d->plan, keys, i)));
    return project_outputs(
        d, rel_join(d->plan, JOIN_INNER, rows, keys, expr_call(d->binder, "AND", NOWHERE, conjuncts)), shape->outputs);
}

static Rel *leaf_at(Delta *d, const Shape *shape, const Leaf *leaf, Side side, Rows *input) {
    Probe probe = input ? probe_of(d, shape->inputs.items[0], (Rows *[2]){input}, leaf->pairs, false) : (Probe){0};
    bool everything = false;
    if (input && leaf->membership) {
        TRY(probe_has_null(d, &probe, &everything)); // NULL IN (…) asks whether there is any row at all
        probe_add_null(d, &probe);
    }
    Rel *rows = rows_at(d, leaf->shape, side, everything ? NULL : &probe);
    TRY(rows);
    rows = project_outputs(d, rows, leaf->rel->outputs);
    Expr *position = shape_position(d, leaf->shape);
    if (leaf->in_order) PUSH(d->arena, rows->outputs, (Output){position->column, position->type, NULL});
    return rows;
}

static Rel *with_leaves(Delta *d, Shape *shape, Side side, Rel *rel, Rows *rows) {
    if (!shape->leaves.count) return rel;
    Rel **replacements = NEW_ARRAY(d->arena, Rel *, shape->leaves.count);
    for (int i = 0; i < shape->leaves.count; i++)
        TRY(replacements[i] = leaf_at(d, shape, &shape->leaves.items[i], side, rows));
    leaves_replace(d, shape, rel, replacements);
    return rel_copy(d, rel);
}

static Rel *map_at(Delta *d, Shape *shape, Side side, Rel *input, Rows *rows) {
    return input ? with_leaves(d, shape, side, shape_apply(d, shape, input, NULL), rows) : NULL;
}

Rel *map_rows(Delta *d, Shape *shape, Side side, Rows *input) {
    if (input && !has_rows(d, input)) return source_of_rows(d, shape, rows_for(d, shape->outputs));
    return input ? map_at(d, shape, side, source_of_rows(d, shape->inputs.items[0], input), input) : NULL;
}

bool threshold_at(Delta *d, Shape *shape, Side side, Value *out) {
    Rel *rel = rel_project(d->plan, rel_new(d->plan, REL_ONE_ROW, NULL), EXPRS(d->arena, shape->threshold));
    TRY(rel = with_leaves(d, shape, side, rel, NULL));
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    TRY(cursor_next(cursor, out));
    *out = value_copy(d->arena, shape->threshold->type, *out);
    return true;
}

// With rows of the right side, it gives only those that have a partner.
Rel *left_join_rows(Delta *d, Shape *shape, Side side, int from, Rows *rows) {
    Shape *own = shape->inputs.items[from], *other = shape->inputs.items[!from];
    TRY(rows);
    Probe probe = probe_of(d, own, (Rows *[2]){rows}, shape->pairs, from);
    Rel *partners = rows_at(d, other, side, &probe);
    TRY(partners);
    Rel *rel = shape_apply(d, shape, source_of_rows(d, own, rows), partners);
    if (from) rel->join = JOIN_INNER;
    return rel;
}

static Rel *left_join_at(Delta *d, Shape *shape, Side side, const Probe *probe) {
    Probe parts[] = {probe_for(d, shape, 0, probe), probe_for(d, shape, 1, probe)};
    bool unmatched = false;
    int from = parts[1].columns.count && !parts[0].columns.count;
    // Keys of the right side lead to no row that lacks a partner.
    if (from) TRY(probe_has_null(d, &parts[1], &unmatched));
    if (parts[from].columns.count && !unmatched) {
        Shape *driver = shape->inputs.items[from];
        return left_join_rows(d, shape, side, from, collect(d, driver, rows_at(d, driver, side, &parts[from])));
    }
    Rel *left = rows_at(d, shape->inputs.items[0], side, NULL),
        *right = left ? rows_at(d, shape->inputs.items[1], side, NULL) : NULL;
    return right ? shape_apply(d, shape, left, right) : NULL;
}

// The probe is on the input's keys, so that each group is there whole or not at all.
Rel *group_rows(Delta *d, Shape *shape, Side side, const Probe *probe) {
    Probe narrowed = *probe;
    if (shape->top && probe->columns.count == shape->top->details->partition) {
        narrowed.best = shape->top->args.items[shape->top->details->partition];
        narrowed.descending = shape->top->details->directions.items[0].descending;
    }
    Rel *input = rows_matching(d, shape->inputs.items[0], side, &narrowed);
    return input ? shape_apply(d, shape, input, NULL) : NULL;
}

static Rel *fixed_rows(Delta *d, Shape *shape) {
    if (!shape->whole) {
        Rel *rel = project_outputs(d, rel_copy(d, shape->rel), shape->outputs);
        rel->outputs.items[rel->outputs.count - 1].expr = shape->identity;
        TRY(shape->whole = collect(d, shape, rel));
    }
    return source_of_rows(d, shape, shape->whole);
}

static Rel *seeded_rows(Delta *d, Shape *shape) {
    if (!shape->whole) {
        bool group = shape->kind == SHAPE_GROUP;
        Rel *input = group ? rows_at(d, shape->inputs.items[0], NEW, NULL) : NULL;
        TRY(shape->whole = !group ? top_n_start(d, shape) : input ? totals_start(d, shape, input) : NULL);
    }
    return source_of_rows(d, shape, shape->whole);
}

static Rel *union_at(Delta *d, Shape *shape, Side side, const Probe *probe) {
    Rels arms = {0};
    for (int i = 0; i < shape->inputs.count; i++) {
        Probe part = probe_for(d, shape, i, probe);
        Rel *arm = rows_at(d, shape->inputs.items[i], side, &part);
        TRY(arm);
        PUSH(d->arena, arms, shape_apply_arm(d, shape, i, arm));
    }
    return shape_combine(d, shape, arms);
}

// Both arms of a FULL JOIN read its inputs, so the first in a chain would be worked out twice for each that follows.
// A union that is asked for so often is worked out once, in full.
static Rel *shared_union_at(Delta *d, Shape *shape, Side side, const Probe *probe) {
    enum { MOST_PROBES = 16 };
    shape->asked[side] += probe && probe->columns.count ? 1 : MOST_PROBES;
    if (!shape->rel->rereads || shape->asked[side] <= MOST_PROBES) return union_at(d, shape, side, probe);
    if (!shape->moments[side]) TRY(shape->moments[side] = collect(d, shape, union_at(d, shape, side, NULL)));
    return source_of_rows(d, shape, shape->moments[side]);
}

static Rel *limit_at(Delta *d, Shape *shape, Side side) {
    Shape *input = shape->inputs.items[0];
    if (d->seeding && !shape->moments[NEW]) {
        Rel *all = rows_at(d, input, NEW, NULL);
        TRY(all);
        Rel *first = rel_passing(d->plan, REL_SORT, all);
        first->order = shape->rel->order;
        first->limit = arrangement_reach(shape->ordering);
        TRY((shape->moments[NEW] = collect(d, input, first)) &&
            arrangement_start(d, input, shape->ordering, shape->moments[NEW]));
    }
    Rel *rows =
        d->seeding ? source_of_rows(d, input, shape->moments[NEW]) : arranged_first(d, input, shape->ordering, side);
    return rows ? shape_apply(d, shape, rows, NULL) : NULL;
}

Rel *rows_computed(Delta *d, Shape *shape, Side side, const Probe *probe) {
    TRY(plan_check(d->plan));
    if (shape->kind == SHAPE_FIXED) return fixed_rows(d, shape);
    if (shape->kind == SHAPE_SCAN) return scan_at(d, shape, side, probe);
    if (shape->kind == SHAPE_INNER_JOIN) return inner_join_at(d, shape, side, probe);
    if (shape->kind == SHAPE_LEFT_JOIN) return left_join_at(d, shape, side, probe);
    if (shape->kind == SHAPE_LIMIT) return limit_at(d, shape, side);
    if (shape->kind == SHAPE_UNION) return shared_union_at(d, shape, side, probe);
    if (shape->kept && d->seeding) return seeded_rows(d, shape);
    Probe part = probe_for(d, shape, 0, probe);
    if (shape->kind != SHAPE_MAP) return group_rows(d, shape, side, &part);
    Shape *beneath = shape->inputs.items[0];
    Rel *input = rows_at(d, beneath, side, &part);
    return shape->leaves.count && part.columns.count ? map_rows(d, shape, side, collect(d, beneath, input))
                                                     : map_at(d, shape, side, input, NULL);
}

static Rel *start_arrangements(Delta *d, Shape *shape) {
    FOR_EACH (arrangement, shape->arrangements) {
        if ((*arrangement)->first) continue;
        TRY(shape->arranged || (shape->arranged = collect(d, shape, rows_computed(d, shape, NEW, NULL))));
        TRY(arrangement_start(d, shape, *arrangement, shape->arranged));
    }
    return shape->arranged ? source_of_rows(d, shape, shape->arranged) : rows_computed(d, shape, NEW, NULL);
}

Rel *rows_at(Delta *d, Shape *shape, Side side, const Probe *probe) {
    if (d->seeding) return shape->arranged ? source_of_rows(d, shape, shape->arranged) : start_arrangements(d, shape);
    const Arrangement *arrangement = arrangement_for(shape, probe);
    return arrangement ? arranged_rows(d, shape, arrangement, side, probe) : rows_computed(d, shape, side, probe);
}
