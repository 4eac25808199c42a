// Results in Arrow's streaming format, laid out as Snowflake's drivers expect.
#pragma once

#include "frontends/server/chunks.h"

bool arrow_stream_print(Buffer *out, const Chunks *chunks, int index, Error *error); // `out` must be empty
