// Encodes a row's identity as bytes.
#include "sql/plan/identity.h"

#include "value/json.h"

#include <xxhash.h>

// A zero byte ends the part, so those inside it are followed by a one.
static void add_escaped(Buffer *out, Text bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        buffer_char(out, bytes.data[i]);
        if (!bytes.data[i]) buffer_char(out, 1);
    }
    buffer_add(out, "\0", 2);
}

// A double and an exact number are the same key where they are equal.
static void add_json_key(Buffer *out, Text json) {
    Int128 n;
    int scale;
    JsonKind kind = json_kind(json);
    if (kind == JSON_NUMBER && decimal_parse_exact(json, &n, &scale) == DECIMAL_OK) {
        decimal_print(out, n, scale);
    } else if (kind == JSON_OBJECT || kind == JSON_ARRAY) {
        buffer_char(out, json.data[0]);
        for (JsonCursor at = json_open(json); json_next(&at); buffer_char(out, ',')) {
            if (at.object) buffer_add(out, at.key.data, at.key.size);
            add_json_key(out, at.value);
        }
        buffer_char(out, ']');
    } else {
        buffer_add(out, json.data, json.size);
    }
}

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
        if (type_is_json(type)) add_json_key(&key, value->text);
        if (!type_holds_text(type)) value_key(&key, type, value);
        buffer_char(out, OTHER);
        add_escaped(out, key.size ? text_in(&key) : value->text);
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
