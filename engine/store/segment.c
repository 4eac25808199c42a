// Opens a segment by its directory, and reads its parts from their pages.
#include "store/segment.h"

#include "base/value/path_directory.h"
#include "store/image.h"
#include "store/parts.h"
#include "store/records.h"

// A page's id has its segment's above the bits of its own number.
enum { PAGE_BITS = 20 };

enum { ROWS_PER_FETCH = 32 }; // to pick out one value costs as much as to unpack that many

static int64_t page_id(int64_t segment, size_t offset) {
    return (segment << PAGE_BITS) + (int64_t)(offset / PAGE_BYTES);
}

void table_damaged(Db *db, const Table *table) {
    if (db->reports_to) db = db->reports_to;
    if (!db->failure.code || db->is_damaged)
        error_set(&db->failure, EIO, NOWHERE, "the store is damaged: the rows of %s cannot be read",
                  table->object->name);
}

void table_read_end(const TableRead *read) {
    if (!read->had_failed && read->db->is_damaged) table_damaged(read->db, read->table);
}

static bool damaged(const Segment *segment) {
    table_damaged(segment->db, segment->table);
    return false;
}

static bool take_numbers(Text *directory, uint64_t *numbers, int count) {
    for (int i = 0; i < count; i++)
        if (!varint_take(directory, &numbers[i])) return false;
    return true;
}

static bool take_parts(Segment *segment, Text *directory) {
    enum { COLUMN, KIND, SIZE, LOW, HIGH, PATH_SIZE, NUMBER_COUNT };
    uint64_t count;
    size_t start = 0;
    if (!varint_take(directory, &count)) return false;
    for (uint64_t n[NUMBER_COUNT]; count--; start += n[SIZE]) {
        if (!take_numbers(directory, n, NUMBER_COUNT) || n[PATH_SIZE] > directory->size || n[SIZE] > INT32_MAX)
            return false;
        Text path = {directory->data, n[PATH_SIZE]};
        PUSH(segment->arena, segment->parts,
             (SegmentPart){(int)n[COLUMN], (PartKind)n[KIND], path, start, n[SIZE], unzigzag(n[LOW]),
                           unzigzag(n[HIGH])});
        *directory = text_from(*directory, path.size);
    }
    return true;
}

static bool take_runs(Segment *segment, Text directory) {
    enum { SKIPPED, LENGTH, NUMBER_COUNT };
    int64_t id = 0;
    for (uint64_t n[NUMBER_COUNT]; directory.size; id += (int64_t)n[LENGTH]) {
        if (!take_numbers(&directory, n, NUMBER_COUNT) || n[LENGTH] > (uint64_t)(SEGMENT_ROWS - segment->count))
            return false;
        id += (int64_t)n[SKIPPED];
        PUSH(segment->arena, segment->runs, (IdRun){id, segment->count});
        segment->count += (int)n[LENGTH];
    }
    PUSH(segment->arena, segment->runs, (IdRun){INT64_MAX, segment->count});
    return segment->count > 0;
}

bool segment_open(Segment *segment, Db *db, Arena *arena, const Table *table, int64_t id) {
    SCOPED_RECORD(record, db, SEGMENTS, INT(id));
    *segment = (Segment){.db = record.statement ? record.db : db, .table = table, .arena = arena, .id = id};
    if (!record.statement) return damaged(segment);
    segment->cache = db->store ? db->store->pages : NULL;
    Text directory = text_copy(arena, db_bytes(&record, 1));
    return (take_parts(segment, &directory) && take_runs(segment, directory)) || damaged(segment);
}

static const SegmentPart *find_part(const Segment *segment, int column, PartKind kind, Text path) {
    // The values come first, in the order of their columns, so this mostly finds them at once.
    const SegmentPart *likely = column <= segment->parts.count ? &segment->parts.items[column - 1] : NULL;
    if (likely && kind == PART_VALUES && likely->column == column && likely->kind == kind) return likely;
    FOR_EACH (part, segment->parts)
        if (part->column == column && part->kind == kind && text_equal(part->path, path)) return part;
    return NULL;
}

const SegmentPart *segment_part(const Segment *segment, int column, PartKind kind) {
    return find_part(segment, column, kind, text_of(""));
}

bool segment_has_dropped_column(const Segment *segment) {
    int unknown = 0;
    FOR_EACH (part, segment->parts) unknown += part->kind == PART_VALUES;
    FOR_EACH (column, segment->table->columns) unknown -= segment_part(segment, column->id, PART_VALUES) != NULL;
    return unknown > 0;
}

