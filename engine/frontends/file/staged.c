// The files and folders in stages/, and the drafts of tables. Their errors are the system's own.
#include "frontends/file/failed_close.h"
#include "frontends/file/session_dir.h"
#include "frontends/file/upload.h"
#include "ingest/source/follow.h"
#include "ingest/stage/place.h"
#include "ingest/stage/watch.h"
#include "session/access.h"
#include "session/client/client.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct {
    Arena arena;
    Storage folder;
    const char *path;
} Spot;

static void spot_free(Spot *spot) {
    arena_free(&spot->arena);
}
#define SCOPED_SPOT(name) CLEANUP(spot_free) Spot name = {0}

// stages/~ is the user's stage, and stages/%NAME a table's.
static bool open_stage(Operation *op, const FirnCall *call) {
    FirnCall holder = *call;
    if (call->kind == FIRN_TABLE) return operation_begin(op, call);
    if (same(call->object, "~")) holder.object = NULL;
    if (call->object[0] == '%') {
        holder.kind = FIRN_TABLE;
        holder.object++;
    }
    return operation_begin(op, &holder);
}

// Drafts lie where the table's stage shows nothing, so they last as long as the table. Each user has their own.
static bool place_of_drafts(Operation *op, unsigned uid, bool writing, Place *out) {
    Job *job = &op->job;
    if (writing && job->firn->read_only) return FAIL(job->error, EROFS, "the store is mounted read-only");
    const char *root = arena_printf(job->arena, "%s/" STAGES_FOLDER "/%" PRId64 "/" WORK_FOLDER "/" DRAFTS_FOLDER "%u",
                                    job->firn->directory, op->object->id, uid);
    out->storage = folder_storage(job->firn, root);
    return !writing || access_require(job, op->object, "INSERT", NOWHERE);
}

static bool find_spot(const FirnCall *call, bool writing, Spot *out) {
    Operation op;
    Place place = {0};
    TRY((out->path = path_clean(&out->arena, call->argument ? call->argument : "", call->error)) &&
        open_stage(&op, call));
    bool ok = call->kind == FIRN_TABLE ? place_of_drafts(&op, call->uid, writing, &place)
                                       : place_of(&op.job, op.object, writing, &place);
    // A folder that is renamed takes along what is beneath it.
    ok = ok && (writing ? bounds_require_whole : bounds_require)(&op.job, place.bounds, out->path);
    if (ok && !storage_is_folder(&place.storage)) ok = FAIL(call->error, EOPNOTSUPP, "the stage is not in a folder");
    if (ok) out->folder = folder_storage(call->firn, arena_text(&out->arena, place.storage.root));
    return operation_end(&op, ok);
}

static bool system_ok(const FirnCall *call, bool ok) {
    char reason[128];
    int cause = errno;
    return ok || FAIL(call->error, cause, "%s: %s", call->argument, strerror_r(cause, reason, sizeof reason));
}

bool firn_stat_staged(const FirnCall *call, struct stat *out) {
    SCOPED_SPOT(spot);
    Operation op;
    *out = (struct stat){.st_mode = S_IFDIR | 0755};
    if (!call->argument) return open_stage(&op, call) && operation_end(&op, true);
    TRY(find_spot(call, false, &spot));
    SCOPED_FILE(upload, upload_open(call->firn, spot.folder.root, spot.path, false));
    if (upload >= 0) return system_ok(call, fstat(upload, out) == 0);
    return folder_status(&spot.folder, spot.path, out, call->error);
}

typedef struct {
    Map listed;
    FolderVisit *visit;
    void *context;
} Listing;

static void list_once(void *context, const char *name, bool is_folder) {
    Listing *listing = context;
    if (map_add(&listing->listed, text_of(name))) listing->visit(listing->context, name, is_folder);
}

bool firn_list_staged(const FirnCall *call, void (*visit)(void *, const char *, bool), void *context) {
    SCOPED_SPOT(spot);
    TRY(find_spot(call, false, &spot));
    Listing listing = {{.arena = &spot.arena}, visit, context};
    TextList coming = uploads_in(call->firn, &spot.arena, spot.folder.root,
                                 *spot.path ? arena_printf(&spot.arena, "%s/", spot.path) : "");
    FOR_EACH (name, coming) list_once(&listing, *name, false);
    bool ok = folder_visit(&spot.folder, spot.path, list_once, &listing, call->error);
    map_free(&listing.listed);
    return ok;
}

