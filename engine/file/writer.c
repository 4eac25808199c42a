// The life of a written file, and the ones that take rows.
#include "file/writer.h"

FirnWriter *writer_new(const FirnCall *call, const WriterKind *kind) {
    Desk *desk = desk_hold(call);
    TRY(desk);
    FirnWriter *writer = memory_alloc(sizeof *writer);
    *writer = (FirnWriter){.kind = kind, .call = *call, .desk = desk, .at = {1, 1}};
    writer->call.session = arena_text(&writer->arena, call->session);
    writer->call.object = arena_text(&writer->arena, call->object);
    spool_init(&writer->spool, store_scratch(call->firn->store));
    return writer;
}

static void doom(FirnWriter *writer, const char *directory) {
    SCOPED_ARENA(arena);
    Session *session = writer->desk->session;
    Waiter waiter;
    waiter_init(&waiter);
    if (session && writer->kind->dooms && desk_enter(writer->desk, session, &waiter, &(Error){0})) {
        transaction_doom(session, arena_printf(&arena, "a write to %s/%s failed (%s)", directory, writer->kind->file,
                                               writer->failure.message));
        desk_leave(writer->desk, session);
    }
    waiter_destroy(&waiter);
}

static void reset(FirnWriter *writer, bool failed) {
    if (writer->kind->reset) writer->kind->reset(writer, failed);
    activity_end(&writer->call.firn->journal, &writer->activity);
    buffer_free(&writer->text);
    writer->scanned = 0;
    writer->pending = false;
}

static bool report(FirnWriter *writer, bool ok) {
    SCOPED_ARENA(arena);
    Firn *firn = writer->call.firn;
    const char *directory = desk_directory(&arena, &writer->call);
    desk_report(writer->desk, directory, ok ? NULL : writer->call.error);
    if (ok) return true;
    writer->failure = *writer->call.error;
    journal_failure(&firn->journal, clock_now(&firn->clock),
                    arena_printf(&arena, "%s%s%s", directory, *directory ? "/" : "", writer->kind->file),
                    &writer->failure);
    reset(writer, true);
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
    if (ending == FIRN_DISCARD)
        return report(writer, FAIL(error, ECANCELED,
                                   "the writing process was killed, so what it had not committed was discarded"));
    if (ending == FIRN_MAYBE) return !writer->kind->commit_part || report(writer, writer->kind->commit_part(writer));
    // What has run has been reported, and by now another writer's error may stand in its place.
    bool quiet = !writer->kind->dooms && !text_trim(text_in(&writer->text)).size;
    bool ok = writer->kind->add(writer, text_of(""), true);
    if (ok) reset(writer, false);
    return (ok && quiet) || report(writer, ok);
}

void firn_writer_close(FirnWriter *writer) {
    reset(writer, true);
    spool_free(&writer->spool);
    desk_release(writer->desk);
    arena_free(&writer->arena);
    free(writer);
}

static bool commit_rows(FirnWriter *writer) {
    Visit visit;
    FirnCall call = writer->call;
    call.object = NULL; // the loader knows its table
    return !writer->loader ||
           (visit_begin(&visit, &call) &&
            visit_end(&visit, job_require_alive(&visit.job) && loader_commit(writer->loader, &visit.job)));
}

static bool commit_appended(FirnWriter *writer) {
    return writer->mode != LOAD_APPEND || commit_rows(writer);
}

static void show_progress(FirnWriter *writer, Text bytes, int64_t rows) {
    if (!writer->activity.bytes)
        activity_start(&writer->call.firn->journal, &writer->activity,
                       text_of(arena_printf(&writer->arena, "loading tables/%s", writer->call.object)));
    writer->activity.bytes += (int64_t)bytes.size;
    writer->activity.rows = rows;
}

static bool add_rows(FirnWriter *writer, Text bytes, bool last) {
    Visit visit;
    if (!writer->loader) {
        TRY(visit_begin(&visit, &writer->call));
        TRY(visit_end(&visit,
                      job_require_alive(&visit.job) &&
                          (writer->loader = loader_new(&visit.job, visit.object, writer->mode, writer->call.format))));
        if (!writer->call.session) loader_run_ahead(writer->loader, writer->call.firn->store);
    }
    TRY(loader_add(writer->loader, bytes, last, writer->call.error));
    show_progress(writer, bytes, writer->loader->rows->count);
    return !last || commit_rows(writer);
}

static void reset_rows(FirnWriter *writer, bool failed) {
    (void)failed;
    loader_free(writer->loader);
    spool_free(&writer->spool);
    writer->loader = NULL;
    writer->activity.bytes = 0;
    if (writer->mode == LOAD_REPLACE) writer->mode = LOAD_APPEND; // what a background job writes later adds to it
}

static FirnWriter *open_rows(const FirnCall *call, LoadMode mode) {
    static const WriterKind rows = {"rows", add_rows, commit_appended, reset_rows, true},
                            upsert = {"upsert", add_rows, NULL, reset_rows, true};
    FirnWriter *writer = writer_new(call, mode == LOAD_UPSERT ? &upsert : &rows);
    if (writer) writer->mode = mode, writer->call.glancing = true;
    return writer;
}

FirnWriter *firn_write_append(const FirnCall *call) {
    return open_rows(call, LOAD_APPEND);
}

FirnWriter *firn_write_replace(const FirnCall *call) {
    return open_rows(call, LOAD_REPLACE);
}

FirnWriter *firn_write_upsert(const FirnCall *call) {
    return open_rows(call, LOAD_UPSERT);
}

static bool add_new_table(FirnWriter *writer, Text bytes, bool last) {
    FirnCall call = writer->call;
    Visit visit;
    Name name;
    if (!spool_size(&writer->spool) && visit_begin(&visit, &call))
        return visit_end(&visit, FAIL(call.error, EEXIST,
                                      "table %s already exists; to replace its rows, copy the file to tables/%s/rows.*",
                                      call.object, call.object));
    buffer_add(&writer->spool.tail, bytes.data, bytes.size);
    show_progress(writer, bytes, 0);
    if (!last) return spool_settle(&writer->spool, call.error);
    call.object = NULL;
    return visit_begin(&visit, &call) &&
           visit_end(&visit, path_name_parse(visit.job.arena, writer->call.object, &name, call.error) &&
                                 load_new_table(&visit.job, name, call.format, &writer->spool));
}

FirnWriter *firn_write_table(const FirnCall *call) {
    static const WriterKind kind = {"(new)", add_new_table, NULL, reset_rows, true};
    return writer_new(call, &kind);
}
