// The life of a request. The statements themselves are run by commands/statement/, through Upcalls.execute.
#include "session/client/client.h"
#include "session/variables.h"

Request *request_prepare(Session *session, Text sql, Error *error) {
    SCOPED_ARENA(arena);
    Source source = {sql, {1, 1}, false};
    TRY(parse_only_statement(&arena, source, NULL, error));
    Request *request = memory_alloc(sizeof *request);
    *request = (Request){.session = session, .waiter = &request->own_waiter, .error = error, .source = source};
    request->source.text = text_copy(&request->arena, sql);
    waiter_init(request->waiter);
    return request;
}

static void request_clear(Request *request) {
    row_cursor_close(&request->cursor);
    request->cursor = (RowCursor){0};
    rows_release(request->result);
    request->result = NULL;
}

void request_finish(Request *request) {
    request_clear(request);
    arena_free(&request->arena);
    arena_free(&request->batch_arena);
}

void request_close(Request *request) {
    if (!request) return;
    request_finish(request);
    waiter_destroy(&request->own_waiter);
    free(request);
}

void request_bind(Request *request, int place, Type type, Value value) {
    assert(place >= 1);
    while (request->values.count < place) PUSH(&request->arena, request->values, (BoundValue){0});
    request->values.items[place - 1] = (BoundValue){type, value_copy(&request->arena, type, value), true};
}

void request_bind_array(Request *request, int place, const BoundValue *values, int count) {
    assert(count > 0 && (!request->placeholders.batch || request->placeholders.batch == count));
    request_bind(request, place, values->type, values->value);
    if (count == 1) return;
    request->values.items[place - 1].batch = values;
    request->placeholders.batch = count;
}

static bool find_bound(const Binds *binds, const Name *name, Type *type, Value *value) {
    const Request *request = (const Request *)binds;
    int64_t place;
    if (!text_to_int(text_of(name_last(*name)), &place) || place < 1 || place > request->values.count) return false;
    const BoundValue *bound = &request->values.items[place - 1];
    if (bound->batch) {
        if (request->batch_row < 0) return false;
        bound = &bound->batch[request->batch_row];
    }
    *type = bound->type;
    *value = bound->value;
    return bound->set;
}

// A statement can be described before its values are known.
static bool find_bound_or_null(const Binds *binds, const Name *name, Type *type, Value *value) {
    if (!find_bound(binds, name, type, value)) {
        *type = type_of(TYPE_NULL);
        *value = NULL_VALUE;
    }
    return true;
}

static bool enter(Request *request, Job *job, bool describing) {
    TRY(request->has_session || session_enter(request->session, request->waiter, request->error));
    job_start(job, request->session, request->waiter, request->error);
    job->transfer = request->transfer;
    *(request->placeholders.row = &request->batch_row) = -1;
    request->placeholders.find = describing ? find_bound_or_null : find_bound;
    job->binds = request->binds ? request->binds : describing || request->values.count ? &request->placeholders : NULL;
    return true;
}

static bool leave(const Request *request, Job *job, bool ok) {
    job_finish(job, true);
    if (!request->has_session) session_leave(request->session);
    return ok;
}

static const Statement *parse_only(const Request *request, Job *job) {
    Variables variables = job_variables(job);
    const Statement *statement = parse_only_statement(job->arena, request->source, &variables, job->error);
    return !statement || statement->kind != STATEMENT_NONE ? statement
                                                           : JOB_NULL(job, NOWHERE, "the statement is empty");
}

bool request_describe(Request *request, Describe *describe, Fields *out) {
    Job job;
    TRY(enter(request, &job, true));
    const Statement *statement = parse_only(request, &job);
    bool ok = statement && describe(&job, statement, out);
    if (ok) *out = fields_copy(&request->arena, *out);
    return leave(request, &job, ok);
}

bool request_execute(Request *request) {
    Job job;
    request_clear(request);
    TRY(waiter_check(request->waiter, request->error) && enter(request, &job, false));
    const Statement *statement = parse_only(request, &job);
    return leave(request, &job, statement && job.firn->upcalls->execute(request, &job, statement));
}

ParseStatus request_execute_next(Request *request) {
    Job job;
    Statement *statement;
    request_clear(request);
    if (!enter(request, &job, false)) return PARSE_FAILED;
    Variables variables = job_variables(&job);
    ParseStatus status = parse_statement(job.arena, &request->source, &variables, &statement, job.error);
    request->unparsed = status == PARSE_FAILED;
    bool ran = status != PARSE_DONE || statement->kind == STATEMENT_NONE ||
               job.firn->upcalls->execute(request, &job, statement);
    return leave(request, &job, ran) ? status : PARSE_FAILED;
}

Step request_fetch(Request *request, int most, RowBatch *out) {
    assert(most > 0);
    if (!request->result)
        return FAIL(request->error, EINVAL, "there is no result to fetch: execute the statement first");
    Fields fields = request->result->fields;
    int wanted = (int)MIN(most, request->result->count);
    arena_reset(&request->batch_arena);
    Value *row = NEW_ARRAY(&request->batch_arena, Value, (size_t)wanted * fields.count);
    *out = (RowBatch){fields, 0, row};
    request->cursor.rows = request->result;
    for (; out->count < wanted; out->count++, row += fields.count) {
        Step step = row_cursor_next(&request->cursor, row, request->error);
        TRY(step);
        if (step == STEP_END) break;
        for (int i = 0; i < fields.count; i++) row[i] = value_copy(&request->batch_arena, fields.items[i].type, row[i]);
    }
    return out->count ? STEP_ROW : STEP_END;
}

void request_cancel(Request *request) {
    waiter_cancel(request->waiter, "the statement was cancelled");
}
