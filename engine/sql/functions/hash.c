// Hashes, encodings and identifiers.
#include "base/value/json.h"
#include "sql/bind/binder.h"

#include <inttypes.h>
#include <math.h>
#include <nettle/nettle-meta.h>
#include <xxhash.h>

static Text digest(Call *c, const struct nettle_hash *hash, Text text) {
    void *state = arena_alloc(c->arena, hash->context_size);
    uint8_t *out = arena_alloc(c->arena, hash->digest_size);
    hash->init(state);
    hash->update(state, text.size, (const uint8_t *)text.data);
    hash->digest(state, hash->digest_size, out);
    return (Text){(const char *)out, hash->digest_size};
}

enum { MD5, SHA1, SHA2 };

static bool run_digest(Call *c) {
    int64_t bits = call_int(c, 1, 256);
    const struct nettle_hash *hash = c->tag == MD5    ? &nettle_md5
                                     : c->tag == SHA1 ? &nettle_sha1
                                     : bits == 224    ? &nettle_sha224
                                     : bits == 256    ? &nettle_sha256
                                     : bits == 384    ? &nettle_sha384
                                     : bits == 512    ? &nettle_sha512
                                                      : NULL;
    if (!hash) return CALL_FAIL(c, "the size of SHA2 must be 224, 256, 384 or 512");
    Text bytes = digest(c, hash, c->args[0].text);
    if (c->expr->type.kind == TYPE_BINARY) return give_text(c, bytes);
    SCOPED_BUFFER(out);
    hex_print(&out, bytes, false);
    return give_buffer(c, &out);
}

enum { UPPER_HALF = 0, LOWER_HALF = 8 }; // where each starts

static bool run_md5_half(Call *c) {
    Text bytes = digest(c, &nettle_md5, c->args[0].text);
    uint64_t half = 0;
    for (int i = c->tag; i < c->tag + 8; i++) half = half << 8 | (unsigned char)bytes.data[i];
    return give_int(c, half);
}

// Gives values that compare equal one form: a whole FLOAT is a NUMBER, and a TIMESTAMP_TZ is in UTC.
static void normalize(Type *type, Value *value) {
    Int128 whole;
    if (type->kind == TYPE_FLOAT && value->real == trunc(value->real) && decimal_from_double(value->real, 0, &whole)) {
        *type = type_of(TYPE_NUMBER);
        *value = value_int(whole);
    }
    for (; type->kind == TYPE_NUMBER && type->scale && value->n % 10 == 0; type->scale--) value->n /= 10;
    value->offset = 0;
}

static void add_normal_json(Arena *arena, Buffer *out, Text json) {
    JsonKind kind = json_kind(json);
    if (kind == JSON_OBJECT || kind == JSON_ARRAY) {
        size_t start = out->size;
        buffer_char(out, json.data[0]);
        for (JsonCursor at = json_open(json); json_next(&at); add_normal_json(arena, out, at.value)) {
            if (out->size > start + 1) buffer_char(out, ',');
            if (at.object) {
                buffer_add(out, at.key.data, at.key.size);
                buffer_char(out, ':');
            }
        }
        buffer_char(out, json.data[json.size - 1]);
        return;
    }
    Type type;
    Value value = json_to_value(arena, json, &type);
    if (type.kind != TYPE_FLOAT && type.kind != TYPE_TIMESTAMP_TZ) {
        buffer_add(out, json.data, json.size);
        return;
    }
    normalize(&type, &value);
    json_add_value(out, type, &value, NULL);
}

int64_t values_hash(const Call *c) {
    SCOPED_BUFFER(key);
    for (int i = 0; i < c->count; i++) {
        Type type = call_type(c, i);
        Value value = c->args[i];
        SCOPED_BUFFER(json);
        if (!value.null && type_is_json(type)) {
            add_normal_json(c->arena, &json, value.text);
            value.text = text_in(&json);
            type = type_of(TYPE_BINARY);
        }
        if (!value.null) normalize(&type, &value);
        if (type.kind == TYPE_NUMBER && !value.null) buffer_char(&key, (char)type.scale);
        value_key(&key, type, &value);
    }
    return (int64_t)XXH3_64bits(key.data, key.size);
}

