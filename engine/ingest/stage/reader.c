// Reads the records of a staged file, whatever its format and compression.
#include "ingest/stage/reader.h"

#include "base/value/json.h"
#include "ingest/stage/arrow.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { PIECE = 1 << 18 };

void reader_open(FileReader *r, Job *job, const FileFormat *format, const Place *place, const StagedFile *file) {
    *r = (FileReader){.job = job, .format = format, .file = *file, .converted = -1, .next_line = 1};
    r->name = arena_printf(&r->arena, "%s%s", place->within, file->path);
    r->descriptor = folder_open(job->firn, place->root, file->path, O_RDONLY, job->error);
    r->decoder.encoding = option_text(format->options, "ENCODING");
    r->decoder.mends = format->replace_invalid;
    r->json.strip = option_on(format->options, "STRIP_OUTER_ARRAY", false);
    r->json.allows_duplicates = option_on(format->options, "ALLOW_DUPLICATE", false);
    if (format->type == FILE_XML)
        r->xml = xml_reader_new((XmlOptions){option_on(format->options, "DISABLE_AUTO_CONVERT", false),
                                             option_on(format->options, "PRESERVE_SPACE", false),
                                             option_on(format->options, "STRIP_OUTER_ELEMENT", false)});
    if (r->descriptor < 0) r->trouble = READ_BROKEN;
}

void reader_open_json(FileReader *r, Job *job, int descriptor) {
    static const FileFormat lines = {.type = FILE_PARQUET, .binary_format = "HEX"};
    *r = (FileReader){
        .job = job, .format = &lines, .name = "", .descriptor = descriptor, .converted = -1, .next_line = 1};
    r->codec = codec_reading(descriptor, COMPRESSION_NONE);
}

void reader_close(FileReader *r) {
    codec_free(r->codec);
    close_at(&r->descriptor);
    close_at(&r->converted);
    decoder_free(&r->decoder);
    xml_reader_free(r->xml);
    buffer_free(&r->piece);
    buffer_free(&r->text);
    record_free(&r->record);
    arena_free(&r->arena);
}

const char *reader_digest(FileReader *r) {
    if (!r->digest && (r->descriptor < 0 || !file_digest(&r->arena, r->descriptor, false, &r->digest, r->job->error)))
        r->digest = NULL;
    return r->digest;
}

static bool decompress(FileReader *r, int into) {
    do {
        r->piece.size = 0;
        TRY(job_check(r->job) && codec_read(r->codec, PIECE, &r->piece, r->job->error));
        if (!write_all(into, r->piece.data, r->piece.size)) return FAIL_ERRNO(r->job->error, "write a scratch file");
    } while (r->piece.size);
    return true;
}

// The helper makes JSON Lines of the binary formats.
static Reading convert(FileReader *r, Compression compression) {
    Job *job = r->job;
    const char *action = r->format->type == FILE_PARQUET ? "parquet" : r->format->type == FILE_ORC ? "orc" : "avro";
    SCOPED_FILE(plain,
                compression == COMPRESSION_NONE ? -1 : scratch_open(store_scratch(job->firn->store), job->error));
    if (compression != COMPRESSION_NONE && (plain < 0 || !decompress(r, plain)))
        return plain < 0 ? READ_FAILED : READ_BROKEN;
    r->converted = arrow_read(job, arena_printf(&r->arena, "\"do\":\"read_%s\",\"file\":\"%s\",%s", action,
                                                arrow_path(&r->arena, plain < 0 ? r->descriptor : plain),
                                                file_format_request(job, r->format)));
    if (r->converted < 0) return job->error->code == EINVAL ? READ_BROKEN : READ_FAILED;
    codec_free(r->codec);
    r->codec = codec_reading(r->converted, COMPRESSION_NONE);
    return READ_RECORD;
}

