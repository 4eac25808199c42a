// A growable run of bytes on the heap. A zeroed Buffer is empty.
#pragma once

#include "memory.h"

#include <stdarg.h>

typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

#define SCOPED_BUFFER(name) CLEANUP(buffer_free) Buffer name = {0}

void buffer_grow(Buffer *buffer, size_t extra);

// Makes room for `extra` bytes and a NUL, and returns where they go. The caller adds to `size`.
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (!buffer->data || buffer->capacity - buffer->size <= extra) buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
    if (size) memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void buffer_char(Buffer *buffer, char c) {
    *buffer_reserve(buffer, 1) = c;
    buffer->size++;
}

void buffer_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF(2, 3);
void buffer_vprintf(Buffer *buffer, const char *format, va_list args) PRINTF(2, 0);
void buffer_repeat(Buffer *buffer, char c, size_t count);
void buffer_drop(Buffer *buffer, size_t size); // removes bytes from the front
const char *buffer_string(Buffer *buffer);     // the contents, NUL-terminated, until the next change
void buffer_free(Buffer *buffer);
