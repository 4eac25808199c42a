// Reads a network policy and its rules, and judges an address by them.
#include "session/network_policy.h"

#include "base/syntax/parse.h"
#include "session/access.h"
#include "session/option.h"

#include <netinet/in.h>

typedef LIST(Address) Networks;

static bool read_list(const Catalog *catalog, const Object *object, const char *name, Options *out, Error *error) {
    const char *text = property_get(catalog, object->id, name);
    *out = (Options){0};
    if (!text) return true;
    if (text[0] != '(') return FAIL(error, EINVAL, "%s takes a list in parentheses", name);
    return parse_only_options(catalog->arena, text, out, error);
}

// An IPv4 client is known by its IPv4 address, so a list's ::ffff:10.0.0.1 must stand for that.
static Address unmapped(Address network) {
    static const unsigned char mapped[12] = {[10] = 0xff, 0xff};
    const int bits = 8 * sizeof mapped;
    if (network.size == sizeof(struct in_addr) || memcmp(network.bytes, mapped, sizeof mapped) != 0) return network;
    if (network.prefix >= 0 && network.prefix < bits) return network;
    Address narrow = {.size = sizeof(struct in_addr), .prefix = network.prefix < 0 ? -1 : network.prefix - bits};
    memcpy(narrow.bytes, network.bytes + sizeof mapped, sizeof(struct in_addr));
    return narrow;
}

static bool add_networks(const Catalog *catalog, const Object *object, const char *list, Networks *out, Error *error) {
    Options items;
    TRY(read_list(catalog, object, list, &items, error));
    FOR_EACH (item, items) {
        Address network;
        if (!address_parse(text_trim(text_of(item->text)), &network))
            return FAIL(error, EINVAL, "%s has '%s', which is neither an IP address nor a range such as 10.0.0.0/8",
                        list, EXCERPT(text_of(item->text)));
        PUSH(catalog->arena, *out, unmapped(network));
    }
    return true;
}

// Names are stored in full. An earlier format kept them as they were written, and those are looked for in MAIN.PUBLIC.
static Object *find_rule(const Catalog *catalog, const char *text, Error *error) {
    enum { DATABASE, SCHEMA, RULE, PARTS };
    const char *parts[PARTS] = {DEFAULT_DATABASE, DEFAULT_SCHEMA};
    Name name;
    TRY(parse_only_name(catalog->arena, text_of(text), &name, error));
    for (int i = 1; i <= MIN(name.parts.count, PARTS); i++) parts[PARTS - i] = name.parts.items[name.parts.count - i];
    Object *object = object_find(catalog, ACCOUNT_ID, KIND_DATABASE, parts[DATABASE], 0);
    if (object) object = object_find(catalog, object->id, KIND_SCHEMA, parts[SCHEMA], 0);
    if (object) object = object_find(catalog, object->id, KIND_NETWORK_RULE, parts[RULE], 0);
    return object ? object : FAIL_NULL(error, ENOENT, NOWHERE, "network rule %s does not exist", text);
}

bool network_policy_rules(const Catalog *catalog, const Object *policy, const char *list, Objects *out, Error *error) {
    Options names;
    TRY(read_list(catalog, policy, list, &names, error));
    bool ok = true;
    FOR_EACH (name, names) {
        Object *rule = find_rule(catalog, name->text, error);
        if (rule) PUSH(catalog->arena, *out, rule);
        ok = ok && rule;
    }
    return ok;
}

static bool add_rule(const Catalog *catalog, const Object *rule, Networks *out, Error *error) {
    const char *type = option_unquoted(catalog, rule->id, "TYPE");
    const char *mode = option_unquoted(catalog, rule->id, "MODE");
    if (!word_in("IPV4 IPV6", type))
        return FAIL(error, EINVAL, "network rule %s has TYPE = %s, and a policy supports only IPV4 and IPV6",
                    rule->name, type ? type : "NULL");
    if (mode && !word_in("INGRESS", mode))
        return FAIL(error, EINVAL, "network rule %s has MODE = %s, and a policy supports only INGRESS", rule->name,
                    mode);
    return add_networks(catalog, rule, "VALUE_LIST", out, error);
}

// `side` is ALLOWED or BLOCKED.
static bool read_side(const Catalog *catalog, const Object *policy, const char *side, Networks *out, Error *error) {
    Objects rules = {0};
    TRY(add_networks(catalog, policy, arena_printf(catalog->arena, "%s_IP_LIST", side), out, error));
    TRY(network_policy_rules(catalog, policy, arena_printf(catalog->arena, "%s_NETWORK_RULE_LIST", side), &rules,
                             error));
    FOR_EACH (rule, rules) TRY(add_rule(catalog, *rule, out, error));
    return true;
}

bool network_policy_check(const Catalog *catalog, const Object *policy, Error *error) {
    Networks all = {0};
    return read_side(catalog, policy, "ALLOWED", &all, error) && read_side(catalog, policy, "BLOCKED", &all, error);
}

bool network_policy_of(const Catalog *catalog, int64_t holder, const Object **out, Error *error) {
    const char *text = option_unquoted(catalog, holder, NETWORK_POLICY_OPTION);
    Name name;
    *out = NULL;
    if (!text || !*text) return true;
    TRY(parse_only_name(catalog->arena, text_of(text), &name, error));
    *out = object_find(catalog, ACCOUNT_ID, KIND_NETWORK_POLICY, name_last(name), 0);
    return *out || FAIL(error, ENOENT, "network policy %s does not exist", text);
}

static bool any_contains(Networks networks, Address address) {
    FOR_EACH (network, networks)
        if (network_contains(*network, address)) return true;
    return false;
}

static bool policy_admits(const Catalog *catalog, const Object *policy, Address from, Error *error) {
    Networks allowed = {0};
    Networks blocked = {0};
    Options allowing_rules;
    Options blocking_rules;
    TRY(read_side(catalog, policy, "ALLOWED", &allowed, error) &&
        read_side(catalog, policy, "BLOCKED", &blocked, error));
    TRY(read_list(catalog, policy, "ALLOWED_NETWORK_RULE_LIST", &allowing_rules, error));
    TRY(read_list(catalog, policy, "BLOCKED_NETWORK_RULE_LIST", &blocking_rules, error));
    // As in Snowflake, an empty ALLOWED_IP_LIST allows nobody, unless the policy uses rules.
    bool allows = allowed.count || allowing_rules.count ||
                  (!blocking_rules.count && property_get(catalog, policy->id, "ALLOWED_IP_LIST"));
    bool only_blocks = !allows && (blocked.count || blocking_rules.count);
    if (!any_contains(blocked, from) && (only_blocks || any_contains(allowed, from))) return true;
    return FAIL(error, EACCES, "a network policy refuses it");
}

bool network_admits(const Catalog *catalog, int64_t user, Address from, Error *error) {
    const Object *policy = NULL;
    bool ok = !user || network_policy_of(catalog, user, &policy, error);
    if (ok && !policy) ok = network_policy_of(catalog, ACCOUNT_ID, &policy, error);
    if (ok && policy) ok = policy_admits(catalog, policy, from, error);
    if (!ok) error_prefix(error, "IP %s is not allowed to access firnfs: ", address_text(catalog->arena, from));
    return ok && db_check(catalog->db, error);
}
