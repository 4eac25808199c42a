// Keeps segments' pages in memory, for all connections. Any thread may call.
//
// SQLite's own cache belongs to one connection, and is emptied whenever another commits. A segment never changes, and
// its id is not used again while the store is open, so nothing here is ever out of date.
#pragma once

#include "base/budget.h"
#include "base/text.h"

// A page fills one of SQLite's, so a value costs one seek wherever it lies.
enum { PAGE_BYTES = 8128 };

typedef struct PageCache PageCache;

PageCache *page_cache_new(const Budget *budget); // it keeps a quarter of that at most, and only what is spare
void page_cache_free(PageCache *cache);

// Copies some of a page's bytes. False if they are not there.
bool page_cache_read(PageCache *cache, int64_t id, size_t start, size_t size, char *out);
void page_cache_add(PageCache *cache, int64_t id, Text bytes);
