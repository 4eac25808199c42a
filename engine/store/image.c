// Each value starts with its column's id and a tag, in one number.
#include "store/image.h"

#include <endian.h>

enum { TAG_NULL, TAG_SMALL, TAG_WIDE, TAG_REAL, TAG_TEXT, TAG_BITS = 3 };

static int tag_of(Type type, const Value *value) {
    if (value->null) return TAG_NULL;
    if (type_holds_text(type)) return TAG_TEXT;
    if (type.kind == TYPE_FLOAT) return TAG_REAL;
    return type.kind != TYPE_TIMESTAMP_TZ && fits_int64(value->n) ? TAG_SMALL : TAG_WIDE;
}

void image_add_value(Buffer *image, const Column *column, const Value *value) {
    int tag = tag_of(column->type, value);
    varint_add(image, (uint64_t)column->id << TAG_BITS | (uint64_t)tag);
    if (tag == TAG_SMALL) {
        varint_add(image, zigzag((int64_t)value->n));
    } else if (tag == TAG_WIDE) {
        varint_add(image, (uint64_t)value->n);
        varint_add(image, zigzag((int64_t)(value->n >> 64)));
        varint_add(image, zigzag(column->type.kind == TYPE_TIMESTAMP_TZ ? value->offset : 0));
    } else if (tag == TAG_REAL) {
        uint64_t bits;
        memcpy(&bits, &value->real, sizeof bits);
        buffer_add(image, &(uint64_t){htole64(bits)}, sizeof bits);
    } else if (tag == TAG_TEXT) {
        varint_add(image, value->text.size);
        buffer_add(image, value->text.data, value->text.size);
    }
}

Text image_encode(Buffer *image, Columns columns, const Value *row) {
    image->size = 0;
    for (int i = 0; i < columns.count; i++) image_add_value(image, &columns.items[i], &row[i]);
    return text_in(image);
}

static bool take_wide(Text *image, Value *out) {
    uint64_t low, high, offset;
    if (!varint_take(image, &low) || !varint_take(image, &high) || !varint_take(image, &offset)) return false;
    *out = value_int((Int128)((Uint128)unzigzag(high) << 64 | low));
    out->offset = (int)unzigzag(offset);
    return true;
}

static bool take_value(Text *image, int tag, Value *out) {
    uint64_t n;
    switch (tag) {
    case TAG_NULL: *out = NULL_VALUE; return true;
    case TAG_WIDE: return take_wide(image, out);
    case TAG_SMALL:
        if (!varint_take(image, &n)) return false;
        *out = value_int(unzigzag(n));
        return true;
    case TAG_REAL:
        if (image->size < sizeof n) return false;
        memcpy(&n, image->data, sizeof n);
        *out = value_int(0);
        memcpy(&out->real, &(uint64_t){le64toh(n)}, sizeof n);
        *image = text_from(*image, sizeof n);
        return true;
    case TAG_TEXT:
        if (!varint_take(image, &n) || n > image->size) return false;
        *out = value_text((Text){image->data, n});
        *image = text_from(*image, n);
        return true;
    default: return false;
    }
}

bool image_decode(Text image, Columns columns, Value *row) {
    int place = 0;
    while (image.size) {
        uint64_t head;
        Value value;
        if (!varint_take(&image, &head)) return false;
        int tag = (int)(head & ((1 << TAG_BITS) - 1));
        int64_t id = (int64_t)(head >> TAG_BITS);
        if (!take_value(&image, tag, &value)) return false;
        if (place == columns.count || columns.items[place].id > id) place = 0; // mostly they ascend
        while (place < columns.count && columns.items[place].id < id) place++;
        if (place == columns.count || columns.items[place].id != id) continue; // it has been dropped
        if (!value.null && (tag == TAG_TEXT) != type_holds_text(columns.items[place].type)) return false;
        row[place] = value;
    }
    return true;
}

Value column_missing_value(const Column *column) {
    Value value = NULL_VALUE;
    image_decode(column->missing, (Columns){(Column *)column, 1}, &value);
    return value;
}
