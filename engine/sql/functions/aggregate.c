// Aggregates that keep a fixed amount of state, and the window functions.
#include "sql/bind/binder.h"

#include <math.h>

enum { TOTAL, AVERAGE };

static bool step_count(Call *c, Accumulator *state) {
    state->count += c->tag == COUNTS_ROWS || c->args[0].n;
    return true;
}

// COUNT passes over JSON's null, as it does over SQL's.
static bool resolve_count(Binder *b, Expr *call) {
    FOR_EACH (argument, call->args)
        if ((*argument)->type.kind == TYPE_VARIANT)
            TRY(*argument = CALL_OF(b, "STRIP_NULL_VALUE", call->at, *argument));
    return true;
}

static bool merge_count(Call *c, Summary *summary, const Summary *later) {
    (void)c;
    summary->count += later->count;
    return true;
}

static bool retract_count(Call *c, Accumulator *state) {
    (void)c;
    state->count--;
    return true;
}

static bool finish_count(Call *c, Accumulator *state) {
    return give_int(c, state->count);
}

static bool finish_first(Call *c, Accumulator *state) {
    return state->count ? give(c, state->first) : give_null(c);
}

static bool resolve_sum(Binder *b, Expr *call) {
    (void)b;
    Type type = call->args.items[0]->type;
    int scale = call->function->tag == AVERAGE ? MAX(type.scale, MIN(type.scale + 6, 12)) : type.scale;
    call->type = type_number(type.precision - type.scale + 12 + scale, scale);
    return true;
}

static bool merge_sum(Call *c, Summary *summary, const Summary *later) {
    summary->count += later->count;
    if (c->expr->type.kind == TYPE_NUMBER)
        return decimal_add(summary->first.n, later->first.n, &summary->first.n) || number_overflow(c);
    summary->first.real += later->first.real;
    return true;
}

static bool step_sum(Call *c, Accumulator *state) {
    state->count++;
    if (c->expr->type.kind == TYPE_NUMBER)
        return decimal_add(state->first.n, c->args[0].n, &state->first.n) || number_overflow(c);
    state->first.real += c->args[0].real;
    return true;
}

static bool retract_exact_sum(Call *c, Accumulator *state) {
    state->count--;
    return decimal_add(state->first.n, -c->args[0].n, &state->first.n) || number_overflow(c);
}

static bool finish_sum(Call *c, Accumulator *state) {
    finish_first(c, state);
    if (!state->count) return true;
    Type type = c->expr->type;
    if (type.kind == TYPE_FLOAT) return c->tag == TOTAL || give_real(c, state->first.real / (double)state->count);
    bool fits = c->tag == TOTAL ||
                decimal_divide(state->first.n, state->count, type.scale - call_type(c, 0).scale, &c->result->n);
    return (fits && decimal_fits(c->result->n, type.precision)) || number_overflow(c);
}

static Value keep(Buffer *storage, Type type, Value value) {
    if (value.null || !type_holds_text(type)) return value;
    buffer_set(storage, value.text);
    return value_text(text_in(storage));
}

// MIN, MAX, and with two arguments MIN_BY and MAX_BY. ANY_VALUE keeps the first row.
static bool step_extreme(Call *c, Accumulator *state) {
    int by = c->count - 1;
    if (c->args[by].null ||
        (state->count &&
         value_compare(call_type(c, by), &c->args[by], by ? &state->second : &state->first) * c->tag <= 0))
        return true;
    state->count++;
    state->first = keep(&state->buffer, call_type(c, 0), c->args[0]);
    if (by) state->second = keep(&state->other, call_type(c, by), c->args[by]);
    return true;
}

static bool merge_extreme(Call *c, Summary *summary, const Summary *later) {
    int by = c->count - 1;
    if (value_compare(call_type(c, by), by ? &later->second : &later->first, by ? &summary->second : &summary->first) *
            c->tag >
        0)
        *summary = *later;
    return true;
}

static bool step_only(Call *c, Accumulator *state) {
    state->first = keep(&state->buffer, call_type(c, 0), c->args[0]);
    return !state->count++ || CALL_FAIL(c, "a single-row subquery returns more than one row") ||
           error_classify(c->job->error, SQL_MANY_ROWS);
}

static bool merge_bits(Call *c, Summary *summary, const Summary *later) {
    Int128 n = later->first.n, so_far = summary->first.n;
    summary->first.n = !summary->count++   ? n
                       : c->tag == BIT_AND ? so_far & n
                       : c->tag == BIT_OR  ? so_far | n
                       : c->tag == BIT_XOR ? so_far ^ n
                                           : so_far + n;
    return true;
}

static bool step_bits(Call *c, Accumulator *state) {
    return merge_bits(c, &state->summary, &(Summary){.first = c->args[0]});
}

