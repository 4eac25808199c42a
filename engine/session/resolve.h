// Names in SQL to objects, under the job's current database, schema and role. The job must be reading.
#pragma once

#include "session/access.h"

// The container in which a name of that kind would be.
const Object *resolve_parent(Job *job, ObjectKind kind, Name name);

// An object among those that share names with `kind`: asking for a table may find a stream or a view.
// If it does not exist, the error has the code ENOENT.
Object *resolve_any(Job *job, ObjectKind kind, Name name);
Object *resolve(Job *job, ObjectKind kind, Name name); // of exactly that kind

// The functions or procedures of that name in the schema that resolve_parent() gave.
Objects resolve_overloads(Job *job, const Object *schema, ObjectKind kind, Name name);

// For a name in a string, as in SYSTEM$STREAM_HAS_DATA('s').
Object *resolve_text(Job *job, ObjectKind kind, Text text);

// While a session has a trace, each object that a name is found to mean is added to it.
typedef struct NameTrace {
    Arena *arena;
    IdList objects;
} NameTrace;
void trace_name(Job *job, const Object *object);
