// Confines the calling process, with Landlock and seccomp.
#include "pipeline/script/confinement.h"

#include "base/text.h"
#include "engine.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef LANDLOCK_ACCESS_FS_TRUNCATE
#define LANDLOCK_ACCESS_FS_TRUNCATE (1ULL << 14)
#endif

enum { LANDLOCK_WITH_TRUNCATE = 3 }; // the version of Linux 6.2
enum { MOST_DESCRIPTORS = 256 };

// The mark is this value of RLIMIT_LOCKS, a limit that Linux keeps and does not use. One system call reads it from
// outside, and the process cannot change it.
enum { MARK = 0x6669726e };

static int landlock_version(void) {
    return (int)syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool confinement_is_possible(void) {
    // Where the kernel has filters, it fails on the missing one rather than on the mode.
    return landlock_version() > 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) < 0 && errno == EFAULT;
}

bool firn_process_is_confined(int thread) {
    struct rlimit limit;
    return prlimit(thread, RLIMIT_LOCKS, NULL, &limit) == 0 && limit.rlim_max == MARK;
}

// Files

typedef struct {
    Arena *arena;
    int descriptor;
    TextList hidden; // with no symbolic links
} Ruleset;

static bool add_rule(const Ruleset *ruleset, const char *path, uint64_t rights) {
    int descriptor = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {.allowed_access = rights, .parent_fd = descriptor};
    TRY(descriptor >= 0);
    bool ok = syscall(SYS_landlock_add_rule, ruleset->descriptor, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
    close(descriptor);
    return ok;
}

static bool is_beneath(const char *path, const char *folder) {
    Text rest = text_of(path);
    return same(folder, "/") || (text_take(&rest, folder) && text_take(&rest, "/"));
}

static bool allow_reading(const Ruleset *ruleset, const char *path);

static bool allow_entries(const Ruleset *ruleset, const char *folder) {
    DIR *entries = opendir(folder);
    bool ok = true;
    if (!entries) return true;
    for (const struct dirent *entry; ok && (entry = readdir(entries));) {
        if (same(entry->d_name, ".") || same(entry->d_name, "..")) continue;
        ok = allow_reading(ruleset,
                           arena_printf(ruleset->arena, "%s/%s", same(folder, "/") ? "" : folder, entry->d_name));
    }
    closedir(entries);
    return ok;
}

// A rule covers all that is beneath its folder, and none can deny. So a folder that holds a hidden one gets no rule,
// and each of its other entries does.
static bool allow_reading(const Ruleset *ruleset, const char *path) {
    struct stat status;
    FOR_EACH (hidden, ruleset->hidden)
        if (same(*hidden, path)) return true;
    FOR_EACH (hidden, ruleset->hidden)
        if (is_beneath(*hidden, path)) return allow_entries(ruleset, path);
    if (lstat(path, &status) != 0 || S_ISLNK(status.st_mode)) return true;
    uint64_t also = S_ISDIR(status.st_mode) ? LANDLOCK_ACCESS_FS_READ_DIR : LANDLOCK_ACCESS_FS_EXECUTE;
    return add_rule(ruleset, path, LANDLOCK_ACCESS_FS_READ_FILE | also);
}

static bool add_rules(Ruleset *ruleset, char *const *rules, int count) {
    char path[PATH_MAX];
    for (int i = 0; i < count; i++) {
        if (rules[i][0] != RULE_HIDDEN) continue;
        const char *folder = realpath(rules[i] + 1, path) ? path : rules[i] + 1;
        PUSH(ruleset->arena, ruleset->hidden, arena_text(ruleset->arena, folder));
    }
    for (int i = 0; i < count; i++)
        if (rules[i][0] == RULE_READABLE && realpath(rules[i] + 1, path)) TRY(allow_reading(ruleset, path));
    return add_rule(ruleset, "/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE);
}

static bool restrict_files(char *const *rules, int count) {
    SCOPED_ARENA(arena);
    struct landlock_ruleset_attr denied = {.handled_access_fs = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
    if (landlock_version() >= LANDLOCK_WITH_TRUNCATE) denied.handled_access_fs |= LANDLOCK_ACCESS_FS_TRUNCATE;
    Ruleset ruleset = {&arena, (int)syscall(SYS_landlock_create_ruleset, &denied, sizeof denied, 0)};
    // The descriptor closes at exec.
    return ruleset.descriptor >= 0 && add_rules(&ruleset, rules, count) &&
           syscall(SYS_landlock_restrict_self, ruleset.descriptor, 0) == 0;
}

// System calls

// With any arguments. Those that an architecture lacks are passed over.
static const char ALLOWED_CALLS[] =
    // Its own descriptors. The channel is a socket, and connected already.
    "read readv pread64 preadv write writev lseek _llseek close dup dup2 dup3 pipe pipe2 eventfd2 fadvise64 "
    "recv recvfrom send sendto getsockname getsockopt "
    // Looking at files
    "stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx access faccessat faccessat2 "
    "readlink readlinkat getdents64 getcwd "
    // Memory
    "brk munmap mremap mprotect madvise membarrier pkey_alloc pkey_free pkey_mprotect cacheflush "
    // Threads, and waiting
    "futex futex_time64 set_robust_list set_tid_address rseq arch_prctl set_thread_area set_tls sched_yield "
    "sched_getaffinity getcpu poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64 "
    "epoll_create1 epoll_ctl epoll_wait epoll_pwait nanosleep clock_nanosleep clock_nanosleep_time64 pause "
    // Its own signals
    "rt_sigaction rt_sigprocmask rt_sigreturn sigreturn rt_sigsuspend sigaltstack restart_syscall alarm setitimer "
    // Facts
    "clock_gettime clock_gettime64 clock_getres clock_getres_time64 gettimeofday time times getrusage getrandom "
    "getpid getppid gettid getuid geteuid getgid getegid getuid32 geteuid32 getgid32 getegid32 "
    "getrlimit ugetrlimit uname sysinfo "
    // Landlock lets it run the interpreter alone, and that stays confined.
    "execve exit exit_group";

// A call is allowed if the bits of `mask` in one of its arguments are `value`.
typedef struct {
    const char *calls;
    unsigned argument;
    uint64_t mask, value;
} Condition;

#define WHOLE_INT UINT32_MAX
#ifdef __s390__
#define CLONE_FLAGS_ARGUMENT 1
#else
#define CLONE_FLAGS_ARGUMENT 0
#endif

static const Condition CONDITIONS[] = {
    {"clone", CLONE_FLAGS_ARGUMENT, CLONE_THREAD, CLONE_THREAD},
    // Shared memory and stacks count against no limit. A shared mapping of a file can only be read.
    {"mmap mmap2", 3, MAP_SHARED | MAP_GROWSDOWN | MAP_HUGETLB, 0},
    {"mmap mmap2", 3, MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_HUGETLB, 0},
    {"prlimit64", 2, UINT64_MAX, 0}, // with no new limit
    {"prctl", 0, WHOLE_INT, PR_SET_NAME},
    {"prctl", 0, WHOLE_INT, PR_GET_NAME},
    // Not locks, which would hold up others, nor F_SETOWN, which sends signals.
    {"fcntl fcntl64", 1, WHOLE_INT, F_DUPFD},
    {"fcntl fcntl64", 1, WHOLE_INT, F_DUPFD_CLOEXEC},
    {"fcntl fcntl64", 1, WHOLE_INT, F_GETFD},
    {"fcntl fcntl64", 1, WHOLE_INT, F_SETFD},
    {"fcntl fcntl64", 1, WHOLE_INT, F_GETFL},
    {"fcntl fcntl64", 1, WHOLE_INT, F_SETFL},
    {"ioctl", 1, WHOLE_INT, FIOCLEX},
    {"ioctl", 1, WHOLE_INT, FIONBIO},
    {"ioctl", 1, WHOLE_INT, FIONREAD},
    {"ioctl", 1, WHOLE_INT, TCGETS},
};

// With a mask of 0, whatever their arguments.
static bool allow_calls(scmp_filter_ctx filter, Condition condition) {
    SCOPED_ARENA(arena);
    struct scmp_arg_cmp test = {condition.argument, SCMP_CMP_MASKED_EQ, condition.mask, condition.value};
    for (char *rest = arena_text(&arena, condition.calls); rest;) {
        int call = seccomp_syscall_resolve_name(strsep(&rest, " "));
        if (call < 0) continue;
        errno = -seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, condition.mask ? 1 : 0, &test);
        TRY(!errno);
    }
    return true;
}

// Landlock does not check the fourth access mode, which opens a device for ioctl alone, nor at first O_TRUNC.
static bool allow_opening(scmp_filter_ctx filter) {
    static const int modes[] = {O_RDONLY, O_WRONLY, O_RDWR};
    uint64_t mask = landlock_version() >= LANDLOCK_WITH_TRUNCATE ? O_ACCMODE : O_ACCMODE | O_TRUNC;
    for (int i = 0; i < COUNT_OF(modes); i++) {
        TRY(allow_calls(filter, (Condition){"open", 1, mask, modes[i]}));
        TRY(allow_calls(filter, (Condition){"openat", 2, mask, modes[i]}));
    }
    return true;
}

static bool fill_filter(scmp_filter_ctx filter) {
    TRY(allow_calls(filter, (Condition){ALLOWED_CALLS}));
    for (int i = 0; i < COUNT_OF(CONDITIONS); i++) TRY(allow_calls(filter, CONDITIONS[i]));
    TRY(allow_calls(filter, (Condition){"kill tgkill", 0, WHOLE_INT, getpid()}));
    TRY(allow_opening(filter));
    // It may lower its own limit on data. Without capabilities it cannot raise that again.
    errno = -seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 2, SCMP_A0(SCMP_CMP_EQ, 0),
                              SCMP_A1(SCMP_CMP_EQ, RLIMIT_DATA));
    if (errno) return false;
    // A filter cannot see the flags of clone3. Told that there is no such call, the C library uses clone.
    errno = -seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
    return !errno;
}

// A call in another architecture's convention kills the caller.
static bool restrict_calls(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    TRY(filter && fill_filter(filter));
    errno = -seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    if (!errno) errno = -seccomp_load(filter);
    return !errno;
}

// The process

static bool set_limit(int resource, rlim_t most) {
    return setrlimit(resource, &(struct rlimit){most, most}) == 0;
}

static bool drop_capabilities(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

const char *confinement_enter(char *const *rules, int count) {
    if (!set_limit(RLIMIT_LOCKS, MARK) || !set_limit(RLIMIT_CORE, 0) || !set_limit(RLIMIT_NOFILE, MOST_DESCRIPTORS))
        return "cannot set its limits";
    if (!drop_capabilities()) return "cannot drop its capabilities";
    if (!restrict_files(rules, count)) return "cannot confine it with Landlock";
    return restrict_calls() ? NULL : "cannot confine it with seccomp";
}
