// Walks the grants of roles.
#include "session/roles.h"

#include "store/grant.h"

void roles_add_granted(const Catalog *catalog, int64_t grantee, IdList *roles) {
    IdList granted = grant_roles_of(catalog, grantee);
    FOR_EACH (role, granted) ids_add(catalog->arena, roles, *role);
}

IdList roles_granted(const Catalog *catalog, int64_t grantee) {
    IdList roles = {0};
    roles_add_granted(catalog, grantee, &roles);
    return roles;
}

IdList roles_held(const Catalog *catalog, int64_t holder) {
    IdList roles = {0};
    if (!holder) return roles;
    ids_add(catalog->arena, &roles, holder);
    ids_add(catalog->arena, &roles, ROLE_PUBLIC);
    for (int i = 0; i < roles.count; i++) roles_add_granted(catalog, roles.items[i], &roles);
    return roles;
}
