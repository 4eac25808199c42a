// Aggregates that keep their inputs.
#include "base/decfloat.h"
#include "base/value/json.h"
#include "base/value/key.h"
#include "sql/bind/binder.h"

#include <math.h>

static bool step_list(Call *c, Accumulator *state) {
    Text separator = state->count++ ? call_text(c, 1, "") : text_of("");
    buffer_add(&state->buffer, separator.data, separator.size);
    buffer_add(&state->buffer, c->args[0].text.data, c->args[0].text.size);
    return call_check_size(c, state->buffer.size);
}

static bool finish_list(Call *c, Accumulator *state) {
    return give_buffer(c, &state->buffer);
}

static bool step_array(Call *c, Accumulator *state) {
    if (state->count++) buffer_char(&state->buffer, ',');
    json_add_value(&state->buffer, call_type(c, 0), &c->args[0], c->job->zone);
    return call_check_size(c, state->buffer.size);
}

static bool finish_array(Call *c, Accumulator *state) {
    Text joined = text_in(&state->buffer);
    return give_array(c, (Texts){&joined, 1, 1});
}

static bool step_keep(Call *c, Accumulator *state) {
    for (int i = 0; i < c->count; i++)
        PUSH(&state->arena, state->values, value_copy(&state->arena, call_type(c, i), c->args[i]));
    return true;
}

static bool finish_object(Call *c, Accumulator *state) {
    JsonMembers members = {0};
    for (int i = 0; i < state->values.count; i += 2) {
        c->args = &state->values.items[i];
        PUSH(c->arena, members, (JsonMember){call_json(c, 0), call_json(c, 1)});
    }
    return give_object(c, members);
}

static int compare_values(const void *a, const void *b, void *type) {
    return value_compare(*(Type *)type, a, b);
}

void values_sort(Value *values, int count, int width, Type type) {
    if (count) qsort_r(values, (size_t)(count / width), (size_t)width * sizeof(Value), compare_values, &type);
}

static void sort_values(const Call *c, Accumulator *state) {
    values_sort(state->values.items, state->values.count, 1, call_type(c, 0));
}

// MIN_BY and MAX_BY with a count. Each key is kept before its value.
static bool step_ranked(Call *c, Accumulator *state) {
    enum { MOST_RANKED = 1000 };
    if (c->args[2].null || c->args[2].n < 0 || c->args[2].n > MOST_RANKED)
        return CALL_FAIL(c, "the count must be from 0 to %d", MOST_RANKED);
    state->first = c->args[2];
    for (int i = c->args[1].null ? 0 : 2; i--;)
        PUSH(&state->arena, state->values, value_copy(&state->arena, call_type(c, i), c->args[i]));
    return true;
}

static bool finish_ranked(Call *c, Accumulator *state) {
    Texts elements = {0};
    int count = state->values.count / 2;
    if (!count) return give_null(c);
    values_sort(state->values.items, state->values.count, 2, call_type(c, 1));
    for (int i = 0; i < MIN(count, state->first.n); i++) {
        c->args = &state->values.items[2 * (c->tag == LARGEST ? count - 1 - i : i) + 1];
        PUSH(c->arena, elements, call_json(c, 0));
    }
    return give_array(c, elements);
}

// Each element is kept as often as the array that has it most often.
static bool finish_union(Call *c, Accumulator *state) {
    SCOPED_MAP(kept); // an element, and which of its occurrences in one array it is
    Texts elements = {0};
    FOR_EACH (array, state->values) {
        SCOPED_MAP(seen);
        for (JsonCursor at = json_open(array->text); json_next(&at);) {
            SCOPED_BUFFER(key);
            key_encode(&key, type_of(TYPE_VARIANT), &(Value){.text = at.value});
            int64_t **occurrences = (int64_t **)map_slot(&seen, text_in(&key));
            if (!*occurrences) *occurrences = NEW(c->arena, int64_t);
            ++**occurrences;
            buffer_add(&key, *occurrences, sizeof **occurrences);
            if (json_kind(at.value) != JSON_UNDEFINED && map_add(&kept, text_in(&key)))
                PUSH(c->arena, elements, at.value);
        }
    }
    return give_array(c, elements);
}

