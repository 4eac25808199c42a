// A join whose right side is a table function of the left, such as FLATTEN.
#include "sql/execute/evaluator.h"
#include "sql/execute/source.h"

typedef struct {
    Operator base;
    SourceReader function;
    Evaluator arguments; // its operator is the function's, whose scratch arena lasts over several steps
    Indexes left_places, right_places;
    Chunk input;      // the left side's chunk
    int done;         // rows of it that have been given their arguments
    Chunk left, args; // the last of those
    Error *failure;   // of the arguments of the next
    int row;
    bool producing, matched;
} Lateral;

static void prepare_lateral(Lateral *l, Operator *function, RowSource *source) {
    Executor *x = l->base.executor;
    const Rel *rel = l->base.rel;
    l->left_places = column_places(&x->arena, rel->live, rel->inputs.items[0]->live);
    l->right_places = column_places(&x->arena, rel->live, function->rel->live);
    l->arguments = evaluator_new(function, source->args, rel->inputs.items[0]->live);
    source_reader_open(&l->function, x, function->rel, source);
}

static bool start_lateral(Operator *op) {
    prepare_lateral((Lateral *)op, op->inputs.items[1], op->rel->inputs.items[1]->source);
    return true;
}

// The first column of a portable table function, SEQ, counts its calls, and so needs them all in order.
static bool fork_lateral(const Operator *op, Operator *copy) {
    const Lateral *l = (const Lateral *)op;
    if (!l->function.source->portable || l->function.source->wanted[0] || op->rel->condition || !l->arguments.program)
        return false;
    RowSource *source = NEW(&copy->executor->arena, RowSource);
    *source = *l->function.source;
    prepare_lateral((Lateral *)copy, operator_of_class(copy->executor, &SOURCE_OPERATOR, l->arguments.op->rel), source);
    return true;
}

static Step next_left_rows(Lateral *l) {
    Operator *op = &l->base;
    Error *error = op->executor->job->error;
    if (l->failure) {
        *error = *l->failure;
        return STEP_FAILED;
    }
    if (l->done == l->input.count) {
        l->done = l->input.count = 0;
        Step step = operator_next(op->inputs.items[0], &l->input);
        if (step != STEP_ROW) return step;
    }
    Arena *arena = &l->arguments.op->scratch;
    arena_reset(arena);
    l->left = chunk_slice(arena, l->input, l->done, l->input.count - l->done);
    if (!evaluate(&l->arguments, evaluator_columns(&l->arguments, l->left, first_rows(l->left.count)), &l->args))
        *(l->failure = NEW(&op->executor->arena, Error)) = *error;
    l->done += l->left.count = l->args.count;
    l->row = 0;
    return STEP_ROW;
}

static bool test_pair(Lateral *l, bool *holds) {
    const Rel *rel = l->base.rel;
    Outputs columns = rel->inputs.items[1]->live;
    if (!rel->condition) return *holds = true;
    Eval eval = operator_eval(&l->base, rel->inputs.items[0]->live, l->left, l->row);
    for (int i = 0; i < columns.count; i++) l->base.executor->slots[columns.items[i].id] = l->function.live[i];
    Value value;
    TRY(expr_eval(&eval, rel->condition, &value));
    *holds = !value.null && value.n;
    return true;
}

// Leaves in the function's `live` the next partner of the left row, or of a later one at hand.
static Step next_partner(Lateral *l) {
    SourceReader *function = &l->function;
    while (l->row < l->left.count) {
        if (!l->producing) {
            TRY((function->source->portable || job_check(function->job)) &&
                source_reader_produce(function, l->args, l->row));
            l->producing = true;
            l->matched = false;
        }
        bool holds = false;
        Step step = source_reader_next(function);
        TRY(step && (step == STEP_END || test_pair(l, &holds)));
        l->arguments.op->rows += step == STEP_ROW;
        if (step == STEP_END && !l->matched && l->base.rel->join == JOIN_LEFT) {
            for (int i = 0; i < function->places.count; i++) function->live[i] = NULL_VALUE;
            holds = true;
        }
        if (holds) {
            l->matched = true;
            return STEP_ROW;
        }
        if (step == STEP_END) {
            l->producing = false;
            l->row++;
        }
    }
    return STEP_END;
}

static Step next_lateral(Operator *op, Chunk *out) {
    Lateral *l = (Lateral *)op;
    Step step = l->row == l->left.count ? next_left_rows(l) : STEP_ROW;
    if (step != STEP_ROW) return step;
    ChunkBuffer *rights = &l->function.buffer;
    int room = operator_room(op), *lefts = RAW_ARRAY(&op->scratch, int, room);
    chunk_buffer_clear(rights);
    while (rights->chunk.count < room && arena_size(&rights->text) < CHUNK_TEXT &&
           (step = next_partner(l)) == STEP_ROW) {
        lefts[rights->chunk.count] = l->row;
        chunk_buffer_add(rights, l->function.live);
    }
    *out = chunk_pick(&op->scratch, l->left, l->left_places, (Selection){lefts, rights->chunk.count});
    for (int i = 0; i < out->width; i++)
        if (l->right_places.items[i] >= 0) out->vectors[i] = rights->chunk.vectors[l->right_places.items[i]];
    return step ? STEP_ROW : STEP_FAILED;
}

static void close_lateral(Operator *op) {
    Lateral *l = (Lateral *)op;
    source_reader_close(&l->function);
    operator_close(l->arguments.op);
}

const OperatorClass LATERAL_OPERATOR = {sizeof(Lateral), start_lateral, next_lateral, close_lateral, fork_lateral};
