// GRANT and REVOKE.
#include "base/syntax/parser.h"

// A name of several words comes before the shorter names that it starts with.
const char *const FOREIGN_KINDS[] = {"AGENT",
                                     "AGGREGATION POLICY",
                                     "APPLICATION PACKAGE",
                                     "APPLICATION ROLE",
                                     "APPLICATION",
                                     "AUTHENTICATION POLICY",
                                     "CONNECTION",
                                     "CONTACT",
                                     "CORTEX SEARCH SERVICE",
                                     "DATA METRIC FUNCTION",
                                     "DATASET",
                                     "DBT PROJECT",
                                     "FAILOVER GROUP",
                                     "GIT REPOSITORY",
                                     "HYBRID TABLE",
                                     "IMAGE REPOSITORY",
                                     "INTERACTIVE TABLE",
                                     "JOIN POLICY",
                                     "LISTING",
                                     "MCP SERVER",
                                     "MODEL MONITOR",
                                     "MODEL",
                                     "NOTEBOOK",
                                     "PACKAGES POLICY",
                                     "PASSWORD POLICY",
                                     "PRIVACY POLICY",
                                     "PROJECTION POLICY",
                                     "REPLICATION GROUP",
                                     "SEMANTIC VIEW",
                                     "SERVICE",
                                     "SESSION POLICY",
                                     "SNAPSHOT",
                                     "STORAGE LIFECYCLE POLICY",
                                     "WORKSPACE",
                                     NULL};

static const char *parse_foreign_kind(Parser *p, bool plural) {
    for (const char *const *kind = FOREIGN_KINDS; *kind; kind++) {
        Text stem = text_of(*kind);
        const char *ending = !plural ? "" : text_take_end(&stem, "Y") ? "IES" : "S";
        if (accept_words(p, arena_printf(p->arena, "%.*s%s", (int)stem.size, stem.data, ending))) return *kind;
    }
    return NULL;
}

static const char *parse_privilege(Parser *p) {
    if (accept_words(p, "ALL PRIVILEGES")) return "ALL";
    if (peek(p)->kind != TOKEN_WORD) parser_expected(p, "a privilege");
    const char *words = take(p).text.data;
    while (!p->failed && ((peek(p)->kind == TOKEN_WORD && !looking_at(p, "ON")) || looking_at(p, "."))) {
        bool dotted = accept_words(p, "."); // the name of a class
        if (peek(p)->kind != TOKEN_WORD) parser_expected(p, "the name of a privilege");
        words = arena_printf(p->arena, "%s%c%s", words, dotted ? '.' : ' ', take(p).text.data);
    }
    return words;
}

static void parse_one_securable(Parser *p, GrantStatement *s) {
    // No kind of object is followed at once by a dot, TO or FROM.
    if (!looking_at(p, "ACCOUNT") && (token_is(peek_at(p, 1), ".") || token_is(peek_at(p, 1), "TO") ||
                                      token_is(peek_at(p, 1), "FROM") || looking_at(p, "IDENTIFIER (")))
        s->target = (ObjectName){.kind = KIND_TABLE, .name = parse_name(p), .any_relation = true};
    else if ((s->grant.foreign = parse_foreign_kind(p, false)))
        s->target.name = parse_name(p);
    else
        s->target = parse_object(p);
}

static void parse_securable(Parser *p, GrantStatement *s) {
    Grant *grant = &s->grant;
    grant->all = accept_words(p, "ALL");
    grant->future = !grant->all && accept_words(p, "FUTURE");
    if (!grant->all && !grant->future) {
        parse_one_securable(p, s);
        return;
    }
    s->target.kind = accept_words(p, "FUNCTIONS") ? KIND_FUNCTION : parse_kind(p, true);
    s->target.subtype = s->target.kind == KIND_FUNCTION ? NULL : p->subtype;
    if (s->target.kind == KIND_COUNT && !(grant->foreign = parse_foreign_kind(p, true)))
        parser_fail(p, peek(p)->at, "privileges on %s are not supported", peek(p)->text.data);
    expect(p, "IN");
    if (!looking_at_any(p, "DATABASE SCHEMA")) parser_expected(p, "DATABASE or SCHEMA");
    s->other_kind = same(take(p).text.data, "DATABASE") ? KIND_DATABASE : KIND_SCHEMA;
    s->other = parse_name(p);
}

void parse_grant(Parser *p, Statement *statement) {
    GrantStatement *s = &statement->grant;
    Grant *grant = &s->grant;
    bool option_only = s->kind == STATEMENT_REVOKE && accept_words(p, "GRANT OPTION FOR");
    if (accept_words(p, "APPLICATION ROLE")) {
        PUSH(p->arena, grant->privileges, "USAGE");
        grant->foreign = "APPLICATION ROLE";
        s->target.name = parse_name(p);
    } else if (looking_at(p, "ROLE") || looking_at(p, "DATABASE ROLE")) {
        grant->role_kind = parse_kind(p, false);
        grant->roles = parse_names(p);
    } else {
        do PUSH(p->arena, grant->privileges, parse_privilege(p));
        while (accept_words(p, ","));
        expect(p, "ON");
        parse_securable(p, s);
    }
    expect(p, s->kind == STATEMENT_GRANT ? "TO" : "FROM");
    parser_refuse(p, "APPLICATION ROLE");
    bool has_kind =
        looking_at_any(p, "ROLE USER SHARE") ? token_is_name(peek_at(p, 1)) : looking_at(p, "DATABASE ROLE");
    grant->grantee_kind = has_kind ? parse_kind(p, false) : KIND_ROLE;
    grant->grantee = parse_name(p);
    grant->grantable = option_only || accept_words(p, "WITH GRANT OPTION");
    if (s->kind == STATEMENT_REVOKE)
        s->cascade = !accept_words(p, "RESTRICT") && accept_words(p, "CASCADE");
    else if (accept_words(p, "COPY CURRENT GRANTS"))
        s->current_grants = GRANTS_COPIED;
    else if (accept_words(p, "REVOKE CURRENT GRANTS"))
        s->current_grants = GRANTS_REVOKED;
}
