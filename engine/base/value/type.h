// SQL types.
#pragma once

#include "base/decimal.h"

// The numbers are part of the store's format.
typedef enum {
    TYPE_NULL, // of a bare NULL, which converts to anything
    TYPE_BOOLEAN,
    TYPE_NUMBER,
    TYPE_FLOAT,
    TYPE_VARCHAR,
    TYPE_BINARY,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_TIMESTAMP_NTZ,
    TYPE_TIMESTAMP_LTZ,
    TYPE_TIMESTAMP_TZ,
    TYPE_VARIANT,
    TYPE_OBJECT,
    TYPE_ARRAY,
    TYPE_DECFLOAT,
} TypeKind;

enum { VARCHAR_LENGTH = 16777216, BINARY_LENGTH = 8388608, LONGEST_VALUE = 134217728 };

typedef struct TypeDetail TypeDetail; // base/value/type_detail.h

typedef struct {
    TypeKind kind : 8;
    uint8_t precision;        // NUMBER's digits
    uint8_t scale;            // NUMBER's decimals; those of a second in TIME and TIMESTAMP
    bool collated_explicitly; // by COLLATE in an expression, which wins over a column's collation
    uint32_t length;          // VARCHAR's characters; BINARY's bytes
    const TypeDetail *detail; // a VARCHAR's collation; what an ARRAY or OBJECT that is structured holds; else NULL
} Type;

Type type_of(TypeKind kind);                // with Snowflake's default parameters
Type type_number(int precision, int scale); // held within 38 digits
Type type_varchar(size_t length);
bool type_equal(Type a, Type b);
unsigned type_byte_length(Type type); // of a VARCHAR or BINARY, as Snowflake reports it; else 0

static inline bool type_is_numeric(Type type) {
    return type.kind == TYPE_NUMBER || type.kind == TYPE_FLOAT;
}
// A point in time, rather than what a clock on a wall shows.
static inline bool type_is_instant(Type type) {
    return type.kind == TYPE_TIMESTAMP_LTZ || type.kind == TYPE_TIMESTAMP_TZ;
}
static inline bool type_is_timestamp(Type type) {
    return type.kind == TYPE_TIMESTAMP_NTZ || type_is_instant(type);
}
static inline bool type_is_temporal(Type type) {
    return type.kind == TYPE_DATE || type.kind == TYPE_TIME || type_is_timestamp(type);
}
static inline bool type_is_json(Type type) {
    return type.kind == TYPE_VARIANT || type.kind == TYPE_OBJECT || type.kind == TYPE_ARRAY;
}
static inline bool type_holds_text(Type type) {
    return type.kind == TYPE_VARCHAR || type.kind == TYPE_BINARY || type_is_json(type) || type.kind == TYPE_DECFLOAT;
}
// Without its collation or structure.
// Whether its values are whole numbers that may need more than 64 bits.
static inline bool type_may_be_wide(Type type) {
    if (type.kind == TYPE_NUMBER) return type.precision > 18;
    return type.kind == TYPE_TIMESTAMP_NTZ || type.kind == TYPE_TIMESTAMP_LTZ;
}
static inline Type type_plain(Type type) {
    return (Type){type.kind, type.precision, type.scale, .length = type.length};
}

const char *type_kind_name(TypeKind kind);

// As in DDL, such as NUMBER(10,2). Lives until the end of the calling block.
#define TYPE_NAME(type) type_name((char[TYPE_NAME_SIZE]){0}, type)
enum { TYPE_NAME_SIZE = 128 };
const char *type_name(char *space, Type type);

// The type in which values of both meet, as in a UNION, a CASE or a comparison.
bool type_unify(Type a, Type b, Type *out);

bool type_can_cast(Type from, Type to);

// A type, less its detail, as one integer for the catalog.
int64_t type_encode(Type type);
Type type_decode(int64_t code);

// A column of a result.
typedef struct {
    const char *name;
    Type type;
} Field;
typedef LIST(Field) Fields;

// Reads "name:code name:code". The codes are b, i (NUMBER(38,0)), f, s, t (TIMESTAMP_LTZ), v, o and a; s is the
// default. A tilde in a name stands for a space.
Fields fields_parse(Arena *arena, const char *description);
Fields fields_copy(Arena *arena, Fields fields);
