// The sizes of tables as text, so that stat() need not print a whole table. The size at one mark is remembered, and
// the size at a later one is that, less the rows that went, plus the rows that came. Any thread may call.
#pragma once

#include "base/format/writer.h"
#include "session/job.h"
#include "store/table_scan.h"

typedef struct Sizes Sizes;

// One row file of a table, with its header.
typedef struct {
    const Table *table;
    Mark mark;
    RowStyle style;
} TableText;

Sizes *sizes_new(void);
void sizes_free(Sizes *sizes);

// The size, or -1 if the quickest way to it is to print the table. The job must be reading.
int64_t size_recall(Job *job, const TableText *text);
void size_remember(Job *job, const TableText *text, int64_t size);
