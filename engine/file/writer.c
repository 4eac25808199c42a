// The life of a written file: its writes, its end, and the report of its failure.
#include "file/writer.h"

FirnWriter *writer_new(const FirnCall *call, const WriterKind *kind) {
    SessionDir *dir = session_dir_hold(call);
    TRY(dir);
    FirnWriter *writer = memory_alloc(sizeof *writer);
    *writer = (FirnWriter){.kind = kind, .call = *call, .dir = dir, .at = {1, 1}};
    writer->call.session = arena_text(&writer->arena, call->session);
    writer->call.object = arena_text(&writer->arena, call->object);
    writer->call.feed = arena_text(&writer->arena, call->feed);
    spool_init(&writer->spool, store_scratch(call->firn->store));
    return writer;
}

static void doom(FirnWriter *writer, const char *directory) {
    SCOPED_ARENA(arena);
    Session *session = writer->dir->session;
    Waiter waiter;
    waiter_init(&waiter);
    if (session && writer->kind->dooms && session_dir_enter(writer->dir, session, &waiter, &(Error){0})) {
        transaction_doom(session, arena_printf(&arena, "a write to %s/%s failed (%s)", directory, writer->kind->file,
                                               writer->failure.message));
        session_dir_leave(writer->dir, session);
    }
    waiter_destroy(&waiter);
}

void writer_reset(FirnWriter *writer, bool failed) {
    if (writer->kind->reset) writer->kind->reset(writer, failed);
    activity_end(&writer->call.firn->journal, &writer->activity);
    buffer_free(&writer->text);
    writer->scanned = 0;
    writer->pending = false;
}

static bool report(FirnWriter *writer, bool ok) {
    SCOPED_ARENA(arena);
    Firn *firn = writer->call.firn;
    const char *directory = error_directory(&arena, &writer->call);
    session_dir_report(writer->dir, directory, ok ? NULL : writer->call.error);
    if (ok) return true;
    writer->failure = *writer->call.error;
    journal_failure(&firn->journal, clock_now(&firn->clock),
                    arena_printf(&arena, "%s%s%s", directory, *directory ? "/" : "", writer->kind->file),
                    &writer->failure);
    writer_reset(writer, true);
    doom(writer, directory);
    return false;
}

static bool start_call(FirnWriter *writer, Waiter *waiter, Error *error) {
    writer->call.waiter = waiter;
    writer->call.error = error;
    return !writer->failure.code || (*error = writer->failure, false);
}

bool firn_write(FirnWriter *writer, const char *bytes, size_t size, Waiter *waiter, Error *error) {
    TRY(start_call(writer, waiter, error));
    writer->pending |= size > 0;
    writer->call.firn->journal.counters[COUNT_BYTES_LOADED] += (int64_t)size;
    return !size || report(writer, writer->kind->add(writer, (Text){bytes, size}, false));
}

bool firn_writer_pending(const FirnWriter *writer) {
    return writer->pending || writer->failure.code;
}

bool firn_writer_end(FirnWriter *writer, FirnEnding ending, Waiter *waiter, Error *error) {
    TRY(start_call(writer, waiter, error));
    if (!writer->pending) return true;
    if (writer->kind->survive && ONE_OF(ending, FIRN_DISCARD, FIRN_UNSURE))
        return report(writer, writer->kind->survive(writer));
    if (ending == FIRN_DISCARD)
        return report(writer, FAIL(error, ECANCELED,
                                   "the writing process was killed, so what it had not committed was discarded"));
    bool appending = writer->loader && writer->mode == LOAD_APPEND;
    if (ending == FIRN_SYNC || ending == FIRN_MAYBE)
        return !writer->kind->sync || (ending == FIRN_MAYBE && !appending) ||
               report(writer, writer->kind->sync(writer));
    if (ending == FIRN_UNSURE && (!appending || writer->loader->scanner.text.size))
        return report(
            writer,
            (!appending || writer->kind->sync(writer)) &&
                FAIL(error, ECANCELED,
                     "the writing process ended with the file open and may have been killed, so %s was discarded",
                     appending ? "its unfinished last line" : "what it had not committed"));
    // What has run has been reported, and by now another writer's error may stand in its place.
    bool quiet = !writer->kind->dooms && !text_trim(text_in(&writer->text)).size;
    bool ok = writer->kind->add(writer, text_of(""), true);
    if (ok) writer_reset(writer, false);
    return (ok && quiet) || report(writer, ok);
}

void firn_writer_close(FirnWriter *writer) {
    if (writer->kind->close) writer->kind->close(writer);
    writer_reset(writer, true);
    spool_free(&writer->spool);
    session_dir_release(writer->dir);
    arena_free(&writer->arena);
    free(writer);
}

bool firn_writer_fail(FirnWriter *writer, Error *error) {
    return start_call(writer, NULL, error) && report(writer, false);
}

void firn_report_refusal(const FirnCall *call, const char *path) {
    SCOPED_ARENA(arena);
    FirnCall lookup = *call;
    lookup.error = &(Error){0};
    SessionDir *dir = session_dir_hold(&lookup);
    if (dir) session_dir_report(dir, error_directory(&arena, call), call->error);
    session_dir_release(dir);
    firn_log_failure(call, path);
}
