// Decodes Debezium's logical types.
#include "load/debezium.h"

#include "value/json.h"

#include <nettle/base64.h>

static Text member(Text object, const char *key) {
    Text value = text_of("");
    if (object.size && json_kind(object) == JSON_OBJECT && !json_member(object, text_of(key), &value)) value.size = 0;
    return value;
}

Text debezium_field(Text fields, Text key) {
    if (fields.size && json_kind(fields) == JSON_ARRAY)
        for (JsonCursor at = json_open(fields); json_next(&at);)
            if (text_equal(member(at.value, "field"), key)) return at.value;
    return text_of("");
}

Text debezium_fields(Text schema, const char *image) {
    Text key = text_of(same(image, "before") ? "\"before\"" : "\"after\"");
    return member(debezium_field(member(schema, "fields"), key), "fields");
}

bool debezium_is_unavailable(Text json) {
    return text_equal(json, text_of("\"__debezium_unavailable_value\"")) ||
           text_equal(json, text_of("\"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==\""));
}

static bool give_string(Arena *arena, Type type, Value value, Text *json) {
    SCOPED_BUFFER(out);
    json_add_value(&out, type_of(TYPE_VARCHAR), &(Value){.text = value_to_text(arena, type, &value, NULL)}, NULL);
    *json = text_copy(arena, text_in(&out));
    return true;
}

static bool decode_base64(Arena *arena, Text json, Text *bytes, Error *error) {
    struct base64_decode_ctx decoder;
    Text text = json.size && json_kind(json) == JSON_STRING ? json_string(arena, json) : text_of("?");
    uint8_t *out = arena_alloc(arena, BASE64_DECODE_LENGTH(text.size) + 1);
    bytes->data = (const char *)out;
    base64_decode_init(&decoder);
    return (base64_decode_update(&decoder, &bytes->size, out, text.size, text.data) && base64_decode_final(&decoder)) ||
           FAIL(error, EINVAL, "%s is not base64", EXCERPT(json));
}

// The bytes are the digits as an integer in two's complement, high byte first.
static bool decode_decimal(Arena *arena, Text encoded, Text scale_json, Text *json, Error *error) {
    Text bytes;
    int64_t scale;
    TRY(decode_base64(arena, encoded, &bytes, error));
    text_take(&scale_json, "\""), text_take_end(&scale_json, "\"");
    Uint128 bits = bytes.size && (bytes.data[0] & 0x80) ? ~(Uint128)0 : 0;
    for (size_t i = 0; i < bytes.size; i++) bits = bits << 8 | (unsigned char)bytes.data[i];
    if (!text_to_int(scale_json, &scale) || scale < 0 || scale >= DECIMAL_DIGITS || bytes.size > sizeof bits ||
        !decimal_fits((Int128)bits, DECIMAL_DIGITS))
        return FAIL(error, EINVAL, "the decimal %s is out of range", EXCERPT(*json));
    return json_parse(arena,
                      value_to_text(arena, type_number(DECIMAL_DIGITS, (int)scale), &(Value){.n = (Int128)bits}, NULL),
                      json, error);
}

static bool decode_ticks(Arena *arena, TypeKind kind, int64_t ticks, int64_t tick, Text *json, Error *error) {
    const int64_t first_day = -719162, last_day = 2932896; // of the years 1 to 9999
    Int128 nanoseconds = (Int128)ticks * tick;
    if (kind == TYPE_TIME ? nanoseconds < 0 || nanoseconds >= DAY
                          : nanoseconds < (Int128)first_day * DAY || nanoseconds >= (Int128)(last_day + 1) * DAY)
        return FAIL(error, EINVAL, "%s is out of range for a %s", EXCERPT(*json), type_kind_name(kind));
    Int128 days = nanoseconds / DAY - (nanoseconds % DAY < 0);
    int64_t of_day = (int64_t)(nanoseconds - days * DAY);
    const char *date = value_to_text(arena, type_of(TYPE_DATE), &(Value){.n = days}, NULL).data;
    const char *time = arena_printf(arena, "%02d:%02d:%02d.%09d", (int)(of_day / HOUR), (int)(of_day / MINUTE % 60),
                                    (int)(of_day / SECOND % 60), (int)(of_day % SECOND));
    *json =
        text_of(kind == TYPE_DATE || kind == TYPE_TIME ? arena_printf(arena, "\"%s\"", kind == TYPE_DATE ? date : time)
                                                       : arena_printf(arena, "\"%s %s\"", date, time));
    return true;
}

