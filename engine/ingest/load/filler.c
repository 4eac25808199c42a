// Takes each field of a record to its column.
#include "ingest/load/filler.h"

#include "base/format/tsv.h"
#include "base/value/json.h"
#include "ingest/load/inference.h"

void filler_start(Filler *filler, Arena *arena, Job *job, const FileFormat *format, Columns columns, int spare) {
    *filler = (Filler){.reader = {format, {&filler->scratch, job->zone, job->error}},
                       .columns = columns,
                       .row = NEW_ARRAY(arena, Value, columns.count + spare),
                       .omitted = arena_alloc(arena, (size_t)columns.count)};
    FOR_EACH (column, columns) PUSH(arena, filler->inputs, *column);
}

void filler_free(Filler *filler) {
    map_free_with(&filler->keys, free);
    arena_free(&filler->scratch);
}

void filler_clear_row(Filler *filler) {
    memset(filler->omitted, OMITTED, (size_t)filler->columns.count);
    memset(&filler->others, 0, sizeof filler->others);
    filler->failed = NULL;
}

void filler_start_row(Filler *filler, Error *error) {
    filler->reader.with.error = error;
    if (filler->scratch.used) arena_reset(&filler->scratch);
    filler_clear_row(filler);
}

int filler_find(Filler *filler, Text key) {
    return column_keyed(&filler->keys, filler->inputs, key, filler->reader.format->names);
}

bool filler_fail(Filler *filler, int column) {
    filler->failed = filler->columns.items[column].name;
    error_prefix(filler->reader.with.error, "column %s: ", filler->failed);
    return false;
}

bool filler_refuse_null(Filler *filler, int column) {
    error_set(filler->reader.with.error, EINVAL, NOWHERE, "NULL is not allowed in a NOT NULL column");
    return filler_fail(filler, column);
}

static inline bool give(Filler *filler, int column) {
    if (!filler->omitted[column])
        return FAIL(filler->reader.with.error, EINVAL, "the column %s is given twice",
                    filler->columns.items[column].name);
    filler->omitted[column] = false;
    return true;
}

bool filler_give(Filler *filler, int column) {
    return give(filler, column);
}

bool filler_check_rounding(Filler *filler, int column, const Cell *cell) {
    Type type = filler->columns.items[column].type;
    bool json = filler->reader.format->dialect.format == FORMAT_JSONL;
    Text text = json && json_kind(cell->text) == JSON_STRING ? json_string(&filler->scratch, cell->text)
                                                             : text_trim(cell->text);
    while (memchr(text.data, '.', text.size) && !memchr(text.data, 'e', text.size) && text_take_end(&text, "0"))
        continue;
    Type own = json && json_kind(cell->text) == JSON_NUMBER ? type_of_json(cell->text) : type_of_text(text);
    return (own.kind != TYPE_FLOAT && (own.kind != TYPE_NUMBER || own.scale <= type.scale)) ||
           FAIL(filler->reader.with.error, EINVAL,
                "%s would be rounded, since earlier rows made the column a %s; replace it with a wider one",
                EXCERPT(cell->text), TYPE_NAME(type));
}

static inline bool read_cell(Filler *filler, int column, const Cell *cell) {
    Type type = filler->columns.items[column].type;
    Cell json;
    TRY(give(filler, column));
    if (type.kind == TYPE_VARIANT && filler->reader.format->dialect.format == FORMAT_TSV && cell->raw.data) {
        json = *cell;
        tsv_read_json(&filler->scratch, &json);
        cell = &json;
    }
    if (!field_read(&filler->reader, cell, type, &filler->row[column])) return filler_fail(filler, column);
    return !filler->unrounded || !filler->unrounded[column] || filler_check_rounding(filler, column, cell) ||
           filler_fail(filler, column);
}

bool filler_read_cell(Filler *filler, int column, const Cell *cell) {
    return read_cell(filler, column, cell);
}

static inline bool take_field(Filler *filler, int input, const Cell *cell) {
    if (input >= 0 && input < filler->columns.count) return read_cell(filler, input, cell);
    PUSH(&filler->scratch, filler->others, (OtherField){input, cell});
    return true;
}

bool filler_read_record(Filler *filler, const Record *record, const Layout *layout) {
    static const Cell missing = {.text = {""}, .null = true};
    const FileFormat *format = filler->reader.format;
    Error *error = filler->reader.with.error;
    if (format->dialect.format == FORMAT_JSONL) {
        if (!record->is_object)
            return FAIL(error, EINVAL, "expected an object, whose keys name columns, at '%s'",
                        EXCERPT(record->cells.items[0].text));
        FOR_EACH (cell, record->cells) TRY(take_field(filler, filler_find(filler, cell->key), cell));
        return true;
    }
    TRY(layout_check_count(layout, format, record, error));
    int count = format->any_field_count ? layout->columns.count : record->cells.count;
    for (int i = 0; i < count; i++) {
        int input = layout->columns.items[i];
        TRY(input < 0 || take_field(filler, input, i < record->cells.count ? &record->cells.items[i] : &missing));
    }
    return true;
}
