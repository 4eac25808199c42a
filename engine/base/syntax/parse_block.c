// Snowflake Scripting.
#include "base/syntax/block.h"
#include "base/syntax/parser.h"

static Command *parse_command(Parser *p);

bool looking_at_block(Parser *p) {
    if (looking_at(p, "DECLARE")) return true;
    if (!looking_at(p, "BEGIN")) return false;
    const Token *next = peek_at(p, 1);
    if (token_is(next, "NAME")) return token_is(peek_at(p, 2), ":=");
    return next->kind != TOKEN_END && !token_is(next, ";") && !token_is(next, "WORK") && !token_is(next, "TRANSACTION");
}

static Command *command_new(Parser *p, CommandKind kind) {
    Command *command = NEW(p->arena, Command);
    command->kind = kind;
    command->at = peek(p)->at;
    return command;
}

static Source parse_embedded(Parser *p) {
    Statement *statement = parse_chain(p);
    if (statement->kind == STATEMENT_NONE) parser_expected(p, "a statement");
    return (Source){statement->source, statement->at, false};
}

static void parse_enclosed(Parser *p, Command *command) {
    command->async = accept_words(p, "ASYNC");
    expect(p, "(");
    command->sql = parse_embedded(p);
    expect(p, ")");
}

// A statement in parentheses that cannot be read as an expression.
static bool looking_at_enclosed_statement(Parser *p) {
    if (!looking_at(p, "(") || peek_at(p, 1)->kind != TOKEN_WORD) return looking_at(p, "ASYNC (");
    return word_index("EXECUTE CALL SHOW DESCRIBE DESC INSERT UPDATE DELETE MERGE CREATE", peek_at(p, 1)->text) >= 0 &&
           peek_at(p, 2)->kind != TOKEN_SYMBOL;
}

static void parse_assigned(Parser *p, Command *command) {
    if (looking_at_enclosed_statement(p)) {
        parse_enclosed(p, command);
        return;
    }
    command->value = parse_expression(p);
    if (command->value->kind == NODE_SUBQUERY)
        command->sql = (Source){command->value->source, command->value->at, false};
}

static void parse_exception(Parser *p, Command *command) {
    command->kind = COMMAND_DECLARE_EXCEPTION;
    command->code = USER_EXCEPTION;
    command->other = "";
    if (!accept_words(p, "(")) return;
    int64_t code = parse_integer(p);
    if (code < -20999 || code > USER_EXCEPTION)
        parser_fail(p, command->at, "an exception's number must be from -20999 to -20000");
    command->code = (int)code;
    expect(p, ",");
    command->other = parse_string(p);
    expect(p, ")");
}

static Command *parse_declaration(Parser *p) {
    Command *command = command_new(p, COMMAND_DECLARE);
    command->name = parse_identifier(p);
    if (accept_words(p, "CURSOR FOR")) {
        command->kind = COMMAND_DECLARE_CURSOR;
        if (token_is_name(peek(p)) && token_is(peek_at(p, 1), ";"))
            command->other = parse_identifier(p);
        else
            command->sql = parse_embedded(p);
    } else if (accept_words(p, "RESULTSET")) {
        command->kind = COMMAND_DECLARE_RESULTSET;
        if (accept_any(p, "DEFAULT :=")) parse_enclosed(p, command);
    } else if (accept_words(p, "EXCEPTION")) {
        parse_exception(p, command);
    } else {
        if (!looking_at_any(p, "DEFAULT :=")) command->type = parse_type(p);
        if (accept_any(p, "DEFAULT :=")) parse_assigned(p, command);
    }
    return command;
}

static Commands parse_commands(Parser *p) {
    Commands commands = {0};
    while (peek(p)->kind != TOKEN_END && !looking_at_any(p, "END ELSE ELSEIF WHEN EXCEPTION UNTIL")) {
        if (accept_words(p, ";")) continue;
        PUSH(p->arena, commands, parse_command(p));
        expect(p, ";");
    }
    return commands;
}

static Block *parse_block(Parser *p) {
    Block *block = NEW(p->arena, Block);
    while (accept_words(p, "DECLARE"))
        while (!p->failed && !looking_at_any(p, "BEGIN DECLARE")) {
            PUSH(p->arena, block->declarations, parse_declaration(p));
            expect(p, ";");
        }
    expect(p, "BEGIN");
    block->body = parse_commands(p);
    if (accept_words(p, "EXCEPTION")) do {
            Branch handler = {0};
            expect(p, "WHEN");
            do PUSH(p->arena, handler.names, parse_identifier(p));
            while (accept_words(p, "OR"));
            handler.resumes = !accept_words(p, "EXIT") && accept_words(p, "CONTINUE");
            expect(p, "THEN");
            handler.body = parse_commands(p);
            PUSH(p->arena, block->handlers, handler);
        } while (looking_at(p, "WHEN"));
    expect(p, "END");
    return block;
}

static void parse_branches(Parser *p, Command *command, const char *next, Node *subject) {
    command->kind = COMMAND_IF;
    do {
        Branch branch = {.condition = parse_expression(p)};
        if (subject) branch.condition = node_call(p, "=", subject->at, subject, branch.condition);
        expect(p, "THEN");
        branch.body = parse_commands(p);
        PUSH(p->arena, command->branches, branch);
    } while (accept_words(p, next));
    if (accept_words(p, "ELSE")) PUSH(p->arena, command->branches, (Branch){.body = parse_commands(p)});
    expect(p, "END");
}

static void parse_if(Parser *p, Command *command) {
    parse_branches(p, command, "ELSEIF", NULL);
    expect(p, "IF");
}