// The last run that starts no later than the id or the row, whichever is not -1; else the first.
static const IdRun *run_with(const Segment *segment, int64_t id, int row) {
    int low = 0;
    for (int high = segment->runs.count - 2; low < high;) {
        int middle = high - (high - low) / 2;
        const IdRun *run = &segment->runs.items[middle];
        if (run->id <= id || run->row <= row)
            low = middle;
        else
            high = middle - 1;
    }
    return &segment->runs.items[low];
}

int segment_row_from(const Segment *segment, int64_t id) {
    const IdRun *run = run_with(segment, id, -1);
    return (int)MIN(run->row + MAX(id - run->id, 0), run[1].row);
}

int64_t segment_id_of(const Segment *segment, int row) {
    const IdRun *run = run_with(segment, -1, row);
    return run->id + row - run->row;
}

Vector segment_ids(const Segment *segment, Arena *arena, Selection rows, int64_t first) {
    Vector ids = vector_new(arena, FORM_INTS, rows.count);
    const IdRun *run = segment->runs.items;
    for (int i = 0; i < rows.count; i++) {
        int row = selected_row(rows, i);
        while (row >= run[1].row) run++;
        ids.ints[i] = first + run->id + row - run->row;
    }
    return ids;
}

// Of the bytes from `start` to `end`, how many are on the page of the first.
static size_t size_on_page(size_t start, size_t end) {
    return MIN(end - start, PAGE_BYTES - start % PAGE_BYTES);
}

static bool read_stored(const Segment *segment, size_t start, size_t end, char *out) {
    SCOPED_QUERY(pages, segment->db, "SELECT id, bytes FROM segment_pages WHERE id BETWEEN ? AND ?",
                 INT(page_id(segment->id, start)), INT(page_id(segment->id, end - 1)));
    while (start < end) {
        int64_t id = page_id(segment->id, start);
        if (!db_next(&pages) || db_int(&pages, 0) != id) return false;
        Text page = db_bytes(&pages, 1);
        size_t size = size_on_page(start, end);
        if (start % PAGE_BYTES + size > page.size) return false;
        if (segment->cache && !segment->passing) page_cache_add(segment->cache, id, page);
        out = mempcpy(out, page.data + start % PAGE_BYTES, size);
        start += size;
    }
    return true;
}

static bool read_bytes(const Segment *segment, size_t start, size_t end, char *out) {
    while (start < end) {
        size_t size = size_on_page(start, end);
        if (!segment->cache ||
            !page_cache_read(segment->cache, page_id(segment->id, start), start % PAGE_BYTES, size, out))
            return read_stored(segment, start, end, out);
        out += size;
        start += size;
    }
    return true;
}

static bool read_part(const Segment *segment, Arena *arena, const SegmentPart *part, Text *out) {
    char *bytes = arena_take(arena, part->size);
    *out = (Text){bytes, part->size};
    return read_bytes(segment, part->start, part->start + part->size, bytes);
}

// For reading a few bytes of a part here and there.
typedef struct {
    PackedSource base;
    Segment *segment;
    const SegmentPart *part;
} PartSource;

static bool read_within_part(PackedSource *base, size_t offset, size_t size, Text *out) {
    const PartSource *source = (PartSource *)base;
    Segment *segment = source->segment;
    if (offset > base->size || size > base->size - offset) return false;
    return read_part(segment, segment->arena, &(SegmentPart){.start = source->part->start + offset, .size = size}, out);
}

static PartSource source_of(Segment *segment, const SegmentPart *part) {
    return (PartSource){{read_within_part, part->size}, segment, part};
}

static bool read_packed(const Segment *segment, Arena *arena, const SegmentPart *part, Type type, Packed *out) {
    Text bytes;
    return read_part(segment, arena, part, &bytes) && packed_open(arena, &bytes, out) && out->count == segment->count &&
           packed_has_form(out, form_of(type));
}

// The values of a path that the column's directory lists, each read from the middle of its document.
static bool read_listed(Segment *segment, Arena *arena, const Column *column, PathPlace path, Vector *out) {
    const SegmentPart *part = segment_part(segment, column->id, PART_SPANS);
    if (!part) return false;
    PartSource lists = source_of(segment, part);
    PartSource documents = source_of(segment, segment_part(segment, column->id, PART_VALUES));
    Text bytes;
    return read_within_part(&lists.base, (size_t)path.start, (size_t)path.size, &bytes) &&
           path_values_read(arena, bytes, &documents.base, segment->count, out);
}

