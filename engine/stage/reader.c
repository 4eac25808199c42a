// Reads the records of a staged file, whatever its format and compression.
#include "stage/reader.h"

#include "stage/arrow.h"
#include "value/json.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { PIECE = 1 << 18 };

void reader_open(FileReader *r, Job *job, const FileFormat *format, const Place *place, const StagedFile *file) {
    *r = (FileReader){.job = job, .format = format, .file = *file, .converted = -1, .next_line = 1};
    r->name = arena_printf(&r->arena, "%s%s", place->within, file->path);
    r->descriptor = folder_open(job->firn, place->root, file->path, O_RDONLY, job->error);
    r->decoder.encoding = option_text(format->options, "ENCODING");
    r->json.strip = option_on(format->options, "STRIP_OUTER_ARRAY", false);
    r->json.allows_duplicates = option_on(format->options, "ALLOW_DUPLICATE", false);
    if (format->type == FILE_XML)
        r->xml = xml_reader_new((XmlOptions){option_on(format->options, "DISABLE_AUTO_CONVERT", false),
                                             option_on(format->options, "PRESERVE_SPACE", false),
                                             option_on(format->options, "STRIP_OUTER_ELEMENT", false)});
    if (r->descriptor < 0) r->trouble = READ_BROKEN;
}

void reader_open_json(FileReader *r, Job *job, int descriptor) {
    static const FileFormat lines = {.type = FILE_JSON, .binary_format = "HEX"};
    *r = (FileReader){
        .job = job, .format = &lines, .name = "", .descriptor = descriptor, .converted = -1, .next_line = 1};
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
    r->converted =
        arrow_read(job, arena_printf(&r->arena, "\"do\":\"read_%s\",\"file\":\"%s\",\"binary_as_text\":%s", action,
                                     arrow_path(&r->arena, plain < 0 ? r->descriptor : plain),
                                     option_on(r->format->options, "BINARY_AS_TEXT", false) ? "true" : "false"));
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
    return ONE_OF(r->format->type, FILE_PARQUET, FILE_AVRO, FILE_ORC) ? convert(r, compression) : READ_RECORD;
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
        bool plain = r->decoder.started && !r->decoder.converting;
        Buffer *into = plain ? &r->text : &r->piece;
        size_t before = into->size;
        TRY(codec_read(r->codec, PIECE, into, error));
        r->ended = into->size == before;
        TRY(r->xml ? xml_reader_add(r->xml, text_in(&r->piece), &r->text, error)
                   : plain || decoder_add(&r->decoder, text_in(&r->piece), r->ended, &r->text, error));
        r->piece.size = 0;
    }
    r->valid += utf8_valid_prefix(text_from(text_in(&r->text), r->valid));
    return true;
}

// Puts U+FFFD for each bad byte of the record, which is then scanned again.
static void mend(FileReader *r) {
    Buffer mended = {0};
    for (Text rest = r->raw; rest.size;) {
        size_t good = utf8_valid_prefix(rest);
        buffer_add(&mended, rest.data, good);
        if (good < rest.size) buffer_text(&mended, "\xef\xbf\xbd");
        rest = text_from(rest, MIN(good + 1, rest.size));
    }
    r->valid = mended.size;
    buffer_add(&mended, r->raw.data + r->raw.size, r->text.size - r->used - r->raw.size);
    buffer_free(&r->text);
    r->text = mended;
    r->used = 0;
}

static Scan scan(FileReader *r, Text text) {
    Record *record = &r->record;
    if (r->format->type != FILE_CSV) return document_scan(record, &r->json, text, r->ended, r->job->error);
    if (r->next_line > r->format->skip_header)
        return delimited_scan(record, &r->format->delimiting, text, r->ended, r->job->error);
    const char *end = memchr(text.data, '\n', text.size);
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
        size_t good = r->used + r->raw.size > r->valid ? utf8_valid_prefix(r->raw) : r->raw.size;
        bool invalid = good < r->raw.size && r->next_line > r->format->skip_header;
        if (invalid && r->format->replace_invalid) {
            mend(r);
            continue;
        }
        if (invalid)
            error_set(error, EINVAL, NOWHERE,
                      "the text is not UTF-8 (byte 0x%02x); set ENCODING or REPLACE_INVALID_CHARACTERS",
                      (unsigned char)text.data[good]);
        r->used += r->raw.size;
        r->valid = MAX(r->valid, r->used);
        r->next_line += r->record.lines;
        r->next_offset += (int64_t)r->raw.size;
        return found == SCAN_RECORD && !invalid ? READ_RECORD : READ_BAD;
    }
}

static void add_without_nulls(Buffer *out, Text json) {
    JsonKind kind = json_kind(json);
    if (kind != JSON_OBJECT && kind != JSON_ARRAY) {
        buffer_add(out, json.data, json.size);
        return;
    }
    size_t start = out->size;
    buffer_char(out, json.data[0]);
    for (JsonCursor at = json_open(json); json_next(&at);) {
        bool null = json_kind(at.value) == JSON_NULL;
        if (null && at.object) continue;
        if (out->size > start + 1) buffer_char(out, ',');
        if (at.object) buffer_add(out, at.key.data, at.key.size), buffer_char(out, ':');
        add_without_nulls(out, null ? text_of("undefined") : at.value);
    }
    buffer_char(out, json.data[json.size - 1]);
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
    if (reading == READ_RECORD && format->strip_nulls) {
        SCOPED_BUFFER(stripped);
        add_without_nulls(&stripped, record->cells.items[0].text);
        record->cells.items[0].text = text_copy(&r->record.arena, text_in(&stripped));
    }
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
    bool null = !cell->text.size && !cell->quoted && r->format->empty_is_null;
    if (r->format->type == FILE_CSV && !cell->escaped)
        FOR_EACH (word, r->format->null_if) null |= word->size == cell->text.size && text_equal(*word, cell->text);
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
