// Reads the three forms of change that apply.* takes: a stream's, Debezium's and wal2json's.
#include "base/value/json.h"
#include "base/value/key.h"
#include "ingest/load/debezium.h"
#include "ingest/load/loader.h"
#include "ingest/load/postgres.h"

#include <xxhash.h>

// The members of a record that tell its form. A stream's record is told by METADATA$ACTION, whatever else it has.
#define ENVELOPE                                                                                                       \
    "METADATA$ACTION op before after source payload schema action table columns identity lsn transaction status "      \
    "ts_ms change"
enum {
    IS_STREAM,
    OP,
    BEFORE,
    AFTER,
    SOURCE,
    PAYLOAD,
    SCHEMA,
    ACTION,
    TABLE,
    COLUMNS,
    IDENTITY,
    LSN,
    TRANSACTION,
    STATUS,
    TS_MS,
    FORMAT_1,
    MEMBER_COUNT
};

static void note_member(Text *members, Text key, Text value) {
    int index = word_index(ENVELOPE, key);
    if (index >= 0) members[index] = value;
}

// A string without its quotes. Empty for null, and for a member that is absent.
static Text plain_text(Loader *loader, Text json) {
    if (!json.size || json_kind(json) >= JSON_NULL) return text_of("");
    return json_kind(json) == JSON_STRING ? json_string(&loader->filler.scratch, json) : json;
}

static void encode_key(const Loader *loader, Buffer *out) {
    FOR_EACH (index, loader->key)
        if (!loader->filler.omitted[*index])
            key_encode(out, type_plain(loader->table.columns.items[*index].type), &loader->filler.row[*index]);
}

static bool add(Loader *loader, RowChangeKind kind, Error *error) {
    loader->change.kind = kind;
    if (!row_change_puts(kind)) loader->new_cells.size = 0;
    return loader_add_row(loader, loader->file.scanner.record.text, error);
}

static Text stream_text(Loader *loader, int column) {
    Text text = loader->stream_cells[column].text;
    if (!text.size) return text_of("");
    return text_trim(loader->file.format.dialect.format == FORMAT_JSONL ? plain_text(loader, text) : text);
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
    loader->has_origins = true;
    // A set of changes has no marks, so a feed can only keep the two rows of an update together.
    Text update = loader->change.of_update ? stream_text(loader, STREAM_ROW_ID) : text_of("");
    upstream_note_change(&loader->upstream, loader->rows, loader->file.scanner.line, update);
    if (!deletes) upstream_pause(&loader->upstream);
    if (!loader->change.of_update) return add(loader, deletes ? ROW_DELETE : ROW_PUT, error);

    // An update that keeps its key needs only its new row, and is then an update to this table's streams too.
    SCOPED_BUFFER(key);
    buffer_add(&key, &loader->change.origin, sizeof loader->change.origin);
    encode_key(loader, &key);
    if (!deletes && loader->rows->count == loader->before_deletion.count + 1 && !loader->feed &&
        text_equal(text_in(&key), text_in(&loader->deleted_key)))
        TRY(rows_truncate(loader->rows, loader->before_deletion, error));
    loader->deleted_key.size = 0;
    if (deletes) {
        buffer_add(&loader->deleted_key, key.data, key.size);
        loader->before_deletion = rows_mark(loader->rows);
    }
    return add(loader, deletes ? ROW_DELETE : ROW_PUT, error);
}

// A row as Debezium or wal2json gives it.
typedef struct Image {
    bool (*read)(Loader *loader, const struct Image *image, bool key_only, Error *error);
    const char *name;
    Text json, schema;
    RowChange change; // what all the rows of its record have in common
    bool of_update;
} Image;

// Of an old row only the key is read. The rest may be absent, null, or of columns that have gone.
// `*input` is -1 for a value that is not wanted.
static bool find_input(Loader *loader, Text name, bool key_only, int *input, Error *error) {
    bool evolves = loader->file.format.evolves;
    loader->file.format.evolves &= !key_only;
    *input = loader_find_input(loader, name, error);
    loader->file.format.evolves = evolves;
    if (*input < 0) return key_only;
    bool is_dropped = *input >= loader->table.columns.count && *input < loader->first_new;
    if (is_dropped || (key_only && indexes_find(loader->key, *input) < 0)) *input = -1;
    return true;
}

static Type column_type(const Loader *loader, int input) {
    return input < loader->first_new ? loader->filler.inputs.items[input].type : type_of(TYPE_NULL);
}

