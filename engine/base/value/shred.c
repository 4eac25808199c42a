// Each document is walked once, and adds to a tree of paths. Arrays are not entered.
#include "base/value/shred.h"

#include "base/map.h"
#include "base/value/json.h"

enum { FAIR_SHARE = 8, SMALL_SHARE = 32 };
// These keep the directory small where keys are data. What they leave out is followed through the text.
enum { MOST_DEPTH = 8, MOST_PATHS = 8192, LONGEST_NAME = 256 };

typedef struct Branch {
    ListedPath path;
    Text key;                    // the last, as JSON
    int ends;                    // how many of its values are not objects
    size_t bytes;                // of all its values
    struct Branch *first, *next; // the member and the sibling that came last time, and are likely to again
} Branch;

typedef struct {
    Arena *arena;
    Map by_name;
    LIST(Branch *) branches;
    Buffer name;
    // The document at hand.
    int row;
    const char *document;
    PlaceCursor places;
} Tree;

// NULL if there is no room for it.
static Branch *find_branch(Tree *tree, const Branch *parent, Text key) {
    tree->name.size = 0;
    buffer_text(&tree->name, parent->path.name);
    if (tree->name.size + key.size > LONGEST_NAME) return NULL;
    buffer_add(&tree->name, key.data, key.size);
    Branch *branch = map_get(&tree->by_name, text_in(&tree->name));
    if (branch || tree->branches.count == MOST_PATHS) return branch;
    branch = *map_slot(&tree->by_name, text_in(&tree->name)) = NEW(tree->arena, Branch);
    *branch = (Branch){{arena_text(tree->arena, buffer_string(&tree->name))}, key};
    PUSH(tree->arena, tree->branches, branch);
    return branch;
}

static void add_members(Tree *tree, Branch *parent, Text object, int depth) {
    Branch **likely = &parent->first;
    for (JsonCursor at = json_open(object); json_next(&at);) {
        if (json_kind(at.value) == JSON_UNDEFINED) continue;
        Branch *branch = *likely && text_equal((*likely)->key, at.key) ? *likely : find_branch(tree, parent, at.key);
        parent->path.open |= !branch;
        if (!branch) continue;
        *likely = branch;
        likely = &branch->next;
        int64_t place = place_cursor_seek(&tree->places, (size_t)(at.value.data - tree->document));
        PUSH(tree->arena, branch->path.spans, (ValueSpan){tree->row, place, at.value});
        branch->bytes += at.value.size;
        if (json_kind(at.value) != JSON_OBJECT)
            branch->ends++;
        else if (depth < MOST_DEPTH)
            add_members(tree, branch, at.value, depth + 1);
        else
            branch->path.open = true;
    }
}

// The members of objects have vectors too, so only small objects are worth a second copy.
static bool is_common(const Branch *branch, int count, size_t bytes) {
    return (branch->bytes <= bytes / SMALL_SHARE ? branch->path.spans.count : branch->ends) >=
           MAX(count / FAIR_SHARE, 1);
}

static Shred shred_of(const Tree *tree, const ListedPath *path, int count) {
    Shred shred = {path->name, vector_repeat(tree->arena, type_of(TYPE_VARIANT), &NULL_VALUE, count)};
    FOR_EACH (span, path->spans) vector_set(&shred.values, span->row, &(Value){.text = span->value});
    return shred;
}

bool shred_documents(Arena *arena, Text documents, Shredded *out) {
    Tree tree = {arena, {.arena = arena}};
    Branch root = {{""}};
    Packed packed;
    if (!packed_open(arena, &documents, &packed) || !ONE_OF(packed.packing, PACKED_TEXTS, PACKED_DICTIONARY))
        return false;
    Vector texts = packed_take(arena, &packed, 0, first_rows(packed.count));
    size_t bytes = 0;
    for (; tree.row < packed.count; tree.row++) {
        Value document = vector_get(&texts, tree.row);
        bytes += document.text.size;
        if (document.null || json_kind(document.text) != JSON_OBJECT) continue;
        tree.document = document.text.data;
        tree.places = place_cursor_open(&packed, tree.row);
        add_members(&tree, &root, document.text, 1);
    }
    map_free(&tree.by_name);
    buffer_free(&tree.name);

    *out = (Shredded){0};
    ListedPaths listed = {0};
    PUSH(arena, listed, root.path);
    FOR_EACH (branch, tree.branches) {
        bool common = is_common(*branch, packed.count, bytes) && out->shreds.count < MOST_SHREDS;
        if (common) PUSH(arena, out->shreds, shred_of(&tree, &(*branch)->path, packed.count));
        if (!common || (*branch)->path.open) PUSH(arena, listed, (*branch)->path);
    }
    out->directory = path_directory_make(arena, listed);
    return true;
}
