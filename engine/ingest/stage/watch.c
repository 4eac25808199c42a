// Hears of files that arrive, from the mount and from inotify.
#include "ingest/stage/watch.h"

#include "base/scheduler.h"
#include "ingest/stage/storage.h"
#include "session/system_job.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PENDING_LIMIT = 100000,
    FOLDER_GONE = IN_DELETE_SELF | IN_MOVE_SELF | IN_UNMOUNT,
    ARRIVALS = IN_CREATE | IN_MOVED_TO,
    EVENTS = IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE,
};

typedef struct {
    int64_t id;
    char *root, *prefix; // NULL once it has ended
    Follow *follow;
    Map pending;
    bool everything, missed, running; // `missed`: the last system job failed
} Watch;

struct Watches {
    Firn *firn;
    Mutex mutex; // guards what follows
    Map by_id;
    Map folders; // inotify's numbers to absolute paths
    int inotify, stop;
    pthread_t thread;
};

Watches *watches_new(Firn *firn) {
    Watches *watches = memory_alloc(sizeof *watches);
    *watches = (Watches){.firn = firn, .inotify = -1, .stop = -1};
    mutex_init(&watches->mutex, LOCK_WATCHES);
    return watches;
}

static void watch_clear(Watch *watch) {
    free(watch->root);
    free(watch->prefix);
    map_free(&watch->pending);
    watch->root = watch->prefix = NULL;
}

static void watch_free(void *watch) {
    watch_clear(watch);
    free(watch);
}

void watches_stop(Watches *watches) {
    if (watches->stop >= 0 && eventfd_write(watches->stop, 1) == 0) pthread_join(watches->thread, NULL);
}

void watches_free(Watches *watches) {
    map_free_with(&watches->by_id, watch_free);
    map_free_with(&watches->folders, free);
    close_at(&watches->inotify);
    close_at(&watches->stop);
    free(watches);
}

static Follow *take_pending(Watches *watches, int64_t id, Arena *arena, TextList *paths, bool *everything) {
    LOCKED(&watches->mutex);
    Watch *watch = map_get(&watches->by_id, KEY_OF(id));
    *paths = map_keys(&watch->pending, arena);
    *everything = watch->everything || watch->missed;
    map_free(&watch->pending);
    watch->everything = watch->missed = false;
    return watch->root ? watch->follow : NULL;
}

static bool follow_pending(Job *job, int64_t id) {
    TextList paths;
    bool everything;
    Follow *follow = take_pending(job->firn->watches, id, job->arena, &paths, &everything);
    return !follow || follow(job, id, everything ? NULL : &paths);
}

static bool has_work(const Watch *watch) {
    return watch->root && (watch->everything || watch->pending.count);
}

static void on_due(void *context, int64_t id, int64_t due);

static void start_system_job(Watches *watches, Watch *watch) {
    if (watch->running || !has_work(watch)) return;
    watch->running = true;
    scheduler_set(watches->firn->scheduler, (TimerKey){on_due, watch->id}, 0);
}

static void on_retry(void *context, int64_t id, int64_t due) {
    (void)due;
    Watches *watches = ((Firn *)context)->watches;
    LOCKED(&watches->mutex);
    Watch *watch = map_get(&watches->by_id, KEY_OF(id));
    if (watch) {
        watch->everything |= watch->missed;
        start_system_job(watches, watch);
    }
}

static void on_due(void *context, int64_t id, int64_t due) {
    (void)due;
    Firn *firn = context;
    bool ok = system_job_run_logged(firn, follow_pending, id, "following a stage's files");
    LOCKED(&firn->watches->mutex);
    Watch *watch = map_get(&firn->watches->by_id, KEY_OF(id));
    watch->running = false;
    watch->missed = !ok;
    if (!ok) scheduler_set(firn->scheduler, (TimerKey){on_retry, id}, clock_now(&firn->clock) + MINUTE);
    start_system_job(firn->watches, watch);
    if (!watch->root) watch_free(map_remove(&firn->watches->by_id, KEY_OF(id)));
}

typedef struct {
    Watches *watches;
    const char *path; // absolute; empty for everywhere
    bool folder;
} Notice;

static bool is_watched_file(const Watch *watch, const char *path) {
    return !path_is_hidden(path) && !strncmp(path, watch->prefix, strlen(watch->prefix)) &&
           utf8_valid_prefix(text_of(path)) == strlen(path);
}

