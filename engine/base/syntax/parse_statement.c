// Tells statements apart, and parses the short ones.
#include "base/syntax/parser.h"

ObjectKind parse_kind(Parser *p, bool plural) {
    p->subtype = NULL;
    for (ObjectKind kind = KIND_COUNT; kind--;) {
        const char *words = plural ? KINDS[kind]->plural : KINDS[kind]->keyword;
        if (kind == KIND_INTEGRATION && looking_at(p, "EXTERNAL ACCESS") && token_is(peek_at(p, 2), words))
            expect(p, p->subtype = "EXTERNAL ACCESS");
        if (KINDS[kind]->subtypes && looking_at_any(p, KINDS[kind]->subtypes) && token_is(peek_at(p, 1), words))
            p->subtype = take(p).text.data;
        if (accept_words(p, words)) return kind;
    }
    return KIND_COUNT;
}

static bool parse_signature(Parser *p, ColumnSpecs *types) {
    if (!accept_words(p, "(")) return false;
    while (!p->failed && !accept_words(p, ")")) {
        if (types->count) expect(p, ",");
        PUSH(p->arena, *types, (ColumnSpec){.type = parse_type(p)});
    }
    return true;
}

ObjectName parse_object(Parser *p) {
    ObjectName object = {.kind = parse_kind(p, false)};
    object.subtype = p->subtype;
    if (object.kind == KIND_COUNT) {
        object.kind = KIND_TABLE;
        if (peek(p)->kind == TOKEN_WORD)
            parser_fail(p, peek(p)->at, "objects of the kind %s are not supported", peek(p)->text.data);
        else
            parser_expected(p, "a kind of object");
    }
    if (object.kind == KIND_ACCOUNT) return object;
    object.if_exists = accept_words(p, "IF EXISTS");
    object.name = parse_name(p);
    object.has_signature = kind_has(object.kind, IS_OVERLOADED) && parse_signature(p, &object.signature);
    return object;
}

static void parse_undrop(Parser *p, Statement *statement) {
    statement->object.target = parse_object(p);
}

static void parse_explain(Parser *p, Statement *statement) {
    parser_refuse(p, "USING JSON");
    if (accept_words(p, "USING") && !accept_any(p, "TEXT TABULAR")) parser_expected(p, "TEXT or TABULAR");
    statement->explain.explained = parse_one(p);
}

static void parse_drop(Parser *p, Statement *statement) {
    ObjectStatement *s = &statement->object;
    s->target = parse_object(p);
    accept_any(p, "CASCADE RESTRICT");
}

static void parse_truncate(Parser *p, Statement *statement) {
    ObjectStatement *s = &statement->object;
    parser_refuse(p, "MATERIALIZED VIEW");
    accept_words(p, "TABLE");
    s->target.if_exists = accept_words(p, "IF EXISTS");
    s->target.name = parse_name(p);
}

static void parse_transaction(Parser *p, Statement *s) {
    accept_any(p, "WORK TRANSACTION");
    if (s->kind == STATEMENT_BEGIN && accept_words(p, "NAME")) parse_identifier(p);
    if (looking_at(p, "TO")) parser_fail(p, s->at, "savepoints are not supported");
}

static void parse_use(Parser *p, Statement *statement) {
    ObjectStatement *s = &statement->object;
    if (accept_words(p, "SECONDARY ROLES") || accept_words(p, "SECONDARY ROLE")) {
        statement->kind = STATEMENT_USE_SECONDARY;
        if (accept_words(p, "ALL"))
            PUSH(p->arena, statement->set.names, (Name){0});
        else if (!accept_words(p, "NONE"))
            statement->set.names = parse_names(p);
        return;
    }
    s->target.kind = looking_at_any(p, "DATABASE SCHEMA WAREHOUSE ROLE") ? parse_kind(p, false) : KIND_DATABASE;
    Error error;
    if (s->target.kind == KIND_DATABASE_ROLE) parser_fail(p, s->at, "a database role cannot be a session's role");
    if (peek(p)->kind != TOKEN_STRING)
        s->target.name = parse_name(p);
    else if (!parse_only_name(p->arena, take(p).text, &s->target.name, &error))
        parser_fail(p, s->at, "%s", error.message);
    if (s->target.kind == KIND_DATABASE && s->target.name.parts.count == 2) s->target.kind = KIND_SCHEMA;
}

