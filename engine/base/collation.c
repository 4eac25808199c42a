// Reads a collation's specification, and compares and searches text by it.
#include "base/collation.h"

#include <unicode/ucol.h>
#include <unicode/ustring.h>

// The specifiers that exclude each other are a group. In each, 0 means that none was given.
enum { CASE, ACCENT, PUNCTUATION, FIRST_LETTER, CONVERSION, TRIMMING, GROUP_COUNT };
static const char *const SPECIFIERS[GROUP_COUNT] = {"cs ci", "as ai",       "ps pi",
                                                    "fl fu", "lower upper", "ltrim rtrim trim"};
enum { SENSITIVE = 1, INSENSITIVE, LOWER = 1, UPPER, LEADING = 1, TRAILING = 2 };

struct Collation {
    UCollator *collator; // NULL without a locale
    int chosen[GROUP_COUNT];
};

static bool choose(Collation *collation, Text specifier) {
    for (int group = 0; group < GROUP_COUNT; group++) {
        int index = word_index(SPECIFIERS[group], specifier);
        if (index >= 0) return !collation->chosen[group] && (collation->chosen[group] = index + 1);
    }
    return false;
}

static bool open_collator(Collation *collation, const char *locale) {
    const int *chosen = collation->chosen;
    UErrorCode status = U_ZERO_ERROR;
    if (!*uloc_getISO3Language(locale)) return false;
    UCollator *collator = collation->collator = ucol_open(locale, &status);
    if (chosen[ACCENT] == INSENSITIVE || chosen[CASE] == INSENSITIVE)
        ucol_setAttribute(collator, UCOL_STRENGTH, chosen[ACCENT] == INSENSITIVE ? UCOL_PRIMARY : UCOL_SECONDARY,
                          &status);
    if (chosen[ACCENT] == INSENSITIVE && chosen[CASE] != INSENSITIVE)
        ucol_setAttribute(collator, UCOL_CASE_LEVEL, UCOL_ON, &status);
    if (chosen[PUNCTUATION])
        ucol_setAttribute(collator, UCOL_ALTERNATE_HANDLING,
                          chosen[PUNCTUATION] == INSENSITIVE ? UCOL_SHIFTED : UCOL_NON_IGNORABLE, &status);
    if (chosen[FIRST_LETTER])
        ucol_setAttribute(collator, UCOL_CASE_FIRST,
                          chosen[FIRST_LETTER] == UPPER ? UCOL_UPPER_FIRST : UCOL_LOWER_FIRST, &status);
    return U_SUCCESS(status);
}

static bool read_specification(Collation *collation, Text specification, Error *error) {
    SCOPED_ARENA(arena);
    char *rest = arena_bytes(&arena, specification.data, specification.size);
    const char *locale = strsep(&rest, "-");
    if (choose(collation, text_of(locale)) || word_in("utf8 bin", locale)) locale = NULL;
    for (const char *specifier; (specifier = strsep(&rest, "-"));)
        if (!choose(collation, text_of(specifier)))
            return FAIL(error, EINVAL, "'%s' is unknown, or contradicts an earlier specifier",
                        EXCERPT(text_of(specifier)));
    const int *chosen = collation->chosen;
    if (locale)
        return open_collator(collation, locale) ||
               FAIL(error, EINVAL, "'%s' is not a locale", EXCERPT(text_of(locale)));
    return !(chosen[CASE] || chosen[ACCENT] || chosen[PUNCTUATION] || chosen[FIRST_LETTER]) ||
           FAIL(error, EINVAL, "it needs a locale first, as in 'en-ci'");
}

Collation *collation_new(Text specification, Error *error) {
    Collation *collation = memory_alloc(sizeof *collation);
    if (read_specification(collation, specification, error)) return collation;
    error_prefix(error, "the collation '%s' is invalid: ", EXCERPT(specification));
    collation_free(collation);
    return NULL;
}

void collation_free(Collation *collation) {
    if (collation && collation->collator) ucol_close(collation->collator);
    free(collation);
}

Text collation_trim(const Collation *collation, Text text) {
    int sides = collation ? collation->chosen[TRIMMING] : 0;
    while ((sides & LEADING) && text_take(&text, " ")) continue;
    while ((sides & TRAILING) && text_take_end(&text, " ")) continue;
    return text;
}

static Text converted(const Collation *collation, Arena *arena, Text text) {
    int conversion = collation->chosen[CONVERSION];
    return conversion ? utf8_change_case(arena, text, conversion == UPPER) : text;
}

