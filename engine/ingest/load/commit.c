// Applies a loader's rows to its table.
#include "ingest/load/commit.h"

#include "ingest/load/evolution.h"
#include "session/locking.h"

// Pairs the file's rows with the table's, and deletes those that a replacement lacks.
static bool match_rows(Commit *commit) {
    Job *job = commit->job;
    Matcher *matcher = &commit->loader->matcher;
    TRY(background_scan_finish(commit->loader->scan, &job->catalog, commit->table, matcher, job->waiter, job->error));
    TRY(matcher_merge(matcher, job->waiter, job->error));
    while (matcher->gone.head) {
        editor_delete(&commit->editor, (int64_t)*matcher->gone.head);
        TRY(sorter_advance(&matcher->gone, job->error) && (commit->editor.deleted % 4096 || job_check(job)));
    }
    return true;
}

// A row of the file, and the stored row that it is to change, or 0.
typedef struct {
    Text bytes;
    int64_t rid;
} Match;

typedef struct {
    Arena arena;
    LIST(Match) matches;
    size_t size;
} Window;

static int compare_ids(const void *one, const void *other) {
    return ORDER_OF(((const Match *)one)->rid, ((const Match *)other)->rid);
}

// New rows go in the order of the file, and the others in that of the table.
static bool put_window(Commit *commit, Window *window) {
    Fields fields = commit->loader->rows->fields;
    Match *updates = window->matches.items;
    IdList ids = {0};
    FOR_EACH (match, window->matches) {
        if (match->rid) {
            updates[ids.count] = *match;
            PUSH(&window->arena, ids, match->rid);
            continue;
        }
        arena_reset(&commit->scratch);
        row_decode(match->bytes, fields, commit->row);
        TRY(commit_insert(commit));
    }
    if (ids.count) qsort(updates, (size_t)ids.count, sizeof *updates, compare_ids);
    ids_sort(ids);
    ScanRequest request = scan_of(&window->arena, commit->table);
    request.ids = &ids;
    TableScan *scan = table_scan_open(&commit->job->catalog, request);
    Value *stored = RAW_ARRAY(&window->arena, Value, request.columns.count);
    for (int i = 0; i < ids.count && table_scan_next_row(scan, stored); i++) {
        assert(stored[commit->table->columns.count].n == updates[i].rid);
        arena_reset(&commit->scratch);
        row_decode(updates[i].bytes, fields, commit->row);
        commit_update(commit, &(StoredRow){updates[i].rid, stored});
    }
    table_scan_close(&scan);
    arena_reset(&window->arena);
    *window = (Window){window->arena};
    return job_check(commit->job);
}

static bool put_matched_rows(Commit *commit, Window *window) {
    Error *error = commit->job->error;
    Sorter *wanted = &commit->loader->matcher.wanted;
    SCOPED_CURSOR(cursor, commit->loader->rows);
    Text bytes;
    for (uint64_t place = 0; wanted->head; place++) {
        TRY(row_cursor_next_bytes(&cursor, &bytes, error) == STEP_ROW);
        while (wanted->head && wanted->head[0] == place) {
            PUSH(&window->arena, window->matches, (Match){text_copy(&window->arena, bytes), (int64_t)wanted->head[1]});
            window->size += bytes.size;
            TRY(sorter_advance(wanted, error));
        }
        if (window->matches.count >= WINDOW_ROWS || window->size >= WINDOW_BYTES) TRY(put_window(commit, window));
    }
    return put_window(commit, window);
}

static bool append_rows(Commit *commit) {
    Job *job = commit->job;
    SCOPED_CURSOR(cursor, commit->loader->rows);
    if (commit->loader->maker) cursor.offset = segment_maker_insert(commit->loader->maker, &commit->editor);
    Step step;
    for (int64_t place = 1; (step = row_cursor_next(&cursor, commit->row, job->error)) == STEP_ROW; place++) {
        TRY(commit_insert(commit) && (place % 4096 || job_check(job)));
        if (commit->scratch.used) arena_reset(&commit->scratch);
    }
    return step == STEP_END;
}

