// COMPRESS and DECOMPRESS.
#include "sql/plan/function.h"

#include <bzlib.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { SNAPPY, ZLIB, ZSTD, BZ2 };

// Such as ZLIB, or ZSTD(3). The level is 0 for the method's usual one.
static bool read_method(Call *c, int *method, int *level) {
    static const int highest[] = {[SNAPPY] = 0, [ZLIB] = 9, [ZSTD] = 22, [BZ2] = 9};
    Text name = c->args[1].text;
    int64_t number = 0;
    const char *open = memchr(name.data, '(', name.size);
    bool valid = !open || (text_take_end(&name, ")") &&
                           text_to_int(text_from(name, (size_t)(open - name.data) + 1), &number) && number >= 0);
    if (open) name.size = (size_t)(open - name.data);
    if (!valid || (*method = word_index("SNAPPY ZLIB ZSTD BZ2", name)) < 0)
        return CALL_FAIL(c, "the method '%s' is not SNAPPY, ZLIB, ZSTD or BZ2, with or without a level as in ZLIB(1)",
                         EXCERPT(c->args[1].text));
    *level = (int)MIN(number, highest[*method]);
    return true;
}

static bool run_compress(Call *c) {
    int method, level;
    Text in = c->args[0].text;
    TRY(read_method(c, &method, &level));
    SCOPED_BUFFER(out);
    size_t size = in.size + in.size / 4 + 1024; // more than any of them can need
    char *to = buffer_reserve(&out, size);
    unsigned narrow = (unsigned)size;
    bool ok = method == SNAPPY ? snappy_compress(in.data, in.size, to, &size) == SNAPPY_OK
              : method == ZLIB ? compress2((Bytef *)to, &size, (const Bytef *)in.data, in.size,
                                           level ? level : Z_DEFAULT_COMPRESSION) == Z_OK
              : method == ZSTD ? !ZSTD_isError(size = ZSTD_compress(to, size, in.data, in.size, level))
                               : BZ2_bzBuffToBuffCompress(to, &narrow, (char *)in.data, (unsigned)in.size,
                                                          level ? level : 9, 0, 0) == BZ_OK;
    if (!ok) return CALL_FAIL(c, "the value cannot be compressed");
    out.size = method == BZ2 ? narrow : size;
    return give_buffer(c, &out);
}

typedef enum { DAMAGED, DONE, NEEDS_ROOM } Outcome;

static Outcome outcome_of(int status, int done, int needs_room) {
    return status == done ? DONE : status == needs_room ? NEEDS_ROOM : DAMAGED;
}

static Outcome decompress(int method, Text in, char *to, size_t *size) {
    unsigned narrow = (unsigned)*size;
    switch (method) {
    case SNAPPY:
        return outcome_of((int)snappy_uncompress(in.data, in.size, to, size), SNAPPY_OK, SNAPPY_BUFFER_TOO_SMALL);
    case ZLIB: return outcome_of(uncompress((Bytef *)to, size, (const Bytef *)in.data, in.size), Z_OK, Z_BUF_ERROR);
    case ZSTD:
        return outcome_of((int)ZSTD_getErrorCode(*size = ZSTD_decompress(to, *size, in.data, in.size)),
                          ZSTD_error_no_error, ZSTD_error_dstSize_tooSmall);
    default: {
        int status = BZ2_bzBuffToBuffDecompress(to, &narrow, (char *)in.data, (unsigned)in.size, 0, 0);
        *size = narrow;
        return outcome_of(status, BZ_OK, BZ_OUTBUFF_FULL);
    }
    }
}

static bool run_decompress(Call *c) {
    int method, level;
    TRY(read_method(c, &method, &level));
    SCOPED_BUFFER(out);
    for (size_t room = 4 * c->args[0].text.size + 64;; room *= 2) {
        size_t size = room;
        Outcome outcome = decompress(method, c->args[0].text, buffer_reserve(&out, room), &size);
        if (outcome == DAMAGED)
            return CALL_FAIL(c, "the value is damaged, or was not compressed with %s", EXCERPT(c->args[1].text));
        if (outcome == DONE) {
            out.size = size;
            return (c->expr->type.kind == TYPE_BINARY || call_check_utf8(c, text_in(&out))) && give_buffer(c, &out);
        }
        TRY(call_check_size(c, room));
    }
}

static const Function FUNCTIONS[] = {
    {"COMPRESS", "ss>x", run_compress},
    {"COMPRESS", "xs>x", run_compress},
    {"DECOMPRESS_BINARY", "xs>x", run_decompress},
    {"DECOMPRESS_STRING", "xs>s", run_decompress},
};
FUNCTION_FAMILY(COMPRESSION_FUNCTIONS, "Encryption and compression", FUNCTIONS);
