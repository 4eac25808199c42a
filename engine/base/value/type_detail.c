// The table of details.
#include "base/value/type_detail.h"

#include "base/map.h"
#include "base/mutex.h"

#include <stdio.h>

enum { DETAIL_LIMIT = 1 << 16 };

static Mutex mutex = {PTHREAD_MUTEX_INITIALIZER, LOCK_TYPES};
static Arena arena;
static Map details = {.arena = &arena}; // by text, which is in lower case for a collation and never for a type
static int count;

static const TypeDetail *intern(TypeDetail wanted, Error *error) {
    LOCKED(&mutex);
    TypeDetail *detail = map_get(&details, text_of(wanted.text));
    if (detail) return detail;
    if (count == DETAIL_LIMIT)
        return FAIL_NULL(error, EFBIG, NOWHERE, "the limit of %d different collations and structured types is reached",
                         DETAIL_LIMIT);
    if (wanted.kind == DETAIL_COLLATION) TRY(wanted.collation = collation_new(text_of(wanted.text), error));
    detail = *map_slot(&details, text_of(wanted.text)) = NEW(&arena, TypeDetail);
    *detail = (TypeDetail){wanted.kind, arena_text(&arena, wanted.text), {0}, wanted.dimension, wanted.collation};
    FOR_EACH (member, wanted.members)
        PUSH(&arena, detail->members, (TypeMember){arena_text(&arena, member->name), member->type, member->not_null});
    count++;
    return detail;
}

Type type_uuid(void) {
    static const TypeDetail uuid = {DETAIL_UUID, "UUID"};
    return (Type){.kind = TYPE_VARCHAR, .length = sizeof "00000000-0000-0000-0000-000000000000" - 1, .detail = &uuid};
}

bool type_set_collation(Type *type, Text specification, Error *error) {
    SCOPED_ARENA(scratch);
    type->detail = NULL;
    if (type->kind != TYPE_VARCHAR)
        return FAIL(error, EINVAL, "a %s cannot have a collation", type_kind_name(type->kind));
    for (size_t i = 0; i < specification.size; i++)
        if (!is_letter(specification.data[i]) && !is_digit(specification.data[i]) &&
            !(specification.data[i] && strchr("-_@=;", specification.data[i])))
            return FAIL(error, EINVAL, "the collation '%s' is invalid", EXCERPT(specification));
    return !specification.size ||
           (type->detail = intern((TypeDetail){DETAIL_COLLATION, text_lower_ascii(&scratch, specification)}, error));
}

bool type_merge_collation(Type *type, Type other) {
    if (!type_collation(other) || (type->detail && type->collated_explicitly > other.collated_explicitly)) return true;
    if (type->detail && type->detail != other.detail && other.collated_explicitly <= type->collated_explicitly)
        return false;
    type->detail = other.detail;
    type->collated_explicitly = other.collated_explicitly;
    return true;
}

static void print_member(Buffer *out, const TypeMember *member) {
    bool plain = member->name && *member->name && !is_digit(*member->name);
    for (const char *at = member->name; plain && *at; at++) plain = is_letter(*at) || is_digit(*at) || *at == '_';
    if (plain) {
        buffer_printf(out, "%s ", member->name);
    } else if (member->name) {
        text_print_quoted(out, text_of(member->name), '"');
        buffer_char(out, ' ');
    }
    buffer_printf(out, "%s%s", type_equal(member->type, type_of(TYPE_VARCHAR)) ? "VARCHAR" : TYPE_NAME(member->type),
                  member->not_null ? " NOT NULL" : "");
}

bool type_make_structured(DetailKind kind, TypeMembers members, int dimension, Type *out, Error *error) {
    SCOPED_BUFFER(text);
    *out = type_of(ONE_OF(kind, DETAIL_ARRAY, DETAIL_VECTOR) ? TYPE_ARRAY : TYPE_OBJECT);
    if (kind == DETAIL_VECTOR) {
        buffer_printf(&text, "VECTOR(%s, %d", members.items[0].type.kind == TYPE_FLOAT ? "FLOAT" : "INT", dimension);
    } else {
        buffer_printf(&text, "%s(", kind == DETAIL_MAP ? "MAP" : type_kind_name(out->kind));
        FOR_EACH (member, members) {
            buffer_text(&text, member > members.items ? ", " : "");
            print_member(&text, member);
        }
    }
    buffer_char(&text, ')');
    return (out->detail = intern((TypeDetail){kind, buffer_string(&text), members, dimension}, error)) != NULL;
}

const TypeMember *type_member(Type object, Text key) {
    FOR_EACH (member, object.detail->members)
        if (text_equal(text_of(member->name), key)) return member;
    return NULL;
}

const char *type_name(char *space, Type type) {
    const char *name = type_kind_name(type.kind);
    if (type.detail && !type_collation(type)) return type.detail->text;
    if (type.kind == TYPE_DECFLOAT) return "DECFLOAT(38)";
    if (type.kind == TYPE_NUMBER)
        snprintf(space, TYPE_NAME_SIZE, "%s(%d,%d)", name, type.precision, type.scale);
    else if (type.detail)
        snprintf(space, TYPE_NAME_SIZE, "%s(%u) COLLATE '%s'", name, type.length, type.detail->text);
    else if (type.length)
        snprintf(space, TYPE_NAME_SIZE, "%s(%u)", name, type.length);
    else if (type.kind == TYPE_TIME || type_is_timestamp(type))
        snprintf(space, TYPE_NAME_SIZE, "%s(%d)", name, type.scale);
    else
        return name;
    return space;
}
