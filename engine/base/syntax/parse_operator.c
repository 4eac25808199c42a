// Expressions, from OR down to the operators that follow a primary.
#include "base/syntax/parser.h"

static const Modifiers NO_MODIFIERS;

Node *node_new(Parser *p, NodeKind kind, Position at) {
    Node *node = NEW(p->arena, Node);
    node->kind = kind;
    node->at = at;
    node->modifiers = &NO_MODIFIERS;
    return node;
}

void node_add(Parser *p, Node *node, Node *argument) {
    PUSH(p->arena, node->args, argument);
    node->height = MAX(node->height, argument->height + 1);
    if (node->height > HEIGHT_LIMIT)
        parser_fail(p, node->at, "the expression is nested deeper than the limit of %d operators", HEIGHT_LIMIT);
}

Node *node_call(Parser *p, const char *function, Position at, Node *first, Node *second) {
    Node *node = node_new(p, NODE_CALL, at);
    node->word = function;
    if (first) node_add(p, node, first);
    if (second) node_add(p, node, second);
    return node;
}

Node *node_literal(Parser *p, Position at, Type type, Value value) {
    Node *node = node_new(p, NODE_LITERAL, at);
    node->type = type;
    node->value = value;
    return node;
}

static bool walk_ordering(Ordering order, bool (*visit)(const Node *, void *), void *context) {
    FOR_EACH (item, order)
        if (!node_walk(item->node, visit, context)) return false;
    return true;
}

bool node_walk(const Node *node, bool (*visit)(const Node *, void *), void *context) {
    if (!visit(node, context)) return false;
    FOR_EACH (argument, node->args)
        if (!node_walk(*argument, visit, context)) return false;
    const WindowSpec *over = node->modifiers->over;
    if (over) {
        FOR_EACH (key, over->partition)
            if (!node_walk(*key, visit, context)) return false;
        if (!walk_ordering(over->order, visit, context)) return false;
    }
    return walk_ordering(node->modifiers->within_group, visit, context);
}

// A key of a path keeps the letter case that it was written in.
static Node *parse_path_key(Parser *p) {
    const Token *next = peek(p);
    if (next->kind != TOKEN_WORD && next->kind != TOKEN_QUOTED) parser_expected(p, "a key");
    Token token = take(p);
    return node_literal(p, token.at, type_of(TYPE_VARCHAR),
                        value_text(token.kind == TOKEN_WORD ? token.source : token.text));
}

static Node *parse_postfix(Parser *p) {
    Node *node = parse_primary(p);
    for (bool in_path = false;;) {
        Position at = peek(p)->at;
        if (accept_words(p, "::")) {
            node = node_call(p, "CAST", at, node, NULL);
            node->kind = NODE_CAST;
            node->type = parse_type(p);

        } else if (accept_words(p, ":") || (in_path && accept_words(p, "."))) {
            node = node_call(p, "GET", at, node, parse_path_key(p));
            in_path = true;
        } else if (accept_words(p, "[")) {
            node = node_call(p, "GET", at, node, parse_expression(p));
            expect(p, "]");
            in_path = true;
        } else if (looking_at(p, "COLLATE") && peek_at(p, 1)->kind == TOKEN_STRING) {
            take(p);
            node = node_call(p, "COLLATE", at, node, parse_primary(p));
        } else {
            return node;
        }
    }
}

static bool looking_at_prefix(Parser *p) {
    if (looking_at_any(p, "- +")) return true;
    bool keyword = looking_at(p, "CONNECT_BY_ROOT") || (p->in_connect_by && looking_at(p, "PRIOR")) ||
                   (p->in_recognition && looking_at_any(p, "RUNNING FINAL") && token_is(peek_at(p, 2), "("));
    return keyword && (token_is_name(peek_at(p, 1)) || token_is(peek_at(p, 1), "("));
}

static Node *parse_signed(Parser *p) {
    if (!looking_at_prefix(p)) return parse_postfix(p);
    Token sign = take(p);
    Node *operand = parser_descend(p) ? parse_signed(p) : node_new(p, NODE_LITERAL, sign.at);
    p->depth--;
    return node_call(p, sign.text.data, sign.at, operand, NULL);
}

static Node *parse_product(Parser *p) {
    Node *node = parse_signed(p);
    while (looking_at_any(p, "* / %")) {
        Token token = take(p);
        node = node_call(p, token.text.data, token.at, node, parse_signed(p));
    }
    return node;
}

