// The roots that others read: shared relations, and subqueries. Each is run once, when it is first needed.
#include "sql/execute/operator.h"
#include "value/key.h"

// IN compares with three values. A row's pattern says which of its columns are NULL, and two rows may be equal if they
// agree outside both patterns. So `members` has each row under each pattern that has been asked about.
struct Result {
    Rows *rows;
    Error *failure;
    Value *first;       // of a subquery that gives a value
    HashTable patterns; // of the rows
    HashTable asked;    // patterns
    HashTable members;
    Buffer key;
};

static Result *result_of(Operator *reader, const Rel *root, int64_t most_rows) {
    Executor *x = reader->executor;
    Result *result = x->results[root->number];
    if (result) return result->failure ? (*x->job->error = *result->failure, NULL) : result;

    result = x->results[root->number] = NEW(&x->arena, Result);
    Layout layout = layout_of(x, root->live);
    Operator *op = operator_new(x, root, reader);
    result->rows = job_rows(x->job, layout.fields);
    Step step = STEP_ROW;
    while (result->rows->count != most_rows && (step = operator_next(op)) == STEP_ROW)
        if (!rows_add(result->rows, layout_gather(&layout), x->job->error))
            step = STEP_FAILED, most_rows = result->rows->count;
    operator_close(op);
    if (step) return result;
    *(result->failure = NEW(&x->arena, Error)) = *x->job->error;
    return NULL;
}

const Rows *result_rows(Operator *reader, const Rel *root) {
    const Result *result = result_of(reader, root, -1);
    return result ? result->rows : NULL;
}

static Text pattern_of(const Value *row, int count, char *space) {
    for (int i = 0; i < count; i++) space[i] = (char)row[i].null;
    return (Text){space, (size_t)count};
}

static Text member_key(Result *result, const Value *row, Text own, Text asked) {
    result->key.size = 0;
    for (size_t i = 0; i < own.size; i++) {
        buffer_char(&result->key, (char)(2 * own.data[i] + asked.data[i]));
        if (!own.data[i] && !asked.data[i]) key_encode(&result->key, result->rows->fields.items[i].type, &row[i]);
    }
    return text_in(&result->key);
}

static bool add_members(Executor *x, Result *result, Text asked, Arena *scratch) {
    int count = result->rows->fields.count;
    Value *row = NEW_ARRAY(scratch, Value, count);
    char *space = NEW_ARRAY(scratch, char, count);
    SCOPED_CURSOR(cursor, result->rows);
    Step step;
    while ((step = row_cursor_next(&cursor, row, x->job->error)) == STEP_ROW) {
        Text own = pattern_of(row, count, space);
        hash_add(&result->patterns, own);
        hash_add(&result->members, member_key(result, row, own, asked));
        TRY(executor_tick(x));
    }
    return step == STEP_END;
}

static bool eval_in(const Eval *eval, Expr *in, Result *result, Value *out) {
    Operator *op = eval->executor;
    Value *row = NEW_ARRAY(eval->arena, Value, in->args.count);
    for (int i = 0; i < in->args.count; i++) TRY(expr_eval(eval, in->args.items[i], &row[i]));
    Text asked = pattern_of(row, in->args.count, NEW_ARRAY(eval->arena, char, in->args.count));
    TRY(!hash_add(&result->asked, asked) || add_members(op->executor, result, asked, eval->arena));
    *out = value_int(false);
    for (const HashEntry *entry = result->patterns.first; entry; entry = entry->next) {
        Text own = hash_key(&result->patterns, entry);
        if (!hash_find(&result->members, member_key(result, row, own, asked))) continue;
        if (!memchr(own.data, true, own.size) && text_equal(own, asked)) return *out = value_int(true), true;
        *out = NULL_VALUE;
    }
    return true;
}

bool subquery_eval(const Eval *eval, Expr *expr, Value *out) {
    Operator *op = eval->executor;
    Arena *arena = &op->executor->arena;
    assert(!expr->outer.count); // the optimiser leaves none that is correlated
    Result *result = result_of(op, expr->query, expr->kind == EXPR_IN ? -1 : 1);
    TRY(result);
    if (expr->kind == EXPR_IN) return eval_in(eval, expr, result, out);
    if (expr->kind == EXPR_EXISTS) return *out = value_int(result->rows->count), true;
    if (!result->first) {
        SCOPED_CURSOR(cursor, result->rows);
        *out = NULL_VALUE;
        TRY(row_cursor_next(&cursor, out, eval->job->error));
        *(result->first = NEW(arena, Value)) = value_copy(arena, expr->type, *out);
    }
    return *out = *result->first, true;
}

void results_free(Executor *x) {
    for (int i = 0; x->results && i < x->plan.rels.count; i++) {
        Result *result = x->results[i];
        if (!result) continue;
        rows_release(result->rows);
        hash_clear(&result->patterns);
        hash_clear(&result->asked);
        hash_clear(&result->members);
        buffer_free(&result->key);
    }
}
