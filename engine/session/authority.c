// Holds an authority against the catalog.
#include "session/authority.h"
#include "store/state.h"

#include <xxhash.h>

bool user_is_enabled(const Catalog *catalog, const Object *user) {
    return object_is_alive(catalog, user) && !STATE_GET(UserState, catalog, user->id, DISABLED);
}

// A network user is the one whose password was given. A Unix user's login matches a name as it is spelt, or else in
// upper case, as an unquoted name in GRANT has it.
const Object *identity_find_user(const Catalog *catalog, Identity who) {
    if (who.user) return object_get(catalog, who.user);
    const Object *user = object_find(catalog, ACCOUNT_ID, KIND_USER, who.name, 0);
    if (user || !same(who.name, text_lower_ascii(catalog->arena, text_of(who.name)))) return user;
    return object_find(catalog, ACCOUNT_ID, KIND_USER, text_upper_ascii(catalog->arena, text_of(who.name)), 0);
}

int64_t identity_user_id(Identity who, const Object *user) {
    if (who.user) return who.user;
    if (user) return user->id;
    return USER_OWNER - 1 - (int64_t)(XXH3_64bits(who.name, strlen(who.name)) >> 2);
}

void authority_verify(Authority *authority, const Catalog *catalog, Identity who) {
    assert(!authority->borrowed);
    if (ONE_OF(authority->user, USER_OWNER, USER_SYSTEM)) return;
    const Object *user = identity_find_user(catalog, who);
    authority->user = identity_user_id(who, user);
    if (authority->user > 0 && !user_is_enabled(catalog, user)) {
        authority->role = 0;
        authority->secondary = "";
        return;
    }
    IdList held = roles_held(catalog, user ? user->id : ROLE_PUBLIC);
    if (!ids_contain(held, authority->role)) authority->role = ROLE_PUBLIC;
    authority->reaches_host = !authority->off_host && who.remote && ids_contain(held, ROLE_ACCOUNTADMIN);
}

bool authority_answers_for(const Authority *authority, IdList roles, const Authority *other) {
    if (other->borrowed) return ids_contain(roles, other->role);
    return !authority->borrowed && authority->role && authority->user == other->user;
}
