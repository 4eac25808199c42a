// Prints rows as CSV, TSV or JSON Lines.
#include "base/format/writer.h"

#include "base/format/decoder.h"
#include "base/format/tsv.h"
#include "base/value/json.h"
#include "base/value/moment.h"

#include <math.h>

static void add_csv(Buffer *out, Text text) {
    static const bool special[256] = {[','] = true, ['"'] = true, ['\n'] = true, ['\r'] = true};
    bool quote = !text.size || (text.data[0] == '\\' ? text_equal(text, text_of("\\N"))
                                                     : (signed char)text.data[0] <= ' ' && !text_trim(text).size);
    for (size_t i = 0; i < text.size; i++) quote |= special[(unsigned char)text.data[i]];
    if (quote)
        text_print_quoted(out, text, '"');
    else
        buffer_add(out, text.data, text.size);
}

static void add_tsv(Buffer *out, Text text) {
    tsv_print(out, text, false);
}

static bool is_formula(Text text) {
    Text rest = text_trim(text);
    return text.size &&
           (text.data[0] == '\t' || text.data[0] == '\r' ||
            (rest.size && rest.data[0] && strchr("=+-@", rest.data[0]))) &&
           !(rest.size && is_digit(rest.data[rest.size - 1]) && double_parse(text, &(double){0}) &&
             rest.size == text.size);
}

static void add_field(Buffer *out, Format format, Text text, bool safe) {
    void (*add)(Buffer *, Text) = format == FORMAT_CSV ? add_csv : add_tsv;
    if (!safe || !is_formula(text)) {
        add(out, text);
        return;
    }
    SCOPED_BUFFER(guarded);
    buffer_char(&guarded, '\'');
    buffer_add(&guarded, text.data, text.size);
    add(out, text_in(&guarded));
}

bool header_name_needs_quotes(Text name) {
    for (size_t i = 0; i < name.size; i++)
        if (strchr(",\"\\\t\r\n", name.data[i])) return true;
    return !text_trim(name).size;
}

bool signature_needs_mark(int names, Text last) {
    return names == 1 || header_name_needs_quotes(last);
}

void format_header(Buffer *out, RowStyle style, Fields fields) {
    if (style.format == FORMAT_JSONL || !fields.count) return;
    Text last = text_of(fields.items[fields.count - 1].name);
    if (style.signs && signature_needs_mark(fields.count, last)) buffer_text(out, BYTE_ORDER_MARK);
    // A TSV file that starts with a quote would be taken to quote all its text.
    bool quotes_last = style.signs && (fields.count > 1 || style.format == FORMAT_CSV);
    for (int i = 0; i < fields.count; i++) {
        Text name = text_of(fields.items[i].name);
        if (i) buffer_char(out, style.format == FORMAT_CSV ? ',' : '\t');
        if (quotes_last && i == fields.count - 1 && !(style.safe && is_formula(name)))
            text_print_quoted(out, name, '"');
        else
            add_field(out, style.format, name, style.safe);
    }
    buffer_char(out, '\n');
}

static void add_json_value(Buffer *out, Type type, const Value *value, const Zone *zone) {
    bool quoted = type.kind == TYPE_BINARY || type.kind == TYPE_DECFLOAT || type_is_temporal(type) ||
                  (type.kind == TYPE_FLOAT && !isfinite(value->real));
    if (value->null) {
        buffer_text(out, "null");
    } else if (type.kind == TYPE_VARCHAR) {
        json_print_string(out, value->text);
    } else {
        if (quoted) buffer_char(out, '"');
        value_print(out, type, value, zone);
        if (quoted) buffer_char(out, '"');
    }
}

// In a VARIANT column, null is JSON's null, so a SQL NULL is left out.
static bool is_left_out(const Field *field, const Value *value) {
    return value->null && field->type.kind == TYPE_VARIANT;
}

static void add_json_row(Buffer *out, RowStyle style, Fields fields, const Value *row, const Zone *zone) {
    size_t left_out = 0;
    for (int i = 0; (style.signs || style.signs_nulls) && i < fields.count; i++)
        left_out += is_left_out(&fields.items[i], &row[i]);
    buffer_char(out, '{');
    if (style.signs || left_out) buffer_repeat(out, '\t', 1 + left_out);
    for (int i = 0, written = 0; i < fields.count; i++) {
        if (is_left_out(&fields.items[i], &row[i])) continue;
        if (written++) buffer_char(out, ',');
        json_print_string(out, text_of(fields.items[i].name));
        buffer_char(out, ':');
        add_json_value(out, fields.items[i].type, &row[i], zone);
    }
    buffer_text(out, "}\n");
}

// A row that would look blank starts with \N in CSV, and in TSV with \e, which stands for nothing.
static void mark_if_blank(Buffer *out, size_t start, Format format) {
    size_t end = start;
    while (end < out->size && (format == FORMAT_CSV ? out->data[end] == ',' : is_space(out->data[end]))) end++;
    if (end < out->size) return;
    buffer_reserve(out, 2);
    memmove(out->data + start + 2, out->data + start, out->size - start);
    out->data[start] = '\\';
    out->data[start + 1] = format == FORMAT_CSV ? 'N' : 'e';
    out->size += 2;
}

