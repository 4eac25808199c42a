// The operators that read rows from memory or a scratch file: fixed ones, a table function's, and a shared result.
#include "sql/execute/source.h"

#include "base/value/chunk_spool.h"
#include "sql/execute/evaluator.h"

void source_reader_open(SourceReader *r, Executor *x, const Rel *rel, RowSource *source) {
    *r = (SourceReader){x->job,
                        source,
                        {source->rows},
                        .places = column_places(&x->arena, rel->live, rel->outputs),
                        NEW_ARRAY(&x->arena, Value, source->args.count),
                        NEW_ARRAY(&x->arena, Value, rel->outputs.count),
                        NEW_ARRAY(&x->arena, Value, rel->live.count),
                        chunk_buffer_new(&x->arena, fields_of(&x->arena, rel->live))};
    if (!source->produce) return;
    bool *wanted = NEW_ARRAY(&x->arena, bool, rel->outputs.count);
    FOR_EACH (place, r->places) wanted[*place] = true;
    source->wanted = wanted;
    r->cursor.rows = r->produced = job_rows(x->job, source->fields);
}

bool source_reader_produce(SourceReader *r, Chunk args, int row) {
    chunk_get(args, row, r->args);
    rows_clear(r->produced);
    r->cursor.offset = r->cursor.used = r->cursor.window.size = 0;
    r->source->calls++;
    return source_produce(r->job, r->source, r->args, r->produced);
}

Step source_reader_next(SourceReader *r) {
    Step step = row_cursor_next(&r->cursor, r->row, r->job->error);
    for (int i = 0; step == STEP_ROW && i < r->places.count; i++) r->live[i] = r->row[r->places.items[i]];
    return step;
}

void source_reader_close(SourceReader *r) {
    row_cursor_close(&r->cursor);
    rows_release(r->produced);
    chunk_buffer_free(&r->buffer);
}

typedef struct {
    Operator base;
    SourceReader reader;
} SourceScan;

static bool start_source(Operator *op) {
    SourceReader *reader = &((SourceScan *)op)->reader;
    source_reader_open(reader, op->executor, op->rel, op->rel->source);
    if (!reader->produced) return true;
    Evaluator arguments = evaluator_new(op, reader->source->args, (Outputs){0});
    Chunk args;
    return evaluate(&arguments, (Chunk){.count = 1}, &args) && source_reader_produce(reader, args, 0);
}

static Step next_source_row(Operator *op, const Value **row) {
    SourceReader *reader = &((SourceScan *)op)->reader;
    *row = reader->live;
    return source_reader_next(reader);
}

static Step next_of_source(Operator *op, Chunk *out) {
    return operator_fill(op, &((SourceScan *)op)->reader.buffer, next_source_row, out);
}

static void close_source(Operator *op) {
    source_reader_close(&((SourceScan *)op)->reader);
}

typedef struct {
    Operator base;
    ChunkCursor cursor;
    Indexes places;
} Shared;

// The result has the root's live columns, which are some of its outputs. This relation's outputs match those by place.
static bool start_shared(Operator *op) {
    Shared *s = (Shared *)op;
    const Rel *root = op->rel->inputs.items[0];
    FOR_EACH (column, op->rel->live)
        PUSH(&op->executor->arena, s->places,
             column_place(root->live, root->outputs.items[rel_column_index(op->rel, column->id)].id));
    return (s->cursor.spool = result_chunks(op, root));
}

static Step next_shared(Operator *op, Chunk *out) {
    Shared *s = (Shared *)op;
    Chunk in;
    Step step = chunk_cursor_next(&s->cursor, &in, op->executor->job->error);
    if (step == STEP_ROW) *out = chunk_pick(&op->scratch, in, s->places, first_rows(in.count));
    return step;
}

static void close_shared(Operator *op) {
    chunk_cursor_close(&((Shared *)op)->cursor);
}

const OperatorClass SOURCE_OPERATOR = {sizeof(SourceScan), start_source, next_of_source, close_source};
const OperatorClass SHARED_OPERATOR = {sizeof(Shared), start_shared, next_shared, close_shared};
