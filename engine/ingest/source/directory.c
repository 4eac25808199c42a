// Stages, and their directory tables.
#include "ingest/load/file_format.h"
#include "ingest/source/follow.h"
#include "ingest/source/mirror.h"
#include "session/access.h"
#include "sql/bind/binder.h"
#include "store/purge.h"
#include "store/storage.h"

static bool directory_options(Job *job, const Object *stage, Options *out) {
    Options own = options_of(job, stage);
    const Option *directory = option_find(own, "DIRECTORY");
    *out = (Options){0};
    if (directory)
        FOR_EACH (item, directory->items) item->at = NOWHERE;
    return !directory || options_check(job, KIND_DIRECTORY, directory->items, out);
}

static bool read_entry(Mirror *m, const MirroredFile *file, Rows *out) {
    Job *job = &m->job;
    const Place *place = m->context;
    const char *md5 = storage_md5(&place->storage, job->arena, file->key, job->error);
    const char *url =
        strstr(place->label, "://")
            ? arena_printf(job->arena, "%s%s", place->label, file->key)
            : arena_printf(job->arena, "@%s/%s", object_full_name(&job->catalog, place->holder), file->key);
    return md5 &&
           rows_add(out,
                    (Value[]){value_string(file->key), value_int(file->staged->size), value_int(file->staged->modified),
                              value_string(md5), value_string(md5), value_string(url)},
                    job->error);
}

static bool prepare(Mirror *m) {
    Job *job = &m->job;
    m->context = NEW(job->arena, Place);
    return place_of(job, object_get(&job->catalog, m->table->object->parent), false, m->context);
}

static bool list(Mirror *m) {
    return mirror_list(m, m->context, NULL);
}

static const MirrorSource DIRECTORY = {prepare, list, read_entry};

bool directory_watches(Job *job, const Object *table, Place *out) {
    const Object *stage = object_get(&job->catalog, table->parent);
    Options options;
    return directory_options(job, stage, &options) && option_on(options, "AUTO_REFRESH", false) &&
           place_of(job, stage, false, out);
}

bool directory_follow(Job *job, int64_t id, const TextList *paths) {
    return mirror_refresh(job, &DIRECTORY, id, NULL, paths, NULL);
}

static const Object *create_directory(Job *job, const Object *stage) {
    const Catalog *catalog = &job->catalog;
    Columns columns = columns_parse(job->arena, "RELATIVE_PATH SIZE:i LAST_MODIFIED:t MD5 ETAG FILE_URL");
    const Object *table = object_insert(catalog, (Object){.parent = stage->id,
                                                          .kind = KIND_TABLE,
                                                          .name = DIRECTORY_NAME,
                                                          .owner = stage->owner,
                                                          .created = job->now});
    STATE_SET(ObjectState, catalog, table->id, flavor, "DIRECTORY");
    STATE_SET(TableState, catalog, table->id, mirror, "1");
    table_create(catalog, table, columns);
    return table;
}

bool stage_define(Job *job, const Object *stage) {
    const char *url = STATE_GET(StageState, &job->catalog, stage->id, URL);
    const Object *table = object_find(&job->catalog, stage->id, KIND_TABLE, DIRECTORY_NAME, 0);
    Options options, own = options_of(job, stage);
    const Option *copy_options = option_find(own, "COPY_OPTIONS");
    if (copy_options)
        FOR_EACH (item, copy_options->items) item->at = NOWHERE;
    TRY(file_format_settle(job, stage, "FILE_FORMAT") && directory_options(job, stage, &options) &&
        (!copy_options || options_check(job, KIND_COPY, copy_options->items, &(Options){0})));
    bool enabled = option_on(options, "ENABLE", false);
    if (table && !enabled) object_purge(&job->catalog, table);
    if (table || !enabled) return true;
    table = create_directory(job, stage);
    bool reachable = url && url_root(job, url) && bucket_require_for_stage(job, stage, &(Bounds *){NULL});
    return !reachable || !option_on(options, "REFRESH_ON_CREATE", true) ||
           mirror_refresh(job, &DIRECTORY, table->id, NULL, NULL, NULL);
}

bool stage_refresh(Execution *execution, const Object *stage) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    FOR_EACH (option, s->options)
        if (!same(option->name, "SUBPATH")) return JOB_FAIL(job, option->at, "REFRESH takes only SUBPATH");
    TRY(place_of(job, stage, true, &(Place){0}));
    const Object *table = stage_directory(job, stage);
    execution->result = job_rows(job, fields_parse(job->arena, MIRROR_REPORT));
    return table &&
           mirror_refresh(job, &DIRECTORY, table->id, option_text(s->options, "SUBPATH"), NULL, execution->result);
}
