// Each thread notes the mutex that it holds of each rank, so that a wrong order fails at once and not by chance.
#include "base/mutex.h"

static _Thread_local const Mutex *held[LOCK_WAITER + 1];

void mutex_init(Mutex *mutex, LockRank rank) {
    pthread_mutex_init(&mutex->raw, NULL);
    mutex->rank = rank;
}

void mutex_destroy(Mutex *mutex) {
    assert(!mutex_is_held(mutex));
    pthread_mutex_destroy(&mutex->raw);
}

void mutex_lock(Mutex *mutex) {
    for (int rank = (int)mutex->rank; rank < COUNT_OF(held); rank++) assert(!held[rank]);
    pthread_mutex_lock(&mutex->raw);
    held[mutex->rank] = mutex;
}

bool mutex_try(Mutex *mutex) {
    if (held[mutex->rank] || pthread_mutex_trylock(&mutex->raw) != 0) return false;
    held[mutex->rank] = mutex;
    return true;
}

void mutex_unlock(Mutex *mutex) {
    assert(mutex_is_held(mutex));
    held[mutex->rank] = NULL;
    pthread_mutex_unlock(&mutex->raw);
}

bool mutex_is_held(const Mutex *mutex) {
    return held[mutex->rank] == mutex;
}
