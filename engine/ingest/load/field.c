// Converts a cell to its column's type.
#include "ingest/load/field.h"

#include "base/format/document.h"
#include "base/value/json.h"
#include "base/value/type_detail.h"

static bool ambiguous(FieldReader *reader, Text text, const char *readings, const char *setting) {
    return FAIL(reader->with.error, EINVAL,
                "'%s' is ambiguous: %s; settle it with ALTER TABLE ... SET STAGE_FILE_FORMAT = (%s)", EXCERPT(text),
                readings, setting);
}

static bool ambiguous_number(FieldReader *reader, Text text) {
    return ambiguous(reader, text, "the mark may separate thousands or decimals", "DECIMAL_SEPARATOR = '.' or ','");
}

static bool take_any(Text *text, const char *const *choices, int count, bool from_end) {
    for (int i = 0; i < count; i++)
        if ((from_end ? text_take_end : text_take)(text, choices[i])) {
            *text = text_trim(*text);
            return true;
        }
    return false;
}

// Takes off a sign, accountants' parentheses and a currency symbol.
static bool strip_sign(Text *text) {
    static const char *const currencies[] = {"$", "€", "£", "¥"}, *const minuses[] = {"-", "−"};
    bool negative = text->size > 2 && text->data[0] == '(' && text->data[text->size - 1] == ')';
    if (negative) *text = (Text){text->data + 1, text->size - 2};
    bool currency = take_any(text, currencies, COUNT_OF(currencies), false);
    negative =
        negative || take_any(text, minuses, 2, false) || (!text_take(text, "+") && take_any(text, minuses, 2, true));
    if (!currency && !take_any(text, currencies, COUNT_OF(currencies), false) &&
        take_any(text, currencies, COUNT_OF(currencies), true))
        text_take_end(text, "\xc2\xa0");
    return negative;
}

// Whether the text is a numeral with this decimal mark and groups of three digits. Appends it in plain form.
static bool spell_plainly(Text text, char decimal, Buffer *out) {
    static const char *const spaces[] = {" ", "'", "’", "\xc2\xa0", "\xe2\x80\xaf"};
    int digits = 0, groups = 0;
    bool zero_first = text.size && text.data[0] == '0';
    while (text.size && text.data[0] != decimal && ascii_upper(text.data[0]) != 'E') {
        if (is_digit(text.data[0])) {
            buffer_char(out, text.data[0]);
            text = text_from(text, 1);
            digits++;
            continue;
        }
        if (!text_take(&text, decimal == '.' ? "," : ".") && !take_any(&text, spaces, COUNT_OF(spaces), false))
            return false;
        if (groups++ ? digits != 3 : digits < 1 || digits > 3 || zero_first) return false;
        digits = 0;
    }
    for (size_t i = 0; i < text.size; i++)
        buffer_char(out, (char)(!i && text.data[0] == decimal ? '.' : text.data[i] == '.' ? '?' : text.data[i]));
    return (!groups || digits == 3) && double_parse(text_in(out), &(double){0});
}

// Whether 1.234 is what firnfs would have written here, so that it is no thousand whatever DECIMAL_SEPARATOR says.
static bool has_own_point(const FieldReader *reader, Type type) {
    return reader->format->own || (reader->header_alike && (type.kind != TYPE_NUMBER || type.scale == 3));
}

static bool read_number(FieldReader *reader, Text text, Type type, Value *out) {
    Text body = text;
    bool negative = strip_sign(&body);
    SCOPED_BUFFER(point);
    SCOPED_BUFFER(comma);
    bool by_point = spell_plainly(body, '.', &point), by_comma = spell_plainly(body, ',', &comma);
    bool differ = by_point != by_comma || !text_equal(text_in(&point), text_in(&comma));
    char decimal = (char)(by_point ? '.' : ',');
    bool has_point = memchr(body.data, '.', body.size);
    if (by_point && by_comma && differ && !(has_point && has_own_point(reader, type))) {
        // 1.234 is plain, unless the file is of a kind that has decimal commas and the column has no third decimal.
        bool plain =
            has_point && (!text_is(reader->format->dialect.field, ";") || type.kind != TYPE_NUMBER || type.scale >= 3);
        decimal = (char)(reader->format->decimal ? reader->format->decimal
                         : reader->decimal       ? reader->decimal
                         : plain                 ? '.'
                                                 : 0);
        if (!decimal) return ambiguous_number(reader, text);
    }
    if ((by_point || by_comma) && differ && !reader->format->decimal) {
        if (reader->decimal && reader->decimal != decimal)
            return ambiguous(reader, text, "the file has both decimal points and decimal commas",
                             "DECIMAL_SEPARATOR = '.' or ','");
        reader->decimal = decimal;
    }
    Text plain = text_in(decimal == '.' ? &point : &comma);
    *out = value_text(by_point || by_comma ? text_of(arena_printf(reader->with.arena, "%s%.*s", negative ? "-" : "",
                                                                  (int)plain.size, plain.data))
                                           : text);
    return value_cast(&reader->with, type_of(TYPE_VARCHAR), type, out);
}

