// Follows a source's tables and transactions.
#include "ingest/load/upstream.h"

#include <inttypes.h>
#include <xxhash.h>

static bool is_named(const char *name, Text schema, Text table) {
    Text rest = text_of(name);
    if (rest.size < table.size || !text_equal(text_from(rest, rest.size - table.size), table)) return false;
    rest.size -= table.size;
    return !rest.size || (text_take_end(&rest, ".") && (!schema.size || text_equal(rest, schema)));
}

// The first change must be for a table with the target's name, or for the one that the feed is named after. All later
// ones must be for that same table, whatever the target is called by then.
bool upstream_check_table(Upstream *upstream, Arena *arena, Text schema, Text table, Error *error) {
    if (!table.size) return true;
    bool is_known = upstream->table && is_named(upstream->table, schema, table);
    if (is_known && (!schema.size || strlen(upstream->table) > table.size)) return true;
    const char *name = arena_printf(arena, "%.*s%s%.*s", (int)schema.size, schema.data, schema.size ? "." : "",
                                    (int)table.size, table.data);
    bool is_expected = text_is(table, upstream->target) || (schema.size && same(name, upstream->feed));
    if (upstream->table ? !is_known : !is_expected)
        return FAIL(error, EINVAL,
                    "the change is for the table '%s', not '%s'; send one table's changes, as wal2json's add-tables "
                    "does, or take that table's through a feed named SCHEMA.TABLE after it",
                    EXCERPT(text_of(name)), upstream->table ? upstream->table : upstream->target);
    upstream->table = name;
    return true;
}

static void open_transaction(Upstream *upstream, SourceTransaction kind, const Rows *rows, int64_t line, uint64_t id) {
    upstream->open = kind;
    upstream->begun++;
    upstream->line = line;
    upstream->start = rows_mark(rows);
    upstream->id = id;
}

bool upstream_begin(Upstream *upstream, Rows *rows, int64_t line, uint64_t position, Error *error) {
    if (upstream->open == TRANSACTION_MARKED) TRY(rows_truncate(rows, upstream->start, error));
    open_transaction(upstream, TRANSACTION_MARKED, rows, line, position);
    return true;
}

bool upstream_commit(Upstream *upstream, Error *error) {
    if (upstream->open != TRANSACTION_MARKED)
        return FAIL(error, EINVAL,
                    "a transaction ends that has not begun; send each one whole, without closing the file amid it");
    upstream->position = MAX(upstream->position, upstream->id);
    upstream->open = TRANSACTION_NONE;
    return true;
}

bool upstream_is_replaying(const Upstream *upstream) {
    return upstream->open == TRANSACTION_MARKED && upstream->id && upstream->id <= upstream->position;
}

void upstream_note_change(Upstream *upstream, const Rows *rows, int64_t line, Text name) {
    if (upstream->open == TRANSACTION_MARKED || (upstream->open == TRANSACTION_NONE && !name.size)) return;
    uint64_t id = name.size ? XXH3_64bits(name.data, name.size) : 0;
    if (upstream->open == TRANSACTION_IMPLIED && id == upstream->id) return;
    open_transaction(upstream, name.size ? TRANSACTION_IMPLIED : TRANSACTION_NONE, rows, line, id);
}

void upstream_pause(Upstream *upstream) {
    if (upstream->open == TRANSACTION_IMPLIED) upstream->open = TRANSACTION_NONE;
}

static bool take_half(Text *text, uint64_t *out) {
    size_t size = 0;
    for (*out = 0; size < text->size && hex_digit(text->data[size]) >= 0; size++)
        *out = *out << 4 | (uint64_t)hex_digit(text->data[size]);
    *text = text_from(*text, size);
    return size > 0 && size <= 8;
}

bool position_parse(Text text, uint64_t *out) {
    uint64_t high, low;
    if (!take_half(&text, &high) || !text_take(&text, "/") || !take_half(&text, &low) || text.size) return false;
    *out = high << 32 | low;
    return true;
}

const char *position_text(Arena *arena, uint64_t position) {
    return arena_printf(arena, "%" PRIX64 "/%" PRIX64, position >> 32, position & UINT32_MAX);
}
