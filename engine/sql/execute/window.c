// Window functions. The calls that sort the rows in the same way make one pass, which adds their results to its rows.
// The pass of the first call runs last, so the rows come out in its order.
#include "sql/execute/evaluator.h"
#include "sql/execute/sorted_rows.h"
#include "sql/execute/window_call.h"

typedef enum { STARTS_NOTHING, STARTS_PEERS, STARTS_PARTITION } Start;

typedef struct Pass {
    struct Pass *before;
    Outputs columns, results; // that come in, and that it adds
    OrderKeys keys;
    int partition_keys;
    SortedRows sorted;
    ChunkBuffer last; // the last row that has been set aside
    ChunkSpool rows, starts;
    Evaluators arguments;
    WindowCall *calls;

    ChunkCursor cursor;
    Chunk chunk;
    int done; // of its rows
    ForwardCursor partitions, peers;
    WindowPlace place;
} Pass;

typedef struct {
    Operator base;
    Pass *last;
    Indexes places; // of its live columns among that one's
} Window;

static OrderKeys keys_of(Arena *arena, const Expr *call, Outputs columns, int *partition_keys) {
    const CallDetails *details = call->details;
    Exprs partition = window_partition(call);
    OrderKeys keys = {0};
    FOR_EACH (key, partition) order_keys_add(arena, &keys, *key, (Direction){.nulls_first = true}, columns);
    *partition_keys = keys.count;
    for (int i = 0; i < details->order; i++)
        order_keys_add(arena, &keys, partition.items[partition.count + i],
                       details->directions.items[details->within + i], columns);
    return keys;
}

static bool sorts_alike(const Pass *pass, OrderKeys keys, int partition_keys) {
    if (pass->keys.count != keys.count || pass->partition_keys != partition_keys) return false;
    for (int i = 0; i < keys.count; i++) {
        const OrderKey *a = &keys.items[i], *b = &pass->keys.items[i];
        if (a->place != b->place || a->descending != b->descending || a->nulls_first != b->nulls_first) return false;
    }
    return true;
}

// The input's columns come first in every pass, so the keys have the same places in all.
static void plan_passes(Window *w) {
    Arena *arena = &w->base.executor->arena;
    FOR_EACH (output, w->base.rel->outputs) {
        int partition_keys;
        OrderKeys keys = keys_of(arena, output->expr, w->base.rel->inputs.items[0]->live, &partition_keys);
        Pass **pass = &w->last;
        while (*pass && !sorts_alike(*pass, keys, partition_keys)) pass = &(*pass)->before;
        if (!*pass) *(*pass = NEW(arena, Pass)) = (Pass){.keys = keys, partition_keys};
        PUSH(arena, (*pass)->results, *output);
    }
}

// Gives the columns that it hands on.
static Outputs prepare_pass(Operator *op, Pass *pass) {
    Arena *arena = &op->executor->arena;
    const char *scratch = store_scratch(op->executor->job->firn->store);
    pass->columns = pass->before ? prepare_pass(op, pass->before) : op->rel->inputs.items[0]->live;
    Fields fields = fields_of(arena, pass->columns);
    pass->sorted = sorted_rows_new(op, fields, pass->keys, INT64_MAX);
    pass->last = chunk_buffer_new(arena, fields);
    pass->rows = chunk_spool_new(scratch, fields.count);
    pass->starts = chunk_spool_new(scratch, 1);
    pass->cursor.spool = &pass->rows;
    pass->partitions.cursor.spool = pass->peers.cursor.spool = &pass->starts;
    pass->calls = NEW_ARRAY(arena, WindowCall, pass->results.count);
    Outputs all = {0};
    FOR_EACH (column, pass->columns) PUSH(arena, all, *column);
    FOR_EACH (result, pass->results) {
        window_call_open(&pass->calls[result - pass->results.items], op, result->expr);
        PUSH(arena, pass->arguments, evaluator_new(op, window_call_arguments(arena, result->expr), pass->columns));
        PUSH(arena, all, *result);
    }
    return all;
}

static Vector find_starts(Operator *op, Pass *pass, Chunk chunk) {
    Vector starts = vector_repeat(&op->scratch, type_of(TYPE_NUMBER), &(Value){.n = STARTS_NOTHING}, chunk.count);
    if (!pass->last.chunk.count) starts.ints[0] = STARTS_PARTITION;
    for (int i = 0; i < pass->keys.count; i++) {
        OrderKeys key = {&pass->keys.items[i], 1};
        const Vector *vector = &chunk.vectors[key.items->place];
        Start start = i < pass->partition_keys ? STARTS_PARTITION : STARTS_PEERS;
        bool ints = vector->form == FORM_INTS && !vector->nulls;
        if (starts.ints[0] == STARTS_NOTHING && rows_compare(key, chunk.vectors, 0, pass->last.chunk.vectors, 0))
            starts.ints[0] = start;
        for (int row = 1; row < chunk.count; row++)
            if (starts.ints[row] == STARTS_NOTHING &&
                (ints ? vector->ints[row] != vector->ints[row - 1]
                      : rows_compare(key, chunk.vectors, row, chunk.vectors, row - 1) != 0))
                starts.ints[row] = start;
    }
    chunk_buffer_clear(&pass->last);
    chunk_buffer_append(&pass->last, chunk.vectors, (Selection){&(int){chunk.count - 1}, 1});
    return starts;
}

