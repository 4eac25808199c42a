// Narrows a type, and those within it, to what Iceberg holds.
#include "base/value/iceberg_type.h"

#include "base/value/type_detail.h"

enum { ICEBERG_DECIMALS = 6 };

Type type_in_iceberg(Type type) {
    if (type_is_temporal(type)) type.scale = MIN(type.scale, ICEBERG_DECIMALS);
    if (!type_is_structured(type)) return type;
    SCOPED_ARENA(arena);
    TypeMembers members = {0};
    FOR_EACH (member, type.detail->members)
        PUSH(&arena, members, (TypeMember){member->name, type_in_iceberg(member->type), member->not_null});
    Type narrowed;
    bool made = type_make_structured(type.detail->kind, members, type.detail->dimension, &narrowed, &(Error){0});
    return made ? narrowed : type;
}
