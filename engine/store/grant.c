// Reads and writes the records `grants`.
#include "store/grant.h"

#include "store/records.h"

enum { OBJECT, FUTURE, PRIVILEGE, GRANTEE, GRANTOR, GRANTABLE, CREATED };

static GrantRows read_grants(const Catalog *catalog, const char *condition, const DbArgument *arguments) {
    GrantRows grants = {0};
    SCOPED_RECORDS(records, records_where(catalog->db, GRANTS, BY_KEY, condition, arguments));
    EACH_RECORD (record, records) {
        int64_t future = db_int(record, FUTURE);
        PUSH(catalog->arena, grants,
             (GrantRow){.object = db_int(record, OBJECT),
                        .privilege = db_text(record, PRIVILEGE, catalog->arena),
                        .future = (int)MAX(future, 0),
                        .passed_on = future < 0,
                        .grantee = db_int(record, GRANTEE),
                        .grantor = db_int(record, GRANTOR),
                        .grantable = db_int(record, GRANTABLE),
                        .created = db_int(record, CREATED)});
    }
    return grants;
}

#define READ_GRANTS(catalog, condition, ...) read_grants(catalog, condition, DB_ARGUMENTS(__VA_ARGS__))

GrantRows grant_list(const Catalog *catalog, int64_t object, const char *privilege) {
    return READ_GRANTS(catalog, "object = ?1 AND ifnull(privilege = ?2, 1)", INT(object), STR(privilege));
}

bool grant_is_held(const Catalog *catalog, int64_t object, const char *privilege, IdList grantees) {
    SCOPED_WHERE(records, catalog->db, GRANTS, ANY_ORDER, "object = ?1 AND future <= 0 AND ifnull(privilege = ?2, 1)",
                 INT(object), STR(privilege));
    EACH_RECORD (record, records)
        if (ids_contain(grantees, db_int(record, GRANTEE))) return true;
    return false;
}

static bool is_of_kind(const Catalog *catalog, int64_t id, ObjectKind kind) {
    const Object *object = object_get(catalog, id);
    return object && object->kind == kind;
}

static bool is_role(const Catalog *catalog, int64_t id) {
    const Object *object = object_get(catalog, id);
    return object && ONE_OF(object->kind, KIND_ROLE, KIND_DATABASE_ROLE);
}

static int compare_ages(const void *one, const void *other) {
    const GrantRow *a = one, *b = other;
    return a->created != b->created ? ORDER_OF(a->created, b->created) : ORDER_OF(a->object, b->object);
}

static GrantRows usage_of(const Catalog *catalog, int64_t grantee) {
    return READ_GRANTS(catalog, "grantee = ? AND privilege = 'USAGE'", INT(grantee));
}

IdList grant_roles_of(const Catalog *catalog, int64_t grantee) {
    static const ObjectKind kinds[] = {KIND_ROLE, KIND_DATABASE_ROLE};
    GrantRows grants = usage_of(catalog, grantee);
    if (grants.count) qsort(grants.items, (size_t)grants.count, sizeof(GrantRow), compare_ages);
    IdList roles = {0};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        FOR_EACH (grant, grants)
            if (is_of_kind(catalog, grant->object, kinds[i])) PUSH(catalog->arena, roles, grant->object);
    return roles;
}

IdList grant_roles_beneath(const Catalog *catalog, int64_t grantee, int64_t other) {
    IdList held = {0};
    SCOPED_MAP(seen);
    ids_add(catalog->arena, &held, grantee);
    ids_add(catalog->arena, &held, other);
    FOR_EACH (role, held) map_add(&seen, KEY_OF(*role));
    for (int i = 0; i < held.count; i++) {
        GrantRows grants = usage_of(catalog, held.items[i]);
        FOR_EACH (grant, grants)
            if (map_add(&seen, KEY_OF(grant->object)) && is_role(catalog, grant->object))
                PUSH(catalog->arena, held, grant->object);
    }
    return held;
}

static IdList distinct(IdList ids) {
    ids_sort(ids);
    int kept = 0;
    FOR_EACH (id, ids)
        if (!kept || ids.items[kept - 1] != *id) ids.items[kept++] = *id;
    return (IdList){ids.items, kept};
}

IdList grant_objects_with_option(const Catalog *catalog, int64_t grantee) {
    return distinct(RECORDS_IDS(catalog, GRANTS, OBJECT, "grantee = ? AND grantable", INT(grantee)));
}

