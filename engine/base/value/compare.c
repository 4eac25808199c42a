// Copies and orders values.
#include "base/value/value.h"

#include "base/value/json.h"
#include "base/value/type_detail.h"

#include <math.h>

Value value_copy(Arena *arena, Type type, Value value) {
    if (!value.null && type_holds_text(type)) value.text = text_copy(arena, value.text);
    return value;
}

int value_compare(Type type, const Value *a, const Value *b) {
    if (type_is_json(type)) return json_compare(a->text, b->text);
    if (type_collation(type)) return collation_compare(type_collation(type), a->text, b->text);
    if (type_holds_text(type)) return text_compare(a->text, b->text);
    if (type.kind != TYPE_FLOAT) return ORDER_OF(a->n, b->n);
    if (isnan(a->real) || isnan(b->real)) return !!isnan(a->real) - !!isnan(b->real);
    return ORDER_OF(a->real, b->real);
}

int value_offset(Type type, const Value *value, const Zone *zone) {
    if (type.kind == TYPE_TIMESTAMP_TZ) return value->offset;
    // Offsets are whole minutes, as text has them; only local mean times before about 1900 had seconds.
    return type.kind == TYPE_TIMESTAMP_LTZ ? zone_offset(zone, value->n) / 60 * 60 : 0;
}

Int128 value_local_time(Type type, const Value *value, const Zone *zone) {
    return type.kind == TYPE_DATE ? value->n * DAY : value->n + (Int128)value_offset(type, value, zone) * SECOND;
}