static bool set_aside(Operator *op, Pass *pass, Chunk chunk) {
    Job *job = op->executor->job;
    Vector starts = find_starts(op, pass, chunk);
    TRY(chunk_spool_add(&pass->rows, chunk, job->error) &&
        chunk_spool_add(&pass->starts, (Chunk){&starts, 1, chunk.count}, job->error));
    for (int i = 0; i < pass->results.count; i++) {
        Evaluator *evaluator = &pass->arguments.items[i];
        Chunk arguments;
        TRY(evaluate(evaluator, evaluator_columns(evaluator, chunk, first_rows(chunk.count)), &arguments) &&
            chunk_spool_add(&pass->calls[i].arguments, arguments, job->error));
    }
    return job_check(job);
}

// Moves `*end` from a row to the next that starts a partition, or with `of_peers` anything.
static bool find_end(Pass *pass, bool of_peers, int64_t *end, Error *error) {
    for (Value start; ++*end < pass->starts.count;) {
        TRY(forward_cursor_get(of_peers ? &pass->peers : &pass->partitions, *end, 0, &start, error));
        if (of_peers ? start.n != STARTS_NOTHING : start.n == STARTS_PARTITION) break;
    }
    return true;
}

static bool update_place(Pass *pass, Error *error) {
    WindowPlace *place = &pass->place;
    if (place->row == place->partition_end) {
        place->partition = place->row;
        place->peer_groups = 0;
        TRY(find_end(pass, false, &place->partition_end, error));
    }
    if (place->row < place->peers_end) return true;
    place->peers = place->row;
    place->peer_groups++;
    return find_end(pass, true, &place->peers_end, error);
}

static Step next_of_pass(Operator *op, Pass *pass, Chunk *out) {
    Arena *scratch = &op->scratch;
    Error *error = op->executor->job->error;
    if (pass->done == pass->chunk.count) {
        Step step = chunk_cursor_next(&pass->cursor, &pass->chunk, error);
        if (step != STEP_ROW) return step;
        pass->done = 0;
    }
    int most = pass->chunk.count - pass->done, count = 0;
    Chunk chunk = chunk_new(scratch, pass->columns.count + pass->results.count, 0);
    Vector *results = chunk.vectors + pass->columns.count;
    for (int i = 0; i < pass->columns.count; i++) chunk.vectors[i] = vector_from(pass->chunk.vectors[i], pass->done);
    for (int i = 0; i < pass->results.count; i++)
        results[i] = vector_new(scratch, form_of(pass->results.items[i].type), most);
    for (size_t limit = arena_size(scratch) + CHUNK_TEXT; count < most && arena_size(scratch) <= limit;
         count++, pass->place.row++) {
        TRY(update_place(pass, error));
        for (int i = 0; i < pass->results.count; i++) {
            Value value;
            TRY(window_call_compute(&pass->calls[i], &pass->place, &value));
            if (results[i].form == FORM_TEXTS) value = value_copy(scratch, pass->results.items[i].type, value);
            vector_put(scratch, &results[i], most, count, &value);
        }
    }
    pass->done += chunk.count = count;
    *out = chunk;
    return STEP_ROW;
}

static void close_pass(Pass *pass) {
    sorted_rows_free(&pass->sorted);
    chunk_buffer_free(&pass->last);
    chunk_cursor_close(&pass->cursor);
    chunk_cursor_close(&pass->partitions.cursor);
    chunk_cursor_close(&pass->peers.cursor);
    chunk_spool_free(&pass->rows);
    chunk_spool_free(&pass->starts);
    for (int i = 0; i < pass->results.count; i++) window_call_close(&pass->calls[i]);
}

static bool start_pass(Operator *op, Pass *pass) {
    TRY(!pass->before || start_pass(op, pass->before));
    Chunk chunk;
    Step step;
    for (; (step = pass->before ? next_of_pass(op, pass->before, &chunk)
                                : operator_next(op->inputs.items[0], &chunk)) == STEP_ROW;
         arena_reset(&op->scratch))
        TRY(sorted_rows_add(&pass->sorted, chunk) && job_check(op->executor->job));
    TRY(step);
    if (pass->before) close_pass(pass->before);
    for (; (step = sorted_rows_next(&pass->sorted, &chunk)) == STEP_ROW; arena_reset(&op->scratch))
        TRY(set_aside(op, pass, chunk));
    sorted_rows_free(&pass->sorted);
    return step == STEP_END;
}

static bool start_window(Operator *op) {
    Window *w = (Window *)op;
    plan_passes(w);
    w->places = column_places(&op->executor->arena, op->rel->live, prepare_pass(op, w->last));
    return start_pass(op, w->last);
}

static Step next_windowed(Operator *op, Chunk *out) {
    Window *w = (Window *)op;
    Chunk chunk;
    Step step = next_of_pass(op, w->last, &chunk);
    if (step == STEP_ROW) *out = chunk_pick(&op->scratch, chunk, w->places, first_rows(chunk.count));
    return step;
}

static void close_window(Operator *op) {
    for (Pass *pass = ((Window *)op)->last; pass; pass = pass->before) close_pass(pass);
}

const OperatorClass WINDOW_OPERATOR = {sizeof(Window), start_window, next_windowed, close_window};
