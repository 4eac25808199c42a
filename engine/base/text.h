// Slices of UTF-8 text, and the operations on them that do not depend on the locale.
#pragma once

#include "buffer.h"

// Borrowed bytes; not NUL-terminated.
typedef struct {
    const char *data;
    size_t size;
} Text;
typedef LIST(Text) Texts;

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}
static inline Text text_in(const Buffer *buffer) {
    return (Text){buffer->data ? buffer->data : "", buffer->size};
}
// The bytes must not be the buffer's own.
static inline void buffer_set(Buffer *buffer, Text bytes) {
    buffer->size = 0;
    buffer_add(buffer, bytes.data, bytes.size);
}
static inline Text text_from(Text text, size_t start) {
    return (Text){text.data + start, text.size - start};
}
static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
static inline bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}
static inline bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}
static inline char ascii_upper(char c) {
    return (char)(c >= 'a' && c <= 'z' ? c - 32 : c);
}
static inline char ascii_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + 32 : c);
}
static inline bool same(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

Text text_copy(Arena *arena, Text text); // the copy is NUL-terminated
Text text_trim(Text text);
int text_count_lines(Text text); // its line feeds
int text_compare(Text a, Text b);
static inline bool text_equal(Text a, Text b) {
    return a.size == b.size && (!a.size || (*a.data == *b.data && (a.size == 1 || !memcmp(a.data, b.data, a.size))));
}
bool text_is(Text text, const char *word);          // ignores ASCII case
bool text_take(Text *text, const char *prefix);     // removes the prefix if it is there, ignoring ASCII case
bool text_take_end(Text *text, const char *suffix); // likewise
Text text_take_word(Text *text);                    // up to the next white space
bool text_to_int(Text text, int64_t *out);
int hex_digit(char c); // -1 if it is none
char *text_upper_ascii(Arena *arena, Text text);
char *text_lower_ascii(Arena *arena, Text text);

// The position of `word` among the space-separated `words`, ignoring ASCII case, or -1.
int word_index(const char *words, Text word);
static inline bool word_in(const char *words, const char *word) {
    return word && word_index(words, text_of(word)) >= 0;
}

// The value of an enum that has this name, or else 0. `names` has NULL for 0, then each value's name, and NULL again.
static inline int name_number(const char *const names[], const char *name) {
    for (int i = 1; names[i]; i++)
        if (same(names[i], name)) return i;
    return 0;
}

// Writes text so that it stays on one line: control characters and bytes that are not UTF-8 become escapes.
void text_print_line(Buffer *out, Text text);

// Writes text between two `quote` characters, doubling those inside.
void text_print_quoted(Buffer *out, Text text, char quote);
Text text_undouble(Arena *arena, Text text, char quote); // the inside of a quoted field

// The start of a value, for a message. Lives until the end of the calling block.
#define EXCERPT(text) text_excerpt((char[EXCERPT_SIZE]){0}, text)
enum { EXCERPT_SIZE = 104 };
const char *text_excerpt(char *space, Text text);

// Finds the likeliest intended name: offer each candidate, then read `best`, which stays NULL if none is close.
typedef struct {
    const char *wanted, *best;
    size_t distance;
} Suggestion;
void suggestion_offer(Suggestion *suggestion, const char *candidate);

// SQL's LIKE. `escape` is a code point, or -1.
bool text_like(Text text, Text pattern, int32_t escape, bool ignore_case);
// Trying again after each % can take the product of the two sizes. This gives up when `steps` has run down to zero.
bool text_like_within(Text text, Text pattern, int32_t escape, bool ignore_case, int64_t *steps);

size_t utf8_valid_prefix(Text text);
size_t utf8_length(Text text);
size_t utf8_width(Text text);                                   // in terminal columns
size_t utf8_offset(Text text, size_t characters);               // at most text.size
size_t utf8_floor(const char *data, size_t size, size_t limit); // the longest whole prefix within limit
int32_t utf8_take(Text *text);                                  // text must not be empty
void utf8_print(Buffer *out, int32_t code_point);
Text utf8_change_case(Arena *arena, Text text, bool upper);

bool path_is_within(const char *path, const char *directory); // or is it; nothing is within NULL
const char *path_last_part(const char *path);
