// Takes the latest among the commits and the definitions of an object, and of all that it reads.
//
// Each time is the later of the machine's and the engine's: make compares with the machine's, while a manual clock that
// was moved on must show too.
#include "frontends/file/modified.h"

#include "sql/bind/binder.h"
#include "sql/bind/policy.h"
#include "store/attachment.h"

#define DEFINED "defined" // the key of the property

void modified_record(Write *write, int64_t now) {
    if (!write->defines) return;
    SCOPED_ARENA(arena);
    const Catalog catalog = {write->db, &arena, write};
    int64_t time = MAX(now, time_wall());
    FOR_EACH (id, write->objects)
        if (*id != ACCOUNT_ID && object_get(&catalog, *id)) property_set_int(&catalog, *id, DEFINED, time);
}

// A schema that is swapped or renamed gives its tables' names to others, so the containers count too.
static int64_t own_time(const Catalog *catalog, int64_t id) {
    Mark mark = mark_at(catalog, id, LATEST);
    const Object *object = object_get(catalog, id);
    int64_t time = mark.version ? MAX(mark.time, mark.wall) : object ? object->created : 0;
    for (; object && object->id != ACCOUNT_ID; object = object_get(catalog, object->parent))
        time = MAX(time, property_int(catalog, object->id, DEFINED, 0));
    return time;
}

static int64_t latest_of(const Catalog *catalog, IdList ids) {
    int64_t time = 0;
    FOR_EACH (id, ids) time = MAX(time, own_time(catalog, *id));
    return time;
}

static int64_t time_of_policies(const Catalog *catalog) {
    int64_t time = 0;
    Attachments attachments = attachments_of_policies(catalog);
    FOR_EACH (attachment, attachments) time = MAX(time, own_time(catalog, attachment->target));
    return time;
}

static int64_t time_of_followed(const Catalog *catalog, int64_t stream) {
    return MAX(own_time(catalog, stream), latest_of(catalog, link_targets(catalog, stream, LINK_FOLLOWS)));
}

// A view that no longer works seems new, so that make reads it, and is told why.
static int64_t time_beneath(Job *job, const Object *view) {
    const Catalog *catalog = &job->catalog;
    Binder binder;
    binder_start(&binder, job);
    binder.describing = true;
    bool bound = bind_stored_query(&binder, view, &(Relation){0});
    job_forget_streams(job); // stat() fixes no change set
    if (!bound) return MAX(job->now, time_wall());
    const Plan *plan = &binder.plan;
    int64_t time = MAX(latest_of(catalog, plan->tables), latest_of(catalog, plan->followed));
    time = MAX(time, latest_of(catalog, plan->definitions));
    FOR_EACH (stream, plan->streams) time = MAX(time, time_of_followed(catalog, *stream));
    return plan->policies ? MAX(time, time_of_policies(catalog)) : time;
}

int64_t modified_time(Job *job, const Object *object) {
    const Catalog *catalog = &job->catalog;
    if (object->kind == KIND_STREAM) return time_of_followed(catalog, object->id);
    int64_t time = own_time(catalog, object->id);
    if (object->kind == KIND_VIEW) time = MAX(time, time_beneath(job, object));
    return object_has_policy(job, object) ? MAX(time, time_of_policies(catalog)) : time;
}
