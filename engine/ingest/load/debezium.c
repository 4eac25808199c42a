// Decodes Kafka Connect's types and Debezium's logical types.
#include "ingest/load/debezium.h"

#include "base/value/json.h"

#include <gmp.h>
#include <nettle/base64.h>

// The string or number under `key`, without quotes.
static Text member_text(Arena *arena, Text object, const char *key) {
    Text value = json_get(object, key);
    return json_is(value, JSON_STRING) ? json_string(arena, value) : value;
}

Text debezium_field(Text struct_schema, Text key) {
    Text fields = json_get(struct_schema, "fields");
    if (json_is(fields, JSON_ARRAY))
        for (JsonCursor at = json_open(fields); json_next(&at);)
            if (text_equal(json_get(at.value, "field"), key)) return at.value;
    return text_of("");
}

#define PLACEHOLDER "__debezium_unavailable_value"

// The placeholder has to fit its column's schema, so it has a form for each type that can be large.
bool debezium_is_unavailable(Text json) {
    static const char *const scalars[] = {
        "\"" PLACEHOLDER "\"",
        "\"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==\"",                 // in base64
        "\"5f5f646562657a69756d5f756e617661696c61626c655f76616c7565\"", // in hexadecimal
        "\"{\\\"" PLACEHOLDER "\\\":\\\"" PLACEHOLDER "\\\"}\"",        // an hstore as text
        "{\"" PLACEHOLDER "\":\"" PLACEHOLDER "\"}",                    // an hstore as a map
    };
    static const char *const elements[] = {
        "\"b68a35a7-17ad-35b3-af2a-ae46edb4545a\"", // the UUID that has it for a name
        "95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101",
    };
    if (json.size < strlen(PLACEHOLDER)) return false;
    bool is_array = json_kind(json) == JSON_ARRAY;
    if (is_array) json = (Text){json.data + 1, json.size - 2};
    for (int i = 0; i < COUNT_OF(scalars); i++)
        if (text_equal(json, text_of(scalars[i]))) return true;
    for (int i = 0; is_array && i < COUNT_OF(elements); i++)
        if (text_equal(json, text_of(elements[i]))) return true;
    return false;
}

static bool is_made_of(Text text, const char *characters) {
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i] || !strchr(characters, text.data[i])) return false;
    return true;
}

// Java pads base64, also where it uses the alphabet for URLs.
static bool parse_base64(Arena *arena, Text text, bool for_urls, Text *out) {
    struct base64_decode_ctx decoder;
    uint8_t *bytes = arena_alloc(arena, BASE64_DECODE_LENGTH(text.size) + 1);
    out->data = (const char *)bytes;
    (for_urls ? base64url_decode_init : base64_decode_init)(&decoder);
    return text.size % 4 == 0 && base64_decode_update(&decoder, &out->size, bytes, text.size, text.data) &&
           base64_decode_final(&decoder);
}

static bool decode_bytes(const Conversion *with, Text json, Text *out) {
    return (json_is(json, JSON_STRING) && parse_base64(with->arena, json_string(with->arena, json), false, out)) ||
           FAIL(with->error, EINVAL, "%s is not base64", EXCERPT(json));
}

// Each binary.handling.mode but `bytes` has the schema of a string, which does not say which it is.
static bool decode_binary_string(const Conversion *with, Text text, Datum *out) {
    Text from_hex, from_base64;
    bool is_hex = is_made_of(text, "0123456789abcdef") && hex_parse(with->arena, text, &from_hex);
    bool is_base64 =
        parse_base64(with->arena, text, false, &from_base64) || parse_base64(with->arena, text, true, &from_base64);
    if (!is_hex && !is_base64)
        return FAIL(with->error, EINVAL, "'%s' is neither base64 nor hexadecimal", EXCERPT(text));
    if (is_hex && is_base64 && text.size)
        return FAIL(with->error, EINVAL,
                    "'%s' may be base64 or hexadecimal; send the event's schema, with binary.handling.mode=bytes",
                    EXCERPT(text));
    *out = datum_of(TYPE_BINARY, value_text(is_base64 ? from_base64 : from_hex));
    return true;
}

// The bytes are an integer of any length, high byte first. A signed one is in two's complement.
static Text integer_digits(Arena *arena, Text bytes, bool is_signed, int base) {
    mpz_t n, modulus;
    mpz_inits(n, modulus, NULL);
    mpz_import(n, bytes.size, 1, 1, 0, 0, bytes.data);
    if (is_signed && bytes.size && (bytes.data[0] & 0x80)) mpz_setbit(modulus, bytes.size * 8);
    mpz_sub(n, n, modulus);
    char *digits = mpz_get_str(arena_alloc(arena, mpz_sizeinbase(n, base) + 2), base, n);
    mpz_clears(n, modulus, NULL);
    return text_of(digits);
}

