// Cuts a feed's input into records, so that a bad one takes no other with it.
#include "ingest/load/feed_reader.h"

enum { RECORD_LINES = 1000 }; // the most that a record may span, since a stray quote holds up that many

void feed_reader_start(FeedReader *reader, const Feed *feed, LoadMode mode, Format format) {
    *reader = (FeedReader){.feed = feed->id, .table = feed->table, .mode = mode, .format = format};
    reader->place = feed_place_copy(&reader->arena, feed->place);
    reader->name = arena_text(&reader->arena, feed->name);
    reader->layout = (FeedLayout){&reader->arena, &reader->place};
    reader->layout.file = arena_printf(&reader->arena, "%s.%s", mode == LOAD_APPLY ? "apply" : "rows",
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
    record_free(&reader->layout.record);
    buffer_free(&reader->unfinished);
    buffer_free(&reader->transaction);
    arena_free(&reader->arena);
}

static void restore_habits(Loader *loader, const FeedPlace *place) {
    loader->filler.reader.order = (DateOrder)place->date_order;
    loader->filler.reader.decimal = (char)place->decimal;
    loader->file.escape_line = place->escape_line;
    loader->file.literal_line = place->literal_line;
}

static void note_habits(FeedReader *reader, const Loader *loader) {
    FeedPlace *place = &reader->place;
    place->date_order = loader->filler.reader.order;
    place->decimal = (unsigned char)loader->filler.reader.decimal;
    place->escape_line = loader->file.escape_line;
    place->literal_line = loader->file.literal_line;
    place->position = loader->upstream.position;
    if (loader->upstream.table != place->source && !same(loader->upstream.table, place->source))
        place->source = arena_text(&reader->arena, loader->upstream.table);
}

bool feed_reader_open_batch(FeedReader *reader, Job *job, const Object *table) {
    assert(!reader->batch);
    Loader *loader = loader_new(job, table, reader->mode, reader->format);
    TRY(loader);
    reader->batch = memory_alloc(sizeof *reader->batch);
    *reader->batch = (FeedBatch){.loader = loader, .feed = reader->feed, .from = reader->place.bytes};
    loader->feed = reader->feed;
    loader->file.is_feed = true;
    if (reader->mode != LOAD_APPLY) loader->rejects = &reader->batch->rejects;
    loader->upstream.feed = reader->name;
    loader->upstream.table = reader->place.source;
    loader->upstream.position = reader->place.position;
    restore_habits(loader, &reader->place);
    feed_layout_start_batch(&reader->layout, loader);
    return true;
}

static SourceTransaction open_transaction(const FeedReader *reader) {
    return reader->batch ? reader->batch->loader->upstream.open : TRANSACTION_NONE;
}

static const FeedCut *last_cut(const FeedBatch *batch) {
    assert(batch->cuts.count);
    return &batch->cuts.items[batch->cuts.count - 1];
}

static void move_to_cut(FeedPlace *place, const FeedCut *cut) {
    place->lines = cut->lines;
    place->bytes = cut->bytes;
    place->line_end = cut->line_end;
    place->position = cut->position;
}

// Takes the open transaction out of the batch.
static void rewind_transaction(FeedReader *reader) {
    FeedBatch *batch = reader->batch;
    batch->end = last_cut(batch)->rows;
    batch->is_cut = true;
    batch->loader->upstream.open = TRANSACTION_NONE;
    move_to_cut(&reader->place, last_cut(batch));
}

void feed_reader_pause(FeedReader *reader) {
    if (reader->batch) upstream_pause(&reader->batch->loader->upstream);
}

int64_t feed_reader_received(const FeedReader *reader) {
    return reader->place.bytes + (int64_t)reader->unfinished.size + reader->dropped;
}

int64_t feed_reader_accepted(const FeedReader *reader) {
    return open_transaction(reader) == TRANSACTION_MARKED ? last_cut(reader->batch)->bytes : reader->place.bytes;
}

bool feed_reader_can_commit(const FeedReader *reader) {
    const FeedBatch *batch = reader->batch;
    return batch && (open_transaction(reader) ? last_cut(batch)->bytes : reader->place.bytes) > batch->from;
}

FeedBatch *feed_reader_take_batch(FeedReader *reader) {
    FeedBatch *batch = reader->batch;
    if (open_transaction(reader)) {
        assert(reader->place.bytes == last_cut(batch)->bytes + (int64_t)reader->transaction.size);
        rewind_transaction(reader);
        buffer_add(&reader->transaction, reader->unfinished.data, reader->unfinished.size);
        buffer_free(&reader->unfinished);
        reader->unfinished = reader->transaction;
        reader->transaction = (Buffer){0};
        reader->rewound = true;
    }
    reader->batch = NULL;
    batch->place = feed_place_copy(&batch->loader->arena, reader->place);
    return batch;
}

// With its end, or 0 if it has not ended. With `by_return`, a carriage return alone ends it too.
static size_t line_size(Text text, bool by_return) {
    if (!by_return) {
        const char *end = memchr(text.data, '\n', text.size);
        return end ? (size_t)(end - text.data) + 1 : 0;
    }
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\n' || (text.data[i] == '\r' && (i + 1 == text.size || text.data[i + 1] != '\n')))
            return i + 1;
    return 0;
}

// JSON spans lines only as jq prints it, from a line "{" to a line "}" with all between them indented.
static size_t json_record_size(Text text, size_t first, bool by_return, bool hurry) {
    if (text.data[0] != '{' || text_trim((Text){text.data, first}).size != 1) return first;
    size_t size = first;
    for (int lines = 1; lines < RECORD_LINES; lines++) {
        size_t next = line_size(text_from(text, size), by_return);
        if (!next) return hurry ? first : 0;
        if (text.data[size] == '}') return size + next;
        if (!strchr(" \t", text.data[size])) break;
        size += next;
    }
    return first;
}

static bool has_too_many_lines(Text text, bool by_return) {
    int lines = 0;
    for (size_t size; lines < RECORD_LINES && (size = line_size(text, by_return)); lines++)
        text = text_from(text, size);
    return lines == RECORD_LINES;
}

static size_t quoted_record_size(FeedReader *reader, Text text, size_t first, bool by_return, bool hurry) {
    Dialect dialect = feed_layout_dialect(&reader->layout);
    bool settled = feed_layout_is_settled(&reader->layout);
    // Among lines that end with a line feed, a carriage return at the very end would only seem to end the record.
    if (!by_return) text.size = (size_t)((const char *)memrchr(text.data, '\n', text.size) - text.data) + 1;
    Record *record = &reader->record;
    Scan scan = record_scan(record, &dialect, text, false, &(Error){0});
    if (scan == SCAN_NEEDS_MORE) return hurry || has_too_many_lines(text, by_return) ? first : 0;
    bool fits = scan == SCAN_RECORD && record->lines <= RECORD_LINES &&
                (by_return || text.data[record->size - 1] == '\n') &&
                (!settled || feed_layout_fits(&reader->layout, record->cells.count));
    return fits ? record->size : first;
}

// The size of the record at the start of `text`, or 0 if it has not ended. Lines that do not add up to a record are
// taken one by one. Between two line feeds, a stray carriage return does not make two lines of one.
static size_t record_size(FeedReader *reader, Text text, bool hurry) {
    size_t first = reader->place.line_end == '\n' ? line_size(text, false) : 0;
    bool by_return = !first;
    if (by_return) first = line_size(text, true);
    if (!first || reader->dropped) return first;
    if (reader->format == FORMAT_JSONL) return json_record_size(text, first, by_return, hurry);
    char quote = reader->batch->loader->file.format.dialect.quote;
    return quote && memchr(text.data, quote, first) ? quoted_record_size(reader, text, first, by_return, hurry) : first;
}

// Gives the loader one record, and leaves no trace of it there if it fails.
static bool load_record(FeedReader *reader, Text record, Error *error) {
    Loader *loader = reader->batch->loader;
    Scanner *scanner = &loader->file.scanner;
    RowsMark start = rows_mark(loader->rows);
    scanner->next_line = reader->place.lines + 1;
    if (loader_add(loader, record, true, error)) {
        if (loader->rows->count > start.count) reader->place.bad_in_a_row = 0;
        note_habits(reader, loader);
        return true;
    }
    scanner_drop_text(scanner);
    restore_habits(loader, &reader->place);
    if (loader->rows->count > start.count) rows_truncate(loader->rows, start, error);
    return false;
}

// Sets a bad row aside. Later changes build on earlier ones, so a feed of changes cannot go on past a bad one.
static bool reject(FeedReader *reader, Text record, Error *error) {
    if (reader->mode == LOAD_APPLY || !error_is_of_record(error))
        return error_locate(error, (Position){reader->place.lines + 1, 0});
    rejects_add(&reader->batch->rejects, reader->place.lines + 1, record, error);
    reader->place.bad_in_a_row++;
    return true;
}

// Until there is a header or a row, a line may be blank or a title, with the header still to come.
static bool take_first_record(FeedReader *reader, Text record, Error *error) {
    Loader *loader = reader->batch->loader;
    RowFile *file = &loader->file;
    int64_t rows = loader->rows->count;
    Dialect dialect = file->format.dialect;
    bool ok = load_record(reader, record, error);
    TRY(ok || file->laid_out); // no row can be read under a bad header
    if (ok && (loader->rows->count > rows || (file->laid_out && file->layout.has_header))) {
        feed_layout_settle(&reader->layout, record);
    } else {
        file->laid_out = false;
        file->format.dialect = dialect;
    }
    return ok || reject(reader, record, error);
}

static bool take_delimited(FeedReader *reader, Text record, Error *error) {
    bool skip, is_header;
    TRY(feed_layout_prepare(&reader->layout, record, &skip, error));
    if (skip) return true;
    if (!feed_layout_is_settled(&reader->layout)) return take_first_record(reader, record, error);
    if (load_record(reader, record, error)) {
        feed_layout_note_row(&reader->layout);
        return true;
    }
    TRY(error_is_of_record(error) && feed_layout_reconsider(&reader->layout, record, &is_header, error));
    return is_header ? take_first_record(reader, record, error) : reject(reader, record, error);
}

static bool take_record(FeedReader *reader, Text record, Error *error) {
    Loader *loader = reader->batch->loader;
    if (reader->dropped || record.size > RECORD_LIMIT) {
        error_set(error, EFBIG, NOWHERE, "the line is longer than the limit of %d MiB", RECORD_LIMIT >> 20);
        return reject(reader, record, error);
    }
    RowFile *file = &loader->file;
    bool is_signed = row_file_would_set_aside(file, record);
    // Each record of JSON is signed or not by itself.
    if (reader->format == FORMAT_JSONL && is_signed != (file->author == AUTHOR_FIRNFS)) row_file_reopen(file);
    // After a rotation, a log starts again with its mark and its header. A signature needs the mark that it has.
    // A later batch would not know of the mark, so it cannot overrule ENCODING as it does in a row file.
    if (!is_signed && text_take(&record, BYTE_ORDER_MARK) && !encoding_is_utf8(file->table_format.encoding))
        return FAIL(error, EINVAL, "the byte-order mark says UTF-8, and the table's ENCODING says otherwise");
    if (reader->format == FORMAT_JSONL) {
        reader->layout.started = true;
        return load_record(reader, record, error) || reject(reader, record, error);
    }
    const char *settled = reader->place.file;
    if (take_delimited(reader, record, error)) return true;
    reader->place.file = settled; // a header that does not fit leaves the last one in use
    return false;
}

static bool is_end_of_crlf(const FeedReader *reader, Text text) {
    return reader->place.line_end == '\r' && text.size && text.data[0] == '\n';
}

// Takes a record, or the line feed that a write has parted from its carriage return, and moves the place past it.
static bool advance(FeedReader *reader, Text record, Error *error) {
    FeedBatch *batch = reader->batch;
    FeedPlace *place = &reader->place;
    const Upstream *upstream = &batch->loader->upstream;
    FeedCut before = {rows_mark(batch->loader->rows), place->lines, place->bytes, place->line_end, place->position};
    bool was_open = upstream->open, is_record = !is_end_of_crlf(reader, record);
    int64_t begun = upstream->begun;
    bool ok = !is_record || take_record(reader, record, error);
    if (reader->mode == LOAD_APPLY && (!was_open || upstream->begun != begun)) {
        if (upstream->begun != begun) before.rows = upstream->start;
        PUSH(&batch->loader->arena, batch->cuts, before);
        reader->transaction.size = 0;
    }
    if (!ok) {
        if (reader->mode == LOAD_APPLY) rewind_transaction(reader);
        return false;
    }
    if (upstream->open && last_cut(batch)->bytes > batch->from)
        buffer_add(&reader->transaction, record.data, record.size);
    place->line_end = (unsigned char)record.data[record.size - 1];
    if (is_record) place->lines += text_count_lines(record) + (place->line_end == '\r');
    place->bytes += (int64_t)record.size + reader->dropped;
    reader->dropped = 0;
    return true;
}

// Lines are counted in bytes, where these encodings have no line feed of their own.
static bool refuse_wide_text(const FeedReader *reader, Text text, Error *error) {
    const char *name = reader->batch->loader->file.format.encoding;
    Text encoding = text_of(name ? name : "");
    bool marked = !reader->layout.started &&
                  (text_take(&text, "\xff\xfe") || text_take(&text, "\xfe\xff") ||
                   (text.size > 3 && (!text.data[0] != !text.data[1]) && (!text.data[2] != !text.data[3])));
    bool named = (text_take(&encoding, "UTF-") || text_take(&encoding, "UTF")) && encoding.data[0] != '8';
    return !(marked || named) || FAIL(error, EINVAL, "a feed cannot take UTF-16 or UTF-32; put iconv before it");
}

bool feed_reader_add(FeedReader *reader, Text bytes, Error *error) {
    Buffer *unfinished = &reader->unfinished;
    buffer_add(unfinished, bytes.data, bytes.size);
    Text text = {buffer_string(unfinished), unfinished->size};
    bool hurry = text.size > RECORD_LIMIT, ok = refuse_wide_text(reader, text, error);
    bool may_end =
        reader->rewound || hurry || memchr(bytes.data, '\n', bytes.size) || memchr(bytes.data, '\r', bytes.size);
    reader->rewound = false;
    while (ok && may_end) {
        size_t size = is_end_of_crlf(reader, text) ? 1 : record_size(reader, text, hurry);
        if (!size) break;
        ok = advance(reader, (Text){text.data, size}, error);
        text = text_from(text, size);
    }
    buffer_drop(unfinished, unfinished->size - text.size);
    if (ok && unfinished->size > RECORD_LIMIT) {
        if (reader->mode == LOAD_APPLY) return advance(reader, text_in(unfinished), error); // which fails
        reader->dropped += (int64_t)unfinished->size - REJECT_TEXT_LIMIT;
        unfinished->size = REJECT_TEXT_LIMIT;
    }
    return ok;
}

bool feed_batch_cut_before(FeedBatch *batch, const Error *failure) {
    if (!error_is_of_record(failure) || !failure->at.line) return false;
    while (batch->cuts.count && last_cut(batch)->lines >= failure->at.line) batch->cuts.count--;
    if (!batch->cuts.count || last_cut(batch)->bytes == batch->from) return false;
    batch->end = last_cut(batch)->rows;
    batch->is_cut = true;
    move_to_cut(&batch->place, last_cut(batch));
    return true;
}

bool feed_batch_commit(FeedBatch *batch, Job *job) {
    Loader *loader = batch->loader;
    const Rejects *rejects = &batch->rejects;
    TRY(!batch->is_cut || rows_truncate(loader->rows, batch->end, job->error));
    int64_t rows = loader->rows->count + rejects->count; // the commit may reject some more
    TRY(loader_commit(loader, job) && job_park(job) && job_write(job));
    if (!object_is_alive(&job->catalog, object_get(&job->catalog, loader->table.id)) ||
        !feed_advance(&job->catalog, batch->feed, batch->from, &batch->place, rows - rejects->count, job->now))
        return FAIL(job->error, ESTALE, "the table was dropped or replaced while the rows were being written");
    feed_add_rejects(&job->catalog, batch->feed, rejects->kept.items, rejects->kept.count, rejects->count);
    return true;
}
