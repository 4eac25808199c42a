// A stream's offset, its staleness, and its change set in a transaction.
#include "session/stream/stream.h"

#include "base/syntax/lexer.h"
#include "session/option.h"

#include <inttypes.h>
#include <xxhash.h>

const Object *stream_named_source(const Catalog *catalog, const Object *stream) {
    const Object *source = object_get(catalog, stream_load(catalog, stream)->source);
    return source && table_subtype(catalog, source) == TABLE_DIRECTORY ? object_get(catalog, source->parent) : source;
}

bool stream_is_orphan(const Catalog *catalog, const Object *object) {
    return object->kind == KIND_STREAM &&
           !object_is_alive(catalog, object_get(catalog, stream_load(catalog, object)->source));
}

int64_t stream_stale_after(const Catalog *catalog, const Stream *stream) {
    IdList tables = link_targets(catalog, stream->object->id, LINK_FOLLOWS);
    int64_t days = tables.count ? INT32_MAX : 0;
    FOR_EACH (id, tables) {
        const Object *table = object_get(catalog, *id);
        int64_t retention = STATE_OPTION(ObjectState, catalog, table, DATA_RETENTION_TIME_IN_DAYS);
        int64_t extension = STATE_OPTION(ObjectState, catalog, table, MAX_DATA_EXTENSION_TIME_IN_DAYS);
        days = MIN(days, MAX(retention, extension));
    }
    return stream->renewed + days * DAY;
}

const char *definitions_of(const Catalog *catalog, IdList objects) {
    SCOPED_BUFFER(text);
    FOR_EACH (id, objects) {
        const char *body =
            object_is_alive(catalog, object_get(catalog, *id)) ? STATE_GET(ObjectState, catalog, *id, body) : NULL;
        buffer_printf(&text, "%" PRId64 ":%016" PRIx64 " ", *id, body ? (uint64_t)XXH3_64bits(body, strlen(body)) : 0);
    }
    return text_copy(catalog->arena, text_in(&text)).data;
}

static bool definitions_hold(const Catalog *catalog, const char *definitions) {
    IdList objects = {0};
    for (Text rest = text_of(definitions); rest.size;)
        PUSH(catalog->arena, objects, strtoll(text_take_word(&rest).data, NULL, 10));
    return same(definitions, definitions_of(catalog, objects));
}

const char *stream_why_stale(const Catalog *catalog, const Stream *stream, int64_t now) {
    if (!object_is_alive(catalog, object_get(catalog, stream->source))) return "its source was dropped or replaced";
    bool expired = false;
    IdList tables = link_targets(catalog, stream->object->id, LINK_FOLLOWS);
    FOR_EACH (table, tables) {
        if (!object_is_alive(catalog, object_get(catalog, *table))) return "a table beneath it was dropped or replaced";
        expired |= !mark_at(catalog, *table, stream->offset).version;
    }
    const char *definitions = STATE_GET(StreamState, catalog, stream->object->id, definitions);
    if (definitions && !definitions_hold(catalog, definitions)) return "a view or function beneath it was changed";
    if (tables.count && now > stream_stale_after(catalog, stream))
        return "it was not consumed within the retention time";
    return expired ? "the history that it needs has expired" : NULL;
}

bool stream_fail_stale(Job *job, const Stream *stream, const char *why, Position at) {
    return FAIL_AT(job->error, ESTALE, at, "stream %s is stale: %s; recreate it with CREATE OR REPLACE STREAM",
                   name_text(job->arena, stream->object->name), why);
}

bool stream_require_fresh(Job *job, const Stream *stream, Position at) {
    Stream seen = *stream; // the transaction may still be reading from an earlier offset
    seen.offset = MIN(seen.offset, stream_peek(job, stream).from.version);
    const char *why = stream_why_stale(&job->catalog, &seen, job->now);
    return !why || stream_fail_stale(job, stream, why, at);
}

static StreamUse *find_use(const Session *session, int64_t stream) {
    return transaction_stream_use(&session->transaction, stream);
}

Span stream_peek(Job *job, const Stream *stream) {
    const Transaction *transaction = &job->session->transaction;
    const StreamUse *use = find_use(job->session, stream->object->id);
    int64_t from = use ? use->offset : stream->offset,
            end = transaction->pinned ? transaction->pin.version : job->state.version;
    bool initial = use ? use->initial : stream->initial;
    return (Span){{from}, initial ? from : MAX(from, end), initial, stream->mode};
}

Span stream_span(Job *job, const Stream *stream) {
    Transaction *transaction = &job->session->transaction;
    if (!transaction->pinned) transaction->pin = job->state;
    transaction->pinned = true;
    if (!find_use(job->session, stream->object->id))
        PUSH(&transaction->arena, transaction->streams,
             (StreamUse){.stream = stream->object->id, .offset = stream->offset, .initial = stream->initial});
    return stream_peek(job, stream);
}

