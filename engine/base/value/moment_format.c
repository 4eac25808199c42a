// Snowflake's format models for dates and times, in both directions.
#include "base/value/moment.h"

typedef enum {
    LITERAL,
    YEAR,
    SHORT_YEAR,
    MONTH_NAME,
    SHORT_MONTH_NAME,
    MONTH,
    MONTH_DAY,
    WEEKDAY,
    HOUR_24,
    HOUR_12,
    MERIDIEM,
    SHORT_MERIDIEM,
    MINUTES,
    SECONDS,
    FRACTION,
    OFFSET_COLON,
    OFFSET_PLAIN,
    OFFSET_HOURS,
} ElementKind;

typedef struct {
    ElementKind kind;
    Text text;  // of a LITERAL
    int digits; // of a FRACTION; of other numbers, the fewest that are written
} Element;

// `loose` allows the elements that write no leading zero. They are single letters, or nearly, as words are made of.
static bool take_named(Text *format, bool loose, Element *out) {
    static const struct {
        const char *name;
        ElementKind kind;
        int digits;
    } elements[] = {{"YYYY", YEAR, 4},    {"UUUU", YEAR, 4},         {"YY", SHORT_YEAR, 2},
                    {"Y", SHORT_YEAR, 1}, {"MMMM", MONTH_NAME},      {"MON", SHORT_MONTH_NAME},
                    {"MM", MONTH, 2},     {"MO", MONTH, 1},          {"DD", MONTH_DAY, 2},
                    {"DY", WEEKDAY},      {"D", MONTH_DAY, 1},       {"HH24", HOUR_24, 2},
                    {"HH12", HOUR_12, 2}, {"HH", HOUR_24, 2},        {"H24", HOUR_24, 1},
                    {"H12", HOUR_12, 1},  {"H", HOUR_24, 1},         {"AM", MERIDIEM},
                    {"PM", MERIDIEM},     {"P", SHORT_MERIDIEM, 1},  {"MI", MINUTES, 2},
                    {"ME", MINUTES, 1},   {"SS", SECONDS, 2},        {"S", SECONDS, 1},
                    {"FF", FRACTION, 9},  {"TZH:TZM", OFFSET_COLON}, {"TZHTZM", OFFSET_PLAIN},
                    {"TZH", OFFSET_HOURS}}; // the first that fits counts
    for (int i = 0; i < COUNT_OF(elements); i++) {
        if ((!loose && elements[i].digits == 1) || !text_take(format, elements[i].name)) continue;
        *out = (Element){.kind = elements[i].kind, .digits = elements[i].digits};
        if (out->kind == FRACTION) moment_take_number(format, 1, 1, &out->digits);
        return true;
    }
    return false;
}

// Whether the letters around the start of `rest` are a word, such as "hours", and not a run of elements.
static bool is_in_word(Text format, Text rest) {
    while (rest.data > format.data && (is_letter(rest.data[-1]) || is_digit(rest.data[-1]))) {
        rest.data--;
        rest.size++;
    }
    while (rest.size && (is_letter(rest.data[0]) || is_digit(rest.data[0])))
        if (!take_named(&rest, true, &(Element){0}) && !text_take(&rest, "T") && !text_take(&rest, "Z")) return true;
    return false;
}

static Element take_element(Text whole, Text *format) {
    Element element;
    Text trial = *format;
    if (take_named(&trial, true, &element) &&
        (element.digits != 1 || element.kind == FRACTION || !is_in_word(whole, *format))) {
        *format = trial;
        return element;
    }
    if (take_named(format, false, &element)) return element;
    const char *close = format->data[0] == '"' ? memchr(format->data + 1, '"', format->size - 1) : NULL;
    Text text = close ? (Text){format->data + 1, (size_t)(close - format->data) - 1} : (Text){format->data, 1};
    *format = text_from(*format, close ? text.size + 2 : 1);
    return (Element){.text = text};
}

static bool read_literal(Text *text, Text literal) {
    for (size_t i = 0; i < literal.size; i++) {
        char wanted[2] = {literal.data[i], 0};
        if (is_space(wanted[0]))
            *text = text_trim(*text);
        else if (!text_take(text, wanted))
            return false;
    }
    return true;
}

static bool read_element(Text *text, Element element, Moment *out) {
    Civil *civil = &out->civil;
    int unused;
    // Snowflake reads a date and a time that have a space between them, whether the model has one or not.
    if (ONE_OF(element.kind, HOUR_24, HOUR_12, MERIDIEM, OFFSET_COLON, OFFSET_PLAIN, OFFSET_HOURS))
        *text = text_trim(*text);
    switch (element.kind) {
    case LITERAL: return read_literal(text, element.text);
    case YEAR: return moment_take_number(text, 4, 4, &civil->year);
    case SHORT_YEAR:
        if (!moment_take_number(text, element.digits, 2, &civil->year)) return false;
        civil->year += civil->year < 70 ? 2000 : 1900;
        return out->has_short_year = true;
    case MONTH_NAME:
    case SHORT_MONTH_NAME:
        if (!moment_take_name(text, MONTH_NAMES, 12, &civil->month)) return false;
        civil->month++;
        return true;
    case MONTH: return moment_take_number(text, 1, 2, &civil->month);
    case MONTH_DAY: return moment_take_number(text, 1, 2, &civil->day);
    case WEEKDAY: return moment_take_name(text, WEEKDAY_NAMES, 7, &unused);
    case HOUR_24:
    case HOUR_12: return moment_take_number(text, 1, 2, &civil->hour);
    case MERIDIEM: return moment_take_meridiem(text, civil);
    case SHORT_MERIDIEM:
        return moment_take_meridiem(&(Text){text_take(text, "A")   ? "AM"
                                            : text_take(text, "P") ? "PM"
                                                                   : "??",
                                            2},
                                    civil);
    case MINUTES: return moment_take_number(text, 1, 2, &civil->minute);
    case SECONDS: return moment_take_number(text, 1, 2, &civil->second);
    case FRACTION: return !text->size || moment_take_fraction(text, &civil->nanosecond);
    default: return moment_take_offset(text, out);
    }
}