static void notice(void *value, void *context) {
    Watch *watch = value;
    const Notice *n = context;
    if (!watch->root || !(path_is_within(n->path, watch->root) || (n->folder && path_is_within(watch->root, n->path))))
        return;
    const char *path = n->folder ? NULL : n->path + strlen(watch->root) + 1;
    if (!path || watch->pending.count == PENDING_LIMIT)
        watch->everything = true;
    else if (is_watched_file(watch, path))
        map_add(&watch->pending, text_of(path));
    start_system_job(n->watches, watch);
}

void watches_notify(Watches *watches, const char *root, const char *path) {
    SCOPED_ARENA(arena);
    LOCKED(&watches->mutex);
    map_each(&watches->by_id, notice,
             &(Notice){watches, path ? arena_printf(&arena, "%s/%s", root, path) : root, !path});
}

typedef struct {
    const char *path; // absolute
    Follow *follow;
    bool found;
} Inquiry;

static void inquire(void *value, void *context) {
    const Watch *watch = value;
    Inquiry *s = context;
    if (watch->root && watch->follow == s->follow && path_is_within(s->path, watch->root))
        s->found |= is_watched_file(watch, s->path + strlen(watch->root) + 1);
}

bool watches_would_call(Watches *watches, const char *root, const char *path, Follow *follow) {
    SCOPED_ARENA(arena);
    Inquiry s = {.path = arena_printf(&arena, "%s/%s", root, path), .follow = follow};
    LOCKED(&watches->mutex);
    map_each(&watches->by_id, inquire, &s);
    return s.found;
}

static bool add_folder(Watches *watches, const char *folder, uint32_t events) {
    Firn *firn = watches->firn;
    if (path_is_within(folder, firn->mountpoint) || folder_is_inside(firn, folder)) return false;
    int number =
        inotify_add_watch(watches->inotify, *folder ? folder : "/", events | IN_MASK_ADD | IN_ONLYDIR | IN_DONT_FOLLOW);
    if (number < 0 && errno != ENOTDIR && errno != ENOENT && events == EVENTS) {
        Error error;
        error_from_errno(&error, "watch it for new files");
        journal_failure(&firn->journal, clock_now(&firn->clock), folder, &error);
    }
    TRY(number >= 0);
    free(map_remove(&watches->folders, KEY_OF(number)));
    *map_slot(&watches->folders, KEY_OF(number)) = memory_text(folder);
    return true;
}

static void observe(Watches *watches, const char *folder) {
    SCOPED_ARENA(arena);
    DIR *listing = add_folder(watches, folder, EVENTS) ? opendir(folder) : NULL;
    if (!listing) return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.' && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN))
            observe(watches, arena_printf(&arena, "%s/%s", folder, entry->d_name));
    closedir(listing);
}

// A root may be removed or moved away, by itself or with a folder above it, and made again. So each folder above it is
// watched for its own end, and the last that exists for the next to arrive.
static void observe_root(Watches *watches, const char *root) {
    SCOPED_ARENA(arena);
    for (const char *slash = root, *next; slash; slash = next) {
        next = strchr(slash + 1, '/');
        const char *above = arena_bytes(&arena, root, (size_t)(slash - root));
        add_folder(watches, above, FOLDER_GONE);
        if (!next || access(arena_bytes(&arena, root, (size_t)(next - root)), F_OK) != 0)
            add_folder(watches, above, ARRIVALS);
    }
    observe(watches, root);
}

// Only such a root has files that inotify must tell of.
static bool is_outside_folder(const Watches *watches, const char *root) {
    return root[0] == '/' && !folder_is_inside(watches->firn, root);
}

// A folder has come or gone, or events were lost: watches what is there now, and then looks at all the files.
static void start_over(void *value, void *context) {
    Watch *watch = value;
    const Notice *n = context;
    if (!watch->root || !is_outside_folder(n->watches, watch->root)) return;
    if (path_is_within(watch->root, n->path))
        observe_root(n->watches, watch->root);
    else if (path_is_within(n->path, watch->root) && !path_is_hidden(n->path + strlen(watch->root)))
        observe(n->watches, n->path);
    else
        return;
    if (access(watch->root, F_OK) == 0) notice(watch, context);
}

typedef struct {
    const char *path;
    bool found;
} Search;

static void find_follower(void *value, void *context) {
    const Watch *watch = value;
    Search *search = context;
    search->found |= watch->root && path_is_within(search->path, watch->root);
}

// The folders above a root report other files too, and those are none of our business.
static bool is_followed(Watches *watches, const char *path) {
    Search search = {path, false};
    map_each(&watches->by_id, find_follower, &search);
    return search.found;
}

