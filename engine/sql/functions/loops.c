// Each loop serves the forms that it knows, and leaves the others to the function's `run`. The inner loops have no
// branches that depend on the data, so that the compiler can vectorise them.
#include "sql/functions/loops.h"
#include "base/value/json.h"

#include <math.h>

static bool compares_as_bytes(Type type) {
    return type_holds_text(type) && !type_has_spellings(type);
}

// A comparison with a constant asks whether a number lies in a range, or outside it.
WIDE_LOOPS static void compare_with(int64_t *restrict out, const int64_t *x, int64_t y, int tag, int count) {
    bool outside = !(tag & EQUAL);
    if (outside) tag = ~tag;
    int64_t low = tag & LESS ? INT64_MIN : y, high = tag & GREATER ? INT64_MAX : y;
    for (int i = 0; i < count; i++) out[i] = ((x[i] >= low) & (x[i] <= high)) ^ outside;
}

WIDE_LOOPS static void compare_ints(int64_t *restrict out, const int64_t *x, const int64_t *y, int tag, int count) {
    int64_t less = !!(tag & LESS), equal = !!(tag & EQUAL), greater = !!(tag & GREATER);
    for (int i = 0; i < count; i++)
        out[i] = ((x[i] < y[i]) & less) | ((x[i] == y[i]) & equal) | ((x[i] > y[i]) & greater);
}

static int64_t holds(int tag, int order) {
    return (tag & (order < 0 ? LESS : order ? GREATER : EQUAL)) != 0;
}

bool loop_compare(Loop *loop) {
    const Value *constant = loop_constant(loop, 1);
    const Vector *x = loop_argument(loop, 0), *y = NULL;
    int tag = loop->tag, count = loop->count;
    if (!x) return false;
    if (x->form == FORM_INTS && constant && form_of(loop_type(loop, 1)) == FORM_INTS && fits_int64(constant->n)) {
        compare_with(loop_start_result(loop, FORM_INTS), x->ints, (int64_t)constant->n, tag, count);
        return true;
    }
    y = loop_argument(loop, 1);
    if (!y) return false;
    if (x->form != y->form || x->form == FORM_VALUES ||
        (x->form == FORM_TEXTS && !compares_as_bytes(loop_type(loop, 0))))
        return loop_each_row(loop);
    int64_t *out = loop_start_result(loop, FORM_INTS);
    if (x->form == FORM_INTS)
        compare_ints(out, x->ints, y->ints, tag, count);
    else if (x->form == FORM_REALS) // NaN equals itself, and is above all else
        for (int i = 0; i < count; i++)
            out[i] = holds(tag, ORDER_OF(x->reals[i], y->reals[i]) + !!isnan(x->reals[i]) - !!isnan(y->reals[i]));
    else if (ONE_OF(tag, EQUAL, LESS | GREATER))
        for (int i = 0; i < count; i++) out[i] = text_equal(x->texts[i], y->texts[i]) == (tag == EQUAL);
    else
        for (int i = 0; i < count; i++) out[i] = holds(tag, text_compare(x->texts[i], y->texts[i]));
    return true;
}

// Each argument is evaluated for the rows that are still open.
bool loop_connective(Loop *loop) {
    Vector *result = loop->result, part;
    *result = vector_repeat(loop->arena, loop->expr->type, &(Value){.n = !loop->tag}, loop->count);
    Selection open = first_rows(loop->count);
    for (int argument = 0; argument < loop->expr->args.count && open.count; argument++) {
        if (!loop_argument_for(loop, argument, open, &part) || part.form != FORM_INTS) return false;
        if (part.nulls && !result->nulls) vector_adapt(loop->arena, result, loop->count, &NULL_VALUE);
        int *rows = RAW_ARRAY(loop->arena, int, open.count), count = 0;
        for (int i = 0; i < open.count; i++) {
            int row = rows[count] = selected_row(open, i);
            bool unknown = vector_is_null(&part, i), decides = !unknown & ((part.ints[i] != 0) == loop->tag);
            result->ints[row] ^= decides;
            if (result->nulls) result->nulls[row] = (result->nulls[row] | unknown) & !decides;
            count += !decides;
        }
        open = (Selection){rows, count};
    }
    return true;
}

bool loop_not(Loop *loop) {
    const Vector *x = loop_argument(loop, 0);
    if (!x || x->form != FORM_INTS) return false;
    compare_with(loop_start_result(loop, FORM_INTS), x->ints, 0, EQUAL, loop->count);
    return true;
}

bool loop_is_null(Loop *loop) {
    const Vector *x = loop_argument(loop, 0);
    if (!x) return false;
    *loop->result = vector_new(loop->arena, FORM_INTS, loop->count);
    for (int i = 0; i < loop->count; i++) loop->result->ints[i] = vector_is_null(x, i);
    return true;
}

WIDE_LOOPS static void mark_equal(int64_t *restrict out, const int64_t *x, int64_t y, int count) {
    for (int i = 0; i < count; i++) out[i] |= x[i] == y;
}

