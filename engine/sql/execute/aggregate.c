// GROUP BY and DISTINCT by hashing, for the aggregates whose state is small.
//
// Where there are many rows to each group, a partial aggregate comes first, which helpers can run. It totals each piece
// of the table, and the whole aggregate adds those up.
#include "sql/execute/aggregation.h"
#include "sql/execute/narrowing.h"

#include "base/value/order.h"

enum { MOST_PARTIAL_BYTES = 2 << 20 };

typedef struct {
    Operator base;
    Operator *partial; // that it reads in place of its input, or NULL
    Aggregation aggregation;
    LIST(KeyTable) wanted; // by narrowing
    Indexes places;        // of its live columns among its outputs
    int *order;            // of the groups, if that is not the one in which they came
    int given;
} Aggregate;

static int group_count(const Aggregate *a) {
    return a->base.rel->key_count ? key_count(&a->aggregation.groups.table) : 1;
}

static Chunk group_keys(const Aggregate *a) {
    return key_table_keys(&a->aggregation.groups.table);
}

static Selection wanted_rows(Aggregate *a, Chunk in) {
    Arena *scratch = &a->base.scratch;
    Selection rows = first_rows(in.count);
    for (int i = 0; i < a->wanted.count; i++) {
        Indexes places = {0};
        FOR_EACH (column, a->base.narrowings.items[i].columns)
            PUSH(scratch, places, column_place(a->base.rel->inputs.items[0]->live, (*column)->column));
        int *found = key_table_find(&a->wanted.items[i], scratch, chunk_pick(scratch, in, places, rows)), count = 0;
        for (int k = 0; k < rows.count; k++)
            if (found[k] != NO_KEY) found[count++] = selected_row(rows, k);
        rows = (Selection){found, count};
    }
    return rows;
}

static Step read_input(Aggregate *a, Chunk *rows) {
    if (a->partial) return operator_next(a->partial, rows);
    Chunk in;
    Step step = operator_next(a->base.inputs.items[0], &in);
    if (step == STEP_ROW) *rows = aggregation_arguments(&a->aggregation, in, wanted_rows(a, in));
    return step;
}

static void sort_groups(Aggregate *a) {
    OrderKeys keys = {0};
    for (int i = 0; i < a->base.rel->key_count; i++)
        PUSH(&a->base.scratch, keys, (OrderKey){i, a->base.rel->outputs.items[i].type, .nulls_first = true});
    a->order = rows_order(keys, group_keys(a).vectors, group_count(a), a->base.executor->threads);
}

// Groups the rows of a scratch file, or without one the input.
static bool run_pass(Aggregate *a, ChunkSpool *spilled) {
    Operator *op = &a->base;
    CLEANUP(spilled_pass_end) ChunkCursor pass = {spilled};
    aggregation_restart(&a->aggregation, group_count(a));
    free(a->order);
    a->order = NULL;
    a->given = 0;
    Chunk rows;
    Step step;
    for (; (step = spilled ? chunk_cursor_next(&pass, &rows, op->executor->job->error) : read_input(a, &rows)) ==
           STEP_ROW;
         arena_reset(&op->scratch))
        TRY(aggregation_add_by_keys(&a->aggregation, rows));
    TRY(step && aggregation_finish(&a->aggregation));
    if (op->rel->sorted && op->rel->key_count) sort_groups(a);
    return true;
}

static void close_aggregate(Operator *op) {
    Aggregate *a = (Aggregate *)op;
    aggregation_free(&a->aggregation);
    FOR_EACH (wanted, a->wanted) key_table_clear(wanted);

    free(a->order);
}

static bool start_partial(Operator *op) {
    ((Aggregate *)op)->aggregation = aggregation_new(op, false, false);
    return true;
}

static bool fork_partial(const Operator *op, Operator *copy) {
    (void)op;
    return start_partial(copy);
}

