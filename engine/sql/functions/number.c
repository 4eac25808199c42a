// Arithmetic, rounding, mathematics, bits and random numbers.
#include "sql/bind/binder.h"
#include "sql/functions/loops.h"

#include <math.h>

enum { USUAL_DECIMALS = 12 };
enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, DIVIDE_OR_ZERO, MODULO };

bool number_divided_by_zero(Call *c) {
    error_set(c->job->error, EINVAL, NOWHERE, "Division by zero");
    c->job->error->sql_code = SQL_DIVISION_BY_ZERO;
    return false;
}

static bool divided_by_zero(Call *c) {
    return c->tag == DIVIDE_OR_ZERO ? give_int(c, 0) : number_divided_by_zero(c);
}

static bool resolve_arithmetic(Binder *b, Expr *call) {
    (void)b;
    Type x = call->args.items[0]->type, y = call->args.items[1]->type;
    int x_lead = x.precision - x.scale, y_lead = y.precision - y.scale, scale = MAX(x.scale, y.scale),
        lead = MAX(x_lead, y_lead);
    int operation = call->function->tag;
    if (operation == MULTIPLY) {
        lead = x_lead + y_lead;
        scale = MIN(x.scale + y.scale, MAX(scale, USUAL_DECIMALS));
    } else if (operation == DIVIDE || operation == DIVIDE_OR_ZERO) {
        lead = x_lead + y.scale;
        scale = MAX(x.scale, MIN(x.scale + 6, USUAL_DECIMALS));
    } else {
        lead += operation != MODULO;
    }
    call->type = type_number(lead + scale, scale);
    return true;
}

static bool run_exact(Call *c) {
    Int128 x = c->args[0].n, y = c->args[1].n, result;
    int x_scale = call_type(c, 0).scale, y_scale = call_type(c, 1).scale, scale = c->expr->type.scale;
    if (ONE_OF(c->tag, DIVIDE, DIVIDE_OR_ZERO, MODULO) && !y) return divided_by_zero(c);
    bool fits;
    if (c->tag == MULTIPLY && x_scale + y_scale == scale && fits_int64(x) && fits_int64(y)) {
        result = (Int128)(int64_t)x * (int64_t)y;
        fits = true;
    } else if (c->tag == MULTIPLY) {
        fits = decimal_multiply(x, y, x_scale + y_scale - scale, &result);
    } else if (c->tag == DIVIDE || c->tag == DIVIDE_OR_ZERO) {
        fits = decimal_divide(x, y, scale - x_scale + y_scale, &result);
    } else {
        fits = x_scale == y_scale || (decimal_rescale(x, x_scale, scale, ROUND_DOWN, &x) &&
                                      decimal_rescale(y, y_scale, scale, ROUND_DOWN, &y));
        if (c->tag != MODULO)
            fits = fits && decimal_add(x, c->tag == ADD ? y : -y, &result);
        else
            result = !fits ? 0 : fits_int64(x) && fits_int64(y) && y > 0 ? (int64_t)x % (int64_t)y : x % y;
    }
    return fits ? give_int(c, result) : number_overflow(c);
}

static bool run_approximate(Call *c) {
    double x = c->args[0].real, y = c->args[1].real;
    if (ONE_OF(c->tag, DIVIDE, DIVIDE_OR_ZERO, MODULO) && y == 0) return divided_by_zero(c);
    switch (c->tag) {
    case ADD: return give_real(c, x + y);
    case SUBTRACT: return give_real(c, x - y);
    case MULTIPLY: return give_real(c, x * y);
    case MODULO: return give_real(c, fmod(x, y));
    default: return give_real(c, x / y);
    }
}

static bool run_div0null(Call *c) {
    if (c->args[0].null) return give_null(c);
    return c->args[1].null ? give_int(c, 0) : c->expr->type.kind == TYPE_FLOAT ? run_approximate(c) : run_exact(c);
}

enum { KEEP, NEGATE, ABSOLUTE, SIGN };

static bool run_sign(Call *c) {
    Value x = c->args[0];
    bool real = call_type(c, 0).kind == TYPE_FLOAT;
    int sign = real ? ORDER_OF(x.real, 0) : ORDER_OF(x.n, 0);
    if (c->tag == SIGN) return real ? give_real(c, sign) : give_int(c, sign);
    if (c->tag == KEEP || (c->tag == ABSOLUTE && sign >= 0)) return give(c, x);
    return real ? give_real(c, 0 - x.real) : give_int(c, -x.n);
}

