// What a COPY INTO a table is to do.
#include "base/syntax/lexer.h"
#include "ingest/stage/copy.h"
#include "session/access.h"
#include "sql/dml/dml.h"

enum { FILES_LIMIT = 1000 };

Memo copy_memo(const Copy *c, int part) {
    return memo_open(c->job->catalog.db, c->request->pipe ? c->request->pipe->id : c->table->id, part);
}

const char *copy_recall(const Copy *c, int part, const char *key) {
    Memo memo = copy_memo(c, part);
    Text value;
    return memo_get(&memo, text_of(key), c->job->arena, &value) ? value.data : NULL;
}

// A record is kept as three words: its state, its digest and its stamp.
static LoadRecord recall_load(Job *job, int64_t loader, const char *key) {
    Memo memo = memo_open(job->catalog.db, loader, MEMO_LOADED);
    Text words;
    if (!memo_get(&memo, text_of(key), job->arena, &words)) return (LoadRecord){NEVER_LOADED, "", ""};
    LoadRecord record = {.state = (LoadState)text_take_word(&words).data[0]};
    record.digest = text_copy(job->arena, text_take_word(&words)).data;
    record.stamp = text_copy(job->arena, text_take_word(&words)).data;
    return record;
}

static bool read_on_error(Copy *c) {
    const char *given = option_text(c->options, "ON_ERROR");
    Text text = text_of(given ? given : c->request->pipe ? "SKIP_FILE" : "ABORT_STATEMENT");
    int index = word_index("ABORT_STATEMENT CONTINUE SKIP_FILE", text);
    c->on_error = index < 0 ? ON_ERROR_SKIP_FILE : (OnError)index;
    c->error_limit = 1;
    if (c->on_error == ON_ERROR_ABORT && c->request->pipe)
        return JOB_FAIL(c->job, NOWHERE, "a pipe cannot have ON_ERROR = ABORT_STATEMENT");
    c->percent = text_take_end(&text, "%");
    return index >= 0 || (text_take(&text, "SKIP_FILE_") && text_to_int(text, &c->error_limit) && c->error_limit > 0) ||
           JOB_FAIL(c->job, NOWHERE,
                    "ON_ERROR takes ABORT_STATEMENT, CONTINUE, SKIP_FILE, SKIP_FILE_n or 'SKIP_FILE_n%%', not '%s'",
                    EXCERPT(text_of(given)));
}

static bool read_validation(Copy *c) {
    if (!(c->validation = option_text(c->options, "VALIDATION_MODE"))) return true;
    Text text = text_of(c->validation);
    if (c->request->statement->query) return JOB_FAIL(c->job, NOWHERE, "VALIDATION_MODE cannot be used with a SELECT");
    return word_in("RETURN_ERRORS RETURN_ALL_ERRORS", c->validation) ||
           (text_take(&text, "RETURN_") && text_take_end(&text, "_ROWS") && text_to_int(text, &c->wanted_rows) &&
            c->wanted_rows > 0) ||
           JOB_FAIL(c->job, NOWHERE,
                    "VALIDATION_MODE takes RETURN_n_ROWS, RETURN_ERRORS or RETURN_ALL_ERRORS, not '%s'",
                    EXCERPT(text_of(c->validation)));
}

static bool suits_pipe(const Option *option) {
    return !word_in("FILES FORCE PURGE SIZE_LIMIT VALIDATION_MODE RETURN_FAILED_ONLY", option->name);
}

// A stage's or a table's. They are for every COPY, so a pipe takes those that it can have.
static bool add_defaults(Copy *c, const char *text) {
    Options written = {0}, taken = {0};
    TRY(!text || parse_only_options(c->job->arena, text, &written, c->job->error));
    FOR_EACH (option, written) {
        bool aborts = same(option->name, "ON_ERROR") && word_in("ABORT_STATEMENT", option->text);
        if (!c->request->pipe || (suits_pipe(option) && !aborts)) PUSH(c->job->arena, taken, *option);
    }
    return options_check(c->job, KIND_COPY, taken, &c->options);
}