void format_row(Buffer *out, RowStyle style, Fields fields, const Value *row, const Zone *zone) {
    Format format = style.format;
    if (format == FORMAT_JSONL) {
        add_json_row(out, style, fields, row, zone);
        return;
    }
    size_t start = out->size;
    for (int i = 0; i < fields.count; i++) {
        Type type = fields.items[i].type;
        if (i) buffer_char(out, format == FORMAT_CSV ? ',' : '\t');
        if (row[i].null) {
            if (format == FORMAT_TSV) buffer_text(out, "\\N");
        } else if (type.kind == TYPE_VARCHAR || (type.kind == TYPE_BINARY && !row[i].text.size)) {
            add_field(out, format, row[i].text, style.safe);
        } else if (type_is_json(type)) {
            SCOPED_BUFFER(json);
            value_print(&json, type, &row[i], zone);
            if (format == FORMAT_TSV && json.data[0] == '"')
                tsv_print(out, text_in(&json), true);
            else
                add_field(out, format, text_in(&json), style.safe);
        } else {
            value_print(out, type, &row[i], zone);
        }
    }
    mark_if_blank(out, start, format);
    buffer_char(out, '\n');
}

static Type shown_type(const Rows *rows, int index) {
    return rows->models && rows->models[index] ? type_of(TYPE_VARCHAR) : rows->fields.items[index].type;
}

static void apply_models(Arena *arena, const Rows *rows, Value *row) {
    for (int i = 0; rows->models && i < rows->fields.count; i++) {
        SCOPED_BUFFER(text);
        if (!rows->models[i] || row[i].null) continue;
        value_format(&text, rows->models[i], rows->fields.items[i].type, &row[i], rows->zone);
        row[i] = value_text(text_copy(arena, text_in(&text)));
    }
}

static Text cell_text(Arena *arena, const Rows *rows, const Value *row, int index) {
    if (row && row[index].null) return text_of("NULL");
    SCOPED_BUFFER(line);
    text_print_line(&line, row ? value_to_text(arena, shown_type(rows, index), &row[index], rows->zone)
                               : text_of(rows->fields.items[index].name));
    return text_copy(arena, text_in(&line));
}

// Widens `widths` to fit the row, or the header if it is NULL, and writes it if there is an `out`.
static void add_aligned(Buffer *out, const Rows *rows, const Value *row, size_t *widths) {
    SCOPED_ARENA(arena);
    for (int i = 0; i < rows->fields.count; i++) {
        Text text = cell_text(&arena, rows, row, i);
        widths[i] = MAX(widths[i], utf8_width(text));
        if (!out) continue;
        size_t spare = widths[i] - utf8_width(text), before = type_is_numeric(rows->fields.items[i].type) ? spare : 0;
        buffer_char(out, '|');
        buffer_repeat(out, ' ', before + 1);
        buffer_add(out, text.data, text.size);
        buffer_repeat(out, ' ', spare - before + 1);
    }
    if (out) buffer_text(out, "|\n");
}

static void add_rule(Buffer *out, const size_t *widths, int count) {
    for (int i = 0; i < count; i++) {
        buffer_char(out, '+');
        buffer_repeat(out, '-', widths[i] + 2);
    }
    buffer_text(out, "+\n");
}

static bool each_row(Spool *out, Format format, const Rows *rows, size_t *widths, bool safe, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(&arena, Value, rows->fields.count);
    Fields shown = fields_copy(&arena, rows->fields);
    for (int i = 0; i < shown.count; i++) shown.items[i].type = shown_type(rows, i);
    Step step;
    while ((step = row_cursor_next(&cursor, row, error)) == STEP_ROW) {
        SCOPED_ARENA(texts);
        apply_models(&texts, rows, row);
        if (format == FORMAT_TABLE)
            add_aligned(out ? &out->tail : NULL, rows, row, widths);
        else if (out)
            format_row(&out->tail, (RowStyle){format, safe}, shown, row, rows->zone);
        if (out) TRY(spool_settle(out, error));
    }
    return step == STEP_END;
}

bool format_rows(Spool *out, Format format, const Rows *rows, bool safe, Error *error) {
    SCOPED_ARENA(arena);
    int count = rows->fields.count;
    size_t *widths = NEW_ARRAY(&arena, size_t, count);
    if (format != FORMAT_TABLE) {
        format_header(&out->tail, (RowStyle){format, safe}, rows->fields);
        return each_row(out, format, rows, widths, safe, error);
    }
    add_aligned(NULL, rows, NULL, widths);
    TRY(each_row(NULL, format, rows, widths, safe, error));
    add_rule(&out->tail, widths, count);
    add_aligned(&out->tail, rows, NULL, widths);
    add_rule(&out->tail, widths, count);
    TRY(each_row(out, format, rows, widths, safe, error));
    if (rows->count) add_rule(&out->tail, widths, count);
    return true;
}
