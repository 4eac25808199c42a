// The hash is the system's best, which libxcrypt chooses: yescrypt on Debian.
#include "session/password.h"

#include <crypt.h>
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
