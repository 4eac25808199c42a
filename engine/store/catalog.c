// Reads and writes the tables `objects`, `properties` and `links`.
#include "store/catalog.h"

#include "base/syntax/lexer.h"
#include "store/db.h"
#include "store/memo.h"

#include <inttypes.h>

#define SELECT_OBJECTS "SELECT o.id, o.parent, o.kind, o.name, o.owner, o.created, o.dropped, o.session FROM objects o "
#define VISIBLE " o.dropped = 0 AND o.session IN (0, ?1) "

static Objects read_objects(const Catalog *catalog, const char *sql, const DbArgument *arguments) {
    Objects objects = {0};
    CLEANUP(db_query_close) DbQuery query = db_query(catalog->db, sql, arguments);
    while (db_next(&query)) {
        Object *object = NEW(catalog->arena, Object);
        *object = (Object){db_int(&query, 0),
                           db_int(&query, 1),
                           (ObjectKind)db_int(&query, 2),
                           db_text(&query, 3, catalog->arena),
                           db_int(&query, 4),
                           db_int(&query, 5),
                           db_int(&query, 6),
                           db_int(&query, 7)};
        PUSH(catalog->arena, objects, object);
    }
    return objects;
}

#define READ_OBJECTS(catalog, rest, ...) read_objects(catalog, SELECT_OBJECTS rest, DB_ARGUMENTS(__VA_ARGS__))

static Object *first_of(Objects objects) {
    return objects.count ? objects.items[0] : NULL;
}

Object *object_get(const Catalog *catalog, int64_t id) {
    return first_of(READ_OBJECTS(catalog, "WHERE id = ?", INT(id)));
}

Object *object_find(const Catalog *catalog, int64_t parent, ObjectKind kind, const char *name, int64_t session) {
    Object *found = NULL;
    Objects objects = READ_OBJECTS(catalog, "WHERE" VISIBLE "AND parent = ?2 AND names = ?3 AND name = ?4",
                                   INT(session), INT(parent), INT(KINDS[kind]->names), STR(name));
    FOR_EACH (object, objects)
        if (!found || (*object)->session) found = *object;
    return found;
}

Objects object_find_dropped(const Catalog *catalog, int64_t parent, ObjectKind kind, const char *name) {
    return READ_OBJECTS(
        catalog, "WHERE parent = ? AND names = ? AND name = ? AND kind = ? AND dropped ORDER BY dropped DESC, id DESC",
        INT(parent), INT(KINDS[kind]->names), STR(name), INT(kind));
}

static void list_into(const Catalog *catalog, const Object *scope, ObjectKind kind, int64_t session, Objects *out) {
    ObjectKind level = kind;
    while (level != KIND_ACCOUNT && KINDS[level]->parent != scope->kind) level = KINDS[level]->parent;
    Objects children =
        READ_OBJECTS(catalog, "WHERE" VISIBLE "AND parent = ?2 AND names = ?3 AND kind = ?4 ORDER BY name",
                     INT(session), INT(scope->id), INT(KINDS[level]->names), INT(level));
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
    return READ_OBJECTS(catalog, "WHERE parent = ? ORDER BY id", INT(parent));
}

Objects object_list_dropped(const Catalog *catalog) {
    return READ_OBJECTS(catalog, "WHERE dropped ORDER BY id");
}

Objects object_list_stored(const Catalog *catalog) {
    return READ_OBJECTS(catalog,
                        "WHERE kind IN (?, ?) AND NOT EXISTS (SELECT 1 FROM memos WHERE object = +o.id AND part = ?)",
                        INT(KIND_TABLE), INT(KIND_DYNAMIC_TABLE), INT(MEMO_PARKED));
}

Objects object_list_temporary(const Catalog *catalog, int64_t session) {
    return READ_OBJECTS(catalog, "WHERE session AND ?1 IN (0, session)", INT(session));
}

IdList object_ids_of_kind(const Catalog *catalog, ObjectKind kind) {
    // SQLite uses a partial index only for a query that spells out its condition.
    static_assert(KIND_ALERT == 30, "the index has the number");
    if (kind == KIND_ALERT) return DB_IDS(catalog, "SELECT id FROM objects WHERE kind = 30");
    return DB_IDS(catalog, "SELECT id FROM objects WHERE kind = ?", INT(kind));
}

IdList object_ids_owned_by(const Catalog *catalog, int64_t role) {
    return DB_IDS(catalog, "SELECT id FROM objects WHERE owner = ?1 AND id <> ?1", INT(role));
}

IdList object_ids_with_property(const Catalog *catalog, const char *key) {
    return DB_IDS(catalog, "SELECT object FROM properties WHERE key = ?", STR(key));
}

IdList object_ids_of_materializations(const Catalog *catalog) {
    return DB_IDS(catalog, "SELECT id FROM objects WHERE name = 'MATERIALIZATION'");
}

int64_t object_last_id(const Catalog *catalog) {
    return DB_RUN(catalog->db, "SELECT seq FROM sqlite_sequence WHERE name = 'objects'");
}

void catalog_redate(const Catalog *catalog, int64_t time) {
    DB_RUN(catalog->db, "UPDATE objects SET created = ?", INT(time));
    DB_RUN(catalog->db, "UPDATE grants SET created = ?", INT(time));
    DB_RUN(catalog->db, "UPDATE marks SET time = ?", INT(time));
}

