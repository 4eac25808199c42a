// LIKE and regular expressions.
#include "base/regex.h"
#include "base/value/json.h"
#include "sql/bind/binder.h"

enum { MATCHES_CASE, IGNORES_CASE };

static bool run_like(Call *c) {
    Text escape = call_text(c, 2, "");
    if (c->count > 2 && utf8_length(escape) != 1) return CALL_FAIL(c, "the ESCAPE of LIKE must be one character");
    enum { MILLIONS = 50 };
    int64_t steps = MILLIONS * 1000000LL + 2 * (int64_t)c->args[0].text.size;
    Text text = c->args[0].text, pattern = c->args[1].text;
    int32_t mark = escape.size ? utf8_take(&escape) : -1;
    const Collation *collation = call_collation(c);
    if (collation && c->tag == IGNORES_CASE) {
        text = utf8_change_case(c->arena, text, false);
        pattern = utf8_change_case(c->arena, pattern, false);
    }
    bool found = collation ? collation_like(collation, text, pattern, mark, &steps)
                           : text_like_within(text, pattern, mark, c->tag == IGNORES_CASE, &steps);
    return steps ? give_int(c, found)
                 : CALL_FAIL(c, "the pattern needs more than the limit of %d million steps", MILLIONS);
}

static void regex_clear(void *regex) {
    regex_free(regex);
}

static bool resolve_regex(Binder *b, Expr *call) {
    call->cache = NEW(b->arena, Regex);
    job_defer(b->job, regex_clear, call->cache);
    return true;
}

typedef struct {
    Call *call;
    Regex *regex;
    Text subject; // from the position on: what lies before that is out of the pattern's sight
    size_t next;
    bool extract, failed;
    const PCRE2_SIZE *groups;
    int group_count;
} Search;

// `position` and `parameters` say which arguments those are.
static bool search_start(Search *search, Call *c, int position, int parameters, uint32_t options) {
    *search = (Search){.call = c, .regex = c->expr->cache, .subject = c->args[0].text};
    Text letters = call_text(c, parameters, "");
    for (size_t i = 0; i < letters.size; i++) switch (letters.data[i]) {
        case 'c': options &= ~PCRE2_CASELESS; break;
        case 'i': options |= PCRE2_CASELESS; break;
        case 'm': options |= PCRE2_MULTILINE; break;
        case 's': options |= PCRE2_DOTALL; break;
        case 'e': search->extract = true; break;
        default:
            return CALL_FAIL(c, "the parameters of a regular expression are c, i, m, e and s, not '%s'",
                             EXCERPT(letters));
        }
    int64_t start = position ? call_int(c, position, 1) : 1;
    if (start < 1) return CALL_FAIL(c, "the position must be at least 1");
    search->subject = text_from(search->subject, utf8_offset(search->subject, (size_t)start - 1));
    // An empty pattern matches nothing, unless it is anchored to match the whole subject.
    if (!c->args[1].text.size && !(options & PCRE2_ANCHORED)) search->next = SIZE_MAX;
    TRY(regex_start(search->regex, c->args[1].text, options | PCRE2_DOLLAR_ENDONLY, search->subject.size,
                    c->job->waiter, c->job->error));
    search->group_count = (int)pcre2_get_ovector_count(search->regex->match);
    return true;
}

static bool search_next(Search *search) {
    if (search->next > search->subject.size) return false;
    Regex *regex = search->regex;
    MatchOutcome outcome = regex_match(regex, search->subject, search->next, search->call->job->error);
    search->failed = outcome == MATCH_FAILED;
    if (outcome != MATCH_FOUND) return false;
    search->groups = pcre2_get_ovector_pointer(regex->match);
    size_t end = search->groups[1], step = utf8_offset(text_from(search->subject, end), 1);
    search->next = end > search->groups[0] ? end : end + MAX(step, 1);
    return true;
}

static bool group_of(const Search *search, int64_t number, Text *out) {
    if (number < 0 || number >= search->group_count || search->groups[2 * number] > search->groups[2 * number + 1] ||
        search->groups[2 * number] == PCRE2_UNSET)
        return false;
    *out = (Text){search->subject.data + search->groups[2 * number],
                  search->groups[2 * number + 1] - search->groups[2 * number]};
    return true;
}

// The group that argument `index` or the parameter e asks for. 0 is the whole match.
static int64_t wanted_group(const Search *search, int index) {
    return call_int(search->call, index, search->extract && search->group_count > 1);
}

static bool next_piece(Search *search, int index, Text *out) {
    return search_next(search) && group_of(search, wanted_group(search, index), out);
}

