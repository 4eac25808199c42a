// AES, by Nettle. ENCRYPT gives a salt, an initialisation vector, the cipher text and, with GCM, the tag.
#include "sql/bind/binder.h"

#include <nettle/cbc.h>
#include <nettle/cfb.h>
#include <nettle/ctr.h>
#include <nettle/gcm.h>
#include <nettle/memops.h>
#include <nettle/nettle-meta.h>
#include <nettle/pbkdf2.h>
#include <sys/random.h>

enum { BLOCK = 16, SALT_SIZE = 16, DERIVED_KEY_SIZE = 32, DERIVATION_ROUNDS = 1000 };
enum { ENCRYPT, DECRYPT, TRY_DECRYPT };

typedef struct {
    enum { GCM, ECB, CBC, CTR, OFB, CFB } mode;
    bool padded, decrypts;
    Text key, vector, extra; // the last is authenticated, and not encrypted
    uint8_t tag[GCM_DIGEST_SIZE];
} Cipher;

static Text optional(const Call *c, int index) {
    return index < c->count && !c->args[index].null ? c->args[index].text : text_of("");
}

static bool read_method(Call *c, int extra, Cipher *cipher) {
    Text method = optional(c, extra + 1), rest = method.size ? method : text_of("AES-GCM");
    bool unpadded = text_take_end(&rest, "/pad:NONE"), padded = !unpadded && text_take_end(&rest, "/pad:PKCS");
    int mode = text_take(&rest, "AES-") ? word_index("GCM ECB CBC CTR OFB CFB", rest) : -1;
    if (mode < 0)
        return CALL_FAIL(c,
                         "the method '%s' is not AES with GCM, ECB, CBC, CTR, OFB or CFB, and /pad:PKCS or /pad:NONE",
                         EXCERPT(method));
    *cipher = (Cipher){mode, padded || (!unpadded && (mode == ECB || mode == CBC)), c->tag != ENCRYPT,
                       .extra = optional(c, extra)};
    return mode == GCM || !cipher->extra.size || CALL_FAIL(c, "additional authenticated data needs the mode GCM");
}

static size_t vector_size(const Cipher *cipher) {
    return cipher->mode == ECB ? 0 : cipher->mode == GCM ? GCM_IV_SIZE : BLOCK;
}

static Text random_bytes(Call *c, size_t size) {
    char *bytes = arena_alloc(c->arena, size + 1);
    if (getrandom(bytes, size, 0) != (ssize_t)size) abort(); // it cannot fail for so few bytes
    return (Text){bytes, size};
}

static void run_gcm(Cipher *cipher, const void *state, nettle_cipher_func *encrypt, size_t size, uint8_t *bytes) {
    struct gcm_key key;
    struct gcm_ctx context;
    gcm_set_key(&key, state, encrypt);
    gcm_set_iv(&context, &key, cipher->vector.size, (const uint8_t *)cipher->vector.data);
    gcm_update(&context, &key, cipher->extra.size, (const uint8_t *)cipher->extra.data);
    (cipher->decrypts ? gcm_decrypt : gcm_encrypt)(&context, &key, state, encrypt, size, bytes, bytes);
    gcm_digest(&context, &key, state, encrypt, sizeof cipher->tag, cipher->tag);
}

static void run_mode(Arena *arena, Cipher *cipher, size_t size, uint8_t *bytes) {
    const struct nettle_cipher *aes = cipher->key.size == 16   ? &nettle_aes128
                                      : cipher->key.size == 24 ? &nettle_aes192
                                                               : &nettle_aes256;
    bool inverse = cipher->decrypts && (cipher->mode == ECB || cipher->mode == CBC);
    nettle_cipher_func *block = inverse ? aes->decrypt : aes->encrypt;
    void *state = arena_alloc(arena, aes->context_size);
    uint8_t vector[BLOCK] = {0};
    memcpy(vector, cipher->vector.data, cipher->vector.size);
    (inverse ? aes->set_decrypt_key : aes->set_encrypt_key)(state, (const uint8_t *)cipher->key.data);
    switch (cipher->mode) {
    case GCM: run_gcm(cipher, state, block, size, bytes); break;
    case ECB: block(state, size, bytes, bytes); break;
    case CBC: (inverse ? cbc_decrypt : cbc_encrypt)(state, block, BLOCK, vector, size, bytes, bytes); break;
    case CTR: ctr_crypt(state, block, BLOCK, vector, size, bytes, bytes); break;
    case CFB: (cipher->decrypts ? cfb_decrypt : cfb_encrypt)(state, block, BLOCK, vector, size, bytes, bytes); break;
    case OFB:
        for (size_t done = 0; done < size; done += BLOCK) {
            block(state, BLOCK, vector, vector);
            memxor(bytes + done, vector, MIN(size - done, BLOCK));
        }
    }
}

static bool decryption_failed(Call *c) {
    return CALL_FAIL(c, "decryption failed: check the encrypted data, the key, the additional data and the tag");
}

