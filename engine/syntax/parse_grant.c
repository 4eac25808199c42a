// GRANT and REVOKE.
#include "syntax/parser.h"

static const char *parse_privilege(Parser *p) {
    if (accept_words(p, "ALL PRIVILEGES")) return "ALL";
    if (peek(p)->kind != TOKEN_WORD) parser_expected(p, "a privilege");
    const char *words = take(p).text.data;
    while (peek(p)->kind == TOKEN_WORD && !looking_at(p, "ON"))
        words = arena_printf(p->arena, "%s %s", words, take(p).text.data);
    return words;
}

static void parse_securable(Parser *p, GrantStatement *s) {
    Grant *grant = &s->grant;
    grant->all = accept_words(p, "ALL");
    grant->future = !grant->all && accept_words(p, "FUTURE");
    if (!grant->all && !grant->future) {
        // No kind of object is followed at once by a dot, TO or FROM.
        bool bare = !looking_at(p, "ACCOUNT") && (token_is(peek_at(p, 1), ".") || token_is(peek_at(p, 1), "TO") ||
                                                  token_is(peek_at(p, 1), "FROM") || looking_at(p, "IDENTIFIER ("));
        s->target =
            bare ? (ObjectName){.kind = KIND_TABLE, .name = parse_name(p), .any_relation = true} : parse_object(p);
        return;
    }
    s->target.kind = accept_words(p, "FUNCTIONS") ? KIND_FUNCTION : parse_kind(p, true);
    if (s->target.kind == KIND_COUNT)
        parser_fail(p, peek(p)->at, "privileges on %s are not supported", peek(p)->text.data);
    expect(p, "IN");
    if (!looking_at_any(p, "DATABASE SCHEMA")) parser_expected(p, "DATABASE or SCHEMA");
    s->other_kind = parse_kind(p, false);
    s->other = parse_name(p);
}

void parse_grant(Parser *p, Statement *statement) {
    GrantStatement *s = &statement->grant;
    Grant *grant = &s->grant;
    parser_refuse(p, "DATABASE ROLE");
    parser_refuse(p, "GRANT OPTION FOR");
    if (accept_words(p, "ROLE")) {
        grant->roles = parse_names(p);
    } else {
        do PUSH(p->arena, grant->privileges, parse_privilege(p));
        while (accept_words(p, ","));
        expect(p, "ON");
        parse_securable(p, s);
    }
    expect(p, s->kind == STATEMENT_GRANT ? "TO" : "FROM");
    parser_refuse(p, "SHARE");
    grant->grantee_kind = grant->roles.count && accept_words(p, "USER") ? KIND_USER : KIND_ROLE;
    accept_words(p, "ROLE");
    grant->grantee = parse_name(p);
    grant->grantable = accept_words(p, "WITH GRANT OPTION");
    s->revoke_current = accept_words(p, "REVOKE CURRENT GRANTS");
    if (!accept_words(p, "COPY CURRENT GRANTS")) accept_any(p, "CASCADE RESTRICT");
}
