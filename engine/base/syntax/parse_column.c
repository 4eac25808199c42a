// Column definitions and keys.
#include "base/syntax/parser.h"

static bool skip_referential_rule(Parser *p) {
    if (accept_words(p, "MATCH")) return accept_any(p, "FULL SIMPLE PARTIAL");
    if (!accept_words(p, "ON DELETE") && !accept_words(p, "ON UPDATE")) return false;
    if (!accept_any(p, "CASCADE RESTRICT") && !accept_words(p, "SET NULL") && !accept_words(p, "SET DEFAULT"))
        expect(p, "NO ACTION");
    return true;
}

// As in Snowflake, keys are never enforced, so these properties change nothing.
static void skip_key_properties(Parser *p) {
    while (accept_words(p, "NOT ENFORCED") || skip_referential_rule(p) || accept_words(p, "NOT DEFERRABLE") ||
           accept_words(p, "INITIALLY DEFERRED") || accept_words(p, "INITIALLY IMMEDIATE") ||
           accept_any(p, "RELY NORELY ENABLE DISABLE VALIDATE NOVALIDATE DEFERRABLE ENFORCED"))
        continue;
}

// Reads a key, of `column` or else of the columns that it lists. False if none comes next.
static bool parse_key(Parser *p, TableElements out, const char *column) {
    KeySpec key = {.at = peek(p)->at};
    if (accept_words(p, "CONSTRAINT")) key.name = parse_identifier(p);
    parser_refuse(p, "CHECK");
    if (accept_words(p, "PRIMARY KEY"))
        key.kind = KEY_PRIMARY;
    else if (accept_words(p, "UNIQUE"))
        key.kind = KEY_UNIQUE;
    else if (accept_words(p, "FOREIGN KEY") || (column && looking_at(p, "REFERENCES")))
        key.kind = KEY_FOREIGN;
    else if (key.name)
        parser_expected(p, "PRIMARY KEY, UNIQUE or FOREIGN KEY");
    else
        return false;
    if (column)
        PUSH(p->arena, key.columns, column);
    else
        key.columns = parse_identifier_list(p);
    if (key.kind == KEY_FOREIGN) {
        expect(p, "REFERENCES");
        key.references = parse_name(p);
        if (looking_at(p, "(")) key.referenced = parse_identifier_list(p);
    }
    skip_key_properties(p);
    if (!column && accept_words(p, "COMMENT")) parse_string(p);
    PUSH(p->arena, *out.keys, key);
    return true;
}

bool parse_table_key(Parser *p, TableElements out) {
    return parse_key(p, out, NULL);
}

static void parse_identity(Parser *p, ColumnSpec *column) {
    column->identity = true;
    column->start = column->step = 1;
    if (accept_words(p, "(")) {
        column->start = parse_integer(p);
        expect(p, ",");
        column->step = parse_integer(p);
        expect(p, ")");
    }
    while (looking_at_any(p, "START INCREMENT")) {
        int64_t *field = same(take(p).text.data, "START") ? &column->start : &column->step;
        accept_any(p, "WITH BY");
        accept_words(p, "=");
        *field = parse_integer(p);
    }
    accept_any(p, "ORDER NOORDER");
    if (!column->step) parser_fail(p, column->at, "the increment of %s cannot be 0", column->name);
}

void parse_column(Parser *p, TableElements out) {
    ColumnSpec column = {.at = peek(p)->at};
    column.name = parse_identifier(p);
    if (!looking_at_any(p, ", ) COMMENT WITH MASKING TAG AS")) column.type = parse_type(p);
    for (;;) {
        if (accept_words(p, "AS") || accept_words(p, "GENERATED ALWAYS AS")) {
            column.computed = parse_expression_text(p);
            accept_words(p, "VIRTUAL");
        } else if (looking_at(p, "COLLATE")) {
            parse_collation(p, &column.type);
            column.collated = true;
        } else if (accept_words(p, "NOT NULL")) {
            column.not_null = true;
        } else if (accept_words(p, "DEFAULT")) {
            column.fallback = parse_expression_text(p);
        } else if (accept_any(p, "AUTOINCREMENT IDENTITY")) {
            parse_identity(p, &column);
        } else if (accept_words(p, "COMMENT")) {
            column.comment = parse_string(p);
        } else if (!accept_words(p, "NULL") && !parse_key(p, out, column.name) && !parse_attachment(p, column.name)) {
            break;
        }
    }
    PUSH(p->arena, *out.columns, column);
}

void parse_table_columns(Parser *p, TableElements out) {
    expect(p, "(");
    do {
        if (!parse_table_key(p, out)) parse_column(p, out);
    } while (accept_words(p, ","));
    expect(p, ")");
}

ColumnSpecs parse_parameters(Parser *p) {
    ColumnSpecs parameters = {0};
    expect(p, "(");
    while (!p->failed && !accept_words(p, ")")) {
        if (parameters.count) expect(p, ",");
        ColumnSpec parameter = {.at = peek(p)->at};
        parameter.name = parse_identifier(p);
        parameter.output = !accept_any(p, "IN INPUT") && accept_any(p, "OUT OUTPUT");
        parameter.type = parse_type(p);
        parse_collation(p, &parameter.type);
        if (accept_words(p, "DEFAULT")) parameter.fallback = parse_expression_text(p);
        PUSH(p->arena, parameters, parameter);
    }
    return parameters;
}

bool parse_only_columns(Arena *arena, const char *text, ColumnSpecs *out, Error *error) {
    Parser p;
    parser_start(&p, arena, source_of(text), NULL, error);
    *out = (ColumnSpecs){0};
    parse_table_columns(&p, (TableElements){NULL, out, &(KeySpecs){0}});
    if (peek(&p)->kind != TOKEN_END) parser_expected(&p, "the end of the columns");
    return !p.failed;
}
