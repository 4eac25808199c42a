// LIST, REMOVE, PUT and GET.
#include "base/format/compress.h"
#include "base/value/moment.h"
#include "ingest/stage/stage.h"
#include "session/option.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

static bool start(Execution *execution, bool writing, const char *columns, Place *place, Options *options) {
    Job *job = execution->job;
    const FilesStatement *s = &execution->statement->files;
    execution->result = job_rows(job, fields_parse(job->arena, columns));
    FOR_EACH (option, s->options)
        if (!word_in(s->kind == STATEMENT_PUT   ? "AUTO_COMPRESS OVERWRITE PARALLEL SOURCE_COMPRESSION"
                     : s->kind == STATEMENT_GET ? "PATTERN PARALLEL"
                                                : "PATTERN",
                     option->name))
            return JOB_FAIL(job, option->at, "the option %s is not supported here", option->name);
    return job_read(job) && options_check(job, KIND_TRANSFER, s->options, options) &&
           place_find(job, s->location, writing, place);
}

static bool start_on_files(Execution *execution, bool writing, const char *columns, Place *place, StagedFiles *files) {
    Options options = {0};
    return start(execution, writing, columns, place, &options) &&
           place_list(execution->job, place, NULL, option_text(options, "PATTERN"), files);
}

static Value name_of(Job *job, const Place *place, const StagedFile *file) {
    return value_string(arena_printf(job->arena, "%s%s", place->label, file->path));
}

bool run_list(Execution *execution) {
    Job *job = execution->job;
    Place place;
    StagedFiles files;
    TRY(start_on_files(execution, false, "name size:i md5 last_modified", &place, &files));
    FOR_EACH (file, files) {
        SCOPED_BUFFER(time);
        const char *md5 = file->busy ? NULL : storage_md5(&place.storage, job->arena, file->path, job->error);
        if (file->busy || (!md5 && job->error->code == ENOENT)) continue;
        moment_format(&time, text_of("DY, DD MON YYYY HH24:MI:SS \"GMT\""), type_of(TYPE_TIMESTAMP_NTZ),
                      &(Value){.n = file->modified}, NULL);
        TRY(md5 && job_check(job) &&
            rows_add(execution->result,
                     (Value[]){name_of(job, &place, file), value_int(file->size), value_string(md5),
                               value_text(text_in(&time))},
                     job->error));
    }
    return true;
}

bool run_remove(Execution *execution) {
    Job *job = execution->job;
    Place place;
    StagedFiles files;
    TRY(start_on_files(execution, true, "name result", &place, &files));
    FOR_EACH (file, files)
        TRY(file->busy ||
            (storage_remove(&place.storage, file->path, job->error) &&
             rows_add(execution->result, (Value[]){name_of(job, &place, file), value_string("removed")}, job->error)));
    return true;
}

// Gives the size of the copy.
static bool send_file(Job *job, int from, Compression compression, const Storage *storage, const char *path,
                      int64_t *size) {
    CLEANUP(new_file_close) NewFile to;
    TRY(new_file_start(&to, storage, job->arena, job->error) &&
        codec_copy(from, COMPRESSION_NONE, to.descriptor, compression, job->waiter, job->error));
    *size = lseek(to.descriptor, 0, SEEK_END);
    return new_file_publish(&to, path, job->error);
}

static const char *compression_name(Arena *arena, Compression compression) {
    return text_copy(arena, text_split(arena, text_of(COMPRESSION_NAMES), text_of(" "), true).items[compression]).data;
}

