// Clones of tables, schemas and databases.
#include "base/value/iceberg_type.h"
#include "base/value/json.h"
#include "commands/statement/statement.h"
#include "session/access.h"
#include "session/grants.h"
#include "session/option.h"
#include "session/option_table.h"
#include "session/transplant.h"
#include "sql/bind/policy.h"
#include "store/attachment.h"
#include "store/editor.h"
#include "store/storage.h"

void clone_table(Job *job, const Object *source, const Object *copy, int64_t version) {
    const Catalog *catalog = &job->catalog;
    Table *old = table_load(catalog, source);
    if (db_failure_code(catalog->db)) return;
    while (old->columns.items[old->columns.count - 1].hidden) old->columns.count--;
    if (object_is_mirror(catalog, source))
        FOR_EACH (column, old->columns) column->fallback = NULL;
    FOR_EACH (column, old->columns) column->next = version ? column->next : column->start;
    if (!version && table_subtype(catalog, copy) == TABLE_ICEBERG)
        FOR_EACH (column, old->columns) column->type = type_in_iceberg(column->type);
    Table *table = version ? table_create_like(catalog, copy, old) : table_create(catalog, copy, old->columns);
    const char *subtype = object_subtype(catalog, source);
    if (source->kind == copy->kind && (!subtype || same(subtype, object_subtype(catalog, copy))))
        options_copy(job, source->id, copy->id);
    if (same(STATE_GET(IcebergState, catalog, source->id, BASE_LOCATION),
             STATE_GET(IcebergState, catalog, copy->id, BASE_LOCATION)))
        STATE_CLEAR(IcebergState, catalog, copy->id, BASE_LOCATION);

    if (version) {
        Editor editor;
        STATE_SET(TableState, catalog, copy->id, lineage, table_lineage(catalog, old));
        STATE_COPY(TableState, catalog, source->id, copy->id, foreign_rows);
        STATE_COPY(CloneState, catalog, source->id, copy->id, home_database);
        editor_open(&editor, catalog, table, job->now, job->waiter);
        editor_copy(&editor, old, mark_at(catalog, source->id, version));
        editor_close(&editor);
    }
    attachments_copy(catalog, source->id, copy->id, KIND_COUNT);
    STATE_COPY(TableState, catalog, source->id, copy->id, computed);
    Keys keys = table_keys(catalog, old);
    FOR_EACH (key, keys) table_add_key(catalog, table, *key);
}

static bool tag_masks(const Catalog *catalog, int64_t tag) {
    Attachments all = attachments_of(catalog, tag);
    FOR_EACH (attachment, all)
        if (attachment->kind == KIND_MASKING_POLICY) return true;
    return false;
}

// A tag on what contains the source would not follow the copy, whose containers are the cloner's. It may bring a mask,
// and any policy may ask for its value.
static void keep_inherited_tags(Job *job, const Object *source, const Object *copy) {
    const Catalog *catalog = &job->catalog;
    bool guarded = object_has_policy(job, source);
    Attachments tags = tags_in_force(catalog, source, "");
    FOR_EACH (tag, tags) {
        tag->object = copy->id;
        if (guarded || tag_masks(catalog, tag->target)) attachment_save(catalog, *tag);
    }
}

static bool is_conditional_mask(Attachment use) {
    int arguments = 0;
    for (JsonCursor at = json_open(text_of(use.value)); json_next(&at);) arguments++;
    return use.kind == KIND_MASKING_POLICY && arguments > 1;
}

bool clone_keep_guards(Job *job, const Object *source, const Object *copy, Position at) {
    const Catalog *catalog = &job->catalog;
    if (access_has(job, source, "OWNERSHIP")) return true;
    Attachments policies;
    TRY(policies_of(job, source, &policies));
    FOR_EACH (use, policies) {
        // The clone's owner could update the column that decides, or read the files.
        const char *reason = is_conditional_mask(*use)                       ? "its masking depends on another column"
                             : table_subtype(catalog, copy) == TABLE_ICEBERG ? "its files have no policy"
                                                                             : NULL;
        if (reason)
            return FAIL_AT(job->error, EACCES, at, "only the owner of %s can clone it, since %s", source->name, reason);
    }
    keep_inherited_tags(job, source, copy);
    if (!policies.count) return true;
    STATE_SET(TableState, catalog, copy->id, foreign_rows, "1");
    if (!STATE_HAS(CloneState, catalog, copy->id, home_database))
        STATE_SET(CloneState, catalog, copy->id, home_database, object_ancestor(catalog, source, KIND_DATABASE)->id);
    return true;
}

static void copy_definition(Job *job, const Object *source, const Object *copy) {
    properties_copy(&job->catalog, source->id, copy->id, OPTIONS_AND_NOTES);
    table_declare(&job->catalog, copy, table_load(&job->catalog, source)->columns);
    attachments_copy(&job->catalog, source->id, copy->id, KIND_COUNT);
}

// The cloning of a schema or database. The cloner owns the new container. What is in it keeps its owner and its grants,
// so the cloner can do no more with a copy than with its original.
typedef struct {
    Job *job;
    int64_t cloner;
    const Object *root; // the new container
    Map *copies;        // by their originals' ids
    Objects originals;  // each after what contains it
} Cloning;

