// Network policies and rules. session/network_policy.c enforces them.
#include "commands/kinds/common.h"
#include "session/network_policy.h"

static const OptionSpec POLICY_OPTIONS[] = {
    {"ALLOWED_IP_LIST", TAKES_LIST},
    {"BLOCKED_IP_LIST", TAKES_LIST},
    {"ALLOWED_NETWORK_RULE_LIST", TAKES_LIST},
    {"BLOCKED_NETWORK_RULE_LIST", TAKES_LIST},
};

static const OptionSpec RULE_OPTIONS[] = {
    {"TYPE", TAKES_ANYTHING, .fixed = true},
    {"MODE", TAKES_ANYTHING, .fixed = true},
    {"VALUE_LIST", TAKES_LIST},
};

static bool is_rule_list(const char *option) {
    return word_in("ALLOWED_NETWORK_RULE_LIST BLOCKED_NETWORK_RULE_LIST", option);
}

// Those that still exist.
static Objects rules_in(Job *job, const Object *policy, const char *list) {
    Objects rules = {0};
    network_policy_rules(&job->catalog, policy, list, &rules, &(Error){0});
    return rules;
}

static Objects rules_of(Job *job, const Object *policy) {
    Objects rules = rules_in(job, policy, "ALLOWED_NETWORK_RULE_LIST");
    Objects blocked = rules_in(job, policy, "BLOCKED_NETWORK_RULE_LIST");
    FOR_EACH (rule, blocked) PUSH(job->arena, rules, *rule);
    return rules;
}

static bool is_among(Objects objects, const Object *object) {
    FOR_EACH (other, objects)
        if ((*other)->id == object->id) return true;
    return false;
}

static bool resolve_rules(Job *job, const Option *list, Objects *out) {
    FOR_EACH (name, list->items) {
        Object *rule = resolve_text(job, KIND_NETWORK_RULE, text_of(name->text));
        if (!rule || !access_require(job, rule, "USAGE", name->at)) return error_locate(job->error, name->at);
        if (!is_among(*out, rule)) PUSH(job->arena, *out, rule);
    }
    return true;
}

// By their full names, since a login has no current schema.
static void store_rules(Job *job, const Object *policy, const char *list, Objects rules) {
    SCOPED_BUFFER(text);
    FOR_EACH (rule, rules) {
        buffer_text(&text, text.size ? ", " : "(");
        string_print(&text, text_of(object_full_name(&job->catalog, *rule)));
    }
    buffer_char(&text, ')');
    property_set(&job->catalog, policy->id, list, rules.count ? buffer_string(&text) : NULL);
    object_touch(&job->catalog, policy->id);
}

static bool policy_options_changed(Job *job, const Object *policy, const Options *given) {
    FOR_EACH (option, *given) {
        if (!is_rule_list(option->name)) continue;
        Objects rules = {0};
        TRY(resolve_rules(job, option, &rules));
        store_rules(job, policy, option->name, rules);
    }
    return network_policy_check(&job->catalog, policy, job->error);
}

// ALTER NETWORK POLICY p ADD ALLOWED_NETWORK_RULE_LIST = ('r'), and likewise REMOVE.
static bool parse_policy_action(Parser *p, AlterStatement *s) {
    if (!looking_at_any(p, "ADD REMOVE")) return false;
    s->path = take(p).text.data;
    if (!is_rule_list(peek(p)->text.data)) parser_expected(p, "ALLOWED_NETWORK_RULE_LIST or BLOCKED_NETWORK_RULE_LIST");
    if (!parse_option(p, &s->options)) parser_expected(p, "NAME = value");
    return true;
}

static bool edit_rules(Job *job, const AlterStatement *s, const Object *policy) {
    Option list = s->options.items[0];
    if (list.form != OPTION_LIST) PUSH(job->arena, list.items, s->options.items[0]);
    Objects before = {0};
    Objects after = {0};
    TRY(object_require_owner(job, policy, s->at) && resolve_rules(job, &list, &after));
    TRY(network_policy_rules(&job->catalog, policy, list.name, &before, job->error));
    Objects named = after;
    if (same(s->path, "REMOVE")) after = (Objects){0};
    FOR_EACH (rule, before)
        if (!is_among(named, *rule)) PUSH(job->arena, after, *rule);
    store_rules(job, policy, list.name, after);
    return network_policy_check(&job->catalog, policy, job->error);
}

// The account and the users that it is set on.
static Objects holders_of(Job *job, const Object *policy) {
    const Catalog *catalog = &job->catalog;
    Objects all = object_list(catalog, ACCOUNT_ID, KIND_USER, 0);
    Objects holders = {0};
    PUSH(job->arena, all, object_get(catalog, ACCOUNT_ID));
    FOR_EACH (holder, all) {
        const Object *set;
        if (network_policy_of(catalog, (*holder)->id, &set, &(Error){0}) && set && set->id == policy->id)
            PUSH(job->arena, holders, *holder);
    }
    return holders;
}

