// Column definitions and keys.
#include "syntax/parser.h"

// Keys are never enforced, so these properties change nothing.
static void skip_key_properties(Parser *p) {
    while (accept_words(p, "NOT ENFORCED") || accept_words(p, "NOT DEFERRABLE") ||
           accept_words(p, "INITIALLY DEFERRED") || accept_words(p, "INITIALLY IMMEDIATE") ||
           accept_any(p, "RELY NORELY ENABLE DISABLE VALIDATE NOVALIDATE DEFERRABLE"))
        continue;
    parser_refuse(p, "ENFORCED");
    parser_refuse(p, "ON DELETE");
    parser_refuse(p, "ON UPDATE");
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
    if (!looking_at_any(p, ", ) COMMENT")) column.type = parse_type(p);
    for (;;) {
        if (same(out.subtype, "EXTERNAL") && accept_words(p, "AS"))
            column.computed = parse_expression_text(p);
        else if (accept_words(p, "NOT NULL"))
            column.not_null = true;
        else if (accept_words(p, "DEFAULT"))
            column.fallback = parse_expression_text(p);
        else if (accept_any(p, "AUTOINCREMENT IDENTITY"))
            parse_identity(p, &column);
        else if (accept_words(p, "COMMENT"))
            column.comment = parse_string(p);
        else if (!accept_words(p, "NULL") && !parse_key(p, out, column.name))
            break;
    }
    parser_refuse(p, "COLLATE");
    if (looking_at_any(p, "WITH MASKING TAG"))
        parser_fail(p, peek(p)->at, "a MASKING POLICY or TAG on a column is not supported");
    if (looking_at(p, "AS")) parser_fail(p, peek(p)->at, "computed columns are not supported");
    PUSH(p->arena, *out.columns, column);
}

void parse_table_columns(Parser *p, TableElements out) {
    expect(p, "(");
    do {
        if (!parse_table_key(p, out)) parse_column(p, out);
    } while (accept_words(p, ","));
    expect(p, ")");
}

bool parse_only_columns(Arena *arena, const char *text, ColumnSpecs *out, Error *error) {
    Parser p;
    parser_start(&p, arena, source_of(text), NULL, error);
    *out = (ColumnSpecs){0};
    parse_table_columns(&p, (TableElements){NULL, out, &(KeySpecs){0}});
    if (peek(&p)->kind != TOKEN_END) parser_expected(&p, "the end of the columns");
    return !p.failed;
}
