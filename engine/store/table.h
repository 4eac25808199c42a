// A table's columns, keys and storage.
//
// Table N keeps its rows in tN(rid, c1, c2, …). A row id is never reused, so rid is also the order of insertion.
// UPDATE and DELETE first copy the row to the undo log uN(seq, rid, c1, c2, …); INSERT writes nothing extra.
// A clone also has rows in its source's storage, so a query reads a table through store/table_rows.h.
// Views and routines keep their columns and parameters here too, and have no storage.
#pragma once

#include "base/syntax/statement.h"
#include "store/catalog.h"

typedef struct {
    int id; // the N of cN
    const char *name;
    Type type;
    bool not_null;
    const char *fallback;      // the text of DEFAULT
    int64_t start, step, next; // of an identity; step is 0 for other columns
    const char *comment;
    bool hidden;          // from *, as an external table's METADATA$ columns are
    const char *computed; // see store/computed.h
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

// See store/share.h.
typedef struct {
    int64_t source, last;
    // The source's id for each of the clone's first columns. In those that were added since, a shared row has NULL.
    IdList columns;
} Share;

typedef struct {
    const Object *object;
    int64_t id;
    Columns columns;
    const Share *share; // of a clone that had rows in its source's storage when it was loaded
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

// Appends ", PREFIXc1, PREFIXc2, …".
void table_add_columns(SqlText *sql, const Table *table, const char *prefix);

// Fails for a table whose rows are not its users' to change. An event table's can be deleted.
bool table_require_writable(const Catalog *catalog, const Object *table, bool deleting, Error *error);

// The first part of the table's METADATA$ROW_ID, which a clone shares with its source.
int64_t table_lineage(const Catalog *catalog, const Table *table);

Table *table_declare(const Catalog *catalog, const Object *object, Columns columns);    // numbers the columns
const Column *table_append_column(const Catalog *catalog, Table *table, Column column); // with an id above its own
void table_save_column(const Catalog *catalog, const Table *table, const Column *column);

Text table_index_lists(const Catalog *catalog, const Table *table); // of the columns of each index, with spaces between
// The longest start of an index that has none but these columns. It is empty if no index starts with one of them.
Indexes table_index_among(const Catalog *catalog, const Table *table, Indexes columns);
int indexes_find(Indexes indexes, int wanted); // its place, or -1
bool table_has_index(const Catalog *catalog, const Table *table, Indexes columns);
