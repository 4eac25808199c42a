-- SHA1 and SHA2 give hexadecimal digests, and SHA2 has 256 bits by default.
SELECT SHA1('a'), LEFT(SHA2('a'), 8);
> 86f7e437faa5a7fce15d1ddcb9eaeaea377667b8,ca978112

-- Text is encoded, and decoded, as its bytes.
SELECT BASE64_ENCODE('ab'), BASE64_DECODE_STRING('YWI='), HEX_ENCODE('a');
> YWI=,ab,61

-- HASH does not depend on a number's scale.
SELECT HASH(1) = HASH(1.0);
> true

-- UUID_STRING has 32 digits and four hyphens.
SELECT LENGTH(UUID_STRING());
> 36

-- Equal numbers hash alike whatever their types, and text hashes otherwise.
SELECT HASH(1) = HASH(1.0), HASH(10) = HASH(10::FLOAT), HASH(1) = HASH('1');
> true,true,false

-- The MD5 of abc is that of RFC 1321, as text, as bytes and as two numbers.
SELECT MD5_HEX('abc'), MD5_BINARY('abc'), MD5_NUMBER_UPPER64('abc'), MD5_NUMBER_LOWER64('abc');
> 900150983cd24fb0d6963f7d28e17f72,900150983CD24FB0D6963F7D28E17F72,10376663631224000432,15462616177412505458

-- The SHA digests of abc are those of FIPS 180, in the size that is asked for.
SELECT SHA1_HEX('abc'), SHA1_BINARY('abc') = TO_BINARY(SHA1_HEX('abc')), SHA2_HEX('abc', 224),
  LENGTH(SHA2_BINARY('abc', 512));
> a9993e364706816aba3e25717850c26c9cd0d89d,true,23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7,64

-- Decoding gives text or bytes, and the TRY_ forms give NULL for bad input.
SELECT HEX_DECODE_STRING('6869'), HEX_DECODE_BINARY('6869'), TRY_HEX_DECODE_STRING('6'), TRY_HEX_DECODE_BINARY('zz'),
  BASE64_DECODE_BINARY('aGk='), TRY_BASE64_DECODE_STRING('aGk='), TRY_BASE64_DECODE_BINARY('!');
> hi,6869,,,6869,hi,

-- The MD5 of empty text is that of RFC 1321.
SELECT MD5('');
> d41d8cd98f00b204e9800998ecf8427e
