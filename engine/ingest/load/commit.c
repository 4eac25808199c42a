// Applies a loader's rows to its table, under the write lock.
#include "ingest/load/commit.h"

#include "ingest/load/evolution.h"

static bool key_has_spellings(const Commit *commit) {
    FOR_EACH (index, commit->loader->key)
        if (type_is_indexed_as_spelt(commit->table->columns.items[*index].type)) return true;
    return false;
}

// Pairs the file's rows with the table's, and deletes those that a replacement lacks.
static bool match_rows(Commit *commit) {
    Job *job = commit->job;
    Matcher *matcher = &commit->loader->matcher;
    TRY(background_scan_finish(commit->loader->scan, &job->catalog, commit->table, matcher, job->waiter, job->error));
    TRY(matcher_merge(matcher, commit->loader->mode == LOAD_REPLACE, job->waiter, job->error));
    while (matcher->gone.head) {
        editor_delete(&commit->editor, (int64_t)*matcher->gone.head);
        TRY(sorter_advance(&matcher->gone, job->error) && (commit->editor.deleted % 4096 || job_check(job)));
    }
    commit->lookup = table_cursor_by_id(&job->catalog, commit->table);
    return true;
}

static bool put_matched_row(Commit *commit, int64_t place, Text bytes) {
    Sorter *wanted = &commit->loader->matcher.wanted;
    while (wanted->head && wanted->head[0] == (uint64_t)place) {
        int64_t rid = (int64_t)wanted->head[1];
        TRY(sorter_advance(wanted, commit->job->error));
        row_decode(bytes, commit->loader->rows->fields, commit->row);
        if (!rid) return commit_insert(commit);
        table_cursor_seek_id(&commit->lookup, rid);
        StoredRows found = commit_read_found(commit);
        FOR_EACH (row, found) commit_update(commit, row);
    }
    return true;
}

static bool append_row(Commit *commit, Text bytes) {
    row_decode(bytes, commit->loader->rows->fields, commit->row);
    return commit_insert(commit);
}

// An upsert is a set of changes that all put a row. But those find their rows through the index, which knows a key only
// as it is spelt. So where a key has several spellings, an upsert is matched with the whole table, as a replacement is.
static bool apply_rows(Commit *commit) {
    Job *job = commit->job;
    LoadMode mode = commit->loader->mode;
    if (mode == LOAD_REPLACE && !commit->loader->rows->count) {
        editor_truncate(&commit->editor);
        return true;
    }
    if (mode == LOAD_APPLY || (mode == LOAD_UPSERT && !key_has_spellings(commit))) return commit_changes(commit);
    bool matched = mode != LOAD_APPEND && commit->editor.mark.row_count;
    TRY(!matched || match_rows(commit));
    SCOPED_CURSOR(cursor, commit->loader->rows);
    Text bytes;
    Step step;
    for (int64_t place = 0; (step = row_cursor_next_bytes(&cursor, &bytes, job->error)) == STEP_ROW; place++) {
        TRY(matched ? put_matched_row(commit, place, bytes) : append_row(commit, bytes));
        TRY(place % 4096 || job_check(job));
        if (commit->scratch.used) arena_reset(&commit->scratch);
    }
    return step == STEP_END;
}

// With `inserted`, the rows are in the table already.
static bool apply(Loader *loader, Origins *origins, Job *job, Table *table, bool inserted) {
    CLEANUP(memo_close) Memo stored = memo_open(job->catalog.db, table->id, MEMO_ORIGINS);
    origins->stored = loader->feed ? &stored : NULL;
    int count = table->columns.count;
    Commit commit = {.loader = loader,
                     .origins = origins,
                     .job = job,
                     .table = table,
                     .defaults = NEW_ARRAY(job->arena, Expr *, count),
                     .update.columns = table_all_columns(job->arena, table),
                     .row = NEW_ARRAY(job->arena, Value, count + NOTE_COUNT),
                     .merged = NEW_ARRAY(job->arena, Value, count)};
    binder_start(&commit.binder, job);
    editor_open(&commit.editor, &job->catalog, table, job->now);
    bool ok = inserted || apply_rows(&commit);
    table_cursor_close(&commit.lookup);
    buffer_free(&commit.before);
    buffer_free(&commit.after);
    editor_end_updates(&commit.editor, &commit.update);
    editor_close(&commit.editor);
    arena_free(&commit.scratch);
    origins->stored = NULL;
    if (job->catalog.write->overlay) origins_free(origins); // its rows will get other ids
    if (ok) job->firn->journal.counters[COUNT_ROWS_LOADED] += loader->rows->count;
    return ok;
}

// A key of JSON that has only ever been null tells nothing of its type, so it is no column yet.
static bool is_new_column(const Loader *loader, int input) {
    return loader->filler.inputs.items[input].type.kind || loader->file.format.dialect.format != FORMAT_JSONL;
}

