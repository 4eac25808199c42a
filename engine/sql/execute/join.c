// The hash join. The right side goes into memory, and each left row looks its partners up there.
//
// A right side that outgrows the memory limit is taken a part at a time, and the left side is set aside to be read once
// for each part.
#include "base/bits.h"
#include "sql/execute/join_table.h"
#include "sql/plan/key_filter.h"

typedef struct {
    Operator base;
    Layout left, right;
    JoinTable *table;
    Rows *left_rows, *right_rows; // that were set aside
    RowCursor left_cursor, right_cursor;
    Rows *keys;    // the distinct keys of the side that is read first, while they are to narrow the other
    Value *values; // one such
    int64_t left_number;
    Bits matched_before; // by left row, where there are several parts
    bool last_part, seeking, matched;
} Join;

static bool can_narrow(const JoinPair *pair, bool right) {
    const Expr *key = right ? pair->right : pair->left;
    return key->kind == EXPR_COLUMN && key_filter_takes(key->type);
}

static void forget_keys(Join *j) {
    rows_release(j->keys), j->keys = NULL;
}

static bool note_key(Join *j, KeyOutcome outcome) {
    if (outcome == KEY_FAILED) forget_keys(j);
    return !j->keys || outcome != KEY_NEW || rows_add(j->keys, j->values, j->base.executor->job->error);
}

static void narrow_side(Join *j, bool right) {
    Arena *arena = &j->base.executor->arena;
    JoinPairs pairs = j->base.rel->lookups.items[0].keys;
    Narrowing narrowing = {j->keys};
    for (int i = 0; j->keys && i < pairs.count; i++) {
        if (!can_narrow(&pairs.items[i], right)) continue;
        PUSH(arena, narrowing.places, i);
        PUSH(arena, narrowing.columns, right ? pairs.items[i].right : pairs.items[i].left);
    }
    if (narrowing.columns.count) operator_narrow(j->base.inputs.items[right], narrowing);
}

static bool read_left_first(Join *j) {
    Operator *op = &j->base;
    Executor *x = op->executor;
    CLEANUP(hash_clear) HashTable seen = {0};
    SCOPED_BUFFER(key);
    j->left_rows = job_rows(x->job, j->left.fields);
    Step step;
    while ((step = operator_next(op->inputs.items[0])) == STEP_ROW) {
        TRY(rows_add(j->left_rows, layout_gather(&j->left), x->job->error));
        if (hash_memory(&seen) > x->memory_limit) forget_keys(j);
        KeyOutcome outcome = j->keys ? join_keys(op, op->rel->lookups.items[0].keys, false, j->values, &key) : KEY_NULL;
        TRY(note_key(j, outcome == KEY_KNOWN && hash_add(&seen, text_in(&key)) ? KEY_NEW : outcome));
    }
    return step == STEP_END;
}

// Fills the table with the right side, or with its next part.
static bool build(Join *j, bool noting_keys) {
    Executor *x = j->base.executor;
    join_table_clear(j->table);
    for (;;) {
        Step step =
            j->right_rows ? layout_read(&j->right, &j->right_cursor, x) : operator_next(j->base.inputs.items[1]);
        if (step != STEP_ROW) return j->last_part = step == STEP_END;
        KeyOutcome outcome = join_table_add(j->table, j->values);
        TRY(!noting_keys || note_key(j, outcome));
        if (join_table_memory(j->table) > x->memory_limit) return true;
    }
}

static bool set_both_aside(Join *j) {
    Job *job = j->base.executor->job;
    j->right_cursor.rows = j->right_rows = job_rows(job, j->right.fields);
    TRY(operator_drain(j->base.inputs.items[1], &j->right, j->right_rows));
    TRY(j->left_rows ||
        operator_drain(j->base.inputs.items[0], &j->left, j->left_rows = job_rows(job, j->left.fields)));
    j->matched_before = bits_new(j->left_rows->count);
    return true;
}

static bool start_join(Operator *op) {
    Join *j = (Join *)op;
    Executor *x = op->executor;
    const Rel *rel = op->rel;
    j->left = layout_of(x, rel->inputs.items[0]->live);
    j->right = layout_of(x, rel->inputs.items[1]->live);
    j->table = join_table_new(op, j->right);
    Fields fields = {0};
    bool narrows = false;
    FOR_EACH (pair, rel->lookups.items[0].keys) {
        PUSH(&x->arena, fields, (Field){"", (rel->reduces ? pair->left : pair->right)->type});
        narrows |= can_narrow(pair, rel->reduces);
    }
    j->values = NEW_ARRAY(&x->arena, Value, fields.count);
    if (narrows && rel->lookups.count == 1 && (rel->reduces || rel->join == JOIN_INNER))
        j->keys = job_rows(x->job, fields);

    if (rel->reduces) {
        TRY(read_left_first(j));
        narrow_side(j, true);
        if (!j->left_rows->count) operator_close(op->inputs.items[1]);
    }
    TRY(build(j, !rel->reduces) && (j->last_part || set_both_aside(j)));
    if (!j->left_rows) narrow_side(j, false);
    j->left_cursor.rows = j->left_rows;
    return true;
}

static Step next_left(Join *j) {
    if (!j->left_rows) return operator_next(j->base.inputs.items[0]);
    Step step = layout_read(&j->left, &j->left_cursor, j->base.executor);
    if (step != STEP_END || j->last_part) return j->left_number++, step;
    TRY(build(j, false));
    j->left_cursor.offset = j->left_cursor.used = j->left_cursor.window.size = 0;
    j->left_number = 1;
    return layout_read(&j->left, &j->left_cursor, j->base.executor);
}

static Step next_joined(Operator *op) {
    Join *j = (Join *)op;
    const Rel *rel = op->rel;
    if (rel->join == JOIN_INNER && j->last_part && !join_table_count(j->table)) return STEP_END;
    for (;;) {
        Step step = j->seeking ? join_table_next(j->table) : STEP_END;
        TRY(step);
        if (step == STEP_ROW) {
            if (j->matched_before.bytes) bits_add(j->matched_before, j->left_number);
            return j->matched = true, j->seeking = !rel->first_match, STEP_ROW;
        }
        bool alone = j->seeking && !j->matched && j->last_part && rel->join == JOIN_LEFT;
        j->seeking = false;
        if (alone) return operator_give_nulls(op->inputs.items[1]), STEP_ROW;

        if ((step = next_left(j)) != STEP_ROW) return step;
        j->matched = j->matched_before.bytes && bits_have(j->matched_before, j->left_number);
        j->seeking = !j->matched || !rel->first_match;
        if (j->seeking) join_table_seek(j->table);
    }
}

static void close_join(Operator *op) {
    Join *j = (Join *)op;
    join_table_clear(j->table);
    row_cursor_close(&j->left_cursor), rows_release(j->left_rows);
    row_cursor_close(&j->right_cursor), rows_release(j->right_rows);
    forget_keys(j);
    bits_free(&j->matched_before);
}

const OperatorClass JOIN_OPERATOR = {sizeof(Join), start_join, next_joined, close_join};
