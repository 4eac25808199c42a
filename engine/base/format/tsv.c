// Escapes, unescapes and unquotes the fields of TSV.
#include "base/format/tsv.h"

static bool is_quoted(Text field) {
    if (field.size < 2 || field.data[0] != '"') return false;
    size_t at = 1;
    for (; at + 1 < field.size; at++)
        if (field.data[at] == '"' && field.data[++at] != '"') return false;
    return at + 1 == field.size && field.data[at] == '"';
}

// C:\temp or \\server\temp. The \t in these is no tab.
static bool is_windows_path(Text field) {
    size_t at = 2;
    if (field.size <= 3) return false;
    if (field.data[0] == '\\' && field.data[1] == '\\')
        while (at < field.size && (is_letter(field.data[at]) || is_digit(field.data[at]) || field.data[at] == '-' ||
                                   field.data[at] == '.'))
            at++;
    bool root = at > 2 || (is_letter(field.data[0]) && field.data[1] == ':');
    return root && at + 1 < field.size && field.data[at] == '\\' && field.data[at + 1] != '\\';
}

static void add_escaped(Buffer *out, Text text) {
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        const char *escape = c == '\t' ? "\\t" : c == '\n' ? "\\n" : c == '\r' ? "\\r" : c == '\\' ? "\\\\" : NULL;
        if (escape)
            buffer_add(out, escape, 2);
        else
            buffer_char(out, c);
    }
}

void tsv_print(Buffer *out, Text text, bool json) {
    if (!json && is_quoted(text)) buffer_char(out, '\\');
    size_t start = out->size;
    add_escaped(out, text);
    if (out->size - start == text.size || !is_windows_path((Text){out->data + start, out->size - start})) return;
    out->size = start;
    buffer_text(out, "\\e");
    add_escaped(out, text);
}

// \e stands for nothing. It starts a field that would otherwise look blank, or like a path.
static void unescape(Arena *arena, Cell *cell) {
    static const char letters[] = "tnr\\\"", meanings[] = "\t\n\r\\\"";
    Text text = cell->text = cell->raw, rest = text;
    if (!memchr(text.data, '\\', text.size)) return;
    if ((cell->literal = is_windows_path(text))) return;
    if (text.size > 1 && !memcmp(text.data, "\\e", 2)) rest = text_from(text, 2);
    if (rest.size < text.size && (!text_trim(rest).size || is_windows_path(rest))) {
        text = rest;
        cell->quoted = true;
    }
    char *out = arena_alloc(arena, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '\\') {
            out[size++] = text.data[i];
            continue;
        }
        const char *known = ++i < text.size && text.data[i] ? strchr(letters, text.data[i]) : NULL;
        if ((cell->literal = !known)) return;
        out[size++] = meanings[known - letters];
    }
    cell->text = (Text){out, size};
    cell->escaped = true;
}

void tsv_read(Arena *arena, Cell *cell, bool keeps_quotes) {
    cell->null = text_equal(cell->text, text_of("\\N"));
    if (cell->null) return;
    cell->raw = cell->text;
    cell->quoted = !keeps_quotes && is_quoted(cell->raw);
    if (cell->quoted)
        cell->text = text_undouble(arena, (Text){cell->raw.data + 1, cell->raw.size - 2}, '"');
    else
        unescape(arena, cell);
}

void tsv_read_json(Arena *arena, Cell *cell) {
    if (!is_quoted(cell->raw)) return;
    // Quotes that are doubled are a spreadsheet's, unless the first is the end of an escape.
    const char *doubled = memmem(cell->raw.data + 1, cell->raw.size - 2, "\"\"", 2);
    if (!doubled || doubled[-1] == '\\') unescape(arena, cell);
}