static void parse_show_scope(Parser *p, ShowStatement *s) {
    // A schema may be named like a kind of object.
    bool lone = looking_at_any(p, "TAG SHARE SECRET STREAMLIT ALERT") && !token_is_name(peek_at(p, 1));
    s->other_kind = lone || accept_words(p, "SESSION") ? KIND_COUNT : parse_kind(p, false);
    if (token_is_name(peek(p)) && !looking_at_any(p, "STARTS LIMIT ROOT")) s->other = parse_name(p);
    if (kind_has(s->other_kind, IS_OVERLOADED)) parse_signature(p, &(ColumnSpecs){0});
}

static void parse_show(Parser *p, Statement *statement) {
    ShowStatement *s = &statement->show;
    static const char *const subjects[] = {"COLUMNS",     "PARAMETERS", "VARIABLES",     "OBJECTS", "PRIMARY KEYS",
                                           "UNIQUE KEYS", "GRANTS",     "FUTURE GRANTS", "CHANNELS"};
    s->other_kind = KIND_COUNT;
    s->terse = accept_words(p, "TERSE");
    if (looking_at(p, "USER PROCEDURES")) take(p);
    s->object = parse_kind(p, true);
    s->subtype = p->subtype;
    for (int i = 0; i < COUNT_OF(subjects) && s->object == KIND_COUNT && !s->subject; i++)
        if (accept_words(p, subjects[i])) s->subject = subjects[i];
    if (s->object == KIND_COUNT && !s->subject) {
        if (peek(p)->kind == TOKEN_WORD)
            parser_fail(p, peek(p)->at, "SHOW %s is not supported", peek(p)->text.data);
        else
            parser_expected(p, "what to show");
    }
    s->history = accept_words(p, "HISTORY");
    if (accept_words(p, "LIKE")) s->pattern = parse_string(p);
    if (looking_at_any(p, "IN FOR ON TO OF")) {
        s->preposition = take(p).text.data;
        parse_show_scope(p, s);
    }
    if (accept_words(p, "STARTS WITH")) s->prefix = parse_string(p);
    s->root_only = accept_words(p, "ROOT ONLY");
    s->limit = accept_words(p, "LIMIT") ? parse_integer(p) : INT64_MAX;
    if (accept_words(p, "FROM")) s->after = parse_string(p);
}

static void parse_describe(Parser *p, Statement *statement) {
    ObjectStatement *s = &statement->object;
    s->target = parse_object(p);
    accept_words(p, "TYPE = COLUMNS");
}

static void parse_variable_names(Parser *p, Statement *statement) {
    SetStatement *s = &statement->set;
    bool many = accept_words(p, "(");
    if (many)
        s->names = parse_names(p);
    else
        PUSH(p->arena, s->names, parse_name(p));
    if (many) expect(p, ")");
}

static void parse_set(Parser *p, Statement *statement) {
    SetStatement *s = &statement->set;
    parse_variable_names(p, statement);
    expect(p, "=");
    Node *value = parse_expression(p);
    if (value->kind == NODE_TUPLE)
        s->values = value->args;
    else
        PUSH(p->arena, s->values, value);
}

static void parse_execute_task(Parser *p, Statement *statement) {
    ExecuteTaskStatement *s = &statement->execute_task;

    s->name = parse_name(p);
    s->retry = accept_words(p, "RETRY LAST");
    parser_refuse(p, "RETRY GRAPH RUN GROUP");
    if (accept_words(p, "USING CONFIG =")) s->config = parse_string(p);
}

static void parse_execute_alert(Parser *p, Statement *statement) {
    statement->execute_task.name = parse_name(p);
}

static void parse_execute_file(Parser *p, Statement *statement) {
    ExecuteFileStatement *s = &statement->execute_file;
    s->location = parse_location(p);
    if (accept_words(p, "USING (")) {
        do {
            PUSH(p->arena, s->names,
                 text_copy(p->arena, peek(p)->kind == TOKEN_WORD ? peek(p)->source : peek(p)->text).data);
            parse_identifier(p);
            expect(p, "=>");
            PUSH(p->arena, s->values, parse_expression(p));
        } while (accept_words(p, ","));
        expect(p, ")");
    }
    if (accept_words(p, "DRY_RUN =") && !(s->dry_run = accept_words(p, "TRUE"))) expect(p, "FALSE");
}

static void parse_execute_immediate(Parser *p, Statement *statement) {
    CallStatement *s = &statement->call;
    PUSH(p->arena, s->values, parse_expression(p));
    if (!accept_words(p, "USING (")) return;
    do PUSH(p->arena, s->values, parse_expression(p));
    while (accept_words(p, ","));
    expect(p, ")");
}

