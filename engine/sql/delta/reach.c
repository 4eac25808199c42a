// Follows a column of a node down to the table that it comes from, to see whether an index can find its rows.
#include "sql/delta/node.h"

#include <math.h>

// The column of an input that `column` of the node is, or NULL if it is computed.
static Expr *origin_of(Delta *d, const DeltaNode *node, int input, Expr *column) {
    const Rel *rel = node->rel;
    int i = column->kind == EXPR_COLUMN && node->kind != DELTA_LIMIT ? rel_column_index(rel, column->column) : -1;
    if (i < 0) return NULL;
    if (node->kind == DELTA_UNION) return rel_column(d->plan, rel->inputs.items[input], i);
    Expr *origin = rel->outputs.items[i].expr ? rel->outputs.items[i].expr : column;
    if (origin->kind != EXPR_COLUMN || !rel_has_column(rel->inputs.items[input], origin->column)) return NULL;
    return (node->kind != DELTA_GROUP && node->kind != DELTA_WINDOW) || exprs_contain(node->keys, origin) ? origin
                                                                                                          : NULL;
}

bool reaches_table(Delta *d, const DeltaNode *node, Expr *column) {
    if (node->kind == DELTA_SCAN) return column->kind == EXPR_COLUMN && !type_is_indexed_as_spelt(column->type);
    for (int i = 0; i < node->inputs.count; i++) {
        Expr *origin = origin_of(d, node, i, column);
        if (origin && reaches_table(d, node->inputs.items[i], origin)) return true;
    }
    return false;
}

Probe probe_for(Delta *d, const DeltaNode *node, int input, const Probe *probe) {
    Probe part = {0};
    for (int i = 0; probe && i < probe->columns.count; i++) {
        Expr *origin = origin_of(d, node, input, probe->columns.items[i]);
        if (!origin || !reaches_table(d, node->inputs.items[input], origin)) continue;
        part.keys = probe->keys;
        PUSH(d->arena, part.columns, origin);
        PUSH(d->arena, part.values, probe->values.items[i]);
    }
    bool keeps_rows = node->kind == DELTA_UNION || (node->kind == DELTA_MAP && node->rel->kind == REL_PROJECT);
    if (probe && probe->best && keeps_rows && part.columns.count == probe->columns.count) {
        part.best = origin_of(d, node, input, probe->best);
        part.descending = probe->descending;
    }
    return part;
}

// The same columns of a map's input, as far as they reach a table.
static Exprs columns_beneath(Delta *d, const DeltaNode *node, Exprs columns) {
    return probe_for(d, node, 0, &(Probe){.columns = columns, .values = columns}).columns;
}

static double rows_in_table(Delta *d, const DeltaNode *scan) {
    return (double)mark_at(&d->job->catalog, scan->rel->table->id, LATEST).row_count;
}

double distinct_keys_in(Delta *d, DeltaNode *node, Exprs columns) {
    const double usual = 100; // values in a column
    if (node->kind == DELTA_MAP) return distinct_keys_in(d, node->inputs.items[0], columns_beneath(d, node, columns));
    if (node->kind != DELTA_SCAN || !columns.count) return pow(usual, columns.count);
    if (!node->statistics) node->statistics = statistics_read(&d->job->catalog, node->rel->table, d->arena);
    double keys = 1;
    FOR_EACH (column, columns)
        if (reaches_table(d, node, *column))
            keys *= MAX(node->statistics[rel_column_index(node->rel, (*column)->column)].distinct, 1);
    return MAX(MIN(keys, rows_in_table(d, node)), 1);
}

double rows_per_key(Delta *d, DeltaNode *node, Exprs columns) {
    const double passing = 0.3; // of the rows, through a filter
    if (node->kind == DELTA_MAP)
        return rows_per_key(d, node->inputs.items[0], columns_beneath(d, node, columns)) *
               (node->rel->condition ? passing : 1);
    if (node->kind != DELTA_SCAN || !columns.count) return 1;
    return MAX(rows_in_table(d, node) / distinct_keys_in(d, node, columns), 1);
}

int64_t largest_table(Delta *d) {
    int64_t largest = 0;
    FOR_EACH (id, d->plan->tables) largest = MAX(largest, mark_at(&d->job->catalog, *id, LATEST).row_count);
    return largest;
}

Exprs pairs_side(Delta *d, Pairs pairs, bool far) {
    Exprs exprs = {0};
    FOR_EACH (pair, pairs) PUSH(d->arena, exprs, far ? pair->far : pair->near);
    return exprs;
}

void node_expect(Delta *d, DeltaNode *node, Exprs keys, bool whole) {
    const DeltaNode *source = node;
    while (source->kind == DELTA_MAP) source = source->inputs.items[0];
    if (!d->owner || source->kind == DELTA_FIXED || source->kind == DELTA_LIMIT) return;
    int reached = 0;
    FOR_EACH (key, keys) reached += reaches_table(d, node, *key);
    // An index would find a group's rows, and they may be many.
    bool summarised = source->kind == DELTA_GROUP;
    if (summarised || reached < (whole ? keys.count : MIN(keys.count, 1))) arrangement_add(d, node, keys);
}
