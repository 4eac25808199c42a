// Cuts a feed's input into records, so that a bad one takes no other with it.
#include "load/feed_reader.h"

enum { RECORD_LINES = 1000 }; // the most that a record may span, since a stray quote holds up that many

void feed_reader_start(FeedReader *reader, const Feed *feed, LoadMode mode, Format format) {
    *reader = (FeedReader){.feed = feed->id, .table = feed->table, .mode = mode, .format = format};
    reader->place = feed_place_copy(&reader->arena, feed->place);
    reader->file = arena_printf(&reader->arena, "%s.%s", mode == LOAD_APPLY ? "apply" : "rows",
                                format == FORMAT_CSV   ? "csv"
                                : format == FORMAT_TSV ? "tsv"
                                                       : "jsonl");
}

void feed_batch_free(FeedBatch *batch) {
    if (!batch) return;
    loader_free(batch->loader);
    rejects_free(&batch->rejects);
    free(batch);
}

void feed_reader_free(FeedReader *reader) {
    feed_batch_free(reader->batch);
    record_free(&reader->record);
    buffer_free(&reader->unfinished);
    arena_free(&reader->arena);
}

static void restore_habits(Loader *loader, const FeedPlace *place) {
    loader->reader.order = (DateOrder)place->date_order;
    loader->reader.decimal = (char)place->decimal;
    loader->scanner.escape_line = place->escape_line;
    loader->scanner.literal_line = place->literal_line;
    loader->source = place->source;
}

static void note_habits(FeedReader *reader, const Loader *loader) {
    FeedPlace *place = &reader->place;
    place->date_order = loader->reader.order;
    place->decimal = (unsigned char)loader->reader.decimal;
    place->escape_line = loader->scanner.escape_line;
    place->literal_line = loader->scanner.literal_line;
    if (loader->source && !same(loader->source, place->source))
        place->source = arena_text(&reader->arena, loader->source);
}

bool feed_reader_open_batch(FeedReader *reader, Job *job, const Object *table) {
    assert(!reader->batch);
    Loader *loader = loader_new(job, table, reader->mode, reader->format);
    TRY(loader);
    reader->batch = memory_alloc(sizeof *reader->batch);
    *reader->batch = (FeedBatch){.loader = loader, .feed = reader->feed, .from = reader->place.bytes};
    loader->rejects = &reader->batch->rejects;
    restore_habits(loader, &reader->place);
    return true;
}

FeedBatch *feed_reader_take_batch(FeedReader *reader) {
    FeedBatch *batch = reader->batch;
    reader->batch = NULL;
    batch->place = feed_place_copy(&batch->loader->arena, reader->place);
    return batch;
}

static size_t line_size(Text text) {
    const char *end = memchr(text.data, '\n', text.size);
    return end ? (size_t)(end - text.data) + 1 : 0;
}

// JSON spans lines only as jq prints it, from a line "{" to a line "}" with all between them indented.
static size_t json_record_size(Text text, size_t first, bool hurry) {
    if (text.data[0] != '{' || text_trim((Text){text.data, first}).size != 1) return first;
    size_t size = first;
    for (int lines = 1; lines < RECORD_LINES; lines++) {
        size_t next = line_size(text_from(text, size));
        if (!next) return hurry ? first : 0;
        if (text.data[size] == '}') return size + next;
        if (!strchr(" \t", text.data[size])) break;
        size += next;
    }
    return first;
}

