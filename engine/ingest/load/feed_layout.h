// Which column each field or key of a feed's input goes to, while the table's columns change.
//
// A producer does not know that its table was altered. So its records go on meaning what they meant, just as if they
// had been committed before the change: a column that was added is left out, one that was renamed still gets its
// values, and those of one that was dropped go nowhere.
//
// For that the feed's place keeps columns by id. Input with names, in a header or as keys, may use any name that the
// feed has seen a column have. Input with no header keeps the columns that its first record went to.
#pragma once

#include "ingest/load/loader.h"

typedef struct {
    Arena *arena;           // for what goes into the place
    FeedPlace *place;       // the reader's
    const char *file;       // such as rows.csv
    Loader *loader;         // of the batch that takes input
    bool started;           // a record has come since the file was opened
    Text columns_at_open;   // as FeedPlace.field_columns has them
    bool fields_have_moved; // a column has gone from among those of a file with no header
    char delimiter;         // of feed_layout_dialect()
    Record record;
} FeedLayout;

void feed_layout_start_batch(FeedLayout *feed, Loader *loader);

// The rest is for CSV and TSV. The layout is settled by the first header or row.
bool feed_layout_is_settled(const FeedLayout *feed);
bool feed_layout_fits(const FeedLayout *feed, int fields); // a settled one takes a record with that many
Dialect feed_layout_dialect(FeedLayout *feed);             // by which the next record will be split

// Readies the loader for a record. A header may unsettle the layout, and `*skip` is set if it is the one in use.
bool feed_layout_prepare(FeedLayout *feed, Text record, bool *skip, Error *error);
void feed_layout_settle(FeedLayout *feed, Text record); // as the loader has just laid it out
void feed_layout_note_row(FeedLayout *feed);            // that the loader has just read under a settled layout

// After a record has failed as a row. If it is another header, as a log may have after a rotation, the layout is
// unsettled for it, and `*is_header` is set.
bool feed_layout_reconsider(FeedLayout *feed, Text record, bool *is_header, Error *error);