static bool read_options(Copy *c) {
    Job *job = c->job;
    const CopyStatement *s = c->request->statement;
    FOR_EACH (option, s->options)
        if (c->request->pipe && !suits_pipe(option))
            return JOB_FAIL(job, option->at, "a pipe's COPY cannot have %s", option->name);
    TRY(options_check(job, KIND_COPY, s->options, &c->options) && add_defaults(c, c->place.copy_options) &&
        add_defaults(c, STATE_GET(TableState, &job->catalog, c->table->id, STAGE_COPY_OPTIONS)));
    const char *format = option_text(c->options, "FILE_FORMAT"), *named = s->query ? s->query->from->format : NULL;
    if (!format) format = named ? option_naming_format(job->arena, named) : c->place.format;
    if (!format) format = STATE_GET(TableState, &job->catalog, c->table->id, STAGE_FILE_FORMAT);
    return file_format_read(job, format, &c->format) && read_on_error(c) && read_validation(c);
}

static bool fill_selected(Copy *c, Indexes columns) {
    Binder *b = &c->mapping->binder;
    const Query *query = c->request->statement->query;
    Visibles items = {0};
    FOR_EACH (item, query->items) {
        if (item->node->kind != NODE_STAR) PUSH(b->arena, items, (Visible){.expr = bind_expr(b, item->node)});
        TRY(item->node->kind == NODE_STAR ? bind_star(b, item->node, &items)
                                          : items.items[items.count - 1].expr != NULL);
    }
    if (items.count != columns.count)
        return BIND_FAIL(b, query->at, "%d value(s) are given for %d column(s) of %s", items.count, columns.count,
                         c->table->object->name);
    for (int i = 0; i < items.count; i++) TRY(mapping_fill_expr(c->mapping, columns.items[i], items.items[i].expr));
    return true;
}

static bool fill_by_name(Copy *c, bool exact) {
    Job *job = c->job;
    const CopyStatement *s = c->request->statement;
    const Option *metadata = option_find(c->options, "INCLUDE_METADATA");
    if (s->query || s->names.count)
        return JOB_FAIL(job, s->at, "MATCH_BY_COLUMN_NAME cannot be used with a SELECT or a list of columns");
    if (c->format.type == FILE_CSV && !c->format.parse_header)
        return JOB_FAIL(job, s->at, "MATCH_BY_COLUMN_NAME needs PARSE_HEADER = TRUE for CSV");
    for (int i = 0; metadata && i < metadata->items.count; i++) {
        const Option *item = &metadata->items.items[i];
        const char *source = item->text;
        int index = item->name ? table_column_index(c->table, item->name) : -1;
        if (index < 0)
            return JOB_FAIL(job, item->at, "INCLUDE_METADATA takes COLUMN = METADATA$NAME, with a column of the table");
        TRY(mapping_fill_expr(c->mapping, index, bind_name(&c->mapping->binder, &(Name){{&source, 1, 1}, item->at})));
    }
    mapping_fill_names(c->mapping, exact ? NAMES_EXACT : NAMES_IN_ANY_CASE);
    return true;
}

bool copy_plan_mapping(Copy *c) {
    Job *job = c->job;
    const CopyStatement *s = c->request->statement;
    const From *from = s->query ? s->query->from : NULL;
    const char *match = option_text(c->options, "MATCH_BY_COLUMN_NAME");
    Mapping *m = c->mapping =
        mapping_new(job, &c->format, c->table, from ? *from->positions : 0, from ? from->alias : NULL);
    Indexes columns;
    c->format.truncates =
        option_on(c->options, "TRUNCATECOLUMNS", false) || !option_on(c->options, "ENFORCE_LENGTH", true);
    TRY(dml_find_columns(&m->binder, c->table, NULL, s->names, &columns));
    if (match && !same(match, "NONE")) return fill_by_name(c, same(match, "CASE_SENSITIVE")) && mapping_finish(m);
    if (option_find(c->options, "INCLUDE_METADATA") || c->format.parse_header)
        return JOB_FAIL(job, s->at, "INCLUDE_METADATA and PARSE_HEADER need MATCH_BY_COLUMN_NAME");
    if (!from && c->format.type != FILE_CSV &&
        (columns.count != 1 || !type_is_json(c->table->columns.items[columns.items[0]].type)))
        return JOB_FAIL(
            job, s->at,
            "JSON and Parquet load into one VARIANT column; for several, use MATCH_BY_COLUMN_NAME or a SELECT");
    return (from ? fill_selected(c, columns) : mapping_fill_fields(m, columns)) && mapping_finish(m);
}

