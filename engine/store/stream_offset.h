// What the store keeps of a stream: its source, its mode and its offset.
// Failures stick to the connection.
#pragma once

#include "store/catalog.h"

// Which changes are shown. The numbers are part of the store's format.
typedef enum {
    ALL_CHANGES,
    APPEND_ONLY, // the rows that came, as they were then
    INSERT_ONLY, // of the rows that came, those that are still there
} ChangeMode;

typedef struct {
    const Object *object;
    int64_t source;
    ChangeMode mode;
    bool initial;    // SHOW_INITIAL_ROWS, until the first consumption
    int64_t offset;  // the version consumed up to
    int64_t renewed; // when it was last consumed, or found empty
    int64_t moved;   // the serial of the commit that last moved it
} Stream;

Stream *stream_load(const Catalog *catalog, const Object *object);
void stream_save(const Catalog *catalog, const Stream *stream);

bool streams_have_offset(Db *db, int64_t version); // whether any stands there
