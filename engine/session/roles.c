// Walks the grants of roles.
#include "session/roles.h"

void roles_add_granted(const Catalog *catalog, int64_t grantee, IdList *roles) {
    SCOPED_QUERY(query, catalog->db,
                 "SELECT object FROM grants JOIN objects ON id = object WHERE grantee = ? AND kind IN (?, ?) AND "
                 "privilege = 'USAGE' ORDER BY kind, grants.created, id",
                 INT(grantee), INT(KIND_ROLE), INT(KIND_DATABASE_ROLE));
    while (db_next(&query)) ids_add(catalog->arena, roles, db_int(&query, 0));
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
