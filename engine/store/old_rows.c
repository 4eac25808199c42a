// Table N had its rows in tN(rid, c1, c2, …), and its undo log in uN(seq, rid, c1, c2, …).
//
// A clone also had the rows of its source's tN with ids up to `shares.last`, but for those in `unshared`.
//
// A small dropped table had neither. One memo had the cells of both, each table's followed by a zero byte. A cell was
// SQLite's code for its type, then eight bytes of a number or a size, then that many bytes.
#include "store/old_rows.h"

#include "store/db.h"
#include "store/memo.h"
#include "store/offset.h"
#include "store/undo.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>

enum { MEMO_PARKED = -5 };

static Uint128 from_hex(const char *at, size_t digits) {
    Uint128 n = 0;
    for (size_t i = 0; i < digits; i++) n = n << 4 | (unsigned)(hex_digit(at[i]) & 15);
    return n;
}

// A whole number above 64 bits was TEXT of hex digits, and one below them a big-endian BLOB. A TIMESTAMP_TZ was hex
// digits for its instant and then for its offset, each with a bias. A NaN was TEXT.
static Value value_of(const DbQuery *query, int column, Type type) {
    enum { INSTANT_DIGITS = 18, INSTANT_BIAS_BITS = 70, OFFSET_DIGITS = 5, OFFSET_BIAS = 1 << 19 };
    int storage = sqlite3_column_type(query->statement, column);
    if (storage == SQLITE_NULL) return NULL_VALUE;
    if (type.kind == TYPE_FLOAT)
        return value_real(storage == SQLITE_TEXT ? NAN : sqlite3_column_double(query->statement, column));
    if (type_holds_text(type)) return value_text(db_bytes(query, column));
    if (storage == SQLITE_INTEGER) return value_int(db_int(query, column));
    Text bytes = db_bytes(query, column);
    Value value = value_int(0);
    if (type.kind == TYPE_TIMESTAMP_TZ && bytes.size == INSTANT_DIGITS + OFFSET_DIGITS) {
        value.n = (Int128)from_hex(bytes.data, INSTANT_DIGITS) - ((Int128)1 << INSTANT_BIAS_BITS);
        value.offset = (int)from_hex(bytes.data + INSTANT_DIGITS, OFFSET_DIGITS) - OFFSET_BIAS;
    } else if (storage == SQLITE_TEXT) {
        value.n = (Int128)from_hex(bytes.data, bytes.size);
    } else {
        for (size_t i = 0; i < bytes.size; i++)
            value.n = (Int128)((Uint128)value.n << 8 | (unsigned char)bytes.data[i]);
    }
    return value;
}

typedef struct {
    Db *old;
    const Catalog *catalog;
    TableStore store;
    const char *columns; // "c1, c2, "
    ChunkBuffer rows;
    Value *row;
} Converter;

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

// Makes a temporary table of the next cells.
static bool unpark(Converter *c, char prefix, const char *keys, int width, Text *cells) {
    const char *name = arena_printf(c->catalog->arena, "%c%" PRId64, prefix, c->store.table->id);
    db_script(c->old, arena_printf(c->catalog->arena, "CREATE TEMP TABLE %s(%s, %s unused)", name, keys, c->columns));
    SCOPED_BUFFER(sql);
    buffer_printf(&sql, "INSERT INTO %s VALUES (", name);
    for (int i = 0; i < width; i++) buffer_text(&sql, "?, ");
    buffer_text(&sql, "NULL)");
    SCOPED_QUERY(insert, c->old, buffer_string(&sql));
    while (insert.statement && cells->size && cells->data[0]) {
        for (int i = 1; i <= width; i++)
            if (!bind_cell(insert.statement, i, cells)) return false;
        db_next(&insert);
    }
    if (!cells->size) return false;
    *cells = text_from(*cells, 1);
    return true;
}

// Of a query of the table's columns, and then the row id. True if the rows are enough for a segment.
static bool take_row(Converter *c, const DbQuery *query) {
    for (int i = 0; i < c->rows.fields.count; i++) c->row[i] = value_of(query, i, c->rows.fields.items[i].type);
    chunk_buffer_add(&c->rows, c->row);
    return fills_segment(&c->store, &c->rows);
}

