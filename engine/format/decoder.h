// Bytes, cut anywhere, to UTF-8 text. A byte-order mark decides the encoding; without one it is the given one.
// UTF-8 is passed on unchecked, for the reader to check where it can name the line.
// Each of these structs belongs to one thread at a time.
#pragma once

#include "../base/error.h"
#include "../base/text.h"

#include <iconv.h>

typedef struct {
    const char *encoding; // NULL for UTF-8
    bool started, converting;
    iconv_t converter;
    Buffer held; // the start of a mark or of a character
} Decoder;

bool decoder_add(Decoder *decoder, Text bytes, bool last, Buffer *out, Error *error);
void decoder_free(Decoder *decoder);
bool encoding_check(const char *name, Error *error);
