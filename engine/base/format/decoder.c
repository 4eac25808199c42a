// Turns a file's bytes into UTF-8, and back.
#include "base/format/decoder.h"

#define REPLACEMENT "\xef\xbf\xbd"

enum { LONGEST_CHARACTER = 4 };

static bool open_converter(const char *name, bool reading, iconv_t *out, Error *error) {
    SCOPED_ARENA(arena);
    Text rest = text_of(name);
    const char *known = *name && !strchr(name, '/') ? name : "?";
    // Snowflake's WINDOWS1252 is iconv's CP1252.
    if (text_take(&rest, "WINDOWS") && is_digit(rest.data[0])) known = arena_printf(&arena, "CP%s", rest.data);
    *out = reading ? iconv_open("UTF-8", known) : iconv_open(known, "UTF-8");
    return (intptr_t)*out != -1 || FAIL(error, EINVAL, "unknown ENCODING '%s'", EXCERPT(text_of(name)));
}

bool encoding_check(const char *name, Error *error) {
    iconv_t converter;
    return open_converter(name, true, &converter, error) && iconv_close(converter) == 0;
}

bool encoding_is_utf8(const char *name) {
    return !name || word_in("UTF8 UTF-8", name);
}

bool encoder_open(const char *name, iconv_t *out, Error *error) {
    return open_converter(name, false, out, error);
}

bool encoder_add(iconv_t converter, Text text, Buffer *out, Error *error) {
    char *from = (char *)text.data;
    size_t room = (text.size + 2) * LONGEST_CHARACTER; // with a mark, or a shift of state
    char *to = buffer_reserve(out, room);
    size_t inexact = iconv(converter, &from, &text.size, &to, &room);
    out->size = (size_t)(to - out->data);
    if (!inexact) return true;
    Text rest = {from, text.size};
    rest.size = utf8_offset(rest, 1);
    return FAIL(error, EINVAL, "the ENCODING has no character '%s'", EXCERPT(rest));
}

static size_t unit_of(const char *encoding) {
    Text rest = text_of(encoding);
    if (!text_take(&rest, "UTF")) return 1;
    text_take(&rest, "-");
    return text_take(&rest, "16") ? 2 : text_take(&rest, "32") ? 4 : 1;
}

static bool start(Decoder *decoder, bool last, Error *error) {
    static const struct {
        Text bytes;
        const char *encoding;
    } marks[] = {{{BYTE_ORDER_MARK, 3}, NULL},
                 {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
                 {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
                 {{"\xff\xfe", 2}, "UTF-16LE"},
                 {{"\xfe\xff", 2}, "UTF-16BE"}};
    Text held = text_in(&decoder->held);
    const char *encoding = decoder->encoding;
    for (int i = 0; i < COUNT_OF(marks); i++) {
        if (memcmp(held.data, marks[i].bytes.data, MIN(held.size, marks[i].bytes.size)) != 0) continue;
        if (held.size < marks[i].bytes.size && !last) return true;
        if (held.size < marks[i].bytes.size) continue;
        encoding = marks[i].encoding;
        buffer_drop(&decoder->held, marks[i].bytes.size);
        break;
    }
    if (!encoding && held.size > 3 && decoder->held.size == held.size && (!held.data[0] || !held.data[1]) &&
        (!held.data[2] || !held.data[3]))
        return FAIL(error, EINVAL,
                    "the text has NUL bytes, like UTF-16 without a byte-order mark; set the table's ENCODING, as in "
                    "STAGE_FILE_FORMAT = (ENCODING = 'UTF-16LE')");
    decoder->started = true;
    if (encoding_is_utf8(encoding)) return true;
    decoder->unit = unit_of(encoding);
    decoder->converting = open_converter(encoding, true, &decoder->converter, error);
    return decoder->converting;
}

// This and mend() leave in `rest` a character that has not all come.
static bool convert(Decoder *decoder, Text *rest, bool last, Buffer *out, Error *error) {
    while (rest->size) {
        char *from = (char *)rest->data;
        size_t room = (rest->size + 1) * LONGEST_CHARACTER;
        char *to = buffer_reserve(out, room);
        int problem = iconv(decoder->converter, &from, &rest->size, &to, &room) == (size_t)-1 ? errno : 0;
        rest->data = from;
        out->size = (size_t)(to - out->data);
        if (!problem || problem == E2BIG) continue;
        if (problem == EINVAL && !last) break;
        if (!decoder->mends) return FAIL(error, EINVAL, "the text is not valid in its ENCODING");
        buffer_text(out, REPLACEMENT);
        *rest = text_from(*rest, MIN(decoder->unit, rest->size));
    }
    return true;
}

static void mend(Text *rest, bool last, Buffer *out) {
    for (;;) {
        size_t good = utf8_valid_prefix(*rest);
        buffer_add(out, rest->data, good);
        *rest = text_from(*rest, good);
        // ASCII cannot go on a character, so a line's end never waits behind a bad byte.
        bool unfinished = !last && rest->size < LONGEST_CHARACTER;
        for (size_t i = 0; unfinished && i < rest->size; i++) unfinished = rest->data[i] & 0x80;
        if (!rest->size || unfinished) return;
        buffer_text(out, REPLACEMENT);
        *rest = text_from(*rest, 1);
    }
}

bool decoder_add(Decoder *decoder, Text bytes, bool last, Buffer *out, Error *error) {
    if (decoder_is_plain(decoder)) {
        buffer_add(out, bytes.data, bytes.size);
        return true;
    }
    buffer_add(&decoder->held, bytes.data, bytes.size);
    TRY(decoder->started || start(decoder, last, error));
    if (!decoder->started) return true;
    Text rest = text_in(&decoder->held);
    if (decoder->converting) {
        TRY(convert(decoder, &rest, last, out, error));
    } else if (decoder->mends) {
        mend(&rest, last, out);
    } else {
        buffer_add(out, rest.data, rest.size);
        rest.size = 0;
    }
    buffer_drop(&decoder->held, decoder->held.size - rest.size);
    return true;
}

void decoder_free(Decoder *decoder) {
    if (decoder->converting) iconv_close(decoder->converter);
    buffer_free(&decoder->held);
}
