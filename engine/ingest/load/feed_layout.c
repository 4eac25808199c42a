// Pairs a feed's fields and keys with its table's columns.
#include "ingest/load/feed_layout.h"

#include "base/value/json.h"

static IdList parse_ids(Arena *arena, Text json) {
    IdList ids = {0};
    int64_t id;
    if (json.size)
        for (JsonCursor at = json_open(json); json_next(&at) && text_to_int(at.value, &id);) PUSH(arena, ids, id);
    return ids;
}

// Of the columns that the layout's first fields go to, or with no layout, of the table's first.
static Text print_ids(Arena *arena, const Loader *loader, const Layout *layout, int count) {
    SCOPED_BUFFER(json);
    for (int i = 0; i < count; i++)
        buffer_printf(&json, "%c%d", i ? ',' : '[',
                      loader->filler.inputs.items[layout ? layout->columns.items[i] : i].id);
    buffer_char(&json, ']');
    return text_copy(arena, text_in(&json));
}

static void note_column_names(FeedLayout *feed, Columns columns) {
    SCOPED_ARENA(arena);
    SCOPED_MAP(seen);
    SCOPED_BUFFER(json);
    JsonMembers names = {0};
    Text *known = &feed->place->column_names;
    FOR_EACH (column, columns) {
        JsonMember name = {json_of_text(&arena, text_of(column->name)), json_of_int(&arena, column->id)};
        map_add(&seen, name.key);
        PUSH(&arena, names, name);
    }
    if (known->size)
        for (JsonCursor at = json_open(*known); json_next(&at);)
            if (map_add(&seen, at.key)) PUSH(&arena, names, (JsonMember){at.key, at.value});
    json_add_object(&json, names, &(Error){0});
    if (!text_equal(text_in(&json), *known)) *known = text_copy(feed->arena, text_in(&json));
}

// A table that evolves gains a dropped column again, as it would any other.
static void add_former_names(const FeedPlace *place, Loader *loader) {
    if (json_count(place->column_names) == loader->table.columns.count) return;
    for (JsonCursor at = json_open(place->column_names); json_next(&at);) {
        const char *name = text_copy(&loader->arena, json_string(&loader->arena, at.key)).data;
        int64_t id;
        if (!text_to_int(at.value, &id) || table_column_index(&loader->table, name) >= 0) continue;
        if (!loader->file.format.evolves || loader_find_column(loader, (int)id) >= 0)
            loader_add_former_name(loader, name, (int)id);
    }
}

void feed_layout_start_batch(FeedLayout *feed, Loader *loader) {
    feed->loader = loader;
    feed->fields_have_moved = false;
    FeedPlace *place = feed->place;
    Columns columns = loader->table.columns;
    note_column_names(feed, columns);
    if (!feed->columns_at_open.size) feed->columns_at_open = print_ids(feed->arena, loader, NULL, columns.count);
    if (loader->file.format.dialect.format != FORMAT_JSONL) return;
    add_former_names(place, loader);
    if (loader->whole_json)
        place->whole_column = columns.items[0].id;
    else if (place->whole_column == columns.items[0].id && feed->loader->mode == LOAD_APPEND &&
             !loader->file.format.evolves)
        loader_take_whole_json(loader);
}

bool feed_layout_is_settled(const FeedLayout *feed) {
    return same(feed->place->file, feed->file);
}

static bool has_header(const FeedLayout *feed) {
    return feed->place->header.size;
}

bool feed_layout_fits(const FeedLayout *feed, int fields) {
    const FeedPlace *place = feed->place;
    if (has_header(feed) || fields == place->fields) return fields == place->fields;
    return fields == feed->loader->table.columns.count ||
           (fields > place->fields && place->field_columns.size && fields <= json_count(place->field_columns));
}

static void resolve_former_names(Loader *loader) {
    FOR_EACH (input, loader->file.layout.columns)
        if (*input >= 0) *input = loader_resolve_input(loader, *input);
}

static bool resume_header(const FeedPlace *place, Loader *loader, Error *error) {
    add_former_names(place, loader);
    bool ok = loader_add(loader, place->header, true, error);
    if (ok && loader->file.layout.has_header) {
        resolve_former_names(loader);
        return true;
    }
    if (ok) error_set(error, EINVAL, NOWHERE, "it names none of the table's columns");
    error->at = NOWHERE;
    error_prefix(error, "the feed's header no longer fits the table, so send a new one: ");
    return false;
}

