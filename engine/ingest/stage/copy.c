// COPY INTO a table. The files are read with no lock held. Their rows then commit together with the record of what
// was loaded, which is all it takes for a file to be loaded once.
#include "ingest/stage/copy.h"

#include "ingest/load/evolution.h"
#include "ingest/stage/delivery.h"
#include "session/access.h"
#include "session/locking.h"
#include "session/query_id.h"
#include "store/editor.h"

#include <inttypes.h>

enum { PIPE_ERRORS_KEPT = 1000 }; // of each file, since nobody is there to stop a pipe that loads only bad ones

static bool note_error(Copy *c, FileLoad *load, FileReader *reader, const char *column) {
    Job *job = c->job;
    if (job->error->code == ECANCELED || job->error->code == ETIMEDOUT) return false;
    if (c->wanted_rows || (c->on_error == ON_ERROR_ABORT && !c->validation)) return reader_fail(reader, c->place.label);
    if (!load->errors++) {
        load->message = arena_text(job->arena, job->error->message);
        load->column = column;
        load->line = reader->scanner.line;
    }
    if (c->request->pipe && load->errors > PIPE_ERRORS_KEPT) return true;
    SCOPED_ARENA(arena);
    Value row[] = {value_string(arena_text(&arena, job->error->message)),
                   value_string(arena_printf(&arena, "%s%s", c->place.label, load->file.path)),
                   value_time(reader->scanner.line),
                   NULL_VALUE,
                   value_int(reader->scanner.offset),
                   value_string(column ? "conversion" : "parsing"),
                   value_time(job->error->sql_code),
                   NULL_VALUE,
                   value_string(column),
                   value_time(reader->number),
                   value_time(reader->scanner.line),
                   value_text(reader_record_text(reader))};
    return rows_add(c->errors, row, job->error);
}

static bool read_records(Copy *c, FileLoad *load, FileReader *reader, bool *broken) {
    Job *job = c->job;
    for (Reading reading;
         !*broken && (!c->wanted_rows || c->rows->count < c->wanted_rows) && (reading = reader_next(reader));) {
        TRY(reading != READ_FAILED);
        *broken = reading == READ_BROKEN;
        load->parsed += !*broken;
        if (reading == READ_RECORD && mapping_apply(c->mapping, reader))
            TRY((c->validation && !c->wanted_rows) || rows_add(c->rows, c->mapping->filler.row, job->error));
        else
            TRY(note_error(c, load, reader, reading == READ_RECORD ? c->mapping->filler.failed : NULL));
        if (job->activity) atomic_store_explicit(&job->activity->rows, c->rows->count, memory_order_relaxed);
    }
    return true;
}

static const char *identity_of(Arena *arena, const StagedFile *file, const char *digest) {
    return arena_printf(arena, "%" PRId64 " %s %s", file->identity, file->stamp, digest);
}

static bool was_renamed(const Copy *c, const Candidate *candidate) {
    Job *job = c->job;
    const StagedFile *file = &candidate->load.file;
    const char *first = copy_recall(c, MEMO_FIRST_NAMES, identity_of(job->arena, file, candidate->digest));
    StagedFile there;
    return first && file->identity &&
           !(storage_stat(&c->place.storage, job->arena, first, &there, &(Error){0}) &&
             there.identity == file->identity);
}

static bool has_contents_of(const Candidate *candidate, LoadRecord record) {
    return record_has_rows(record) && same(record.digest, candidate->digest);
}

