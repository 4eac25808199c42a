// Each is kept as an array of strings: how many stored columns come before it, its name, its type, its expression, and
// its comment if it has one.
#include "store/computed.h"

#include "base/value/json.h"
#include "store/state.h"

Columns table_shown_columns(const Catalog *catalog, const Table *table) {
    Arena *arena = catalog->arena;
    const char *kept = table->object->kind == KIND_TABLE ? STATE_GET(TableState, catalog, table->id, computed) : NULL;
    if (!kept) return table->columns;
    Columns shown = {0};
    int stored = 0;
    for (JsonCursor each = json_open(text_of(kept)); json_next(&each);) {
        const char *parts[5] = {0};
        int count = 0;
        for (JsonCursor at = json_open(each.value); count < COUNT_OF(parts) && json_next(&at);)
            parts[count++] = text_copy(arena, json_string(arena, at.value)).data;
        while (parts[0] && stored < MIN(strtol(parts[0], NULL, 10), table->columns.count))
            PUSH(arena, shown, table->columns.items[stored++]);
        PUSH(arena, shown,
             (Column){.name = parts[1], .type = type_from_stored(parts[2]), .computed = parts[3], .comment = parts[4]});
    }
    while (stored < table->columns.count) PUSH(arena, shown, table->columns.items[stored++]);
    return shown;
}

void table_save_computed(const Catalog *catalog, int64_t table, Columns shown) {
    SCOPED_BUFFER(json);
    int stored = 0;
    FOR_EACH (column, shown) {
        stored += !column->computed;
        if (!column->computed) continue;
        const char *const parts[] = {column->name, type_to_stored(catalog->arena, column->type), column->computed,
                                     column->comment};
        buffer_printf(&json, "%c[\"%d\"", json.size ? ',' : '[', stored);
        for (int i = 0; i < COUNT_OF(parts) && parts[i]; i++) {
            buffer_char(&json, ',');
            json_print_string(&json, text_of(parts[i]));
        }
        buffer_char(&json, ']');
    }
    STATE_SET(TableState, catalog, table, computed,
              json.size ? arena_printf(catalog->arena, "%s]", buffer_string(&json)) : NULL);
}

int columns_find(Columns columns, const char *name) {
    return table_column_index(&(Table){.columns = columns}, name);
}
