// Reads a feed's input, a whole record at a time, and counts it. One thread at a time.
//
// Input goes into batches. Each has a loader of its own, made from the table as it then is and from the FeedPlace
// that the last batch left. So going on after a commit and going on after a restart are the same thing.
#pragma once

#include "load/loader.h"

typedef struct {
    Loader *loader;
    Rejects rejects;
    int64_t feed, from; // the count of bytes at which it starts
    FeedPlace place;    // at its end, once it is taken
} FeedBatch;

typedef struct {
    Arena arena;
    int64_t feed, table;
    const char *file; // such as rows.csv
    LoadMode mode;
    Format format;
    FeedPlace place;
    bool started;      // a record has come since the file was opened
    Buffer unfinished; // what follows `place`
    int64_t dropped;   // bytes of an overlong line that `unfinished` lacks
    Record record;
    FeedBatch *batch; // that takes input, or NULL
} FeedReader;

void feed_reader_start(FeedReader *reader, const Feed *feed, LoadMode mode, Format format);
void feed_reader_free(FeedReader *reader);

bool feed_reader_open_batch(FeedReader *reader, Job *job, const Object *table); // the job must be reading
// Bad records are set aside. It fails only where no later record could be read either.
bool feed_reader_add(FeedReader *reader, Text bytes, Error *error);
int64_t feed_reader_forget_unfinished(FeedReader *reader); // gives how many bytes that was
FeedBatch *feed_reader_take_batch(FeedReader *reader);

bool feed_batch_commit(FeedBatch *batch, Job *job); // its rows, its rejects and its place
void feed_batch_free(FeedBatch *batch);             // NULL is allowed
