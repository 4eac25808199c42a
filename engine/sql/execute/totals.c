// Counts and exact sums have loops of their own. Any other aggregate is stepped a row at a time.
#include "sql/execute/totals.h"

typedef struct {
    Value first;
    size_t room; // for the text of `first`, where it is
} State;

static bool is_sum(const Expr *call) {
    return call->function->flags & EXACT_SUM;
}

static int64_t *counts_of(const Totals *t) {
    return (void *)t->counts.data;
}

static Int128 *sums_of(const Totals *t) {
    return (void *)t->states.data;
}

static State *states_of(const Totals *t) {
    return (void *)t->states.data;
}

Totals totals_new(Operator *op, Expr *call) {
    Executor *x = op->executor;
    const CallDetails *details = call->details;
    Value *args = NEW_ARRAY(&x->arena, Value, details->own + details->within);
    Totals t = {{NULL, x->job, &op->scratch, call, args, details->own, call->function->tag}};
    // Rows that differ only in the keys of WITHIN GROUP have not been made distinct.
    if (!has_small_state(call))
        *(t.large = NEW(&x->arena, Aggregator)) = aggregator_new(x->job, call, &op->row_scratch, !details->within);
    return t;
}

void totals_grow(Totals *t, int groups) {
    assert(!t->large || groups == 1);
    size_t size = is_count(t->call.expr) ? 0 : is_sum(t->call.expr) ? sizeof(Int128) : sizeof(State);
    buffer_repeat(&t->counts, 0, sizeof(int64_t) * (size_t)groups - t->counts.size);
    buffer_repeat(&t->states, 0, size * (size_t)groups - t->states.size);
}

size_t totals_memory(const Totals *t) {
    return t->counts.size + t->states.size + arena_size(&t->text);
}

void totals_clear(Totals *t) {
    buffer_free(&t->counts);
    buffer_free(&t->states);
    buffer_free(&t->accumulator.buffer);
    arena_free(&t->text);
    if (t->large) aggregator_clear(t->large);
}

static void load_group(Totals *t, int group) {
    const Expr *call = t->call.expr;
    t->accumulator.count = counts_of(t)[group];
    if (!is_count(call)) t->accumulator.first = is_sum(call) ? value_int(sums_of(t)[group]) : states_of(t)[group].first;
}

static void save_group(Totals *t, int group) {
    const Expr *call = t->call.expr;
    Value first = t->accumulator.first;
    counts_of(t)[group] = t->accumulator.count;
    if (is_sum(call)) sums_of(t)[group] = first.n;
    if (is_sum(call) || is_count(call)) return;
    State *state = &states_of(t)[group];
    if (type_holds_text(call->type) && !first.null && first.text.data != state->first.text.data) {
        char *room = (char *)state->first.text.data;
        if (first.text.size >= state->room)
            room = arena_alloc(&t->text, state->room = MAX(2 * state->room, first.text.size + 1));
        first.text.data = memcpy(room, first.text.data, first.text.size);
    }
    state->first = first;
}

static bool step_row(Totals *t, int group, Chunk args, int row) {
    Call *call = &t->call;
    chunk_get(args, row, call->args);
    for (int i = 0; i < call->count && !(call->expr->function->flags & TAKES_NULL); i++)
        if (call->args[i].null) return true;
    load_group(t, group);
    TRY(call->expr->function->step(call, &t->accumulator) || expr_blame(call->job, call->expr));
    save_group(t, group);
    return true;
}

static void count_rows(Totals *t, const int *groups, const bool *nulls, int count) {
    int64_t *counts = counts_of(t);
    if (!groups && !nulls)
        *counts += count;
    else
        for (int i = 0; i < count; i++) counts[groups ? groups[i] : 0] += !nulls || !nulls[i];
}

static void count_truths(Totals *t, const int *groups, const Vector *x, int count) {
    for (int i = 0; i < count; i++) counts_of(t)[groups ? groups[i] : 0] += !vector_is_null(x, i) && x->ints[i];
}

// An Int128 has room for 38 digits and for more 64-bit numbers than can ever come. The digits are checked at the end.
static void add_ints(Totals *t, const int *groups, const Vector *x, int count) {
    Int128 *sums = sums_of(t), sum = 0;
    int64_t *counts = counts_of(t);
    if (groups && !x->nulls) {
        for (int i = 0; i < count; i++) {
            sums[groups[i]] += x->ints[i];
            counts[groups[i]]++;
        }
        return;
    }
    for (int i = 0; i < count; i++) *(groups ? &sums[groups[i]] : &sum) += vector_is_null(x, i) ? 0 : x->ints[i];
    if (!groups) *sums += sum;
    count_rows(t, groups, x->nulls, count);
}

