// Splits the input into partitions, finds the matches in each, and works out their measures.
#include "sql/execute/recognize.h"

#include "sql/execute/cursor.h"

static void state_free(void *pointer) {
    Accumulator *state = pointer;
    buffer_free(&state->buffer);
    buffer_free(&state->other);
    arena_free(&state->arena);
    *state = (Accumulator){0};
}

static bool counts(const Navigation *n, int row) {
    return n->symbol < 0 || n->recognizer->matcher.labels[row].symbol == n->symbol;
}

// While a symbol is being defined the labels keep changing, so nothing can be kept from one call to the next.
static bool aggregate(Call *c, Navigation *n, int end) {
    Recognizer *r = n->recognizer;
    const Function *function = n->aggregate->function;
    Call call = {c->eval, c->job, c->arena, n->aggregate, NULL, n->aggregate->args.count, function->tag, c->result};
    if (r->defining || n->of_match != r->matches) {
        state_free(&n->state);
        n->stepped = r->matcher.start;
    }
    n->of_match = r->matches;
    for (; n->stepped < end; n->stepped++) {
        bool wanted = counts(n, n->stepped);
        call.args = r->rows.items[n->stepped] + n->column;
        for (int i = 0; i < call.count; i++) wanted &= !call.args[i].null || (function->flags & TAKES_NULL);
        TRY(!wanted || function->step(&call, &n->state) || expr_blame(c->job, n->aggregate));
    }
    return function->finish(&call, &n->state) || expr_blame(c->job, n->aggregate);
}

static bool navigate(Call *c) {
    Navigation *n = c->expr->cache;
    const Recognizer *r = n->recognizer;
    const RowMatcher *m = &r->matcher;
    bool empty = !r->defining && m->start == m->end;
    int end = n->final || empty ? m->end : r->current + 1;
    int64_t row = n->kind == READ_FIRST ? m->start : end - 1;
    if (n->kind == READ_MATCH_NUMBER) return give_int(c, r->match_number);
    if (n->kind == READ_AGGREGATE) return aggregate(c, n, end);
    while (row >= m->start && row < end && !counts(n, (int)row)) row += n->kind == READ_FIRST ? 1 : -1;
    if (row < m->start || row >= end) return give_null(c);
    if (n->kind == READ_SEQUENCE_NUMBER) return give_int(c, row - m->start + 1);
    if (n->kind == READ_CLASSIFIER) return give(c, value_string(r->clause->symbols.items[m->labels[row].symbol]));
    if (n->whole_partition && n->kind != READ_NEIGHBOUR) row = n->kind == READ_FIRST ? 0 : m->row_count - 1;
    row += n->offset;
    return row >= (n->whole_partition ? 0 : m->start) && row < m->row_count ? give(c, r->rows.items[row][n->column])
                                                                            : give_null(c);
}

Expr *navigation_call(Recognizer *r, Navigation navigation, Type type) {
    static const Function function = {"NAVIGATE", .run = navigate, .flags = VOLATILE};
    Job *job = r->matcher.job;
    Expr *call = expr_of(job->arena, &function, type, (Exprs){0});
    Navigation *kept = call->cache = NEW(job->arena, Navigation);
    *kept = navigation;
    kept->recognizer = r;
    job_defer(job, state_free, &kept->state);
    return call;
}

static bool test(RowMatcher *matcher, int symbol, int row, bool *holds) {
    Recognizer *r = (Recognizer *)matcher;
    Value value = value_int(true);
    arena_reset(&r->scratch);
    r->current = row;
    TRY(!r->definitions.items[symbol] ||
        expr_eval(&(Eval){matcher->job, &r->scratch}, r->definitions.items[symbol], &value));
    *holds = !value.null && value.n;
    return true;
}

