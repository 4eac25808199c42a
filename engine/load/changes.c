// Reads the three forms of change that apply.* takes: a stream's, Debezium's and wal2json's.
#include "load/debezium.h"
#include "load/loader.h"
#include "value/json.h"
#include "value/key.h"

// The members of a record that tell its form. A stream's record is told by METADATA$ACTION, whatever else it has.
#define ENVELOPE "METADATA$ACTION op before after payload schema action table columns identity change"
enum { IS_STREAM, OP, BEFORE, AFTER, PAYLOAD, SCHEMA, ACTION, TABLE, COLUMNS, IDENTITY, FORMAT_1, MEMBER_COUNT };

static void note_member(Text *members, Text key, Text value) {
    int index = word_index(ENVELOPE, key);
    if (index >= 0) members[index] = value;
}

static bool is_kind(Text json, JsonKind kind) {
    return json.size && json_kind(json) == kind;
}

static Text plain_text(Loader *loader, Text json) {
    return is_kind(json, JSON_STRING) ? json_string(&loader->scratch, json)
           : is_kind(json, JSON_NULL) ? text_of("")
                                      : json;
}

static void encode_key(const Loader *loader, Buffer *out) {
    FOR_EACH (index, loader->key)
        if (!loader->omitted[*index])
            key_encode(out, type_plain(loader->table.columns.items[*index].type), &loader->row[*index]);
}

static bool add(Loader *loader, RowChangeKind kind, Error *error) {
    loader->change.kind = kind;
    if (kind != ROW_PUT) loader->new_cells.size = 0;
    return loader_add_row(loader, loader->scanner.record.text, error);
}

static Text stream_text(Loader *loader, int column) {
    Text text = loader->stream_cells[column].text;
    if (!text.size) return text_of("");
    return text_trim(loader->reader.dialect.format == FORMAT_JSONL ? plain_text(loader, text) : text);
}

static bool add_stream_row(Loader *loader, Error *error) {
    TRY(loader_read_record(loader, error));
    Text action = stream_text(loader, STREAM_ACTION), flag = stream_text(loader, STREAM_IS_UPDATE);
    bool deletes = text_is(action, "DELETE");
    if (!deletes && !text_is(action, "INSERT"))
        return FAIL(error, EINVAL, "METADATA$ACTION must be INSERT or DELETE, not '%s'", EXCERPT(action));
    if (flag.size && word_index("TRUE FALSE", flag) < 0)
        return FAIL(error, EINVAL, "METADATA$ISUPDATE must be true or false, not '%s'", EXCERPT(flag));
    loader->change.of_update = text_is(flag, "TRUE");
    loader->change.origin = origin_of(stream_text(loader, STREAM_ROW_ID));
    if (!loader->change.of_update) return add(loader, deletes ? ROW_DELETE : ROW_PUT, error);

    // An update that keeps its key needs only its new row, and is then an update to this table's streams too.
    SCOPED_BUFFER(key);
    buffer_add(&key, &loader->change.origin, sizeof loader->change.origin);
    encode_key(loader, &key);
    if (!deletes && loader->rows->count == loader->before_deletion.count + 1 && !loader->rejects &&
        text_equal(text_in(&key), text_in(&loader->deleted_key)))
        TRY(rows_truncate(loader->rows, loader->before_deletion, error));
    loader->deleted_key.size = 0;
    if (deletes)
        buffer_add(&loader->deleted_key, key.data, key.size), loader->before_deletion = rows_mark(loader->rows);
    return add(loader, deletes ? ROW_DELETE : ROW_PUT, error);
}

// A row as Debezium or wal2json gives it.
typedef struct Image {
    bool (*read)(Loader *loader, const struct Image *image, bool key_only, Error *error);
    const char *name;
    Text json, schema;
} Image;

// Of an old row only the key is read. The rest may be absent, null, or of columns that have gone.
static bool find_input(Loader *loader, Text name, bool key_only, int *input, Error *error) {
    bool evolves = loader->scanner.options.evolves;
    loader->scanner.options.evolves &= !key_only;
    *input = loader_find_input(loader, name, error);
    loader->scanner.options.evolves = evolves;
    if (key_only && indexes_find(loader->key, *input) < 0) *input = -1;
    return *input >= 0 || key_only;
}

static bool read_debezium_row(Loader *loader, const Image *image, bool key_only, Error *error) {
    if (!is_kind(image->json, JSON_OBJECT))
        return FAIL(error, EINVAL, "the event's \"%s\" must be an object", image->name);
    Text fields = debezium_fields(image->schema, image->name);
    for (JsonCursor at = json_open(image->json); json_next(&at);) {
        int input;
        Cell cell = {.text = at.value, .quoted = true};
        TRY(find_input(loader, json_string(&loader->scratch, at.key), key_only, &input, error));
        if (input < 0 || debezium_is_unavailable(at.value)) continue;
        const Column *column = &loader->inputs.items[input];
        Type type = input < loader->first_new ? column->type : type_of(TYPE_NULL);
        if (!debezium_decode(&loader->scratch, debezium_field(fields, at.key), type, &cell.text, error))
            return error_prefix(error, "column %s: ", column->name), false;
        TRY(loader_read_cell(loader, input, &cell, error));
    }
    return true;
}

