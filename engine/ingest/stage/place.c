// Resolves a stage location to its storage, and lists the files that it selects.
#include "ingest/stage/place.h"

#include "base/regex.h"
#include "base/syntax/lexer.h"
#include "ingest/stage/user_stage.h"
#include "session/option.h"
#include "session/resolve.h"

#include <inttypes.h>

const char *local_path(Job *job, const char *path, const char *statement) {
    const char *directory = job->session->directory, *home = getenv("HOME");
    if (!access_reaches_host(job) || job->session->run)
        return FAIL_NULL(job->error, EACCES, NOWHERE,
                         "%s is only for the user who mounted the store, and not for tasks", statement);
    if (is_file_url(path)) path += 7;
    if (home && path[0] == '~' && (!path[1] || path[1] == '/')) return arena_printf(job->arena, "%s%s", home, path + 1);
    if (path[0] == '/') return path;
    return directory ? arena_printf(job->arena, "%s/%s", directory, path)
                     : JOB_NULL(job, NOWHERE, "%s needs an absolute path here", statement);
}

static bool place_at_url(Job *job, const char *url, Place *out) {
    const char *path = is_file_url(url) ? NULL : strchr(url_path(url), '/');
    bool slash = url[strlen(url) - 1] == '/';
    out->key = out->label = slash ? url : arena_printf(job->arena, "%s/", url);
    if (path && path[1]) out->within = out->label + (path + 1 - url);
    const char *root = url_root(job, url);
    if (root) out->storage = storage_at(job->firn, root);
    return root;
}

bool place_of(Job *job, const Object *holder, bool writing, Place *out) {
    const Catalog *catalog = &job->catalog;
    bool stage = holder && holder->kind == KIND_STAGE;
    const char *url = stage ? STATE_GET(StageState, catalog, holder->id, URL) : NULL;
    *out = (Place){.holder = holder, .prefix = "", .label = "", .within = ""};
    if (holder) {
        TRY(access_require(job, holder, !stage ? "OWNERSHIP" : url ? "USAGE" : writing ? "WRITE" : "READ", NOWHERE));
        out->format = stage ? STATE_GET(StageState, catalog, holder->id, FILE_FORMAT)
                            : STATE_GET(TableState, catalog, holder->id, STAGE_FILE_FORMAT);
        out->copy_options = stage ? STATE_GET(StageState, catalog, holder->id, COPY_OPTIONS)
                                  : STATE_GET(TableState, catalog, holder->id, STAGE_COPY_OPTIONS);
    }
    if (writing && job->firn->read_only) return FAIL(job->error, EROFS, "the store is mounted read-only");
    if (url) return bucket_require_for_stage(job, holder, &out->bounds) && place_at_url(job, url, out);
    const char *name = holder ? arena_printf(job->arena, "%" PRId64, holder->id) : user_stage_folder(job);
    TRY(name);
    out->storage =
        folder_storage(job->firn, arena_printf(job->arena, "%s/" STAGES_FOLDER "/%s", job->firn->directory, name));
    out->key = arena_printf(job->arena, "%s/", name);
    if (stage)
        out->label = arena_printf(job->arena, "%s/",
                                  name_is_plain(holder->name) ? text_lower_ascii(job->arena, text_of(holder->name))
                                                              : holder->name);
    return true;
}

// A URL's last part is a prefix, as in a stage, unless it is a folder.
static bool find_url(Job *job, Location location, const char *integration, bool writing, Place *out) {
    const char *url = location.text;
    TRY(url_check(job, url, location.at) && place_of(job, NULL, writing, out));
    TRY(bucket_require(job, url, integration, &out->bounds));
    const char *name = strrchr(url_path(url), '/'), *whole = url_root(job, url);
    TRY(whole);
    Storage storage = storage_at(job->firn, whole);
    if (!name || storage.kind->is_folder(&storage)) return place_at_url(job, url, out);
    const char *folder = arena_bytes(job->arena, url, (size_t)(name + 1 - url));
    return (out->prefix = path_clean(job->arena, name, job->error)) && place_at_url(job, folder, out) &&
           bounds_start_at(job, out->bounds, folder);
}

