// The loops of the functions that queries spend most time in. sql/plan/program.h has their rules.
#pragma once

#include "sql/plan/program.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4 }; // a comparison's tag has the orders for which it holds

bool loop_compare(Loop *loop);
bool loop_connective(Loop *loop); // its tag is the value that decides
bool loop_not(Loop *loop);
bool loop_is_null(Loop *loop);
bool loop_in(Loop *loop);
bool loop_case(Loop *loop); // with no subject
bool loop_coalesce(Loop *loop);
bool loop_exact(Loop *loop);       // +, - and * of NUMBERs
bool loop_approximate(Loop *loop); // and of FLOATs
bool loop_cast(Loop *loop);
