// Makes and alters a table's columns, keys and indexes.
#include "store/table.h"

#include "store/cell.h"
#include "store/mark.h"
#include "store/share.h"
#include "store/state.h"
#include "store/table_rows.h"
#include "syntax/parse.h"

#include <inttypes.h>

const char *type_to_stored(Arena *arena, Type type) {
    return type.detail ? arena_text(arena, TYPE_NAME(type)) : arena_printf(arena, "%" PRId64, type_pack(type));
}

Type type_from_stored(const char *stored) {
    SCOPED_ARENA(arena);
    Type type = type_unpack(stored ? strtoll(stored, NULL, 10) : 0);
    if (stored && !is_digit(*stored)) parse_only_type(&arena, stored, &type, &(Error){0});
    return type;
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
                      db_int(&q, 2) ? type_unpack(db_int(&q, 2)) : type_from_stored(db_text(&q, 2, arena)),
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

const char *column_ids_text(Arena *arena, const Table *table, Indexes columns) {
    const char *text = "_";
    FOR_EACH (index, columns) text = arena_printf(arena, "%s%d_", text, table->columns.items[*index].id);
    return text;
}

IdList column_ids_parse(Arena *arena, const char *text) {
    IdList ids = {0};
    for (char *end; text && text[0] && text[1]; text = end) PUSH(arena, ids, strtol(text + 1, &end, 10));
    return ids;
}

static Indexes list_parse(Arena *arena, const Table *table, const char *text) {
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
                   list_parse(arena, table, db_text(&q, 3, arena)), db_text(&q, 4, arena)});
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
           column->type.detail ? STR(type_to_stored(catalog->arena, column->type)) : INT(type_pack(column->type)),
           INT(column->not_null), STR(column->fallback), INT(column->start), INT(column->step), INT(column->next),
           STR(column->comment));
}

// It gets an id above the table's last column's, and above its own.
static const Column *append_column(const Catalog *catalog, Table *table, Column column) {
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
        append_column(catalog, table, column);
    }
    return table;
}

static Text index_lists(const Catalog *catalog, const Table *table) {
    const char *lists = STATE_GET(TableState, catalog, table->id, indexes);
    return text_of(lists ? lists : "");
}

static void make_index(const Catalog *catalog, const Table *table, Indexes columns) {
    db_require_shared(catalog->db);
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "CREATE INDEX i%" PRId64 "%s ON t%" PRId64, table->id,
            column_ids_text(catalog->arena, table, columns), table->id);
    FOR_EACH (index, columns)
        sql_add(&sql, "%sc%d", index == columns.items ? "(" : ", ", table->columns.items[*index].id);
    sql_add(&sql, ")");
    db_script(catalog->db, buffer_string(&sql.text));
}

void table_make_storage(const Catalog *catalog, const Table *table) {
    db_require_shared(catalog->db);
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "CREATE TABLE t%" PRId64 "(rid INTEGER PRIMARY KEY", table->id);
    table_add_columns(&sql, table, "");
    sql_add(&sql, "); CREATE TABLE u%" PRId64 "(seq INTEGER PRIMARY KEY, rid INTEGER", table->id);
    table_add_columns(&sql, table, "");
    sql_add(&sql, ")");
    db_script(catalog->db, buffer_string(&sql.text));
    for (Text lists = index_lists(catalog, table); lists.size;)
        make_index(catalog, table,
                   list_parse(catalog->arena, table, text_copy(catalog->arena, text_take_word(&lists)).data));
}

Table *table_create(const Catalog *catalog, const Object *object, Columns columns) {
    Table *table = table_declare(catalog, object, columns);
    table_make_storage(catalog, table);
    mark_save(catalog, table->id, (Mark){.time = object->created});
    STATE_SET(TableState, catalog, table->id, born, catalog->write->version);
    return table;
}

void table_add_column(const Catalog *catalog, Table *table, Column column, const Value *fill) {
    db_require_shared(catalog->db);
    object_drop_segments(catalog, table->id);
    if (!fill->null) share_end(catalog, table);
    // An id is never given twice: a load that is in progress knows its columns by them.
    column.id = (int)STATE_GET(TableState, catalog, table->id, last_dropped_column);
    int id = append_column(catalog, table, column)->id;
    for (const char *part = "tu"; *part; part++) {
        db_script(catalog->db,
                  arena_printf(catalog->arena, "ALTER TABLE %c%" PRId64 " ADD COLUMN c%d", *part, table->id, id));
        if (fill->null) continue;
        SCOPED_SQL(sql, catalog->arena);
        sql_add(&sql, "UPDATE %c%" PRId64 " SET c%d = ?%d", *part, table->id, id,
                sql_parameter(&sql, (Parameter){column.type, *fill}));
        CLEANUP(db_query_close) DbQuery update = db_query_sql(catalog->db, &sql);
        db_next(&update);
    }
}

