// How far a reader has read the tables that it follows, be it a stream, a dynamic table or an alert on new data.
// The history of those tables is kept from there on (session/stream/retention.h). Failures stick to the connection.
#pragma once

#include "store/catalog.h"
#include "store/mark.h"

// Where one table stood.
typedef struct {
    int64_t table, last_row, last_undo;
} TableOffset;

// Usually it is a version. But a refresh may read what its own transaction has written so far, which lies inside a
// version. So a dynamic table's offset is `by_table`, and its version is one that is not past any of `tables`.
typedef struct {
    int64_t version;
    bool by_table;
    LIST(TableOffset) tables; // one that it lacks was empty
} Offset;

Offset offset_by_table(const Catalog *catalog, IdList tables, int64_t version);
const TableOffset *offset_find(Offset offset, int64_t table);                // NULL if it has none for that table
bool offset_is_latest(const Catalog *catalog, Offset offset, IdList tables); // it is by just these, as they are now

Offset offset_load(const Catalog *catalog, const Object *reader); // its version is LATEST if it has read nothing yet
void offset_save(const Catalog *catalog, const Object *reader, Offset offset); // not a stream's, which is consumed
