// Finds and lists the objects in a kind's folder.
#include "commands/describe/show.h"
#include "frontends/file/feed.h"
#include "frontends/file/modified.h"
#include "frontends/file/session_dir.h"

#include <stdio.h>

bool firn_find_object(const FirnCall *call, FirnEntry *out) {
    Operation op;
    int64_t version;
    FirnCall lookup = *call;
    lookup.reads_unsynced = true;
    TRY(operation_begin(&op, &lookup));
    Job *job = &op.job;
    snprintf(out->name, sizeof out->name, "%s", path_name_of(job, op.object));
    out->modified = call->exact ? modified_time(job, op.object) : 0;
    // The kernel would answer ESTALE by looking again, so a version past retention is refused when it is opened.
    bool ok = !call->argument || call->kind != FIRN_TABLE || path_version(job, op.object, call->argument, &version) ||
              job->error->code == ESTALE;
    const Feed *feed = call->feed ? feed_find(job, op.object, call->feed) : NULL;
    if (feed) out->modified = MAX(feed->created, feed->committed);
    return operation_end(&op, ok && (feed || !call->feed));
}

bool firn_list_objects(const FirnCall *call, FirnVisit each, void *context) {
    Operation op;
    TRY(operation_begin(&op, call));
    SCOPED_MAP(listed); // a temporary table hides a lasting one
    Objects objects = visible_objects(&op.job, ACCOUNT_ID, path_kind(call->kind));
    FOR_EACH (object, objects) {
        const char *name = path_name_of(&op.job, *object);
        if (map_add(&listed, text_of(name))) each(context, name);
    }
    return operation_end(&op, true);
}
