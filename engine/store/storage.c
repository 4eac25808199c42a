// The SQLite tables and indexes follow each change of the definition.
#include "store/storage.h"

#include "store/db.h"
#include "store/share.h"
#include "store/state.h"

#include <inttypes.h>

static void drop_segments(const Catalog *catalog, int64_t table) {
    DB_RUN(catalog->db, "DELETE FROM segments WHERE object = ?", INT(table));
}

void table_drop_storage(const Catalog *catalog, int64_t table) {
    db_require_shared(catalog->db);
    drop_segments(catalog, table);
    shares_release(catalog, table);
    db_script(catalog->db,
              arena_printf(catalog->arena, "DROP TABLE IF EXISTS t%" PRId64 "; DROP TABLE IF EXISTS u%" PRId64, table,
                           table));
}

static void make_index(const Catalog *catalog, const Table *table, Indexes columns) {
    db_require_shared(catalog->db);
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "CREATE INDEX i%" PRId64 "%s ON t%" PRId64, table->id,
            column_list_text(catalog->arena, table, columns), table->id);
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
    for (Text lists = table_index_lists(catalog, table); lists.size;)
        make_index(catalog, table,
                   column_list_parse(catalog->arena, table, text_copy(catalog->arena, text_take_word(&lists)).data));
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
    drop_segments(catalog, table->id);
    if (!fill->null) share_end(catalog, table);
    // An id is never given twice: a load that is in progress knows its columns by them.
    column.id = (int)STATE_GET(TableState, catalog, table->id, last_dropped_column);
    int id = table_append_column(catalog, table, column)->id;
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
    drop_segments(catalog, table->id);
    shares_end(catalog, table->id);
    Arena *arena = catalog->arena;
    int id = table->columns.items[index].id;
    const char *mention = arena_printf(arena, "_%d_", id), *kept = "";
    for (Text lists = table_index_lists(catalog, table); lists.size;) {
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
    if (altered || kept < wanted.count) {
        STATE_SET(TableState, catalog, table->id, altered, catalog->write->serial);
        object_touch(catalog, table->id);
    }
    // SQLite reads its whole schema again for each column that it adds, so unused storage is made anew instead.
    if (!table->columns.count && !mark_at(catalog, table->id, LATEST).last_row) {
        *table = *table_declare(catalog, table->object, wanted);
        table_drop_storage(catalog, table->id);
        table_make_storage(catalog, table);
        return;
    }
    for (int i = table->columns.count; i-- > kept && i < table->columns.count;) table_drop_column(catalog, table, i);
    for (int i = kept; i < wanted.count; i++) table_add_column(catalog, table, wanted.items[i], &NULL_VALUE);
}

void table_add_key(const Catalog *catalog, const Table *table, Key key) {
    DB_RUN(catalog->db,
           "INSERT INTO keys SELECT ?1, ifnull(max(id), 0) + 1, ?2, ?3, ?4, ?5 FROM keys WHERE object = ?1",
           INT(table->id), INT(key.kind), STR(key.name), STR(column_list_text(catalog->arena, table, key.columns)),
           STR(key.target));
    table_add_index(catalog, table, key.columns);
}

void table_drop_key(const Catalog *catalog, const Table *table, const Key *key) {
    DB_RUN(catalog->db, "DELETE FROM keys WHERE object = ? AND id = ?", INT(table->id), INT(key->id));
}

void table_add_index(const Catalog *catalog, const Table *table, Indexes columns) {
    const char *lists = table_index_lists(catalog, table).data,
               *list = column_list_text(catalog->arena, table, columns);
    if (table_has_index(catalog, table, columns)) return;
    if (!share_has_index(catalog, table, columns)) share_end(catalog, table);
    make_index(catalog, table, columns);
    STATE_SET(TableState, catalog, table->id, indexes,
              arena_printf(catalog->arena, "%s%s%s", lists, *lists ? " " : "", list));
}
