// Applies a loader's rows to its table, under the write lock.
#include "ingest/load/commit.h"

#include "base/value/key.h"
#include "ingest/load/evolution.h"

bool commit_insert(Commit *commit) {
    Columns columns = commit->table->columns;
    for (int i = 0; commit->row[columns.count].text.size && i < columns.count; i++) {
        if (!commit_omits(commit, i)) continue;
        if (columns.items[i].step) {
            TRY(editor_next_identity(&commit->editor, i, &commit->row[i], commit->job->error));
        } else if (commit->loader->computed[i]) {
            if (!commit->defaults[i])
                TRY(commit->defaults[i] = bind_default(&commit->binder, commit->table, &columns.items[i]));
            TRY(expr_eval(&(Eval){commit->job, &commit->scratch, NULL}, commit->defaults[i], &commit->row[i]));
        }
        if (commit->row[i].null && columns.items[i].not_null)
            return JOB_FAIL(commit->job, NOWHERE, "column %s: a new row needs a value for this NOT NULL column",
                            columns.items[i].name);
    }
    editor_insert(&commit->editor, commit->row);
    return true;
}

static bool is_shown_as(Commit *commit, Type type, const Value *old, const Value *given) {
    return type_is_json(type) && !old->null && !given->null &&
           text_equal(value_as_in_file(&commit->scratch, type, *old).text, given->text);
}

// Updates the rows that the lookup finds, keeping the columns that `kept` names among those left out.
static bool update_found(Commit *commit, const bool *kept) {
    Fields fields = commit->loader->rows->fields;
    LIST(Value *) updates = {0};
    bool found = false;
    for (fields.count -= NOTE_COUNT; table_cursor_next(&commit->lookup); found = true) {
        SCOPED_BUFFER(before);
        SCOPED_BUFFER(after);
        Value *values = NEW_ARRAY(&commit->scratch, Value, fields.count + 1);
        table_cursor_read(&commit->lookup, commit->old);
        for (int i = 0; i < fields.count; i++) {
            Type type = fields.items[i].type;
            bool keeps = (commit_omits(commit, i) && (!kept || kept[i])) ||
                         is_shown_as(commit, type, &commit->old[i], &commit->row[i]);
            values[i] = keeps ? value_copy(&commit->scratch, type, commit->old[i]) : commit->row[i];
        }
        values[fields.count].n = table_cursor_id(&commit->lookup);
        row_encode(&before, fields, commit->old);
        row_encode(&after, fields, values);
        if (!text_equal(text_in(&before), text_in(&after))) PUSH(&commit->scratch, updates, values);
    }
    FOR_EACH (values, updates)
        editor_update(&commit->editor, &commit->update, (int64_t)(*values)[fields.count].n, *values);
    return found;
}

void commit_look_up_key(Commit *commit) {
    if (!commit->lookup.table)
        commit->lookup = table_cursor_by_key(&commit->job->catalog, commit->table, commit->loader->key);
    table_cursor_seek_key(&commit->lookup, commit->row);
}

static bool key_has_spellings(const Commit *commit) {
    FOR_EACH (index, commit->loader->key)
        if (type_is_indexed_as_spelt(commit->table->columns.items[*index].type)) return true;
    return false;
}

// Bytes that are the same for keys that are equal.
static Text equal_key(Commit *commit, const Value *row) {
    SCOPED_BUFFER(key);
    FOR_EACH (index, commit->loader->key) {
        Type type = commit->table->columns.items[*index].type;
        Value shown = value_as_in_file(&commit->scratch, type, row[*index]);
        key_encode(&key, type, &shown);
    }
    return text_copy(&commit->scratch, text_in(&key));
}

// The index finds a key only as it is spelt, so one pass over the table finds the rows for all the file's keys.
static bool find_equal_keys(Commit *commit) {
    Job *job = commit->job;
    SCOPED_CURSOR(cursor, commit->loader->rows);
    Text bytes;
    Step step;
    commit->equal_keys.arena = job->arena;
    while ((step = row_cursor_next_bytes(&cursor, &bytes, job->error)) == STEP_ROW) {
        row_decode(bytes, commit->loader->rows->fields, commit->row);
        *map_slot(&commit->equal_keys, equal_key(commit, commit->row)) = NEW(job->arena, IdList);
        arena_reset(&commit->scratch);
    }
    TRY(step == STEP_END);
    SCOPED_TABLE_CURSOR(stored, table_cursor_scan(&job->catalog, commit->table, 0, ANY_ORDER));
    for (int64_t count = 1; table_cursor_next(&stored); count++) {
        table_cursor_read(&stored, commit->old);
        IdList *rids = map_get(&commit->equal_keys, equal_key(commit, commit->old));
        if (rids) PUSH(job->arena, *rids, table_cursor_id(&stored));
        arena_reset(&commit->scratch);
        TRY(count % 4096 || job_check(job));
    }
    commit->lookup = table_cursor_by_id(&job->catalog, commit->table);
    return true;
}