static int64_t count_of_kind(const Catalog *catalog, IdList ids, ObjectKind kind) {
    int64_t count = 0;
    ids = distinct(ids);
    FOR_EACH (id, ids) count += is_of_kind(catalog, *id, kind);
    return count;
}

int64_t grant_count_grantees(const Catalog *catalog, int64_t object, ObjectKind kind) {
    return count_of_kind(catalog, RECORDS_IDS(catalog, GRANTS, GRANTEE, "object = ?", INT(object)), kind);
}

int64_t grant_count_objects(const Catalog *catalog, int64_t grantee, ObjectKind kind) {
    return count_of_kind(catalog, RECORDS_IDS(catalog, GRANTS, OBJECT, "grantee = ?", INT(grantee)), kind);
}

static int compare_privileges(const void *one, const void *other) {
    const GrantRow *a = one, *b = other;
    int order = a->object != b->object ? ORDER_OF(a->object, b->object) : strcmp(a->privilege, b->privilege);
    if (!order) order = ORDER_OF(a->future, b->future);
    return order ? order : ORDER_OF(a->grantee, b->grantee);
}

GrantRows grant_search(const Catalog *catalog, GrantFilter filter) {
    GrantRows grants = READ_GRANTS(catalog, "iif(?1, grantee, object) = ?2 AND (future > 0 AND future <> ?4) = ?3",
                                   INT(filter.is_grantee), INT(filter.subject), INT(filter.future), INT(FOREIGN));
    IdList owned = RECORDS_IDS(catalog, OBJECTS, 0, "?3 AND iif(?1, owner, id) = ?2 AND NOT (dropped OR session)",
                               INT(filter.is_grantee), INT(filter.subject), INT(filter.with_ownership));
    FOR_EACH (id, owned) {
        const Object *object = object_get(catalog, *id);
        if (object)
            PUSH(catalog->arena, grants,
                 (GrantRow){*id, 0, "OWNERSHIP", object->owner, object->owner, true, .created = object->created});
    }
    if (grants.count) qsort(grants.items, (size_t)grants.count, sizeof(GrantRow), compare_privileges);
    return grants;
}

#define KEY_OF_GRANT(grant)                                                                                            \
    INT((grant).object), INT((grant).passed_on ? -(grant).grantor : (grant).future), STR((grant).privilege),           \
        INT((grant).grantee)

static void put(const Catalog *catalog, GrantRow grant) {
    RECORD_PUT(catalog->db, GRANTS, KEY_OF_GRANT(grant), INT(grant.grantor), INT(grant.grantable), INT(grant.created));
    catalog_define(catalog, grant.object);
}

void grant_save(const Catalog *catalog, GrantRow grant) {
    assert(!grant.passed_on || (!grant.future && grant.grantor > 0));
    SCOPED_RECORD(known, catalog->db, GRANTS, KEY_OF_GRANT(grant));
    if (known.statement) {
        grant.grantable |= db_int(&known, GRANTABLE) != 0;
        grant.created = db_int(&known, CREATED);
    }
    db_query_close(&known);
    put(catalog, grant);
    catalog_refer_to(catalog, grant.grantee);
    if (is_role(catalog, grant.object)) catalog_define(catalog, ROLE_GRAPH);
}

#define THE_GRANT(grant)                                                                                               \
    "object = ? AND max(future, 0) = ? AND privilege = ? AND grantee = ? AND grantor = ?",                             \
        DB_ARGUMENTS(INT((grant).object), INT((grant).future), STR((grant).privilege), INT((grant).grantee),           \
                     INT((grant).grantor))

void grant_delete(const Catalog *catalog, GrantRow grant) {
    records_remove(catalog->db, GRANTS, THE_GRANT(grant));
    catalog_define(catalog, grant.object);
}

void grant_delete_option(const Catalog *catalog, GrantRow grant) {
    GrantRows found = read_grants(catalog, THE_GRANT(grant));
    FOR_EACH (known, found) {
        known->grantable = false;
        put(catalog, *known);
    }
}

void grant_delete_future(const Catalog *catalog, int64_t container) {
    RECORDS_REMOVE(catalog->db, GRANTS, "object = ? AND future > 0", INT(container));
    catalog_define(catalog, container);
}
