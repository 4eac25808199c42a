// An index's entry is a row's key as key_encode() has it, cut short if it is long, and then the row's id.
#pragma once

#include "base/value/key.h"
#include "store/index_blocks.h"
#include "store/table.h"

enum { LONGEST_KEY = 96, ID_BYTES = 6 };

// Text is indexed as it is spelt, since the order of a collation may change with ICU's version.
static inline Type index_key_type(const Table *table, int column) {
    return type_plain(table->columns.items[column].type);
}

// Of a row that has the value of each of the columns at its place in `places`.
static inline Text index_key_of(Buffer *key, const Table *table, Indexes columns, const int *places, const Value *row) {
    key->size = 0;
    for (int i = 0; i < columns.count; i++)
        key_encode(key, index_key_type(table, columns.items[i]), &row[places ? places[i] : i]);
    key->size = MIN(key->size, LONGEST_KEY);
    return text_in(key);
}

static inline Text entry_add_id(Buffer *key, int64_t rid) {
    for (int i = ID_BYTES; i--;) buffer_char(key, (char)(rid >> 8 * i));
    return text_in(key);
}

static inline int64_t entry_id(Text entry) {
    int64_t rid = 0;
    for (size_t i = entry.size - ID_BYTES; i < entry.size; i++) rid = rid << 8 | (unsigned char)entry.data[i];
    return rid;
}

static inline IndexBlocks index_open(const Catalog *catalog, const Table *table, Indexes columns) {
    return index_blocks_open(catalog->db, table->id, column_list_text(catalog->arena, table, columns));
}
