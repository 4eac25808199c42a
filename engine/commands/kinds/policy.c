// Masking policies, row access policies and tags. commands/statement/attach.c sets them, and sql/bind/policy.c enforces
// them.
#include "commands/kinds/common.h"
#include "store/attachment.h"

static const OptionSpec MASKING_OPTIONS[] = {{"EXEMPT_OTHER_POLICIES", TAKES_BOOLEAN}};

static void parse_policy(Parser *p, CreateStatement *s) {
    expect(p, "AS");
    s->columns = parse_parameters(p);
    expect(p, "RETURNS");
    s->routine = (Routine){.returns = parse_type(p), .language = "SQL"};
    expect(p, "->");
    s->body = parse_expression_text(p);
    parse_options(p, &s->options);
}

static bool parse_policy_action(Parser *p, AlterStatement *s) {
    TRY(accept_words(p, "SET BODY ->"));
    s->alter = ALTER_BODY;
    s->body = parse_expression_text(p);
    return true;
}

static bool define_policy(Execution *execution, const Creation *made) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    bool masks = s->object == KIND_MASKING_POLICY;
    if (!s->columns.count || s->routine.returns.kind != (masks ? s->columns.items[0].type.kind : TYPE_BOOLEAN))
        return JOB_FAIL(job, s->at, "a %s needs an argument, and returns %s", KINDS[s->object]->noun,
                        masks ? "the type of its first" : "BOOLEAN");
    Columns before = table_load(&job->catalog, made->object)->columns;
    const Table *signature = routine_declare(job, s, made->object);
    TRY(signature && routine_check_expression(job, signature));
    return !made->existed || columns_agree(before, signature->columns) ||
           JOB_FAIL(job, s->at, "the arguments of a policy cannot be changed");
}

static bool alter_policy(Execution *execution, Object *policy) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    if (s->alter != ALTER_BODY) return alter_common(execution, policy);
    TRY(object_require_owner(job, policy, s->target.name.at));
    STATE_SET(RoutineState, &job->catalog, policy->id, body, s->body);
    object_touch(&job->catalog, policy->id);
    return routine_check_expression(job, table_load(&job->catalog, policy));
}

// A policy runs for its table's readers without any grant. It must not come to read what its author could not.
static bool before_bequest(Job *job, const Object *policy) {
    const Catalog *catalog = &job->catalog;
    if (!object_is_alive(catalog, policy) || !attachments_to(catalog, policy->id).count) return true;
    if (routine_check_expression(job, table_load(catalog, policy))) return true;
    error_prefix(job->error,
                 "%s %s is in use and fails as its owner, so mend or unset it first: ", KINDS[policy->kind]->noun,
                 object_full_name(catalog, policy));
    return false;
}

static Value policy_attribute(Job *job, const Object *policy, const char *column) {
    SCOPED_BUFFER(text);
    if (same(column, "kind"))
        return value_string(policy->kind == KIND_MASKING_POLICY ? "MASKING_POLICY" : "ROW_ACCESS_POLICY");
    if (same(column, "body")) return value_string(STATE_GET(RoutineState, &job->catalog, policy->id, body));
    if (same(column, "return_type"))
        buffer_text(&text, TYPE_NAME(type_from_stored(STATE_GET(RoutineState, &job->catalog, policy->id, returns))));
    if (same(column, "signature")) print_column_list(job, policy, NULL, &text);
    return text.size ? value_text(text_copy(job->arena, text_trim(text_in(&text)))) : NULL_VALUE;
}

static void print_policy(Job *job, const Object *policy, unsigned style, Buffer *out) {
    (void)style;
    buffer_printf(out, " AS %s RETURNS %s ->\n    %s", policy_attribute(job, policy, "signature").text.data,
                  policy_attribute(job, policy, "return_type").text.data,
                  policy_attribute(job, policy, "body").text.data);
    options_print(&job->catalog, policy, "\n    ", "", out);
}

#define POLICY(words, plural_, noun_)                                                                                  \
    .keyword = (words), .plural = (plural_), .noun = (noun_), .parent = KIND_SCHEMA, .names = KIND_MASKING_POLICY,     \
    .privileges = "APPLY",                                                                                             \
    .show_columns = "created_on:t name database_name schema_name kind owner comment owner_role_type options",          \
    .description = "name signature return_type body", .traits = IS_ATTACHED | RUNS_AS_OWNER,                           \
    .parse_create = parse_policy, .parse_alter = parse_policy_action, .define = define_policy, .alter = alter_policy,  \
    .before_bequest = before_bequest, .attribute = policy_attribute, .ddl_rank = DDL_POLICIES, .print = print_policy,  \
    .dependencies = routine_dependencies

