// Walks, compares and prints canonical JSON.
#include "base/value/json.h"

#include "base/decfloat.h"
#include "base/value/moment.h"

#include <math.h>

static bool is_typed(Text json) {
    return json.size > 3 && json.data[0] == '"' && json.data[1] == JSON_TYPED_MARK;
}

JsonKind json_kind(Text json) {
    switch (json.data[0]) {
    case 't':
    case 'f': return JSON_BOOLEAN;
    case '"': return JSON_STRING;
    case '{': return JSON_OBJECT;
    case '[': return JSON_ARRAY;
    case 'n': return JSON_NULL;
    case 'u': return JSON_UNDEFINED;
    default: return JSON_NUMBER;
    }
}

void json_print(Buffer *out, Text json) {
    for (const char *mark; (mark = memchr(json.data, JSON_TYPED_MARK, json.size));) {
        buffer_add(out, json.data, (size_t)(mark - json.data));
        json = text_from(json, (size_t)(mark - json.data) + 2);
    }
    buffer_add(out, json.data, json.size);
}

void json_print_string(Buffer *out, Text text) {
    static const char plain[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
    buffer_char(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if ((unsigned char)c >= 0x20 && c != '"' && c != '\\') {
            buffer_char(out, c);
            continue;
        }
        const char *known = c ? strchr(plain, c) : NULL;
        if (known)
            buffer_printf(out, "\\%c", escaped[known - plain]);
        else
            buffer_printf(out, "\\u%04X", c);
    }
    buffer_char(out, '"');
}

static void add_double(Buffer *out, double real) {
    if (!isfinite(real)) {
        buffer_text(out, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
        return;
    }
    size_t start = out->size;
    buffer_printf(out, "%.15e", real);
    if (strtod(buffer_string(out) + start, NULL) == real) return;
    out->size = start;
    buffer_printf(out, "%.16e", real);
}

void json_add_value(Buffer *out, Type type, const Value *value, const Zone *zone) {
    if (value->null) {
        buffer_text(out, "undefined");
    } else if (type_is_json(type)) {
        buffer_add(out, value->text.data, value->text.size);
    } else if (type.kind == TYPE_VARCHAR) {
        json_print_string(out, value->text);
    } else if (type.kind == TYPE_FLOAT) {
        add_double(out, value->real);
    } else if (type.kind == TYPE_NUMBER) {
        Int128 n = value->n;
        int scale = type.scale;
        for (; scale && n % 10 == 0; scale--) n /= 10;
        decimal_print(out, n, scale);
    } else if (type.kind == TYPE_BOOLEAN) {
        value_print(out, type, value, zone);
    } else {
        buffer_printf(out, "\"%c%c", JSON_TYPED_MARK, 'A' + type.kind);
        value_print(out, type, value, zone);
        buffer_char(out, '"');
    }
}

Text json_string(Arena *arena, Text json) {
    Text inside = {json.data + 1, json.size - 2};
    if (is_typed(json)) return text_from(inside, 2);
    if (!memchr(inside.data, '\\', inside.size)) return inside;
    SCOPED_BUFFER(out);
    Error unused;
    json_parse_string(&json, &out, &unused);
    return text_copy(arena, text_in(&out));
}

Text json_of_text(Arena *arena, Text text) {
    SCOPED_BUFFER(json);
    json_print_string(&json, text);
    return text_copy(arena, text_in(&json));
}

const char *json_type_name(Arena *arena, Text json) {
    Type type;
    json_to_value(arena, json, &type);
    return type.kind == TYPE_NULL     ? "NULL_VALUE"
           : type.kind == TYPE_FLOAT  ? "DOUBLE"
           : type.kind != TYPE_NUMBER ? type_kind_name(type.kind)
           : type.scale               ? "DECIMAL"
                                      : "INTEGER";
}

void json_collect_strings(Arena *arena, Text json, Texts *out) {
    if (json_kind(json) == JSON_STRING) PUSH(arena, *out, json_string(arena, json));
    for (JsonCursor at = json_open(json); json_next(&at);) json_collect_strings(arena, at.value, out);
}

static Value string_to_value(Arena *arena, Text json, Type *type) {
    *type = type_of(is_typed(json) ? (TypeKind)(json.data[2] - 'A') : TYPE_VARCHAR);
    Value value = value_text(json_string(arena, json));
    Moment moment;
    if (type->kind == TYPE_BINARY)
        hex_parse(arena, value.text, &value.text);
    else if (type->kind == TYPE_DECFLOAT)
        decfloat_parse(arena, value.text, &value.text);
    else if (type->kind != TYPE_VARCHAR && moment_parse(value.text, DATES_MONTH_FIRST, &moment) == MOMENT_OK)
        moment_to_value(&moment, *type, NULL, &value);
    return value;
}

Value json_to_value(Arena *arena, Text json, Type *type) {
    Value value = value_text(json);
    int scale;
    switch (json_kind(json)) {
    case JSON_BOOLEAN: *type = type_of(TYPE_BOOLEAN); return value_int(json.data[0] == 't');
    case JSON_STRING: return string_to_value(arena, json, type);
    case JSON_OBJECT: *type = type_of(TYPE_OBJECT); return value;
    case JSON_ARRAY: *type = type_of(TYPE_ARRAY); return value;
    case JSON_NUMBER:
        if (!memchr(json.data, 'e', json.size) && decimal_parse_exact(json, &value.n, &scale) == DECIMAL_OK) {
            *type = type_number(DECIMAL_DIGITS, scale);
        } else {
            *type = type_of(TYPE_FLOAT);
            double_parse(json, &value.real);
        }
        return value;
    default: *type = type_of(TYPE_NULL); return NULL_VALUE;
    }
}

// Where the string that opens at `i` closes.
static size_t string_end(Text text, size_t i) {
    for (i++; i < text.size && text.data[i] != '"'; i++) i += text.data[i] == '\\';
    return i;
}

// The size of the value at the start of `text`.
static inline size_t value_size(Text text) {
    static const bool matters[256] = {['"'] = true, ['['] = true, [']'] = true, ['{'] = true, ['}'] = true};
    size_t i = 0;
    if (text.data[0] == '"') return string_end(text, 0) + 1;
    if (text.data[0] != '[' && text.data[0] != '{') {
        while (i < text.size && text.data[i] != ',') i++;
        return i;
    }
    for (int depth = 0; i < text.size; i++) {
        char c = text.data[i];
        if (!matters[(unsigned char)c]) continue;
        if (c == '"')
            i = string_end(text, i);
        else if (!(depth += c == '[' || c == '{' ? 1 : -1))
            return i + 1;
    }
    return text.size;
}

static inline Text take_value(Text *rest) {
    Text value = {rest->data, rest->size ? MIN(value_size(*rest), rest->size) : 0};
    *rest = text_from(*rest, MIN(value.size + 1, rest->size));
    return value;
}

JsonCursor json_open(Text json) {
    JsonKind kind = json_kind(json);
    if (kind != JSON_OBJECT && kind != JSON_ARRAY) return (JsonCursor){0};
    return (JsonCursor){.rest = {json.data + 1, json.size - 2}, .object = kind == JSON_OBJECT};
}

bool json_next(JsonCursor *cursor) {
    if (!cursor->rest.size) return false;
    if (cursor->object) cursor->key = take_value(&cursor->rest);
    cursor->value = take_value(&cursor->rest);
    return true;
}

// Escapes only make a string longer.
static bool string_is(Text json, Text text) {
    Text inside = {json.data + 1, json.size - 2};
    if (inside.size < text.size) return false;
    if (inside.size == text.size && !text_equal(inside, text)) return false;
    SCOPED_ARENA(arena);
    return text_equal(json_string(&arena, json), text);
}

bool json_member(Text object, Text key, Text *out) {
    for (JsonCursor at = json_open(object); at.object && json_next(&at);)
        if (string_is(at.key, key)) {
            *out = at.value;
            return true;
        }
    return false;
}

Text json_get(Text json, const char *key) {
    Text value;
    return json.size && json_member(json, text_of(key), &value) ? value : text_of("");
}

bool json_element(Text array, int64_t index, Text *out) {
    for (JsonCursor at = json_open(array); !at.object && json_next(&at);) {
        *out = at.value;
        if (index-- == 0) return true;
    }
    return false;
}

int64_t json_count(Text json) {
    int64_t count = 0;
    for (JsonCursor at = json_open(json); json_next(&at);) count++;
    return count;
}

Value json_to_canonical_value(Arena *arena, Text json, Type *type) {
    Value value = json_to_value(arena, json, type);
    value.offset = 0;
    if (type->kind != TYPE_FLOAT) return value;
    SCOPED_BUFFER(shortest);
    Int128 n;
    int scale;
    double_print(&shortest, value.real);
    if (decimal_parse_exact(text_in(&shortest), &n, &scale) != DECIMAL_OK) return value;
    *type = type_number(DECIMAL_DIGITS, scale);
    return value_int(n);
}

bool json_has_spellings(Text json) {
    return is_typed(json) || ONE_OF(json_kind(json), JSON_NUMBER, JSON_OBJECT, JSON_ARRAY);
}

void json_add_canonical(Buffer *out, Text json) {
    if (!json_has_spellings(json)) {
        buffer_add(out, json.data, json.size);
    } else if (ONE_OF(json_kind(json), JSON_OBJECT, JSON_ARRAY)) {
        buffer_char(out, json.data[0]);
        for (JsonCursor at = json_open(json); json_next(&at); buffer_char(out, ',')) {
            if (at.object) buffer_add(out, at.key.data, at.key.size);
            json_add_canonical(out, at.value);
        }
        buffer_char(out, ']');
    } else {
        SCOPED_ARENA(arena);
        Type type;
        Value value = json_to_canonical_value(&arena, json, &type);
        json_add_value(out, type, &value, NULL);
    }
}

static int compare_typed(Type a_type, const Value *a, Type b_type, const Value *b) {
    if (a_type.kind != b_type.kind) return ORDER_OF(a_type.kind, b_type.kind);
    if (a_type.kind == TYPE_NUMBER) return decimal_compare(a->n, a_type.scale, b->n, b_type.scale);
    return value_compare(a_type, a, b);
}

static int compare_scalars(Text a, Text b) {
    SCOPED_ARENA(arena);
    Type a_type, b_type;
    Value x = json_to_value(&arena, a, &a_type);
    Value y = json_to_value(&arena, b, &b_type);
    if (!type_is_numeric(a_type) || a_type.kind == b_type.kind) return compare_typed(a_type, &x, b_type, &y);
    // A double and an exact number. Many of the latter have one nearest double, and at most one of them equals it.
    double_parse(a, &x.real);
    double_parse(b, &y.real);
    int order = value_compare(type_of(TYPE_FLOAT), &x, &y);
    if (order) return order;
    x = json_to_canonical_value(&arena, a, &a_type);
    y = json_to_canonical_value(&arena, b, &b_type);
    return compare_typed(a_type, &x, b_type, &y);
}

int json_compare(Text a, Text b) {
    if (text_equal(a, b)) return 0;
    JsonKind kind = json_kind(a), other = json_kind(b);
    if (kind != other) return ORDER_OF(kind, other);
    if (ONE_OF(kind, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING)) return compare_scalars(a, b);
    for (JsonCursor x = json_open(a), y = json_open(b);;) {
        bool more_x = json_next(&x), more_y = json_next(&y);
        if (!more_x || !more_y) return more_x - more_y;
        int order = x.object ? json_compare(x.key, y.key) : 0;
        if (!order) order = json_compare(x.value, y.value);
        if (order) return order;
    }
}

static int compare_members(const void *a, const void *b) {
    Text x = ((const JsonMember *)a)->key, y = ((const JsonMember *)b)->key;
    return text_compare((Text){x.data, x.size - 1}, (Text){y.data, y.size - 1});
}

// Most objects are small, and most keys differ in their first letter.
static void sort_members(JsonMembers members) {
    enum { FEW = 16 };
    if (members.count > FEW) return qsort(members.items, (size_t)members.count, sizeof(JsonMember), compare_members);
    for (int i = 1; i < members.count; i++) {
        JsonMember member = members.items[i], *at = &members.items[i];
        for (; at > members.items; at--) {
            bool by_letter = member.key.size > 2 && at[-1].key.size > 2 && member.key.data[1] != at[-1].key.data[1];
            if (by_letter ? (unsigned char)at[-1].key.data[1] < (unsigned char)member.key.data[1]
                          : compare_members(at - 1, &member) <= 0)
                break;
            *at = at[-1];
        }
        *at = member;
    }
}

bool json_add_object(Buffer *out, JsonMembers members, Error *error) {
    sort_members(members);
    size_t size = 2;
    FOR_EACH (member, members) {
        if (member > members.items && text_equal(member[-1].key, member->key))
            return FAIL(error, EINVAL, "duplicate key %s in an object", EXCERPT(member->key));
        size += member->key.size + member->value.size + 2;
    }
    char *at = buffer_reserve(out, size - (members.count > 0));
    *at++ = '{';
    FOR_EACH (member, members) {
        if (member > members.items) *at++ = ',';
        at = mempcpy(at, member->key.data, member->key.size);
        *at++ = ':';
        at = mempcpy(at, member->value.data, member->value.size);
    }
    *at++ = '}';
    out->size = (size_t)(at - out->data);
    return true;
}

void json_add_array(Buffer *out, const Text *elements, int count) {
    buffer_char(out, '[');
    for (int i = 0; i < count; i++) {
        if (i) buffer_char(out, ',');
        buffer_add(out, elements[i].data, elements[i].size);
    }
    buffer_char(out, ']');
}

bool json_check_depth(Text json, Error *error) {
    int depth = 0;
    for (size_t i = 0; i < json.size && json.size > JSON_DEPTH_LIMIT; i++) {
        char c = json.data[i];
        if (c == '"') i = string_end(json, i);
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (depth > JSON_DEPTH_LIMIT)
            return FAIL(error, EFBIG, "JSON is nested deeper than the limit of %d levels", JSON_DEPTH_LIMIT);
    }
    return true;
}

Text json_of_int(Arena *arena, Int128 n) {
    return value_to_text(arena, type_of(TYPE_NUMBER), &(Value){.n = n}, NULL);
}