enum { SKEW = 3, KURTOSIS = 4 }; // the power of each

// Of a sample, and for the kurtosis in excess of a normal distribution's.
static bool finish_shape(Call *c, Accumulator *state) {
    double n = state->values.count, mean = 0, squares = 0, powers = 0;
    FOR_EACH (value, state->values) mean += value->real / n;
    FOR_EACH (value, state->values) {
        squares += pow(value->real - mean, 2);
        powers += pow(value->real - mean, c->tag);
    }
    if (n < c->tag || squares == 0) return give_null(c);
    powers /= pow(squares / (n - 1), c->tag / 2.0);
    Conversion with = call_conversion(c);
    give_real(c, c->tag == SKEW ? n / ((n - 1) * (n - 2)) * powers
                                : (n * (n + 1) / (n - 1) * powers - 3 * (n - 1) * (n - 1)) / ((n - 2) * (n - 3)));
    return value_cast(&with, type_of(TYPE_FLOAT), c->expr->type, c->result);
}

static bool resolve_kurtosis(Binder *b, Expr *call) {
    call->type = type_number(DECIMAL_DIGITS, 12);
    return (call->args.items[0] = expr_cast(b, call->args.items[0], type_of(TYPE_FLOAT))) != NULL;
}

enum { TOTAL, AVERAGE };

static bool step_decfloat(Call *c, Accumulator *state) {
    SCOPED_ARENA(arena);
    Text sum = c->args[0].text;
    if (state->count++ && !decfloat_add(&arena, text_in(&state->buffer), sum, &sum)) return number_overflow(c);
    buffer_set(&state->buffer, sum);
    return true;
}

static bool finish_decfloat(Call *c, Accumulator *state) {
    Text result;
    if (!state->count) return give_null(c);
    Text divisor = decfloat_from_decimal(c->arena, c->tag == AVERAGE ? state->count : 1, 0);
    return decfloat_divide(c->arena, text_in(&state->buffer), divisor, &result) ? give_text(c, result)
                                                                                : number_overflow(c);
}

enum { MODE, COUNT_DISTINCT, UNIQUE };

static bool finish_runs(Call *c, Accumulator *state) {
    sort_values(c, state);
    Texts unique = {0};
    int runs = 0;
    give_null(c);
    for (int start = 0, end = 0, longest = 0; start < state->values.count; start = end, runs++) {
        c->args = &state->values.items[start];
        while (end < state->values.count && value_compare(call_type(c, 0), c->args, &state->values.items[end]) == 0)
            end++;
        if (c->tag == UNIQUE) PUSH(c->arena, unique, call_json(c, 0));
        if (end - start > longest) {
            longest = end - start;
            give(c, *c->args);
        }
    }
    return c->tag == MODE || (c->tag == UNIQUE ? give_array(c, unique) : give_int(c, runs));
}

static bool resolve_interpolated(Binder *b, Expr *call) {
    (void)b;
    if (call->type.kind == TYPE_NUMBER) call->type = type_number(call->type.precision + 3, call->type.scale + 3);
    return true;
}

static bool step_percentile(Call *c, Accumulator *state) {
    state->first = c->args[0];
    PUSH(&state->arena, state->values, c->args[1]);
    return (c->args[0].real >= 0 && c->args[0].real <= 1) || CALL_FAIL(c, "a percentile must be from 0 to 1");
}