const Kind MASKING_POLICY_KIND = {POLICY("MASKING POLICY", "MASKING POLICIES", "masking policy"),
                                  KIND_OPTIONS(MASKING_OPTIONS)};
const Kind ROW_ACCESS_POLICY_KIND = {POLICY("ROW ACCESS POLICY", "ROW ACCESS POLICIES", "row access policy")};

static const OptionSpec TAG_OPTIONS[] = {{"ALLOWED_VALUES", TAKES_TEXT}}; // kept as a JSON array

static void parse_allowed_values(Parser *p, Options *options) {
    Option option = {.name = "ALLOWED_VALUES", .at = peek(p)->at, .form = OPTION_STRING};
    if (!accept_words(p, "ALLOWED_VALUES")) return;
    SCOPED_BUFFER(json);
    do {
        buffer_char(&json, json.size ? ',' : '[');
        json_print_string(&json, text_of(parse_string(p)));
    } while (accept_words(p, ",") && peek(p)->kind == TOKEN_STRING);
    option.text = arena_printf(p->arena, "%s]", buffer_string(&json));
    PUSH(p->arena, *options, option);
}

static void parse_tag_options(Parser *p, Options *options) {
    parse_allowed_values(p, options);
    Position at = peek(p)->at;
    Options others = {0};
    parse_options(p, &others);
    if (option_find(others, "ALLOWED_VALUES"))
        parser_fail(p, at, "ALLOWED_VALUES takes its strings with no equals sign");
    FOR_EACH (option, others) PUSH(p->arena, *options, *option);
    if (!option_find(*options, "ALLOWED_VALUES")) parse_allowed_values(p, options);
}

static void parse_tag(Parser *p, CreateStatement *s) {
    parse_tag_options(p, &s->options);
}

static bool parse_tag_action(Parser *p, AlterStatement *s) {
    TRY(looking_at_any(p, "ADD DROP") ? token_is(peek_at(p, 1), "ALLOWED_VALUES") : looking_at(p, "SET"));
    s->path = take(p).text.data;
    parse_tag_options(p, &s->options);
    return true;
}

static bool alter_tag(Execution *execution, Object *tag) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    const char *before = property_get(&job->catalog, tag->id, "ALLOWED_VALUES");
    TRY(alter_common(execution, tag));
    if (!word_in("ADD DROP", s->path)) return true;
    SCOPED_MAP(given);
    SCOPED_BUFFER(json);
    Text named = text_of(s->options.items[0].text);
    Texts values = {0};
    for (JsonCursor at = json_open(named); json_next(&at);) map_add(&given, at.value);
    for (JsonCursor at = json_open(text_of(before ? before : "[]")); json_next(&at);)
        if (map_add(&given, at.value)) PUSH(job->arena, values, at.value);
    for (JsonCursor at = json_open(named); same(s->path, "ADD") && json_next(&at);) PUSH(job->arena, values, at.value);
    json_add_array(&json, values.items, values.count);
    property_set(&job->catalog, tag->id, "ALLOWED_VALUES", values.count ? buffer_string(&json) : NULL);
    return true;
}

static void print_tag(Job *job, const Object *tag, unsigned style, Buffer *out) {
    (void)style;
    const char *allowed = property_get(&job->catalog, tag->id, "ALLOWED_VALUES"), *before = " ALLOWED_VALUES ";
    for (JsonCursor at = json_open(text_of(allowed ? allowed : "[]")); json_next(&at); before = ", ") {
        buffer_text(out, before);
        string_print(out, json_string(job->arena, at.value));
    }
    options_print(&job->catalog, tag, " ", "ALLOWED_VALUES", out);
}

const Kind TAG_KIND = {
    .keyword = "TAG",
    .plural = "TAGS",
    .noun = "tag",
    .parent = KIND_SCHEMA,
    .names = KIND_TAG,
    KIND_OPTIONS(TAG_OPTIONS),
    .privileges = "APPLY,READ",
    .show_columns = "created_on:t name database_name schema_name owner comment allowed_values owner_role_type",
    .traits = IS_ATTACHED,
    .parse_create = parse_tag,
    .parse_alter = parse_tag_action,
    .alter = alter_tag,
    .ddl_rank = DDL_TAGS,
    .print = print_tag,
};
