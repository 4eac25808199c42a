// CREATE.
#include "syntax/parser.h"

static bool parse_clone(Parser *p, CreateStatement *s) {
    TRY(accept_words(p, "CLONE"));
    s->clone = true;
    s->other = parse_name(p);
    s->point = parse_point(p);
    parse_options(p, &s->options);
    return true;
}

static void parse_query_body(Parser *p, CreateStatement *s) {
    const char *start = peek(p)->source.data;
    s->query = parse_query(p);
    s->body = parser_copy_since(p, start);
}

static void parse_dynamic_clauses(Parser *p, CreateStatement *s) {
    for (;; parse_options(p, &s->options)) {
        parser_refuse(p, "FROZEN WHERE");
        parser_refuse(p, "IMMUTABLE WHERE");
        parser_refuse(p, "REQUIRE USER");
        if (accept_words(p, "BACKFILL FROM"))
            s->other = parse_name(p);
        else if (!accept_words(p, "START"))
            return;
        else if (!(s->point = parse_point(p)))
            parser_expected(p, "AT (");
    }
}

static void parse_table(Parser *p, CreateStatement *s) {
    parse_options(p, &s->options);
    if (s->object == KIND_TABLE && accept_words(p, "LIKE")) {
        s->like = true;
        s->other = parse_name(p);
    } else if (looking_at(p, "(")) {
        p->iceberg = same(s->subtype, "ICEBERG");
        parse_table_columns(p, (TableElements){s->subtype, &s->columns, &s->keys});
        p->iceberg = false;
    }
    parse_options(p, &s->options);
    if (s->like) return;
    if (s->object == KIND_DYNAMIC_TABLE) parse_dynamic_clauses(p, s);
    if (s->object == KIND_DYNAMIC_TABLE && accept_words(p, "REFRESH USING (")) {
        s->condition = parse_task_body(p);
        expect(p, ")");
    } else if (accept_words(p, "AS")) {
        parse_query_body(p, s);
    } else if (s->object != KIND_TABLE || (!s->columns.count && !s->subtype)) {
        parser_expected(p, s->object == KIND_TABLE ? "columns, LIKE, CLONE or AS" : "AS");
    }
}

static void parse_stream(Parser *p, CreateStatement *s) {
    parse_options(p, &s->options);
    expect(p, "ON");

    s->other_kind = parse_kind(p, false);
    if (s->other_kind == KIND_COUNT) parser_expected(p, "TABLE");
    s->other_subtype = p->subtype;
    s->other = parse_name(p);
    parse_options(p, &s->options);
    s->point = parse_point(p);
    parse_options(p, &s->options);
}

// The body is checked now and parsed again for each run, when its variables have values.
const char *parse_task_body(Parser *p) {
    const Variables *variables = p->variables;
    p->variables = NULL;
    Statement *body = parse_one(p);
    p->variables = variables;
    if (body->kind == STATEMENT_NONE) parser_expected(p, "a statement");
    return text_copy(p->arena, body->source).data;
}

static void parse_task(Parser *p, CreateStatement *s) {
    for (;;) {
        parse_options(p, &s->options);
        if (!s->names.count && accept_words(p, "AFTER"))
            s->names = parse_names(p);
        else if (!s->condition && accept_words(p, "WHEN"))
            s->condition = parse_expression_text(p);
        else
            break;
    }
    expect(p, "AS");
    s->body = parse_task_body(p);
}

static void parse_sequence(Parser *p, CreateStatement *s) {
    if (!looking_at(p, "WITH TAG")) accept_words(p, "WITH");
    for (;;) {
        Option option = {.at = peek(p)->at, .form = OPTION_NUMBER};
        if (looking_at_any(p, "START INCREMENT")) {
            option.name = take(p).text.data;
            accept_any(p, "WITH BY");
            accept_words(p, "=");
            option.text = arena_printf(p->arena, "%lld", (long long)parse_integer(p));
            PUSH(p->arena, s->options, option);
        } else if (!accept_any(p, "ORDER NOORDER") && !parse_option(p, &s->options)) {
            return;
        }
    }
}

static ColumnSpecs parse_parameters(Parser *p) {
    ColumnSpecs parameters = {0};
    expect(p, "(");
    while (!p->failed && !accept_words(p, ")")) {
        if (parameters.count) expect(p, ",");
        ColumnSpec parameter = {.at = peek(p)->at};
        parameter.name = parse_identifier(p);
        accept_any(p, "IN INPUT");
        parser_refuse(p, "OUT");
        parameter.type = parse_type(p);
        if (accept_words(p, "DEFAULT")) parameter.fallback = parse_expression_text(p);
        PUSH(p->arena, parameters, parameter);
    }
    return parameters;
}

static bool parse_routine_trait(Parser *p, CreateStatement *s) {
    Routine *routine = &s->routine;
    if (accept_words(p, "LANGUAGE"))
        routine->language = parse_identifier(p);
    else if (accept_words(p, "EXECUTE AS CALLER"))
        routine->as_caller = true;
    else if (accept_words(p, "NOT NULL"))
        routine->not_null = true;
    else if (accept_words(p, "RETURNS NULL ON NULL INPUT") || accept_words(p, "STRICT"))
        routine->strict = true;
    else
        return accept_words(p, "EXECUTE AS OWNER") || accept_words(p, "CALLED ON NULL INPUT") ||
               accept_any(p, "NULL VOLATILE IMMUTABLE MEMOIZABLE") || parse_option(p, &s->options);
    return true;
}

static void parse_routine(Parser *p, CreateStatement *s) {
    s->columns = parse_parameters(p);
    s->routine.language = "SQL";
    parse_options(p, &s->options);
    expect(p, "RETURNS");
    s->routine.returns_table = accept_words(p, "TABLE");
    if (s->routine.returns_table)
        s->routine.result_columns = parse_parameters(p);
    else
        s->routine.returns = parse_type(p);
    while (parse_routine_trait(p, s)) continue;
    expect(p, "AS");
    s->body = looking_at_any(p, "BEGIN DECLARE") ? parse_task_body(p) : parse_string(p);
}

void parse_create(Parser *p, Statement *statement) {
    CreateStatement *s = &statement->create;
    s->or_replace = accept_words(p, "OR REPLACE");
    s->or_alter = !s->or_replace && accept_words(p, "OR ALTER");
    accept_any(p, "LOCAL GLOBAL");
    accept_words(p, "SECURE");
    s->temporary = accept_any(p, "TEMPORARY TEMP VOLATILE");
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
    if (parse_clone(p, s)) return;
    switch (s->object) {
    case KIND_TABLE:
    case KIND_VIEW:
    case KIND_DYNAMIC_TABLE: parse_table(p, s); break;
    case KIND_STREAM: parse_stream(p, s); break;
    case KIND_PIPE:
        parse_options(p, &s->options);
        expect(p, "AS");
        bool enclosed = accept_words(p, "(");
        s->body = parse_task_body(p);
        if (enclosed) expect(p, ")");
        break;
    case KIND_TASK: parse_task(p, s); break;
    case KIND_SEQUENCE: parse_sequence(p, s); break;
    case KIND_FUNCTION:
    case KIND_PROCEDURE: parse_routine(p, s); break;
    default: parse_options(p, &s->options);
    }
}
