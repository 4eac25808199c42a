// Which rows each file holds: a table's, a view's, a stream's changes, a result, a history or a list of versions.
#include "frontends/file/reader.h"
#include "ingest/load/signature.h"
#include "session/access.h"
#include "session/stream/retention.h"
#include "sql/bind/disclosure.h"
#include "sql/bind/policy.h"

#include <inttypes.h>

// A file has the stored columns only, so that it can be written back. `last` is one more for its rel, or NULL.
static bool protect(FirnReader *reader, const Object *object, Expr *last) {
    Binder *b = &reader->binder;
    const Rel *bare = reader->relation.rel;
    TRY(bind_protected(b, object, &reader->relation));
    if (reader->relation.rel == bare) return true;
    reader->stored.table = NULL; // its size depends on who reads it
    reader->relation = relation_project(b, reader->relation.rel, reader->relation.columns);
    if (last) rel_add(&b->plan, reader->relation.rel, last->type, last);
    return true;
}

bool reader_bind_span(FirnReader *reader, const Stream *stream, Span span) {
    reader->style.signs_nulls = true; // to apply.*, a key that is missing means an unchanged value
    return bind_stream_span(&reader->binder, stream, span, NOWHERE, &reader->relation) &&
           protect(reader, object_get(&reader->op.job.catalog, stream->source), NULL);
}

// With no object named, the rows are the outbox's.
static bool bind_rows(FirnReader *reader, const char *argument) {
    Binder *b = &reader->binder;
    Relation *out = &reader->relation;
    const Object *object = reader->op.object;
    int64_t version = LATEST;
    if (!object) object = object_get(&b->job->catalog, OUTBOX_ID);
    TRY(object);
    bool allowed = access_require(b->job, object, "SELECT", NOWHERE);
    TRY((allowed || object->id == OUTBOX_ID) && (!argument || path_version(b->job, object, argument, &version)));
    if (object->kind == KIND_VIEW) return bind_view(b, object, out) && protect(reader, object, NULL);
    const Table *table = table_load(&b->job->catalog, object);
    reader->style = signature_style(b->job, table, reader->style.format);
    if (allowed) reader->stored = (TableText){table, mark_at(&b->job->catalog, table->id, version), reader->style};
    *out = bind_past(b, table, allowed ? version : 0);
    TRY(protect(reader, object, rel_column(&b->plan, out->rel, out->columns.count)));
    Expr *rid = rel_column(&b->plan, out->rel, out->columns.count);
    out->rel = rel_passing(&b->plan, REL_SORT, out->rel);
    out->rel->outputs.count--;
    PUSH(b->arena, out->rel->order, (SortKey){rid, {.nulls_first = true}});
    return true;
}

static bool bind_stream_file(FirnReader *reader, const char *argument) {
    Job *job = &reader->op.job;
    const Object *object = reader->op.object;
    const Stream *stream = stream_load(&job->catalog, object);
    TRY(access_require(job, object, "SELECT", NOWHERE) && stream_source(job, stream, NOWHERE));
    Span span = (reader->measuring ? stream_peek : stream_span)(job, stream); // stat() fixes no change set
    if (argument) {
        int64_t head = MAX(span.to, job->session->transaction.pin.version);
        if (!text_to_int(text_of(argument), &span.to) || span.to > head)
            return FAIL(job->error, ENOENT, "version %s is past the head, %" PRId64, argument, head);
        if (span.to < span.from.version)
            return FAIL(job->error, ESTALE, "version %s is behind the offset, %" PRId64, argument, span.from.version);
    }
    return reader_bind_span(reader, stream, span);
}

FirnReader *firn_read_rows(const FirnCall *call) {
    FirnReader *reader = reader_open_query(call, bind_rows);
    if (reader) reader->steady = call->kind != FIRN_VIEW && !call->argument && !reader->binder.plan.policies;
    return reader;
}

FirnReader *firn_read_changes(const FirnCall *call) {
    return reader_open_query(call, bind_stream_file);
}

static FirnReader *open_rows(const FirnCall *call, Rows *rows) {
    FirnReader *reader = reader_new(call);
    bool ok = !rows || format_rows(&reader->text, call->format, rows, call->firn->safe_csv, call->error);
    rows_release(rows);
    reader->size = (int64_t)spool_size(&reader->text);
    return reader_unless_failed(reader, ok && (!reader->crowded || spool_shrink(&reader->text, call->error)));
}

FirnReader *firn_read_result(const FirnCall *call) {
    SessionDir *dir = session_dir_hold(call);
    TRY(dir);
    Rows *rows;
    bool ok = session_dir_result(dir, call->lineage, &rows, call->error);
    session_dir_release(dir);
    return ok ? open_rows(call, rows) : NULL;
}

static Rows *list_versions(Job *job, const Object *table) {
    TRY(require_rows_countable(job, table));
    Rows *rows =
        job_rows(job, fields_parse(job->arena, "VERSION:i COMMITTED_ON:t INSERTED:i UPDATED:i DELETED:i ROW_COUNT:i"));
    for (Mark mark = mark_at(&job->catalog, table->id, retention_horizon(job, table));
         mark.version && mark.version <= job->state.version; mark = mark_after(&job->catalog, table->id, mark.version))
        if (!rows_add(rows,
                      (Value[]){value_int(mark.version), value_int(mark.time), value_int(mark.inserted),
                                value_int(mark.updated), value_int(mark.deleted), value_int(mark.row_count)},
                      job->error)) {
            rows_release(rows);
            return NULL;
        }
    return rows;
}

static FirnReader *open_listing(const FirnCall *call, Rows *(*list)(Job *, const Object *)) {
    Operation op;
    TRY(operation_begin(&op, call));
    Rows *rows = list(&op.job, op.object);
    if (operation_end(&op, rows)) return open_rows(call, rows);
    rows_release(rows);
    return NULL;
}

FirnReader *firn_read_history(const FirnCall *call) {
    return open_listing(call, KINDS[path_kind(call->kind)]->history);
}

FirnReader *firn_read_versions(const FirnCall *call) {
    return open_listing(call, list_versions);
}
