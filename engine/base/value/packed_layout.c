// A head is a list of varints. Nothing in it is trusted.
#include "base/value/packed_layout.h"

#include "base/varint.h"

enum { MOST_LISTS = 4 };

typedef struct {
    BitPacked *items[MOST_LISTS];
    int count;
} Lists;

static Lists lists_of(PackedLayout *l) {
    switch (l->packing) {
    case PACKED_VALUES: return (Lists){{&l->nulls, &l->offsets, &l->highs, &l->items}, 4};
    case PACKED_TEXTS: return (Lists){{&l->nulls, &l->starts, &l->sizes}, 3};
    case PACKED_DICTIONARY: return (Lists){{&l->nulls, &l->starts, &l->sizes, &l->items}, 4};
    default: return (Lists){{&l->nulls, &l->items}, 2};
    }
}

void layout_write(Buffer *out, PackedLayout *layout) {
    varint_add(out, layout->packing);
    varint_add(out, (uint64_t)layout->count);
    if (layout->packing == PACKED_REALS) varint_add(out, (uint64_t)layout->digits + 1);
    if (layout->packing == PACKED_DICTIONARY) varint_add(out, (uint64_t)layout->texts);
    if (layout_has_texts(layout)) {
        varint_add(out, layout->has_symbols);
        varint_add(out, layout->text_size);
    }
    Lists lists = lists_of(layout);
    for (int i = 0; i < lists.count; i++) {
        const BitPacked *list = lists.items[i];
        varint_add(out, (uint64_t)list->width);
        varint_add(out, zigzag((int64_t)list->base));
        varint_add(out, zigzag((int64_t)list->step));
        varint_add(out, list->factor);
    }
}

typedef struct {
    Text rest;
    bool damaged;
} Head;

static uint64_t take_number(Head *head, uint64_t limit) {
    uint64_t n;
    if (varint_take(&head->rest, &n) && n <= limit) return n;
    head->damaged = true;
    return 0;
}

static void take_list(Head *head, int count, BitPacked *out) {
    out->count = count;
    out->width = (int)take_number(head, 64);
    out->base = (uint64_t)unzigzag(take_number(head, UINT64_MAX));
    out->step = (uint64_t)unzigzag(take_number(head, UINT64_MAX));
    out->factor = take_number(head, UINT64_MAX);
    head->damaged |= !bit_packing_allows((uint64_t)out->width);
}

// All of them are 0, or all are 1, or each has a bit.
static bool nulls_are_sound(const BitPacked *nulls) {
    return nulls->width <= 1 && nulls->base <= !nulls->width && !nulls->step && nulls->factor == 1;
}

bool layout_read(Text bytes, size_t available, PackedLayout *out) {
    Head head = {bytes};
    *out = (PackedLayout){(Packing)take_number(&head, PACKED_DICTIONARY)};
    out->texts = out->count = (int)take_number(&head, MOST_PACKED_ROWS);
    if (out->packing == PACKED_REALS) out->digits = (int)take_number(&head, MOST_DIGITS + 1) - 1;
    if (out->packing == PACKED_DICTIONARY) out->texts = (int)take_number(&head, MOST_ENTRIES);
    if (layout_has_texts(out)) {
        out->has_symbols = take_number(&head, true);
        out->text_size = take_number(&head, UINT32_MAX);
    }
    int starts = (out->texts + TEXTS_PER_START - 1) / TEXTS_PER_START;
    Lists lists = lists_of(out);
    for (int i = 0; i < lists.count; i++) {
        BitPacked *list = lists.items[i];
        take_list(&head, list == &out->starts ? starts : list == &out->sizes ? out->texts : out->count, list);
    }

    uint64_t at = out->symbols_start = bytes.size - head.rest.size;
    if (out->has_symbols) at += sizeof(Symbols);
    for (int i = 0; i < lists.count; i++) {
        lists.items[i]->start = at;
        at += bit_packed_size(lists.items[i]);
    }
    out->text_start = at;
    at += out->text_size;
    out->size = at += BIT_PACKING_SLACK;
    return !head.damaged && out->count && at <= available && nulls_are_sound(&out->nulls);
}

double power_of_ten(int digits) {
    static const double POWERS[MOST_DIGITS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                                   1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    return POWERS[digits];
}

// Adding a whole number under 2 to the 51st to these bits adds it to this real. That is a conversion which, unlike a
// cast, the compiler can do for several at once.
WIDE_LOOPS Vector layout_reals(const PackedLayout *layout, int64_t *items, int count) {
    const union {
        double real;
        uint64_t bits;
    } magic = {0x1.8p52};
    double scale = power_of_ten(MAX(layout->digits, 0));
    if (layout->digits >= 0)
        for (int i = 0; i < count; i++) {
            double real;
            memcpy(&real, &(uint64_t){magic.bits + (uint64_t)items[i]}, sizeof real);
            real = (real - magic.real) / scale;
            memcpy(&items[i], &real, sizeof real);
        }
    return (Vector){FORM_REALS, .items = items};
}

Vector layout_values(Arena *arena, const int64_t *lows, const int64_t *highs, const int64_t *offsets, int count) {
    Vector out = vector_new(arena, FORM_VALUES, count);
    for (int i = 0; i < count; i++) {
        out.values[i] = value_int((Int128)((Uint128)highs[i] << 64 | (uint64_t)lows[i]));
        out.values[i].offset = (int)offsets[i];
    }
    return out;
}
