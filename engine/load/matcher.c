#include "load/matcher.h"

#include "value/rows.h"

#include <inttypes.h>
#include <xxhash.h>

void matcher_start(Matcher *matcher, const Table *table, Indexes key, const char *omitted, const bool *computed) {
    Arena *arena = &matcher->arena;
    matcher->keyed = key.count > 0;
    FOR_EACH (column, key) matcher->keyed &= !omitted[*column];
    for (int i = 0; i < table->columns.count; i++)
        if (!omitted[i] || !computed[i]) PUSH(arena, matcher->row_columns, i);
    matcher->key_columns = matcher->keyed ? key : matcher->row_columns;
    FOR_EACH (column, matcher->row_columns)
        PUSH(arena, matcher->row_fields, (Field){"", table->columns.items[*column].type});
    FOR_EACH (column, matcher->key_columns)
        PUSH(arena, matcher->key_fields,
             (Field){table->columns.items[*column].name, table->columns.items[*column].type});
    matcher->values = NEW_ARRAY(arena, Value, table->columns.count);
}

void matcher_free(Matcher *matcher) {
    buffer_free(&matcher->bytes);
    buffer_free(&matcher->entries);
    buffer_free(&matcher->entry_of_row);
    buffer_free(&matcher->states);
    arena_free(&matcher->arena);
    free(matcher->slots);
    *matcher = (Matcher){0};
}

static MatchEntry *entry_at(const Matcher *matcher, size_t index) {
    return (MatchEntry *)(void *)matcher->entries.data + index;
}

static void hash_columns(Matcher *matcher, const Value *row, Indexes columns, Fields fields, uint64_t out[2]) {
    for (int i = 0; i < columns.count; i++) matcher->values[i] = row[columns.items[i]];
    matcher->bytes.size = 0;
    row_encode(&matcher->bytes, fields, matcher->values);
    XXH128_hash_t hash = XXH3_128bits(matcher->bytes.data, matcher->bytes.size);
    out[0] = hash.low64;
    out[1] = hash.high64;
}

// A slot holds an entry's index plus one.
static uint32_t *find_slot(const Matcher *matcher, const uint64_t key[2]) {
    for (size_t at = key[0];; at++) {
        uint32_t *slot = &matcher->slots[at & (matcher->slot_count - 1)];
        if (!*slot || memcmp(entry_at(matcher, *slot - 1)->key, key, 2 * sizeof *key) == 0) return slot;
    }
}

static void grow(Matcher *matcher) {
    free(matcher->slots);
    matcher->slot_count = MAX(matcher->slot_count * 4, 64);
    matcher->slots = memory_alloc(matcher->slot_count * sizeof *matcher->slots);
    for (size_t i = 0, mask = matcher->slot_count - 1; i < matcher->count; i++) {
        size_t at = entry_at(matcher, i)->key[0] & mask;
        __builtin_prefetch(&matcher->slots[entry_at(matcher, MIN(i + 16, matcher->count - 1))->key[0] & mask]);
        while (matcher->slots[at]) at = (at + 1) & mask;
        matcher->slots[at] = (uint32_t)i + 1;
    }
}

static bool repeated_key(const Matcher *matcher, const Value *row, int64_t first, int64_t line, Error *error) {
    SCOPED_BUFFER(key);
    for (int i = 0; i < matcher->key_columns.count; i++) {
        const Value *value = &row[matcher->key_columns.items[i]];
        buffer_printf(&key, "%s%s = %s", i ? ", " : "", matcher->key_fields.items[i].name, value->null ? "NULL" : "");
        if (!value->null) value_print(&key, matcher->key_fields.items[i].type, value, NULL);
    }
    return FAIL(error, EINVAL, "duplicate key (%s): it is on line %" PRId64 " and on line %" PRId64,
                EXCERPT(text_in(&key)), first, line);
}

bool matcher_add(Matcher *matcher, const Value *row, int64_t line, Error *error) {
    if (matcher->count * 2 >= matcher->slot_count) grow(matcher);
    MatchEntry entry = {.number = matcher->keyed ? line : 0};
    hash_columns(matcher, row, matcher->key_columns, matcher->key_fields, entry.key);
    __builtin_prefetch(&matcher->slots[entry.key[0] & (matcher->slot_count - 1)]);
    if (matcher->keyed) hash_columns(matcher, row, matcher->row_columns, matcher->row_fields, entry.row);
    uint32_t *slot = find_slot(matcher, entry.key);
    if (*slot && matcher->keyed) return repeated_key(matcher, row, entry_at(matcher, *slot - 1)->number, line, error);
    if (!*slot) {
        buffer_add(&matcher->entries, &entry, sizeof entry);
        buffer_char(&matcher->states, MATCH_INSERT);
        *slot = (uint32_t)++matcher->count;
    }
    if (!matcher->keyed) entry_at(matcher, *slot - 1)->number++;
    buffer_add(&matcher->entry_of_row, slot, sizeof *slot);
    return true;
}

bool matcher_pair(Matcher *matcher, const Value *row, int64_t rid) {
    uint64_t hash[2];
    TRY(matcher->count);
    hash_columns(matcher, row, matcher->key_columns, matcher->key_fields, hash);
    // Snapshots mostly keep their order, so the entry after the last one found is tried before the table of slots.
    size_t index = matcher->next;
    if (index >= matcher->count || memcmp(entry_at(matcher, index)->key, hash, sizeof hash) != 0) {
        TRY(index = *find_slot(matcher, hash));
        index--;
    }
    matcher->next = index + 1;
    MatchEntry *entry = entry_at(matcher, index);
    if (!matcher->keyed) return entry->number > 0 && entry->number--;
    TRY(matcher->states.data[index] == MATCH_INSERT);
    hash_columns(matcher, row, matcher->row_columns, matcher->row_fields, hash);
    matcher->states.data[index] = memcmp(entry->row, hash, sizeof hash) == 0 ? MATCH_SAME : MATCH_UPDATE;
    entry->number = rid;
    return true;
}

MatchState matcher_verdict(Matcher *matcher, int64_t index, int64_t *rid) {
    uint32_t slot;
    memcpy(&slot, matcher->entry_of_row.data + (size_t)index * sizeof slot, sizeof slot);
    MatchEntry *entry = entry_at(matcher, slot - 1);
    *rid = entry->number;
    if (matcher->keyed) return (MatchState)matcher->states.data[slot - 1];
    return entry->number-- > 0 ? MATCH_INSERT : MATCH_SAME;
}
