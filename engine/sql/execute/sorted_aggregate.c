// The aggregates with a large state, such as ARRAY_AGG and MEDIAN. The rows come sorted by their keys, so only one
// group is kept at a time.
#include "sql/execute/aggregation.h"
#include "sql/execute/sorted_rows.h"

typedef struct {
    Operator base;
    Aggregation aggregation;
    OrderKeys keys;    // among the input's columns
    ChunkBuffer first; // row of the group that is open
    ChunkBuffer results;
    Value *row;
    Chunk input;
    int done; // of its rows
    bool ended;
} SortedAggregate;

static bool start_sorted_aggregate(Operator *op) {
    SortedAggregate *s = (SortedAggregate *)op;
    Arena *arena = &op->executor->arena;
    const Rel *rel = op->rel;
    s->aggregation = aggregation_new(op, false, true);
    for (int i = 0; i < rel->key_count; i++)
        order_keys_add(arena, &s->keys, rel->outputs.items[i].expr, (Direction){0}, rel->inputs.items[0]->live);
    s->first = chunk_buffer_new(arena, op->inputs.items[0]->fields);
    s->results = chunk_buffer_new(arena, op->fields);
    s->row = NEW_ARRAY(arena, Value, op->fields.count);
    return true;
}

// Adds the input's rows up to the first of another group.
static bool read_group(SortedAggregate *s) {
    Operator *op = &s->base;
    for (;; arena_reset(&op->scratch)) {
        if (s->done == s->input.count) {
            s->done = s->input.count = 0;
            Step step = operator_next(op->inputs.items[0], &s->input);
            if (step != STEP_ROW) return s->ended = step == STEP_END;
        }
        if (!s->first.chunk.count) chunk_buffer_append(&s->first, s->input.vectors, (Selection){&s->done, 1});
        int end = s->keys.count ? s->done : s->input.count;
        while (end < s->input.count && !rows_compare(s->keys, s->input.vectors, end, s->first.chunk.vectors, 0)) end++;
        Chunk run = chunk_slice(&op->scratch, s->input, s->done, end - s->done);
        TRY(!run.count || aggregation_add_to_one(&s->aggregation,
                                                 aggregation_arguments(&s->aggregation, run, first_rows(run.count))));
        if ((s->done = end) < s->input.count) return true;
    }
}

static bool finish_group(SortedAggregate *s) {
    const Rel *rel = s->base.rel;
    TRY(aggregation_finish(&s->aggregation));
    Chunk keys = rel->key_count ? aggregation_arguments(&s->aggregation, s->first.chunk, first_rows(1)) : (Chunk){0};
    for (int i = 0; i < rel->live.count; i++) {
        int place = rel_column_index(rel, rel->live.items[i].id), call = place - rel->key_count;
        Vector result;
        TRY(call < 0 || totals_finish(&s->aggregation.calls.items[call].totals, first_rows(1), &result));
        s->row[i] = vector_get(call < 0 ? &keys.vectors[place] : &result, 0);
    }
    return true;
}

static Step next_group(Operator *op, const Value **row) {
    SortedAggregate *s = (SortedAggregate *)op;
    if (s->ended) return STEP_END;
    chunk_buffer_clear(&s->first);
    aggregation_restart(&s->aggregation, 1);
    TRY(read_group(s));
    if (op->rel->key_count && !s->first.chunk.count) return STEP_END;
    *row = s->row;
    return finish_group(s);
}

static Step next_groups(Operator *op, Chunk *out) {
    return operator_fill(op, &((SortedAggregate *)op)->results, next_group, out);
}

static void close_sorted_aggregate(Operator *op) {
    SortedAggregate *s = (SortedAggregate *)op;
    aggregation_free(&s->aggregation);
    chunk_buffer_free(&s->first);
    chunk_buffer_free(&s->results);
}

const OperatorClass SORTED_AGGREGATE_OPERATOR = {sizeof(SortedAggregate), start_sorted_aggregate, next_groups,
                                                 close_sorted_aggregate};
