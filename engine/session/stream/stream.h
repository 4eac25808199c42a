// Streams: an offset into the history of the tables that they follow. The job must be reading.
#pragma once

#include "session/job.h"
#include "store/offset.h"
#include "store/stream_offset.h"
#include "store/table_scan.h"

// The changes from an offset up to a version. With `initial`, the rows at `from` count as inserted.
typedef struct Span {
    Offset from;
    int64_t to;
    bool initial;
    ChangeMode mode;
} Span;

// What views and functions are now, as text, so that a change of one is noticed.
const char *definitions_of(const Catalog *catalog, IdList objects);

// What the stream is ON: for a directory table, its stage. NULL once that is gone for good.
const Object *stream_named_source(const Catalog *catalog, const Object *stream);
bool stream_is_orphan(const Catalog *catalog, const Object *object); // it is a stream, and its source was dropped

int64_t stream_stale_after(const Catalog *catalog, const Stream *stream);
const char *stream_why_stale(const Catalog *catalog, const Stream *stream, int64_t now); // NULL while it is not
bool stream_require_fresh(Job *job, const Stream *stream, Position at);
bool stream_fail_stale(Job *job, const Stream *stream, const char *why, Position at); // gives false

// The change set that the job's transaction sees: the same each time, and ending where the transaction began.
Span stream_span(Job *job, const Stream *stream);

// What a read would see now, without fixing it for the transaction.
Span stream_peek(Job *job, const Stream *stream);

bool span_has_changes(const Catalog *catalog, Span span, int64_t table);
ChangeRange span_range(const Catalog *catalog, Span span, int64_t table);

// The first commit after `version` that changed a table that the stream follows, and the last up to it.
Mark stream_mark_after(const Catalog *catalog, int64_t stream, int64_t version);
Mark stream_mark_at(const Catalog *catalog, int64_t stream, int64_t version);

// Moves the offset to `version`, or to the end of the change set if that is LATEST. If another consumer has taken
// the changes, this fails and the transaction can only roll back. The job must be writing.
bool stream_consume(Job *job, int64_t stream, int64_t version);
bool stream_was_consumed(const Session *session, int64_t stream);

// For DDL in a transaction that goes on. A stream that it has made may have its offset at the version that is being
// written, and would not show what the transaction adds to that. If so, the transaction goes on in the next version.
void streams_end_version(Job *job);

// Restarts the staleness clock of the streams in job->renewals. Call it after job_settle().
void streams_renew(Job *job);