// A long list is sorted, and `run` searches it.
bool loop_in(Loop *loop) {
    const Vector *x = loop_argument(loop, 0);
    if (!x) return false;
    bool ints = x->form == FORM_INTS,
         known = !loop->expr->cache && (ints || (x->form == FORM_TEXTS && compares_as_bytes(loop_type(loop, 0))));
    for (int item = 1; known && item < loop->expr->args.count; item++)
        known = loop_constant(loop, item) && form_of(loop_type(loop, item)) == x->form &&
                (!ints || fits_int64(loop_constant(loop, item)->n));
    if (!known) return loop_each_row(loop);
    int64_t *out = memset(loop_start_result(loop, FORM_INTS), 0, sizeof *out * (size_t)loop->count);
    for (int item = 1; item < loop->expr->args.count; item++) {
        const Value *y = loop_constant(loop, item);
        if (ints)
            mark_equal(out, x->ints, (int64_t)y->n, loop->count);
        else
            for (int i = 0; i < loop->count; i++) out[i] |= text_equal(x->texts[i], y->text);
    }
    return true;
}

// Both are in ascending order, and `taken` is part of `all`.
static Selection without(Arena *arena, Selection all, Selection taken) {
    if (!taken.count) return all;
    int *rows = RAW_ARRAY(arena, int, all.count), count = 0;
    for (int i = 0; i < all.count; i++) {
        rows[count] = selected_row(all, i);
        count += i - count == taken.count || selected_row(taken, i - count) != rows[count];
    }
    return (Selection){rows, count};
}

static bool give_argument(Loop *loop, int index, Selection rows) {
    Vector part;
    if (rows.count == loop->count) return loop_argument_for(loop, index, rows, loop->result);
    if (!rows.count) return true;
    if (!loop_argument_for(loop, index, rows, &part)) return false;
    vector_scatter(loop->arena, loop->result, loop->count, &part, rows);
    return true;
}

bool loop_case(Loop *loop) {
    Selection open = first_rows(loop->count);
    int last = loop->expr->args.count - 1;
    loop_start_result(loop, form_of(loop->expr->type));
    for (int test = 0; test < last && open.count; test += 2) {
        Vector truths;
        if (!loop_argument_for(loop, test, open, &truths)) return false;
        Selection taken = vector_true_rows(loop->arena, &truths, open);
        if (!give_argument(loop, test + 1, taken)) return false;
        open = without(loop->arena, open, taken);
    }
    return give_argument(loop, last, open);
}

bool loop_coalesce(Loop *loop) {
    Selection open = first_rows(loop->count);
    loop_start_result(loop, form_of(loop->expr->type));
    for (int argument = 0; argument < loop->expr->args.count && open.count; argument++) {
        Vector part;
        if (!loop_argument_for(loop, argument, open, &part)) return false;
        if (!argument && !part.nulls) {
            *loop->result = part;
            return true;
        }
        vector_scatter(loop->arena, loop->result, loop->count, &part, open);
        int *rows = RAW_ARRAY(loop->arena, int, open.count), count = 0;
        for (int i = 0; part.nulls && i < open.count; i++) {
            rows[count] = selected_row(open, i);
            count += part.nulls[i];
        }
        open = (Selection){rows, count};
    }
    return true;
}

// No number is further from zero than two to this power.
WIDE_LOOPS static int bits_needed(const int64_t *x, int count) {
    uint64_t all = 1;
    for (int i = 0; i < count; i++) all |= (uint64_t)(x[i] ^ -(int64_t)(x[i] < 0));
    return 64 - __builtin_clzll(all);
}

enum { SAFE_BITS = 61, MOST_ADDED_DIGITS = 18 };

// The factor that brings numbers to a scale, or 0 if they might then be too large to add.
static int64_t factor_for(const Vector *x, int count, int from, int to) {
    if (to < from || to - from > MOST_ADDED_DIGITS) return 0;
    int64_t factor = (int64_t)POWERS_OF_TEN[to - from];
    return bits_needed(x->ints, count) + bits_needed(&factor, 1) <= SAFE_BITS + (factor == 1) ? factor : 0;
}

WIDE_LOOPS static void multiply_ints(int64_t *restrict out, const int64_t *x, const int64_t *y, int count) {
    for (int i = 0; i < count; i++) out[i] = x[i] * y[i];
}

WIDE_LOOPS static void add_ints(int64_t *restrict out, const int64_t *x, int64_t x_factor, const int64_t *y,
                                int64_t y_factor, int count) {
    for (int i = 0; i < count; i++) out[i] = x[i] * x_factor + y[i] * y_factor;
}

WIDE_LOOPS static bool are_positive(const int64_t *x, int count) {
    int positive = 0;
    for (int i = 0; i < count; i++) positive += x[i] > 0;
    return positive == count;
}

