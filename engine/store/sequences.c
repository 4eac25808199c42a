// A counter for each sequence and identity column that is in use, and the file of their reservations.
//
// The file is only ever appended to, and the last record of a counter is the one that counts.
#include "store/sequences.h"

#include "base/map.h"
#include "base/spool.h"
#include "store/db.h"
#include "store/format.h"
#include "store/group_commit.h"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

// Blocks double, so that a busy counter seldom waits for the disk, and a crash skips few values of an idle one.
enum { FIRST_BLOCK = 32, LARGEST_BLOCK = 1 << 20 };

typedef struct Counter {
    CounterKey key;
    int64_t step;
    int64_t next;  // the first value that nobody has had
    int64_t limit; // the first value that is not reserved
    int64_t block; // how many values were reserved last, or 0
    bool moved;    // the catalog may lack `next`
    bool recorded; // the last transaction to record it had `next` as it is now
    struct Counter *next_moved;
} Counter;

// A record of the file, in little-endian order.
typedef struct {
    uint64_t object, column, step, limit;
} Reservation;

struct Sequences {
    Arena arena;
    const char *directory, *path; // NULL if it keeps nothing
    bool read_only, relaxed_sync;

    Mutex mutex; // guards what follows
    Map counters;
    Counter *moved;
    int64_t last_object;
    off_t file_size; // of its whole records
};

Sequences *sequences_new(void) {
    Sequences *sequences = memory_alloc(sizeof *sequences);
    mutex_init(&sequences->mutex, LOCK_SEQUENCES);
    return sequences;
}

void sequences_free(Sequences *sequences) {
    if (!sequences) return;
    map_free_with(&sequences->counters, free);
    arena_free(&sequences->arena);
    free(sequences);
}

static Counter *counter_of(Sequences *sequences, CounterKey key, int64_t next) {
    void **slot = map_slot(&sequences->counters, KEY_OF(key));
    if (*slot) return *slot;
    Counter *counter = memory_alloc(sizeof *counter);
    *counter = (Counter){.key = key, .next = next};
    *slot = counter;
    sequences->last_object = MAX(sequences->last_object, key.object);
    return counter;
}

static void move(Sequences *sequences, Counter *counter, int64_t next) {
    counter->next = next;
    counter->recorded = false;
    if (counter->moved) return;
    counter->moved = true;
    counter->next_moved = sequences->moved;
    sequences->moved = counter;
}

// A crash may have cut the last record short, or left zeros in its place. None of its values was given out then.
static bool read_reservations(Sequences *sequences, Error *error) {
    SCOPED_FILE(file, open(sequences->path, O_RDONLY | O_CLOEXEC));
    if (file < 0) return errno == ENOENT || FAIL_ERRNO(error, "open the store's file " STORE_SEQUENCES);
    Reservation record;
    ssize_t size;
    while ((size = read(file, &record, sizeof record)) == sizeof record) {
        sequences->file_size += size;
        if (!record.step) continue;
        CounterKey key = {(int64_t)le64toh(record.object), (int64_t)le64toh(record.column)};
        Counter *counter = counter_of(sequences, key, 0);
        counter->step = (int64_t)le64toh(record.step);
        move(sequences, counter, (int64_t)le64toh(record.limit));
    }
    return size >= 0 || FAIL_ERRNO(error, "read the store's file " STORE_SEQUENCES);
}

Sequences *sequences_open(const char *directory, bool read_only, bool relaxed_sync, Error *error) {
    Sequences *sequences = sequences_new();
    sequences->directory = arena_text(&sequences->arena, directory);
    sequences->path = arena_printf(&sequences->arena, "%s/" STORE_SEQUENCES, directory);
    sequences->read_only = read_only;
    sequences->relaxed_sync = relaxed_sync;
    if (read_reservations(sequences, error)) return sequences;
    sequences_free(sequences);
    return NULL;
}

static Reservation reservation_of(CounterKey key, int64_t step, int64_t limit) {
    return (Reservation){htole64((uint64_t)key.object), htole64((uint64_t)key.column), htole64((uint64_t)step),
                         htole64((uint64_t)limit)};
}

