// Reads a packed vector whose bytes are all at hand. Opening checks what could lead a read astray, and nothing else.
#include "base/value/packed.h"

enum { BATCH = 512 }; // of numbers that are unpacked on the stack

static Selection batch_of(Selection selection, int from) {
    return (Selection){selection.rows ? selection.rows + from : NULL, MIN(selection.count - from, BATCH)};
}

// The numbers of the selection's batch from its row `from`. Gives how many.
static int take_batch(const Packed *packed, const BitPacked *list, int first, Selection selection, int from,
                      int64_t out[BATCH]) {
    Selection batch = batch_of(selection, from);
    bit_packed_take(list, packed->bytes, selection.rows ? first : first + from, batch, out);
    return batch.count;
}

// The product copies a byte eight times, the mask keeps another bit of each copy, and the sum carries that to the top.
static const bool *open_nulls(Arena *arena, const Packed *packed) {
    const BitPacked *list = &packed->layout.nulls;
    size_t words = ((size_t)packed->count + 7) / 8;
    uint64_t *nulls = RAW_ARRAY(arena, uint64_t, words);
    if (!list->width) return memset(nulls, true, (size_t)packed->count);
    const uint8_t *bits = (const uint8_t *)packed->bytes + list->start;
    for (size_t i = 0; i < words; i++)
        nulls[i] = htole64(((bits[i] * EACH_BYTE & 0x8040201008040201U) + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE);
    return (const bool *)nulls;
}

static const Symbols *symbols_of(const Packed *packed) {
    return (const Symbols *)(packed->bytes + packed->layout.symbols_start);
}

static bool open_texts(Arena *arena, Packed *packed) {
    const PackedLayout *layout = &packed->layout;
    uint32_t *starts = RAW_ARRAY(arena, uint32_t, layout->texts + 1);
    uint64_t total = starts[0] = 0;
    int64_t sizes[BATCH];
    for (int from = 0; from < layout->texts; from += BATCH) {
        int count = take_batch(packed, &layout->sizes, 0, first_rows(layout->texts), from, sizes);
        for (int i = 0; i < count; i++) {
            total += (uint32_t)sizes[i];
            starts[from + i + 1] = (uint32_t)total;
        }
    }
    packed->starts = starts;
    return total == layout->text_size && (!layout->has_symbols || symbols_are_sound(symbols_of(packed)));
}

static void take_texts(Arena *arena, const Packed *packed, int first, Selection selection, Text *restrict out) {
    const char *text = packed->bytes + packed->layout.text_start;
    const uint32_t *starts = packed->starts + first;
    for (int i = 0; i < selection.count; i++) {
        int row = selected_row(selection, i);
        out[i] = (Text){text + starts[row], starts[row + 1] - starts[row]};
    }
    if (packed->layout.has_symbols) symbols_expand(arena, symbols_of(packed), out, selection.count);
}

static void open_dictionary(Arena *arena, Packed *packed) {
    int used = packed->layout.texts;
    packed->entries = used + 1;
    packed->vector = vector_new(arena, FORM_TEXTS, packed->entries);
    take_texts(arena, packed, 0, first_rows(used), packed->vector.texts);
    vector_put(arena, &packed->vector, packed->entries, used, &NULL_VALUE);
}

bool packed_open(Arena *arena, Text *bytes, Packed *out) {
    PackedLayout layout;
    if (!layout_read(*bytes, bytes->size, &layout)) return false;
    *out = (Packed){layout.packing, layout.count, .bytes = bytes->data, .layout = layout};
    *bytes = text_from(*bytes, layout.size);
    if (layout_has_nulls(&layout)) out->nulls = open_nulls(arena, out);
    if (layout_has_texts(&layout) && !open_texts(arena, out)) return false;
    if (layout.packing == PACKED_DICTIONARY) open_dictionary(arena, out);
    return true;
}

bool packed_has_form(const Packed *packed, VectorForm form) {
    return form == FORM_TEXTS   ? ONE_OF(packed->packing, PACKED_TEXTS, PACKED_DICTIONARY)
           : form == FORM_REALS ? packed->packing == PACKED_REALS
                                : ONE_OF(packed->packing, PACKED_OFFSETS, PACKED_VALUES);
}

// A number that is out of range stands for the last entry, which is quicker than looking for one on opening.
static inline size_t entry_of(int64_t number, int entries) {
    return MIN((uint64_t)number, (uint64_t)entries - 1);
}

static void take_entries(const Packed *packed, int first, Selection selection, Text *restrict out) {
    const Text *texts = packed->vector.texts;
    int entries = packed->entries;
    int64_t numbers[BATCH];
    for (int from = 0; from < selection.count; from += BATCH) {
        int count = take_batch(packed, &packed->layout.items, first, selection, from, numbers);
        for (int i = 0; i < count; i++) out[from + i] = texts[entry_of(numbers[i], entries)];
    }
}

static int64_t *take_list(Arena *arena, const Packed *packed, const BitPacked *list, int first, Selection selection) {
    int64_t *numbers = RAW_ARRAY(arena, int64_t, selection.count);
    bit_packed_take(list, packed->bytes, first, selection, numbers);
    return numbers;
}

static Vector take_items(Arena *arena, const Packed *packed, int first, Selection selection) {
    const PackedLayout *layout = &packed->layout;
    if (layout_has_texts(layout)) {
        Vector out = vector_new(arena, FORM_TEXTS, selection.count);
        if (packed->packing == PACKED_DICTIONARY)
            take_entries(packed, first, selection, out.texts);
        else
            take_texts(arena, packed, first, selection, out.texts);
        return out;
    }
    int64_t *items = take_list(arena, packed, &layout->items, first, selection);
    if (packed->packing == PACKED_OFFSETS) return (Vector){FORM_INTS, .ints = items};
    if (packed->packing == PACKED_REALS) return layout_reals(layout, items, selection.count);
    return layout_values(arena, items, take_list(arena, packed, &layout->highs, first, selection),
                         take_list(arena, packed, &layout->offsets, first, selection), selection.count);
}

Vector packed_take(Arena *arena, const Packed *packed, int first, Selection selection) {
    if (packed->packing == PACKED_NOT) {
        Vector rest = vector_from(packed->vector, first);
        return vector_take(arena, &rest, selection);
    }
    Vector out = take_items(arena, packed, first, selection);
    if (!packed->nulls) return out;
    const bool *nulls = packed->nulls + first;
    out.nulls = RAW_ARRAY(arena, bool, selection.count);
    if (selection.rows)
        for (int i = 0; i < selection.count; i++) out.nulls[i] = nulls[selection.rows[i]];
    else
        memcpy(out.nulls, nulls, (size_t)selection.count);
    return out;
}

// Every row is written, and only a wanted one is counted, so no branch depends on the data.
Selection packed_select(Arena *arena, const Packed *packed, const bool *wanted, int first, Selection selection) {
    assert(packed->packing == PACKED_DICTIONARY);
    int *rows = RAW_ARRAY(arena, int, selection.count);
    int kept = 0, entries = packed->entries;
    int64_t numbers[BATCH];
    for (int from = 0; from < selection.count; from += BATCH) {
        int count = take_batch(packed, &packed->layout.items, first, selection, from, numbers);
        for (int i = 0; i < count; i++) {
            rows[kept] = selected_row(selection, from + i);
            kept += wanted[entry_of(numbers[i], entries)];
        }
    }
    return (Selection){rows, kept};
}

PlaceCursor place_cursor_open(const Packed *packed, int row) {
    assert(layout_has_texts(&packed->layout));
    if (packed->packing == PACKED_TEXTS) return (PlaceCursor){packed, packed->starts[row]};
    int64_t number;
    bit_packed_take(&packed->layout.items, packed->bytes, 0, (Selection){&row, 1}, &number);
    return (PlaceCursor){packed, packed->starts[entry_of(number, packed->entries)]};
}

int64_t place_cursor_seek(PlaceCursor *cursor, size_t offset) {
    const Packed *packed = cursor->packed;
    if (!packed->layout.has_symbols) return (int64_t)(cursor->stored + offset) * LONGEST_SYMBOL;
    const uint8_t *codes = (const uint8_t *)packed->bytes + packed->layout.text_start;
    const uint8_t *sizes = symbols_of(packed)->sizes;
    size_t stored = cursor->stored, plain = cursor->plain;
    assert(offset >= plain);
    for (;;) {
        bool escape = codes[stored] == SYMBOL_ESCAPE;
        size_t size = escape ? 1 : sizes[codes[stored]];
        if (plain + size > offset) break;
        plain += size;
        stored += 1 + escape;
    }
    *cursor = (PlaceCursor){packed, stored, plain};
    return (int64_t)(stored * LONGEST_SYMBOL + offset - plain);
}
