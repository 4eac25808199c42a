// The columns of SHOW and INFORMATION_SCHEMA. Programs read them by position, so a driver gets Snowflake's, in its
// order. In the mount, those that firnfs has always had keep their places, and the rest of Snowflake's follow.
// It has no state, so any thread may call.
#pragma once

#include "value/type.h"

// Both lists are as fields_parse() reads them; a column that is in both has the type of `own`. `snowflake` may be NULL.
Fields layout_fields(Arena *arena, const char *own, const char *snowflake, bool for_driver);