static Text place_point(Arena *arena, Text digits, int64_t scale) {
    SCOPED_BUFFER(out);
    if (text_take(&digits, "-")) buffer_char(&out, '-');
    size_t decimals = (size_t)MAX(scale, 0);
    size_t whole = digits.size - MIN(digits.size, decimals);
    buffer_add(&out, whole ? digits.data : "0", MAX(whole, 1));
    if (scale <= 0) {
        buffer_repeat(&out, '0', (size_t)-scale);
    } else {
        buffer_char(&out, '.');
        buffer_repeat(&out, '0', decimals - (digits.size - whole));
        buffer_add(&out, digits.data + whole, digits.size - whole);
    }
    return text_copy(arena, text_in(&out));
}

static bool decode_decimal(const Conversion *with, Text json, Text scale_text, int64_t precision, Datum *out) {
    enum { LARGEST_SCALE = 16383 }; // PostgreSQL's
    int64_t scale;
    if (!text_to_int(scale_text, &scale) || scale > LARGEST_SCALE || scale < -LARGEST_SCALE)
        return FAIL(with->error, EINVAL, "the decimal %s has no valid scale", EXCERPT(json));
    Text digits = json, bytes; // a number, under the converter's decimal.format=NUMERIC
    if (!json_is(json, JSON_NUMBER)) {
        TRY(decode_bytes(with, json, &bytes));
        digits = place_point(with->arena, integer_digits(with->arena, bytes, true, 10), scale);
    }
    *out = datum_numeral(datum_decimal_type(precision, scale), digits);
    return true;
}

static bool decode_fixed_decimal(const Conversion *with, Text schema, Text json, Datum *out) {
    Text parameters = json_get(schema, "parameters");
    int64_t precision;
    if (!text_to_int(member_text(with->arena, parameters, "connect.decimal.precision"), &precision))
        precision = DECIMAL_DIGITS;
    return decode_decimal(with, json, member_text(with->arena, parameters, "scale"), precision, out);
}

static bool decode_variable_decimal(const Conversion *with, Text json, Datum *out) {
    return decode_decimal(with, json_get(json, "value"), json_get(json, "scale"), 0, out);
}

// The low byte comes first, and high bytes that are zero may be left out.
static bool decode_bits(const Conversion *with, Text schema, Text json, Type column, Datum *out) {
    Text low_first;
    int64_t length;
    TRY(decode_bytes(with, json, &low_first));
    Text declared = member_text(with->arena, json_get(schema, "parameters"), "length");
    if (!text_to_int(declared, &length) || length < 0 || length > VARCHAR_LENGTH) length = 0; // it has no limit
    size_t size = MAX(low_first.size, ((size_t)length + 7) / 8);
    char *high_first = arena_alloc(with->arena, size + 1);
    for (size_t i = 0; i < low_first.size; i++) high_first[size - 1 - i] = low_first.data[i];
    Text bytes = {high_first, size};
    if (column.kind == TYPE_BINARY) {
        *out = datum_of(TYPE_BINARY, value_text(bytes));
    } else if (type_is_numeric(column)) {
        *out = datum_numeral(type_of(TYPE_NUMBER), integer_digits(with->arena, bytes, false, 10));
    } else {
        SCOPED_BUFFER(bits);
        Text digits = integer_digits(with->arena, bytes, false, 2);
        buffer_repeat(&bits, '0', MAX((size_t)length, digits.size) - digits.size);
        buffer_add(&bits, digits.data, digits.size);
        *out = datum_of(TYPE_VARCHAR, value_text(text_copy(with->arena, text_in(&bits))));
    }
    return true;
}

typedef struct {
    const char *name;
    TypeKind kind;
    int64_t tick; // in nanoseconds; 0 where the value is text in ISO 8601
} TimeType;

static const TimeType TIME_TYPES[] = {
    {"Date", TYPE_DATE, DAY},
    {"Time", TYPE_TIME, MILLISECOND},
    {"MicroTime", TYPE_TIME, 1000},
    {"NanoTime", TYPE_TIME, 1},
    {"Timestamp", TYPE_TIMESTAMP_NTZ, MILLISECOND},
    {"MicroTimestamp", TYPE_TIMESTAMP_NTZ, 1000},
    {"NanoTimestamp", TYPE_TIMESTAMP_NTZ, 1},
    {"IsoDate", TYPE_DATE},
    {"IsoTime", TYPE_TIME},
    {"IsoTimestamp", TYPE_TIMESTAMP_NTZ}, // its Z is only for form
    {"ZonedTime", TYPE_TIME},
    {"ZonedTimestamp", TYPE_TIMESTAMP_TZ},
};

