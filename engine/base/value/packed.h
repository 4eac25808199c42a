// A vector as bytes, lightly compressed, from which any of its items can be read without the others. It is the form
// of a column in a segment, and in a scratch file. docs/format.md describes it. Any thread may call.
#pragma once

#include "base/value/packed_layout.h"

typedef struct {
    Packing packing;
    int count;
    Vector vector; // of a dictionary: its entries, and then a NULL. Of PACKED_NOT: its items.
    int entries;   // with that NULL
    const bool *nulls;
    const char *bytes;
    const uint32_t *starts; // of each text as it is stored, and then their end
    PackedLayout layout;
} Packed;

// `thorough` takes the time to make it small. The text must be under 4 GiB.
void vector_pack(Buffer *out, const Vector *vector, int count, bool thorough);

// Takes one packed vector from the front of `bytes`, which must outlast it. False if it is damaged.
bool packed_open(Arena *arena, Text *bytes, Packed *out);
static inline Packed packed_not(Vector vector, int count) {
    return (Packed){PACKED_NOT, count, .vector = vector};
}

// Whether its items suit a column of that form. Of INTS and VALUES, either suits both.
bool packed_has_form(const Packed *packed, VectorForm form);

// In both, the selection counts from the row `first`. Texts may be in this arena, or borrowed from the packed vector.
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

// The middle of a text can be fetched without the rest, by its place: LONGEST_SYMBOL times the number of the stored
// byte that it starts in, plus how far into that byte's symbol. A cursor finds the places in one text, from left to
// right.
typedef struct {
    const Packed *packed;
    size_t stored, plain; // the stored byte that it stands at, and where in the text its symbol starts
} PlaceCursor;
PlaceCursor place_cursor_open(const Packed *packed, int row);
int64_t place_cursor_seek(PlaceCursor *cursor, size_t offset); // of one of the text's bytes

bool packed_fetch_places(Arena *arena, PackedSource *source, const int64_t *places, const int64_t *sizes, int count,
                         Text *out);

bool vector_range(const Vector *vector, int count, int64_t *low, int64_t *high); // false unless it has some INTS
