// Streams of gzip, deflate and Zstandard, in both directions.
#include "base/format/compress.h"

#include "base/spool.h"

#define ZLIB_CONST
#include <stdint.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { PIECE = 1 << 16 };

struct Codec {
    int descriptor;
    Compression compression;
    bool writing, midway; // a frame has been started and not ended
    z_stream zlib;
    ZSTD_CStream *packer;
    ZSTD_DStream *unpacker;
    Text input;
    char piece[PIECE];
};

const char *compression_extension(Compression compression) {
    static const char *const extensions[] = {"", ".gz", ".zst", ".deflate", ".raw_deflate", ""};
    return extensions[compression];
}

// Text can start as zlib's header does, as "x^" would. So unless the header is no text, the start must inflate too.
static bool is_deflated(Text start, bool whole) {
    const unsigned char *bytes = (const unsigned char *)start.data;
    if (start.size < 2 || (bytes[0] & 0x8f) != Z_DEFLATED || (bytes[0] << 8 | bytes[1]) % 31 != 0) return false;
    if (bytes[0] == 'x' && (bytes[1] == 0x01 || bytes[1] == 0x9c)) return true;
    unsigned char out[PIECE];
    z_stream trial = {.next_in = bytes, .avail_in = (uInt)start.size};
    int status = inflateInit(&trial);
    while (status == Z_OK && (trial.avail_in || !trial.avail_out)) {
        trial.next_out = out;
        trial.avail_out = sizeof out;
        status = inflate(&trial, Z_NO_FLUSH);
    }
    inflateEnd(&trial);
    return status == Z_STREAM_END || (!whole && (status == Z_OK || status == Z_BUF_ERROR));
}

// pzstd starts with a skippable frame.
static bool is_zstd(const char *magic) {
    return !memcmp(magic, "\x28\xb5\x2f\xfd", 4) ||
           ((magic[0] & 0xf0) == 0x50 && !memcmp(magic + 1, "\x2a\x4d\x18", 3));
}

bool compression_detect(int descriptor, Compression *out, Error *error) {
    char magic[4096] = {0};
    ssize_t size = pread(descriptor, magic, sizeof magic, 0);
    if (size < 0) return FAIL_ERRNO(error, "read the file");
    const char *other = !memcmp(magic, "BZh", 3) && !memcmp(magic + 4, "1AY&SY", 6) ? "BZ2"
                        : !memcmp(magic,
                                  "\xfd"
                                  "7zXZ",
                                  5)
                            ? "XZ"
                        : !memcmp(magic, "PK\3\4", 4) ? "ZIP"
                                                      : NULL;
    *out = !memcmp(magic, "\x1f\x8b", 2)                                            ? COMPRESSION_GZIP
           : is_zstd(magic)                                                         ? COMPRESSION_ZSTD
           : is_deflated((Text){magic, (size_t)size}, size < (ssize_t)sizeof magic) ? COMPRESSION_DEFLATE
                                                                                    : COMPRESSION_NONE;
    return !other || FAIL(error, EINVAL, "%s compression is not supported; use gzip or zstd", other);
}

static bool is_zlib(const Codec *codec) {
    return codec->compression != COMPRESSION_NONE && codec->compression != COMPRESSION_ZSTD;
}

