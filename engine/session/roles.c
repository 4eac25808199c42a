// Walks the grants of roles.
#include "session/roles.h"

#include "store/grant.h"

IdList roles_held(const Catalog *catalog, int64_t holder) {
    return holder ? grant_roles_beneath(catalog, holder, ROLE_PUBLIC) : (IdList){0};
}
