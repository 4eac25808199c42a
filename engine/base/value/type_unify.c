// Which types can be combined, and which converted.
#include "base/value/type_detail.h"

// Two structured types meet in the type that has what their parts meet in.
static bool unify_structures(Type a, Type b, Type *out) {
    SCOPED_ARENA(arena);
    TypeMembers members = {0};
    if (!a.detail || !b.detail) {
        *out = type_plain(a);
        return true;
    }
    if (a.detail->kind != b.detail->kind || a.detail->kind == DETAIL_VECTOR ||
        a.detail->members.count != b.detail->members.count)
        return false;
    for (int i = 0; i < a.detail->members.count; i++) {
        TypeMember one = a.detail->members.items[i];
        const TypeMember *other = one.name ? type_member(b, text_of(one.name)) : &b.detail->members.items[i];
        if (!other || !type_unify(one.type, other->type, &one.type)) return false;
        one.not_null &= other->not_null;
        PUSH(&arena, members, one);
    }
    return type_make_structured(a.detail->kind, members, 0, out, &(Error){0});
}

static bool unify_ordered(Type low, Type high, Type *out) {
    *out = high;
    if (low.kind == TYPE_NULL) return true;
    if (type_detail_kind(low) == DETAIL_UUID || type_detail_kind(high) == DETAIL_UUID) {
        *out = type_uuid();
        return low.kind == TYPE_VARCHAR && ONE_OF(high.kind, TYPE_VARCHAR, TYPE_VARIANT);
    }
    if (high.kind == TYPE_DECFLOAT) return type_can_cast(low, high) && low.kind != TYPE_BOOLEAN;
    if (low.kind == high.kind && type_is_json(low) && low.detail != high.detail)
        return unify_structures(low, high, out);
    if (low.kind == high.kind) {
        int scale = MAX(low.scale, high.scale);
        out->scale = (uint8_t)scale;
        out->length = MAX(low.length, high.length);
        if (low.kind == TYPE_NUMBER)
            *out = type_number(MAX(low.precision - low.scale, high.precision - high.scale) + scale, scale);
        return type_merge_collation(out, low);
    }
    if (high.kind == TYPE_VARIANT) {
        if (low.kind == TYPE_VARCHAR || low.kind == TYPE_BINARY || type_is_temporal(low)) *out = type_of(low.kind);
        return type_merge_collation(out, low);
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
    if (type_is_structured(to)) return false;
    if (to.kind == TYPE_VARCHAR || to.kind == TYPE_VARIANT || to.kind == TYPE_ARRAY) return true;
    if (from.kind == TYPE_VARCHAR) return to.kind != TYPE_OBJECT;
    if (ONE_OF(from.kind, TYPE_BOOLEAN, TYPE_NUMBER, TYPE_FLOAT, TYPE_DECFLOAT))
        return ONE_OF(to.kind, TYPE_NULL, TYPE_BOOLEAN, TYPE_NUMBER, TYPE_FLOAT, TYPE_DECFLOAT) ||
               (from.kind == TYPE_NUMBER && type_is_timestamp(to));
    if (from.kind == TYPE_DATE) return type_is_timestamp(to);
    return type_is_timestamp(from) && type_is_temporal(to);
}
