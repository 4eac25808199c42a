// Chooses how to pack a vector, and writes it.
#include "base/value/packed.h"

#include <math.h>

typedef struct {
    Arena arena;
    const Vector *vector;
    int count;
    bool thorough;
    const bool *nulls; // NULL unless some row is
    PackedLayout layout;
    // What the layout's parts will hold. The text is `codes` if there are symbols, and else `texts`.
    const int64_t *starts, *sizes, *offsets, *highs, *items;
    const Text *texts;
    Text codes;
    Symbols *symbols;
} Packer;

bool vector_range(const Vector *vector, int count, int64_t *low, int64_t *high) {
    if (vector->form != FORM_INTS) return false;
    numbers_range(vector->ints, vector->nulls ? 0 : count, low, high);
    int64_t least = *low, greatest = *high;
    for (int i = 0; vector->nulls && i < count; i++)
        if (!vector->nulls[i]) {
            least = MIN(least, vector->ints[i]);
            greatest = MAX(greatest, vector->ints[i]);
        }
    *low = least;
    *high = greatest;
    return least <= greatest;
}

static void plan_nulls(Packer *p) {
    const bool *nulls = p->vector->nulls;
    p->nulls = nulls && memchr(nulls, true, (size_t)p->count) ? nulls : NULL;
    bool mixed = p->nulls && memchr(nulls, false, (size_t)p->count);
    p->layout.nulls = (BitPacked){p->count, mixed, .base = p->nulls && !mixed, .factor = 1};
}

// The product moves the low bit of each of eight bytes into the top byte.
static void write_nulls(Buffer *out, const bool *nulls, int count) {
    size_t size = ((size_t)count + 7) / 8;
    char *bits = buffer_reserve(out, size);
    bits[size - 1] = 0;
    for (int i = 0; i < count / 8; i++)
        bits[i] = (char)(word_at((const char *)nulls + 8 * i) * 0x0102040810204080U >> 56);
    for (int i = count / 8 * 8; i < count; i++) bits[i / 8] = (char)(bits[i / 8] | nulls[i] << i % 8);
    out->size += size;
}

// The item of a NULL becomes that of the first other row, so it neither widens the codes nor keeps stale bytes.
WIDE_LOOPS static const int64_t *without_nulls(Packer *p, const int64_t *numbers) {
    if (!p->nulls) return numbers;
    const bool *present = memchr(p->nulls, false, (size_t)p->count);
    int64_t filler = present ? numbers[present - p->nulls] : 0;
    int64_t *restrict filled = RAW_ARRAY(&p->arena, int64_t, p->count);
    const char *nulls = (const char *)p->nulls;
    for (int i = 0, count = p->count; i < count; i++) {
        int64_t number = numbers[i];
        filled[i] = nulls[i] ? filler : number;
    }
    return filled;
}

static void plan_items(Packer *p, const int64_t *items) {
    p->items = items;
    p->layout.items = bit_packing_plan(items, p->count, p->thorough);
}

// Whether the real comes back bit for bit from that many decimal digits. So -0 and NaN never do.
static inline bool to_decimal(int64_t bits, double scale, int64_t *out) {
    double real;
    memcpy(&real, &bits, sizeof real);
    if (!(fabs(real * scale) < 0x1p50)) return false;
    *out = (int64_t)(real * scale + copysign(0.5, real));
    double back = (double)*out / scale;
    memcpy(&bits, &back, sizeof bits);
    return back == real && (bits < 0) == !!signbit(real);
}

// Most reals began as decimals, such as prices, and those are far shorter. This is the idea of ALP (Afroozeh, Kuffó and
// Boncz, SIGMOD 2024), with no exceptions. Gives the fewest digits that do for all, or -1.
static int find_decimals(const int64_t *bits, int count, int64_t *out) {
    int stubborn = 0; // the row that failed last is tried first
    for (int digits = 0; digits <= MOST_DIGITS; digits++) {
        double scale = power_of_ten(digits);
        if (!to_decimal(bits[stubborn], scale, &out[stubborn])) continue;
        for (stubborn = 0; stubborn < count && to_decimal(bits[stubborn], scale, &out[stubborn]);) stubborn++;
        if (stubborn == count) return digits;
    }
    return -1;
}

static void plan_reals(Packer *p) {
    p->layout.packing = PACKED_REALS;
    p->layout.digits = -1;
    p->items = without_nulls(p, p->vector->items);
    p->layout.items = (BitPacked){p->count, 64, .factor = 1};
    if (!p->thorough) return;
    int64_t *decimals = RAW_ARRAY(&p->arena, int64_t, p->count);
    p->layout.digits = find_decimals(p->items, p->count, decimals);
    plan_items(p, p->layout.digits < 0 ? p->items : decimals);
}

static void plan_values(Packer *p) {
    int64_t *lows = RAW_ARRAY(&p->arena, int64_t, p->count);
    int64_t *highs = RAW_ARRAY(&p->arena, int64_t, p->count);
    int64_t *offsets = RAW_ARRAY(&p->arena, int64_t, p->count);
    for (int i = 0; i < p->count; i++) {
        const Value *value = &p->vector->values[i];
        lows[i] = (int64_t)value->n;
        highs[i] = (int64_t)(value->n >> 64);
        offsets[i] = value->offset;
    }
    p->layout.packing = PACKED_VALUES;
    p->offsets = without_nulls(p, offsets);
    p->layout.offsets = bit_packing_plan(p->offsets, p->count, p->thorough);
    p->highs = without_nulls(p, highs);
    p->layout.highs = bit_packing_plan(p->highs, p->count, p->thorough);
    plan_items(p, without_nulls(p, lows));
}

