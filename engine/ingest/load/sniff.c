// The header is the first record, unless something shows that record to be a title. Where a file can be read both ways,
// it is refused: no record is dropped on a guess.
#include "ingest/load/sniff.h"

#include "ingest/load/inference.h"

#include <inttypes.h>

enum { SAMPLE_RECORDS = 100, SAMPLE_BYTES = 1 << 17 };

// What matters of one record that is not blank.
typedef struct {
    size_t start;
    int64_t line;
    int fields, filled, width; // `width` leaves out the empty fields at the end
    uint64_t values, words;    // a bit for each of the first fields that is a number or the like, or is other text
    bool after_blank, prose;   // a blank line comes before it; its first field has several words
} Outline;

// The start of the file under one delimiter.
typedef struct {
    Dialect dialect;
    Outline records[SAMPLE_RECORDS];
    int count, header;
    bool broken; // a record could not be read
} Sample;

static Outline outline_of(const Record *record) {
    Text first = text_trim(record->cells.items[0].text);
    Outline outline = {.fields = record->cells.count, .prose = memchr(first.data, ' ', first.size)};
    for (int i = 0; i < record->cells.count; i++) {
        Text text = text_trim(record->cells.items[i].text);
        if (!text.size) continue;
        outline.filled++;
        outline.width = i + 1;
        *(type_of_text(text).kind == TYPE_VARCHAR ? &outline.words : &outline.values) |= UINT64_C(1) << MIN(i, 63);
    }
    return outline;
}

static void take_sample(Sample *sample, Text text, bool last, Record *record) {
    bool blank = false;
    int64_t line = 1;
    for (size_t at = 0; at < text.size && sample->count < SAMPLE_RECORDS; at += record->size, line += record->lines) {
        Scan scan = record_scan(record, &sample->dialect, text_from(text, at), last, &(Error){0});
        sample->broken = scan == SCAN_FAILED;
        if (scan != SCAN_RECORD) return;
        if (!record_is_blank(record)) {
            Outline *outline = &sample->records[sample->count++];
            *outline = outline_of(record);
            outline->start = at;
            outline->line = line;
            outline->after_blank = blank;
            sample->dialect.columns = record->cells.count;
        }
        blank = record_is_blank(record);
    }
}

// How many of the records after one have the fields that it has.
static int agreeing(const Sample *sample, int header) {
    const Outline *names = &sample->records[header];
    int count = 0;
    for (const Outline *row = names + 1; row < sample->records + sample->count; row++)
        count += row->fields >= names->width && row->fields <= names->fields;
    return count;
}

static bool is_regular(const Sample *sample, int header) {
    return !sample->broken && agreeing(sample, header) == sample->count - header - 1;
}

// Whether the records before this one are a title. They must be narrower or set apart, and this one must be seen to
// hold names.
static bool follows_title(const Sample *sample, int header) {
    const Outline *names = &sample->records[header], *end = sample->records + sample->count;
    if (names->values || names + 1 >= end || 2 * agreeing(sample, header) < end - names - 1) return false;
    bool narrower = true, padded = true, apart = names->after_blank && !names[1].after_blank;
    for (const Outline *title = sample->records; title < names; title++) {
        narrower &= title->filled < names->filled && (title->filled == 1 || title->fields < names->width || apart);
        padded &= title->prose && title->filled == 1 && title->fields >= names->width;
    }
    uint64_t values = 0, words = 0;
    for (const Outline *row = names + 1; row < end; row++) {
        values |= row->values;
        words |= row->words;
    }
    bool heads_values = values & ~words & names->words;
    return narrower ? apart || padded || heads_values : apart && heads_values && header == 1 && sample->records->prose;
}

// Higher is likelier: several fields, then rows that agree, and then more fields.
static int64_t score_of(const Sample *sample) {
    if (!sample->count) return -1;
    int width = sample->records[sample->header].width;
    return (int64_t)(width > 1) << 40 | (int64_t)is_regular(sample, sample->header) << 39 |
           (int64_t)(sample->header > 0) << 38 | width;
}

// The first record that is wider than the header, if those from there on agree with it.
static const Outline *find_rival(const Sample *sample) {
    for (int i = 1; i < MIN(sample->count - 1, TITLE_RECORDS); i++)
        if (sample->records[i].width > sample->records[0].fields && is_regular(sample, i)) return &sample->records[i];
    return NULL;
}

static Scan refuse_rival(const Outline *header, const Outline *rival, char delimiter, Error *error) {
    return FAIL_AT(error, EINVAL, ((Position){header->line, 0}),
                   "the file is ambiguous: this line has %d field(s), and those from line %" PRId64
                   " on have %d, split at '%c'. If it is a "
                   "title, remove it or put a blank line after it; if it is the header, give it a name for each field, "
                   "or quote the values",
                   header->fields, rival->line, rival->fields, delimiter);
}

Scan sniff_layout(Arena *arena, FileFormat *format, Text text, bool last, Record *record, Layout *out, Error *error) {
    if (!last && text.size < SAMPLE_BYTES) return SCAN_NEEDS_MORE;
    Dialect *dialect = &format->dialect;
    Texts choices = header_delimiters(arena, format);
    Sample best = {0};
    Outline rival = {0};
    char rival_delimiter = 0;
    FOR_EACH (delimiter, choices) {
        Sample sample = {.dialect = *dialect};
        sample.dialect.field = *delimiter;
        if (text.data[0] == '"') sample.dialect.quote = '"'; // a header in quotes shows that a TSV file has them
        take_sample(&sample, text, last, record);
        for (int i = 1; i < MIN(sample.count, TITLE_RECORDS) && !sample.header; i++)
            if (follows_title(&sample, i)) sample.header = i;
        const Outline *wider = find_rival(&sample);
        if (wider && !rival_delimiter) {
            rival = *wider;
            rival_delimiter = delimiter->data[0];
        }
        // The extension's own delimiter is not given up for one that merely makes more fields.
        int ignored_bits = text_equal(best.dialect.field, dialect->field) ? 38 : 0;
        if (score_of(&sample) >> ignored_bits > score_of(&best) >> ignored_bits) best = sample;
    }
    if (!best.count)
        return record_scan(record, dialect, text, last, error) == SCAN_RECORD && last
                   ? FAIL(error, EINVAL, "the file has no columns")
               : last ? SCAN_FAILED
                      : SCAN_NEEDS_MORE;
    const Outline *header = &best.records[best.header];
    bool doubtful =
        rival_delimiter && !best.header && (header->width == 1 || rival_delimiter == best.dialect.field.data[0]);
    if (doubtful) return refuse_rival(header, &rival, rival_delimiter, error);

    *dialect = best.dialect;
    dialect->columns = header->fields;
    TRY(record_scan(record, dialect, text_from(text, header->start), true, error));
    *out = (Layout){.skip = header->start + record->size, .lines = header->line - 1 + record->lines};
    return SCAN_RECORD;
}
