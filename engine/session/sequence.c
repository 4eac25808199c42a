// A sequence's counter starts where the catalog has it.
#include "session/sequence.h"

static Sequences *sequences_of(const Job *job) {
    return job->session->dry_run ? job->session->dry_run : store_sequences(job->firn->store);
}

int64_t sequence_peek(Job *job, int64_t sequence) {
    int64_t next;
    if (sequences_peek(sequences_of(job), (CounterKey){sequence}, &next)) return next;
    int64_t start = STATE_GET_OR(SequenceState, &job->catalog, sequence, START, 1);
    return STATE_GET_OR(SequenceState, &job->catalog, sequence, next, start);
}

bool sequence_next(Job *job, int64_t sequence, int64_t *value) {
    int64_t step = STATE_GET_OR(SequenceState, &job->catalog, sequence, INCREMENT, 1);
    int64_t next = sequence_peek(job, sequence);
    return db_check(job->catalog.db, job->error) &&
           sequences_take(sequences_of(job), (CounterKey){sequence}, step, true, &next, value, job->error);
}
