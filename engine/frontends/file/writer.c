// The life of a written file: its writes, its end, and the report of its failure.
#include "frontends/file/writer.h"

#include "session/call_scope.h"

static void name_file(FirnWriter *writer) {
    const FirnCall *call = &writer->call;
    const char *folder = writer->folder = error_directory(&writer->arena, call);
    writer->file = (WrittenFile){
        .path = arena_printf(&writer->arena, "%s%s%s", folder, *folder ? "/" : "", writer->kind->file),
        .session = call->object ? NULL : call->session,
        .kind = call->object ? call->kind : FIRN_NOTHING,
        .object = call->object,
        .feed = call->feed,
    };
}

FirnWriter *writer_new(const FirnCall *call, const WriterKind *kind) {
    SessionDir *dir = session_dir_hold(call);
    TRY(dir);
    FirnWriter *writer = memory_alloc(sizeof *writer);
    *writer = (FirnWriter){.kind = kind, .call = *call, .dir = dir, .at = {1, 1}};
    writer->call.session = arena_text(&writer->arena, call->session);
    writer->call.object = arena_text(&writer->arena, call->object);
    writer->call.feed = arena_text(&writer->arena, call->feed);
    name_file(writer);
    spool_init(&writer->spool, store_scratch(call->firn->store));
    return writer;
}

static void doom(FirnWriter *writer) {
    SCOPED_ARENA(arena);
    Session *session = writer->dir->session;
    Waiter waiter;
    waiter_init(&waiter);
    if (session && writer->kind->dooms && session_dir_enter(writer->dir, session, &waiter, &(Error){0})) {
        transaction_spoil(
            session, arena_printf(&arena, "a write to %s failed (%s)", writer->file.path, writer->failure.message));
        session_dir_leave(writer->dir, session);
    }
    waiter_destroy(&waiter);
}

void writer_drop_session(FirnWriter *writer) {
    if (writer->session) session_dir_drop_session(writer->dir, writer->session);
    writer->session = NULL;
}

void writer_reset(FirnWriter *writer, bool failed) {
    if (writer->kind->reset) writer->kind->reset(writer, failed);
    writer_drop_session(writer);
    activity_end(&writer->call.firn->journal, &writer->activity);
    buffer_free(&writer->text);
    writer->scanned = 0;
    writer->checked = 0;
    writer->looked = 0;
    writer->pending = false;
}

static bool report(FirnWriter *writer, bool ok) {
    Firn *firn = writer->call.firn;
    session_dir_report(writer->dir, writer->call.lineage, writer->folder, ok ? NULL : writer->call.error);
    if (ok) return true;
    writer->failure = *writer->call.error;
    journal_failure(&firn->journal, clock_now(&firn->clock), writer->file.path, &writer->failure);
    writer_reset(writer, true);
    doom(writer);
    return false;
}

// A write is good once it has taken effect, and not as soon as it is accepted.
static bool report_effect(FirnWriter *writer, bool ok) {
    if (ok) failed_closes_clear(writer->call.firn->failed_closes, &writer->file);
    return report(writer, ok);
}

static void note_failed_close(FirnWriter *writer) {
    Firn *firn = writer->call.firn;
    failed_closes_add(firn->failed_closes, &writer->file, writer->dir->user, clock_now(&firn->clock), &writer->failure);
}

// All that was written has run, and there is no commit to come.
static bool is_up_to_date(const FirnWriter *writer) {
    return !writer->kind->dooms && !text_trim(text_in(&writer->text)).size;
}

static bool start_call(FirnWriter *writer, Waiter *waiter, Error *error) {
    writer->call.waiter = waiter;
    writer->call.error = error;
    if (!writer->failure.code) return true;
    *error = writer->failure;
    return false;
}

bool firn_write(FirnWriter *writer, const char *bytes, size_t size, Waiter *waiter, Error *error) {
    TRY(start_call(writer, waiter, error));
    writer->pending |= size > 0;
    writer->call.firn->journal.counters[COUNT_BYTES_LOADED] += (int64_t)size;
    if (!size) return true;
    bool ok = writer->kind->add(writer, (Text){bytes, size}, false);
    return is_up_to_date(writer) ? report_effect(writer, ok) : report(writer, ok);
}

bool firn_writer_pending(const FirnWriter *writer) {
    return writer->pending || writer->failure.code;
}

static bool finish(FirnWriter *writer) {
    // What has run has been reported, and by now the error of a later write may stand in its place.
    bool reported = is_up_to_date(writer);
    bool ok = writer->kind->add(writer, text_of(""), true);
    if (ok) writer_reset(writer, false);
    return (ok && reported) || report_effect(writer, ok);
}

static bool discard(FirnWriter *writer, const char *fate, const char *what) {
    return report(writer,
                  FAIL(writer->call.error, ECANCELED, "the writing process %s, so %s was discarded", fate, what));
}

// An append loses nothing by keeping its whole records, whatever became of its writer.
static bool end_unsure(FirnWriter *writer) {
    static const char fate[] = "ended with the file open and may have been killed";
    if (!writer->loader || writer->mode != LOAD_APPEND) return discard(writer, fate, "what it had not committed");
    if (!row_file_has_unfinished(&writer->loader->file)) return finish(writer);
    return writer->kind->sync(writer) ? discard(writer, fate, "its unfinished last line") : report(writer, false);
}

static bool end(FirnWriter *writer, FirnEnding ending) {
    if (writer->kind->survive && ONE_OF(ending, FIRN_DISCARD, FIRN_UNSURE))
        return report(writer, writer->kind->survive(writer));
    switch (ending) {
    case FIRN_SYNC: return !writer->kind->sync || report_effect(writer, writer->kind->sync(writer));
    case FIRN_DISCARD: return discard(writer, "was killed", "what it had not committed");
    case FIRN_ABANDON: return discard(writer, "ended with a failing status", "what it had not committed");
    case FIRN_UNSURE: return end_unsure(writer);
    default: return finish(writer);
    }
}

bool firn_writer_end(FirnWriter *writer, FirnEnding ending, Waiter *waiter, Error *error) {
    TRY(start_call(writer, waiter, error));
    if (!writer->pending || end(writer, ending)) return true;
    if (firn_ending_is_close(ending)) note_failed_close(writer);
    return false;
}

void firn_writer_close(FirnWriter *writer) {
    if (writer->kind->close) writer->kind->close(writer);
    writer_reset(writer, true);
    spool_free(&writer->spool);
    session_dir_release(writer->dir);
    arena_free(&writer->arena);
    free(writer);
}

bool firn_writer_fail(FirnWriter *writer, bool at_close, Error *error) {
    TRY(start_call(writer, NULL, error));
    report(writer, false);
    if (at_close) note_failed_close(writer);
    return false;
}

void firn_report_refusal(const FirnCall *call, const char *path) {
    SCOPED_ARENA(arena);
    FirnCall lookup = *call;
    lookup.error = &(Error){0};
    SessionDir *dir = session_dir_hold(&lookup);
    if (dir) session_dir_report(dir, call->lineage, error_directory(&arena, call), call->error);
    session_dir_release(dir);
    firn_log_failure(call, path);
}