static bool resolve_round(Binder *b, Expr *call) {
    Type type = call->args.items[0]->type;
    const Expr *digits = call->args.count > 1 ? call->args.items[1] : expr_int(b->arena, 0);
    int scale = digits->kind == EXPR_CONSTANT ? (int)MIN(MAX(digits->value.n, 0), type.scale) : type.scale;
    call->type = type_number(type.precision - type.scale + 1 + scale, scale);
    return true;
}

bool call_rounding(Call *c, Rounding *out) {
    int mode = word_index("HALF_AWAY_FROM_ZERO HALF_TO_EVEN", call_text(c, 2, "HALF_AWAY_FROM_ZERO"));
    *out = mode > 0 ? ROUND_HALF_EVEN : (Rounding)c->tag;
    return mode >= 0 || CALL_FAIL(c, "the rounding mode must be HALF_AWAY_FROM_ZERO or HALF_TO_EVEN");
}

static bool round_to(Call *c, Int128 n, int scale, int result_scale, Int128 *out) {
    int digits = (int)MIN(MAX(call_int(c, 1, 0), -DECIMAL_DIGITS), scale);
    Rounding rounding;
    TRY(call_rounding(c, &rounding));
    return (decimal_rescale(n, scale, digits, rounding, &n) &&
            decimal_rescale(n, digits, result_scale, rounding, out)) ||
           number_overflow(c);
}

static bool run_round(Call *c) {
    *c->result = (Value){0};
    return round_to(c, c->args[0].n, call_type(c, 0).scale, c->expr->type.scale, &c->result->n);
}

// FLOOR, CEIL and TRUNC go by a double's shortest decimal form. So does ROUND, except at what only looks like a tie:
// 1.005 is held as a little less, and goes down.
static bool run_round_real(Call *c) {
    double x = c->args[0].real;
    SCOPED_BUFFER(text);
    double_print(&text, x);
    Int128 n;
    int scale;
    if (decimal_parse_exact(text_in(&text), &n, &scale) != DECIMAL_OK) {
        if (!(fabs(x) < 1)) return give_real(c, x);
        n = x < 0 ? -1 : 1;
        scale = DECIMAL_DIGITS - 1;
    }
    int64_t digits = call_int(c, 1, 0);
    if (c->tag == ROUND_HALF_AWAY && c->count < 3 && digits >= 0 && digits < scale &&
        decimal_from_double(x, (int)digits, &n))
        return give_real(c, decimal_to_double(n, (int)digits));
    return round_to(c, n, scale, scale, &n) && give_real(c, decimal_to_double(n, scale));
}

static double cotangent(double x) {
    return 1 / tan(x);
}
static double degrees(double x) {
    return x * 180 / M_PI;
}
static double radians(double x) {
    return x * M_PI / 180;
}
static double square(double x) {
    return x * x;
}

// clang-format off
#define EACH_MATHEMATICAL(X) \
    X(SQRT, sqrt), X(CBRT, cbrt), X(EXP, exp), X(LN, log), X(SIN, sin), X(COS, cos), X(TAN, tan), X(COT, cotangent), \
    X(ASIN, asin), X(ACOS, acos), X(ATAN, atan), X(SINH, sinh), X(COSH, cosh), X(TANH, tanh), X(ASINH, asinh), \
    X(ACOSH, acosh), X(ATANH, atanh), X(DEGREES, degrees), X(RADIANS, radians), X(SQUARE, square)
// clang-format on
#define AS_TAG(name, function) MATH_##name
#define AS_FUNCTION(name, function) function

enum { EACH_MATHEMATICAL(AS_TAG) };
static double (*const MATHEMATICS[])(double) = {EACH_MATHEMATICAL(AS_FUNCTION)};

static bool give_defined(Call *c, double result, bool defined) {
    bool nan_given = isnan(c->args[0].real) || isnan(c->args[c->count - 1].real);
    if (nan_given || (defined && !isnan(result))) return give_real(c, result);
    return CALL_FAIL(c, "invalid floating point operation: %s is not defined for %g",
                     function_name(c->arena, c->expr->function), c->args[c->count - 1].real);
}

static bool run_mathematics(Call *c) {
    return give_defined(c, MATHEMATICS[c->tag](c->args[0].real), c->tag != MATH_LN || c->args[0].real > 0);
}

static bool run_power(Call *c) {
    return give_defined(c, pow(c->args[0].real, c->args[1].real), true);
}

