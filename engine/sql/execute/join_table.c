// Each lookup has a hash table of buckets, and a bucket is a chain of rows in the order in which they came. Where the
// lookup has bounds, a large bucket is sorted when it is first searched.
#include "sql/execute/join_table.h"

#include "sql/execute/range_index.h"
#include "value/key.h"

enum { SMALL_BUCKET = 16 };

// Rows are numbered from 1, and 0 ends a chain.
typedef struct {
    int first, last, count;
    bool tried; // to sort it
    RangeIndex *sorted;
} Bucket;

typedef struct {
    const JoinLookup *lookup;
    HashTable buckets;
    Bucket unkeyed; // the rows whose keys failed
    Buffer links;   // by row: the next in its chain
} Index;

typedef enum { IN_BUCKET, IN_RANGE, IN_UNKEYED, IN_ALL } Phase;

struct JoinTable {
    Operator *join;
    Layout layout;
    LIST(Index) indexes;
    int count;
    Buffer bytes, offsets;
    Buffer seen; // by row, if there are several lookups: the last search that found it
    Buffer key;
    Value *values;
    Arena sorted;

    // The search.
    int64_t search;
    Index *index;
    Phase phase;
    int next;
    RangeSearch range;
};

#define ITEM(buffer, type, row) (((type *)(void *)(buffer).data)[(row)-1])

JoinTable *join_table_new(Operator *join, Layout right) {
    Arena *arena = &join->executor->arena;
    JoinTable *t = NEW(arena, JoinTable);
    int most_keys = 0;
    *t = (JoinTable){join, right};
    FOR_EACH (lookup, join->rel->lookups) {
        PUSH(arena, t->indexes, (Index){lookup, {sizeof(Bucket)}});
        most_keys = MAX(most_keys, lookup->keys.count);
    }
    t->values = NEW_ARRAY(arena, Value, most_keys);
    return t;
}