ChangeRange span_range(const Catalog *catalog, Span span, int64_t table) {
    ChangeRange range = {mark_at(catalog, table, span.from.version), mark_at(catalog, table, span.to),
                         mark_at(catalog, table, LATEST), span.mode == APPEND_ONLY};
    if (span.initial) range.from.last_row = 0;
    if (span.mode == INSERT_ONLY) range.from.last_undo = range.to.last_undo;
    if (!span.from.by_table) return range;
    const TableOffset *place = offset_find(span.from, table);
    range.from = place ? (Mark){.last_row = place->last_row, .last_undo = place->last_undo}
                       : (Mark){.last_undo = range.to.last_undo};
    return range;
}

bool span_has_changes(const Catalog *catalog, Span span, int64_t table) {
    ChangeRange range = span_range(catalog, span, table);
    const Object *object = marks_agree(range.from, range.to) ? NULL : object_get(catalog, table);
    return object && table_has_changes(catalog, table_load(catalog, object), &range);
}

Mark stream_mark_after(const Catalog *catalog, int64_t stream, int64_t version) {
    Mark first = {0};
    IdList tables = link_targets(catalog, stream, LINK_FOLLOWS);
    FOR_EACH (table, tables) {
        Mark next = mark_after(catalog, *table, version);
        if (next.version && (!first.version || next.version < first.version)) first = next;
    }
    return first;
}

Mark stream_mark_at(const Catalog *catalog, int64_t stream, int64_t version) {
    Mark last = {0};
    IdList tables = link_targets(catalog, stream, LINK_FOLLOWS);
    FOR_EACH (table, tables) {
        Mark mark = mark_at(catalog, *table, version);
        if (mark.version > last.version) last = mark;
    }
    return last;
}

static Stream *load_by_id(Job *job, int64_t id) {
    const Object *object = object_get(&job->catalog, id);
    return object ? stream_load(&job->catalog, object) : NULL;
}

// Whether the offset is still where the transaction first saw it.
static bool is_unmoved(Job *job, int64_t id) {
    const StreamUse *use = find_use(job->session, id);
    const Stream *stream = load_by_id(job, id);
    return stream && (!use || use->consumed || (use->offset == stream->offset && use->initial == stream->initial));
}

bool stream_consume(Job *job, int64_t id, int64_t version) {
    Transaction *transaction = &job->session->transaction;
    Stream *stream = load_by_id(job, id);
    if (!stream) return FAIL(job->error, ENOENT, "a stream that the transaction read has been dropped or replaced");
    TRY(stream_require_fresh(job, stream, NOWHERE));
    bool unseen_move = !find_use(job->session, id) && transaction->pinned && stream->moved > transaction->pin.serial;
    if (unseen_move || !is_unmoved(job, id)) {
        error_set(job->error, EBUSY, NOWHERE, "conflict: another consumer moved the offset of stream %s first",
                  name_text(job->arena, stream->object->name));
        transaction->conflict = id;
        return false;
    }
    Span span = stream_span(job, stream);
    int64_t head = MAX(span.to, transaction->pin.version);
    if (version == LATEST) version = MAX(span.to, stream->offset);
    if (version < stream->offset)
        return JOB_FAIL(job, NOWHERE, "version %" PRId64 " is behind the offset, %" PRId64, version, stream->offset);
    if (version > head) return JOB_FAIL(job, NOWHERE, "version %" PRId64 " is past the head, %" PRId64, version, head);
    if (version != stream->offset || stream->initial) stream->moved = job->catalog.write->serial;
    stream->offset = version;
    stream->initial = false;
    stream->renewed = job->now;
    stream_save(&job->catalog, stream);
    find_use(job->session, id)->consumed = true;
    return true;
}

void streams_end_version(Job *job) {
    Write *write = job->catalog.write;
    if (write->tables.count && streams_have_offset(write->db, write->version)) write_next_version(write);
}

bool stream_was_consumed(const Session *session, int64_t stream) {
    const StreamUse *use = find_use(session, stream);
    return use && use->consumed;
}

// Changes that cancelled out would be kept for ever by a stream that is only ever found empty.
static bool holds_old_history(Job *job, const Stream *stream) {
    Mark next = stream_mark_after(&job->catalog, stream->object->id, stream->offset);
    return next.version && next.time < job->now - DAY;
}

void streams_renew(Job *job) {
    // Inside a transaction, a renewal is not worth taking the write lock for.
    const Transaction *transaction = &job->session->transaction;
    if (!job->renewals.count || job->firn->read_only || transaction->mode != AUTOCOMMIT) return;
    StoreState seen = transaction->pinned ? transaction->pin : job->state;
    Error unused, *error = job->error;
    job->error = &unused;
    job->bookkeeping = true;
    job->lock_wait = BRIEF_WAIT;
    bool ok = job_write(job);
    FOR_EACH (id, job->renewals) {
        Stream *stream = ok ? load_by_id(job, *id) : NULL;
        if (!stream || stream->moved > seen.serial) continue;
        if (!stream->initial && !find_use(job->session, *id) && holds_old_history(job, stream))
            stream->offset = MAX(stream->offset, seen.version);
        stream->renewed = job->now;
        stream_save(&job->catalog, stream);
    }
    job_settle(job, ok);
    job->lock_wait = 0;
    job->renewals.count = 0;
    job->error = error;
}
