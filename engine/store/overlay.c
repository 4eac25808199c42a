// The overlay's VFS. It finds a page as SQLite's own readers do, by the wal-index of sqlite.org/walformat.html: the
// last committed frame of the log that has the page, or else the database file.
//
// Why that stays true: the guard began no later than the moment that is read. While it lasts, no checkpoint copies a
// later frame than the guard's into the file, and the log is not restarted while it has frames that are not copied.
#include "store/overlay.h"

#include "store/batch.h"
#include "store/db.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

// The wal-index, in 32-bit words. Each region starts with the page numbers of its frames; the first has a head too.
enum {
    REGION_BYTES = 32768,
    FRAMES_PER_REGION = 4096,
    HEAD_WORDS = 34,
    HEADER_WORDS = 12,
    LAST_FRAME = 4,
    BACKFILLED = 24
};
enum { LOG_HEADER = 32, FRAME_HEADER = 24 };
// Places in the database's header.
enum { WRITE_VERSION = 18, READ_VERSION = 19, CHANGE_COUNTER = 24, PAGE_COUNT = 28, VALID_FOR = 92, HEADER_SIZE = 100 };

struct Overlay {
    Db *db;
    const char *directory;
    uint32_t generation;          // shown as the change counter, so that SQLite empties its cache for each transaction
    sqlite3_file *database, *log; // the guard's
    int page_size;
    int64_t size;
    Arena arena;
    Map frames, written; // by page
    int scratch;         // has the written pages at their own offsets, or is -1
    bool ending;
};

typedef struct {
    sqlite3_file base;
    Overlay *overlay;
} File;

static Overlay *overlay_of(sqlite3_file *file) {
    return ((File *)file)->overlay;
}

static int read_shared(Overlay *o, uint32_t page, char *out, int size, int within) {
    const int64_t *frame = map_get(&o->frames, KEY_OF(page));
    sqlite3_file *file = frame ? o->log : o->database;
    int64_t start = frame ? LOG_HEADER + (*frame - 1) * (FRAME_HEADER + o->page_size) + FRAME_HEADER
                          : (int64_t)(page - 1) * o->page_size;
    return file->pMethods->xRead(file, out, size, start + within);
}

// SQLite reads within one page at a time. The header is made to say that there is no write-ahead log.
static int on_read(sqlite3_file *file, void *out, int size, sqlite3_int64 offset) {
    Overlay *o = overlay_of(file);
    if (offset >= o->size) {
        memset(out, 0, (size_t)size);
        return SQLITE_IOERR_SHORT_READ;
    }
    uint32_t page = (uint32_t)(offset / o->page_size) + 1;
    if (map_get(&o->written, KEY_OF(page)))
        return pread(o->scratch, out, (size_t)size, offset) == size ? SQLITE_OK : SQLITE_IOERR_READ;
    int status = read_shared(o, page, out, size, (int)(offset % o->page_size));
    for (int64_t at = offset; at < MIN(offset + size, HEADER_SIZE); at++) {
        unsigned char *byte = (unsigned char *)out + (at - offset);
        if (at == WRITE_VERSION || at == READ_VERSION) *byte = 1;
        if (at / 4 == CHANGE_COUNTER / 4 || at / 4 == VALID_FOR / 4)
            *byte = (unsigned char)(o->generation >> at % 4 * 8);
    }
    return status;
}

static int on_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    Overlay *o = overlay_of(file);
    if (o->ending) return SQLITE_OK;
    assert(size == o->page_size && offset % size == 0);
    if (o->scratch < 0 && (o->scratch = scratch_open(o->directory, &(Error){0})) < 0) return SQLITE_IOERR_WRITE;
    ssize_t written = pwrite(o->scratch, bytes, (size_t)size, offset);
    if (written != size) return written >= 0 || errno == ENOSPC || errno == EDQUOT ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    uint32_t page = (uint32_t)(offset / size) + 1;
    map_add(&o->written, KEY_OF(page));
    o->size = MAX(o->size, offset + size);
    return SQLITE_OK;
}

static int on_truncate(sqlite3_file *file, sqlite3_int64 size) {
    overlay_of(file)->size = size;
    return SQLITE_OK;
}
static int on_size(sqlite3_file *file, sqlite3_int64 *size) {
    *size = overlay_of(file)->size;
    return SQLITE_OK;
}
// Nobody else has the file, so locking, syncing and closing it do nothing, and it has no special powers.
static int agree(sqlite3_file *file) {
    (void)file;
    return SQLITE_OK;
}
static int agree_to(sqlite3_file *file, int level) {
    (void)level;
    return agree(file);
}
static int on_is_reserved(sqlite3_file *file, int *out) {
    *out = false;
    return agree(file);
}
static int on_control(sqlite3_file *file, int code, void *data) {
    (void)file;
    (void)code;
    (void)data;
    return SQLITE_NOTFOUND;
}

// A journal is one of the system's temporary files, so none is ever found or deleted by name.
static int on_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *opened) {
    static const sqlite3_io_methods methods = {1,          agree,   on_read,  on_write, on_truncate,
                                               agree_to,   on_size, agree_to, agree_to, on_is_reserved,
                                               on_control, agree,   agree};
    sqlite3_vfs *system = vfs->pAppData;
    const int temporary = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_EXCLUSIVE |
                          SQLITE_OPEN_DELETEONCLOSE | SQLITE_OPEN_TEMP_JOURNAL;
    if (!(flags & SQLITE_OPEN_MAIN_DB)) return system->xOpen(system, NULL, file, name ? temporary : flags, opened);
    *(File *)file = (File){
        {&methods}, (Overlay *)(intptr_t)sqlite3_uri_int64(name, "address", 0)}; // NOLINT(performance-no-int-to-ptr)
    if (opened) *opened = flags;
    return SQLITE_OK;
}

