// Rows are sorted by one key at a time, and each run of ties by the next. Where a key, or the next few bytes of it,
// can be put in a word that sorts as it does, the words are sorted by radix and no values are compared.
#include "base/value/order.h"

#include "base/cores.h"
#include "base/value/type_detail.h"

#include <endian.h>
#include <math.h>

enum {
    TEXT_PER_WORD = 7,
    MOST_TEXT_BY_WORDS = 8 * TEXT_PER_WORD,
    FEW_ITEMS = 48,
    RADIX_BITS = 11,
    PARALLEL_ROWS = 1 << 15
};

typedef struct {
    uint64_t word;
    int row;
} Item;

typedef struct {
    OrderKeys keys;
    const Vector *vectors;
    int *rows;
    Item *items, *spare; // by place in `rows`
    int threads;
} Sorting;

int order_compare(const OrderKey *key, const Value *a, const Value *b) {
    if (a->null || b->null) return a->null == b->null ? 0 : a->null == key->nulls_first ? -1 : 1;
    int order = value_compare(key->type, a, b);
    return key->descending ? ORDER_OF(0, order) : order;
}

int rows_compare(OrderKeys keys, const Vector *one, int one_row, const Vector *other, int other_row) {
    FOR_EACH (key, keys) {
        Value a = vector_get(&one[key->place], one_row), b = vector_get(&other[key->place], other_row);
        int order = order_compare(key, &a, &b);
        if (order) return order;
    }
    return 0;
}

// A text's word has seven of its bytes, and then how many are left, up to eight.
static uint64_t word_of(const Vector *vector, int row, size_t offset) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t word = 0;
    if (vector->form == FORM_INTS) return (uint64_t)vector->ints[row] ^ sign;
    if (vector->form == FORM_REALS) {
        double real = vector->reals[row] + 0.0; // -0 is 0
        memcpy(&word, &real, sizeof word);
        return isnan(real) ? UINT64_MAX : word & sign ? ~word : word | sign;
    }
    size_t left = vector->texts[row].size - offset;
    if (left >= sizeof word)
        memcpy(&word, vector->texts[row].data + offset, sizeof word);
    else if (left)
        memcpy(&word, vector->texts[row].data + offset, left);
    return (be64toh(word) & ~UINT64_C(0xff)) | MIN(left, TEXT_PER_WORD + 1);
}

static void sort_by_insertion(Item *items, int count) {
    for (int i = 1; i < count; i++) {
        Item item = items[i];
        int place = i;
        for (; place && items[place - 1].word > item.word; place--) items[place] = items[place - 1];
        items[place] = item;
    }
}

// Items that have been dealt out by the highest bits in which they differ.
typedef struct {
    int count;
    bool sorted; // each pile is
    int starts[(1 << RADIX_BITS) + 2];
} Piles;

static void deal_items(Item *items, Item *spare, int count, Piles *piles) {
    uint64_t low = items[0].word, high = low;
    for (int i = 1; i < count; i++) {
        low = MIN(low, items[i].word);
        high = MAX(high, items[i].word);
    }
    int bits = MIN(31 - __builtin_clz((unsigned)count), RADIX_BITS),
        shift = MAX(64 - __builtin_clzll((high - low) | 1) - bits, 0), *ends = piles->starts + 1;
    piles->count = (int)((high - low) >> shift) + 1;
    piles->sorted = !shift;
    memset(piles->starts, 0, sizeof(int) * ((size_t)piles->count + 2));
    for (int i = 0; i < count; i++) ends[((items[i].word - low) >> shift) + 1]++;
    for (int pile = 0; pile < piles->count; pile++) ends[pile + 1] += ends[pile];
    for (int i = 0; i < count; i++) spare[ends[(items[i].word - low) >> shift]++] = items[i];
    memcpy(items, spare, sizeof(Item) * (size_t)count);
}

// Its piles must not stay on the stack while the later keys are sorted, of which there may be a thousand.
__attribute__((noinline)) static void sort_items(Item *items, Item *spare, int count) {
    int in_order = 1;
    while (in_order < count && items[in_order - 1].word <= items[in_order].word) in_order++;
    if (in_order >= count) return;
    if (count <= FEW_ITEMS) return sort_by_insertion(items, count);
    Piles piles;
    deal_items(items, spare, count, &piles);
    for (const int *start = piles.starts; !piles.sorted && start < piles.starts + piles.count; start++)
        sort_items(items + *start, spare + *start, start[1] - *start);
}

