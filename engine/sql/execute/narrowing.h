// Carries the keys of one side of a join down the other, to the scans, before those start. A scan then looks the keys
// up in an index, or leaves out most other rows by a filter.
#pragma once

#include "sql/execute/key_table.h"
#include "sql/execute/operator.h"
#include "sql/plan/key_filter.h"

void operator_narrow(Operator *op, Narrowing narrowing);
KeyTable narrowing_key_table(Operator *op, const Narrowing *narrowing); // the caller clears it

// The part of a scan's narrowings, or of the keys that its condition spells out, that is best looked up in an index.
// False if to read all the table's `rows` costs less.
bool narrowing_to_look_up(const Operator *scan, int64_t rows, Narrowing *part, Indexes *index);

typedef LIST(KeyFilter *) KeyFilters;
KeyFilters narrowing_filters(const Operator *scan, int64_t rows); // those that are worth making for that many
