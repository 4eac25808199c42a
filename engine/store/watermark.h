// A file beside the database that names the last commit known to be on the disk.
//
// When SQLite recovers a log, it takes the first frame that fails its checksum for the end, and drops the rest without
// a word. That is right for a write that a crash has torn, and wrong for damage. The watermark tells them apart. It is
// written after each sync and is never synced itself, so it may be behind but is never ahead.
#pragma once

#include "store/connection.h"

int watermark_open(const char *directory); // a descriptor, or -1 if there is no room for the file
void watermark_set(int descriptor, int64_t serial);

// Fails if the database lacks a commit that was on the disk. The connection will then leave the log as it is. Outside a
// transaction. A `fresh` database has no tables yet.
bool watermark_check(const char *directory, Db *db, bool fresh, Error *error);
