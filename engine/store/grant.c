// Reads and writes the table `grants`.
#include "store/grant.h"

#include "store/db.h"

#define SELECT_GRANTS "SELECT object, privilege, future, grantee, grantor, grantable, created FROM grants "

static GrantRows read_grants(const Catalog *catalog, DbQuery *query) {
    GrantRows grants = {0};
    while (db_next(query)) {
        int64_t future = db_int(query, 2);
        PUSH(catalog->arena, grants,
             (GrantRow){.object = db_int(query, 0),
                        .privilege = db_text(query, 1, catalog->arena),
                        .future = (int)MAX(future, 0),
                        .passed_on = future < 0,
                        .grantee = db_int(query, 3),
                        .grantor = db_int(query, 4),
                        .grantable = db_int(query, 5),
                        .created = db_int(query, 6)});
    }
    return grants;
}

GrantRows grant_list(const Catalog *catalog, int64_t object, const char *privilege) {
    SCOPED_QUERY(query, catalog->db, SELECT_GRANTS "WHERE object = ?1 AND ifnull(privilege = ?2, 1)", INT(object),
                 STR(privilege));
    return read_grants(catalog, &query);
}

bool grant_is_held(const Catalog *catalog, int64_t object, const char *privilege, IdList grantees) {
    SCOPED_QUERY(query, catalog->db,
                 "SELECT grantee FROM grants WHERE object = ?1 AND future <= 0 AND ifnull(privilege = ?2, 1)",
                 INT(object), STR(privilege));
    while (db_next(&query))
        if (ids_contain(grantees, db_int(&query, 0))) return true;
    return false;
}

IdList grant_roles_of(const Catalog *catalog, int64_t grantee) {
    return DB_IDS(catalog,
                  "SELECT object FROM grants JOIN objects ON id = object WHERE grantee = ? AND kind IN (?, ?)"
                  " AND privilege = 'USAGE' ORDER BY kind, grants.created, id",
                  INT(grantee), INT(KIND_ROLE), INT(KIND_DATABASE_ROLE));
}

IdList grant_roles_beneath(const Catalog *catalog, int64_t grantee, int64_t other) {
    return DB_IDS(catalog,
                  "WITH RECURSIVE held(role) AS (SELECT * FROM (VALUES (?), (?)) UNION"
                  " SELECT object FROM held CROSS JOIN grants ON grantee = role CROSS JOIN objects ON id = object"
                  " WHERE privilege = 'USAGE' AND kind IN (?, ?)) SELECT role FROM held",
                  INT(grantee), INT(other), INT(KIND_ROLE), INT(KIND_DATABASE_ROLE));
}

IdList grant_objects_with_option(const Catalog *catalog, int64_t grantee) {
    return DB_IDS(catalog, "SELECT DISTINCT object FROM grants WHERE grantee = ? AND grantable", INT(grantee));
}

int64_t grant_count_grantees(const Catalog *catalog, int64_t object, ObjectKind kind) {
    return DB_RUN(catalog->db,
                  "SELECT count(DISTINCT id) FROM grants JOIN objects ON id = grantee WHERE object = ? AND kind = ?",
                  INT(object), INT(kind));
}

int64_t grant_count_objects(const Catalog *catalog, int64_t grantee, ObjectKind kind) {
    return DB_RUN(catalog->db,
                  "SELECT count(DISTINCT id) FROM grants JOIN objects ON id = object WHERE grantee = ? AND kind = ?",
                  INT(grantee), INT(kind));
}

GrantRows grant_search(const Catalog *catalog, GrantFilter filter) {
    SCOPED_QUERY(query, catalog->db,
                 SELECT_GRANTS "WHERE iif(?1, grantee, object) = ?2 AND (future > 0 AND future <> ?5) = ?3"
                               " UNION ALL SELECT id, 'OWNERSHIP', 0, owner, owner, 1, created FROM objects"
                               " WHERE iif(?1, owner, id) = ?2 AND ?4 AND NOT (dropped OR session) ORDER BY 1, 2",
                 INT(filter.is_grantee), INT(filter.subject), INT(filter.future), INT(filter.with_ownership),
                 INT(FOREIGN));
    return read_grants(catalog, &query);
}

void grant_save(const Catalog *catalog, GrantRow grant) {
    assert(!grant.passed_on || (!grant.future && grant.grantor > 0));
    DB_RUN(catalog->db,
           "INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
           "SET grantor = excluded.grantor, grantable = max(grantable, excluded.grantable)",
           INT(grant.grantee), INT(grant.object), INT(grant.passed_on ? -grant.grantor : grant.future),
           STR(grant.privilege), INT(grant.grantor), INT(grant.grantable), INT(grant.created));
}

#define THE_GRANT " WHERE object = ? AND max(future, 0) = ? AND privilege = ? AND grantee = ? AND grantor = ?"

static void change_grant(const Catalog *catalog, const char *sql, GrantRow grant) {
    DB_RUN(catalog->db, sql, INT(grant.object), INT(grant.future), STR(grant.privilege), INT(grant.grantee),
           INT(grant.grantor));
}

void grant_delete(const Catalog *catalog, GrantRow grant) {
    change_grant(catalog, "DELETE FROM grants" THE_GRANT, grant);
}

void grant_delete_option(const Catalog *catalog, GrantRow grant) {
    change_grant(catalog, "UPDATE grants SET grantable = 0" THE_GRANT, grant);
}

void grant_delete_future(const Catalog *catalog, int64_t container) {
    DB_RUN(catalog->db, "DELETE FROM grants WHERE object = ? AND future > 0", INT(container));
}