// How many of the first fields go where a new producer would mean them to: to the table's first columns, in order.
static int count_in_place(const Loader *loader, IdList ids) {
    Columns columns = loader->table.columns;
    int count = 0;
    while (count < MIN(ids.count, columns.count) && ids.items[count] == columns.items[count].id) count++;
    return count;
}

// If columns have only been added at the end, or only dropped from there, a record may have the old ones or the new.
static void resume_fields(const FeedPlace *place, Loader *loader) {
    RowFile *file = &loader->file;
    Columns columns = loader->table.columns;
    IdList ids = parse_ids(&loader->arena, place->field_columns);
    int in_place = count_in_place(loader, ids);
    FOR_EACH (id, ids) {
        int index = loader_find_column(loader, (int)*id);
        PUSH(&loader->arena, file->layout.columns, index >= 0 ? index : loader_add_former_name(loader, "", (int)*id));
    }
    for (int i = ids.count; in_place == ids.count && i < columns.count; i++)
        PUSH(&loader->arena, file->layout.columns, i);
    int fewest = in_place == columns.count ? MIN((int)place->fields, in_place) : (int)place->fields;
    file->layout.optional = file->layout.columns.count - fewest;
    file->format.dialect.columns = (int)place->fields;
    file->laid_out = true;
}

static bool resume(const FeedLayout *feed, Error *error) {
    Loader *loader = feed->loader;
    row_file_fix_delimiter(&loader->file, (char)feed->place->delimiter);
    loader->file.format.skip_lines = 0;
    if (has_header(feed)) return resume_header(feed->place, loader, error);
    resume_fields(feed->place, loader);
    return true;
}

// One that adds columns must be wider than the last, or it could be a row.
static bool is_new_header(const FeedLayout *feed, Text record) {
    Loader *loader = feed->loader;
    if (row_file_would_set_aside(&loader->file, record)) return true;
    SCOPED_ARENA(arena);
    Error unused;
    Layout layout = {0};
    Dialect dialect = loader->file.format.dialect;
    Columns known = {loader->filler.inputs.items, loader->first_new};
    Scan scan = header_read(&arena, &loader->filler.reader, known, record, true, &dialect, &layout, &unused);
    bool wider = layout.columns.count > feed->place->fields;
    return layout.has_header && (wider || (scan == SCAN_RECORD && !layout.new_names.count));
}

static void unsettle(FeedLayout *feed) {
    Loader *loader = feed->loader;
    feed->place->file = NULL;
    row_file_reopen(&loader->file);
    loader->file.format.skip_lines = 0;
    loader->file.laid_out = false;
}

Dialect feed_layout_dialect(FeedLayout *feed) {
    const RowFile *file = &feed->loader->file;
    Dialect dialect = file->format.dialect;
    if (file->laid_out || !feed_layout_is_settled(feed)) return dialect;
    feed->delimiter = (char)feed->place->delimiter;
    if (dialect.field.size == 1) dialect.field.data = &feed->delimiter;
    dialect.columns = (int)feed->place->fields;
    return dialect;
}

static int count_fields(FeedLayout *feed, Text record) {
    Dialect dialect = feed_layout_dialect(feed);
    return record_scan(&feed->record, &dialect, record, true, &(Error){0}) == SCAN_RECORD ? feed->record.cells.count
                                                                                          : 0;
}

// The table may be altered after a producer has opened the feed, and before it has anything to say.
static void settle_as_at_open(FeedLayout *feed, Text record) {
    const Loader *loader = feed->loader;
    FeedPlace *place = feed->place;
    SCOPED_ARENA(arena);
    Text columns = feed->columns_at_open;
    if (feed->loader->mode != LOAD_APPEND || loader->file.format.skip_lines ||
        text_equal(columns, print_ids(&arena, loader, NULL, loader->table.columns.count)) ||
        count_fields(feed, record) != json_count(columns) || is_new_header(feed, record))
        return;
    place->file = feed->file;
    place->header = text_of("");
    place->fields = json_count(columns);
    place->field_columns = columns;
    place->delimiter = (unsigned char)loader->file.format.dialect.field.data[0];
    feed->started = true;
}

