// Takes a typed file's values to columns: as they are where the types agree, and otherwise as VARIANTs.
#include "ingest/stage/typed.h"

#include "base/format/decoder.h"
#include "base/value/json.h"
#include "base/value/type_detail.h"

static Type type_of_values(const FileFormat *format, const ArrowArray *array) {
    return array->type.kind == TYPE_BINARY && format->binary == BINARY_UTF8 ? type_of(TYPE_VARCHAR) : array->type;
}

Type typed_column_type(const FileFormat *format, const ArrowArray *array) {
    bool shown_in_utc = array->type.kind == TYPE_TIMESTAMP_LTZ && !format->local_instants;
    return shown_in_utc ? type_of(TYPE_TIMESTAMP_NTZ) : type_of_values(format, array);
}

static bool check_text(const FileFormat *format, const Conversion *with, Text *text) {
    size_t valid = utf8_valid_prefix(*text);
    if (valid == text->size) return true;
    if (!format->replaces_invalid)
        return FAIL(with->error, EINVAL, "the text is not UTF-8 (byte 0x%02x); set REPLACE_INVALID_CHARACTERS",
                    (unsigned char)text->data[valid]);
    CLEANUP(decoder_free) Decoder decoder = {.mends = true, .started = true};
    SCOPED_BUFFER(mended);
    TRY(decoder_add(&decoder, *text, true, &mended, with->error));
    *text = text_copy(with->arena, text_in(&mended));
    return true;
}

