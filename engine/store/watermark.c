// The file holds the serial and its complement, little-endian. One that holds anything else proves nothing.
#include "store/watermark.h"

#include "store/db.h"
#include "store/format.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static int open_file(const char *directory, int flags) {
    SCOPED_ARENA(arena);
    return open(arena_printf(&arena, "%s/" STORE_WATERMARK, directory), flags | O_CLOEXEC, 0600);
}

int watermark_open(const char *directory) {
    return open_file(directory, O_WRONLY | O_CREAT);
}

// After a failure it is behind, which it may be.
void watermark_set(int descriptor, int64_t serial) {
    uint64_t words[2] = {htole64((uint64_t)serial), ~htole64((uint64_t)serial)};
    (void)!pwrite(descriptor, words, sizeof words, 0);
}

static int64_t read_serial(const char *directory) {
    int descriptor = open_file(directory, O_RDONLY);
    if (descriptor < 0) return 0;
    uint64_t words[2];
    bool whole = read(descriptor, words, sizeof words) == sizeof words && words[0] == ~words[1];
    close(descriptor);
    return whole ? (int64_t)le64toh(words[0]) : 0;
}

// The file is read first, since a mount may be committing meanwhile.
bool watermark_check(const char *directory, Db *db, bool fresh, Error *error) {
    int64_t synced = read_serial(directory);
    int64_t found = fresh ? 0 : DB_RUN(db, "SELECT serial FROM state");
    TRY(db_check(db, error));
    if (found >= synced) return true;
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return FAIL(error, EIO,
                "the store is damaged: %" PRId64 " of its last commits cannot be read; restore a backup, or delete "
                "its file '" STORE_WATERMARK "' to go on without them",
                synced - found);
}
