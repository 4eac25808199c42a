// Passwords, which are kept as slow, salted hashes. It has no state, so any thread may call.
#pragma once

#include "base/error.h"

enum { LONGEST_PASSWORD = 256 };

const char *password_hash(Arena *arena, const char *password, Error *error);
bool password_matches(const char *password, const char *hash);
