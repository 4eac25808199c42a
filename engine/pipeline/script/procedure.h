// Stored procedures. One in SQL runs here; any other is a child process, so that its crash or endless loop cannot
// hurt the mount.
#pragma once

#include "pipeline/script/script.h"

typedef struct {
    const char *name;
    Language language;
    const char *body, *handler;
    const char *table; // the columns of RETURNS TABLE, in parentheses
    Type returns;
    bool strict, as_caller;
    Authority current;
    Fields parameters;
    Value *args;    // for the caller to fill
    int64_t memory; // that its process may use
    const char *directions;
    bool confined; // see pipeline/script/confinement.h
} Procedure;

// The comment that leads a confined routine's body in DDL, and makes it confined again whoever runs that DDL. Being in
// the body, it outlasts tools that strip SQL's comments, and means nothing to Snowflake.
static inline Language routine_language(const Routine *routine) {
    return (Language)name_number(LANGUAGES, routine->language);
}

// NULL for a language that cannot be confined.
const char *confinement_line(Language language);
bool routine_check_language(Job *job, const CreateStatement *s);  // that firnfs has it, for that kind of routine
bool routine_needs_confinement(Job *job, const Routine *routine); // if the job defines it

// A letter for each parameter, as print_column_list() takes them: 'o' for OUT, else 't'. NULL if none is OUT.
const char *parameter_directions(Arena *arena, ColumnSpecs parameters);

// The job must be reading.
Procedure procedure_load(Job *job, const Object *object);
Procedure procedure_anonymous(Job *job, const CreateStatement *definition, Columns *parameters);
bool procedure_check_loaded(Job *job, const Procedure *procedure);
bool procedure_check(Job *job, const Object *object);

// The job must have no connection.
bool procedure_run(Job *job, const Procedure *procedure, Returned *out);
bool procedure_run_shell(Job *job, const Procedure *procedure, Returned *out);
bool procedure_run_guest(Job *job, const Procedure *procedure, Returned *out);