static bool finish_exactly_one(Call *c, Accumulator *state) {
    return state->count ? give_int(c, state->first.n == 1) : give_null(c);
}

static bool step_any(Call *c, Accumulator *state) {
    state->first.null |= c->args[0].null;
    state->count += !c->args[0].null && c->args[0].n;
    return true;
}

// Unknown is 2, since an aggregate that has a value for no rows cannot give NULL.
static bool finish_any(Call *c, Accumulator *state) {
    return give_int(c, state->count ? 1 : state->first.null ? 2 : 0);
}

static bool merge_hash(Call *c, Summary *summary, const Summary *later) {
    (void)c;
    summary->count = 1;
    summary->first.n = (int64_t)((uint64_t)summary->first.n + (uint64_t)later->first.n);
    return true;
}

static bool step_hash(Call *c, Accumulator *state) {
    return merge_hash(c, &state->summary, &(Summary){.first.n = values_hash(c)});
}

static bool finish_hash(Call *c, Accumulator *state) {
    return give_int(c, state->first.n);
}

enum { MEAN_X, MEAN_Y, MOMENT_XX, MOMENT_YY, MOMENT_XY };
enum { POPULATION = 0, SAMPLE = 1, ROOT = 2, CORRELATION = 4, SLOPE = 8, INTERCEPT = 16 };

// Welford's method, which does not lose small differences between large values.
static bool step_moments(Call *c, Accumulator *state) {
    double *sums = state->sums, y = c->args[0].real, x = c->args[c->count - 1].real, n = (double)++state->count;
    double dx = x - sums[MEAN_X], dy = y - sums[MEAN_Y];
    sums[MEAN_X] += dx / n;
    sums[MEAN_Y] += dy / n;
    sums[MOMENT_XX] += dx * (x - sums[MEAN_X]);
    sums[MOMENT_YY] += dy * (y - sums[MEAN_Y]);
    sums[MOMENT_XY] += dx * (y - sums[MEAN_Y]);
    return true;
}

// Chan's extension of it to two sets of rows.
static bool merge_moments(Call *c, Summary *summary, const Summary *later) {
    (void)c;
    double *sums = summary->sums, dx = later->sums[MEAN_X] - sums[MEAN_X], dy = later->sums[MEAN_Y] - sums[MEAN_Y];
    double share = (double)later->count / (double)(summary->count + later->count),
           weight = (double)summary->count * share;
    summary->count += later->count;
    sums[MEAN_X] += dx * share;
    sums[MEAN_Y] += dy * share;
    sums[MOMENT_XX] += later->sums[MOMENT_XX] + dx * dx * weight;
    sums[MOMENT_YY] += later->sums[MOMENT_YY] + dy * dy * weight;
    sums[MOMENT_XY] += later->sums[MOMENT_XY] + dx * dy * weight;
    return true;
}

static bool finish_moments(Call *c, Accumulator *state) {
    const double *sums = state->sums;
    double divisor = c->tag & CORRELATION ? sqrt(sums[MOMENT_XX] * sums[MOMENT_YY])
                     : c->tag & SLOPE     ? sums[MOMENT_XX]
                                          : (double)(state->count - (c->tag & SAMPLE));
    if (divisor <= 0) return give_null(c);
    double result = sums[MOMENT_XY] / divisor;
    return give_real(c, c->tag & ROOT        ? sqrt(result)
                        : c->tag & INTERCEPT ? sums[MEAN_Y] - result * sums[MEAN_X]
                                             : result);
}

// The tag is one of the sums.
static bool finish_moment(Call *c, Accumulator *state) {
    return state->count ? give_real(c, state->sums[c->tag]) : give_null(c);
}

static bool finish_determination(Call *c, Accumulator *state) {
    const double *sums = state->sums;
    if (sums[MOMENT_XX] == 0) return give_null(c);
    return give_real(c, sums[MOMENT_YY] == 0 ? 1
                                             : sums[MOMENT_XY] / sums[MOMENT_XX] * (sums[MOMENT_XY] / sums[MOMENT_YY]));
}

#define AGGREGATE(names, signature, flags_, tag_, step_, finish_)                                                      \
    { names, signature, NULL, flags_, tag_, .step = (step_), .finish = (finish_) }
