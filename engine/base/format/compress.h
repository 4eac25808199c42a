// gzip, zlib and Zstandard, a piece at a time.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/waiter.h"

typedef enum {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_DEFLATE,
    COMPRESSION_RAW_DEFLATE,
    COMPRESSION_AUTO
} Compression;

// In the order of the enumeration.
#define COMPRESSION_NAMES "NONE GZIP ZSTD DEFLATE RAW_DEFLATE AUTO"

const char *compression_extension(Compression compression);

// By a file's first bytes. Fails for a kind that is known but not supported.
bool compression_detect(int descriptor, Compression *out, Error *error);

typedef struct Codec Codec;

// These read or write a descriptor, which stays the caller's.
Codec *codec_reading(int descriptor, Compression compression) __attribute__((returns_nonnull));
Codec *codec_writing(int descriptor, Compression compression) __attribute__((returns_nonnull));
void codec_free(Codec *codec); // NULL is allowed

bool codec_read(Codec *codec, size_t size, Buffer *out, Error *error); // adds up to `size` bytes; none at the end
bool codec_write(Codec *codec, Text bytes, bool last, Error *error);

// The rest of one file to another, which may be compressed in another way.
bool codec_copy(int from, Compression from_compression, int to, Compression to_compression, Waiter *waiter,
                Error *error);
