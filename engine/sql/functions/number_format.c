// Snowflake's format models for numbers, such as $9,999.00, 9.99EEEE, XXXX and TM9.
#include "base/decfloat.h"
#include "base/value/moment.h"
#include "sql/plan/function.h"

typedef enum {
    LITERAL,
    DIGIT,
    POINT,
    GROUP,
    DOLLAR,
    PERCENT,
    SIGN,
    MINUS,
    EXPONENT,
    MINIMAL,
    OPTIONAL_SPACE
} ElementKind;

typedef struct {
    ElementKind kind;
    Text text; // as it was written, less a literal's quotes
    bool fill; // blanks are written
} Element;

typedef struct {
    Text format;
    LIST(Element) elements;
    int whole, decimals;       // digit places before and after the point
    int zeros, trailing_zeros; // those from the first 0 to the point, and from the point to the last 0
    int most_decimals, group;  // of TM9(d,g)
    int least_decimals;        // that TM9 writes: d, or else as many as the number's type has
    bool hex, lower_hex, has_sign, blank_zero, percent, exact;
    const Element *exponent, *minimal;
} Model;

static bool unsupported(const Model *model, Text rest, Error *error) {
    return FAIL(error, EINVAL, "the number format '%s' is not supported: it has '%s'", EXCERPT(model->format),
                EXCERPT(((Text){rest.data, utf8_offset(rest, 1)})));
}

static bool take_parameters(Text *rest, Model *model) {
    if (!text_take(rest, "(")) return true;
    if (!text_take(rest, "ALL") && !moment_take_number(rest, 1, 2, &model->most_decimals)) return false;
    return (!text_take(rest, ",") || moment_take_number(rest, 1, 2, &model->group)) && text_take(rest, ")");
}

static bool take_element(Text *rest, Model *model, bool after_digit, Element *out) {
    static const struct {
        const char *text;
        ElementKind kind;
    } named[] = {{"TM9", MINIMAL}, {"TME", MINIMAL}, {"TM", MINIMAL}, {"EE", EXPONENT}, {"MI", MINUS},
                 {"S", SIGN},      {"0", DIGIT},     {"9", DIGIT},    {"X", DIGIT},     {".", POINT},
                 {"D", POINT},     {"G", GROUP},     {"$", DOLLAR},   {"%", PERCENT},   {"_", OPTIONAL_SPACE}};
    const char *start = rest->data, *close = *start == '"' ? memchr(start + 1, '"', rest->size - 1) : NULL;
    for (int i = 0; i < COUNT_OF(named); i++) {
        if (!text_take(rest, named[i].text)) continue;
        while (named[i].kind == EXPONENT && text_take(rest, "E")) continue;
        out->kind = named[i].kind;
        out->text = (Text){start, (size_t)(rest->data - start)};
        return i || take_parameters(rest, model);
    }
    if (!close && (!*start || !strchr(" ,-/:;()=", *start))) return false;
    *rest = text_from(*rest, close ? (size_t)(close - start) + 1 : 1);
    out->kind = *start == ',' && after_digit ? GROUP : LITERAL;
    // Two quotes in a row, inside a literal, stand for one.
    out->text = close ? (Text){start + 1, (size_t)(close - start) - 1 + (rest->size && rest->data[0] == '"')}
                      : (Text){start, 1};
    return true;
}

