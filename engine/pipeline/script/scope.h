// A running script's variables, result sets, cursors and exceptions.
#pragma once

#include "base/syntax/block.h"
#include "pipeline/script/returned.h"
#include "session/execution.h"

typedef struct Slot {
    const char *name;
    enum { SLOT_VALUE, SLOT_RESULTSET, SLOT_CURSOR, SLOT_EXCEPTION, SLOT_ROW } kind;
    const Command *declaration;
    Arena arena;
    Type type;
    Value value;
    Rows *rows;
    RowCursor cursor;
    Value *row;
    struct Slot *outer;
} Slot;

// A child job of ASYNC that failed.
typedef struct {
    const char *resultset; // or NULL
    Error error;
} Failure;

typedef struct {
    Binds binds; // first, so that a Binds is its Script
    Job *job;
    Slot *slots;
    const char *label; // that a BREAK or CONTINUE is for
    Returned returned;
    Value row_count, activity_count; // of the last statement: the rows that it changed; or else those that it gave
    Error handled;                   // the error that a handler is dealing with
    const Command *raised, *handled_raised;
    LIST(Failure) unawaited;
} Script;

Script script_new(Job *job);

Slot *slot_declare(Script *script, const char *name, int kind);
Slot *slot_find(const Script *script, const char *name);                        // or NULL
Slot *slot_require(Script *script, const char *name, int kind, int other_kind); // NULL after an error
bool slot_assign(Script *script, Slot *slot, Type type, Value value);
void slot_set_rows(Slot *slot, Rows *rows); // and starts its cursor on them

bool scope_assign_row(Script *script, TextList targets, Fields fields, const Value *row); // NULL sets them all to NULL
bool scope_assign_only_row(Script *script, TextList targets, const Rows *rows);
void scope_leave(Script *script, const Slot *outer); // frees all that was declared after that one
