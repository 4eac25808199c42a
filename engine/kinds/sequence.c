// Sequences. session/sequence.c hands out their values.
#include "session/sequence.h"
#include "kinds/common.h"

static const OptionSpec OPTIONS[] = {
    {"START", TAKES_INTEGER, "1", NULL, -INT64_MAX, INT64_MAX, .fixed = true},
    {"INCREMENT", TAKES_INTEGER, "1", NULL, -INT32_MAX, INT32_MAX},
};

static void parse_sequence(Parser *p, CreateStatement *s) {
    if (!looking_at(p, "WITH TAG")) accept_words(p, "WITH");
    for (;;) {
        Option option = {.at = peek(p)->at, .form = OPTION_NUMBER};
        if (looking_at_any(p, "START INCREMENT")) {
            option.name = take(p).text.data;
            accept_any(p, "WITH BY");
            accept_words(p, "=");
            option.text = arena_printf(p->arena, "%lld", (long long)parse_integer(p));
            PUSH(p->arena, s->options, option);
        } else if (!accept_any(p, "ORDER NOORDER") && !parse_option(p, &s->options)) {
            return;
        }
    }
}

static bool define(Execution *execution, const Creation *made) {
    return STATE_OPTION(SequenceState, &execution->job->catalog, made->object, INCREMENT) ||
           JOB_FAIL(execution->job, execution->statement->at, "the INCREMENT of a sequence cannot be 0");
}

static Value attribute(Job *job, const Object *sequence, const char *column) {
    return same(column, "next_value") ? value_int(sequence_peek(job, sequence->id)) : NULL_VALUE;
}

static void print(Job *job, const Object *sequence, unsigned style, Buffer *out) {
    bool resuming = style & DDL_RESUMING;
    if (resuming) buffer_printf(out, " START = %lld", (long long)sequence_peek(job, sequence->id));
    options_print(&job->catalog, sequence, " ", resuming ? "START" : "", out);
}

const Kind SEQUENCE_KIND = {
    .keyword = "SEQUENCE",
    .plural = "SEQUENCES",
    .noun = "sequence",
    .parent = KIND_SCHEMA,
    .names = KIND_SEQUENCE,
    KIND_OPTIONS(OPTIONS),
    .privileges = "USAGE",
    .show_columns =
        "name database_name schema_name next_value:i interval:i created_on:t owner comment owner_role_type ordered",
    .traits = RUNS_AS_OWNER | NAMED_IN_QUERIES,
    .parse_create = parse_sequence,
    .define = define,
    .attribute = attribute,
    .ddl_rank = DDL_SEQUENCES,
    .print = print,
    .export = export_before_rows,
};
