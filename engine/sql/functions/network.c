// URLs and IP addresses.
#include "base/address.h"
#include "sql/bind/binder.h"

#include <arpa/inet.h>

// A text with no data is JSON's null.
static void add_member(Call *c, JsonMembers *members, Text key, Text value) {
    PUSH(c->arena, *members,
         (JsonMember){json_of_text(c->arena, key), value.data ? json_of_text(c->arena, value) : text_of("null")});
}

static void add_number(Call *c, JsonMembers *members, const char *key, long long n) {
    PUSH(c->arena, *members, (JsonMember){json_of_text(c->arena, text_of(key)), json_of_int(c->arena, n)});
}

// A permissive call gives its error as an object.
static bool refuse(Call *c, int permissive, const char *reason) {
    JsonMembers members = {0};
    add_member(c, &members, text_of("error"), text_of(reason));
    return call_int(c, permissive, 0) ? give_object(c, members)
                                      : CALL_FAIL(c, "cannot parse '%s': %s", EXCERPT(c->args[0].text), reason);
}

// Takes away the first mark and what follows it, which it gives.
static Text cut_at(Text *text, char mark) {
    const char *at = text->size ? memchr(text->data, mark, text->size) : NULL;
    if (!at) return (Text){0};
    Text after = text_from(*text, (size_t)(at - text->data) + 1);
    text->size -= after.size + 1;
    return after;
}

static bool add_parameters(Call *c, Text query, JsonMembers *url) {
    SCOPED_MAP(seen);
    JsonMembers parameters = {0};
    Texts pairs = query.size ? text_split(c->arena, query, text_of("&"), true) : (Texts){0};
    for (int i = pairs.count; i--;) {
        Text value = cut_at(&pairs.items[i], '=');
        if (map_add(&seen, pairs.items[i])) add_member(c, &parameters, pairs.items[i], value);
    }
    TRY(give_object(c, parameters));
    PUSH(c->arena, *url, (JsonMember){text_of("\"parameters\""), query.data ? c->result->text : text_of("null")});
    return true;
}

static bool run_parse_url(Call *c) {
    Text scheme = c->args[0].text, fragment = cut_at(&scheme, '#'), query = cut_at(&scheme, '?'),
         path = cut_at(&scheme, ':'), host = {0}, port = {0};
    if (!path.data || !scheme.size || memchr(scheme.data, '/', scheme.size))
        return refuse(c, 1, "scheme not specified");
    if (text_take(&path, "//")) {
        host = path;
        path = cut_at(&host, '/');
        size_t digits = host.size;
        while (digits && is_digit(host.data[digits - 1])) digits--;
        if (digits && host.data[digits - 1] == ':') {
            port = text_from(host, digits);
            host.size = digits - 1;
        }
    }
    const Text parts[] = {scheme, host.size ? host : (Text){0}, port, path, query, fragment};
    JsonMembers members = {0};
    Text names = text_of("scheme host port path query fragment");
    for (int i = 0; i < COUNT_OF(parts); i++) add_member(c, &members, text_take_word(&names), parts[i]);
    return add_parameters(c, query, &members) && give_object(c, members);
}

static void add_address(Call *c, JsonMembers *members, const char *suffix, Address address) {
    SCOPED_BUFFER(hex);
    uint32_t number;
    memcpy(&number, address.bytes, sizeof number);
    hex_print(&hex, (Text){(char *)address.bytes, sizeof address.bytes}, true);
    if (address.size == 4)
        add_number(c, members, arena_printf(c->arena, "ipv4%s", suffix), ntohl(number));
    else
        add_member(c, members, text_of(arena_printf(c->arena, "hex_ipv6%s", suffix)), text_in(&hex));
}

static bool run_parse_ip(Call *c) {
    Address address = {0};
    JsonMembers members = {0};
    Text type = c->args[1].text;
    if (word_index("INET CIDR", type) < 0)
        return CALL_FAIL(c, "the type must be INET or CIDR, not '%s'", EXCERPT(type));
    if (!address_parse(c->args[0].text, &address)) return refuse(c, 2, "it is not an IP address");
    Text host = c->args[0].text;
    cut_at(&host, '/');
    add_number(c, &members, "family", address.size == 4 ? 4 : 6);
    add_member(c, &members, text_of("host"), host);
    add_member(c, &members, text_of("ip_type"), text_of(text_lower_ascii(c->arena, type)));
    add_member(c, &members, text_of("snowflake$type"), text_of("ip_address"));
    add_address(c, &members, "", address);
    if (address.prefix < 0) add_member(c, &members, text_of("netmask_prefix_length"), (Text){0});
    if (address.prefix >= 0) {
        add_number(c, &members, "netmask_prefix_length", address.prefix);
        add_address(c, &members, "_range_start", network_end(address, false));
        add_address(c, &members, "_range_end", network_end(address, true));
    }
    long long fields[4] = {0};
    for (int i = 0; i < address.size; i++) fields[i / 4] = fields[i / 4] << 8 | address.bytes[i];
    PUSH(c->arena, members,
         (JsonMember){text_of("\"ip_fields\""), text_of(arena_printf(c->arena, "[%lld,%lld,%lld,%lld]", fields[0],
                                                                     fields[1], fields[2], fields[3]))});
    return give_object(c, members);
}

static bool run_search_ip(Call *c) {
    Address wanted = {0}, found = {0};
    Texts texts = {0};
    if (!address_parse(text_trim(c->args[1].text), &wanted))
        return CALL_FAIL(c, "'%s' is not one IP address or CIDR range", EXCERPT(c->args[1].text));
    json_collect_strings(c->arena, call_json(c, 0), &texts);
    FOR_EACH (text, texts) {
        Texts words = text_split(c->arena, *text, text_of(" \t\r\n[];<>(){}|!,'\"*&?+=@-$%\\_"), true);
        FOR_EACH (word, words)
            if (address_parse(*word, &found) && network_contains(wanted, found)) return give_int(c, true);
    }
    return give_int(c, false);
}

static const Function FUNCTIONS[] = {
    {"PARSE_URL", "s[i>o", run_parse_url},
    {"PARSE_IP", "ss[i>o", run_parse_ip},
    {"SEARCH_IP", "?s>b", run_search_ip, TAKES_TUPLE},
};
FUNCTION_FAMILY(NETWORK_FUNCTIONS, "Strings", FUNCTIONS);
