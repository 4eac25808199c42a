// A disk that fails, for LD_PRELOAD. It stands before the files in DISK_STORE.
//
// DISK_FAULTS names a file of three ints, which the test changes as it goes: the errno to give, how many writes and
// syncs still succeed, and how many then fail. With DISK_DURABLE, the database and its log are copied to that folder at
// each sync, so that the copies are what a loss of power would leave.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *store, *durable;
static volatile struct { int code, succeed, fail; } * faults;

__attribute__((constructor)) static void start(void) {
    const char *path = getenv("DISK_FAULTS");
    store = getenv("DISK_STORE");
    durable = getenv("DISK_DURABLE");
    if (path)
        faults = mmap(NULL, sizeof *faults, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR | O_CLOEXEC), 0);
}

// The file's path within the store, or NULL.
static const char *name_of(int descriptor, char path[PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t size = readlink(link, path, PATH_MAX - 1);
    path[size < 0 ? 0 : size] = 0;
    return store && strncmp(path, store, strlen(store)) == 0 ? path + strlen(store) : NULL;
}

static bool fails(int descriptor) {
    char path[PATH_MAX];
    if (!faults || !name_of(descriptor, path)) return false;
    pthread_mutex_lock(&mutex);
    bool failing = !faults->succeed && faults->fail;
    if (faults->succeed) faults->succeed--;
    if (failing) faults->fail--, errno = faults->code;
    pthread_mutex_unlock(&mutex);
    return failing;
}

// The descriptor itself is read, since closing another on the database would drop SQLite's locks.
static int sync_file(int descriptor) {
    char path[PATH_MAX], partial[PATH_MAX], copy[PATH_MAX];
    const char *name = name_of(descriptor, path);
    if (fails(descriptor)) return -1;
    if (!durable || !name || strncmp(name, "/firn.db", 8) != 0) return 0;
    pthread_mutex_lock(&mutex);
    snprintf(partial, sizeof partial, "%s/partial", durable);
    snprintf(copy, sizeof copy, "%s%s", durable, name);
    int out = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    for (off_t offset = 0; sendfile(out, descriptor, &offset, INT_MAX) > 0;) continue;
    close(out);
    int status = rename(partial, copy);
    pthread_mutex_unlock(&mutex);
    return status;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int fsync(int descriptor) {
    return sync_file(descriptor);
}

int fdatasync(int descriptor) {
    return sync_file(descriptor);
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
    return fails(descriptor) ? -1 : REAL(write)(descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return fails(descriptor) ? -1 : REAL(pwrite64)(descriptor, bytes, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
