// Keeps a table equal to a set of files, by each file's range of row ids.
#include "ingest/source/mirror.h"

#include "base/bits.h"
#include "ingest/stage/stage.h"
#include "session/locking.h"
#include "session/system_job.h"
#include "store/editor.h"
#include "store/memo.h"
#include "store/table_scan.h"

#include <inttypes.h>

typedef struct {
    int64_t first, last;
    const char *stamp; // NULL if the file is not known
} Known;

static Memo open_memo(const Job *job, int64_t table) {
    return memo_open(job->catalog.db, table, MEMO_MIRRORED);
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
    Memo memo = open_memo(&m->job, m->table->id);
    TextList keys = memo_keys(&memo, m->job.arena);
    FOR_EACH (key, keys)
        if (!strncmp(*key, prefix, strlen(prefix))) PUSH(m->job.arena, m->keys, *key);
}

bool mirror_list(Mirror *m, Place *place, const char *pattern) {
    Arena *arena = m->job.arena;
    StagedFiles files;
    if (m->prefix && *m->prefix)
        TRY(place->prefix = path_clean(arena, arena_printf(arena, "%s/%s", place->prefix, m->prefix), m->job.error));
    TRY(place_list(&m->job, place, m->paths, pattern, &files));
    if (m->paths)
        m->keys = *m->paths;
    else
        mirror_add_known(m, place->prefix);
    FOR_EACH (file, files) {
        const char *stamp = file->busy ? NULL : arena_printf(arena, "%s%s", place->key, file->stamp);
        PUSH(arena, m->files, (MirroredFile){file->path, stamp, file});
    }
    return true;
}

static void finish_owner(void *job) {
    job_finish_within(job);
}

static Mirror *prepare(Job *job, const MirrorSource *source, const Object *table, const char *prefix) {
    Mirror *m = NEW(job->arena, Mirror);
    *m = (Mirror){source, job, .table = table_load(&job->catalog, table), .prefix = prefix};
    job_start_within(&m->job, job, table);
    job_defer(job, finish_owner, &m->job);
    return source->prepare(m) ? m : NULL;
}

bool mirror_check(Job *job, const MirrorSource *source, const Object *table) {
    return prepare(job, source, table, NULL);
}

static TextList list_gone(const Mirror *m, Memo *memo) {
    Arena *arena = m->caller->arena;
    SCOPED_MAP(present);
    TextList gone = {0};
    FOR_EACH (file, m->files) map_add(&present, text_of(file->key));
    FOR_EACH (key, m->keys)
        if (map_add(&present, text_of(*key)) && recall(memo, arena, *key).stamp) PUSH(arena, gone, *key);
    return gone;
}

// The ids of the file's rows that the table still has.
static IdList rows_of(const Catalog *catalog, const Table *table, Known known) {
    IdList ids = {0};
    Mark latest = mark_at(catalog, table->id, LATEST);
    ScanRequest request = {table,
                           {&(int){table->columns.count + SCAN_ROW_ID}, 1},
                           {.to = latest, .latest = latest},
                           .after = MAX(known.first - 1, 0)};
    request.range.to.last_row = MIN(known.last, latest.last_row);
    SCOPED_SCAN(scan, catalog, request);
    for (Value id; table_scan_next_row(scan, &id);) PUSH(catalog->arena, ids, (int64_t)id.n);
    return ids;
}

// Those that the file leaves out, among them.
static IdList left_out(const Catalog *catalog, const MirroredFile *file, Known known, IdList rows) {
    IdList ids = {0};
    CLEANUP(bits_free) Bits deleted = bits_new(known.last - known.first + 1);
    FOR_EACH (place, file->deleted)
        if (*place >= 0 && *place <= known.last - known.first) bits_add(deleted, *place);
    FOR_EACH (rid, rows)
        if (bits_have(deleted, *rid - known.first)) PUSH(catalog->arena, ids, *rid);
    return ids;
}

// Whether the table has every row that the file does not leave out. It may not after the source's rollback.
static bool has_wanted_rows(const Mirror *m, const MirroredFile *file, Known known) {
    const Catalog *catalog = &m->job.catalog;
    if (!m->source->strict || !mark_at(catalog, m->table->id, LATEST).last_undo) return true;
    int64_t size = known.last - known.first + 1;
    IdList rows = rows_of(catalog, m->table, known);
    int64_t wanted = size;
    FOR_EACH (place, file->deleted) wanted -= *place >= 0 && *place < size;
    return rows.count - left_out(catalog, file, known, rows).count == wanted;
}

static bool read_file(Mirror *m, MirroredFile *file) {
    Job *job = &m->job;
    RowsMark start = rows_mark(m->rows);
    file->was_read = true;
    if (m->source->read(m, file, m->rows)) {
        file->row_count = m->rows->count - start.count;
        return true;
    }
    TRY(!m->source->strict && !ONE_OF(job->error->code, ECANCELED, ETIMEDOUT, ENOSPC) && job_check(job));
    file->failure = arena_text(job->arena, job->error->message);
    return rows_truncate(m->rows, start, job->error);
}

