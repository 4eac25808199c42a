// Hands out the values of sequences, and records how far each has come.
#include "session/sequence.h"

typedef struct {
    int64_t id, next;
    int64_t recorded; // `next` as the last transaction to record it had it
} Progress;

struct Sequences {
    Mutex mutex;
    Map used;
    Map moved;        // those of `used` whose `next` the store may lack
    int64_t recorder; // the nonce of the transaction that recorded them last
};

Sequences *sequences_new(void) {
    Sequences *sequences = memory_alloc(sizeof *sequences);
    mutex_init(&sequences->mutex, LOCK_SEQUENCES);
    return sequences;
}

void sequences_free(Sequences *sequences) {
    map_free_with(&sequences->used, free);
    map_free(&sequences->moved);
    free(sequences);
}

static int64_t stored_next(Job *job, int64_t sequence) {
    return STATE_GET_OR(SequenceState, &job->catalog, sequence, next,
                        STATE_GET_OR(SequenceState, &job->catalog, sequence, START, 1));
}

static Sequences *sequences_of(const Job *job) {
    return job->session->rehearsal ? job->session->rehearsal : job->firn->sequences;
}

int64_t sequence_peek(Job *job, int64_t sequence) {
    LOCKED(&sequences_of(job)->mutex);
    const Progress *counter = map_get(&sequences_of(job)->used, KEY_OF(sequence));
    return counter ? counter->next : stored_next(job, sequence);
}

bool sequence_next(Job *job, int64_t sequence, int64_t *value) {
    int64_t step = STATE_GET_OR(SequenceState, &job->catalog, sequence, INCREMENT, 1), after;
    LOCKED(&sequences_of(job)->mutex);
    Progress **counter = (Progress **)map_slot(&sequences_of(job)->used, KEY_OF(sequence));
    if (!*counter) {
        *counter = memory_alloc(sizeof **counter);
        int64_t stored = stored_next(job, sequence);
        **counter = (Progress){sequence, stored, stored};
    }
    *value = (*counter)->next;
    if (__builtin_add_overflow(*value, step, &after))
        return JOB_FAIL(job, NOWHERE, "the sequence has run out of 64-bit values");
    (*counter)->next = after;
    *map_slot(&sequences_of(job)->moved, KEY_OF(sequence)) = *counter;
    return true;
}

static void record(void *value, void *context) {
    Progress *counter = value;
    counter->recorded = counter->next;
    DB_RUN(context,
           "INSERT INTO properties SELECT id, 'next', ?2 FROM objects WHERE id = ?1 ON CONFLICT DO UPDATE SET value = "
           "?2 WHERE value <> ?2",
           INT(counter->id), INT(counter->next));
}

void sequences_record(Sequences *sequences, Write *write) {
    LOCKED(&sequences->mutex);
    sequences->recorder = write->nonce;
    map_each(&sequences->moved, record, write->db);
}

static void keep_if_moved(void *value, void *moved) {
    Progress *counter = value;
    if (counter->recorded != counter->next) *map_slot(moved, KEY_OF(counter->id)) = counter;
}

void sequences_committed(Sequences *sequences, const Write *write) {
    LOCKED(&sequences->mutex);
    if (sequences->recorder != write->nonce) return;
    CLEANUP(map_free) Map recorded = sequences->moved;
    sequences->moved = (Map){0};
    map_each(&recorded, keep_if_moved, &sequences->moved);
}