static bool decode_ticks(const Conversion *with, const TimeType *type, Text json, Datum *out) {
    // These stand for PostgreSQL's infinities. As nanoseconds they would pass for the years 2262 and 1677.
    const int64_t infinity = 9223372036825200000, minus_infinity = -9223372036832400000;
    int64_t ticks;
    if (!text_to_int(json, &ticks))
        return FAIL(with->error, EINVAL, "%s is not the whole number that a %s is", EXCERPT(json), type->name);
    Int128 nanoseconds = (Int128)ticks * type->tick;
    Int128 day = floor_divide(nanoseconds, DAY);
    bool in_range = type->kind == TYPE_TIME ? day == 0 : day >= FIRST_DAY && day <= LAST_DAY;
    if (!in_range || ticks >= infinity || ticks <= minus_infinity)
        return FAIL(with->error, EINVAL, "the %s %s is out of range for a %s", type->name, EXCERPT(json),
                    type_kind_name(type->kind));
    *out = datum_of(type->kind, value_int(type->kind == TYPE_DATE ? day : nanoseconds));
    return true;
}

// A value that means what its JSON says.
static bool decode_plain(const Conversion *with, Text json, Type number, Datum *out) {
    switch (json_kind(json)) {
    case JSON_BOOLEAN: *out = datum_of(TYPE_BOOLEAN, value_int(json.data[0] == 't')); return true;
    case JSON_NUMBER: *out = datum_numeral(number, json); return true;
    case JSON_STRING: *out = datum_of(TYPE_VARCHAR, value_text(json_string(with->arena, json))); return true;
    default: return datum_parse_json(with, json, out);
    }
}

static bool add_part(const Conversion *with, Text schema, Text json, Buffer *out) {
    Datum datum;
    return debezium_decode(with, schema, json, type_of(TYPE_NULL), &datum) && datum_add_json(with, datum, out);
}

// A struct, or a map with strings for keys. Its members are in order already.
static bool add_object(const Conversion *with, Text schema, Text json, Buffer *out) {
    Text values = json_get(schema, "values");
    size_t start = out->size;
    buffer_char(out, '{');
    for (JsonCursor at = json_open(json); json_next(&at);) {
        if (out->size > start + 1) buffer_char(out, ',');
        buffer_add(out, at.key.data, at.key.size);
        buffer_char(out, ':');
        if (json_kind(at.value) >= JSON_NULL)
            buffer_text(out, "null"); // an object cannot hold SQL NULL
        else
            TRY(add_part(with, values.size ? values : debezium_field(schema, at.key), at.value, out));
    }
    buffer_char(out, '}');
    return true;
}

// A map whose keys are not strings is an array of pairs.
static bool add_pair(const Conversion *with, Text schema, Text pair, Buffer *out) {
    Text key, value;
    if (json_count(pair) != 2 || !json_element(pair, 0, &key) || !json_element(pair, 1, &value))
        return FAIL(with->error, EINVAL, "%s is not a map's key and value", EXCERPT(pair));
    buffer_char(out, '[');
    TRY(add_part(with, json_get(schema, "keys"), key, out));
    buffer_char(out, ',');
    TRY(add_part(with, json_get(schema, "values"), value, out));
    buffer_char(out, ']');
    return true;
}

static bool add_array(const Conversion *with, Text schema, Text json, Buffer *out) {
    Text items = json_get(schema, "items");
    bool is_map = json_get(schema, "keys").size;
    size_t start = out->size;
    buffer_char(out, '[');
    for (JsonCursor at = json_open(json); json_next(&at);) {
        if (out->size > start + 1) buffer_char(out, ',');
        TRY(is_map ? add_pair(with, schema, at.value, out) : add_part(with, items, at.value, out));
    }
    buffer_char(out, ']');
    return true;
}

static bool decode_container(const Conversion *with, Text schema, Text json, Datum *out) {
    SCOPED_BUFFER(decoded);
    TRY((json_kind(json) == JSON_OBJECT ? add_object : add_array)(with, schema, json, &decoded));
    *out = datum_of(TYPE_VARIANT, value_text(text_copy(with->arena, text_in(&decoded))));
    return json_check_depth(out->value.text, with->error);
}

