// Arithmetic on DECFLOAT.
#include "base/decfloat.h"

#include "sql/bind/binder.h"

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, DIVIDE_OR_ZERO, MODULO };

static bool run_arithmetic(Call *c) {
    Text x = c->args[0].text, y = c->args[1].text, result = y;
    bool by_zero = ONE_OF(c->tag, DIVIDE, DIVIDE_OR_ZERO, MODULO) && !decfloat_sign(y);
    if (by_zero) return c->tag == DIVIDE_OR_ZERO ? give_text(c, y) : number_divided_by_zero(c);
    if (c->tag == SUBTRACT) y = decfloat_negate(c->arena, y);
    bool fits = (ONE_OF(c->tag, ADD, SUBTRACT) ? decfloat_add
                 : c->tag == MULTIPLY          ? decfloat_multiply
                 : c->tag == MODULO            ? decfloat_modulo
                                               : decfloat_divide)(c->arena, x, y, &result);
    return fits ? give_text(c, result) : number_overflow(c);
}

enum { KEEP, NEGATE, ABSOLUTE, SIGN };

static bool run_sign(Call *c) {
    int sign = decfloat_sign(c->args[0].text);
    if (c->tag == SIGN) return give_int(c, sign);
    return give_text(c, c->tag == NEGATE || (c->tag == ABSOLUTE && sign < 0)
                            ? decfloat_negate(c->arena, c->args[0].text)
                            : c->args[0].text);
}

static bool run_round(Call *c) {
    Rounding rounding;
    Text result;
    TRY(call_rounding(c, &rounding));
    int decimals = (int)MAX(MIN(call_int(c, 1, 0), INT16_MAX), INT16_MIN);
    return decfloat_round(c->arena, c->args[0].text, decimals, rounding, &result) ? give_text(c, result)
                                                                                  : number_overflow(c);
}

static const Function FUNCTIONS[] = {
    {"+", "DD>D", run_arithmetic, 0, ADD},
    {"-", "DD>D", run_arithmetic, 0, SUBTRACT},
    {"*", "DD>D", run_arithmetic, 0, MULTIPLY},
    {"/", "DD>D", run_arithmetic, 0, DIVIDE},
    {"DIV0", "DD>D", run_arithmetic, 0, DIVIDE_OR_ZERO},
    {"%,MOD", "DD>D", run_arithmetic, 0, MODULO},
    {"+", "D>D", run_sign, 0, KEEP},
    {"-", "D>D", run_sign, 0, NEGATE},
    {"ABS", "D>D", run_sign, 0, ABSOLUTE},
    {"SIGN", "D>I", run_sign, 0, SIGN},
    {"ROUND", "D[is>D", run_round, 0, ROUND_HALF_AWAY},
    {"FLOOR", "D[i>D", run_round, 0, ROUND_FLOOR},
    {"CEIL", "D[i>D", run_round, 0, ROUND_CEILING},
    {"TRUNC,TRUNCATE", "D[i>D", run_round, 0, ROUND_DOWN},
};
FUNCTION_FAMILY(DECFLOAT_FUNCTIONS, "Numbers", FUNCTIONS);
