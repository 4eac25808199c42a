// Converts JSON to a structured ARRAY, OBJECT, MAP or VECTOR. Such a value is JSON too, in which each part has the form
// that its declared type gives it.
#include "base/value/cast.h"

#include "base/value/json.h"
#include "base/value/type_detail.h"

#include <math.h>

static bool add_part(const Conversion *with, TypeMember member, Text json, bool in_array, Buffer *out) {
    Value value = json_kind(json) == JSON_UNDEFINED ? NULL_VALUE : value_text(json);
    TRY(value_cast(with, type_of(TYPE_VARIANT), member.type, &value));
    if (value.null && member.not_null) return FAIL(with->error, EINVAL, "a part that is NOT NULL cannot be NULL");
    if (value.null && !in_array)
        buffer_text(out, "null");
    else
        json_add_value(out, member.type, &value, with->zone);
    return true;
}

// A VECTOR holds 32 bits for each element.
static bool add_coordinate(const Conversion *with, Type element, Text json, Buffer *out) {
    Value value = value_text(json);
    if (json_kind(json) != JSON_NUMBER) return FAIL(with->error, EINVAL, "%s is not a number", EXCERPT(json));
    TRY(value_cast(with, type_of(TYPE_VARIANT), element, &value));
    if (element.kind == TYPE_FLOAT) value.real = (float)value.real;
    if (element.kind == TYPE_FLOAT ? !isfinite(value.real) : value.n != (int32_t)value.n)
        return FAIL(with->error, EINVAL, "%s is out of range", EXCERPT(json));
    json_add_value(out, element, &value, NULL);
    return true;
}

static bool add_elements(const Conversion *with, Type to, Text json, Buffer *out) {
    bool vector = to.detail->kind == DETAIL_VECTOR;
    if (vector && json_count(json) != to.detail->dimension)
        return FAIL(with->error, EINVAL, "it has %lld element(s)", (long long)json_count(json));
    buffer_char(out, '[');
    for (JsonCursor at = json_open(json); json_next(&at);) {
        if (out->size > 1) buffer_char(out, ',');
        TRY(vector ? add_coordinate(with, type_element(to).type, at.value, out)
                   : add_part(with, type_element(to), at.value, true, out));
    }
    buffer_char(out, ']');
    return true;
}

static bool add_members(const Conversion *with, Type to, Text json, Buffer *out) {
    JsonMembers members = {0};
    const TypeMembers declared = to.detail->members;
    for (JsonCursor at = json_open(json); json_next(&at);) {
        SCOPED_BUFFER(key);
        SCOPED_BUFFER(part);
        Value name = value_text(json_string(with->arena, at.key));
        const TypeMember *member = to.detail->kind == DETAIL_MAP ? &declared.items[1] : type_member(to, name.text);
        if (!member) return FAIL(with->error, EINVAL, "the type has no key %s", EXCERPT(at.key));
        Type key_type = to.detail->kind == DETAIL_MAP ? declared.items[0].type : type_of(TYPE_VARCHAR);
        TRY(value_cast(with, type_of(TYPE_VARCHAR), key_type, &name) &&
            add_part(with, *member, at.value, false, &part));
        json_print_string(&key, value_to_text(with->arena, key_type, &name, NULL));
        PUSH(with->arena, members,
             (JsonMember){text_copy(with->arena, text_in(&key)), text_copy(with->arena, text_in(&part))});
    }
    if (to.detail->kind == DETAIL_OBJECT)
        FOR_EACH (member, declared)
            if (!json_member(json, text_of(member->name), &(Text){0}))
                return FAIL(with->error, EINVAL, "the key %s is missing", member->name);
    return json_add_object(out, members, with->error);
}

bool value_structure(const Conversion *with, Type to, Value *value) {
    SCOPED_BUFFER(out);
    bool array = to.kind == TYPE_ARRAY;
    if (json_kind(value->text) == JSON_NULL) {
        *value = NULL_VALUE;
        return true;
    }
    bool ok = json_kind(value->text) == (array ? JSON_ARRAY : JSON_OBJECT)
                  ? (array ? add_elements : add_members)(with, to, value->text, &out)
                  : FAIL(with->error, EINVAL, "it is not an %s", type_kind_name(to.kind));
    if (!ok) {
        error_prefix(with->error, "cannot cast %s to %s: ", EXCERPT(value->text), TYPE_NAME(to));
        return false;
    }
    *value = value_text(text_copy(with->arena, text_in(&out)));
    return true;
}
