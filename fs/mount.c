// Mounting and unmounting.
#include "commands.h"
#include "server.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    FirnOptions engine;
    bool foreground, fake;
    Buffer fuse; // the options that are FUSE's
    Arena *arena;
    TextList mappings;
} Mount;

static char *absolute(Arena *arena, const char *path);

static bool add_mapping(Mount *mount, const char *option) {
    const char *url = option + strlen("map="), *scheme = strstr(url, "://"),
               *folder = scheme ? strchr(scheme, '=') : NULL;
    if (!folder || !folder[1]) return !misuse("%s: write map=URL=FOLDER, as in map=s3://bucket=/data", option);
    PUSH(mount->arena, mount->mappings, arena_bytes(mount->arena, url, (size_t)(folder - url) - (folder[-1] == '/')));
    PUSH(mount->arena, mount->mappings, absolute(mount->arena, folder + 1));
    return true;
}

static bool read_options(Mount *mount, char *list) {
    for (const char *option; (option = strsep(&list, ","));) {
        if (strncmp(option, "map=", 4) == 0) {
            TRY(add_mapping(mount, option));
            continue;
        }
        if (strcmp(option, "safe_csv") == 0) {
            mount->engine.safe_csv = true;
            continue;
        }
        bool clock = strncmp(option, "clock=", 6) == 0, sync = strncmp(option, "sync=", 5) == 0;
        if (clock && !(mount->engine.manual_clock = strcmp(option, "clock=manual") == 0) &&
            strcmp(option, "clock=real") != 0)
            return !misuse("%s: the clock is 'real' or 'manual'", option);
        if (sync && !(mount->engine.relaxed_sync = strcmp(option, "sync=normal") == 0) &&
            strcmp(option, "sync=full") != 0)
            return !misuse("%s: sync is 'full' or 'normal'", option);
        if (strcmp(option, "ro") == 0) mount->engine.read_only = true;
        // These come from fstab, and are mount(8)'s own. The mount has no access times, and is always synchronous.
        static const char ignored[] =
            "defaults auto noauto user users nouser owner group nofail _netdev atime noatime relatime "
            "norelatime strictatime nostrictatime diratime nodiratime lazytime nolazytime iversion noiversion nomand "
            "silent loud";
        if (!clock && !sync && *option && !word_in(ignored, option) && strncmp(option, "x-", 2) != 0 &&
            strncmp(option, "X-", 2) != 0 && strncmp(option, "comment=", 8) != 0)
            buffer_printf(&mount->fuse, ",%s", option);
    }
    return true;
}

// The last part is not resolved: it may not exist yet, or may be a dead mount.
static char *absolute(Arena *arena, const char *path) {
    char *copy = arena_text(arena, path), resolved[PATH_MAX];
    if (realpath(path, resolved)) return arena_text(arena, resolved);
    for (size_t size = strlen(copy); size > 1 && copy[size - 1] == '/';) copy[--size] = 0;
    char *slash = strrchr(copy, '/');
    if (slash) *slash = 0;
    if (!realpath(!slash ? "." : slash == copy ? "/" : copy, resolved)) return arena_text(arena, path);
    return arena_printf(arena, "%s/%s", resolved[1] ? resolved : "", slash ? slash + 1 : copy);
}

// The store that is mounted there, or NULL.
static const char *mounted_store(Arena *arena, const char *mountpoint) {
    FILE *table = setmntent("/proc/self/mounts", "re");
    const char *store = NULL;
    for (struct mntent *entry; table && (entry = getmntent(table));)
        if (strcmp(entry->mnt_dir, mountpoint) == 0)
            store = strcmp(entry->mnt_type, "fuse.firnfs") == 0 ? arena_text(arena, entry->mnt_fsname) : NULL;
    if (table) endmntent(table);
    return store;
}

static bool check_places(Arena *arena, const FirnOptions *options) {
    struct stat status;
    int holder = firn_holder(options->directory);
    if (holder) return !complain("%s: the store is already mounted, by process %d", options->directory, holder);
    if (stat(options->mountpoint, &status) != 0)
        return !complain("%s: %s", options->mountpoint,
                         errno == ENOTCONN ? "a dead mount is there; clear it with 'firnfs unmount'" : strerror(errno));
    if (!S_ISDIR(status.st_mode)) return !complain("%s: not a directory", options->mountpoint);
    if (mounted_store(arena, options->mountpoint))
        return !complain("%s: a store is already mounted there", options->mountpoint);
    return !path_is_within(options->directory, options->mountpoint) ||
           !complain("the store cannot be inside its mount point");
}

static void explain_fuse(void) {
    complain("cannot mount: FUSE is %s.\n  On a host:  install the fuse3 package, and run 'modprobe fuse' as root.\n"
             "  In Docker:  add --device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined",
             access("/dev/fuse", F_OK) == 0 ? "not permitted here" : "unavailable (there is no /dev/fuse)");
}

static void detach_from_terminal(int ready) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int descriptor = 0; null >= 0 && descriptor <= STDERR_FILENO; descriptor++) dup2(null, descriptor);
    if (write(ready, "", 1) == 1) close(ready);
}

