// Carries out the changes of apply.*, in order. Those of upsert.* are the same, and all put a row.
//
// Each change says what a key is to hold, and not how to get there. The exception is a large value that a source does
// not send because it has not changed. That is taken from the row, and the change fails if there is no row.
//
// They are taken a window at a time. One probe finds the stored rows of all its keys, and those are kept up to date in
// memory while its changes are carried out. Where no index can find the keys, the matcher first finds the ids of the
// rows for all windows, in one pass over the table.
#include "base/value/key.h"
#include "ingest/load/commit.h"

typedef LIST(StoredRow) StoredRows;

typedef struct {
    StoredRows rows; // that it has by now
    int changes;     // that are still to come in the window
} KeyState;

typedef struct {
    Text row; // encoded
    KeyState *key;
} Pending;

typedef struct {
    Commit *commit;
    RowChange change;
    Buffer key;
    KeyState *state;      // of the key in hand
    const Value *deleted; // the row that the last change took away, for a ROW_MOVE; or NULL
    ReplayFilter replays; // of a feed
    bool by_equality;     // its key has spellings, which an index tells apart
    uint64_t place;       // of the next change, among the loader's rows

    Arena arena; // of the window
    LIST(Pending) window;
    Map states;
    ChunkBuffer keys;
    IdList ids; // of its stored rows, if `by_equality`
    size_t window_bytes;
} Applier;

static Text key_of(Applier *a, const Value *row) {
    Commit *commit = a->commit;
    a->key.size = 0;
    FOR_EACH (index, commit->loader->key) {
        Type type = commit->table->columns.items[*index].type;
        Value value = a->by_equality ? value_as_in_file(&commit->scratch, type, row[*index]) : row[*index];
        key_encode(&a->key, a->by_equality ? type : type_plain(type), &value);
    }
    return text_in(&a->key);
}

static Value *keep_values(Applier *a, const Value *values) {
    Columns columns = a->commit->table->columns;
    Value *copy = RAW_ARRAY(&a->arena, Value, columns.count);
    for (int i = 0; i < columns.count; i++) copy[i] = value_copy(&a->arena, columns.items[i].type, values[i]);
    return copy;
}

static void find_stored_rows(Applier *a) {
    Commit *commit = a->commit;
    ScanRequest request = scan_of(&a->arena, commit->table);
    Lookup lookup = {commit->loader->key};
    if (a->by_equality) {
        ids_sort(a->ids);
        request.ids = &a->ids;
    } else {
        request.lookup = &lookup;
        request.keys = a->keys.chunk;
    }
    SCOPED_SCAN(scan, &commit->job->catalog, request);
    Value *row = RAW_ARRAY(&a->arena, Value, request.columns.count);
    while (table_scan_next_row(scan, row)) {
        KeyState *state = map_get(&a->states, key_of(a, row));
        if (state)
            PUSH(&a->arena, state->rows,
                 (StoredRow){(int64_t)row[commit->table->columns.count].n, keep_values(a, row)});
        arena_reset(&commit->scratch);
    }
}

// A stream's deletion leaves a row that the same set of changes has put in the deleted one's place.
static bool is_successor(Applier *a, const StoredRow *row) {
    uint64_t own = a->change.origin, origin = own ? origins_get(a->commit->origins, row->rid) : NO_ORIGIN;
    if (!origin) return false;
    return (origin != own && origin != UNNAMED_ORIGIN && own != UNNAMED_ORIGIN) ||
           (a->change.of_update && commit_differs(a->commit, row->values));
}

static void delete_rows(Applier *a) {
    StoredRows *rows = &a->state->rows;
    int kept = 0;
    FOR_EACH (row, *rows) {
        if (is_successor(a, row)) {
            rows->items[kept++] = *row;
            continue;
        }
        editor_delete(&a->commit->editor, row->rid);
        if (a->change.origin) origins_set(a->commit->origins, row->rid, NO_ORIGIN);
        a->deleted = row->values;
    }
    rows->count = kept;
}

