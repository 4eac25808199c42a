// Keeps a table equal to a set of files, by each file's range of row ids.
#include "ingest/source/mirror.h"

#include "ingest/source/follow.h"
#include "ingest/stage/stage.h"
#include "session/system_job.h"
#include "store/editor.h"
#include "store/memo.h"
#include "store/table_cursor.h"

#include <inttypes.h>

typedef struct {
    int64_t first, last;
    const char *stamp; // NULL if the file is not known
} Known;

static Memo open_memo(const Mirror *m) {
    return memo_open(m->job->catalog.db, m->table->id, MEMO_MIRRORED);
}

static Known recall(Memo *memo, Arena *arena, const char *key) {
    Known known = {0, -1, NULL};
    Text value;
    char *rest;
    if (!memo_get(memo, text_of(key), arena, &value)) return known;
    known.first = strtoll(value.data, &rest, 10);
    known.last = strtoll(rest, &rest, 10);
    known.stamp = rest + 1;
    return known;
}

void mirror_add_known(Mirror *m, const char *prefix) {
    CLEANUP(memo_close) Memo memo = open_memo(m);
    TextList keys = memo_keys(&memo, m->job->arena);
    FOR_EACH (key, keys)
        if (!strncmp(*key, prefix, strlen(prefix))) PUSH(m->job->arena, m->keys, *key);
}

bool mirror_list(Mirror *m, const Place *place, const TextList *paths, const char *pattern) {
    Arena *arena = m->job->arena;
    StagedFiles files;
    TRY(place_list(m->job, place, paths, pattern, &files));
    if (!paths) mirror_add_known(m, place->prefix);
    if (paths) m->keys = *paths;
    FOR_EACH (file, files)
        PUSH(
            arena, m->files,
            (MirroredFile){file->path, file->busy ? NULL : arena_printf(arena, "%s%s", place->key, file->stamp), file});
    return true;
}

static TextList list_gone(const Mirror *m, Memo *memo) {
    SCOPED_MAP(present);
    TextList gone = {0};
    FOR_EACH (file, m->files) map_add(&present, text_of(file->key));
    FOR_EACH (key, m->keys)
        if (map_add(&present, text_of(*key)) && recall(memo, m->job->arena, *key).stamp)
            PUSH(m->job->arena, gone, *key);
    return gone;
}

static bool mirror_is_current(const Mirror *m) {
    CLEANUP(memo_close) Memo memo = open_memo(m);
    FOR_EACH (file, m->files)
        if (file->stamp && !same(file->stamp, recall(&memo, m->job->arena, file->key).stamp)) return false;
    return !list_gone(m, &memo).count;
}

static bool report(const Mirror *m, const char *key, const char *status, const char *description) {
    return !m->report ||
           rows_add(m->report, (Value[]){value_string(key), value_string(status), value_string(description)},
                    m->job->error);
}

static void delete_rows(Editor *editor, Known known) {
    bool whole =
        table_count_own_rows(editor->catalog, editor->table, known.first, known.last) == known.last - known.first + 1;
    for (int64_t rid = known.first; rid <= known.last; rid++)
        if (whole || table_count_own_rows(editor->catalog, editor->table, rid, rid)) editor_delete(editor, rid);
}

// Deletes the rows that the file leaves out. False if it wants rows that were deleted before, as after a rollback.
static bool apply_deletions(Editor *editor, const MirroredFile *file, Known known) {
    if (!file->deleted.count && !editor->mark.last_undo) return true;
    editor_flush(editor);
    int64_t wanted = known.last - known.first + 1;
    FOR_EACH (place, file->deleted) {
        int64_t rid = known.first + *place;
        if (rid < known.first || rid > known.last) continue;
        wanted--;
        if (table_count_own_rows(editor->catalog, editor->table, rid, rid)) editor_delete(editor, rid);
    }
    return table_count_own_rows(editor->catalog, editor->table, known.first, known.last) == wanted;
}

static bool sync_file(const Mirror *m, Memo *memo, Editor *editor, const MirroredFile *file) {
    Job *job = m->job;
    Known known = recall(memo, job->arena, file->key);
    if (!file->stamp || (same(file->stamp, known.stamp) && (!m->strict || apply_deletions(editor, file, known))))
        return true;
    SCOPED_ROWS(rows, job_rows(job, table_fields(job->arena, m->table)));
    delete_rows(editor, known);
    if (!m->read(m, file, rows)) {
        TRY(!m->strict && job->error->code != ECANCELED && job->error->code != ETIMEDOUT &&
            job->error->code != ENOSPC && job_check(job));
        const char *why = arena_text(job->arena, job->error->message);
        journal_add(&job->firn->journal, job->now, "table %s leaves out a file: %s", m->table->object->name, why);
        memo_remove(memo, text_of(file->key));
        return report(m, file->key, "REGISTER_FAILED", why);
    }
    int64_t first = editor_next_rid(editor);
    memo_put(
        memo, text_of(file->key),
        text_of(arena_printf(job->arena, "%" PRId64 " %" PRId64 " %s", first, first + rows->count - 1, file->stamp)));
    TRY(editor_insert_all(editor, rows, job->waiter, job->error));
    if (file->deleted.count) apply_deletions(editor, file, (Known){first, first + rows->count - 1, NULL});
    return report(m, file->key, known.stamp ? "REGISTERED_UPDATE" : "REGISTERED_NEW", "File registered successfully.");
}

bool mirror_sync(const Mirror *m) {
    CLEANUP(memo_close) Memo memo = open_memo(m);
    CLEANUP(editor_close) Editor editor;
    editor_open(&editor, &m->job->catalog, m->table, m->job->now);
    TextList gone = list_gone(m, &memo);
    FOR_EACH (key, gone) {
        delete_rows(&editor, recall(&memo, m->job->arena, *key));
        memo_remove(&memo, text_of(*key));
        TRY(report(m, *key, "UNREGISTERED", "File unregistered successfully."));
    }
    FOR_EACH (file, m->files) TRY(sync_file(m, &memo, &editor, file));
    return true;
}

bool mirror_follow(Job *job, int64_t id, const TextList *paths, PrepareMirror *prepare) {
    for (bool writing = false;; writing = true) {
        TRY(writing ? job_write(job) : job_read(job));
        const Object *table = follow_as_owner(job, id);
        if (!table) return true;
        Mirror mirror = {.job = job, .table = table_load(&job->catalog, table)};
        TRY(prepare(&mirror, "", paths));
        if (writing) return mirror_sync(&mirror);
        if (mirror_is_current(&mirror)) return true;
    }
}

bool mirror_refresh(Job *job, const Object *table, const char *prefix, PrepareMirror *prepare, Rows *rows) {
    Job inner;
    job_start_within(&inner, job, table);
    Mirror mirror = {.job = &inner, .table = table_load(&inner.catalog, table), .report = rows};
    bool ok = prepare(&mirror, prefix ? prefix : "", NULL) && mirror_sync(&mirror);
    job_finish_within(&inner);
    return ok;
}