// The share lists the source's id for each of the clone's first columns, as "_1_4_".
static const char *shared_rows(const Converter *c) {
    Arena *arena = c->catalog->arena;
    const Table *table = c->store.table;
    if (!DB_RUN(c->old, "SELECT 1 FROM sqlite_schema WHERE name = 'shares'")) return "";
    SCOPED_QUERY(share, c->old, "SELECT source, last, columns FROM shares WHERE clone = ?", INT(table->id));
    if (!db_next(&share)) return "";
    SCOPED_BUFFER(values);
    char *ids = (char *)db_text(&share, 2, arena);
    for (int i = 0; i < table->columns.count; i++) {
        if (ids && ids[0] && ids[1])
            buffer_printf(&values, "c%ld, ", strtol(ids + 1, &ids, 10));
        else
            buffer_text(&values, "NULL, ");
    }
    return arena_printf(arena,
                        " UNION ALL SELECT %s rid FROM t%" PRId64 " s WHERE rid <= %" PRId64
                        " AND NOT EXISTS (SELECT 1 FROM unshared WHERE clone = %" PRId64 " AND rid = s.rid)",
                        buffer_string(&values), db_int(&share, 0), db_int(&share, 1), table->id);
}

static void convert_rows(Converter *c) {
    const char *sql = arena_printf(c->catalog->arena, "SELECT %s rid FROM t%" PRId64 "%s ORDER BY rid", c->columns,
                                   c->store.table->id, shared_rows(c));
    SCOPED_QUERY(rows, c->old, sql);
    while (db_next(&rows) && !c->store.db->failure.code)
        if (take_row(c, &rows)) rows_store(&c->store, &c->rows);
    rows_store(&c->store, &c->rows);
}

// The undo entries at which a reader may start: those of the marks, and those that dynamic tables have read up to.
static IdList starting_points(const Converter *c) {
    const Catalog *catalog = c->catalog;
    int64_t table = c->store.table->id;
    IdList points = DB_IDS(catalog, "SELECT DISTINCT last_undo FROM marks WHERE object = ?", INT(table));
    IdList readers = link_sources(catalog, table, LINK_READS);
    FOR_EACH (id, readers) {
        const Object *reader = object_get(catalog, *id);
        const TableOffset *place = reader ? offset_find(offset_load(catalog, reader), table) : NULL;
        if (place) PUSH(catalog->arena, points, place->last_undo);
    }
    ids_sort(points);
    return points;
}

// Between two starting points, only a row's first entry counts.
static void convert_undo_log(Converter *c) {
    const char *sql =
        arena_printf(c->catalog->arena,
                     "SELECT %s rid, min(seq) FROM u%" PRId64 " WHERE seq > ? AND seq <= ? GROUP BY rid ORDER BY rid",
                     c->columns, c->store.table->id);
    IdList points = starting_points(c);
    for (int i = 1; i < points.count; i++) {
        Mark mark = {.last_undo = points.items[i - 1]};
        SCOPED_QUERY(entries, c->old, sql, INT(points.items[i - 1]), INT(points.items[i]));
        while (db_next(&entries) && !c->store.db->failure.code)
            if (take_row(c, &entries)) undo_add_rows(&c->store, &c->rows, &mark);
        undo_add_rows(&c->store, &c->rows, &mark);
    }
}

// One property had the lists of them all. Their entries are made again when they are needed.
static void convert_indexes(const Catalog *catalog, const Table *table) {
    const char *stored = property_get(catalog, table->id, "indexes");
    for (Text lists = text_of(stored ? stored : ""); lists.size;) {
        const char *list = text_copy(catalog->arena, text_take_word(&lists)).data;
        table_declare_index(catalog, table, column_list_parse(catalog->arena, table, list), true);
    }
    property_set(catalog, table->id, "indexes", NULL);
}

static void convert_table(Db *old, Write *write, const Object *object) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {write->db, &arena, write};
    const Table *table = table_load(&catalog, object);
    int width = table->columns.count;
    SCOPED_BUFFER(columns);
    FOR_EACH (column, table->columns) buffer_printf(&columns, "c%d, ", column->id);
    Converter c = {old,
                   &catalog,
                   table_store(&catalog, table),
                   buffer_string(&columns),
                   stored_rows_buffer(&arena, table),
                   NEW_ARRAY(&arena, Value, width + 1)};
    Memo parked = memo_open(write->db, table->id, MEMO_PARKED);
    Text cells;
    bool is_parked = memo_get(&parked, text_of("cells"), &arena, &cells);
    if (is_parked && !(unpark(&c, 't', "rid", width + 1, &cells) && unpark(&c, 'u', "seq, rid", width + 2, &cells)))
        table_damaged(old, table);
    convert_rows(&c);
    convert_undo_log(&c);
    convert_indexes(&catalog, table);
    memo_clear(&parked);
    if (is_parked)
        db_script(
            old, arena_printf(&arena, "DROP TABLE temp.t%" PRId64 "; DROP TABLE temp.u%" PRId64, table->id, table->id));
    chunk_buffer_free(&c.rows);
}

void old_rows_convert(Db *old, Write *write) {
    SCOPED_ARENA(arena);
    Objects tables = object_list_stored(&(Catalog){write->db, &arena});
    FOR_EACH (table, tables) convert_table(old, write, *table);
}