static int compare_rows(const void *one, const void *other, void *context) {
    const Sorting *s = context;
    int a = *(const int *)one, b = *(const int *)other, order = rows_compare(s->keys, s->vectors, a, s->vectors, b);
    return order ? order : ORDER_OF(a, b);
}

static void sort_stretch(const Sorting *s, int first, int count, int key, size_t offset);

// Moves the NULLs to their end of the stretch, sorts them by the later keys, and leaves the stretch of the others.
static void set_nulls_apart(const Sorting *s, int *first, int *count, int key) {
    const OrderKey *by = &s->keys.items[key];
    const bool *nulls = s->vectors[by->place].nulls;
    int *rows = s->rows + *first, front = 0, back = 0;
    Item *aside = s->spare + *first;
    for (int i = 0; i < *count; i++)
        *(nulls[rows[i]] == by->nulls_first ? &rows[front++] : &aside[back++].row) = rows[i];
    for (int i = 0; i < back; i++) rows[front + i] = aside[i].row;
    sort_stretch(s, by->nulls_first ? *first : *first + front, by->nulls_first ? front : back, key + 1, 0);
    *first += by->nulls_first ? front : 0;
    *count = by->nulls_first ? back : front;
}

// Sorts a stretch whose items have been made, and then each run of ties in it.
static void sort_by_words(const Sorting *s, int first, int count, int key, size_t offset) {
    const OrderKey *by = &s->keys.items[key];
    Item *items = s->items + first;
    sort_items(items, s->spare + first, count);
    for (int i = 0; i < count; i++) s->rows[first + i] = items[i].row;
    for (int start = 0, end = 0; start < count; start = end) {
        while (end < count && items[end].word == items[start].word) end++;
        uint64_t word = by->descending ? ~items[start].word : items[start].word;
        bool goes_on = s->vectors[by->place].form == FORM_TEXTS && (word & 0xff) > TEXT_PER_WORD;
        if (end - start > 1)
            sort_stretch(s, first + start, end - start, key + !goes_on, goes_on ? offset + TEXT_PER_WORD : 0);
    }
}

typedef struct {
    Sorting sorting;
    int first, key;
    size_t offset;
    Piles piles;
} SharedStretch;

static void sort_pile(void *context, int pile) {
    const SharedStretch *s = context;
    const int *start = &s->piles.starts[pile];
    sort_by_words(&s->sorting, s->first + *start, start[1] - *start, s->key, s->offset);
}

// Equal words are in one pile, so the piles can be finished apart.
static void sort_in_parallel(const Sorting *s, int first, int count, int key, size_t offset) {
    SharedStretch *shared = memory_alloc(sizeof *shared);
    shared->sorting = *s;
    shared->first = first;
    shared->key = key;
    shared->offset = offset;
    deal_items(s->items + first, s->spare + first, count, &shared->piles);
    if (shared->piles.count > 1) shared->sorting.threads = 1;
    run_in_parallel(s->threads, shared->piles.count, sort_pile, shared);
    free(shared);
}

// The rows of the stretch tie on the earlier keys, and on the first `offset` bytes of this one.
static void sort_stretch(const Sorting *s, int first, int count, int key, size_t offset) {
    if (count < 2 || key == s->keys.count) return;
    const OrderKey *by = &s->keys.items[key];
    const Vector *vector = &s->vectors[by->place];
    if (vector->form == FORM_VALUES || type_is_json(by->type) || type_collation(by->type) ||
        offset >= MOST_TEXT_BY_WORDS) {
        Sorting rest = {{s->keys.items + key, s->keys.count - key}, s->vectors};
        return qsort_r(s->rows + first, (size_t)count, sizeof(int), compare_rows, &rest);
    }
    if (vector->nulls && !offset) set_nulls_apart(s, &first, &count, key);
    uint64_t flip = by->descending ? UINT64_MAX : 0;
    for (int i = first; i < first + count; i++)
        s->items[i] = (Item){word_of(vector, s->rows[i], offset) ^ flip, s->rows[i]};
    (s->threads > 1 && count >= PARALLEL_ROWS ? sort_in_parallel : sort_by_words)(s, first, count, key, offset);
}

int *rows_order(OrderKeys keys, const Vector *vectors, int count, int threads) {
    Item *items = memory_resize(NULL, 2 * sizeof(Item) * (size_t)count);
    Sorting s = {keys, vectors, memory_resize(NULL, sizeof(int) * (size_t)count), items, items + count, threads};
    for (int i = 0; i < count; i++) s.rows[i] = i;
    sort_stretch(&s, 0, count, 0, 0);
    free(items);
    return s.rows;
}
