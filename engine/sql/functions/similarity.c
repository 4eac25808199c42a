// How alike two texts are, and whether one has the words of another.
#include "sql/bind/binder.h"

#include <utf8proc.h>

static bool run_edit_distance(Call *c) {
    Text a = c->args[0].text, b = c->args[1].text;
    size_t width = utf8_length(b), *row = NEW_ARRAY(c->arena, size_t, width + 1);
    for (size_t j = 0; j <= width; j++) row[j] = j;
    while (a.size) {
        int32_t x = utf8_take(&a);
        size_t diagonal = row[0]++;
        Text rest = b;
        for (size_t j = 1; j <= width; j++) {
            size_t changed = diagonal + (utf8_take(&rest) != x), moved = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(changed, moved);
        }
        TRY(job_check(c->job));
    }
    int64_t most = MAX(call_int(c, 2, INT32_MAX), 0);
    return give_int(c, MIN((int64_t)row[width], most));
}

static IdList lower_case_letters(Arena *arena, Text text) {
    IdList letters = {0};
    while (text.size) PUSH(arena, letters, utf8proc_tolower(utf8_take(&text)));
    return letters;
}

// As a whole percentage, rounded down.
static bool run_jaro_winkler(Call *c) {
    enum { LONGEST_PREFIX = 9 }; // Snowflake counts more than Winkler's 4; with 10, unequal strings would get 100
    IdList a = lower_case_letters(c->arena, c->args[0].text), b = lower_case_letters(c->arena, c->args[1].text),
           matched = {0};
    bool *taken = NEW_ARRAY(c->arena, bool, b.count + 1);
    int reach = MAX(MAX(a.count, b.count) / 2 - 1, 0), misplaced = 0, prefix = 0;
    for (int i = 0; i < a.count; i++) {
        int j = MAX(i - reach, 0), end = MIN(i + reach + 1, b.count);
        while (j < end && (taken[j] || a.items[i] != b.items[j])) j++;
        if (j < end) {
            taken[j] = true;
            PUSH(c->arena, matched, a.items[i]);
        }
        TRY(i % 1024 || job_check(c->job));
    }
    if (!matched.count) return give_int(c, 0);
    for (int j = 0, next = 0; j < b.count; j++)
        if (taken[j]) misplaced += b.items[j] != matched.items[next++];
    while (prefix < MIN(MIN(a.count, b.count), LONGEST_PREFIX) && a.items[prefix] == b.items[prefix]) prefix++;
    int swaps = misplaced / 2;
    double m = matched.count, jaro = (m / a.count + m / b.count + (m - swaps) / m) / 3;
    return give_int(c, (int)(100 * (jaro > 0.7 ? jaro + prefix * 0.1 * (1 - jaro) : jaro) + 1e-9));
}

enum { CLASSIC, KEEPS_SECOND }; // whether a second letter that sounds like the first counts

static bool run_soundex(Call *c) {
    static const char digits[] = "0123012-02245501262301-202";
    char code[] = "0000", previous = 0;
    Text text = c->args[0].text;
    for (size_t i = 0, size = 0; i < text.size && size < 4; i++) {
        if (!is_letter(text.data[i])) continue;
        char digit = digits[ascii_upper(text.data[i]) - 'A'];
        bool first = !size;
        if (first)
            code[size++] = text.data[i];
        else if (digit > '0' && digit != previous)
            code[size++] = digit;
        if (digit != '-' && !(first && c->tag == KEEPS_SECOND)) previous = digit;
    }
    return give_text(c, text_copy(c->arena, text_of(code)));
}

enum { DEFAULT_ANALYZER, UNICODE_ANALYZER, NO_OP_ANALYZER };

static bool splits_words(int analyzer, int32_t c) {
    utf8proc_category_t category = utf8proc_category(c);
    if (analyzer == UNICODE_ANALYZER)
        return c != '_' && c != '\'' && (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO);
    return c < 0x80 && (!c || is_space((char)c) || strchr("[];<>(){}|!,'\"*&?+/:=@.-$%\\_", c));
}