static bool apply_rows(Commit *commit) {
    LoadMode mode = commit->loader->mode;
    if (ONE_OF(mode, LOAD_APPLY, LOAD_UPSERT)) return commit_changes(commit);
    if (mode == LOAD_APPEND || !commit->editor.mark.row_count) return append_rows(commit);
    if (!commit->loader->rows->count) {
        editor_truncate(&commit->editor);
        return true;
    }
    Window window = {0};
    bool ok = match_rows(commit) && put_matched_rows(commit, &window);
    arena_free(&window.arena);
    return ok;
}

static bool apply(Loader *loader, Origins *origins, Job *job, Table *table) {
    Memo stored = memo_open(job->catalog.db, table->id, MEMO_ORIGINS);
    origins->stored = loader->feed ? &stored : NULL;
    int count = table->columns.count;
    Commit commit = {.loader = loader,
                     .origins = origins,
                     .job = job,
                     .table = table,
                     .defaults = NEW_ARRAY(job->arena, Expr *, count),
                     .changing = table_all_columns(job->arena, table),
                     .row = NEW_ARRAY(job->arena, Value, count + NOTE_COUNT),
                     .merged = NEW_ARRAY(job->arena, Value, count)};
    binder_start(&commit.binder, job);
    editor_open(&commit.editor, &job->catalog, table, job->now, job->waiter);
    bool ok = apply_rows(&commit);
    buffer_free(&commit.before);
    buffer_free(&commit.after);
    editor_close(&commit.editor);
    arena_free(&commit.scratch);
    origins->stored = NULL;
    if (job->catalog.write->lasts) origins_free(origins); // its rows may get other ids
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

// A feed remembers its own source. This is for the table's own apply.*.
static void remember_source(const Loader *loader, Job *job) {
    if (loader->feed || !loader->upstream.table) return;
    Memo memo = feed_memo(job->catalog.db, loader->table.id, 0);
    memo_put(&memo, text_of(""), text_of(loader->upstream.table));
}

// Origins are kept by row id, so they last only if nobody else appends.
static LockMode lock_for(const Loader *loader, const Job *job) {
    if (loader->has_origins && !transaction_may_last(&job->session->transaction)) return TO_OWN;
    return loader->mode == LOAD_APPEND ? TO_SHARE : TO_CHANGE;
}

static bool commit_rows(Loader *loader, Job *job) {
    // A header alone empties a table, while JSON Lines with no record is like no bytes at all.
    bool empties = loader->mode == LOAD_REPLACE && (loader->file.layout.has_header || loader->may_empty);
    if (!loader->rows->count && !empties) return true;
    TRY(matcher_check(&loader->matcher, loader->rows, job->waiter, job->error));
    bool evolves = has_new_columns(loader);
    job->reads_unsynced |= !transaction_may_last(&job->session->transaction); // its own commit will sync all before it
    TRY(job_lock_latest(job, loader->table.id, evolves ? TO_OWN : lock_for(loader, job)) && job_write_rows(job));
    const Object *object = object_get(&job->catalog, loader->table.id);
    if (!object_is_alive(&job->catalog, object))
        return FAIL(job->error, ESTALE, "the table was dropped or replaced while the rows were being written");
    Table *table = table_load(&job->catalog, object);
    TRY(!evolves || add_new_columns(loader, job, table));
    Loader *fitting =
        !evolves && columns_agree(table->columns, loader->table.columns) ? loader : loader_adapt(loader, job, object);
    bool ok = fitting && apply(fitting, &loader->origins, job, table);
    if (fitting != loader) loader_free(fitting);
    if (ok) remember_source(loader, job);
    background_scan_free(loader->scan);
    loader->scan = NULL;
    return ok;
}

static bool commit_all(Loader *loader, Job *job) {
    TRY(commit_rows(loader, job));
    segment_maker_free(loader->maker);
    loader->maker = NULL;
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
