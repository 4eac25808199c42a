// The kinds of named object.
#pragma once

#include <stdbool.h>

// The numbers are part of the store's format.
typedef enum {
    KIND_ACCOUNT,
    KIND_DATABASE,
    KIND_SCHEMA,
    KIND_TABLE,
    KIND_STREAM,
    KIND_TASK,
    KIND_VIEW,
    KIND_SEQUENCE,
    KIND_FUNCTION,
    KIND_PROCEDURE,
    KIND_WAREHOUSE,
    KIND_ROLE,
    KIND_INTEGRATION,
    KIND_USER,
    KIND_DYNAMIC_TABLE,
    KIND_STAGE,
    KIND_FILE_FORMAT,
    KIND_PIPE,
    KIND_VOLUME,
    KIND_COUNT,
} ObjectKind;

typedef struct {
    const char *keyword, *plural; // as in CREATE and in SHOW
    const char *noun;             // as in messages
    ObjectKind parent;
    ObjectKind names; // the kind with which it shares its names: a view cannot be named like a table
} KindInfo;

extern const KindInfo KINDS[KIND_COUNT];

static inline bool kind_has_rows(ObjectKind kind) {
    return kind == KIND_TABLE || kind == KIND_DYNAMIC_TABLE;
}

// Whether a dropped one is kept for UNDROP.
static inline bool kind_is_retained(ObjectKind kind) {
    return kind == KIND_DATABASE || kind == KIND_SCHEMA || kind_has_rows(kind);
}
