// ORDER BY, with or without a LIMIT.
#include "sql/execute/sorted_rows.h"

typedef struct {
    Operator base;
    SortedRows sorted;
    Indexes places; // of its live columns among its input's
    int64_t skipped;
} Sort;

static bool start_sort(Operator *op) {
    Sort *s = (Sort *)op;
    Arena *arena = &op->executor->arena;
    const Rel *rel = op->rel;
    Outputs columns = rel->inputs.items[0]->live;
    OrderKeys keys = {0};
    FOR_EACH (key, rel->order) order_keys_add(arena, &keys, key->expr, key->direction, columns);
    s->places = column_places(arena, rel->live, columns);
    if (rel->limit >= 0) op->wanted = MIN(op->wanted, rel->limit);
    int64_t wanted = op->wanted + MIN(rel->offset, INT64_MAX - op->wanted);
    s->sorted = sorted_rows_new(op, op->inputs.items[0]->fields, keys, wanted);
    Chunk chunk;
    Step step = STEP_END;
    while (op->wanted && (step = operator_next(op->inputs.items[0], &chunk)) == STEP_ROW)
        TRY(sorted_rows_add(&s->sorted, chunk));
    return step == STEP_END;
}

static Step next_sorted(Operator *op, Chunk *out) {
    Sort *s = (Sort *)op;
    Chunk chunk;
    Step step = sorted_rows_next(&s->sorted, &chunk);
    if (step != STEP_ROW) return step;
    int skipped = (int)MIN(op->rel->offset - s->skipped, chunk.count);
    s->skipped += skipped;
    chunk = chunk_slice(&op->scratch, chunk, skipped, chunk.count - skipped);
    *out = chunk_pick(&op->scratch, chunk, s->places, first_rows(chunk.count));
    return STEP_ROW;
}

static void close_sort(Operator *op) {
    sorted_rows_free(&((Sort *)op)->sorted);
}

const OperatorClass SORT_OPERATOR = {sizeof(Sort), start_sort, next_sorted, close_sort};
