// Each lookup has its own buckets, and a bucket has its rows in the order in which they came. Where the lookup has
// bounds, a large bucket is sorted when it is first searched.
#include "sql/execute/join_table.h"

enum { SMALL_BUCKET = 16, FIRST_TRIES = 32 };

Evaluators join_key_evaluators(Operator *join, bool right) {
    Arena *arena = &join->executor->arena;
    Evaluators evaluators = {0};
    FOR_EACH (lookup, join->rel->lookups) {
        Exprs keys = {0};
        FOR_EACH (pair, lookup->keys) PUSH(arena, keys, right ? pair->right : pair->left);
        PUSH(arena, evaluators, evaluator_new(join, keys, join->rel->inputs.items[right]->live));
    }
    return evaluators;
}

KeyTable join_key_table(Evaluator *keys) {
    Arena *arena = &keys->op->executor->arena;
    Fields fields = {0};
    FOR_EACH (key, keys->exprs) PUSH(arena, fields, (Field){"", (*key)->type});
    return key_table_new(arena, fields);
}

// A row's later keys are not computed once one has failed, or is a NULL that matches nothing.
static bool compute_keys_by_row(Evaluator *evaluator, const JoinLookup *lookup, Chunk columns, JoinKeys *out) {
    Arena *arena = &evaluator->op->scratch;
    Exprs keys = evaluator->exprs;
    TRY(may_evaluate_rows(evaluator));
    bool *failed = NEW_ARRAY(arena, bool, columns.count);
    out->keys = chunk_new(arena, keys.count, columns.count);
    for (int i = 0; i < keys.count; i++)
        out->keys.vectors[i] = vector_new(arena, form_of(keys.items[i]->type), columns.count);
    for (int row = 0; row < columns.count; row++) {
        Eval eval = operator_eval(evaluator->op, evaluator->columns, columns, row);
        bool over = false;
        for (int i = 0; i < keys.count; i++) {
            Value value = NULL_VALUE;
            if (!over && expr_attempt(&eval, keys.items[i], &value)) {
                failed[row] = true;
                value = NULL_VALUE;
                out->failed = failed;
            }
            over |= failed[row] || (value.null && !lookup->keys.items[i].null_safe);
            value = value_copy(arena, keys.items[i]->type, value);
            vector_put(arena, &out->keys.vectors[i], columns.count, row, &value);
        }
    }
    return true;
}

static void drop_rows(Arena *arena, Selection *rows, const bool *dropped) {
    if (!dropped) return;
    int *kept = RAW_ARRAY(arena, int, rows->count), count = 0;
    for (int i = 0; i < rows->count; i++) {
        kept[count] = selected_row(*rows, i);
        count += !dropped[selected_row(*rows, i)];
    }
    *rows = (Selection){kept, count};
}

bool join_keys(Evaluator *evaluator, const JoinLookup *lookup, Chunk chunk, JoinKeys *out) {
    Arena *arena = &evaluator->op->scratch;
    *out = (JoinKeys){first_rows(chunk.count)};
    Chunk columns = evaluator_columns(evaluator, chunk, out->usable);
    TRY(evaluate_at_once(evaluator, columns, &out->keys) || compute_keys_by_row(evaluator, lookup, columns, out));
    drop_rows(arena, &out->usable, out->failed);
    for (int i = 0; i < lookup->keys.count; i++)
        if (!lookup->keys.items[i].null_safe) drop_rows(arena, &out->usable, out->keys.vectors[i].nulls);
    out->keys = chunk_take(arena, out->keys, out->usable);
    for (int i = 0; i < lookup->keys.count; i++)
        if (!lookup->keys.items[i].null_safe) out->keys.vectors[i].nulls = NULL;
    return true;
}

