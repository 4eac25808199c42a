// The options of CREATE and ALTER. Which ones an object takes is checked when the statement runs.
#include "base/syntax/parser.h"

const Option *option_find(Options options, const char *name) {
    FOR_EACH (option, options)
        if (same(option->name, name)) return option;
    return NULL;
}

const char *name_as_sql(Parser *p, Name name) {
    SCOPED_BUFFER(out);
    FOR_EACH (part, name.parts) {
        if (out.size) buffer_char(&out, '.');
        name_print(&out, *part);
    }
    return text_copy(p->arena, text_in(&out)).data;
}

static void parse_option_value(Parser *p, Option *option) {
    const char *start = peek(p)->source.data;
    if (looking_at(p, "(") && parser_descend(p)) {
        take(p);
        option->form = OPTION_LIST;
        while (!p->failed && !accept_words(p, ")")) {
            if (parse_option(p, &option->items)) continue;
            Option item = {.at = peek(p)->at};
            parse_option_value(p, &item);
            if (accept_words(p, "=")) parse_option_value(p, &item); // as in SECRETS = ('name' = secret)
            PUSH(p->arena, option->items, item);
            accept_words(p, ",");
        }
        option->text = parser_copy_since(p, start);
        p->depth--;
    } else if (peek(p)->kind == TOKEN_NUMBER || looking_at(p, "-")) {
        accept_words(p, "-");
        if (peek(p)->kind != TOKEN_NUMBER) parser_expected(p, "a number");
        take(p);
        option->form = OPTION_NUMBER;
        option->text = parser_copy_since(p, start);
    } else if (token_is_name(peek(p))) {
        option->text = name_as_sql(p, parse_name(p));
    } else if (peek(p)->kind == TOKEN_WORD || peek(p)->kind == TOKEN_LOCATION) {
        option->text = take(p).text.data;
    } else {
        option->form = OPTION_STRING;
        option->text = parse_string(p);
    }
}

// Makes a list of a lone string.
static void enlist(Parser *p, Option *option) {
    PUSH(p->arena, option->items, (Option){NULL, option->at, OPTION_STRING, option->text});

    option->form = OPTION_LIST;
    option->text = arena_printf(p->arena, "(%s)", string_text(p->arena, text_of(option->text)));
}

static void add_option(Parser *p, Options *options, Option option) {
    if (option_find(*options, option.name)) parser_fail(p, option.at, "%s is given twice", option.name);
    PUSH(p->arena, *options, option);
}

const char *parse_rest(Parser *p) {
    const char *start = peek(p)->source.data;
    while (!at_statement_end(p) && !p->failed)
        peek(p)->kind == TOKEN_INVALID ? parser_expected(p, "more") : (void)take(p);
    return parser_copy_since(p, start);
}

static bool parse_clause(Parser *p, Option *option) {
    option->form = OPTION_CLAUSE;
    if (looking_at(p, "CLUSTER BY") || looking_at(p, "PARTITION BY (")) {
        option->name = same(take(p).text.data, "CLUSTER") ? "CLUSTER BY" : "PARTITION BY";
        take(p);
        accept_words(p, "LINEAR");
        expect(p, "(");
        const char *start = peek(p)->source.data;
        parse_expressions(p);
        option->text = parser_copy_since(p, start);
        expect(p, ")");
    } else if (looking_at(p, "COPY GRANTS") || looking_at(p, "COPY TAGS")) {
        option->name = looking_at(p, "COPY TAGS") ? "COPY TAGS" : "COPY GRANTS";
        option->text = "";
        expect(p, option->name);
    } else if (accept_words(p, "WITH MANAGED ACCESS")) {
        option->name = "WITH MANAGED ACCESS";
        option->text = "";
    }
    return option->name != NULL;
}

bool parse_option(Parser *p, Options *options) {
    parser_refuse(p, "WITH CONTACT");
    parser_refuse(p, "EXECUTE AS USER");
    if (parse_attachment(p, NULL)) {
        accept_words(p, ",");
        return true;
    }
    Option option = {.at = peek(p)->at};
    if (!parse_clause(p, &option)) {
        if (looking_at(p, "WITH") && peek_at(p, 1)->kind == TOKEN_WORD && token_is(peek_at(p, 2), "=")) take(p);
        if (peek(p)->kind != TOKEN_WORD || !token_is(peek_at(p, 1), "=")) return false;
        option.name = take(p).text.data;
        if (same(option.name, "LAG")) option.name = "TARGET_LAG"; // its old name
        option.form = OPTION_WORD;
        take(p);
        parse_option_value(p, &option);
        if (same(option.name, "NULL_IF") && option.form == OPTION_STRING) enlist(p, &option);
    }
    add_option(p, options, option);
    accept_words(p, ",");
    return true;
}

void parse_options(Parser *p, Options *options) {
    while (parse_option(p, options)) continue;
}

void parse_set_or_unset(Parser *p, Options *options) {
    Position at = peek(p)->at;
    if (accept_words(p, "SET SECURE")) {
        add_option(p, options, (Option){.name = "SECURE", .at = at, .text = ""});
    } else if (accept_words(p, "UNSET")) {
        do {
            at = peek(p)->at;
            add_option(p, options, (Option){.name = parse_identifier(p), .at = at});
        } while (accept_words(p, ","));
    } else {
        expect(p, "SET");
        parse_options(p, options);
        if (!options->count) parser_expected(p, "NAME = value");
    }
}

bool parse_only_options(Arena *arena, const char *text, Options *out, Error *error) {
    Parser p;
    Option list = {0};
    parser_start(&p, arena, source_of(text), NULL, error);
    parse_option_value(&p, &list);
    *out = list.items;
    return !p.failed;
}
