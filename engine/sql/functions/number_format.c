// Snowflake's format models for numbers, such as $9,999.00 and XXXX.
#include "sql/plan/function.h"

typedef struct {
    int whole, decimals, zeros; // digit places before and after the point; those before it from the first 0
    bool fill, hex, explicit_sign, blank_zero;
} Model;

static bool read_model(Text format, Model *model, Error *error) {
    *model = (Model){.fill = true};
    bool after_point = false;
    for (Text rest = format; rest.size;) {
        char c = ascii_upper(rest.data[0]);
        if (text_take(&rest, "FM")) {
            model->fill = false;
            continue;
        }
        if (text_take(&rest, "MI") || text_take(&rest, "S")) {
            model->explicit_sign = true;
            continue;
        }
        const char *close = c == '"' ? memchr(rest.data + 1, '"', rest.size - 1) : NULL;
        rest = text_from(rest, close ? (size_t)(close - rest.data) + 1 : 1);
        if (close) continue;
        if (!c || !strchr("09X.D,G$B -/:;()=_", c))
            return FAIL(error, EINVAL, "the number format '%s' is not supported: it has '%c'", EXCERPT(format), c);
        after_point |= c == '.' || c == 'D';
        model->hex |= c == 'X';
        model->blank_zero |= c == 'B';
        if (c != '0' && c != '9' && c != 'X') continue;
        if (after_point)
            model->decimals++;
        else
            model->whole++, model->zeros += model->zeros || c == '0';
    }
    return model->decimals < DECIMAL_DIGITS ||
           FAIL(error, EINVAL, "the number format '%s' has too many decimals", EXCERPT(format));
}

// The digits for each place of the model: a space where a place stays blank, and all # if the number does not fit.
static void place_digits(Buffer *out, const Model *model, Int128 *n, int scale, bool upper) {
    int places = model->whole + model->decimals, base = model->hex ? 16 : 10;
    bool fits = decimal_rescale(*n, scale, model->decimals, ROUND_HALF_AWAY, n);
    Uint128 rest = *n < 0 ? -(Uint128)*n : (Uint128)*n;
    int least = model->decimals + MAX(model->zeros, model->whole && !model->blank_zero);
    buffer_repeat(out, ' ', (size_t)places);
    for (int i = 0; i < places && (rest || i < least); i++, rest /= (unsigned)base)
        out->data[places - 1 - i] = (upper ? "0123456789ABCDEF" : "0123456789abcdef")[rest % (unsigned)base];
    if (rest || !fits) memset(out->data, '#', (size_t)places);
}

bool number_format(Buffer *out, Text format, Int128 n, int scale, Error *error) {
    if (text_is(format, "TM") || text_is(format, "TM9")) {
        for (; scale && n % 10 == 0; scale--) n /= 10;
        decimal_print(out, n, scale);
        return true;
    }
    Model model;
    TRY(read_model(format, &model, error));
    SCOPED_BUFFER(digits);
    SCOPED_BUFFER(floating); // the sign and $, which stand right before the first digit
    place_digits(&digits, &model, &n, scale, !memchr(format.data, 'x', format.size));
    if (!model.explicit_sign && !(model.hex && n >= 0) && (n < 0 || model.fill))
        buffer_char(&floating, n < 0 ? '-' : ' ');
    bool started = false;
    for (size_t place = 0; format.size;) {
        char c = ascii_upper(format.data[0]), shown = format.data[0];
        if (text_take(&format, "FM") || text_take(&format, "B")) continue;
        if (text_take(&format, "MI"))
            c = 'M', shown = n < 0 ? '-' : ' ';
        else if (text_take(&format, "S"))
            shown = n < 0 ? '-' : '+';
        else
            format = text_from(format, 1);
        if (c == '"') {
            while (format.size && !text_take(&format, "\""))
                buffer_char(out, format.data[0]), format = text_from(format, 1);
            continue;
        }
        bool is_place = c == '0' || c == '9' || c == 'X', point = c == '.' || c == 'D', comma = c == ',' || c == 'G';
        if (is_place) shown = digits.data[place++];
        if (point || comma) shown = point ? '.' : started ? ',' : ' ';
        // A 9 after the point stays blank if only zeros follow.
        if (c == '9' && place > (size_t)model.whole && !memchr(format.data, '0', format.size) &&
            strspn(buffer_string(&digits) + place - 1, "0") == digits.size - place + 1)
            shown = ' ';
        if (!started && (point || (is_place && shown != ' '))) {
            buffer_add(out, floating.data, floating.size);
            started = true;
        }
        if (shown == ' ' && !model.fill && c != ' ') continue;
        buffer_char(!started && (c == '$' || c == 'S') ? &floating : out, shown);
    }
    return true;
}

bool number_unformat(Buffer *out, Text format, Text text, Error *error) {
    Model model = {.whole = INT32_MAX, .decimals = INT32_MAX};
    if (!text_is(format, "TM") && !text_is(format, "TM9") && !text_is(format, "AUTO"))
        TRY(read_model(format, &model, error));
    Text rest = text_trim(text);
    Int128 hex = 0;
    int counts[2] = {0, 0}, part = 0;
    if (text_take(&rest, "-") || (model.explicit_sign && text_take_end(&rest, "-")))
        buffer_char(out, '-');
    else if (!text_take(&rest, "+") && model.explicit_sign)
        text_take_end(&rest, "+");
    for (; rest.size; rest = text_from(rest, 1)) {
        char c = rest.data[0];
        if (model.hex ? hex_digit(c) >= 0 && counts[0] < 31 : is_digit(c))
            counts[part]++;
        else if (c == '.' && !part && model.decimals)
            part = 1;
        else if (c && strchr("$, ", c) &&
                 (memchr(format.data, c, format.size) || (c == ',' && memchr(format.data, 'G', format.size))))
            continue;
        else
            break;
        if (model.hex)
            hex = hex * 16 + hex_digit(c);
        else
            buffer_char(out, c);
    }
    if (model.hex) decimal_print(out, hex, 0);
    if (!rest.size && counts[0] + counts[1] && counts[0] <= model.whole && counts[0] >= model.zeros &&
        counts[1] <= model.decimals)
        return true;
    return FAIL(error, EINVAL, "cannot read '%s' as a number with the format '%s'", EXCERPT(text), EXCERPT(format));
}