static bool alter_policy(Execution *execution, Object *policy) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    if (s->alter == ALTER_SET && s->path) return edit_rules(job, s, policy);
    Objects holders = s->alter == ALTER_RENAME ? holders_of(job, policy) : (Objects){0};
    TRY(alter_common(execution, policy));
    FOR_EACH (holder, holders)
        property_set(&job->catalog, (*holder)->id, NETWORK_POLICY_OPTION, name_text(job->arena, policy->name));
    return true;
}

// CREATE OR REPLACE has made a namesake by now, so the holders are found by the name.
static bool require_policy_unused(Job *job, const Object *policy, Position at) {
    Objects all = object_list(&job->catalog, ACCOUNT_ID, KIND_NETWORK_POLICY, 0);
    FOR_EACH (namesake, all) {
        Objects holders = same((*namesake)->name, policy->name) ? holders_of(job, *namesake) : (Objects){0};
        if (holders.count)
            return FAIL_AT(job->error, EBUSY, at, "network policy %s is set on %s %s: unset it first", policy->name,
                           KINDS[holders.items[0]->kind]->noun, holders.items[0]->name);
    }
    return true;
}

bool network_policy_settle(Job *job, const Object *holder, const Options *given) {
    const Option *option = option_find(*given, NETWORK_POLICY_OPTION);
    const Object *policy = NULL;
    if (option && !network_policy_of(&job->catalog, holder->id, &policy, job->error))
        return error_locate(job->error, option->at);
    return !policy || (access_require(job, policy, "USAGE", option->at) &&
                       network_policy_check(&job->catalog, policy, job->error));
}

static ExportPlan export_policy(Export *e, const Object *policy) {
    if (holders_of(e->job, policy).count) export_note(e, policy, "it is in force here: set it again after the load");
    return (ExportPlan){.before_rows = true};
}

static Objects policies_with(Job *job, const Object *rule) {
    Objects all = object_list(&job->catalog, ACCOUNT_ID, KIND_NETWORK_POLICY, 0);
    Objects policies = {0};
    FOR_EACH (policy, all) {
        Objects rules = rules_of(job, *policy);
        FOR_EACH (other, rules)
            if ((*other)->parent == rule->parent && same((*other)->name, rule->name))
                PUSH(job->arena, policies, *policy);
    }
    return policies;
}

static bool require_rule_unused(Job *job, const Object *rule, Position at) {
    Objects policies = policies_with(job, rule);
    return !policies.count || FAIL_AT(job->error, EBUSY, at, "network rule %s is in network policy %s: remove it first",
                                      rule->name, policies.items[0]->name);
}

static bool alter_rule(Execution *execution, Object *rule) {
    const AlterStatement *s = &execution->statement->alter;
    TRY(object_require_owner(execution->job, rule, s->target.name.at));
    return (s->alter != ALTER_RENAME || require_rule_unused(execution->job, rule, s->at)) &&
           alter_common(execution, rule);
}

// One that no policy has may be of any type, since it may be meant for a cloud's outbound traffic.
static bool rule_options_changed(Job *job, const Object *rule, const Options *given) {
    (void)given;
    Objects policies = policies_with(job, rule);
    FOR_EACH (policy, policies) TRY(network_policy_check(&job->catalog, *policy, job->error));
    return true;
}

const Kind NETWORK_POLICY_KIND = {
    .keyword = "NETWORK POLICY",
    .plural = "NETWORK POLICIES",
    .noun = "network policy",
    .parent = KIND_ACCOUNT,
    .names = KIND_NETWORK_POLICY,
    KIND_OPTIONS(POLICY_OPTIONS),
    .privileges = "USAGE",
    .show_columns = "created_on:t name allowed_ip_list blocked_ip_list allowed_network_rule_list "
                    "blocked_network_rule_list owner comment",
    .parse_alter = parse_policy_action,
    .alter = alter_policy,
    .options_changed = policy_options_changed,
    .before_drop = require_policy_unused,
    .ddl_rank = DDL_TAGS, // after its rules
    .export = export_policy,
};

const Kind NETWORK_RULE_KIND = {
    .keyword = "NETWORK RULE",
    .plural = "NETWORK RULES",
    .noun = "network rule",
    .parent = KIND_SCHEMA,
    .names = KIND_NETWORK_RULE,
    KIND_OPTIONS(RULE_OPTIONS),
    .privileges = "USAGE",
    .show_columns = "created_on:t name database_name schema_name type mode value_list owner comment",
    .alter = alter_rule,
    .options_changed = rule_options_changed,
    .before_drop = require_rule_unused,
    .ddl_rank = DDL_CLOUD_IN_SCHEMAS,
    .export = export_before_rows,
};
