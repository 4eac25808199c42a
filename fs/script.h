// The scripts of `firnfs sql -f`: their variables and their ! commands, as the Snowflake CLI and SnowSQL have them.
// All is worked out before any SQL runs. Failures are reported on stderr. Only the main thread may call.
#pragma once

#include "engine/engine.h"

typedef struct {
    const char *name, *value;
} ScriptVariable;

typedef struct {
    const char *file;
    int64_t line;
} Origin;

// A !print, which comes after `offset` bytes of the SQL.
typedef struct {
    size_t offset;
    const char *text;
} Remark;

typedef struct {
    Arena *arena;
    LIST(ScriptVariable) variables;
    bool fills_brackets;   // <% name %>, once there is a -D
    bool fills_ampersands; // &name and &{name}, with variable_substitution
    bool ended;            // by !exit
    int depth;

    Buffer sql;
    LIST(Origin) origins; // of each line of the SQL
    LIST(Remark) remarks;
} Script;

bool script_define(Script *script, const char *assignment); // name=value
bool script_set(Script *script, const char *assignment);    // one of SnowSQL's options
bool script_add_file(Script *script, const char *path);     // - is stdin
bool script_add_text(Script *script, const char *name, Text text);
