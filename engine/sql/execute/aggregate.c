// GROUP BY and DISTINCT by hashing, for the aggregates whose state is small.
//
// Once it has used its part of the budget, the groups in memory go on, and rows of any other group wait for a later
// pass. The values that a DISTINCT has seen overflow in the same way.
//
// Where there are many rows to each group, a partial aggregate comes first, which helpers can run. It totals each piece
// of the table, and the whole aggregate adds those up.
#include "sql/execute/evaluator.h"
#include "sql/execute/narrowing.h"
#include "sql/execute/spilling_keys.h"
#include "sql/execute/totals.h"
#include "value/order.h"

enum { MOST_PARTIAL_BYTES = 2 << 20 };

typedef struct {
    Totals totals;
    int place, width;  // of its arguments, or its partial totals, in a chunk
    SpillingKeys seen; // for DISTINCT: a group's number, and the arguments
} Aggregation;

typedef struct {
    Operator base;
    Operator *partial;   // that it reads in place of its input, or NULL
    Evaluator evaluator; // of the keys, and then each call's arguments
    SpillingKeys groups;
    LIST(Aggregation) calls;
    LIST(KeyTable) wanted; // by narrowing
    Indexes places;        // of its live columns among its outputs
    int *order;            // of the groups, if that is not the one in which they came
    int given;
} Aggregate;

bool aggregate_is_hashed(Executor *x, const Rel *rel) {
    bool distinct = false;
    for (int i = rel->key_count; i < rel->outputs.count; i++) {
        const Expr *call = rel->outputs.items[i].expr;
        TRY((call->function->flags & SMALL_STATE) && !call->details->within);
        distinct |= call->details->distinct;
    }
    // One total of a table that SQLite reads is left to SQLite, which then need hand over no rows.
    const Rel *input = rel->inputs.items[0];
    return rel->key_count || distinct || !input->table || scan_uses_segments(x, input);
}

static int group_count(const Aggregate *a) {
    return a->base.rel->key_count ? key_count(&a->groups.table) : 1;
}

static size_t memory_of(const Aggregate *a) {
    size_t memory = key_table_memory(&a->groups.table);
    FOR_EACH (call, a->calls) memory += totals_memory(&call->totals) + key_table_memory(&call->seen.table);
    return memory;
}

// Leaves in `*rows` those that have a number. Their keys are the first vectors.
static bool number_rows(Aggregate *a, SpillingKeys *keys, Chunk *rows, int **numbers) {
    keys->full |=
        key_count(&keys->table) && a->base.class == &AGGREGATE_OPERATOR && operator_is_full(&a->base, memory_of(a));
    return spilling_keys_add(keys, &a->base, rows, numbers);
}

// `rows` has each one's group, and then its arguments.
static bool add_distinct(Aggregate *a, Aggregation *call, Chunk rows) {
    Arena *scratch = &a->base.scratch;
    int before = key_count(&call->seen.table), *numbers;
    TRY(number_rows(a, &call->seen, &rows, &numbers));
    rows = chunk_take(scratch, rows, rows_with_new_keys(scratch, numbers, rows.count, before));
    for (int i = 0; i < rows.count; i++) numbers[i] = (int)rows.vectors->ints[i];
    return totals_add(&call->totals, numbers, (Chunk){rows.vectors + 1, rows.width - 1, rows.count});
}

static bool finish_distinct(Aggregate *a, Aggregation *call) {
    for (;;) {
        CLEANUP(spilled_pass_end) ChunkCursor pass = {spilling_keys_next_pass(&call->seen)};
        if (!pass.spool) return true;
        Chunk rows;
        Step step;
        for (; (step = chunk_cursor_next(&pass, &rows, a->base.executor->job->error)) == STEP_ROW;
             arena_reset(&a->base.scratch))
            TRY(job_check(a->base.executor->job) && add_distinct(a, call, rows));
        TRY(step);
    }
}

static bool add_to_call(Aggregate *a, Aggregation *call, const int *groups, Chunk rows) {
    Chunk args = {rows.vectors + call->place, call->width, rows.count};
    if (a->partial) return totals_add_partial(&call->totals, groups, args);
    if (!call->totals.call.expr->details->distinct) return totals_add(&call->totals, groups, args);
    Chunk grouped = chunk_new(&a->base.scratch, 1 + args.width, args.count);
    grouped.vectors[0] = vector_new(&a->base.scratch, FORM_INTS, args.count);
    for (int i = 0; i < args.count; i++) grouped.vectors->ints[i] = groups ? groups[i] : 0;
    memcpy(grouped.vectors + 1, args.vectors, sizeof(Vector) * (size_t)args.width);
    return add_distinct(a, call, grouped);
}