static bool run_log(Call *c) {
    double base = c->args[0].real, x = c->args[1].real;
    return give_defined(c,
                        base == 10  ? log10(x)
                        : base == 2 ? log2(x)
                                    : log(x) / log(base),
                        base > 0 && base != 1 && x > 0);
}

static bool run_atan2(Call *c) {
    return give_real(c, atan2(c->args[0].real, c->args[1].real));
}

static bool run_pi(Call *c) {
    return give_real(c, M_PI);
}

static bool run_factorial(Call *c) {
    Int128 product = 1;
    if (c->args[0].n < 0 || c->args[0].n > 33) return CALL_FAIL(c, "FACTORIAL takes 0 to 33");
    for (int i = 2; i <= c->args[0].n; i++) product *= i;
    return give_int(c, product);
}

static bool run_bits(Call *c) {
    Int128 x = c->args[0].n, y = c->args[c->count - 1].n, result;
    if ((c->tag == SHIFT_LEFT || c->tag == SHIFT_RIGHT) && (y < 0 || y > 127))
        return CALL_FAIL(c, "a shift must be by 0 to 127 bits");
    switch (c->tag) {
    case BIT_AND: result = x & y; break;
    case BIT_OR: result = x | y; break;
    case BIT_XOR: result = x ^ y; break;
    case BIT_NOT: result = ~x; break;
    case SHIFT_LEFT: result = (Int128)((Uint128)x << y); break;
    default: result = x >> y;
    }
    return decimal_fits(result, DECIMAL_DIGITS) ? give_int(c, result) : number_overflow(c);
}

// The shorter value gets zero bytes on the side that the third argument names.
static bool run_binary_bits(Call *c) {
    Text x = c->args[0].text, y = c->args[c->tag != BIT_NOT].text;
    int side = word_index("LEFT RIGHT", call_text(c, 2, x.size == y.size ? "LEFT" : ""));
    if (side < 0) return CALL_FAIL(c, "binary values of different lengths need 'LEFT' or 'RIGHT', the side to pad");
    size_t size = MAX(x.size, y.size);
    char *out = arena_alloc(c->arena, size + 1), *other = arena_alloc(c->arena, size + 1);
    memcpy(out + (side ? 0 : size - x.size), x.data, x.size);
    memcpy(other + (side ? 0 : size - y.size), y.data, y.size);
    for (size_t i = 0; i < size; i++)
        out[i] = (char)(c->tag == BIT_AND   ? out[i] & other[i]
                        : c->tag == BIT_OR  ? out[i] | other[i]
                        : c->tag == BIT_XOR ? out[i] ^ other[i]
                                            : ~out[i]);
    return give_text(c, (Text){out, size});
}

// The value keeps its length.
static bool run_binary_shift(Call *c) {
    Text x = c->args[0].text;
    int64_t by = call_int(c, 1, 0), bits = (int64_t)x.size * 8;
    if (by < 0) return CALL_FAIL(c, "a shift cannot be negative");
    unsigned char *out = arena_alloc(c->arena, x.size + 1);
    for (int64_t bit = 0; bit < bits; bit++) {
        int64_t from = c->tag == SHIFT_LEFT ? bit + by : bit - by;
        if (from >= 0 && from < bits && x.data[from / 8] & 0x80 >> from % 8)
            out[bit / 8] |= (unsigned char)(0x80 >> bit % 8);
    }
    return give_text(c, (Text){(char *)out, x.size});
}

static bool run_get_bit(Call *c) {
    Int128 place = c->args[1].n;
    return place >= 0 && place <= 127 ? give_int(c, (c->args[0].n >> place) & 1)
                                      : CALL_FAIL(c, "a bit's position must be from 0 to 127");
}

static bool run_haversine(Call *c) {
    const double earth_radius = 6371; // in kilometres
    double from = radians(c->args[0].real), to = radians(c->args[2].real),
           across = radians(c->args[3].real - c->args[1].real);
    double haversine = square(sin((to - from) / 2)) + cos(from) * cos(to) * square(sin(across / 2));
    return give_real(c, 2 * earth_radius * asin(sqrt(haversine > 1 ? 1 : haversine < 0 ? 0 : haversine)));
}

enum { PAIR_Y, PAIR_X }; // the order of the arguments

static bool run_of_pair(Call *c) {
    return give(c, c->args[c->tag]);
}

