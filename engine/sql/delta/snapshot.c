// A shape's rows at one moment. A probe is carried down to the tables, where indexes answer it.
#include "sql/delta/shape.h"
#include "store/cell.h"

// The column of an input that `column` of the shape is, or NULL if it is computed.
static Expr *origin_of(Delta *d, const Shape *shape, int input, Expr *column) {
    const Rel *rel = shape->rel;
    for (int i = 0; column->kind == EXPR_COLUMN && i < rel->outputs.count; i++) {
        if (rel->outputs.items[i].id != column->column) continue;
        if (shape->kind == SHAPE_UNION) return rel_column(d->plan, rel->inputs.items[input], i);
        Expr *origin = rel->outputs.items[i].expr ? rel->outputs.items[i].expr : column;
        TRY(origin->kind == EXPR_COLUMN && rel_has_column(rel->inputs.items[input], origin->column));
        if (shape->kind != SHAPE_GROUP && shape->kind != SHAPE_WINDOW) return origin;
        FOR_EACH (key, shape->keys)
            if ((*key)->column == origin->column) return origin;
    }
    return NULL;
}

static bool reaches_table(Delta *d, const Shape *shape, Expr *column) {
    if (shape->kind == SHAPE_SCAN) return column->kind == EXPR_COLUMN && !*cell_collation(column->type);
    for (int i = 0; i < shape->inputs.count; i++) {
        Expr *origin = origin_of(d, shape, i, column);
        if (origin && reaches_table(d, shape->inputs.items[i], origin)) return true;
    }
    return false;
}

// The part of a probe that an input can answer from a table; it has no columns if there is none.
static Probe probe_for(Delta *d, const Shape *shape, int input, const Probe *probe) {
    Probe part = {0};
    for (int i = 0; probe && i < probe->columns.count; i++) {
        Expr *origin = origin_of(d, shape, input, probe->columns.items[i]);
        if (!origin || !reaches_table(d, shape->inputs.items[input], origin)) continue;
        part.keys = probe->keys;
        PUSH(d->arena, part.columns, origin);
        PUSH(d->arena, part.values, probe->values.items[i]);
    }
    bool keeps_rows = shape->kind == SHAPE_UNION || (shape->kind == SHAPE_MAP && shape->rel->kind == REL_PROJECT);
    if (probe && probe->best && keeps_rows && part.columns.count == probe->columns.count) {
        part.best = origin_of(d, shape, input, probe->best);
        part.descending = probe->descending;
    }
    return part;
}

static Rel *distinct_keys(Delta *d, Rel *keys, Exprs values) {
    Rel *rel = rel_passing(d->plan, REL_DISTINCT, rel_project(d->plan, keys, values));
    rel->fenced = true;
    return rel;
}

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
    rel->fenced = true;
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
    rows->fenced = true;
    return rows;
}

static Rel *map_at(Delta *d, Shape *shape, Side side, Rel *input, Rows *rows) {
    Rel **replacements = NEW_ARRAY(d->arena, Rel *, shape->leaves.count);
    TRY(input);
    for (int i = 0; i < shape->leaves.count; i++)
        TRY(replacements[i] = leaf_at(d, shape, &shape->leaves.items[i], side, rows));
    Rel *rel = shape_apply(d, shape, input, NULL);
    if (!shape->leaves.count) return rel;
    leaves_replace(d, shape, rel, replacements);
    return rel_copy(d, rel);
}

Rel *map_rows(Delta *d, Shape *shape, Side side, Rows *input) {
    return input ? map_at(d, shape, side, stream_of(d, shape->inputs.items[0], input), input) : NULL;
}

// Whether the shape is a table as it is now, but for filters and projections, with an index for the probe. SQLite can
// then look each row's partners up as it goes.
static bool is_indexed(Delta *d, const Shape *shape, Side side, Probe probe) {
    for (; shape->kind == SHAPE_MAP && probe.columns.count; shape = shape->inputs.items[0]) {
        TRY(!shape->leaves.count && !shape->rel->fenced &&
            (shape->rel->kind == REL_PROJECT || shape->rel->kind == REL_FILTER));
        probe = probe_for(d, shape, 0, &probe);
    }
    TRY(shape->kind == SHAPE_SCAN && probe.columns.count && !d->rehearsing);
    Indexes columns = {0};
    FOR_EACH (column, probe.columns) {
        TRY(reaches_table(d, shape, *column));
        PUSH(d->arena, columns, rel_column_index(shape->rel, (*column)->column));
    }
    ChangeRange range = scan_at(d, shape, side, NULL)->range;
    return marks_agree(range.to, range.latest) && table_has_index(&d->job->catalog, shape->rel->table, columns);
}

Rel *join_rows(Delta *d, Shape *shape, Side side, int from, Rows *rows, Rows *except) {
    Shape *own = shape->inputs.items[from], *other = shape->inputs.items[!from];
    TRY(rows);
    Probe probe = probe_of(d, own, (Rows *[2]){rows}, shape->pairs, from);
    bool indexed = is_indexed(d, other, side, probe);
    Rel *partners = rel_without(d, other, rows_at(d, other, side, indexed ? NULL : &probe), except);
    TRY(partners);
    Rel *rel = shape_apply(d, shape, (indexed ? stream_of : source_of_rows)(d, own, rows), partners);
    if (from) rel->join = JOIN_INNER;
    rel->left_first = indexed;
    return rel;
}

static Rel *join_at(Delta *d, Shape *shape, Side side, const Probe *probe) {
    Probe parts[] = {probe_for(d, shape, 0, probe), probe_for(d, shape, 1, probe)};
    bool outer = shape->rel->join == JOIN_LEFT, unmatched = false;
    int from = parts[1].columns.count > (outer && parts[0].columns.count ? INT32_MAX : parts[0].columns.count);
    // Keys of the right side lead to no row that lacks a partner.
    if (from && outer) TRY(probe_has_null(d, &parts[1], &unmatched));
    if (parts[from].columns.count && !unmatched) {
        Shape *driver = shape->inputs.items[from];
        return join_rows(d, shape, side, from, collect(d, driver, rows_at(d, driver, side, &parts[from])), NULL);
    }
    Rel *left = rows_at(d, shape->inputs.items[0], side, NULL),
        *right = left ? rows_at(d, shape->inputs.items[1], side, NULL) : NULL;
    if (right) right->fenced |= shape->inputs.items[1]->rel->fenced;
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
        rel->fenced = true;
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

Rel *rows_at(Delta *d, Shape *shape, Side side, const Probe *probe) {
    TRY(plan_check(d->plan));
    if (shape->kind == SHAPE_FIXED) return fixed_rows(d, shape);
    if (shape->kind == SHAPE_SCAN) return scan_at(d, shape, side, probe);
    if (shape->kind == SHAPE_JOIN) return join_at(d, shape, side, probe);
    if (shape->kind == SHAPE_UNION) return shared_union_at(d, shape, side, probe);
    if (shape->kept && d->seeding) return seeded_rows(d, shape);
    Probe part = probe_for(d, shape, 0, probe);
    if (shape->kind != SHAPE_MAP) return group_rows(d, shape, side, &part);
    Shape *beneath = shape->inputs.items[0];
    Rel *input = rows_at(d, beneath, side, &part);
    return shape->leaves.count && part.columns.count ? map_rows(d, shape, side, collect(d, beneath, input))
                                                     : map_at(d, shape, side, input, NULL);
}
