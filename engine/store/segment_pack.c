// Makes a segment's bytes. Its columns are packed side by side, on the cores that are free.
#include "base/cores.h"
#include "base/value/shred.h"
#include "store/image.h"
#include "store/segment.h"

enum { VALUES_PER_THREAD = 16384 }; // fewer are not worth starting one for

typedef struct {
    SegmentPart part;
    Buffer bytes;
} NewPart;

typedef struct {
    Arena arena;
    LIST(NewPart) parts; // its values first
} NewColumn;

typedef struct {
    const Table *table;
    Chunk rows;
    bool shredded;
    NewColumn *columns;
} Packer;

static NewPart *add_part(NewColumn *out, const Column *column, PartKind kind, const char *path) {
    SegmentPart part = {column->id, kind, text_of(path), .low = INT64_MIN, .high = INT64_MAX};
    PUSH(&out->arena, out->parts, (NewPart){part});
    return &out->parts.items[out->parts.count - 1];
}

static void add_paths(NewColumn *out, const Column *column, int count) {
    Shredded made;
    if (!shred_documents(&out->arena, text_in(&out->parts.items[0].bytes), &made)) return;
    FOR_EACH (shred, made.shreds)
        vector_pack(&add_part(out, column, PART_PATH, shred->name)->bytes, &shred->values, count, true);
    buffer_add(&add_part(out, column, PART_NAMES, "")->bytes, made.directory.names.data, made.directory.names.size);
    buffer_add(&add_part(out, column, PART_SPANS, "")->bytes, made.directory.spans.data, made.directory.spans.size);
}

static void pack_column(void *context, int index) {
    const Packer *packer = context;
    const Column *column = &packer->table->columns.items[index];
    const Vector *values = &packer->rows.vectors[index];
    NewColumn *out = &packer->columns[index];
    NewPart *part = add_part(out, column, PART_VALUES, "");
    vector_range(values, packer->rows.count, &part->part.low, &part->part.high);
    vector_pack(&part->bytes, values, packer->rows.count, true);
    if (packer->shredded && type_is_json(column->type) && !column->type.detail)
        add_paths(out, column, packer->rows.count);
}

static void move_part(NewSegment *segment, NewPart *from) {
    const SegmentPart *part = &from->part;
    uint64_t numbers[] = {(uint64_t)part->column, part->kind,         from->bytes.size,
                          zigzag(part->low),      zigzag(part->high), part->path.size};
    for (int i = 0; i < COUNT_OF(numbers); i++) varint_add(&segment->directory, numbers[i]);
    buffer_add(&segment->directory, part->path.data, part->path.size);
    buffer_add(&segment->bytes, from->bytes.data, from->bytes.size);
    buffer_free(&from->bytes);
}

static void add_runs(Buffer *directory, const int64_t *ids, int count, int64_t next) {
    for (int start = 0, end; start < count; start = end) {
        assert(ids[start] >= next);
        for (end = start + 1; end < count && ids[end] == ids[end - 1] + 1;) end++;
        varint_add(directory, (uint64_t)(ids[start] - next));
        varint_add(directory, (uint64_t)(end - start));
        next = ids[end - 1] + 1;
    }
}

NewSegment segment_pack(const Table *table, Chunk rows, int64_t first, bool shredded) {
    int width = table->columns.count;
    assert(rows.width == width + 1 && rows.count > 0 && rows.count <= SEGMENT_ROWS);
    SCOPED_ARENA(arena);
    Packer packer = {table, rows, shredded, NEW_ARRAY(&arena, NewColumn, width)};
    run_in_parallel(MIN(1 + rows.count * width / VALUES_PER_THREAD, MOST_THREADS), width, pack_column, &packer);

    NewSegment segment = {0};
    NewColumn *end = packer.columns + width;
    int parts = 0;
    for (NewColumn *column = packer.columns; column < end; column++) parts += column->parts.count;
    varint_add(&segment.directory, (uint64_t)parts);
    for (NewColumn *column = packer.columns; column < end; column++) move_part(&segment, &column->parts.items[0]);
    for (NewColumn *column = packer.columns; column < end; column++) {
        for (int i = 1; i < column->parts.count; i++) move_part(&segment, &column->parts.items[i]);
        arena_free(&column->arena);
    }
    add_runs(&segment.directory, rows.vectors[width].ints, rows.count, first);
    return segment;
}
