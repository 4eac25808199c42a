// Row files.
//
// At the root a query is read lazily from its snapshot, with a window kept for the short seeks back that shells make.
// A longer seek back, or a stalled reader that keeps the store's log from shrinking, sends the whole text to a spool
// and gives the snapshot up. In a session, whose connection others need, it goes there at once. It does so too
// while many files are open, since each snapshot costs a connection; opens of the same file then share one text.
#include "frontends/file/session_dir.h"
#include "frontends/file/shared_text.h"
#include "frontends/file/size.h"
#include "ingest/load/signature.h"
#include "session/access.h"
#include "session/housekeeper.h"
#include "session/stream/retention.h"
#include "sql/bind/binder.h"
#include "sql/bind/disclosure.h"
#include "sql/bind/policy.h"
#include "sql/execute/cursor.h"

#include <inttypes.h>

enum { LOOK_BACK = 1 << 18, FEW_FILES = 32 };

struct FirnReader {
    Holder holder; // first, so that a Holder is its reader
    Mutex mutex;
    Firn *firn;
    RowStyle style;
    Error failure;
    Spool text;
    size_t base; // the offset in the file at which the text starts

    int64_t size;        // of the whole file, or -1 while that is not known
    const Spool *shared; // in the place of `text`
    Text key;            // of `shared`
    bool crowded;        // many files were open when this one was

    bool live, held, ended, steady;
    bool measuring;
    TableText stored; // if the rows are a table's
    Operation op;
    Binder binder;
    Relation relation;
    Fields fields;
    Value *row;
    int first_hidden, hidden; // the columns that * leaves out, which are together
    Cursor *cursor;

    bool follows; // follow.*: the text is one commit's changes at a time
    FirnCall call;
    Arena arena;
    int64_t stream, position;
    int columns;
};

static FirnReader *reader_new(const FirnCall *call) {
    FirnReader *reader = memory_alloc(sizeof *reader);
    mutex_init(&reader->mutex, LOCK_READER);
    spool_init(&reader->text, call ? store_scratch(call->firn->store) : NULL);
    reader->size = -1;
    if (!call) return reader;
    reader->firn = call->firn;
    reader->style = (RowStyle){call->format, call->firn->safe_csv};
    reader->measuring = call->measuring;
    reader->crowded = shared_texts_count_open(call->firn->texts, 1) > FEW_FILES;
    return reader;
}

FirnReader *firn_reader_of(const Buffer *text) {
    FirnReader *reader = reader_new(NULL);
    buffer_add(&reader->text.tail, text->data, text->size);
    reader->size = (int64_t)text->size;
    return reader;
}

static bool end_query(FirnReader *reader, bool ok) {
    cursor_close(reader->cursor);
    reader->cursor = NULL;
    reader->live = false;
    return operation_end(&reader->op, ok);
}

static void close_gap(const FirnReader *reader, void *items, size_t size) {
    char *gap = (char *)items + reader->first_hidden * size;
    if (reader->hidden)
        memmove(gap, gap + reader->hidden * size,
                (reader->relation.columns.count - reader->first_hidden - reader->hidden) * size);
}

static void start_query(FirnReader *reader, bool header) {
    Job *job = &reader->op.job;
    cursor_close(reader->cursor);
    spool_free(&reader->text);
    reader->fields = relation_fields(job->arena, &reader->relation);
    reader->row = NEW_ARRAY(job->arena, Value, reader->fields.count);
    reader->hidden = reader->first_hidden = 0;
    for (int i = reader->fields.count; i--;)
        if (reader->relation.columns.items[i].hidden) {
            reader->hidden++;
            reader->first_hidden = i;
        }
    close_gap(reader, reader->fields.items, sizeof(Field));
    reader->fields.count -= reader->hidden;
    reader->cursor = cursor_open(&reader->binder.plan, reader->relation.rel);
    reader->ended = false;
    if (header) format_header(&reader->text.tail, reader->style, reader->fields);
}

static Step print_next(FirnReader *reader, Cursor *cursor, Buffer *out) {
    Step step = cursor_next(cursor, reader->row);
    close_gap(reader, reader->row, sizeof(Value));
    if (step == STEP_ROW) format_row(out, reader->style, reader->fields, reader->row, reader->op.job.zone);
    return step;
}

static void note_size(FirnReader *reader, size_t size) {
    reader->size = (int64_t)size;
    if (reader->stored.table) size_remember(&reader->op.job, &reader->stored, reader->size);
}

// Adds rows until the text has `size` bytes. With SIZE_MAX it takes them all, and lets them go to the spool's file.
static bool produce(FirnReader *reader, size_t size) {
    while (!reader->ended && spool_size(&reader->text) < size) {
        Step step = print_next(reader, reader->cursor, &reader->text.tail);
        TRY(step && (size != SIZE_MAX || spool_settle(&reader->text, reader->op.job.error)));
        if ((reader->ended = step == STEP_END)) note_size(reader, reader->base + spool_size(&reader->text));
    }
    return true;
}