static bool has_new_columns(const Loader *loader) {
    for (int i = loader->first_new; i < loader->filler.inputs.count; i++)
        if (is_new_column(loader, i)) return true;
    return false;
}

// Another load, or this one's last commit, may have added some of them.
static bool add_new_columns(const Loader *loader, Job *job, Table *table) {
    for (int i = loader->first_new; i < loader->filler.inputs.count; i++) {
        const Column *column = &loader->filler.inputs.items[i];
        if (!is_new_column(loader, i) || column_named(table->columns, text_of(column->name), NAMES_LOOSE) >= 0)
            continue;
        if (!table_may_evolve(job, table->object))
            return JOB_FAIL(job, NOWHERE, "the table has no column %s, and may no longer gain any", column->name);
        TRY(evolution_check_name(text_of(column->name), table->columns.count, job->error));
        evolution_add_column(job, table, column->name, evolution_type(job, table, column->type, loader->feed));
    }
    return true;
}

// A feed remembers its own source. This is for the table's own apply.*, and an overlay would not keep it.
static void remember_source(const Loader *loader, Job *job) {
    if (loader->feed || !loader->upstream.table || job->catalog.write->overlay) return;
    CLEANUP(memo_close) Memo memo = feed_memo(job->catalog.db, loader->table.id, 0);
    memo_put(&memo, text_of(""), text_of(loader->upstream.table));
}

static bool commit_rows(Loader *loader, Job *job) {
    // A header alone empties a table, while JSON Lines with no record is like no bytes at all.
    bool empties = loader->mode == LOAD_REPLACE && (loader->file.layout.has_header || loader->may_empty);
    if (!loader->rows->count && !empties) return true;
    TRY(matcher_check(&loader->matcher, loader->rows, job->waiter, job->error));
    Write *done = bulk_insert_finish(loader->bulk, -1, job->waiter);
    if (done) job->session->transaction.write = done;
    bool evolves = has_new_columns(loader);
    TRY(evolves ? evolution_begin(job, loader->table.id)
                : (loader->mode == LOAD_APPEND ? job_lock(job, loader->table.id, TO_SHARE)
                                               : job_lock_latest(job, loader->table.id, TO_CHANGE)) &&
                      job_write_rows(job));
    const Object *object = object_get(&job->catalog, loader->table.id);
    if (!object_is_alive(&job->catalog, object))
        return FAIL(job->error, ESTALE, "the table was dropped or replaced while the rows were being written");
    Table *table = table_load(&job->catalog, object);
    TRY(!evolves || add_new_columns(loader, job, table));
    Loader *fitting =
        !evolves && columns_agree(table->columns, loader->table.columns) ? loader : loader_adapt(loader, job, object);
    bool ok = fitting && apply(fitting, &loader->origins, job, table, done);
    if (fitting != loader) loader_free(fitting);
    if (ok) remember_source(loader, job);
    background_scan_free(loader->scan);
    loader->scan = NULL;
    return ok;
}

static bool commit_all(Loader *loader, Job *job) {
    TRY(commit_rows(loader, job));
    rows_clear(loader->rows);
    loader->deleted_key.size = 0;
    loader->deleted_at = 0;
    loader->upstream.start = rows_mark(loader->rows);
    matcher_free(&loader->matcher);
    return true;
}

bool loader_commit(Loader *loader, Job *job) {
    if (loader->upstream.open != TRANSACTION_MARKED) return commit_all(loader, job);
    return JOB_FAIL(job, ((Position){loader->upstream.line, 0}), "the transaction that begins here never ends");
}

// The rows of the source's open transaction stay for the next commit.
static bool commit_whole_transactions(Loader *loader, Job *job) {
    RowsMark start = loader->upstream.start;
    if (!start.count) return true;
    SCOPED_ROWS(open, job_rows(job, loader->rows->fields));
    SCOPED_CURSOR(cursor, loader->rows);
    cursor.offset = start.size;
    Value *row = NEW_ARRAY(job->arena, Value, open->fields.count);
    Step step;
    while ((step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW) TRY(rows_add(open, row, job->error));
    return step == STEP_END && rows_truncate(loader->rows, start, job->error) && commit_all(loader, job) &&
           rows_append(loader->rows, open, job->error);
}

bool loader_commit_so_far(Loader *loader, Job *job) {
    if (loader->upstream.open == TRANSACTION_MARKED) return commit_whole_transactions(loader, job);
    if (loader->mode != LOAD_REPLACE) return commit_all(loader, job);
    if (!loader->file.laid_out) return true; // not even the header has come
    RowsMark whole = rows_mark(loader->rows);
    return row_file_peek_unfinished(&loader->file, job->error) && commit_rows(loader, job) &&
           rows_truncate(loader->rows, whole, job->error) && matcher_resume(&loader->matcher, whole.count, job->error);
}
