// Encodes values so that their bytes sort as they do.
#include "value/key.h"

#include "value/json.h"
#include "value/type_detail.h"

#include <endian.h>
#include <math.h>

// The first byte. A whole number has ZERO plus or minus the count of the bytes that follow.
enum { NULL_FIRST = 0, ZERO = 0x80, NULL_LAST = 0xff };

// A zero byte ends the text, so those inside it are followed by a one.
void key_add_escaped(Buffer *out, Text bytes) {
    for (const char *zero; bytes.size && (zero = memchr(bytes.data, 0, bytes.size));) {
        size_t size = (size_t)(zero - bytes.data) + 1;
        buffer_add(out, bytes.data, size);
        buffer_char(out, 1);
        bytes = text_from(bytes, size);
    }
    buffer_add(out, bytes.data, bytes.size);
    buffer_add(out, "\0", 2);
}

void key_add_json(Buffer *out, Text json) {
    Int128 n;
    int scale;
    JsonKind kind = json_kind(json);
    if (kind == JSON_NUMBER && decimal_parse_exact(json, &n, &scale) == DECIMAL_OK) {
        decimal_print(out, n, scale);
    } else if (kind == JSON_OBJECT || kind == JSON_ARRAY) {
        buffer_char(out, json.data[0]);
        for (JsonCursor at = json_open(json); json_next(&at); buffer_char(out, ',')) {
            if (at.object) buffer_add(out, at.key.data, at.key.size);
            key_add_json(out, at.value);
        }
        buffer_char(out, ']');
    } else {
        buffer_add(out, json.data, json.size);
    }
}

static void add_whole(Buffer *out, Int128 n) {
    Uint128 magnitude = (Uint128)(n < 0 ? ~n : n);
    uint64_t high = (uint64_t)(magnitude >> 64), low = (uint64_t)magnitude;
    int size = high ? 16 - __builtin_clzll(high) / 8 : low ? 8 - __builtin_clzll(low) / 8 : 0;
    char *at = buffer_reserve(out, 1 + sizeof n);
    *at = (char)(n < 0 ? ZERO - 1 - size : ZERO + size);
    out->size += 1 + (size_t)size;
    for (Uint128 bits = (Uint128)n; size; bits >>= 8) at[size--] = (char)bits;
}

// With its sign bit set, or all its bits flipped if it is negative, a double sorts as an unsigned number.
static void add_real(Buffer *out, double real) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits;
    real += 0.0; // -0 is 0
    memcpy(&bits, &real, sizeof bits);
    bits = htobe64(isnan(real) ? UINT64_MAX : bits & sign ? ~bits : bits | sign);
    buffer_add(out, &bits, sizeof bits);
}

static void add_json(Buffer *out, Text json) {
    SCOPED_BUFFER(canonical);
    double real;
    buffer_char(out, (char)json_kind(json));
    if (json_kind(json) == JSON_NUMBER) add_real(out, double_parse(json, &real) ? real : 0);
    key_add_json(&canonical, json);
    key_add_escaped(out, text_in(&canonical));
}

static void add_collated(Buffer *out, const Collation *collation, Text text) {
    SCOPED_BUFFER(key);
    collation_key(collation, text, &key);
    key_add_escaped(out, text_in(&key));
}

void key_encode(Buffer *out, Type type, const Value *value) {
    if (value->null) {
        buffer_char(out, NULL_FIRST);
    } else if (!type_holds_text(type) && type.kind != TYPE_FLOAT) {
        add_whole(out, value->n);
    } else {
        buffer_char(out, (char)ZERO);
        if (type.kind == TYPE_FLOAT)
            add_real(out, value->real);
        else if (type_collation(type))
            add_collated(out, type_collation(type), value->text);
        else
            (type_is_json(type) ? add_json : key_add_escaped)(out, value->text);
    }
}

void key_encode_sorted(Buffer *out, Type type, const Value *value, bool descending, bool nulls_first) {
    size_t start = out->size;
    key_encode(out, type, value);
    for (size_t i = start; descending && i < out->size; i++) out->data[i] = (char)~out->data[i];
    if (value->null) out->data[start] = (char)(nulls_first ? NULL_FIRST : NULL_LAST);
}
