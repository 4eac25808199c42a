// Reads the records of a staged file, whatever its format and compression.
#include "ingest/stage/reader.h"

#include "base/format/document.h"
#include "base/value/json.h"
#include "ingest/stage/arrow.h"
#include "ingest/stage/typed.h"

#include <inttypes.h>
#include <unistd.h>

enum { PIECE = 1 << 18 };

void reader_open(FileReader *r, Job *job, const FileFormat *format, const Place *place, const StagedFile *file) {
    *r = (FileReader){.job = job, .format = format, .file = *file, .batches.descriptor = -1};
    scanner_start(&r->scanner, format);
    r->name = arena_printf(&r->arena, "%s%s", place->within, file->path);
    r->descriptor = storage_open(&place->storage, file->path, job->error);
    if (format->type == FILE_XML)
        r->xml = xml_reader_new((XmlOptions){option_on(format->options, "DISABLE_AUTO_CONVERT", false),
                                             option_on(format->options, "PRESERVE_SPACE", false),
                                             option_on(format->options, "STRIP_OUTER_ELEMENT", false)});
    if (r->descriptor < 0) r->trouble = READ_BROKEN;
}

void reader_open_batches(FileReader *r, Job *job, const FileFormat *format, int descriptor) {
    *r = (FileReader){.job = job, .format = format, .name = "", .descriptor = -1, .batches.descriptor = descriptor};
}

void reader_close(FileReader *r) {
    codec_free(r->codec);
    close_at(&r->descriptor);
    close_at(&r->batches.descriptor);
    arrow_reader_free(&r->batches);
    scanner_free(&r->scanner);
    xml_reader_free(r->xml);
    buffer_free(&r->piece);
    arena_free(&r->arena);
}

const char *reader_digest(FileReader *r) {
    if (!r->digest && (r->descriptor < 0 || !file_digest(&r->arena, r->descriptor, false, &r->digest, r->job->error)))
        r->digest = NULL;
    return r->digest;
}

// The helper makes Arrow of the binary formats.
static Reading convert(FileReader *r, Compression compression) {
    Job *job = r->job;
    const char *action = r->format->type == FILE_PARQUET ? "parquet" : r->format->type == FILE_ORC ? "orc" : "avro";
    SCOPED_FILE(plain,
                compression == COMPRESSION_NONE ? -1 : scratch_open(store_scratch(job->firn->store), job->error));
    if (compression != COMPRESSION_NONE &&
        (plain < 0 || !codec_copy(r->descriptor, compression, plain, COMPRESSION_NONE, job->waiter, job->error)))
        return plain < 0 ? READ_FAILED : READ_BROKEN;
    bool vectorized = option_on(r->format->options, "USE_VECTORIZED_SCANNER", false);
    bool logical = vectorized || option_on(r->format->options, "USE_LOGICAL_TYPE", true);
    r->batches.descriptor = arrow_read(
        job, arena_printf(&r->arena,
                          "\"do\":\"read_%s\",\"file\":\"%s\",\"vectorized\":%d,\"logical_types\":%d,\"only_types\":%d",
                          action, arrow_path(&r->arena, plain < 0 ? r->descriptor : plain), vectorized, logical,
                          r->only_types));
    if (r->batches.descriptor < 0) return job->error->code == EINVAL ? READ_BROKEN : READ_FAILED;
    return READ_RECORD;
}

static Reading start(FileReader *r) {
    Compression compression = r->format->type == FILE_PARQUET ? COMPRESSION_NONE : r->format->compression;
    if (compression == COMPRESSION_AUTO && !compression_detect(r->descriptor, &compression, r->job->error))
        return READ_BROKEN;
    if (file_format_is_typed(r->format)) return convert(r, compression);
    r->codec = codec_reading(r->descriptor, compression);
    return READ_RECORD;
}

// Expat decodes XML itself, by its byte-order mark or its declaration. Only UTF-8 can be mended before that.
static bool is_utf8_xml(Text start) {
    const char *end = memmem(start.data, start.size, "?>", 2);
    const char *named = end ? memmem(start.data, (size_t)(end - start.data), "encoding", 8) : NULL;
    if (memchr(start.data, 0, MIN(start.size, 4))) return false;
    if (!named) return true;
    Text name = {named + 8, (size_t)(end - named) - 8};
    while (name.size && !is_letter(name.data[0])) name = text_from(name, 1);
    return text_take(&name, "UTF-8");
}

static bool add_xml(FileReader *r, Buffer *out, Error *error) {
    Decoder *decoder = &r->scanner.decoder;
    bool last = r->scanner.ended;
    if (!decoder->started && !decoder->mends)
        decoder->mends = r->format->replaces_invalid && is_utf8_xml(text_in(&r->piece));
    decoder->started |= !decoder->mends;
    if (!decoder->mends) return xml_reader_add(r->xml, text_in(&r->piece), out, error);
    SCOPED_BUFFER(mended);
    TRY(decoder_add(decoder, text_in(&r->piece), last, &mended, error));
    return (!mended.size || xml_reader_add(r->xml, text_in(&mended), out, error)) &&
           (!last || xml_reader_add(r->xml, text_of(""), out, error));
}

