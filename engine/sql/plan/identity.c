// Encodes a row's identity as bytes.
#include "sql/plan/identity.h"

#include "base/value/equality.h"
#include "base/value/key.h"
#include "base/value/type_detail.h"

#include <xxhash.h>

static void add_part(Buffer *out, Type type, const Value *value) {
    enum { OTHER = 0x20 };
    if (value->null) {
        buffer_char(out, 0);
    } else if (!type_holds_text(type) && type.kind != TYPE_FLOAT && value->n == (uint64_t)value->n) {
        int size = value->n ? 8 - __builtin_clzll((uint64_t)value->n) / 8 : 0;
        buffer_char(out, (char)(size + 1));
        while (size--) buffer_char(out, (char)(value->n >> 8 * size));
    } else {
        SCOPED_BUFFER(key);
        buffer_char(out, OTHER);
        if (type_holds_text(type) && !type_collation(type)) {
            key_add_escaped(out, value_canonical(&key, type, value).text);
        } else {
            value_key(&key, type, value);
            key_add_escaped(out, text_in(&key));
        }
    }
}

Text identity_encode(Buffer *out, Exprs parts, const Value *values) {
    enum { LONGEST = 64 };
    out->size = 0;
    for (int i = 0; i < parts.count; i++) add_part(out, parts.items[i]->type, &values[i]);
    if (out->size >= LONGEST) {
        XXH128_canonical_t rest;
        XXH128_canonicalFromHash(&rest, XXH3_128bits(out->data, out->size));
        out->size = LONGEST - sizeof rest;
        buffer_add(out, &rest, sizeof rest);
    }
    return text_in(out);
}
