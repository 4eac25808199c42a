// Literals, names, calls, and the expressions that have a syntax of their own.
#include "base/syntax/parser.h"

static Node *string_literal(Parser *p, Position at, Text text) {
    return node_literal(p, at, type_varchar(utf8_length(text)), value_text(text));
}

static Node *null_literal(Parser *p, Position at) {
    return node_literal(p, at, type_of(TYPE_NULL), NULL_VALUE);
}

static Node *parse_number(Parser *p) {
    Token token = take(p);
    Value value = {0};
    int scale;
    if (decimal_parse_exact(token.text, &value.n, &scale) == DECIMAL_OK)
        return node_literal(p, token.at, type_number(MAX(decimal_digits(value.n), scale + 1), scale), value);
    if (!strpbrk(token.text.data, ".eE") || !double_parse(token.text, &value.real))
        parser_fail(p, token.at, "the number %s is out of range: exact numbers have at most 38 digits",
                    EXCERPT(token.text));
    return node_literal(p, token.at, type_of(TYPE_FLOAT), value);
}

static Node *parse_binary(Parser *p) {
    Token token = take(p);
    Value value = {0};
    if (!hex_parse(p->arena, token.text, &value.text))
        parser_fail(p, token.at, "%s is not a hex-encoded binary value", EXCERPT(token.source));
    return node_literal(p, token.at, type_of(TYPE_BINARY), value);
}

static Node *parse_variable(Parser *p, Name table) {
    Token token = take(p);
    int64_t position = 0;
    Node *node = node_new(p, text_to_int(token.text, &position) ? NODE_POSITION : NODE_VARIABLE, token.at);
    if (node->kind == NODE_VARIABLE && table.parts.count)
        parser_fail(p, token.at, "syntax error: a variable cannot have a qualifier");
    node->word = token.text.data;
    node->value.n = position;
    *p->positions = (int)MAX(*p->positions, MIN(position, INT16_MAX));
    node->name = table;
    return node;
}

static Node *parse_bind(Parser *p) {
    Token token = take(p);
    Node *node = node_new(p, NODE_BIND, token.at);
    if (token_is(&token, "?"))
        node->word = arena_printf(p->arena, "%d", ++p->binds);
    else
        node->word = peek(p)->kind == TOKEN_NUMBER ? take(p).text.data : parse_identifier(p);
    return node;
}

static Node *subquery(Parser *p, NodeKind kind, Position at, Query *query) {
    Node *node = node_new(p, kind, at);
    node->query = query;
    expect(p, ")");
    return node;
}

static Node *parse_parenthesized(Parser *p) {
    Position at = take(p).at;
    if (looking_at_query(p)) return subquery(p, NODE_SUBQUERY, at, parse_query(p));

    Node *first = looking_at(p, "*") ? parse_star(p, (Name){0}) : parse_expression(p);
    if (first->kind == NODE_SUBQUERY && looking_at_query_rest(p))
        return subquery(p, NODE_SUBQUERY, at, parse_query_rest(p, first->query));
    if (looking_at(p, ",")) {
        first = node_call(p, NULL, at, first, NULL);
        first->kind = NODE_TUPLE;
        while (accept_words(p, ",")) node_add(p, first, parse_expression(p));
    }
    expect(p, ")");
    return first;
}

static Node *parse_array(Parser *p) {
    Node *node = node_call(p, "ARRAY_CONSTRUCT", take(p).at, NULL, NULL);
    if (!looking_at(p, "]")) do
            node_add(p, node, parse_spreadable(p));
        while (accept_words(p, ","));
    expect(p, "]");
    return node;
}

static Node *parse_argument(Parser *p);

static Node *parse_object_literal(Parser *p) {
    Node *node = node_call(p, "OBJECT_CONSTRUCT", take(p).at, NULL, NULL);
    while (!p->failed && !accept_words(p, "}")) {
        if (node->args.count) expect(p, ",");
        if (peek(p)->kind != TOKEN_STRING) {
            node_add(p, node, parse_argument(p));
            continue;
        }
        node_add(p, node, parse_primary(p));
        expect(p, ":");
        node_add(p, node, parse_expression(p));
    }
    return node;
}

