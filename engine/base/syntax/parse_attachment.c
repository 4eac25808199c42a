// The clauses that set policies and tags.
#include "base/syntax/parser.h"

static AttachmentSpec *add_attachment(Parser *p, ObjectKind kind, const char *column, bool removes, bool named) {
    AttachmentSpec spec = {kind, {.at = peek(p)->at}, column, .removes = removes};
    if (named) spec.name = parse_name(p);
    PUSH(p->arena, p->attachments, spec);
    return &p->attachments.items[p->attachments.count - 1];
}

// Among the changes of several columns, a comma may lead to the next column and not to another tag.
static bool looking_at_another_tag(Parser *p) {
    const Token *after = peek_at(p, 2);
    return looking_at(p, ",") && token_is_name(peek_at(p, 1)) &&
           (after->kind != TOKEN_WORD || token_is(peek_at(p, 1), "IDENTIFIER"));
}

static void parse_tags(Parser *p, const char *column, bool removes) {
    do {
        AttachmentSpec *tag = add_attachment(p, KIND_TAG, column, removes, true);
        if (!removes) {
            expect(p, "=");
            tag->value = parse_string(p);
        }
    } while (looking_at_another_tag(p) && accept_words(p, ","));
}

static void parse_policy(Parser *p, ObjectKind kind, const char *column) {
    AttachmentSpec *policy = add_attachment(p, kind, column, false, true);
    if (kind == KIND_ROW_ACCESS_POLICY) expect(p, "ON");
    if (kind == KIND_ROW_ACCESS_POLICY || accept_words(p, "USING")) policy->arguments = parse_identifier_list(p);
    policy->forces = accept_words(p, "FORCE");
}

// Each of these guards data, so it cannot be accepted and ignored.
static void refuse_other_policies(Parser *p) {
    int at = looking_at_any(p, "WITH SET ADD");
    const Token *word = peek_at(p, at);
    if (word->kind == TOKEN_WORD &&
        word_in("AGGREGATION PROJECTION JOIN PRIVACY PASSWORD SESSION AUTHENTICATION PACKAGES", word->text.data) &&
        token_is(peek_at(p, at + 1), "POLICY"))
        parser_fail(p, word->at, "%s POLICY is not supported", word->text.data);
}

static bool accept_clause(Parser *p, const char *words) {
    return accept_words(p, words) ||
           (looking_at(p, "WITH") && accept_words(p, arena_printf(p->arena, "WITH %s", words)));
}

bool parse_attachment(Parser *p, const char *column) {
    refuse_other_policies(p);
    if (accept_clause(p, "TAG (")) {
        parse_tags(p, column, false);
        expect(p, ")");
    } else if (accept_clause(p, column ? "MASKING POLICY" : "ROW ACCESS POLICY")) {
        parse_policy(p, column ? KIND_MASKING_POLICY : KIND_ROW_ACCESS_POLICY, column);
    } else {
        return false;
    }
    return true;
}

bool parse_attachment_change(Parser *p, const char *column) {
    refuse_other_policies(p);
    if (accept_words(p, "SET TAG")) {
        parse_tags(p, column, false);
    } else if (looking_at(p, "UNSET TAG") && token_is_name(peek_at(p, 2))) {
        expect(p, "UNSET TAG");
        parse_tags(p, column, true);
    } else if (accept_words(p, "SET MASKING POLICY")) {
        do parse_policy(p, KIND_MASKING_POLICY, column);
        while (accept_words(p, ", MASKING POLICY"));
    } else if (accept_words(p, "UNSET MASKING POLICY")) {
        do add_attachment(p, KIND_MASKING_POLICY, column, true, !column);
        while (accept_words(p, ", MASKING POLICY"));
    } else if (!column && accept_words(p, "DROP ALL ROW ACCESS POLICIES")) {
        add_attachment(p, KIND_ROW_ACCESS_POLICY, NULL, true, false);
    } else if (!column && accept_words(p, "DROP ROW ACCESS POLICY")) {
        add_attachment(p, KIND_ROW_ACCESS_POLICY, NULL, true, true);
        if (accept_words(p, ", ADD ROW ACCESS POLICY")) parse_policy(p, KIND_ROW_ACCESS_POLICY, NULL);
    } else if (!column && accept_words(p, "ADD ROW ACCESS POLICY")) {
        parse_policy(p, KIND_ROW_ACCESS_POLICY, NULL);
    } else {
        return false;
    }
    return true;
}
