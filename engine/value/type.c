// The names of types, and which of them can be combined.
#include "value/type.h"

#include <stdio.h>

Type type_of(TypeKind kind) {
    Type type = {.kind = kind};
    if (kind == TYPE_NUMBER) type.precision = DECIMAL_DIGITS;
    if (kind == TYPE_VARCHAR) type.length = VARCHAR_LENGTH;
    if (kind == TYPE_BINARY) type.length = BINARY_LENGTH;
    if (kind == TYPE_TIME || type_is_timestamp(type)) type.scale = 9;
    return type;
}

Type type_number(int precision, int scale) {
    scale = MIN(scale, DECIMAL_DIGITS - 1);
    precision = MAX(MAX(precision, scale), 1);
    return (Type){.kind = TYPE_NUMBER, .precision = (uint8_t)MIN(precision, DECIMAL_DIGITS), .scale = (uint8_t)scale};
}

Type type_varchar(size_t length) {
    return (Type){.kind = TYPE_VARCHAR, .length = (uint32_t)MIN(MAX(length, 1), LONGEST_VALUE)};
}

unsigned type_byte_length(Type type) {
    return type.kind == TYPE_VARCHAR ? MAX(type.length, MIN(4 * type.length, (unsigned)VARCHAR_LENGTH)) : type.length;
}

bool type_equal(Type a, Type b) {
    return type_pack(a) == type_pack(b);
}

const char *type_kind_name(TypeKind kind) {
    static const char *const names[] = {"NULL",         "BOOLEAN", "NUMBER", "FLOAT",         "VARCHAR",
                                        "BINARY",       "DATE",    "TIME",   "TIMESTAMP_NTZ", "TIMESTAMP_LTZ",
                                        "TIMESTAMP_TZ", "VARIANT", "OBJECT", "ARRAY"};
    return names[kind];
}

const char *type_name(char *space, Type type) {
    const char *name = type_kind_name(type.kind);
    if (type.kind == TYPE_NUMBER)
        snprintf(space, TYPE_NAME_SIZE, "%s(%d,%d)", name, type.precision, type.scale);
    else if (type.length)
        snprintf(space, TYPE_NAME_SIZE, "%s(%u)", name, type.length);
    else if (type.kind == TYPE_TIME || type_is_timestamp(type))
        snprintf(space, TYPE_NAME_SIZE, "%s(%d)", name, type.scale);
    else
        return name;
    return space;
}

static bool unify_ordered(Type low, Type high, Type *out) {
    *out = high;
    if (low.kind == TYPE_NULL) return true;
    if (low.kind == high.kind) {
        int scale = MAX(low.scale, high.scale);
        out->scale = (uint8_t)scale;
        out->length = MAX(low.length, high.length);
        if (low.kind == TYPE_NUMBER)
            *out = type_number(MAX(low.precision - low.scale, high.precision - high.scale) + scale, scale);
        return true;
    }
    if (high.kind == TYPE_VARIANT) {
        if (low.kind == TYPE_VARCHAR || low.kind == TYPE_BINARY || type_is_temporal(low)) *out = type_of(low.kind);
        return true;
    }
    if (low.kind == TYPE_VARIANT) return true;
    if (high.kind == TYPE_VARCHAR) {
        // Text that meets a number is read as Snowflake reads it, with at least five decimals.
        *out = low.kind == TYPE_NUMBER ? type_number(DECIMAL_DIGITS, MAX(low.scale, 5)) : low;
        return true;
    }
    if (low.kind == TYPE_BOOLEAN && type_is_numeric(high)) {
        *out = low;
        return true;
    }
    if (low.kind == TYPE_VARCHAR) {
        *out = type_of(high.kind);
        return type_is_temporal(high);
    }
    out->scale = type_is_timestamp(high) ? MAX(low.scale, high.scale) : 0;
    return high.kind == TYPE_FLOAT || (type_is_timestamp(high) && (low.kind == TYPE_DATE || type_is_timestamp(low)));
}

bool type_unify(Type a, Type b, Type *out) {
    return a.kind <= b.kind ? unify_ordered(a, b, out) : unify_ordered(b, a, out);
}

bool type_can_cast(Type from, Type to) {
    if (from.kind == to.kind || from.kind == TYPE_NULL || from.kind == TYPE_VARIANT) return true;
    if (to.kind == TYPE_VARCHAR || to.kind == TYPE_VARIANT || to.kind == TYPE_ARRAY) return true;
    if (from.kind == TYPE_VARCHAR) return to.kind != TYPE_OBJECT;
    if (ONE_OF(from.kind, TYPE_NULL, TYPE_BOOLEAN, TYPE_NUMBER, TYPE_FLOAT))
        return ONE_OF(to.kind, TYPE_NULL, TYPE_BOOLEAN, TYPE_NUMBER, TYPE_FLOAT) ||
               (from.kind == TYPE_NUMBER && type_is_timestamp(to));
    if (from.kind == TYPE_DATE) return type_is_timestamp(to);
    return type_is_timestamp(from) && type_is_temporal(to);
}

int64_t type_pack(Type type) {
    return (int64_t)type.length << 24 | type.scale << 16 | type.precision << 8 | (int)type.kind;
}

Type type_unpack(int64_t packed) {
    return (Type){(TypeKind)(packed & 0xff), (uint8_t)(packed >> 8), (uint8_t)(packed >> 16), (uint32_t)(packed >> 24)};
}

Fields fields_parse(Arena *arena, const char *description) {
    static const char codes[] = "-bifs----t-voa"; // in the order of TypeKind
    Fields fields = {0};
    for (Text rest = text_of(description); rest.size;) {
        Text word = text_take_word(&rest);
        TypeKind kind = TYPE_VARCHAR;
        if (word.size > 2 && word.data[word.size - 2] == ':') {
            kind = (TypeKind)(strchr(codes, word.data[word.size - 1]) - codes);
            word.size -= 2;
        }
        char *name = arena_bytes(arena, word.data, word.size);
        for (char *at = name; (at = strchr(at, '~'));) *at = ' ';
        PUSH(arena, fields, (Field){name, type_of(kind)});
    }
    return fields;
}

Fields fields_copy(Arena *arena, Fields fields) {
    Fields copy = {0};
    FOR_EACH (field, fields) PUSH(arena, copy, (Field){arena_text(arena, field->name), field->type});
    return copy;
}
