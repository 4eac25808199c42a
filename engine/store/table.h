// A table's columns, keys and indexes. Views and routines keep their columns and parameters here too, and have no rows.
#pragma once

#include "base/syntax/statement.h"
#include "store/catalog.h"

typedef struct {
    int id; // by which segments and images know it. It is never given twice in a table.
    const char *name;
    Type type;
    bool not_null;
    const char *fallback;      // the text of DEFAULT
    int64_t start, step, next; // of an identity; step is 0 for other columns
    const char *comment;
    bool hidden;          // from *, as an external table's METADATA$ columns are
    const char *computed; // see store/computed.h
    Text missing;         // see column_missing_value()
} Column;
typedef LIST(Column) Columns;
typedef LIST(int) Indexes; // positions in a list of columns

typedef struct {
    int id;
    KeyKind kind;
    const char *name;
    Indexes columns;
    const char *target; // what follows REFERENCES
} Key;
typedef LIST(Key) Keys;

typedef struct {
    const Object *object;
    int64_t id;
    Columns columns;
} Table;

// A type as the catalog has it: the integer of type_encode(), or the name of one that has a detail.
const char *type_to_stored(Arena *arena, Type type);
Type type_from_stored(const char *stored);
bool type_is_indexed_as_spelt(Type type); // equal values may be stored differently, so a lookup by key can miss some

Table *table_load(const Catalog *catalog, const Object *object);
int table_column_index(const Table *table, const char *name); // or -1
bool columns_agree(Columns a, Columns b);                     // rows that suit the one suit the other
Columns columns_parse(Arena *arena, const char *text);        // as fields_parse() reads it
bool table_altered_since(const Catalog *catalog, int64_t table, int64_t serial);
Fields table_fields(Arena *arena, const Table *table);
Indexes table_all_columns(Arena *arena, const Table *table);
Keys table_keys(const Catalog *catalog, const Table *table);
Indexes table_primary_key(const Catalog *catalog, const Table *table); // empty if there is none

// A list of columns is written "_1_4_", in the catalog and in the names of indexes.
const char *column_list_text(Arena *arena, const Table *table, Indexes columns);
Indexes column_list_parse(Arena *arena, const Table *table, const char *text);

// Fails for a table whose rows are not its users' to change. An event table's can be deleted.
bool table_require_writable(const Catalog *catalog, const Object *table, bool deleting, Error *error);

// The first part of the table's METADATA$ROW_ID, which a clone shares with its source.
int64_t table_lineage(const Catalog *catalog, const Table *table);

Table *table_declare(const Catalog *catalog, const Object *object, Columns columns);    // numbers the columns
const Column *table_append_column(const Catalog *catalog, Table *table, Column column); // with an id above its own
void table_save_column(const Catalog *catalog, const Table *table, const Column *column);

int indexes_find(Indexes indexes, int wanted); // its place, or -1

typedef LIST(Indexes) IndexList;
IndexList table_indexes(const Catalog *catalog, const Table *table); // the columns of each (store/index.h)
void table_declare_index(const Catalog *catalog, const Table *table, Indexes columns, bool exists);
bool table_has_index(const Catalog *catalog, const Table *table, Indexes columns); // that starts with these

typedef struct {
    Indexes columns;
    int place;  // among the table's
    int usable; // how many of its first columns are among those that were asked for; 0 if there is no such index
} IndexChoice;
// The index with the most usable columns. Of several, one that goes on with the column `next`.
IndexChoice table_choose_index(const Catalog *catalog, const Table *table, Indexes columns, int next);

// Rows are wanted whose `columns` are not distinct from one of some keys.
typedef struct {
    Indexes columns;
    bool ranked; // of each key, only the rows that can come first by the column `best`
    bool descending;
    int best;
} Lookup;