static void parse_call_statement(Parser *p, Statement *statement) {
    CallStatement *s = &statement->call;
    Node *call = parse_primary(p);
    if (call->kind != NODE_CALL) parser_expected(p, "'('");
    PUSH(p->arena, s->values, call);
    if (!accept_words(p, "INTO")) return;
    accept_words(p, ":");
    s->into = parse_identifier(p);
}

static const struct {
    const char *words;
    StatementKind kind;
    void (*parse)(Parser *p, Statement *s);
} STATEMENTS[] = {
    {"INSERT", STATEMENT_INSERT, parse_insert},
    {"UPDATE", STATEMENT_UPDATE, parse_update},
    {"DELETE", STATEMENT_DELETE, parse_delete},
    {"MERGE", STATEMENT_MERGE, parse_merge},
    {"TRUNCATE", STATEMENT_TRUNCATE, parse_truncate},
    {"COPY", STATEMENT_COPY, parse_copy},
    {"LIST", STATEMENT_LIST, parse_listing},
    {"LS", STATEMENT_LIST, parse_listing},
    {"REMOVE", STATEMENT_REMOVE, parse_listing},
    {"RM", STATEMENT_REMOVE, parse_listing},
    {"PUT", STATEMENT_PUT, parse_transfer},
    {"GET", STATEMENT_GET, parse_transfer},
    {"BEGIN", STATEMENT_BEGIN, parse_transaction},
    {"START TRANSACTION", STATEMENT_BEGIN, parse_transaction},
    {"COMMIT", STATEMENT_COMMIT, parse_transaction},
    {"ROLLBACK", STATEMENT_ROLLBACK, parse_transaction},
    {"CREATE", STATEMENT_CREATE, parse_create},
    {"ALTER", STATEMENT_ALTER, parse_alter},
    {"COMMENT", STATEMENT_ALTER, parse_comment},
    {"DROP", STATEMENT_DROP, parse_drop},
    {"UNDROP", STATEMENT_UNDROP, parse_undrop},
    {"EXPLAIN", STATEMENT_EXPLAIN, parse_explain},
    {"USE", STATEMENT_USE, parse_use},
    {"SHOW", STATEMENT_SHOW, parse_show},
    {"DESCRIBE", STATEMENT_DESCRIBE, parse_describe},
    {"DESC", STATEMENT_DESCRIBE, parse_describe},
    {"SET", STATEMENT_SET, parse_set},
    {"UNSET", STATEMENT_UNSET, parse_variable_names},
    {"EXECUTE TASK", STATEMENT_EXECUTE_TASK, parse_execute_task},
    {"EXECUTE ALERT", STATEMENT_EXECUTE_ALERT, parse_execute_alert},
    {"EXECUTE IMMEDIATE FROM", STATEMENT_EXECUTE_FILE, parse_execute_file},
    {"EXECUTE IMMEDIATE", STATEMENT_EXECUTE_IMMEDIATE, parse_execute_immediate},
    {"CALL", STATEMENT_CALL, parse_call_statement},
    {"GRANT", STATEMENT_GRANT, parse_grant},
    {"REVOKE", STATEMENT_REVOKE, parse_grant},
};

static void parse_by_keyword(Parser *p, Statement *s) {
    Suggestion suggestion = {.wanted = peek(p)->text.data};
    for (int i = 0; i < COUNT_OF(STATEMENTS); i++) {
        if (!accept_words(p, STATEMENTS[i].words)) continue;
        s->kind = STATEMENTS[i].kind;
        STATEMENTS[i].parse(p, s);
        return;
    }
    if (looking_at_any(p, "SAVEPOINT EXECUTE")) parser_refuse(p, suggestion.wanted);
    if (p->failed) return;
    suggestion_offer(&suggestion, "SELECT");
    for (int i = 0; i < COUNT_OF(STATEMENTS); i++) suggestion_offer(&suggestion, STATEMENTS[i].words);
    parser_expected(p, "a statement");
    if (suggestion.best) error_append(p->error, " (did you mean %s?)", suggestion.best);
}

// WITH name AS PROCEDURE … CALL name(…)
static void parse_anonymous_call(Parser *p, Statement *s) {
    CreateStatement *procedure = NEW(p->arena, CreateStatement);
    *procedure = (CreateStatement){.at = take(p).at, .object = KIND_PROCEDURE};
    procedure->name = parse_name(p);
    expect(p, "AS PROCEDURE");
    PROCEDURE_KIND.parse_create(p, procedure);
    if (looking_at(p, ",")) parser_fail(p, peek(p)->at, "a CTE beside an anonymous procedure is not supported");
    expect(p, "CALL");
    s->kind = STATEMENT_CALL;
    s->call.anonymous = procedure;
    parse_call_statement(p, s);
}

