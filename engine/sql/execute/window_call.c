// The ranking functions need only the row's place. LAG and its kin read one other row. An aggregate is given the rows
// that enter its frame, and those that leave it.
#include "sql/execute/window_call.h"

#include "base/value/order.h"

bool forward_cursor_advance(ForwardCursor *cursor, int64_t row, Error *error) {
    assert(row >= cursor->first && row < cursor->cursor.spool->count);
    while (row >= cursor->first + cursor->chunk.count) {
        cursor->first += cursor->chunk.count;
        TRY(chunk_cursor_next(&cursor->cursor, &cursor->chunk, error));
    }
    return true;
}

Exprs window_call_arguments(Arena *arena, const Expr *call) {
    Exprs arguments = exprs_of(arena, call->args.items, call->details->own + call->details->within);
    if (frame_is_measured(call->details)) PUSH(arena, arguments, call->args.items[call->args.count - 1]);
    return arguments;
}

#define CURSORS_OF(w)                                                                                                  \
    { &(w)->current, &(w)->start.rows, &(w)->end.rows, &(w)->first.rows, &(w)->last.rows }

void window_call_open(WindowCall *w, Operator *op, Expr *expr) {
    Executor *x = op->executor;
    int width = window_call_arguments(&x->arena, expr).count;
    *w = (WindowCall){op, expr, chunk_spool_new(store_scratch(x->job->firn->store), width),
                      .row = NEW_ARRAY(&x->arena, Value, width)};
    ForwardCursor *cursors[] = CURSORS_OF(w);
    for (int i = 0; i < COUNT_OF(cursors); i++) cursors[i]->cursor.spool = &w->arguments;
    if (!expr->function->step) return;
    w->aggregator = aggregator_new(x->job, expr, &op->row_scratch, false);
    w->nothing = aggregate_of_nothing(x->job, &x->arena, expr);
}

void window_call_close(WindowCall *w) {
    ForwardCursor *cursors[] = CURSORS_OF(w);
    for (int i = 0; i < COUNT_OF(cursors); i++) chunk_cursor_close(&cursors[i]->cursor);
    chunk_spool_free(&w->arguments);
    aggregator_clear(&w->aggregator);
}

static Error *error_of(const WindowCall *w) {
    return w->op->executor->job->error;
}

// Moves the edge to the first row whose key is at least `distance` on from the current one, or with `past` beyond that.
// A NULL or a NaN stays what it is, so its frame is its peers.
static bool measure(WindowCall *w, const WindowPlace *place, FrameEdge *edge, Int128 distance, bool past) {
    const CallDetails *details = w->call->details;
    Direction direction = details->directions.items[details->within];
    OrderKey by = {0, w->call->args.items[w->call->args.count - 1]->type, direction.descending, direction.nulls_first};
    Value limit, key;
    TRY(forward_cursor_get(&w->current, place->row, w->arguments.width - 1, &limit, error_of(w)));
    if (by.type.kind == TYPE_FLOAT)
        limit.real += (double)(by.descending ? -distance : distance);
    else
        limit.n += by.descending ? -distance : distance;
    for (edge->at = MAX(edge->at, place->partition); edge->at < place->partition_end; edge->at++) {
        TRY(forward_cursor_get(&edge->rows, edge->at, w->arguments.width - 1, &key, error_of(w)));
        if (order_compare(&by, &key, &limit) >= past) break;
    }
    return true;
}

// The frame's first row, or with `is_end` the one after its last.
static bool find_edge(WindowCall *w, const WindowPlace *place, bool is_end, int64_t *out) {
    const CallDetails *frame = w->call->details;
    BoundKind kind = is_end ? frame->end : frame->start;
    Int128 distance = kind == BOUND_CURRENT ? 0 : is_end ? frame->end_distance : frame->start_distance;
    FrameEdge *edge = is_end ? &w->end : &w->start;
    if (kind == BOUND_PRECEDING) distance = -distance;
    if (ONE_OF(kind, BOUND_START, BOUND_END)) {
        *out = kind == BOUND_START ? place->partition : place->partition_end;
        return true;
    }
    if (!frame->range) {
        *out = (int64_t)MIN(MAX(place->row + distance + is_end, place->partition), place->partition_end);
        return true;
    }
    if (kind == BOUND_CURRENT) {
        *out = is_end ? place->peers_end : place->peers;
        return true;
    }
    TRY(measure(w, place, edge, distance, is_end));
    *out = edge->at;
    return true;
}

