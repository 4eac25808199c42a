// Pipes. ingest/source/pipe.c loads their files.
#include "base/syntax/lexer.h"
#include "commands/kinds/common.h"
#include "ingest/source/source.h"
#include "ingest/stage/stage.h"

static const OptionSpec OPTIONS[] = {
    {"AUTO_INGEST", TAKES_BOOLEAN, "FALSE", .fixed = true},
    {"PIPE_EXECUTION_PAUSED", TAKES_BOOLEAN, "FALSE"},
};

static void parse(Parser *p, CreateStatement *s) {
    parse_options(p, &s->options);
    expect(p, "AS");
    bool enclosed = accept_words(p, "(");
    s->body = parse_task_body(p);
    if (enclosed) expect(p, ")");
}

// Whether two texts differ at most in spacing, comments and the case of words.
static bool same_tokens(Arena *arena, const char *one, const char *other) {
    Lexer left = {.arena = arena, .rest = text_of(one)};
    Lexer right = {.arena = arena, .rest = text_of(other)};
    for (;;) {
        Token a = lexer_next(&left);
        Token b = lexer_next(&right);
        if (a.kind != b.kind) return false;
        if (a.kind == TOKEN_END) return true;
        if (!text_equal(a.text, b.text)) return false;
    }
}

// One that exists keeps its record of files, which another COPY would make untrue.
static bool define(Execution *execution, const Creation *made) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    if (!made->existed) return pipe_define(job, s, made->object);
    return same_tokens(job->arena, s->body, STATE_GET(PipeState, &job->catalog, made->object->id, body)) ||
           refuse_difference(job, s, "the COPY statement");
}

static bool alter(Execution *execution, Object *pipe) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    if (s->alter == ALTER_REFRESH) return pipe_refresh(job, pipe, s->options, &execution->result);
    if (s->alter == ALTER_SET && s->options.count == 1 && option_find(s->options, "PIPE_EXECUTION_PAUSED"))
        return access_require(job, pipe, "OPERATE", s->at) && alter_options(job, s, pipe);
    return alter_common(execution, pipe);
}

static bool options_changed(Job *job, const Object *pipe, const Options *given) {
    (void)given;
    return pipe_start_clone(job, pipe);
}

static bool before_bequest(Job *job, const Object *pipe) {
    STATE_SET(PipeState, &job->catalog, pipe->id, PIPE_EXECUTION_PAUSED, true);
    return true;
}

// As in Snowflake, a pipe is cloned if its stage is.
static bool stays_behind(Job *job, const Object *pipe) {
    return !pipe_reads_external_stage(job, pipe);
}

static bool cloned(Job *job, const Object *original, const Object *copy, const Map *copies) {
    (void)copies;
    pipe_cloned(job, original, copy);
    return true;
}

static Value pipe_attribute(Job *job, const Object *pipe, const char *column) {
    if (same(column, "kind")) return value_string("STAGE");
    if (!word_in("state pending_files invalid_reason", column)) return NULL_VALUE;
    PipeStatus status = pipe_status(job, pipe);
    return same(column, "pending_files") ? value_int(status.pending)
                                         : value_string(same(column, "state") ? status.state : status.problem);
}

static void print(Job *job, const Object *pipe, unsigned style, Buffer *out) {
    (void)style;
    options_print(&job->catalog, pipe, " ", "", out);
    print_clause("\nAS ", STATE_GET(PipeState, &job->catalog, pipe->id, body), "", out);
}

static void dependencies(Job *job, const Object *pipe, Dependencies *out) {
    (void)out;
    pipe_dependencies(job, pipe);
}

const Kind PIPE_KIND = {
    .keyword = "PIPE",
    .plural = "PIPES",
    .noun = "pipe",
    .parent = KIND_SCHEMA,
    .names = KIND_PIPE,
    KIND_OPTIONS(OPTIONS),
    .privileges = "MONITOR,OPERATE",
    .show_columns = "created_on:t name database_name schema_name definition owner notification_channel comment "
                    "integration pattern error_integration owner_role_type invalid_reason kind",
    .traits = RUNS_AS_OWNER,
    .parse_create = parse,
    .define = define,
    .alter = alter,
    .options_changed = options_changed,
    .before_bequest = before_bequest,
    .stays_behind = stays_behind,
    .cloned = cloned,
    .attribute = pipe_attribute,
    .ddl_rank = DDL_PIPES,
    .print = print,
    .dependencies = dependencies,
    .folder = "pipes",
    .files = "history status ctl schema.sql error",
    .status_columns = "state pending_files:i",
    .history = pipe_history,
};
