// Runs a staged file of SQL, which may be a Jinja template.
#include "ingest/stage/script.h"

#include "base/format/decoder.h"
#include "ingest/stage/arrow.h"
#include "ingest/stage/place.h"
#include "pipeline/script/confinement.h"
#include "pipeline/script/embed.h"
#include "pipeline/script/interpreter.h"
#include "pipeline/script/script.h"
#include "pipeline/task/run.h"
#include "session/access.h"
#include "session/client/client.h"
#include "sql/bind/binder.h"

#include <unistd.h>

EMBED(RUNTIME_TEMPLATE, "template.py");

enum { LARGEST_SCRIPT = 10 << 20, MOST_TEMPLATES = 256 };

// A path is relative to the file `parent`, and one that starts with a slash to its stage.
static const char *locate(Job *job, const char *parent, const char *path) {
    if (*path == '@') return path;
    if (!parent) return JOB_NULL(job, NOWHERE, "the relative path '%s' can only be used in a staged file", path);
    Texts parts = text_split(job->arena, text_of(parent), text_of("/"), true),
          more = text_split(job->arena, text_of(path), text_of("/"), true);
    parts.count = *path == '/' ? 1 : parts.count - 1;
    FOR_EACH (part, more) {
        if (text_is(*part, "..") && parts.count-- == 1)
            return JOB_NULL(job, NOWHERE, "'%s' leads out of its stage", path);
        if (!text_is(*part, "..") && !text_is(*part, ".")) PUSH(job->arena, parts, *part);
    }
    SCOPED_BUFFER(joined);
    FOR_EACH (part, parts) buffer_printf(&joined, "%s%.*s", joined.size ? "/" : "", (int)part->size, part->data);
    return text_copy(job->arena, text_in(&joined)).data;
}

static bool read_staged(Job *job, const char *location, Text *out) {
    Place place;
    TRY(job_read(job) && place_find(job, (Location){location}, false, &place));
    SCOPED_FILE(descriptor, storage_open(&place.storage, place.prefix, job->error));
    SCOPED_BUFFER(text);
    CLEANUP(decoder_free) Decoder decoder = {0};
    char bytes[1 << 14];
    TRY(descriptor >= 0);
    for (ssize_t size = 1; size;) {
        if ((size = read(descriptor, bytes, sizeof bytes)) < 0) return FAIL_ERRNO(job->error, "read it");
        TRY(decoder_add(&decoder, (Text){bytes, (size_t)size}, !size, &text, job->error));
        if (text.size > LARGEST_SCRIPT)
            return FAIL(job->error, EFBIG, "it is larger than the limit of %d MiB", LARGEST_SCRIPT >> 20);
    }
    *out = text_copy(job->arena, text_in(&text));
    return utf8_valid_prefix(*out) == out->size ||
           JOB_FAIL(job, NOWHERE, "it is not UTF-8 text; if PUT compressed it, add AUTO_COMPRESS = FALSE");
}

static bool bind_variables(Job *job, const ExecuteFileStatement *s, Buffer *json) {
    Binder binder;
    binder_start(&binder, job);
    for (int i = 0; i < s->names.count; i++) {
        Type type = type_of(TYPE_NULL);
        Value value;
        SCOPED_BUFFER(one);
        TRY(bind_value(&binder, s->values.items[i], &type, &value));
        if (!value.null && !ONE_OF(type.kind, TYPE_VARCHAR, TYPE_NUMBER, TYPE_FLOAT, TYPE_BOOLEAN))
            return JOB_FAIL(job, s->values.items[i]->at,
                            "a template's variable is a string, a number, a boolean or NULL");
        buffer_printf(json, "%s%s:", i ? "," : "", arrow_string(job->arena, s->names.items[i]));
        if (!value.null) json_add_value(&one, type, &value, NULL);
        json_print(json, value.null ? text_of("null") : text_in(&one));
    }
    return true;
}