static Codec *codec_new(int descriptor, Compression compression, bool writing) {
    enum { WINDOW = 15, GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 };
    Codec *codec = memory_alloc(sizeof *codec);
    codec->descriptor = descriptor;
    codec->compression = compression;
    codec->writing = writing;
    int window = compression == COMPRESSION_RAW_DEFLATE ? -WINDOW
                 : compression == COMPRESSION_GZIP      ? WINDOW + GZIP_WRAPPER
                                                        : WINDOW;
    bool ok = !compression || (is_zlib(codec) ? (writing ? deflateInit2(&codec->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                                                        window, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)
                                                         : inflateInit2(&codec->zlib, window)) == Z_OK
                               : writing      ? (codec->packer = ZSTD_createCStream()) != NULL
                                              : (codec->unpacker = ZSTD_createDStream()) != NULL);
    if (!ok) abort(); // out of memory
    // zstd --long asks for more than the library allows by default.
    if (codec->unpacker)
        ZSTD_DCtx_setParameter(codec->unpacker, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return codec;
}

Codec *codec_reading(int descriptor, Compression compression) {
    return codec_new(descriptor, compression, false);
}

Codec *codec_writing(int descriptor, Compression compression) {
    return codec_new(descriptor, compression, true);
}

void codec_free(Codec *codec) {
    if (!codec) return;
    if (is_zlib(codec)) (codec->writing ? deflateEnd : inflateEnd)(&codec->zlib);
    ZSTD_freeCStream(codec->packer);
    ZSTD_freeDStream(codec->unpacker);
    free(codec);
}

// Moves bytes from the input to `out`, and notes whether a frame is still open.
static bool transform(Codec *codec, ZSTD_outBuffer *out, bool last) {
    ZSTD_inBuffer in = {codec->input.data, codec->input.size, 0};
    bool ok, ended;
    if (is_zlib(codec)) {
        z_stream *zlib = &codec->zlib;
        zlib->next_in = in.src;
        zlib->avail_in = (uInt)in.size;
        zlib->next_out = out->dst;
        zlib->avail_out = (uInt)out->size;
        int status = codec->writing ? deflate(zlib, last ? Z_FINISH : Z_NO_FLUSH) : inflate(zlib, Z_NO_FLUSH);
        in.pos = in.size - zlib->avail_in;
        out->pos = out->size - zlib->avail_out;
        ended = status == Z_STREAM_END;
        ok = ended ? codec->writing || inflateReset(zlib) == Z_OK : status == Z_OK || status == Z_BUF_ERROR;
    } else {
        size_t rest = codec->writing
                          ? ZSTD_compressStream2(codec->packer, out, &in, last ? ZSTD_e_end : ZSTD_e_continue)
                          : ZSTD_decompressStream(codec->unpacker, out, &in);
        ok = !ZSTD_isError(rest);
        ended = !rest;
    }
    if (ended || in.pos || codec->writing) codec->midway = !ended;
    codec->input = text_from(codec->input, in.pos);
    return ok;
}

bool codec_read(Codec *codec, size_t size, Buffer *out, Error *error) {
    ZSTD_outBuffer room = {buffer_reserve(out, size), size, 0};
    for (bool ended = false; !room.pos;) {
        if (ended) return !codec->midway || FAIL(error, EINVAL, "the compressed file is cut short");
        if (!codec->input.size) {
            ssize_t got = codec->compression ? read(codec->descriptor, codec->piece, PIECE)
                                             : read(codec->descriptor, room.dst, size);
            if (got < 0) return FAIL_ERRNO(error, "read the file");
            if (!codec->compression) {
                out->size += (size_t)got;
                return true;
            }
            codec->input = (Text){codec->piece, (size_t)got};
            ended = !got;
        }
        // Tapes and some archivers pad a gzip file with zeros.
        while (codec->compression == COMPRESSION_GZIP && !codec->midway && codec->input.size && !codec->input.data[0])
            codec->input = text_from(codec->input, 1);
        if (!transform(codec, &room, false))
            return FAIL(error, EINVAL, "the file is damaged, or is not compressed as its format says");
    }
    out->size += room.pos;
    return true;
}

bool codec_write(Codec *codec, Text bytes, bool last, Error *error) {
    if (!codec->compression)
        return write_all(codec->descriptor, bytes.data, bytes.size) || FAIL_ERRNO(error, "write the file");
    codec->input = bytes;
    do {
        ZSTD_outBuffer room = {codec->piece, PIECE, 0};
        if (!transform(codec, &room, last)) return FAIL(error, EIO, "cannot compress the file");
        if (!write_all(codec->descriptor, codec->piece, room.pos)) return FAIL_ERRNO(error, "write the file");
    } while (codec->input.size || (last && codec->midway));
    return true;
}

bool codec_copy(int from, Compression from_compression, int to, Compression to_compression, Waiter *waiter,
                Error *error) {
    Codec *reading = codec_reading(from, from_compression), *writing = codec_writing(to, to_compression);
    SCOPED_BUFFER(piece);
    bool ok;
    do {
        piece.size = 0;
        ok = codec_read(reading, PIECE, &piece, error) && codec_write(writing, text_in(&piece), !piece.size, error) &&
             waiter_check(waiter, error);
    } while (ok && piece.size);
    codec_free(reading);
    codec_free(writing);
    return ok;
}