static bool list_named(Copy *c, const Option *files, StagedFiles *out) {
    Job *job = c->job;
    if (files->items.count > FILES_LIMIT)
        return JOB_FAIL(job, files->at, "FILES has more than the limit of %d names", FILES_LIMIT);
    SCOPED_MAP(named);
    FOR_EACH (item, files->items) {
        const char *path =
            path_clean(job->arena, arena_printf(job->arena, "%s/%s", c->place.prefix, item->text), job->error);
        StagedFile file = {.path = path, .stamp = "-"};
        if (!path || !bounds_require(job, c->place.bounds, path)) return error_locate(job->error, item->at);
        if (!storage_stat(&c->place.storage, job->arena, path, &file, job->error) && c->on_error == ON_ERROR_ABORT)
            return FAIL_AT(job->error, ENOENT, item->at, "the file '%s%s' was not found", c->place.label, path);
        if (map_add(&named, text_of(path))) PUSH(job->arena, *out, file);
    }
    return true;
}

// Browsers and download tools write to such a name, close the file at each pause, and rename it at the end.
static bool is_unfinished_download(const char *path) {
    return word_in(".part .partial .crdownload .download .filepart .opdownload .!qB", strrchr(path, '.'));
}

// A pipe loads a name once, whatever it holds later. It tries a file that failed again once that has changed.
static bool pipe_wants(Copy *c, const Candidate *candidate, const char *stamp) {
    const StagedFile *file = &candidate->load.file;
    if (!file->size) return false; // it may be a place kept for what is to come
    if (is_unfinished_download(file->path)) return false;
    if (record_has_rows(candidate->copied) && same(candidate->copied.stamp, stamp)) return false;
    if (candidate->known.state == NEVER_LOADED)
        return c->request->arrived || !same(copy_recall(c, MEMO_PASSED_OVER, candidate->key), stamp);
    bool changed = !same(candidate->known.stamp, stamp);
    if (candidate->known.state == FAILED_TO_LOAD) return changed;
    if (changed && c->request->arrived)
        journal_add(&c->job->firn->journal, c->job->now,
                    "pipe %s has loaded '%s' before, and does not load a name twice", c->request->pipe->name,
                    file->path);
    return false;
}

// A plain COPY loads a name again if it holds something else, and tries a file that failed each time.
static bool is_wanted(Copy *c, const Candidate *candidate) {
    const char *stamp = candidate->load.file.stamp;
    if (c->request->pipe) return pipe_wants(c, candidate, stamp);
    if (!record_has_rows(candidate->known) || option_on(c->options, "FORCE", false)) return true;
    if (candidate->known.state == WAS_PARTLY_LOADED && word_in("RETURN_ALL_ERRORS", c->validation)) return true;
    return !same(candidate->known.stamp, stamp);
}

bool copy_plan(Copy *c) {
    Job *job = c->job;
    const CopyStatement *s = c->request->statement;
    StagedFiles files = {0};
    TRY(c->table = dml_target(job, s->name, "INSERT"));
    TRY((s->location.text ? place_find_with(job, s->location, s->options, false, &c->place)
                          : place_of(job, c->table->object, false, &c->place)) &&
        read_options(c) && copy_plan_mapping(c));
    if (option_on(c->options, "PURGE", false))
        TRY(!c->place.holder || place_of(job, c->place.holder, true, &(Place){0}));
    const Option *named = option_find(c->options, "FILES");
    const char *pattern = option_text(c->options, "PATTERN");
    const Object *pipe = c->request->pipe;
    c->place.trims_prefix = pipe && STATE_HAS(PipeState, &job->catalog, pipe->id, trims_prefix);
    TRY(named ? list_named(c, named, &files)
              : place_list(job, &c->place, c->request->paths, pattern || !s->query ? pattern : s->query->from->pattern,
                           &files));
    FOR_EACH (file, files) {
        Candidate candidate = {.load.file = *file, .key = arena_printf(job->arena, "%s%s", c->place.key, file->path)};
        candidate.known = recall_load(job, c->request->pipe ? c->request->pipe->id : c->table->id, candidate.key);
        if (c->request->refreshing) candidate.copied = recall_load(job, c->table->id, candidate.key);
        if (!file->busy && is_wanted(c, &candidate))
            PUSH(job->arena, c->files, candidate);
        else if (candidate.known.state == FAILED_TO_LOAD)
            PUSH(job->arena, c->failed, file->path);
    }
    return true;
}

bool copy_check(Job *job, const PipeCopy *request, Place *place, StagedFiles *unloaded, TextList *failed) {
    Copy copy = {.job = job, .request = request};
    TRY(copy_plan(&copy));
    *place = copy.place;
    if (failed) *failed = copy.failed;
    *unloaded = (StagedFiles){0};
    FOR_EACH (candidate, copy.files) PUSH(job->arena, *unloaded, candidate->load.file);
    return true;
}
