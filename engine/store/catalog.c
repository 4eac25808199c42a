// Reads and writes the records `objects`, `properties` and `links`.
#include "store/catalog.h"

#include "base/syntax/lexer.h"
#include "store/parts.h"
#include "store/records.h"

#include <inttypes.h>

#define VISIBLE "dropped = 0 AND session IN (0, ?1) AND "

static Object *object_of(Arena *arena, const DbQuery *record) {
    Object *object = NEW(arena, Object);
    *object = (Object){.id = db_int(record, 0),
                       .parent = db_int(record, 1),
                       .kind = (ObjectKind)db_int(record, 2),
                       .name = db_text(record, 4, arena),
                       .owner = db_int(record, 5),
                       .created = db_int(record, 6),
                       .dropped = db_int(record, 7),
                       .session = db_int(record, 8)};
    return object;
}

typedef int ObjectOrder(const Object *a, const Object *b);

static int by_id(const Object *a, const Object *b) {
    return ORDER_OF(a->id, b->id);
}

static int by_name(const Object *a, const Object *b) {
    int order = strcmp(a->name, b->name);
    return order ? order : by_id(a, b);
}

static int temporary_first(const Object *a, const Object *b) {
    return a->session != b->session ? ORDER_OF(b->session, a->session) : by_name(a, b);
}

static int last_dropped_first(const Object *a, const Object *b) {
    return a->dropped != b->dropped ? ORDER_OF(b->dropped, a->dropped) : by_id(b, a);
}

static int compare_objects(const void *a, const void *b, void *order) {
    return (*(ObjectOrder **)order)(*(Object *const *)a, *(Object *const *)b);
}

static Objects read_objects(const Catalog *catalog, ObjectOrder *order, const char *condition,
                            const DbArgument *arguments) {
    Objects objects = {0};
    SCOPED_RECORDS(records, records_where(catalog->db, OBJECTS, ANY_ORDER, condition, arguments));
    EACH_RECORD (record, records) PUSH(catalog->arena, objects, object_of(catalog->arena, record));
    if (objects.count > 1) qsort_r(objects.items, (size_t)objects.count, sizeof(Object *), compare_objects, &order);
    return objects;
}

#define READ_OBJECTS(catalog, order, condition, ...) read_objects(catalog, order, condition, DB_ARGUMENTS(__VA_ARGS__))

Object *object_get(const Catalog *catalog, int64_t id) {
    SCOPED_RECORD(record, catalog->db, OBJECTS, INT(id));
    return record.statement ? object_of(catalog->arena, &record) : NULL;
}

Object *object_find(const Catalog *catalog, int64_t parent, ObjectKind kind, const char *name, int64_t session) {
    Objects objects = READ_OBJECTS(catalog, temporary_first, VISIBLE "parent = ?2 AND names = ?3 AND name = ?4",
                                   INT(session), INT(parent), INT(KINDS[kind]->names), STR(name));
    return objects.count ? objects.items[0] : NULL;
}

Objects object_find_dropped(const Catalog *catalog, int64_t parent, ObjectKind kind, const char *name) {
    return READ_OBJECTS(catalog, last_dropped_first, "parent = ? AND names = ? AND name = ? AND kind = ? AND dropped",
                        INT(parent), INT(KINDS[kind]->names), STR(name), INT(kind));
}

static void list_into(const Catalog *catalog, const Object *scope, ObjectKind kind, int64_t session, Objects *out) {
    ObjectKind level = kind;
    while (level != KIND_ACCOUNT && KINDS[level]->parent != scope->kind) level = KINDS[level]->parent;
    Objects children = READ_OBJECTS(catalog, by_name, VISIBLE "parent = ?2 AND names = ?3 AND kind = ?4", INT(session),
                                    INT(scope->id), INT(KINDS[level]->names), INT(level));
    FOR_EACH (child, children) {
        if (level == kind)
            PUSH(catalog->arena, *out, *child);
        else
            list_into(catalog, *child, kind, session, out);
    }
}

