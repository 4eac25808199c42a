// A disk that fails, for LD_PRELOAD. It stands before the files in DISK_STORE.
//
// DISK_FAULTS names a file of four ints, which the test changes as it goes: the errno to give (or -1, to kill the
// program), how many calls still succeed, how many then fail, and which calls count.
//
// With DISK_DURABLE, the database and its log are copied to that folder at each sync, under their names and under their
// inodes, so that the copies are what a loss of power would leave. The syncs of stages and of the store's folder are
// listed there in `synced`: "size INODE BYTES" for a file, and "name INODE PATH" for each entry of a folder.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *store, *durable;
enum { WRITES_AND_SYNCS, SYNCS, SQLITE_STEPS };
static volatile struct { int code, succeed, fail, calls; } * faults;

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

static bool is_due(void) {
    pthread_mutex_lock(&mutex);
    bool failing = !faults->succeed && faults->fail;
    if (faults->succeed) faults->succeed--;
    if (failing) {
        faults->fail--;
        if (faults->code < 0) kill(getpid(), SIGKILL);
        errno = faults->code;
    }
    pthread_mutex_unlock(&mutex);
    return failing;
}

static bool fails(int descriptor, bool syncing) {
    char path[PATH_MAX];
    if (!faults || faults->calls == SQLITE_STEPS || (faults->calls == SYNCS && !syncing)) return false;
    return name_of(descriptor, path) && is_due();
}

// Any statement of SQLite's may have to read a page, or to write one out of its cache.
int sqlite3_step(sqlite3_stmt *statement) {
    if (!faults || faults->calls != SQLITE_STEPS) return REAL(sqlite3_step)(statement);
    const char *sql = REAL(sqlite3_sql)(statement);
    return sql && strcmp(sql, "ROLLBACK") != 0 && is_due() ? SQLITE_IOERR : REAL(sqlite3_step)(statement);
}

static void note_sync(int descriptor, const char *path) {
    char list[PATH_MAX];
    struct stat status;
    snprintf(list, sizeof list, "%s/synced", durable);
    pthread_mutex_lock(&mutex);
    int out = open(list, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        dprintf(out, "name %llu %s/%s\n", (unsigned long long)entry->d_ino, path, entry->d_name);
    if (folder)
        closedir(folder);
    else if (fstat(descriptor, &status) == 0)
        dprintf(out, "size %llu %lld\n", (unsigned long long)status.st_ino, (long long)status.st_size);
    close(out);
    pthread_mutex_unlock(&mutex);
}

static void link_by_inode(int descriptor, const char *copy) {
    char path[PATH_MAX];
    struct stat status;
    fstat(descriptor, &status);
    snprintf(path, sizeof path, "%s/%llu", durable, (unsigned long long)status.st_ino);
    unlink(path);
    (void)!link(copy, path);
}

// The descriptor itself is read, since closing another on the database would drop SQLite's locks.
static int sync_file(int descriptor) {
    char path[PATH_MAX], partial[PATH_MAX], copy[PATH_MAX];
    const char *name = name_of(descriptor, path);
    if (fails(descriptor, true)) return -1;
    if (durable && name && (!name[0] || strncmp(name, "/stages/", 8) == 0)) note_sync(descriptor, path);
    if (!durable || !name || strncmp(name, "/firn.db", 8) != 0) return 0;
    pthread_mutex_lock(&mutex);
    snprintf(partial, sizeof partial, "%s/partial", durable);
    snprintf(copy, sizeof copy, "%s%s", durable, name);
    unlink(partial); // a kill may have left it linked
    int out = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    for (off_t offset = 0; sendfile(out, descriptor, &offset, INT_MAX) > 0;) continue;
    close(out);
    link_by_inode(descriptor, partial);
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
    return fails(descriptor, false) ? -1 : REAL(write)(descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return fails(descriptor, false) ? -1 : REAL(pwrite64)(descriptor, bytes, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
