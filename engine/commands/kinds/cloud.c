// What means something only in a cloud. Each is kept with its options, and shown, and has no effect.
#include "commands/kinds/common.h"

// A resource monitor's TRIGGERS, which run to the end of the statement, are kept as they were written.
static void parse_monitor_options(Parser *p, Options *options) {
    accept_words(p, "WITH");
    parse_options(p, options);
    Option triggers = {.name = "TRIGGERS", .at = peek(p)->at};
    if (accept_words(p, "TRIGGERS")) triggers.text = parse_rest(p);
    if (triggers.text || accept_words(p, "NOTRIGGERS")) PUSH(p->arena, *options, triggers);
}

static void parse_monitor(Parser *p, CreateStatement *s) {
    parse_monitor_options(p, &s->options);
}

static bool parse_monitor_action(Parser *p, AlterStatement *s) {
    TRY(accept_words(p, "SET") || looking_at_any(p, "TRIGGERS NOTRIGGERS"));
    parse_monitor_options(p, &s->options);
    return true;
}

static void print_monitor(Job *job, const Object *monitor, unsigned style, Buffer *out) {
    (void)style;
    size_t start = out->size;
    buffer_text(out, " WITH");
    options_print(&job->catalog, monitor, " ", "TRIGGERS", out);
    print_clause(" TRIGGERS ", property_get(&job->catalog, monitor->id, "TRIGGERS"), "", out);
    if (out->size == start + strlen(" WITH")) out->size = start;
}

static Value monitor_attribute(Job *job, const Object *monitor, const char *column) {
    return value_string(same(column, "level") &&
                                same(property_get(&job->catalog, ACCOUNT_ID, "RESOURCE_MONITOR"), monitor->name)
                            ? "ACCOUNT"
                            : NULL);
}

// ALTER SHARE s ADD ACCOUNTS = a, b
static bool parse_share_action(Parser *p, AlterStatement *s) {
    if (!looking_at_any(p, "ADD REMOVE SET") || word_index("ACCOUNTS ACCOUNT", peek_at(p, 1)->text) < 0) return false;
    Option option = {.name = "ACCOUNTS", .at = peek(p)->at, .form = OPTION_LIST};
    s->path = take(p).text.data;
    take(p);
    expect(p, "=");
    do PUSH(p->arena, option.items, (Option){.text = name_as_sql(p, parse_name(p))});
    while (accept_words(p, ","));
    PUSH(p->arena, s->options, option);
    parse_options(p, &s->options);
    return true;
}

static bool alter_share(Execution *execution, Object *share) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    const char *before = property_get(&job->catalog, share->id, "ACCOUNTS"), *after = "";
    TRY(alter_common(execution, share));
    if (!s->path) return true;
    Options old = {0}, given = s->options.items[0].items;
    TRY(!before || same(s->path, "SET") || parse_only_options(job->arena, before, &old, job->error));
    FOR_EACH (account, old) {
        bool named = false;
        FOR_EACH (other, given) named |= same(other->text, account->text);
        const char *sql =
            account->form == OPTION_STRING ? string_text(job->arena, text_of(account->text)) : account->text;
        if (!named) after = arena_printf(job->arena, "%s, %s", after, sql);
    }
    for (int i = 0; !same(s->path, "REMOVE") && i < given.count; i++)
        after = arena_printf(job->arena, "%s, %s", after, given.items[i].text);
    property_set(&job->catalog, share->id, "ACCOUNTS", *after ? arena_printf(job->arena, "(%s)", after + 2) : NULL);
    return true;
}

// CREATE STREAMLIT s FROM '@stage'
static void parse_application(Parser *p, CreateStatement *s) {
    Option source = {.name = "ROOT_LOCATION", .at = peek(p)->at, .form = OPTION_STRING};
    if (accept_words(p, "FROM")) source.text = parse_location(p).text;
    if (source.text) PUSH(p->arena, s->options, source);
    parse_options(p, &s->options);
}

#define INERT(name, words, plural_, noun_, parent_, privileges_, columns)                                              \
    .keyword = (words), .plural = (plural_), .noun = (noun_), .parent = KIND_##parent_, .names = KIND_##name,          \
    .traits = IS_INERT, .privileges = (privileges_), .show_columns = "created_on:t name " columns " owner comment",    \
    .ddl_rank = KIND_##parent_ == KIND_ACCOUNT ? DDL_CLOUD : DDL_CLOUD_IN_SCHEMAS

const Kind RESOURCE_MONITOR_KIND = {
    INERT(RESOURCE_MONITOR, "RESOURCE MONITOR", "RESOURCE MONITORS", "resource monitor", ACCOUNT, "MODIFY,MONITOR",
          "credit_quota level frequency start_timestamp end_timestamp notify_users triggers"),
    .parse_create = parse_monitor,
    .parse_alter = parse_monitor_action,
    .attribute = monitor_attribute,
    .print = print_monitor,
};
const Kind SHARE_KIND = {
    INERT(SHARE, "SHARE", "SHARES", "share", ACCOUNT, "", "accounts"),
    .parse_alter = parse_share_action,
    .alter = alter_share,
};
const Kind SECRET_KIND = {
    INERT(SECRET, "SECRET", "SECRETS", "secret", SCHEMA, "USAGE,READ", "database_name schema_name type username"),
};
const Kind COMPUTE_POOL_KIND = {
    INERT(COMPUTE_POOL, "COMPUTE POOL", "COMPUTE POOLS", "compute pool", ACCOUNT, "USAGE,MODIFY,MONITOR,OPERATE",
          "min_nodes max_nodes instance_family"),
};
const Kind STREAMLIT_KIND = {
    INERT(STREAMLIT, "STREAMLIT", "STREAMLITS", "Streamlit app", SCHEMA, "USAGE",
          "database_name schema_name title root_location main_file query_warehouse"),
    .parse_create = parse_application,
};
