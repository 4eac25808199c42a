// The FROM clause.
#include "base/syntax/parser.h"

enum { JOIN_LIMIT = 63 };

static From *from_new(Parser *p, FromKind kind) {
    From *from = NEW(p->arena, From);
    from->kind = kind;
    from->at = peek(p)->at;
    return from;
}

static Point *parse_point_body(Parser *p) {
    Point *point = NEW(p->arena, Point);
    point->before = looking_at(p, "BEFORE");
    point->at = take(p).at;
    expect(p, "(");
    if (!looking_at_any(p, "TIMESTAMP OFFSET STATEMENT STREAM VERSION"))
        parser_expected(p, "TIMESTAMP, OFFSET, STATEMENT, STREAM or VERSION");
    point->kind = take(p).text.data;
    expect(p, "=>");
    point->value = parse_expression(p);
    expect(p, ")");
    return point;
}

Point *parse_point(Parser *p) {
    return looking_at(p, "AT (") || looking_at(p, "BEFORE (") ? parse_point_body(p) : NULL;
}

static void parse_history(Parser *p, From *from) {
    if (!from->changes && accept_words(p, "CHANGES (")) {
        from->changes = true;
        if (accept_words(p, "INFORMATION =>")) {
            from->append_only = accept_words(p, "APPEND_ONLY");
            if (!from->append_only) expect(p, "DEFAULT");
        }
        expect(p, ")");
    }
    if (!from->point) from->point = parse_point(p);
    if (from->changes && looking_at(p, "END (")) from->end = parse_point_body(p);
}

static void parse_from_alias(Parser *p, From *from) {
    const char *alias = looking_at(p, "RESAMPLE ( USING") ? NULL : parse_alias(p);
    if (!alias) return;
    from->alias = alias;
    if (looking_at(p, "(")) from->column_aliases = parse_identifier_list(p);
}

static From *parse_values(Parser *p) {
    From *from = from_new(p, FROM_QUERY);
    from->query = NEW(p->arena, Query);
    from->query->kind = QUERY_VALUES;
    from->query->at = take(p).at;
    from->query->rows = parse_value_rows(p);
    return from;
}

static From *parse_in_parentheses(Parser *p) {
    From *from = from_new(p, FROM_QUERY);
    expect(p, "(");
    if (looking_at_query(p)) {
        from->query = parse_query(p);
    } else {
        from = parse_from(p);
        if (from->kind == FROM_QUERY && !from->alias && looking_at_query_rest(p))
            from->query = parse_query_rest(p, from->query);
    }
    expect(p, ")");
    return from;
}

// TABLE(f(…)), or TABLE('name').
static From *parse_table_call(Parser *p) {
    From *from = from_new(p, FROM_FUNCTION);
    if (peek(p)->kind == TOKEN_WORD || peek(p)->kind == TOKEN_QUOTED) {
        from->call = parse_primary(p);
        if (from->call->kind != NODE_CALL)
            parser_fail(p, from->at, "syntax error: TABLE() takes a call of a table function");
        return from;
    }
    Error error;
    from->kind = FROM_TABLE;
    if (!parse_only_name(p->arena, text_of(parse_string(p)), &from->name, &error))
        parser_fail(p, from->at, "%s", error.message);
    from->name.at = from->at;
    return from;
}

static From *parse_staged(Parser *p) {
    From *from = from_new(p, FROM_STAGE);

    from->location = parse_location(p);
    from->positions = p->positions;
    if (!accept_words(p, "(")) return from;
    do {
        bool pattern = accept_words(p, "PATTERN =>");
        if (!pattern) expect(p, "FILE_FORMAT =>");
        *(pattern ? &from->pattern : &from->format) =
            token_is_name(peek(p)) ? name_as_sql(p, parse_name(p)) : parse_string(p);
    } while (accept_words(p, ","));
    expect(p, ")");
    return from;
}

static From *parse_source(Parser *p) {
    bool lateral = accept_words(p, "LATERAL");
    From *from;
    int64_t back;
    if (peek(p)->kind == TOKEN_VARIABLE && text_to_int(peek(p)->text, &back)) {
        from = from_new(p, FROM_PIPED);
        from->back = (int)MIN(back, INT32_MAX);
        take(p);
    } else if (looking_at_location(p)) {
        from = parse_staged(p);
    } else if (looking_at(p, "DIRECTORY (") && peek_at(p, 2)->kind != TOKEN_WORD) {
        from = from_new(p, FROM_DIRECTORY);
        expect(p, "DIRECTORY (");
        from->location = parse_location(p);
        expect(p, ")");
    } else if (looking_at(p, "(")) {
        from = parse_in_parentheses(p);
    } else if (looking_at(p, "VALUES")) {
        from = parse_values(p);
    } else if (accept_words(p, "TABLE (")) {
        from = parse_table_call(p);
        expect(p, ")");
    } else if (lateral) {
        from = parse_table_call(p);
    } else {
        from = from_new(p, FROM_TABLE);
        from->name = parse_name(p);
        parse_history(p, from);
    }
    from->lateral |= lateral;
    return from;
}

