// Collects changes to the catalog of a store from before format 7, and then makes them all at once.
// commands/transfer/migration.h decides what they are.
#pragma once

#include "store/catalog.h"

// SQL that the catalog holds.
typedef struct {
    int64_t object;
    const char *key; // of the property, or NULL for a column's DEFAULT
    int64_t column;
    const char *text;
} StoredSql;

void migration_start(Db *db);

RecordCursor stored_sql_all(const Catalog *catalog);
bool stored_sql_next(RecordCursor *cursor, StoredSql *sql);

void migration_rewrite(Db *db, const StoredSql *sql, const char *text);
void migration_replace_fingerprint(Db *db, const char *before, const char *after); // in streams' `definitions`
void migration_add_property(Db *db, int64_t object, const char *key, const char *value);
void migration_finish(Db *db);
