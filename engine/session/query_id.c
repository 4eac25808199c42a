// Writes and reads query ids, which look like UUIDs.
#include "session/query_id.h"

#include <xxhash.h>

// From the high bits down: 48 of version, 16 of salt, 32 of nonce, and 32 that check the rest.
const char *query_id_make(Arena *arena, int64_t version, int64_t nonce, uint16_t salt) {
    uint64_t halves[2] = {(uint64_t)version << 16 | salt, (uint64_t)nonce << 32};
    return uuid_text(arena, halves[0], halves[1] | (XXH3_64bits(halves, sizeof halves) >> 32));
}

uint16_t query_id_salt(const Session *session) {
    return (uint16_t)(session->id * 997 + session->statement_count);
}

bool query_id_parse(Arena *arena, Text id, int64_t *version, int64_t *nonce, uint16_t *salt) {
    Uint128 bits = 0;
    for (size_t i = 0; i < id.size; i++)
        if (hex_digit(id.data[i]) >= 0) bits = bits << 4 | (unsigned)hex_digit(id.data[i]);
    *version = (int64_t)(bits >> 80);
    *nonce = (uint32_t)(bits >> 32);
    *salt = (uint16_t)(bits >> 64);
    return text_is(id, query_id_make(arena, *version, *nonce, *salt));
}