static bool find_stage(Job *job, Location location, bool writing, Place *out) {
    SCOPED_BUFFER(written);
    const char *at = location.text + 1;
    bool quoted = false, table = false;
    for (; *at && (quoted || *at != '/'); at++) {
        quoted ^= *at == '"';
        if (*at == '%' && !quoted && !table && strchr("@.", at[-1]))
            table = true;
        else
            buffer_char(&written, *at);
    }
    bool user = same(buffer_string(&written), "~");
    const Object *holder = user ? NULL : resolve_text(job, table ? KIND_TABLE : KIND_STAGE, text_in(&written));
    return (user || holder) && place_of(job, holder, writing, out) &&
           (out->prefix = path_clean(job->arena, at, job->error));
}

bool place_find_with(Job *job, Location location, Options options, bool writing, Place *out) {
    bool found = location.text[0] == '@'
                     ? find_stage(job, location, writing, out)
                     : find_url(job, location, option_text(options, "STORAGE_INTEGRATION"), writing, out);
    return (found && bounds_require(job, out->bounds, out->prefix)) || error_locate(job->error, location.at);
}

bool place_find(Job *job, Location location, bool writing, Place *out) {
    return place_find_with(job, location, (Options){0}, writing, out);
}

// A prefix's last part counts as a folder where the path has it as one.
static const char *after_prefix(const char *prefix, const char *path) {
    if (path_is_within(path, prefix) && path[strlen(prefix)]) return path + strlen(prefix) + 1;
    size_t folders = (size_t)(path_last_part(prefix) - prefix);
    return strncmp(path, prefix, folders) == 0 ? path + folders : path;
}

static bool keep_matching(Job *job, const Place *place, const char *pattern, StagedFiles *files) {
    enum { WHOLE = PCRE2_ANCHORED | PCRE2_ENDANCHORED };
    CLEANUP(regex_free) Regex regex = {0};
    int kept = 0;
    if (!regex_start(&regex, text_of(pattern), WHOLE, 0, job->waiter, job->error)) {
        error_prefix(job->error, "the PATTERN: ");
        return false;
    }
    FOR_EACH (file, *files) {
        Text whole = text_of(arena_printf(job->arena, "%s%s", place->label, file->path));
        if (utf8_valid_prefix(whole) < whole.size) continue;
        TRY(regex_start(&regex, text_of(pattern), WHOLE, whole.size, job->waiter, job->error));
        const char *path = place->trims_prefix ? after_prefix(place->prefix, file->path) : file->path;
        MatchOutcome outcome = regex_match(&regex, text_of(path), 0, job->error);
        TRY(outcome);
        // Snowflake's versions differ in what comes before a whole path, so it may match with or without that.
        if (outcome != MATCH_FOUND && !place->trims_prefix) outcome = regex_match(&regex, whole, 0, job->error);
        TRY(outcome);
        if (outcome == MATCH_FOUND) files->items[kept++] = *file;
    }
    files->count = kept;
    return true;
}

bool place_list(Job *job, const Place *place, const TextList *names, const char *pattern, StagedFiles *out) {
    *out = (StagedFiles){0};
    TRY(names || place->storage.kind->list(&place->storage, job->arena, place->prefix, out, job->error));
    for (int i = 0; names && i < names->count; i++) {
        StagedFile file;
        if (storage_stat(&place->storage, job->arena, names->items[i], &file, job->error))
            PUSH(job->arena, *out, file);
        else
            TRY(job->error->code == ENOENT || job->error->code == ENOTDIR);
    }
    int kept = 0;
    FOR_EACH (file, *out)
        if (bounds_admit(place->bounds, file->path)) out->items[kept++] = *file;
    out->count = kept;
    return !pattern || keep_matching(job, place, pattern, out);
}
