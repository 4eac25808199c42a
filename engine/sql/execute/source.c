// The operators that read rows from memory or a scratch file: fixed ones, a table function's, and a shared result.
#include "sql/execute/operator.h"
#include "value/chunk_spool.h"

typedef struct {
    Operator base;
    RowCursor cursor;
    Rows *produced;
    Indexes places; // of its live columns among the source's
    Value *row, *live;
    ChunkBuffer buffer;
} SourceReader;

static void prepare_source(SourceReader *s) {
    Executor *x = s->base.executor;
    const Rel *rel = s->base.rel;
    s->places = column_places(&x->arena, rel->live, rel->outputs);
    s->row = NEW_ARRAY(&x->arena, Value, rel->outputs.count);
    s->live = NEW_ARRAY(&x->arena, Value, rel->live.count);
    s->buffer = chunk_buffer_new(&x->arena, s->base.fields);
    s->cursor.rows = rel->source->rows;
    if (!rel->source->produce) return;
    bool *wanted = NEW_ARRAY(&x->arena, bool, rel->outputs.count);
    FOR_EACH (place, s->places) wanted[*place] = true;
    rel->source->wanted = wanted;
    s->cursor.rows = s->produced = job_rows(x->job, rel->source->fields);
}

// Calls the table function for the arguments that a row of `columns` gives.
static bool produce(SourceReader *s, Outputs columns, Chunk chunk, int row) {
    RowSource *source = s->base.rel->source;
    Eval eval = operator_eval(&s->base, columns, chunk, row);
    Value *args = NEW_ARRAY(eval.arena, Value, source->args.count);
    for (int i = 0; i < source->args.count; i++) TRY(expr_eval(&eval, source->args.items[i], &args[i]));
    rows_clear(s->produced);
    s->cursor.offset = s->cursor.used = s->cursor.window.size = 0;
    source->calls++;
    return source->produce(eval.job, source, args, s->produced);
}

static bool start_source(Operator *op) {
    prepare_source((SourceReader *)op);
    return !op->rel->source->produce || produce((SourceReader *)op, (Outputs){0}, (Chunk){0}, 0);
}

static Step next_source_row(Operator *op, const Value **row) {
    SourceReader *s = (SourceReader *)op;
    Step step = row_cursor_next(&s->cursor, s->row, op->executor->job->error);
    for (int i = 0; step == STEP_ROW && i < s->places.count; i++) s->live[i] = s->row[s->places.items[i]];
    return *row = s->live, step;
}

static Step next_of_source(Operator *op, Chunk *out) {
    return operator_fill(op, &((SourceReader *)op)->buffer, next_source_row, out);
}

static void close_source(Operator *op) {
    SourceReader *s = (SourceReader *)op;
    row_cursor_close(&s->cursor);
    rows_release(s->produced);
    chunk_buffer_free(&s->buffer);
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

// A join whose right side is a table function of the left.
typedef struct {
    Operator base;
    Indexes left_places, right_places;
    Chunk left;
    int row; // of that
    bool producing, matched;
} Lateral;

static bool start_lateral(Operator *op) {
    Lateral *l = (Lateral *)op;
    l->left_places = column_places(&op->executor->arena, op->rel->live, op->rel->inputs.items[0]->live);
    l->right_places = column_places(&op->executor->arena, op->rel->live, op->rel->inputs.items[1]->live);
    prepare_source((SourceReader *)op->inputs.items[1]);
    return op->inputs.items[1]->started = true;
}

static bool test_pair(Lateral *l, const Value *right, bool *holds) {
    const Rel *rel = l->base.rel;
    Outputs columns = rel->inputs.items[1]->live;
    if (!rel->condition) return *holds = true;
    Eval eval = operator_eval(&l->base, rel->inputs.items[0]->live, l->left, l->row);
    for (int i = 0; i < columns.count; i++) l->base.executor->slots[columns.items[i].id] = right[i];
    Value value;
    TRY(expr_eval(&eval, rel->condition, &value));
    return *holds = !value.null && value.n, true;
}

// Gives the next partner of the left row, or of a later one in its chunk.
static Step next_partner(Lateral *l, const Value **right) {
    SourceReader *function = (SourceReader *)l->base.inputs.items[1];
    while (l->row < l->left.count) {
        if (!l->producing) {
            TRY(job_check(l->base.executor->job) &&
                produce(function, l->base.rel->inputs.items[0]->live, l->left, l->row));
            l->producing = true, l->matched = false;
        }
        bool holds = false;
        Step step = next_source_row(&function->base, right);
        TRY(step && (step == STEP_END || test_pair(l, *right, &holds)));
        function->base.rows += step == STEP_ROW;
        if (step == STEP_END && !l->matched && l->base.rel->join == JOIN_LEFT) {
            for (int i = 0; i < function->places.count; i++) function->live[i] = NULL_VALUE;
            holds = true;
        }
        if (holds) return l->matched = true, STEP_ROW;
        if (step == STEP_END) l->producing = false, l->row++;
    }
    return STEP_END;
}

static Step next_lateral(Operator *op, Chunk *out) {
    Lateral *l = (Lateral *)op;
    Step step = STEP_ROW;
    if (l->row == l->left.count) {
        l->row = l->left.count = 0;
        if ((step = operator_next(op->inputs.items[0], &l->left)) != STEP_ROW) return step;
    }
    ChunkBuffer *rights = &((SourceReader *)op->inputs.items[1])->buffer;
    int room = operator_room(op), *lefts = RAW_ARRAY(&op->scratch, int, room);
    const Value *right;
    chunk_buffer_clear(rights);
    while (rights->chunk.count < room && arena_size(&rights->text) < CHUNK_TEXT &&
           (step = next_partner(l, &right)) == STEP_ROW) {
        lefts[rights->chunk.count] = l->row;
        chunk_buffer_add(rights, right);
    }
    *out = chunk_pick(&op->scratch, l->left, l->left_places, (Selection){lefts, rights->chunk.count});
    for (int i = 0; i < out->width; i++)
        if (l->right_places.items[i] >= 0) out->vectors[i] = rights->chunk.vectors[l->right_places.items[i]];
    return step ? STEP_ROW : STEP_FAILED;
}

const OperatorClass SOURCE_OPERATOR = {sizeof(SourceReader), start_source, next_of_source, close_source};
const OperatorClass SHARED_OPERATOR = {sizeof(Shared), start_shared, next_shared, close_shared};
const OperatorClass LATERAL_OPERATOR = {sizeof(Lateral), start_lateral, next_lateral};