static void plan_stored_texts(Packer *p, const Text *texts, int count) {
    PackedLayout *layout = &p->layout;
    int64_t *sizes = RAW_ARRAY(&p->arena, int64_t, count);
    for (int i = 0; i < count; i++) sizes[i] = (int64_t)texts[i].size;
    if (p->thorough) {
        p->symbols = RAW_ARRAY(&p->arena, Symbols, 1);
        layout->has_symbols = symbols_compress(&p->arena, texts, count, sizes, p->symbols, &p->codes);
    }
    int blocks = (count + TEXTS_PER_START - 1) / TEXTS_PER_START;
    int64_t *starts = RAW_ARRAY(&p->arena, int64_t, blocks);
    int64_t total = 0;
    for (int block = 0; block < blocks; block++) {
        starts[block] = total;
        for (int i = block * TEXTS_PER_START; i < MIN((block + 1) * TEXTS_PER_START, count); i++) total += sizes[i];
    }
    assert(total <= UINT32_MAX);
    p->texts = texts;
    p->starts = starts;
    p->sizes = sizes;
    layout->texts = count;
    layout->text_size = (size_t)total;
    layout->starts = bit_packing_plan(starts, blocks, p->thorough);
    layout->sizes = bit_packing_plan(sizes, count, p->thorough);
}

// False if too many of the texts differ.
static bool plan_dictionary(Packer *p) {
    enum { SLOTS = 4 * MOST_ENTRIES, REPEATS = 4, BATCH = 256 };
    int most = MIN(p->count / REPEATS, MOST_ENTRIES);
    if (!most) return false;
    uint16_t *slots = NEW_ARRAY(&p->arena, uint16_t, SLOTS); // an entry's number, from 1
    int64_t *numbers = RAW_ARRAY(&p->arena, int64_t, p->count);
    Text *entries = RAW_ARRAY(&p->arena, Text, most);
    uint64_t hashes[BATCH];
    int used = 0;
    for (int i = 0; i < p->count; i++) {
        if (i % BATCH == 0) {
            Vector rest = vector_from(*p->vector, i);
            vector_hash(&rest, MIN(p->count - i, BATCH), memset(hashes, 0, sizeof hashes));
        }
        if (vector_is_null(p->vector, i)) continue;
        Text text = p->vector->texts[i];
        uint64_t at = hashes[i % BATCH] % SLOTS;
        while (slots[at] && !text_equal(entries[slots[at] - 1], text)) at = (at + 1) % SLOTS;
        if (!slots[at]) {
            if (used == most) return false;
            entries[used++] = text;
            slots[at] = (uint16_t)used;
        }
        numbers[i] = slots[at] - 1;
    }
    for (int i = 0; p->nulls && i < p->count; i++)
        if (p->nulls[i]) numbers[i] = used;
    p->layout.packing = PACKED_DICTIONARY;
    plan_items(p, numbers);
    plan_stored_texts(p, entries, used);
    return true;
}

static void plan_texts(Packer *p) {
    if (p->thorough && plan_dictionary(p)) return;
    Text *texts = p->nulls ? RAW_ARRAY(&p->arena, Text, p->count) : p->vector->texts;
    for (int i = 0; p->nulls && i < p->count; i++) texts[i] = p->nulls[i] ? (Text){"", 0} : p->vector->texts[i];
    p->layout.packing = PACKED_TEXTS;
    plan_stored_texts(p, texts, p->count);
}

static void write_texts(Buffer *out, const Text *texts, int count, size_t size) {
    char *at = buffer_reserve(out, size);
    for (int i = 0; i < count; i++)
        if (texts[i].size) at = mempcpy(at, texts[i].data, texts[i].size);
    out->size += size;
}

// A part that its packing does not have is empty.
static void write_parts(Buffer *out, Packer *p) {
    PackedLayout *layout = &p->layout;
    layout_write(out, layout);
    if (layout->has_symbols) buffer_add(out, p->symbols, sizeof *p->symbols);
    if (layout->nulls.width) write_nulls(out, p->nulls, p->count);
    bit_packing_write(out, &layout->starts, p->starts);
    bit_packing_write(out, &layout->sizes, p->sizes);
    bit_packing_write(out, &layout->offsets, p->offsets);
    bit_packing_write(out, &layout->highs, p->highs);
    bit_packing_write(out, &layout->items, p->items);
    if (layout->has_symbols)
        buffer_add(out, p->codes.data, p->codes.size);
    else
        write_texts(out, p->texts, layout->texts, layout->text_size);
    buffer_repeat(out, 0, BIT_PACKING_SLACK);
}

void vector_pack(Buffer *out, const Vector *vector, int count, bool thorough) {
    assert(count > 0 && count <= MOST_PACKED_ROWS);
    Packer p = {.vector = vector, .count = count, .thorough = thorough, .layout = {PACKED_OFFSETS, count}};
    plan_nulls(&p);
    switch (vector->form) {
    case FORM_INTS: plan_items(&p, without_nulls(&p, vector->ints)); break;
    case FORM_REALS: plan_reals(&p); break;
    case FORM_VALUES: plan_values(&p); break;
    case FORM_TEXTS: plan_texts(&p); break;
    }
    write_parts(out, &p);
    arena_free(&p.arena);
}
