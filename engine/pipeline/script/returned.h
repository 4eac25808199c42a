// What a block or a procedure gives back: a value, or a table.
#pragma once

#include "base/value/rows.h"

typedef struct {
    Type type;
    Value value; // in the job's arena
    Rows *rows;  // the caller's to release
} Returned;