static bool may_clone(Job *job, const Object *object) {
    // Grants on a database's objects may be to its roles, and those of another database could not have them.
    if (object->kind == KIND_DATABASE_ROLE) return true;
    if (kind_has_rows(object->kind)) return access_has(job, object, "SELECT");
    if (object->kind == KIND_SCHEMA) return access_has(job, object, "USAGE");
    // A table whose policy stays behind is still guarded by the original.
    if (kind_has(object->kind, IS_ATTACHED) || ONE_OF(object->kind, KIND_ALERT, KIND_PIPE, KIND_STREAM, KIND_TASK))
        return access_has(job, object, "OWNERSHIP");
    return access_has(job, object, ANY_PRIVILEGE);
}

static bool comes_along(const Cloning *cloning, const Object *parent, const Object *child) {
    const Kind *kind = KINDS[child->kind];
    if (child->dropped || child->session || child->id == cloning->root->id) return false;
    if (kind->stays_behind && kind->stays_behind(cloning->job, child)) return false;
    return parent->kind == KIND_VIEW || may_clone(cloning->job, child); // a materialized view has its rows
}

static void copy_children(Cloning *cloning, const Object *source, const Object *copy) {
    Job *job = cloning->job;
    Objects children = object_children(&job->catalog, source->id);
    FOR_EACH (item, children) {
        if (!comes_along(cloning, source, *item)) continue;
        Object child = **item;
        child.parent = copy->id;
        child.created = job->now;
        if (child.kind == KIND_PIPE) child.owner = cloning->cloner;
        Object *made = object_insert(&job->catalog, child);
        *map_slot(cloning->copies, KEY_OF((*item)->id)) = made;
        PUSH(job->arena, cloning->originals, *item);
        STATE_SET(ObjectState, &job->catalog, made->id, flavor, object_subtype(&job->catalog, *item));
        if (kind_has_rows(child.kind))
            clone_table(job, *item, made, LATEST);
        else
            copy_definition(job, *item, made);
        copy_children(cloning, *item, made);
    }
}

// The copy of a database role takes its place. A pipe has a new owner, and so none of its old grants.
static void copy_access(const Cloning *cloning) {
    Job *job = cloning->job;
    bool transplants = false;
    FOR_EACH (original, cloning->originals) transplants |= !access_has(job, *original, "OWNERSHIP");
    FOR_EACH (original, cloning->originals) {
        Object *made = map_get(cloning->copies, KEY_OF((*original)->id));
        const Object *owner = map_get(cloning->copies, KEY_OF(made->owner));
        if (owner) {
            made->owner = owner->id;
            object_update(&job->catalog, made);
        }
        if (made->kind == KIND_DATABASE_ROLE) grants_give_database(job, made);
        if (made->kind != KIND_PIPE) grants_copy(job, *original, made, cloning->copies);
        if (kind_has(made->kind, HAS_COLUMNS) && !access_has(job, *original, "OWNERSHIP"))
            keep_inherited_tags(job, *original, made);
        (transplants ? transplant_mark : transplant_inherit)(job, *original, made);
    }
}

// With managed access, the cloner could grant anything on other roles' objects. Only one who could already keeps it.
static void copy_options(Job *job, const Object *source, const Object *copy) {
    bool asked = schema_is_managed(&job->catalog, copy);
    options_copy(job, source->id, copy->id);
    if (!asked && !access_has(job, source, "OWNERSHIP") && !access_manages_grants(job))
        property_set(&job->catalog, copy->id, MANAGED_ACCESS, NULL);
}

static void attach_to_twins(const Catalog *catalog, const Object *copy, const Map *copies) {
    Attachments all = attachments_of(catalog, copy->id);
    FOR_EACH (attachment, all) {
        const Object *twin = map_get(copies, KEY_OF(attachment->target));
        if (!twin) continue;
        attachment_remove(catalog, *attachment);
        attachment->target = twin->id;
        attachment_save(catalog, *attachment);
    }
}

// A link to something that was cloned too leads to the copy.
bool clone_container(Execution *execution, const Creation *creation) {
    Job *job = execution->job;
    const Object *source = creation->source;
    const Object *copy = creation->object;
    const Catalog *catalog = &job->catalog;
    SCOPED_MAP(copies);
    Cloning cloning = {.job = job, .cloner = creation->creator, .root = copy, .copies = &copies};
    if (execution->statement->create.point)
        return JOB_FAIL(job, execution->statement->create.point->at,
                        "cloning a %s AT or BEFORE a point is not supported", KINDS[source->kind]->noun);
    copy_options(job, source, copy);
    copy_children(&cloning, source, copy);
    copy_access(&cloning);
    attach_to_twins(catalog, copy, &copies);
    FOR_EACH (original, cloning.originals) {
        const Object *made = map_get(&copies, KEY_OF((*original)->id));
        for (LinkKind kind = 0; kind < LINK_KIND_COUNT; kind++) {
            IdList targets = link_targets(catalog, (*original)->id, kind);
            FOR_EACH (target, targets) {
                const Object *twin = map_get(&copies, KEY_OF(*target));
                link_add(catalog, made->id, kind, twin ? twin->id : *target);
            }
        }
        attach_to_twins(catalog, made, &copies);
        TRY(!KINDS[made->kind]->cloned || KINDS[made->kind]->cloned(job, *original, made, &copies));
    }
    return streams_keep_missing_meanings(job, copy->id);
}