Statement *parse_one(Parser *p) {
    Statement *s = NEW(p->arena, Statement);
    const char *start = peek(p)->source.data;
    AttachmentSpecs outer = p->attachments;
    p->attachments = (AttachmentSpecs){0};
    s->at = peek(p)->at;
    if (parser_descend(p) && !at_statement_end(p)) {
        if (looking_at(p, "WITH") && token_is(peek_at(p, 3), "PROCEDURE") && token_is(peek_at(p, 2), "AS")) {
            parse_anonymous_call(p, s);
        } else if (looking_at_query(p) || looking_at_any(p, "( TABLE")) {
            s->kind = STATEMENT_QUERY;
            s->select.query = parse_query(p);
        } else if (looking_at_block(p)) {
            parse_block_statement(p, s);
        } else {
            parse_by_keyword(p, s);
        }
    }
    p->attachments = outer;
    p->depth--;
    s->source = parser_since(p, start);
    return s;
}

Statement *parse_chain(Parser *p) {
    const Variables *variables = p->variables;
    int binds = p->binds;
    Statement *link = parse_one(p);
    if (!looking_at(p, "-> >")) return link;
    Statement *s = NEW(p->arena, Statement);
    s->chain = (ChainStatement){STATEMENT_CHAIN, link->at, link->source};
    p->variables = NULL; // an earlier link may set them
    for (;; binds = p->binds, link = parse_one(p)) {
        if (link->kind == STATEMENT_NONE) parser_expected(p, "a statement");
        PUSH(p->arena, s->chain.links, (Source){link->source, link->at, false, binds});
        if (!accept_words(p, "-> >")) break;
    }
    p->variables = variables;
    s->source = parser_since(p, s->source.data);
    return s;
}

ParseStatus parse_statement(Arena *arena, Source *source, const Variables *variables, Statement **out, Error *error) {
    Parser p;
    parser_start(&p, arena, *source, variables, error);
    *out = parse_chain(&p);
    bool terminated = accept_words(&p, ";");
    if (!terminated && !at_statement_end(&p)) parser_expected(&p, "';'");
    if (source->open && p.saw_end && !terminated) return PARSE_NEEDS_MORE;
    if (p.failed) return PARSE_FAILED;
    Text used = {source->text.data, terminated ? (size_t)(p.consumed - source->text.data) : source->text.size};
    source->at = position_after(source->at, used);
    source->binds = p.binds;
    source->text = text_from(source->text, used.size);
    return PARSE_DONE;
}

Unfinished parse_unfinished(Arena *arena, Source source, const Variables *variables) {
    Error unused;
    Parser open;
    source.open = true;
    parser_start(&open, arena, source, variables, &unused);
    parse_chain(&open);
    peek(&open);

    Parser closed;
    source.open = false;
    parser_start(&closed, arena, source, variables, &unused);
    const Statement *statement = parse_chain(&closed);
    return (Unfinished){.statement = statement,
                        .whole = at_statement_end(&closed) && !closed.failed,
                        .undecided = open.undecided,
                        .last_name = open.last_name};
}

static bool try_outline(Arena *arena, const char *text, bool is_statement, SqlOutline *out) {
    Error unused;
    Parser p;
    *out = (SqlOutline){0};
    parser_start(&p, arena, source_of(text), NULL, &unused);
    p.outline = out;
    if (is_statement)
        parse_chain(&p);
    else
        parse_expression(&p);
    while (accept_words(&p, ";")) continue;
    return peek(&p)->kind == TOKEN_END && !p.failed;
}

bool parse_outline(Arena *arena, const char *text, SqlOutline *out) {
    return try_outline(arena, text, true, out) || try_outline(arena, text, false, out);
}

Statement *parse_only_statement(Arena *arena, Source source, const Variables *variables, Error *error) {
    Statement *first, *next;
    TRY(parse_statement(arena, &source, variables, &first, error));
    while (source.text.size) {
        TRY(parse_statement(arena, &source, NULL, &next, error));
        if (next->kind != STATEMENT_NONE)
            return FAIL_NULL(error, EINVAL, next->at, "one statement is expected here, and this is a second");
    }
    return first;
}