// Runs the query once more, and keeps only the size of its text.
static bool count_bytes(FirnReader *reader) {
    SCOPED_PLAN_CURSOR(cursor, &reader->binder.plan, reader->relation.rel);
    SCOPED_BUFFER(line);
    format_header(&line, reader->style, reader->fields);
    size_t size = 0;
    for (Step step = STEP_ROW; step == STEP_ROW; size += line.size, line.size = 0)
        TRY(step = print_next(reader, cursor, &line));
    note_size(reader, size);
    return true;
}

static void lend_waiter(FirnReader *reader, Waiter *waiter, Error *error) {
    reader->op.job.waiter = waiter;
    reader->op.job.error = error;
}

static bool print_whole(FirnReader *reader) {
    if (reader->base) start_query(reader, true);
    reader->base = 0;
    return produce(reader, SIZE_MAX);
}

static bool spill(FirnReader *reader) {
    return end_query(reader, print_whole(reader));
}

static void release_snapshot(Holder *holder, Waiter *waiter) {
    FirnReader *reader = (FirnReader *)holder;
    LOCKED(&reader->mutex);
    lend_waiter(reader, waiter, &reader->failure);
    if (reader->live) spill(reader);
}

void firn_reader_close(FirnReader *reader) {
    Error unused;
    if (reader->held) housekeeper_remove_holder(reader->firn->housekeeper, &reader->holder);
    lend_waiter(reader, NULL, &unused);
    if (reader->live) end_query(reader, true);
    if (reader->shared) shared_text_release(reader->firn->texts, reader->key);
    if (reader->firn) shared_texts_count_open(reader->firn->texts, -1);
    spool_free(&reader->text);
    arena_free(&reader->arena);
    free(reader);
}

static FirnReader *unless_failed(FirnReader *reader, bool ok) {
    if (ok) return reader;
    firn_reader_close(reader);
    return NULL;
}

// A text is the same for all who read the same object from the same commit, unless it depends on more than that.
static bool spill_shared(FirnReader *reader, const FirnCall *call) {
    const Operation *op = &reader->op;
    SharedTexts *texts = reader->firn->texts;
    bool sharable =
        !call->session && !reader->binder.plan.impure && !reader->binder.plan.clock && !reader->binder.plan.policies;
    reader->key =
        text_of(arena_printf(&reader->arena, "%u %" PRId64 " %" PRId64 " %d %s", call->uid, op->job.state.serial,
                             op->object ? op->object->id : 0, call->format, call->argument ? call->argument : ""));
    if (sharable && (reader->shared = shared_text_find(texts, reader->key))) {
        reader->size = (int64_t)spool_size(reader->shared);
        return end_query(reader, true);
    }
    TRY(spill(reader) && spool_shrink(&reader->text, call->error));
    if (sharable) reader->shared = shared_text_add(texts, reader->key, &reader->text);
    return true;
}

typedef bool BindFile(FirnReader *reader, const char *argument);

static FirnReader *open_query(const FirnCall *call, BindFile *bind) {
    FirnReader *reader = reader_new(call);
    TRY(unless_failed(reader, reader->live = operation_begin(&reader->op, call)));
    binder_start(&reader->binder, &reader->op.job);
    TRY(unless_failed(reader, bind(reader, call->argument)));
    start_query(reader, true);
    if (reader->measuring) return reader;
    if (reader->crowded) return unless_failed(reader, spill_shared(reader, call));
    if (call->session) return unless_failed(reader, spill(reader));
    TRY(unless_failed(reader, produce(reader, LOOK_BACK) && (!reader->ended || end_query(reader, true))));
    reader->holder.release = release_snapshot;
    if ((reader->held = reader->live)) housekeeper_add_holder(call->firn->housekeeper, &reader->holder);
    return reader;
}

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

static bool bind_span(FirnReader *reader, const Stream *stream, Span span) {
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
        if (span.to < span.from)
            return FAIL(job->error, ESTALE, "version %s is behind the offset, %" PRId64, argument, span.from);
    }
    return bind_span(reader, stream, span);
}

FirnReader *firn_read_rows(const FirnCall *call) {
    FirnReader *reader = open_query(call, bind_rows);
    if (reader) reader->steady = call->kind != FIRN_VIEW && !call->argument && !reader->binder.plan.policies;
    return reader;
}

FirnReader *firn_read_changes(const FirnCall *call) {
    return open_query(call, bind_stream_file);
}

static FirnReader *open_rows(const FirnCall *call, Rows *rows) {
    FirnReader *reader = reader_new(call);
    bool ok = !rows || format_rows(&reader->text, call->format, rows, call->firn->safe_csv, call->error);
    rows_release(rows);
    reader->size = (int64_t)spool_size(&reader->text);
    return unless_failed(reader, ok && (!reader->crowded || spool_shrink(&reader->text, call->error)));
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
    for (Mark mark = mark_at(&job->catalog, table->id, retention_horizon(job, table)); mark.version;
         mark = mark_after(&job->catalog, table->id, mark.version))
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
        span = (Span){reader->position, MAX(next.version, reader->position), false, stream->append_only,
                      stream->insert_only};
    }
    *more = first || span.to > span.from;
    reader->stream = stream->object->id;
    reader->position = span.to;
    binder_start(&reader->binder, job);
    TRY(lost || bind_span(reader, stream, span));
    if (first) reader->columns = reader->relation.columns.count;
    return (!lost && reader->columns == reader->relation.columns.count) ||
           FAIL(job->error, ESTALE,
                "the stream was replaced, its columns changed, or its history expired while it was being followed");
}