static void update_rows(Applier *a) {
    Commit *commit = a->commit;
    FOR_EACH (row, a->state->rows) {
        if (a->change.origin) origins_set(commit->origins, row->rid, a->change.origin);
        if (commit_update(commit, row) && a->state->changes) row->values = keep_values(a, commit->merged);
    }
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

static bool put_row(Applier *a) {
    Commit *commit = a->commit;
    int count = commit->table->columns.count;
    if (a->change.kind == ROW_MOVE && a->deleted) {
        for (int i = 0; i < count; i++)
            if (commit_omits(commit, i)) commit->row[i] = a->deleted[i];
        commit->row[count + NOTE_OMITTED].text.size = 0;
    }
    if (a->state->rows.count) {
        update_rows(a);
        return true;
    }
    int64_t rid = editor_next_rid(&commit->editor);
    TRY(require_values(commit) && commit_insert(commit));
    if (a->change.origin) origins_set(commit->origins, rid, a->change.origin);
    if (a->state->changes) PUSH(&a->arena, a->state->rows, (StoredRow){rid, keep_values(a, commit->row)});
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
    return !replay_filter_admit(&a->replays, key_of(a, a->commit->row), a->change.position);
}

static bool apply_change(Applier *a, const Pending *change) {
    arena_reset(&a->commit->scratch);
    take(a, change->row);
    a->state = change->key;
    a->state->changes--;
    bool ok = true;
    if (a->change.kind == ROW_DELETE) {
        a->deleted = NULL;
        if (!is_replayed(a)) delete_rows(a);
    } else {
        ok = is_replayed(a) || put_row(a);
        a->deleted = NULL;
    }
    return ok || error_locate(a->commit->job->error, (Position){a->change.line, 0});
}

static bool apply_window(Applier *a) {
    Commit *commit = a->commit;
    if (!a->window.count) return true;
    editor_flush(&commit->editor); // so that the probe sees the last window's changes
    find_stored_rows(a);
    TRY(job_check(commit->job));
    a->deleted = NULL;
    FOR_EACH (change, a->window) TRY(apply_change(a, change));
    map_free(&a->states);
    chunk_buffer_clear(&a->keys);
    arena_reset(&a->arena);
    a->states.arena = &a->arena;
    memset(&a->window, 0, sizeof a->window);
    a->ids = (IdList){0};
    a->window_bytes = 0;
    return true;
}

static void add_to_window(Applier *a, Text row) {
    Commit *commit = a->commit;
    Indexes key = commit->loader->key;
    KeyState **state = (KeyState **)map_slot(&a->states, key_of(a, commit->row));
    if (!*state) {
        *state = NEW(&a->arena, KeyState);
        Value *values = RAW_ARRAY(&commit->scratch, Value, key.count);
        for (int i = 0; i < key.count; i++) values[i] = commit->row[key.items[i]];
        chunk_buffer_add(&a->keys, values);
    }
    (*state)->changes++;
    PUSH(&a->arena, a->window, (Pending){text_copy(&a->arena, row), *state});
    a->window_bytes += row.size;
    arena_reset(&commit->scratch);
}

static bool add_matched_ids(Applier *a) {
    Sorter *matches = &a->commit->loader->matcher.wanted;
    while (matches->head && matches->head[0] == a->place) {
        PUSH(&a->arena, a->ids, (int64_t)matches->head[1]);
        TRY(sorter_advance(matches, a->commit->job->error));
    }
    return true;
}

// A window never ends between the two halves of a change of key.
static bool add_change(Applier *a, Text row) {
    take(a, row);
    bool is_full = a->window.count >= WINDOW_ROWS || a->window_bytes >= WINDOW_BYTES;
    if (a->change.kind == ROW_TRUNCATE || (is_full && a->change.kind != ROW_MOVE)) {
        TRY(apply_window(a));
        take(a, row);
    }
    if (a->change.kind != ROW_TRUNCATE)
        add_to_window(a, row);
    else if (!is_replayed(a))
        editor_truncate(&a->commit->editor);
    if (a->by_equality) TRY(add_matched_ids(a));
    a->place++;
    return true;
}

static bool match_equal_keys(Commit *commit) {
    Job *job = commit->job;
    Matcher *matcher = &commit->loader->matcher;
    TRY(background_scan_finish(NULL, &job->catalog, commit->table, matcher, job->waiter, job->error));
    return matcher_join(matcher, job->waiter, job->error);
}

// An upsert finds a row by any spelling of its key, and gives it the file's. A source's changes mean the key as it is
// spelt.
bool commit_changes(Commit *commit) {
    Job *job = commit->job;
    const Loader *loader = commit->loader;
    Applier a = {commit};
    Fields key = {0};
    FOR_EACH (index, loader->key) {
        Type type = commit->table->columns.items[*index].type;
        a.by_equality |= loader->mode == LOAD_UPSERT && type_is_indexed_as_spelt(type);
        PUSH(job->arena, key, (Field){"", type});
    }
    if (a.by_equality) TRY(match_equal_keys(commit));
    commit->changing.count = 0;
    for (int i = 0; i < commit->table->columns.count; i++)
        if (a.by_equality || indexes_find(loader->key, i) < 0) PUSH(job->arena, commit->changing, i);
    a.keys = chunk_buffer_new(job->arena, key);
    a.states.arena = &a.arena;
    if (loader->feed) a.replays = replay_filter_open(job->catalog.db, commit->table->id, loader->feed);
    SCOPED_CURSOR(cursor, loader->rows);
    Text row;
    Step step;
    while ((step = row_cursor_next_bytes(&cursor, &row, job->error)) == STEP_ROW && add_change(&a, row)) continue;
    bool ok = step == STEP_END && apply_window(&a);
    map_free(&a.states);
    chunk_buffer_free(&a.keys);
    arena_free(&a.arena);
    buffer_free(&a.key);
    return ok;
}