Objects object_overloads(const Catalog *catalog, int64_t schema, ObjectKind kind, const char *name, int64_t session) {
    return READ_OBJECTS(
        catalog,
        "WHERE" VISIBLE "AND parent = ?2 AND names = ?3 AND name > ?4 AND name < ?5 ORDER BY session DESC, name",
        INT(session), INT(schema), INT(kind), STR(arena_printf(catalog->arena, "%s" SIGNATURE_MARK, name)),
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

// An object that was rolled back may have left a counter, so its id is not used again.
Object *object_insert(const Catalog *catalog, Object object) {
    db_require_shared(catalog->db);
    DB_RUN(catalog->db,
           "INSERT INTO objects VALUES ((SELECT ?1 + 1 FROM sqlite_sequence WHERE name = 'objects' AND seq < ?1), "
           "?2, ?3, ?4, ?5, ?6, ?7, 0, ?8)",
           INT(sequences_last_object(catalog->write->sequences)), INT(object.parent), INT(object.kind),
           INT(KINDS[object.kind]->names), STR(object.name), INT(object.owner), INT(object.created),
           INT(object.session));
    object.id = sqlite3_last_insert_rowid(catalog->db->handle);
    object_touch(catalog, object.id);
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
    DB_RUN(catalog->db, "UPDATE objects SET parent = ?, name = ?, owner = ?, dropped = ? WHERE id = ?",
           INT(object->parent), STR(object->name), INT(object->owner), INT(object->dropped), INT(object->id));
    if (object->dropped)
        object_freeze_retention(catalog, object);
    else
        thaw_retention(catalog, object);
    object_touch(catalog, object->id);
}

void object_touch(const Catalog *catalog, int64_t id) {
    assert(catalog->write); // only the holder of the write lock changes the catalog
    ids_add(&catalog->write->arena, &catalog->write->objects, id);
}

const char *property_get(const Catalog *catalog, int64_t object, const char *key) {
    SCOPED_QUERY(query, catalog->db, "SELECT value FROM properties WHERE object = ? AND key = ?", INT(object),
                 STR(key));
    return db_next(&query) ? db_text(&query, 0, catalog->arena) : NULL;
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
    SCOPED_QUERY(query, catalog->db, "SELECT key, value FROM properties WHERE object = ? ORDER BY key", INT(object));
    while (db_next(&query))
        PUSH(catalog->arena, properties,
             (Property){db_text(&query, 0, catalog->arena), db_text(&query, 1, catalog->arena)});
    return properties;
}

void property_set(const Catalog *catalog, int64_t object, const char *key, const char *value) {
    if (value)
        DB_RUN(catalog->db, "REPLACE INTO properties VALUES (?, ?, ?)", INT(object), STR(key), STR(value));
    else
        DB_RUN(catalog->db, "DELETE FROM properties WHERE object = ? AND key = ?", INT(object), STR(key));
}

static Properties read_pairs(const Catalog *catalog, DbQuery *query) {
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

void properties_copy(const Catalog *catalog, int64_t from, int64_t to, PropertySet set) {
    DB_RUN(
        catalog->db,
        "INSERT OR IGNORE INTO properties SELECT ?, key, value FROM properties WHERE object = ? AND (? OR key < 'a')",
        INT(to), INT(from), INT(set == OPTIONS_AND_NOTES));
}

void properties_reset_options(const Catalog *catalog, int64_t object) {
    DB_RUN(catalog->db,
           "DELETE FROM properties WHERE object = ? AND key < 'a' AND key NOT IN ('TAG', 'CHANGE_TRACKING')",
           INT(object));
}

void property_set_int(const Catalog *catalog, int64_t object, const char *key, int64_t value) {
    property_set(catalog, object, key, arena_printf(catalog->arena, "%" PRId64, value));
}

static IdList read_ids(const Catalog *catalog, const char *sql, int64_t id, LinkKind kind) {
    IdList ids = {0};
    SCOPED_QUERY(query, catalog->db, sql, INT(id), INT(kind));
    while (db_next(&query)) PUSH(catalog->arena, ids, db_int(&query, 0));
    return ids;
}

IdList link_targets(const Catalog *catalog, int64_t object, LinkKind kind) {
    return read_ids(catalog, "SELECT target FROM links WHERE object = ? AND kind = ? ORDER BY 1", object, kind);
}

IdList link_sources(const Catalog *catalog, int64_t target, LinkKind kind) {
    return read_ids(catalog, "SELECT object FROM links WHERE target = ? AND kind = ? ORDER BY 1", target, kind);
}

void link_add(const Catalog *catalog, int64_t object, LinkKind kind, int64_t target) {
    DB_RUN(catalog->db, "REPLACE INTO links VALUES (?, ?, ?)", INT(object), INT(kind), INT(target));
}

void link_remove(const Catalog *catalog, int64_t object, LinkKind kind, int64_t target) {
    DB_RUN(catalog->db, "DELETE FROM links WHERE object = ? AND kind = ? AND target = ?", INT(object), INT(kind),
           INT(target));
}

void link_clear(const Catalog *catalog, int64_t object, LinkKind kind) {
    DB_RUN(catalog->db, "DELETE FROM links WHERE object = ? AND kind = ?", INT(object), INT(kind));
}