// Reads as much again as is waiting, so that a long record is not scanned over and over.
static bool read_more(FileReader *r) {
    Scanner *scanner = &r->scanner;
    Error *error = r->job->error;
    Buffer *text = scanner_room(scanner);
    size_t wanted = MIN(text->size + MAX(text->size, 1), RECORD_LIMIT + 1);
    do {
        bool plain = !r->xml && decoder_is_plain(&scanner->decoder);
        Buffer *into = plain ? text : &r->piece;
        size_t before = into->size;
        TRY(codec_read(r->codec, PIECE, into, error));
        scanner->ended = into->size == before;
        TRY(r->xml ? add_xml(r, text, error) : scanner_add(scanner, text_in(&r->piece), scanner->ended, error));
        r->piece.size = 0;
    } while (!scanner->ended && text->size < wanted);
    return true;
}

static Reading next_record(FileReader *r) {
    Scanner *scanner = &r->scanner;
    Error *error = r->job->error;
    Scan scan;
    while ((scan = scanner_next(scanner, error)) == SCAN_NEEDS_MORE) {
        if (scanner->ended) return scanner_check_end(scanner, error) ? READ_END : READ_BROKEN;
        scanner->record.text.size = 0;
        if (!read_more(r)) return READ_BROKEN;
    }
    if (scan == SCAN_FAILED) return scanner->broken ? READ_BROKEN : READ_BAD;
    if (r->format->type != FILE_JSON || scanner->record.is_object) return READ_RECORD;
    Text *json = &scanner->record.cells.items[0].text;
    Text onward = {scanner->record.text.data, scanner->record.size + scanner_rest(scanner).size};
    if (text_take(&onward, JSON_SQL_NULL)) *json = text_of("undefined");
    if (r->format->strip_nulls) *json = document_without_nulls(&scanner->record.arena, *json);
    return READ_RECORD;
}

static bool make_variant(FileReader *r, Error *error) {
    Record *record = &r->scanner.record;
    Conversion with = {&record->arena, r->job->zone, error};
    TRY(typed_json(r->format, &with, &r->batches.records, r->batches.row, &record->text));
    PUSH(&record->list_arena, record->cells, (Cell){.text = record->text, .quoted = true});
    return true;
}

static Reading next_typed_record(FileReader *r) {
    Record *record = &r->scanner.record;
    bool ended;
    if (!arrow_reader_next(&r->batches, &ended, r->job->error)) return READ_FAILED;
    if (ended) return READ_END;
    if (record->arena.used) arena_reset(&record->arena);
    record->cells.count = 0;
    record->text = text_of("");
    r->scanner.line++;
    return r->format->dialect.splits_objects || make_variant(r, r->job->error) ? READ_RECORD : READ_BAD;
}

Text reader_record_text(FileReader *r) {
    if (r->batches.records.length && !r->scanner.record.cells.count) make_variant(r, &(Error){0});
    Text text = r->scanner.record.text;
    return (Text){text.data, utf8_valid_prefix(text)};
}

static Reading read_header(FileReader *r) {
    Reading reading = next_record(r);
    if (reading != READ_RECORD) return reading == READ_BAD ? READ_BROKEN : reading;
    FOR_EACH (cell, r->scanner.record.cells) PUSH(&r->arena, r->header, text_copy(&r->arena, cell->text).data);
    return READ_RECORD;
}

Reading reader_next(FileReader *r) {
    if (r->trouble) return r->trouble;
    Reading reading = r->codec || r->batches.descriptor >= 0 ? READ_RECORD : start(r);
    if (reading == READ_RECORD && r->format->parse_header && !r->header.count) reading = read_header(r);
    if (reading == READ_RECORD) reading = file_format_is_typed(r->format) ? next_typed_record(r) : next_record(r);
    r->number += reading != READ_END;
    return r->number % 4096 || job_check(r->job) ? reading : READ_FAILED;
}

bool reader_fail(const FileReader *r, const char *label) {
    Error *error = r->job->error;
    error->at = NOWHERE;
    if (r->scanner.line)
        error_prefix(error, "file '%s%s', line %" PRId64 ": ", label, r->file.path, r->scanner.line);
    else
        error_prefix(error, "file '%s%s': ", label, r->file.path);
    return false;
}

Fields record_fields(Arena *arena, const FileFormat *format, int positions) {
    Fields fields = fields_parse(arena, "METADATA$FILENAME METADATA$FILE_ROW_NUMBER:i METADATA$FILE_CONTENT_KEY "
                                        "METADATA$FILE_LAST_MODIFIED:t METADATA$START_SCAN_TIME:t");
    fields.items[3].type = type_of(TYPE_TIMESTAMP_NTZ);
    for (int i = 1; i <= (format->type == FILE_CSV ? MIN(positions, COLUMN_LIMIT - METADATA_COLUMNS) : 1); i++)
        PUSH(arena, fields,
             (Field){arena_printf(arena, "$%d", i), type_of(format->type == FILE_CSV ? TYPE_VARCHAR : TYPE_VARIANT)});
    return fields;
}

Value record_field(const FileReader *r, int index) {
    if (index >= r->scanner.record.cells.count) return NULL_VALUE;
    const Cell *cell = &r->scanner.record.cells.items[index];
    bool null =
        r->format->type == FILE_CSV ? file_format_means_null(r->format, cell) : json_kind(cell->text) == JSON_UNDEFINED;
    return (Value){.text = cell->text, .null = null};
}

void record_values(FileReader *r, const bool *wanted, int count, Value *out) {
    out[0] = value_string(r->name);
    out[1] = value_int(r->number);
    out[2] = value_string(wanted[2] ? reader_digest(r) : NULL);
    out[3] = value_int(r->file.modified);
    out[4] = value_int(r->job->now);
    for (int i = METADATA_COLUMNS; i < count; i++) out[i] = record_field(r, i - METADATA_COLUMNS);
}