Objects object_list(const Catalog *catalog, int64_t scope, ObjectKind kind, int64_t session) {
    Objects objects = {0};
    const Object *container = object_get(catalog, scope);
    if (container) list_into(catalog, container, kind, session, &objects);
    return objects;
}

Objects object_children(const Catalog *catalog, int64_t parent) {
    return READ_OBJECTS(catalog, by_id, "parent = ?", INT(parent));
}

Objects object_list_dropped(const Catalog *catalog) {
    return READ_OBJECTS(catalog, by_id, "dropped");
}

Objects object_list_stored(const Catalog *catalog) {
    return READ_OBJECTS(catalog, by_id, "kind IN (?, ?)", INT(KIND_TABLE), INT(KIND_DYNAMIC_TABLE));
}

Objects object_list_temporary(const Catalog *catalog, int64_t session) {
    return READ_OBJECTS(catalog, by_id, "session AND ?1 IN (0, session)", INT(session));
}

IdList object_ids_of_kind(const Catalog *catalog, ObjectKind kind) {
    // SQLite uses a partial index only for a query that spells out its condition.
    static_assert(KIND_ALERT == 30, "the index has the number");
    if (kind == KIND_ALERT) return RECORDS_IDS(catalog, OBJECTS, 0, "kind = 30");
    return RECORDS_IDS(catalog, OBJECTS, 0, "kind = ?", INT(kind));
}

IdList object_ids_owned_by(const Catalog *catalog, int64_t role) {
    return RECORDS_IDS(catalog, OBJECTS, 0, "owner = ?1 AND id <> ?1", INT(role));
}

IdList object_ids_with_property(const Catalog *catalog, const char *key) {
    return RECORDS_IDS(catalog, PROPERTIES, 0, "key = ?", STR(key));
}

IdList object_ids_of_materializations(const Catalog *catalog) {
    return RECORDS_IDS(catalog, OBJECTS, 0, "name = 'MATERIALIZATION'");
}

int64_t object_last_id(Store *store) {
    return store->last_ids[OBJECTS];
}

void catalog_redate(const Catalog *catalog, int64_t time) {
    assert(!catalog->db->pending);
    DB_RUN(catalog->db, "UPDATE objects SET created = ?", INT(time));
    DB_RUN(catalog->db, "UPDATE grants SET created = ?", INT(time));
    DB_RUN(catalog->db, "UPDATE marks SET time = ?", INT(time));
}

Objects object_overloads(const Catalog *catalog, int64_t schema, ObjectKind kind, const char *name, int64_t session) {
    return READ_OBJECTS(catalog, temporary_first, VISIBLE "parent = ?2 AND names = ?3 AND name > ?4 AND name < ?5",
                        INT(session), INT(schema), INT(kind),
                        STR(arena_printf(catalog->arena, "%s" SIGNATURE_MARK, name)),
                        STR(arena_printf(catalog->arena, "%s" SIGNATURE_MARK ")", name)));
}

const char *object_bare_name(Arena *arena, const Object *object) {
    return arena_bytes(arena, object->name, strcspn(object->name, SIGNATURE_MARK));
}

bool object_is_alive(const Catalog *catalog, const Object *object) {
    while (object && !object->dropped && object->parent > ACCOUNT_ID) object = object_get(catalog, object->parent);
    return object && !object->dropped;
}

const Object *object_ancestor(const Catalog *catalog, const Object *object, ObjectKind kind) {
    while (object && object->kind != kind) object = object_get(catalog, object->parent);
    return object;
}

const char *object_ancestor_name(const Catalog *catalog, const Object *object, ObjectKind kind) {
    object = object_ancestor(catalog, object, kind);
    return object ? object->name : NULL;
}

const char *object_name_of(const Catalog *catalog, int64_t id) {
    const Object *object = object_get(catalog, id);
    return object ? object->name : NULL;
}