static void update_row(Commit *commit, int64_t rid, const bool *kept) {
    table_cursor_seek_id(&commit->lookup, rid);
    update_found(commit, kept);
}

static bool upsert_row(Commit *commit) {
    if (!commit->equal_keys.count) {
        commit_look_up_key(commit);
        return update_found(commit, NULL) || commit_insert(commit);
    }
    const IdList *rids = map_get(&commit->equal_keys, equal_key(commit, commit->row));
    FOR_EACH (rid, *rids) update_row(commit, *rid, NULL);
    return rids->count || commit_insert(commit);
}

static bool delete_unmatched(Commit *commit) {
    Job *job = commit->job;
    Matcher *matcher = &commit->loader->matcher;
    TRY(background_scan_finish(commit->loader->scan, &job->catalog, commit->table, matcher, job->waiter, job->error) &&
        matcher_merge(matcher, job->waiter, job->error));
    while (matcher->gone.head) {
        editor_delete(&commit->editor, (int64_t)*matcher->gone.head);
        TRY(sorter_advance(&matcher->gone, job->error) && (commit->editor.deleted % 4096 || job_check(job)));
    }
    commit->lookup = table_cursor_by_id(&job->catalog, commit->table);
    return true;
}

static bool apply_row(Commit *commit, int64_t place, Text bytes) {
    Loader *loader = commit->loader;
    int64_t rid = 0;
    if (commit->matched) {
        Sorter *wanted = &loader->matcher.wanted;
        if (!wanted->head || wanted->head[0] != (uint64_t)place) return true;
        rid = (int64_t)wanted->head[1];
        TRY(sorter_advance(wanted, commit->job->error));
    }
    row_decode(bytes, loader->rows->fields, commit->row);
    if (!rid) return loader->mode == LOAD_UPSERT ? upsert_row(commit) : commit_insert(commit);
    update_row(commit, rid, loader->computed);
    return true;
}

static bool apply_rows(Commit *commit) {
    Job *job = commit->job;
    if (commit->loader->mode == LOAD_APPLY) return commit_changes(commit);
    if (!commit->loader->rows->count && commit->loader->mode == LOAD_REPLACE) {
        editor_truncate(&commit->editor);
        return true;
    }
    commit->matched = commit->loader->mode == LOAD_REPLACE && commit->editor.mark.row_count;
    TRY(!commit->matched || delete_unmatched(commit));
    if (commit->loader->mode == LOAD_UPSERT && key_has_spellings(commit)) TRY(find_equal_keys(commit));
    SCOPED_CURSOR(cursor, commit->loader->rows);
    Text bytes;
    Step step;
    for (int64_t place = 0; (step = row_cursor_next_bytes(&cursor, &bytes, job->error)) == STEP_ROW; place++) {
        TRY(apply_row(commit, place, bytes) && (place % 4096 || job_check(job)));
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
                     .old = NEW_ARRAY(job->arena, Value, count)};
    binder_start(&commit.binder, job);
    editor_open(&commit.editor, &job->catalog, table, job->now);
    bool ok = inserted || apply_rows(&commit);
    table_cursor_close(&commit.lookup);
    map_free(&commit.equal_keys);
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
    return loader->inputs.items[input].type.kind || loader->reader.dialect.format != FORMAT_JSONL;
}

static bool has_new_columns(const Loader *loader) {
    for (int i = loader->first_new; i < loader->inputs.count; i++)
        if (is_new_column(loader, i)) return true;
    return false;
}

// Another load, or this one's last commit, may have added some of them.
static bool add_new_columns(const Loader *loader, Job *job, Table *table) {
    for (int i = loader->first_new; i < loader->inputs.count; i++) {
        const Column *column = &loader->inputs.items[i];
        if (!is_new_column(loader, i) || header_find_column(job->arena, table->columns, text_of(column->name)) >= 0)
            continue;
        if (!table_may_evolve(job, table->object))
            return JOB_FAIL(job, NOWHERE, "the table has no column %s, and may no longer gain any", column->name);
        TRY(evolution_check_name(text_of(column->name), table->columns.count, job->error));
        evolution_add_column(job, table, column->name, column->type, loader->feed);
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
    bool empties = loader->mode == LOAD_REPLACE && (loader->scanner.layout.has_header || loader->may_empty);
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
    if (!loader->scanner.laid_out) return true; // not even the header has come
    RowsMark whole = rows_mark(loader->rows);
    return scanner_peek_unfinished(&loader->scanner, job->error) && commit_rows(loader, job) &&
           rows_truncate(loader->rows, whole, job->error) && matcher_resume(&loader->matcher, whole.count, job->error);
}
