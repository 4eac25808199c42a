// Keeps a store from filling its disk so far that nothing can be deleted.
//
// Two rules do it. A commit first claims the room that its checkpoint will need, so the log can always be emptied. And
// a reserve file holds room for the small transactions that get out of a full disk, such as DROP; it is lent to each
// transaction while the disk is nearly full, and no rows may use it. Only the thread with the write lock may call.
#pragma once

#include "base/error.h"

typedef struct {
    const char *directory;
    int database, reserve; // descriptors, or -1 in a store that is read-only
    int64_t held, wanted;  // by the reserve
} Space;

// Closing any descriptor of the database would drop SQLite's locks on it, so this is closed after the last connection.
void space_open(Space *space, const char *directory);
void space_close(Space *space);

void space_lend_reserve(Space *space); // if the disk is nearly full
bool space_claim(Space *space, int64_t database_size, bool for_rows, Error *error);
int64_t space_allocated(const Space *space); // to the database, with what has been claimed for it
bool space_is_short(const Space *space);     // the reserve is not whole
void space_restore_reserve(Space *space);

// How many bytes one step of deleting or compacting may write to the log.
int64_t space_for_step(const Space *space);