static bool read_model(Arena *arena, Text format, Model *model, Error *error) {
    *model = (Model){.format = format, .most_decimals = -1};
    bool after_point = false, fill = true;
    for (Text rest = format; rest.size;) {
        Element element = {.fill = fill};
        bool toggles = text_take(&rest, "FM"), exact = !toggles && text_take(&rest, "FX"),
             blank = !toggles && !exact && text_take(&rest, "B");
        fill ^= toggles;
        model->exact |= exact;
        model->blank_zero |= blank;
        if (toggles || exact || blank) continue;
        if (!take_element(&rest, model, model->whole > 0, &element)) return unsupported(model, rest, error);
        PUSH(arena, model->elements, element);
        after_point |= element.kind == POINT;
        model->has_sign |= element.kind == SIGN || element.kind == MINUS;
        model->percent |= element.kind == PERCENT;
        if (element.kind != DIGIT) continue;
        char c = element.text.data[0];
        model->hex |= is_letter(c);
        model->lower_hex |= c == 'x';
        ++*(after_point ? &model->decimals : &model->whole);
        if (after_point && c == '0') model->trailing_zeros = model->decimals;
        if (!after_point) model->zeros += model->zeros || c == '0';
    }
    FOR_EACH (element, model->elements) {
        if (element->kind == EXPONENT) model->exponent = element;
        if (element->kind == MINIMAL) model->minimal = element;
    }
    return !model->minimal || !(model->whole || model->decimals || model->exponent) ||
           FAIL(error, EINVAL, "the number format '%s' has both TM and places for digits", EXCERPT(format));
}

static Text shifted(Arena *arena, Text number, int places) {
    Text power, result = number;
    if (decfloat_parse(arena, text_of(arena_printf(arena, "1e%d", places)), &power) == DECIMAL_OK)
        decfloat_multiply(arena, number, power, &result);
    return result;
}

static char digit_at(const char *digits, int first, int place) {
    return (char)(place <= first && first - place < (int)strlen(digits) ? digits[first - place] : '0');
}

// Without its sign.
static const char *minimal_text(Arena *arena, const Model *model, Text number) {
    enum { LONGEST_PLAIN = 64 };
    SCOPED_BUFFER(plain);
    int first;
    Text name = model->minimal->text;
    if (model->blank_zero && !decfloat_sign(number)) return " ";
    const char *digits = decfloat_digits(arena, number, &first);
    int last = MIN(first + 1 - (int)strlen(digits), text_is(name, "TM") ? 0 : -model->least_decimals);
    const char *scientific = arena_printf(arena, "%c%s%s%c%d", digits[0], digits[1] ? "." : "", digits + 1,
                                          name.data[0] == 't' ? 'e' : 'E', first);
    if (text_is(name, "TME") || abs(first) > LONGEST_PLAIN) return scientific;
    for (int place = MAX(first, 0); place >= last; place--) {
        if (place == -1) buffer_char(&plain, '.');
        buffer_char(&plain, digit_at(digits, first, place));
        if (model->group && place > 0 && place % model->group == 0) buffer_char(&plain, ',');
    }
    return text_is(name, "TM") && strlen(scientific) < plain.size ? scientific : text_copy(arena, text_in(&plain)).data;
}

// A character for each place of the model: a blank where it stays empty, and all # if the number does not fit.
static char *placed_digits(Arena *arena, const Model *model, Text number) {
    int count = model->whole + model->decimals, first;
    const char *digits = decfloat_digits(arena, number, &first);
    char *places = memset(arena_alloc(arena, (size_t)count + 1), '#', (size_t)count);
    if (model->hex) {
        SCOPED_BUFFER(text);
        Int128 n;
        decfloat_print(&text, number);
        if (model->decimals || decimal_parse(text_in(&text), 0, &n) != DECIMAL_OK) return places;
        char *hex = arena_alloc(arena, 2 * sizeof n + 1) + 2 * sizeof n;
        // Without a sign, a negative number is in two's complement, as wide as the model.
        Uint128 rest = n < 0 && model->has_sign ? -(Uint128)n : (Uint128)n;
        if (n < 0 && !model->has_sign && count < 32 && n >= -((Int128)1 << (4 * count - 1)))
            rest &= ((Uint128)1 << 4 * count) - 1;
        do *--hex = (model->lower_hex ? "0123456789abcdef" : "0123456789ABCDEF")[rest & 15];
        while (rest >>= 4);
        first = (int)strlen(digits = hex) - 1;
    }
    bool zero = !decfloat_sign(number);
    if (first >= model->whole && !zero) return places;
    int highest = MAX(MAX(zero ? -1 : first, model->zeros - 1), model->blank_zero ? -1 : 0),
        lowest = MIN(MIN(first + 1 - (int)strlen(digits), -model->trailing_zeros), 0);
    for (int i = 0, place = model->whole - 1; i < count; i++, place--)
        places[i] = (char)(place > MAX(highest, -1) || place < lowest ? ' ' : digit_at(digits, first, place));
    return places;
}