// From a number for each usable row to one for each of all `count`.
static int *buckets_by_row(Arena *arena, const JoinKeys *keys, const int *numbers, int count) {
    int *buckets = RAW_ARRAY(arena, int, count);
    if (!keys->usable.rows) return memcpy(buckets, numbers, sizeof(int) * (size_t)count);
    for (int row = 0; row < count; row++) buckets[row] = keys->failed && keys->failed[row] ? KEY_FAILED : NO_KEY;
    for (int i = 0; i < keys->usable.count; i++) buckets[keys->usable.rows[i]] = numbers[i];
    return buckets;
}

JoinTable *join_table_new(Operator *join, Outputs columns) {
    Arena *arena = &join->executor->arena;
    JoinTable *t = NEW(arena, JoinTable);
    *t = (JoinTable){join, columns, column_places(arena, columns, join->rel->inputs.items[1]->live),
                     chunk_buffer_new(arena, fields_of(arena, columns)), .keys = join_key_evaluators(join, true)};
    FOR_EACH (keys, t->keys) PUSH(arena, t->indexes, (JoinIndex){join_key_table(keys)});
    return t;
}

// With one lookup, rows that no search can come to are left out.
bool join_table_add(JoinTable *t, Chunk right) {
    const Rel *rel = t->join->rel;
    Arena *scratch = &t->join->scratch;
    Selection kept = first_rows(right.count);
    for (int i = 0; i < t->indexes.count; i++) {
        JoinIndex *index = &t->indexes.items[i];
        JoinKeys keys;
        TRY(join_keys(&t->keys.items[i], &rel->lookups.items[i], right, &keys));
        index->keys.threads = t->join->executor->threads;
        int before = key_count(&index->keys), *numbers = key_table_add(&index->keys, scratch, keys.keys);
        const int *buckets = buckets_by_row(scratch, &keys, numbers, right.count);
        t->any_failed |= keys.failed != NULL;
        if (t->indexes.count == 1 && !keys.failed)
            kept = rel->first_match && !rel->lookups.items[0].rest
                       ? rows_with_new_keys(scratch, buckets, right.count, before)
                       : keys.usable;
        int *to = (void *)buffer_reserve(&index->buckets, sizeof(int) * (size_t)kept.count);
        for (int k = 0; k < kept.count; k++) to[k] = buckets[selected_row(kept, k)];
        index->buckets.size += sizeof(int) * (size_t)kept.count;
    }
    chunk_buffer_append(&t->rows, chunk_pick(scratch, right, t->places, first_rows(right.count)).vectors, kept);
    t->count += kept.count;
    return true;
}

// A counting sort of the rows by their buckets.
static void fill_buckets(JoinTable *t, JoinIndex *index) {
    int failed = key_count(&index->keys), *buckets = (void *)index->buckets.data;
    int *starts = index->starts = NEW_ARRAY(&t->arena, int, failed + 3);
    index->members = RAW_ARRAY(&t->arena, int, t->count);
    for (int row = 0; row < t->count; row++) {
        if (buckets[row] == KEY_FAILED) buckets[row] = failed;
        if (buckets[row] != NO_KEY) starts[buckets[row] + 2]++;
    }
    for (int bucket = 0; bucket <= failed; bucket++) starts[bucket + 2] += starts[bucket + 1];
    for (int row = 0; row < t->count; row++)
        if (buckets[row] != NO_KEY) index->members[starts[buckets[row] + 1]++] = row;
}

// Each key's number is then that of its only row, and no buckets are needed.
static bool has_one_row_for_each_key(const JoinTable *t) {
    return join_table_is_plain(t) && t->count == key_count(&t->indexes.items->keys);
}

void join_table_finish(JoinTable *t) {
    for (int i = 0; i < t->indexes.count; i++) {
        JoinIndex *index = &t->indexes.items[i];
        if (!has_one_row_for_each_key(t)) fill_buckets(t, index);
        buffer_free(&index->buckets);
        if (!t->join->rel->lookups.items[i].bounds.count) continue;
        index->sorted = NEW_ARRAY(&t->arena, RangeIndex *, key_count(&index->keys));
        index->tried = NEW_ARRAY(&t->arena, bool, key_count(&index->keys));
    }
    if (t->join->rel->join != JOIN_LEFT) return;
    Value *nulls = NEW_ARRAY(&t->arena, Value, t->columns.count);
    for (int i = 0; i < t->columns.count; i++) nulls[i] = NULL_VALUE;
    chunk_buffer_add(&t->rows, nulls);
}

