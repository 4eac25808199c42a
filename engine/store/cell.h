// How a value is held in SQLite. This is part of the store's format.
//
// Columns have no affinity, so SQLite converts nothing. Each value has one form, so that its `=`, joins, GROUP BY
// and indexes are right as they are:
//
//   BOOLEAN, DATE, TIME       INTEGER
//   NUMBER, TIMESTAMP_NTZ     INTEGER if Value.n fits in 64 bits. A larger one is TEXT of 32 hex digits, and a
//   and TIMESTAMP_LTZ         smaller one a BLOB of 16 bytes, big-endian. SQLite sorts INTEGER < TEXT < BLOB, so
//                             its order is right but for the BLOBs, which belong first. `x < x''` tells them apart.
//   TIMESTAMP_TZ              TEXT: 18 hex digits for the instant, 5 for the offset. Compare it COLLATE instant.
//   FLOAT                     REAL, or the TEXT 'NaN', which sorts last as in Snowflake
//   VARCHAR, BINARY           TEXT, BLOB. Compare text that has a collation with that.
//   DECFLOAT                  TEXT, as in base/decfloat.h
//   VARIANT, OBJECT, ARRAY    TEXT, as in base/value/json.h. Compare it COLLATE variant.
//
// With no COLLATE, `IS` says whether values are identical (base/value/equality.h), except that it takes -0 for 0. The
// SQL function identical_floats() does not.
#pragma once

#include "base/value/value.h"

#include <sqlite3.h>

void cell_register(sqlite3 *handle);

// Text is not copied: it must last until the statement has run.
void cell_bind(sqlite3_stmt *statement, int index, Type type, const Value *value);

void cell_result(sqlite3_context *context, Type type, const Value *value);

void cell_read_other(sqlite3_value *cell, int storage, Type type, Value *out);

// Text is borrowed from the cell.
static inline void cell_read(sqlite3_value *cell, Type type, Value *out) {
    int storage = sqlite3_value_type(cell);
    if (storage == SQLITE_INTEGER && type.kind != TYPE_FLOAT)
        *out = value_int(sqlite3_value_int64(cell));
    else
        cell_read_other(cell, storage, type, out);
}

// "", or the COLLATE clause that values of the type are compared with.
const char *cell_collation(Type type);
