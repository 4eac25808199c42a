// Row files that were printed in full, and that several opens read. So opening one file a thousand times takes one
// scratch file, and no snapshot. Any thread may call.
#pragma once

#include "base/spool.h"
#include "base/text.h"

typedef struct SharedTexts SharedTexts;

SharedTexts *shared_texts_new(void);
void shared_texts_free(SharedTexts *texts);

// Counts the row files that are open, and gives the new count.
int shared_texts_count_open(SharedTexts *texts, int change);

// `key` says all that the text depends on. These give a spool to read until it is released; the first may give NULL.
const Spool *shared_text_find(SharedTexts *texts, Text key);
const Spool *shared_text_add(SharedTexts *texts, Text key, Spool *text); // leaves `text` empty
void shared_text_release(SharedTexts *texts, Text key);
