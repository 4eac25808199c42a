// Regular expressions, on PCRE2, with limits on their time and memory.
#pragma once

#include "base/text.h"
#include "base/waiter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

// A zeroed Regex is empty. It keeps the last pattern that it compiled.
typedef struct {
    Buffer source;
    uint32_t options;
    pcre2_code *plain, *watched; // the latter reports each step, so that it can be counted and stopped
    int uses;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;

    Waiter *waiter;
    int64_t steps_left, next_check;
    size_t position;
} Regex;

typedef enum { MATCH_FAILED, MATCH_FOUND, MATCH_NONE } MatchOutcome;

// Readies it for one subject: all its matches there share one allowance of steps.
bool regex_start(Regex *regex, Text pattern, uint32_t options, size_t subject_size, Waiter *waiter, Error *error);
MatchOutcome regex_match(Regex *regex, Text subject, size_t offset, Error *error); // the subject is valid UTF-8
void regex_free(Regex *regex);
