// The hash join. The right side goes into memory, and each chunk of the left looks its partners up there.
//
// A right side that outgrows its part of the budget is taken a part at a time, and the left side is set aside to be
// read once for each part.
#include "base/bits.h"
#include "base/value/chunk_spool.h"
#include "sql/execute/join_table.h"
#include "sql/execute/narrowing.h"
#include "sql/plan/key_filter.h"

// Where each of some columns is: among the left side's, or else among those that the table keeps.
typedef struct {
    Indexes left, right;
} Sides;

// What a pair of rows must pass.
typedef struct {
    Evaluator evaluator; // with no expression if there is nothing
    Sides sides;
} PairTest;

typedef struct {
    Operator base;
    JoinTable *table;
    JoinSearch search;
    Sides output;
    PairTest rest, whole; // for pairs whose keys are equal, and for any
    int settled;          // left rows of the chunk that need not be given alone

    KeyTable left_keys;               // while they narrow the right side
    ChunkSpool left_rows, right_rows; // that were set aside
    ChunkCursor left_cursor, right_cursor;
    int64_t left_read;   // rows before the chunk
    Bits matched_before; // by left row, where there are several parts
    bool last_part;
} Join;

static bool can_narrow(const JoinPair *pair, bool right) {
    const Expr *key = right ? pair->right : pair->left;
    return key->kind == EXPR_COLUMN && key_filter_takes(key->type) &&
           key_filter_takes((right ? pair->left : pair->right)->type);
}

static void narrow_side(Join *j, bool right, const KeyTable *keys) {
    Arena *arena = &j->base.executor->arena;
    JoinPairs pairs = j->base.rel->lookups.items[0].keys;
    Narrowing narrowing = {.keys = chunk_new(arena, pairs.count, key_count(keys))};
    for (int i = 0; i < pairs.count; i++) {
        if (!can_narrow(&pairs.items[i], right)) continue;
        narrowing.keys.vectors[narrowing.columns.count] = keys->keys.chunk.vectors[i];
        PUSH(arena, narrowing.columns, right ? pairs.items[i].right : pairs.items[i].left);
    }
    if ((narrowing.keys.width = narrowing.columns.count)) operator_narrow(j->base.inputs.items[right], narrowing);
}

static void start_spool(Join *j, bool right) {
    ChunkSpool *spool = right ? &j->right_rows : &j->left_rows;
    *spool =
        chunk_spool_new(store_scratch(j->base.executor->job->firn->store), j->base.inputs.items[right]->fields.count);
    (right ? &j->right_cursor : &j->left_cursor)->spool = spool;
}

static bool read_left_first(Join *j) {
    Operator *op = &j->base;
    bool narrows = op->rel->lookups.count == 1;
    start_spool(j, false);
    Chunk left;
    Step step;
    for (; (step = operator_next(op->inputs.items[0], &left)) == STEP_ROW; arena_reset(&op->scratch)) {
        JoinKeys keys;
        TRY(chunk_spool_add(&j->left_rows, left, op->executor->job->error));
        if (!narrows) continue;
        TRY(join_keys(j->search.keys.items, op->rel->lookups.items, left, &keys));
        key_table_add(&j->left_keys, &op->scratch, keys.keys);
        narrows = !keys.failed && !operator_is_full(op, key_table_memory(&j->left_keys));
        if (!narrows) key_table_clear(&j->left_keys);
    }
    if (narrows) narrow_side(j, true, &j->left_keys);
    if (!j->left_rows.count) operator_close(op->inputs.items[1]);
    return step == STEP_END;
}

// Fills the table with the right side, or with its next part.
static bool build(Join *j) {
    Operator *op = &j->base;
    join_table_clear(j->table);
    join_search_clear(&j->search);
    Step step;
    do {
        Chunk right;
        step = j->right_cursor.spool ? chunk_cursor_next(&j->right_cursor, &right, op->executor->job->error)
                                     : operator_next(op->inputs.items[1], &right);
        TRY(step && (step == STEP_END || join_table_add(j->table, right)));
        arena_reset(&op->scratch);
    } while (step == STEP_ROW && !operator_is_full(op, join_table_memory(j->table) + key_table_memory(&j->left_keys)));
    join_table_finish(j->table);
    j->last_part = step == STEP_END;
    return true;
}

