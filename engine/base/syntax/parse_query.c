// SELECT, VALUES, WITH and the set operations.
#include "base/syntax/parser.h"

enum { GROUPING_SET_LIMIT = 256 };

static Query *query_new(Parser *p, QueryKind kind, Position at) {
    Query *query = NEW(p->arena, Query);
    query->kind = kind;
    query->at = at;
    if (p->outline && kind == QUERY_SELECT) PUSH(p->arena, p->outline->selects, query);
    return query;
}

bool looking_at_query(Parser *p) {
    return looking_at_any(p, "SELECT WITH");
}

bool looking_at_query_rest(Parser *p) {
    return looking_at_any(p, "UNION EXCEPT MINUS INTERSECT ORDER LIMIT");
}

const char *parse_alias(Parser *p) {
    // Words that are not reserved, but start a clause where a bare alias could stand.
    static const char clauses[] =
        "LIMIT OFFSET FETCH EXCEPT JOIN INNER LEFT RIGHT FULL CROSS NATURAL USING LATERAL ASOF "
        "PIVOT UNPIVOT MATCH_RECOGNIZE MATCH_CONDITION WINDOW RETURNING";
    if (accept_words(p, "AS")) return parse_identifier(p);
    return token_is_name(peek(p)) && !looking_at_any(p, clauses) ? take_name(p) : NULL;
}

NodeRows parse_value_rows(Parser *p) {
    NodeRows rows = {0};
    do {
        Nodes row = {0};
        expect(p, "(");
        do PUSH(p->arena, row, looking_at(p, "DEFAULT") ? node_new(p, NODE_DEFAULT, take(p).at) : parse_expression(p));
        while (accept_words(p, ","));
        expect(p, ")");
        PUSH(p->arena, rows, row);
    } while (looking_at(p, ", (") && !token_is(peek_at(p, 2), "SELECT") && accept_words(p, ","));
    return rows;
}

static Nodes concatenate(Parser *p, Nodes a, Nodes b) {
    Nodes both = {0};
    FOR_EACH (node, a) PUSH(p->arena, both, *node);
    FOR_EACH (node, b) PUSH(p->arena, both, *node);
    return both;
}

// One key, or several in parentheses.
static Nodes parse_group_unit(Parser *p) {
    Nodes keys = {0};
    if (accept_words(p, "( )")) return keys;
    Node *node = parse_expression(p);
    if (node->kind == NODE_TUPLE) return node->args;
    PUSH(p->arena, keys, node);
    return keys;
}

static void add_set(Parser *p, NodeRows *sets, Nodes set) {
    if (sets->count < GROUPING_SET_LIMIT)
        PUSH(p->arena, *sets, set);
    else
        parser_fail(p, peek(p)->at, "GROUP BY has more than the limit of %d grouping sets", GROUPING_SET_LIMIT);
}

// The grouping sets that one item of GROUP BY stands for.
static NodeRows parse_group_item(Parser *p) {
    NodeRows sets = {0};
    bool rollup = accept_words(p, "ROLLUP (");
    if (rollup || accept_words(p, "CUBE (")) {
        add_set(p, &sets, (Nodes){0});
        do {
            Nodes unit = parse_group_unit(p);
            for (int count = sets.count, i = rollup ? count - 1 : 0; i < count; i++)
                add_set(p, &sets, concatenate(p, sets.items[i], unit));
        } while (accept_words(p, ","));
        expect(p, ")");
    } else if (accept_words(p, "GROUPING SETS (") && parser_descend(p)) {
        do {
            NodeRows inner = parse_group_item(p);
            FOR_EACH (set, inner) add_set(p, &sets, *set);
        } while (accept_words(p, ","));
        expect(p, ")");
        p->depth--;
    } else {
        add_set(p, &sets, parse_group_unit(p));
    }
    return sets;
}

static NodeRows parse_groups(Parser *p) {
    NodeRows sets = parse_group_item(p);
    while (accept_words(p, ",")) {
        NodeRows next = parse_group_item(p), product = {0};
        FOR_EACH (left, sets)
            FOR_EACH (right, next) add_set(p, &product, concatenate(p, *left, *right));
        sets = product;
    }
    return sets;
}

static void parse_select_items(Parser *p, Query *query) {
    do {
        if (query->items.count && looking_at(p, "FROM")) break; // Snowflake allows a comma after the last
        SelectItem item = {.node = looking_at(p, "*") ? parse_star(p, (Name){0}) : parse_expression(p)};
        if (item.node->kind != NODE_STAR) item.alias = parse_alias(p);
        PUSH(p->arena, query->items, item);
    } while (accept_words(p, ","));
}

// The conditions of CONNECT BY may have commas between them.
static void parse_hierarchy(Parser *p, Query *query) {
    if (!query->start_with && accept_words(p, "START WITH")) query->start_with = parse_expression(p);
    Position at = peek(p)->at;
    if (query->connect_by || !accept_words(p, "CONNECT BY")) return;
    parser_refuse(p, "NOCYCLE");
    bool outer = p->in_connect_by;
    p->in_connect_by = true;
    query->connect_by = node_call(p, "AND", at, NULL, NULL);
    do node_add(p, query->connect_by, parse_expression(p));
    while (accept_words(p, ","));
    p->in_connect_by = outer;
    parse_hierarchy(p, query);
}

