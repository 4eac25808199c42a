// A loader's inputs, and the making of each row from their values.
#include "base/value/json.h"
#include "ingest/load/evolution.h"
#include "ingest/load/inference.h"
#include "ingest/load/loader.h"

int loader_add_input(Loader *loader, Text name, Error *error) {
    int count = loader->table.columns.count + loader->filler.inputs.count - loader->first_new;
    if (!evolution_check_name(name, count, error)) return -1;
    PUSH(&loader->arena, loader->filler.inputs, (Column){.name = column_loose_name(&loader->arena, name)});
    return loader->filler.inputs.count - 1;
}

int loader_find_column(const Loader *loader, int id) {
    for (int i = 0; i < loader->table.columns.count; i++)
        if (loader->table.columns.items[i].id == id) return i;
    return -1;
}

int loader_add_former_name(Loader *loader, const char *name, int column_id) {
    assert(loader->filler.inputs.count == loader->first_new);
    PUSH(&loader->arena, loader->filler.inputs, (Column){.id = column_id, .name = name});
    loader->file.names = loader->filler.inputs;
    return loader->first_new++;
}

int loader_resolve_input(const Loader *loader, int input) {
    if (input < loader->table.columns.count || input >= loader->first_new) return input;
    int column = loader_find_column(loader, loader->filler.inputs.items[input].id);
    return column >= 0 ? column : input;
}

void loader_take_whole_json(Loader *loader) {
    loader->whole_json = true;
    loader->file.format.dialect.arrays = loader->file.table_format.dialect.arrays = loader->whole_arrays;
}

int loader_find_input(Loader *loader, Text key, Error *error) {
    int input = loader_resolve_input(loader, filler_find(&loader->filler, key));
    if (input >= 0) return input;
    if (loader->file.format.evolves) return loader_add_input(loader, key, error);
    error_set(error, EINVAL, NOWHERE, "the key '%s' names no column of the table", EXCERPT(key));
    return -1;
}

void loader_start_row(Loader *loader) {
    filler_clear_row(&loader->filler);
    if (loader->mode == LOAD_APPLY) memset(loader->stream_cells, 0, sizeof loader->stream_cells);
    loader->new_cells.size = 0;
    loader->change = (RowChange){0};
}

// The column's type depends on all its values, so they are kept as text until the commit.
static void add_new_cell(Loader *loader, int input, const Cell *cell, Type type) {
    Column *column = &loader->filler.inputs.items[input];
    column->type = type_holding(&loader->file.format, column->type, type);
    NewCell head = {input, (uint32_t)cell->text.size, cell->quoted};
    buffer_add(&loader->new_cells, &head, sizeof head);
    buffer_add(&loader->new_cells, cell->text.data, cell->text.size);
}

bool loader_read_cell(Loader *loader, int input, const Cell *cell) {
    int count = loader->table.columns.count;
    if (input < count) return filler_read_cell(&loader->filler, input, cell);
    if (input >= loader->first_new) {
        Type type = type_of_cell(&loader->file.format, cell);
        if (type.kind) add_new_cell(loader, input, cell, type);
    } else if (!loader->filler.inputs.items[input].id) { // one that has an id was a column, and has been dropped
        loader->stream_cells[input - count] = *cell;
    }
    return true;
}

static bool datum_to_cell(Loader *loader, Datum datum, Cell *out) {
    SCOPED_BUFFER(json);
    TRY(datum_add_json(&loader->filler.reader.with, datum, &json));
    *out = (Cell){.text = text_copy(&loader->filler.scratch, text_in(&json)), .quoted = true};
    return true;
}

static bool keep_new_datum(Loader *loader, int input, Datum datum) {
    Cell cell;
    if (datum.value.null) return true;
    TRY(datum_to_cell(loader, datum, &cell));
    add_new_cell(loader, input, &cell, datum.inferred ? type_of_json(cell.text) : datum.type);
    return true;
}

bool loader_read_datum(Loader *loader, int input, Datum datum) {
    Filler *filler = &loader->filler;
    Cell cell;
    if (input >= loader->first_new) return keep_new_datum(loader, input, datum);
    assert(input < loader->table.columns.count);
    TRY(filler_give(filler, input));
    bool ok = datum_cast(&filler->reader.with, datum, filler->inputs.items[input].type, &filler->row[input]);
    if (ok && filler->unrounded[input] && !datum.value.null)
        ok = datum_to_cell(loader, datum, &cell) && filler_check_rounding(filler, input, &cell);
    return ok || filler_fail(filler, input);
}

static bool names_only_columns(Loader *loader, const Record *record) {
    if (!record->is_object || !record->cells.count) return false;
    FOR_EACH (cell, record->cells)
        if (filler_find(&loader->filler, cell->key) < 0) return false;
    return true;
}

