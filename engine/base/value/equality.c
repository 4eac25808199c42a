// Says whether two values are equal, and whether they are identical.
#include "base/value/equality.h"

#include "base/value/json.h"
#include "base/value/type_detail.h"

#include <math.h>

bool values_equal(Type type, const Value *a, const Value *b) {
    if (a->null || b->null) return a->null == b->null;
    return value_compare(type, a, b) == 0;
}

bool values_identical(Type type, const Value *a, const Value *b) {
    if (a->null || b->null) return a->null == b->null;
    if (type_holds_text(type)) return text_equal(a->text, b->text);
    if (type.kind == TYPE_TIMESTAMP_TZ) return a->n == b->n && a->offset == b->offset;
    if (type.kind != TYPE_FLOAT) return a->n == b->n;
    if (isnan(a->real)) return isnan(b->real); // SQL has only one, whatever its bits
    return a->real == b->real && !signbit(a->real) == !signbit(b->real);
}

bool type_has_spellings(Type type) {
    return type.kind == TYPE_TIMESTAMP_TZ || type.kind == TYPE_FLOAT || type_is_json(type) || type_collation(type);
}

bool value_has_spellings(Type type, const Value *value) {
    if (value->null) return false;
    if (type.kind == TYPE_FLOAT) return value->real == 0;
    if (type_is_json(type)) return json_has_spellings(value->text);
    return type_has_spellings(type);
}

Value value_canonical(Buffer *space, Type type, const Value *value) {
    if (value->null) return NULL_VALUE;
    if (type.kind == TYPE_FLOAT) return value_real(isnan(value->real) ? NAN : value->real + 0.0); // -0 + 0 is 0
    if (!type_holds_text(type)) return value_int(value->n);
    if (!value_has_spellings(type, value)) return *value;
    if (type_is_json(type))
        json_add_canonical(space, value->text);
    else
        collation_key(type_collation(type), value->text, space);
    return value_text(text_in(space));
}

void value_key(Buffer *out, Type type, const Value *value) {
    SCOPED_BUFFER(space);
    Value canonical = value_canonical(&space, type, value);
    buffer_char(out, (char)canonical.null);
    if (canonical.null) return;
    if (type_holds_text(type)) {
        uint32_t size = (uint32_t)canonical.text.size;
        buffer_add(out, &size, sizeof size);
        buffer_add(out, canonical.text.data, size);
    } else if (type.kind == TYPE_FLOAT) {
        buffer_add(out, &canonical.real, sizeof canonical.real);
    } else {
        buffer_add(out, &canonical.n, sizeof canonical.n);
    }
}
