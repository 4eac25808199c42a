// What creating, dropping and renaming have in common for every kind of object. The job must be writing.
#pragma once

#include "session/resolve.h"

typedef struct Creation {
    Object *object;
    bool existed;         // IF NOT EXISTS or OR ALTER found it, and nothing was created
    const Object *source; // of CLONE
    const Object *parent;
    int64_t creator; // the role that is to own a new one
} Creation;

// `stored_name` is the last part of the statement's name, or a routine's name with its signature.
bool object_create(Job *job, const CreateStatement *statement, const char *stored_name, Creation *out);
// Only finds out whether that would be allowed, so the job may be reading. `object` is the one that has the name now.
bool object_check_creation(Job *job, const CreateStatement *statement, const char *stored_name, Creation *out);

// Tables, schemas and databases are kept for UNDROP; the rest go at once.
bool object_drop(Job *job, Object *object, Position at);
bool object_move(Job *job, Object *object, Name name);
bool object_swap(Job *job, Object *one, Name one_name, Name other_name);
bool object_may_return(Job *job, const Object *object, Position at); // by UNDROP, which takes what CREATE would
bool object_require_owner(Job *job, const Object *object, Position at);

const char *routine_result_text(Arena *arena, const Routine *routine); // the columns of RETURNS TABLE, or NULL
const char *routine_stored_name(Arena *arena, Name name, ColumnSpecs parameters);

// The object that a statement names. NULL with `ok` still true if it is missing under IF EXISTS. The job may be
// reading.
Object *object_named(Job *job, const ObjectName *name, bool *ok);
