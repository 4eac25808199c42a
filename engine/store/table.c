// Reads and declares a table's columns, keys and indexes.
#include "store/table.h"

#include "base/syntax/parse.h"
#include "base/value/type_detail.h"
#include "store/records.h"
#include "store/state.h"

#include <inttypes.h>

const char *type_to_stored(Arena *arena, Type type) {
    return type.detail ? arena_text(arena, TYPE_NAME(type)) : arena_printf(arena, "%" PRId64, type_encode(type));
}

Type type_from_stored(const char *stored) {
    SCOPED_ARENA(arena);
    Type type = type_decode(stored ? strtoll(stored, NULL, 10) : 0);
    if (stored && !is_digit(*stored)) parse_only_type(&arena, stored, &type, &(Error){0});
    return type;
}

static IdList column_ids_parse(Arena *arena, const char *text) {
    IdList ids = {0};
    for (char *end; text && text[0] && text[1]; text = end) PUSH(arena, ids, strtol(text + 1, &end, 10));
    return ids;
}

bool type_is_indexed_as_spelt(Type type) {
    return type_collation(type) || type.kind == TYPE_TIMESTAMP_TZ || type_is_json(type);
}

Table *table_load(const Catalog *catalog, const Object *object) {
    Arena *arena = catalog->arena;
    Table *table = NEW(arena, Table);
    *table = (Table){.object = object, .id = object->id};
    SCOPED_WHERE(records, catalog->db, COLUMNS, BY_KEY, "object = ?", INT(object->id));
    EACH_RECORD (q, records)
        PUSH(arena, table->columns,
             (Column){.id = (int)db_int(q, 1),
                      .name = db_text(q, 2, arena),
                      .type = db_int(q, 3) ? type_decode(db_int(q, 3)) : type_from_stored(db_text(q, 3, arena)),
                      .not_null = db_int(q, 4),
                      .fallback = db_text(q, 5, arena),
                      .start = db_int(q, 6),
                      .step = db_int(q, 7),
                      .next = db_int(q, 8),
                      .comment = db_text(q, 9, arena),
                      .missing = text_copy(arena, db_bytes(q, 10))});
    FOR_EACH (column, table->columns)
        column->hidden = !strncmp(column->name, "METADATA$", 9) && table_subtype(catalog, object) == TABLE_EXTERNAL;
    return table;
}

int table_column_index(const Table *table, const char *name) {
    for (int i = 0; i < table->columns.count; i++)
        if (same(table->columns.items[i].name, name)) return i;
    return -1;
}

Columns columns_parse(Arena *arena, const char *text) {
    Fields fields = fields_parse(arena, text);
    Columns columns = {0};
    FOR_EACH (field, fields) PUSH(arena, columns, (Column){.name = field->name, .type = field->type});
    return columns;
}

bool table_altered_since(const Catalog *catalog, int64_t table, int64_t serial) {
    return STATE_GET(TableState, catalog, table, altered) > serial;
}

Fields table_fields(Arena *arena, const Table *table) {
    Fields fields = {0};
    FOR_EACH (column, table->columns) PUSH(arena, fields, (Field){column->name, column->type});
    return fields;
}

Indexes table_all_columns(Arena *arena, const Table *table) {
    Indexes all = {0};
    for (int i = 0; i < table->columns.count; i++) PUSH(arena, all, i);
    return all;
}

const char *column_list_text(Arena *arena, const Table *table, Indexes columns) {
    const char *text = "_";
    FOR_EACH (index, columns) text = arena_printf(arena, "%s%d_", text, table->columns.items[*index].id);
    return text;
}

Indexes column_list_parse(Arena *arena, const Table *table, const char *text) {
    Indexes columns = {0};
    IdList ids = column_ids_parse(arena, text);
    FOR_EACH (id, ids)
        for (int i = 0; i < table->columns.count; i++)
            if (table->columns.items[i].id == *id) PUSH(arena, columns, i);
    return columns;
}

Keys table_keys(const Catalog *catalog, const Table *table) {
    Arena *arena = catalog->arena;
    Keys keys = {0};
    SCOPED_WHERE(records, catalog->db, KEYS, BY_KEY, "object = ?", INT(table->id));
    EACH_RECORD (q, records)
        PUSH(arena, keys,
             (Key){(int)db_int(q, 1), (KeyKind)db_int(q, 2), db_text(q, 3, arena),
                   column_list_parse(arena, table, db_text(q, 4, arena)), db_text(q, 5, arena)});
    return keys;
}

Indexes table_primary_key(const Catalog *catalog, const Table *table) {
    Keys keys = table_keys(catalog, table);
    FOR_EACH (key, keys)
        if (key->kind == KEY_PRIMARY) return key->columns;
    return (Indexes){0};
}

