// Claims room for each commit, and keeps the reserve file.
#include "store/space.h"

#include "base/spool.h"
#include "store/format.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20, BLOCK = 512, LEAST_STEP = 1 << 17, LARGEST_STEP = 8 * MEGABYTE };

// Dropping a table writes about a thousandth of its size, for the lists of its pages.
static int64_t reserve_for(int64_t database_size) {
    return (1 + database_size / MEGABYTE / 256) * MEGABYTE;
}

static int64_t allocated(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? MAX(status.st_size, status.st_blocks * BLOCK) : 0;
}

void space_open(Space *space, const char *directory) {
    SCOPED_ARENA(arena);
    space->directory = directory;
    space->database = open(arena_printf(&arena, "%s/" STORE_DATABASE, directory), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    space->reserve = open(arena_printf(&arena, "%s/" STORE_RESERVE, directory), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    space->held = allocated(space->reserve);
    space->wanted = reserve_for(allocated(space->database));
}

void space_close(Space *space) {
    if (space->reserve >= 0) {
        space_restore_reserve(space);
        close(space->reserve);
    }
    if (space->database >= 0) close(space->database);
}

void space_lend_reserve(Space *space) {
    if (disk_room(space->directory) < space->wanted && ftruncate(space->reserve, 0) == 0) space->held = 0;
}

bool space_claim(Space *space, int64_t database_size, bool for_rows, Error *error) {
    int64_t had = allocated(space->database);
    if (database_size <= had) return true;
    space->wanted = reserve_for(database_size);
    int64_t room = disk_room(space->directory) - (for_rows ? MAX(space->wanted - space->held, 0) : 0);
    // With room to spare, it claims for the next commits too.
    int64_t more = database_size - had + (room - (database_size - had) > LARGEST_STEP ? MEGABYTE / 4 : 0);
    bool ok = more <= room && (fallocate(space->database, FALLOC_FL_KEEP_SIZE, 0, had + more) == 0 ||
                               (errno != ENOSPC && errno != EDQUOT));
    return ok || FAIL(error, ENOSPC, DISK_FULL);
}

int64_t space_allocated(const Space *space) {
    return allocated(space->database);
}

bool space_is_short(const Space *space) {
    return space->held < space->wanted;
}

void space_restore_reserve(Space *space) {
    if (!space_is_short(space)) return;
    int64_t size = space->held + MIN(space->wanted - space->held, disk_room(space->directory));
    if (size && posix_fallocate(space->reserve, 0, size) == 0) space->held = size;
}

int64_t space_for_step(const Space *space) {
    int64_t share = disk_room(space->directory) / 4;
    return MAX(LEAST_STEP, MIN(share, LARGEST_STEP));
}
