// Pipes. The files that are there when one is made are noted as passed over, so that whatever else it finds, after a
// pause or a remount too, is known to have arrived since.
#include "base/value/json.h"
#include "base/value/moment.h"
#include "ingest/source/follow.h"
#include "ingest/stage/stage.h"
#include "session/option.h"
#include "session/resolve.h"
#include "session/system_job.h"
#include "sql/dml/dml.h"
#include "store/memo.h"

#include <inttypes.h>

static bool ingests(Job *job, const Object *pipe) {
    return STATE_GET(PipeState, &job->catalog, pipe->id, AUTO_INGEST);
}

static bool is_paused(Job *job, const Object *pipe) {
    return STATE_GET(PipeState, &job->catalog, pipe->id, PIPE_EXECUTION_PAUSED);
}

static bool is_stopped_clone(Job *job, const Object *pipe) {
    return STATE_HAS(PipeState, &job->catalog, pipe->id, stopped_clone);
}

static bool read_request(Job *job, const Object *pipe, PipeCopy *out) {
    const char *body = STATE_GET(PipeState, &job->catalog, pipe->id, body);
    const Statement *s = parse_only_statement(job->arena, source_of(body ? body : ""), NULL, job->error);
    *out = (PipeCopy){.pipe = pipe, .statement = s ? &s->copy : NULL};
    return s && ((s->kind == STATEMENT_COPY && (!s->copy.location.text || s->copy.location.text[0] == '@')) ||
                 JOB_FAIL(job, NOWHERE, "a pipe takes COPY INTO a table FROM a stage"));
}

static bool blame(Job *job, const Object *pipe) {
    error_nest(job->error, "pipe", pipe->name);
    job->error->at = NOWHERE;
    return false;
}

static bool note_present_files(Job *job, const Object *pipe) {
    PipeCopy request;
    Place place;
    StagedFiles files;
    TRY(read_request(job, pipe, &request) && copy_check(job, &request, &place, &files, NULL));
    Memo memo = memo_open(job->catalog.db, pipe->id, MEMO_PASSED_OVER);
    FOR_EACH (file, files)
        memo_put(&memo, text_of(arena_printf(job->arena, "%s%s", place.key, file->path)), text_of(file->stamp));
    return true;
}

static bool pass_over(Job *job, const Object *pipe) {
    Job inner;
    job_start_within(&inner, job, pipe);
    bool ok = note_present_files(&inner, pipe);
    job_finish_within(&inner);
    return ok || blame(job, pipe);
}

void pipe_dependencies(Job *job, const Object *pipe) {
    Job inner;
    PipeCopy request;
    job_start_within(&inner, job, pipe);
    if (read_request(&inner, pipe, &request) && dml_target(&inner, request.statement->name, "INSERT") &&
        request.statement->location.text)
        place_find(&inner, request.statement->location, false, &(Place){0});
    job_finish_within(&inner);
}

bool pipe_define(Job *job, const CreateStatement *s, const Object *pipe) {
    STATE_SET(PipeState, &job->catalog, pipe->id, body, s->body);
    STATE_SET(PipeState, &job->catalog, pipe->id, trims_prefix, "1");
    return pass_over(job, pipe);
}

bool pipe_reads_external_stage(Job *job, const Object *pipe) {
    Job inner;
    Error error;
    PipeCopy request;
    Place place = {0};
    job_start_within(&inner, job, pipe);
    inner.error = &error;
    // The stage is known even if this fails, as it does for a URL that the mount does not map.
    if (read_request(&inner, pipe, &request) && request.statement->location.text)
        place_find(&inner, request.statement->location, false, &place);
    bool external = place.holder && STATE_HAS(StageState, &job->catalog, place.holder->id, URL);
    job_finish_within(&inner);
    return external;
}

// The cloned table has the rows of the files that were loaded, so the copy must know of them.
void pipe_cloned(Job *job, const Object *original, const Object *copy) {
    memo_copy(job->catalog.db, original->id, copy->id, MEMO_LOADED);
    memo_copy(job->catalog.db, original->id, copy->id, MEMO_FIRST_NAMES);
    STATE_SET(PipeState, &job->catalog, copy->id, PIPE_EXECUTION_PAUSED, true);
    if (ingests(job, copy)) STATE_SET(PipeState, &job->catalog, copy->id, stopped_clone, "1");
}

bool pipe_start_clone(Job *job, const Object *pipe) {
    if (!is_stopped_clone(job, pipe) || is_paused(job, pipe)) return true;
    STATE_CLEAR(PipeState, &job->catalog, pipe->id, stopped_clone);
    return pass_over(job, pipe);
}

bool pipe_watches(Job *job, const Object *pipe, Place *out) {
    PipeCopy request;
    TRY(ingests(job, pipe) && !is_paused(job, pipe) && read_request(job, pipe, &request));
    if (request.statement->location.text) return place_find(job, request.statement->location, false, out);
    const Object *table = resolve(job, KIND_TABLE, request.statement->name);
    return table && place_of(job, table, false, out);
}

bool pipe_follow(Job *job, int64_t id, const TextList *paths) {
    PipeCopy request;
    TRY(job_read(job));
    const Object *pipe = follow_as_owner(job, id);
    if (!pipe || is_paused(job, pipe)) return true;
    TRY(read_request(job, pipe, &request));
    request.paths = paths;
    request.arrived = paths != NULL;
    return copy_for_pipe(job, &request) || blame(job, pipe);
}

bool pipe_pause(Job *job, const Object *pipe, bool paused) {
    TRY(access_require(job, pipe, "OPERATE", NOWHERE));
    if (paused)
        STATE_SET(PipeState, &job->catalog, pipe->id, PIPE_EXECUTION_PAUSED, true);
    else
        STATE_CLEAR(PipeState, &job->catalog, pipe->id, PIPE_EXECUTION_PAUSED);
    object_touch(&job->catalog, pipe->id);
    return pipe_start_clone(job, pipe);
}