static bool fail_for_lack_of_header(const FeedLayout *feed, Error *error) {
    return FAIL_AT(error, EINVAL, ((Position){feed->place->lines + 1, 0}),
                   "the table's columns have changed since the feed's first record, and this one may be for the old "
                   "columns or for the new; open the feed again and send a header first");
}

// Once a column has gone from among the others, a record as wide as the table may be for the columns as they are now.
// That is taken to be so only for a new writer's first record, and only if it is too narrow or wide for the old ones.
static bool check_width(FeedLayout *feed, Text record, Error *error) {
    Loader *loader = feed->loader;
    FeedPlace *place = feed->place;
    int width = loader->table.columns.count;
    if (!place->field_columns.size) { // a store before format 7 has only the number of fields
        int64_t at_open = json_count(feed->columns_at_open);
        if (place->fields != at_open && count_fields(feed, record) != at_open)
            return fail_for_lack_of_header(feed, error);
        place->field_columns = feed->columns_at_open;
        place->fields = at_open;
    }
    if (!loader->file.laid_out) {
        IdList ids = parse_ids(&loader->arena, place->field_columns);
        feed->fields_have_moved = count_in_place(loader, ids) < MIN(ids.count, width);
    }
    if (!feed->fields_have_moved || count_fields(feed, record) != width) return true;
    bool fits_old = width >= place->fields && width <= json_count(place->field_columns);
    if (feed->started ? !fits_old : fits_old) return fail_for_lack_of_header(feed, error);
    if (!feed->started) unsettle(feed);
    return true;
}

bool feed_layout_prepare(FeedLayout *feed, Text record, bool *skip, Error *error) {
    bool is_blank = !text_trim(record).size && feed->loader->file.format.blanks != BLANKS_KEPT;
    if (!feed_layout_is_settled(feed) && !feed->started) settle_as_at_open(feed, record);
    *skip = feed_layout_is_settled(feed) && (is_blank || text_equal(text_trim(record), text_trim(feed->place->header)));
    if (!*skip && feed_layout_is_settled(feed) && !feed->started && is_new_header(feed, record)) unsettle(feed);
    if (!*skip && feed_layout_is_settled(feed) && !has_header(feed)) TRY(check_width(feed, record, error));
    feed->started |= !is_blank;
    return *skip || !feed_layout_is_settled(feed) || feed->loader->file.laid_out || resume(feed, error);
}

void feed_layout_settle(FeedLayout *feed, Text record) {
    Loader *loader = feed->loader;
    const Layout *layout = &loader->file.layout;
    FeedPlace *place = feed->place;
    resolve_former_names(loader);
    place->file = feed->file;
    place->header = text_copy(feed->arena, layout->has_header ? record : text_of(""));
    place->fields = layout->columns.count;
    place->field_columns =
        layout->has_header ? text_of("") : print_ids(feed->arena, loader, layout, layout->columns.count);
    place->delimiter = (unsigned char)loader->file.format.dialect.field.data[0];
    feed->fields_have_moved = false;
}

// A producer that has caught up with an added column keeps it through later changes.
void feed_layout_note_row(FeedLayout *feed) {
    const Loader *loader = feed->loader;
    const Layout *layout = &loader->file.layout;
    FeedPlace *place = feed->place;
    int fields = MIN(loader->file.scanner.record.cells.count, layout->columns.count);
    if (!has_header(feed) && fields > place->fields && fields > json_count(place->field_columns))
        place->field_columns = print_ids(feed->arena, loader, layout, fields);
}

bool feed_layout_reconsider(FeedLayout *feed, Text record, bool *is_header, Error *error) {
    const Loader *loader = feed->loader;
    *is_header = is_new_header(feed, record);
    if (!*is_header) return true;
    if (loader->filler.inputs.count >
        loader->first_new) // rows that wait for their new columns know them by the last header
        return FAIL_AT(error, EINVAL, ((Position){feed->place->lines + 1, 0}),
                       "another header has come before the last one's columns were added; open the feed again");
    unsettle(feed);
    return true;
}