// The size of the record at the start of `text`, or 0 if it has not ended. Lines that do not add up to a record are
// taken one by one.
static size_t record_size(FeedReader *reader, Text text, bool hurry) {
    const Scanner *scanner = &reader->batch->loader->scanner;
    Dialect dialect = scanner->dialect;
    size_t first = line_size(text);
    if (!first || reader->dropped) return first;
    if (reader->format == FORMAT_JSONL) return json_record_size(text, first, hurry);
    if (!dialect.quote || !memchr(text.data, dialect.quote, first)) return first;
    if (!scanner->laid_out && same(reader->place.file, reader->file))
        dialect.delimiter = (char)reader->place.delimiter, dialect.columns = (int)reader->place.fields;
    // Only whole lines are looked at, since a carriage return at the very end would seem to end the record.
    text.size = (size_t)((const char *)memrchr(text.data, '\n', text.size) - text.data) + 1;
    Record *record = &reader->record;
    Scan scan = record_scan(record, &dialect, text, false, &(Error){0});
    if (scan == SCAN_NEEDS_MORE) return hurry || text_count_lines(text) >= RECORD_LINES ? first : 0;
    bool fits = scan == SCAN_RECORD && record->lines <= RECORD_LINES && text.data[record->size - 1] == '\n' &&
                (record->cells.count == dialect.columns || !same(reader->place.file, reader->file));
    return fits ? record->size : first;
}

static bool resume_layout(const FeedPlace *place, Loader *loader, Error *error) {
    Scanner *scanner = &loader->scanner;
    scanner->options.delimiter = scanner->dialect.delimiter = (char)place->delimiter;
    scanner->options.skip_lines = 0;
    if (!place->header.size) {
        for (int i = 0; i < loader->table.columns.count; i++) PUSH(&loader->arena, scanner->layout.columns, i);
        loader->reader.dialect = scanner->dialect;
        return scanner->laid_out = true;
    }
    bool ok = loader_add(loader, place->header, true, error);
    if (ok && scanner->layout.has_header) return true;
    if (ok) error_set(error, EINVAL, NOWHERE, "it names none of the table's columns");
    error->at = NOWHERE;
    return error_prefix(error, "the feed's header no longer fits the table, so send a new one: "), false;
}

// A file that is opened again may start with a header of its own. One that adds columns must be wider than the last,
// or it could be a row.
static bool is_new_header(FeedReader *reader, Text record) {
    Loader *loader = reader->batch->loader;
    SCOPED_ARENA(arena);
    Error unused;
    Layout layout;
    FieldReader trial = loader->reader;
    trial.with.error = &unused;
    Scan scan =
        header_read(&arena, &trial, (Columns){loader->inputs.items, loader->first_new}, record, true, &layout, &unused);
    bool wider = layout.columns.count > reader->place.fields;
    return layout.has_header && (wider || (scan == SCAN_RECORD && !layout.new_names.count));
}

static void settle_layout(FeedReader *reader, const Scanner *scanner, Text record) {
    FeedPlace *place = &reader->place;
    place->file = reader->file;
    place->header = text_copy(&reader->arena, scanner->layout.has_header ? record : text_of(""));
    place->fields = scanner->layout.columns.count;
    place->delimiter = (unsigned char)scanner->dialect.delimiter;
}

static void reject(FeedReader *reader, Text record, const Error *error) {
    rejects_add(&reader->batch->rejects, reader->place.lines + 1, record, error);
    reader->place.bad_in_a_row++;
}

static bool load_record(FeedReader *reader, Text record, bool settled, Error *error) {
    Loader *loader = reader->batch->loader;
    Scanner *scanner = &loader->scanner;
    RowsMark start = rows_mark(loader->rows);
    Dialect dialect = scanner->dialect;
    scanner->line = reader->place.lines + 1;
    bool ok = loader_add(loader, record, true, error), gave_row = ok && loader->rows->count > start.count;
    TRY(ok || (scanner->laid_out && error_is_of_record(error))); // no row can be read under a bad header
    // Until there is a header or a row, a line may be blank or a title, with the header still to come.
    if (!settled && (gave_row || (ok && scanner->laid_out && scanner->layout.has_header)))
        settle_layout(reader, scanner, record);
    else if (!settled)
        scanner->laid_out = false, scanner->dialect = dialect;
    if (gave_row) reader->place.bad_in_a_row = 0;
    if (ok) return note_habits(reader, loader), true;
    reject(reader, record, error);
    scanner_drop_text(scanner);
    restore_habits(loader, &reader->place);
    return rows_truncate(loader->rows, start, error);
}