static bool run_hash(Call *c) {
    return give_int(c, values_hash(c));
}

enum { HEX, BASE64, UTF8 };

static bool find_encoding(Call *c, Text name, int *encoding) {
    *encoding = MIN(word_index("HEX BASE64 UTF-8 UTF8", name), UTF8);
    return *encoding >= 0 ||
           CALL_FAIL(c, "the format of a binary value must be HEX, BASE64 or UTF-8, not '%s'", EXCERPT(name));
}

bool call_check_utf8(Call *c, Text text) {
    return utf8_valid_prefix(text) == text.size || CALL_FAIL(c, "the bytes are not valid UTF-8");
}

bool binary_encode(Call *c, Text format, Text bytes, Buffer *out) {
    int encoding;
    TRY(find_encoding(c, format, &encoding));
    if (encoding == HEX) hex_print(out, bytes, true);
    if (encoding == UTF8) buffer_add(out, bytes.data, bytes.size);
    if (encoding == BASE64) base64_print(out, bytes);
    return encoding != UTF8 || call_check_utf8(c, bytes);
}

bool binary_decode(Call *c, Text format, Text text, Text *out) {
    int encoding;
    TRY(find_encoding(c, format, &encoding));
    *out = text;
    if (encoding == UTF8) return true;
    if (encoding == HEX)
        return hex_parse(c->arena, text, out) || CALL_FAIL(c, "'%s' is not a hex-encoded value", EXCERPT(text));
    return base64_parse(c->arena, text, out) || CALL_FAIL(c, "'%s' is not a base64-encoded value", EXCERPT(text));
}

#define BASE64_SIGNS "+/=" // the characters for 62, 63 and padding, which an argument may replace

static bool change_alphabet(Call *c, int index, bool to_usual, Text *text) {
    Text given = call_text(c, index, "");
    char signs[] = BASE64_SIGNS, *out = arena_bytes(c->arena, text->data, text->size);
    memcpy(signs, given.data, MIN(given.size, 3));
    bool valid = given.size <= 3 && signs[0] != signs[1] && signs[0] != signs[2] && signs[1] != signs[2];
    for (int i = 0; i < 3; i++) valid &= signs[i] > ' ' && !is_letter(signs[i]) && !is_digit(signs[i]);
    if (!valid) return CALL_FAIL(c, "the alphabet '%s' is not up to three different signs", EXCERPT(given));
    const char *from = to_usual ? signs : BASE64_SIGNS, *to = to_usual ? BASE64_SIGNS : signs;
    for (size_t i = 0; given.size && i < text->size; i++) {
        const char *sign = memchr(from, out[i], 3);
        out[i] = (char)(sign ? to[sign - from] : to_usual && memchr(to, out[i], 3) ? '?' : out[i]);
    }
    text->data = out;
    return true;
}

static bool run_encode(Call *c) {
    SCOPED_BUFFER(out);
    if (c->tag == HEX) {
        hex_print(&out, c->args[0].text, call_int(c, 1, 1));
        return give_buffer(c, &out);
    }
    base64_print(&out, c->args[0].text);
    Text rest = text_in(&out);
    int64_t width = call_int(c, 1, 0);
    if (width < 0) return CALL_FAIL(c, "the length of a line cannot be negative");
    TRY(change_alphabet(c, 2, false, &rest));
    for (out.size = 0; width && rest.size > (size_t)width; rest = text_from(rest, (size_t)width)) {
        buffer_add(&out, rest.data, (size_t)width);
        buffer_char(&out, '\n');
    }
    buffer_add(&out, rest.data, rest.size);
    return give_buffer(c, &out);
}

