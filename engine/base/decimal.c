// Exact arithmetic, parsing and printing of 38-digit decimals in 128-bit integers.
#include "base/decimal.h"

#include <math.h>
#include <stdio.h>

#define TEN_POWERS(base) (base), (base)*10, (base)*100, (base)*1000, (base)*10000, (base)*100000
#define MILLION ((Int128)1000000)
#define TRILLION (MILLION * MILLION)

const Int128 POWERS_OF_TEN[DECIMAL_DIGITS + 1] = {
    TEN_POWERS((Int128)1),
    TEN_POWERS(MILLION),
    TEN_POWERS(TRILLION),
    TEN_POWERS(TRILLION *MILLION),
    TEN_POWERS(TRILLION *TRILLION),
    TEN_POWERS(TRILLION *TRILLION *MILLION),
    (TRILLION * TRILLION * TRILLION),
    (TRILLION * TRILLION * TRILLION * 10),
    (TRILLION * TRILLION * TRILLION * 100),
};

static Uint128 magnitude(Int128 n) {
    return n < 0 ? -(Uint128)n : (Uint128)n;
}

static bool with_sign(Uint128 size, bool negative, Int128 *out) {
    if (size >= (Uint128)POWERS_OF_TEN[DECIMAL_DIGITS]) return false;
    *out = negative ? -(Int128)size : (Int128)size;
    return true;
}

int decimal_digits(Int128 n) {
    int digits = 1;
    while (digits < DECIMAL_DIGITS && !decimal_fits(n, digits)) digits++;
    return digits;
}

static bool rounds_away(Rounding rounding, bool negative, Uint128 quotient, Uint128 rest, Uint128 divisor) {
    switch (rounding) {
    case ROUND_HALF_AWAY: return rest >= divisor - rest;
    case ROUND_HALF_EVEN: return rest > divisor - rest || (rest == divisor - rest && (quotient & 1));
    case ROUND_FLOOR: return rest && negative;
    case ROUND_CEILING: return rest && !negative;
    case ROUND_DOWN: break;
    }
    return false;
}

bool decimal_rescale(Int128 n, int from, int to, Rounding rounding, Int128 *out) {
    *out = n;
    if (to == from || !n) return true;
    if (to > from)
        return to - from <= DECIMAL_DIGITS && !__builtin_mul_overflow(n, POWERS_OF_TEN[to - from], out) &&
               decimal_fits(*out, DECIMAL_DIGITS);
    Uint128 divisor = from - to <= DECIMAL_DIGITS ? (Uint128)POWERS_OF_TEN[from - to] : ~(Uint128)0;
    Uint128 quotient = magnitude(n) / divisor;
    return with_sign(quotient + rounds_away(rounding, n < 0, quotient, magnitude(n) % divisor, divisor), n < 0, out);
}

bool decimal_add(Int128 a, Int128 b, Int128 *out) {
    return !__builtin_add_overflow(a, b, out) && decimal_fits(*out, DECIMAL_DIGITS);
}

// a * b / divisor and its remainder, through 256 bits where 128 are too few. The divisor is below 2^127.
static bool multiply_divide(Uint128 a, Uint128 b, Uint128 divisor, Uint128 *quotient, Uint128 *rest) {
    Uint128 low;
    if (!__builtin_mul_overflow(a, b, &low)) {
        *quotient = divisor == 1 ? low : low / divisor;
        *rest = low - *quotient * divisor;
        return true;
    }
    Uint128 a0 = (uint64_t)a, a1 = a >> 64, b0 = (uint64_t)b, b1 = b >> 64;
    Uint128 middle = (a0 * b0 >> 64) + (uint64_t)(a1 * b0) + (uint64_t)(a0 * b1);
    Uint128 high = a1 * b1 + (a1 * b0 >> 64) + (a0 * b1 >> 64) + (middle >> 64);
    if (high >= divisor) return false;
    for (int bit = 0; bit < 128; bit++) {
        high = high << 1 | low >> 127;
        low <<= 1;
        if (high >= divisor) {
            high -= divisor;
            low |= 1;
        }
    }
    *quotient = low;
    *rest = high;
    return low < (Uint128)POWERS_OF_TEN[DECIMAL_DIGITS];
}

