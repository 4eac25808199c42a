// ALTER, and COMMENT, which is a form of it.
#include "base/syntax/parser.h"

static void parse_column_edit(Parser *p, AlterStatement *s) {
    accept_words(p, "COLUMN");
    ColumnEdit edit = {.column.at = peek(p)->at};
    edit.column.name = parse_identifier(p);
    if (parse_attachment_change(p, edit.column.name)) return;
    s->alter = ALTER_COLUMNS;
    if (accept_words(p, "SET NOT NULL") || accept_words(p, "NOT NULL")) {
        edit.kind = EDIT_NULLABLE;
        edit.column.not_null = true;
    } else if (accept_words(p, "DROP NOT NULL")) {
        edit.kind = EDIT_NULLABLE;
    } else if (accept_words(p, "SET DEFAULT")) {
        edit.kind = EDIT_DEFAULT;
        edit.column.fallback = parse_expression_text(p);
    } else if (accept_words(p, "DROP DEFAULT")) {
        edit.kind = EDIT_DEFAULT;
    } else if (accept_words(p, "COMMENT")) {
        edit.kind = EDIT_COMMENT;
        edit.column.comment = parse_string(p);
    } else if (accept_words(p, "UNSET COMMENT")) {
        edit.kind = EDIT_COMMENT;
    } else {
        if (!accept_words(p, "SET DATA TYPE")) accept_words(p, "TYPE");
        edit.column.type = parse_type(p);
        parse_collation(p, &edit.column.type);
    }
    PUSH(p->arena, s->edits, edit);
}

static void parse_add(Parser *p, AlterStatement *s) {
    TableElements elements = {s->target.subtype, &s->columns, &s->keys};

    if (s->target.subtype) {
        parser_refuse(p, "FILES");
        parser_refuse(p, "PARTITION");
    }

    s->alter = ALTER_ADD_KEY;
    if (parse_table_key(p, elements)) return;
    s->alter = ALTER_ADD_COLUMNS;
    accept_words(p, "COLUMN");
    bool enclosed = accept_words(p, "(");
    do {
        accept_words(p, "COLUMN");
        s->column_guard |= accept_words(p, "IF NOT EXISTS");
        parse_column(p, elements);
    } while (accept_words(p, ","));
    if (enclosed) expect(p, ")");
}

static void parse_drop(Parser *p, AlterStatement *s) {
    KeySpec key = {.at = peek(p)->at};
    if (accept_words(p, "CLUSTERING KEY")) {
        PUSH(p->arena, s->options, (Option){.name = "CLUSTER BY", .at = key.at});
    } else if (looking_at_any(p, "CONSTRAINT PRIMARY UNIQUE FOREIGN")) {
        s->alter = ALTER_DROP_KEY;
        if (accept_words(p, "CONSTRAINT")) {
            key.name = parse_identifier(p);
        } else if (!accept_words(p, "PRIMARY KEY")) {
            key.kind = accept_words(p, "FOREIGN KEY") ? KEY_FOREIGN : KEY_UNIQUE;
            if (key.kind == KEY_UNIQUE) expect(p, "UNIQUE");
            key.columns = parse_identifier_list(p);
        }
        accept_any(p, "CASCADE RESTRICT");
        PUSH(p->arena, s->keys, key);
    } else {
        s->alter = ALTER_DROP_COLUMNS;
        accept_words(p, "COLUMN");
        s->column_guard = accept_words(p, "IF EXISTS");
        s->names = parse_names(p);
    }
}

