// INSERT, UPDATE, DELETE and MERGE.
#include "base/syntax/parser.h"

static Names parse_target_columns(Parser *p) {
    if (!looking_at(p, "(") || !token_is_name(peek_at(p, 1))) return (Names){0};
    take(p);
    Names columns = parse_names(p);
    expect(p, ")");
    return columns;
}

static Nodes parse_one_row(Parser *p) {
    Position at = peek(p)->at;
    NodeRows rows = parse_value_rows(p);
    if (rows.count > 1) parser_fail(p, at, "syntax error: VALUES takes one row here");
    return rows.count ? rows.items[0] : (Nodes){0};
}

static void parse_into_clauses(Parser *p, DmlStatement *s, Node *condition, int branch) {
    do {
        Change change = {.kind = CHANGE_INSERT, .at = peek(p)->at, .condition = condition, .branch = branch};
        expect(p, "INTO");
        change.table = parse_name(p);
        change.columns = parse_target_columns(p);
        if (accept_words(p, "VALUES")) change.values = parse_one_row(p);
        PUSH(p->arena, s->changes, change);
    } while (looking_at(p, "INTO"));
}

static void parse_multi_insert(Parser *p, DmlStatement *s) {
    s->kind = STATEMENT_MULTI_INSERT;
    s->first_only = same(take(p).text.data, "FIRST");
    if (!looking_at(p, "WHEN")) parse_into_clauses(p, s, NULL, 0);
    for (int branch = 0; accept_words(p, "WHEN"); branch++) {
        Node *condition = parse_expression(p);
        expect(p, "THEN");
        parse_into_clauses(p, s, condition, branch);
    }
    if (accept_words(p, "ELSE")) parse_into_clauses(p, s, NULL, -1);
    s->query = parse_query(p);
}

void parse_insert(Parser *p, Statement *statement) {
    DmlStatement *s = &statement->dml;
    s->overwrite = accept_words(p, "OVERWRITE");
    if (looking_at_any(p, "ALL FIRST")) {
        parse_multi_insert(p, s);
        return;
    }
    Change change = {.kind = CHANGE_INSERT, .at = s->at};
    expect(p, "INTO");
    s->name = change.table = parse_name(p);
    change.columns = parse_target_columns(p);
    PUSH(p->arena, s->changes, change);
    bool enclosed = accept_words(p, "( VALUES");
    if (enclosed || accept_words(p, "VALUES")) {
        s->query = NEW(p->arena, Query);
        *s->query = (Query){.kind = QUERY_VALUES, .at = peek(p)->at};
        s->query->rows = parse_value_rows(p);
        if (enclosed) expect(p, ")");
    } else {
        s->query = parse_query(p);
    }
    parser_refuse(p, "ON CONFLICT");
}

static void parse_target(Parser *p, DmlStatement *s) {
    s->name = parse_name(p);
    s->alias = parse_alias(p);
}

static void parse_assignments(Parser *p, Change *change) {
    expect(p, "SET");
    do {
        PUSH(p->arena, change->columns, parse_name(p));
        expect(p, "=");
        PUSH(p->arena, change->values,
             looking_at(p, "DEFAULT") ? node_new(p, NODE_DEFAULT, take(p).at) : parse_expression(p));
    } while (accept_words(p, ","));
}

static void parse_selection(Parser *p, DmlStatement *s, const char *joiner, Change change) {
    PUSH(p->arena, s->changes, change);
    if (accept_words(p, joiner)) s->from = parse_from(p);
    if (accept_words(p, "WHERE")) s->where = parse_expression(p);
    parser_refuse(p, "RETURNING");
}

void parse_update(Parser *p, Statement *statement) {
    DmlStatement *s = &statement->dml;
    Change change = {.kind = CHANGE_UPDATE, .at = s->at};
    parse_target(p, s);
    parse_assignments(p, &change);
    parse_selection(p, s, "FROM", change);
}

void parse_delete(Parser *p, Statement *statement) {
    DmlStatement *s = &statement->dml;
    expect(p, "FROM");
    parse_target(p, s);
    parse_selection(p, s, "USING", (Change){.kind = CHANGE_DELETE, .at = s->at});
}

static Change parse_merge_clause(Parser *p) {
    Change change = {.at = peek(p)->at};
    expect(p, "WHEN");
    bool matched = !accept_words(p, "NOT");
    expect(p, "MATCHED");
    parser_refuse(p, "BY SOURCE");
    if (accept_words(p, "AND")) change.condition = parse_expression(p);
    expect(p, "THEN");
    change.kind = !matched ? CHANGE_INSERT : accept_words(p, "DELETE") ? CHANGE_DELETE : CHANGE_UPDATE;
    if (change.kind == CHANGE_DELETE) return change;
    expect(p, matched ? "UPDATE" : "INSERT");
    change.by_name = accept_words(p, "ALL BY NAME");
    if (change.by_name) return change;
    if (matched) {
        parse_assignments(p, &change);
    } else {
        change.columns = parse_target_columns(p);
        expect(p, "VALUES");
        change.values = parse_one_row(p);
    }
    return change;
}

void parse_merge(Parser *p, Statement *statement) {
    DmlStatement *s = &statement->dml;
    expect(p, "INTO");
    parse_target(p, s);
    expect(p, "USING");
    s->from = parse_table_reference(p);
    expect(p, "ON");
    s->where = parse_expression(p);
    do {
        Change change = parse_merge_clause(p);
        FOR_EACH (earlier, s->changes)
            if (!earlier->condition && (earlier->kind == CHANGE_INSERT) == (change.kind == CHANGE_INSERT))
                parser_fail(p, change.at, "this WHEN can never be reached: an earlier one has no condition");
        PUSH(p->arena, s->changes, change);
    } while (looking_at(p, "WHEN"));
}
