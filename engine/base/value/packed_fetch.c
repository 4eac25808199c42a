// Reads some rows of a packed vector, and only the bytes that they need. Each number is checked as it is used.
#include "base/value/packed.h"

typedef struct {
    Arena *arena;
    PackedSource *source;
    PackedLayout layout;
    const Symbols *symbols;
} Fetch;

static bool fetch_open(Fetch *f) {
    Text bytes;
    if (!f->source->read(f->source, 0, MIN(f->source->size, LONGEST_HEAD), &bytes) ||
        !layout_read(bytes, f->source->size, &f->layout))
        return false;
    if (!f->layout.has_symbols) return true;
    if (!f->source->read(f->source, f->layout.symbols_start, sizeof(Symbols), &bytes)) return false;
    f->symbols = (const Symbols *)bytes.data;
    return symbols_are_sound(f->symbols);
}

// Consecutive numbers of a list.
static bool fetch_numbers(Fetch *f, const BitPacked *list, int first, int count, int64_t *out) {
    static const char NO_CODES[BIT_PACKING_SLACK];
    size_t width = (size_t)list->width;
    size_t bit = (size_t)first * width;
    size_t size = (bit % 8 + (size_t)(count - 1) * width) / 8 + BIT_PACKING_SLACK;
    Text codes = {NO_CODES};
    if (width && !f->source->read(f->source, list->start + bit / 8, size, &codes)) return false;
    for (int i = 0; i < count; i++)
        out[i] = bit_packed_number(list, first + i, codes.data, bit % 8 + (size_t)i * width);
    return true;
}

// NULL after a failure.
static int64_t *fetch_list(Fetch *f, const BitPacked *list, Selection rows) {
    int64_t *numbers = RAW_ARRAY(f->arena, int64_t, rows.count);
    for (int i = 0; i < rows.count; i++)
        if (!fetch_numbers(f, list, selected_row(rows, i), 1, &numbers[i])) return NULL;
    return numbers;
}

static bool fetch_stored(Fetch *f, uint64_t start, uint64_t size, Text *out) {
    if (start > f->layout.text_size || size > f->layout.text_size - start) return false;
    *out = (Text){"", 0};
    return !size || f->source->read(f->source, f->layout.text_start + start, size, out);
}

// It starts after the texts that come before it in its block.
static bool fetch_text(Fetch *f, int number, Text *out) {
    int before = number % TEXTS_PER_START;
    int64_t block_start, sizes[TEXTS_PER_START];
    if (!fetch_numbers(f, &f->layout.starts, number / TEXTS_PER_START, 1, &block_start) ||
        !fetch_numbers(f, &f->layout.sizes, number - before, before + 1, sizes))
        return false;
    uint64_t start = (uint64_t)block_start;
    for (int i = 0; i < before; i++) start += (uint64_t)sizes[i];
    return fetch_stored(f, start, (uint64_t)sizes[before], out);
}

static bool fetch_texts(Fetch *f, Selection rows, Vector *out) {
    bool dictionary = f->layout.packing == PACKED_DICTIONARY;
    const int64_t *entries = dictionary ? fetch_list(f, &f->layout.items, rows) : NULL;
    if (dictionary && !entries) return false;
    *out = vector_new(f->arena, FORM_TEXTS, rows.count);
    for (int i = 0; i < rows.count; i++) {
        int64_t number = dictionary ? entries[i] : selected_row(rows, i);
        if (number < 0 || number > f->layout.texts) return false;
        out->texts[i] = (Text){"", 0};
        if (number < f->layout.texts && !fetch_text(f, (int)number, &out->texts[i])) return false;
    }
    if (f->symbols) symbols_expand(f->arena, f->symbols, out->texts, rows.count);
    return true;
}

static bool fetch_items(Fetch *f, Selection rows, Vector *out) {
    const PackedLayout *layout = &f->layout;
    if (layout_has_texts(layout)) return fetch_texts(f, rows, out);
    int64_t *items = fetch_list(f, &layout->items, rows);
    if (!items) return false;
    *out =
        layout->packing == PACKED_REALS ? layout_reals(layout, items, rows.count) : (Vector){FORM_INTS, .ints = items};
    if (layout->packing != PACKED_VALUES) return true;
    const int64_t *highs = fetch_list(f, &layout->highs, rows);
    const int64_t *offsets = fetch_list(f, &layout->offsets, rows);
    if (!highs || !offsets) return false;
    *out = layout_values(f->arena, items, highs, offsets, rows.count);
    return true;
}

bool packed_fetch(Arena *arena, PackedSource *source, Selection rows, Vector *out) {
    Fetch f = {arena, source};
    if (!fetch_open(&f)) return false;
    if (rows.count && selected_row(rows, rows.count - 1) >= f.layout.count) return false;
    if (!fetch_items(&f, rows, out)) return false;
    if (!layout_has_nulls(&f.layout)) return true;
    const int64_t *nulls = fetch_list(&f, &f.layout.nulls, rows);
    if (!nulls) return false;
    out->nulls = RAW_ARRAY(arena, bool, rows.count);
    for (int i = 0; i < rows.count; i++) out->nulls[i] = nulls[i];
    return true;
}

static bool fetch_place(Fetch *f, uint64_t place, uint64_t size, Text *out) {
    uint64_t start = place / LONGEST_SYMBOL;
    size_t skipped = place % LONGEST_SYMBOL;
    if (!f->symbols) return fetch_stored(f, start, size, out);
    if (start > f->layout.text_size || size > UINT32_MAX) return false;
    // At worst every byte but those of the first symbol is escaped.
    Text codes;
    if (!fetch_stored(f, start, MIN(2 * size, f->layout.text_size - start), &codes) ||
        !symbols_expand_front(f->arena, f->symbols, codes, skipped + size, out))
        return false;
    *out = text_from(*out, skipped);
    return true;
}

bool packed_fetch_places(Arena *arena, PackedSource *source, const int64_t *places, const int64_t *sizes, int count,
                         Text *out) {
    Fetch f = {arena, source};
    if (!fetch_open(&f)) return false;
    for (int i = 0; i < count; i++)
        if (!fetch_place(&f, (uint64_t)places[i], (uint64_t)sizes[i], &out[i])) return false;
    return true;
}