static Node *parse_sum(Parser *p) {
    Node *node = parse_product(p);
    while (looking_at_any(p, "+ -")) {
        Token token = take(p);
        node = node_call(p, token.text.data, token.at, node, parse_product(p));
    }
    return node;
}

// One node for a whole run of an associative operator, so that long runs stay shallow.
static Node *parse_run(Parser *p, const char *operator, Node * (*parse_item)(Parser *)) {
    Node *first = parse_item(p);
    if (!looking_at(p, operator)) return first;
    Node *node = node_call(p, operator, peek(p)->at, first, NULL);
    while (accept_words(p, operator)) node_add(p, node, parse_item(p));
    return node;
}

Node *parse_operand(Parser *p) {
    return parse_run(p, "||", parse_sum);
}

static Node *negate_if(Parser *p, bool negated, Node *node) {
    return negated ? node_call(p, "NOT", node->at, node, NULL) : node;
}

static Node *quantified(Parser *p, const char *comparison, Position at, Node *left, Query *query) {
    Node *node = node_call(p, comparison, at, NULL, NULL);
    node->kind = NODE_QUANTIFIED;
    node->query = query;
    if (left->kind != NODE_TUPLE)
        node_add(p, node, left);
    else
        FOR_EACH (item, left->args) node_add(p, node, *item);
    return node;
}

// Comparing tuples is comparing their members.
static Node *equality(Parser *p, Position at, Node *left, Node *right) {
    if (left->kind != NODE_TUPLE || right->kind != NODE_TUPLE) return node_call(p, "=", at, left, right);
    if (left->args.count != right->args.count)
        parser_fail(p, at, "the rows compared have %d and %d values", left->args.count, right->args.count);
    Node *all = node_call(p, "AND", at, NULL, NULL);
    for (int i = 0; i < MIN(left->args.count, right->args.count); i++)
        node_add(p, all, equality(p, at, left->args.items[i], right->args.items[i]));
    return all;
}

// For a form that is spelt out with its left side in several places, which must still be computed once.
static Node *repeating(Node *whole, Node *left) {
    whole->repeats = left->repeated = true;
    if (left->kind == NODE_TUPLE)
        FOR_EACH (part, left->args) repeating(whole, *part);
    return whole;
}

static Node *parse_in(Parser *p, Position at, Node *left) {
    expect(p, "(");
    Node *node;
    if (looking_at_query(p)) {
        node = quantified(p, "=", at, left, parse_query(p));
    } else {
        Nodes items = {0};
        do PUSH(p->arena, items, parse_spreadable(p));
        while (accept_words(p, ","));
        if (items.count == 1 && items.items[0]->kind == NODE_SUBQUERY) {
            node = quantified(p, "=", at, left, parse_query_rest(p, items.items[0]->query));
        } else {
            bool tuples = left->kind == NODE_TUPLE;
            node = node_call(p, tuples ? "OR" : "IN", at, tuples ? NULL : left, NULL);
            FOR_EACH (item, items) node_add(p, node, tuples ? equality(p, at, left, *item) : *item);
            if (tuples) repeating(node, left);
        }
    }
    expect(p, ")");
    return node;
}

static Node *parse_like(Parser *p, Node *left) {
    Token operator= take(p);
    Node *all = NULL;
    Nodes patterns = {0};
    if (looking_at_any(p, "ANY ALL")) {
        all = repeating(node_call(p, same(take(p).text.data, "ANY") ? "OR" : "AND", operator.at, NULL, NULL), left);
        expect(p, "(");
        patterns = parse_expressions(p);
        expect(p, ")");
    } else {
        PUSH(p->arena, patterns, parse_operand(p));
    }
    Node *escape = accept_words(p, "ESCAPE") ? parse_operand(p) : NULL;
    FOR_EACH (pattern, patterns) {
        Node *one = node_call(p, operator.text.data, operator.at, left, *pattern);
        if (escape) node_add(p, one, escape);
        if (!all) return one;
        node_add(p, all, one);
    }
    return all ? all : left;
}

static Node *parse_is(Parser *p, Position at, Node *left) {
    bool negated = accept_words(p, "NOT");
    if (accept_words(p, "DISTINCT FROM"))
        return negate_if(p, !negated, node_call(p, "EQUAL_NULL", at, left, parse_operand(p)));
    if (looking_at_any(p, "TRUE FALSE"))
        return negate_if(p, negated, node_call(p, "EQUAL_NULL", at, left, parse_primary(p)));
    expect(p, "NULL");
    return negate_if(p, negated, node_call(p, "IS NULL", at, left, NULL));
}