// The function is stepped only for a value that wins.
static bool add_extremes(Totals *t, const int *groups, Chunk args) {
    const int64_t *ints = args.vectors->ints, *counts = counts_of(t);
    const State *states = states_of(t);
    for (int i = 0; i < args.count; i++) {
        int group = groups ? groups[i] : 0;
        TRY((counts[group] && ORDER_OF(ints[i], states[group].first.n) != t->call.tag) || step_row(t, group, args, i));
    }
    return true;
}

static bool add_to_large(Totals *t, Chunk args) {
    for (int i = 0; i < args.count; i++) {
        chunk_get(args, i, t->call.args);
        TRY(aggregator_add(t->large, t->call.args));
        if (t->large->scratch->used) arena_reset(t->large->scratch);
    }
    *counts_of(t) += args.count;
    return true;
}

static bool finish_large(Totals *t, Value *result) {
    TRY(!*counts_of(t) || aggregator_settle(t->large));
    bool nothing = !*counts_of(t) || t->large->result.null;
    *result = nothing ? aggregate_of_nothing(t->call.job, t->call.arena, t->call.expr) : t->large->result;
    return true;
}

bool totals_add(Totals *t, const int *groups, Chunk args) {
    if (t->large) return add_to_large(t, args);
    const Expr *call = t->call.expr;
    bool ints = args.width == 1 && args.vectors->form == FORM_INTS;
    if (call->function->opcode == OP_COUNT && args.width <= 1) {
        count_rows(t, groups, args.width ? args.vectors->nulls : NULL, args.count);
        return true;
    }
    if ((call->function->flags & COUNTS_TRUTHS) && ints) {
        count_truths(t, groups, args.vectors, args.count);
        return true;
    }
    if (is_sum(call) && ints) {
        add_ints(t, groups, args.vectors, args.count);
        return true;
    }
    if (is_extreme(call) && ints) return add_extremes(t, groups, args);
    for (int i = 0; i < args.count; i++) TRY(step_row(t, groups ? groups[i] : 0, args, i));
    return true;
}

bool totals_finish(Totals *t, Selection groups, Vector *out) {
    Call *call = &t->call;
    Value result;
    *out = vector_new(call->arena, form_of(call->expr->type), groups.count);
    bool ok = true;
    call->result = &result;
    for (int i = 0; ok && i < groups.count; i++) {
        load_group(t, selected_row(groups, i));
        ok = t->large ? finish_large(t, &result)
                      : call->expr->function->finish(call, &t->accumulator) || expr_blame(call->job, call->expr);
        if (ok) vector_put(call->arena, out, groups.count, i, &result);
    }
    call->result = NULL;
    return ok;
}

// A sum of FLOATs depends on the order of its terms, so it is not among them.
bool totals_can_be_partial(const Expr *call) {
    return !call->details->distinct && (is_count(call) || is_sum(call) || is_extreme(call));
}

Type totals_partial_type(const Expr *call) {
    return is_extreme(call) ? call->type : type_of(TYPE_NUMBER);
}

void totals_give_partial(Totals *t, int groups, Vector *out) {
    Arena *arena = t->call.arena;
    out[0] = vector_new(arena, form_of(totals_partial_type(t->call.expr)), groups);
    out[1] = (Vector){FORM_INTS, .ints = counts_of(t)};
    for (int group = 0; group < groups; group++) {
        load_group(t, group);
        vector_put(arena, out, groups, group, t->accumulator.count ? &t->accumulator.first : &NULL_VALUE);
    }
}

// A value is added as one row, and the count then makes up for the others.
bool totals_add_partial(Totals *t, const int *groups, Chunk partial) {
    bool counts_only = is_count(t->call.expr);
    TRY(counts_only || totals_add(t, groups, (Chunk){partial.vectors, 1, partial.count}));
    for (int i = 0; i < partial.count; i++) {
        int64_t rows = partial.vectors[1].ints[i];
        counts_of(t)[groups ? groups[i] : 0] += rows - (rows && !counts_only);
    }
    return true;
}
