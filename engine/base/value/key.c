// Encodes values so that their bytes sort as they do.
#include "base/value/key.h"

#include "base/value/equality.h"
#include "base/value/json.h"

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
    memcpy(&bits, &real, sizeof bits);
    bits = htobe64(isnan(real) ? UINT64_MAX : bits & sign ? ~bits : bits | sign);
    buffer_add(out, &bits, sizeof bits);
}

// Numbers of any scale, and doubles, in one order: that of json_compare().
static void add_json_number(Buffer *out, Text json, Type type, const Value *canonical) {
    double nearest = 0;
    double_parse(json, &nearest);
    add_real(out, nearest + 0.0);
    buffer_char(out, (char)type.kind);
    if (type.kind != TYPE_NUMBER) return;
    Int128 unit = POWERS_OF_TEN[type.scale];
    add_whole(out, canonical->n / unit);
    add_whole(out, canonical->n % unit * POWERS_OF_TEN[DECIMAL_DIGITS - type.scale]);
}

static void add_json(Buffer *out, Text json) {
    enum { END, MORE };
    JsonKind kind = json_kind(json);
    buffer_char(out, (char)kind);
    if (kind == JSON_OBJECT || kind == JSON_ARRAY) {
        for (JsonCursor at = json_open(json); json_next(&at);) {
            buffer_char(out, MORE);
            if (at.object) add_json(out, at.key);
            add_json(out, at.value);
        }
        buffer_char(out, END);
        return;
    }
    SCOPED_ARENA(arena);
    Type type;
    Value scalar = json_to_canonical_value(&arena, json, &type);
    if (kind == JSON_NUMBER) {
        add_json_number(out, json, type, &scalar);
    } else {
        buffer_char(out, (char)type.kind);
        key_encode(out, type, &scalar);
    }
}

void key_encode(Buffer *out, Type type, const Value *value) {
    if (value->null) {
        buffer_char(out, NULL_FIRST);
        return;
    }
    if (!type_holds_text(type) && type.kind != TYPE_FLOAT) {
        add_whole(out, value->n);
        return;
    }
    buffer_char(out, (char)ZERO);
    if (type_is_json(type)) {
        add_json(out, value->text);
        return;
    }
    SCOPED_BUFFER(space);
    Value canonical = value_canonical(&space, type, value);
    if (type.kind == TYPE_FLOAT)
        add_real(out, canonical.real);
    else
        key_add_escaped(out, canonical.text);
}

void key_encode_sorted(Buffer *out, Type type, const Value *value, bool descending, bool nulls_first) {
    size_t start = out->size;
    key_encode(out, type, value);
    for (size_t i = start; descending && i < out->size; i++) out->data[i] = (char)~out->data[i];
    if (value->null) out->data[start] = (char)(nulls_first ? NULL_FIRST : NULL_LAST);
}