void join_table_clear(JoinTable *t) {
    FOR_EACH (index, t->indexes) hash_clear(&index->buckets), buffer_free(&index->links), index->unkeyed = (Bucket){0};
    Buffer *buffers[] = {&t->bytes, &t->offsets, &t->seen, &t->key, &t->range.wanted};
    for (int i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    arena_free(&t->sorted);
    t->count = 0;
}

size_t join_table_memory(const JoinTable *t) {
    size_t size = t->bytes.size + t->offsets.size + t->seen.size;
    FOR_EACH (index, t->indexes) size += hash_memory(&index->buckets) + index->links.size;
    return size;
}

int join_table_count(const JoinTable *t) {
    return t->count;
}

KeyOutcome join_keys(Operator *join, JoinPairs keys, bool right, Value *values, Buffer *out) {
    Eval eval = operator_eval(join);
    out->size = 0;
    for (int i = 0; i < keys.count; i++) {
        Expr *key = right ? keys.items[i].right : keys.items[i].left;
        if (expr_attempt(&eval, key, &values[i])) return KEY_FAILED;
        if (values[i].null && !keys.items[i].null_safe) return KEY_NULL;
        key_encode(out, key->type, &values[i]);
    }
    return KEY_KNOWN;
}

static KeyOutcome enter(JoinTable *t, Index *index, Value *values, Bucket **bucket) {
    KeyOutcome outcome = join_keys(t->join, index->lookup->keys, true, values, &t->key);
    bool added = false;
    *bucket = outcome == KEY_FAILED ? &index->unkeyed : NULL;
    if (outcome == KEY_KNOWN) *bucket = (void *)hash_enter(&index->buckets, text_in(&t->key), &added)->record;
    return added ? KEY_NEW : outcome;
}

KeyOutcome join_table_add(JoinTable *t, Value *values) {
    KeyOutcome outcome = KEY_NULL;
    int row = t->count + 1;
    // The first lookup goes last, so that the text of its keys is still there afterwards.
    for (Index *index = t->indexes.items + t->indexes.count; index-- != t->indexes.items;) {
        Bucket *bucket;
        outcome = enter(t, index, index == t->indexes.items ? values : t->values, &bucket);
        bool never_reached = outcome == KEY_KNOWN && t->join->rel->first_match && !index->lookup->rest;
        if (t->indexes.count == 1 && (!bucket || never_reached)) return outcome;
        buffer_add(&index->links, &(int){0}, sizeof(int));
        if (!bucket) continue;
        *(bucket->count++ ? &ITEM(index->links, int, bucket->last) : &bucket->first) = row;
        bucket->last = row;
    }
    t->count = row;
    if (t->indexes.count > 1) buffer_add(&t->seen, &(int64_t){0}, sizeof(int64_t));
    buffer_add(&t->offsets, &t->bytes.size, sizeof t->bytes.size);
    row_encode(&t->bytes, t->layout.fields, layout_gather(&t->layout));
    return outcome;
}

static void load_row(JoinTable *t, int row) {
    row_decode(text_from(text_in(&t->bytes), ITEM(t->offsets, size_t, row)), t->layout.fields, t->layout.row);
    layout_scatter(&t->layout);
}

// NULL if a bound cannot be computed for some row.
static RangeIndex *sort_bucket(JoinTable *t, const Bucket *bucket) {
    RangeIndex *sorted = range_index_new(&t->sorted, t->index->lookup->bounds, bucket->count);
    for (int row = bucket->first; row; row = ITEM(t->index->links, int, row)) {
        load_row(t, row);
        Eval eval = operator_eval(t->join);
        TRY(range_index_add(sorted, &eval, row, &t->key));
    }
    return range_index_finish(sorted), sorted;
}

static void seek_in(JoinTable *t, Index *index) {
    t->index = index;
    KeyOutcome outcome = join_keys(t->join, index->lookup->keys, false, t->values, &t->key);
    HashEntry *entry = outcome == KEY_KNOWN ? hash_find(&index->buckets, text_in(&t->key)) : NULL;
    Bucket *bucket = entry ? (void *)entry->record : NULL;
    t->phase = outcome == KEY_FAILED ? IN_ALL : IN_BUCKET;
    t->next = bucket ? bucket->first : outcome == KEY_FAILED;
    if (!bucket || bucket->count <= SMALL_BUCKET || !index->lookup->bounds.count) return;
    if (!bucket->tried) bucket->sorted = sort_bucket(t, bucket);
    bucket->tried = true;
    Eval eval = operator_eval(t->join);
    if (bucket->sorted && range_search_start(&t->range, bucket->sorted, &eval)) t->phase = IN_RANGE;
}

void join_table_seek(JoinTable *t) {
    t->search++;
    seek_in(t, t->indexes.items);
}

static int next_in_phase(JoinTable *t) {
    if (t->phase == IN_RANGE) return range_search_next(&t->range);
    if (t->phase == IN_ALL) return t->next <= t->count ? t->next++ : 0;
    int row = t->next;
    if (row) t->next = ITEM(t->index->links, int, row);
    return row;
}

static int next_candidate(JoinTable *t) {
    for (int row;;) {
        if ((row = next_in_phase(t))) return row;
        if (t->phase == IN_BUCKET || t->phase == IN_RANGE)
            t->phase = IN_UNKEYED, t->next = t->index->unkeyed.first;
        else if (t->index + 1 < t->indexes.items + t->indexes.count)
            seek_in(t, t->index + 1);
        else
            return 0;
    }
}

Step join_table_next(JoinTable *t) {
    for (int row; (row = next_candidate(t));) {
        TRY(executor_tick(t->join->executor));
        if (t->seen.size && ITEM(t->seen, int64_t, row) == t->search) continue;
        if (t->seen.size) ITEM(t->seen, int64_t, row) = t->search;
        load_row(t, row);
        bool holds, keyed = t->phase == IN_BUCKET || t->phase == IN_RANGE;
        TRY(operator_test(t->join, keyed ? t->index->lookup->rest : t->join->rel->condition, &holds));
        if (holds) return STEP_ROW;
    }
    return STEP_END;
}
