// A vector as bytes, lightly compressed, from which any of its items can be read without the others. It is the form
// of a column in a segment, and in a scratch file. Any thread may call.
#pragma once

#include "base/value/vector.h"

// Segments keep these bytes, so a change to them needs a new revision. They are in the machine's byte order.
enum { PACKED_REVISION = 2 * 1 + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) };

typedef enum {
    PACKED_OFFSETS,    // whole numbers, as their distances from the least, in as few bytes as the greatest needs
    PACKED_REALS,      // as they are
    PACKED_VALUES,     // likewise
    PACKED_TEXTS,      // where each starts, and then all their bytes
    PACKED_DICTIONARY, // a code for each row, and then the distinct texts
    PACKED_NOT,        // only in memory: `vector` has the items
} Packing;

typedef struct {
    Packing packing;
    int count, width; // of the codes
    int64_t base;
    const bool *nulls;
    const void *codes;
    const uint32_t *starts;
    const char *text;
    Vector vector; // of a dictionary: its entries, and then a NULL
    int entries;   // with that NULL
} Packed;

// Appends a multiple of 8 bytes. `thorough` takes the time to look for a dictionary. The text must be under 4 GiB.
void vector_pack(Buffer *out, const Vector *vector, int count, bool thorough);

// Takes one packed vector from the front of `bytes`, which must be aligned to 8 and outlast it. False if it is damaged.
bool packed_open(Arena *arena, Text *bytes, Packed *out);
static inline Packed packed_not(Vector vector, int count) {
    return (Packed){PACKED_NOT, count, .vector = vector};
}

// Whether its items suit a column of that form. Of INTS and VALUES, either suits both.
bool packed_has_form(const Packed *packed, VectorForm form);

// In both, the selection counts from the row `first`.
Vector packed_take(Arena *arena, const Packed *packed, int first, Selection selection);
// The rows of a dictionary whose entries are wanted.
Selection packed_select(Arena *arena, const Packed *packed, const bool *wanted, int first, Selection selection);

// Where a packed vector's bytes are, for reading only some of them.
typedef struct PackedSource {
    // Gives `size` bytes from `offset`, which last as long as the arena of the call and may be unaligned. False on
    // failure or out of bounds.
    bool (*read)(struct PackedSource *source, size_t offset, size_t size, Text *out);
    size_t size;
} PackedSource;

// The selected rows, which ascend. It reads few bytes for each. False if the vector is damaged or a read fails.
bool packed_fetch(Arena *arena, PackedSource *source, Selection rows, Vector *out);

bool vector_range(const Vector *vector, int count, int64_t *low, int64_t *high); // false unless it has some INTS