const char *object_full_name(const Catalog *catalog, const Object *object) {
    const char *name = name_text(catalog->arena, object_bare_name(catalog->arena, object));
    const Object *parent = object->parent > ACCOUNT_ID ? object_get(catalog, object->parent) : NULL;
    return parent ? arena_printf(catalog->arena, "%s.%s", object_full_name(catalog, parent), name) : name;
}

static void claim(const Catalog *catalog, IdList *list, int64_t id) {
    if (!list->count || list->items[list->count - 1] != id) PUSH(&catalog->write->arena, *list, id);
}

void catalog_define(const Catalog *catalog, int64_t id) {
    if (catalog->write) claim(catalog, &catalog->write->claims.defined, id);
}

void catalog_refer_to(const Catalog *catalog, int64_t id) {
    if (catalog->write) claim(catalog, &catalog->write->claims.referred, id);
}

static void object_save(const Catalog *catalog, const Object *object) {
    RECORD_PUT(catalog->db, OBJECTS, INT(object->id), INT(object->parent), INT(object->kind),
               INT(KINDS[object->kind]->names), STR(object->name), INT(object->owner), INT(object->created),
               INT(object->dropped), INT(object->session));
    catalog_define(catalog, object->id);
    catalog_refer_to(catalog, object->parent);
    catalog_refer_to(catalog, object->owner);
    claim(catalog, &catalog->write->claims.named, object->id);
    object_touch(catalog, object->id);
}

Object *object_insert(const Catalog *catalog, Object object) {
    object.id = store_next_id(catalog->write->store, OBJECTS);
    object.dropped = 0;
    claim(catalog, &catalog->write->claims.created, object.id);
    object_save(catalog, &object);
    return memcpy(NEW(catalog->arena, Object), &object, sizeof object);
}

#define RETENTION "DATA_RETENTION_TIME_IN_DAYS"
#define RETENTION_FROZEN "retention_frozen" // set if RETENTION is not the object's own

void object_freeze_retention(const Catalog *catalog, const Object *object) {
    if (property_get(catalog, object->id, RETENTION)) return;
    const char *days = property_inherited(catalog, object, RETENTION);
    property_set(catalog, object->id, RETENTION, days ? days : DEFAULT_RETENTION_DAYS);
    property_set(catalog, object->id, RETENTION_FROZEN, "1");
}

static void thaw_retention(const Catalog *catalog, const Object *object) {
    if (!property_get(catalog, object->id, RETENTION_FROZEN)) return;
    property_set(catalog, object->id, RETENTION_FROZEN, NULL);
    property_set(catalog, object->id, RETENTION, NULL);
}

void object_update(const Catalog *catalog, const Object *object) {
    object_save(catalog, object);
    if (object->dropped)
        object_freeze_retention(catalog, object);
    else
        thaw_retention(catalog, object);
}

void object_touch(const Catalog *catalog, int64_t id) {
    assert(catalog->write);
    ids_add(&catalog->write->arena, &catalog->write->objects, id);
}

const char *property_get(const Catalog *catalog, int64_t object, const char *key) {
    SCOPED_RECORD(record, catalog->db, PROPERTIES, INT(object), STR(key));
    return record.statement ? db_text(&record, 2, catalog->arena) : NULL;
}

int64_t property_int(const Catalog *catalog, int64_t object, const char *key, int64_t fallback) {
    const char *text = property_get(catalog, object, key);
    return text ? strtoll(text, NULL, 10) : fallback;
}

const char *property_inherited(const Catalog *catalog, const Object *object, const char *key) {
    for (; object; object = object_get(catalog, object->parent)) {
        const char *value = property_get(catalog, object->id, key);
        if (value) return value;
    }
    return NULL;
}

Properties property_list(const Catalog *catalog, int64_t object) {
    Properties properties = {0};
    SCOPED_WHERE(records, catalog->db, PROPERTIES, BY_KEY, "object = ?", INT(object));
    EACH_RECORD (record, records)
        PUSH(catalog->arena, properties,
             (Property){db_text(record, 1, catalog->arena), db_text(record, 2, catalog->arena)});
    return properties;
}

