// What all operators share: their life, their timing and their rows.
#include "sql/execute/operator.h"
#include "sql/execute/access_path.h"
#include "sql/optimize/optimize.h"

static const OperatorClass *class_of_sort(Executor *x, const Rel *rel) {
    bool in_order = !rel->order.count || sort_is_needless(x, rel);
    return in_order ? &LIMIT_OPERATOR : &SORT_OPERATOR;
}

static const OperatorClass *class_of(Executor *x, const Rel *rel) {
    switch (rel->kind) {
    case REL_ONE_ROW: return &ONE_ROW_OPERATOR;
    case REL_SCAN: return scan_reads_pieces(x, rel) ? &SCAN_OPERATOR : &ROW_SCAN_OPERATOR;
    case REL_SOURCE: return &SOURCE_OPERATOR;
    case REL_SHARED: return &SHARED_OPERATOR;
    case REL_PROJECT: return &PROJECT_OPERATOR;
    case REL_FILTER: return &FILTER_OPERATOR;
    case REL_COMPUTE: return &COMPUTE_OPERATOR;
    case REL_UNION_ALL: return &UNION_OPERATOR;
    case REL_JOIN: return rel_is_lateral(rel) ? &LATERAL_OPERATOR : &JOIN_OPERATOR;
    case REL_SORT: return class_of_sort(x, rel);
    case REL_WINDOW: return &WINDOW_OPERATOR;
    case REL_AGGREGATE: return aggregate_is_hashed(rel) ? &AGGREGATE_OPERATOR : &SORTED_AGGREGATE_OPERATOR;
    default: assert(rel->kind == REL_CHANGES); return &ROW_SCAN_OPERATOR;
    }
}

Operator *operator_of_class(Executor *x, const OperatorClass *class, const Rel *rel) {
    Operator *op = arena_alloc(&x->arena, class->size);
    *op = (Operator){class, x, rel, .fields = fields_of(&x->arena, rel->live), .wanted = INT64_MAX};
    return op;
}

Operator *operator_new(Executor *x, const Rel *rel, Operator *reader) {
    Operator *op = operator_of_class(x, class_of(x, rel), rel);
    op->reader = reader;
    op->number = x->operators.count;
    PUSH(&x->arena, x->operators, op);
    if (rel->kind != REL_SHARED)
        FOR_EACH (input, rel->inputs) PUSH(&x->arena, op->inputs, operator_new(x, *input, op));
    return op;
}

// So nothing is computed for a row that a LIMIT cuts off.
void operator_limit(Operator *op, int64_t wanted) {
    assert(!op->started);
    op->wanted = wanted;
    if (ONE_OF(op->rel->kind, REL_PROJECT, REL_COMPUTE)) operator_limit(op->inputs.items[0], wanted);
}

// A whole pipeline starts at once, from the top, so that each join narrows the scan before that starts.
static bool start_pipeline(Operator *op) {
    if (op->started || op->closed) return true;
    int64_t before = time_steady();
    op->started = true;
    bool ok = (!op->class->start || op->class->start(op)) &&
              (!op->class->fork || !op->inputs.count || start_pipeline(op->inputs.items[0]));
    op->nanoseconds += time_steady() - before;
    return ok;
}

// Keeps a row's error until its turn comes, which under a LIMIT may be never.
static bool defer_failure(Operator *op) {
    Job *job = op->executor->job;
    if (!op->pending.count || !ONE_OF(job->error->code, EINVAL, EFBIG)) return false;
    op->failure = NEW(&op->executor->arena, Error);
    *op->failure = *job->error;
    job->error->code = 0;
    return true;
}

static bool make_pending(Operator *op) {
    if (!op->started) {
        TRY(start_pipeline(op));
        gather_start(op);
    }
    TRY(job_check(op->executor->job) && executor_step(op->executor));
    int64_t before = time_steady();
    arena_reset(&op->scratch);
    op->pending = (Chunk){0};
    Step step = (op->gather ? gather_next : op->class->next)(op, &op->pending);
    op->nanoseconds += time_steady() - before;
    op->ended = step == STEP_END;
    return step || defer_failure(op);
}