bool decimal_multiply(Int128 a, Int128 b, int drop_digits, Int128 *out) {
    Uint128 divisor = (Uint128)POWERS_OF_TEN[drop_digits], quotient, rest;
    return multiply_divide(magnitude(a), magnitude(b), divisor, &quotient, &rest) &&
           with_sign(quotient + (rest >= divisor - rest), (a < 0) != (b < 0), out);
}

bool decimal_divide(Int128 a, Int128 b, int add_digits, Int128 *out) {
    int first = MIN(add_digits, DECIMAL_DIGITS);
    Uint128 divisor = magnitude(b), quotient, rest;
    if (!multiply_divide(magnitude(a), (Uint128)POWERS_OF_TEN[first], divisor, &quotient, &rest)) return false;
    if (add_digits > first) {
        Uint128 factor = (Uint128)POWERS_OF_TEN[add_digits - first], more;
        if (__builtin_mul_overflow(quotient, factor, &quotient) ||
            !multiply_divide(rest, factor, divisor, &more, &rest) || __builtin_add_overflow(quotient, more, &quotient))
            return false;
    }
    return with_sign(quotient + (rest >= divisor - rest), (a < 0) != (b < 0), out);
}

int decimal_compare(Int128 a, int a_scale, Int128 b, int b_scale) {
    int scale = MAX(a_scale, b_scale);
    Int128 x, y;
    if (!decimal_rescale(a, a_scale, scale, ROUND_DOWN, &x)) return a < 0 ? -1 : 1;
    if (!decimal_rescale(b, b_scale, scale, ROUND_DOWN, &y)) return b < 0 ? 1 : -1;
    return ORDER_OF(x, y);
}

double decimal_to_double(Int128 n, int scale) {
    // Both operands are exact here, so the one division rounds correctly.
    if (decimal_fits(n, 15) && scale <= 18) return (double)(int64_t)n / (double)(int64_t)POWERS_OF_TEN[scale];
    SCOPED_BUFFER(text);
    decimal_print(&text, n, scale);
    return strtod(buffer_string(&text), NULL);
}

bool decimal_from_double(double value, int scale, Int128 *out) {
    enum { ENOUGH_TO_BREAK_A_TIE = 60 };
    SCOPED_BUFFER(text);
    int shortest;
    double_print(&text, value);
    if (fabs(value) >= 1e15 || decimal_parse_exact(text_in(&text), out, &shortest) != DECIMAL_OK || shortest > scale) {
        text.size = 0;
        buffer_printf(&text, "%.*f", scale + ENOUGH_TO_BREAK_A_TIE, value);
    }
    return decimal_parse(text_in(&text), scale, out) == DECIMAL_OK;
}

// A number taken apart: its digits with the point among them, and how many of those digits are decimals.
typedef struct {
    bool negative;
    Text digits;
    int64_t count, decimals;
} Numeral;

static bool numeral_read(Text text, Numeral *out) {
    *out = (Numeral){.negative = text.size && text.data[0] == '-'};
    if (out->negative || (text.size && text.data[0] == '+')) text = text_from(text, 1);
    bool point = false;
    size_t i = 0;
    for (; i < text.size; i++) {
        if (text.data[i] == '.' && !point) {
            point = true;
        } else if (is_digit(text.data[i])) {
            out->count++;
            out->decimals += point;
        } else {
            break;
        }
    }
    out->digits = (Text){text.data, i};
    text = text_from(text, i);
    int64_t exponent = 0;
    if (text.size) {
        if (!text_take(&text, "e+") && !text_take(&text, "e")) return false;
        if (!text_to_int(text, &exponent)) return false;
    }
    out->decimals -= MAX(MIN(exponent, INT32_MAX), -INT32_MAX);
    return out->count > 0;
}

static DecimalStatus numeral_scale(const Numeral *numeral, int64_t scale, Int128 *out) {
    int64_t keep = numeral->count - MAX(numeral->decimals - scale, 0);
    Int128 n = 0;
    for (size_t i = 0; i < numeral->digits.size && keep >= 0; i++) {
        char c = numeral->digits.data[i];
        if (c == '.') continue;
        if (keep-- == 0)
            n += c >= '5';
        else if (n >= POWERS_OF_TEN[DECIMAL_DIGITS - 1])
            return DECIMAL_TOO_LARGE;
        else
            n = n * 10 + (c - '0');
    }
    int pad = (int)MIN(MAX(scale - numeral->decimals, 0), DECIMAL_DIGITS + 1);
    bool fits =
        decimal_rescale(numeral->negative ? -n : n, 0, pad, ROUND_DOWN, out) && decimal_fits(*out, DECIMAL_DIGITS);
    return fits ? DECIMAL_OK : DECIMAL_TOO_LARGE;
}

