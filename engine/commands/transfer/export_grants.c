// An export's grants and owners.
#include "base/syntax/lexer.h"
#include "commands/transfer/export.h"
#include "session/access.h"
#include "session/grants.h"
#include "sql/bind/policy.h"

// As in TABLE a.b.c, or FUNCTION a.b.f(NUMBER).
static const char *securable(const Catalog *catalog, const Object *object) {
    const char *keyword = KINDS[object->kind]->keyword;
    const char *signature = strstr(object->name, SIGNATURE_MARK);
    if (object->kind == KIND_ACCOUNT) return keyword;
    return arena_printf(catalog->arena, "%s %s%s", keyword, object_full_name(catalog, object),
                        signature ? signature + 1 : "");
}

// A privilege has no quoted form. An earlier format took any text for the name of a class.
static bool is_plain_privilege(Arena *arena, const char *privilege) {
    Texts words = text_split(arena, text_of(privilege), text_of(" ."), true);
    FOR_EACH (word, words) {
        const char *name = text_copy(arena, *word).data;
        if (!name_is_plain(name) || word_in("ON TO", name)) return false;
    }
    return true;
}

// NULL if it can.
static const char *why_left_out(Arena *arena, const Object *object, const Object *grantee, const GrantRow *grant) {
    if (grant->future >= FOREIGN)
        return arena_printf(arena, "a grant on what firnfs lacks is left out: %s", grant->privilege);
    if (grantee->kind == KIND_USER)
        return arena_printf(arena, "it is a login on this machine: grant %s %s to its user", KINDS[object->kind]->noun,
                            name_text(arena, object_bare_name(arena, object)));
    if (!is_plain_privilege(arena, grant->privilege))
        return arena_printf(arena, "a grant of an unknown privilege is left out: %s", grant->privilege);
    return NULL;
}

static void add_grant(Export *e, const Object *object, const GrantRow *grant) {
    const Catalog *catalog = &e->job->catalog;
    const Object *grantee = object_get(catalog, grant->grantee);
    bool among_system_roles = object->id <= ROLE_PUBLIC && grant->grantee < ROLE_PUBLIC; // any account has its own
    if (!object_is_alive(catalog, grantee) || among_system_roles) return;
    const char *reason = why_left_out(catalog->arena, object, grantee, grant);
    if (reason) {
        export_note(e, grantee, reason);
        return;
    }
    buffer_text(&e->load, "GRANT ");
    if (!ONE_OF(object->kind, KIND_ROLE, KIND_DATABASE_ROLE) || !same(grant->privilege, "USAGE"))
        buffer_printf(&e->load, "%s ON ", grant->privilege);
    if (grant->future) buffer_printf(&e->load, "FUTURE %s IN ", future_kinds(catalog->arena, grant->future));
    buffer_printf(&e->load, "%s TO %s%s;\n", securable(catalog, object), securable(catalog, grantee),
                  grant->grantable ? " WITH GRANT OPTION" : "");
}

bool export_withholds(Job *job, const Object *object) {
    return object && object->kind == KIND_TABLE && object->owner != ROLE_ACCOUNTADMIN &&
           object_hides_from_owner(job, object);
}

// Whether it is another role's clone with a policy, which left roles of the source's database behind. Once loaded, the
// policy would ask for roles of those names in the clone's database, where the cloner can make them.
static bool left_its_roles_behind(Job *job, const Object *object) {
    const Catalog *catalog = &job->catalog;
    int64_t home = STATE_GET(CloneState, catalog, object->id, home_database);
    if (!home || !kind_has(object->kind, HAS_COLUMNS) || !object_has_policy(job, object)) return false;
    int64_t database = object_ancestor(catalog, object, KIND_DATABASE)->id;
    if (database == home) return false;
    Objects roles = object_list(catalog, home, KIND_DATABASE_ROLE, 0);
    FOR_EACH (role, roles) {
        const Object *copy = object_find(catalog, database, KIND_DATABASE_ROLE, (*role)->name, 0);
        if (!copy || STATE_GET(CloneState, catalog, copy->id, origin) != home) return true;
    }
    return false;
}

void export_grants(Export *e, const Object *object, bool future) {
    GrantRows grants = grant_list(&e->job->catalog, object->id, NULL);
    // Once loaded, its names would find whatever its cloner has put in their way: session/transplant.h.
    if (grants.count && kind_has(object->kind, RUNS_AS_OWNER) &&
        STATE_HAS(CloneState, &e->job->catalog, object->id, home_schema)) {
        export_note(e, object, "another role cloned it, so its grants are left out: check what its names find");
        return;
    }
    if (left_its_roles_behind(e->job, object)) {
        export_note(e, object, "its policies may ask for roles of another database, so its grants are left out");
        return;
    }
    bool read_only = export_withholds(e->job, object); // its defaults would run as the importer
    FOR_EACH (grant, grants)
        if (future == (grant->future != 0) && (!read_only || same(grant->privilege, "SELECT")))
            add_grant(e, object, grant);
}

void export_owner(Export *e, const Object *object) {
    const Catalog *catalog = &e->job->catalog;
    const Object *owner = object_get(catalog, object->owner);
    bool is_first_container = object->id > ROLE_PUBLIC && object->id < OUTBOX_ID;
    if (!owner || owner->id == (is_first_container ? ROLE_SYSADMIN : ROLE_ACCOUNTADMIN)) return;
    if (export_withholds(e->job, object)) {
        export_note(e, object,
                    "it is a clone whose policies hold against its owner, so it stays the importer's, and others "
                    "only get SELECT");
        if (!left_its_roles_behind(e->job, object))
            add_grant(e, object, &(GrantRow){.privilege = "SELECT", .grantee = owner->id});
        return;
    }
    buffer_printf(&e->load, "GRANT OWNERSHIP ON %s TO %s COPY CURRENT GRANTS;\n", securable(catalog, object),
                  securable(catalog, owner));
}

void export_as_owner(Export *e, const Object *object, Text create) {
    const Catalog *catalog = &e->job->catalog;
    int code = future_code(object->kind, STATE_GET(ObjectState, catalog, object->id, flavor));
    const char *what = arena_printf(catalog->arena, "OWNERSHIP ON FUTURE %s IN %s", future_kinds(catalog->arena, code),
                                    securable(catalog, object_get(catalog, object->parent)));
    const char *owner = securable(catalog, object_get(catalog, object->owner));
    buffer_printf(&e->load, "GRANT %s TO %s;\n", what, owner);
    buffer_add(&e->load, create.data, create.size);
    buffer_printf(&e->load, "REVOKE %s FROM %s;\n", what, owner);
}
