// How a query reads a table's rows as they now are, with any that it shares (store/share.h).
#pragma once

#include "store/table.h"

// These give what follows FROM, with the columns rid and cN.
const char *table_rows(Arena *arena, const Table *table); // a clone's own rows come first
// In the order of the ids or, with `sought`, in that of the index that starts with this column.
const char *table_rows_in_order(Arena *arena, const Table *table, const Column *sought);
const char *table_rows_by_id(Arena *arena, const Table *table, const char *last); // for a query of ids up to `last`
TextList table_parts(Arena *arena, const Table *table); // apart, for a join to look up rows in each

// A SELECT of only those that a clone shares. With `last` they are read by their ids, and with `sought` by an index.
const char *table_shared_rows(Arena *arena, const Table *clone, const char *last, bool sought);

// Reads a table in order of id, which SQLite is several times slower to do for a clone.
typedef struct {
    const char *own, *shared; // the second is NULL unless the table shares rows
    int64_t table;
    int width; // the id comes after that many columns
} RangeSql;
RangeSql range_sql(Arena *arena, const Table *table, const char *columns, int width); // `columns` is as "c1, c4, "

typedef struct {
    DbQuery own, shared, unshared;
    int64_t own_id, shared_id, unshared_id; // of the row that each is at; INT64_MAX at its end
    int width;
    const DbQuery *given;
} RangeCursor;
RangeCursor range_open(Db *db, const RangeSql *sql, int64_t after, int64_t last);
const DbQuery *range_next(RangeCursor *cursor); // the query that is at the next row, or NULL
void range_close(RangeCursor *cursor);