// A file that has only been touched keeps no status.
static bool read_file(Copy *c, Candidate *candidate) {
    FileLoad *load = &candidate->load;
    SCOPED_READER(reader);
    reader_open(&reader, c->job, &c->format, &c->place, &load->file);
    candidate->digest = arena_text(c->job->arena, reader_digest(&reader));
    if (!candidate->digest && c->request->pipe && c->job->error->code == ENOENT) return true;
    if (has_contents_of(candidate, candidate->known) && !option_on(c->options, "FORCE", false) &&
        !word_in("RETURN_ALL_ERRORS", c->validation))
        return true;
    if (c->request->pipe && candidate->digest) {
        candidate->loaded_otherwise = has_contents_of(candidate, candidate->copied) ||
                                      (candidate->known.state == NEVER_LOADED && was_renamed(c, candidate));
        if (candidate->loaded_otherwise) return true;
    }
    RowsMark start = rows_mark(c->rows);
    bool broken = candidate->refusal;
    if (broken) {
        error_set(c->job->error, EINVAL, NOWHERE, "%s", candidate->refusal);
        TRY(note_error(c, load, &reader, NULL));
    }
    TRY(read_records(c, load, &reader, &broken));
    load->limit = c->on_error == ON_ERROR_CONTINUE ? load->parsed
                  : c->percent                     ? MAX((load->parsed * c->error_limit + 99) / 100, 1)
                                                   : c->error_limit;
    bool failed = broken || (load->errors && (load->errors >= load->limit || load->errors == load->parsed));
    if (failed) TRY(rows_truncate(c->rows, start, c->job->error));
    load->loaded = c->rows->count - start.count;
    load->status = failed ? RUN_FAILED : load->errors ? RUN_PARTIALLY_LOADED : RUN_SUCCEEDED;
    return true;
}

static bool has_identity(const Table *table) {
    FOR_EACH (column, table->columns)
        if (column->step) return true;
    return false;
}

static bool read_files(Copy *c, Job *job, const PipeCopy *request) {
    *c = (Copy){.job = job, .request = request};
    TRY(copy_plan(c));
    if (!c->validation) {
        // Another transaction may have loaded the same files, and not committed yet.
        int held = job->session->transaction.lock_count;
        int64_t loader = request->pipe ? request->pipe->id : c->table->id;
        TRY(job_lock(job, load_history_of(loader), TO_CHANGE) &&
            job_lock_all(job, (IdList){(int64_t[]){loader, c->table->id}, 2}, TO_SHARE));
        if (!job->catalog.write && held != job->session->transaction.lock_count && job_is_behind(job, TO_CHANGE))
            return job_catch_up(job) && read_files(c, job, request);
    }
    TRY(c->validation || copy_plan_evolution(c));
    c->rows = job_keep_rows(job, job_rows(job, table_fields(job->arena, c->table)));
    c->errors = job_keep_rows(job, job_rows(job, fields_parse(job->arena, ERROR_COLUMNS)));
    const char *limit = option_text(c->options, "SIZE_LIMIT");
    int64_t room = limit ? strtoll(limit, NULL, 10) : INT64_MAX;
    for (int i = 0; i < c->files.count; i++) {
        TRY(read_file(c, &c->files.items[i]) && job_check(job));
        if (c->files.items[i].load.status && (room -= c->files.items[i].load.file.size) < 0) c->files.count = i + 1;
    }
    return true;
}

