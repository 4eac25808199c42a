// Carries out the changes of apply.*, in order.
//
// Each change says what a key is to hold, and not how to get there, so changes that come a second time, as after a
// producer's crash, end with the same table.
#include "load/commit.h"
#include "value/key.h"

enum { UNSETTLED_LIMIT = 1024 };

typedef struct {
    int64_t rid;
    Value *values;
} Found;
typedef LIST(Found) FoundRows;

typedef struct {
    Commit *commit;
    RowChange change;
    Buffer key, one, other;
    Map unsettled; // the keys whose changes may still wait in the editor, where no lookup sees them
    Arena keys;
    Value *moved; // the row that ROW_OLD_KEY has just taken away, or NULL
} Applier;

static void settle(Applier *a) {
    editor_flush(&a->commit->editor);
    editor_end_updates(&a->commit->editor, &a->commit->update);
    map_free(&a->unsettled);
    arena_reset(&a->keys);
    a->unsettled.arena = &a->keys;
}

static FoundRows find_rows(Applier *a) {
    Commit *commit = a->commit;
    Columns columns = commit->table->columns;
    FoundRows rows = {0};
    a->key.size = 0;
    FOR_EACH (index, commit->loader->key) key_encode(&a->key, columns.items[*index].type, &commit->row[*index]);
    if (a->unsettled.count >= UNSETTLED_LIMIT || !map_add(&a->unsettled, text_in(&a->key)))
        settle(a), map_add(&a->unsettled, text_in(&a->key));
    for (commit_look_up_key(commit); db_next(&commit->lookup);) {
        Found found = {db_int(&commit->lookup, 0), NEW_ARRAY(&commit->scratch, Value, columns.count)};
        table_read_row(commit->table, &commit->lookup, found.values);
        for (int i = 0; i < columns.count; i++)
            found.values[i] = value_copy(&commit->scratch, columns.items[i].type, found.values[i]);
        PUSH(&commit->scratch, rows, found);
    }
    return rows;
}

// Whether a row has the values that the change gives.
static bool agrees(Applier *a, const Value *values) {
    const Commit *commit = a->commit;
    a->one.size = a->other.size = 0;
    for (int i = 0; i < commit->table->columns.count; i++) {
        Fields field = {&commit->loader->rows->fields.items[i], 1};
        if (commit_omits(commit, i)) continue;
        row_encode(&a->one, field, &values[i]);
        row_encode(&a->other, field, &commit->row[i]);
    }
    return text_equal(text_in(&a->one), text_in(&a->other));
}

// A stream's deletion leaves a row that the same set of changes has put in the deleted one's place.
static bool is_successor(Applier *a, const Found *row) {
    uint64_t own = a->change.origin, origin = own ? origins_get(a->commit->origins, row->rid) : NO_ORIGIN;
    TRY(origin);
    return (origin != own && origin != UNNAMED_ORIGIN && own != UNNAMED_ORIGIN) ||
           (a->change.of_update && !agrees(a, row->values));
}

static void delete_rows(Applier *a) {
    FoundRows rows = find_rows(a);
    FOR_EACH (row, rows) {
        if (is_successor(a, row)) continue;
        editor_delete(&a->commit->editor, row->rid);
        if (a->change.origin) origins_set(a->commit->origins, row->rid, NO_ORIGIN);
        if (a->change.kind == ROW_OLD_KEY) a->moved = row->values;
    }
}

static bool put_row(Applier *a) {
    Commit *commit = a->commit;
    Indexes changing = commit->update.columns;
    int count = commit->table->columns.count;
    for (int i = 0; a->moved && i < count; i++)
        if (commit_omits(commit, i)) commit->row[i] = a->moved[i];
    if (a->moved) commit->row[count + NOTE_OMITTED].text.size = 0;
    FoundRows rows = find_rows(a);
    FOR_EACH (row, rows) {
        if (a->change.origin) origins_set(commit->origins, row->rid, a->change.origin);
        if (agrees(a, row->values)) continue;
        for (int i = 0; i < changing.count; i++)
            commit->old[i] = (commit_omits(commit, changing.items[i]) ? row->values : commit->row)[changing.items[i]];
        if (changing.count) editor_update(&commit->editor, &commit->update, row->rid, commit->old);
    }
    if (rows.count) return true;
    int64_t rid = editor_next_rid(&commit->editor);
    TRY(commit_insert(commit));
    if (a->change.origin) origins_set(commit->origins, rid, a->change.origin);
    return true;
}

static bool apply_change(Applier *a) {
    Commit *commit = a->commit;
    Error *error = commit->job->error;
    Text record = change_read(commit->row[commit->table->columns.count + NOTE_CHANGE].text, &a->change);
    if (a->change.kind == ROW_TRUNCATE) return settle(a), editor_truncate(&commit->editor), true;
    if (a->change.kind != ROW_PUT) return delete_rows(a), true;
    if (put_row(a)) return true;
    if (!commit->loader->rejects || !record.size || !error_is_of_record(error))
        return error_locate(error, (Position){a->change.line, 0});
    rejects_add(commit->loader->rejects, a->change.line, record, error);
    return true;
}

bool commit_changes(Commit *commit) {
    Job *job = commit->job;
    Applier a = {commit};
    SCOPED_CURSOR(cursor, commit->loader->rows);
    // A row is found by its key, so that never changes, and SQLite need not touch its index.
    commit->update.columns.count = 0;
    for (int i = 0; i < commit->table->columns.count; i++)
        if (indexes_find(commit->loader->key, i) < 0) PUSH(job->arena, commit->update.columns, i);
    a.unsettled.arena = &a.keys;
    Step step;
    for (int64_t done = 1; (step = row_cursor_next(&cursor, commit->row, job->error)) == STEP_ROW; done++) {
        if (!apply_change(&a) || (done % 4096 == 0 && !job_check(job))) break;
        if (a.change.kind != ROW_OLD_KEY) a.moved = NULL, arena_reset(&commit->scratch);
    }
    map_free(&a.unsettled);
    arena_free(&a.keys);
    buffer_free(&a.key), buffer_free(&a.one), buffer_free(&a.other);
    return step == STEP_END;
}
