// Carries out the changes of apply.*, in order. Those of upsert.* are the same, and all put a row.
//
// Each change says what a key is to hold, and not how to get there. The exception is a large value that a source does
// not send because it has not changed. That is taken from the row, and the change fails if there is no row.
//
// Changes to different keys commute. So a window of them is sorted by key, which reads each page of the table once and
// not once for each change. Only new rows, whose order shows, and changes of key, which tie two keys together, wait and
// go in the order of arrival. So do all later changes to their keys.
#include "base/value/key.h"
#include "ingest/load/commit.h"

enum { UNSETTLED_LIMIT = 1024, WINDOW_BYTES = 32 << 20 };

typedef struct {
    Text key, row; // both encoded
    int place;     // in the window
    bool waits;    // for its turn in the order of arrival
    bool is_new;   // its key is known to have no row by then
} Pending;

typedef struct {
    Commit *commit;
    bool keys_differ; // as those of an upsert do, so that no change can wait on another
    RowChange change;
    Buffer key;
    Map unsettled; // the keys whose changes may still wait in the editor, where no lookup sees them
    Arena keys;
    Value *deleted;       // the row that the last change took away, for a ROW_MOVE; or NULL
    ReplayFilter replays; // of a feed
    Arena window_arena;
    LIST(Pending) window;
    size_t window_bytes;
} Applier;

static void settle(Applier *a) {
    editor_flush(&a->commit->editor);
    editor_end_updates(&a->commit->editor, &a->commit->update);
    map_free(&a->unsettled);
    arena_reset(&a->keys);
    a->unsettled.arena = &a->keys;
}

static Text key_in_hand(Applier *a) {
    const Commit *commit = a->commit;
    a->key.size = 0;
    FOR_EACH (index, commit->loader->key)
        key_encode(&a->key, type_plain(commit->table->columns.items[*index].type), &commit->row[*index]);
    return text_in(&a->key);
}

// Before a key's rows are read or changed.
static void take_key(Applier *a) {
    if (a->keys_differ) return;
    Text key = key_in_hand(a);
    if (a->unsettled.count >= UNSETTLED_LIMIT || !map_add(&a->unsettled, key)) {
        settle(a);
        map_add(&a->unsettled, key);
    }
}

static StoredRows find_rows(Applier *a) {
    take_key(a);
    table_cursor_seek_key(&a->commit->lookup, a->commit->row);
    return commit_read_found(a->commit);
}

// A stream's deletion leaves a row that the same set of changes has put in the deleted one's place.
static bool is_successor(Applier *a, const StoredRow *row) {
    uint64_t own = a->change.origin, origin = own ? origins_get(a->commit->origins, row->rid) : NO_ORIGIN;
    if (!origin) return false;
    return (origin != own && origin != UNNAMED_ORIGIN && own != UNNAMED_ORIGIN) ||
           (a->change.of_update && commit_differs(a->commit, row->values));
}

static void delete_rows(Applier *a) {
    StoredRows rows = find_rows(a);
    FOR_EACH (row, rows) {
        if (is_successor(a, row)) continue;
        editor_delete(&a->commit->editor, row->rid);
        if (a->change.origin) origins_set(a->commit->origins, row->rid, NO_ORIGIN);
        a->deleted = row->values;
    }
}

// Whether the key has any row.
static bool update_rows(Applier *a) {
    Commit *commit = a->commit;
    StoredRows rows = find_rows(a);
    FOR_EACH (row, rows) {
        if (a->change.origin) origins_set(commit->origins, row->rid, a->change.origin);
        commit_update(commit, row);
    }
    return rows.count;
}

static bool require_values(const Commit *commit) {
    Columns columns = commit->table->columns;
    Text omitted = commit->row[columns.count + NOTE_OMITTED].text;
    const char *unchanged = omitted.size ? memchr(omitted.data, OMITTED_UNCHANGED, omitted.size) : NULL;
    return !unchanged ||
           JOB_FAIL(commit->job, NOWHERE,
                    "column %s: the source left its value out as unchanged, and the table has no row to take it from",
                    columns.items[unchanged - omitted.data].name);
}

static bool put_row(Applier *a, bool is_new) {
    Commit *commit = a->commit;
    int count = commit->table->columns.count;
    if (a->change.kind == ROW_MOVE && a->deleted) {
        for (int i = 0; i < count; i++)
            if (commit_omits(commit, i)) commit->row[i] = a->deleted[i];
        commit->row[count + NOTE_OMITTED].text.size = 0;
    }
    if (is_new)
        take_key(a);
    else if (update_rows(a))
        return true;
    int64_t rid = editor_next_rid(&commit->editor);
    TRY(require_values(commit) && commit_insert(commit));
    if (a->change.origin) origins_set(commit->origins, rid, a->change.origin);
    return true;
}

// Takes a change in hand.
static void take(Applier *a, Text row) {
    Commit *commit = a->commit;
    row_decode(row, commit->loader->rows->fields, commit->row);
    change_read(commit->row[commit->table->columns.count + NOTE_CHANGE].text, &a->change);
}