// Unlike value_print(), it takes any year, and shows just the digits that the file has.
static void print_moment(Buffer *out, Type type, int digits, Value value, const Zone *zone) {
    bool has_zone = type.kind == TYPE_TIMESTAMP_LTZ && value_check_year(type, &value, &(Error){0});
    int minutes = has_zone ? zone_offset(zone, value.n) / 60 : 0;
    Civil at = type.kind == TYPE_DATE ? civil_from_days((int64_t)value.n)
                                      : civil_from_time(value.n + (Int128)minutes * MINUTE);
    if (type.kind != TYPE_TIME) buffer_printf(out, "%0*d-%02d-%02d", at.year < 0 ? 5 : 4, at.year, at.month, at.day);
    if (type.kind == TYPE_DATE) return;
    if (type.kind == TYPE_TIME) at.hour = (int)floor_divide(value.n, HOUR); // which may be out of range
    buffer_printf(out, "%s%02d:%02d:%02d", type.kind == TYPE_TIME ? "" : " ", at.hour, at.minute, at.second);
    if (digits) buffer_printf(out, ".%0*d", digits, (int)(at.nanosecond / POWERS_OF_TEN[9 - digits]));
    if (type.kind == TYPE_TIMESTAMP_LTZ)
        buffer_printf(out, " %c%02d%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
}

// Text that is said to be JSON stays a string unless it is one value. So does a numeral that would be parsed as a
// double, which leaves it to its column to round it.
static bool add_text(const FileFormat *format, const Conversion *with, const ArrowArray *array, Text text,
                     Buffer *out) {
    Text json;
    TRY(check_text(format, with, &text));
    bool parses = array->numerals ? decimal_parse_exact(text, &(Int128){0}, &(int){0}) == DECIMAL_OK
                                  : array->type.kind == TYPE_VARIANT &&
                                        json_parse_keeping_last(with->arena, text, &json, with->error);
    if (parses)
        return (format->dialect.keeps_last ? json_parse_next_keeping_last : json_parse_next)(&text, out, with->error);
    json_print_string(out, text);
    return true;
}

static bool add_struct(const FileFormat *format, const Conversion *with, const ArrowArray *array, int64_t row,
                       Buffer *out) {
    JsonMembers members = {0};
    FOR_EACH (field, array->children) {
        if (!format->json_null_is_null && arrow_value(arrow_branch(field, row), row).null) continue;
        JsonMember member = {json_of_text(with->arena, field->name)};
        TRY(typed_json(format, with, field, row, &member.value));
        PUSH(with->arena, members, member);
    }
    return json_add_object(out, members, with->error);
}

// Of the entries with one key the last counts, as Parquet says.
static bool add_map(const FileFormat *format, const Conversion *with, const ArrowArray *entries, ArrowSpan span,
                    Buffer *out) {
    JsonMembers members = {0};
    SCOPED_MAP(seen);
    for (size_t row = span.end; row-- > span.start;) {
        JsonMember member;
        TRY(typed_json(format, with, &entries->children.items[0], (int64_t)row, &member.key));
        TRY(typed_json(format, with, &entries->children.items[1], (int64_t)row, &member.value));
        if (json_kind(member.key) != JSON_STRING) member.key = json_of_text(with->arena, member.key);
        if (map_add(&seen, member.key)) PUSH(with->arena, members, member);
    }
    return json_add_object(out, members, with->error);
}

static bool add_list(const FileFormat *format, const Conversion *with, const ArrowArray *array, int64_t row,
                     Buffer *out) {
    const ArrowArray *elements = array->children.items;
    ArrowSpan span = arrow_span(array, row);
    span.end = MIN(span.end, (size_t)elements->length);
    if (array->is_map) return add_map(format, with, elements, span, out);
    Texts texts = {0};
    for (size_t i = span.start; i < span.end; i++) {
        Text element;
        TRY(typed_json(format, with, elements, (int64_t)i, &element));
        PUSH(with->arena, texts, element);
    }
    json_add_array(out, texts.items, texts.count);
    return true;
}

bool typed_json(const FileFormat *format, const Conversion *with, const ArrowArray *array, int64_t row, Text *out) {
    SCOPED_BUFFER(json);
    array = arrow_branch(array, row);
    Type type = type_of_values(format, array);
    Value value = arrow_value(array, row);
    if (value.null) {
        buffer_text(&json, "null");
    } else if (array->layout == ARROW_STRUCT) {
        TRY(add_struct(format, with, array, row, &json));
    } else if (array->layout == ARROW_LARGE_LIST) {
        TRY(add_list(format, with, array, row, &json));
    } else if (array->layout == ARROW_LARGE_UTF8 || type.kind == TYPE_VARCHAR) {
        TRY(add_text(format, with, array, value.text, &json));
    } else if (type.kind == TYPE_BINARY || type_is_temporal(type)) {
        buffer_char(&json, '"');
        if (type.kind == TYPE_BINARY)
            hex_print(&json, value.text, true);
        else
            print_moment(&json, type, array->digits, value, format->local_instants ? with->zone : NULL);
        buffer_char(&json, '"');
    } else {
        json_add_value(&json, type, &value, NULL);
    }
    *out = text_copy(with->arena, text_in(&json));
    if (json.size > RECORD_LIMIT)
        return FAIL(with->error, EFBIG, "the record is longer than the limit of %d MiB", RECORD_LIMIT >> 20);
    return type.kind != TYPE_VARIANT || json.size < JSON_DEPTH_LIMIT || json_check_depth(*out, with->error);
}

Text typed_with_nulls(const Conversion *with, Type type, Text json) {
    DetailKind kind = type_detail_kind(type);
    if (!type_is_structured(type) || json_kind(json) != (type.kind == TYPE_ARRAY ? JSON_ARRAY : JSON_OBJECT))
        return json;
    JsonMembers members = {0};
    Texts elements = {0};
    for (JsonCursor at = json_open(json); json_next(&at);) {
        const TypeMember *field = kind == DETAIL_OBJECT ? type_member(type, json_string(with->arena, at.key)) : NULL;
        Type inner = field ? field->type : kind == DETAIL_OBJECT ? type_of(TYPE_NULL) : type_element(type).type;
        Text part = typed_with_nulls(with, inner, at.value);
        if (at.object)
            PUSH(with->arena, members, (JsonMember){at.key, part});
        else
            PUSH(with->arena, elements, part);
    }
    if (kind == DETAIL_OBJECT)
        FOR_EACH (field, type.detail->members)
            if (!json_member(json, text_of(field->name), &(Text){0}))
                PUSH(with->arena, members,
                     (JsonMember){json_of_text(with->arena, text_of(field->name)), text_of("null")});
    SCOPED_BUFFER(out);
    if (type.kind == TYPE_ARRAY)
        json_add_array(&out, elements.items, elements.count);
    else
        json_add_object(&out, members, with->error); // no key can be there twice
    return text_copy(with->arena, text_in(&out));
}

// Whether the column can take the value with no thought of how it would be written.
static bool fits_as_it_is(const FileFormat *format, const ArrowArray *array, Type from, const Value *value, Type to) {
    if (from.kind != to.kind || from.kind == TYPE_VARIANT || array->numerals || format->null_if.count ||
        format->dialect.trim)
        return false;
    if (from.kind == TYPE_TIME) return value->n >= 0 && value->n < DAY;
    return !type_is_temporal(from) || value_check_year(from, value, &(Error){0});
}

static bool fill_column(Filler *filler, int column, const ArrowArray *array, int64_t row, Value value) {
    FieldReader *reader = &filler->reader;
    Type from = type_of_values(reader->format, array), to = filler->columns.items[column].type;
    Value *out = &filler->row[column];
    if (!fits_as_it_is(reader->format, array, from, &value, to)) {
        Cell cell = {.quoted = true};
        TRY(typed_json(reader->format, &reader->with, array, row, &cell.text));
        cell.text = typed_with_nulls(&reader->with, to, cell.text);
        return field_read(reader, &cell, to, out);
    }
    *out = value;
    if (from.kind != TYPE_VARCHAR) return value_cast(&reader->with, from, to, out);
    return check_text(reader->format, &reader->with, &out->text) && field_convert(reader, from, to, out);
}

bool typed_fill(Filler *filler, const ArrowArray *records, int64_t row) {
    records = arrow_branch(records, row);
    if (arrow_value(records, row).null || (records->layout != ARROW_STRUCT && !records->is_map))
        return FAIL(filler->reader.with.error, EINVAL, "the record has no fields, so it names no columns");
    if (records->is_map) {
        Cell whole = {0};
        TRY(typed_json(filler->reader.format, &filler->reader.with, records, row, &whole.text));
        for (JsonCursor at = json_open(whole.text); json_next(&at);) {
            int column = filler_find(filler, json_string(&filler->scratch, at.key));
            TRY(column < 0 || filler_read_cell(filler, column, &(Cell){.text = at.value}));
        }
        return true;
    }
    FOR_EACH (field, records->children) {
        const ArrowArray *array = arrow_branch(field, row);
        Value value = arrow_value(array, row);
        int column = value.null ? -1 : filler_find(filler, field->name);
        if (column < 0) continue;
        TRY(filler_give(filler, column));
        if (!fill_column(filler, column, array, row, value)) return filler_fail(filler, column);
    }
    return true;
}
