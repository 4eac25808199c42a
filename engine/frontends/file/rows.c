// The files that take rows: rows.*, upsert.*, apply.*, and a new table's file in tables/.
#include "frontends/file/look_ahead.h"
#include "session/object.h"

static bool commit_with(FirnWriter *writer, bool (*commit)(Loader *, Job *)) {
    Operation op;
    FirnCall call = writer->call;
    call.object = NULL; // the loader knows its table
    return operation_begin_in(&op, &call, writer->session) &&
           operation_end(&op, job_require_alive(&op.job) && commit(writer->loader, &op.job));
}

static void show_progress(FirnWriter *writer, Text bytes, int64_t rows) {
    if (!writer->activity.bytes && bytes.size)
        activity_start(&writer->call.firn->journal, &writer->activity, 0,
                       text_of(arena_printf(&writer->arena, "loading tables/%s", writer->call.object)));
    writer->activity.bytes += (int64_t)bytes.size;
    writer->activity.rows = rows;
}

static bool start_loader(FirnWriter *writer) {
    Operation op;
    writer->defined = writer->call.firn->defined;
    TRY(operation_begin(&op, &writer->call));
    TRY(operation_end(&op, job_require_alive(&op.job) &&
                               (writer->loader = loader_new(&op.job, op.object, writer->mode, writer->call.format))));
    writer->loader->may_empty = writer->truncated;
    if (!writer->call.session) writer->loader->store = writer->call.firn->store;
    return true;
}

static bool require_table(FirnWriter *writer) {
    Firn *firn = writer->call.firn;
    if (writer->defined == firn->defined) return true;
    writer->defined = firn->defined;
    Operation op;
    FirnCall call = writer->call;
    call.object = NULL;
    TRY(operation_begin(&op, &call));
    bool alive = object_is_alive(&op.job.catalog, object_get(&op.job.catalog, writer->loader->table.id));
    return operation_end(&op, alive || FAIL(call.error, ESTALE, "the table was dropped or replaced"));
}

// Most rows of a large file that is not an append may be in the table already, and then take no room.
static Needs needs_of(const Loader *loader) {
    enum { SURELY_NEW = 1 << 20 };
    int64_t size = (int64_t)spool_size(&loader->rows->spool);
    bool changes = loader->mode != LOAD_APPEND;
    if (changes) size = MIN(size, SURELY_NEW);
    return (Needs){.table = loader->table.id, .changes = changes, .size = size ? size : NO_ROWS};
}

static bool add_rows(FirnWriter *writer, Text bytes, bool last) {
    TRY((writer->loader || start_loader(writer)) && loader_add(writer->loader, bytes, last, writer->call.error));
    show_progress(writer, bytes, writer->loader->rows->count);
    if (last) return commit_with(writer, loader_commit);
    return require_table(writer) && writer_look_ahead(writer, needs_of(writer->loader));
}

static bool sync_rows(FirnWriter *writer) {
    TRY((writer->loader || start_loader(writer)) && commit_with(writer, loader_commit_so_far));
    // A snapshot is committed with its last line, finished or not, so only another write leaves more to do.
    if (writer->mode == LOAD_REPLACE && writer->loader->file.laid_out) writer->pending = false;
    return true;
}

static void reset_rows(FirnWriter *writer, bool failed) {
    (void)failed;
    loader_free(writer->loader);
    spool_free(&writer->spool);
    new_table_free(writer->new_table);
    writer->loader = NULL;
    writer->new_table = NULL;
    writer->activity.bytes = 0;
    writer->truncated = writer->created = false;
    if (writer->mode == LOAD_REPLACE) writer->mode = LOAD_APPEND; // what a background job writes later adds to it
}

static FirnWriter *open_rows(const FirnCall *call, LoadMode mode) {
    static const WriterKind rows = {"rows", add_rows, sync_rows, reset_rows, true},
                            upsert = {"upsert", add_rows, sync_rows, reset_rows, true},
                            apply = {"apply", add_rows, sync_rows, reset_rows, true};
    FirnWriter *writer = writer_new(call, mode == LOAD_UPSERT ? &upsert : mode == LOAD_APPLY ? &apply : &rows);
    if (writer) {
        writer->mode = mode;
        writer->call.reads_unsynced = true;
    }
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

FirnWriter *firn_write_apply(const FirnCall *call) {
    return open_rows(call, LOAD_APPLY);
}

void firn_writer_replace(FirnWriter *writer, bool truncated) {
    writer_reset(writer, true);
    writer->mode = LOAD_REPLACE;
    writer->pending = writer->truncated = truncated;
}

static NewTable *new_table_of(FirnWriter *writer) {
    if (!writer->new_table) writer->new_table = new_table_start(writer->call.format);
    return writer->new_table;
}

// The types depend on the whole file, so a table that an fsync() made from the start of it is made again.
static bool create_table(FirnWriter *writer) {
    FirnCall call = writer->call;
    Operation op;
    CreateStatement create = {.object = KIND_TABLE, .or_replace = writer->created};
    call.object = NULL;
    TRY(operation_begin(&op, &call) &&
        operation_end(&op, path_name_parse(op.job.arena, writer->call.object, &create.name, call.error) &&
                               new_table_create(new_table_of(writer), &op.job, &create, &writer->spool)));
    writer->created = true;
    writer->pending = false;
    return true;
}

static bool check_new_table(FirnWriter *writer) {
    FirnCall call = writer->call;
    Operation op;
    CreateStatement create = {.object = KIND_TABLE};
    call.object = NULL;
    TRY(operation_begin(&op, &call));
    const char *name = writer->call.object;
    bool ok = path_name_parse(op.job.arena, name, &create.name, call.error);
    if (ok && path_find(&op.job, FIRN_TABLE, name))
        ok = FAIL(call.error, EEXIST, "table %s already exists; to replace its rows, copy the file to tables/%s/rows.*",
                  name, name);
    ok = ok && object_check_creation(&op.job, &create, name_last(create.name), &(Creation){0});
    return operation_end(&op, ok);
}

static bool add_new_table(FirnWriter *writer, Text bytes, bool last) {
    TRY(spool_size(&writer->spool) || check_new_table(writer));
    buffer_add(&writer->spool.tail, bytes.data, bytes.size);
    show_progress(writer, bytes, 0);
    if (last) return create_table(writer);
    return new_table_read(new_table_of(writer), &writer->spool, writer->call.waiter, writer->call.error) &&
           spool_settle(&writer->spool, writer->call.error) &&
           writer_look_ahead(writer, (Needs){.size = (int64_t)spool_size(&writer->spool)});
}

FirnWriter *firn_write_table(const FirnCall *call) {
    static const WriterKind kind = {"(new)", add_new_table, create_table, reset_rows, true};
    FirnWriter *writer = writer_new(call, &kind);
    if (writer) writer->file.kind = FIRN_NOTHING; // if it fails, there is no table
    return writer;
}
