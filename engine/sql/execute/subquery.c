// The roots that others read: shared relations, and subqueries. Each is run once, when it is first needed.
#include "base/value/chunk_spool.h"
#include "base/value/key.h"
#include "sql/execute/key_set.h"

// IN compares with three values. A row's pattern says which of its columns are NULL, and two rows may be equal if they
// agree outside both patterns. So `members` has each row under each pattern that has been asked about.
struct Result {
    ChunkSpool rows;
    Fields fields;
    Error *failure;
    Value *first;     // of a subquery that gives a value
    Texts patterns;   // of the rows
    Map known, asked; // patterns
    KeySet members;
    Buffer key;
};

static Result *result_of(Operator *reader, const Rel *root, int64_t most_rows) {
    Executor *x = reader->executor;
    Result *result = x->results[root->number];
    if (result && result->failure) {
        *x->job->error = *result->failure;
        return NULL;
    }
    if (result) return result;

    result = x->results[root->number] = NEW(&x->arena, Result);
    Operator *op = operator_new(x, root, reader);
    operator_limit(op, most_rows);
    result->fields = op->fields;
    result->known.arena = result->asked.arena = &x->arena;
    key_set_init(&result->members, x);
    result->rows = chunk_spool_new(store_scratch(x->job->firn->store), op->fields.count);
    Chunk chunk;
    Step step;
    do step = operator_next(op, &chunk);
    while (step == STEP_ROW && (step = chunk_spool_add(&result->rows, chunk, x->job->error)));
    operator_close(op);
    if (step) return result;
    *(result->failure = NEW(&x->arena, Error)) = *x->job->error;
    return NULL;
}

const ChunkSpool *result_chunks(Operator *reader, const Rel *root) {
    const Result *result = result_of(reader, root, INT64_MAX);
    return result ? &result->rows : NULL;
}

static Text pattern_of(const Value *row, int count, char *space) {
    for (int i = 0; i < count; i++) space[i] = (char)row[i].null;
    return (Text){space, (size_t)count};
}

static Text member_key(Result *result, const Value *row, Text own, Text asked) {
    result->key.size = 0;
    for (size_t i = 0; i < own.size; i++) {
        buffer_char(&result->key, (char)(2 * own.data[i] + asked.data[i]));
        if (!own.data[i] && !asked.data[i]) key_encode(&result->key, result->fields.items[i].type, &row[i]);
    }
    return text_in(&result->key);
}

// The columns that IN compares come first. Any others were added for another reader.
static bool add_members(Executor *x, Result *result, Text asked, Arena *scratch) {
    int count = (int)asked.size;
    Value *row = NEW_ARRAY(scratch, Value, result->fields.count);
    char *space = NEW_ARRAY(scratch, char, count);
    CLEANUP(chunk_cursor_close) ChunkCursor cursor = {&result->rows};
    Chunk chunk;
    Step step;
    while ((step = chunk_cursor_next(&cursor, &chunk, x->job->error)) == STEP_ROW) {
        for (int i = 0; i < chunk.count; i++) {
            chunk_get(chunk, i, row);
            Text own = pattern_of(row, count, space);
            if (map_add(&result->known, own)) PUSH(&x->arena, result->patterns, text_copy(&x->arena, own));
            TRY(key_set_add(&result->members, member_key(result, row, own, asked)));
        }
        TRY(job_check(x->job));
    }
    return step == STEP_END;
}

static bool eval_in(const Eval *eval, Expr *in, Result *result, Value *out) {
    Operator *op = eval->executor;
    Value *row = NEW_ARRAY(eval->arena, Value, in->args.count);
    for (int i = 0; i < in->args.count; i++) TRY(expr_eval(eval, in->args.items[i], &row[i]));
    Text asked = pattern_of(row, in->args.count, NEW_ARRAY(eval->arena, char, in->args.count));
    TRY(!map_add(&result->asked, asked) || add_members(op->executor, result, asked, eval->arena));
    *out = value_int(false);
    FOR_EACH (pattern, result->patterns) {
        Text own = *pattern;
        bool found;
        TRY(key_set_find(&result->members, member_key(result, row, own, asked), &found));
        if (!found) continue;
        if (!memchr(own.data, true, own.size) && text_equal(own, asked)) {
            *out = value_int(true);
            return true;
        }
        *out = NULL_VALUE;
    }
    return true;
}

bool subquery_eval(const Eval *eval, Expr *expr, Value *out) {
    Operator *op = eval->executor;
    Arena *arena = &op->executor->arena;
    assert(!expr->outer.count); // the optimiser leaves none that is correlated
    Result *result = result_of(op, expr->query, expr->kind == EXPR_IN ? INT64_MAX : 1);
    TRY(result);
    if (expr->kind == EXPR_IN) return eval_in(eval, expr, result, out);
    if (expr->kind == EXPR_EXISTS) {
        *out = value_int(result->rows.count);
        return true;
    }
    if (!result->first) {
        CLEANUP(chunk_cursor_close) ChunkCursor cursor = {&result->rows};
        Chunk chunk;
        Step step = chunk_cursor_next(&cursor, &chunk, eval->job->error);
        TRY(step);
        *(result->first = NEW(arena, Value)) =
            step == STEP_END ? NULL_VALUE : value_copy(arena, expr->type, vector_get(chunk.vectors, 0));
    }
    *out = *result->first;
    return true;
}

void results_free(Executor *x) {
    for (int i = 0; x->results && i < x->plan.rels.count; i++) {
        Result *result = x->results[i];
        if (!result) continue;
        chunk_spool_free(&result->rows);
        map_free(&result->known);
        map_free(&result->asked);
        key_set_free(&result->members);
        buffer_free(&result->key);
    }
}
