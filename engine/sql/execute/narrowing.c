// Which operators a narrowing can pass, and what a scan makes of it.
#include "sql/execute/narrowing.h"

#include "sql/execute/access_path.h"
#include "sql/optimize/optimize.h"
#include "store/statistics.h"

// What a column of the operator is in one of its inputs, or NULL if that input's rows may not be dropped by it.
static Expr *column_beneath(const Operator *op, int input, Expr *column) {
    const Rel *rel = op->rel, *beneath = rel->inputs.items[input];
    int own = rel_column_index(rel, column->column);
    if (rel->kind == REL_UNION_ALL) return rel_column(&op->executor->plan, beneath, own);
    if (own >= 0) {
        Expr *origin = rel->outputs.items[own].expr;
        return origin && origin->kind == EXPR_COLUMN ? origin : NULL;
    }

    if (rel->kind != REL_JOIN) return column;
    bool inner = rel->join == JOIN_INNER;
    if (rel_provides(beneath, column->column)) return !input || (inner && !rel->first_match) ? column : NULL;
    // What holds for one side of an equality holds for the other.
    for (int i = 0; inner && rel->lookups.count == 1 && i < rel->lookups.items[0].keys.count; i++) {
        const JoinPair *pair = &rel->lookups.items[0].keys.items[i];
        Expr *near = input ? pair->right : pair->left, *far = input ? pair->left : pair->right;
        if (near->kind == EXPR_COLUMN && expr_equal(far, column)) return near;
    }
    return NULL;
}

// Whether its results for some rows are the same when others are left out.
static bool lets_through(const Operator *op) {
    const Rel *rel = op->rel;
    FOR_EACH (output, rel->outputs)
        if (output->expr && (output->expr->has & HAS_VOLATILE)) return false;
    if (rel->condition && (rel->condition->has & HAS_VOLATILE)) return false;
    // A scan may give some rows of other keys. Only the hashed aggregate knows to drop the partial groups of those.
    if (rel->kind == REL_AGGREGATE) return op->class == &AGGREGATE_OPERATOR;
    return rel->limit < 0 && !rel->offset &&
           ONE_OF(rel->kind, REL_PROJECT, REL_FILTER, REL_COMPUTE, REL_JOIN, REL_UNION_ALL, REL_SORT);
}

static Narrowing narrowing_like(Arena *arena, const Narrowing *whole) {
    Narrowing part = {.keys = chunk_new(arena, whole->keys.width, whole->keys.count)};
    part.keys.width = 0;
    return part;
}

static void narrowing_add(Arena *arena, Narrowing *part, Expr *column, Vector keys) {
    PUSH(arena, part->columns, column);
    part->keys.vectors[part->keys.width++] = keys;
}

void operator_narrow(Operator *op, Narrowing narrowing) {
    Arena *arena = &op->executor->arena;
    assert(!op->started);
    if (op->rel->table) PUSH(arena, op->narrowings, narrowing);
    for (int input = 0; input < op->inputs.count && lets_through(op); input++) {
        Narrowing part = narrowing_like(arena, &narrowing);
        for (int i = 0; i < narrowing.columns.count; i++) {
            Expr *column = column_beneath(op, input, narrowing.columns.items[i]);
            if (column) narrowing_add(arena, &part, column, narrowing.keys.vectors[i]);
        }
        if (!part.columns.count) continue;
        if (op->rel->kind == REL_AGGREGATE) PUSH(arena, op->narrowings, part);
        operator_narrow(op->inputs.items[input], part);
    }
}

KeyTable narrowing_key_table(Operator *op, const Narrowing *narrowing) {
    Fields fields = {0};
    FOR_EACH (column, narrowing->columns) PUSH(&op->executor->arena, fields, (Field){"", (*column)->type});
    KeyTable table = key_table_new(&op->executor->arena, fields);
    SCOPED_ARENA(scratch);
    for (int first = 0; first < narrowing->keys.count; first += CHUNK_ROWS, arena_reset(&scratch))
        key_table_add(&table, &scratch,
                      chunk_slice(&scratch, narrowing->keys, first, MIN(narrowing->keys.count - first, CHUNK_ROWS)));
    return table;
}

// The part of a narrowing that an index can answer, and how many rows that should give.
static double indexed_part(const Operator *scan, const Narrowing *narrowing, double rows, Narrowing *part,
                           Indexes *index) {
    Executor *x = scan->executor;
    const Catalog *catalog = &x->job->catalog;
    Indexes columns = {0};
    FOR_EACH (column, narrowing->columns) PUSH(&x->arena, columns, rel_column_index(scan->rel, (*column)->column));
    IndexChoice choice = table_choose_index(catalog, scan->rel->table, columns, -1);
    *index = (Indexes){choice.columns.items, choice.usable};
    *part = narrowing_like(&x->arena, narrowing);
    if (!index->count) return rows;
    const ColumnStatistics *statistics = statistics_read(catalog, scan->rel->table, &x->arena);
    FOR_EACH (column, *index) {
        int at = indexes_find(columns, *column);
        narrowing_add(&x->arena, part, narrowing->columns.items[at], narrowing->keys.vectors[at]);
        rows /= MAX(statistics[*column].distinct, 1);
    }
    return MAX(rows, 1) * narrowing->keys.count;
}

bool narrowing_to_look_up(const Operator *scan, int64_t rows, Narrowing *best, Indexes *best_index) {
    enum { SMALL_TABLE = 1000 }; // is simply scanned
    if (rows <= SMALL_TABLE) return false;
    bool any = false;
    double most = (double)rows / ROWS_PER_LOOKUP;
    Narrowing constants = constant_keys(scan->executor, scan->rel);
    for (int i = 0; i <= scan->narrowings.count; i++) {
        const Narrowing *narrowing = i < scan->narrowings.count ? &scan->narrowings.items[i] : &constants;
        if (!narrowing->columns.count) continue;
        Narrowing part;
        Indexes index;
        double found = indexed_part(scan, narrowing, (double)rows, &part, &index);
        if (found < most) {
            any = true;
            most = found;
            *best = part;
            *best_index = index;
        }
    }
    return any;
}

KeyFilters narrowing_filters(const Operator *scan, int64_t rows) {
    Arena *arena = &scan->executor->arena;
    KeyFilters filters = {0};
    FOR_EACH (narrowing, scan->narrowings)
        if (narrowing->keys.count <= rows)
            PUSH(arena, filters, key_filter_new(arena, narrowing->columns, narrowing->keys));
    return filters;
}