static bool run_width_bucket(Call *c) {
    double x = c->args[0].real, low = c->args[1].real, high = c->args[2].real, buckets = (double)call_int(c, 3, 0);
    if (!(buckets > 0 && low < high))
        return CALL_FAIL(c, "WIDTH_BUCKET needs a minimum below its maximum, and at least one bucket");
    return give_int(c, (int64_t)(x < low ? 0 : x < high ? floor((x - low) * buckets / (high - low)) + 1 : buckets + 1));
}

typedef struct {
    bool seeded;
    uint64_t state;
} Generator;

static bool resolve_generator(Binder *b, Expr *call) {
    call->cache = NEW(b->arena, Generator);
    return true;
}

static bool run_random(Call *c) {
    Generator *generator = c->expr->cache;
    if (!generator->seeded) *generator = (Generator){true, c->count ? (uint64_t)c->args[0].n : random_bits()};
    return give_int(c, (int64_t)random_next(&generator->state));
}

static bool run_sequence(Call *c) {
    uint64_t next = ((Generator *)c->expr->cache)->state++, half = UINT64_C(1) << (c->tag * 8 - 1);
    return give_int(c, call_int(c, 0, 0) ? (Int128)((next + half) & (half * 2 - 1)) - half : (Int128)(next % half));
}

static bool resolve_uniform(Binder *b, Expr *call) {
    return type_is_numeric(call->type) || BIND_FAIL(b, call->at, "the bounds of UNIFORM must be numbers");
}

static bool run_uniform(Call *c) {
    uint64_t state = (uint64_t)c->args[2].n, draw = random_next(&state);
    Value low = c->args[0], high = c->args[1];
    if (value_compare(c->expr->type, &low, &high) > 0)
        return CALL_FAIL(c, "the minimum of UNIFORM is above its maximum");
    if (c->expr->type.kind == TYPE_FLOAT)
        return give_real(c, low.real + (high.real - low.real) * ldexp((double)(draw >> 11), -53));
    Uint128 wide = (Uint128)draw << 64 | random_next(&state);
    return give_int(c, (Int128)((Uint128)low.n + wide % ((Uint128)high.n - (Uint128)low.n + 1)));
}

static bool run_normal(Call *c) {
    uint64_t state = (uint64_t)c->args[2].n;
    double u = ldexp((double)((random_next(&state) >> 11) + 1), -53),
           v = ldexp((double)(random_next(&state) >> 11), -53);
    return give_real(c, c->args[0].real + c->args[1].real * sqrt(-2 * log(u)) * cos(2 * M_PI * v));
}

// The call keeps the running totals of the weights, so that each draw is a binary search.
static bool resolve_zipf(Binder *b, Expr *call) {
    enum { MOST_ELEMENTS = 16777215 };
    const Expr *exponent = call->args.items[0], *count = call->args.items[1];
    TRY(require_constant(b, exponent, "the exponent of ZIPF") && require_constant(b, count, "the size of ZIPF"));
    if (exponent->value.null || count->value.null || count->value.n < 1 || count->value.n > MOST_ELEMENTS)
        return BIND_FAIL(b, call->at, "ZIPF takes an exponent, and from 1 to %d elements", MOST_ELEMENTS);
    double *totals = call->cache = NEW_ARRAY(b->arena, double, count->value.n), total = 0;
    for (int i = 0; i < count->value.n; i++) totals[i] = total += pow(i + 1, -exponent->value.real);
    return true;
}

static bool run_zipf(Call *c) {
    const double *totals = c->expr->cache;
    uint64_t state = (uint64_t)c->args[2].n;
    int64_t low = 0, high = (int64_t)c->args[1].n - 1;
    for (double draw = ldexp((double)(random_next(&state) >> 11), -53) * totals[high]; low < high;) {
        int64_t middle = (low + high) / 2;
        if (totals[middle] > draw)
            high = middle;
        else
            low = middle + 1;
    }
    return give_int(c, low + 1);
}

#define BITWISE(names, tag)                                                                                            \
    {names, "ii>i", run_bits, 0, tag}, {                                                                               \
        names, "xx[s>x", run_binary_bits, 0, tag                                                                       \
    }
#define SHIFT(names, tag)                                                                                              \
    {names, "ii>i", run_bits, 0, tag}, {                                                                               \
        names, "xi>x", run_binary_shift, 0, tag                                                                        \
    }
#define ARITHMETIC(names, operation, opcode)                                                                           \
    {names, "nn>i", run_exact, 0, operation, resolve_arithmetic, opcode, .loop = loop_exact}, {                        \
        names, "ff>f", run_approximate, 0, operation, .loop = loop_approximate                                         \
    }
