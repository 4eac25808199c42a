// Each key sets three bits of one word, so a test costs one cache miss at most.
#include "sql/plan/key_filter.h"
#include "base/bits.h"

#include <assert.h>
#include <xxhash.h>

enum { KEYS_PER_WORD = 4, TRIAL_ROWS = 1 << 16 };

bool key_filter_takes(Type type) {
    return !type_has_spellings(type);
}

KeyFilter *key_filter_new(Arena *arena, Exprs columns, int64_t key_count) {
    assert(columns.count <= MOST_FILTERED_KEYS);
    KeyFilter *filter = NEW(arena, KeyFilter);
    FOR_EACH (column, columns) filter->types[filter->count++] = (*column)->type;
    while ((int64_t)filter->mask * KEYS_PER_WORD < key_count) filter->mask = 2 * filter->mask + 1;
    filter->words = NEW_ARRAY(arena, uint64_t, filter->mask + 1);
    return filter;
}

static uint64_t hash_keys(const KeyFilter *filter, const Value *keys) {
    uint64_t hash = 0;
    for (int i = 0; i < filter->count; i++) {
        const Value *key = &keys[i];
        hash = bits_mix(hash + (key->null                           ? 0
                                : type_holds_text(filter->types[i]) ? XXH3_64bits(key->text.data, key->text.size)
                                                                    : (uint64_t)key->n));
    }
    return hash;
}

static uint64_t bits_of(uint64_t hash) {
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63) | UINT64_C(1) << (hash >> 46 & 63);
}

void key_filter_add(KeyFilter *filter, const Value *keys) {
    uint64_t hash = hash_keys(filter, keys);
    filter->words[hash & filter->mask] |= bits_of(hash);
}

bool key_filter_admits(KeyFilter *filter, const Value *keys) {
    uint64_t hash = hash_keys(filter, keys), bits = bits_of(hash);
    bool admitted = (filter->words[hash & filter->mask] & bits) == bits;
    filter->admitted += admitted;
    if (++filter->asked == TRIAL_ROWS) filter->given_up = filter->admitted > TRIAL_ROWS - TRIAL_ROWS / 8;
    return admitted;
}

static bool run_may_join(Call *c) {
    return give_int(c, key_filter_admits(c->expr->cache, c->args));
}

Expr *key_filter_test(Arena *arena, KeyFilter *filter, Exprs columns) {
    static const Function may_join = {"MAY JOIN", .run = run_may_join, .flags = TAKES_NULL, .native = NATIVE_MAY_JOIN};
    Expr *test = expr_of(arena, &may_join, type_of(TYPE_BOOLEAN), columns);
    test->cache = filter;
    return test;
}