static Query *parse_select(Parser *p) {
    Query *query = query_new(p, QUERY_SELECT, peek(p)->at);
    expect(p, "SELECT");
    query->distinct = !accept_words(p, "ALL") && accept_words(p, "DISTINCT");
    if (looking_at(p, "TOP") && peek_at(p, 1)->kind == TOKEN_NUMBER) {
        take(p);
        query->limit = parse_primary(p);
    }
    parse_select_items(p, query);
    if (accept_words(p, "INTO")) do {
            accept_words(p, ":");
            PUSH(p->arena, query->into, parse_identifier(p));
        } while (accept_words(p, ","));
    if (accept_words(p, "FROM")) query->from = parse_from(p);
    parse_hierarchy(p, query);
    if (accept_words(p, "WHERE")) query->where = parse_expression(p);
    parse_hierarchy(p, query);
    if (query->start_with && !query->connect_by) parser_expected(p, "CONNECT BY");
    if (accept_words(p, "GROUP BY ALL"))
        query->group_all = true;
    else if (accept_words(p, "GROUP BY"))
        query->groups = parse_groups(p);
    if (accept_words(p, "HAVING")) query->having = parse_expression(p);
    parser_refuse(p, "WINDOW");
    if (accept_words(p, "QUALIFY")) query->qualify = parse_expression(p);
    return query;
}

// A query in parentheses keeps its own ORDER BY, LIMIT and WITH apart from those around it.
static Query *enclose(Parser *p, Query *inner) {
    Query *query = query_new(p, QUERY_UNION, inner->at);
    PUSH(p->arena, query->arms, inner);
    return query;
}

// TABLE t is SELECT * FROM t.
static Query *parse_whole_table(Parser *p) {
    Query *query = query_new(p, QUERY_SELECT, take(p).at);
    Node *star = node_new(p, NODE_STAR, query->at);
    star->modifiers = NEW(p->arena, Modifiers);
    PUSH(p->arena, query->items, (SelectItem){.node = star});
    query->from = parse_table_reference(p);
    return query;
}

static Query *parse_term(Parser *p) {
    if (looking_at(p, "TABLE")) return parse_whole_table(p);
    if (!accept_words(p, "(")) return parse_select(p);
    Query *query = parse_query(p);
    expect(p, ")");
    return query->order.count || query->limit || query->with.count ? enclose(p, query) : query;
}

// Runs of one operation share a node, so that long ones stay shallow.
static Query *combine(Parser *p, Query *left, Query **run, QueryKind kind) {
    Position at = take(p).at;
    bool distinct = accept_words(p, "DISTINCT") || !accept_words(p, "ALL"), by_name = accept_words(p, "BY NAME");
    if (left == *run && left->kind == kind && left->distinct == distinct && left->by_name == by_name) return left;
    *run = query_new(p, kind, at);
    (*run)->distinct = distinct;
    (*run)->by_name = by_name;
    PUSH(p->arena, (*run)->arms, left);
    parser_descend(p);
    return *run;
}

static Query *parse_intersections(Parser *p, Query *query) {
    for (Query *run = NULL; looking_at(p, "INTERSECT");) {
        query = combine(p, query, &run, QUERY_INTERSECT);
        PUSH(p->arena, query->arms, parse_term(p));
    }
    return query;
}

static void parse_limit(Parser *p, Query *query) {
    if (query->limit && looking_at_any(p, "LIMIT FETCH"))
        parser_fail(p, peek(p)->at, "a query cannot have both TOP and a limit");
    if (accept_words(p, "LIMIT")) query->limit = parse_operand(p);
    if (accept_words(p, "OFFSET")) {
        query->offset = parse_operand(p);
        accept_any(p, "ROW ROWS");
    }
    if (accept_words(p, "FETCH")) {
        accept_any(p, "FIRST NEXT");
        query->limit = parse_operand(p);
        accept_any(p, "ROW ROWS");
        accept_words(p, "ONLY");
    }
    parser_refuse(p, "FOR UPDATE");
}

static Query *parse_after_term(Parser *p, Query *first) {
    int depth = p->depth;
    Query *query = parse_intersections(p, first);
    for (Query *run = NULL; looking_at_any(p, "UNION EXCEPT MINUS");) {
        query = combine(p, query, &run, looking_at(p, "UNION") ? QUERY_UNION : QUERY_EXCEPT);
        PUSH(p->arena, query->arms, parse_intersections(p, parse_term(p)));
    }
    p->depth = depth;
    if (accept_words(p, "ORDER BY")) query->order = parse_ordering(p);
    parse_limit(p, query);
    return query;
}

Query *parse_query_rest(Parser *p, Query *first) {
    return parse_after_term(p, enclose(p, first));
}

Query *parse_query(Parser *p) {
    Query head = {0}, *query = query_new(p, QUERY_SELECT, NOWHERE);
    if (parser_descend(p)) {
        if (accept_words(p, "WITH")) {
            accept_words(p, "RECURSIVE");
            do {
                Cte cte = {.name = parse_identifier(p)};
                if (looking_at(p, "(")) cte.columns = parse_identifier_list(p);
                expect(p, "AS");

                expect(p, "(");
                cte.query = parse_query(p);
                expect(p, ")");
                PUSH(p->arena, head.with, cte);
            } while (accept_words(p, ","));
        }
        query = parse_after_term(p, parse_term(p));
        query->with = head.with;
    }
    p->depth--;
    return query;
}
