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

enum { PAGE = 4096, PF_EXITING = 0x4, PF_SIGNALED = 0x400, FLAGS_FIELD = 9, SIGNAL_BITS = 0x7f };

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

// The links are read and never followed: a stat through one would call back into the mount.
Holding process_holds(int pid, const char *name, uint64_t number) {
    char path[320], text[PAGE];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *descriptors = pid > 0 ? opendir(path) : NULL;
    if (!descriptors) return is_gone(pid) ? HOLDS_NOT : HOLDS_UNKNOWN;
    SCOPED_BUFFER(info);
    Holding holding = HOLDS_NOT;
    for (struct dirent *entry; holding == HOLDS_NOT && (entry = readdir(descriptors));) {
        ssize_t size =
            entry->d_name[0] == '.' ? 0 : readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text - 1);
        if (size < 0 && errno != ENOENT) holding = HOLDS_UNKNOWN;
        if (size <= 0 || !memmem(text, (size_t)size, name, strlen(name))) continue;
        snprintf(path, sizeof path, "fdinfo/%s", entry->d_name);
        if (read_proc(pid, path, &info) && field(info.data, "\nino:", 10, number) == number &&
            (field(info.data, "flags:", 8, 0) & O_ACCMODE) != O_RDONLY)
            holding = HOLDS;
    }
    closedir(descriptors);
    return holding;
}

int process_of_thread(int thread) {
    SCOPED_BUFFER(text);
    return read_proc(thread, "status", &text) ? (int)field(text.data, "\nTgid:", 10, 0) : 0;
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

// An exiting process has its wait status as the last field, but only for those who may inspect it. The flag PF_SIGNALED
// alone misleads: the normal exit of a program with several threads can set it.
Fate process_fate(int thread) {
    SCOPED_BUFFER(text);
    const char *at = read_proc(thread, "stat", &text) ? strrchr(text.data, ')') : NULL;
    for (int i = 2; at && i < FLAGS_FIELD; i++) at = strchr(at + 1, ' ');
    if (!at) return has_no_memory(thread) ? FATE_UNKNOWN : FATE_RUNNING;
    unsigned long flags = strtoul(at, NULL, 10);
    if (!(flags & PF_EXITING)) return FATE_RUNNING;
    if (strtol(strrchr(at, ' '), NULL, 10) & SIGNAL_BITS) return FATE_KILLED;
    return !(flags & PF_SIGNALED) || may_inspect(thread) ? FATE_EXITED : FATE_UNKNOWN;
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
    return !known ? FATE_UNKNOWN : info.wait_status & SIGNAL_BITS ? FATE_KILLED : FATE_EXITED;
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
    TRY(same(read_proc(pid, "comm", &text), "tail\n") && read_proc(pid, "cmdline", &text));
    for (const char *word = text.data; word < text.data + text.size && !same(word, "--"); word += strlen(word) + 1) {
        follows |= strncmp(word, "--", 2) == 0 ? word[2] == 'f' : word[0] == '-' && strpbrk(word, "fF");
        *from_start |= word[0] == '+' || (word[0] == '-' && strchr(word, '+'));
    }
    return follows;
}
