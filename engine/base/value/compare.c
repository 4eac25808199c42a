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
