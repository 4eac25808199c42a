// Snowflake Scripting as it was written.
#pragma once

#include "base/syntax/parse.h"

typedef struct Command Command;
typedef LIST(Command *) Commands;

// IF or CASE: one condition and what it guards. In a handler, `names` are the exceptions.
typedef struct {
    Node *condition; // NULL for ELSE
    TextList names;
    bool resumes; // a CONTINUE handler
    Commands body;
} Branch;
typedef LIST(Branch) Branches;

typedef enum {
    COMMAND_SQL,               // sql
    COMMAND_BLOCK,             // block
    COMMAND_DECLARE,           // name, type, value
    COMMAND_DECLARE_CURSOR,    // name, over sql or the result set `other`
    COMMAND_DECLARE_RESULTSET, // name, sql
    COMMAND_DECLARE_EXCEPTION, // name, code, other
    COMMAND_ASSIGN,            // name, and value or sql
    COMMAND_IF,                // branches; also CASE
    COMMAND_WHILE,             // value, body; LOOP has no value
    COMMAND_REPEAT,            // body, value
    COMMAND_FOR_RANGE,         // name from value to last
    COMMAND_FOR_ROWS,          // name in the cursor or result set `other`
    COMMAND_BREAK,             // label
    COMMAND_CONTINUE,          // label
    COMMAND_RETURN,            // value; or a table: the result set `other`, or sql
    COMMAND_RAISE,             // name
    COMMAND_OPEN,              // name, arguments
    COMMAND_FETCH,             // name, targets
    COMMAND_CLOSE,             // name
    COMMAND_EVALUATE,          // value
    COMMAND_AWAIT,             // name, which is NULL for ALL
    COMMAND_CANCEL,            // name
    COMMAND_NULL,
} CommandKind;

struct Command {
    CommandKind kind;
    Position at;
    const char *name, *other, *label;
    Type type;
    Node *value, *last;
    Source sql; // parsed again each time that it runs, when its variables have values
    Block *block;
    Branches branches;
    Commands body;
    Nodes arguments;
    TextList targets;
    int code;
    bool reverse, async;
};

struct Block {
    Commands declarations, body;
    Branches handlers;
};

enum { USER_EXCEPTION = -20000 }; // the code of an exception that was declared without one
