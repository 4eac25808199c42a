// Gives a matcher the table's rows on another core, from a snapshot, while the file that replaces them is still being
// read. One thread calls.
#pragma once

#include "ingest/load/matcher.h"

typedef struct BackgroundScan BackgroundScan;

// The matcher has been started. It and the table must outlive the scan.
BackgroundScan *background_scan_start(Store *store, const Table *table, Matcher *matcher);
void background_scan_free(BackgroundScan *scan); // NULL is allowed

// Sees to it that the matcher has the rows as `catalog` shows them, by taking them again if they have changed or if
// `scan` is NULL.
bool background_scan_finish(BackgroundScan *scan, const Catalog *catalog, const Table *table, Matcher *matcher,
                            Waiter *waiter, Error *error);
