// Every value comes as text. Dates are milliseconds since 1970, and times and timestamps are nanoseconds.
#include "frontends/server/binds.h"

#include "base/value/cast.h"
#include "base/value/json.h"
#include "frontends/server/exchange.h"
#include "frontends/server/rowset.h"

enum { MOST_PLACES = 1 << 20 };

static bool read_moment(Text text, BoundValue *out) {
    Value *value = &out->value;
    int64_t minutes = ZONE_BIAS;
    Text count = text_take_word(&text);
    if (decimal_parse(count, 0, &value->n) != DECIMAL_OK) return false;
    if (text.size && (out->type.kind != TYPE_TIMESTAMP_TZ || !text_to_int(text, &minutes) || minutes < 0 ||
                      minutes > (int64_t)2 * ZONE_BIAS))
        return false;
    value->offset = (int)(minutes - ZONE_BIAS) * 60;
    if (out->type.kind == TYPE_DATE) value->n = floor_divide(value->n, DAY / MILLISECOND);
    return out->type.kind == TYPE_TIME ? value->n >= 0 && value->n < DAY
                                       : decimal_fits(value->n, out->type.kind == TYPE_DATE ? 8 : 22) &&
                                             value_check_year(out->type, value, &(Error){0});
}

static bool read_value(Arena *arena, TypeKind kind, Text text, BoundValue *out) {
    *out = (BoundValue){type_of(kind), value_text(text), true};
    const Conversion with = {arena, NULL, &(Error){0}};
    int scale;
    if (kind == TYPE_NUMBER) {
        if (decimal_parse_exact(text, &out->value.n, &scale) != DECIMAL_OK) return false;
        out->type = type_number(decimal_digits(out->value.n), scale);
        return true;
    }
    // The Node driver calls a Date a VARIANT too, and sends it as plain text.
    if (type_is_json(out->type) && json_parse(arena, text, &out->value.text, with.error)) {
        out->type = type_of(TYPE_VARIANT);
        return true;
    }
    if (kind == TYPE_VARCHAR || kind == TYPE_NULL || type_is_json(out->type)) {
        *out = (BoundValue){type_varchar(MAX(text.size, VARCHAR_LENGTH)), value_text(text), true};
        return true;
    }
    if (type_is_temporal(out->type) && read_moment(text, out)) return true;
    out->value = value_text(text);
    // Without an offset of its own, a timestamp's text would depend on a session's zone.
    return !type_is_instant(out->type) && value_cast(&with, type_of(TYPE_VARCHAR), out->type, &out->value);
}

static bool read_binding(Arena *arena, Text json, Binding *out, Error *error) {
    static const char names[] =
        "ANY BOOLEAN FIXED REAL TEXT BINARY DATE TIME TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ VARIANT OBJECT ARRAY";
    static const TypeKind kinds[] = {
        TYPE_NULL, TYPE_BOOLEAN,       TYPE_NUMBER,        TYPE_FLOAT,        TYPE_VARCHAR, TYPE_BINARY, TYPE_DATE,
        TYPE_TIME, TYPE_TIMESTAMP_NTZ, TYPE_TIMESTAMP_LTZ, TYPE_TIMESTAMP_TZ, TYPE_VARIANT, TYPE_OBJECT, TYPE_ARRAY};
    const char *name = member_text(arena, json, "type");
    int index = name ? word_index(names, text_of(name)) : -1;
    if (index < 0) return FAIL(error, EINVAL, "its type is none of: %s", names);
    Text value = member_of(json, "value");
    bool array = value.size && json_kind(value) == JSON_ARRAY;
    out->count = array ? (int)json_count(value) : 1;
    if (!out->count) return FAIL(error, EINVAL, "its array is empty");
    out->values = NEW_ARRAY(arena, BoundValue, out->count);
    JsonCursor at = array ? json_open(value) : (JsonCursor){.value = value};
    for (int i = 0; i < out->count && (!array || json_next(&at)); i++) {
        out->values[i] = (BoundValue){type_of(TYPE_NULL), NULL_VALUE, true};
        if (!at.value.size || json_kind(at.value) == JSON_NULL) continue;
        Text text = scalar_text(arena, at.value);
        if (!read_value(arena, kinds[index], text, &out->values[i]))
            return FAIL(error, EINVAL, "in row %d, '%s' is not a value of the type %s", i + 1, EXCERPT(text), name);
    }
    return true;
}

bool bindings_read(Arena *arena, Text json, Bindings *out, Error *error) {
    if (!json.size) return true;
    if (json_kind(json) != JSON_OBJECT) return FAIL(error, EINVAL, "the bindings must be an object");
    int batch = 1;
    for (JsonCursor at = json_open(text_copy(arena, json)); json_next(&at);) {
        Text name = json_string(arena, at.key);
        int64_t place;
        if (!text_to_int(name, &place) || place < 1 || place > MOST_PLACES)
            return FAIL(error, EINVAL, "a binding is named by its number, from 1, and not '%s'", EXCERPT(name));
        Binding binding = {(int)place};
        if (!read_binding(arena, at.value, &binding, error)) {
            error_prefix(error, "bind variable %d: ", binding.place);
            return false;
        }
        if (out->count && binding.count != batch) return FAIL(error, EINVAL, "the array binds differ in length");
        batch = binding.count;
        PUSH(arena, *out, binding);
    }
    return true;
}

void bindings_apply(Bindings bindings, Request *request) {
    FOR_EACH (binding, bindings) request_bind_array(request, binding->place, binding->values, binding->count);
}
