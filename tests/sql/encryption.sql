-- Only the right passphrase decrypts.
SELECT TO_VARCHAR(DECRYPT(ENCRYPT('text', 'phrase', 'extra'), 'phrase', 'extra'), 'UTF-8'),
  TRY_DECRYPT(ENCRYPT('text', 'phrase'), 'other');
> text,

-- Each encryption has a new random vector.
SELECT ENCRYPT('a', 'b') = ENCRYPT('a', 'b');
> false

-- The raw functions give the example of FIPS 197, and NULL for a wrong tag.
SELECT ENCRYPT_RAW(X'00112233445566778899AABBCCDDEEFF', key, NULL, NULL, 'AES-ECB/pad:none'):ciphertext::BINARY AS c,
    DECRYPT_RAW(c, key, NULL, NULL, 'AES-ECB/pad:none'),
  TRY_DECRYPT_RAW(c, key, X'000000000000000000000000', NULL, 'AES-GCM', key)
FROM (SELECT X'000102030405060708090A0B0C0D0E0F' AS key);
> 69C4E0D86A7B0430D8CDB78070B4C55A,00112233445566778899AABBCCDDEEFF,
