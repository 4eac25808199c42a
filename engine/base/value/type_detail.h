// What a type has beyond its few numbers: a collation, the members of a structured type, or that its text is a UUID.
// Each distinct detail is made once and lasts as long as the process, so a Type stays a plain value, and equal details
// are one pointer. Any thread may call.
#pragma once

#include "base/collation.h"
#include "base/value/type.h"

typedef enum {
    DETAIL_NONE,
    DETAIL_COLLATION,
    DETAIL_ARRAY,
    DETAIL_OBJECT,
    DETAIL_MAP,
    DETAIL_VECTOR,
    DETAIL_UUID
} DetailKind;

typedef struct {
    const char *name; // of an OBJECT's key
    Type type;
    bool not_null;
} TypeMember;
typedef LIST(TypeMember) TypeMembers;

struct TypeDetail {
    DetailKind kind;
    const char *text;    // a collation's specification, or the whole type as DDL has it
    TypeMembers members; // an ARRAY's or VECTOR's element, a MAP's key and value, or an OBJECT's keys
    int dimension;       // of a VECTOR
    Collation *collation;
};

static inline DetailKind type_detail_kind(Type type) {
    return type.detail ? type.detail->kind : DETAIL_NONE;
}
static inline const Collation *type_collation(Type type) {
    return type.detail ? type.detail->collation : NULL;
}
static inline bool type_is_structured(Type type) {
    return type.detail && type_is_json(type);
}
// The element of an ARRAY or VECTOR, or the value of a MAP.
static inline TypeMember type_element(Type type) {
    return type.detail->members.items[type.detail->members.count - 1];
}
const TypeMember *type_member(Type object, Text key); // NULL if it has none

bool type_set_collation(Type *type, Text specification, Error *error); // an empty one takes it away
bool type_make_structured(DetailKind kind, TypeMembers members, int dimension, Type *out, Error *error);
Type type_uuid(void); // a VARCHAR that holds only UUIDs, in lower case

// Gives `type` the collation that wins between its own and the other's. False if neither does.
bool type_merge_collation(Type *type, Type other);
