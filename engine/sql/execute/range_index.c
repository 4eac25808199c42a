// Values are compared as the bytes of base/value/key.h.
#include "sql/execute/range_index.h"

#include "base/value/key.h"

#include <stdlib.h>

typedef struct {
    Text first, second;
    int row;
} Item;

struct RangeIndex {
    Arena *arena;
    JoinPairs bounds;
    const JoinPair *second; // or NULL
    Item *items;
    int count;
    int *highest; // a complete binary tree from 1, with `leaves` leaves: the item with the highest second, or -1
    int leaves;
};

RangeIndex *range_index_new(Arena *arena, JoinPairs bounds, int most_rows) {
    RangeIndex *index = NEW(arena, RangeIndex);
    *index = (RangeIndex){arena, bounds, .items = NEW_ARRAY(arena, Item, most_rows)};
    FOR_EACH (bound, bounds)
        if (!index->second && !expr_equal(bound->right, bounds.items[0].right)) index->second = bound;
    return index;
}

// It leaves `out` empty for a NULL, which is within no bound.
static bool encode(const Eval *eval, Expr *expr, bool descending, Buffer *out) {
    Value value;
    out->size = 0;
    if (expr_attempt(eval, expr, &value)) return false;
    if (!value.null) key_encode_sorted(out, expr->type, &value, descending, true);
    return true;
}

// An upper bound's values are turned round, so that what is wanted of the second is always to be high enough.
bool range_index_add(RangeIndex *index, const Eval *eval, int row, Buffer *scratch) {
    if (!encode(eval, index->bounds.items[0].right, false, scratch)) return false;
    if (!scratch->size) return true;
    Item item = {text_copy(index->arena, text_in(scratch)), .row = row};
    if (index->second) {
        if (!encode(eval, index->second->right, index->second->upper, scratch)) return false;
        if (!scratch->size) return true;
        item.second = text_copy(index->arena, text_in(scratch));
    }
    index->items[index->count++] = item;
    return true;
}

static int compare_items(const void *one, const void *other) {
    const Item *a = one, *b = other;
    int order = text_compare(a->first, b->first);
    return order ? order : a->row - b->row;
}

void range_index_finish(RangeIndex *index) {
    qsort(index->items, (size_t)index->count, sizeof(Item), compare_items);
    if (!index->second) return;
    for (index->leaves = 1; index->leaves < index->count;) index->leaves *= 2;
    int *highest = index->highest = NEW_ARRAY(index->arena, int, 2 * index->leaves);
    for (int i = 0; i < index->leaves; i++) highest[index->leaves + i] = i < index->count ? i : -1;
    for (size_t node = (size_t)index->leaves; --node;) {
        int left = highest[2 * node], right = highest[2 * node + 1];
        highest[node] =
            right >= 0 && text_compare(index->items[right].second, index->items[left].second) > 0 ? right : left;
    }
}

// The first item that is above the key, or with `or_equal` at it.
static int first_above(const RangeIndex *index, Text key, bool or_equal) {
    int low = 0;
    for (int high = index->count; low < high;) {
        int middle = low + (high - low) / 2;
        if (text_compare(index->items[middle].first, key) > -or_equal)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool range_search_start(RangeSearch *search, const RangeIndex *index, const Eval *eval) {
    Buffer *key = &search->wanted;
    search->index = index;
    search->next = 0;
    search->end = index->count;
    FOR_EACH (bound, index->bounds) {
        if (bound != index->bounds.items && !expr_equal(bound->right, index->bounds.items[0].right)) continue;
        if (!encode(eval, bound->left, false, key)) return false;
        int place = first_above(index, text_in(key), bound->upper == bound->strict);
        if (!key->size)
            search->end = 0;
        else if (bound->upper)
            search->end = MIN(search->end, place);
        else
            search->next = MAX(search->next, place);
    }
    if (index->second && !encode(eval, index->second->left, index->second->upper, key)) return false;
    if (!key->size) search->end = 0;
    return true;
}

// The first item from `next` on, beneath a node for the items from `low`, whose second is high enough; or `end`.
static int first_high_enough(const RangeSearch *search, int node, int low, int width) {
    const RangeIndex *index = search->index;
    if (low + width <= search->next || low >= search->end) return search->end;
    if (text_compare(index->items[index->highest[node]].second, text_in(&search->wanted)) < index->second->strict)
        return search->end;
    if (width == 1) return low;
    int found = first_high_enough(search, 2 * node, low, width / 2);
    return found < search->end ? found : first_high_enough(search, 2 * node + 1, low + width / 2, width / 2);
}

int range_search_next(RangeSearch *search) {
    const RangeIndex *index = search->index;
    if (index->second && search->next < search->end) search->next = first_high_enough(search, 1, 0, index->leaves);
    return search->next < search->end ? index->items[search->next++].row : -1;
}
