// Makes and compares types, and lists of fields.
#include "base/value/type.h"

Type type_of(TypeKind kind) {
    Type type = {.kind = kind};
    if (kind == TYPE_NUMBER || kind == TYPE_DECFLOAT) type.precision = DECIMAL_DIGITS;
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
    return type_encode(a) == type_encode(b) && a.detail == b.detail;
}

const char *type_kind_name(TypeKind kind) {
    static const char *const names[] = {"NULL",         "BOOLEAN", "NUMBER", "FLOAT",         "VARCHAR",
                                        "BINARY",       "DATE",    "TIME",   "TIMESTAMP_NTZ", "TIMESTAMP_LTZ",
                                        "TIMESTAMP_TZ", "VARIANT", "OBJECT", "ARRAY",         "DECFLOAT"};
    return names[kind];
}

int64_t type_encode(Type type) {
    return (int64_t)type.length << 24 | type.scale << 16 | type.precision << 8 | (int)type.kind;
}

Type type_decode(int64_t code) {
    return (Type){(TypeKind)(code & 0xff), (uint8_t)(code >> 8), (uint8_t)(code >> 16),
                  .length = (uint32_t)(code >> 24)};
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
