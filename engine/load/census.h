// Gives a matcher the table's rows on another core, from a snapshot, while the file that replaces them is still being
// read. One thread calls.
#pragma once

#include "load/matcher.h"

typedef struct Census Census;

// The matcher has been started. It and the table must outlive the census.
Census *census_start(Store *store, const Table *table, Matcher *matcher);
void census_free(Census *census); // NULL is allowed

// Sees to it that the matcher has the rows as `catalog` shows them, by taking them again if they have changed or if
// `census` is NULL.
bool census_finish(Census *census, const Catalog *catalog, const Table *table, Matcher *matcher, Waiter *waiter,
                   Error *error);
