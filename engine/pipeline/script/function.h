// Functions in JavaScript and Python. Each has one child process for as long as the job lasts.
#pragma once

#include "pipeline/script/child.h"
#include "sql/bind/binder.h"

typedef struct Guest {
    Function function; // first, so that a call leads back here
    Job *job;
    int64_t id;
    Procedure definition;
    Fields results; // one, or a table's columns
    Child child;
    bool started;
    Buffer request;
    int entry_count;    // in the request, if it has any
    struct Guest *next; // of the job's
} Guest;

Guest *guest_of(Job *job, const Object *function); // the same one each time

// A request is a list of entries: rows of arguments, and for a table function the ends of partitions.
void guest_add_row(Guest *guest, Fields types, const Value *args);
void guest_end_partition(Guest *guest);
bool guest_exchange(Guest *guest, Arena *arena, JsonCursor *replies); // exactly one for each entry
bool guest_read_value(Guest *guest, Arena *arena, int column, Text json, Value *out);

// Upcalls.bind_guest: a call, with arguments of the right types. A table function's has `call` for its OVER.
bool bind_guest(Binder *b, const Object *function, const Node *call, Exprs args, Expr **scalar, Relation *table);
