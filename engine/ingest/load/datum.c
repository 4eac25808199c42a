// Converts a source's value to a column's type, without a guess.
#include "ingest/load/datum.h"

#include "base/value/json.h"
#include "base/value/moment.h"

Datum datum_of(TypeKind kind, Value value) {
    return (Datum){type_of(kind), value};
}

Datum datum_numeral(Type declared, Text digits) {
    return (Datum){declared, value_text(digits), .is_numeral = true};
}

Type datum_decimal_type(int64_t precision, int64_t scale) {
    bool fits = precision > 0 && scale >= 0 && scale < DECIMAL_DIGITS && precision <= DECIMAL_DIGITS;
    return fits ? type_number(DECIMAL_DIGITS, (int)scale) : type_of(TYPE_DECFLOAT);
}

enum { ISO_DATE_SIZE = sizeof "2026-01-31" - 1 };

// Before standard time, a zone's offset had seconds: 1880-01-01 00:00:00+00:53:28. Takes them off, and gives them.
static int take_offset_seconds(Text *text) {
    const size_t size = strlen("+00:53:28");
    if (text->size <= ISO_DATE_SIZE + size) return 0;
    const char *offset = text->data + text->size - size;
    int64_t seconds;
    if (!ONE_OF(offset[0], '+', '-') || offset[3] != ':' || offset[6] != ':' ||
        !text_to_int((Text){offset + 7, 2}, &seconds))
        return 0;
    text->size -= strlen(":28");
    return (int)(offset[0] == '-' ? -seconds : seconds);
}

bool datum_parse_moment(Text text, TypeKind kind, Datum *out, Error *error) {
    *out = datum_of(kind, NULL_VALUE);
    if (kind == TYPE_DATE && date_parse_iso(text, &out->value)) return true;
    Text plain = text;
    if (plain.size == ISO_DATE_SIZE + 1) text_take_end(&plain, "Z");
    int offset_seconds = take_offset_seconds(&plain);
    bool is_iso = kind == TYPE_TIME
                      ? plain.size > 2 && plain.data[2] == ':'
                      : plain.size >= ISO_DATE_SIZE && date_parse_iso((Text){plain.data, ISO_DATE_SIZE}, &(Value){0});
    Moment moment;
    if (!is_iso || moment_parse(plain, DATES_UNKNOWN, &moment) != MOMENT_OK)
        return FAIL(error, EINVAL, "'%s' is not a %s in ISO 8601's form and range; a VARCHAR column would take it",
                    EXCERPT(text), type_kind_name(kind));
    if (kind == TYPE_TIME && moment.offset)
        return FAIL(error, EINVAL, "'%s' has an offset, which a TIME cannot hold; a VARCHAR column would take it",
                    EXCERPT(text));
    if (kind == TYPE_TIMESTAMP_TZ && !moment.has_offset) kind = TYPE_TIMESTAMP_NTZ;
    *out = datum_of(kind, NULL_VALUE);
    moment_to_value(&moment, out->type, NULL, &out->value);
    if (kind == TYPE_TIMESTAMP_TZ) out->value.n -= (Int128)offset_seconds * SECOND;
    return true;
}

// PostgreSQL's json may repeat a key, and the last one counts.
bool datum_parse_json(const Conversion *with, Text text, Datum *out) {
    *out = datum_of(TYPE_VARIANT, value_text(text));
    return json_parse_keeping_last(with->arena, text, &out->value.text, with->error);
}

static bool cast_numeral(const Conversion *with, Text digits, Type to, Value *out) {
    *out = value_text(digits);
    return value_cast(with, type_of(TYPE_VARCHAR), to, out);
}

// Gives a numeral a type. A decimal stays one, however long it is.
static bool evaluate_numeral(const Conversion *with, Datum *datum) {
    Text digits = datum->value.text;
    Int128 n;
    int scale;
    datum->is_numeral = false;
    if (datum->type.kind != TYPE_FLOAT && decimal_parse_exact(digits, &n, &scale) == DECIMAL_OK) {
        datum->type = type_number(DECIMAL_DIGITS, scale);
        datum->value = value_int(n);
        return true;
    }
    if (datum->type.kind != TYPE_FLOAT) datum->type = type_of(TYPE_DECFLOAT);
    return cast_numeral(with, digits, datum->type, &datum->value);
}

bool datum_add_json(const Conversion *with, Datum datum, Buffer *out) {
    if (datum.is_numeral && datum.inferred) return json_parse_next(&datum.value.text, out, with->error);
    if (datum.is_numeral) TRY(evaluate_numeral(with, &datum));
    json_add_value(out, datum.type, &datum.value, with->zone);
    return true;
}

// SQL would take a number for seconds since 1970, text for hexadecimal, and anything for an array of one element.
static bool keeps_meaning(Datum datum, Type to) {
    bool is_json = type_is_json(datum.type);
    JsonKind kind = is_json ? json_kind(datum.value.text) : JSON_STRING;
    if (kind == JSON_NULL) return true;
    if (to.kind == TYPE_ARRAY) return kind == JSON_ARRAY;
    if (to.kind == TYPE_OBJECT) return kind == JSON_OBJECT;
    if (to.kind == TYPE_BINARY) return datum.type.kind == TYPE_BINARY;
    if (type_is_temporal(to) && !type_is_temporal(datum.type)) return false;
    return type_can_cast(datum.type, to);
}

bool datum_cast(const Conversion *with, Datum datum, Type to, Value *out) {
    *out = datum.value;
    if (datum.value.null) return true;
    if (datum.is_numeral && ONE_OF(to.kind, TYPE_NUMBER, TYPE_FLOAT, TYPE_DECFLOAT, TYPE_VARCHAR))
        return cast_numeral(with, datum.value.text, to, out);
    if (to.kind == TYPE_VARIANT) {
        SCOPED_BUFFER(json);
        TRY(datum_add_json(with, datum, &json));
        *out = value_text(text_copy(with->arena, text_in(&json)));
        return true;
    }
    if (datum.is_numeral) TRY(evaluate_numeral(with, &datum));
    if (datum.type.kind == TYPE_VARCHAR && type_is_temporal(to))
        TRY(datum_parse_moment(datum.value.text, type_is_timestamp(to) ? TYPE_TIMESTAMP_TZ : to.kind, &datum,
                               with->error));
    if (!keeps_meaning(datum, to))
        return FAIL(with->error, EINVAL, "the %s value %s cannot be a %s", type_kind_name(datum.type.kind),
                    EXCERPT(value_to_text(with->arena, datum.type, &datum.value, with->zone)), TYPE_NAME(to));
    *out = datum.value;
    return value_cast(with, datum.type, to, out);
}