bool table_require_writable(const Catalog *catalog, const Object *table, bool deleting, Error *error) {
    TableSubtype subtype = table_subtype(catalog, table);
    if (subtype != TABLE_ORDINARY && object_is_mirror(catalog, table))
        return FAIL(error, EINVAL, "%s is an %s, whose rows follow its files and are read-only", table->name,
                    subtype == TABLE_ICEBERG ? "Iceberg table of another catalog" : "external table");
    return deleting || subtype != TABLE_EVENT ||
           FAIL(error, EINVAL, "%s is an event table, whose rows can only be deleted", table->name);
}

int64_t table_lineage(const Catalog *catalog, const Table *table) {
    return STATE_GET_OR(TableState, catalog, table->id, lineage, table->id);
}

void table_save_column(const Catalog *catalog, const Table *table, const Column *column) {
    RECORD_PUT(catalog->db, COLUMNS, INT(table->id), INT(column->id), STR(column->name),
               column->type.detail ? STR(type_to_stored(catalog->arena, column->type)) : INT(type_encode(column->type)),
               INT(column->not_null), STR(column->fallback), INT(column->start), INT(column->step), INT(column->next),
               STR(column->comment), BYTES(column->missing));
    catalog_define(catalog, table->id);
}

// It gets an id above the table's last column's, and above its own.
const Column *table_append_column(const Catalog *catalog, Table *table, Column column) {
    int last = table->columns.count ? table->columns.items[table->columns.count - 1].id : 0;
    column.id = MAX(last, column.id) + 1;
    PUSH(catalog->arena, table->columns, column);
    table_save_column(catalog, table, &column);
    return &table->columns.items[table->columns.count - 1];
}

Table *table_declare(const Catalog *catalog, const Object *object, Columns columns) {
    Table *table = NEW(catalog->arena, Table);
    *table = (Table){.object = object, .id = object->id};
    RECORDS_REMOVE(catalog->db, COLUMNS, "object = ?", INT(object->id));
    FOR_EACH (given, columns) {
        Column column = *given;
        column.id = 0;
        column.missing = (Text){0};
        table_append_column(catalog, table, column);
    }
    return table;
}

int indexes_find(Indexes indexes, int wanted) {
    for (int i = 0; i < indexes.count; i++)
        if (indexes.items[i] == wanted) return i;
    return -1;
}

// Each is a property of its own, so transactions that declare different ones do not undo each other's.
#define INDEX_KEY "index "

IndexList table_indexes(const Catalog *catalog, const Table *table) {
    IndexList indexes = {0};
    SCOPED_WHERE(records, catalog->db, PROPERTIES, BY_KEY, "object = ?1 AND key > ?2 AND key < ?2 || '~'",
                 INT(table->id), STR(INDEX_KEY));
    EACH_RECORD (record, records)
        PUSH(catalog->arena, indexes,
             column_list_parse(catalog->arena, table, db_string(record, 1) + strlen(INDEX_KEY)));
    return indexes;
}

void table_declare_index(const Catalog *catalog, const Table *table, Indexes columns, bool exists) {
    const char *key = arena_printf(catalog->arena, INDEX_KEY "%s", column_list_text(catalog->arena, table, columns));
    property_set(catalog, table->id, key, exists ? "1" : NULL);
}

bool table_has_index(const Catalog *catalog, const Table *table, Indexes columns) {
    IndexList indexes = table_indexes(catalog, table);
    FOR_EACH (index, indexes)
        if (index->count >= columns.count && !memcmp(index->items, columns.items, sizeof(int) * (size_t)columns.count))
            return true;
    return false;
}

IndexChoice table_choose_index(const Catalog *catalog, const Table *table, Indexes columns, int next) {
    IndexChoice best = {0};
    IndexList indexes = table_indexes(catalog, table);
    FOR_EACH (index, indexes) {
        int usable = 0;
        while (usable < index->count && indexes_find(columns, index->items[usable]) >= 0) usable++;
        bool goes_on = usable < index->count && index->items[usable] == next;
        if (usable > best.usable || (usable && usable == best.usable && goes_on))
            best = (IndexChoice){*index, (int)(index - indexes.items), usable};
    }
    return best;
}

bool columns_agree(Columns a, Columns b) {
    if (a.count != b.count) return false;
    for (int i = 0; i < a.count; i++)
        if (a.items[i].id != b.items[i].id || !type_equal(a.items[i].type, b.items[i].type) ||
            a.items[i].not_null != b.items[i].not_null)
            return false;
    return true;
}