void property_set(const Catalog *catalog, int64_t object, const char *key, const char *value) {
    if (value)
        RECORD_PUT(catalog->db, PROPERTIES, INT(object), STR(key), STR(value));
    else
        RECORD_REMOVE(catalog->db, PROPERTIES, INT(object), STR(key));
    catalog_define(catalog, object);
}

static Properties read_pairs(const Catalog *catalog, DbQuery *query) {
    assert(!catalog->db->pending);
    Properties pairs = {0};
    while (db_next(query))
        PUSH(catalog->arena, pairs, (Property){db_text(query, 0, catalog->arena), db_text(query, 1, catalog->arena)});
    return pairs;
}

Properties property_by_warehouse(const Catalog *catalog, const char *key) {
    SCOPED_QUERY(query, catalog->db,
                 "SELECT name, value FROM objects CROSS JOIN properties ON object = +id"
                 " WHERE parent = ? AND names = ? AND key = ?",
                 INT(ACCOUNT_ID), INT(KIND_WAREHOUSE), STR(key));
    return read_pairs(catalog, &query);
}

Properties property_by_container(const Catalog *catalog, const char *key) {
    SCOPED_QUERY(query, catalog->db,
                 "SELECT id, value FROM (SELECT id FROM objects WHERE parent = ?1 AND names = ?2 UNION ALL"
                 " SELECT s.id FROM objects d CROSS JOIN objects s ON s.parent = +d.id AND s.names = ?3"
                 " WHERE d.parent = ?1 AND d.names = ?2) CROSS JOIN properties ON object = +id AND key = ?4",
                 INT(ACCOUNT_ID), INT(KIND_DATABASE), INT(KIND_SCHEMA), STR(key));
    return read_pairs(catalog, &query);
}

static bool is_option(const Property *property) {
    return *property->key < 'a';
}

void properties_copy(const Catalog *catalog, int64_t from, int64_t to, PropertySet set) {
    Properties properties = property_list(catalog, from);
    FOR_EACH (property, properties)
        if ((set == OPTIONS_AND_NOTES || is_option(property)) && !property_get(catalog, to, property->key))
            property_set(catalog, to, property->key, property->value);
}

void properties_reset_options(const Catalog *catalog, int64_t object) {
    Properties properties = property_list(catalog, object);
    FOR_EACH (property, properties)
        if (is_option(property) && !word_in("TAG CHANGE_TRACKING", property->key))
            property_set(catalog, object, property->key, NULL);
}

void property_set_int(const Catalog *catalog, int64_t object, const char *key, int64_t value) {
    property_set(catalog, object, key, arena_printf(catalog->arena, "%" PRId64, value));
}

IdList link_targets(const Catalog *catalog, int64_t object, LinkKind kind) {
    return RECORDS_IDS(catalog, LINKS, 2, "object = ? AND kind = ?", INT(object), INT(kind));
}

IdList link_sources(const Catalog *catalog, int64_t target, LinkKind kind) {
    return RECORDS_IDS(catalog, LINKS, 0, "target = ? AND kind = ?", INT(target), INT(kind));
}

void link_add(const Catalog *catalog, int64_t object, LinkKind kind, int64_t target) {
    RECORD_PUT(catalog->db, LINKS, INT(object), INT(kind), INT(target));
    catalog_define(catalog, object);
    catalog_refer_to(catalog, target);
    if (!ONE_OF(kind, LINK_AFTER, LINK_FINALIZES)) return;
    catalog_define(catalog, target);
    catalog_define(catalog, TASK_GRAPHS);
}

void link_remove(const Catalog *catalog, int64_t object, LinkKind kind, int64_t target) {
    RECORD_REMOVE(catalog->db, LINKS, INT(object), INT(kind), INT(target));
    catalog_define(catalog, object);
}

void link_clear(const Catalog *catalog, int64_t object, LinkKind kind) {
    RECORDS_REMOVE(catalog->db, LINKS, "object = ? AND kind = ?", INT(object), INT(kind));
    catalog_define(catalog, object);
}