// Whoever can read a stage can run a template, so Jinja's own sandbox is trusted only where there is nothing better,
// and only for those who may run any program.
static bool start_renderer(Job *job, Child *child) {
    Launch launch = {.directory = "/", .memory = compute_memory(job)};
    bool confined = confinement_is_possible() || !access_reaches_host(job);
    return interpreter_python(job, arrow_python(job->arena), RUNTIME_TEMPLATE, confined, &launch) &&
           child_start(job, &launch, child);
}

static bool take_string(Job *job, Text reply, const char *key, Text *out) {
    Text json = json_get(reply, key);
    if (!json_is(json, JSON_STRING)) return false;
    *out = text_copy(job->arena, json_string(job->arena, json));
    return true;
}

// The renderer cannot read a stage. It names each file that it lacks, and is asked again with that one too.
// STEP_END if it went away.
static Step converse(Job *job, Child *child, const char *variables, const char *location, Text *text) {
    SCOPED_BUFFER(files);
    const char *name = location;
    for (int count = 0; count < MOST_TEMPLATES; count++) {
        SCOPED_ARENA(arena);
        Text reply, part;
        buffer_printf(&files, "%s%s:", count ? "," : "", arrow_string(&arena, name));
        json_print_string(&files, *text);
        child_send(job, child,
                   text_of(arena_printf(&arena, "{\"name\":%s,\"variables\":{%s},\"files\":{%s}}\n",
                                        arrow_string(&arena, location), variables, buffer_string(&files))));
        Step step = child_receive_json(job, child, &arena, &reply);
        if (step != STEP_ROW) return step;
        if (take_string(job, reply, "text", text)) return STEP_ROW;
        if (take_string(job, reply, "error", &part)) return FAIL(job->error, EINVAL, "%s", part.data);
        if (take_string(job, reply, "missing", &part)) return FAIL(job->error, ENOENT, "%s", part.data);
        if (!take_string(job, reply, "wanted", &part) || part.data[0] != '@')
            return JOB_FAIL(job, NOWHERE, "it includes something that is not a staged file");
        name = part.data;
        if (!read_staged(job, name, text)) {
            error_prefix(job->error, "%s: ", name);
            return STEP_FAILED;
        }
    }
    return JOB_FAIL(job, NOWHERE, "it includes more than the limit of %d files", MOST_TEMPLATES);
}

static bool render(Job *job, const ExecuteFileStatement *s, const char *location, Text *text) {
    SCOPED_BUFFER(variables);
    CLEANUP(child_free) Child child = {.channel = -1, .output = -1};
    TRY(bind_variables(job, s, &variables) && start_renderer(job, &child));
    Step step = converse(job, &child, buffer_string(&variables), location, text);
    int status = child_finish(job, &child, step == STEP_END);
    return step == STEP_END ? child_fail(job, &child, status) : step == STEP_ROW;
}

static bool run_text(Execution *execution, const char *location, Text text) {
    Job *job = execution->job;
    Session *session = job->session;
    const char *outer = session->staged_script;
    SCOPED_REQUEST(request, job, ((Source){text, {1, 1}, false}));
    TRY(descend(job));
    session->staged_script = location;
    bool ok = true;
    while (request.source.text.size && (ok = request_execute_next(&request) == PARSE_DONE)) {
        if (!request.result) continue;
        rows_release(execution->result);
        execution->result = rows_hold(request.result);
    }
    session->staged_script = outer;
    session->call_depth--;
    return ok;
}

bool run_execute_file(Execution *execution) {
    Job *job = execution->job;
    const ExecuteFileStatement *s = &execution->statement->execute_file;
    const char *location = locate(job, job->session->staged_script, s->location.text);
    Text text;
    TRY(location);
    bool ok = read_staged(job, location, &text);
    Text start = ok ? text_trim(text) : text_of("");
    if (ok && (s->names.count || text_take(&start, "--!jinja") || text_take(&start, "#!jinja")))
        ok = render(job, s, location, &text);
    if (ok && s->dry_run)
        return give_row(execution, fields_parse(job->arena, "rendered_file_contents"), &(Value){.text = text});
    if (ok && run_text(execution, location, text)) return true;
    error_nest(job->error, "file", location);
    return false;
}
