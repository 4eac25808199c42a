// Works each result out exactly, with GMP, and then rounds it.
//
// Zero is "1". A positive number is "2", five digits for the exponent of its first digit, and its digits less the
// trailing zeros. A negative one is "0", the nines' complement of all those digits, and "~".
#include "base/decfloat.h"

#include "base/error.h"

#include <gmp.h>

enum { LEAST_EXPONENT = -16383, MOST_EXPONENT = 16384, EXPONENT_BIAS = 50000, EXPONENT_DIGITS = 5 };

// coefficient × 10^exponent
typedef struct {
    mpz_t coefficient;
    int64_t exponent;
} Exact;

static void exact_free(Exact *x) {
    mpz_clear(x->coefficient);
}
#define SCOPED_EXACT(name)                                                                                             \
    CLEANUP(exact_free) Exact name = {0};                                                                              \
    mpz_init((name).coefficient)

static void complement(char *digits) {
    for (; is_digit(*digits); digits++) *digits = (char)('9' - *digits + '0');
}

const char *decfloat_digits(Arena *arena, Text value, int *exponent) {
    bool negative = value.data[0] == '0';
    char *digits = arena_bytes(arena, value.data + 1, value.size - 1 - negative);
    int64_t biased = EXPONENT_BIAS;
    if (negative) complement(digits);
    bool zero = !*digits || !text_to_int((Text){digits, EXPONENT_DIGITS}, &biased);
    *exponent = (int)biased - EXPONENT_BIAS;
    return zero ? "0" : digits + EXPONENT_DIGITS;
}

static void decode(Arena *arena, Text value, Exact *x) {
    int first;
    const char *digits = decfloat_digits(arena, value, &first);
    mpz_set_str(x->coefficient, digits, 10);
    if (decfloat_sign(value) < 0) mpz_neg(x->coefficient, x->coefficient);
    x->exponent = first + 1 - (int64_t)strlen(digits);
}

static void lower_exponent(Exact *x, int64_t to) {
    SCOPED_EXACT(power);
    mpz_ui_pow_ui(power.coefficient, 10, (unsigned long)(x->exponent - to));
    mpz_mul(x->coefficient, x->coefficient, power.coefficient);
    x->exponent = to;
}

static void raise_exponent(Exact *x, int64_t to, Rounding rounding) {
    SCOPED_EXACT(power);
    SCOPED_EXACT(rest);
    int sign = mpz_sgn(x->coefficient);
    mpz_ui_pow_ui(power.coefficient, 10, (unsigned long)(to - x->exponent));
    mpz_tdiv_qr(x->coefficient, rest.coefficient, x->coefficient, power.coefficient);
    mpz_mul_2exp(rest.coefficient, rest.coefficient, 1);
    int half = mpz_cmpabs(rest.coefficient, power.coefficient);
    bool away = rounding == ROUND_HALF_AWAY ? half >= 0
                : rounding == ROUND_HALF_EVEN
                    ? half > 0 || (!half && mpz_odd_p(x->coefficient))
                    : rounding != ROUND_DOWN && mpz_sgn(rest.coefficient) && (sign > 0) == (rounding == ROUND_CEILING);
    if (away) (sign > 0 ? mpz_add_ui : mpz_sub_ui)(x->coefficient, x->coefficient, 1);
    x->exponent = to;
}

static char *digits_of(Arena *arena, const Exact *x) {
    char *text = mpz_get_str(arena_alloc(arena, mpz_sizeinbase(x->coefficient, 10) + 2), 10, x->coefficient);
    return text + (*text == '-');
}

static bool encode(Arena *arena, Exact *x, Text *out) {
    SCOPED_ARENA(scratch);
    int64_t excess = (int64_t)strlen(digits_of(&scratch, x)) - DECIMAL_DIGITS;
    if (excess > 0) raise_exponent(x, x->exponent + excess, ROUND_HALF_AWAY);
    Text digits = text_of(digits_of(&scratch, x));
    int64_t first = x->exponent + (int64_t)digits.size - 1;
    while (text_take_end(&digits, "0")) continue;
    if (!digits.size) {
        *out = text_of("1");
        return true;
    }
    if (first < LEAST_EXPONENT || first > MOST_EXPONENT) return false;
    *out = text_of(arena_printf(arena, "2%05d%.*s", (int)first + EXPONENT_BIAS, (int)digits.size, digits.data));
    if (mpz_sgn(x->coefficient) < 0) *out = decfloat_negate(arena, *out);
    return true;
}

int decfloat_sign(Text value) {
    return value.data[0] - '1';
}

