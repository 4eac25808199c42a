// Matches a file's rows with a table's, by sorting the hashes of both.
#include "ingest/load/matcher.h"

#include "base/value/json.h"
#include "base/value/key.h"

#include <inttypes.h>
#include <xxhash.h>

// The words of a record. NUMBER is a place in the file or a row id. With no key, KEY is the whole row's hash, and the
// record ends after NUMBER.
enum { KEY, NUMBER = 2, ROW, LINE = ROW + 2, WORDS };

enum { FIRST_KEYS = 1 << 14, RECORDS_BETWEEN_CHECKS = 1 << 16 };

static Hashed hashed_of(Arena *arena, const Table *table, Indexes columns) {
    Hashed hashed = {columns};
    FOR_EACH (index, columns)
        PUSH(arena, hashed.fields, (Field){table->columns.items[*index].name, table->columns.items[*index].type});
    return hashed;
}

void matcher_start(Matcher *matcher, const Table *table, Indexes key, const char *omitted, const bool *computed,
                   const char *scratch_directory) {
    Arena *arena = &matcher->arena;
    Indexes compared = {0};
    matcher->keyed = key.count > 0;
    FOR_EACH (column, key) matcher->keyed &= !omitted[*column];
    for (int i = 0; i < table->columns.count; i++)
        if (!omitted[i] || !computed[i]) PUSH(arena, compared, i);
    matcher->row = hashed_of(arena, table, compared);
    matcher->key = matcher->keyed ? hashed_of(arena, table, key) : matcher->row;
    matcher->given.values = NEW_ARRAY(arena, Value, table->columns.count + 1);
    matcher->stored.values = NEW_ARRAY(arena, Value, table->columns.count);
    matcher->first_lines.arena = arena;
    matcher->given.sorter = sorter_new(scratch_directory, matcher->keyed ? WORDS : ROW);
    matcher->stored.sorter = sorter_new(scratch_directory, matcher->keyed ? LINE : ROW);
    matcher->wanted = sorter_new(scratch_directory, 2);
    matcher->gone = sorter_new(scratch_directory, 1);
}

void matcher_free(Matcher *matcher) {
    Sorter *sorters[] = {&matcher->given.sorter, &matcher->stored.sorter, &matcher->wanted, &matcher->gone};
    for (int i = 0; i < COUNT_OF(sorters); i++) sorter_free(sorters[i]);
    map_free(&matcher->first_lines);
    buffer_free(&matcher->given.bytes);
    buffer_free(&matcher->stored.bytes);
    arena_free(&matcher->arena);
    *matcher = (Matcher){0};
}

bool matcher_resume(Matcher *matcher, int64_t count, Error *error) {
    if (!count) {
        matcher_free(matcher);
        return true;
    }
    CLEANUP(sorter_free) Sorter old = matcher->given.sorter;
    matcher->given.sorter = sorter_new(old.spool.directory, old.width);
    sorter_free(&matcher->wanted);
    sorter_free(&matcher->gone);
    map_free(&matcher->first_lines);
    matcher->resumed = true;
    TRY(sorter_rewind(&old, error));
    while (old.head)
        TRY((old.head[NUMBER] >= (uint64_t)count || sorter_add(&matcher->given.sorter, old.head, error)) &&
            sorter_advance(&old, error));
    return true;
}

Value value_as_in_file(Arena *arena, Type type, Value value) {
    bool typed = !value.null && type_is_json(type) && memchr(value.text.data, JSON_TYPED_MARK, value.text.size);
    return typed ? value_text(value_to_text(arena, type_plain(type), &value, NULL)) : value;
}

// A key matches one that is equal, and a row one that is identical.
static void hash_columns(MatchSide *side, const Hashed *hashed, bool is_key, const Value *row, uint64_t out[2]) {
    SCOPED_ARENA(arena);
    for (int i = 0; i < hashed->columns.count; i++)
        side->values[i] = value_as_in_file(&arena, hashed->fields.items[i].type, row[hashed->columns.items[i]]);
    side->bytes.size = 0;
    if (is_key)
        for (int i = 0; i < hashed->fields.count; i++)
            key_encode(&side->bytes, hashed->fields.items[i].type, &side->values[i]);
    else
        row_encode(&side->bytes, hashed->fields, side->values);
    XXH128_hash_t hash = XXH3_128bits(side->bytes.data, side->bytes.size);
    out[0] = hash.low64;
    out[1] = hash.high64;
}

static void describe(const Matcher *matcher, MatchSide *side, const Value *row, int64_t number,
                     uint64_t record[WORDS]) {
    hash_columns(side, &matcher->key, matcher->keyed, row, record + KEY);
    if (matcher->keyed) hash_columns(side, &matcher->row, false, row, record + ROW);
    record[NUMBER] = (uint64_t)number;
}

