// Decides which row files are signed, and recognises them.
#include "ingest/load/signature.h"

#include "base/format/decoder.h"
#include "ingest/load/row_format.h"

// A row of JSON leaves out a VARIANT that is NULL. From another program that would mean the column's default, or in a
// table of one VARIANT, the value {}.
RowStyle signature_style(Job *job, const Table *table, Format format) {
    RowStyle style = {format, job->firn->safe_csv, row_format_could_misread(job, table->object, format)};
    FOR_EACH (column, table->columns)
        style.signs_nulls |= column->type.kind == TYPE_VARIANT && (column->fallback || table->columns.count == 1);
    return style;
}

int signature_nulls(Text row) {
    if (row.size < 2 || row.data[0] != '{' || row.data[1] != '\t') return -1;
    size_t at = 2;
    while (at < row.size && row.data[at] == '\t') at++;
    return at < row.size && (row.data[at] == '"' || row.data[at] == '}') ? (int)at - 2 : -1;
}

static bool is_of_stream(Text line, Format format) {
    static const char *const endings[] = {
        [FORMAT_CSV] = ",METADATA$ACTION,METADATA$ISUPDATE,METADATA$ROW_ID\n",
        [FORMAT_TSV] = "\tMETADATA$ACTION\tMETADATA$ISUPDATE\tMETADATA$ROW_ID\n",
        [FORMAT_JSONL] = ",\"METADATA$ROW_ID\":\"",
    };
    return memmem(line.data, line.size, endings[format], strlen(endings[format]));
}

static bool names_column(Columns columns, Text name) {
    FOR_EACH (column, columns)
        if (text_equal(name, text_of(column->name))) return true;
    return false;
}

Author signature_read(Text start, Format format, Columns columns, bool evolves) {
    const char *end = memchr(start.data, '\n', start.size);
    Text line = {start.data, end ? (size_t)(end - start.data) + 1 : start.size};
    if (is_of_stream(line, format)) return AUTHOR_FIRNFS;
    if (format == FORMAT_JSONL) return signature_nulls(line) >= 0 ? AUTHOR_FIRNFS : AUTHOR_OTHER;

    bool marked = text_take(&start, BYTE_ORDER_MARK);
    Dialect dialect = row_format_default(format).dialect;
    dialect.quote = '"';
    SCOPED_RECORD(header);
    if (record_scan(&header, &dialect, start, false, &(Error){0}) != SCAN_RECORD) return AUTHOR_OTHER;
    if (!text_take_end(&header.text, "\n") || text_take_end(&header.text, "\r")) return AUTHOR_OTHER;
    const Cell *last = &header.cells.items[header.cells.count - 1];
    int known = 0;
    FOR_EACH (cell, header.cells) {
        if (cell != last && cell->quoted && !header_name_needs_quotes(cell->text)) return AUTHOR_OTHER;
        known += names_column(columns, cell->text);
    }
    if (known < (evolves ? 1 : header.cells.count)) return AUTHOR_OTHER;
    bool is_signed = last->quoted || (header.cells.count == 1 && format == FORMAT_TSV);
    if (signature_needs_mark(header.cells.count, last->text)) is_signed &= marked;
    return is_signed ? AUTHOR_FIRNFS : AUTHOR_ALIKE;
}