static bool set_aside(Join *j, bool right) {
    start_spool(j, right);
    Chunk chunk;
    Step step;
    while ((step = operator_next(j->base.inputs.items[right], &chunk)) == STEP_ROW)
        TRY(chunk_spool_add(right ? &j->right_rows : &j->left_rows, chunk, j->base.executor->job->error));
    return step == STEP_END;
}

static Sides sides_of(const Join *j, Outputs columns) {
    Arena *arena = &j->base.executor->arena;
    return (Sides){column_places(arena, columns, j->base.rel->inputs.items[0]->live),
                   column_places(arena, columns, j->table->columns)};
}

static Evaluator evaluator_of_pairs(Operator *op, Expr *condition) {
    Arena *arena = &op->executor->arena;
    Outputs both = {0};
    if (!condition) return (Evaluator){0};
    FOR_EACH (input, op->rel->inputs)
        FOR_EACH (column, (*input)->live) PUSH(arena, both, *column);
    return evaluator_new(op, EXPRS(arena, condition), both);
}

static bool keys_may_fail(const Rel *rel) {
    FOR_EACH (lookup, rel->lookups)
        FOR_EACH (pair, lookup->keys)
            if (pair->left->kind != EXPR_COLUMN || pair->right->kind != EXPR_COLUMN) return true;
    return false;
}

static void prepare_join(Join *j) {
    Operator *op = &j->base;
    const Rel *rel = op->rel;
    j->rest.evaluator = evaluator_of_pairs(op, rel->lookups.items[0].rest);
    j->whole.evaluator = evaluator_of_pairs(op, keys_may_fail(rel) ? rel->condition : NULL);
    Outputs kept = {0};
    FOR_EACH (column, rel->inputs.items[1]->live)
        if (column_place(rel->live, column->id) >= 0 || column_place(j->rest.evaluator.columns, column->id) >= 0 ||
            column_place(j->whole.evaluator.columns, column->id) >= 0)
            PUSH(&op->executor->arena, kept, *column);
    j->table = join_table_new(op, kept);
    j->search = (JoinSearch){op, j->table, join_key_evaluators(op, false)};
    j->left_keys = join_key_table(j->search.keys.items);
    j->output = sides_of(j, rel->live);
    j->rest.sides = sides_of(j, j->rest.evaluator.columns);
    j->whole.sides = sides_of(j, j->whole.evaluator.columns);
}

static bool start_join(Operator *op) {
    Join *j = (Join *)op;
    const Rel *rel = op->rel;
    prepare_join(j);
    op->inputs.items[1]->unsliced = !keys_may_fail(rel);
    TRY((!rel->reduces || read_left_first(j)) && build(j));
    if (!j->last_part) {
        TRY(set_aside(j, true) && (rel->reduces || set_aside(j, false)));
        j->matched_before = bits_new(j->left_rows.count);
    } else if (rel->join == JOIN_INNER && !j->table->count) {
        operator_close(op->inputs.items[0]);
    } else if (rel->join == JOIN_INNER && !rel->reduces && rel->lookups.count == 1 && !j->table->any_failed) {
        narrow_side(j, false, &j->table->indexes.items[0].keys);
    }
    return true;
}

static bool fork_join(const Operator *op, Operator *copy) {
    const Join *j = (const Join *)op;
    Join *own = (Join *)copy;
    if (j->left_cursor.spool || !join_table_is_plain(j->table)) return false;
    own->search = (JoinSearch){copy, j->table};
    own->output = j->output;
    own->rest.sides = j->rest.sides;
    own->last_part = true;
    return evaluators_fork(j->search.keys, copy, &own->search.keys) &&
           (!j->rest.evaluator.op || evaluator_fork(&j->rest.evaluator, copy, &own->rest.evaluator));
}

static Step read_left(Join *j, Chunk *left) {
    Error *error = j->base.executor->job->error;
    if (!j->left_cursor.spool) return operator_next(j->base.inputs.items[0], left);
    Step step = chunk_cursor_next(&j->left_cursor, left, error);
    if (step != STEP_END || j->last_part) return step;
    TRY(build(j));
    chunk_cursor_close(&j->left_cursor);
    j->left_read = 0;
    return chunk_cursor_next(&j->left_cursor, left, error);
}

static Step search_next_chunk(Join *j) {
    JoinSearch *s = &j->search;
    for (int row = 0; j->matched_before.bytes && row < s->left.count; row++)
        if (s->matched[row]) bits_add(j->matched_before, j->left_read + row);
    j->left_read += s->left.count;
    j->settled = s->row = s->left.count = 0;
    Chunk left;
    Step step = read_left(j, &left);
    if (step != STEP_ROW) return step;
    TRY(join_search_start(s, left));
    for (int row = 0; j->matched_before.bytes && row < left.count; row++)
        s->matched[row] = bits_have(j->matched_before, j->left_read + row);
    return STEP_ROW;
}