Texts format_alternatives(Arena *arena, Text formats) {
    Texts all = {0};
    bool quoted = false;
    for (size_t start = 0, end = 0; end <= formats.size; end++) {
        if (end == formats.size || (formats.data[end] == '|' && !quoted)) {
            PUSH(arena, all, (Text){formats.data + start, end - start});
            start = end + 1;
        } else {
            quoted ^= formats.data[end] == '"';
        }
    }
    return all;
}

static bool parse_by_model(Text text, Text format, Moment *out) {
    *out = (Moment){.civil = {.year = 1970, .month = 1, .day = 1}, .has_date = true, .has_time = true};
    text = text_trim(text);
    for (Text rest = format; rest.size;) {
        if (!text.size && text_is(rest, ".FF")) break;
        if (!read_element(&text, take_element(format, &rest), out)) return false;
    }
    return !text.size && civil_is_valid(out->civil);
}

bool moment_parse_format(Text text, Text formats, Moment *out) {
    if (parse_by_model(text, formats, out)) return true;
    SCOPED_ARENA(arena);
    Texts choices = format_alternatives(&arena, formats);
    FOR_EACH (format, choices)
        if (text_is(*format, "AUTO") ? moment_parse(text, DATES_MONTH_FIRST, out) == MOMENT_OK
                                     : choices.count > 1 && parse_by_model(text, *format, out))
            return true;
    return false;
}

static void print_offset(Buffer *out, ElementKind kind, int minutes) {
    if (!minutes) {
        buffer_char(out, 'Z');
        return;
    }
    buffer_printf(out, "%c%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60);
    if (kind != OFFSET_HOURS) buffer_printf(out, kind == OFFSET_COLON ? ":%02d" : "%02d", abs(minutes) % 60);
}

bool moment_format_check(Text format, Error *error) {
    static const char foreign[] =
        "Q QQ W WW IW IYYY IYY DDD DDDD DAY MMM MONTH YEAR YYY RR RRRR CC J SSS SSSS SSSSS MS US TZD TZR TZ";
    for (bool quoted = false; format.size;) {
        Text word = {format.data, 0};
        while (word.size < format.size && is_letter(format.data[word.size])) word.size++;
        if (!quoted && word.size && (word_index(foreign, word) >= 0 || text_take(&(Text){word.data, word.size}, "FM")))
            return FAIL(error, EINVAL, "%s is not an element of a date or time format; put text in double quotes",
                        EXCERPT(word));
        quoted ^= format.data[0] == '"';
        format = text_from(format, MAX(word.size, 1));
    }
    return true;
}

void moment_format(Buffer *out, Text format, Type type, const Value *value, const Zone *zone) {
    Civil civil = civil_from_time(value_local_time(type, value, zone));
    for (Text rest = format; rest.size;) {
        Element element = take_element(format, &rest);
        switch (element.kind) {
        case LITERAL: buffer_add(out, element.text.data, element.text.size); break;
        case YEAR: buffer_printf(out, "%04d", civil.year); break;
        case SHORT_YEAR: buffer_printf(out, "%0*d", element.digits, civil.year % 100); break;
        case MONTH_NAME: buffer_text(out, MONTH_NAMES[civil.month - 1]); break;
        case SHORT_MONTH_NAME: buffer_add(out, MONTH_NAMES[civil.month - 1], 3); break;
        case MONTH: buffer_printf(out, "%0*d", element.digits, civil.month); break;
        case MONTH_DAY: buffer_printf(out, "%0*d", element.digits, civil.day); break;
        case WEEKDAY:
            buffer_add(out, WEEKDAY_NAMES[weekday_of(days_from_civil(civil.year, civil.month, civil.day))], 3);
            break;
        case HOUR_24: buffer_printf(out, "%0*d", element.digits, civil.hour); break;
        case HOUR_12: buffer_printf(out, "%0*d", element.digits, (civil.hour + 11) % 12 + 1); break;
        case MERIDIEM: buffer_text(out, civil.hour < 12 ? "AM" : "PM"); break;
        case SHORT_MERIDIEM: buffer_char(out, civil.hour < 12 ? 'A' : 'P'); break;
        case MINUTES: buffer_printf(out, "%0*d", element.digits, civil.minute); break;
        case SECONDS: buffer_printf(out, "%0*d", element.digits, civil.second); break;
        case FRACTION:
            buffer_printf(out, "%09d", civil.nanosecond);
            out->size -= (size_t)(9 - element.digits);
            break;
        default: print_offset(out, element.kind, value_offset(type, value, zone) / 60);
        }
    }
}