static bool append(Sequences *sequences, Reservation record, Error *error) {
    if (sequences->read_only)
        return FAIL(error, EROFS, "the store is mounted read-only, so a sequence cannot give a value");
    bool syncs = !sequences->relaxed_sync;
    SCOPED_FILE(file, open(sequences->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (file < 0 || lseek(file, sequences->file_size, SEEK_SET) < 0 || !write_all(file, &record, sizeof record) ||
        (syncs && fdatasync(file) != 0))
        return FAIL_ERRNO(error, "reserve the values of a sequence");
    if (syncs && !sequences->file_size) TRY(sync_path(sequences->directory, error));
    sequences->file_size += sizeof record;
    return true;
}

// Sees to it that the values before `after` are reserved.
static bool reserve(Sequences *sequences, Counter *counter, int64_t after, Error *error) {
    bool covered = counter->block && sequence_later(after, counter->limit, counter->step) == counter->limit;
    if (covered || !sequences->path) return true;
    int64_t block = counter->block ? MIN(2 * counter->block, LARGEST_BLOCK) : FIRST_BLOCK;
    Int128 end = after + (Int128)block * counter->step;
    int64_t limit = (int64_t)MAX(MIN(end, INT64_MAX), INT64_MIN);
    TRY(append(sequences, reservation_of(counter->key, counter->step, limit), error));
    counter->block = block;
    counter->limit = limit;
    return true;
}

bool sequences_take(Sequences *sequences, CounterKey key, int64_t step, bool shown, int64_t *next, int64_t *out,
                    Error *error) {
    assert(step);
    LOCKED(&sequences->mutex);
    Counter *counter = counter_of(sequences, key, *next);
    if (counter->step != step) counter->block = 0; // what it has reserved may lie in the other direction
    counter->step = step;
    int64_t value = sequence_later(*next, counter->next, step);
    int64_t after;
    if (__builtin_add_overflow(value, step, &after))
        return FAIL(error, EINVAL, "the %s has run out of 64-bit values", key.column ? "identity column" : "sequence");
    if (shown) TRY(reserve(sequences, counter, after, error));
    move(sequences, counter, after);
    *out = value;
    *next = after;
    return true;
}

bool sequences_peek(Sequences *sequences, CounterKey key, int64_t *next) {
    LOCKED(&sequences->mutex);
    const Counter *counter = map_get(&sequences->counters, KEY_OF(key));
    if (counter) *next = counter->next;
    return counter;
}

int64_t sequences_last_object(Sequences *sequences) {
    LOCKED(&sequences->mutex);
    return sequences->last_object;
}

void sequences_record(Sequences *sequences, Db *db) {
    LOCKED(&sequences->mutex);
    for (Counter *counter = sequences->moved; counter; counter = counter->next_moved) {
        counter->recorded = true;
        // Values that a commit used need no reservation, so an identity column may be past its last one.
        if (counter->key.column)
            DB_RUN(db,
                   "UPDATE columns SET next = ?3 WHERE object = ?1 AND id = ?2 AND "
                   "(step > 0 AND next < ?3 OR step < 0 AND next > ?3)",
                   INT(counter->key.object), INT(counter->key.column), INT(counter->next));
        else
            DB_RUN(db, "REPLACE INTO properties SELECT id, 'next', ?2 FROM objects WHERE id = ?1",
                   INT(counter->key.object), INT(counter->next));
    }
}

static void move_in_place(void *counter, void *sequences) {
    move(sequences, counter, ((Counter *)counter)->next);
}

void sequences_record_again(Sequences *sequences) {
    LOCKED(&sequences->mutex);
    map_each(&sequences->counters, move_in_place, sequences);
}

void sequences_committed(Sequences *sequences) {
    LOCKED(&sequences->mutex);
    for (Counter **link = &sequences->moved; *link;) {
        Counter *counter = *link;
        counter->moved = !counter->recorded;
        if (counter->moved)
            link = &counter->next_moved;
        else
            *link = counter->next_moved;
    }
}

void sequences_close(Sequences *sequences, Db *writer, const char *log_path) {
    if (sequences->read_only || !sequences->file_size) return;
    db_script(writer, "BEGIN IMMEDIATE");
    sequences_record(sequences, writer);
    db_script(writer, "COMMIT");
    if (!writer->failure.code && sync_path(log_path, &(Error){0})) unlink(sequences->path);
}

static void add_position(void *value, void *out) {
    const Counter *counter = value;
    Reservation record = reservation_of(counter->key, counter->step, counter->next);
    buffer_add(out, &record, sizeof record);
}

bool sequences_back_up(Sequences *sequences, const char *directory, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(records);
    mutex_lock(&sequences->mutex);
    map_each(&sequences->counters, add_position, &records);
    mutex_unlock(&sequences->mutex);
    if (!records.size) return true;
    const char *path = arena_printf(&arena, "%s/" STORE_SEQUENCES, directory);
    SCOPED_FILE(file, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    return (file >= 0 && write_all(file, records.data, records.size)) ||
           FAIL_ERRNO(error, "copy the positions of sequences");
}
