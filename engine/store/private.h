// Keeps a store, a backup or an export from everyone but its owner.
#pragma once

#include "base/error.h"

enum { PRIVATE_FILE = 0600, PRIVATE_FOLDER = 0700 };

// Takes the rights of the group and of others from a folder and all that is in it. A folder within that is closed
// already is not entered, so the work is done once. Links are not followed, and what another user owns is left alone.
bool tree_make_private(const char *directory, Error *error);
