// Bytes, cut anywhere, to UTF-8 text. A byte-order mark decides the encoding; without one it is the given one.
// UTF-8 is passed on unchecked, for the reader to check where it can name the line, unless it is to be mended.
#pragma once

#include "../error.h"
#include "../text.h"

#include <iconv.h>

typedef struct {
    const char *encoding; // NULL for UTF-8
    bool mends;           // what is not valid becomes U+FFFD
    bool started, converting;
    iconv_t converter;
    size_t unit; // the fewest bytes of a character
    Buffer held; // the start of a mark or of a character
} Decoder;

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// Whether decoder_add() would only copy the bytes.
static inline bool decoder_is_plain(const Decoder *decoder) {
    return decoder->started && !decoder->converting && !decoder->mends;
}

bool decoder_add(Decoder *decoder, Text bytes, bool last, Buffer *out, Error *error);
void decoder_free(Decoder *decoder);
bool encoding_check(const char *name, Error *error);
bool encoding_is_utf8(const char *name); // as NULL is

// From UTF-8, for writing. The caller closes the converter.
bool encoder_open(const char *name, iconv_t *out, Error *error);
bool encoder_add(iconv_t converter, Text whole_characters, Buffer *out, Error *error);
