// Named objects, their properties and the links between them.
//
// These read the catalog from the same snapshot as the data and keep no copy, so the two always agree, and DDL rolls
// back like anything else. Results live in the Catalog's arena. Failures stick to its connection.
#pragma once

#include "base/syntax/kind.h"
#include "store/format.h"
#include "store/store.h"

typedef struct {
    Db *db;
    Arena *arena;
    Write *write; // NULL on a snapshot, where only the functions that read may be called
} Catalog;

typedef struct Object {
    int64_t id, parent;
    ObjectKind kind;
    const char *name;
    int64_t owner; // a role
    int64_t created, dropped;
    int64_t session; // that a temporary object belongs to
} Object;
typedef LIST(Object *) Objects;

Object *object_get(const Catalog *catalog, int64_t id); // dropped or not; NULL once it has been purged

// The living object of that name among those that share names with `kind`. The session's temporary one comes first.
Object *object_find(const Catalog *catalog, int64_t parent, ObjectKind kind, const char *name, int64_t session);
// The last to be dropped comes first.
Objects object_find_dropped(const Catalog *catalog, int64_t parent, ObjectKind kind, const char *name);

// Living objects of one kind anywhere beneath `scope`, in order of their full names.
Objects object_list(const Catalog *catalog, int64_t scope, ObjectKind kind, int64_t session);
Objects object_children(const Catalog *catalog, int64_t parent); // dropped and temporary ones too
Objects object_list_dropped(const Catalog *catalog);
Objects object_list_stored(const Catalog *catalog);                     // all that have storage, dropped or not
Objects object_list_temporary(const Catalog *catalog, int64_t session); // of every session if it is 0

// These look through the whole store, and find dropped objects too.
IdList object_ids_of_kind(const Catalog *catalog, ObjectKind kind);
IdList object_ids_owned_by(const Catalog *catalog, int64_t role); // but for the role itself
IdList object_ids_with_property(const Catalog *catalog, const char *key);
IdList object_ids_of_materializations(const Catalog *catalog);
int64_t object_last_id(Store *store); // that was given out

void catalog_redate(const Catalog *catalog, int64_t time); // as if every object, grant and version were made then

// Whether the object and all that contain it exist and are not dropped. NULL is allowed.
bool object_is_alive(const Catalog *catalog, const Object *object);
const Object *object_ancestor(const Catalog *catalog, const Object *object, ObjectKind kind);
const char *object_ancestor_name(const Catalog *catalog, const Object *object, ObjectKind kind);
const char *object_name_of(const Catalog *catalog, int64_t id);

// DB.SCHEMA.NAME as SQL.
const char *object_full_name(const Catalog *catalog, const Object *object);

// A routine is named with its parameters' types, as F(NUMBER, VARCHAR), after a byte that no name can hold.
#define SIGNATURE_MARK "\xff"
const char *object_bare_name(Arena *arena, const Object *object);
Objects object_overloads(const Catalog *catalog, int64_t schema, ObjectKind kind, const char *name, int64_t session);

Object *object_insert(const Catalog *catalog, Object object); // gives it an id
void object_update(const Catalog *catalog, const Object *object);
void object_touch(const Catalog *catalog, int64_t id); // tells the commit's listeners that it changed

// For the store's own use: they add to the transaction's claims. A new edge of a graph may close a circle with any
// other, so all the edges of each kind of graph count as one object.
void catalog_define(const Catalog *catalog, int64_t id);
void catalog_refer_to(const Catalog *catalog, int64_t id);
enum { TASK_GRAPHS = -1, ROLE_GRAPH = -2 };

// A dropped object keeps the retention time that it had, and what it contains goes on inheriting that. So one that has
// none of its own is given the inherited one until UNDROP. object_update() sees to both.
#define DEFAULT_RETENTION_DAYS "1"
void object_freeze_retention(const Catalog *catalog, const Object *object);

typedef struct {
    const char *key, *value;
} Property;
typedef LIST(Property) Properties;

const char *property_get(const Catalog *catalog, int64_t object, const char *key);
int64_t property_int(const Catalog *catalog, int64_t object, const char *key, int64_t fallback);
const char *property_inherited(const Catalog *catalog, const Object *object, const char *key); // up to the account
Properties property_list(const Catalog *catalog, int64_t object);
void property_set(const Catalog *catalog, int64_t object, const char *key, const char *value); // NULL removes it
void property_set_int(const Catalog *catalog, int64_t object, const char *key, int64_t value);

// The committed values of one property, each found by a single query. Dropped objects are among them.
Properties property_by_warehouse(const Catalog *catalog, const char *key); // under their names
Properties property_by_container(const Catalog *catalog, const char *key); // under the ids of databases and schemas

// Options have keys in upper case, and the engine's own notes in lower case.
typedef enum { OPTIONS_ONLY, OPTIONS_AND_NOTES } PropertySet;
void properties_copy(const Catalog *catalog, int64_t from, int64_t to, PropertySet set); // those that `to` lacks
void properties_reset_options(const Catalog *catalog, int64_t object); // all but its tags and change tracking

#define SUBTYPE "flavor" // the key of the word before TABLE or INTEGRATION, as stores have it

// A table's subtype is EXTERNAL, EVENT, ICEBERG or DIRECTORY, or absent. The last is a child of its stage.
#define DIRECTORY_NAME "DIRECTORY"
static inline const char *object_subtype(const Catalog *catalog, const Object *object) {
    return object->kind == KIND_TABLE ? property_get(catalog, object->id, SUBTYPE) : NULL;
}

typedef enum { TABLE_ORDINARY, TABLE_EXTERNAL, TABLE_EVENT, TABLE_ICEBERG, TABLE_DIRECTORY } TableSubtype;
static inline TableSubtype table_subtype(const Catalog *catalog, const Object *object) {
    static const char *const names[] = {NULL, "EXTERNAL", "EVENT", "ICEBERG", "DIRECTORY", NULL};
    return (TableSubtype)name_number(names, object_subtype(catalog, object));
}

// Whether a table's rows follow files: an external or directory table, or an Iceberg table that another engine writes.
static inline bool object_is_mirror(const Catalog *catalog, const Object *object) {
    return object->kind == KIND_TABLE && property_get(catalog, object->id, "mirror");
}

// The numbers are part of the store's format.
typedef enum { LINK_AFTER, LINK_FINALIZES, LINK_FOLLOWS, LINK_READS, LINK_WATCHES, LINK_KIND_COUNT } LinkKind;

IdList link_targets(const Catalog *catalog, int64_t object, LinkKind kind);
IdList link_sources(const Catalog *catalog, int64_t target, LinkKind kind);
void link_add(const Catalog *catalog, int64_t object, LinkKind kind, int64_t target);
void link_remove(const Catalog *catalog, int64_t object, LinkKind kind, int64_t target);
void link_clear(const Catalog *catalog, int64_t object, LinkKind kind);