// Fills the text with the next commit's changes, which may be none, or else waits for a commit.
static bool follow(FirnReader *reader, bool first, Waiter *waiter, Error *error) {
    bool more = false;
    reader->call.waiter = waiter;
    reader->call.error = error;
    TRY(operation_begin(&reader->op, &reader->call));
    int64_t serial = reader->op.job.state.serial;
    bool ok = bind_next_commit(reader, first, &more);
    if (ok && more) {
        reader->base += spool_size(&reader->text);
        start_query(reader, first);
        ok = produce(reader, SIZE_MAX);
    }
    return end_query(reader, ok) && (more || store_await(reader->firn->store, serial, waiter, NEVER, error));
}

FirnReader *firn_read_follow(const FirnCall *call) {
    FirnReader *reader = reader_new(call);
    reader->follows = true;
    reader->call = *call;
    reader->call.session = NULL; // it follows commits, which no transaction can wait for
    reader->call.object = arena_text(&reader->arena, call->object);
    return unless_failed(reader, follow(reader, true, call->waiter, call->error));
}

static bool advance_window(FirnReader *reader, size_t offset, size_t size) {
    if (offset < reader->base) return spill(reader);
    for (;;) {
        size_t unwanted =
            offset - reader->base > LOOK_BACK ? MIN(offset - reader->base - LOOK_BACK, reader->text.tail.size) : 0;
        if (unwanted < LOOK_BACK) unwanted = 0;
        buffer_drop(&reader->text.tail, unwanted);
        reader->base += unwanted;
        size_t wanted = offset - reader->base + size;
        if (reader->ended || reader->text.tail.size >= wanted) return true;
        TRY(produce(reader, MIN(wanted, reader->text.tail.size + (size_t)4 * LOOK_BACK)));
    }
}

bool firn_read(FirnReader *reader, size_t offset, size_t size, Buffer *out, Waiter *waiter, Error *error) {
    LOCKED(&reader->mutex);
    lend_waiter(reader, waiter, &reader->failure);
    if (reader->live && !reader->failure.code && advance_window(reader, offset, size)) reader->failure.code = 0;
    if (reader->failure.code) {
        *error = reader->failure;
        return false;
    }
    while (reader->follows && offset >= reader->base + spool_size(&reader->text))
        TRY(follow(reader, false, waiter, error));
    if (offset < reader->base) return FAIL(error, ESPIPE, "follow cannot seek back that far");
    TRY(spool_read(reader->shared ? reader->shared : &reader->text, offset - reader->base, size, out, error));
    if (reader->firn) reader->firn->journal.counters[COUNT_BYTES_READ] += (int64_t)out->size;
    return true;
}

// A file that is open is about to be read, so its text is kept, unless the disk may lack the room. A query that gives
// other rows each time leaves no choice.
static bool measure(FirnReader *reader) {
    enum { TEXT_PER_STORED_BYTE = 8 };
    Store *store = reader->firn->store;
    if (reader->stored.table && (reader->size = size_recall(&reader->op.job, &reader->stored)) >= 0) return true;
    int64_t stored = store_size(store, false) + store_size(store, true);
    bool keep = reader->binder.plan.impure || disk_room(store_scratch(store)) / TEXT_PER_STORED_BYTE > stored;
    if (!keep || reader->measuring) return count_bytes(reader);
    if (print_whole(reader)) return end_query(reader, true);
    if (reader->binder.plan.impure) return end_query(reader, false);
    start_query(reader, true); // reads go on when the disk takes no writes
    return count_bytes(reader);
}

bool firn_reader_size(FirnReader *reader, int64_t *size, Waiter *waiter, Error *error) {
    *size = 0;
    if (reader->follows) return true;
    LOCKED(&reader->mutex);
    lend_waiter(reader, waiter, &reader->failure);
    if (reader->size < 0 && !reader->failure.code && measure(reader)) reader->failure.code = 0;
    *size = reader->size;
    if (*size >= 0) return true;
    *error = reader->failure;
    return false;
}

// Only a table's present rows are sure to come so quickly that there is nothing to cancel.
void firn_read_ahead(FirnReader *reader, size_t offset, size_t size) {
    Waiter waiter;
    LOCKED(&reader->mutex);
    if (!reader->live || !reader->steady || reader->failure.code || offset < reader->base) return;
    waiter_init(&waiter);
    lend_waiter(reader, &waiter, &reader->failure);
    if (advance_window(reader, offset, size)) reader->failure.code = 0;
    waiter_destroy(&waiter);
}
