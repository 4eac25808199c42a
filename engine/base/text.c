// Comparing, trimming, quoting and matching text.
#include "base/text.h"

#include <stdio.h>
#include <utf8proc.h>

Text text_copy(Arena *arena, Text text) {
    return (Text){arena_bytes(arena, text.data, text.size), text.size};
}

Text text_trim(Text text) {
    while (text.size && is_space(text.data[0])) text = text_from(text, 1);
    while (text.size && is_space(text.data[text.size - 1])) text.size--;
    return text;
}

int text_compare(Text a, Text b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return order ? order : ORDER_OF(a.size, b.size);
}

int text_count_lines(Text text) {
    int lines = 0;
    for (const char *at = text.data, *end = at + text.size; (at = memchr(at, '\n', (size_t)(end - at))); at++) lines++;
    return lines;
}

static bool same_letters(const char *a, const char *b, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (ascii_upper(a[i]) != ascii_upper(b[i])) return false;
    return true;
}

bool text_is(Text text, const char *word) {
    return text.size == strlen(word) && same_letters(text.data, word, text.size);
}

bool text_take(Text *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || !same_letters(text->data, prefix, size)) return false;
    *text = text_from(*text, size);
    return true;
}

bool text_take_end(Text *text, const char *suffix) {
    size_t size = strlen(suffix);
    if (text->size < size || !same_letters(text->data + text->size - size, suffix, size)) return false;
    text->size -= size;
    return true;
}

Text text_take_word(Text *text) {
    *text = text_trim(*text);
    Text word = {text->data, 0};
    while (word.size < text->size && !is_space(text->data[word.size])) word.size++;
    *text = text_trim(text_from(*text, word.size));
    return word;
}

bool text_to_int(Text text, int64_t *out) {
    bool negative = text_take(&text, "-");
    int64_t number = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.data[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, text.data[i] - '0', &number))
            return false;
    *out = negative ? -number : number;
    return text.size > 0;
}

int hex_digit(char c) {
    if (is_digit(c)) return c - '0';
    c = ascii_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

char *text_upper_ascii(Arena *arena, Text text) {
    char *copy = arena_bytes(arena, text.data, text.size);
    for (size_t i = 0; i < text.size; i++) copy[i] = ascii_upper(copy[i]);
    return copy;
}

char *text_lower_ascii(Arena *arena, Text text) {
    char *copy = arena_bytes(arena, text.data, text.size);
    for (size_t i = 0; i < text.size; i++) copy[i] = ascii_lower(copy[i]);
    return copy;
}

int word_index(const char *words, Text word) {
    for (int index = 0; *words; index++) {
        const char *end = strchrnul(words, ' ');
        if ((size_t)(end - words) == word.size && same_letters(words, word.data, word.size)) return index;
        words = *end ? end + 1 : end;
    }
    return -1;
}

void text_print_line(Buffer *out, Text text) {
    size_t valid = utf8_valid_prefix(text);
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        bool stray = i == valid;
        if (stray) valid = i + 1 + utf8_valid_prefix(text_from(text, i + 1));
        if (c == '\n')
            buffer_text(out, "\\n");
        else if (c == '\r')
            buffer_text(out, "\\r");
        else if (c == '\t')
            buffer_text(out, "\\t");
        else if (c < 0x20 || c == 0x7f || stray)
            buffer_printf(out, "\\x%02x", c);
        else
            buffer_char(out, (char)c);
    }
}

void text_print_quoted(Buffer *out, Text text, char quote) {
    char *at = buffer_reserve(out, text.size * 2 + 2);
    *at++ = quote;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == quote) *at++ = quote;
        *at++ = text.data[i];
    }
    *at++ = quote;
    out->size = (size_t)(at - out->data);
}

const char *text_excerpt(char *space, Text text) {
    SCOPED_BUFFER(line);
    text_print_line(&line, (Text){text.data, utf8_floor(text.data, text.size, EXCERPT_SIZE + 4)});
    size_t size = utf8_floor(buffer_string(&line), line.size, EXCERPT_SIZE - 4);
    snprintf(space, EXCERPT_SIZE, "%.*s%s", (int)size, line.data, size < line.size ? "..." : "");
    return space;
}

enum { LONGEST_SUGGESTION = 64 };

