// CREATE.
#include "base/syntax/parser.h"

static bool parse_clone(Parser *p, CreateStatement *s) {
    if (!accept_words(p, "CLONE")) return false;
    s->clone = true;
    s->other = parse_name(p);
    s->point = parse_point(p);
    parse_options(p, &s->options);
    return true;
}

void parse_query_body(Parser *p, CreateStatement *s) {
    const char *start = peek(p)->source.data;
    s->query = parse_query(p);
    s->body = parser_copy_since(p, start);
}

// The body is checked now and parsed again for each run, when its variables have values.
const char *parse_task_body(Parser *p) {
    const Variables *variables = p->variables;
    p->variables = NULL;
    Statement *body = parse_chain(p);
    p->variables = variables;
    if (body->kind == STATEMENT_NONE) parser_expected(p, "a statement");
    return parser_copy_since(p, body->source.data);
}

void parse_create(Parser *p, Statement *statement) {
    CreateStatement *s = &statement->create;
    s->or_replace = accept_words(p, "OR REPLACE");
    s->or_alter = !s->or_replace && accept_words(p, "OR ALTER");
    accept_any(p, "LOCAL GLOBAL");
    s->secure = accept_words(p, "SECURE");
    s->temporary = accept_any(p, "TEMPORARY TEMP VOLATILE");
    s->secure |= accept_words(p, "SECURE");
    s->recursive = looking_at(p, "RECURSIVE VIEW") && accept_words(p, "RECURSIVE");
    s->transient = accept_words(p, "TRANSIENT");
    s->object = parse_kind(p, false);
    s->subtype = p->subtype;
    if (s->object == KIND_COUNT || s->object == KIND_ACCOUNT) {
        Position at = peek(p)->at;
        const char *word = peek(p)->kind == TOKEN_WORD ? take(p).text.data : NULL;
        bool two = looking_at_any(p, "ICEBERG TABLE VIEW FORMAT POLICY INTEGRATION MONITOR VOLUME FUNCTION");
        if (word)
            parser_fail(p, at, "CREATE %s%s%s is not supported", word, two ? " " : "", two ? peek(p)->text.data : "");
        else
            parser_expected(p, "a kind of object");
        return;
    }
    s->if_not_exists = accept_words(p, "IF NOT EXISTS");
    s->name = parse_name(p);
    s->if_not_exists |= accept_words(p, "IF NOT EXISTS");
    if (s->if_not_exists && (s->or_replace || s->or_alter))
        parser_fail(p, s->at, "OR %s and IF NOT EXISTS cannot be used together", s->or_alter ? "ALTER" : "REPLACE");
    if (s->secure && ONE_OF(s->object, KIND_VIEW, KIND_FUNCTION, KIND_PROCEDURE))
        PUSH(p->arena, s->options, (Option){.name = "SECURE", .at = s->at, .text = ""});
    if (KINDS[s->object]->parse_create && !looking_at(p, "CLONE"))
        KINDS[s->object]->parse_create(p, s);
    else if (!parse_clone(p, s))
        parse_options(p, &s->options);
    s->attachments = p->attachments;
}
