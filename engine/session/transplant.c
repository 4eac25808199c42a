// Keeps the names in cloned code from being taken over by the cloner.
#include "session/transplant.h"

#include "session/access.h"

void transplant_inherit(Job *job, const Object *original, const Object *copy) {
    const Catalog *catalog = &job->catalog;
    STATE_COPY(CloneState, catalog, original->id, copy->id, origin);
    STATE_COPY(CloneState, catalog, original->id, copy->id, home_schema);
    STATE_COPY(CloneState, catalog, original->id, copy->id, home_database);
}

// A clone of a clone goes on referring to the first source.
void transplant_mark(Job *job, const Object *original, const Object *copy) {
    const Catalog *catalog = &job->catalog;
    transplant_inherit(job, original, copy);
    if (!STATE_HAS(CloneState, catalog, copy->id, origin))
        STATE_SET(CloneState, catalog, copy->id, origin, original->parent);
    const Object *schema = object_ancestor(catalog, original, KIND_SCHEMA);
    if (!schema || STATE_HAS(CloneState, catalog, copy->id, home_schema)) return;
    if (copy->kind != KIND_SCHEMA && access_has(job, original, "OWNERSHIP")) return;
    STATE_SET(CloneState, catalog, copy->id, home_schema, schema->id);
    if (!STATE_HAS(CloneState, catalog, copy->id, home_database))
        STATE_SET(CloneState, catalog, copy->id, home_database, schema->parent);
}

// The container that the name would lead to in the source. It led to the object's in the clone.
static int64_t container_meant(Job *job, Name name, const Object *object) {
    const Catalog *catalog = &job->catalog;
    int64_t code = job->current.transplant;
    int64_t database = STATE_GET(CloneState, catalog, code, home_database);
    const Object *parent = object_get(catalog, object->parent);
    int parts = name.parts.count;
    if (parent->kind == KIND_DATABASE && parts == 1) return database;
    if (parent->kind == KIND_SCHEMA && parts == 1) return STATE_GET(CloneState, catalog, code, home_schema);
    // The schema's own name has been held to this rule already.
    if (parent->kind == KIND_SCHEMA && parts == 2 && parent->parent != database)
        return STATE_GET(CloneState, catalog, parent->id, home_schema);
    return parent->id;
}

bool transplant_may_mean(Job *job, Name name, const Object *object) {
    if (!job->current.transplant || object->session) return true;
    int64_t meant = container_meant(job, name, object);
    return meant == object->parent || meant == STATE_GET(CloneState, &job->catalog, object->id, origin);
}

void transplant_note_name(Job *job, Name name, const Object *object) {
    if (job->current.transplant)
        STATE_SET(CloneState, &job->catalog, object->id, origin, container_meant(job, name, object));
    else
        STATE_CLEAR(CloneState, &job->catalog, object->id, origin);
}
