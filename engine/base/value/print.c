// Values as text.
#include "base/decfloat.h"
#include "base/value/json.h"
#include "base/value/moment.h"
#include "base/value/type_detail.h"
#include "base/value/value.h"
#include <float.h>
#include <math.h>
#include <nettle/base64.h>
#include <stdio.h>

static inline __attribute__((always_inline)) void print_digits(Buffer *out, char before, int n, int width) {
    if (before) buffer_char(out, before);
    char *at = buffer_reserve(out, (size_t)width);
    for (unsigned i = width, rest = n; i--; rest /= 10) at[i] = (char)('0' + rest % 10);
    out->size += (size_t)width;
}

static void print_temporal(Buffer *out, Type type, const Value *value, const Zone *zone) {
    Civil civil = type.kind == TYPE_DATE ? civil_from_days((int64_t)value->n)
                                         : civil_from_time(value_local_time(type, value, zone));
    if (type.kind != TYPE_TIME) {
        print_digits(out, 0, civil.year, civil.year > 9999 ? 5 : 4);
        print_digits(out, '-', civil.month, 2);
        print_digits(out, '-', civil.day, 2);
    }
    if (type.kind == TYPE_DATE) return;
    print_digits(out, type.kind == TYPE_TIME ? 0 : ' ', civil.hour, 2);
    print_digits(out, ':', civil.minute, 2);
    print_digits(out, ':', civil.second, 2);
    if (civil.nanosecond || type.kind != TYPE_TIME) {
        print_digits(out, '.', civil.nanosecond, 9);
        out->size -= civil.nanosecond % 1000 ? 0 : civil.nanosecond % 1000000 ? 3 : 6;
    }
    if (!type_is_instant(type)) return;
    int minutes = value_offset(type, value, zone) / 60;
    buffer_char(out, ' ');
    print_digits(out, minutes < 0 ? '-' : '+', abs(minutes) / 60 * 100 + abs(minutes) % 60, 4);
}

// Each element has the fewest digits that read back as the same 32 bits.
static void print_vector(Buffer *out, Text json) {
    char before = '[';
    for (JsonCursor at = json_open(json); json_next(&at); before = ',') {
        double real = 0;
        char digits[32];
        double_parse(at.value, &real);
        for (int count = 1; snprintf(digits, sizeof digits, "%.*g", count, real) && strtof(digits, NULL) != real &&
                            count < FLT_DECIMAL_DIG;)
            count++;
        buffer_char(out, before);
        double_print(out, strtod(digits, NULL));
    }
    buffer_char(out, ']');
}

void value_print(Buffer *out, Type type, const Value *value, const Zone *zone) {
    switch (type.kind) {
    case TYPE_BOOLEAN: buffer_text(out, value->n ? "true" : "false"); break;
    case TYPE_NUMBER: decimal_print(out, value->n, type.scale); break;
    case TYPE_FLOAT: double_print(out, value->real); break;
    case TYPE_VARCHAR: buffer_add(out, value->text.data, value->text.size); break;
    case TYPE_BINARY: hex_print(out, value->text, true); break;
    case TYPE_DECFLOAT: decfloat_print(out, value->text); break;
    default:
        if (type_detail_kind(type) == DETAIL_VECTOR && type_element(type).type.kind == TYPE_FLOAT)
            print_vector(out, value->text);
        else if (type_is_json(type))
            json_print(out, value->text);
        else
            print_temporal(out, type, value, zone);
    }
}

void value_format(Buffer *out, const char *model, Type type, const Value *value, const Zone *zone) {
    if (type.kind != TYPE_BINARY)
        moment_format(out, text_of(model), type, value, zone);
    else if (same(model, "BASE64"))
        base64_print(out, value->text);
    else
        hex_print(out, value->text, true);
}

Text value_to_text(Arena *arena, Type type, const Value *value, const Zone *zone) {
    SCOPED_BUFFER(out);
    value_print(&out, type, value, zone);
    return text_copy(arena, text_in(&out));
}

void time_print(Buffer *out, int64_t time) {
    value_print(out, type_of(TYPE_TIMESTAMP_LTZ), &(Value){.n = time}, NULL);
}

const char *time_text(Arena *arena, int64_t time) {
    return value_to_text(arena, type_of(TYPE_TIMESTAMP_LTZ), &(Value){.n = time}, NULL).data;
}

void hex_print(Buffer *out, Text bytes, bool upper) {
    const char *digits = upper ? "0123456789ABCDEF" : "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        buffer_char(out, digits[(unsigned char)bytes.data[i] >> 4]);
        buffer_char(out, digits[bytes.data[i] & 15]);
    }
}

void base64_print(Buffer *out, Text bytes) {
    base64_encode_raw(buffer_reserve(out, BASE64_ENCODE_RAW_LENGTH(bytes.size)), bytes.size,
                      (const uint8_t *)bytes.data);
    out->size += BASE64_ENCODE_RAW_LENGTH(bytes.size);
}

bool base64_parse(Arena *arena, Text text, Text *out) {
    struct base64_decode_ctx decoder;
    uint8_t *bytes = arena_alloc(arena, BASE64_DECODE_LENGTH(text.size) + 1);
    size_t size;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &size, bytes, text.size, text.data) || !base64_decode_final(&decoder))
        return false;
    *out = (Text){(const char *)bytes, size};
    return true;
}

bool hex_parse(Arena *arena, Text text, Text *out) {
    if (text.size % 2) return false;
    char *bytes = arena_alloc(arena, text.size / 2 + 1);
    for (size_t i = 0; i < text.size; i += 2) {
        int high = hex_digit(text.data[i]), low = hex_digit(text.data[i + 1]);
        if (high < 0 || low < 0) return false;
        bytes[i / 2] = (char)(high << 4 | low);
    }
    *out = (Text){bytes, text.size / 2};
    return true;
}
