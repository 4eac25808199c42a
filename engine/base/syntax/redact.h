// SQL as it may be kept in a history, or shown to others.
#pragma once

#include "base/text.h"

// Without its comments, and with '***' for every string and for whatever else is given as a credential.
Text sql_without_literals(Arena *arena, Text sql);

// That, if it has a credential anywhere in it, since a block may put a password together from any of its strings.
// Otherwise the text itself.
Text sql_redact(Arena *arena, Text sql);
const char *sql_redact_string(Arena *arena, const char *sql); // NULL for NULL
