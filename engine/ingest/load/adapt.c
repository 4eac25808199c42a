// Carries a loader's rows over to its table as it is after a change to its columns.
//
// Columns are paired by id. One that was added is left out, and one that was dropped takes its values with it, just as
// if the rows had been committed before the change.
#include "ingest/load/loader.h"

static bool read_new_cells(Loader *loader, const Loader *from, Text cells, Error *error) {
    while (cells.size) {
        NewCell head;
        memcpy(&head, cells.data, sizeof head);
        Cell cell = {.text = {cells.data + sizeof head, head.size}, .quoted = head.quoted};
        cells = text_from(cells, sizeof head + head.size);
        int input = loader_find_input(loader, text_of(from->filler.inputs.items[head.input].name), error);
        TRY(input >= 0 && loader_read_cell(loader, input, &cell));
    }
    return true;
}

static bool take_row(Loader *loader, const Loader *from, const int *sources, const Value *row, Error *error) {
    int before = from->table.columns.count;
    Text omitted = row[before + NOTE_OMITTED].text;
    filler_start_row(&loader->filler, error);
    loader_start_row(loader);
    Text record = change_read(row[before + NOTE_CHANGE].text, &loader->change);
    if (loader->change.line) loader->file.scanner.line = loader->change.line;
    for (int i = 0; i < loader->table.columns.count; i++) {
        loader->filler.omitted[i] = (char)(sources[i] == before ? OMITTED
                                           : omitted.size       ? omitted.data[sources[i]]
                                                                : 0);
        loader->filler.row[i] = row[sources[i]]; // a column can only be widened, which leaves its values as they are
    }
    if (read_new_cells(loader, from, row[before + NOTE_NEW_COLUMNS].text, error) &&
        loader_add_row(loader, record, error))
        return true;
    if (!loader->rejects || !record.size || !error_is_of_record(error))
        return error_locate(error, (Position){loader->change.line, 0});
    rejects_add(loader->rejects, loader->change.line, record, error);
    return true;
}

static bool take_rows(Loader *loader, const Loader *from, Job *job) {
    Columns now = loader->table.columns, before = from->table.columns;
    loader->file.scanner.line = 1;
    int *sources = NEW_ARRAY(job->arena, int, now.count);
    for (int i = 0; i < now.count; i++)
        while (sources[i] < before.count && before.items[sources[i]].id != now.items[i].id) sources[i]++;
    SCOPED_CURSOR(cursor, from->rows);
    Value *row = NEW_ARRAY(job->arena, Value, before.count + NOTE_COUNT);
    Step step;
    for (; (step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW; loader->file.scanner.line++)
        TRY(take_row(loader, from, sources, row, job->error));
    return step == STEP_END && matcher_check(&loader->matcher, loader->rows, job->waiter, job->error);
}

Loader *loader_adapt(const Loader *loader, Job *job, const Object *table) {
    Loader *adapted = loader_new(job, table, loader->mode, loader->file.format.dialect.format);
    if (adapted) {
        adapted->feed = loader->feed;
        adapted->rejects = loader->rejects;
        adapted->file.format.evolves = false;
        if (loader->file.format.own) row_format_keep_values(&adapted->file.format);
        adapted->filler.reader.decimal = '.'; // only plain numerals are inferred to be numbers
    }
    if (adapted && take_rows(adapted, loader, job)) return adapted;
    error_prefix(job->error, "the table was altered while the rows were being written: ");
    loader_free(adapted);
    return NULL;
}
