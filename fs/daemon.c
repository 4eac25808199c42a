// The options of -o, and the daemon's signals and limits.
#include "daemon.h"

#include "commands.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

// The last part is not resolved: it may not exist yet, or may be a dead mount.
char *absolute_path(Arena *arena, const char *path) {
    char *copy = arena_text(arena, path), resolved[PATH_MAX];
    if (realpath(path, resolved)) return arena_text(arena, resolved);
    for (size_t size = strlen(copy); size > 1 && copy[size - 1] == '/';) copy[--size] = 0;
    char *slash = strrchr(copy, '/');
    if (slash) *slash = 0;
    if (!realpath(!slash ? "." : slash == copy ? "/" : copy, resolved)) return arena_text(arena, path);
    return arena_printf(arena, "%s/%s", resolved[1] ? resolved : "", slash ? slash + 1 : copy);
}

static bool add_mapping(DaemonOptions *options, const char *url) {
    Arena *arena = options->arena;
    const char *scheme = strstr(url, "://"), *folder = scheme ? strchr(scheme, '=') : NULL;
    if (!folder || !folder[1]) return !misuse("map=%s: write map=URL=FOLDER, as in map=s3://bucket=/data", url);
    options->mappings.count -= options->mappings.count > 0; // the NULL at the end
    PUSH(arena, options->mappings, arena_bytes(arena, url, (size_t)(folder - url) - (folder[-1] == '/')));
    PUSH(arena, options->mappings, absolute_path(arena, folder + 1));
    PUSH(arena, options->mappings, NULL);
    options->engine.mappings = options->mappings.items;
    return true;
}

// These come from fstab, and are mount(8)'s own. The mount has no access times, and is always synchronous.
static bool is_ignored(const char *option) {
    static const char words[] =
        "defaults auto noauto user users nouser owner group nofail _netdev atime noatime relatime "
        "norelatime strictatime nostrictatime diratime nodiratime lazytime nolazytime iversion noiversion nomand "
        "silent loud";
    return !*option || word_in(words, option) || strncasecmp(option, "x-", 2) == 0 ||
           strncmp(option, "comment=", 8) == 0;
}

static bool set_segment_rows(FirnOptions *engine, Text text) {
    int64_t rows;
    if (!text_to_int(text, &rows) || rows < 2 || rows > 16384) return false;
    engine->segment_rows = (int)rows;
    return true;
}

static bool read_option(DaemonOptions *options, const char *option) {
    FirnOptions *engine = &options->engine;
    FirnListen *listen = &options->listen;
    Text value = text_of(option);
    if (text_take(&value, "map=")) return add_mapping(options, value.data);
    if (text_take(&value, "clock="))
        return (engine->manual_clock = same(value.data, "manual")) || same(value.data, "real") ||
               !misuse("%s: the clock is 'real' or 'manual'", option);
    if (text_take(&value, "sync="))
        return (engine->relaxed_sync = same(value.data, "normal")) || same(value.data, "full") ||
               !misuse("%s: sync is 'full' or 'normal'", option);
    if (text_take(&value, "session_timeout="))
        return (text_to_int(value, &listen->session_timeout) && listen->session_timeout > 0 &&
                listen->session_timeout <= INT32_MAX) ||
               !misuse("%s: the timeout is a number of seconds", option);
    if (text_take(&value, "segment_rows="))
        return set_segment_rows(engine, value) || !misuse("%s: it is from 2 to 16384", option);
    if (text_take(&value, "listen=")) {
        listen->address = value.data;
        return true;
    }
    if (text_take(&value, "cert=")) {
        listen->certificate = absolute_path(options->arena, value.data);
        return true;
    }
    if (text_take(&value, "key=")) {
        listen->key = absolute_path(options->arena, value.data);
        return true;
    }
    if (same(option, "insecure")) return listen->insecure = true;
    if (same(option, "safe_csv")) return engine->safe_csv = true;
    if (same(option, "count_calls")) return engine->count_calls = true;
    if (same(option, "ro")) return engine->read_only = true;
    if (!is_ignored(option)) buffer_printf(&options->fuse, ",%s", option);
    return true;
}

bool options_read(DaemonOptions *options, char *list) {
    for (const char *option; (option = strsep(&list, ","));) TRY(read_option(options, option));
    return true;
}

bool options_need_no_mount(const DaemonOptions *options) {
    return !options->fuse.size || !misuse("unknown option, or one that is only for a mount: %.*s",
                                          (int)options->fuse.size - 1, options->fuse.data + 1);
}

void daemon_signals(sigset_t *signals) {
    sigemptyset(signals);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGHUP);
}

void daemon_prepare(void) {
    sigset_t signals;
    struct rlimit files;
    daemon_signals(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGIO, SIG_IGN); // from the leases that tell whether a staged file is being written
    signal(SIGCHLD, SIG_DFL);
#ifdef M_MMAP_THRESHOLD
    // Left alone, glibc raises these, and each thread's heap then keeps the largest buffers that it has ever had.
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
#endif
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

void detach_from_terminal(void) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int descriptor = 0; null >= 0 && descriptor <= STDERR_FILENO; descriptor++) dup2(null, descriptor);
}
