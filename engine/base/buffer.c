// Growing a buffer, and printing into it.
#include "base/buffer.h"

#include <stdio.h>

void buffer_grow(Buffer *buffer, size_t extra) {
    buffer->capacity = MAX(buffer->capacity * 2, buffer->size + extra + 64);
    buffer->data = memory_resize(buffer->data, buffer->capacity);
}

void buffer_text(Buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    char *at = buffer_reserve(buffer, 64);
    size_t room = buffer->capacity - buffer->size;
    size_t size = (size_t)vsnprintf(at, room, format, args);
    if (size >= room) vsnprintf(buffer_reserve(buffer, size), size + 1, format, again);
    va_end(again);
    buffer->size += size;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(buffer, format, args);
    va_end(args);
}

void buffer_repeat(Buffer *buffer, char c, size_t count) {
    memset(buffer_reserve(buffer, count), c, count);
    buffer->size += count;
}

void buffer_drop(Buffer *buffer, size_t size) {
    if (!size) return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}

const char *buffer_string(Buffer *buffer) {
    *buffer_reserve(buffer, 0) = 0;
    return buffer->data;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
