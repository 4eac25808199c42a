#include "process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096, PF_EXITING = 4, FLAGS_FIELD = 9 };

static bool read_proc(int pid, const char *file, char text[PAGE]) {
    char path[320];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    ssize_t size = read(descriptor, text, PAGE - 1);
    close(descriptor);
    text[size > 0 ? size : 0] = 0;
    return size > 0;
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
    if (!descriptors) return pid > 0 && errno == ENOENT ? HOLDS_NOT : HOLDS_UNKNOWN;
    Holding holding = HOLDS_NOT;
    for (struct dirent *entry; holding == HOLDS_NOT && (entry = readdir(descriptors));) {
        ssize_t size =
            entry->d_name[0] == '.' ? 0 : readlinkat(dirfd(descriptors), entry->d_name, text, sizeof text - 1);
        if (size < 0 && errno != ENOENT) holding = HOLDS_UNKNOWN;
        if (size <= 0 || !memmem(text, (size_t)size, name, strlen(name))) continue;
        snprintf(path, sizeof path, "fdinfo/%s", entry->d_name);
        if (read_proc(pid, path, text) && field(text, "\nino:", 10, number) == number &&
            (field(text, "flags:", 8, 0) & O_ACCMODE) != O_RDONLY)
            holding = HOLDS;
    }
    closedir(descriptors);
    return holding;
}

int process_of_thread(int thread) {
    char text[PAGE];
    return read_proc(thread, "status", text) ? (int)field(text, "\nTgid:", 10, (uint64_t)thread) : thread;
}

// An exiting process has its wait status as the last field. The flag PF_SIGNALED alone misleads: Go's normal exit sets
// it.
bool process_was_killed(int pid) {
    char text[PAGE];
    const char *at = read_proc(pid, "stat", text) ? strrchr(text, ')') : NULL;
    for (int i = 2; at && i < FLAGS_FIELD; i++) at = strchr(at + 1, ' ');
    return at && (strtoul(at, NULL, 10) & PF_EXITING) && (strtol(strrchr(at, ' '), NULL, 10) & 0x7f);
}

bool process_wants_out(int pid) {
    static const int harmless[] = {SIGCHLD, SIGWINCH, SIGURG,  SIGCONT, SIGPROF, SIGVTALRM,
                                   SIGIO,   SIGSTOP,  SIGTSTP, SIGTTIN, SIGTTOU};
    char text[PAGE];
    if (!read_proc(pid, "status", text)) return true;
    uint64_t pending =
        (field(text, "\nSigPnd:", 16, 0) | field(text, "\nShdPnd:", 16, 0)) & ~field(text, "\nSigBlk:", 16, 0);
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) pending &= ~(UINT64_C(1) << (harmless[i] - 1));
    return pending != 0;
}
