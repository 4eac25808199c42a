// Reads URLs, and finds their folders.
#include "ingest/stage/url.h"

#include "ingest/stage/folder.h"
#include "session/access.h"

const char *url_path(const char *url) {
    const char *rest = strstr(url, "://");
    return rest && word_index("file s3 s3gov s3china s3compat gcs azure", (Text){url, (size_t)(rest - url)}) >= 0
               ? rest + 3
               : NULL;
}

bool is_file_url(const char *url) {
    return strncasecmp(url, "file://", 7) == 0;
}

// The URL and the folder of the longest mapping that covers it, or NULL.
static const char *const *mapping_of(const Firn *firn, const char *url) {
    const char *const *found = NULL;
    for (const char *const *pair = firn->mappings; pair && *pair; pair += 2)
        if (path_is_within(url, pair[0]) && (!found || strlen(pair[0]) >= strlen(found[0]))) found = pair;
    return found;
}

// Gives the URL's folder, and sets `below` to the end of that which lies beneath the mapped one.
static const char *mapped_root(Job *job, const char *const *mapping, const char *url, const char **below) {
    const char *base = folder_root(job->firn, job->arena, mapping[1], job->error);
    const char *path = base ? path_clean(job->arena, url + strlen(mapping[0]), job->error) : NULL;
    TRY(path);
    const char *root = folder_root(job->firn, job->arena, arena_printf(job->arena, "%s/%s", base, path), job->error);
    TRY(root);
    if (!path_is_within(root, base)) return JOB_NULL(job, NOWHERE, "the URL '%s' leads outside its mapped folder", url);
    *below = root + strlen(base);
    return root;
}

const char *url_root(Job *job, const char *url) {
    if (is_file_url(url))
        return url[7] == '/' ? folder_root(job->firn, job->arena, url + 7, job->error)
                             : JOB_NULL(job, NOWHERE, "the URL '%s' needs an absolute path, as in file:///data", url);
    const char *const *mapping = mapping_of(job->firn, url);
    if (!mapping)
        return FAIL_NULL(
            job->error, EINVAL, NOWHERE,
            "the URL '%s' is not mapped to a local folder, and firnfs uses no network: mount with -o map=URL=FOLDER",
            url);
    return mapped_root(job, mapping, url, &(const char *){NULL});
}

Storage storage_at(Firn *firn, const char *root) {
    return folder_storage(firn, root);
}

const char *url_canonical(Job *job, const char *url) {
    if (!url_path(url) || is_file_url(url))
        return JOB_NULL(job, NOWHERE, "'%s' is not an s3, gcs or azure URL", EXCERPT(text_of(url)));
    const char *const *mapping = mapping_of(job->firn, url);
    const char *below;
    if (mapping) {
        TRY(mapped_root(job, mapping, url, &below));
        url = arena_printf(job->arena, "%s%s", mapping[0], below);
    }
    const char *rest = url_path(url);
    const char *clean =
        rest ? path_clean(job->arena, rest, job->error) : JOB_NULL(job, NOWHERE, "'%s' names no bucket", url);
    TRY(clean);
    Text path = text_of(clean);
    text_take_end(&path, "/");
    return arena_printf(job->arena, "%s%.*s", text_lower_ascii(job->arena, (Text){url, (size_t)(rest - url)}),
                        (int)path.size, path.data);
}

bool url_check(Job *job, const char *url, Position at) {
    const char *rest = url_path(url);
    if (!rest)
        return JOB_FAIL(job, at, "'%s' is neither a stage, such as @name/path, nor a file, s3, gcs or azure URL",
                        EXCERPT(text_of(url)));
    if (is_file_url(url) && !access_reaches_host(job))
        return FAIL_AT(job->error, EACCES, at,
                       "only the user who mounted the store, or ACCOUNTADMIN over the network, may name a file:// URL");
    return (is_file_url(url) ? url_root(job, url) : path_clean(job->arena, rest, job->error)) ||
           error_locate(job->error, at);
}
