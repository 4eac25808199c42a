// The id of a finished statement. It holds the version that the statement saw and its transaction's nonce, which is
// all that AT(STATEMENT => …) needs, so no table of statements is kept.
#pragma once

#include "session/session.h"

// The id of a statement which commits as it goes has QUERY_ID_SPAN added to the version at its start, and in place of a
// nonce the number of versions that there were until its end.
#define QUERY_ID_SPAN (INT64_C(1) << 47)
const char *query_id_make(Arena *arena, int64_t version, int64_t nonce, uint16_t salt);
bool query_id_parse(Arena *arena, Text id, int64_t *version, int64_t *nonce, uint16_t *salt);
uint16_t query_id_salt(const Session *session); // of its running statement, which sets that apart within a transaction