Step operator_next(Operator *op, Chunk *out) {
    while (!op->pending.count || op->rows == op->wanted) {
        if (op->closed || op->rows == op->wanted || (op->ended && (!op->repeats || op->gather))) {
            operator_close(op);
            return STEP_END;
        }
        if (op->ended) {
            op->ended = false;
            return STEP_END;
        }
        if (op->failure) {
            *op->executor->job->error = *op->failure;
            return STEP_FAILED;
        }
        if (!make_pending(op)) {
            op->pending.count = 0;
            return STEP_FAILED;
        }
    }
    *out = op->pending;
    assert(out->width == op->fields.count);
    out->count = (int)MIN(op->unsliced ? out->count : MIN(out->count, CHUNK_ROWS), op->wanted - op->rows);
    out->count = chunk_rows_within(*out, CHUNK_TEXT);
    op->pending.count -= out->count;
    if (op->pending.count) op->pending = chunk_slice(&op->scratch, op->pending, out->count, op->pending.count);
    op->rows += out->count;
    return STEP_ROW;
}

// The inputs go first: their narrowings and their helpers read what this one has.
void operator_close(Operator *op) {
    if (op->closed) return;
    op->closed = true;
    op->pending.count = 0;
    gather_end(op);
    FOR_EACH (input, op->inputs) operator_close(*input);
    if (op->started && op->class->close) op->class->close(op);
    operator_is_full(op, 0);
    arena_free(&op->scratch);
    arena_free(&op->row_scratch);
}

Eval operator_eval(Operator *op, Outputs columns, Chunk chunk, int row) {
    Executor *x = op->executor;
    for (int i = 0; i < columns.count; i++) x->slots[columns.items[i].id] = vector_get(&chunk.vectors[i], row);
    if (op->row_scratch.used) arena_reset(&op->row_scratch);
    return (Eval){x->job, &op->row_scratch, x->slots, ++x->job->evaluations, .subquery = subquery_eval, .executor = op};
}

int operator_room(const Operator *op) {
    enum { FIRST_ROWS = 16, GROWTH = 3 };
    return (int)MIN(MIN(FIRST_ROWS + GROWTH * op->rows, CHUNK_ROWS), op->wanted - op->rows);
}

Step operator_fill(Operator *op, ChunkBuffer *buffer, Step (*next_row)(Operator *, const Value **), Chunk *out) {
    Step step = STEP_ROW;
    const Value *row;
    chunk_buffer_clear(buffer);
    for (int room = operator_room(op);
         room && arena_size(&buffer->text) < CHUNK_TEXT && (step = next_row(op, &row)) == STEP_ROW; room--)
        chunk_buffer_add(buffer, row);
    *out = buffer->chunk;
    return step;
}

Step row_reader_next(RowReader *reader, Value *row) {
    if (reader->next == reader->chunk.count) {
        reader->next = reader->chunk.count = 0;
        Step step = operator_next(reader->op, &reader->chunk);
        if (step != STEP_ROW) return step;
    }
    chunk_get(reader->chunk, reader->next++, row);
    return STEP_ROW;
}

Fields fields_of(Arena *arena, Outputs columns) {
    Fields fields = {RAW_ARRAY(arena, Field, columns.count), columns.count, columns.count};
    for (int i = 0; i < columns.count; i++) fields.items[i] = (Field){"", columns.items[i].type};
    return fields;
}

int column_place(Outputs columns, int column) {
    for (int i = 0; i < columns.count; i++)
        if (columns.items[i].id == column) return i;
    return -1;
}

Indexes column_places(Arena *arena, Outputs wanted, Outputs among) {
    Indexes places = {0};
    FOR_EACH (column, wanted) PUSH(arena, places, column_place(among, column->id));
    return places;
}

// A place of -1 leaves its vector to be set.
Chunk chunk_pick(Arena *arena, Chunk chunk, Indexes places, Selection rows) {
    Chunk picked = chunk_new(arena, places.count, rows.count);
    for (int i = 0; i < places.count; i++)
        if (places.items[i] >= 0) picked.vectors[i] = vector_take(arena, &chunk.vectors[places.items[i]], rows);
    return picked;
}
