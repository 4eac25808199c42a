// Sequences. session/sequence.c hands out their values.
#include "session/sequence.h"
#include "commands/kinds/common.h"

static const OptionSpec OPTIONS[] = {
    {"START", TAKES_INTEGER, "1", NULL, -INT64_MAX, INT64_MAX, .fixed = true},
    {"INCREMENT", TAKES_INTEGER, "1", NULL, -INT32_MAX, INT32_MAX},
};

static void parse_sequence_options(Parser *p, Options *options) {
    for (;;) {
        Option option = {.at = peek(p)->at, .form = OPTION_NUMBER};
        if (looking_at_any(p, "START INCREMENT")) {
            option.name = take(p).text.data;
            accept_any(p, "WITH BY");
            accept_words(p, "=");
            option.text = arena_printf(p->arena, "%lld", (long long)parse_integer(p));
            PUSH(p->arena, *options, option);
        } else if (!accept_any(p, "ORDER NOORDER") && !parse_option(p, options)) {
            return;
        }
    }
}

static void parse_sequence(Parser *p, CreateStatement *s) {
    if (!looking_at(p, "WITH TAG")) accept_words(p, "WITH");
    parse_sequence_options(p, &s->options);
}

static bool parse_action(Parser *p, AlterStatement *s) {
    bool sets = looking_at(p, "SET") && word_index("INCREMENT ORDER NOORDER", peek_at(p, 1)->text) >= 0;
    TRY(sets || looking_at(p, "INCREMENT"));
    accept_words(p, "SET");
    parse_sequence_options(p, &s->options);
    return true;
}

static bool options_changed(Job *job, const Object *sequence, const Options *given) {
    const Option *step = option_find(*given, "INCREMENT");
    return !step || STATE_OPTION(SequenceState, &job->catalog, sequence, INCREMENT) ||
           JOB_FAIL(job, step->at, "the INCREMENT of a sequence cannot be 0");
}

static bool define(Execution *execution, const Creation *made) {
    Job *job = execution->job;
    if (made->source)
        STATE_SET(SequenceState, &job->catalog, made->object->id, next, sequence_peek(job, made->source->id));
    return true;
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
    .traits = RUNS_AS_OWNER | NAMED_IN_QUERIES | MAY_BE_CLONED,
    .parse_alter = parse_action,
    .options_changed = options_changed,
    .parse_create = parse_sequence,
    .define = define,
    .attribute = attribute,
    .ddl_rank = DDL_SEQUENCES,
    .print = print,
    .export = export_before_rows,
};
