// Writes and reads the steps of a path.
#include "base/value/json_path.h"

#include <inttypes.h>

static bool is_plain(Text key) {
    for (size_t i = 0; i < key.size; i++)
        if (!is_letter(key.data[i]) && !is_digit(key.data[i]) && key.data[i] != '_') return false;
    return key.size && !is_digit(key.data[0]);
}

void json_path_add(Buffer *path, PathStep step) {
    if (step.index >= 0) {
        buffer_printf(path, "[%" PRId64 "]", step.index);
    } else if (is_plain(step.key)) {
        if (path->size) buffer_char(path, '.');
        buffer_add(path, step.key.data, step.key.size);
    } else {
        buffer_text(path, "['");
        for (size_t i = 0; i < step.key.size; i++)
            buffer_repeat(path, step.key.data[i], step.key.data[i] == '\'' ? 2 : 1);
        buffer_text(path, "']");
    }
}

// `path` starts with a quote.
static bool take_quoted(Arena *arena, Text *path, Text *key) {
    const char quote[] = {path->data[0], '\0'};
    SCOPED_BUFFER(text);
    while (text_take(path, quote)) {
        const char *end = memchr(path->data, quote[0], path->size);
        if (!end) return false;
        size_t size = (size_t)(end - path->data) + 1;
        buffer_add(&text, path->data, size); // with the quote, which stays if another follows
        *path = text_from(*path, size);
    }
    text.size--;
    *key = text_copy(arena, text_in(&text));
    return true;
}

static bool take_bare(Text *path, Text *key) {
    *key = (Text){path->data, 0};
    while (key->size < path->size && !strchr(".:[]", path->data[key->size])) key->size++;
    *path = text_from(*path, key->size);
    return key->size > 0;
}

bool json_path_take(Arena *arena, Text *path, PathStep *out) {
    bool bracket = text_take(path, "[");
    bool quoted = path->size && ONE_OF(path->data[0], '"', '\'');
    out->index = -1;
    if (!(quoted ? take_quoted(arena, path, &out->key) : take_bare(path, &out->key))) return false;
    if (bracket && !quoted && !text_to_int(out->key, &out->index)) return false;
    if (bracket && !text_take(path, "]")) return false;
    if (!text_take(path, ".")) text_take(path, ":");
    return true;
}
