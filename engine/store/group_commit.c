// One sync of the write-ahead log for all the commits that wait.
#include "store/group_commit.h"

#include "store/watermark.h"

#include <fcntl.h>
#include <unistd.h>

bool sync_path(const char *path, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (descriptor < 0 ? errno == ENOENT : fdatasync(descriptor) == 0) ||
              FAIL_ERRNO(error, "bring the store to the disk");
    if (descriptor >= 0) close(descriptor);
    return ok;
}

void group_commit_init(GroupCommit *group, const char *path) {
    *group = (GroupCommit){.path = path, .watermark = -1};
    mutex_init(&group->mutex, LOCK_GROUP_COMMIT);
    pthread_cond_init(&group->changed, NULL);
}

void group_commit_promise(GroupCommit *group, int64_t serial) {
    LOCKED(&group->mutex);
    group->promised = MAX(group->promised, serial);
}

bool group_commit_is_behind(GroupCommit *group) {
    LOCKED(&group->mutex);
    return group->settled < group->promised;
}

void group_commit_doubt(GroupCommit *group, const Error *failure) {
    LOCKED(&group->mutex);
    group->failure = *failure;
    group->doubtful = true;
}

bool group_commit_await(GroupCommit *group, int64_t serial, Error *error) {
    LOCKED(&group->mutex);
    group->written = MAX(group->written, serial);
    int64_t wanted = MIN(serial, group->promised);

    while (group->settled < wanted) {
        if (group->syncing) {
            pthread_cond_wait(&group->changed, &group->mutex.raw);
            continue;
        }
        int64_t covered = group->written;
        Error failure;
        group->syncing = true;
        mutex_unlock(&group->mutex);
        bool ok = sync_path(group->path, &failure);
        mutex_lock(&group->mutex);
        if (!ok) {
            group->failure = failure;
            group->doubtful = true;
        }
        if (!group->doubtful) watermark_set(group->watermark, covered);
        assert(group->syncing && covered >= group->settled); // one sync at a time, and each covers all before it
        group->syncing = false;
        group->settled = covered;
        pthread_cond_broadcast(&group->changed);
    }

    if (group->doubtful) *error = group->failure;
    return !group->doubtful;
}
