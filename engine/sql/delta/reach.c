// Follows a column of a shape down to the table that it comes from, to see whether an index can find its rows.
#include "sql/delta/shape.h"
#include "store/statistics.h"

// The column of an input that `column` of the shape is, or NULL if it is computed.
static Expr *origin_of(Delta *d, const Shape *shape, int input, Expr *column) {
    const Rel *rel = shape->rel;
    int i = column->kind == EXPR_COLUMN && shape->kind != SHAPE_LIMIT ? rel_column_index(rel, column->column) : -1;
    if (i < 0) return NULL;
    if (shape->kind == SHAPE_UNION) return rel_column(d->plan, rel->inputs.items[input], i);
    Expr *origin = rel->outputs.items[i].expr ? rel->outputs.items[i].expr : column;
    if (origin->kind != EXPR_COLUMN || !rel_has_column(rel->inputs.items[input], origin->column)) return NULL;
    return (shape->kind != SHAPE_GROUP && shape->kind != SHAPE_WINDOW) || exprs_contain(shape->keys, origin) ? origin
                                                                                                             : NULL;
}

bool reaches_table(Delta *d, const Shape *shape, Expr *column) {
    if (shape->kind == SHAPE_SCAN) return column->kind == EXPR_COLUMN && !type_is_indexed_as_spelt(column->type);
    for (int i = 0; i < shape->inputs.count; i++) {
        Expr *origin = origin_of(d, shape, i, column);
        if (origin && reaches_table(d, shape->inputs.items[i], origin)) return true;
    }
    return false;
}

Probe probe_for(Delta *d, const Shape *shape, int input, const Probe *probe) {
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

double rows_per_key(Delta *d, const Shape *shape, Exprs columns) {
    const double passing = 0.3; // of the rows, through a filter
    const Catalog *catalog = &d->job->catalog;
    if (shape->kind == SHAPE_MAP) {
        Exprs beneath = probe_for(d, shape, 0, &(Probe){.columns = columns, .values = columns}).columns;
        return rows_per_key(d, shape->inputs.items[0], beneath) * (shape->rel->condition ? passing : 1);
    }
    if (shape->kind != SHAPE_SCAN || !columns.count) return 1;
    const ColumnStatistics *statistics = statistics_read(catalog, shape->rel->table, d->arena, false);
    double rows = (double)mark_at(catalog, shape->rel->table->id, LATEST).row_count;
    FOR_EACH (column, columns)
        if (reaches_table(d, shape, *column))
            rows /= MAX(statistics[rel_column_index(shape->rel, (*column)->column)].distinct, 1);
    return MAX(rows, 1);
}

Exprs pairs_side(Delta *d, Pairs pairs, bool far) {
    Exprs exprs = {0};
    FOR_EACH (pair, pairs) PUSH(d->arena, exprs, far ? pair->far : pair->near);
    return exprs;
}

void shape_expect(Delta *d, Shape *shape, Exprs keys, bool whole) {
    const Shape *source = shape;
    while (source->kind == SHAPE_MAP) source = source->inputs.items[0];
    if (!d->keeper || source->kind == SHAPE_FIXED || source->kind == SHAPE_LIMIT) return;
    int reached = 0;
    FOR_EACH (key, keys) reached += reaches_table(d, shape, *key);
    // An index would find a group's rows, and they may be many.
    bool summarised = source->kind == SHAPE_GROUP;
    if (summarised || reached < (whole ? keys.count : MIN(keys.count, 1))) arrangement_add(d, shape, keys);
}
