// A short list in memory, which is written out whole whenever it changes.
#include "frontends/file/failed_close.h"

#include "base/spool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { FAILURE_LIMIT = 1000 };

// In the store's file, each failure is these texts, with a NUL after each. One that is absent is empty.
enum { PART_PATH, PART_KIND, PART_OBJECT, PART_FEED, PART_USER, PART_TIME, PART_REASON, PART_COUNT };

typedef struct Failure {
    char *parts[PART_COUNT];
    char *session; // not stored, since no session outlasts its mount
    struct Failure *next;
} Failure;

struct FailedCloses {
    char *path;       // NULL if it cannot be written
    atomic_int count; // so that a good write need not lock to find that there are none
    Mutex mutex;      // guards the list
    Failure *first;   // the oldest
};

static void drop(FailedCloses *closes, Failure **link) {
    Failure *failure = *link;
    *link = failure->next;
    closes->count--;
    for (int i = 0; i < PART_COUNT; i++) free(failure->parts[i]);
    free(failure->session);
    free(failure);
}

static bool is_in_session(const Failure *failure, const char *session) {
    return session ? same(failure->session, session) : !failure->session;
}

// Tells whether there were any.
static bool drop_those_of(FailedCloses *closes, const WrittenFile *file) {
    int before = closes->count;
    for (Failure **link = &closes->first; *link;) {
        if (same((*link)->parts[PART_PATH], file->path) && is_in_session(*link, file->session))
            drop(closes, link);
        else
            link = &(*link)->next;
    }
    return closes->count < before;
}

static void append(FailedCloses *closes, const char *const *parts, const char *session) {
    Failure **link = &closes->first;
    while (*link) link = &(*link)->next;
    Failure *failure = *link = memory_alloc(sizeof *failure);
    for (int i = 0; i < PART_COUNT; i++) failure->parts[i] = memory_text(parts[i] ? parts[i] : "");
    failure->session = session ? memory_text(session) : NULL;
    if (++closes->count > FAILURE_LIMIT) drop(closes, &closes->first);
}

static void load(FailedCloses *closes, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) return;
    char *parts[PART_COUNT] = {0};
    size_t sizes[PART_COUNT] = {0};
    for (int i = 0; getdelim(&parts[i], &sizes[i], '\0', file) > 0; i = (i + 1) % PART_COUNT) {
        if (i < PART_COUNT - 1) continue;
        drop_those_of(closes, &(WrittenFile){.path = parts[PART_PATH]});
        append(closes, (const char *const *)parts, NULL);
    }
    for (int i = 0; i < PART_COUNT; i++) free(parts[i]);
    fclose(file);
}

// If the disk fails, the list is still in memory.
static void save(const FailedCloses *closes) {
    if (!closes->path) return;
    if (!closes->first) {
        unlink(closes->path);
        return;
    }
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    for (const Failure *failure = closes->first; failure; failure = failure->next)
        for (int i = 0; i < PART_COUNT; i++) buffer_add(&text, failure->parts[i], strlen(failure->parts[i]) + 1);
    const char *draft = arena_printf(&arena, "%s.new", closes->path);
    int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0) return;
    bool written = write_all(file, text.data, text.size) && fdatasync(file) == 0;
    close(file);
    if (!written || rename(draft, closes->path) != 0) unlink(draft);
}

FailedCloses *failed_closes_open(const char *store, bool writable) {
    SCOPED_ARENA(arena);
    const char *path = arena_printf(&arena, "%s/failed-closes", store);
    FailedCloses *closes = memory_alloc(sizeof *closes);
    mutex_init(&closes->mutex, LOCK_FAILED_CLOSES);
    closes->path = writable ? memory_text(path) : NULL;
    load(closes, path);
    return closes;
}

void failed_closes_free(FailedCloses *closes) {
    while (closes->first) drop(closes, &closes->first);
    free(closes->path);
    free(closes);
}

void failed_closes_add(FailedCloses *closes, const WrittenFile *file, const char *user, int64_t now,
                       const Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(reason);
    error_print(error, &reason);
    const char *parts[PART_COUNT] = {[PART_PATH] = file->path,
                                     [PART_KIND] = arena_printf(&arena, "%d", file->kind),
                                     [PART_OBJECT] = file->object,
                                     [PART_FEED] = file->feed,
                                     [PART_USER] = user,
                                     [PART_TIME] = arena_printf(&arena, "%" PRId64, now),
                                     [PART_REASON] = buffer_string(&reason)};
    LOCKED(&closes->mutex);
    drop_those_of(closes, file);
    append(closes, parts, file->session);
    save(closes);
}

void failed_closes_clear(FailedCloses *closes, const WrittenFile *file) {
    if (!closes->count) return;
    LOCKED(&closes->mutex);
    if (drop_those_of(closes, file)) save(closes);
}

void failed_closes_leave_session(FailedCloses *closes, const char *session) {
    LOCKED(&closes->mutex);
    for (Failure *failure = closes->first; failure; failure = failure->next) {
        if (!is_in_session(failure, session)) continue;
        drop_those_of(closes, &(WrittenFile){.path = failure->parts[PART_PATH]});
        free(failure->session);
        failure->session = NULL;
    }
}

static const char *copy_part(Arena *arena, const Failure *failure, int part) {
    return *failure->parts[part] ? arena_text(arena, failure->parts[part]) : NULL;
}

FailedCloseList failed_closes_list(FailedCloses *closes, Arena *arena) {
    FailedCloseList list = {0};
    LOCKED(&closes->mutex);
    for (const Failure *failure = closes->first; failure; failure = failure->next) {
        FailedClose copy = {.file = {.path = arena_text(arena, failure->parts[PART_PATH]),
                                     .session = arena_text(arena, failure->session),
                                     .kind = (FirnKind)strtol(failure->parts[PART_KIND], NULL, 10),
                                     .object = copy_part(arena, failure, PART_OBJECT),
                                     .feed = copy_part(arena, failure, PART_FEED)},
                            .user = arena_text(arena, failure->parts[PART_USER]),
                            .reason = arena_text(arena, failure->parts[PART_REASON]),
                            .time = strtoll(failure->parts[PART_TIME], NULL, 10)};
        PUSH(arena, list, copy);
    }
    return list;
}
