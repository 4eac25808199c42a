// A sample of the documents makes a tree of paths. Each document is then walked once, along the branches that are kept.
#include "value/shred.h"

#include "base/bits.h"
#include "value/json.h"

enum { SAMPLE = 256, FAIR_SHARE = 8, MOST_DEPTH = 5, MOST_KEYS = 256 };

typedef struct Branch {
    Text key; // as JSON
    int ends; // how many of the sample have something other than an object here
    LIST(struct Branch *) branches;
    int next; // the likeliest to be asked for, since keys come in order
    Vector values;
} Branch;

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

static Branch *find_branch(Branch *from, Text key) {
    for (int tried = 0; tried < from->branches.count; tried++) {
        if (from->next >= from->branches.count) from->next = 0;
        Branch *branch = from->branches.items[from->next++];
        if (text_equal(branch->key, key)) return branch;
    }
    return NULL;
}

static void note_paths(Arena *arena, Branch *from, Text json, int depth) {
    from->ends += json_kind(json) != JSON_OBJECT;
    for (JsonCursor at = json_open(json); at.object && depth < MOST_DEPTH && json_next(&at);) {
        Branch *branch = find_branch(from, at.key);
        if (!branch && from->branches.count == MOST_KEYS) continue;
        if (!branch) PUSH(arena, from->branches, branch = NEW(arena, Branch));
        branch->key = at.key;
        note_paths(arena, branch, at.value, depth + 1);
    }
}

typedef struct {
    Arena *arena;
    int count, least_ends, most;
    Shreds shreds;
} Choice;

// Cuts off the branches that lead to no path that is chosen.
static void choose_paths(Choice *choice, Branch *from, const char *name) {
    int kept = 0;
    for (int i = 0; i < from->branches.count; i++) {
        Branch *branch = from->branches.items[i];
        const char *own = arena_printf(choice->arena, "%s%.*s", name, (int)branch->key.size, branch->key.data);
        if (branch->ends >= choice->least_ends && choice->shreds.count < choice->most) {
            branch->values = vector_repeat(choice->arena, type_of(TYPE_VARIANT), &NULL_VALUE, choice->count);
            PUSH(choice->arena, choice->shreds, (Shred){own, branch->values});
        }
        choose_paths(choice, branch, own);
        if (branch->values.items || branch->branches.count) from->branches.items[kept++] = branch;
    }
    from->branches.count = kept;
}

static void take_values(Branch *from, Text json, int row) {
    if (from->values.items && json_kind(json) != JSON_UNDEFINED) vector_set(&from->values, row, &(Value){.text = json});
    for (JsonCursor at = json_open(json); at.object && from->branches.count && json_next(&at);) {
        Branch *branch = find_branch(from, at.key);
        if (branch) take_values(branch, at.value, row);
    }
}

Shreds shred_documents(Arena *arena, const Vector *documents, int count, int most) {
    Branch root = {0};
    int sampled = MIN(count, SAMPLE);
    for (int i = 0; i < sampled; i++) {
        // Not evenly spaced, lest the documents repeat with the same period.
        int row = count == sampled ? i : (int)(bits_mix((uint64_t)i) % (uint64_t)count);
        if (!vector_is_null(documents, row)) note_paths(arena, &root, documents->texts[row], 0);
    }
    Choice choice = {arena, count, MAX(sampled / FAIR_SHARE, 1), most};
    choose_paths(&choice, &root, "");
    for (int row = 0; root.branches.count && row < count; row++)
        if (!vector_is_null(documents, row)) take_values(&root, documents->texts[row], row);
    return choice.shreds;
}