static bool read_debezium_row(Loader *loader, const Image *image, bool key_only, Error *error) {
    if (!json_is(image->json, JSON_OBJECT))
        return FAIL(error, EINVAL, "the event's \"%s\" must be an object", image->name);
    for (JsonCursor at = json_open(image->json); json_next(&at);) {
        int input;
        Datum datum;
        TRY(find_input(loader, json_string(&loader->filler.scratch, at.key), key_only, &input, error));
        if (input < 0) continue;
        if (debezium_is_unavailable(at.value)) {
            if (input < loader->first_new) loader->filler.omitted[input] = OMITTED_UNCHANGED;
            continue;
        }
        Text schema = debezium_field(image->schema, at.key);
        if (!debezium_decode(&loader->filler.reader.with, schema, at.value, column_type(loader, input), &datum))
            return filler_fail(&loader->filler, input);
        TRY(loader_read_datum(loader, input, datum));
    }
    return true;
}

static bool decode_wal2json_value(Loader *loader, Text type, Text value, Type column, Datum *out) {
    *out = NULL_DATUM;
    if (json_kind(value) >= JSON_NULL) return true;
    if (!type.size && json_kind(value) == JSON_NUMBER) type = text_of("numeric");
    if (!type.size && json_kind(value) == JSON_BOOLEAN) type = text_of("boolean");
    return postgres_decode(&loader->filler.reader.with, type, plain_text(loader, value), column, out);
}

static bool read_wal2json_row(Loader *loader, const Image *image, bool key_only, Error *error) {
    if (!json_is(image->json, JSON_ARRAY))
        return FAIL(error, EINVAL, "the change has no \"%s\"; does its table have a primary key?", image->name);
    for (JsonCursor at = json_open(image->json); json_next(&at);) {
        int input;
        Datum datum;
        Text name = json_get(at.value, "name"), value = json_get(at.value, "value");
        if (!json_is(name, JSON_STRING) || !value.size)
            return FAIL(error, EINVAL, "each of \"%s\" needs a name and a value", image->name);
        TRY(find_input(loader, json_string(&loader->filler.scratch, name), key_only, &input, error));
        if (input < 0) continue;
        Text type = plain_text(loader, json_get(at.value, "type"));
        if (!decode_wal2json_value(loader, type, value, column_type(loader, input), &datum))
            return filler_fail(&loader->filler, input);
        TRY(loader_read_datum(loader, input, datum));
    }
    // wal2json has no placeholder. An update just leaves out a large value that has not changed.
    for (int i = 0; image->of_update && i < loader->table.columns.count; i++)
        if (loader->filler.omitted[i] && type_holds_text(loader->table.columns.items[i].type) && !loader->computed[i] &&
            loader->defaults[i].null)
            loader->filler.omitted[i] = OMITTED_UNCHANGED;
    return true;
}

static bool read_image(Loader *loader, const Image *image, bool key_only, Error *error) {
    loader_start_row(loader);
    loader->change = image->change;
    return image->read(loader, image, key_only, error);
}

// Without its key, nobody can tell which row a change is for, or whether an update gave the row another key.
static bool read_old_key(Loader *loader, const Image *old, Error *error) {
    TRY(read_image(loader, old, true, error));
    FOR_EACH (index, loader->key)
        if (loader->filler.omitted[*index] || loader->filler.row[*index].null)
            return FAIL(error, EINVAL,
                        "the key column %s is missing from \"%s\"; the source's replica identity must cover the key",
                        loader->table.columns.items[*index].name, old->name);
    return true;
}

static bool add_insert(Loader *loader, const Image *new, RowChangeKind kind, Error *error) {
    return read_image(loader, new, false, error) && add(loader, kind, error);
}

static bool add_delete(Loader *loader, const Image *old, Error *error) {
    return read_old_key(loader, old, error) && add(loader, ROW_DELETE, error);
}

// A large value in the key that has not changed is only in the old row.
static bool read_new_row(Loader *loader, const Image *new, const Value *old_key, Error *error) {
    TRY(read_image(loader, new, false, error));
    for (int i = 0; i < loader->key.count; i++) {
        int index = loader->key.items[i];
        if (loader->filler.omitted[index] != OMITTED_UNCHANGED) continue;
        loader->filler.omitted[index] = false;
        loader->filler.row[index] = old_key[i];
    }
    return true;
}