// Insertions, deletions, substitutions and swaps of neighbours, ignoring case.
static size_t edit_distance(Text a, Text b) {
    uint8_t cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1] = {0};
    for (size_t i = 0; i <= a.size; i++)
        for (size_t j = 0; j <= b.size; j++) {
            int best = (int)(i + j);
            if (i && j) {
                best = cost[i - 1][j - 1] + !same_letters(a.data + i - 1, b.data + j - 1, 1);
                best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && same_letters(a.data + i - 1, b.data + j - 2, 1) &&
                same_letters(a.data + i - 2, b.data + j - 1, 1))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    return cost[a.size][b.size];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    Text wanted = text_of(suggestion->wanted), offered = text_of(candidate);
    if (wanted.size > LONGEST_SUGGESTION || offered.size > LONGEST_SUGGESTION) return;
    size_t distance = edit_distance(wanted, offered);
    if (distance > MIN(wanted.size / 3, 2) || (suggestion->best && distance >= suggestion->distance)) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

bool text_like(Text text, Text pattern, int32_t escape, bool ignore_case) {
    return text_like_within(text, pattern, escape, ignore_case, &(int64_t){INT64_MAX});
}

// memmem() is linear, but it first fills a table, which takes longer than searching a short text.
static const char *find_bytes(Text text, Text wanted) {
    enum { SHORT_TEXT = 256 };
    if (text.size > SHORT_TEXT) return memmem(text.data, text.size, wanted.data, wanted.size);
    const char *last = text.data + text.size - wanted.size;
    for (const char *at = text.data; at <= last && (at = memchr(at, *wanted.data, (size_t)(last - at) + 1)); at++)
        if (at[wanted.size - 1] == wanted.data[wanted.size - 1] && !memcmp(at, wanted.data, wanted.size)) return at;
    return NULL;
}

// For a pattern whose only wildcard is %. Each stretch between two of those is best matched as early as it can be, and
// in UTF-8 a match of bytes is one of whole characters.
static bool has_stretches(Text text, Text pattern) {
    for (bool at_start = true;; at_start = false) {
        size_t size = 0;
        while (size < pattern.size && pattern.data[size] != '%') size++;
        bool at_end = size == pattern.size;
        if (text.size < size || (at_start && at_end && text.size != size)) return false;
        const char *found = at_end ? text.data + text.size - size : text.data;
        if (size && !at_start && !at_end) found = find_bytes(text, (Text){pattern.data, size});
        if (size && (!found || memcmp(found, pattern.data, size) != 0)) return false;
        if (at_end) return true;
        text = text_from(text, (size_t)(found - text.data) + size);
        pattern = text_from(pattern, size + 1);
    }
}

bool text_like_within(Text text, Text pattern, int32_t escape, bool ignore_case, int64_t *steps) {
    if (escape < 0 && !ignore_case && pattern.size && !memchr(pattern.data, '_', pattern.size))
        return has_stretches(text, pattern);
    Text retry_text = {0}, retry_pattern = {0};
    while (text.size || pattern.size) {
        if (!--*steps) return false;
        if (pattern.size) {
            int32_t wanted = utf8_take(&pattern);
            bool literal = wanted == escape && pattern.size;
            if (literal) wanted = utf8_take(&pattern);
            if (wanted == '%' && !literal) {
                retry_text = text;
                retry_pattern = pattern;
                continue;
            }
            if (!text.size) return false;
            int32_t found = utf8_take(&text);
            if (found == wanted || (wanted == '_' && !literal)) continue;
            if (ignore_case && utf8proc_tolower(found) == utf8proc_tolower(wanted)) continue;
        }
        if (!retry_text.size) return false;
        utf8_take(&retry_text);
        text = retry_text;
        pattern = retry_pattern;
    }
    return true;
}

bool path_is_within(const char *path, const char *directory) {
    if (!directory) return false;
    size_t size = strlen(directory);
    return strncmp(path, directory, size) == 0 && (!path[size] || path[size] == '/');
}

const char *path_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

Text text_undouble(Arena *arena, Text text, char quote) {
    char *out = arena_alloc(arena, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        out[size++] = text.data[i];
        i += text.data[i] == quote;
    }
    return (Text){out, size};
}
