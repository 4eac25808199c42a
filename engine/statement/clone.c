// Clones of tables, schemas and databases.
#include "session/access.h"
#include "session/option.h"
#include "sql/bind/binder.h"
#include "statement/statement.h"
#include "store/attachment.h"
#include "store/editor.h"
#include "store/storage.h"
#include "value/iceberg_type.h"

void clone_table(Job *job, const Object *source, const Object *copy, int64_t version) {
    const Catalog *catalog = &job->catalog;
    Table *old = table_load(catalog, source);
    while (old->columns.items[old->columns.count - 1].hidden) old->columns.count--;
    if (object_is_mirror(catalog, source))
        FOR_EACH (column, old->columns) column->fallback = NULL;
    FOR_EACH (column, old->columns) column->next = version ? column->next : column->start;
    if (!version && same(object_subtype(catalog, copy), "ICEBERG"))
        FOR_EACH (column, old->columns) column->type = type_in_iceberg(column->type);
    Table *table = table_create(catalog, copy, old->columns);
    const char *subtype = object_subtype(catalog, source);
    if (source->kind == copy->kind && (!subtype || same(subtype, object_subtype(catalog, copy))))
        options_copy(job, source->id, copy->id);
    if (same(STATE_GET(IcebergState, catalog, source->id, BASE_LOCATION),
             STATE_GET(IcebergState, catalog, copy->id, BASE_LOCATION)))
        STATE_CLEAR(IcebergState, catalog, copy->id, BASE_LOCATION);

    if (version) {
        Editor editor;
        STATE_SET(TableState, catalog, copy->id, lineage, table_lineage(catalog, old));
        editor_open(&editor, catalog, table, job->now);
        editor_copy(&editor, old, mark_at(catalog, source->id, version));
        editor_close(&editor);
    }
    attachments_copy(catalog, source->id, copy->id, KIND_COUNT);
    STATE_COPY(TableState, catalog, source->id, copy->id, computed);
    Keys keys = table_keys(catalog, old);
    FOR_EACH (key, keys) table_add_key(catalog, table, *key);
}

static void copy_definition(Job *job, const Object *source, const Object *copy) {
    DB_RUN(job->catalog.db, "INSERT OR IGNORE INTO properties SELECT ?, key, value FROM properties WHERE object = ?",
           INT(copy->id), INT(source->id));
    table_declare(&job->catalog, copy, table_load(&job->catalog, source)->columns);
    attachments_copy(&job->catalog, source->id, copy->id, KIND_COUNT);
}

static void copy_children(Job *job, const Object *source, const Object *copy, Map *copies, Objects *originals) {
    Objects children = object_children(&job->catalog, source->id);
    FOR_EACH (item, children) {
        Object child = **item;
        if (child.dropped || child.session || child.id == copy->id ||
            (KINDS[child.kind]->stays_behind && KINDS[child.kind]->stays_behind(job, &child)) ||
            (source->kind != KIND_VIEW && !access_has(job, &child,
                                                      kind_has_rows(child.kind)           ? "SELECT"
                                                      : kind_has(child.kind, IS_ATTACHED) ? "OWNERSHIP"
                                                                                          : ANY_PRIVILEGE)))
            continue;
        child.parent = copy->id;
        child.owner = copy->owner;
        child.created = job->now;
        Object *made = *map_slot(copies, KEY_OF((*item)->id)) = object_insert(&job->catalog, child);
        PUSH(job->arena, *originals, *item);
        STATE_SET(ObjectState, &job->catalog, made->id, flavor, object_subtype(&job->catalog, *item));
        if (kind_has_rows(child.kind))
            clone_table(job, *item, made, LATEST);
        else
            copy_definition(job, *item, made);
        copy_children(job, *item, made, copies, originals);
    }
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
bool clone_container(Execution *execution, const Object *source, const Object *copy) {
    Job *job = execution->job;
    const Catalog *catalog = &job->catalog;
    SCOPED_MAP(copies);
    Objects originals = {0};
    if (execution->statement->create.point)
        return JOB_FAIL(job, execution->statement->create.point->at,
                        "cloning a %s AT or BEFORE a point is not supported", KINDS[source->kind]->noun);
    options_copy(job, source->id, copy->id);
    copy_children(job, source, copy, &copies, &originals);
    attach_to_twins(catalog, copy, &copies);
    FOR_EACH (original, originals) {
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