static bool add_update(Loader *loader, const Image *old, const Image *new, Error *error) {
    SCOPED_BUFFER(before);
    SCOPED_BUFFER(after);
    if (!old->json.size || json_is(old->json, JSON_NULL)) return add_insert(loader, new, ROW_PUT, error);
    TRY(read_old_key(loader, old, error));
    encode_key(loader, &before);
    Value *old_key = NEW_ARRAY(&loader->filler.scratch, Value, loader->key.count);
    for (int i = 0; i < loader->key.count; i++) old_key[i] = loader->filler.row[loader->key.items[i]];
    TRY(read_new_row(loader, new, old_key, error));
    encode_key(loader, &after);
    if (text_equal(text_in(&before), text_in(&after))) return add(loader, ROW_PUT, error);
    return add_delete(loader, old, error) && read_new_row(loader, new, old_key, error) && add(loader, ROW_MOVE, error);
}

// What an event's "source" tells. Each connector has some of it.
#define SOURCE_MEMBERS "db schema table txId gtid lsn sequence ts_ms scn"
enum { AT_DB, AT_SCHEMA, AT_TABLE, AT_TX_ID, AT_GTID, AT_LSN, AT_SEQUENCE, AT_TIME, AT_SCN, AT_COUNT };

static void read_source(Loader *loader, Text json, Text *source) {
    for (int i = 0; i < AT_COUNT; i++) source[i] = text_of("");
    if (!json_is(json, JSON_OBJECT)) return;
    for (JsonCursor at = json_open(json); json_next(&at);) {
        int index = word_index(SOURCE_MEMBERS, json_string(&loader->filler.scratch, at.key));
        if (index >= 0) source[index] = plain_text(loader, at.value);
    }
}

static EventPosition event_position(Loader *loader, const Text *source) {
    EventPosition position = {0};
    Text sequence, first; // ["24023119","24023128"]
    if (!text_to_int(source[AT_LSN], &position.lsn)) return (EventPosition){0};
    text_to_int(source[AT_TIME], &position.time);
    if (source[AT_SEQUENCE].size && json_parse(&loader->filler.scratch, source[AT_SEQUENCE], &sequence, &(Error){0}) &&
        json_element(sequence, 0, &first))
        text_to_int(plain_text(loader, first), &position.previous_commit);
    return position;
}

static Text transaction_name(Loader *loader, const Text *members, const Text *source) {
    if (source[AT_TX_ID].size) return source[AT_TX_ID];
    if (source[AT_GTID].size) return source[AT_GTID];
    return plain_text(loader, json_get(members[TRANSACTION], "id"));
}

static bool add_debezium(Loader *loader, const Text *members, Error *error) {
    Text op = plain_text(loader, members[OP]), source[AT_COUNT];
    if (word_index("c r u d t m", op) < 0)
        return FAIL(error, EINVAL, "Debezium's \"op\" must be c, r, u, d, t or m, not '%s'", EXCERPT(op));
    if (text_is(op, "m")) return true;
    read_source(loader, members[SOURCE], source);
    bool of_snapshot = text_is(op, "r");
    upstream_note_change(&loader->upstream, loader->rows, loader->file.scanner.line,
                         of_snapshot ? text_of("") : transaction_name(loader, members, source));
    TRY(upstream_check_table(&loader->upstream, &loader->arena, source[source[AT_SCHEMA].size ? AT_SCHEMA : AT_DB],
                             source[AT_TABLE], error));

    RowChange change = {.is_event = true};
    if (loader->feed && !of_snapshot) change.position = event_position(loader, source);
    Image before = {read_debezium_row, "before", members[BEFORE],
                    debezium_field(members[SCHEMA], text_of("\"before\"")), change};
    Image after = {read_debezium_row, "after", members[AFTER], debezium_field(members[SCHEMA], text_of("\"after\"")),
                   change};

    // A change of key comes as a deletion and a creation, both from one place in the source's log.
    bool has_place = source[AT_LSN].size || source[AT_SCN].size;
    uint64_t place = has_place ? XXH3_64bits(members[SOURCE].data, members[SOURCE].size) : 0;
    bool moves = place && place == loader->deleted_at;
    loader->deleted_at = text_is(op, "d") ? place : 0;

    if (text_is(op, "u")) return add_update(loader, &before, &after, error);
    if (text_is(op, "d")) return add_delete(loader, &before, error);
    if (!text_is(op, "t")) return add_insert(loader, &after, moves ? ROW_MOVE : ROW_PUT, error);
    loader->change = change;
    return add(loader, ROW_TRUNCATE, error);
}