static void print_exponent(Buffer *out, const Element *element, int exponent) {
    enum { WIDEST_VARIABLE = 5 };
    size_t start = out->size;
    int width = (int)element->text.size - 2;
    buffer_char(out, element->text.data[0]);
    buffer_printf(out, width ? "%+0*d" : "%*d", width + 1, exponent);
    if (width && out->size - start > element->text.size) {
        out->size = start + 2;
        buffer_repeat(out, '#', (size_t)width);
    }
    if (!width && element->fill && out->size - start < WIDEST_VARIABLE)
        buffer_repeat(out, ' ', WIDEST_VARIABLE - (out->size - start));
}

// Rounds the number as the model will show it, and with an exponent scales it to one digit before the point.
static Text prepare(Arena *arena, const Model *model, Text number, int *exponent) {
    *exponent = 0;
    if (model->percent) number = shifted(arena, number, 2);
    if (model->exponent) decfloat_digits(arena, number, exponent);
    if (!model->minimal || model->most_decimals >= 0)
        decfloat_round(arena, number, model->minimal ? model->most_decimals : model->decimals - *exponent,
                       ROUND_HALF_AWAY, &number);
    if (model->exponent) decfloat_digits(arena, number, exponent);
    return shifted(arena, number, -*exponent);
}

static void print_number(Arena *arena, Buffer *out, const Model *model, Text number, bool overflows) {
    SCOPED_BUFFER(floating); // the sign and $, which stand right before the first digit
    int exponent;
    number = prepare(arena, model, number, &exponent);
    char *places = placed_digits(arena, model, number);
    if (overflows) memset(places, '#', strlen(places));
    bool negative = decfloat_sign(number) < 0, started = false;
    FOR_EACH (element, model->elements) {
        ElementKind kind = element->kind;
        char shown = (char)(kind == DIGIT                   ? *places++
                            : kind == POINT                 ? '.'
                            : kind == GROUP                 ? (started ? ',' : ' ')
                            : kind == SIGN || kind == MINUS ? (negative       ? '-'
                                                               : kind == SIGN ? '+'
                                                                              : ' ')
                                                            : element->text.data[0]);
        if (!started && (kind == POINT || kind == MINIMAL || (kind == DIGIT && (shown != ' ' || !*places)))) {
            if (!model->has_sign && !model->hex && (negative || (element->fill && kind != MINIMAL)))
                buffer_char(out, negative ? '-' : ' ');
            buffer_add(out, floating.data, floating.size);
            started = true;
        }
        if (kind == LITERAL)
            buffer_add(out, element->text.data, element->text.size);
        else if (kind == MINIMAL)
            buffer_text(out, minimal_text(arena, model, number));
        else if (kind == EXPONENT)
            print_exponent(out, element, exponent);
        else if (kind != OPTIONAL_SPACE && (shown != ' ' || element->fill))
            buffer_char(!started && (kind == DOLLAR || kind == SIGN) ? &floating : out, shown);
    }
}

bool number_format(Buffer *out, Text format, Text numeral, Error *error) {
    SCOPED_ARENA(arena);
    Model model;
    Text number;
    TRY(read_model(&arena, format, &model, error));
    const char *point = memchr(numeral.data, 'e', numeral.size) ? NULL : memchr(numeral.data, '.', numeral.size);
    int scale = point ? (int)(numeral.data + numeral.size - point) - 1 : 0;
    model.least_decimals = model.most_decimals >= 0 ? model.most_decimals : MAX(scale - (model.percent ? 2 : 0), 0);
    bool special = decfloat_parse(&arena, numeral, &number) != DECIMAL_OK; // an infinity, or not a number
    if (special && model.minimal)
        buffer_add(out, numeral.data, numeral.size);
    else
        print_number(&arena, out, &model, special ? decfloat_from_decimal(&arena, 0, 0) : number, special);
    return true;
}