// It hands on what it has at the end of each piece, and sooner if that grows large.
static Step next_partial(Operator *op, Chunk *out) {
    Aggregate *a = (Aggregate *)op;
    key_table_clear(&a->aggregation.groups.table);
    aggregation_restart(&a->aggregation, group_count(a));
    Chunk rows;
    Step step = STEP_ROW;
    for (; aggregation_memory(&a->aggregation) < MOST_PARTIAL_BYTES && (step = read_input(a, &rows)) == STEP_ROW;
         arena_reset(&op->scratch))
        TRY(aggregation_add_by_keys(&a->aggregation, rows));
    TRY(step);
    Vector *vector = (*out = chunk_new(&op->scratch, op->fields.count, group_count(a))).vectors;
    for (int i = 0; i < op->rel->key_count; i++) *vector++ = group_keys(a).vectors[i];
    FOR_EACH (call, a->aggregation.calls) {
        totals_give_partial(&call->totals, out->count, vector);
        vector += PARTIAL_WIDTH;
    }
    return step;
}

static const OperatorClass PARTIAL_OPERATOR = {sizeof(Aggregate), start_partial, next_partial, close_aggregate,
                                               fork_partial};

// It goes between the aggregate and its input.
static void add_partial(Aggregate *a) {
    Operator *op = &a->base;
    Arena *arena = &op->executor->arena;
    const Rel *rel = op->rel;
    Fields fields = fields_of(arena, (Outputs){rel->outputs.items, rel->key_count});
    for (int i = rel->key_count; i < rel->outputs.count; i++) {
        if (!totals_can_be_partial(rel->outputs.items[i].expr)) return;
        PUSH(arena, fields, (Field){"", totals_partial_type(rel->outputs.items[i].expr)});
        PUSH(arena, fields, (Field){"", type_of(TYPE_NUMBER)});
    }
    a->partial = operator_of_class(op->executor, &PARTIAL_OPERATOR, rel);
    a->partial->fields = fields;
    a->partial->inputs = op->inputs;
    op->inputs = (Operators){&a->partial, 1};
}

static bool start_aggregate(Operator *op) {
    Aggregate *a = (Aggregate *)op;
    Arena *arena = &op->executor->arena;
    if (op->rel->condenses && !op->narrowings.count) add_partial(a);
    a->aggregation = aggregation_new(op, a->partial, true);
    op->inputs.items[0]->unsliced = true;
    a->places = column_places(arena, op->rel->live, op->rel->outputs);
    FOR_EACH (narrowing, op->narrowings) PUSH(arena, a->wanted, narrowing_key_table(op, narrowing));
    return run_pass(a, NULL);
}

static Step next_groups(Operator *op, Chunk *out) {
    Aggregate *a = (Aggregate *)op;
    if (a->given == group_count(a)) {
        ChunkSpool *spilled = spilling_keys_next_pass(&a->aggregation.groups);
        return !spilled ? STEP_END : run_pass(a, spilled);
    }
    int count = (int)MIN(MIN(group_count(a) - a->given, CHUNK_ROWS), op->wanted - op->rows),
        *numbers = RAW_ARRAY(&op->scratch, int, count);
    for (int i = 0; i < count; i++, a->given++) numbers[i] = a->order ? a->order[a->given] : a->given;
    Selection groups = {numbers, count};
    Chunk results = chunk_new(&op->scratch, a->places.count, count);
    for (int i = 0; i < results.width; i++) {
        int place = a->places.items[i], call = place - op->rel->key_count;
        if (call < 0) results.vectors[i] = vector_take(&op->scratch, &group_keys(a).vectors[place], groups);
        TRY(call < 0 || totals_finish(&a->aggregation.calls.items[call].totals, groups, &results.vectors[i]));
    }
    *out = results;
    return STEP_ROW;
}

const OperatorClass AGGREGATE_OPERATOR = {sizeof(Aggregate), start_aggregate, next_groups, close_aggregate};
