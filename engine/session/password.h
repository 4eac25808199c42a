// Passwords, which are kept as slow, salted hashes.
#pragma once

#include "base/error.h"

enum { LONGEST_PASSWORD = 256 };

const char *password_hash(Arena *arena, const char *password, Error *error);
bool password_matches(const char *password, const char *hash);

// What a client that has given a password can show in its place. Nobody can make it without the secret, and it is void
// once the password changes.
const char *password_ticket(Arena *arena, const char *hash, const char *secret);
bool password_ticket_matches(const char *ticket, const char *hash, const char *secret);
