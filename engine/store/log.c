#include "store/log.h"

#include <fcntl.h>
#include <unistd.h>

bool sync_path(const char *path, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (descriptor < 0 ? errno == ENOENT : fdatasync(descriptor) == 0) ||
              FAIL_ERRNO(error, "bring the store to the disk");
    if (descriptor >= 0) close(descriptor);
    return ok;
}

void log_init(Log *log, const char *path) {
    *log = (Log){.path = path};
    pthread_mutex_init(&log->mutex, NULL);
    pthread_cond_init(&log->changed, NULL);
}

void log_promise(Log *log, int64_t serial) {
    LOCKED(&log->mutex);
    log->promised = MAX(log->promised, serial);
}

bool log_is_behind(Log *log) {
    LOCKED(&log->mutex);
    return log->settled < log->promised;
}

void log_doubt(Log *log, const Error *failure) {
    LOCKED(&log->mutex);
    log->failure = *failure;
    log->doubtful = true;
}

bool log_await(Log *log, int64_t serial, Error *error) {
    LOCKED(&log->mutex);
    log->written = MAX(log->written, serial);
    int64_t wanted = MIN(serial, log->promised);

    while (log->settled < wanted) {
        if (log->syncing) {
            pthread_cond_wait(&log->changed, &log->mutex);
            continue;
        }
        int64_t covered = log->written;
        Error failure;
        log->syncing = true;
        pthread_mutex_unlock(&log->mutex);
        bool ok = sync_path(log->path, &failure);
        pthread_mutex_lock(&log->mutex);
        if (!ok) log->failure = failure, log->doubtful = true;
        log->syncing = false;
        log->settled = covered;
        pthread_cond_broadcast(&log->changed);
    }

    return !log->doubtful || (*error = log->failure, false);
}
