// Turns a query into the text of a file, which can be read at any offset.
//
// At the root a query is read lazily from its snapshot, with a window kept for the short seeks back that shells make.
// A longer seek back, or a stalled reader that keeps the store's log from shrinking, sends the whole text to a spool
// and gives the snapshot up. In a session, whose connection others need, it goes there at once. It does so too
// while many files are open, since each snapshot costs a connection; opens of the same file then share one text.
#include "frontends/file/reader.h"

#include "frontends/file/shared_text.h"

#include <inttypes.h>

enum { LOOK_BACK = 1 << 18, FEW_FILES = 32 };

FirnReader *reader_new(const FirnCall *call) {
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

bool reader_end_query(FirnReader *reader, bool ok) {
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

void reader_start_query(FirnReader *reader, bool header) {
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

bool reader_produce(FirnReader *reader, size_t size) {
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
    if (reader->base) reader_start_query(reader, true);
    reader->base = 0;
    return reader_produce(reader, SIZE_MAX);
}

static bool spill(FirnReader *reader) {
    return reader_end_query(reader, print_whole(reader));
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
    if (reader->live) reader_end_query(reader, true);
    if (reader->shared) shared_text_release(reader->firn->texts, reader->key);
    if (reader->firn) shared_texts_count_open(reader->firn->texts, -1);
    spool_free(&reader->text);
    arena_free(&reader->arena);
    free(reader);
}

FirnReader *reader_unless_failed(FirnReader *reader, bool ok) {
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
        return reader_end_query(reader, true);
    }
    TRY(spill(reader) && spool_shrink(&reader->text, call->error));
    if (sharable) reader->shared = shared_text_add(texts, reader->key, &reader->text);
    return true;
}

FirnReader *reader_open_query(const FirnCall *call, BindFile *bind) {
    FirnReader *reader = reader_new(call);
    TRY(reader_unless_failed(reader, reader->live = operation_begin(&reader->op, call)));
    binder_start(&reader->binder, &reader->op.job);
    TRY(reader_unless_failed(reader, bind(reader, call->argument)));
    reader_start_query(reader, true);
    if (reader->measuring) return reader;
    if (reader->crowded) return reader_unless_failed(reader, spill_shared(reader, call));
    if (call->session) return reader_unless_failed(reader, spill(reader));
    TRY(reader_unless_failed(reader,
                             reader_produce(reader, LOOK_BACK) && (!reader->ended || reader_end_query(reader, true))));
    reader->holder.release = release_snapshot;
    if ((reader->held = reader->live)) housekeeper_add_holder(call->firn->housekeeper, &reader->holder);
    return reader;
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
        TRY(reader_produce(reader, MIN(wanted, reader->text.tail.size + (size_t)4 * LOOK_BACK)));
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
    while (reader->follow && offset >= reader->base + spool_size(&reader->text))
        TRY(reader->follow(reader, false, waiter, error));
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
    if (print_whole(reader)) return reader_end_query(reader, true);
    if (reader->binder.plan.impure) return reader_end_query(reader, false);
    reader_start_query(reader, true); // reads go on when the disk takes no writes
    return count_bytes(reader);
}

bool firn_reader_size(FirnReader *reader, int64_t *size, Waiter *waiter, Error *error) {
    *size = 0;
    if (reader->follow) return true;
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
