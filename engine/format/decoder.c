// Turns a file's bytes into UTF-8.
#include "format/decoder.h"

// Snowflake writes WINDOWS1252 and ISO88591 where iconv has hyphens.
static bool open_converter(const char *name, iconv_t *out, Error *error) {
    SCOPED_ARENA(arena);
    Text rest = text_of(name);
    const char *known = name;
    if (text_take(&rest, "WINDOWS") && is_digit(rest.data[0])) known = arena_printf(&arena, "CP%s", rest.data);
    *out = iconv_open("UTF-8", *name && !strchr(name, '/') ? known : "?");
    return (intptr_t)*out != -1 || FAIL(error, EINVAL, "unknown ENCODING '%s'", EXCERPT(text_of(name)));
}

bool encoding_check(const char *name, Error *error) {
    iconv_t converter;
    return open_converter(name, &converter, error) && iconv_close(converter) == 0;
}

static bool start(Decoder *decoder, bool last, Error *error) {
    static const struct {
        Text bytes;
        const char *encoding;
    } marks[] = {{{"\xef\xbb\xbf", 3}, NULL},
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
    if (encoding && !word_in("UTF8 UTF-8", encoding))
        TRY(decoder->converting = open_converter(encoding, &decoder->converter, error));
    return true;
}

bool decoder_add(Decoder *decoder, Text bytes, bool last, Buffer *out, Error *error) {
    bool plain = decoder->started && !decoder->converting;
    buffer_add(plain ? out : &decoder->held, bytes.data, bytes.size);
    if (!decoder->started) TRY(start(decoder, last, error));
    if (plain || !decoder->started || !decoder->held.size) return true;
    char *from = decoder->held.data;
    size_t left = decoder->held.size, room = left * 4;
    if (decoder->converting) {
        char *to = buffer_reserve(out, room);
        bool failed = iconv(decoder->converter, &from, &left, &to, &room) == (size_t)-1 && (errno != EINVAL || last);
        out->size = (size_t)(to - out->data);
        if (failed) return FAIL(error, EINVAL, "the text is not valid in its ENCODING");
    } else {
        buffer_add(out, from, left);
        left = 0;
    }
    buffer_drop(&decoder->held, decoder->held.size - left);
    return true;
}

void decoder_free(Decoder *decoder) {
    if (decoder->converting) iconv_close(decoder->converter);
    buffer_free(&decoder->held);
}
