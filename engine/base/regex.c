// PCRE2's own limit counts some steps only, and starts again at each place in the subject. That is enough for a short
// subject and an easy match. Any other runs in a form of the pattern that calls back at each step.
#include "base/regex.h"

enum {
    SHORT_SUBJECT = 256,
    EASY_STEPS = 2000,
    STEP_LIMIT = 200000000,
    STEPS_PER_BYTE = 100,
    STEPS_BETWEEN_CHECKS = 1 << 16,
    MEMORY_LIMIT = 128 << 20,
};

void regex_free(Regex *regex) {
    buffer_free(&regex->source);
    pcre2_code_free(regex->plain);
    pcre2_code_free(regex->watched);
    pcre2_match_data_free(regex->match);
    pcre2_match_context_free(regex->context);
    pcre2_jit_stack_free(regex->stack);
    *regex = (Regex){0};
}

static int on_step(pcre2_callout_block *step, void *context) {
    Regex *regex = context;
    size_t at = step->current_position;
    // A repeat of one character runs without calling back, so the distance counts too.
    regex->steps_left -= 1 + (int64_t)(at > regex->position ? at - regex->position : 0) / 8;
    regex->position = at;
    if (regex->steps_left > regex->next_check) return 0;
    regex->next_check = regex->steps_left - STEPS_BETWEEN_CHECKS;
    return regex->steps_left < 0 || waiter_stopped(regex->waiter) ? PCRE2_ERROR_CALLOUT : 0;
}

static pcre2_code *compile(Text pattern, uint32_t options, Error *error) {
    int problem;
    PCRE2_SIZE where;
    PCRE2_UCHAR reason[128];
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size,
                                     options | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &problem, &where, NULL);
    if (code) return code;
    pcre2_get_error_message(problem, reason, sizeof reason);
    return FAIL_NULL(error, EINVAL, NOWHERE, "invalid regular expression '%s': %s", EXCERPT(pattern), (char *)reason);
}

bool regex_start(Regex *regex, Text pattern, uint32_t options, size_t subject_size, Waiter *waiter, Error *error) {
    if (!regex->plain || regex->options != options || !text_equal(text_in(&regex->source), pattern)) {
        regex_free(regex);
        TRY(regex->plain = compile(pattern, options, error));
        regex->options = options;
        regex->match = pcre2_match_data_create_from_pattern(regex->plain, NULL);
        regex->context = pcre2_match_context_create(NULL);
        pcre2_set_heap_limit(regex->context, MEMORY_LIMIT >> 10);
        pcre2_set_callout(regex->context, on_step, regex);
        buffer_add(&regex->source, pattern.data, pattern.size);
    }
    // Machine code does not pay for a pattern that changes with each row.
    if (regex->uses < 2 && ++regex->uses == 2) pcre2_jit_compile(regex->plain, PCRE2_JIT_COMPLETE);
    regex->waiter = waiter;
    regex->next_check = regex->steps_left = STEP_LIMIT + STEPS_PER_BYTE * (int64_t)subject_size;
    return true;
}

static int run(Regex *regex, const pcre2_code *code, uint32_t limit, Text subject, size_t offset) {
    pcre2_set_match_limit(regex->context, limit);
    regex->position = offset;
    return pcre2_match(code, (PCRE2_SPTR)subject.data, subject.size, offset, PCRE2_NO_UTF_CHECK, regex->match,
                       regex->context);
}

static int run_watched(Regex *regex, Text subject, size_t offset) {
    if (!regex->watched &&
        (regex->watched = compile(text_in(&regex->source), regex->options | PCRE2_AUTO_CALLOUT, &(Error){0})))
        pcre2_jit_compile(regex->watched, PCRE2_JIT_COMPLETE);
    // A very long pattern has no room for the calls.
    if (!regex->watched)
        return run(regex, regex->plain, (uint32_t)MAX(EASY_STEPS, STEP_LIMIT / (subject.size + 1)), subject, offset);
    int status = run(regex, regex->watched, UINT32_MAX, subject, offset);
    if (status != PCRE2_ERROR_JIT_STACKLIMIT || regex->stack) return status;
    regex->stack = pcre2_jit_stack_create(1 << 16, MEMORY_LIMIT, NULL);
    pcre2_jit_stack_assign(regex->context, NULL, regex->stack);
    return run(regex, regex->watched, UINT32_MAX, subject, offset);
}

MatchOutcome regex_match(Regex *regex, Text subject, size_t offset, Error *error) {
    int status =
        subject.size <= SHORT_SUBJECT ? run(regex, regex->plain, EASY_STEPS, subject, offset) : PCRE2_ERROR_MATCHLIMIT;
    if (status < PCRE2_ERROR_NOMATCH) status = run_watched(regex, subject, offset);
    if (status >= PCRE2_ERROR_NOMATCH) return status > 0 ? MATCH_FOUND : MATCH_NONE;
    return waiter_check(regex->waiter, error) &&
           FAIL(error, EFBIG,
                "the regular expression '%s' is too costly to match: it passed the limit of %d million steps or %d MiB",
                EXCERPT(text_in(&regex->source)), STEP_LIMIT / 1000000, MEMORY_LIMIT >> 20);
}