static bool insert_rows(Copy *c) {
    Job *job = c->job;
    Editor editor;
    Table *table = table_load(&job->catalog, c->table->object);
    if (c->evolves) copy_evolve(c, table);
    editor_open(&editor, &job->catalog, table, job->now, job->waiter);
    bool identities = has_identity(c->table), ok = true;
    if (!identities) ok = editor_insert_all(&editor, c->rows, job->error);
    SCOPED_CURSOR(cursor, c->rows);
    Value *row = c->mapping->filler.row;
    Step step = STEP_END;
    while (identities && ok && (step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW) {
        for (int i = 0; i < c->table->columns.count && ok; i++)
            if (c->table->columns.items[i].step && row[i].null)
                ok = editor_next_identity(&editor, i, &row[i], job->error);
        if (ok) editor_insert(&editor, row);
    }
    editor_close(&editor);

    return ok && step;
}

static LoadState state_after(const Candidate *candidate) {
    RunState status = candidate->load.status;
    if (candidate->loaded_otherwise || status == RUN_SUCCEEDED) return WAS_LOADED;
    if (status == RUN_NONE) return candidate->known.state;
    return status == RUN_FAILED ? FAILED_TO_LOAD : WAS_PARTLY_LOADED;
}

static void record_files(Copy *c) {
    Job *job = c->job;
    const Object *pipe = c->request->pipe;
    Memo memo = copy_memo(c, MEMO_LOADED);
    Memo first_names = copy_memo(c, MEMO_FIRST_NAMES);
    FOR_EACH (candidate, c->files) {
        const FileLoad *load = &candidate->load;
        if (!load->status && !candidate->digest) continue;
        LoadState state = state_after(candidate);
        memo_put(&memo, text_of(candidate->key),
                 text_of(arena_printf(job->arena, "%c %s %s", (char)state, candidate->digest ? candidate->digest : "-",
                                      load->file.stamp)));
        if (!load->status) continue;
        if (pipe && state != FAILED_TO_LOAD)
            memo_put(&first_names, text_of(identity_of(job->arena, &load->file, candidate->digest)),
                     text_of(load->file.path));
        loads_add(job, c->table->id, pipe ? pipe->id : 0, &c->place, load);
        if (state != FAILED_TO_LOAD && option_on(c->options, "PURGE", false) && !c->job->session->dry_run)
            delivery_add_removal(job, &c->place.storage, &load->file);
        if (pipe && load->errors)
            journal_add(&job->firn->journal, job->now, "pipe %s, file '%s': %s", pipe->name, load->file.path,
                        load->message);
    }
}

static bool load(Copy *c, Job *job, const PipeCopy *request) {
    TRY(job_read(job) && read_files(c, job, request));
    if (c->validation || !c->files.count) return true;
    TRY(c->evolves ? evolution_begin(job, c->table->id) : job_write_rows(job));
    if (request->pipe && !object_is_alive(&job->catalog, object_get(&job->catalog, request->pipe->id))) return true;
    if (c->evolves && !table_may_evolve(job, c->table->object))
        return JOB_FAIL(job, NOWHERE, "the table's columns may no longer change");
    TRY(insert_rows(c));
    job->firn->journal.counters[COUNT_ROWS_LOADED] += c->rows->count;
    record_files(c);
    return (request->pipe && !c->errors->count) || copy_keep_errors(c);
}

bool copy_for_pipe(Job *job, const PipeCopy *request) {
    return load(NEW(job->arena, Copy), job, request);
}

bool run_copy(Execution *execution) {
    Job *job = execution->job;
    Copy c;
    PipeCopy request = {.statement = &execution->statement->copy};
    TRY(load(&c, job, &request));
    if (!c.validation) job->session->last_copy = c.files.count ? copy_key(job->nonce, query_id_salt(job->session)) : -1;
    if (c.validation) {
        execution->result = rows_hold(c.wanted_rows ? c.rows : c.errors);
        return true;
    }
    Rows *rows = execution->result =
        job_rows(job, fields_parse(job->arena,
                                   "file status rows_parsed:i rows_loaded:i error_limit:i errors_seen:i "
                                   "first_error first_error_line:i first_error_character:i first_error_column_name"));
    bool any = false;
    execution->affected = c.rows->count;
    FOR_EACH (candidate, c.files) {
        const FileLoad *l = &candidate->load;
        any |= l->status != RUN_NONE;
        if (!l->status || (!l->errors && option_on(c.options, "RETURN_FAILED_ONLY", false))) continue;
        TRY(rows_add(rows,
                     (Value[]){value_string(arena_printf(job->arena, "%s%s", c.place.label, l->file.path)),
                               value_string(LOAD_STATES[l->status]), value_int(l->parsed), value_int(l->loaded),
                               value_int(l->limit), value_int(l->errors), value_string(l->message), value_time(l->line),
                               NULL_VALUE, value_string(l->column)},
                     job->error));
    }
    return any || give_status(execution, "Copy executed with 0 files processed.");
}
