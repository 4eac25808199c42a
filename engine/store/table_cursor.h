// Reads a table a row at a time: by a scan, by key, by id, or from its past. A clone's shared rows are among them.
// Failures stick to the connection.
#pragma once

#include "store/undo.h"

typedef struct {
    const Table *table; // NULL until the cursor is opened
    Indexes key;
    DbQuery query;
} TableCursor;

#define SCOPED_TABLE_CURSOR(name, opened) CLEANUP(table_cursor_close) TableCursor name = opened

typedef enum { ANY_ORDER, ID_ORDER } RowOrder;

// The rows that the table now has, whose ids are above `after`.
TableCursor table_cursor_scan(const Catalog *catalog, const Table *table, int64_t after, RowOrder order);

// These are opened once, and give rows after each seek.
TableCursor table_cursor_by_id(const Catalog *catalog, const Table *table);
TableCursor table_cursor_by_key(const Catalog *catalog, const Table *table, Indexes key);
void table_cursor_seek_id(TableCursor *cursor, int64_t rid);
// To the rows whose key is identical to that of `row`, whose text must last until they have been read.
void table_cursor_seek_key(TableCursor *cursor, const Value *row);
void table_cursor_rewind(TableCursor *cursor); // a cursor that has not come to its end needs this before a seek

// The rows at a mark, and those that a range of versions inserted, updated and deleted. Deleted rows have only ids.
TableCursor table_cursor_at(const Catalog *catalog, const Table *table, Mark at, Mark latest);
TableCursor table_cursor_inserted(const Catalog *catalog, const Table *table, const ChangeRange *range);
TableCursor table_cursor_updated(const Catalog *catalog, const Table *table, const ChangeRange *range);
TableCursor table_cursor_deleted(const Catalog *catalog, const Table *table, const ChangeRange *range);

bool table_cursor_next(TableCursor *cursor);
int64_t table_cursor_id(const TableCursor *cursor);
void table_cursor_read(const TableCursor *cursor, Value *row); // its text lasts until the cursor moves
void table_cursor_close(TableCursor *cursor);

bool table_has_null(const Catalog *catalog, const Table *table, const Column *column);
int64_t table_count_own_rows(const Catalog *catalog, const Table *table, int64_t first_id, int64_t last_id);
