// A stream's follow.* files, which never end. They give one commit's changes at a time, and hold no snapshot between.
#include "frontends/file/reader.h"
#include "session/access.h"

static bool bind_next_commit(FirnReader *reader, bool first, bool *more) {
    Job *job = &reader->op.job;
    const Stream *stream = stream_load(&job->catalog, reader->op.object);
    TRY(access_require(job, stream->object, "SELECT", NOWHERE));
    Span span = stream_peek(job, stream);
    bool lost = !first && reader->stream != stream->object->id;
    if (!first) {
        IdList tables = link_targets(&job->catalog, stream->object->id, LINK_FOLLOWS);
        FOR_EACH (table, tables) lost |= !mark_at(&job->catalog, *table, reader->position).version;
        Mark next = stream_mark_after(&job->catalog, stream->object->id, reader->position);
        span = (Span){{reader->position}, MAX(next.version, reader->position), .mode = stream->mode};
    }
    *more = first || span.to > span.from.version;
    reader->stream = stream->object->id;
    reader->position = span.to;
    binder_start(&reader->binder, job);
    TRY(lost || reader_bind_span(reader, stream, span));
    if (first) reader->columns = reader->relation.columns.count;
    return (!lost && reader->columns == reader->relation.columns.count) ||
           FAIL(job->error, ESTALE,
                "the stream was replaced, its columns changed, or its history expired while it was being followed");
}

static bool reader_follow(FirnReader *reader, bool first, Waiter *waiter, Error *error) {
    bool more = false;
    reader->call.waiter = waiter;
    reader->call.error = error;
    TRY(operation_begin(&reader->op, &reader->call));
    int64_t serial = reader->op.job.state.serial;
    bool ok = bind_next_commit(reader, first, &more);
    if (ok && more) {
        reader->base += spool_size(&reader->text);
        reader_start_query(reader, first);
        ok = reader_produce(reader, SIZE_MAX);
    }
    return reader_end_query(reader, ok) && (more || store_await(reader->firn->store, serial, waiter, NEVER, error));
}

FirnReader *firn_read_follow(const FirnCall *call) {
    FirnReader *reader = reader_new(call);
    reader->follow = reader_follow;
    reader->call = *call;
    reader->call.session = NULL; // it follows commits, which no transaction can wait for
    reader->call.object = arena_text(&reader->arena, call->object);
    return reader_unless_failed(reader, reader_follow(reader, true, call->waiter, call->error));
}