// Nearly every number is plain and cannot be a group of thousands.
static bool read_plain_number(FieldReader *reader, Text text, Type type, Value *out) {
    *out = (Value){0};
    const char *point = memchr(text.data, '.', text.size);
    if (point && !reader->format->own && (reader->decimal != '.' || reader->format->decimal)) return false;
    return type.kind == TYPE_FLOAT
               ? double_parse(text, &out->real)
               : decimal_parse(text, type.scale, &out->n) == DECIMAL_OK && decimal_fits(out->n, type.precision);
}

static bool read_digits_as_moment(Text text, Type type, Moment *moment) {
    if (text.size == 8 || text.size == 14 || text.size == 15 || text.size == 16)
        if (moment_parse_format(text,
                                text_of(text.size == 8    ? "YYYYMMDD"
                                        : text.size == 14 ? "YYYYMMDDHH24MISS"
                                                          : "YYYYMMDD\"T\"HH24MISS"),
                                moment))
            return true;
    // A short number is more likely a spreadsheet's day count than seconds since 1970.
    return text.size >= 9 && type_is_timestamp(type) && moment_parse_epoch(text, moment);
}

static bool guess_moment(FieldReader *reader, Text text, Type type, Value *out) {
    const FileFormat *options = reader->format;
    const char *format = time_model(&options->models, type);
    const char *setting = type.kind == TYPE_DATE   ? "DATE_FORMAT"
                          : type.kind == TYPE_TIME ? "TIME_FORMAT"
                                                   : "TIMESTAMP_FORMAT";
    Moment moment;
    bool own = options->own && text.size >= 8 && (text.data[4] == '-' || text.data[2] == ':');
    if (format && !own && moment_parse_format(text, text_of(format), &moment))
        return moment_to_value(&moment, type, reader->with.zone, out);
    const char *known = format ? format : options->models.date;
    DateOrder set = !known                         ? DATES_UNKNOWN
                    : ascii_upper(known[0]) == 'D' ? DATES_DAY_FIRST
                    : ascii_upper(known[0]) == 'M' ? DATES_MONTH_FIRST
                                                   : DATES_UNKNOWN;
    DateOrder shown = moment_order_shown(text);
    if (shown && !set && reader->order && shown != reader->order)
        return ambiguous(reader, text, "the file has the day first and the month first",
                         "DATE_FORMAT = 'DD/MM/YYYY' or 'MM/DD/YYYY'");
    if (shown) reader->order = shown;
    MomentStatus status = moment_parse(text, set ? set : reader->order, &moment);
    if (status == MOMENT_AMBIGUOUS)
        return ambiguous(reader, text, "the day or the month may come first",
                         "DATE_FORMAT = 'DD/MM/YYYY' or 'MM/DD/YYYY'");
    if ((status == MOMENT_OK || read_digits_as_moment(text, type, &moment)) &&
        moment_to_value(&moment, type, reader->with.zone, out))
        return true;
    return FAIL(reader->with.error, EINVAL,
                "'%s' is not a valid %s (another spelling needs %s in the table's STAGE_FILE_FORMAT)", EXCERPT(text),
                type_kind_name(type.kind), setting);
}

// A strict format's own model must fit, while the session's is only tried first.
static bool read_moment(FieldReader *reader, Text text, Type type, Value *out) {
    const FileFormat *format = reader->format;
    const char *required = time_model(&format->models, type);
    const char *model = required ? required : time_model(&format->session_models, type);
    Moment moment;
    if (!model && type.kind == TYPE_DATE && date_parse_iso(text, out)) return true;
    if (format->lenient) return guess_moment(reader, text, type, out);
    if (model && moment_parse_format(text, text_of(model), &moment) &&
        moment_to_value(&moment, type, reader->with.zone, out))
        return true;
    if (required)
        return FAIL(reader->with.error, EINVAL, "'%s' is not a %s of the format '%s'", EXCERPT(text),
                    type_kind_name(type.kind), required);
    *out = value_text(text);
    return value_cast(&reader->with, type_of(TYPE_VARCHAR), type, out);
}

