// Mounting and unmounting.
#include "commands.h"
#include "daemon.h"
#include "server.h"

#include <fcntl.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    DaemonOptions options;
    bool foreground, fake;
} Mount;

// Finds a mount by its store or by its mount point, and gives the other; or NULL.
static const char *find_mount(Arena *arena, const char *store, const char *mountpoint) {
    FILE *table = setmntent("/proc/self/mounts", "re");
    const char *found = NULL;
    for (struct mntent *entry; table && (entry = getmntent(table));) {
        bool ours = same(entry->mnt_type, "fuse.firnfs");
        if (same(entry->mnt_dir, mountpoint)) found = ours ? arena_text(arena, entry->mnt_fsname) : NULL;
        if (ours && same(entry->mnt_fsname, store)) found = arena_text(arena, entry->mnt_dir);
    }
    if (table) endmntent(table);
    return found;
}

static const char *mounted_store(Arena *arena, const char *mountpoint) {
    return find_mount(arena, NULL, mountpoint);
}

const char *mountpoint_of(Arena *arena, const char *store) {
    return find_mount(arena, store, NULL);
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
             "  In Docker:  add --device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined\n"
             "  Without it: 'firnfs serve' and 'firnfs sql STORE' need no mount.",
             access("/dev/fuse", F_OK) == 0 ? "not permitted here" : "unavailable (there is no /dev/fuse)");
}

static int serve(Mount *mount, int ready) {
    Error error;
    Server server = {0};
    daemon_prepare();
    char name[] = "firnfs", flag[] = "-o", *words[] = {name, flag, mount->options.fuse.data};
    struct fuse_args args = FUSE_ARGS_INIT(3, words);
    server.session = fuse_session_new(&args, &OPERATIONS, sizeof OPERATIONS, &server);
    fuse_opt_free_args(&args);
    if (!server.session) return misuse("the mount options are not valid");
    Firn *firn = chdir("/") == 0 ? firn_open(&mount->options.engine, &error) : NULL;
    const FirnListen *listen = &mount->options.listen;
    bool opened = firn && (!listen->address || (server.network = firn_serve(firn, listen, &error)));
    bool ok = opened && fuse_session_mount(server.session, mount->options.engine.mountpoint) == 0;
    if (!opened)
        complain("%s: %s", mount->options.engine.directory, error.message);
    else if (!ok)
        explain_fuse();
    if (ok) {
        if (ready >= 0) detach_from_terminal();
        if (ready >= 0 && write(ready, "", 1) == 1) close(ready);
        tree_init(&server.tree, firn);
        ok = server_run(&server);
        fuse_session_unmount(server.session);
        tree_free(&server.tree);
    }
    fuse_session_destroy(server.session);
    firn_server_stop(server.network);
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
        return stat(mount->options.engine.mountpoint, &(struct stat){0}) == 0
                   ? EXIT_SUCCESS
                   : complain("the mount does not answer: %s", strerror(errno));
    waitpid(child, &status, 0);
    return WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static int parse_and_mount(Mount *mount, Arena *arena, int count, char **arguments) {
    const char *places[2];
    int found = 0;
    buffer_text(&mount->options.fuse, "subtype=firnfs");
    for (int i = 0; i < count; i++) {
        char *word = arguments[i];
        if (word[0] == '-' && word[1] && !word[1 + strspn(word + 1, "fnsv")]) {
            // mount(8) passes these to its helpers. For it, -f means to do all but the mounting.
            bool helper = strncmp(program_invocation_short_name, "mount.", 6) == 0;
            if (strchr(word, 'f')) *(helper ? &mount->fake : &mount->foreground) = true;
        } else if (strncmp(word, "-o", 2) == 0 && (word[2] || i + 1 < count)) {
            if (!options_read(&mount->options, word[2] ? word + 2 : arguments[++i])) return EXIT_USAGE;
        } else if (strcmp(word, "-t") == 0 && i + 1 < count)
            i++; // and the type
        else if (word[0] == '-' || found == 2)
            return misuse("unexpected argument '%s'", word);
        else
            places[found++] = absolute_path(arena, word);
    }
    if (found < 2) return misuse("a store and a mount point are needed");
    mount->options.engine.directory = places[0];
    mount->options.engine.mountpoint = places[1];
    if (mount->options.engine.read_only) buffer_text(&mount->options.fuse, ",ro");
    buffer_text(&mount->options.fuse, ",fsname=");
    for (const char *at = places[0]; *at; at++)
        buffer_printf(&mount->options.fuse, *at == ',' || *at == '\\' ? "\\%c" : "%c", *at);
    buffer_string(&mount->options.fuse);
    if (!check_places(arena, &mount->options.engine)) return EXIT_FAILURE;
    if (mount->fake) return EXIT_SUCCESS;
    mount->options.engine.log_to_stderr = mount->foreground;
    return mount->foreground ? serve(mount, -1) : serve_in_background(mount);
}

int command_mount(int count, char **arguments) {
    SCOPED_ARENA(arena);
    Mount mount = {.options.arena = &arena};
    int status = parse_and_mount(&mount, &arena, count, arguments);
    buffer_free(&mount.options.fuse);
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
    char *mountpoint = absolute_path(&arena, arguments[0]);
    const char *store = mounted_store(&arena, mountpoint);
    if (!store) return complain("%s: not a firnfs mount", arguments[0]);
    // This request is served after any RELEASE before it, whose commit the unmount would otherwise cut off.
    bool dead = stat(mountpoint, &(struct stat){0}) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
    int holder = firn_holder(store);
    if (!detach(mountpoint, dead)) return EXIT_FAILURE;
    while (holder && firn_holder(store) == holder) usleep(1000);
    return EXIT_SUCCESS;
}