static int serve(Mount *mount, int ready) {
    sigset_t signals;
    struct rlimit files;
    Error error;
    Server server = {0};
    server_signals(&signals);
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
    char name[] = "firnfs", flag[] = "-o", *words[] = {name, flag, mount->fuse.data};
    struct fuse_args args = FUSE_ARGS_INIT(3, words);
    server.session = fuse_session_new(&args, &OPERATIONS, sizeof OPERATIONS, &server);
    fuse_opt_free_args(&args);
    if (!server.session) return misuse("the mount options are not valid");
    Firn *firn = chdir("/") == 0 ? firn_open(&mount->engine, &error) : NULL;
    bool ok = firn && fuse_session_mount(server.session, mount->engine.mountpoint) == 0;
    if (!firn)
        complain("%s: %s", mount->engine.directory, error.message);
    else if (!ok)
        explain_fuse();
    if (ok) {
        if (ready >= 0) detach_from_terminal(ready);
        tree_init(&server.tree, firn);
        ok = server_run(&server);
        fuse_session_unmount(server.session);
        tree_free(&server.tree);
    }
    fuse_session_destroy(server.session);
    if (firn) firn_close(firn);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

// The parent returns once the mount answers.
static int serve_in_background(Mount *mount) {
    int ready[2], status = 0;
    pid_t child = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) return complain("cannot start: %s", strerror(errno));
    if (child == 0) {
        // A descriptor kept from the caller would keep its pipes open for as long as the mount lives.
        int kept = dup3(ready[1], STDERR_FILENO + 1, O_CLOEXEC) < 0 ? ready[1] : STDERR_FILENO + 1;
        closefrom(kept + 1);
        setsid();
        return serve(mount, kept);
    }
    close(ready[1]);
    if (read(ready[0], &(char){0}, 1) == 1)
        return stat(mount->engine.mountpoint, &(struct stat){0}) == 0
                   ? EXIT_SUCCESS
                   : complain("the mount does not answer: %s", strerror(errno));
    waitpid(child, &status, 0);
    return WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static int parse_and_mount(Mount *mount, Arena *arena, int count, char **arguments) {
    const char *places[2];
    int found = 0;
    buffer_text(&mount->fuse, "subtype=firnfs");
    for (int i = 0; i < count; i++) {
        char *word = arguments[i];
        if (word[0] == '-' && word[1] && !word[1 + strspn(word + 1, "fnsv")]) {
            // mount(8) passes these to its helpers. For it, -f means to do all but the mounting.
            bool helper = strncmp(program_invocation_short_name, "mount.", 6) == 0;
            if (strchr(word, 'f')) *(helper ? &mount->fake : &mount->foreground) = true;
        } else if (strncmp(word, "-o", 2) == 0 && (word[2] || i + 1 < count)) {
            if (!read_options(mount, word[2] ? word + 2 : arguments[++i])) return EXIT_USAGE;
        } else if (strcmp(word, "-t") == 0 && i + 1 < count)
            i++; // and the type
        else if (word[0] == '-' || found == 2)
            return misuse("unexpected argument '%s'", word);
        else
            places[found++] = absolute(arena, word);
    }
    if (found < 2) return misuse("a store and a mount point are needed");
    mount->engine.directory = places[0];
    mount->engine.mountpoint = places[1];
    PUSH(arena, mount->mappings, NULL);
    mount->engine.mappings = mount->mappings.items;
    buffer_text(&mount->fuse, ",fsname=");
    for (const char *at = places[0]; *at; at++)
        buffer_printf(&mount->fuse, *at == ',' || *at == '\\' ? "\\%c" : "%c", *at);
    buffer_string(&mount->fuse);
    if (!check_places(arena, &mount->engine)) return EXIT_FAILURE;
    if (mount->fake) return EXIT_SUCCESS;
    return mount->foreground ? serve(mount, -1) : serve_in_background(mount);
}

int command_mount(int count, char **arguments) {
    SCOPED_ARENA(arena);
    Mount mount = {.arena = &arena};
    int status = parse_and_mount(&mount, &arena, count, arguments);
    buffer_free(&mount.fuse);
    return status;
}

static bool detach(char *mountpoint, bool lazily) {
    if (umount2(mountpoint, UMOUNT_NOFOLLOW | (lazily ? MNT_DETACH : 0)) == 0) return true;
    if (errno != EPERM)
        return !complain("cannot unmount %s: %s", mountpoint,
                         errno == EBUSY ? "it is busy: a process has a file open or its working directory there"
                                        : strerror(errno));
    char program[] = "fusermount3", plain[] = "-u", lazy[] = "-uz", end[] = "--",
         *words[] = {program, lazily ? lazy : plain, end, mountpoint, NULL};
    pid_t helper;
    int status;
    if ((errno = posix_spawnp(&helper, program, NULL, NULL, words, environ)))
        return !complain("cannot run fusermount3: %s", strerror(errno));
    return waitpid(helper, &status, 0) == helper && status == 0;
}

int command_unmount(int count, char **arguments) {
    SCOPED_ARENA(arena);
    if (count != 1) return misuse("unmount takes a mount point");
    char *mountpoint = absolute(&arena, arguments[0]);
    const char *store = mounted_store(&arena, mountpoint);
    if (!store) return complain("%s: not a firnfs mount", arguments[0]);
    // This request is served after any RELEASE before it, whose commit the unmount would otherwise cut off.
    bool dead = stat(mountpoint, &(struct stat){0}) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
    int holder = firn_holder(store);
    if (!detach(mountpoint, dead)) return EXIT_FAILURE;
    while (holder && firn_holder(store) == holder) usleep(1000);
    return EXIT_SUCCESS;
}
