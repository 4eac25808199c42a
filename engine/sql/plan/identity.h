// What tells a row of a query's result from the others, whatever becomes of its values.
#pragma once

#include "sql/plan/plan.h"

enum { DELTA_REVISION = 6 }; // of identities and kept totals; a dynamic table made with another is rebuilt

// Fills `out` with bytes that differ where the `values` of the `parts` are distinct, and that sort as row ids do.
// Dynamic tables keep them, so a change here needs a new DELTA_REVISION.
Text identity_encode(Buffer *out, Exprs parts, const Value *values);
