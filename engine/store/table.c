// Reads and declares a table's columns, keys and indexes.
#include "store/table.h"

#include "base/syntax/parse.h"
#include "store/cell.h"
#include "store/db.h"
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

static Share *share_load(const Catalog *catalog, int64_t clone) {
    SCOPED_QUERY(q, catalog->db, "SELECT source, last, columns FROM shares WHERE clone = ?", INT(clone));
    if (!db_next(&q)) return NULL;
    Share *share = NEW(catalog->arena, Share);
    *share = (Share){db_int(&q, 0), db_int(&q, 1), column_ids_parse(catalog->arena, db_text(&q, 2, catalog->arena))};
    return share;
}

bool type_is_indexed_as_spelt(Type type) {
    return *cell_collation(type);
}

Table *table_load(const Catalog *catalog, const Object *object) {
    Arena *arena = catalog->arena;
    Table *table = NEW(arena, Table);
    *table = (Table){.object = object, .id = object->id};
    SCOPED_QUERY(q, catalog->db,
                 "SELECT id, name, type, not_null, fallback, start, step, next, comment FROM columns WHERE object = ? "
                 "ORDER BY id",
                 INT(object->id));
    while (db_next(&q))
        PUSH(arena, table->columns,
             (Column){(int)db_int(&q, 0), db_text(&q, 1, arena),
                      db_int(&q, 2) ? type_decode(db_int(&q, 2)) : type_from_stored(db_text(&q, 2, arena)),
                      db_int(&q, 3), db_text(&q, 4, arena), db_int(&q, 5), db_int(&q, 6), db_int(&q, 7),
                      db_text(&q, 8, arena)});
    FOR_EACH (column, table->columns)
        column->hidden = !strncmp(column->name, "METADATA$", 9) && same(object_subtype(catalog, object), "EXTERNAL");
    if (kind_has_rows(object->kind)) table->share = share_load(catalog, table->id);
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
    SCOPED_QUERY(q, catalog->db, "SELECT id, kind, name, columns, target FROM keys WHERE object = ? ORDER BY id",
                 INT(table->id));
    while (db_next(&q))
        PUSH(arena, keys,
             (Key){(int)db_int(&q, 0), (KeyKind)db_int(&q, 1), db_text(&q, 2, arena),
                   column_list_parse(arena, table, db_text(&q, 3, arena)), db_text(&q, 4, arena)});
    return keys;
}

Indexes table_primary_key(const Catalog *catalog, const Table *table) {
    Keys keys = table_keys(catalog, table);
    FOR_EACH (key, keys)
        if (key->kind == KEY_PRIMARY) return key->columns;
    return (Indexes){0};
}

void table_add_columns(SqlText *sql, const Table *table, const char *prefix) {
    FOR_EACH (column, table->columns) sql_add(sql, ", %sc%d", prefix, column->id);
}

bool table_require_writable(const Catalog *catalog, const Object *table, bool deleting, Error *error) {
    const char *subtype = object_subtype(catalog, table);
    if (subtype && object_is_mirror(catalog, table))
        return FAIL(error, EINVAL, "%s is an %s, whose rows follow its files and are read-only", table->name,
                    same(subtype, "ICEBERG") ? "Iceberg table of another catalog" : "external table");
    return deleting || !same(subtype, "EVENT") ||
           FAIL(error, EINVAL, "%s is an event table, whose rows can only be deleted", table->name);
}

int64_t table_lineage(const Catalog *catalog, const Table *table) {
    return STATE_GET_OR(TableState, catalog, table->id, lineage, table->id);
}

void table_save_column(const Catalog *catalog, const Table *table, const Column *column) {
    DB_RUN(catalog->db, "REPLACE INTO columns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", INT(table->id), INT(column->id),
           STR(column->name),
           column->type.detail ? STR(type_to_stored(catalog->arena, column->type)) : INT(type_encode(column->type)),
           INT(column->not_null), STR(column->fallback), INT(column->start), INT(column->step), INT(column->next),
           STR(column->comment));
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
    DB_RUN(catalog->db, "DELETE FROM columns WHERE object = ?", INT(object->id));
    FOR_EACH (given, columns) {
        Column column = *given;
        column.id = 0;
        table_append_column(catalog, table, column);
    }
    return table;
}

Text table_index_lists(const Catalog *catalog, const Table *table) {
    const char *lists = STATE_GET(TableState, catalog, table->id, indexes);
    return text_of(lists ? lists : "");
}

int indexes_find(Indexes indexes, int wanted) {
    for (int i = 0; i < indexes.count; i++)
        if (indexes.items[i] == wanted) return i;
    return -1;
}

Indexes table_index_among(const Catalog *catalog, const Table *table, Indexes columns) {
    Indexes best = {0};
    for (Text lists = table_index_lists(catalog, table); lists.size;) {
        Indexes index =
            column_list_parse(catalog->arena, table, text_copy(catalog->arena, text_take_word(&lists)).data);
        int usable = 0;
        while (usable < index.count && indexes_find(columns, index.items[usable]) >= 0) usable++;
        if (usable > best.count) best = (Indexes){index.items, usable};
    }
    return best;
}

// One on more columns serves too, if these are its first.
bool table_has_index(const Catalog *catalog, const Table *table, Indexes columns) {
    const char *list = column_list_text(catalog->arena, table, columns);
    for (Text lists = table_index_lists(catalog, table); lists.size;) {
        Text known = text_take_word(&lists);
        if (text_take(&known, list)) return true;
    }
    return false;
}

bool columns_agree(Columns a, Columns b) {
    if (a.count != b.count) return false;
    for (int i = 0; i < a.count; i++)
        if (a.items[i].id != b.items[i].id || !type_equal(a.items[i].type, b.items[i].type) ||
            a.items[i].not_null != b.items[i].not_null)
            return false;
    return true;
}