void join_table_clear(JoinTable *t) {
    FOR_EACH (index, t->indexes) {
        key_table_clear(&index->keys);
        buffer_free(&index->buckets);
        *index = (JoinIndex){index->keys};
    }
    chunk_buffer_free(&t->rows);
    arena_free(&t->arena);
    t->count = 0;
    t->any_failed = false;
}

size_t join_table_memory(const JoinTable *t) {
    size_t size = chunk_buffer_memory(&t->rows);
    FOR_EACH (index, t->indexes) size += key_table_memory(&index->keys) + 3 * sizeof(int) * (size_t)t->count;
    return size;
}

bool join_table_is_plain(const JoinTable *t) {
    return t->indexes.count == 1 && !t->any_failed && !t->join->rel->lookups.items[0].bounds.count;
}

bool join_search_start(JoinSearch *s, Chunk left) {
    const JoinTable *t = s->table;
    Arena *scratch = &s->join->scratch;
    arena_reset(&s->arena);
    s->buckets = NEW_ARRAY(&s->arena, int *, t->indexes.count);
    s->matched = NEW_ARRAY(&s->arena, bool, left.count);
    s->unkeyed = t->any_failed;
    for (int i = 0; i < t->indexes.count; i++) {
        JoinKeys keys;
        TRY(join_keys(&s->keys.items[i], &s->join->rel->lookups.items[i], left, &keys));
        s->buckets[i] =
            buckets_by_row(&s->arena, &keys, key_table_find(&t->indexes.items[i].keys, scratch, keys.keys), left.count);
        s->unkeyed |= keys.failed != NULL;
    }
    if (t->indexes.count > 1 && !s->seen) s->seen = memory_alloc(sizeof *s->seen * (size_t)t->count);
    s->left = left;
    s->row = s->given = 0;
    return true;
}

void join_search_clear(JoinSearch *s) {
    arena_free(&s->arena);
    buffer_free(&s->range.wanted);
    free(s->seen);
    s->seen = NULL;
}

// NULL if a bound cannot be computed for some row.
static RangeIndex *sort_bucket(JoinSearch *s, const JoinIndex *index) {
    JoinTable *t = s->table;
    SCOPED_BUFFER(key);
    RangeIndex *sorted = range_index_new(&t->arena, s->join->rel->lookups.items[s->lookup].bounds, s->end - s->next);
    for (const int *row = index->members + s->next; row < index->members + s->end; row++) {
        Eval eval = operator_eval(s->join, t->columns, t->rows.chunk, *row);
        TRY(range_index_add(sorted, &eval, *row, &key));
    }
    range_index_finish(sorted);
    return sorted;
}

static void enter_bucket(JoinSearch *s, int bucket) {
    const JoinIndex *index = &s->table->indexes.items[s->lookup];
    s->next = s->end = 0;
    if (bucket != NO_KEY && index->starts) {
        s->next = index->starts[bucket];
        s->end = index->starts[bucket + 1];
    }
    if (bucket != NO_KEY && !index->starts) {
        s->next = bucket;
        s->end = MIN(bucket + 1, s->table->count);
    }
}