static bool model_has(const Model *model, ElementKind kind) {
    FOR_EACH (element, model->elements)
        if (element->kind == kind) return true;
    return false;
}

// Takes the literals and the percent sign off both ends of the text.
static bool strip_literals(Arena *arena, const Model *model, Text *text) {
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < model->elements.count; i++) {
            const Element *element = &model->elements.items[side ? model->elements.count - 1 - i : i];
            if (!ONE_OF(element->kind, LITERAL, PERCENT, OPTIONAL_SPACE)) break;
            *text = text_trim(*text);
            if (element->kind != OPTIONAL_SPACE &&
                !(side ? text_take_end : text_take)(text, text_copy(arena, text_trim(element->text)).data))
                return false;
        }
    *text = text_trim(*text);
    return true;
}

static bool read_number(Arena *arena, const Model *model, Text text, Text *number) {
    SCOPED_BUFFER(numeral);
    Int128 hex = 0;
    int counts[2] = {0, 0}, part = 0;
    if (!strip_literals(arena, model, &text)) return false;
    if (model_has(model, DOLLAR)) text_take(&text, "$");
    if (text_take(&text, "-") || (model->has_sign && text_take_end(&text, "-")))
        buffer_char(&numeral, '-');
    else if (!text_take(&text, "+") && model->has_sign)
        text_take_end(&text, "+");
    if (model_has(model, DOLLAR)) text_take(&text, "$");
    for (text = text_trim(text); text.size; text = text_from(text, 1)) {
        char c = text.data[0];
        if (model->hex ? hex_digit(c) >= 0 && counts[0] < 31 : is_digit(c))
            counts[part]++;
        else if (c == '.' && !part && (model->minimal || model_has(model, POINT)))
            part = 1;
        else if (c == ',' ? model->group || model_has(model, GROUP)
                          : c == ' ' && memchr(model->format.data, ' ', model->format.size))
            continue;
        else
            break;
        if (model->hex)
            hex = hex * 16 + hex_digit(c);
        else
            buffer_char(&numeral, c);
    }
    if (model->hex) decimal_print(&numeral, hex, 0);
    bool may_scale = model->exponent || (model->minimal && !text_is(model->minimal->text, "TM9"));
    if (text.size && (!may_scale || ascii_upper(text.data[0]) != 'E')) return false;
    if (!text.size && (model->exponent || (model->minimal && text_is(model->minimal->text, "TME")))) return false;
    if (!model->minimal && (counts[0] > model->whole || counts[0] < model->zeros || counts[1] > model->decimals))
        return false;
    buffer_add(&numeral, text.data, text.size);
    if (decfloat_parse(arena, text_in(&numeral), number) != DECIMAL_OK) return false;
    if (model->percent) *number = shifted(arena, *number, -2);
    return true;
}

// With FX, a model reads only what it would print.
static bool prints_as(Arena *arena, const Model *model, Text number, Text text) {
    SCOPED_BUFFER(printed);
    print_number(arena, &printed, model, number, false);
    return text_is(text, buffer_string(&printed));
}

bool number_unformat(Buffer *out, Text formats, Text text, Error *error) {
    SCOPED_ARENA(arena);
    Texts choices = format_alternatives(&arena, formats);
    FOR_EACH (format, choices) {
        Model model;
        Text number;
        TRY(read_model(&arena, text_is(*format, "AUTO") ? text_of("TM") : *format, &model, error));
        if (read_number(&arena, &model, text, &number) && (!model.exact || prints_as(&arena, &model, number, text))) {
            decfloat_print(out, number);
            return true;
        }
    }
    return FAIL(error, EINVAL, "cannot read '%s' as a number with the format '%s'", EXCERPT(text), EXCERPT(formats));
}
