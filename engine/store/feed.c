// Reads and writes the tables `feeds` and `rejects`. Only the holder of the write lock changes them.
#include "store/feed.h"

#include "store/db.h"

FeedPlace feed_place_copy(Arena *arena, FeedPlace place) {
    place.file = arena_text(arena, place.file);
    place.header = text_copy(arena, place.header);
    place.source = arena_text(arena, place.source);
    place.field_columns = text_copy(arena, place.field_columns);
    place.column_names = text_copy(arena, place.column_names);
    return place;
}

Memo feed_memo(Db *db, int64_t table, int64_t feed) {
    enum { FIRST_PART = 1000 }; // above those that record a table's loaded files
    return memo_open(db, table, FIRST_PART + (int)feed);
}

static FeedPlace read_place(DbQuery *query, int column, Arena *arena) {
    FeedPlace place;
    place.lines = db_int(query, column++);
    place.bytes = db_int(query, column++);
    place.bad_in_a_row = db_int(query, column++);
    place.file = db_text(query, column++, arena);
    place.header = text_copy(arena, db_bytes(query, column++));
    place.source = db_text(query, column++, arena);
    place.fields = db_int(query, column++);
    place.delimiter = db_int(query, column++);
    place.date_order = db_int(query, column++);
    place.decimal = db_int(query, column++);
    place.escape_line = db_int(query, column++);
    place.literal_line = db_int(query, column++);
    place.line_end = db_int(query, column++);
    place.position = (uint64_t)db_int(query, column++);
    place.field_columns = text_copy(arena, db_bytes(query, column++));
    place.column_names = text_copy(arena, db_bytes(query, column++));
    place.whole_column = db_int(query, column);
    return place;
}

Feeds feeds_of(const Catalog *catalog, int64_t table, const char *name) {
    Arena *arena = catalog->arena;
    Feeds feeds = {0};
    SCOPED_QUERY(query, catalog->db,
                 "SELECT id, name, created, committed, rows, rejected, error, lines, bytes, bad_in_a_row, file, header,"
                 " source, fields, delimiter, date_order, decimal, escape_line, literal_line, line_end, position,"
                 " field_columns, column_names, whole_column"
                 " FROM feeds"
                 " WHERE object = ?1 AND name = ifnull(?2, name) ORDER BY name",
                 INT(table), STR(name));
    while (db_next(&query))
        PUSH(arena, feeds,
             (Feed){db_int(&query, 0), table, db_text(&query, 1, arena), db_int(&query, 2), db_int(&query, 3),
                    db_int(&query, 4), db_int(&query, 5), db_text(&query, 6, arena), read_place(&query, 7, arena)});
    return feeds;
}

IdList feed_tables(const Catalog *catalog) {
    IdList tables = {0};
    SCOPED_QUERY(query, catalog->db, "SELECT DISTINCT object FROM feeds");
    while (db_next(&query)) PUSH(catalog->arena, tables, db_int(&query, 0));
    return tables;
}

void feed_create(const Catalog *catalog, int64_t table, const char *name, int64_t now) {
    assert(!catalog->db->pending); // a session's folder has no feeds/
    DB_RUN(catalog->db, "INSERT INTO feeds(object, name, created, rows, rejected, bytes) VALUES (?, ?, ?, 0, 0, 0)",
           INT(table), STR(name), INT(now));
}

void feed_remove(const Catalog *catalog, const Feed *feed) {
    DB_RUN(catalog->db, "DELETE FROM rejects WHERE feed = ?", INT(feed->id));
    DB_RUN(catalog->db, "DELETE FROM feeds WHERE id = ?", INT(feed->id));
    Memo memo = feed_memo(catalog->db, feed->table, feed->id);
    memo_clear(&memo);
    if (!feeds_of(catalog, feed->table, NULL).count)
        memo_clear(&(Memo){.db = catalog->db, .object = feed->table, .part = MEMO_ORIGINS});
}

bool feed_advance(const Catalog *catalog, int64_t feed, int64_t from, const FeedPlace *to, int64_t rows, int64_t now) {
    TRY(DB_RUN(catalog->db, "SELECT bytes = ? FROM feeds WHERE id = ?", INT(from), INT(feed)));
    DB_RUN(catalog->db,
           "UPDATE feeds SET committed = ?, rows = rows + ?, error = NULL, lines = ?, bytes = ?, bad_in_a_row = ?,"
           " file = ?, header = ?, source = ?, fields = ?, delimiter = ?, date_order = ?, decimal = ?, escape_line = ?,"
           " literal_line = ?, line_end = ?, position = ?, field_columns = ?, column_names = ?, whole_column = ? WHERE "
           "id = ?",
           INT(now), INT(rows), INT(to->lines), INT(to->bytes), INT(to->bad_in_a_row), STR(to->file), BYTES(to->header),
           STR(to->source), INT(to->fields), INT(to->delimiter), INT(to->date_order), INT(to->decimal),
           INT(to->escape_line), INT(to->literal_line), INT(to->line_end), INT((int64_t)to->position),
           BYTES(to->field_columns), BYTES(to->column_names), INT(to->whole_column), INT(feed));
    return true;
}

void feed_add_rejects(const Catalog *catalog, int64_t feed, const Reject *newest, int count, int64_t total) {
    if (!total) return;
    for (const Reject *reject = newest; reject < newest + count; reject++)
        DB_RUN(catalog->db, "INSERT OR REPLACE INTO rejects VALUES (?, ?, ?, ?)", INT(feed), INT(reject->line),
               STR(reject->text), STR(reject->error));
    DB_RUN(catalog->db, "UPDATE feeds SET rejected = rejected + ? WHERE id = ?", INT(total), INT(feed));
    DB_RUN(catalog->db,
           "DELETE FROM rejects WHERE feed = ?1 AND line <="
           " (SELECT line FROM rejects WHERE feed = ?1 ORDER BY line DESC LIMIT 1 OFFSET ?2)",
           INT(feed), INT(REJECTS_KEPT));
}

void feed_set_error(const Catalog *catalog, int64_t feed, const char *error) {
    DB_RUN(catalog->db, "UPDATE feeds SET error = ? WHERE id = ?", STR(error), INT(feed));
}

void feed_each_reject(const Catalog *catalog, int64_t feed, RejectVisitor *visit, void *context) {
    SCOPED_QUERY(query, catalog->db, "SELECT line, text, error FROM rejects WHERE feed = ? ORDER BY line", INT(feed));
    while (db_next(&query)) visit(context, db_int(&query, 0), db_bytes(&query, 1), db_bytes(&query, 2));
}