// The arguments are each condition and its result, then the ELSE.
static Node *parse_case(Parser *p, Position at) {
    Node *subject = looking_at(p, "WHEN") ? NULL : parse_expression(p);
    Node *node = node_call(p, subject ? "SIMPLE CASE" : "CASE", at, subject, NULL);
    do {
        expect(p, "WHEN");
        node_add(p, node, parse_expression(p));
        expect(p, "THEN");
        node_add(p, node, parse_expression(p));
    } while (looking_at(p, "WHEN"));
    node_add(p, node, accept_words(p, "ELSE") ? parse_expression(p) : null_literal(p, at));
    expect(p, "END");
    return node;
}

static Node *cast_node(Parser *p, const char *word, Position at, Node *operand, Type type) {
    Node *node = node_call(p, word, at, operand, NULL);
    node->kind = NODE_CAST;
    node->type = type;
    return node;
}

static Node *parse_cast(Parser *p) {
    Token word = take(p);
    expect(p, "(");
    Node *operand = parse_expression(p);
    expect(p, "AS");
    Node *node = cast_node(p, word.text.data, word.at, operand, parse_type(p));
    if (accept_words(p, "RENAME FIELDS")) node->word = "RENAME FIELDS";
    if (accept_words(p, "ADD FIELDS")) node->word = "ADD FIELDS";
    expect(p, ")");
    return node;
}

static Node *parse_interval(Parser *p) {
    Node *node = node_new(p, NODE_INTERVAL, take(p).at);
    const char *text = parse_string(p);
    if (looking_at_any(p, "YEAR MONTH WEEK DAY HOUR MINUTE SECOND YEARS MONTHS WEEKS DAYS HOURS MINUTES SECONDS"))
        text = arena_printf(p->arena, "%s %s", text, take(p).text.data);
    node->value = value_string(text);
    return node;
}

static void parse_star_list(Parser *p, SelectItems *items, bool renames) {
    bool many = accept_words(p, "(");
    do {
        SelectItem item = {.node = renames ? parse_primary(p) : parse_expression(p)};
        accept_words(p, "AS");
        item.alias = parse_identifier(p);
        PUSH(p->arena, *items, item);
    } while (many && accept_words(p, ","));
    if (many) expect(p, ")");
}

Node *parse_star(Parser *p, Name table) {
    Node *node = node_new(p, NODE_STAR, take(p).at);
    Modifiers *modifiers = NEW(p->arena, Modifiers);
    node->name = table;
    node->modifiers = modifiers;
    if (accept_words(p, "ILIKE")) modifiers->ilike = parse_string(p);
    if (accept_words(p, "EXCLUDE")) {
        if (looking_at(p, "("))
            modifiers->excluded = parse_identifier_list(p);
        else
            PUSH(p->arena, modifiers->excluded, parse_identifier(p));
    }
    if (accept_words(p, "REPLACE")) parse_star_list(p, &modifiers->replaced, false);
    if (accept_words(p, "RENAME")) parse_star_list(p, &modifiers->renamed, true);
    return node;
}

static FrameBound parse_bound(Parser *p) {
    if (accept_words(p, "UNBOUNDED PRECEDING")) return (FrameBound){.kind = BOUND_START};
    if (accept_words(p, "UNBOUNDED FOLLOWING")) return (FrameBound){.kind = BOUND_END};
    if (accept_words(p, "CURRENT ROW")) return (FrameBound){.kind = BOUND_CURRENT};
    Node *distance = parse_operand(p);
    if (accept_words(p, "PRECEDING")) return (FrameBound){BOUND_PRECEDING, distance};
    expect(p, "FOLLOWING");
    return (FrameBound){BOUND_FOLLOWING, distance};
}