static bool read_text(FieldReader *reader, Text text, Type type, Value *out) {
    const FileFormat *format = reader->format;
    if (type.kind == TYPE_BINARY && format->binary != BINARY_HEX) {
        *out = value_text(text);
        if (format->binary == BINARY_BASE64 && !base64_parse(reader->with.arena, text, &out->text))
            return FAIL(reader->with.error, EINVAL, "'%s' is not a base64-encoded value", EXCERPT(text));
        return value_cast(&reader->with, type_of(TYPE_BINARY), type, out);
    }
    if (type.kind == TYPE_VARCHAR) {
        if (format->truncates) text.size = utf8_offset(text, type.length);
        *out = value_text(text);
        if (text.size <= type.length && type_detail_kind(type) != DETAIL_UUID) return true;
        return value_cast(&reader->with, type_of(TYPE_VARCHAR), type, out);
    }
    if (format->lenient) {
        text = text_trim(text);
        *out = NULL_VALUE;
        if (!text.size && type.kind != TYPE_BINARY) return true;
        if (type_is_numeric(type) && read_plain_number(reader, text, type, out)) return true;
        if (type_is_numeric(type) || type.kind == TYPE_DECFLOAT) return read_number(reader, text, type, out);
    }
    if (type_is_temporal(type)) return read_moment(reader, text, type, out);
    if (type.kind == TYPE_BOOLEAN && (text_equal(text, text_of("true")) || text_equal(text, text_of("false")))) {
        *out = value_int(text.data[0] == 't');
        return true;
    }
    *out = value_text(text);
    if (!type_is_json(type)) return value_cast(&reader->with, type_of(TYPE_VARCHAR), type, out);
    return json_parse(reader->with.arena, text, &out->text, reader->with.error) &&
           value_cast(&reader->with, type_of(TYPE_VARIANT), type, out);
}

// NULL_IF and TRIM_SPACE leave what goes into a VARIANT as it is.
static bool read_json(FieldReader *reader, const Cell *cell, Type type, Value *out) {
    Text json = cell->text;
    const FileFormat *format = reader->format;
    JsonKind kind = json_kind(json);
    *out = NULL_VALUE;
    if (kind == JSON_UNDEFINED || (kind == JSON_NULL && (format->strip_nulls || format->json_null_is_null)))
        return true;
    if (kind == JSON_STRING && !type_is_json(type)) {
        Text text = json_string(reader->with.arena, json);
        if (format->dialect.trim) text = text_trim(text);
        return file_format_lists_null(format, text) || read_text(reader, text, type, out);
    }
    if (!type_is_json(type) && file_format_lists_null(format, json)) return true;
    if (kind == JSON_NUMBER && type_is_temporal(type) && format->lenient) return guess_moment(reader, json, type, out);
    if (kind == JSON_NUMBER && cell->raw.size && ONE_OF(type.kind, TYPE_NUMBER, TYPE_DECFLOAT, TYPE_FLOAT)) {
        *out = value_text(cell->raw); // a long numeral's canonical form is a double, and that of -0 has no sign
        return value_cast(&reader->with, type_of(TYPE_VARCHAR), type, out);
    }
    *out = value_text(format->strip_nulls ? document_without_nulls(reader->with.arena, json) : json);
    return value_cast(&reader->with, type_of(TYPE_VARIANT), type, out);
}

bool field_read(FieldReader *reader, const Cell *cell, Type type, Value *out) {
    const FileFormat *format = reader->format;
    if (format->dialect.format == FORMAT_JSONL) return read_json(reader, cell, type, out);
    *out = NULL_VALUE;
    if (file_format_means_null(format, cell) || read_text(reader, cell->text, type, out)) return true;
    if (format->lenient && word_index("NULL NA N/A #N/A NONE NAN - \\N", text_trim(cell->text)) >= 0)
        error_append(reader->with.error, "; to read it as NULL, set NULL_IF in the table's STAGE_FILE_FORMAT");
    return false;
}

bool field_convert(FieldReader *reader, Type from, Type to, Value *value) {
    if (value->null) return true;
    Text text = value->text;
    if (from.kind == TYPE_VARCHAR && !type_is_json(to)) return read_text(reader, text, to, value);
    if (from.kind == TYPE_VARIANT && !type_is_json(to) && json_is(text, JSON_STRING) && text.data[1] != JSON_TYPED_MARK)
        return read_text(reader, json_string(reader->with.arena, text), to, value);
    return type_equal(from, to) || value_cast(&reader->with, from, to, value);
}