// Each word with a NUL before and after it, so that a word or a phrase is found as a run of bytes.
static void add_words(Arena *arena, int analyzer, Text text, Buffer *out) {
    buffer_char(out, 0);
    if (analyzer == NO_OP_ANALYZER) buffer_add(out, text.data, text.size);
    for (Text rest = analyzer == NO_OP_ANALYZER ? text_of("") : utf8_change_case(arena, text, false); rest.size;) {
        int32_t c = utf8_take(&rest);
        if (!splits_words(analyzer, c))
            utf8_print(out, c);
        else if (out->data[out->size - 1])
            buffer_char(out, 0);
    }
    if (out->data[out->size - 1]) buffer_char(out, 0);
}

enum { ANY_WORD, ALL_WORDS, PHRASE, EXACT };

static bool has_words(Text words, Text wanted, int mode) {
    if (mode == PHRASE) return memmem(words.data, words.size, wanted.data, wanted.size);
    for (size_t size; wanted.size > 1; wanted = text_from(wanted, size - 1)) {
        bool found = memmem(words.data, words.size, wanted.data, size = strlen(wanted.data + 1) + 2);
        if (found == (mode == ANY_WORD)) return found;
    }
    return mode == ALL_WORDS;
}

// Whether the text has this very text, but for letter case, with no part of a word joined to either end.
static bool has_exactly(Arena *arena, int analyzer, Text text, Text wanted) {
    text = utf8_change_case(arena, text, false);
    wanted = utf8_change_case(arena, wanted, false);
    for (int32_t before = 0; text.size; before = utf8_take(&text)) {
        Text after = text;
        if (splits_words(analyzer, before) && collation_take(NULL, &after, wanted) &&
            (!after.size || splits_words(analyzer, utf8_take(&after))))
            return true;
    }
    return false;
}

static bool run_search(Call *c) {
    if (c->args[0].null || c->args[1].null) return give_null(c);
    int analyzer = c->count > 2 && !c->args[2].null
                       ? word_index("DEFAULT_ANALYZER UNICODE_ANALYZER NO_OP_ANALYZER", c->args[2].text)
                       : DEFAULT_ANALYZER,
        mode = c->count > 3 && !c->args[3].null ? word_index("OR AND PHRASE EXACT", c->args[3].text) : ANY_WORD;
    if (analyzer < 0) return CALL_FAIL(c, "the ANALYZER must be DEFAULT_ANALYZER, UNICODE_ANALYZER or NO_OP_ANALYZER");
    if (mode < 0) return CALL_FAIL(c, "the SEARCH_MODE must be OR, AND, PHRASE or EXACT");
    SCOPED_BUFFER(wanted);
    Texts texts = {0};
    add_words(c->arena, analyzer, c->args[1].text, &wanted);
    json_collect_strings(c->arena, call_json(c, 0), &texts);
    for (int i = 0; wanted.size > 1 && i < texts.count; i++) {
        SCOPED_BUFFER(words);
        add_words(c->arena, analyzer, texts.items[i], &words);
        if (mode == EXACT && analyzer != NO_OP_ANALYZER
                ? has_exactly(c->arena, analyzer, texts.items[i], c->args[1].text)
                : has_words(text_in(&words), text_in(&wanted), MIN(mode, PHRASE)))
            return give_int(c, true);
    }
    return give_int(c, false);
}

static const Function FUNCTIONS[] = {
    {"EDITDISTANCE", "ss[i>I", run_edit_distance},
    {"JAROWINKLER_SIMILARITY", "ss>I", run_jaro_winkler},
    {"SOUNDEX", "s>s", run_soundex, 0, CLASSIC},
    {"SOUNDEX_P123", "s>s", run_soundex, 0, KEEPS_SECOND},
    {"SEARCH", "?s[ss>b", run_search, TAKES_NULL | TAKES_TUPLE,
     .parameters = "SEARCH_DATA SEARCH_STRING ANALYZER SEARCH_MODE"},
};
FUNCTION_FAMILY(SIMILARITY_FUNCTIONS, "Strings", FUNCTIONS);