static WindowSpec *parse_window(Parser *p) {
    WindowSpec *window = NEW(p->arena, WindowSpec);
    if (token_is_name(peek(p))) parser_fail(p, peek(p)->at, "named windows are not supported");
    expect(p, "(");
    if (accept_words(p, "PARTITION BY")) window->partition = parse_expressions(p);
    if (accept_words(p, "ORDER BY")) window->order = parse_ordering(p);
    if (looking_at_any(p, "ROWS RANGE")) {
        Token unit = take(p);
        window->has_frame = true;
        window->range = token_is(&unit, "RANGE");
        bool between = accept_words(p, "BETWEEN");
        window->start = parse_bound(p);
        window->end.kind = BOUND_CURRENT;
        if (between) {
            expect(p, "AND");
            window->end = parse_bound(p);
        }
        if (window->start.kind > window->end.kind || window->start.kind == BOUND_END || window->end.kind == BOUND_START)
            parser_fail(p, unit.at, "the window frame ends before it starts");
    }
    expect(p, ")");
    return window;
}

static void parse_null_treatment(Parser *p, Modifiers *modifiers) {
    if (accept_words(p, "IGNORE NULLS"))
        modifiers->ignore_nulls = true;
    else
        accept_words(p, "RESPECT NULLS");
}

static Node *parse_argument(Parser *p) {
    if (looking_at(p, "*") && !looking_at(p, "* *")) return parse_star(p, (Name){0});
    Position at = peek(p)->at;
    if (peek(p)->kind == TOKEN_LOCATION) return string_literal(p, at, take(p).text);
    if (looking_at_query(p)) {
        Node *node = node_new(p, NODE_SUBQUERY, peek(p)->at);
        node->query = parse_query(p);
        return node;
    }
    return parse_spreadable(p);
}

// NULL if none comes next. Only the arrow tells, so the parameters are tried on a copy of the parser.
static Node *parse_lambda(Parser *p) {
    Parser trial = *p;
    Modifiers *modifiers = NEW(p->arena, Modifiers);
    Position at = peek(p)->at;
    trial.error = &(Error){0};
    bool enclosed = accept_words(&trial, "(");
    do {
        Field parameter = {parse_identifier(&trial)};
        if (peek(&trial)->kind == TOKEN_WORD) parameter.type = parse_type(&trial);
        PUSH(p->arena, modifiers->parameters, parameter);
    } while (enclosed && accept_words(&trial, ","));
    if (trial.saw_end) parser_see_end(p);
    if ((enclosed && !accept_words(&trial, ")")) || !accept_words(&trial, "->")) return NULL;
    trial.error = p->error;
    trial.undecided = p->undecided;
    *p = trial;
    Node *node = node_call(p, NULL, at, parse_expression(p), NULL);
    node->kind = NODE_LAMBDA;
    node->modifiers = modifiers;
    node->source = node->args.items[0]->source;
    return node;
}

// EXTRACT(part FROM x), POSITION(a IN b) and SUBSTRING(s FROM i FOR n) have keywords where other calls have commas.
static void parse_arguments(Parser *p, Node *call, Modifiers *modifiers) {
    const char *separators = same(call->word, "EXTRACT")     ? ", FROM"
                             : same(call->word, "POSITION")  ? ", IN"
                             : same(call->word, "SUBSTRING") ? ", FROM FOR"
                                                             : ",";
    do {
        if (peek(p)->kind == TOKEN_WORD && token_is(peek_at(p, 1), "=>")) {
            while (modifiers->labels.count < call->args.count) PUSH(p->arena, modifiers->labels, NULL);
            PUSH(p->arena, modifiers->labels, take(p).text.data);
            take(p);
        } else if (modifiers->labels.count) {
            parser_fail(p, peek(p)->at, "an argument without a name cannot follow one with a name");
        }
        if (same(call->word, "MINHASH")) accept_words(p, "DISTINCT"); // which changes no minimum
        Node *lambda =
            call->args.count && word_in("FILTER TRANSFORM REDUCE ACCUMULATE", call->word) ? parse_lambda(p) : NULL;
        node_add(p, call,
                 lambda                                              ? lambda
                 : same(call->word, "POSITION") && !call->args.count ? parse_operand(p)
                                                                     : parse_argument(p));
    } while (accept_any(p, separators));
}