static bool take_record(FeedReader *reader, Text record, Error *error) {
    const FeedPlace *place = &reader->place;
    Loader *loader = reader->batch->loader;
    if (reader->dropped) {
        error_set(error, EFBIG, NOWHERE, "the line is longer than the limit of %d MiB", RECORD_LIMIT >> 20);
        return reject(reader, record, error), true;
    }
    // After a rotation, a log starts again with its mark and its header.
    if (text_take(&record, "\xef\xbb\xbf") && !loader->scanner.decoder.started) loader->scanner.decoder.encoding = NULL;
    if (reader->format == FORMAT_JSONL) return load_record(reader, record, true, error);
    bool settled = same(place->file, reader->file);
    if (!text_trim(record).size && settled) return true;
    if (settled && !reader->started && is_new_header(reader, record))
        settled = false, reader->place.file = NULL, loader->scanner.options.skip_lines = 0;
    reader->started = true;
    if (settled && text_equal(text_trim(record), text_trim(place->header))) return true;
    TRY(!settled || loader->scanner.laid_out || resume_layout(place, loader, error));
    return load_record(reader, record, settled, error);
}

// Lines are counted in bytes, where these encodings have no line feed of their own.
static bool refuse_wide_text(const FeedReader *reader, Text text, Error *error) {
    Text encoding =
        text_of(reader->batch->loader->scanner.options.encoding ? reader->batch->loader->scanner.options.encoding : "");
    bool marked =
        !reader->started && (text_take(&text, "\xff\xfe") || text_take(&text, "\xfe\xff") ||
                             (text.size > 3 && (!text.data[0] != !text.data[1]) && (!text.data[2] != !text.data[3])));
    bool named = text_take(&encoding, "UTF") && (text_take(&encoding, "-"), encoding.data[0] != '8');
    return !(marked || named) || FAIL(error, EINVAL, "a feed cannot take UTF-16 or UTF-32; put iconv before it");
}

bool feed_reader_add(FeedReader *reader, Text bytes, Error *error) {
    Buffer *unfinished = &reader->unfinished;
    buffer_add(unfinished, bytes.data, bytes.size);
    Text text = {buffer_string(unfinished), unfinished->size};
    bool hurry = text.size > RECORD_LIMIT, ok = refuse_wide_text(reader, text, error);
    if (!hurry && !memchr(bytes.data, '\n', bytes.size)) return ok;
    for (size_t size; ok && (size = record_size(reader, text, hurry)); text = text_from(text, size)) {
        Text record = {text.data, size};
        if (!(ok = take_record(reader, record, error))) break;
        reader->started |= reader->format == FORMAT_JSONL;
        reader->place.lines += text_count_lines(record);
        reader->place.bytes += (int64_t)size + reader->dropped;
        reader->dropped = 0;
    }
    buffer_drop(unfinished, unfinished->size - text.size);
    if (ok && unfinished->size > RECORD_LIMIT) {
        reader->dropped += (int64_t)unfinished->size - REJECT_TEXT_LIMIT;
        unfinished->size = REJECT_TEXT_LIMIT;
    }
    return ok;
}

int64_t feed_reader_forget_unfinished(FeedReader *reader) {
    int64_t size = (int64_t)reader->unfinished.size + reader->dropped;
    reader->unfinished.size = 0;
    reader->dropped = 0;
    return size;
}

bool feed_batch_commit(FeedBatch *batch, Job *job) {
    Loader *loader = batch->loader;
    const Rejects *rejects = &batch->rejects;
    int64_t rows = loader->rows->count + rejects->count; // the commit may reject some more
    TRY(loader_commit(loader, job) && job_write_rows(job));
    if (!object_is_alive(&job->catalog, object_get(&job->catalog, loader->table.id)) ||
        !feed_advance(&job->catalog, batch->feed, batch->from, &batch->place, rows - rejects->count, job->now))
        return FAIL(job->error, ESTALE, "the table was dropped or replaced while the rows were being written");
    feed_add_rejects(&job->catalog, batch->feed, rejects->kept.items, rejects->kept.count, rejects->count);
    return true;
}