static bool decode_named(Arena *arena, Text field, Type column, Text *json, Error *error) {
    static const struct {
        const char *name;
        TypeKind kind;
        int64_t tick;
    } clocks[] = {{".Date\"", TYPE_DATE, DAY},
                  {".Time\"", TYPE_TIME, MILLISECOND},
                  {".MicroTime\"", TYPE_TIME, 1000},
                  {".NanoTime\"", TYPE_TIME, 1},
                  {".Timestamp\"", TYPE_TIMESTAMP_NTZ, MILLISECOND},
                  {".MicroTimestamp\"", TYPE_TIMESTAMP_NTZ, 1000},
                  {".NanoTimestamp\"", TYPE_TIMESTAMP_NTZ, 1}};
    Text name = member(field, "name"), bytes;
    int64_t ticks;
    for (int i = 0; i < COUNT_OF(clocks); i++)
        if (text_take_end(&name, clocks[i].name) && text_to_int(*json, &ticks))
            return decode_ticks(arena, clocks[i].kind, ticks, clocks[i].tick, json, error);
    if (text_take_end(&name, ".Decimal\"") && json_kind(*json) == JSON_STRING)
        return decode_decimal(arena, *json, member(member(field, "parameters"), "scale"), json, error);
    if (text_take_end(&name, ".VariableScaleDecimal\""))
        return decode_decimal(arena, member(*json, "value"), member(*json, "scale"), json, error);
    if (text_take_end(&name, ".Json\"") && json_kind(*json) == JSON_STRING && column.kind != TYPE_VARCHAR)
        return json_parse(arena, json_string(arena, *json), json, error);
    if (column.kind != TYPE_BINARY || !text_equal(member(field, "type"), text_of("\"bytes\""))) return true;
    return decode_base64(arena, *json, &bytes, error) && give_string(arena, column, value_text(bytes), json);
}

// Debezium counts time in milliseconds or less. Size tells the units apart, by Snowflake's limits.
static bool decode_by_column(Arena *arena, Type column, Text *json, Error *error) {
    const int64_t most_milliseconds = 365000 * (DAY / MILLISECOND);
    int64_t ticks;
    Text bytes;
    if (type_is_temporal(column) && text_to_int(*json, &ticks)) {
        Int128 size = ticks < 0 ? -(Int128)ticks : ticks;
        if (column.kind == TYPE_TIME && ticks && size < DAY / MILLISECOND)
            return FAIL(error, EINVAL,
                        "%s is ambiguous: it may count milliseconds or microseconds; send the event's schema",
                        EXCERPT(*json));
        int64_t tick = column.kind == TYPE_DATE   ? DAY
                       : column.kind == TYPE_TIME ? (size < DAY / 1000 ? 1000 : 1)
                       : size < most_milliseconds ? MILLISECOND
                                                  : (size < (Int128)most_milliseconds * 1000 ? 1000 : 1);
        return decode_ticks(arena, type_is_timestamp(column) ? TYPE_TIMESTAMP_NTZ : column.kind, ticks, tick, json,
                            error);
    }
    if (type_is_numeric(column) && json_kind(*json) == JSON_OBJECT)
        return decode_decimal(arena, member(*json, "value"), member(*json, "scale"), json, error);
    if (json_kind(*json) != JSON_STRING) return true;
    if (type_is_numeric(column) && !double_parse(json_string(arena, *json), &(double){0}) &&
        decode_base64(arena, *json, &bytes, error))
        return FAIL(error, EINVAL,
                    "%s is not a number; if it is a decimal in base64, send the event's schema or set "
                    "decimal.handling.mode=string",
                    EXCERPT(*json));
    if (type_is_json(column) && strchr("{[", json->data[1]) &&
        json_parse(arena, json_string(arena, *json), &bytes, error))
        *json = bytes;
    return column.kind != TYPE_BINARY ||
           (decode_base64(arena, *json, &bytes, error) && give_string(arena, column, value_text(bytes), json));
}

bool debezium_decode(Arena *arena, Text field, Type column, Text *json, Error *error) {
    if (json_kind(*json) >= JSON_NULL) return true;
    return field.size ? decode_named(arena, field, column, json, error) : decode_by_column(arena, column, json, error);
}
