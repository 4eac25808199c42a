// What the files of the parser share.
//
// The first error sticks, and from then on every token is TOKEN_END. So loops end, functions return harmless
// nodes rather than NULL, and only the entry points check.
#pragma once

#include "base/syntax/lexer.h"
#include "base/syntax/parse.h"

enum { LOOKAHEAD = 8 };

typedef struct {
    Text source;
    const char *replacement;
} Respelling;

typedef struct Parser {
    Arena *arena;
    Lexer lexer;
    Token ahead[LOOKAHEAD], end;
    int first, buffered;
    const char *start;    // of the text
    const char *consumed; // the end of the last token taken
    bool saw_end;         // a decision may have rested on there being no more text
    Position undecided;   // and if so, this is the first token that more text could give another meaning
    Name last_name;       // that the text ends with
    bool failed;
    int depth, binds;
    int *positions;                     // the highest $n so far
    const char *subtype;                // of the last kind of object that was read
    bool iceberg;                       // types are named as Iceberg names them
    bool in_connect_by, in_recognition; // where PRIOR, or RUNNING and FINAL, are keywords
    const Variables *variables;         // NULL while a text is only checked
    Variables dialect;
    AttachmentSpecs attachments;  // of the statement so far
    LIST(Respelling) respellings; // in the order of the text
    SqlOutline *outline;          // if one is wanted
    Error *error;
} Parser;

void parser_start(Parser *p, Arena *arena, Source source, const Variables *variables, Error *error);
void parser_see_end(Parser *p); // the token in hand was peeked at, and its meaning may rest on the end of the text
const Token *peek_at(Parser *p, int distance);
static inline const Token *peek(Parser *p) {
    return peek_at(p, 0);
}
Token take(Parser *p);

// `words` are keywords and symbols with spaces between, such as "ORDER BY".
bool token_is(const Token *token, const char *word);
bool looking_at(Parser *p, const char *words);
bool looking_at_any(Parser *p, const char *choices);
bool accept_words(Parser *p, const char *words);
bool accept_any(Parser *p, const char *choices);
void expect(Parser *p, const char *words);
bool at_statement_end(Parser *p);

void parser_fail(Parser *p, Position at, const char *format, ...) PRINTF(3, 4);
void parser_expected(Parser *p, const char *what);
void parser_refuse(Parser *p, const char *words); // fails by name if they come next
bool parser_descend(Parser *p);                   // pair with p->depth--

// The text from `start` to the last token taken.
Text parser_since(const Parser *p, const char *start);
const char *parser_copy_since(const Parser *p, const char *start); // with its respellings

bool token_is_name(const Token *token);
const char *take_name(Parser *p); // the next token, which is a word or a quoted name
const char *parse_identifier(Parser *p);
TextList parse_identifier_list(Parser *p); // in parentheses
Name parse_name(Parser *p);
Names parse_names(Parser *p);
const char *name_as_sql(Parser *p, Name name);
const char *parse_string(Parser *p); // or a variable that holds one
int64_t parse_integer(Parser *p);
Type parse_type(Parser *p);
void parse_collation(Parser *p, Type *type); // if COLLATE comes next

Node *node_new(Parser *p, NodeKind kind, Position at);
void node_add(Parser *p, Node *node, Node *argument);
Node *node_call(Parser *p, const char *function, Position at, Node *first, Node *second);
Node *node_literal(Parser *p, Position at, Type type, Value value);
Node *parse_expression(Parser *p);
Node *parse_operand(Parser *p); // stops before comparisons
Node *parse_primary(Parser *p);
Node *parse_star(Parser *p, Name table);
Nodes parse_expressions(Parser *p);
Ordering parse_ordering(Parser *p);
Node *parse_spreadable(Parser *p); // an expression, or ** and an array

bool looking_at_query(Parser *p);
Query *parse_query(Parser *p);
Query *parse_query_rest(Parser *p, Query *first); // what may follow a query in parentheses
bool looking_at_query_rest(Parser *p);
NodeRows parse_value_rows(Parser *p);
const char *parse_alias(Parser *p);
From *parse_from(Parser *p);
From *parse_table_reference(Parser *p);
Point *parse_point(Parser *p); // NULL if there is none

void parse_recognition(Parser *p, From *from);

Statement *parse_one(Parser *p);
Statement *parse_chain(Parser *p);              // one, or several with ->> between them
bool parse_option(Parser *p, Options *options); // false if none comes next
void parse_options(Parser *p, Options *options);
void parse_set_or_unset(Parser *p, Options *options);
// What CREATE has after a column or among its options, and what ALTER has for one. False if none comes next.
bool parse_attachment(Parser *p, const char *column);
bool parse_attachment_change(Parser *p, const char *column);
const char *parse_rest(Parser *p); // of the statement, as text
ColumnSpecs parse_parameters(Parser *p);
ObjectKind parse_kind(Parser *p, bool plural); // KIND_COUNT if none comes next
ObjectName parse_object(Parser *p);            // a kind, IF EXISTS, a name and a routine's signature

// Where the columns and keys of a table go.
typedef struct {
    const char *subtype;
    ColumnSpecs *columns;
    KeySpecs *keys;
} TableElements;
void parse_column(Parser *p, TableElements out);
bool parse_table_key(Parser *p, TableElements out);
void parse_table_columns(Parser *p, TableElements out);
const char *parse_task_body(Parser *p);
void parse_query_body(Parser *p, CreateStatement *s);
bool parse_table_action(Parser *p, AlterStatement *s); // false if none comes next
const char *parse_expression_text(Parser *p);
bool looking_at_block(Parser *p);

void parse_insert(Parser *p, Statement *statement);
void parse_update(Parser *p, Statement *statement);
void parse_delete(Parser *p, Statement *statement);
void parse_merge(Parser *p, Statement *statement);
bool looking_at_location(Parser *p);
Location parse_location(Parser *p);
void parse_copy(Parser *p, Statement *statement);
void parse_listing(Parser *p, Statement *statement);  // LIST and REMOVE
void parse_transfer(Parser *p, Statement *statement); // PUT and GET
void parse_create(Parser *p, Statement *statement);
void parse_alter(Parser *p, Statement *statement);
void parse_comment(Parser *p, Statement *statement);
void parse_grant(Parser *p, Statement *statement);
void parse_block_statement(Parser *p, Statement *statement);