static Node *parse_call(Parser *p, Name name) {
    Node *call = node_call(p, name_last(name), name.at, NULL, NULL);
    Modifiers *modifiers = NEW(p->arena, Modifiers);
    call->name = name;
    call->modifiers = modifiers;
    if (p->outline) PUSH(p->arena, p->outline->calls, call);
    expect(p, "(");
    modifiers->distinct = !accept_words(p, "ALL") && accept_words(p, "DISTINCT");
    if (!looking_at(p, ")") && parser_descend(p)) {
        parse_arguments(p, call, modifiers);
        p->depth--;
    }
    parse_null_treatment(p, modifiers);
    expect(p, ")");
    if (accept_words(p, "WITHIN GROUP")) {
        expect(p, "( ORDER BY");
        modifiers->within_group = parse_ordering(p);
        expect(p, ")");
    }
    if (same(call->word, "NTH_VALUE") && !accept_words(p, "FROM FIRST"))
        modifiers->from_last = accept_words(p, "FROM LAST");
    parse_null_treatment(p, modifiers);
    if (looking_at(p, "FILTER ( WHERE")) parser_fail(p, peek(p)->at, "FILTER is not supported; use COUNT_IF or IFF");
    if (accept_words(p, "OVER")) modifiers->over = parse_window(p);
    return call;
}

static Node *parse_named(Parser *p) {
    Name name = {.at = peek(p)->at};
    // Some functions are named by reserved words.
    if (looking_at_any(p, "INSERT LIKE ILIKE RLIKE REGEXP") && token_is(peek_at(p, 1), "("))
        PUSH(p->arena, name.parts, take(p).text.data);
    else if (token_is_name(peek(p)))
        name = parse_name(p);
    else
        parser_expected(p, "an expression");
    if (looking_at(p, "(") && !looking_at(p, "( + )")) return parse_call(p, name);

    if (accept_words(p, ".")) return looking_at(p, "*") ? parse_star(p, name) : parse_variable(p, name);
    Node *node = node_new(p, NODE_NAME, name.at);
    node->name = name;
    return accept_words(p, "( + )") ? node_call(p, "(+)", name.at, node, NULL) : node;
}

static Node *parse_word(Parser *p) {
    Position at = peek(p)->at;
    if (accept_words(p, "NULL")) return null_literal(p, at);
    if (looking_at_any(p, "TRUE FALSE"))
        return node_literal(p, at, type_of(TYPE_BOOLEAN), value_int(take(p).text.data[0] == 'T'));
    if (accept_words(p, "CASE")) return parse_case(p, at);
    if (looking_at(p, "CAST (") || looking_at(p, "TRY_CAST (")) return parse_cast(p);
    if (accept_words(p, "EXISTS (")) return subquery(p, NODE_EXISTS, at, parse_query(p));
    if (looking_at(p, "INTERVAL") && peek_at(p, 1)->kind == TOKEN_STRING) return parse_interval(p);
    if (looking_at_any(p, "DATE TIME TIMESTAMP TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ FLOAT DECFLOAT UUID") &&
        peek_at(p, 1)->kind == TOKEN_STRING) {
        Type type = parse_type(p);
        return cast_node(p, "CAST", at, parse_primary(p), type);
    }
    if (looking_at_any(p, "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP") &&
        !token_is(peek_at(p, 1), "("))
        return node_call(p, take(p).text.data, at, NULL, NULL);
    return parse_named(p);
}

Node *parse_primary(Parser *p) {
    const Token *token = peek(p);
    Position at = token->at;
    switch (token->kind) {
    case TOKEN_NUMBER: return parse_number(p);
    case TOKEN_STRING: return string_literal(p, at, take(p).text);
    case TOKEN_BINARY: return parse_binary(p);
    case TOKEN_VARIABLE: return parse_variable(p, (Name){0});
    case TOKEN_WORD: return parse_word(p);
    default: break;
    }
    if (looking_at(p, "(")) return parse_parenthesized(p);
    if (looking_at(p, "[")) return parse_array(p);
    if (looking_at(p, "{")) return parse_object_literal(p);
    return looking_at_any(p, ": ?") ? parse_bind(p) : parse_named(p);
}
