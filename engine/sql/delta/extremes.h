// The first few values of a group under MIN or MAX, so that the next is at hand when the extreme goes.
//
// They are in order, the extreme first, and each has the number of rows with that value. No value of the group that
// comes before the last of them is missing. The last may have more rows than its number says.
//
// Of several spellings (base/value/equality.h), MIN and MAX give that of the first row. So such a value is listed once
// for each row, with a tie break that has the row's position.
#pragma once

#include "sql/plan/plan.h"

typedef struct {
    Type type;
    int wins;           // the sign of the comparison of a value with those after it
    Buffer list, spare; // each entry is its size in four bytes, and a row of the number, the value and the tie break
} Extremes;

typedef struct {
    int64_t rows;
    Value value;
    Text tie_break;
} Extreme;

void extremes_free(Extremes *extremes);
Value extremes_first(const Extremes *extremes); // NULL if there are none; it lasts until they change

// Some rows have come, or gone if their number is negative. The group had `total` values before. With `hides_others`,
// more have come that are not told, none of which is before this one.
void extremes_change(Extremes *extremes, Extreme change, int64_t total, bool hides_others);