static void parse_case(Parser *p, Command *command) {
    Node *subject = looking_at(p, "WHEN") ? NULL : parse_expression(p);
    expect(p, "WHEN");
    parse_branches(p, command, "WHEN", subject);
    accept_words(p, "CASE");
}

static void parse_label(Parser *p, Command *command) {
    if (token_is_name(peek(p))) command->label = parse_identifier(p);
}

static void parse_loop_end(Parser *p, Command *command) {
    expect(p, "END");
    if (!accept_any(p, "LOOP WHILE FOR REPEAT")) parser_expected(p, "the kind of loop that ends");
    parse_label(p, command);
}

static void parse_loop(Parser *p, Command *command) {
    command->body = parse_commands(p);
    parse_loop_end(p, command);
}

static void parse_do(Parser *p, Command *command) {
    if (!accept_words(p, "LOOP")) expect(p, "DO");
    parse_loop(p, command);
}

static void parse_while(Parser *p, Command *command) {
    command->value = parse_expression(p);
    parse_do(p, command);
}

static void parse_repeat(Parser *p, Command *command) {
    command->body = parse_commands(p);
    expect(p, "UNTIL");
    command->value = parse_expression(p);
    parse_loop_end(p, command);
}

static void parse_for(Parser *p, Command *command) {
    command->name = parse_identifier(p);
    expect(p, "IN");
    command->reverse = accept_words(p, "REVERSE");
    parse_assigned(p, command);
    if (command->value && accept_words(p, "TO")) {
        command->last = parse_expression(p);
    } else {
        command->kind = COMMAND_FOR_ROWS;
        if (command->value && command->value->kind == NODE_NAME)
            command->other = name_last(command->value->name);
        else if (!command->sql.text.size)
            parser_expected(p, "TO");
    }
    parse_do(p, command);
}

static void parse_return(Parser *p, Command *command) {
    if (accept_words(p, "TABLE (")) {
        bool from_cursor = accept_words(p, "RESULTSET_FROM_CURSOR (");
        if (looking_at_query(p))
            command->sql = parse_embedded(p);
        else
            command->other = parse_identifier(p);
        expect(p, from_cursor ? ") )" : ")");
    } else if (!looking_at(p, ";")) {
        command->value = parse_expression(p);
    }
}

static void parse_subject(Parser *p, Command *command) {
    if (command->kind == COMMAND_AWAIT && accept_words(p, "ALL")) return;
    if (command->kind != COMMAND_RAISE || !looking_at(p, ";")) command->name = parse_identifier(p);
    if (command->kind == COMMAND_OPEN && accept_words(p, "USING (")) {
        command->arguments = parse_expressions(p);
        expect(p, ")");
    }
    if (command->kind != COMMAND_FETCH) return;
    expect(p, "INTO");
    do {
        accept_words(p, ":");
        PUSH(p->arena, command->targets, parse_identifier(p));
    } while (accept_words(p, ","));
}

static const struct {
    const char *words;
    CommandKind kind;
    void (*parse)(Parser *p, Command *command);
} COMMANDS[] = {
    {"IF", COMMAND_IF, parse_if},
    {"CASE", COMMAND_IF, parse_case},
    {"LOOP", COMMAND_WHILE, parse_loop},
    {"WHILE", COMMAND_WHILE, parse_while},
    {"REPEAT", COMMAND_REPEAT, parse_repeat},
    {"FOR", COMMAND_FOR_RANGE, parse_for},
    {"BREAK EXIT", COMMAND_BREAK, parse_label},
    {"CONTINUE ITERATE", COMMAND_CONTINUE, parse_label},
    {"RETURN", COMMAND_RETURN, parse_return},
    {"RAISE", COMMAND_RAISE, parse_subject},
    {"OPEN", COMMAND_OPEN, parse_subject},
    {"FETCH", COMMAND_FETCH, parse_subject},
    {"CLOSE", COMMAND_CLOSE, parse_subject},
    {"AWAIT", COMMAND_AWAIT, parse_subject},
    {"CANCEL", COMMAND_CANCEL, parse_subject},
    {"NULL", COMMAND_NULL, NULL},
};

static void parse_keyword_command(Parser *p, Command *command) {

    for (int i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (!accept_any(p, COMMANDS[i].words)) continue;
        command->kind = COMMANDS[i].kind;
        if (COMMANDS[i].parse) COMMANDS[i].parse(p, command);
        return;
    }
    if (looking_at_block(p)) {
        command->kind = COMMAND_BLOCK;
        command->block = parse_block(p);
    } else if (looking_at(p, "ASYNC (")) {
        parse_enclosed(p, command);
    } else if (peek(p)->kind == TOKEN_WORD && strncmp(peek(p)->text.data, "SYSTEM$", 7) == 0) {
        command->kind = COMMAND_EVALUATE;
        command->value = parse_expression(p);
    } else {
        command->sql = parse_embedded(p);
    }
}

static Command *parse_command(Parser *p) {
    if (accept_words(p, "LET")) return parse_declaration(p);
    Command *command = command_new(p, COMMAND_SQL);
    if (parser_descend(p) && token_is_name(peek(p)) && token_is(peek_at(p, 1), ":=")) {
        command->kind = COMMAND_ASSIGN;
        command->name = parse_identifier(p);
        take(p);
        parse_assigned(p, command);
    } else if (!p->failed) {
        parse_keyword_command(p, command);
    }
    p->depth--;
    return command;
}

void parse_block_statement(Parser *p, Statement *statement) {
    BlockStatement *s = &statement->block;
    const Variables *variables = p->variables;
    p->variables = NULL;
    s->kind = STATEMENT_BLOCK;
    s->block = parse_block(p);
    p->variables = variables;
}
