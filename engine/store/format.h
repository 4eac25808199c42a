// The store's directory and the layout of its database.
#pragma once

#include "store/connection.h"

#define STORE_DATABASE "firn.db"
#define STORE_LOCK "lock"
#define STORE_RESERVE "reserve"     // store/space.h
#define STORE_SEQUENCES "sequences" // store/sequences.h
#define STORE_WATERMARK "watermark" // store/watermark.h

enum { STORE_FORMAT = 7, ACCOUNT_ID = 1 };

// Fails, having changed nothing, unless the directory is empty or holds a store that this program can read.
bool format_check_directory(const char *directory, bool *fresh, Error *error);

// Likewise for the opened database, whose log may be newer than its header. It is `fresh` if it has no tables yet.
bool format_check_database(Db *db, bool *fresh, Error *error);

void format_create(Db *db); // in an empty database
void format_stamp(Db *db);  // writes the format's number, even where it stands already
bool format_is_old(Db *db); // see store/conversion.h

// Opens the database so that no file is made or changed, as on read-only media. `beside_mount` allows for a writer.
Db *format_open_untouched(const char *directory, bool beside_mount, Error *error);

// Takes the lock that allows one mount for each store, and returns its descriptor, or -1.
int format_lock(const char *directory, bool read_only, Error *error);
