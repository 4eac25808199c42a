// Asks /proc who holds a file, and how a process ended.
#include "process.h"
#include "engine/engine.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096, PF_EXITING = 0x4, PF_FORKNOEXEC = 0x40, PF_SIGNALED = 0x400, SIGNAL_BITS = 0x7f };

// The fields of /proc/PID/stat, as proc(5) numbers them.
enum { STAT_NAME = 2, STAT_PARENT = 4, STAT_FLAGS = 9, STAT_STARTED = 22, STAT_EXIT_SIGNAL = 38, STAT_EXIT_CODE = 52 };
typedef int64_t StatFields[STAT_EXIT_CODE + 1];

// The whole of a file, which is long where the process has many groups. NULL if it cannot be read.
static const char *read_proc(int pid, const char *file, Buffer *text) {
    char path[320];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return NULL;
    ssize_t size;
    text->size = 0;
    do {
        size = read(descriptor, buffer_reserve(text, PAGE), PAGE);
        text->size += (size_t)MAX(size, 0);
    } while (size == PAGE);
    close(descriptor);
    return size >= 0 && text->size ? buffer_string(text) : NULL;
}

// This needs no right to the process, and no /proc.
static bool is_gone(int pid) {
    return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

static uint64_t field(const char *text, const char *key, int base, uint64_t fallback) {
    const char *at = strstr(text, key);
    return at ? strtoull(at + strlen(key), NULL, base) : fallback;
}

// The link is read and never followed: a stat through it would call back into the mount.
static Holding descriptor_holds(int pid, int folder, const char *descriptor, const char *name, uint64_t number) {
    char path[320], target[PAGE];
    ssize_t size = readlinkat(folder, descriptor, target, sizeof target);
    if (size < 0) return errno == ENOENT ? HOLDS_NOT : HOLDS_UNKNOWN;
    if (!memmem(target, (size_t)size, name, strlen(name))) return HOLDS_NOT;
    SCOPED_BUFFER(info);
    snprintf(path, sizeof path, "fdinfo/%s", descriptor);
    if (!read_proc(pid, path, &info) || field(info.data, "\nino:", 10, number) != number) return HOLDS_NOT;
    return (field(info.data, "flags:", 8, 0) & O_ACCMODE) == O_RDONLY ? HOLDS_NOT : HOLDS;
}

static DIR *open_descriptors(int pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    return pid > 0 ? opendir(path) : NULL;
}

Holding process_holds(int pid, const char *name, uint64_t number) {
    DIR *descriptors = open_descriptors(pid);
    if (!descriptors) return is_gone(pid) ? HOLDS_NOT : HOLDS_UNKNOWN;
    Holding holding = HOLDS_NOT;
    for (struct dirent *entry; holding == HOLDS_NOT && (entry = readdir(descriptors));)
        if (entry->d_name[0] != '.') holding = descriptor_holds(pid, dirfd(descriptors), entry->d_name, name, number);
    closedir(descriptors);
    return holding;
}

bool process_prints_to(int pid, const char *name, uint64_t number) {
    DIR *descriptors = open_descriptors(pid);
    if (!descriptors) return false;
    Holding holding = descriptor_holds(pid, dirfd(descriptors), "1", name, number);
    closedir(descriptors);
    return holding == HOLDS;
}

int process_of_thread(int thread) {
    SCOPED_BUFFER(text);
    return read_proc(thread, "status", &text) ? (int)field(text.data, "\nTgid:", 10, 0) : 0;
}

static bool read_stat(int thread, StatFields fields) {
    SCOPED_BUFFER(text);
    if (!read_proc(thread, "stat", &text)) return false;
    const char *at = strrchr(text.data, ')'); // the name may have anything in it
    for (int i = STAT_NAME + 1; i <= STAT_EXIT_CODE; i++) {
        if (!at || !(at = strchr(at + 1, ' '))) return false;
        fields[i] = strtoll(at, NULL, 10);
    }
    return true;
}

bool process_facts(int thread, ProcessFacts *out) {
    StatFields fields;
    int pid = thread;
    if (thread <= 0 || !read_stat(thread, fields)) return false;
    if (fields[STAT_EXIT_SIGNAL] < 0) { // it is not its process's first thread
        pid = process_of_thread(thread);
        if (!read_stat(pid, fields)) return false;
    }
    *out = (ProcessFacts){.pid = pid,
                          .parent = (int)fields[STAT_PARENT],
                          .started = (uint32_t)fields[STAT_STARTED],
                          .forked = fields[STAT_FLAGS] & PF_FORKNOEXEC};
    return true;
}

// A process gives up its memory before it closes its files, and the kernel says so before it checks our rights.
static bool has_no_memory(int thread) {
    char byte;
    return thread > 0 && process_vm_readv(thread, &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0) < 0 &&
           errno == ESRCH;
}

static bool may_inspect(int thread) {
    char path[64], target[1];
    snprintf(path, sizeof path, "/proc/%d/cwd", thread);
    return readlink(path, target, sizeof target) >= 0 || errno == ENOENT;
}

static Fate fate_of(int64_t wait_status) {
    if (wait_status & SIGNAL_BITS) return FATE_KILLED;
    return wait_status ? FATE_FAILED : FATE_SUCCEEDED;
}

// An exiting process shows its wait status only to those who may inspect it; others read 0. The flag PF_SIGNALED alone
// misleads: the normal exit of a program with several threads can set it.
Fate process_fate(int thread) {
    StatFields fields;
    if (!read_stat(thread, fields)) return has_no_memory(thread) ? FATE_UNKNOWN : FATE_RUNNING;
    if (!(fields[STAT_FLAGS] & PF_EXITING)) return FATE_RUNNING;
    if (fields[STAT_EXIT_CODE] || may_inspect(thread)) return fate_of(fields[STAT_EXIT_CODE]);
    return fields[STAT_FLAGS] & PF_SIGNALED ? FATE_UNKNOWN : FATE_EXITED;
}

// Since Linux 6.15, a pidfd tells anyone how its process ended. Debian's headers are older than that.
typedef struct {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t wait_status;
} PidfdInfo;
enum { WATCH_THREAD = O_EXCL, INFO_EXIT = 1 << 3 };
#define GET_INFO _IOWR(0xff, 11, PidfdInfo)

int process_watch(int thread) {
    return (int)syscall(SYS_pidfd_open, thread, WATCH_THREAD);
}

Fate process_await_fate(int watch) {
    enum { PATIENCE_MILLISECONDS = 1000 };
    PidfdInfo info = {.mask = INFO_EXIT};
    // The status is there once the parent has reaped the process, which poll() reports as a hangup.
    if (watch >= 0 && (ioctl(watch, GET_INFO, &(PidfdInfo){0}) == 0 || errno == ESRCH))
        poll(&(struct pollfd){.fd = watch}, 1, PATIENCE_MILLISECONDS);
    bool known = watch >= 0 && ioctl(watch, GET_INFO, &info) == 0 && (info.mask & INFO_EXIT);
    if (watch >= 0) close(watch);
    return known ? fate_of(info.wait_status) : FATE_UNKNOWN;
}

bool process_wants_out(int pid) {
    static const int harmless[] = {SIGCHLD, SIGWINCH, SIGURG,  SIGCONT, SIGPROF, SIGVTALRM,
                                   SIGIO,   SIGSTOP,  SIGTSTP, SIGTTIN, SIGTTOU};
    SCOPED_BUFFER(status);
    const char *text = read_proc(pid, "status", &status);
    if (!text) return true;
    uint64_t pending =
        (field(text, "\nSigPnd:", 16, 0) | field(text, "\nShdPnd:", 16, 0)) & ~field(text, "\nSigBlk:", 16, 0);
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) pending &= ~(UINT64_C(1) << (harmless[i] - 1));
    return pending != 0;
}

bool process_is_following(int pid, bool *from_start) {
    SCOPED_BUFFER(text);
    bool follows = *from_start = false;
    if (!same(read_proc(pid, "comm", &text), "tail\n") || !read_proc(pid, "cmdline", &text)) return false;
    for (const char *word = text.data; word < text.data + text.size && !same(word, "--"); word += strlen(word) + 1) {
        follows |= strncmp(word, "--", 2) == 0 ? word[2] == 'f' : word[0] == '-' && strpbrk(word, "fF");
        *from_start |= word[0] == '+' || (word[0] == '-' && strchr(word, '+'));
    }
    return follows;
}