Text decfloat_negate(Arena *arena, Text value) {
    int sign = decfloat_sign(value);
    if (!sign) return value;
    char *text = arena_printf(arena, "%c%.*s%s", '1' - sign, (int)value.size - 1 - (sign < 0), value.data + 1,
                              sign > 0 ? "~" : "");
    complement(text + 1);
    return text_of(text);
}

DecimalStatus decfloat_parse(Arena *arena, Text numeral, Text *out) {
    SCOPED_EXACT(x);
    SCOPED_BUFFER(digits);
    bool negative = !text_take(&numeral, "+") && text_take(&numeral, "-"), after_point = false;
    for (; numeral.size && (is_digit(numeral.data[0]) || (numeral.data[0] == '.' && !after_point));
         numeral = text_from(numeral, 1)) {
        if (numeral.data[0] == '.') {
            after_point = true;
        } else {
            buffer_char(&digits, numeral.data[0]);
            x.exponent -= after_point;
        }
    }
    int64_t exponent = 0;
    bool has_exponent = text_take(&numeral, "e");
    if (has_exponent) text_take(&numeral, "+");
    if (!digits.size || (has_exponent ? !text_to_int(numeral, &exponent) : numeral.size > 0)) return DECIMAL_MALFORMED;
    x.exponent += MAX(MIN(exponent, INT32_MAX), INT32_MIN);
    mpz_set_str(x.coefficient, buffer_string(&digits), 10);
    if (negative) mpz_neg(x.coefficient, x.coefficient);
    return encode(arena, &x, out) ? DECIMAL_OK : DECIMAL_TOO_LARGE;
}

Text decfloat_from_decimal(Arena *arena, Int128 n, int scale) {
    SCOPED_BUFFER(numeral);
    Text value = {0};
    decimal_print(&numeral, n, scale);
    decfloat_parse(arena, text_in(&numeral), &value);
    return value;
}

void decfloat_print(Buffer *out, Text value) {
    SCOPED_ARENA(arena);
    int first;
    const char *digits = decfloat_digits(&arena, value, &first);
    int count = (int)strlen(digits);
    if (decfloat_sign(value) < 0) buffer_char(out, '-');
    if (first >= DECIMAL_DIGITS || (first < 0 && count - first > DECIMAL_DIGITS + 1)) {
        buffer_printf(out, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, first);
        return;
    }
    for (int place = MAX(first, 0); place >= MIN(first - count + 1, 0); place--) {
        if (place == -1) buffer_char(out, '.');
        buffer_char(out, (char)(place <= first && place > first - count ? digits[first - place] : '0'));
    }
}

typedef enum { ADD, MULTIPLY, DIVIDE, MODULO } Operation;

static bool compute(Arena *arena, Text a, Operation operation, Text b, Text *out) {
    SCOPED_ARENA(scratch);
    SCOPED_EXACT(x);
    SCOPED_EXACT(y);
    decode(&scratch, a, &x);
    decode(&scratch, b, &y);
    if (operation == MULTIPLY) {
        mpz_mul(x.coefficient, x.coefficient, y.coefficient);
        x.exponent += y.exponent;
    } else if (operation == DIVIDE) {
        lower_exponent(&x, x.exponent - 2 * (int64_t)DECIMAL_DIGITS - 1); // which leaves a digit to round by
        mpz_tdiv_q(x.coefficient, x.coefficient, y.coefficient);
        x.exponent -= y.exponent;
    } else {
        int64_t least = MIN(x.exponent, y.exponent);
        lower_exponent(&x, least);
        lower_exponent(&y, least);
        (operation == ADD ? mpz_add : mpz_tdiv_r)(x.coefficient, x.coefficient, y.coefficient);
    }
    return encode(arena, &x, out);
}

bool decfloat_add(Arena *arena, Text a, Text b, Text *out) {
    return compute(arena, a, ADD, b, out);
}

bool decfloat_multiply(Arena *arena, Text a, Text b, Text *out) {
    return compute(arena, a, MULTIPLY, b, out);
}

bool decfloat_divide(Arena *arena, Text a, Text b, Text *out) {
    return compute(arena, a, DIVIDE, b, out);
}

bool decfloat_modulo(Arena *arena, Text a, Text b, Text *out) {
    return compute(arena, a, MODULO, b, out);
}

bool decfloat_round(Arena *arena, Text value, int decimals, Rounding rounding, Text *out) {
    SCOPED_EXACT(x);
    decode(arena, value, &x);
    if (-(int64_t)decimals > x.exponent) raise_exponent(&x, MIN(-(int64_t)decimals, MOST_EXPONENT + 2), rounding);
    return encode(arena, &x, out);
}
