// External volumes.
#include "ingest/source/follow.h"
#include "session/option.h"
#include "session/resolve.h"

const char *volume_url(Job *job, const Object *volume) {
    Options options = options_of(job, volume);
    const Option *locations = option_find(options, "STORAGE_LOCATIONS");
    const char *url =
        locations && locations->items.count ? option_text(locations->items.items[0].items, "STORAGE_BASE_URL") : NULL;
    return url ? url
               : JOB_NULL(job, NOWHERE,
                          "an external volume needs STORAGE_LOCATIONS = ((NAME = '…' STORAGE_BASE_URL = '…'))");
}

bool volume_define(Job *job, const Object *volume) {
    const char *url = volume_url(job, volume);
    return url && url_check(job, url, NOWHERE) && bucket_settle_volume(job, volume, url);
}

const char *volume_root(Job *job, const Object *table, bool writing) {
    const char *name = STATE_OPTION(IcebergState, &job->catalog, table, EXTERNAL_VOLUME);
    if (!name) return JOB_NULL(job, NOWHERE, "an Iceberg table needs an EXTERNAL_VOLUME");
    const Object *volume = resolve_text(job, KIND_VOLUME, text_of(name));
    TRY(volume && access_require(job, volume, "USAGE", NOWHERE));
    if (writing && !STATE_OPTION(VolumeState, &job->catalog, volume, ALLOW_WRITES))
        return JOB_NULL(job, NOWHERE, "the external volume %s has ALLOW_WRITES = FALSE", volume->name);
    const char *url = volume_url(job, volume);
    return url && bucket_require_for_volume(job, volume, url) ? url_root(job, url) : NULL;
}

const char *volume_path(Job *job, const char *root, const char *path) {
    const char *clean = path_clean(job->arena, path, job->error),
               *real = clean ? folder_root(job->firn, job->arena, arena_printf(job->arena, "%s/%s", root, clean),
                                           job->error)
                             : NULL;
    return !real || path_is_within(real, root)
               ? real
               : JOB_NULL(job, NOWHERE, "the path '%s' leads outside the external volume", path);
}
