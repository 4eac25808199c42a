// The head of a packed vector, which says where its parts are. docs/format.md describes the bytes.
#pragma once

#include "base/value/bit_packing.h"
#include "base/value/symbols.h"

// Stores keep these numbers.
typedef enum {
    PACKED_OFFSETS,    // whole numbers of 64 bits
    PACKED_REALS,      // their bits, or their decimal digits
    PACKED_VALUES,     // whole numbers of 128 bits, each with an offset from UTC
    PACKED_TEXTS,      // their sizes, and then all their bytes
    PACKED_DICTIONARY, // the distinct texts, and the number of one for each row
    PACKED_NOT,        // only in memory
} Packing;

enum { MOST_PACKED_ROWS = 1 << 24, MOST_ENTRIES = 4096, MOST_DIGITS = 18 };
enum { TEXTS_PER_START = 64, LONGEST_HEAD = 160 };

// The parts are in the order of their bytes, so that most of what a fetch needs is near the head.
typedef struct {
    Packing packing;
    int count;
    int digits; // of reals: each is its item over 10 to this power. With -1, the item is its bits.
    int texts;  // one for each row, or for each entry
    bool has_symbols;
    size_t symbols_start;
    BitPacked nulls;
    BitPacked starts, sizes;  // of every TEXTS_PER_START-th text, and of each, as they are stored
    BitPacked offsets, highs; // of values
    BitPacked items;          // of values, their low halves. A dictionary's NULL is one past its entries.
    size_t text_start, text_size;
    size_t size; // of it all
} PackedLayout;

void layout_write(Buffer *out, PackedLayout *layout);
// `head` is the first bytes of `available`. False if it is damaged, or if the vector would have more.
bool layout_read(Text head, size_t available, PackedLayout *out);

static inline bool layout_has_texts(const PackedLayout *layout) {
    return layout->packing == PACKED_TEXTS || layout->packing == PACKED_DICTIONARY;
}
static inline bool layout_has_nulls(const PackedLayout *layout) {
    return layout->nulls.width || layout->nulls.base;
}

// Each makes a vector, but for its NULLs, from what the parts have for some rows. The first takes over `items`.
Vector layout_reals(const PackedLayout *layout, int64_t *items, int count);
Vector layout_values(Arena *arena, const int64_t *lows, const int64_t *highs, const int64_t *offsets, int count);

double power_of_ten(int digits); // at most MOST_DIGITS