static int on_delete(sqlite3_vfs *vfs, const char *name, int sync) {
    (void)vfs;
    (void)name;
    (void)sync;
    return SQLITE_OK;
}
static int on_access(sqlite3_vfs *vfs, const char *name, int how, int *out) {
    *out = false;
    return on_delete(vfs, name, how);
}
static int on_full_name(sqlite3_vfs *vfs, const char *name, int size, char *out) {
    (void)vfs;
    sqlite3_snprintf(size, out, "%s", name);
    return SQLITE_OK;
}

static void register_vfs(void) {
    static sqlite3_vfs vfs;
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    vfs = *system;
    vfs.zName = "overlay";
    vfs.pAppData = system;
    vfs.xOpen = on_open;
    vfs.xDelete = on_delete;
    vfs.xAccess = on_access;
    vfs.xFullPathname = on_full_name;
    sqlite3_vfs_register(&vfs, false);
}

Overlay *overlay_new(const char *scratch_directory, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    SCOPED_ARENA(arena);
    Overlay *o = memory_alloc(sizeof *o);
    *o = (Overlay){.directory = scratch_directory, .scratch = -1};
    o->db = db_open(arena_printf(&arena, "file:overlay?vfs=overlay&address=%" PRIdPTR, (intptr_t)o),
                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, error);
    if (!o->db) {
        free(o);
        return NULL;
    }
    batch_register(o->db);
    return o;
}

void overlay_free(Overlay *o) {
    db_close(o->db);
    free(o);
}

static const volatile uint32_t *region_at(Overlay *o, uint32_t number) {
    volatile void *region = NULL;
    o->database->pMethods->xShmMap(o->database, (int)number, REGION_BYTES, false, &region);
    return region;
}

// A writer changes the second copy of the header and then the first. The frames are those after `*copied`, up to
// `*last`. Other threads write this memory through SQLite, whose ordering ThreadSanitizer cannot see.
__attribute__((no_sanitize("thread"))) static bool read_head(const volatile uint32_t *head, uint32_t *copied,
                                                             uint32_t *last) {
    uint32_t first[HEADER_WORDS];
    for (int i = 0; i < HEADER_WORDS; i++) first[i] = __atomic_load_n(&head[i], __ATOMIC_ACQUIRE);
    *copied = __atomic_load_n(&head[BACKFILLED], __ATOMIC_ACQUIRE);
    for (int i = 0; i < HEADER_WORDS; i++)
        if (first[i] != __atomic_load_n(&head[HEADER_WORDS + i], __ATOMIC_ACQUIRE)) return NULL;
    *last = first[LAST_FRAME];
    return true;
}

__attribute__((no_sanitize("thread"))) static bool find_frames(Overlay *o) {
    const volatile uint32_t *region = region_at(o, 0);
    uint32_t copied, last;
    if (!region) return NULL;
    while (!read_head(region, &copied, &last)) sched_yield();
    for (uint32_t frame = copied + 1; frame <= last; frame++) {
        uint32_t place = HEAD_WORDS + frame - 1;
        if (frame == copied + 1 || place % FRAMES_PER_REGION == 0) region = region_at(o, place / FRAMES_PER_REGION);
        if (!region) return NULL;
        uint32_t page = region[place % FRAMES_PER_REGION];
        int64_t **known = (int64_t **)map_slot(&o->frames, KEY_OF(page));
        if (!*known) *known = NEW(&o->arena, int64_t);
        **known = frame;
    }
    return true;
}

Db *overlay_begin(Overlay *o, Db *guard) {
    uint32_t pages = 0;
    o->generation++;
    o->frames.arena = o->written.arena = &o->arena;
    o->page_size = (int)DB_RUN(guard, "PRAGMA page_size");
    sqlite3_file_control(guard->handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&o->database);
    sqlite3_file_control(guard->handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&o->log);
    if (!o->page_size || !find_frames(o) || read_shared(o, 1, (char *)&pages, sizeof pages, PAGE_COUNT) != SQLITE_OK)
        db_fail(o->db, SQLITE_IOERR);
    o->size = (int64_t)be32toh(pages) * o->page_size;
    if (o->generation == 1)
        db_script(o->db, "PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF; PRAGMA cache_size = -10000");
    DB_RUN(o->db, "BEGIN IMMEDIATE");
    return o->db;
}

bool overlay_end(Overlay *o) {
    assert(!o->db->open_queries && !o->db->log);
    bool sound = o->db->failure.code != EIO;
    o->db->failure.code = 0;
    o->db->wanted_lock = false;
    o->ending = true; // a rollback puts the old pages back, which nobody will read
    if (!sqlite3_get_autocommit(o->db->handle)) DB_RUN(o->db, "ROLLBACK");
    sqlite3_db_release_memory(o->db->handle);
    o->ending = false;
    if (o->scratch >= 0) close(o->scratch);
    o->scratch = -1;
    map_free(&o->frames);
    map_free(&o->written);
    arena_free(&o->arena);
    return sound && !o->db->failure.code;
}
