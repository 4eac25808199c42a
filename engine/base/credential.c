// Looks at the end of each word for a credential's name, and then at what follows.
#include "base/credential.h"

#include <strings.h>

#define NAME(word)                                                                                                     \
    { word, sizeof(word) - 1 }

static const Text CREDENTIALS[] = {
    NAME("PASSWORD"),      NAME("PASSWD"),     NAME("PWD"),         NAME("PASSPHRASE"),    NAME("SECRET"),
    NAME("SECRET_STRING"), NAME("TOKEN"),      NAME("CREDENTIALS"), NAME("AUTHORIZATION"), NAME("API_KEY"),
    NAME("APIKEY"),        NAME("ACCESS_KEY"), NAME("ACCOUNTKEY"),  NAME("SECRET_KEY"),    NAME("PRIVATE_KEY"),
    NAME("MASTER_KEY"),    NAME("AWS_KEY_ID"), NAME("WEBHOOK_URL")};
// The functions that take a key.
static const Text CIPHERS[] = {NAME("ENCRYPT"), NAME("DECRYPT"), NAME("ENCRYPT_RAW"), NAME("DECRYPT_RAW")};

// Every word of every statement comes here, and its last letter nearly always settles it.
static bool ends_with(Text word, Text ending) {
    return ending.size <= word.size && ascii_upper(word.data[word.size - 1]) == ending.data[ending.size - 1] &&
           strncasecmp(word.data + word.size - ending.size, ending.data, ending.size) == 0;
}

static bool ends_with_any(Text word, const Text *endings, int count) {
    for (int i = 0; i < count; i++)
        if (ends_with(word, endings[i])) return true;
    return false;
}

bool name_is_credential(Text name) {
    return ends_with_any(name, CREDENTIALS, COUNT_OF(CREDENTIALS));
}

static bool is_in_word(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

static bool starts_with_any(Text text, const char *characters) {
    return text.size && text.data[0] && strchr(characters, text.data[0]);
}

static Text skip_any(Text text, const char *characters) {
    while (starts_with_any(text, characters)) text = text_from(text, 1);
    return text;
}

static Text skip_through(Text text, const char *closer) {
    const char *found = memmem(text.data, text.size, closer, strlen(closer));
    return text_from(text, found ? (size_t)(found - text.data) + strlen(closer) : text.size);
}

// White space, also as a string's escapes spell it, and comments.
static Text skip_gap(Text text) {
    for (;;) {
        text = skip_any(text, " \t\r\n");
        if (text_take(&text, "/*"))
            text = skip_through(text, "*/");
        else if (text_take(&text, "--") || text_take(&text, "//"))
            text = skip_through(text, "\n");
        else if (!text_take(&text, "\\n") && !text_take(&text, "\\r") && !text_take(&text, "\\t"))
            return text;
    }
}

// The value that is given to a credential's name, or NULL if the name is only mentioned, as a column's may be.
static const char *value_after(Text name, Text rest) {
    Text unquoted = skip_any(rest, "\\'\"");
    Text next = skip_gap(unquoted);
    bool is_key = unquoted.size < rest.size; // as in JSON
    bool spaced = next.size < unquoted.size;
    if (text_take(&next, "=>") || text_take(&next, ":=") || text_take(&next, "=") ||
        (is_key && text_take(&next, ":"))) {
        Text value = skip_gap(next);
        // A password may be a bare word, and so may anything in a connection string. Else that is a column.
        bool is_column = spaced && value.size && is_in_word(value.data[0]) && !ends_with(name, text_of("PASSWORD"));
        return is_column || (is_key && starts_with_any(next, ":")) ? NULL : value.data;
    }
    // The equals sign was forgotten.
    next = skip_gap(rest);
    return next.size < rest.size && starts_with_any(next, "'$") ? next.data : NULL;
}

// In scheme://user:password@host, given what follows the scheme.
static const char *password_in_url(Text rest) {
    if (!text_take(&rest, "://")) return NULL;
    const char *password = NULL;
    for (; rest.size && !starts_with_any(rest, "/@ \n"); rest = text_from(rest, 1))
        if (!password && rest.data[0] == ':') password = rest.data + 1;
    return starts_with_any(rest, "@") ? password : NULL;
}

static const char *credential_after(Text word, Text rest) {
    if (name_is_credential(word)) return value_after(word, rest);
    if (ends_with_any(word, CIPHERS, COUNT_OF(CIPHERS))) {
        rest = skip_gap(rest);
        return text_take(&rest, "(") ? rest.data : NULL;
    }
    if (starts_with_any(rest, "=") && word_index("SIG SIGNATURE", word) >= 0) return rest.data + 1; // of a signed URL
    return password_in_url(rest);
}

size_t credential_find(Text text) {
    for (size_t start = 0, end; start < text.size; start = end + 1) {
        for (end = start; end < text.size && is_in_word(text.data[end]);) end++;
        if (end == start || is_digit(text.data[start])) continue;
        const char *found = credential_after((Text){text.data + start, end - start}, text_from(text, end));
        if (found) return (size_t)(found - text.data);
    }
    return SIZE_MAX;
}