static bool read_files(Mirror *m) {
    Job *job = &m->job;
    TRY(m->source->list(m));
    m->rows = job_keep_rows(job, job_rows(job, table_fields(job->arena, m->table)));
    Memo memo = open_memo(job, m->table->id);
    FOR_EACH (file, m->files) {
        Known known = recall(&memo, job->arena, file->key);
        bool is_current = same(file->stamp, known.stamp) && has_wanted_rows(m, file, known);
        if (file->stamp && !is_current) TRY(read_file(m, file));
    }
    return true;
}

static bool has_changes(const Mirror *m) {
    Memo memo = open_memo(&m->job, m->table->id);
    FOR_EACH (file, m->files)
        if (file->was_read) return true;
    return m->source->adopt || list_gone(m, &memo).count;
}

typedef struct {
    const Mirror *mirror;
    Memo memo;
    Editor editor;
    RowCursor cursor; // over the mirror's rows
    Value *row;
} Writer;

static bool report(const Mirror *m, const char *key, const char *status, const char *description) {
    return !m->report ||
           rows_add(m->report, (Value[]){value_string(key), value_string(status), value_string(description)},
                    m->caller->error);
}

// Gives what was known of it.
static Known forget_file(Writer *w, const char *key) {
    Editor *editor = &w->editor;
    Known known = recall(&w->memo, w->mirror->caller->arena, key);
    SCOPED_ARENA(arena);
    IdList rows = rows_of(&(Catalog){editor->catalog->db, &arena}, editor->table, known);
    FOR_EACH (rid, rows) editor_delete(editor, *rid);
    memo_remove(&w->memo, text_of(key));
    return known;
}

static bool replace_file(Writer *w, const MirroredFile *file) {
    Job *job = w->mirror->caller;
    bool was_known = forget_file(w, file->key).stamp;
    if (file->failure) {
        journal_add(&job->firn->journal, job->now, "table %s leaves out a file: %s", w->editor.table->object->name,
                    file->failure);
        return report(w->mirror, file->key, "REGISTER_FAILED", file->failure);
    }
    int64_t first = editor_next_rid(&w->editor); // which holds, since only the holder of its lock appends to a mirror
    memo_put(&w->memo, text_of(file->key),
             text_of(arena_printf(job->arena, "%" PRId64 " %" PRId64 " %s", first, first + file->row_count - 1,
                                  file->stamp)));
    for (int64_t i = 0; i < file->row_count; i++) {
        TRY(row_cursor_next(&w->cursor, w->row, job->error) == STEP_ROW && (i % 4096 || job_check(job)));
        editor_insert(&w->editor, w->row);
    }
    return report(w->mirror, file->key, was_known ? "REGISTERED_UPDATE" : "REGISTERED_NEW",
                  "File registered successfully.");
}

static void delete_left_out(Writer *w, const MirroredFile *file) {
    Editor *editor = &w->editor;
    Known known = recall(&w->memo, w->mirror->caller->arena, file->key);
    editor_flush(editor);
    IdList rows = left_out(editor->catalog, file, known, rows_of(editor->catalog, editor->table, known));
    FOR_EACH (rid, rows) editor_delete(editor, *rid);
}

static bool write_files(Writer *w) {
    const Mirror *m = w->mirror;
    TextList gone = list_gone(m, &w->memo);
    FOR_EACH (key, gone) {
        forget_file(w, *key);
        TRY(report(m, *key, "UNREGISTERED", "File unregistered successfully."));
    }
    FOR_EACH (file, m->files) {
        TRY(!file->was_read || replace_file(w, file));
        if (file->deleted.count) delete_left_out(w, file);
    }
    return true;
}

static bool write_table(const Mirror *m, const Object *object) {
    Job *job = m->caller;
    if (m->source->adopt) m->source->adopt(m, object);
    Table *table = table_load(&job->catalog, object);
    assert(table->columns.count == m->rows->fields.count); // only adopt() changes the columns of a mirror
    Writer w = {m, open_memo(job, table->id), .cursor.rows = m->rows,
                .row = NEW_ARRAY(job->arena, Value, table->columns.count)};
    editor_open(&w.editor, &job->catalog, table, job->now, job->waiter);
    bool ok = write_files(&w);
    editor_close(&w.editor);
    row_cursor_close(&w.cursor);
    return ok;
}

// The table's lock keeps another refresh from coming between the reading and the writing.
bool mirror_refresh(Job *job, const MirrorSource *source, int64_t id, const char *prefix, const TextList *paths,
                    Rows *report) {
    TRY(job_claim(job) && job_lock_latest(job, id, TO_CHANGE) && job_read(job));
    const Object *table = object_get(&job->catalog, id);
    if (!object_is_alive(&job->catalog, table)) return true;
    Mirror *m = prepare(job, source, table, prefix);
    TRY(m);
    m->paths = paths;
    m->report = report;
    TRY(read_files(m));
    if (!has_changes(m)) return true;
    return job_write_rows(job) && write_table(m, table);
}
