// `names` has three vectors: the names in order, whether each is open, and where its spans end. A path's spans are
// three more: the rows, the places and the sizes.
#include "base/value/path_directory.h"

#include "base/value/json.h"

enum { NAME, OPEN, END, WIDTH };
enum { ROW, PLACE, SIZE };

const char *json_path_name(Arena *arena, Texts keys) {
    SCOPED_BUFFER(name);
    FOR_EACH (key, keys) json_print_string(&name, *key);
    return arena_text(arena, buffer_string(&name));
}

Value json_path_follow(Value document, Texts keys) {
    FOR_EACH (key, keys)
        if (document.null || !json_member(document.text, *key, &document.text) ||
            json_kind(document.text) == JSON_UNDEFINED)
            return NULL_VALUE;
    return document;
}

static Chunk three_vectors(Arena *arena, VectorForm first, int count) {
    Chunk chunk = chunk_new(arena, WIDTH, count);
    for (int i = 0; i < WIDTH; i++) chunk.vectors[i] = vector_new(arena, i ? FORM_INTS : first, count);
    return chunk;
}

// The names stay plain, to be searched where they lie.
static void pack_vectors(Buffer *out, Chunk chunk) {
    for (int i = 0; chunk.count && i < chunk.width; i++)
        vector_pack(out, &chunk.vectors[i], chunk.count, chunk.vectors[i].form == FORM_INTS);
}

static void pack_spans(Buffer *out, ValueSpans spans) {
    SCOPED_ARENA(arena);
    Chunk chunk = three_vectors(&arena, FORM_INTS, spans.count);
    for (int i = 0; i < spans.count; i++) {
        chunk.vectors[ROW].ints[i] = spans.items[i].row;
        chunk.vectors[PLACE].ints[i] = spans.items[i].place;
        chunk.vectors[SIZE].ints[i] = (int64_t)spans.items[i].value.size;
    }
    pack_vectors(out, chunk);
}

static int compare_names(const void *one, const void *other) {
    return strcmp(((const ListedPath *)one)->name, ((const ListedPath *)other)->name);
}

PathDirectory path_directory_make(Arena *arena, ListedPaths paths) {
    assert(paths.count);
    qsort(paths.items, (size_t)paths.count, sizeof(ListedPath), compare_names);
    SCOPED_BUFFER(names);
    SCOPED_BUFFER(spans);
    Chunk entries = three_vectors(arena, FORM_TEXTS, paths.count);
    for (int i = 0; i < paths.count; i++) {
        pack_spans(&spans, paths.items[i].spans);
        entries.vectors[NAME].texts[i] = text_of(paths.items[i].name);
        entries.vectors[OPEN].ints[i] = paths.items[i].open;
        entries.vectors[END].ints[i] = (int64_t)spans.size;
    }
    pack_vectors(&names, entries);
    return (PathDirectory){text_copy(arena, text_in(&names)), text_copy(arena, text_in(&spans))};
}

static bool open_vectors(Arena *arena, Text bytes, Packing first, Packed out[WIDTH]) {
    for (int i = 0; i < WIDTH; i++)
        if (!packed_open(arena, &bytes, &out[i]) || out[i].packing != (i ? PACKED_OFFSETS : first) || out[i].nulls ||
            out[i].count != out->count)
            return false;
    return true;
}

static Value item_of(Arena *arena, const Packed *packed, int row) {
    Vector one = packed_take(arena, packed, row, first_rows(1));
    return vector_get(&one, 0);
}

// Or -1.
static int find_name(Arena *arena, const Packed *names, const char *name) {
    for (int low = 0, high = names->count; low < high;) {
        int middle = low + (high - low) / 2, order = text_compare(item_of(arena, names, middle).text, text_of(name));
        if (!order) return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

bool path_directory_find(Arena *arena, Text names, Texts keys, PathPlace *out) {
    Packed entries[WIDTH];
    if (!open_vectors(arena, names, PACKED_TEXTS, entries)) return false;
    for (int depth = keys.count; depth >= 0; depth--) {
        int entry = find_name(arena, &entries[NAME], json_path_name(arena, (Texts){keys.items, depth}));
        if (entry < 0) continue;
        int64_t start = entry ? (int64_t)item_of(arena, &entries[END], entry - 1).n : 0,
                end = (int64_t)item_of(arena, &entries[END], entry).n;
        if (start < 0 || end < start) return false;
        *out = (PathPlace){depth == keys.count || item_of(arena, &entries[OPEN], entry).n, depth, start, end - start};
        return true;
    }
    return false; // the empty path is always listed
}

bool path_values_read(Arena *arena, Text spans, PackedSource *documents, int rows, Vector *out) {
    Packed packed[WIDTH];
    if (!open_vectors(arena, spans, PACKED_OFFSETS, packed) || packed->count > rows) return false;
    int count = packed->count;
    const int64_t *numbers[WIDTH];
    for (int i = 0; i < WIDTH; i++) numbers[i] = packed_take(arena, &packed[i], 0, first_rows(count)).ints;
    Text *values = RAW_ARRAY(arena, Text, count);
    if (!packed_fetch_places(arena, documents, numbers[PLACE], numbers[SIZE], count, values)) return false;
    for (int i = 0; i < count; i++) {
        if (numbers[ROW][i] < 0 || numbers[ROW][i] >= rows || !values[i].size) return false;
        vector_set(out, (int)numbers[ROW][i], &(Value){.text = values[i]});
    }
    return true;
}