static bool load_unloaded(Job *job, const Object *pipe, const char *prefix, int64_t after, Rows *report) {
    PipeCopy request;
    Place place;
    StagedFiles files;
    TextList paths = {0};
    TRY(read_request(job, pipe, &request));
    request.arrived = true;
    request.refreshing = true;
    TRY(copy_check(job, &request, &place, &files, NULL));
    const char *start = path_clean(
        job->arena, arena_printf(job->arena, "%s%s%s", place.prefix, prefix ? "/" : "", prefix ? prefix : ""),
        job->error);
    TRY(start);
    FOR_EACH (file, files) {
        if (strncmp(file->path, start, strlen(start)) != 0 || file->modified < after) continue;
        PUSH(job->arena, paths, file->path);
        TRY(rows_add(report, (Value[]){value_string(file->path), value_string("SENT")}, job->error));
    }
    request.paths = &paths;
    return copy_for_pipe(job, &request);
}

bool pipe_refresh(Job *job, const Object *pipe, Options options, Rows **report) {
    Value after = value_string(option_text(options, "MODIFIED_AFTER"));
    Job inner;
    FOR_EACH (option, options)
        if (!word_in("PREFIX MODIFIED_AFTER", option->name))
            return JOB_FAIL(job, option->at, "REFRESH takes only PREFIX and MODIFIED_AFTER");
    TRY(access_require(job, pipe, "OPERATE", NOWHERE) &&
        (after.null || value_cast(&(Conversion){job->arena, job->zone, job->error}, type_of(TYPE_VARCHAR),
                                  type_of(TYPE_TIMESTAMP_LTZ), &after)));
    if (is_paused(job, pipe))
        return JOB_FAIL(job, NOWHERE, "pipe %s is paused: resume it before a REFRESH", pipe->name);
    *report = job_rows(job, fields_parse(job->arena, "File Status"));
    // Unless the job's transaction goes on, the load is one of its own, which takes the write lock only at its end.
    bool apart = !job->catalog.write && !transaction_may_last(&job->session->transaction);
    TRY(apart || job_write(job));
    job_start_within(&inner, job, pipe);
    if (apart) inner.catalog.db = NULL;
    bool ok = job_read(&inner) &&
              load_unloaded(&inner, pipe, option_text(options, "PREFIX"), time_or(&after, INT64_MIN), *report);
    if (apart) ok = job_settle(&inner, ok);
    job_finish_within(&inner);
    return ok || blame(job, pipe);
}

// `copy` is NULL if the pipe's statement cannot be read.
static const char *state_of_broken(Job *job, const CopyStatement *copy) {
    Place place;
    if (copy && !resolve(job, KIND_TABLE, copy->name)) return "STOPPED_MISSING_TABLE";
    if (copy && copy->location.text && !place_find(job, copy->location, false, &place) && job->error->code == ENOENT)
        return "STOPPED_STAGE_DROPPED";
    return "STALLED_COMPILATION_ERROR";
}

PipeStatus pipe_status(Job *job, const Object *pipe) {
    PipeStatus status = {0};
    TextList failed = {0};
    Job inner;
    Error error;
    PipeCopy request;
    Place place;
    StagedFiles files = {0};
    job_start_within(&inner, job, pipe);
    inner.error = &error;
    bool parsed = read_request(&inner, pipe, &request),
         ok = parsed && copy_check(&inner, &request, &place, &files, &failed);
    status.problem = ok ? NULL : arena_text(job->arena, error.message);
    status.paused = is_paused(job, pipe);
    status.pending = ingests(job, pipe) && !is_stopped_clone(job, pipe) ? files.count : 0;
    FOR_EACH (path, failed) PUSH(job->arena, status.failed, arena_text(job->arena, *path));
    if (status.paused)
        status.state = is_stopped_clone(job, pipe) ? "STOPPED_CLONED" : "PAUSED";
    else
        status.state = ok ? "RUNNING" : state_of_broken(&inner, parsed ? request.statement : NULL);
    job_finish_within(&inner);
    return status;
}

static bool run_pipe_status(Call *c) {
    Job *job = c->job;
    const Object *pipe = resolve_text(job, KIND_PIPE, c->args[0].text);
    SCOPED_BUFFER(out);
    TRY(pipe && access_require(job, pipe, ANY_PRIVILEGE, NOWHERE));
    PipeStatus status = pipe_status(job, pipe);
    buffer_printf(&out, "{\"executionState\":\"%s\",\"pendingFileCount\":%" PRId64, status.state, status.pending);
    SCOPED_RECORDS(loads, runs_search(&job->catalog, (RunSearch){LOAD_RUN, .parent = pipe->id}));
    RunRecord last = {0};
    while (!last.load.loaded && runs_next(&loads, &last)) continue;
    if (last.load.loaded) {
        buffer_printf(
            &out, ",\"lastIngestedTimestamp\":\"%s\",\"lastIngestedFilePath\":", time_text(c->arena, last.completed));
        json_print_string(&out, text_of(last.load.path));
    }
    if (status.problem) {
        buffer_text(&out, ",\"error\":");
        json_print_string(&out, text_of(status.problem));
    }
    buffer_char(&out, '}');
    return give_buffer(c, &out);
}

static const Function FUNCTIONS[] = {{"SYSTEM$PIPE_STATUS", "s>s", run_pipe_status, VOLATILE}};

IMPURE_FAMILY(PIPE_FUNCTIONS, "Pipes, events and Iceberg", FUNCTIONS);