static void parse_pivot_items(Parser *p, From *from) {
    do {
        SelectItem item = {.node = parse_expression(p)};
        item.alias = parse_alias(p);
        PUSH(p->arena, from->items, item);
    } while (accept_words(p, ","));
}

static void parse_pivot(Parser *p, From *from) {
    expect(p, "(");
    from->call = parse_primary(p);
    if (from->call->kind != NODE_CALL) parser_fail(p, from->call->at, "syntax error: PIVOT starts with an aggregate");
    if (!looking_at(p, "FOR")) from->value_column = parse_alias(p);
    expect(p, "FOR");
    from->key_column = parse_identifier(p);
    expect(p, "IN (");
    if (p->outline) p->outline->pivots_by_rows |= looking_at_query(p) || looking_at(p, "ANY");
    if (looking_at_query(p))
        from->query = parse_query(p);
    else if (!accept_words(p, "ANY"))
        parse_pivot_items(p, from);
    else if (accept_words(p, "ORDER BY"))
        from->order = parse_ordering(p);
    expect(p, ")");
    if (accept_words(p, "DEFAULT ON NULL")) from->fallback = parse_primary(p);
    expect(p, ")");
}

static void parse_unpivot(Parser *p, From *from) {
    from->include_nulls = !accept_words(p, "EXCLUDE NULLS") && accept_words(p, "INCLUDE NULLS");
    expect(p, "(");
    from->value_column = parse_identifier(p);
    expect(p, "FOR");
    from->key_column = parse_identifier(p);
    expect(p, "IN (");
    parse_pivot_items(p, from);
    expect(p, ") )");
}

static void parse_sample(Parser *p, From *from) {
    accept_any(p, "BERNOULLI ROW SYSTEM BLOCK");
    expect(p, "(");
    from->call = parse_operand(p);
    from->by_rows = accept_words(p, "ROWS");
    expect(p, ")");
    if (accept_any(p, "SEED REPEATABLE")) from->fallback = parse_primary(p);
}

static void parse_resample(Parser *p, From *from) {
    expect(p, "( USING");
    from->key_column = parse_identifier(p);
    expect(p, "INCREMENT BY");
    from->call = parse_operand(p);
    if (accept_words(p, "PARTITION BY")) do
            PUSH(p->arena, from->partition, parse_identifier(p));
        while (accept_words(p, ","));
    if (accept_words(p, "METADATA_COLUMNS")) parse_pivot_items(p, from);
    expect(p, ")");
}

// What may follow a table or a join, and makes other rows of it.
static From *parse_suffixes(Parser *p, From *from) {
    int depth = p->depth;
    static const struct {
        FromKind kind;
        void (*parse)(Parser *p, From *from);
    } suffixes[] = {{FROM_PIVOT, parse_pivot},   {FROM_UNPIVOT, parse_unpivot},       {FROM_SAMPLE, parse_sample},
                    {FROM_SAMPLE, parse_sample}, {FROM_RECOGNIZE, parse_recognition}, {FROM_RESAMPLE, parse_resample}};
    static const char words[] = "PIVOT UNPIVOT SAMPLE TABLESAMPLE MATCH_RECOGNIZE RESAMPLE";
    while (looking_at_any(p, words) && parser_descend(p)) {
        int which = word_index(words, peek(p)->text);
        From *outer = from_new(p, suffixes[which].kind);
        take(p);
        outer->left = from;
        suffixes[which].parse(p, outer);
        parse_from_alias(p, outer);
        from = outer;
    }
    p->depth = depth;
    return from;
}

From *parse_table_reference(Parser *p) {
    int depth = p->depth;
    From *from = parser_descend(p) ? parse_source(p) : from_new(p, FROM_TABLE);
    parse_from_alias(p, from);
    if (from->kind == FROM_TABLE) parse_history(p, from);
    from = parse_suffixes(p, from);
    p->depth = depth;
    return from;
}