static bool put_file(Execution *execution, const Place *place, Options options, const char *source) {
    Job *job = execution->job;
    struct stat status;
    char magic[4] = {0};
    Compression found = COMPRESSION_NONE;
    StagedFile old;
    TRY(folder_root(job->firn, job->arena, source, job->error));
    SCOPED_FILE(from, open(source, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (from < 0 || fstat(from, &status) != 0)
        return FAIL_ERRNO(job->error, arena_printf(job->arena, "read %s", source));
    if (!S_ISREG(status.st_mode)) return true;
    bool parquet = pread(from, magic, sizeof magic, 0) > 0 && !memcmp(magic, "PAR1", sizeof magic);
    bool packed = !compression_detect(from, &found, job->error) || found || parquet;
    Compression compression =
        !packed && option_on(options, "AUTO_COMPRESS", true) ? COMPRESSION_GZIP : COMPRESSION_NONE;
    const char *target = arena_printf(job->arena, "%s%s", path_last_part(source), compression_extension(compression)),
               *path = path_clean(job->arena, arena_printf(job->arena, "%s/%s", place->prefix, target), job->error),
               *before = parquet ? "PARQUET" : compression_name(job->arena, found);
    int64_t size = 0;
    TRY(path && bounds_require(job, place->bounds, path));
    bool skipped =
        !option_on(options, "OVERWRITE", false) && storage_stat(&place->storage, job->arena, path, &old, job->error);
    TRY(skipped || send_file(job, from, compression, &place->storage, path, &size));
    return rows_add(execution->result,
                    (Value[]){value_string(path_last_part(source)), value_string(target), value_int(status.st_size),
                              value_int(size), value_string(before), value_string(compression ? "GZIP" : before),
                              value_string(skipped ? "SKIPPED" : "UPLOADED"),
                              value_string(skipped ? "a file of that name is there; use OVERWRITE = TRUE" : "")},
                    job->error);
}

static const char *local_side(Execution *execution, const char *statement) {
    Location local = execution->statement->files.local;
    Job *job = execution->job;
    const char *path = strncasecmp(local.text, "file://", 7) == 0
                           ? local_path(job, local.text, statement)
                           : JOB_NULL(job, NOWHERE, "a local path starts with file://");
    if (!path) error_locate(job->error, local.at);
    return path;
}

static bool require_distinct_names(Job *job, StagedFiles files) {
    SCOPED_MAP(names);
    FOR_EACH (file, files)
        if (!map_add(&names, text_of(path_last_part(file->path))))
            return JOB_FAIL(job, NOWHERE, "two files are named '%s', and GET keeps no folders; get them one at a time",
                            path_last_part(file->path));
    return true;
}

// The local side is on the driver's machine, and is none of the daemon's business.
static bool plan_transfer(Execution *execution) {
    Job *job = execution->job;
    const FilesStatement *s = &execution->statement->files;
    Transfer *transfer = job->transfer;
    Place place;
    Options options = {0};
    StagedFiles files = {0};
    Text local = text_of(s->local.text);
    if (!transfer) return JOB_FAIL(job, s->at, "over the network, PUT and GET work only as a driver's one statement");
    if (!text_take(&local, "file://")) return JOB_FAIL(job, s->local.at, "a local path starts with file://");
    Arena *arena = transfer->arena;
    transfer->upload = s->kind == STATEMENT_PUT;
    TRY(start(execution, transfer->upload, "status", &place, &options) &&
        (transfer->upload || (place_list(job, &place, NULL, option_text(options, "PATTERN"), &files) &&
                              require_distinct_names(job, files))));
    if (transfer->upload) {
        const char *name = path_last_part(text_copy(job->arena, local).data);
        const char *path = path_clean(job->arena, arena_printf(job->arena, "%s/%s", place.prefix, name), job->error);
        TRY(path && bounds_require(job, place.bounds, path));
    }
    FOR_EACH (file, files)
        if (!file->busy) PUSH(arena, transfer->paths, arena_text(arena, file->path));
    transfer->local = text_copy(arena, local).data;
    transfer->root = arena_text(arena, place.storage.root);
    transfer->prefix = arena_text(arena, place.prefix);
    transfer->compress = option_on(options, "AUTO_COMPRESS", true);
    transfer->source_compression = arena_text(arena, option_text(options, "SOURCE_COMPRESSION"));
    return transfer->planned = true;
}

bool run_put(Execution *execution) {
    Job *job = execution->job;
    Place place;
    Options options = {0};
    glob_t found;
    if (job->session->remote) return plan_transfer(execution);
    const char *pattern = local_side(execution, "PUT");
    TRY(pattern &&
        start(execution, true,
              "source target source_size:i target_size:i source_compression target_compression status message", &place,
              &options) &&
        folder_root(job->firn, job->arena, pattern, job->error));
    // A name that is there as it stands is no pattern.
    if (access(pattern, F_OK) == 0)
        return put_file(execution, &place, options, pattern) &&
               (execution->result->count || JOB_FAIL(job, NOWHERE, "%s is not a file", pattern));
    if (glob(pattern, 0, NULL, &found) != 0)
        return FAIL_AT(job->error, ENOENT, execution->statement->files.local.at, "no file matches %s", pattern);
    bool ok = true;
    for (size_t i = 0; ok && i < found.gl_pathc; i++) ok = put_file(execution, &place, options, found.gl_pathv[i]);
    globfree(&found);
    return ok;
}

bool run_get(Execution *execution) {
    Job *job = execution->job;
    Place place;
    StagedFiles files;
    if (job->session->remote) return plan_transfer(execution);
    const char *folder = local_side(execution, "GET"),
               *root = folder ? folder_root(job->firn, job->arena, folder, job->error) : NULL;
    TRY(root && start_on_files(execution, false, "file size:i status message", &place, &files) &&
        require_distinct_names(job, files));
    Storage local = folder_storage(job->firn, root);
    FOR_EACH (file, files) {
        SCOPED_FILE(from, storage_open(&place.storage, file->path, job->error));
        int64_t size;
        TRY(from >= 0 && send_file(job, from, COMPRESSION_NONE, &local, path_last_part(file->path), &size) &&
            rows_add(execution->result,
                     (Value[]){value_string(path_last_part(file->path)), value_int(size), value_string("DOWNLOADED"),
                               value_string("")},
                     job->error));
    }
    return true;
}
