// Reads a feed's input, a whole record at a time, and counts it.
//
// Input goes into batches. Each has a loader of its own, made from the table as it then is and from the FeedPlace
// that the last batch left. So going on after a commit and going on after a restart are the same thing.
//
// A batch of changes ends only between two of the source's transactions. If it is taken while one is open, the reader
// rewinds to the start of that one, and reads it again into the next batch. There it comes first, so that batch cannot
// be taken until it ends. So no more than one batch's text is ever kept, however long a transaction is.
#pragma once

#include "ingest/load/feed_layout.h"

// A point between two transactions. A change outside any is a transaction of its own.
typedef struct {
    RowsMark rows;
    int64_t lines, bytes, line_end;
    uint64_t position;
} FeedCut;

typedef struct {
    Loader *loader;
    Rejects rejects;
    int64_t feed, from; // the count of bytes at which it starts
    LIST(FeedCut) cuts; // before each transaction
    bool is_cut;        // its rows from `end` on are not to be committed
    RowsMark end;
    FeedPlace place; // at its end, once it is taken
} FeedBatch;

typedef struct {
    Arena arena;
    int64_t feed, table;
    const char *name;
    LoadMode mode;
    Format format;
    FeedPlace place;
    FeedLayout layout;
    Buffer unfinished;  // what follows `place`
    int64_t dropped;    // bytes of an overlong line that `unfinished` lacks
    Buffer transaction; // the text of the open one, unless that is the first of its batch
    bool rewound;       // `unfinished` has whole records, which the next feed_reader_add() reads
    Record record;
    FeedBatch *batch; // that takes input, or NULL
} FeedReader;

void feed_reader_start(FeedReader *reader, const Feed *feed, LoadMode mode, Format format);
void feed_reader_free(FeedReader *reader);

bool feed_reader_open_batch(FeedReader *reader, Job *job, const Object *table); // the job must be reading
// A bad row is set aside. A bad change fails, and so does a record after which no other could be read. What came
// before that record's transaction can still be committed.
bool feed_reader_add(FeedReader *reader, Text bytes, Error *error);
void feed_reader_pause(FeedReader *reader); // no more input is coming for now

// Counts of bytes: all that have come, and those that need no more input in order to be committed.
int64_t feed_reader_received(const FeedReader *reader);
int64_t feed_reader_accepted(const FeedReader *reader);

bool feed_reader_can_commit(const FeedReader *reader); // the batch has a whole record or transaction
FeedBatch *feed_reader_take_batch(FeedReader *reader);

bool feed_batch_commit(FeedBatch *batch, Job *job); // its rows, its rejects and its place
// After a failed commit, drops the transaction with the change that failed, and all after it. False if none is left.
bool feed_batch_cut_before(FeedBatch *batch, const Error *failure);
void feed_batch_free(FeedBatch *batch); // NULL is allowed
