// A file's URL is /files/SECRET/NUMBER. The query's privileges were checked when it ran, so its URLs soon expire.
#include "frontends/server/files.h"

#include "base/format/compress.h"
#include "base/value/json.h"
#include "ingest/stage/url.h"

#define URL_LIFE HOUR

struct FileUpload {
    RemoteQuery *query; // held
    NewFile file;
};

static void print_text(Exchange *x, const char *text) {
    json_print_string(&x->reply, text_of(text));
    buffer_char(&x->reply, ',');
}

static const char *url_of(Exchange *x, const RemoteQuery *query, int number) {
    return exchange_url(x, arena_printf(&x->arena, "/files/%s/%d", query->secret, number));
}

void transfer_describe(Exchange *x, const RemoteQuery *query) {
    const Transfer *transfer = &query->transfer;
    reply_member(x, "command", transfer->upload ? "UPLOAD" : "DOWNLOAD");
    reply_printf(x, "\"parallel\":4,\"overwrite\":true,\"threshold\":209715200,\"autoCompress\":%s,\"src_locations\":[",
                 transfer->compress ? "true" : "false");
    if (transfer->upload) print_text(x, transfer->local);
    FOR_EACH (path, transfer->paths) print_text(x, path_last_part(*path));
    reply_close(x, "],\"presignedUrls\":[");
    for (int i = 0; i < transfer->paths.count; i++) print_text(x, url_of(x, query, i));
    reply_close(x, "],");
    reply_member(x, "localLocation", transfer->upload ? NULL : transfer->local);
    const char *compression = transfer->source_compression;
    reply_member(x, "sourceCompression",
                 compression ? text_lower_ascii(&x->arena, text_of(compression)) : "auto_detect");
    reply_printf(x, "\"stageInfo\":{\"locationType\":\"GCS\",\"location\":\"firnfs/"
                    "\",\"path\":\"\",\"region\":\"\",\"creds\":{},\"isClientSideEncrypted\":false,");
    reply_member(x, "presignedUrl", transfer->upload ? url_of(x, query, 0) : NULL);
    reply_close(x, "},");
}

static RemoteQuery *find_transfer(Exchange *x, bool upload) {
    RemoteQuery *query = query_by_secret(x->server, x->captured[0]);
    if (query && query->transfer.planned && query->transfer.upload == upload && time_wall() - query->created < URL_LIFE)
        return query;
    query_release(query);
    reply_refusal(x, HTTP_NOT_FOUND, NULL, "there is no such file, or its URL has expired");
    return NULL;
}

// A driver tries again after a 500, which would not help, and shows only the status. So the log has the reason too.
static bool fail(Exchange *x, const Error *error) {
    Firn *firn = x->server->firn;
    journal_failure(&firn->journal, clock_now(&firn->clock), "a driver's PUT or GET", error);
    return reply_failure(x, HTTP_UNPROCESSABLE, error, NULL);
}

bool upload_start(Exchange *x) {
    Error error;
    RemoteQuery *query = find_transfer(x, true);
    TRY(query);
    struct FileUpload *upload = x->upload = NEW(&x->arena, struct FileUpload);
    upload->query = query;
    Storage storage = storage_at(x->server->firn, query->transfer.root);
    return new_file_start(&upload->file, &storage, &x->arena, &error) || fail(x, &error);
}

bool upload_add(Exchange *x, Text bytes) {
    Error error;
    return write_all(x->upload->file.descriptor, bytes.data, bytes.size) || FAIL_ERRNO(&error, "write the file") ||
           fail(x, &error);
}

// A driver runs the PUT again for each file, with the name that it is to have. write_pandas() does not: its files keep
// the pattern for a name, and are set apart by a suffix.
static const char *name_for(Exchange *x) {
    const Transfer *transfer = &x->upload->query->transfer;
    const char *name = path_last_part(transfer->local);
    size_t plain = strcspn(name, "*?");
    if (name[plain]) name = arena_printf(&x->arena, "%.*sfile_%.16s", (int)plain, name, random_token(&x->arena));
    return arena_printf(&x->arena, "%s/%s", transfer->prefix, name);
}

bool upload_finish(Exchange *x) {
    struct FileUpload *upload = x->upload;
    Error error;
    const char *path = path_clean(&x->arena, name_for(x), &error);
    if (!path || !new_file_publish(&upload->file, path, &error)) return fail(x, &error);
    reply_printf(x, "{}");
    return true;
}

void upload_free(Exchange *x) {
    struct FileUpload *upload = x->upload;
    if (!upload) return;
    new_file_close(&upload->file);
    query_release(upload->query);
}

bool download(Exchange *x) {
    SCOPED_REMOTE_QUERY(query, find_transfer(x, false));
    int64_t number;
    Error error;
    TRY(query);
    if (!text_to_int(text_of(x->captured[1]), &number) || number < 0 || number >= query->transfer.paths.count)
        return reply_refusal(x, HTTP_NOT_FOUND, NULL, "there is no such file");
    Storage storage = storage_at(x->server->firn, query->transfer.root);
    x->reply_file = storage_open(&storage, query->transfer.paths.items[number], &error);
    if (x->reply_file < 0) return fail(x, &error);
    x->reply_type = "application/octet-stream";
    x->status = HTTP_OK;
    return true;
}