// Short plain numbers are nearly all that loads see.
static bool parse_short(Text text, int scale, Int128 *out) {
    if (text.size > 18 || scale > 18) return false;
    const char *at = text.data, *end = at + text.size;
    bool negative = at < end && *at == '-';
    at += negative;
    int64_t n = 0;
    if (at == end || !is_digit(*at)) return false;
    while (at < end && is_digit(*at)) n = n * 10 + (*at++ - '0');
    if (at < end && *at == '.')
        for (at++; at < end && scale && is_digit(*at); scale--) n = n * 10 + (*at++ - '0');
    *out = (Int128)(negative ? -n : n) * (int64_t)POWERS_OF_TEN[scale];
    return at == end;
}

DecimalStatus decimal_parse(Text text, int scale, Int128 *out) {
    if (parse_short(text, scale, out)) return DECIMAL_OK;
    Numeral numeral;
    return numeral_read(text, &numeral) ? numeral_scale(&numeral, scale, out) : DECIMAL_MALFORMED;
}

DecimalStatus decimal_parse_exact(Text text, Int128 *out, int *scale) {
    Numeral numeral;
    if (!numeral_read(text, &numeral)) return DECIMAL_MALFORMED;
    int64_t decimals = numeral.decimals;
    size_t i = numeral.digits.size;
    for (; i && (numeral.digits.data[i - 1] == '0' || numeral.digits.data[i - 1] == '.'); i--)
        decimals -= numeral.digits.data[i - 1] == '0';
    decimals = i ? MAX(decimals, 0) : 0;
    if (decimals >= DECIMAL_DIGITS) return DECIMAL_TOO_LARGE;
    *scale = (int)decimals;
    return numeral_scale(&numeral, decimals, out);
}

void decimal_print(Buffer *out, Int128 n, int scale) {
    enum { ROOM = 48 };
    char digits[2 * ROOM], *end = digits + ROOM, *at = end;
    Uint128 size = magnitude(n);
    for (; size > UINT64_MAX; size /= 10) *--at = (char)('0' + (int)(size % 10));
    uint64_t small = (uint64_t)size;
    for (; small >= 10; small /= 100) {
        unsigned pair = (unsigned)(small % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    if (small) *--at = (char)('0' + small);
    while (end - at <= scale) *--at = '0';
    // Copies of a fixed size are quicker than exact ones.
    char *to = buffer_reserve(out, sizeof digits);
    if (n < 0) *to++ = '-';
    memcpy(to, at, ROOM);
    to += end - at - scale;
    if (scale) {
        *to++ = '.';
        memcpy(to, end - scale, ROOM);
        to += scale;
    }
    out->size = (size_t)(to - out->data);
}

bool double_parse(Text text, double *out) {
    Numeral numeral;
    if (!numeral_read(text, &numeral)) {
        bool negative = text_take(&text, "-");
        if (!negative) text_take(&text, "+");
        *out = text_is(text, "nan") ? NAN : negative ? -INFINITY : INFINITY;
        return word_index("nan inf infinity", text) >= 0;
    }
    Int128 n;
    if (numeral.count <= 15 && numeral.decimals >= 0 && numeral.decimals <= 18 &&
        parse_short(text, (int)numeral.decimals, &n)) {
        *out = copysign(decimal_to_double(n, (int)numeral.decimals), numeral.negative ? -1 : 1); // as for -0
        return true;
    }
    SCOPED_BUFFER(copy);
    buffer_add(&copy, text.data, text.size);
    *out = strtod(buffer_string(&copy), NULL);
    return isfinite(*out);
}

void double_print(Buffer *out, double value) {
    if (!isfinite(value)) {
        buffer_text(out, isnan(value) ? "NaN" : value < 0 ? "-inf" : "inf");
        return;
    }
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value) break;
    }
    buffer_text(out, text);
}