static bool is_replayed(Applier *a) {
    if (!a->change.is_event || !a->commit->loader->feed) return false;
    if (a->change.kind == ROW_TRUNCATE) return !replay_filter_admit_truncation(&a->replays, a->change.position);
    return !replay_filter_admit(&a->replays, key_in_hand(a), a->change.position);
}

static bool apply_in_turn(Applier *a, const Pending *change) {
    take(a, change->row);
    if (a->commit->scratch.used && (a->change.kind != ROW_MOVE || !a->deleted)) arena_reset(&a->commit->scratch);
    bool ok = true;
    if (a->change.kind == ROW_DELETE) {
        a->deleted = NULL;
        if (!is_replayed(a)) delete_rows(a);
    } else {
        ok = is_replayed(a) || put_row(a, change->is_new);
        a->deleted = NULL;
    }
    return ok || error_locate(a->commit->job->error, (Position){a->change.line, 0});
}

// False for a new row.
static bool apply_early(Applier *a, Text row) {
    take(a, row);
    if (is_replayed(a)) return true;
    if (a->change.kind == ROW_PUT) return update_rows(a);
    delete_rows(a);
    return true;
}

static int compare_places(const void *one, const void *other) {
    return ORDER_OF(((const Pending *)one)->place, ((const Pending *)other)->place);
}

static int compare_keys(const void *one, const void *other) {
    int order = text_compare(((const Pending *)one)->key, ((const Pending *)other)->key);
    return order ? order : compare_places(one, other);
}

static bool apply_window(Applier *a) {
    Commit *commit = a->commit;
    Pending *changes = a->window.items;
    int waiting = 0;
    if (!a->window.count) return true;
    qsort(changes, (size_t)a->window.count, sizeof *changes, compare_keys);
    for (int i = 0; i < a->window.count; i++) {
        bool follows = waiting && text_equal(changes[i].key, changes[waiting - 1].key);
        changes[i].waits |= follows;
        changes[i].is_new = !changes[i].waits && !apply_early(a, changes[i].row);
        if (changes[i].waits || changes[i].is_new) changes[waiting++] = changes[i];
        arena_reset(&commit->scratch);
        TRY((i + 1) % 4096 || job_check(commit->job));
    }
    qsort(changes, (size_t)waiting, sizeof *changes, compare_places);
    a->deleted = NULL;
    for (int i = 0; i < waiting; i++) TRY(apply_in_turn(a, &changes[i]) && ((i + 1) % 4096 || job_check(commit->job)));
    arena_reset(&a->window_arena);
    memset(&a->window, 0, sizeof a->window);
    a->window_bytes = 0;
    return true;
}

static bool truncate_table(Applier *a, Text row) {
    TRY(apply_window(a));
    take(a, row);
    if (is_replayed(a)) return true;
    settle(a);
    editor_truncate(&a->commit->editor);
    return true;
}

static bool add_to_window(Applier *a, Text row) {
    Arena *arena = &a->window_arena;
    take(a, row);
    if (a->change.kind == ROW_TRUNCATE) return truncate_table(a, row);
    RowChangeKind kind = a->change.kind;
    if (kind == ROW_MOVE && a->window.count) a->window.items[a->window.count - 1].waits = true;
    if (kind != ROW_MOVE && a->window_bytes >= WINDOW_BYTES) { // never between the two halves of a change of key
        TRY(apply_window(a));
        take(a, row);
    }
    Pending change = {text_copy(arena, key_in_hand(a)), text_copy(arena, row), a->window.count, kind == ROW_MOVE};
    PUSH(arena, a->window, change);
    a->window_bytes += sizeof change + change.key.size + row.size;
    return true;
}

bool commit_changes(Commit *commit) {
    Job *job = commit->job;
    Applier a = {commit, commit->loader->mode == LOAD_UPSERT};
    SCOPED_CURSOR(cursor, commit->loader->rows);
    // A row is found by its key, so that never changes, and SQLite need not touch its index.
    commit->update.columns.count = 0;
    for (int i = 0; i < commit->table->columns.count; i++)
        if (indexes_find(commit->loader->key, i) < 0) PUSH(job->arena, commit->update.columns, i);
    commit->lookup = table_cursor_by_key(&job->catalog, commit->table, commit->loader->key);
    a.unsettled.arena = &a.keys;
    if (commit->loader->feed) a.replays = replay_filter_open(job->catalog.db, commit->table->id, commit->loader->feed);
    Text row;
    Step step;
    for (int64_t done = 1; (step = row_cursor_next_bytes(&cursor, &row, job->error)) == STEP_ROW; done++) {
        bool taken = a.keys_differ ? apply_in_turn(&a, &(Pending){.row = row}) : add_to_window(&a, row);
        if (!taken || (done % 4096 == 0 && !job_check(job))) break;
    }
    bool ok = step == STEP_END && apply_window(&a);
    map_free(&a.unsettled);
    replay_filter_close(&a.replays);
    arena_free(&a.keys);
    arena_free(&a.window_arena);
    buffer_free(&a.key);
    return ok;
}
