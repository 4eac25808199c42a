// The statements that move files: COPY, LIST, REMOVE, PUT and GET.
#include "base/syntax/parser.h"

bool looking_at_location(Parser *p) {
    return peek(p)->kind == TOKEN_LOCATION || peek(p)->kind == TOKEN_STRING;
}

Location parse_location(Parser *p) {
    Location location = {.at = peek(p)->at, .text = ""};
    if (peek(p)->kind == TOKEN_LOCATION)
        location.text = take(p).text.data;
    else if (peek(p)->kind == TOKEN_WORD || peek(p)->kind == TOKEN_END)
        parser_expected(p, "a location, such as @stage/path");
    else
        location.text = parse_string(p);
    return location;
}

// HEADER may stand alone, and PARTITION BY has no equals sign.
static void parse_unload(Parser *p, UnloadStatement *s) {
    s->kind = STATEMENT_UNLOAD;
    s->location = parse_location(p);
    expect(p, "FROM");
    s->query = NEW(p->arena, Query);
    s->query->at = peek(p)->at;
    if (looking_at(p, "(")) {
        expect(p, "(");
        s->query = parse_query(p);
        expect(p, ")");
    } else {
        PUSH(p->arena, s->query->items, (SelectItem){.node = node_new(p, NODE_STAR, s->query->at)});
        s->query->from = NEW(p->arena, From);
        *s->query->from = (From){.kind = FROM_TABLE, .at = s->query->at, .name = parse_name(p)};
    }
    for (;;) {
        Position at = peek(p)->at;
        if (accept_words(p, "PARTITION BY"))
            s->partition = parse_expression(p);
        else if (parse_option(p, &s->options))
            continue;
        else if (accept_words(p, "HEADER"))
            PUSH(p->arena, s->options, (Option){.name = "HEADER", .at = at, .text = "TRUE"});
        else
            return;
    }
}

void parse_copy(Parser *p, Statement *statement) {
    CopyStatement *s = &statement->copy;
    parser_refuse(p, "FILES");
    expect(p, "INTO");
    if (looking_at_location(p)) {
        parse_unload(p, &statement->unload);
        return;
    }
    s->name = parse_name(p);
    if (accept_words(p, "(")) {
        s->names = parse_names(p);
        expect(p, ")");
    }
    s->location.at = peek(p)->at;
    if (accept_words(p, "FROM (")) {
        const Query *query = s->query = parse_query(p);
        expect(p, ")");
        if (query->kind != QUERY_SELECT || !query->from || query->from->kind != FROM_STAGE || query->where ||
            query->groups.count || query->group_all || query->having || query->qualify || query->distinct ||
            query->order.count || query->limit || query->with.count)
            parser_fail(
                p, query->at,
                "COPY takes only a select list FROM a stage: no WHERE, JOIN, GROUP BY, DISTINCT, ORDER BY or LIMIT");
        else
            s->location = query->from->location;
    } else if (accept_words(p, "FROM")) {
        s->location = parse_location(p);
    }
    parse_options(p, &s->options);
}

void parse_listing(Parser *p, Statement *statement) {
    FilesStatement *s = &statement->files;
    s->location = parse_location(p);
    parse_options(p, &s->options);
}

void parse_transfer(Parser *p, Statement *statement) {
    FilesStatement *s = &statement->files;
    Location first = parse_location(p), second = parse_location(p);
    s->location = s->kind == STATEMENT_PUT ? second : first;
    s->local = s->kind == STATEMENT_PUT ? first : second;
    parse_options(p, &s->options);
}