// Debezium goes on from where it was, so a BEGIN that comes again does not mean that the events so far will.
static bool add_debezium_mark(Loader *loader, Text status, Error *error) {
    Upstream *upstream = &loader->upstream;
    if (text_is(status, "END")) return upstream_commit(upstream, error);
    return upstream->open == TRANSACTION_MARKED ||
           upstream_begin(upstream, loader->rows, loader->file.scanner.line, 0, error);
}

// The position that B has is that of the transaction's commit.
static bool begin_wal2json(Loader *loader, Text lsn, Error *error) {
    uint64_t position = 0;
    if (lsn.size && !position_parse(lsn, &position))
        return FAIL(error, EINVAL, "'%s' is not a position in PostgreSQL's log", EXCERPT(lsn));
    return upstream_begin(&loader->upstream, loader->rows, loader->file.scanner.line, position, error);
}

static bool add_wal2json(Loader *loader, const Text *members, Error *error) {
    Upstream *upstream = &loader->upstream;
    Text action = plain_text(loader, members[ACTION]);
    if (text_is(action, "B")) return begin_wal2json(loader, plain_text(loader, members[LSN]), error);
    if (text_is(action, "C")) return upstream_commit(upstream, error);
    if (text_is(action, "M") || upstream_is_replaying(upstream)) return true;
    if (word_index("I U D T", action) < 0)
        return FAIL(error, EINVAL, "wal2json's \"action\" must be I, U, D, T, B, C or M, not '%s'", EXCERPT(action));
    upstream_note_change(upstream, loader->rows, loader->file.scanner.line, text_of(""));
    TRY(upstream_check_table(upstream, &loader->arena, plain_text(loader, members[SCHEMA]),
                             plain_text(loader, members[TABLE]), error));
    Image identity = {read_wal2json_row, "identity", members[IDENTITY]};
    Image columns = {read_wal2json_row, "columns", members[COLUMNS], .of_update = text_is(action, "U")};
    if (text_is(action, "I")) return add_insert(loader, &columns, ROW_PUT, error);
    if (text_is(action, "U")) return add_update(loader, &identity, &columns, error);
    if (text_is(action, "D")) return add_delete(loader, &identity, error);
    return add(loader, ROW_TRUNCATE, error);
}

// The scanner has left the numerals as they were written, which a stream's row does not need.
static bool add_stream_json(Loader *loader, Error *error) {
    FOR_EACH (cell, loader->file.scanner.record.cells)
        if (!json_is(cell->text, JSON_STRING)) TRY(json_parse(&loader->filler.scratch, cell->text, &cell->text, error));
    return add_stream_row(loader, error);
}

bool loader_add_change(Loader *loader, Error *error) {
    const Record *record = &loader->file.scanner.record;
    Text members[MEMBER_COUNT] = {0};
    if (loader->file.format.dialect.format != FORMAT_JSONL) return add_stream_row(loader, error);
    if (!record->is_object) members[PAYLOAD] = record->cells.items[0].text;
    FOR_EACH (cell, record->cells)
        if (cell->key.data) note_member(members, cell->key, cell->text);
    if (members[IS_STREAM].size) return add_stream_json(loader, error);
    int64_t member_count = record->cells.count;
    if (record->is_object && json_is(members[PAYLOAD], JSON_OBJECT)) {
        member_count = 0;
        for (JsonCursor at = json_open(members[PAYLOAD]); json_next(&at); member_count++)
            note_member(members, json_string(&loader->filler.scratch, at.key), at.value);
    }
    if (members[OP].size) return add_debezium(loader, members, error);
    if (members[ACTION].size) return add_wal2json(loader, members, error);

    Text status = plain_text(loader, members[STATUS]);
    if (word_index("BEGIN END", status) >= 0) return add_debezium_mark(loader, status, error);
    bool is_tombstone = json_is(members[PAYLOAD], JSON_NULL) && member_count <= 2; // it follows a deletion, for Kafka
    bool is_heartbeat = members[TS_MS].size && member_count == 1;
    if (is_tombstone || is_heartbeat) return true;
    if (members[FORMAT_1].size)
        return FAIL(error, EINVAL, "wal2json's format 1 is not supported; give it the option format-version=2");
    return FAIL(
        error, EINVAL,
        "the record is not a change: it needs a stream's METADATA$ACTION, Debezium's \"op\" or wal2json's \"action\"");
}