#define MERGING(names, signature, flags_, tag_, kind, finish_)                                                         \
    { names, signature, NULL, flags_, tag_, .step = step_##kind, .finish = (finish_), .merge = merge_##kind }
#define MOMENTS(names, signature, tag) MERGING(names, signature, 0, tag, moments, finish_moments)

static const Function AGGREGATES[] = {
    {"COUNT", "[?*>I", .flags = SMALL_STATE | ORDERLESS, .resolve = resolve_count, .opcode = OP_COUNT,
     .retract = retract_count, .step = step_count, .finish = finish_count, .merge = merge_count},
    MERGING("COUNT_IF", "b>I", SMALL_STATE | COUNTS_TRUTHS | ORDERLESS, COUNTS_IF_TRUE, count, finish_count),
    {"SUM", "n>1", .flags = SMALL_STATE | EXACT_SUM | ORDERLESS, .retract = retract_exact_sum, .resolve = resolve_sum,
     .step = step_sum, .finish = finish_sum, .merge = merge_sum},
    {"AVG", "n>1", .flags = SMALL_STATE | EXACT_SUM | ORDERLESS, .retract = retract_exact_sum, .tag = AVERAGE,
     .resolve = resolve_sum, .step = step_sum, .finish = finish_sum, .merge = merge_sum},
    MERGING("SUM", "f>f", SMALL_STATE, TOTAL, sum, finish_sum),
    MERGING("AVG", "f>f", SMALL_STATE, AVERAGE, sum, finish_sum),
    {"MIN", "?>1", .flags = SMALL_STATE, .tag = SMALLEST, .opcode = OP_MIN, .step = step_extreme,
     .finish = finish_first, .merge = merge_extreme},
    {"MAX", "?>1", .flags = SMALL_STATE, .tag = LARGEST, .opcode = OP_MAX, .step = step_extreme, .finish = finish_first,
     .merge = merge_extreme},
    MERGING("MIN_BY", "?\?>1", TAKES_NULL, SMALLEST, extreme, finish_first),
    MERGING("MAX_BY", "?\?>1", TAKES_NULL, LARGEST, extreme, finish_first),
    MERGING("ANY_VALUE", "?>1", SMALL_STATE, FIRST_SEEN, extreme, finish_first),
    MERGING("BOOLAND_AGG", "b>b", SMALL_STATE | ORDERLESS, BIT_AND, bits, finish_first),
    MERGING("BOOLOR_AGG", "b>b", SMALL_STATE | ORDERLESS, BIT_OR, bits, finish_first),
    MERGING("BOOLXOR_AGG", "b>b", SMALL_STATE | ORDERLESS, COUNT_TRUE, bits, finish_exactly_one),
    MERGING("BITAND_AGG,BITANDAGG,BIT_AND_AGG,BIT_ANDAGG", "i>i", SMALL_STATE | ORDERLESS, BIT_AND, bits, finish_first),
    MERGING("BITOR_AGG,BITORAGG,BIT_OR_AGG,BIT_ORAGG", "i>i", SMALL_STATE | ORDERLESS, BIT_OR, bits, finish_first),
    MERGING("BITXOR_AGG,BITXORAGG,BIT_XOR_AGG,BIT_XORAGG", "i>i", SMALL_STATE | ORDERLESS, BIT_XOR, bits, finish_first),
    MERGING("HASH_AGG", "?*>i", TAKES_NULL | ORDERLESS, 0, hash, finish_hash),
    MOMENTS("VAR_SAMP,VARIANCE,VARIANCE_SAMP", "f>f", SAMPLE),
    MOMENTS("VAR_POP,VARIANCE_POP", "f>f", POPULATION),
    MOMENTS("STDDEV,STDDEV_SAMP", "f>f", SAMPLE | ROOT),
    MOMENTS("STDDEV_POP", "f>f", ROOT),
    MOMENTS("COVAR_SAMP", "ff>f", SAMPLE),
    MOMENTS("COVAR_POP", "ff>f", POPULATION),
    MOMENTS("CORR", "ff>f", CORRELATION),
    MOMENTS("REGR_SLOPE", "ff>f", SLOPE),
    MOMENTS("REGR_INTERCEPT", "ff>f", SLOPE | INTERCEPT),
    MERGING("REGR_COUNT", "ff>I", SMALL_STATE | ORDERLESS, COUNTS_ROWS, count, finish_count),
    MERGING("REGR_AVGX", "ff>f", 0, MEAN_X, moments, finish_moment),
    MERGING("REGR_AVGY", "ff>f", 0, MEAN_Y, moments, finish_moment),
    MERGING("REGR_SXX", "ff>f", 0, MOMENT_XX, moments, finish_moment),
    MERGING("REGR_SYY", "ff>f", 0, MOMENT_YY, moments, finish_moment),
    MERGING("REGR_SXY", "ff>f", 0, MOMENT_XY, moments, finish_moment),
    MERGING("REGR_R2", "ff>f", 0, 0, moments, finish_determination),
    {"GROUPING,GROUPING_ID", "?*>I"},
    AGGREGATE("ONLY VALUE", "?>1", TAKES_NULL | INTERNAL | SMALL_STATE | ORDERLESS, 0, step_only, finish_first),
    AGGREGATE("ANY IS TRUE", "b>I", TAKES_NULL | INTERNAL | SMALL_STATE | ORDERLESS, 0, step_any, finish_any),
};

FUNCTION_FAMILY(AGGREGATE_FUNCTIONS, "Aggregates", AGGREGATES);

static bool step_pick(Call *c, Accumulator *state) {
    state->first = c->args[1];
    if (!c->args[0].null || !c->args[2].n)
        PUSH(&state->arena, state->values, value_copy(&state->arena, call_type(c, 0), c->args[0]));
    return true;
}

// `count` is how many of the values have left the frame.
static bool retract_pick(Call *c, Accumulator *state) {
    state->count += !c->args[0].null || !c->args[2].n;
    return true;
}

static bool finish_pick(Call *c, Accumulator *state) {
    Int128 index = state->first.n < 0 ? state->values.count + state->first.n : state->count + state->first.n - 1;
    return index >= state->count && index < state->values.count ? give(c, state->values.items[index]) : give_null(c);
}

// See narrow_range_key(). The keys come in order, with the NULLs last; `second` is the one before.
static bool step_position(Call *c, Accumulator *state) {
    Int128 key = c->args[0].n, reach = c->args[1].n;
    state->first.null = c->args[0].null;
    if (state->first.null) return true;
    if (!state->count++)
        state->first.n = INT64_MIN + reach + 1;
    else
        state->first.n += key > state->second.n + reach ? reach + 1 : key - state->second.n;
    state->second.n = key;
    return fits_int64(state->first.n + reach) ||
           CALL_FAIL(c, "the keys of a RANGE frame this wide are spread beyond its limit of 64 bits");
}

// A step from or to NULL is no change. `second` says whether the row before had a value.
static bool step_change(Call *c, Accumulator *state) {
    bool changed = state->second.n && !c->args[0].null && value_compare(call_type(c, 0), &state->first, &c->args[0]);
    state->count += changed;
    state->second.n = !c->args[0].null;
    state->first = keep(&state->buffer, call_type(c, 0), c->args[0]);
    return true;
}

static bool resolve_positive(Binder *b, Expr *call) {
    const Expr *n = call->args.items[call->args.count - 1];
    return (n->kind == EXPR_CONSTANT && !n->value.null && n->value.n >= 1 && n->value.n <= INT32_MAX) ||
           BIND_FAIL(b, call->at, "%s needs a constant of at least 1", call->function->names);
}

static bool resolve_neighbour(Binder *b, Expr *call) {
    const Expr *n = call->args.count > 1 ? call->args.items[1] : NULL;
    return !n || (n->kind == EXPR_CONSTANT && !n->value.null && n->value.n >= 0 && n->value.n <= INT32_MAX) ||
           BIND_FAIL(b, call->at, "an offset of %s that is NULL or not constant is not supported",
                     call->function->names);
}

#define WINDOW(name, signature, resolve)                                                                               \
    { #name, signature, NULL, WINDOW_ONLY, WINDOW_##name, resolve }

static const Function WINDOWS[] = {
    WINDOW(ROW_NUMBER, ">I", NULL),
    WINDOW(RANK, ">I", NULL),
    WINDOW(DENSE_RANK, ">I", NULL),
    WINDOW(PERCENT_RANK, ">f", NULL),
    WINDOW(CUME_DIST, ">f", NULL),
    WINDOW(NTILE, "i>I", resolve_positive),
    WINDOW(LAG, "c[ic>c", resolve_neighbour),
    WINDOW(LEAD, "c[ic>c", resolve_neighbour),
    WINDOW(FIRST_VALUE, "?>1", NULL),
    WINDOW(LAST_VALUE, "?>1", NULL),
    WINDOW(NTH_VALUE, "?i>1", resolve_positive),
    // The binder writes these in terms of others.
    {"RATIO_TO_REPORT", "?>f", NULL, WINDOW_ONLY},
    {"INTERPOLATE_BFILL,INTERPOLATE_FFILL,INTERPOLATE_LINEAR", "?>1", NULL, WINDOW_ONLY},
    AGGREGATE("CONDITIONAL_TRUE_EVENT", "b>I", WINDOW_ONLY, COUNTS_IF_TRUE, step_count, finish_count),
    AGGREGATE("CONDITIONAL_CHANGE_EVENT", "?>I", WINDOW_ONLY | TAKES_NULL, 0, step_change, finish_count),
    {"PICK", "?ib>1", NULL, TAKES_NULL | INTERNAL | WINDOW_ONLY, .step = step_pick, .finish = finish_pick,
     .retract = retract_pick},
    AGGREGATE("RANGE POSITION", "?i>I", TAKES_NULL | INTERNAL | WINDOW_ONLY, 0, step_position, finish_first),
};

FUNCTION_FAMILY(WINDOW_FUNCTIONS, "Window functions", WINDOWS);
