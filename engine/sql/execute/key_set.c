// Keys are asked for one at a time and in no order, so those beyond the budget go to a B-tree: a private SQLite
// database, in a temporary file.
#include "sql/execute/key_set.h"

#include "store/db.h"

void key_set_init(KeySet *set, Executor *x) {
    *set = (KeySet){{.executor = x}, {.arena = &set->arena}};
}

static Error *error_of(const KeySet *set) {
    return set->account.executor->job->error;
}

bool key_set_add(KeySet *set, Text key) {
    if (set->overflow) {
        if (!map_get(&set->kept, key)) DB_RUN(set->overflow, "INSERT OR IGNORE INTO keys VALUES (?)", BYTES(key));
        return db_check(set->overflow, error_of(set));
    }
    if (!map_add(&set->kept, key) ||
        !operator_is_full(&set->account, arena_size(&set->arena) + set->kept.bucket_count * sizeof(void *)))
        return true;
    TRY(set->overflow = db_open("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error_of(set)));
    db_script(set->overflow, "PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE keys(key PRIMARY KEY) WITHOUT ROWID");
    return db_check(set->overflow, error_of(set));
}

bool key_set_find(KeySet *set, Text key, bool *found) {
    *found = map_get(&set->kept, key) ||
             (set->overflow && DB_RUN(set->overflow, "SELECT 1 FROM keys WHERE key = ?", BYTES(key)));
    return !set->overflow || db_check(set->overflow, error_of(set));
}

void key_set_free(KeySet *set) {
    map_free(&set->kept);
    arena_free(&set->arena);
    db_close(set->overflow);
}