static bool read_wal2json_row(Loader *loader, const Image *image, bool key_only, Error *error) {
    if (!is_kind(image->json, JSON_ARRAY))
        return FAIL(error, EINVAL, "the change has no \"%s\"; does its table have a primary key?", image->name);
    for (JsonCursor at = json_open(image->json); json_next(&at);) {
        int input;
        Text name;
        Cell cell = {.quoted = true};
        if (!is_kind(at.value, JSON_OBJECT) || !json_member(at.value, text_of("name"), &name) ||
            !is_kind(name, JSON_STRING) || !json_member(at.value, text_of("value"), &cell.text))
            return FAIL(error, EINVAL, "each of \"%s\" needs a name and a value", image->name);
        TRY(find_input(loader, json_string(&loader->scratch, name), key_only, &input, error));
        if (input < 0) continue;
        Text type = {0};
        json_member(at.value, text_of("type"), &type);
        if (is_kind(cell.text, JSON_STRING) && word_index("\"json\" \"jsonb\"", type) >= 0 &&
            loader->inputs.items[input].type.kind != TYPE_VARCHAR)
            TRY(json_parse(&loader->scratch, json_string(&loader->scratch, cell.text), &cell.text, error));
        TRY(loader_read_cell(loader, input, &cell, error));
    }
    return true;
}

static bool add_image(Loader *loader, const Image *image, RowChangeKind kind, Error *error) {
    loader_start_row(loader);
    return image->read(loader, image, kind != ROW_PUT, error) && add(loader, kind, error);
}

static bool add_update(Loader *loader, const Image *old, const Image *new, Error *error) {
    SCOPED_BUFFER(old_key);
    SCOPED_BUFFER(new_key);
    if (old->json.size && !is_kind(old->json, JSON_NULL)) {
        TRY(old->read(loader, old, true, error));
        encode_key(loader, &old_key);
        loader_start_row(loader);
    }
    TRY(new->read(loader, new, false, error));
    encode_key(loader, &new_key);
    if (!old_key.size || text_equal(text_in(&old_key), text_in(&new_key))) return add(loader, ROW_PUT, error);
    return add_image(loader, old, ROW_OLD_KEY, error) && add_image(loader, new, ROW_PUT, error);
}

static bool add_debezium(Loader *loader, const Text *members, Error *error) {
    Text op = plain_text(loader, members[OP]);
    Image before = {read_debezium_row, "before", members[BEFORE], members[SCHEMA]},
          after = {read_debezium_row, "after", members[AFTER], members[SCHEMA]};
    switch (op.size == 1 ? op.data[0] : 0) {
    case 'c':
    case 'r': return add_image(loader, &after, ROW_PUT, error);
    case 'u': return add_update(loader, &before, &after, error);
    case 'd': return add_image(loader, &before, ROW_DELETE, error);
    case 't': return add(loader, ROW_TRUNCATE, error);
    case 'm': return true;
    default: return FAIL(error, EINVAL, "Debezium's \"op\" must be c, r, u, d, t or m, not '%s'", EXCERPT(op));
    }
}

// A slot sends the changes of every table unless it is told otherwise. Those of the table with this one's name are
// wanted, or else those of the first whose rows fit.
static bool check_source(Loader *loader, Text table, bool truncates, Error *error) {
    if (!table.size || text_is(table, loader->name) || (loader->source ? text_is(table, loader->source) : !truncates))
        return true;
    return FAIL(error, EINVAL,
                "the change is for the table '%s', not '%s'; choose one with wal2json's option add-tables",
                EXCERPT(table), loader->source ? loader->source : loader->name);
}

static bool add_wal2json(Loader *loader, const Text *members, Error *error) {
    Text action = plain_text(loader, members[ACTION]), table = plain_text(loader, members[TABLE]);
    Image identity = {read_wal2json_row, "identity", members[IDENTITY]},
          columns = {read_wal2json_row, "columns", members[COLUMNS]};
    if (word_index("B C M", action) >= 0) return true;
    if (word_index("I U D T", action) < 0)
        return FAIL(error, EINVAL, "wal2json's \"action\" must be I, U, D, T, B, C or M, not '%s'", EXCERPT(action));
    TRY(check_source(loader, table, text_is(action, "T"), error));
    TRY(text_is(action, "I")   ? add_image(loader, &columns, ROW_PUT, error)
        : text_is(action, "U") ? add_update(loader, &identity, &columns, error)
        : text_is(action, "D") ? add_image(loader, &identity, ROW_DELETE, error)
                               : add(loader, ROW_TRUNCATE, error));
    if (table.size && (!loader->source || !text_is(table, loader->source)))
        loader->source = text_copy(&loader->arena, table).data;
    return true;
}

bool loader_add_change(Loader *loader, Error *error) {
    const Record *record = &loader->scanner.record;
    Text members[MEMBER_COUNT] = {0};
    if (loader->reader.dialect.format != FORMAT_JSONL) return add_stream_row(loader, error);
    if (!record->is_object) members[PAYLOAD] = record->cells.items[0].text;
    FOR_EACH (cell, record->cells)
        if (cell->key.data) note_member(members, cell->key, cell->text);
    if (members[IS_STREAM].size) return add_stream_row(loader, error);
    if (is_kind(members[PAYLOAD], JSON_NULL)) return true; // a tombstone, which follows a deletion for Kafka's sake
    if (record->is_object && is_kind(members[PAYLOAD], JSON_OBJECT))
        for (JsonCursor at = json_open(members[PAYLOAD]); json_next(&at);)
            note_member(members, json_string(&loader->scratch, at.key), at.value);
    if (members[OP].size) return add_debezium(loader, members, error);
    if (members[ACTION].size) return add_wal2json(loader, members, error);
    if (members[FORMAT_1].size)
        return FAIL(error, EINVAL, "wal2json's format 1 is not supported; give it the option format-version=2");
    return FAIL(
        error, EINVAL,
        "the record is not a change: it needs a stream's METADATA$ACTION, Debezium's \"op\" or wal2json's \"action\"");
}