// By Kafka Connect's type alone, which is enough for an Enum, a Uuid, a Geometry and the like.
static bool decode_by_type(const Conversion *with, Text schema, Text json, Type column, Datum *out) {
    Text type = member_text(with->arena, schema, "type");
    if (ONE_OF(json_kind(json), JSON_OBJECT, JSON_ARRAY)) return decode_container(with, schema, json, out);
    if (text_is(type, "bytes")) {
        *out = datum_of(TYPE_BINARY, value_text(json));
        return decode_bytes(with, json, &out->value.text);
    }
    bool is_float = word_index("float double float32 float64", type) >= 0;
    TRY(decode_plain(with, json, type_of(is_float ? TYPE_FLOAT : TYPE_NUMBER), out));
    if (out->type.kind != TYPE_VARCHAR) return true;
    if (is_float) *out = datum_numeral(type_of(TYPE_FLOAT), out->value.text); // "NaN" or "Infinity"
    return is_float || column.kind != TYPE_BINARY || decode_binary_string(with, out->value.text, out);
}

static bool decode_time(const Conversion *with, Text name, Text json, Type column, Datum *out) {
    for (const TimeType *type = TIME_TYPES; type < TIME_TYPES + COUNT_OF(TIME_TYPES); type++) {
        if (!text_is(name, type->name)) continue;
        if (type->tick) return decode_ticks(with, type, json, out);
        TRY(decode_plain(with, json, type_of(TYPE_NUMBER), out));
        if (out->type.kind != TYPE_VARCHAR || column.kind == TYPE_VARCHAR) return true;
        return datum_parse_moment(out->value.text, type->kind, out, with->error);
    }
    if (word_index("Year MicroDuration NanoDuration Interval", name) >= 0)
        return decode_plain(with, json, type_of(TYPE_NUMBER), out);
    return FAIL(with->error, EINVAL, "Debezium's type %s is not supported; choose another time.precision.mode",
                EXCERPT(name));
}

static bool decode_by_schema(const Conversion *with, Text schema, Text json, Type column, Datum *out) {
    Text name = member_text(with->arena, schema, "name");
    if (text_is(name, "org.apache.kafka.connect.data.Decimal")) return decode_fixed_decimal(with, schema, json, out);
    if (text_is(name, "io.debezium.data.VariableScaleDecimal")) return decode_variable_decimal(with, json, out);
    if (text_is(name, "io.debezium.data.Bits")) return decode_bits(with, schema, json, column, out);
    if (text_is(name, "io.debezium.data.Json") && json_is(json, JSON_STRING) && column.kind != TYPE_VARCHAR)
        return datum_parse_json(with, json_string(with->arena, json), out);
    if (text_take(&name, "io.debezium.time.") || text_take(&name, "org.apache.kafka.connect.data."))
        return decode_time(with, name, json, column, out);
    return decode_by_type(with, schema, json, column, out);
}

static bool needs_schema(const Conversion *with, Text json, const char *doubt, const char *setting) {
    return FAIL(with->error, EINVAL, "%s %s; send the event's schema (schemas.enable=true), or set %s", EXCERPT(json),
                doubt, setting);
}

static bool decode_by_column(const Conversion *with, Text json, Type column, Datum *out) {
    static const TimeType days = {"Date", TYPE_DATE, DAY};
    JsonKind kind = json_kind(json);
    bool is_numeric = type_is_numeric(column) || column.kind == TYPE_DECFLOAT;
    if (kind == JSON_NUMBER && column.kind == TYPE_DATE) return decode_ticks(with, &days, json, out);
    if (kind == JSON_NUMBER && type_is_temporal(column))
        return needs_schema(with, json, "may count milliseconds, microseconds or nanoseconds",
                            "time.precision.mode=isostring");
    if (kind == JSON_OBJECT && is_numeric) return decode_variable_decimal(with, json, out);
    TRY(decode_plain(with, json, type_of(TYPE_NULL), out));
    out->inferred = true;
    if (kind != JSON_STRING) return true;

    // Under decimal.handling.mode=string, "1234" is a number. By default it is three bytes of one.
    Text text = out->value.text, bytes;
    if (is_numeric && !text_is(text, "Infinity") && parse_base64(with->arena, text, false, &bytes))
        return needs_schema(with, json, "may be a decimal in base64",
                            "decimal.format=NUMERIC with decimal.handling.mode=precise");
    if (column.kind == TYPE_BINARY) return decode_binary_string(with, text, out);
    if (!type_is_json(column) || datum_parse_json(with, text, out)) return true;
    error_append(with->error, "; without the event's schema, a string for a %s must be JSON", TYPE_NAME(column));
    return false;
}

bool debezium_decode(const Conversion *with, Text schema, Text json, Type column, Datum *out) {
    *out = NULL_DATUM;
    if (json_kind(json) >= JSON_NULL) return true;
    return schema.size ? decode_by_schema(with, schema, json, column, out) : decode_by_column(with, json, column, out);
}