bool parse_table_action(Parser *p, AlterStatement *s) {
    Option option = {.at = peek(p)->at};
    if (looking_at(p, "ADD SEARCH OPTIMIZATION") || looking_at(p, "DROP SEARCH OPTIMIZATION")) {
        bool adds = same(take(p).text.data, "ADD");
        expect(p, option.name = "SEARCH OPTIMIZATION");
        const char *columns = parse_rest(p);
        option.text = adds || *columns ? "" : NULL;
        PUSH(p->arena, s->options, option);
    } else if (looking_at_any(p, "SUSPEND RESUME") && token_is(peek_at(p, 1), "RECLUSTER")) {
        take(p);
        take(p);
    } else if (accept_words(p, "RENAME CONSTRAINT")) {
        s->alter = ALTER_RENAME_KEY;
        PUSH(p->arena, s->keys, (KeySpec){.at = option.at, .name = parse_identifier(p)});
        expect(p, "TO");
        s->other = parse_name(p);
    } else if (accept_words(p, "ADD")) {
        parse_add(p, s);
    } else if (accept_words(p, "DROP")) {
        parse_drop(p, s);
    } else if (accept_words(p, "RENAME COLUMN")) {
        s->alter = ALTER_RENAME_COLUMN;
        PUSH(p->arena, s->names, parse_name(p));
        expect(p, "TO");
        PUSH(p->arena, s->names, parse_name(p));
    } else if (accept_any(p, "ALTER MODIFY")) {
        s->alter = ALTER_ATTACH;
        bool enclosed = accept_words(p, "(");
        do parse_column_edit(p, s);
        while (accept_words(p, ","));
        if (enclosed) expect(p, ")");
    } else {
        return looking_at(p, "CLUSTER BY") && parse_option(p, &s->options);
    }
    return true;
}

static void parse_common_action(Parser *p, AlterStatement *s) {
    const Kind *kind = KINDS[s->target.kind];
    if (looking_at(p, "RENAME TO") || looking_at(p, "SWAP WITH")) {
        s->alter = same(take(p).text.data, "RENAME") ? ALTER_RENAME : ALTER_SWAP;
        take(p);
        s->other = parse_name(p);
    } else if (accept_words(p, "RESUME")) {
        s->alter = ALTER_RESUME;
        s->column_guard = accept_words(p, "IF SUSPENDED");
    } else if (accept_words(p, "SUSPEND")) {
        s->alter = ALTER_SUSPEND;
    } else if (accept_words(p, "REFRESH")) {
        s->alter = ALTER_REFRESH;
        parser_refuse(p, "COPY SESSION");
        if (peek(p)->kind == TOKEN_STRING) s->path = parse_string(p);
        parse_options(p, &s->options);
    } else if (looking_at_any(p, "SET UNSET")) {
        parse_set_or_unset(p, &s->options);
    } else if (!p->failed) {
        if (peek(p)->kind != TOKEN_WORD)
            parser_expected(p, "an action");
        else
            parser_fail(p, peek(p)->at, "ALTER %s ... %s is not supported", kind->keyword, peek(p)->text.data);
    }
}

void parse_alter(Parser *p, Statement *statement) {
    AlterStatement *s = &statement->alter;
    if (accept_words(p, "SESSION")) {
        s->kind = STATEMENT_ALTER_SESSION;
        parse_set_or_unset(p, &statement->set.options);
        return;
    }
    s->target = parse_object(p);
    const Kind *kind = KINDS[s->target.kind];
    p->iceberg = same(s->target.subtype, "ICEBERG");
    if (parse_attachment_change(p, NULL))
        s->alter = ALTER_ATTACH;
    else if (!kind->parse_alter || !kind->parse_alter(p, s))
        parse_common_action(p, s);
    s->attachments = p->attachments;
}

void parse_comment(Parser *p, Statement *statement) {
    AlterStatement *s = &statement->alter;
    bool if_exists = accept_words(p, "IF EXISTS");
    expect(p, "ON");
    if (accept_words(p, "COLUMN")) {
        s->target.kind = KIND_TABLE;
        s->target.name = parse_name(p);
        ColumnEdit edit = {EDIT_COMMENT, {.name = name_last(s->target.name), .at = s->target.name.at}};
        if (s->target.name.parts.count < 2)
            parser_fail(p, s->target.name.at, "name the column as table.column");
        else
            s->target.name.parts.count--;
        expect(p, "IS");
        edit.column.comment = parse_string(p);
        s->alter = ALTER_COLUMNS;
        PUSH(p->arena, s->edits, edit);
    } else {
        s->target = parse_object(p);
        expect(p, "IS");
        PUSH(p->arena, s->options,
             (Option){.name = "COMMENT", .at = s->at, .form = OPTION_STRING, .text = parse_string(p)});
    }
    s->target.if_exists = if_exists;
}
