// Finds passwords, keys and tokens in text. It goes by the words before them, and knows no grammar, so it finds them in
// SQL that does not parse, in strings within strings, in other languages, and in connection strings and URLs.
#pragma once

#include "text.h"

// Where the first credential starts, or SIZE_MAX. That may be the end of the text, as in the first part of
// 'PASSWORD = ' || p.
size_t credential_find(Text text);

static inline bool text_has_credential(Text text) {
    return credential_find(text) != SIZE_MAX;
}

bool name_is_credential(Text name); // it ends with a word such as PASSWORD, in any case