// `rows` has the keys, and then what each call takes.
static bool add_rows(Aggregate *a, Chunk rows) {
    int *groups = NULL;
    TRY(!a->base.rel->key_count || number_rows(a, &a->groups, &rows, &groups));
    FOR_EACH (call, a->calls) {
        totals_grow(&call->totals, group_count(a));
        TRY(!rows.count || add_to_call(a, call, groups, rows));
    }
    return true;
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

// The keys and the arguments are columns and constants, so evaluating them cannot fail.
static Step read_input(Aggregate *a, Chunk *rows) {
    if (a->partial) return operator_next(a->partial, rows);
    Chunk in;
    Step step = operator_next(a->base.inputs.items[0], &in);
    if (step != STEP_ROW) return step;
    return evaluate(&a->evaluator, evaluator_columns(&a->evaluator, in, wanted_rows(a, in)), rows);
}

static void clear_totals(Aggregate *a) {
    FOR_EACH (call, a->calls) totals_clear(&call->totals), totals_grow(&call->totals, group_count(a));
}

static void sort_groups(Aggregate *a) {
    OrderKeys keys = {0};
    for (int i = 0; i < a->base.rel->key_count; i++)
        PUSH(&a->base.scratch, keys, (OrderKey){i, a->base.rel->outputs.items[i].type, .nulls_first = true});
    a->order = rows_order(keys, key_table_keys(&a->groups.table).vectors, group_count(a), a->base.executor->threads);
}

// Groups the rows of a scratch file, or without one the input.
static bool run_pass(Aggregate *a, ChunkSpool *spilled) {
    Operator *op = &a->base;
    CLEANUP(spilled_pass_end) ChunkCursor pass = {spilled};
    clear_totals(a);
    free(a->order), a->order = NULL, a->given = 0;
    Chunk rows;
    Step step;
    for (; (step = spilled ? chunk_cursor_next(&pass, &rows, op->executor->job->error) : read_input(a, &rows)) ==
           STEP_ROW;
         arena_reset(&op->scratch))
        TRY(add_rows(a, rows));
    TRY(step);
    FOR_EACH (call, a->calls) TRY(finish_distinct(a, call));
    if (op->rel->sorted && op->rel->key_count) sort_groups(a);
    return true;
}

static void prepare_aggregate(Aggregate *a) {
    Operator *op = &a->base;
    Arena *arena = &op->executor->arena;
    const Rel *rel = op->rel;
    Exprs read = {0};
    for (int i = 0; i < rel->key_count; i++) PUSH(arena, read, rel->outputs.items[i].expr);
    a->groups.table = key_table_new(arena, fields_of(arena, (Outputs){rel->outputs.items, rel->key_count}));
    for (int i = rel->key_count; i < rel->outputs.count; i++) {
        Expr *expr = rel->outputs.items[i].expr;
        Aggregation call = {totals_new(op, expr), read.count, expr->details->own};
        if (a->partial) call.place = rel->key_count + PARTIAL_WIDTH * a->calls.count, call.width = PARTIAL_WIDTH;
        Fields seen = {0};
        PUSH(arena, seen, (Field){"", type_of(TYPE_NUMBER)});
        for (int k = 0; k < expr->details->own; k++) {
            PUSH(arena, read, expr->args.items[k]);
            PUSH(arena, seen, (Field){"", expr->args.items[k]->type});
        }
        if (expr->details->distinct) call.seen.table = key_table_new(arena, seen);
        PUSH(arena, a->calls, call);
    }
    a->evaluator = evaluator_new(op, read, rel->inputs.items[0]->live);
}

static void close_aggregate(Operator *op) {
    Aggregate *a = (Aggregate *)op;
    FOR_EACH (call, a->calls) totals_clear(&call->totals), spilling_keys_free(&call->seen);
    FOR_EACH (wanted, a->wanted) key_table_clear(wanted);
    spilling_keys_free(&a->groups);
    free(a->order);
}

static bool start_partial(Operator *op) {
    return prepare_aggregate((Aggregate *)op), true;
}

static bool fork_partial(const Operator *op, Operator *copy) {
    return (void)op, start_partial(copy);
}

// It hands on what it has at the end of each piece, and sooner if that grows large.
static Step next_partial(Operator *op, Chunk *out) {
    Aggregate *a = (Aggregate *)op;
    key_table_clear(&a->groups.table);
    clear_totals(a);
    Chunk rows;
    Step step = STEP_ROW;
    for (; memory_of(a) < MOST_PARTIAL_BYTES && (step = read_input(a, &rows)) == STEP_ROW; arena_reset(&op->scratch))
        TRY(add_rows(a, rows));
    TRY(step);
    Vector *vector = (*out = chunk_new(&op->scratch, op->fields.count, group_count(a))).vectors;
    for (int i = 0; i < op->rel->key_count; i++) *vector++ = key_table_keys(&a->groups.table).vectors[i];
    FOR_EACH (call, a->calls) totals_give_partial(&call->totals, out->count, vector), vector += PARTIAL_WIDTH;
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
    prepare_aggregate(a);
    a->places = column_places(arena, op->rel->live, op->rel->outputs);
    FOR_EACH (narrowing, op->narrowings) PUSH(arena, a->wanted, narrowing_key_table(op, narrowing));
    return run_pass(a, NULL);
}

static Step next_groups(Operator *op, Chunk *out) {
    Aggregate *a = (Aggregate *)op;
    if (a->given == group_count(a)) {
        ChunkSpool *spilled = spilling_keys_next_pass(&a->groups);
        return !spilled ? STEP_END : run_pass(a, spilled);
    }
    int count = (int)MIN(MIN(group_count(a) - a->given, CHUNK_ROWS), op->wanted - op->rows),
        *numbers = RAW_ARRAY(&op->scratch, int, count);
    for (int i = 0; i < count; i++, a->given++) numbers[i] = a->order ? a->order[a->given] : a->given;
    Selection groups = {numbers, count};
    Chunk results = chunk_new(&op->scratch, a->places.count, count);
    for (int i = 0; i < results.width; i++) {
        int place = a->places.items[i], call = place - op->rel->key_count;
        if (call < 0)
            results.vectors[i] = vector_take(&op->scratch, &key_table_keys(&a->groups.table).vectors[place], groups);
        TRY(call < 0 || totals_finish(&a->calls.items[call].totals, groups, &results.vectors[i]));
    }
    return *out = results, STEP_ROW;
}

const OperatorClass AGGREGATE_OPERATOR = {sizeof(Aggregate), start_aggregate, next_groups, close_aggregate};