static bool move_edge(WindowCall *w, FrameEdge *edge, int64_t to, bool (*step)(Aggregator *, Value *)) {
    Arena *scratch = &w->op->row_scratch;
    for (; edge->at < to; edge->at++) {
        for (int i = 0; i < w->arguments.width; i++)
            TRY(forward_cursor_get(&edge->rows, edge->at, i, &w->row[i], error_of(w)));
        TRY(step(&w->aggregator, w->row) && ((edge->at + 1) % CHUNK_ROWS || job_check(w->op->executor->job)));
        if (scratch->used) arena_reset(scratch);
    }
    return true;
}

static bool aggregate_frame(WindowCall *w, const WindowPlace *place, int64_t start, int64_t end, Value *out) {
    if (place->row == place->partition || start >= w->last.at) {
        aggregator_clear(&w->aggregator);
        w->first.at = w->last.at = start;
    }
    TRY(move_edge(w, &w->first, start, aggregator_remove) && move_edge(w, &w->last, end, aggregator_add));
    if (start >= end) {
        *out = w->nothing;
        return true;
    }
    TRY(aggregator_settle(&w->aggregator));
    *out = w->aggregator.result.null ? w->nothing : w->aggregator.result;
    return true;
}

static int64_t constant_or(const Expr *call, int index, int64_t fallback) {
    return index < call->details->own ? (int64_t)call->args.items[index]->value.n : fallback;
}

// The first tiles have one row more than the others.
static int64_t tile_of(int64_t row, int64_t rows, int64_t tiles) {
    int64_t size = rows / tiles, larger = rows % tiles, in_larger = larger * (size + 1);
    return 1 + (row < in_larger ? row / (size + 1) : larger + (row - in_larger) / size);
}

static bool pick_row(WindowCall *w, int64_t row, int64_t start, int64_t end, Value *out) {
    *out = NULL_VALUE;
    return row < start || row >= end || forward_cursor_get(&w->first.rows, row, 0, out, error_of(w));
}

static bool pick_neighbour(WindowCall *w, const WindowPlace *place, int64_t row, Value *out) {
    enum { DEFAULT = 2 };
    if (w->call->details->own > DEFAULT && (row < place->partition || row >= place->partition_end))
        return forward_cursor_get(&w->current, place->row, DEFAULT, out, error_of(w));
    return pick_row(w, row, place->partition, place->partition_end, out);
}

static bool compute_in_frame(WindowCall *w, const WindowPlace *place, Value *out) {
    int64_t start, end;
    TRY(find_edge(w, place, false, &start) && find_edge(w, place, true, &end));
    if (w->call->function->step) return aggregate_frame(w, place, start, end, out);
    return pick_row(w, w->call->function->tag == WINDOW_LAST_VALUE ? end - 1 : start + constant_or(w->call, 1, 1) - 1,
                    start, end, out);
}

bool window_call_compute(WindowCall *w, const WindowPlace *place, Value *out) {
    int64_t rows = place->partition_end - place->partition, before = place->peers - place->partition;
    if (w->call->function->step) return compute_in_frame(w, place, out);
    switch ((WindowKind)w->call->function->tag) {
    case WINDOW_ROW_NUMBER: *out = value_int(place->row - place->partition + 1); break;
    case WINDOW_RANK: *out = value_int(before + 1); break;
    case WINDOW_DENSE_RANK: *out = value_int(place->peer_groups); break;
    case WINDOW_PERCENT_RANK: *out = value_real(rows > 1 ? (double)before / (double)(rows - 1) : 0); break;
    case WINDOW_CUME_DIST: *out = value_real((double)(place->peers_end - place->partition) / (double)rows); break;
    case WINDOW_NTILE:
        *out = value_int(tile_of(place->row - place->partition, rows, constant_or(w->call, 0, 1)));
        break;
    case WINDOW_LAG: return pick_neighbour(w, place, place->row - constant_or(w->call, 1, 1), out);
    case WINDOW_LEAD: return pick_neighbour(w, place, place->row + constant_or(w->call, 1, 1), out);
    default: return compute_in_frame(w, place, out);
    }
    return true;
}