static void seek_in(JoinSearch *s, int lookup) {
    const JoinIndex *index = &s->table->indexes.items[s->lookup = lookup];
    int bucket = s->buckets[lookup][s->row];
    if (bucket == KEY_FAILED) {
        s->phase = IN_ALL;
        s->next = 0;
        s->end = s->table->count;
        return;
    }
    s->phase = IN_BUCKET;
    enter_bucket(s, bucket);
    if (s->end - s->next <= SMALL_BUCKET || !index->sorted) return;
    if (!index->tried[bucket]) index->sorted[bucket] = sort_bucket(s, index);
    index->tried[bucket] = true;
    Eval eval = operator_eval(s->join, s->join->rel->inputs.items[0]->live, s->left, s->row);
    if (index->sorted[bucket] && range_search_start(&s->range, index->sorted[bucket], &eval)) s->phase = IN_RANGE;
}

// Each gives -1 at its end.
static int next_in_phase(JoinSearch *s) {
    const int *members = s->table->indexes.items[s->lookup].members;
    if (s->phase == IN_RANGE) return range_search_next(&s->range);
    return s->next == s->end ? -1 : s->phase == IN_ALL || !members ? s->next++ : members[s->next++];
}

static int next_candidate(JoinSearch *s) {
    for (;;) {
        int row = next_in_phase(s);
        if (row >= 0 && !s->seen) return row;
        if (row >= 0 && s->seen[row] != s->serial) {
            s->seen[row] = s->serial;
            return row;
        }
        if (row >= 0) continue;
        if (s->phase == IN_BUCKET || s->phase == IN_RANGE) {
            s->phase = IN_UNKEYED;
            enter_bucket(s, key_count(&s->table->indexes.items[s->lookup].keys));
        } else if (s->lookup + 1 < s->table->indexes.count) {
            seek_in(s, s->lookup + 1);
        } else {
            return -1;
        }
    }
}

static int take_candidates(JoinSearch *s, int *rights, int most) {
    if (!s->given) {
        s->serial++;
        seek_in(s, 0);
    }
    int count = 0;
    while (count < most && (rights[count] = next_candidate(s)) >= 0) count++;
    return count;
}

static inline int take_from_bucket(const JoinSearch *s, int *rights, int most) {
    const JoinIndex *index = s->table->indexes.items;
    int bucket = s->buckets[0][s->row];
    if (bucket == NO_KEY) return 0;
    int first = index->starts[bucket] + s->given, count = MIN(index->starts[bucket + 1] - first, most);
    for (int i = 0; i < count; i++) rights[i] = index->members[first + i];
    return count;
}

static int pair_with_only_rows(JoinSearch *s, int *lefts, int *rights) {
    const int *buckets = s->buckets[0];
    int count = 0;
    for (int row = 0; row < s->left.count; row++) {
        lefts[count] = row;
        rights[count] = buckets[row];
        count += buckets[row] >= 0;
    }
    s->row = s->left.count;
    return count;
}

// Where only a first match is wanted, a row's partners come a few at a time, and more as those fail.
static int pair_with_buckets(JoinSearch *s, int *lefts, int *rights) {
    bool first_match = s->join->rel->first_match, plain = !s->unkeyed && join_table_is_plain(s->table);
    int count = 0;
    for (; s->row < s->left.count; s->row++, s->given = 0) {
        if (first_match && s->matched[s->row]) continue;
        int most = MIN(CHUNK_ROWS - count, first_match ? MAX(s->given, FIRST_TRIES) : CHUNK_ROWS);
        int found = plain ? take_from_bucket(s, rights + count, most) : take_candidates(s, rights + count, most);
        for (int i = 0; i < found; i++) lefts[count++] = s->row;
        s->given += found;
        if (found == most) break;
    }
    return count;
}

void join_search_next(JoinSearch *s, Selection *lefts, Selection *rights) {
    bool single = !s->unkeyed && has_one_row_for_each_key(s->table);
    int room = single ? s->left.count : CHUNK_ROWS, *left_rows = RAW_ARRAY(&s->join->scratch, int, 2 * room),
        *right_rows = left_rows + room;
    int count = (single ? pair_with_only_rows : pair_with_buckets)(s, left_rows, right_rows);
    *lefts = (Selection){single && count == s->left.count ? NULL : left_rows, count};
    *rights = (Selection){right_rows, count};
}
