// Checksums on the database's pages, below SQLite. A read that meets a bad page fails with SQLITE_IOERR_DATA, whether
// the page is in the database or in its log. docs/format.md has the layout.
#pragma once

#include "base/memory.h"

struct sqlite3;

enum { PAGE_SIZE = 8192 };

#define DAMAGED_PAGE "the store is damaged: a page does not match its checksum"
#define UNLOCKED_VFS "checked-none" // the default VFS, without its locks

void checksum_register(void); // makes the default VFS one that checks

// Makes room for checksums in an empty database.
void checksum_reserve(struct sqlite3 *db);

// The numbers of the bad ones among the file's `count` pages, free ones too. Inside a transaction that has read.
IdList checksum_find_bad_pages(struct sqlite3 *db, int64_t count, Arena *arena);