// Whether a file that has just appeared is whole, as a new link to one is. Otherwise its writer's close tells.
static bool file_arrived_whole(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size) return false;
    SCOPED_FILE(file, open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    return file >= 0 && (fcntl(file, F_SETLEASE, F_RDLCK) == 0 || (errno != EAGAIN && status.st_nlink > 1));
}

static void take_event(Watches *watches, const struct inotify_event *event) {
    SCOPED_ARENA(arena);
    const char *folder = arena_text(&arena, map_get(&watches->folders, KEY_OF(event->wd)));
    if (event->mask & IN_IGNORED) free(map_remove(&watches->folders, KEY_OF(event->wd)));
    if (event->mask & IN_Q_OVERFLOW) folder = "";
    if (!folder) return;
    // A file that was made with O_TMPFILE, and linked while it was open, is closed under the name #INODE.
    bool nameless = event->len && event->name[0] == '#' && (event->mask & IN_CLOSE_WRITE);
    bool whole = !event->len || nameless;
    Notice found = {watches, whole ? folder : arena_printf(&arena, "%s/%s", folder, event->name),
                    whole || (event->mask & IN_ISDIR)};
    if (found.folder)
        map_each(&watches->by_id, start_over, &found);
    else if (event->mask != IN_CREATE || (is_followed(watches, found.path) && file_arrived_whole(found.path)))
        map_each(&watches->by_id, notice, &found);
}

void watches_catch_up(Watches *watches) {
    _Alignas(struct inotify_event) char events[1 << 14];
    LOCKED(&watches->mutex);
    for (ssize_t size; watches->inotify >= 0 && (size = read(watches->inotify, events, sizeof events)) > 0;)
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            take_event(watches, event);
            at += sizeof *event + event->len;
        }
}

static void *listen_for_events(void *context) {
    Watches *watches = context;
    struct pollfd watched[] = {{watches->inotify, POLLIN, 0}, {watches->stop, POLLIN, 0}};
    while (poll(watched, 2, -1) <= 0 || !watched[1].revents) watches_catch_up(watches);
    return NULL;
}

static void start_listening(Watches *watches) {
    if (watches->inotify >= 0 || (watches->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) < 0) return;
    watches->stop = eventfd(0, EFD_CLOEXEC);
    if (watches->stop >= 0 && !thread_start(&watches->thread, listen_for_events, watches)) {
        close(watches->stop);
        watches->stop = -1;
    }
}

void watch_set(Watches *watches, int64_t id, const char *root, const char *prefix, Follow *follow) {
    LOCKED(&watches->mutex);
    Watch *watch = map_get(&watches->by_id, KEY_OF(id));
    if (!root) {
        if (watch) watch_clear(watch);
        if (watch && !watch->running) free(map_remove(&watches->by_id, KEY_OF(id)));
        return;
    }
    if (!watch) watch = *map_slot(&watches->by_id, KEY_OF(id)) = memory_alloc(sizeof *watch);
    if (same(watch->root, root) && same(watch->prefix, prefix) && !watch->missed) return;
    watch_clear(watch);
    *watch = (Watch){id, memory_text(root), memory_text(prefix), follow, .everything = true, .running = watch->running};
    if (is_outside_folder(watches, root)) {
        start_listening(watches);
        observe_root(watches, root);
    }
    start_system_job(watches, watch);
}

typedef struct {
    Arena *arena;
    IdList ids;
} Listing;

static void list_watch(void *watch, void *context) {
    Listing *listing = context;
    PUSH(listing->arena, listing->ids, ((Watch *)watch)->id);
}

IdList watches_list(Watches *watches, Arena *arena) {
    Listing listing = {.arena = arena};
    LOCKED(&watches->mutex);
    map_each(&watches->by_id, list_watch, &listing);
    return listing.ids;
}

void watch_poke(Watches *watches, int64_t id, Follow *follow) {
    LOCKED(&watches->mutex);
    Watch **watch = (Watch **)map_slot(&watches->by_id, KEY_OF(id));
    if (!*watch) *watch = memory_alloc(sizeof **watch);
    watch_clear(*watch);
    **watch =
        (Watch){id, memory_text("nowhere"), memory_text(""), follow, .everything = true, .running = (*watch)->running};
    start_system_job(watches, *watch);
}

static void retry(void *value, void *watches) {
    Watch *watch = value;
    watch->everything |= watch->missed;
    start_system_job(watches, watch);
}

void watches_retry(Watches *watches) {
    LOCKED(&watches->mutex);
    map_each(&watches->by_id, retry, watches);
}