// Of a path that has no part of its own. Without a directory, all of it is followed through the documents.
static bool read_rare_path(Segment *segment, Arena *arena, const Column *column, Texts keys, Packed *out) {
    const SegmentPart *names = segment_part(segment, column->id, PART_NAMES);
    PathPlace path = {.exists = true};
    Text bytes;
    if (names && !(read_part(segment, arena, names, &bytes) && path_directory_find(arena, bytes, keys, &path)))
        return false;
    Vector values = vector_repeat(arena, type_of(TYPE_VARIANT), &NULL_VALUE, segment->count);
    if (path.exists && path.depth) {
        if (!read_listed(segment, arena, column, path, &values)) return false;
    } else if (path.exists) {
        if (!read_packed(segment, arena, segment_part(segment, column->id, PART_VALUES), column->type, out))
            return false;
        values = packed_take(arena, out, 0, first_rows(segment->count));
    }
    Texts rest = {keys.items + path.depth, keys.count - path.depth};
    for (int row = 0; path.exists && rest.count && row < segment->count; row++) {
        Value value = json_path_follow(vector_get(&values, row), rest);
        vector_put(arena, &values, segment->count, row, &value);
    }
    *out = packed_not(values, segment->count);
    return true;
}

static const SegmentPart *part_for(const Segment *segment, Arena *arena, const Column *column, Texts path) {
    if (!path.count) return segment_part(segment, column->id, PART_VALUES);
    return find_part(segment, column->id, PART_PATH, text_of(json_path_name(arena, path)));
}

bool segment_read(Segment *segment, Arena *arena, const Column *column, Texts path, Packed *out) {
    const SegmentPart *part = part_for(segment, arena, column, path);
    if (part) return read_packed(segment, arena, part, column->type, out) || damaged(segment);
    if (segment_part(segment, column->id, PART_VALUES))
        return read_rare_path(segment, arena, column, path, out) || damaged(segment);
    Value missing = column_missing_value(column);
    if (path.count) missing = json_path_follow(missing, path);
    *out = packed_not(vector_repeat(arena, column->type, &missing, segment->count), segment->count);
    return true;
}

bool segment_take(Segment *segment, Arena *arena, const Column *column, Texts path, Selection rows, Vector *out) {
    const SegmentPart *part = part_for(segment, arena, column, path);
    if (part && rows.count <= segment->count / ROWS_PER_FETCH) {
        segment->passing = false; // a few rows are likely to be wanted again
        PartSource source = source_of(segment, part);
        bool ok = packed_fetch(arena, &source.base, rows, out);
        return (ok && (out->form == FORM_TEXTS) == type_holds_text(column->type)) || damaged(segment);
    }
    Packed whole;
    TRY(segment_read(segment, arena, column, path, &whole));
    *out = packed_take(arena, &whole, 0, rows);
    return true;
}

int64_t segment_save(Write *write, NewSegment *segment) {
    int64_t id = store_next_id(write->store, SEGMENTS);
    Text bytes = text_in(&segment->bytes);
    assert(bytes.size / PAGE_BYTES < 1 << PAGE_BITS);
    RECORD_PUT(write->db, SEGMENTS, INT(id), BYTES(text_in(&segment->directory)));
    for (size_t start = 0; start < bytes.size; start += PAGE_BYTES) {
        Text page = {bytes.data + start, MIN(bytes.size - start, PAGE_BYTES)};
        RECORD_PUT(write->db, SEGMENT_PAGES, INT(page_id(id, start)), BYTES(page));
    }
    buffer_free(&segment->directory);
    buffer_free(&segment->bytes);
    return id;
}

void segment_release(Write *write, int64_t id) {
    if (id) PUSH(&write->arena, write->released, id);
}

void segments_collect(Db *writer, IdList released) {
    assert(!writer->pending);
    FOR_EACH (id, released) {
        if (!*id || RECORDS_EXIST(writer, PIECES, "segment = ?", INT(*id)) ||
            RECORDS_EXIST(writer, UNDO_BLOCKS, "segment = ? AND segment > 0", INT(*id)))
            continue;
        RECORD_REMOVE(writer, SEGMENTS, INT(*id));
        RECORDS_REMOVE(writer, SEGMENT_PAGES, "id >= ? AND id < ?", INT(page_id(*id, 0)), INT(page_id(*id + 1, 0)));
    }
}

// Nothing that is committed can refer to them yet.
void segments_collect_own(Db *scratch) {
    SCOPED_ARENA(arena);
    IdList unused = db_ids(scratch, &arena,
                           "DELETE FROM segments WHERE id NOT IN (SELECT segment FROM pieces WHERE NOT gone"
                           " UNION ALL SELECT segment FROM undo_blocks WHERE NOT gone) RETURNING id",
                           DB_ARGUMENTS());
    FOR_EACH (id, unused)
        DB_RUN(scratch, "DELETE FROM segment_pages WHERE id >= ? AND id < ?", INT(page_id(*id, 0)),
               INT(page_id(*id + 1, 0)));
}
