// Finds the files that an interpreter needs, so that it can be confined to them.
//
// The program on the PATH may be a script that picks one of several interpreters, and those may lie anywhere. So the
// interpreter is asked: it first runs unconfined, with a script of ours and nothing of the user's.
#include "pipeline/script/interpreter.h"

#include "base/value/json.h"
#include "pipeline/script/confinement.h"
#include "pipeline/script/embed.h"

EMBED(LOCATE_PYTHON, "locate.py");
EMBED(LOCATE_JAVASCRIPT, "locate.js");

static const char *const SYSTEM_FILES[] = {
    "/lib",           "/lib64",          "/usr/lib",         "/usr/lib64",
    "/usr/local/lib", "/etc/localtime",  "/etc/ld.so.cache", "/usr/share/zoneinfo",
    "/dev/urandom",   "/etc/mime.types", // Python's mimetypes fails if it sees this file and may not read it
};

static void add_rule(Arena *arena, Launch *launch, char kind, const char *path) {
    if (path) PUSH(arena, launch->confinement, arena_printf(arena, "%c%s", kind, path));
}

static bool ask_for_paths(Job *job, Launch launch, const char *locate, Text *paths) {
    TextList argv = {0};
    FOR_EACH (argument, launch.argv) PUSH(job->arena, argv, *argument);
    PUSH(job->arena, argv, locate);
    launch.argv = argv;
    launch.memory = 0;
    launch.stdout_to_channel = true;
    CLEANUP(child_free) Child child;
    TRY(child_start(job, &launch, &child));
    Step step = child_receive_json(job, &child, job->arena, paths);
    int status = child_finish(job, &child, step == STEP_END);
    return step == STEP_END ? child_fail(job, &child, status) : step == STEP_ROW;
}

// The launch's arguments lack only the source to run.
static bool confine(Job *job, const char *locate, Launch *launch) {
    Arena *arena = job->arena;
    Text message;
    Texts paths = {0};
    if (!confinement_is_possible())
        return FAIL(job->error, EACCES, "it must run confined, and this kernel lacks Landlock or seccomp");
    TRY(ask_for_paths(job, *launch, locate, &message));
    json_collect_strings(arena, json_get(message, "paths"), &paths);
    if (!paths.count) return JOB_FAIL(job, NOWHERE, "%s does not say where its files are", launch->argv.items[0]);
    launch->argv.items[0] = text_copy(arena, paths.items[0]).data;
    FOR_EACH (path, paths) add_rule(arena, launch, RULE_READABLE, text_copy(arena, *path).data);
    for (int i = 0; i < COUNT_OF(SYSTEM_FILES); i++) add_rule(arena, launch, RULE_READABLE, SYSTEM_FILES[i]);
    add_rule(arena, launch, RULE_HIDDEN, job->firn->directory);
    add_rule(arena, launch, RULE_HIDDEN, job->firn->mountpoint);
    add_rule(arena, launch, RULE_HIDDEN, getenv("HOME"));
    return true;
}

bool interpreter_python(Job *job, const char *python, const char *source, bool confined, Launch *launch) {
    launch->package = "python3";
    PUSH(job->arena, launch->argv, python);
    if (confined) PUSH(job->arena, launch->argv, "-I"); // with no modules from PYTHONPATH or the home folder
    PUSH(job->arena, launch->argv, "-c");
    TRY(!confined || confine(job, LOCATE_PYTHON, launch));
    PUSH(job->arena, launch->argv, source);
    return true;
}

bool interpreter_node(Job *job, const char *source, bool confined, Launch *launch) {
    Arena *arena = job->arena;
    launch->package = "nodejs";
    PUSH(arena, launch->argv, "node");
    PUSH(arena, launch->argv, arena_printf(arena, "--max-old-space-size=%lld", (long long)(launch->memory >> 20)));
    if (confined) PUSH(arena, launch->argv, "--openssl-config=/dev/null"); // it stops if it may not read the usual one
    PUSH(arena, launch->argv, "-e");
    TRY(!confined || confine(job, LOCATE_JAVASCRIPT, launch));
    PUSH(arena, launch->argv, source);
    if (!confined) launch->memory = 0; // it is trusted to keep to the size of its heap
    return true;
}
