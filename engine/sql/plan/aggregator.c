// The three ways in which rows reach an aggregate's function.
#include "sql/plan/aggregator.h"
#include "base/value/order.h"

enum { GROUP_LIMIT = 1 << 30 };

static void accumulator_clear(Accumulator *state) {
    buffer_free(&state->buffer);
    buffer_free(&state->other);
    arena_free(&state->arena);
    *state = (Accumulator){0};
}

Aggregator aggregator_new(Job *job, Expr *call, Arena *scratch, bool deduplicated) {
    const CallDetails *details = call->details;
    AggregateMethod method = (details->distinct && !deduplicated) || details->within    ? AGGREGATE_REPLAYED
                             : details->start == BOUND_START || call->function->retract ? AGGREGATE_FED
                             : call->function->merge                                    ? AGGREGATE_SLIDING
                                                                                        : AGGREGATE_REPLAYED;
    return (Aggregator){job, call, scratch, method};
}

static Call call_of(const Aggregator *a, Value *row) {
    return (Call){NULL, a->job, a->scratch, a->call, row, a->call->details->own, a->call->function->tag};
}

static bool is_skipped(const Aggregator *a, const Value *row) {
    for (int i = 0; i < a->call->details->own && !(a->call->function->flags & TAKES_NULL); i++)
        if (row[i].null) return true;
    return false;
}

static bool feed(const Aggregator *a, Accumulator *state, Value *row) {
    Call call = call_of(a, row);
    return is_skipped(a, row) || a->call->function->step(&call, state);
}

static bool slide_in(Aggregator *a, Value *row) {
    CLEANUP(accumulator_clear) Accumulator one = {0};
    Call call = call_of(a, NULL);
    TRY(feed(a, &one, row));
    if (one.buffer.data) one.first.text = text_copy(&a->arena, one.first.text);
    if (one.other.data) one.second.text = text_copy(&a->arena, one.second.text);
    return frame_push(&a->frame, &call, &one.summary);
}

static bool add_row(Aggregator *a, Value *row) {
    if (a->method == AGGREGATE_REPLAYED) {
        int width = a->call->details->own + a->call->details->within;
        Value *kept = NEW_ARRAY(&a->arena, Value, width);
        for (int i = 0; i < width; i++) kept[i] = value_copy(&a->arena, a->call->args.items[i]->type, row[i]);
        PUSH(&a->arena, a->rows, kept);
        a->stale = true;
    } else {
        TRY(a->method == AGGREGATE_FED ? feed(a, &a->state, row) : slide_in(a, row));
    }
    return arena_size(&a->arena) + arena_size(&a->state.arena) + a->frame.capacity * sizeof(Summary) <= GROUP_LIMIT ||
           FAIL(a->job->error, EFBIG, "%s would keep more of one group than the limit of %d MiB",
                function_name(a->scratch, a->call->function), GROUP_LIMIT >> 20);
}

bool aggregator_add(Aggregator *a, Value *row) {
    a->settled = false;
    return add_row(a, row) || expr_blame(a->job, a->call);
}

bool aggregator_remove(Aggregator *a, Value *row) {
    Call call = call_of(a, row);
    a->settled = false;
    if (a->method == AGGREGATE_SLIDING) return frame_pop(&a->frame, &call) || expr_blame(a->job, a->call);
    if (a->method == AGGREGATE_REPLAYED) {
        a->first++;
        return a->stale = true;
    }
    return is_skipped(a, row) || a->call->function->retract(&call, &a->state) || expr_blame(a->job, a->call);
}

static int compare_rows(const void *one, const void *other, void *context) {
    const Expr *call = context;
    for (int i = 0; i < call->details->within; i++) {
        int column = call->details->own + i;
        const Value *a = &(*(Value *const *)one)[column], *b = &(*(Value *const *)other)[column];
        Direction direction = call->details->directions.items[i];
        OrderKey key = {column, call->args.items[column]->type, direction.descending, direction.nulls_first};
        int order = order_compare(&key, a, b);
        if (order) return order;
    }
    return 0;
}

static bool replay(Aggregator *a) {
    const CallDetails *details = a->call->details;
    SCOPED_ARENA(arena);
    SCOPED_MAP(seen);
    SCOPED_BUFFER(key);
    size_t count = (size_t)(a->rows.count - a->first);
    Value **rows = a->rows.items + a->first;
    if (details->within) {
        rows = memcpy(NEW_ARRAY(&arena, Value *, count), rows, count * sizeof(Value *));
        qsort_r(rows, count, sizeof(Value *), compare_rows, a->call);
    }
    accumulator_clear(&a->state);
    for (size_t row = 0; row < count; row++) {
        key.size = 0;
        for (int i = 0; i < details->own && details->distinct; i++)
            value_key(&key, a->call->args.items[i]->type, &rows[row][i]);
        if (!details->distinct || map_add(&seen, text_in(&key))) TRY(feed(a, &a->state, rows[row]));
    }
    a->stale = false;
    return true;
}

static bool settle(Aggregator *a) {
    Call call = call_of(a, NULL);
    arena_reset(&a->result_arena);
    call.arena = &a->result_arena;
    call.result = &a->result;
    // A result that goes over all of a frame's rows may take long.
    TRY(a->call->function->merge || waiter_check(a->job->waiter, a->job->error));
    TRY(a->method == AGGREGATE_SLIDING ? frame_summary(&a->frame, &call, &a->state.summary) : !a->stale || replay(a));
    return a->call->function->finish(&call, &a->state);
}

bool aggregator_settle(Aggregator *a) {
    return a->settled = a->settled || settle(a) || expr_blame(a->job, a->call);
}

void aggregator_clear(Aggregator *a) {
    accumulator_clear(&a->state);
    frame_free(&a->frame);
    arena_free(&a->arena);
    arena_free(&a->result_arena);
    *a = (Aggregator){a->job, a->call, a->scratch, a->method};
}