#define ROUNDING(names, rounding)                                                                                      \
    {names, "n[i>1", run_round, 0, rounding, resolve_round}, {                                                         \
        names, "f[i>f", run_round_real, 0, rounding                                                                    \
    }
#define MATHEMATICAL(name, function)                                                                                   \
    { #name, "f>f", run_mathematics, 0, MATH_##name }

static const Function FUNCTIONS[] = {
    ARITHMETIC("+", ADD, OP_ADD),
    ARITHMETIC("-", SUBTRACT, OP_SUBTRACT),
    ARITHMETIC("*", MULTIPLY, OP_MULTIPLY),
    ARITHMETIC("/", DIVIDE, OP_NONE),
    ARITHMETIC("%,MOD", MODULO, OP_MODULO),
    ARITHMETIC("DIV0", DIVIDE_OR_ZERO, OP_NONE),
    {"DIV0NULL", "nn>i", run_div0null, TAKES_NULL, DIVIDE_OR_ZERO, resolve_arithmetic},
    {"DIV0NULL", "ff>f", run_div0null, TAKES_NULL, DIVIDE_OR_ZERO},
    {"+", "n>1", run_sign, 0, KEEP},
    {"+", "f>f", run_sign, 0, KEEP},
    {"-", "n>1", run_sign, 0, NEGATE},
    {"-", "f>f", run_sign, 0, NEGATE},
    {"ABS", "n>1", run_sign, 0, ABSOLUTE},
    {"ABS", "f>f", run_sign, 0, ABSOLUTE},
    {"SIGN", "n>I", run_sign, 0, SIGN},
    {"SIGN", "f>f", run_sign, 0, SIGN},
    {"ROUND", "n[is>1", run_round, 0, ROUND_HALF_AWAY, resolve_round, .parameters = "EXPR SCALE ROUNDING_MODE"},
    {"ROUND", "f[is>f", run_round_real, 0, ROUND_HALF_AWAY},
    ROUNDING("FLOOR", ROUND_FLOOR),
    ROUNDING("CEIL", ROUND_CEILING),
    ROUNDING("TRUNC,TRUNCATE", ROUND_DOWN),
    EACH_MATHEMATICAL(MATHEMATICAL),
    {"HAVERSINE", "ffff>f", run_haversine},
    {"REGR_VALX", "ff>f", run_of_pair, 0, PAIR_X},
    {"REGR_VALY", "ff>f", run_of_pair, 0, PAIR_Y},
    {"POWER,POW", "ff>f", run_power},
    {"LOG", "ff>f", run_log},
    {"ATAN2", "ff>f", run_atan2},
    {"PI", ">f", run_pi},
    {"FACTORIAL", "i>i", run_factorial},
    BITWISE("BITAND,BIT_AND", BIT_AND),
    BITWISE("BITOR,BIT_OR", BIT_OR),
    BITWISE("BITXOR,BIT_XOR", BIT_XOR),
    {"BITNOT,BIT_NOT", "i>i", run_bits, 0, BIT_NOT},
    {"BITNOT,BIT_NOT", "x>x", run_binary_bits, 0, BIT_NOT},
    SHIFT("BITSHIFTLEFT,BIT_SHIFTLEFT", SHIFT_LEFT),
    SHIFT("BITSHIFTRIGHT,BIT_SHIFTRIGHT", SHIFT_RIGHT),
    {"GETBIT", "ii>I", run_get_bit},
    {"WIDTH_BUCKET", "fffi>i", run_width_bucket},
    {"RANDOM", "[i>i", run_random, VOLATILE, 0, resolve_generator},
    {"SEQ1", "[i>I", run_sequence, VOLATILE, sizeof(int8_t), resolve_generator},
    {"SEQ2", "[i>I", run_sequence, VOLATILE, sizeof(int16_t), resolve_generator},
    {"SEQ4", "[i>I", run_sequence, VOLATILE, sizeof(int32_t), resolve_generator},
    {"SEQ8", "[i>I", run_sequence, VOLATILE, sizeof(int64_t), resolve_generator},
    {"UNIFORM", "cci>c", run_uniform, 0, 0, resolve_uniform},
    {"NORMAL", "ffi>f", run_normal},
    {"ZIPF", "fii>I", run_zipf, .resolve = resolve_zipf},
};

PORTABLE_FAMILY(NUMBER_FUNCTIONS, "Numbers", FUNCTIONS);
