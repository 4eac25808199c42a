// Finds the options of objects, statements and sessions. Any thread may call.
#pragma once

#include "base/syntax/kind.h"
#include "base/text.h"

// More holders of options: a session, COPY INTO a table and a stage, LIST and its kin, and a stage's DIRECTORY.
enum { KIND_SESSION = KIND_COUNT, KIND_COPY, KIND_UNLOAD, KIND_TRANSFER, KIND_DIRECTORY };

const OptionSpec *option_spec(const char *name);
const OptionSpec *option_spec_for(int holder, const char *name); // NULL unless it is the holder's
const OptionSpec *option_spec_next(int holder, int *place);      // each of the holder's from place 0, and then NULL
const char *option_default(const char *name);

#define LOG_LEVELS "TRACE DEBUG INFO WARN ERROR FATAL OFF"
#define MANAGED_ACCESS "WITH MANAGED ACCESS" // a schema's option

// Warehouse sizes, from 0 for XSMALL.
enum { SIZE_XXLARGE = 5, SIZE_COUNT = 10 };
