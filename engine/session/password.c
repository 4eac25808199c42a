// The hash is the system's best, which libxcrypt chooses: yescrypt on Debian.
#include "session/password.h"

#include "base/value/value.h"

#include <crypt.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>

const char *password_hash(Arena *arena, const char *password, Error *error) {
    char salt[CRYPT_GENSALT_OUTPUT_SIZE];
    if (strlen(password) > LONGEST_PASSWORD)
        return FAIL_NULL(error, EINVAL, NOWHERE, "a password has at most %d bytes", LONGEST_PASSWORD);
    const char *hash = crypt_gensalt_rn(NULL, 0, NULL, 0, salt, sizeof salt)
                           ? crypt_rn(password, salt, NEW(arena, struct crypt_data), sizeof(struct crypt_data))
                           : NULL;
    if (!hash) error_from_errno(error, "hash the password");
    return hash;
}

bool password_matches(const char *password, const char *hash) {
    SCOPED_ARENA(arena);
    const char *found = crypt_rn(password, hash, NEW(&arena, struct crypt_data), sizeof(struct crypt_data));
    return found && strlen(found) == strlen(hash) && memeql_sec(found, hash, strlen(hash));
}

const char *password_ticket(Arena *arena, const char *hash, const char *secret) {
    struct hmac_sha256_ctx mac;
    uint8_t digest[SHA256_DIGEST_SIZE];
    hmac_sha256_set_key(&mac, strlen(secret), (const uint8_t *)secret);
    hmac_sha256_update(&mac, strlen(hash), (const uint8_t *)hash);
    hmac_sha256_digest(&mac, sizeof digest, digest);
    SCOPED_BUFFER(hex);
    hex_print(&hex, (Text){(const char *)digest, sizeof digest}, false);
    return text_copy(arena, text_in(&hex)).data;
}

bool password_ticket_matches(const char *ticket, const char *hash, const char *secret) {
    SCOPED_ARENA(arena);
    const char *right = password_ticket(&arena, hash, secret);
    return strlen(ticket) == strlen(right) && memeql_sec(ticket, right, strlen(right));
}
