// Rewrites the SQL that a store from before format 7 holds, so that it goes on meaning what it did.
#pragma once

#include "session/firn.h"

// A writable connection must be in the transaction that upgrades the store, and not have stamped it yet. A read-only
// one gets temporary views in front of the catalog's tables, which show the new text. A store of format 7 is left
// alone.
void migrate_definitions(const Firn *firn, Db *db);
