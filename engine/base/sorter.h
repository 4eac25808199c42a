// Sorts records that are each a few 64-bit words, by one word after another.
#pragma once

#include "base/spool.h"

// In memory. It is quickest where the first words are spread evenly, as hashes and row ids are.
void words_sort(void *records, size_t count, int width);
int words_compare(const uint64_t *a, const uint64_t *b, int width);

// Any number of records in a few megabytes: sorted runs go to a spool, and are merged as they are read.
typedef struct {
    int width;
    size_t unsorted; // records at the end of the spool
    Spool spool;
    struct SortedRun *heap;
    size_t runs;
    const uint64_t *head; // while reading: the next record, or NULL at the end
} Sorter;

Sorter sorter_new(const char *scratch_directory, int width);
void sorter_free(Sorter *sorter); // leaves it as new
bool sorter_add(Sorter *sorter, const uint64_t *record, Error *error);

// Starts a reading, of which there may be several. Nothing is added after the first.
bool sorter_rewind(Sorter *sorter, Error *error);
bool sorter_advance(Sorter *sorter, Error *error);