static bool repeated_key(const Matcher *matcher, const Value *row, uint64_t first, uint64_t line, Error *error) {
    SCOPED_BUFFER(key);
    for (int i = 0; i < matcher->key.columns.count; i++) {
        const Value *value = &row[matcher->key.columns.items[i]];
        const Field *field = &matcher->key.fields.items[i];
        buffer_printf(&key, "%s%s = %s", i ? ", " : "", field->name, value->null ? "NULL" : "");
        if (!value->null) value_print(&key, field->type, value, NULL);
    }
    return FAIL_AT(error, EINVAL, ((Position){(int64_t)line, 0}),
                   "duplicate key (%s): it is on line %" PRIu64 " and on line %" PRIu64, EXCERPT(text_in(&key)), first,
                   line);
}

bool matcher_add(Matcher *matcher, const Value *row, int64_t place, int64_t line, Error *error) {
    uint64_t record[WORDS] = {[LINE] = (uint64_t)line};
    describe(matcher, &matcher->given, row, place, record);
    if (matcher->keyed && place < FIRST_KEYS && !matcher->resumed) {
        uint64_t **first = (uint64_t **)map_slot(&matcher->first_lines, (Text){(char *)record, 2 * sizeof *record});
        if (*first) return repeated_key(matcher, row, **first, record[LINE], error);
        *(*first = NEW(&matcher->arena, uint64_t)) = record[LINE];
    }
    return sorter_add(&matcher->given.sorter, record, error);
}

bool matcher_check(Matcher *matcher, const Rows *rows, Waiter *waiter, Error *error) {
    if (!matcher->keyed || (rows->count <= FIRST_KEYS && !matcher->resumed)) return true;
    Sorter *given = &matcher->given.sorter;
    Value *row = matcher->given.values;
    uint64_t last[WORDS] = {0}, place = UINT64_MAX, lines[2] = {0}; // of the repeat that comes first in the file
    TRY(sorter_rewind(given, error));
    for (int64_t done = 0; given->head; done++) {
        if (done && given->head[NUMBER] < place && !words_compare(last, given->head, NUMBER)) {
            place = given->head[NUMBER];
            lines[0] = last[LINE];
            lines[1] = given->head[LINE];
        }
        memcpy(last, given->head, sizeof last);
        TRY(sorter_advance(given, error) && (done % RECORDS_BETWEEN_CHECKS || waiter_check(waiter, error)));
    }
    if (place == UINT64_MAX) return true;
    SCOPED_CURSOR(cursor, rows);
    for (uint64_t i = 0; i <= place; i++) TRY(row_cursor_next(&cursor, row, error) == STEP_ROW);
    return repeated_key(matcher, row, lines[0], lines[1], error);
}

bool matcher_offer(Matcher *matcher, const Value *row, int64_t rid, Error *error) {
    uint64_t record[WORDS];
    describe(matcher, &matcher->stored, row, rid, record);
    return sorter_add(&matcher->stored.sorter, record, error);
}

bool matcher_merge(Matcher *matcher, Waiter *waiter, Error *error) {
    Sorter *given = &matcher->given.sorter, *stored = &matcher->stored.sorter;
    TRY(sorter_rewind(given, error) && sorter_rewind(stored, error));
    for (int64_t done = 0; given->head || stored->head; done++) {
        const uint64_t *new = given->head, *old = stored->head;
        int order = !old ? -1 : !new ? 1 : words_compare(new, old, NUMBER);
        if (order > 0)
            TRY(sorter_add(&matcher->gone, old + NUMBER, error));
        else if (order < 0 || (matcher->keyed && words_compare(new + ROW, old + ROW, 2)))
            TRY(sorter_add(&matcher->wanted, (uint64_t[]){new[NUMBER], order ? 0 : old[NUMBER]}, error));
        TRY((order > 0 || sorter_advance(given, error)) && (order < 0 || sorter_advance(stored, error)));
        TRY(done % RECORDS_BETWEEN_CHECKS || waiter_check(waiter, error));
    }
    sorter_free(stored);
    return sorter_rewind(&matcher->wanted, error) && sorter_rewind(&matcher->gone, error);
}

bool matcher_join(Matcher *matcher, Waiter *waiter, Error *error) {
    assert(matcher->keyed);
    Sorter *given = &matcher->given.sorter, *stored = &matcher->stored.sorter;
    TRY(sorter_rewind(given, error) && sorter_rewind(stored, error));
    for (int64_t done = 0; given->head && stored->head; done++) {
        int order = words_compare(given->head, stored->head, NUMBER);
        if (!order) TRY(sorter_add(&matcher->wanted, (uint64_t[]){given->head[NUMBER], stored->head[NUMBER]}, error));
        TRY(sorter_advance(order < 0 ? given : stored, error)); // only the table may have a key twice
        TRY(done % RECORDS_BETWEEN_CHECKS || waiter_check(waiter, error));
    }
    sorter_free(stored);
    return sorter_rewind(&matcher->wanted, error);
}