static Chunk gather_pairs(Join *j, Sides sides, Selection lefts, Selection rights) {
    Arena *scratch = &j->base.scratch;
    Chunk pairs = chunk_pick(scratch, j->search.left, sides.left, lefts);
    for (int i = 0; i < pairs.width; i++)
        if (sides.left.items[i] < 0)
            pairs.vectors[i] = vector_take(scratch, &j->search.table->rows.chunk.vectors[sides.right.items[i]], rights);
    return pairs;
}

// Keeps the pairs that match. Row by row, nothing is tested after a first match where no other is wanted.
static bool test_pairs(Join *j, PairTest *test, Selection *lefts, Selection *rights) {
    Arena *scratch = &j->base.scratch;
    Chunk columns = gather_pairs(j, test->sides, *lefts, *rights), truths;
    Selection passed;
    bool ok = true;
    if (evaluate_at_once(&test->evaluator, columns, &truths)) {
        passed = vector_true_rows(scratch, truths.vectors, first_rows(columns.count));
    } else {
        int *pairs = RAW_ARRAY(scratch, int, columns.count), count = 0, matched = -1;
        for (int i = 0; ok && i < columns.count; i++) {
            int left = selected_row(*lefts, i);
            bool holds = false, wanted = !j->base.rel->first_match || (left != matched && !j->search.matched[left]);
            ok = !wanted || evaluator_test_row(&test->evaluator, columns, i, &holds);
            if (holds) {
                pairs[count++] = i;
                matched = left;
            }
        }
        passed = (Selection){pairs, count};
    }
    *lefts = selection_within(scratch, *lefts, passed);
    *rights = selection_within(scratch, *rights, passed);
    return ok;
}

// Drops the matches after a first one, and puts each left row before `finished` that has none in its place.
static void settle_pairs(Join *j, int finished, Selection *lefts, Selection *rights) {
    const Rel *rel = j->base.rel;
    bool *matched = j->search.matched, keeps_alone = rel->join == JOIN_LEFT && j->last_part;
    int room = lefts->count + j->search.left.count, *left_rows = RAW_ARRAY(&j->base.scratch, int, 2 * room),
        *right_rows = left_rows + room, count = 0;
    for (int i = 0; i <= lefts->count; i++) {
        int left = i < lefts->count ? selected_row(*lefts, i) : finished;
        for (; keeps_alone && j->settled < left; j->settled++) {
            left_rows[count] = j->settled;
            right_rows[count] = j->search.table->count;
            count += !matched[j->settled];
        }
        if (i == lefts->count || (rel->first_match && matched[left])) continue;
        matched[left] = true;
        left_rows[count] = left;
        right_rows[count++] = selected_row(*rights, i);
    }
    *lefts = (Selection){left_rows, count};
    *rights = (Selection){right_rows, count};
}

static Step next_joined(Operator *op, Chunk *out) {
    Join *j = (Join *)op;
    JoinSearch *s = &j->search;
    Step step = s->row == s->left.count ? search_next_chunk(j) : STEP_ROW;
    if (step != STEP_ROW) return step;
    Selection lefts, rights;
    join_search_next(s, &lefts, &rights);
    PairTest *test = s->unkeyed ? &j->whole : &j->rest;
    bool ok = !lefts.count || !test->evaluator.op || test_pairs(j, test, &lefts, &rights);
    if (op->rel->join == JOIN_LEFT || op->rel->first_match) settle_pairs(j, ok ? s->row : 0, &lefts, &rights);
    *out = gather_pairs(j, j->output, lefts, rights);
    return ok;
}

// A helper's copy has no table of its own.
static void close_join(Operator *op) {
    Join *j = (Join *)op;
    if (j->table) {
        join_table_clear(j->table);
        key_table_clear(&j->left_keys);
    }
    join_search_clear(&j->search);
    chunk_cursor_close(&j->left_cursor);
    chunk_spool_free(&j->left_rows);
    chunk_cursor_close(&j->right_cursor);
    chunk_spool_free(&j->right_rows);
    bits_free(&j->matched_before);
}

const OperatorClass JOIN_OPERATOR = {sizeof(Join), start_join, next_joined, close_join, fork_join};
