// Keeps the printed row files that several opens share.
#include "frontends/file/shared_text.h"

#include "base/map.h"
#include "base/waiter.h"

#include <stdlib.h>

typedef struct {
    Spool text;
    int holders;
} SharedText;

struct SharedTexts {
    Mutex mutex; // guards what follows
    Map by_key;
    int open_files;
};

SharedTexts *shared_texts_new(void) {
    SharedTexts *texts = memory_alloc(sizeof *texts);
    mutex_init(&texts->mutex, LOCK_SHARED_TEXTS);
    return texts;
}

void shared_texts_free(SharedTexts *texts) {
    map_free(&texts->by_key);
    free(texts);
}

int shared_texts_count_open(SharedTexts *texts, int change) {
    LOCKED(&texts->mutex);
    return texts->open_files += change;
}

const Spool *shared_text_find(SharedTexts *texts, Text key) {
    LOCKED(&texts->mutex);
    SharedText *shared = map_get(&texts->by_key, key);
    if (!shared) return NULL;
    shared->holders++;
    return &shared->text;
}

const Spool *shared_text_add(SharedTexts *texts, Text key, Spool *text) {
    LOCKED(&texts->mutex);
    SharedText **shared = (SharedText **)map_slot(&texts->by_key, key);
    if (*shared) {
        spool_free(text); // another open was quicker
    } else {
        *shared = memory_alloc(sizeof **shared);
        (*shared)->text = *text;
        spool_init(text, text->directory);
    }
    (*shared)->holders++;
    return &(*shared)->text;
}

void shared_text_release(SharedTexts *texts, Text key) {
    LOCKED(&texts->mutex);
    SharedText *shared = map_get(&texts->by_key, key);
    if (--shared->holders) return;
    map_remove(&texts->by_key, key);
    spool_free(&shared->text);
    free(shared);
}
