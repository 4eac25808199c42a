#include "session/sequence.h"

typedef struct {
    int64_t id, next;
} SequenceState;

struct Sequences {
    pthread_mutex_t mutex;
    Map used;
};

Sequences *sequences_new(void) {
    Sequences *sequences = memory_alloc(sizeof *sequences);
    pthread_mutex_init(&sequences->mutex, NULL);
    return sequences;
}

void sequences_free(Sequences *sequences) {
    map_free_with(&sequences->used, free);
    free(sequences);
}

static int64_t stored_next(Job *job, int64_t sequence) {
    return property_int(&job->catalog, sequence, "next", property_int(&job->catalog, sequence, "START", 1));
}

int64_t sequence_peek(Job *job, int64_t sequence) {
    LOCKED(&job->firn->sequences->mutex);
    const SequenceState *counter = map_get(&job->firn->sequences->used, KEY_OF(sequence));
    return counter ? counter->next : stored_next(job, sequence);
}

bool sequence_next(Job *job, int64_t sequence, int64_t *value) {
    int64_t step = property_int(&job->catalog, sequence, "INCREMENT", 1), after;
    LOCKED(&job->firn->sequences->mutex);
    SequenceState **counter = (SequenceState **)map_slot(&job->firn->sequences->used, KEY_OF(sequence));
    if (!*counter) {
        *counter = memory_alloc(sizeof **counter);
        **counter = (SequenceState){sequence, stored_next(job, sequence)};
    }
    *value = (*counter)->next;
    if (__builtin_add_overflow(*value, step, &after))
        return JOB_FAIL(job, NOWHERE, "the sequence has run out of 64-bit values");
    (*counter)->next = after;
    return true;
}

static void record(void *value, void *context) {
    const SequenceState *counter = value;
    DB_RUN(context,
           "INSERT INTO properties SELECT id, 'next', ?2 FROM objects WHERE id = ?1 ON CONFLICT DO UPDATE SET value = "
           "?2 WHERE value <> ?2",
           INT(counter->id), INT(counter->next));
}

void sequences_record(Sequences *sequences, Write *write) {
    LOCKED(&sequences->mutex);
    map_each(&sequences->used, record, write->db);
}
