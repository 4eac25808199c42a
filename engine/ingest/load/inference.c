// Looks at each value, and widens its column to hold it.
#include "ingest/load/inference.h"

#include "base/value/json.h"
#include "base/value/moment.h"

static Type type_of_spelling(Text text, bool numbers) {
    Text digits = text;
    Int128 n;
    Moment moment;
    text_take(&digits, "-");
    size_t whole = 0, size = 0;
    while (whole < digits.size && is_digit(digits.data[whole])) whole++;
    for (size = whole + (whole + 1 < digits.size && digits.data[whole] == '.');
         size < digits.size && is_digit(digits.data[size]);)
        size++;
    int scale = (int)(size - MIN(whole + 1, size));
    if (numbers && whole && size == digits.size && (whole == 1 || digits.data[0] != '0') &&
        whole + (size_t)scale <= DECIMAL_DIGITS && decimal_parse(text, scale, &n) == DECIMAL_OK &&
        (n || digits.size == text.size))
        return type_number((int)whole + scale, scale);
    if (numbers && word_index("true false", text) >= 0) return type_of(TYPE_BOOLEAN);
    bool iso = text.size >= 10 && text.size <= 35 && whole == 4 && text.data[4] == '-' && text.data[7] == '-';
    if (!iso || moment_parse(text, DATES_UNKNOWN, &moment) != MOMENT_OK || (!moment.has_offset && text.size > 29))
        return type_of(TYPE_VARCHAR);
    return type_of(moment.has_offset ? TYPE_TIMESTAMP_TZ : moment.has_time ? TYPE_TIMESTAMP_NTZ : TYPE_DATE);
}

Type type_of_text(Text text) {
    return type_of_spelling(text, true);
}

Type type_of_json(Text json) {
    SCOPED_ARENA(arena);
    Type type;
    Value value = json_to_value(&arena, json, &type);
    if (type.kind == TYPE_NUMBER) return type_number(MAX(decimal_digits(value.n), type.scale), type.scale);
    return type.kind == TYPE_VARCHAR ? type_of_spelling(value.text, false)
           : type_is_json(type)      ? type_of(TYPE_VARIANT)
                                     : type;
}

Type type_of_cell(const FileFormat *format, const Cell *cell) {
    if (format->dialect.format == FORMAT_JSONL) return type_of_json(cell->text);
    bool is_empty = format->lenient && !cell->text.size && !cell->quoted; // which any column but text takes for NULL
    return is_empty || file_format_means_null(format, cell) ? type_of(TYPE_NULL) : type_of_text(cell->text);
}

// As in Snowflake, a staged file's exact numbers give way to its doubles. A row file's keep their digits in a VARIANT.
Type type_holding(const FileFormat *format, Type a, Type b) {
    if (!a.kind || !b.kind) return a.kind ? a : b;
    int scale = MAX(a.scale, b.scale), digits = MAX(a.precision - a.scale, b.precision - b.scale) + scale;
    if (a.kind == TYPE_NUMBER && b.kind == TYPE_NUMBER && digits <= DECIMAL_DIGITS) return type_number(digits, scale);
    if (a.kind == b.kind && a.kind != TYPE_NUMBER) return a;
    if (a.kind != b.kind && type_is_numeric(a) && type_is_numeric(b) && !format->lenient) return type_of(TYPE_FLOAT);
    bool strings = (a.kind == TYPE_VARCHAR || type_is_temporal(a)) && (b.kind == TYPE_VARCHAR || type_is_temporal(b));
    return type_of(format->dialect.format == FORMAT_JSONL && !strings ? TYPE_VARIANT : TYPE_VARCHAR);
}

Type type_to_declare(Type held) {
    if (held.kind == TYPE_NUMBER) return type_number(DECIMAL_DIGITS, held.scale);
    return held.kind ? held : type_of(TYPE_VARCHAR);
}

void inference_free(Inference *inference) {
    map_free_with(&inference->keys, free);
    arena_free(&inference->arena);
}

static const char *spell_name(Arena *arena, Text name, NameMatch match) {
    if (match == NAMES_LOOSE) return column_loose_name(arena, name);
    return match == NAMES_IN_ANY_CASE ? text_upper_ascii(arena, name) : text_copy(arena, name).data;
}

int inference_find(Inference *inference, Text name, Error *error) {
    NameMatch match = inference->format->names;
    int column = column_keyed(&inference->keys, inference->columns, name, match);
    if (column >= 0) return column;
    if (inference->columns.count == COLUMN_LIMIT) {
        inference->overflowed = true;
        error_set(error, EINVAL, NOWHERE, "there are more than the limit of %d columns", COLUMN_LIMIT);
        return -1;
    }
    if (memchr(name.data, 0, name.size) || utf8_valid_prefix(name) < name.size) {
        error_set(error, EINVAL, NOWHERE, "'%s' cannot name a column, since it is not UTF-8 text", EXCERPT(name));
        return -1;
    }
    PUSH(&inference->arena, inference->columns, (Column){.name = spell_name(&inference->arena, name, match)});
    return inference->columns.count - 1;
}

bool inference_add_record(Inference *inference, const Record *record, const Layout *layout, Error *error) {
    const FileFormat *format = inference->format;
    if (format->dialect.format == FORMAT_JSONL && !record->is_object) {
        bool may_strip = !format->lenient && json_kind(record->cells.items[0].text) == JSON_ARRAY;
        return FAIL(error, EINVAL, "the record is not an object, so it names no columns%s",
                    may_strip ? "; try STRIP_OUTER_ARRAY = TRUE" : "");
    }
    for (int i = 0; i < record->cells.count; i++) {
        const Cell *cell = &record->cells.items[i];
        int index = record->is_object ? inference_find(inference, cell->key, error) : layout->columns.items[i];
        TRY(index >= 0 || !record->is_object);
        if (index < 0) continue;
        Column *column = &inference->columns.items[index];
        column->type = type_holding(format, column->type, type_of_cell(format, cell));
    }
    return true;
}
