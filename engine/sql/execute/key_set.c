// Keys are asked for one at a time and in no order, so those beyond the budget go to a B-tree on disk.
#include "sql/execute/key_set.h"

void key_set_init(KeySet *set, Executor *x) {
    *set = (KeySet){{.executor = x}, {.arena = &set->arena}};
}

static Error *error_of(const KeySet *set) {
    return set->account.executor->job->error;
}

bool key_set_add(KeySet *set, Text key) {
    if (set->overflow.db) return map_get(&set->kept, key) || scratch_set_add(&set->overflow, key, error_of(set));
    if (!map_add(&set->kept, key)) return true;
    size_t memory = arena_size(&set->arena) + set->kept.bucket_count * sizeof(void *);
    return !operator_is_full(&set->account, memory) || scratch_set_open(&set->overflow, error_of(set));
}

bool key_set_find(KeySet *set, Text key, bool *found) {
    *found = map_get(&set->kept, key);
    return *found || !set->overflow.db || scratch_set_find(&set->overflow, key, found, error_of(set));
}

void key_set_free(KeySet *set) {
    operator_is_full(&set->account, 0);
    map_free(&set->kept);
    arena_free(&set->arena);
    scratch_set_close(&set->overflow);
}
