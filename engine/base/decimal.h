// Exact numbers of up to 38 digits: an integer, and a scale that the caller keeps.
// The functions that return bool fail when the result needs more than 38 digits.
#pragma once

#include "base/text.h"

__extension__ typedef __int128 Int128;
__extension__ typedef unsigned __int128 Uint128;

enum { DECIMAL_DIGITS = 38 };

typedef enum { ROUND_HALF_AWAY, ROUND_HALF_EVEN, ROUND_DOWN, ROUND_FLOOR, ROUND_CEILING } Rounding;
typedef enum { DECIMAL_OK, DECIMAL_MALFORMED, DECIMAL_TOO_LARGE } DecimalStatus;

extern const Int128 POWERS_OF_TEN[DECIMAL_DIGITS + 1];

static inline bool decimal_fits(Int128 n, int digits) {
    return n < POWERS_OF_TEN[digits] && n > -POWERS_OF_TEN[digits];
}
static inline bool fits_int64(Int128 n) {
    return n == (int64_t)n;
}
static inline Int128 floor_divide(Int128 n, int64_t by) {
    if (fits_int64(n)) return (int64_t)n / by - ((int64_t)n % by < 0);
    return n / by - (n % by < 0);
}
static inline int64_t floor_modulo(Int128 n, int64_t by) {
    return (int64_t)(n - floor_divide(n, by) * by);
}

int decimal_digits(Int128 n);
bool decimal_rescale(Int128 n, int from, int to, Rounding rounding, Int128 *out);
bool decimal_add(Int128 a, Int128 b, Int128 *out);
bool decimal_multiply(Int128 a, Int128 b, int drop_digits, Int128 *out); // a * b / 10^drop_digits, rounded
bool decimal_divide(Int128 a, Int128 b, int add_digits, Int128 *out);    // a * 10^add_digits / b, rounded; b != 0
int decimal_compare(Int128 a, int a_scale, Int128 b, int b_scale);
double decimal_to_double(Int128 n, int scale);
// Where digits are lost, it is the double's exact value that is rounded: 1.005 is held as a little less, and
// gives 1.00.
bool decimal_from_double(double value, int scale, Int128 *out);

// Reads [+-]digits[.digits][e[+-]digits], rounding half away from zero to `scale`.
DecimalStatus decimal_parse(Text text, int scale, Int128 *out);

// Reads the same forms at the smallest scale that loses nothing. Fails if 38 digits are too few for that.
DecimalStatus decimal_parse_exact(Text text, Int128 *out, int *scale);

void decimal_print(Buffer *out, Int128 n, int scale);

// Also reads nan and inf.
bool double_parse(Text text, double *out);

// The fewest digits that read back as the same double.
void double_print(Buffer *out, double value);