static bool read_whole_json(Loader *loader, Error *error) {
    Record *record = &loader->file.scanner.record;
    Cell cell = record->is_object ? (Cell){.quoted = true} : record->cells.items[0];
    if (record->is_object)
        TRY((loader->file.format.dialect.keeps_last ? json_parse_keeping_last : json_parse)(
            &loader->filler.scratch, record->text, &cell.text, error));
    return filler_read_cell(&loader->filler, 0, &cell);
}

// A signed row says how many VARIANTs it leaves out for being NULL. Its table may have lacked others of this one's.
static bool fill_nulls(Loader *loader, int nulls, Error *error) {
    int left_out = 0;
    bool matters = loader_finds_by_key(loader);
    for (int i = 0; i < loader->table.columns.count; i++) {
        if (!loader->filler.omitted[i] || loader->table.columns.items[i].type.kind != TYPE_VARIANT) continue;
        left_out++;
        matters |= loader->computed[i] || !loader->defaults[i].null;
        loader->filler.omitted[i] = false;
        loader->filler.row[i] = NULL_VALUE;
    }
    return left_out <= nulls || !matters ||
           FAIL(error, EINVAL,
                "the row is ambiguous: it leaves out %d VARIANT columns, and only %d for being NULL; send it as CSV",
                left_out, nulls);
}

bool loader_read_record(Loader *loader, Error *error) {
    const Record *record = &loader->file.scanner.record;
    bool json = loader->file.format.dialect.format == FORMAT_JSONL;
    int nulls = json ? signature_nulls(record->text) : -1;
    bool is_null_row = nulls > 0 && !record->cells.count;
    if (json && loader->whole_json && !is_null_row && !names_only_columns(loader, record))
        return read_whole_json(loader, error);
    TRY(filler_read_record(&loader->filler, record, &loader->file.layout));
    FOR_EACH (other, loader->filler.others) {
        int input = json ? loader_find_input(loader, other->cell->key, error) : other->input;
        TRY(input >= 0 && loader_read_cell(loader, input, other->cell));
    }
    return nulls <= 0 || fill_nulls(loader, nulls, error);
}

static bool check_key(Loader *loader, Error *error) {
    bool matches = loader->mode != LOAD_APPLY;
    if (matches && !loader->rows->count)
        matcher_start(&loader->matcher, &loader->table, loader->key, loader->filler.omitted, loader->computed,
                      loader->rows->spool.directory);
    FOR_EACH (column, loader->key)
        if (loader->filler.omitted[*column] && (loader_finds_by_key(loader) || loader->matcher.keyed))
            return FAIL(error, EINVAL, "the key column %s is missing", loader->table.columns.items[*column].name);
    return !matches ||
           matcher_add(&loader->matcher, loader->filler.row, loader->rows->count, loader->file.scanner.line, error);
}

static Value note_change(Loader *loader, Text record, bool may_fail) {
    loader->note.size = 0;
    loader->change.line = loader->file.scanner.line;
    may_fail &= loader->rejects != NULL;
    if (may_fail || loader->mode == LOAD_APPLY) buffer_add(&loader->note, &loader->change, sizeof loader->change);
    if (may_fail) buffer_add(&loader->note, record.data, MIN(record.size, REJECT_TEXT_LIMIT));
    return value_text(text_in(&loader->note));
}

bool loader_add_row(Loader *loader, Text record, Error *error) {
    Columns columns = loader->table.columns;
    Value *notes = loader->filler.row + columns.count;
    bool any_omitted = false, may_fail = loader->new_cells.size;
    for (int i = 0; i < columns.count; i++) {
        bool omitted = loader->filler.omitted[i];
        if (omitted) loader->filler.row[i] = loader->defaults[i];
        any_omitted |= omitted;
        if (!loader->filler.row[i].null || !columns.items[i].not_null || !row_change_puts(loader->change.kind))
            continue;
        // An upsert that leaves a column out may find a row that has it.
        if (!omitted || !(loader->computed[i] || loader_finds_by_key(loader)))
            return filler_refuse_null(&loader->filler, i);
        may_fail |= !loader->computed[i];
    }
    notes[NOTE_OMITTED] = value_text((Text){loader->filler.omitted, any_omitted ? (size_t)columns.count : 0});
    notes[NOTE_NEW_COLUMNS] = value_text(text_in(&loader->new_cells));
    notes[NOTE_CHANGE] = note_change(loader, record, may_fail);
    TRY(loader->mode == LOAD_APPEND || loader->change.kind == ROW_TRUNCATE || check_key(loader, error));
    return rows_add(loader->rows, loader->filler.row, error);
}
