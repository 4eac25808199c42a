// MATCH_RECOGNIZE.
#include "base/syntax/parser.h"

static RowPattern *parse_sequence(Parser *p, Recognition *r);

static RowPattern *pattern_of(Parser *p, RowPattern pattern, RowPattern *first) {
    if (first) PUSH(p->arena, pattern.parts, first);
    return memcpy(NEW(p->arena, RowPattern), &pattern, sizeof pattern);
}

static RowPattern *parse_symbol(Parser *p, Recognition *r) {
    const char *name = parse_identifier(p);
    int symbol = 0;
    while (symbol < r->symbols.count && !same(r->symbols.items[symbol], name)) symbol++;
    if (symbol == r->symbols.count) PUSH(p->arena, r->symbols, name);
    return pattern_of(p, (RowPattern){PATTERN_SYMBOL, symbol}, NULL);
}

static RowPattern *parse_atom(Parser *p, Recognition *r) {
    RowPattern *atom;
    if (looking_at_any(p, "^ $"))
        return pattern_of(p, (RowPattern){same(take(p).text.data, "^") ? PATTERN_START : PATTERN_END}, NULL);
    if (accept_words(p, "{ -")) {
        atom = pattern_of(p, (RowPattern){PATTERN_EXCLUSION}, parse_sequence(p, r));
        if (r->output == ALL_AND_UNMATCHED)
            parser_fail(p, peek(p)->at, "WITH UNMATCHED ROWS cannot be used with {- -}");
        expect(p, "- }");
    } else if (accept_words(p, "PERMUTE (")) {
        atom = pattern_of(p, (RowPattern){PATTERN_PERMUTATION}, parse_sequence(p, r));
        while (accept_words(p, ",")) PUSH(p->arena, atom->parts, parse_sequence(p, r));
        expect(p, ")");
    } else if (accept_words(p, "(")) {
        atom = parse_sequence(p, r);
        expect(p, ")");
    } else {
        atom = parse_symbol(p, r);
    }
    return atom;
}

static int parse_count(Parser *p, int fallback) {
    int64_t count = peek(p)->kind == TOKEN_NUMBER ? parse_integer(p) : fallback;
    return (int)MIN(count, INT32_MAX);
}

static RowPattern *parse_quantified(Parser *p, Recognition *r) {
    RowPattern *atom = parse_atom(p, r), repetition = {PATTERN_REPETITION, .most = -1};
    Position at = peek(p)->at;
    if (looking_at(p, "{") && !looking_at(p, "{ -")) {
        take(p);
        repetition.least = parse_count(p, 0);
        repetition.most = accept_words(p, ",") ? parse_count(p, -1) : repetition.least;
        if (repetition.most >= 0 && repetition.most < repetition.least)
            parser_fail(p, at, "the quantifier's maximum is below its minimum");
        expect(p, "}");
    } else if (accept_words(p, "+")) {
        repetition.least = 1;
    } else if (accept_words(p, "?")) {
        repetition.most = 1;
    } else if (!accept_words(p, "*")) {
        return atom;
    }
    repetition.reluctant = accept_words(p, "?");
    return pattern_of(p, repetition, atom);
}

// In Snowflake, | binds more tightly than one part following another.
static RowPattern *parse_sequence(Parser *p, Recognition *r) {
    RowPattern *sequence = pattern_of(p, (RowPattern){PATTERN_SEQUENCE}, NULL);
    for (parser_descend(p); !p->failed && !looking_at_any(p, ") , -");) {
        RowPattern *choice = pattern_of(p, (RowPattern){PATTERN_CHOICE}, parse_quantified(p, r));
        while (accept_words(p, "|")) PUSH(p->arena, choice->parts, parse_quantified(p, r));
        PUSH(p->arena, sequence->parts, choice);
    }
    p->depth--;
    return sequence;
}

static int parse_all_rows(Parser *p) {
    if (accept_words(p, "OMIT EMPTY MATCHES")) return ALL_BUT_EMPTY;
    if (accept_words(p, "WITH UNMATCHED ROWS")) return ALL_AND_UNMATCHED;
    accept_words(p, "SHOW EMPTY MATCHES"); // the default
    return ALL_ROWS;
}

static void parse_output_and_skip(Parser *p, Recognition *r) {
    if (!accept_words(p, "ONE ROW PER MATCH") && accept_words(p, "ALL ROWS PER MATCH")) r->output = parse_all_rows(p);
    if (!accept_words(p, "AFTER MATCH SKIP") || accept_words(p, "PAST LAST ROW")) return;
    expect(p, "TO");
    r->skip = accept_words(p, "NEXT ROW") ? SKIP_TO_NEXT_ROW : accept_words(p, "FIRST") ? SKIP_TO_FIRST : SKIP_TO_LAST;
    if (r->skip == SKIP_TO_LAST) accept_words(p, "LAST");
    if (r->skip != SKIP_TO_NEXT_ROW) r->skip_symbol = parse_identifier(p);
}

void parse_recognition(Parser *p, From *from) {
    Recognition *r = from->recognition = NEW(p->arena, Recognition);
    bool outer = p->in_recognition;
    p->in_recognition = true;
    expect(p, "(");
    if (accept_words(p, "PARTITION BY")) r->window.partition = parse_expressions(p);
    if (accept_words(p, "ORDER BY")) r->window.order = parse_ordering(p);
    if (accept_words(p, "MEASURES")) do {
            SelectItem measure = {.node = parse_expression(p)};
            accept_words(p, "AS");
            measure.alias = parse_identifier(p);
            PUSH(p->arena, r->measures, measure);
        } while (accept_words(p, ","));
    parse_output_and_skip(p, r);
    expect(p, "PATTERN (");
    r->pattern = parse_sequence(p, r);
    expect(p, ") DEFINE");
    do {
        SelectItem definition = {.alias = parse_identifier(p)};
        expect(p, "AS");
        definition.node = parse_expression(p);
        PUSH(p->arena, r->definitions, definition);
    } while (accept_words(p, ","));
    expect(p, ")");
    p->in_recognition = outer;
}