void table_drop_column(const Catalog *catalog, Table *table, int index) {
    db_require_shared(catalog->db);
    object_drop_segments(catalog, table->id);
    shares_end(catalog, table);
    Arena *arena = catalog->arena;
    int id = table->columns.items[index].id;
    const char *mention = arena_printf(arena, "_%d_", id), *kept = "";
    for (Text lists = index_lists(catalog, table); lists.size;) {
        const char *list = text_copy(arena, text_take_word(&lists)).data;
        if (strstr(list, mention))
            db_script(catalog->db, arena_printf(arena, "DROP INDEX i%" PRId64 "%s", table->id, list));
        else
            kept = arena_printf(arena, "%s%s%s", kept, *kept ? " " : "", list);
    }
    STATE_SET(TableState, catalog, table->id, indexes, kept);
    STATE_SET(TableState, catalog, table->id, last_dropped_column,
              MAX(id, STATE_GET(TableState, catalog, table->id, last_dropped_column)));
    for (const char *part = "tu"; *part; part++)
        db_script(catalog->db, arena_printf(arena, "ALTER TABLE %c%" PRId64 " DROP COLUMN c%d", *part, table->id, id));
    DB_RUN(catalog->db, "DELETE FROM keys WHERE object = ? AND instr(columns, ?)", INT(table->id), STR(mention));
    DB_RUN(catalog->db, "DELETE FROM columns WHERE object = ? AND id = ?", INT(table->id), INT(id));
    *table = *table_load(catalog, table->object);
}

void table_reshape(const Catalog *catalog, Table *table, Columns wanted) {
    bool altered = table->columns.count != wanted.count;
    int kept = 0;
    for (; kept < MIN(table->columns.count, wanted.count); kept++) {
        Column *column = &table->columns.items[kept], *other = &wanted.items[kept];
        if (!same(column->name, other->name) || column->type.kind != other->type.kind ||
            column->type.scale != other->type.scale)
            break;
        if (type_equal(column->type, other->type) && !other->comment) continue;
        altered |= !type_equal(column->type, other->type);
        if (altered) db_require_shared(catalog->db);
        column->type = other->type;
        if (other->comment) column->comment = other->comment;
        table_save_column(catalog, table, column);
    }
    if (altered || kept < wanted.count) STATE_SET(TableState, catalog, table->id, altered, catalog->write->serial);
    // SQLite reads its whole schema again for each column that it adds, so unused storage is made anew instead.
    if (!table->columns.count && !mark_at(catalog, table->id, LATEST).last_row) {
        *table = *table_declare(catalog, table->object, wanted);
        object_drop_storage(catalog, table->id);
        table_make_storage(catalog, table);
        return;
    }
    for (int i = table->columns.count; i-- > kept && i < table->columns.count;) table_drop_column(catalog, table, i);
    for (int i = kept; i < wanted.count; i++) table_add_column(catalog, table, wanted.items[i], &NULL_VALUE);
}

void table_add_key(const Catalog *catalog, const Table *table, Key key) {
    DB_RUN(catalog->db,
           "INSERT INTO keys SELECT ?1, ifnull(max(id), 0) + 1, ?2, ?3, ?4, ?5 FROM keys WHERE object = ?1",
           INT(table->id), INT(key.kind), STR(key.name), STR(column_ids_text(catalog->arena, table, key.columns)),
           STR(key.target));
    table_add_index(catalog, table, key.columns);
}

void table_drop_key(const Catalog *catalog, const Table *table, const Key *key) {
    DB_RUN(catalog->db, "DELETE FROM keys WHERE object = ? AND id = ?", INT(table->id), INT(key->id));
}

int indexes_find(Indexes indexes, int wanted) {
    for (int i = 0; i < indexes.count; i++)
        if (indexes.items[i] == wanted) return i;
    return -1;
}

Indexes table_index_among(const Catalog *catalog, const Table *table, Indexes columns) {
    Indexes best = {0};
    for (Text lists = index_lists(catalog, table); lists.size;) {
        Indexes index = list_parse(catalog->arena, table, text_copy(catalog->arena, text_take_word(&lists)).data);
        int usable = 0;
        while (usable < index.count && indexes_find(columns, index.items[usable]) >= 0) usable++;
        if (usable > best.count) best = (Indexes){index.items, usable};
    }
    return best;
}

// One on more columns serves too, if these are its first.
bool table_has_index(const Catalog *catalog, const Table *table, Indexes columns) {
    const char *list = column_ids_text(catalog->arena, table, columns);
    for (Text lists = index_lists(catalog, table); lists.size;) {
        Text known = text_take_word(&lists);
        if (text_take(&known, list)) return true;
    }
    return false;
}

void table_add_index(const Catalog *catalog, const Table *table, Indexes columns) {
    const char *lists = index_lists(catalog, table).data, *list = column_ids_text(catalog->arena, table, columns);
    if (table_has_index(catalog, table, columns)) return;
    if (!share_has_index(catalog, table, columns)) share_end(catalog, table);
    make_index(catalog, table, columns);
    STATE_SET(TableState, catalog, table->id, indexes,
              arena_printf(catalog->arena, "%s%s%s", lists, *lists ? " " : "", list));
}

bool columns_agree(Columns a, Columns b) {
    TRY(a.count == b.count);
    for (int i = 0; i < a.count; i++)
        TRY(a.items[i].id == b.items[i].id && type_equal(a.items[i].type, b.items[i].type) &&
            a.items[i].not_null == b.items[i].not_null);
    return true;
}

DbQuery table_select(const Catalog *catalog, const Table *table, const char *rest) {
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "SELECT rid");
    table_add_columns(&sql, table, "");
    sql_add(&sql, " FROM %s %s", table_rows(catalog->arena, table), rest);
    return db_query_sql(catalog->db, &sql);
}

void table_read_row(const Table *table, const DbQuery *query, Value *out) {
    for (int i = 0; i < table->columns.count; i++)
        cell_read(sqlite3_column_value(query->statement, i + 1), table->columns.items[i].type, &out[i]);
}
