// The functions of base/text.h that know characters from bytes.
#include "base/text.h"

#include <utf8proc.h>

size_t utf8_valid_prefix(Text text) {
    size_t i = 0;
    while (i < text.size) {
        uint64_t word;
        if (text.size - i >= sizeof word) {
            memcpy(&word, text.data + i, sizeof word);
            if (!(word & 0x8080808080808080U)) {
                i += sizeof word;
                continue;
            }
        }
        int32_t code_point;
        utf8proc_ssize_t size =
            !(text.data[i] & 0x80)
                ? 1
                : utf8proc_iterate((const uint8_t *)text.data + i, (utf8proc_ssize_t)(text.size - i), &code_point);
        if (size < 1) break;
        i += (size_t)size;
    }
    return i;
}

static bool is_continuation(char c) {
    return (c & 0xc0) == 0x80;
}

size_t utf8_length(Text text) {
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++) length += !is_continuation(text.data[i]);
    return length;
}

size_t utf8_width(Text text) {
    size_t width = 0;
    while (text.size) width += (size_t)utf8proc_charwidth(utf8_take(&text));
    return width;
}

size_t utf8_offset(Text text, size_t characters) {
    for (size_t i = 0; i < text.size; i++)
        if (!is_continuation(text.data[i]) && characters-- == 0) return i;
    return text.size;
}

size_t utf8_floor(const char *data, size_t size, size_t limit) {
    if (size <= limit) return size;
    while (limit && is_continuation(data[limit])) limit--;
    return limit;
}

int32_t utf8_take(Text *text) {
    int32_t code_point = (unsigned char)text->data[0];
    utf8proc_ssize_t size =
        code_point < 0x80 ? 1
                          : utf8proc_iterate((const uint8_t *)text->data, (utf8proc_ssize_t)text->size, &code_point);
    *text = text_from(*text, size < 1 ? 1 : (size_t)size);
    return size < 1 ? 0xfffd : code_point;
}

void utf8_print(Buffer *out, int32_t code_point) {
    uint8_t *at = (uint8_t *)buffer_reserve(out, 4);
    out->size += (size_t)utf8proc_encode_char(code_point, at);
}

Text utf8_change_case(Arena *arena, Text text, bool upper) {
    enum { SHARP_S = 0xdf };
    SCOPED_BUFFER(out);
    while (text.size) {
        int32_t c = utf8_take(&text);
        if (c < 0x80)
            buffer_char(&out, (char)(upper ? ascii_upper((char)c) : ascii_lower((char)c)));
        else if (upper && c == SHARP_S)
            buffer_text(&out, "SS");
        else
            utf8_print(&out, upper ? utf8proc_toupper(c) : utf8proc_tolower(c));
    }
    return (Text){arena_bytes(arena, out.data, out.size), out.size};
}
