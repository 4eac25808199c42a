// Every field of a table gets 8 bytes. The format is little-endian, so a reader finds a narrower one at their start.
#include "frontends/server/flatbuffer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are written as they are in memory");

enum { CELL = 8, LINK = 4 };

void flat_align(Buffer *out) {
    buffer_repeat(out, 0, -out->size % CELL);
}

static void add_short(Buffer *out, int n) {
    buffer_add(out, &(uint16_t){(uint16_t)n}, sizeof(uint16_t));
}

size_t flat_table(Buffer *out, const int64_t *fields, int count) {
    flat_align(out);
    size_t vtable = out->size;
    add_short(out, 4 + 2 * count);
    add_short(out, CELL * (1 + count));
    for (int i = 0; i < count; i++) add_short(out, fields[i] == FLAT_ABSENT ? 0 : CELL * (1 + i));
    flat_align(out);
    size_t table = out->size;
    buffer_add(out, &(int64_t){(int64_t)(table - vtable)}, CELL);
    buffer_add(out, fields, (size_t)count * CELL);
    return table;
}

size_t flat_field(size_t table, int id) {
    return table + (size_t)CELL * (1 + id);
}

// The length comes just before the first element, which is aligned.
static size_t start_vector(Buffer *out, size_t count) {
    flat_align(out);
    buffer_add(out, (uint32_t[]){0, (uint32_t)count}, CELL);
    return out->size - LINK;
}

size_t flat_links(Buffer *out, int count) {
    size_t vector = start_vector(out, (size_t)count);
    buffer_repeat(out, 0, (size_t)count * LINK);
    return vector;
}

size_t flat_element(size_t links, int index) {
    return links + (size_t)LINK * (1 + index);
}

size_t flat_structs(Buffer *out, Text bytes, size_t size_of_each) {
    size_t vector = start_vector(out, bytes.size / size_of_each);
    buffer_add(out, bytes.data, bytes.size);
    return vector;
}

size_t flat_string(Buffer *out, const char *text) {
    size_t vector = flat_structs(out, text_of(text), 1);
    buffer_char(out, 0);
    return vector;
}

void flat_link(Buffer *out, size_t from, size_t to) {
    assert(from < to);
    memcpy(out->data + from, &(uint32_t){(uint32_t)(to - from)}, LINK);
}
