// An export's data. The tables are loaded as they were at the oldest stream's offset, and what has happened since is
// done to them again, so that a stream made AT each point finds its changes pending. Meanwhile an extra column tells
// the rows apart.
#include "base/format/writer.h"
#include "base/syntax/lexer.h"
#include "commands/transfer/export.h"
#include "commands/transfer/transfer.h"
#include "ingest/stage/place.h"
#include "store/private.h"
#include "store/table_scan.h"

#include <fcntl.h>
#include <inttypes.h>

#define ROW "FIRNFS_ROW"

enum { PIECE = 1 << 16 };

static int create_file(Export *e, const char *name) {
    Job *job = e->job;
    int file =
        open(arena_printf(job->arena, "%s/%s", e->folder, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_FILE);
    if (file < 0) error_from_errno(job->error, "write the export");
    return file;
}

static bool write_text(Export *e, int file, Text text) {
    return write_all(file, text.data, text.size) || FAIL_ERRNO(e->job->error, "write the export");
}

void export_note(Export *e, const Object *object, const char *note) {
    buffer_printf(&e->notes, "- %s ", KINDS[object->kind]->noun);
    text_print_line(&e->notes, text_of(object_full_name(&e->job->catalog, object)));
    buffer_text(&e->notes, ": ");
    text_print_line(&e->notes, text_of(note));
    buffer_char(&e->notes, '\n');
}

bool export_write(Export *e, const char *name, Text text) {
    SCOPED_FILE(file, create_file(e, name));
    return file >= 0 && write_text(e, file, text);
}

// `source` is a file, or a folder if it ends with a slash.
static void add_put(Export *e, const char *source, const char *stage) {
    SCOPED_BUFFER(url);
    buffer_text(&url, "file://");
    for (const char *at = arena_printf(e->job->arena, "%s/%s", e->final, source); *at; at++)
        buffer_printf(&url, strchr("*?[", *at) ? "[%c]" : "%c", *at);
    if (url.data[url.size - 1] == '/') buffer_char(&url, '*');
    buffer_text(&e->load, "PUT ");
    string_print(&e->load, text_in(&url));
    buffer_char(&e->load, ' ');
    string_print(&e->load, text_of(stage));
    buffer_text(&e->load, " AUTO_COMPRESS = FALSE OVERWRITE = TRUE;\n");
}

// Every value is quoted, so that only an empty field is NULL.
static void add_record(Buffer *out, Arena *arena, Fields fields, const Value *row) {
    for (int i = 0; i < fields.count; i++) {
        if (i) buffer_char(out, ',');
        if (!row[i].null)
            text_print_quoted(out,
                              fields.items[i].type.kind == TYPE_VARCHAR
                                  ? row[i].text
                                  : value_to_text(arena, fields.items[i].type, &row[i], NULL),
                              '"');
    }
    buffer_char(out, '\n');
}

// Some of a scan's rows.
typedef struct {
    TableScan *scan;
    enum { EVERY_ROW, UPDATED_ROWS, DELETED_ROWS } wanted; // of changes, the last two
    int width;                                             // of the table
    Value *row;                                            // with its id and, of a change, its flags
} Choice;

static bool choice_next(Choice *choice) {
    const Value *extras = choice->row + choice->width;
    while (table_scan_next_row(choice->scan, choice->row)) {
        if (choice->wanted == EVERY_ROW) return true;
        if (choice->wanted == UPDATED_ROWS ? extras[SCAN_INSERTED].n : !extras[SCAN_UPDATED].n) return true;
    }
    return false;
}

static Choice choice_open(Job *job, const Table *table, ChangeRange range, bool changes, int wanted) {
    ScanRequest request = scan_of(job->arena, table);
    request.range = range;
    request.changes = changes;
    if (changes) PUSH(job->arena, request.columns, table->columns.count + SCAN_INSERTED);
    if (changes) PUSH(job->arena, request.columns, table->columns.count + SCAN_UPDATED);
    return (Choice){table_scan_open(&job->catalog, request), wanted, table->columns.count,
                    NEW_ARRAY(job->arena, Value, request.columns.count)};
}

static void choice_close(Choice *choice) {
    table_scan_close(&choice->scan);
}

// From the row that the choice is at, and the column `first`.
static bool write_rows(Export *e, Choice *choice, Fields fields, int first, const char *name) {
    SCOPED_FILE(file, create_file(e, name));
    SCOPED_BUFFER(out);
    SCOPED_ARENA(scratch);
    TRY(file >= 0);
    format_header(&out, (RowStyle){FORMAT_CSV}, fields);
    for (size_t i = 0; i + 1 < out.size; i++) out.data[i] = (char)(strchr("\r\n", out.data[i]) ? ' ' : out.data[i]);
    do {
        add_record(&out, &scratch, fields, choice->row + first);
        if (out.size < PIECE) continue;
        TRY(write_text(e, file, text_in(&out)) && job_check(e->job));
        out.size = 0;
        arena_reset(&scratch);
    } while (choice_next(choice));
    return write_text(e, file, text_in(&out));
}

typedef struct {
    Export *export;
    const Table *table;
    const char *name;
    bool numbered;
} Replay;

// Adds `before`, a COPY of the chosen rows into `target`, and `after`; or nothing, if there are no rows.
static bool copy_rows(const Replay *r, Choice *choice, bool columns, const char *before, const char *target,
                      const char *after) {
    Export *e = r->export;
    Arena *arena = e->job->arena;
    if (!choice_next(choice)) return job_check(e->job);
    Fields fields = columns ? table_fields(arena, r->table) : (Fields){0};
    char *stem = text_lower_ascii(arena, text_of(r->table->object->name));
    for (char *at = stem; *at; at++)
        *at = (char)(at - stem == 40 ? 0 : (*at >= 'a' && *at <= 'z') || is_digit(*at) ? *at : '_');
    const char *file = arena_printf(arena, "%04d-%s.csv", ++e->files, stem),
               *path = arena_printf(arena, "data/%s", file);
    if (r->numbered) PUSH(arena, fields, (Field){ROW, type_of(TYPE_NUMBER)});
    add_put(e, path, "@" WORK_SCHEMA ".FILES");
    // The options are said, since the table may have others for its own loads.
    buffer_printf(&e->load,
                  "%sCOPY INTO %s FROM @" WORK_SCHEMA
                  ".FILES FILES = ('%s') ON_ERROR = ABORT_STATEMENT MATCH_BY_COLUMN_NAME = NONE;\n%s",
                  before, target, file, after);
    return write_rows(e, choice, fields, columns ? 0 : choice->width, path);
}

static bool replay_changes(const Replay *r, Mark from, Mark to, Mark latest) {
    Arena *arena = r->export->job->arena;
    Job *job = r->export->job;
    CLEANUP(choice_close)
    Choice added = choice_open(job, r->table, (ChangeRange){from, to, latest, true}, true, EVERY_ROW);
    TRY(copy_rows(r, &added, true, "", r->name, ""));
    if (from.last_undo == to.last_undo) return true;
    ChangeRange since = {from, to, latest};
    since.from.last_row = to.last_row; // the new rows are there by now, as they were inserted
    CLEANUP(choice_close) Choice changed = choice_open(job, r->table, since, true, UPDATED_ROWS);
    CLEANUP(choice_close) Choice gone = choice_open(job, r->table, since, true, DELETED_ROWS);
    SCOPED_BUFFER(update);
    FOR_EACH (column, r->table->columns)
        buffer_printf(&update, "%s%s = c.%s", update.size ? ", " : "", name_text(arena, column->name),
                      name_text(arena, column->name));
    return copy_rows(
               r, &changed, true,
               arena_printf(arena, "CREATE OR REPLACE TABLE " WORK_SCHEMA ".CHANGED AS SELECT * FROM %s LIMIT 0;\n",
                            r->name),
               WORK_SCHEMA ".CHANGED",
               arena_printf(arena,
                            "UPDATE %s AS t SET %s FROM " WORK_SCHEMA ".CHANGED AS c WHERE t." ROW " = c." ROW ";\n",
                            r->name, buffer_string(&update))) &&
           copy_rows(
               r, &gone, false, "CREATE OR REPLACE TABLE " WORK_SCHEMA ".GONE (" ROW " NUMBER);\n", WORK_SCHEMA ".GONE",
               arena_printf(arena, "DELETE FROM %s WHERE " ROW " IN (SELECT " ROW " FROM " WORK_SCHEMA ".GONE);\n",
                            r->name));
}

// The oldest point that a stream on the table stands at.
static int64_t first_point(const Export *e, const Table *table) {
    const Catalog *catalog = &e->job->catalog;
    IdList streams = link_sources(catalog, table->id, LINK_FOLLOWS);
    int64_t first = e->points.items[e->points.count - 1];
    FOR_EACH (id, streams) {
        const Object *object = object_get(catalog, *id);
        const Stream *stream = object_is_alive(catalog, object) ? stream_load(catalog, object) : NULL;
        if (stream && ids_contain(e->points, stream->offset) && !stream_why_stale(catalog, stream, e->job->now))
            first = MIN(first, stream->offset);
    }
    return first;
}

static bool replay_step(Export *e, const Object *object, int step) {
    const Catalog *catalog = &e->job->catalog;
    Replay r = {e, table_load(catalog, object), object_full_name(catalog, object)};
    int64_t first = first_point(e, r.table), point = e->points.items[step];
    Mark latest = mark_at(catalog, object->id, LATEST), start = mark_at(catalog, object->id, first);
    r.numbered = start.last_undo != latest.last_undo;
    if (point == first) {
        if (link_sources(catalog, object->id, LINK_FOLLOWS).count)
            buffer_printf(&e->load, "ALTER TABLE %s SET CHANGE_TRACKING = TRUE;\n", r.name);
        if (r.numbered) buffer_printf(&e->load, "ALTER TABLE %s ADD COLUMN " ROW " NUMBER;\n", r.name);
        CLEANUP(choice_close)
        Choice rows = choice_open(e->job, r.table, (ChangeRange){.to = start, .latest = latest}, false, EVERY_ROW);
        TRY(copy_rows(&r, &rows, true, "", r.name, ""));
    } else if (point > first) {
        TRY(replay_changes(&r, mark_at(catalog, object->id, e->points.items[step - 1]),
                           mark_at(catalog, object->id, point), latest));
    }
    if (r.numbered && step == e->points.count - 1)
        buffer_printf(&e->load, "ALTER TABLE %s DROP COLUMN " ROW ";\n", r.name);
    return true;
}

bool export_rows(Export *e, Objects tables) {
    buffer_text(&e->load, "\nCREATE OR REPLACE SCHEMA " WORK_SCHEMA ";\nCREATE STAGE " WORK_SCHEMA
                          ".FILES FILE_FORMAT = (TYPE = CSV SKIP_HEADER = 1 COMPRESSION = NONE "
                          "FIELD_OPTIONALLY_ENCLOSED_BY = '\"' NULL_IF = () ESCAPE_UNENCLOSED_FIELD = NONE);\n");
    buffer_text(
        &e->load,
        "ALTER SESSION SET DATE_INPUT_FORMAT = 'AUTO', TIME_INPUT_FORMAT = 'AUTO', TIMESTAMP_INPUT_FORMAT = 'AUTO';\n");
    TRY(tree_make(arena_printf(e->job->arena, "%s/data", e->folder), PRIVATE_FOLDER, e->job->error));
    for (int step = 0; step < e->points.count; step++) {
        FOR_EACH (table, tables) TRY(replay_step(e, *table, step));
        buffer_printf(&e->load, "SELECT %d AS point;\nSET FIRNFS_POINT_%d = LAST_QUERY_ID();\n\n", step, step);
    }
    buffer_text(&e->load, "DROP SCHEMA " WORK_SCHEMA ";\n");
    return true;
}

bool export_files(Export *e, const Object *holder) {
    Job *job = e->job;
    const char *name = object_full_name(&job->catalog, holder), *last = name_text(job->arena, holder->name);
    Place place;
    StagedFiles files;
    TRY(place_of(job, holder, false, &place) && place_list(job, &place, NULL, NULL, &files));
    if (!files.count) return true;
    const char *folder = arena_printf(job->arena, "data/%04d-files", ++e->files);
    if (holder->kind == KIND_TABLE)
        name = arena_printf(job->arena, "%.*s%%%s", (int)(strlen(name) - strlen(last)), name, last);
    export_note(
        e, holder,
        "its staged files are carried over, but not the record of which were loaded: COPY would load them again");
    SCOPED_MAP(sent);
    FOR_EACH (file, files) {
        const char *slash = strrchr(file->path, '/');
        const char *done = arena_bytes(job->arena, file->path, slash ? (size_t)(slash + 1 - file->path) : 0);
        if (map_add(&sent, text_of(done)))
            add_put(e, arena_printf(job->arena, "%s/%s", folder, done), arena_printf(job->arena, "@%s/%s", name, done));
    }
    assert(storage_is_folder(&place.storage)); // only internal stages are exported with their files
    return tree_copy(job, place.storage.root, arena_printf(job->arena, "%s/%s", e->folder, folder), false);
}
