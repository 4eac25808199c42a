// Counts a record's fields, and matches names with columns.
#include "ingest/load/layout.h"

enum { LONGEST_NAME = 1024, MOST_KEYS_KEPT = 1 << 14 };

void layout_note_padding(Layout *layout) {
    layout->padded = true;
    layout->optional = 0;
    FOR_EACH (column, layout->columns) layout->optional = *column < 0 ? layout->optional + 1 : 0;
}

bool layout_check_count(const Layout *layout, const FileFormat *format, const Record *record, Error *error) {
    int count = record->cells.count, most = layout->columns.count, fewest = most - layout->optional;
    bool fits = count >= fewest && count <= most;
    for (int i = fewest; fits && layout->padded && i < count; i++) fits = !record->cells.items[i].text.size;
    if (fits || format->any_field_count) return true;
    const char *hint = count == 1 ? "FIELD_DELIMITER" : "ERROR_ON_COLUMN_COUNT_MISMATCH";
    return FAIL(error, EINVAL, "the row has %d field(s), and the %s has %d column(s); see %s%s", count,
                layout->has_header ? "header" : "table", layout->padded ? fewest : most, hint,
                format->lenient ? " in the table's STAGE_FILE_FORMAT" : "");
}

const char *column_loose_name(Arena *arena, Text name) {
    char *upper = arena_text(arena, utf8_change_case(arena, text_trim(name), true).data), *out = upper;
    for (const char *at = upper; *at; at++) {
        bool gap = is_space(*at) || *at == '-';
        if (!gap || out == upper || out[-1] != '_') *out++ = (char)(gap ? '_' : *at);
    }
    *out = 0;
    return upper;
}

int column_named(Columns columns, Text name, NameMatch match) {
    for (int i = 0; i < columns.count; i++)
        if (columns.items[i].name && text_equal(name, text_of(columns.items[i].name))) return i;
    if (match == NAMES_EXACT || name.size > LONGEST_NAME) return -1;
    SCOPED_ARENA(arena);
    const char *loose = match == NAMES_LOOSE ? column_loose_name(&arena, name) : NULL;
    for (int i = 0; i < columns.count; i++) {
        const char *own = columns.items[i].name;
        if (own && (loose ? same(loose, column_loose_name(&arena, text_of(own))) : text_is(name, own))) return i;
    }
    return -1;
}

typedef struct {
    int column, searched; // among so many
} KnownKey;

int column_keyed(Map *known, Columns columns, Text key, NameMatch match) {
    KnownKey *found = map_get(known, key);
    if (found && (found->column >= 0 || found->searched == columns.count)) return found->column;
    int column = column_named(columns, key, match);
    if (!found && known->count < MOST_KEYS_KEPT) found = *map_slot(known, key) = memory_alloc(sizeof *found);
    if (found) *found = (KnownKey){column, columns.count};
    return column;
}
