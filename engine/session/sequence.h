// NEXTVAL. A value is handed out from memory, so that a query needs no write lock, and each commit then records
// how far its sequences have come. So no value that reached the store is ever given again.
// Any thread may call, with a job of its own.
#pragma once

#include "session/job.h"

typedef struct Sequences Sequences;

Sequences *sequences_new(void);
void sequences_free(Sequences *sequences);

// The job must be reading.
bool sequence_next(Job *job, int64_t sequence, int64_t *value);
int64_t sequence_peek(Job *job, int64_t sequence);

// Writes the positions of the sequences that have moved since they were last committed; and notes that commit.
void sequences_record(Sequences *sequences, Write *write);
void sequences_committed(Sequences *sequences, const Write *write);