static bool run_decode(Call *c) {
    Text bytes = c->args[0].text;
    bool ok = (c->count < 2 || change_alphabet(c, 1, true, &bytes)) &&
              binary_decode(c, text_of(c->tag == HEX ? "HEX" : "BASE64"), bytes, &bytes) &&
              (c->expr->type.kind == TYPE_BINARY || call_check_utf8(c, bytes));
    return ok && give_text(c, bytes);
}

static bool run_try_decode(Call *c) {
    return call_or_null(c, run_decode);
}

static bool give_uuid(Call *c, uint64_t high, uint64_t low, uint64_t version) {
    return give(c, value_string(uuid_text(c->arena, (high & ~UINT64_C(0xf000)) | version << 12,
                                          (low & UINT64_MAX >> 2) | UINT64_C(2) << 62)));
}

static bool run_random_uuid(Call *c) {
    return give_uuid(c, random_bits(), random_bits(), 4);
}

static bool run_named_uuid(Call *c) {
    SCOPED_BUFFER(input);
    Text space = c->args[0].text, bytes;
    for (size_t i = 0; i < space.size; i++)
        if (space.data[i] != '-') buffer_char(&input, space.data[i]);
    if (input.size != 32 || !hex_parse(c->arena, text_in(&input), &bytes))
        return CALL_FAIL(c, "'%s' is not a UUID", EXCERPT(space));
    buffer_set(&input, bytes);
    buffer_add(&input, c->args[1].text.data, c->args[1].text.size);
    bytes = digest(c, &nettle_sha1, text_in(&input));
    uint64_t halves[2] = {0, 0};
    for (int i = 0; i < 16; i++) halves[i / 8] = halves[i / 8] << 8 | (unsigned char)bytes.data[i];
    return give_uuid(c, halves[0], halves[1], 5);
}

#define DIGEST(names, binary, more, tag)                                                                               \
    {names, "s" more ">s", run_digest, 0, tag}, {names, "x" more ">s", run_digest, 0, tag},                            \
        {binary, "s" more ">x", run_digest, 0, tag}, {                                                                 \
        binary, "x" more ">x", run_digest, 0, tag                                                                      \
    }
#define DECODER(name, more, tag)                                                                                       \
    {name "_DECODE_STRING", "s" more ">s", run_decode, 0, tag},                                                        \
        {name "_DECODE_BINARY", "s" more ">x", run_decode, 0, tag},                                                    \
        {"TRY_" name "_DECODE_STRING", "s" more ">s", run_try_decode, 0, tag}, {                                       \
        "TRY_" name "_DECODE_BINARY", "s" more ">x", run_try_decode, 0, tag                                            \
    }

static const Function FUNCTIONS[] = {
    DIGEST("MD5,MD5_HEX", "MD5_BINARY", "", MD5),
    DIGEST("SHA1,SHA1_HEX", "SHA1_BINARY", "", SHA1),
    DIGEST("SHA2,SHA2_HEX", "SHA2_BINARY", "[i", SHA2),
    {"MD5_NUMBER_UPPER64", "s>i", run_md5_half},
    {"MD5_NUMBER_LOWER64", "s>i", run_md5_half, 0, LOWER_HALF},
    {"MD5_NUMBER_UPPER64", "x>i", run_md5_half},
    {"MD5_NUMBER_LOWER64", "x>i", run_md5_half, 0, LOWER_HALF},
    {"HASH", "?*>i", run_hash, TAKES_NULL},
    {"HEX_ENCODE", "s[i>s", run_encode, 0, HEX},
    {"HEX_ENCODE", "x[i>s", run_encode, 0, HEX},
    {"BASE64_ENCODE", "s[is>s", run_encode, 0, BASE64},
    {"BASE64_ENCODE", "x[is>s", run_encode, 0, BASE64},
    DECODER("HEX", "", HEX),
    DECODER("BASE64", "[s", BASE64),
    {"UUID_STRING", ">s", run_random_uuid, VOLATILE},
    {"UUID_STRING", "ss>s", run_named_uuid},
};

PORTABLE_FAMILY(HASH_FUNCTIONS, "Hashes and encodings", FUNCTIONS);