bool firn_make_folder(const FirnCall *call) {
    SCOPED_SPOT(spot);
    return find_spot(call, true, &spot) && folder_make(&spot.folder, spot.path, call->error);
}

bool firn_remove_staged(const FirnCall *call, bool folder) {
    SCOPED_SPOT(spot);
    TRY(find_spot(call, true, &spot));
    bool coming = upload_move(call->firn, spot.folder.root, spot.path, NULL);
    if (folder) return folder_remove_empty(&spot.folder, spot.path, call->error);
    return storage_remove(&spot.folder, spot.path, call->error) || coming;
}

bool firn_move_staged(const FirnCall *call, const FirnCall *target, unsigned flags) {
    SCOPED_SPOT(from);
    SCOPED_SPOT(to);
    TRY(find_spot(call, true, &from) && find_spot(target, true, &to));
    if (same(from.folder.root, to.folder.root) && upload_move(call->firn, from.folder.root, from.path, to.path))
        return storage_remove(&from.folder, from.path, call->error) || call->error->code == ENOENT;
    TRY(folder_move(&from.folder, from.path, &to.folder, to.path, flags, call->error));
    upload_move(call->firn, to.folder.root, to.path, NULL);
    return true;
}

static bool resize(const FirnCall *call, const Spot *spot, int64_t size) {
    Upload *upload = upload_join(call->firn, spot->folder.root, spot->path, false, call->error);
    TRY(upload);
    bool ok = system_ok(call, ftruncate(upload_descriptor(upload), size) == 0);
    return upload_leave(call->firn, upload, ok, call->error) && ok;
}

bool firn_change_staged(const FirnCall *call, const FirnChange *change) {
    SCOPED_SPOT(spot);
    struct stat status;
    bool dating = change->modified.tv_nsec != UTIME_OMIT;
    TRY(find_spot(call, true, &spot) && (change->size < 0 || resize(call, &spot, change->size)));
    if (!call->argument || (!dating && change->mode < 0)) return true;
    TRY(firn_stat_staged(call, &status));
    SCOPED_FILE(file, upload_open(call->firn, spot.folder.root, spot.path, dating));
    if (file < 0)
        TRY((file = folder_open(&spot.folder, spot.path, O_RDONLY | (S_ISDIR(status.st_mode) ? O_DIRECTORY : 0),
                                call->error)) >= 0);
    // The daemon must still be able to use what it owns.
    mode_t mode = ((mode_t)change->mode & ACCESSPERMS) | (S_ISDIR(status.st_mode) ? S_IRWXU : S_IRUSR);
    return system_ok(call, (change->mode < 0 || fchmod(file, mode) == 0) &&
                               futimens(file, (struct timespec[]){{0, UTIME_OMIT}, change->modified}) == 0);
}

struct FirnFile {
    FirnCall call;
    Spot spot;
    int descriptor; // of the contents that it last had
    bool appending;
    Upload *upload; // NULL once it is finished, until it is written again
    Error failure;
};

static WrittenFile name_file(FirnFile *file) {
    const FirnCall *call = &file->call;
    bool has_object = !same(call->object, "~") && call->object[0] != '%';
    return (WrittenFile){.path = arena_printf(&file->spot.arena, "%s/%s/%s", firn_folder_of(call->kind).name,
                                              call->object, file->spot.path),
                         .kind = has_object ? call->kind : FIRN_NOTHING,
                         .object = call->object};
}

static bool report(FirnFile *file, bool ok, Error *error) {
    Firn *firn = file->call.firn;
    WrittenFile named = name_file(file);
    SessionDir *dir = session_dir_hold(&file->call);
    if (dir) session_dir_report(dir, file->call.lineage, "", ok ? NULL : error);
    session_dir_release(dir);
    if (ok) {
        failed_closes_clear(firn->failed_closes, &named);
        return true;
    }
    journal_failure(&firn->journal, clock_now(&firn->clock), named.path, error);
    if (file->upload) upload_leave(firn, file->upload, false, error);
    file->upload = NULL;
    file->failure = *error;
    return false;
}