// Up to its condition. Gives whether it is a CROSS JOIN.
static bool parse_join(Parser *p, From *join) {
    join->natural = accept_words(p, "NATURAL");
    if (accept_words(p, "LEFT"))
        join->join = JOIN_LEFT;
    else if (accept_words(p, "RIGHT"))
        join->join = JOIN_RIGHT;
    else if (accept_words(p, "FULL"))
        join->join = JOIN_FULL;
    bool cross = join->join == JOIN_INNER && accept_words(p, "CROSS");
    if (!cross) accept_words(p, join->join == JOIN_INNER ? "INNER" : "OUTER");
    accept_words(p, "DIRECTED"); // which only fixes the order of the work
    bool closest = accept_words(p, "ASOF");
    expect(p, "JOIN");
    join->right = parse_table_reference(p);
    if (closest) {
        expect(p, "MATCH_CONDITION (");
        join->closest = parse_expression(p);
        expect(p, ")");
    }
    return cross;
}

static From *join_new(Parser *p, From *left, int *count) {
    From *join = from_new(p, FROM_JOIN);
    if (++*count > JOIN_LIMIT) parser_fail(p, join->at, "the query has more than the limit of %d joins", JOIN_LIMIT);
    join->left = left;
    return join;
}

// Takes the joins that follow `outer`, up to `last`, into its right side: a JOIN b JOIN c ON x ON y is
// a JOIN (b JOIN c ON x) ON y.
static void nest_joins(From *outer, From *last) {
    From *next = last;
    while (next->left != outer) next = next->left;
    next->left = outer->right;
    next->chained = false;
    outer->right = last;
}

// A table and the JOINs after it. A condition belongs to the last of them that has none yet.
static From *parse_joins(Parser *p, From *first, int *count) {
    LIST(From *) open = {0};
    From *from = first;
    bool chained = false;
    while (looking_at_any(p, "JOIN INNER LEFT RIGHT FULL CROSS NATURAL ASOF")) {
        from = join_new(p, from, count);
        from->chained = chained;
        bool cross = parse_join(p, from);
        // A CROSS JOIN may have a condition too, if there is no other to take it.
        if (!from->natural && (!cross || (!open.count && looking_at_any(p, "ON USING")))) PUSH(p->arena, open, from);
        while (open.count && looking_at_any(p, "ON USING")) {
            From *join = open.items[--open.count];
            if (join != from) nest_joins(join, from);
            from = join;
            if (accept_words(p, "ON"))
                join->on = parse_expression(p);
            else if (accept_words(p, "USING"))
                join->using = parse_identifier_list(p);
        }
        chained = !looking_at_any(p, "PIVOT UNPIVOT");
        if (!chained) {
            open.count = 0;
            from = parse_suffixes(p, from);
        }
    }
    return from;
}

static bool reads_no_row(const Node *node, void *unused) {
    (void)unused;
    return !node->query && !ONE_OF(node->kind, NODE_NAME, NODE_POSITION, NODE_STAR);
}

static bool may_read_left(const From *from) {
    return from->kind == FROM_FUNCTION ? !node_walk(from->call, reads_no_row, NULL) : from->lateral;
}

// A comma binds more loosely than JOIN. But `a, (b JOIN c)` has the rows of `(a, b) JOIN c`, and likewise with LEFT,
// and in the second form the conditions and table functions can read `a`. So the comma goes beneath those joins. It
// stays above a RIGHT or FULL JOIN, and if `b` may read `a`, that whole join is then lateral.
static From *put_comma(From *comma, From *first, From *joins) {
    bool lateral = may_read_left(first);
    From *above = NULL;
    comma->right = joins;
    for (From *join = joins; join != first; join = join->left) {
        if (join->kind == FROM_JOIN ? ONE_OF(join->join, JOIN_RIGHT, JOIN_FULL) : !lateral) break;
        above = join;
        comma->right = join->left;
    }
    if (comma->right != first) comma->right->lateral = lateral;
    if (!above) return comma;
    above->left = comma;
    above->chained = true;
    return joins;
}

From *parse_from(Parser *p) {
    int count = 0;
    From *from = parse_joins(p, parse_table_reference(p), &count);
    for (;;) {
        if (looking_at(p, ", WHERE")) take(p);
        if (!looking_at(p, ",")) return from;
        From *comma = join_new(p, from, &count);
        comma->comma = true;
        take(p);
        From *first = parse_table_reference(p);
        from = put_comma(comma, first, parse_joins(p, first, &count));
    }
}