bool loop_exact(Loop *loop) {
    const Vector *x = loop_argument(loop, 0), *y = x ? loop_argument(loop, 1) : NULL;
    if (!y) return false;
    int x_scale = loop_type(loop, 0).scale, y_scale = loop_type(loop, 1).scale, scale = loop->expr->type.scale,
        count = loop->count;
    Opcode operation = loop->expr->function->opcode;
    if (!operation || x->form != FORM_INTS || y->form != FORM_INTS) return loop_each_row(loop);
    if (operation == OP_MODULO) {
        if (x_scale != scale || y_scale != scale || !are_positive(y->ints, count)) return loop_each_row(loop);
        int64_t *out = loop_start_result(loop, FORM_INTS);
        for (int i = 0; i < count; i++) out[i] = x->ints[i] % y->ints[i];
        return true;
    }
    if (operation == OP_MULTIPLY) {
        if (x_scale + y_scale != scale || bits_needed(x->ints, count) + bits_needed(y->ints, count) > SAFE_BITS + 1)
            return loop_each_row(loop);
        multiply_ints(loop_start_result(loop, FORM_INTS), x->ints, y->ints, count);
        return true;
    }
    int64_t x_factor = factor_for(x, count, x_scale, scale), y_factor = factor_for(y, count, y_scale, scale);
    if (!x_factor || !y_factor) return loop_each_row(loop);
    add_ints(loop_start_result(loop, FORM_INTS), x->ints, x_factor, y->ints, operation == OP_ADD ? y_factor : -y_factor,
             count);
    return true;
}

WIDE_LOOPS bool loop_approximate(Loop *loop) {
    const Vector *x = loop_argument(loop, 0), *y = x ? loop_argument(loop, 1) : NULL;
    char operation = loop->expr->function->names[0];
    int count = loop->count;
    if (!y) return false;
    if (!strchr("+-*", operation) || x->form != FORM_REALS || y->form != FORM_REALS) return loop_each_row(loop);
    double *restrict out = loop_start_result(loop, FORM_REALS);
    if (operation == '+')
        for (int i = 0; i < count; i++) out[i] = x->reals[i] + y->reals[i];
    else if (operation == '-')
        for (int i = 0; i < count; i++) out[i] = x->reals[i] - y->reals[i];
    else
        for (int i = 0; i < count; i++) out[i] = x->reals[i] * y->reals[i];
    return true;
}

// False unless it is a number that needs no rounding and has few digits.
static bool read_short_number(Text json, Type to, int64_t *out) {
    const char *at = json.data + (json.data[0] == '-'), *end = json.data + json.size, *point = NULL;
    int64_t n = 0;
    if (json.size + to.scale > MOST_ADDED_DIGITS) return false;
    for (; at < end && (is_digit(*at) || *at == '.'); at++) {
        if (*at == '.')
            point = at;
        else
            n = 10 * n + (*at - '0');
    }
    int decimals = point ? (int)(end - point) - 1 : 0;
    if (at != end || decimals > to.scale) return false;
    *out = (json.data[0] == '-' ? -n : n) * (int64_t)POWERS_OF_TEN[to.scale - decimals];
    return decimal_fits(*out, to.precision);
}

// False unless it is a string with no escapes.
static bool read_plain_string(Text json, Type to, Text *out) {
    if (json_kind(json) != JSON_STRING || json.size - 2 > to.length) return false;
    *out = (Text){json.data + 1, json.size - 2};
    for (size_t i = 0; i < out->size; i++)
        if (out->data[i] == '\\' || out->data[i] == JSON_TYPED_MARK) return false;
    return true;
}

static bool cast_variants(Loop *loop, const Vector *x, Type to) {
    Vector *out = loop->result;
    loop_start_result(loop, form_of(to));
    for (int i = 0; i < loop->count; i++) {
        if (vector_is_null(x, i))
            vector_set(&(Vector){out->form, .items = out->items}, i, &NULL_VALUE);
        else if (!(out->form == FORM_INTS ? read_short_number(x->texts[i], to, &out->ints[i])
                                          : read_plain_string(x->texts[i], to, &out->texts[i])))
            return loop_each_row(loop);
    }
    return true;
}

bool loop_cast(Loop *loop) {
    const Vector *x = loop_argument(loop, 0);
    if (!x) return false;
    Type from = loop_type(loop, 0), to = loop->expr->type;
    if (from.kind == TYPE_VARIANT && ONE_OF(to.kind, TYPE_NUMBER, TYPE_VARCHAR) && !to.detail)
        return cast_variants(loop, x, to);
    int64_t factor = from.kind == TYPE_NUMBER && to.kind == TYPE_NUMBER && x->form == FORM_INTS
                         ? factor_for(x, loop->count, from.scale, to.scale)
                         : 0;
    if (!factor || !decimal_fits((Int128)factor << bits_needed(x->ints, loop->count), to.precision))
        return loop_each_row(loop);
    if (factor == 1) {
        *loop->result = *x;
        return true;
    }
    add_ints(loop_start_result(loop, FORM_INTS), x->ints, factor, x->ints, 0, loop->count);
    return true;
}
