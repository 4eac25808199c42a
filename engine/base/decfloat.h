// DECFLOAT: 38 significant digits, and an exponent of ten. A value is a short text whose bytes sort as the numbers do,
// which is part of the store's format. Results are rounded half away from zero, and fail when they are out of range.
#pragma once

#include "base/decimal.h"

DecimalStatus decfloat_parse(Arena *arena, Text numeral, Text *out);
Text decfloat_from_decimal(Arena *arena, Int128 n, int scale);
void decfloat_print(Buffer *out, Text value);
int decfloat_sign(Text value);
const char *decfloat_digits(Arena *arena, Text value,
                            int *exponent); // with no trailing zeros, and the first one's exponent
Text decfloat_negate(Arena *arena, Text value);

bool decfloat_add(Arena *arena, Text a, Text b, Text *out);
bool decfloat_multiply(Arena *arena, Text a, Text b, Text *out);
bool decfloat_divide(Arena *arena, Text a, Text b, Text *out); // b is not zero
bool decfloat_modulo(Arena *arena, Text a, Text b, Text *out); // likewise
bool decfloat_round(Arena *arena, Text value, int decimals, Rounding rounding, Text *out);