static void add_untrimmed_key(const Collation *collation, Text text, Buffer *out) {
    SCOPED_ARENA(arena);
    text = converted(collation, &arena, text);
    if (!collation->collator) {
        buffer_add(out, text.data, text.size);
        return;
    }
    UChar *wide = NEW_ARRAY(&arena, UChar, text.size + 1);
    int32_t length, room = (int32_t)text.size * 4 + 16, size;
    u_strFromUTF8Lenient(wide, (int32_t)text.size + 1, &length, text.data, (int32_t)text.size,
                         &(UErrorCode){U_ZERO_ERROR});
    while ((size = ucol_getSortKey(collation->collator, wide, length, (uint8_t *)buffer_reserve(out, (size_t)room),
                                   room)) > room)
        room = size;
    out->size += (size_t)MAX(size - 1, 0); // less its NUL
}

void collation_key(const Collation *collation, Text text, Buffer *out) {
    add_untrimmed_key(collation, collation_trim(collation, text), out);
}

int collation_compare(const Collation *collation, Text a, Text b) {
    SCOPED_ARENA(arena);
    a = converted(collation, &arena, collation_trim(collation, a));
    b = converted(collation, &arena, collation_trim(collation, b));
    if (!collation->collator) return text_compare(a, b);
    return ucol_strcollUTF8(collation->collator, a.data, (int32_t)a.size, b.data, (int32_t)b.size,
                            &(UErrorCode){U_ZERO_ERROR});
}

// Whether a start of `text` has this key; `size` is that of the shortest. A longer start never has a shorter key, so
// the search ends soon.
static bool starts_with_key(const Collation *collation, Text text, Text key, size_t *size) {
    SCOPED_BUFFER(own);
    for (Text rest = text;; utf8_take(&rest)) {
        own.size = 0;
        add_untrimmed_key(collation, (Text){text.data, *size = text.size - rest.size}, &own);
        if (text_equal(text_in(&own), key)) return true;
        if (!rest.size || own.size > key.size) return false;
    }
}

bool collation_take(const Collation *collation, Text *text, Text prefix) {
    SCOPED_BUFFER(key);
    size_t size = prefix.size;
    if (collation) add_untrimmed_key(collation, prefix, &key);
    if (!(collation ? starts_with_key(collation, *text, text_in(&key), &size)
                    : text_equal((Text){text->data, MIN(text->size, size)}, prefix)))
        return false;
    *text = text_from(*text, size);
    return true;
}

Text collation_find(const Collation *collation, Text text, Text wanted) {
    if (!collation)
        return (Text){wanted.size ? memmem(text.data, text.size, wanted.data, wanted.size) : text.data, wanted.size};
    SCOPED_BUFFER(key);
    add_untrimmed_key(collation, wanted, &key);
    for (size_t size;; utf8_take(&text)) {
        if (starts_with_key(collation, text, text_in(&key), &size)) return (Text){text.data, size};
        if (!text.size) return (Text){0};
    }
}

bool collation_ends_with(const Collation *collation, Text text, Text suffix) {
    if (!collation) return text.size >= suffix.size && text_equal(text_from(text, text.size - suffix.size), suffix);
    SCOPED_BUFFER(key);
    SCOPED_BUFFER(own);
    add_untrimmed_key(collation, suffix, &key);
    for (size_t start = text.size;; start = utf8_floor(text.data, text.size, start - 1)) {
        own.size = 0;
        add_untrimmed_key(collation, text_from(text, start), &own);
        if (text_equal(text_in(&own), text_in(&key))) return true;
        if (!start || own.size > key.size) return false;
    }
}

// Takes the pattern's text up to its next wildcard, less the escapes.
static Text take_literal(Text *pattern, int32_t escape, Buffer *out) {
    out->size = 0;
    for (Text rest = *pattern; rest.size; *pattern = rest) {
        int32_t c = utf8_take(&rest);
        if (c == escape && rest.size)
            c = utf8_take(&rest);
        else if (c == '%' || c == '_')
            break;
        utf8_print(out, c);
    }
    return text_in(out);
}

bool collation_like(const Collation *collation, Text text, Text pattern, int32_t escape, int64_t *steps) {
    enum { STEPS_PER_BYTE = 50 }; // a key costs about that many comparisons of characters
    SCOPED_BUFFER(space);
    Text retry_text = {0}, retry_pattern = {0}; // just after the last %
    for (text = collation_trim(collation, text); pattern.size || text.size;) {
        Text literal = take_literal(&pattern, escape, &space);
        *steps = MAX(*steps - STEPS_PER_BYTE * (int64_t)(literal.size + 1), 0);
        if (!*steps) return false;
        if (literal.size ? collation_take(collation, &text, literal) : text.size && text_take(&pattern, "_")) {
            if (!literal.size) utf8_take(&text);
        } else if (!literal.size && text_take(&pattern, "%")) {
            retry_text = text;
            retry_pattern = pattern;
        } else {
            if (!retry_text.size) return false;
            utf8_take(&retry_text);
            text = retry_text;
            pattern = retry_pattern;
        }
    }
    return true;
}
