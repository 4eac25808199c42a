// A counter for each identity column that is in use.
#include "store/identities.h"
#include "base/error.h"

#include <assert.h>
#include <stdlib.h>

void identities_init(Identities *identities) {
    mutex_init(&identities->mutex, LOCK_IDENTITIES);
}

void identities_hold(Identities *identities) {
    LOCKED(&identities->mutex);
    identities->holders++;
}

void identities_release(Identities *identities) {
    LOCKED(&identities->mutex);
    assert(identities->holders > 0);
    if (!--identities->holders) map_free_with(&identities->next, free);
}

bool identities_take(Identities *identities, int64_t table, int column, int64_t step, int64_t *next, int64_t *out) {
    int64_t key[] = {table, column};
    LOCKED(&identities->mutex);
    int64_t **shared = (int64_t **)map_slot(&identities->next, KEY_OF(key));
    if (!*shared) *(*shared = memory_alloc(sizeof **shared)) = *next;
    *out = identity_later(*next, **shared, step);
    TRY(!__builtin_add_overflow(*out, step, next));
    return **shared = *next, true;
}