static bool join(FirnFile *file, bool empty, Error *error) {
    TRY(file->upload = upload_join(file->call.firn, file->spot.folder.root, file->spot.path, empty, error));
    close_at(&file->descriptor);
    return (file->descriptor = fcntl(upload_descriptor(file->upload), F_DUPFD_CLOEXEC, 0)) >= 0 ||
           FAIL_ERRNO(error, "open the file");
}

FirnFile *firn_open_staged(const FirnCall *call, int flags) {
    FirnFile *file = memory_alloc(sizeof *file);
    Spot *spot = &file->spot;
    bool writing = (flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT);
    *file = (FirnFile){.call = *call, .descriptor = -1, .appending = flags & O_APPEND};
    file->call.session = arena_text(&spot->arena, call->session);
    file->call.object = arena_text(&spot->arena, call->object);
    file->call.error = &file->failure;
    spot->path = "";
    bool ok = find_spot(call, writing, spot);
    if (ok && !writing && (file->descriptor = upload_open(call->firn, spot->folder.root, spot->path, false)) < 0)
        ok = (file->descriptor = storage_open(&spot->folder, spot->path, call->error)) >= 0;
    if (writing && !(ok = ok && join(file, flags & O_TRUNC, call->error))) report(file, false, call->error);
    if (ok) return file;
    firn_file_close(file);
    return NULL;
}

int firn_file_descriptor(const FirnFile *file) {
    return file->descriptor;
}

static bool write_at(FirnFile *file, const char *bytes, size_t size, int64_t offset, Error *error) {
    for (ssize_t written; size; bytes += written, offset += written, size -= (size_t)written)
        if ((written = pwritev2(file->descriptor, &(struct iovec){(void *)bytes, size}, 1, offset,
                                file->appending ? RWF_APPEND : 0)) < 0)
            return FAIL_ERRNO(error, "write the file");
    return true;
}

bool firn_file_write(FirnFile *file, const char *bytes, size_t size, int64_t offset, Error *error) {
    if (file->failure.code) {
        *error = file->failure;
        return false;
    }
    return ((file->upload || join(file, false, error)) && write_at(file, bytes, size, offset, error)) ||
           report(file, false, error);
}

bool firn_file_pending(const FirnFile *file) {
    return file->upload || file->failure.code;
}

// A pipe loads a name only once, so it would take a part of a file and pass over the whole when that came.
bool firn_file_must_be_whole(const FirnFile *file) {
    if (!file->upload) return false;
    return upload_replaces(file->upload) ||
           watches_would_call(file->call.firn->watches, file->spot.folder.root, file->spot.path, pipe_follow);
}

static bool end_upload(FirnFile *file, FirnEnding ending, Error *error) {
    static const char *const fates[] = {[FIRN_DISCARD] = "was killed",
                                        [FIRN_ABANDON] = "ended with a failing status",
                                        [FIRN_UNSURE] = "may have been killed"};
    Upload *upload = file->upload;
    if (ending == FIRN_SYNC) return upload_sync(file->call.firn, upload, error) || report(file, false, error);
    if (fates[ending] && !upload_was_synced(upload))
        return report(file, FAIL(error, ECANCELED, "the writing process %s, so its file was discarded", fates[ending]),
                      error);
    file->upload = NULL;
    return report(file, upload_leave(file->call.firn, upload, true, error), error);
}

bool firn_file_end(FirnFile *file, FirnEnding ending, Error *error) {
    Firn *firn = file->call.firn;
    if (file->failure.code) {
        *error = file->failure;
        return false;
    }
    if (!file->upload || end_upload(file, ending, error)) return true;
    if (firn_ending_is_close(ending)) {
        WrittenFile named = name_file(file);
        const char *user = user_name_of(&file->spot.arena, file->call.uid);
        failed_closes_add(firn->failed_closes, &named, user, clock_now(&firn->clock), error);
    }
    return false;
}

void firn_file_close(FirnFile *file) {
    if (file->upload) upload_leave(file->call.firn, file->upload, false, &file->failure);
    close_at(&file->descriptor);
    spot_free(&file->spot);
    free(file);
}
