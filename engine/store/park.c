// Moves a small dropped table's cells into a memo, and back.
#include "store/park.h"

#include "store/db.h"
#include "store/memo.h"
#include "store/storage.h"
#include "store/table.h"

#include <inttypes.h>

enum { LARGEST_PARKED = 256 << 10, END_OF_ROWS = 0 };

// The memo has the rows of tN, then those of uN, each followed by END_OF_ROWS. A cell is SQLite's code for its type,
// then eight bytes of a number or a size, then that many bytes of text.
static bool add_cell(Buffer *out, sqlite3_value *cell) {
    int type = sqlite3_value_type(cell);
    buffer_char(out, (char)type);
    if (type == SQLITE_NULL) return true;
    bool sized = type == SQLITE_TEXT || type == SQLITE_BLOB;
    uint64_t word = sized ? (uint64_t)sqlite3_value_bytes(cell) : (uint64_t)sqlite3_value_int64(cell);
    if (type == SQLITE_FLOAT) memcpy(&word, &(double){sqlite3_value_double(cell)}, sizeof word);
    if (out->size + (sized ? word : 0) > LARGEST_PARKED) return false;
    buffer_add(out, &(uint64_t){htole64(word)}, sizeof word);
    if (sized) buffer_add(out, sqlite3_value_blob(cell), word);
    return true;
}

static bool bind_cell(sqlite3_stmt *insert, int place, Text *cells) {
    if (!cells->size) return false;
    int type = (unsigned char)cells->data[0];
    *cells = text_from(*cells, 1);
    if (type == SQLITE_NULL) return sqlite3_bind_null(insert, place) == SQLITE_OK;
    uint64_t word;
    double real;
    if (cells->size < sizeof word) return false;
    memcpy(&word, cells->data, sizeof word);
    word = le64toh(word);
    memcpy(&real, &word, sizeof real);
    *cells = text_from(*cells, sizeof word);
    if (type == SQLITE_INTEGER) return sqlite3_bind_int64(insert, place, (int64_t)word) == SQLITE_OK;
    if (type == SQLITE_FLOAT) return sqlite3_bind_double(insert, place, real) == SQLITE_OK;
    if (cells->size < word) return false;
    const char *bytes = cells->data;
    *cells = text_from(*cells, word);
    return (type == SQLITE_TEXT ? sqlite3_bind_text(insert, place, bytes, (int)word, SQLITE_STATIC)
                                : sqlite3_bind_blob(insert, place, bytes, (int)word, SQLITE_STATIC)) == SQLITE_OK;
}

static bool read_cells(const Catalog *catalog, char part, int64_t table, Buffer *out) {
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "SELECT * FROM %c%" PRId64, part, table);
    CLEANUP(db_query_close) DbQuery rows = db_query_sql(catalog->db, &sql);
    while (db_next(&rows))
        for (int i = 0; i < sqlite3_column_count(rows.statement); i++)
            if (!add_cell(out, sqlite3_column_value(rows.statement, i))) return false;
    buffer_char(out, END_OF_ROWS);
    return true;
}

static bool write_cells(const Catalog *catalog, char part, const Table *table, Text *cells) {
    int width = table->columns.count + (part == 't' ? 1 : 2);
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "INSERT INTO %c%" PRId64 " VALUES (?", part, table->id);
    for (int i = 1; i < width; i++) sql_add(&sql, ", ?");
    sql_add(&sql, ")");
    CLEANUP(db_query_close) DbQuery insert = db_query_sql(catalog->db, &sql);
    while (insert.statement && cells->size && cells->data[0] != END_OF_ROWS) {
        for (int i = 1; i <= width; i++)
            if (!bind_cell(insert.statement, i, cells)) return false;
        db_next(&insert);
    }
    if (!cells->size) return false;
    *cells = text_from(*cells, 1);
    return true;
}

static void park_table(const Catalog *catalog, const Object *object, Memo *memo) {
    SCOPED_BUFFER(cells);
    if (memo_read(memo, text_of("cells"), &cells) || table_load(catalog, object)->share) return;
    if (!read_cells(catalog, 't', object->id, &cells) || !read_cells(catalog, 'u', object->id, &cells)) return;
    memo_put(memo, text_of("cells"), (Text){cells.data, cells.size});
    table_drop_storage(catalog, object->id);
}

static void unpark_table(const Catalog *catalog, const Object *object, Memo *memo) {
    Text cells;
    if (!memo_get(memo, text_of("cells"), catalog->arena, &cells)) return;
    const Table *table = table_load(catalog, object);
    table_make_storage(catalog, table);
    bool whole = write_cells(catalog, 't', table, &cells) && write_cells(catalog, 'u', table, &cells);
    if (!whole && !catalog->db->failure.code)
        error_set(&catalog->db->failure, EIO, NOWHERE, "the kept rows of %s are damaged", object->name);
    memo_clear(memo);
}

static void each_table(const Catalog *catalog, const Object *object,
                       void (*visit)(const Catalog *, const Object *, Memo *)) {
    if (object->kind == KIND_TABLE || object->kind == KIND_DYNAMIC_TABLE) {
        CLEANUP(memo_close) Memo memo = memo_open(catalog->db, object->id, MEMO_PARKED);
        visit(catalog, object, &memo);
    }
    Objects children = object_children(catalog, object->id);
    FOR_EACH (child, children)
        if (!(*child)->dropped) each_table(catalog, *child, visit);
}

void park_dropped(Write *write) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {write->db, &arena, write};
    FOR_EACH (id, write->objects) {
        const Object *object = object_get(&catalog, *id);
        if (object && object->dropped) each_table(&catalog, object, park_table);
    }
}

void unpark(const Catalog *catalog, const Object *object) {
    each_table(catalog, object, unpark_table);
}
