-- Each method gives back what it was given, and Snappy's bytes are those of its format.
SELECT COUNT_IF(DECOMPRESS_STRING(COMPRESS(REPEAT('ab', 999), $1), $1) = REPEAT('ab', 999)
    AND DECOMPRESS_BINARY(COMPRESS(X'00', $1), $1) = X'00'), ANY_VALUE(COMPRESS('a', 'snappy'))
FROM VALUES ('SNAPPY'), ('zlib(1)'), ('ZSTD'), ('BZ2');
> 4,010061

-- Bytes that are not of the method are an error.
SELECT DECOMPRESS_STRING(X'01', 'ZLIB');
! was not compressed with ZLIB