// The values are in order.
static bool interpolate(Call *c, const Accumulator *state, Type type, double fraction) {
    enum { FRACTION_DIGITS = 12 };
    if (!state->values.count) return give_null(c);
    double position = fraction * (state->values.count - 1), rest = position - floor(position);
    const Value *low = &state->values.items[(int)position], *high = low + (rest > 0);
    if (type.kind == TYPE_FLOAT)
        return give_real(c, rest > 0 ? low->real + (high->real - low->real) * rest : low->real);
    Int128 start, gap, share;
    int extra = c->expr->type.scale - type.scale;
    bool fits = decimal_rescale(low->n, 0, extra, ROUND_DOWN, &start) && decimal_add(high->n, -low->n, &gap) &&
                decimal_from_double(rest, FRACTION_DIGITS, &share) &&
                decimal_multiply(gap, share, FRACTION_DIGITS - extra, &gap) && decimal_add(start, gap, &start);
    return fits ? give_int(c, start) : number_overflow(c);
}

static bool finish_median(Call *c, Accumulator *state) {
    sort_values(c, state);
    return interpolate(c, state, call_type(c, 0), 0.5);
}

static bool finish_continuous(Call *c, Accumulator *state) {
    return interpolate(c, state, call_type(c, 1), state->first.real);
}

static bool finish_discrete(Call *c, Accumulator *state) {
    int index = (int)ceil(state->first.real * state->values.count - 1e-9) - 1;
    return state->values.count ? give(c, state->values.items[MAX(index, 0)]) : give_null(c);
}

static const Function FUNCTIONS[] = {
    {"LISTAGG", "s[s>s", NULL, ORDERED, .step = step_list, .finish = finish_list},
    {"ARRAY_AGG,ARRAYAGG", "?>a", NULL, ORDERED, .step = step_array, .finish = finish_array},
    {"ARRAY_UNIQUE_AGG", "?>a", .tag = UNIQUE, .step = step_keep, .finish = finish_runs},
    {"ARRAY_UNION_AGG", "a>a", .step = step_keep, .finish = finish_union},
    {"MIN_BY", "?\?i>a", NULL, TAKES_NULL, SMALLEST, .step = step_ranked, .finish = finish_ranked},
    {"MAX_BY", "?\?i>a", NULL, TAKES_NULL, LARGEST, .step = step_ranked, .finish = finish_ranked},
    {"SKEW", "f>f", .tag = SKEW, .step = step_keep, .finish = finish_shape},
    {"KURTOSIS", "n>1", .tag = KURTOSIS, .resolve = resolve_kurtosis, .step = step_keep, .finish = finish_shape},
    {"KURTOSIS", "f>f", .tag = KURTOSIS, .step = step_keep, .finish = finish_shape},
    {"SUM", "D>D", .tag = TOTAL, .step = step_decfloat, .finish = finish_decfloat},
    {"AVG", "D>D", .tag = AVERAGE, .step = step_decfloat, .finish = finish_decfloat},
    {"OBJECT_AGG,OBJECTAGG", "s?>o", .flags = ORDERLESS, .step = step_keep, .finish = finish_object},
    {"MODE", "?>1", .tag = MODE, .step = step_keep, .finish = finish_runs},
    {"APPROX_COUNT_DISTINCT,APPROXIMATE_COUNT_DISTINCT,HLL", "?>I", .flags = ORDERLESS, .tag = COUNT_DISTINCT,
     .step = step_keep, .finish = finish_runs},
    {"MEDIAN", "n>1", .flags = ORDERLESS, .resolve = resolve_interpolated, .step = step_keep, .finish = finish_median},
    {"MEDIAN", "f>f", .step = step_keep, .finish = finish_median},
    {"PERCENTILE_CONT", "fn>2", NULL, ORDERED, 0, resolve_interpolated, .step = step_percentile,
     .finish = finish_continuous},
    {"PERCENTILE_CONT", "ff>f", NULL, ORDERED, .step = step_percentile, .finish = finish_continuous},
    {"PERCENTILE_DISC", "fn>2", NULL, ORDERED, .step = step_percentile, .finish = finish_discrete},
    {"PERCENTILE_DISC", "ff>f", NULL, ORDERED, .step = step_percentile, .finish = finish_discrete},
};

FUNCTION_FAMILY(COLLECTING_FUNCTIONS, "Aggregates", FUNCTIONS);