static bool skip_to_occurrence(Search *search, int index) {
    int64_t occurrence = call_int(search->call, index, 1);
    if (occurrence < 1) {
        search->failed = true;
        return CALL_FAIL(search->call, "the occurrence must be at least 1");
    }
    while (--occurrence) TRY(search_next(search));
    return true;
}

static bool run_matches(Call *c) {
    Search search;
    return search_start(&search, c, 0, 2, PCRE2_ANCHORED | PCRE2_ENDANCHORED) && give_int(c, search_next(&search)) &&
           !search.failed;
}

static bool run_count(Call *c) {
    Search search;
    int64_t count = 0;
    TRY(search_start(&search, c, 2, 3, 0));
    while (search_next(&search)) count++;
    return give_int(c, count) && !search.failed;
}

static bool run_substring(Call *c) {
    Search search;
    Text piece;
    TRY(search_start(&search, c, 2, 4, 0));
    return (skip_to_occurrence(&search, 3) && next_piece(&search, 5, &piece) ? give_text(c, piece) : give_null(c)) &&
           !search.failed;
}

static bool run_substrings(Call *c) {
    Search search;
    Text piece;
    TRY(search_start(&search, c, 2, 4, 0));
    int64_t group = wanted_group(&search, 5);
    if (group < 0 || group >= search.group_count) return give_null(c);
    SCOPED_BUFFER(out);
    buffer_char(&out, '[');
    for (bool found = skip_to_occurrence(&search, 3); found && search_next(&search);) {
        if (out.size > 1) buffer_char(&out, ',');
        if (group_of(&search, group, &piece))
            json_print_string(&out, piece);
        else
            buffer_text(&out, "undefined"); // the group had no part in this match, so REGEXP_SUBSTR gives NULL too
    }
    buffer_char(&out, ']');
    return !search.failed && give_buffer(c, &out);
}

static bool run_instr(Call *c) {
    Search search;
    Text piece;
    TRY(search_start(&search, c, 2, 5, 0));
    if (!skip_to_occurrence(&search, 3) || !next_piece(&search, 6, &piece)) return give_int(c, 0) && !search.failed;
    return give_int(c, utf8_length((Text){c->args[0].text.data, (size_t)(piece.data - c->args[0].text.data) +
                                                                    (call_int(c, 4, 0) ? piece.size : 0)}) +
                           1);
}

static void add_replacement(Buffer *out, const Search *search, Text replacement) {
    for (size_t i = 0; i < replacement.size; i++) {
        bool escaped = replacement.data[i] == '\\' && i + 1 < replacement.size;
        Text piece = {replacement.data + (i += escaped), 1};
        if (!escaped || !is_digit(piece.data[0]) || group_of(search, piece.data[0] - '0', &piece))
            buffer_add(out, piece.data, piece.size);
    }
}

static bool run_replace(Call *c) {
    Search search;
    Text match;
    TRY(search_start(&search, c, 3, 5, 0));
    SCOPED_BUFFER(out);
    const char *copied = c->args[0].text.data;
    for (int64_t wanted = call_int(c, 4, 0), seen = 1; search_next(&search) && group_of(&search, 0, &match); seen++) {
        if ((wanted && seen != wanted) || match.data < copied) continue;
        buffer_add(&out, copied, (size_t)(match.data - copied));
        add_replacement(&out, &search, call_text(c, 2, ""));
        copied = match.data + match.size;
        TRY(call_check_size(c, out.size));
    }
    buffer_add(&out, copied, (size_t)(search.subject.data + search.subject.size - copied));
    return !search.failed && give_buffer(c, &out);
}

static const Function FUNCTIONS[] = {
    {"LIKE", "ss[s>b", run_like, NEVER_FAILS | PORTABLE},
    {"ILIKE", "ss[s>b", run_like, NEVER_FAILS | PORTABLE, IGNORES_CASE},
    {"REGEXP_LIKE,RLIKE,REGEXP", "ss[s>b", run_matches, NO_COLLATION, .resolve = resolve_regex},
    {"REGEXP_COUNT", "ss[is>I", run_count, NO_COLLATION, .resolve = resolve_regex},
    {"REGEXP_SUBSTR", "ss[iisi>1", run_substring, NO_COLLATION, .resolve = resolve_regex},
    {"REGEXP_SUBSTR_ALL,REGEXP_EXTRACT_ALL", "ss[iisi>a", run_substrings, NO_COLLATION, .resolve = resolve_regex},
    {"REGEXP_INSTR", "ss[iiisi>I", run_instr, NO_COLLATION, .resolve = resolve_regex},
    {"REGEXP_REPLACE", "ss[siis>s", run_replace, NO_COLLATION, .resolve = resolve_regex},
};

FUNCTION_FAMILY(PATTERN_FUNCTIONS, "Patterns", FUNCTIONS);