// `tag` is what a decryption with GCM must come to.
static bool transform(Call *c, Cipher *cipher, Text input, Text tag, Text *out) {
    if (cipher->key.size != 16 && cipher->key.size != 24 && cipher->key.size != 32)
        return CALL_FAIL(c, "the key must have 16, 24 or 32 bytes");
    if (cipher->vector.size != vector_size(cipher))
        return CALL_FAIL(c, "the initialisation vector of this mode must have %zu bytes", vector_size(cipher));
    size_t padding = cipher->padded && !cipher->decrypts ? BLOCK - input.size % BLOCK : 0, size = input.size + padding;
    if (size % BLOCK && (cipher->mode == ECB || cipher->mode == CBC))
        return CALL_FAIL(c, "without padding, the value must be whole blocks of %d bytes", BLOCK);
    uint8_t *bytes = memcpy(arena_alloc(c->arena, size + 1), input.data, input.size);
    memset(bytes + input.size, (int)padding, padding);
    run_mode(c->arena, cipher, size, bytes);
    *out = (Text){(char *)bytes, size};
    if (!cipher->decrypts) return true;
    if (cipher->mode == GCM && (tag.size != sizeof cipher->tag || !memeql_sec(tag.data, cipher->tag, tag.size)))
        return decryption_failed(c);
    padding = cipher->padded && size ? bytes[size - 1] : 0;
    bool valid = !cipher->padded || (padding >= 1 && padding <= MIN(size, BLOCK));
    for (size_t i = 1; valid && i <= padding; i++) valid = bytes[size - i] == padding;
    out->size -= padding;
    return valid || decryption_failed(c);
}

static void derive_key(Call *c, Cipher *cipher, Text salt) {
    uint8_t *key = arena_alloc(c->arena, DERIVED_KEY_SIZE);
    Text phrase = c->args[1].text;
    pbkdf2_hmac_sha256(phrase.size, (const uint8_t *)phrase.data, DERIVATION_ROUNDS, salt.size,
                       (const uint8_t *)salt.data, DERIVED_KEY_SIZE, key);
    cipher->key = (Text){(char *)key, DERIVED_KEY_SIZE};
}

static bool with_passphrase(Call *c) {
    SCOPED_BUFFER(out);
    Cipher cipher;
    Text text = c->args[0].text;
    TRY(read_method(c, 2, &cipher));
    size_t head_size = SALT_SIZE + vector_size(&cipher), tag_size = cipher.mode == GCM ? sizeof cipher.tag : 0;
    if (cipher.decrypts && text.size < head_size + tag_size) return decryption_failed(c);
    Text head = cipher.decrypts ? (Text){text.data, head_size} : random_bytes(c, head_size);
    derive_key(c, &cipher, (Text){head.data, SALT_SIZE});
    cipher.vector = text_from(head, SALT_SIZE);
    if (cipher.decrypts)
        return transform(c, &cipher, (Text){text.data + head_size, text.size - head_size - tag_size},
                         text_from(text, text.size - tag_size), &text) &&
               give_text(c, text);
    TRY(transform(c, &cipher, text, text, &text));
    buffer_add(&out, head.data, head.size);
    buffer_add(&out, text.data, text.size);
    buffer_add(&out, cipher.tag, tag_size);
    return give_buffer(c, &out);
}

static void add_binary(Call *c, JsonMembers *members, const char *key, Text bytes) {
    SCOPED_BUFFER(json);
    json_add_value(&json, type_of(TYPE_BINARY), &(Value){.text = bytes}, NULL);
    PUSH(c->arena, *members, (JsonMember){json_of_text(c->arena, text_of(key)), text_copy(c->arena, text_in(&json))});
}

static bool with_key(Call *c) {
    Cipher cipher;
    Text text;
    JsonMembers members = {0};
    TRY(read_method(c, 3, &cipher));
    cipher.key = c->args[1].text;
    cipher.vector = c->args[2].null && !cipher.decrypts ? random_bytes(c, vector_size(&cipher)) : optional(c, 2);
    TRY(transform(c, &cipher, c->args[0].text, optional(c, 5), &text));
    if (cipher.decrypts) return give_text(c, text);
    add_binary(c, &members, "ciphertext", text);
    if (cipher.vector.size) add_binary(c, &members, "iv", cipher.vector);
    if (cipher.mode == GCM) add_binary(c, &members, "tag", (Text){(char *)cipher.tag, sizeof cipher.tag});
    return give_object(c, members);
}

static bool run_with(Call *c, bool (*run)(Call *call)) {
    return c->args[0].null || c->args[1].null ? give_null(c) : c->tag == TRY_DECRYPT ? call_or_null(c, run) : run(c);
}

static bool run_with_passphrase(Call *c) {
    return run_with(c, with_passphrase);
}

static bool run_with_key(Call *c) {
    return run_with(c, with_key);
}

#define WITH_PASSPHRASE(name, input, flags, tag)                                                                       \
    {name, input "s[ss>x", run_with_passphrase, TAKES_NULL | (flags), tag}, {                                          \
        name, input "sx[s>x", run_with_passphrase, TAKES_NULL | (flags), tag                                           \
    }

static const Function FUNCTIONS[] = {
    WITH_PASSPHRASE("ENCRYPT", "s", VOLATILE, ENCRYPT),
    WITH_PASSPHRASE("ENCRYPT", "x", VOLATILE, ENCRYPT),
    WITH_PASSPHRASE("DECRYPT", "x", 0, DECRYPT),
    WITH_PASSPHRASE("TRY_DECRYPT", "x", 0, TRY_DECRYPT),
    {"ENCRYPT_RAW", "xxx[xs>v", run_with_key, TAKES_NULL | VOLATILE, ENCRYPT},
    {"DECRYPT_RAW", "xxx[xsx>x", run_with_key, TAKES_NULL, DECRYPT},
    {"TRY_DECRYPT_RAW", "xxx[xsx>x", run_with_key, TAKES_NULL, TRY_DECRYPT},
};
FUNCTION_FAMILY(CIPHER_FUNCTIONS, "Encryption and compression", FUNCTIONS);