static Reading start(FileReader *r) {
    Compression compression = r->format->type == FILE_PARQUET ? COMPRESSION_NONE : r->format->compression;
    if (compression == COMPRESSION_AUTO && !compression_detect(r->descriptor, &compression, r->job->error))
        return READ_BROKEN;
    r->codec = codec_reading(r->descriptor, compression);
    return file_format_is_typed(r->format) ? convert(r, compression) : READ_RECORD;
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

static bool add_xml(FileReader *r, Error *error) {
    if (!r->decoder.started && !is_utf8_xml(text_in(&r->piece))) r->decoder.mends = false;
    if (!r->decoder.mends) return xml_reader_add(r->xml, text_in(&r->piece), &r->text, error);
    SCOPED_BUFFER(mended);
    TRY(decoder_add(&r->decoder, text_in(&r->piece), r->ended, &mended, error));
    return (!mended.size || xml_reader_add(r->xml, text_in(&mended), &r->text, error)) &&
           (!r->ended || xml_reader_add(r->xml, text_of(""), &r->text, error));
}

// Reads as much again as is waiting, so that a long record is not scanned over and over.
static bool read_more(FileReader *r) {
    Error *error = r->job->error;
    buffer_drop(&r->text, r->used);
    r->valid -= MIN(r->used, r->valid);
    r->used = 0;
    if (r->text.size > RECORD_LIMIT)
        return FAIL(error, EFBIG, "the record is longer than the limit of %d MiB; is a quote left open?",
                    RECORD_LIMIT >> 20);
    for (size_t wanted = r->text.size + MAX(r->text.size, 1);
         !r->ended && r->text.size < MIN(wanted, RECORD_LIMIT + 1);) {
        bool plain = decoder_is_plain(&r->decoder);
        Buffer *into = plain ? &r->text : &r->piece;
        size_t before = into->size;
        TRY(codec_read(r->codec, PIECE, into, error));
        r->ended = into->size == before;
        TRY(r->xml ? add_xml(r, error)
                   : plain || decoder_add(&r->decoder, text_in(&r->piece), r->ended, &r->text, error));
        r->piece.size = 0;
    }
    r->valid += utf8_valid_prefix(text_from(text_in(&r->text), r->valid));
    return true;
}

static Scan scan(FileReader *r, Text text) {
    Record *record = &r->record;
    if (r->format->type != FILE_CSV) return document_scan(record, &r->json, text, r->ended, r->job->error);
    if (r->next_line > r->format->skip_header)
        return delimited_scan(record, &r->format->delimiting, text, r->ended, r->job->error);
    const char *end = memchr(text.data, text_is(r->format->delimiting.record, "\r") ? '\r' : '\n', text.size);
    record->cells.count = 0;
    record->lines = 1;
    record->size = end ? (size_t)(end - text.data) + 1 : text.size;
    return end || r->ended ? SCAN_RECORD : SCAN_NEEDS_MORE;
}

// Such a file would pass for one record, or for a header alone.
static bool ends_lines_with_return(const FileReader *r) {
    return r->line == 1 && r->format->type == FILE_CSV && text_equal(r->format->delimiting.record, text_of("\n")) &&
           r->raw.size && !memchr(r->raw.data, '\n', r->raw.size) && memchr(r->raw.data, '\r', r->raw.size - 1);
}

static bool skips_all_records(const FileReader *r) {
    const Delimiting *d = &r->format->delimiting;
    return r->line <= r->format->skip_header && d->record.size && !delimiting_is_by_lines(d) &&
           r->raw.data[r->raw.size - 1] != '\n' && memmem(r->raw.data, r->raw.size - 1, d->record.data, d->record.size);
}

// The record may have no cells: it is then a part of the file that holds no data.
static Reading next_part(FileReader *r) {
    Error *error = r->job->error;
    r->line = r->next_line;
    r->offset = r->next_offset;
    r->raw.size = 0;
    for (;;) {
        Text text = text_from(text_in(&r->text), r->used);
        if (!text.size && r->ended)
            return r->json.inside && !FAIL(error, EINVAL, "invalid JSON: the outer array never ends") ? READ_BROKEN
                                                                                                      : READ_END;
        Scan found = text.size ? scan(r, text) : SCAN_NEEDS_MORE;
        if (found == SCAN_NEEDS_MORE) {
            if (!read_more(r)) return READ_BROKEN;
            continue;
        }
        r->raw = (Text){text.data, r->record.size};
        if (ends_lines_with_return(r)) {
            error_set(error, EINVAL, NOWHERE,
                      "the lines end with a carriage return alone; set RECORD_DELIMITER = '\\r'");
            return READ_BROKEN;
        }
        if (skips_all_records(r)) {
            error_set(error, EINVAL, NOWHERE, "SKIP_HEADER counts lines, and no line feed ends the header");
            return READ_BROKEN;
        }
        if (r->format->type == FILE_JSON && r->format->delimiting.single_line && r->record.cells.count &&
            r->record.lines)
            found = FAIL(error, EINVAL, "the value spans lines, and MULTI_LINE is FALSE");
        size_t good = r->used + r->raw.size > r->valid ? utf8_valid_prefix(r->raw) : r->raw.size;
        bool invalid = good < r->raw.size && r->next_line > r->format->skip_header;
        if (invalid)
            error_set(error, EINVAL, NOWHERE,
                      "the text is not UTF-8 (byte 0x%02x); set ENCODING or REPLACE_INVALID_CHARACTERS",
                      (unsigned char)text.data[good]);
        if (r->format->type == FILE_JSON && r->record.cells.count && text_take(&text, JSON_SQL_NULL))
            r->record.cells.items[0].text = text_of("undefined");
        r->used += r->raw.size;
        r->valid = MAX(r->valid, r->used);
        r->next_line += r->record.lines;
        r->next_offset += (int64_t)r->raw.size;
        return found == SCAN_RECORD && !invalid ? READ_RECORD : READ_BAD;
    }
}

Reading reader_next(FileReader *r) {
    const FileFormat *format = r->format;
    const Record *record = &r->record;
    if (r->trouble) return r->trouble;
    Reading reading = r->codec ? READ_RECORD : start(r);
    while (reading == READ_RECORD && (reading = next_part(r)) == READ_RECORD) {
        Cell *first = record->cells.items;
        if (!record->cells.count ||
            (format->skip_blank_lines && record->cells.count == 1 && !first->quoted && !first->text.size))
            continue;
        if (!format->parse_header || r->header.count) break;
        FOR_EACH (cell, record->cells) PUSH(&r->arena, r->header, text_copy(&r->arena, cell->text).data);
    }
    if (reading == READ_RECORD && format->strip_nulls)
        record->cells.items[0].text = document_without_nulls(&r->record.arena, record->cells.items[0].text);
    if (reading == READ_BAD && format->parse_header && !r->header.count) reading = READ_BROKEN;
    r->number += reading != READ_END;
    return r->number % 4096 || job_check(r->job) ? reading : READ_FAILED;
}

bool reader_fail(const FileReader *r, const char *label) {
    Error *error = r->job->error;
    error->at = NOWHERE;
    if (r->line)
        error_prefix(error, "file '%s%s', line %" PRId64 ": ", label, r->file.path, r->line);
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
    if (index >= r->record.cells.count) return NULL_VALUE;
    const Cell *cell = &r->record.cells.items[index];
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