static Node *parse_comparison(Parser *p, Node *left) {
    static const char *const operators[] = {"=", "<>", "<", ">=", ">", "<="}; // opposites side by side
    Token token = take(p);
    int index = token_is(&token, "!=") ? 1 : word_index("= <> < >= > <=", token.text);
    if (index < 0) return left;
    if (looking_at_any(p, "ANY SOME ALL")) {
        bool all = same(take(p).text.data, "ALL");
        expect(p, "(");
        Node *node = quantified(p, operators[index ^ all], token.at, left, parse_query(p));
        expect(p, ")");
        return negate_if(p, all, node);
    }
    Node *right = parse_operand(p);
    if (index < 2 && left->kind == NODE_TUPLE) return negate_if(p, index, equality(p, token.at, left, right));
    return node_call(p, operators[index], token.at, left, right);
}

static Node *parse_predicate(Parser *p) {
    static const char negatable[] = "IN BETWEEN LIKE ILIKE RLIKE REGEXP";
    Node *node = parse_operand(p);
    for (;;) {
        Position at = peek(p)->at;
        if (looking_at_any(p, ", )")) return node;
        bool negated = looking_at(p, "NOT") && peek_at(p, 1)->kind == TOKEN_WORD &&
                       word_index(negatable, peek_at(p, 1)->text) >= 0;
        if (negated) take(p);
        if (looking_at_any(p, "= <> != < <= > >=")) {
            node = parse_comparison(p, node);
        } else if (accept_words(p, "IS")) {
            node = parse_is(p, at, node);
        } else if (accept_words(p, "IN")) {
            node = parse_in(p, at, node);
        } else if (accept_words(p, "BETWEEN")) {
            Node *low = node_call(p, ">=", at, node, parse_operand(p));
            expect(p, "AND");
            node = repeating(node_call(p, "AND", at, low, node_call(p, "<=", at, node, parse_operand(p))), node);
        } else if (looking_at_any(p, "LIKE ILIKE")) {
            node = parse_like(p, node);
        } else if (accept_any(p, "RLIKE REGEXP")) {
            node = node_call(p, "REGEXP_LIKE", at, node, parse_operand(p));
        } else {
            return node;
        }
        node = negate_if(p, negated, node);
    }
}

static Node *parse_negation(Parser *p) {
    if (!looking_at(p, "NOT")) return parse_predicate(p);
    Position at = take(p).at;
    Node *operand = parser_descend(p) ? parse_negation(p) : node_new(p, NODE_LITERAL, at);
    p->depth--;
    return node_call(p, "NOT", at, operand, NULL);
}

static Node *parse_conjunction(Parser *p) {
    return parse_run(p, "AND", parse_negation);
}

Node *parse_expression(Parser *p) {
    const char *start = peek(p)->source.data;
    Node *node = parser_descend(p) ? parse_run(p, "OR", parse_conjunction) : node_new(p, NODE_LITERAL, NOWHERE);
    p->depth--;
    node->source = parser_since(p, start);
    return node;
}

const char *parse_expression_text(Parser *p) {
    return parser_copy_since(p, parse_expression(p)->source.data);
}

Node *parse_spreadable(Parser *p) {
    Position at = peek(p)->at;
    return accept_words(p, "* *") ? node_call(p, "**", at, parse_expression(p), NULL) : parse_expression(p);
}

Nodes parse_expressions(Parser *p) {
    Nodes nodes = {0};
    do PUSH(p->arena, nodes, parse_expression(p));
    while (accept_words(p, ","));
    return nodes;
}

Ordering parse_ordering(Parser *p) {
    Ordering order = {0};
    do {
        OrderItem item = {.node = accept_words(p, "ALL") ? node_new(p, NODE_STAR, peek(p)->at) : parse_expression(p)};
        item.descending = !accept_words(p, "ASC") && accept_words(p, "DESC");
        if (accept_words(p, "NULLS FIRST"))
            item.nulls = NULLS_FIRST;
        else if (accept_words(p, "NULLS LAST"))
            item.nulls = NULLS_LAST;
        PUSH(p->arena, order, item);
    } while (accept_words(p, ","));
    return order;
}

Node *parse_only_expression(Arena *arena, const char *text, Error *error) {
    Parser p;
    parser_start(&p, arena, source_of(text), NULL, error);
    Node *node = parse_expression(&p);
    if (peek(&p)->kind != TOKEN_END) parser_expected(&p, "the end of the expression");
    return p.failed ? NULL : node;
}