static bool add_output(Recognizer *r, int row, bool matched, Rows *out) {
    Job *job = r->matcher.job;
    arena_reset(&r->scratch);
    Value *values = NEW_ARRAY(&r->scratch, Value, out->fields.count), *measure = values + r->passed_count;
    memcpy(values, r->rows.items[row], (size_t)r->passed_count * sizeof *values);
    r->current = row;
    FOR_EACH (expr, r->measures) {
        *measure = NULL_VALUE;
        TRY(!matched || expr_eval(&(Eval){job, &r->scratch}, *expr, measure));
        measure++;
    }
    return rows_add(out, values, job->error);
}

static bool add_match(Recognizer *r, Rows *out) {
    const RowMatcher *m = &r->matcher;
    r->match_number++;
    r->matches++;
    if (m->start == m->end) return r->clause->output == ALL_BUT_EMPTY || add_output(r, m->start, true, out);
    if (r->clause->output == ONE_ROW) return add_output(r, m->end - 1, true, out);
    for (int row = m->start; row < m->end; row++) TRY(m->labels[row].excluded || add_output(r, row, true, out));
    return true;
}

// Where the next attempt starts.
static bool skip(const Recognizer *r, int *next) {
    const RowMatcher *m = &r->matcher;
    if (m->start == m->end || r->clause->skip == SKIP_TO_NEXT_ROW) {
        *next = m->start + 1;
        return true;
    }
    if (r->clause->skip == SKIP_PAST_LAST_ROW) {
        *next = m->end;
        return true;
    }
    *next = -1;
    for (int row = m->start; row < m->end; row++)
        if (m->labels[row].symbol == r->skip_symbol && (*next < 0 || r->clause->skip == SKIP_TO_LAST)) *next = row;
    return *next > m->start ||
           JOB_FAIL(m->job, NOWHERE, "AFTER MATCH SKIP TO %s cannot go on: %s", r->clause->skip_symbol,
                    *next < 0 ? "a match has no such row" : "that is the first row of a match");
}

static bool match_partition(Recognizer *r, Rows *out) {
    RowMatcher *m = &r->matcher;
    m->row_count = r->rows.count;
    m->labels = NEW_ARRAY(&r->partition, Label, m->row_count);
    r->match_number = 0;
    for (int start = 0, covered = 0; start < m->row_count;) {
        r->defining = true;
        Step step = row_matcher_try(m, start);
        r->defining = false;
        TRY(step && job_check(m->job));
        if (step == STEP_ROW) {
            covered = MAX(covered, m->end);
            TRY(add_match(r, out) && skip(r, &start));
        } else {
            TRY(r->clause->output != ALL_AND_UNMATCHED || start < covered || add_output(r, start, false, out));
            start++;
        }
    }
    arena_reset(&r->partition);
    r->rows.count = r->rows.capacity = 0;
    return true;
}

static bool in_partition(const Recognizer *r, const Value *row) {
    for (int i = r->passed_count; r->rows.count && i < r->passed_count + r->key_count; i++)
        if (!values_equal(r->input->outputs.items[i].type, &r->rows.items[0][i], &row[i])) return false;
    return true;
}

static bool match_all(Recognizer *r, Rows *out) {
    Outputs columns = r->input->outputs;
    SCOPED_PLAN_CURSOR(cursor, r->plan, r->input);
    Value *row = NEW_ARRAY(r->plan->arena, Value, columns.count);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        TRY(in_partition(r, row) || match_partition(r, out));
        Value *copy = NEW_ARRAY(&r->partition, Value, columns.count);
        for (int i = 0; i < columns.count; i++) copy[i] = value_copy(&r->partition, columns.items[i].type, row[i]);
        PUSH(&r->partition, r->rows, copy);
    }
    return step && match_partition(r, out);
}

bool recognizer_produce(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)job;
    (void)args;
    Recognizer *r = (Recognizer *)source->data;
    r->matcher.test = test;
    bool ok = match_all(r, out);
    arena_free(&r->partition);
    arena_free(&r->scratch);
    row_matcher_free(&r->matcher);
    return ok;
}
