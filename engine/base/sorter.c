// An external merge sort: sorted runs go to a scratch file, and are merged as they are read.
#include "base/sorter.h"

enum { FEW = 8, MOST_BUCKETS = 1 << 17, RUN_RECORDS = 1 << 15, MERGE_BYTES = 1 << 20, LEAST_WINDOW = 16 };

int words_compare(const uint64_t *a, const uint64_t *b, int width) {
    for (int i = 0; i < width; i++)
        if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int compare_records(const void *a, const void *b, void *width) {
    return words_compare(a, b, *(int *)width);
}

static void sort_bucket(uint64_t *first, size_t count, int width) {
    if (count > FEW) {
        qsort_r(first, count, sizeof *first * (size_t)width, compare_records, &width);
        return;
    }
    for (size_t i = 1; i < count; i++)
        for (uint64_t *at = first + i * width; at > first && words_compare(at - width, at, width) > 0; at -= width)
            for (int j = 0; j < width; j++) {
                uint64_t word = at[j];
                at[j] = at[j - width];
                at[j - width] = word;
            }
}

// Records are dealt into buckets by their first word, about one to each.
void words_sort(void *records, size_t count, int width) {
    if (count < 2) return;
    uint64_t *first = records, *end = first + count * width, low = UINT64_MAX, high = 0;
    for (const uint64_t *at = first; at < end; at += width) {
        low = MIN(low, *at);
        high = MAX(high, *at);
    }
    int shift = 0;
    while ((high - low) >> shift >= MIN(2 * count, MOST_BUCKETS)) shift++;
    size_t buckets = ((high - low) >> shift) + 1, size = sizeof *first * (size_t)width;
    size_t *next = memory_alloc((buckets + 1) * sizeof *next);
    uint64_t *copy = memcpy(memory_resize(NULL, count * size), first, count * size);
    for (const uint64_t *at = first; at < end; at += width) next[((*at - low) >> shift) + 1]++;
    for (size_t i = 1; i < buckets; i++) next[i] += next[i - 1];
    for (const uint64_t *at = copy; at < copy + count * width; at += width)
        memcpy(first + next[(*at - low) >> shift]++ * width, at, size);
    for (size_t i = 0, start = 0; i < buckets; start = next[i++])
        sort_bucket(first + start * width, next[i] - start, width);
    free(copy);
    free(next);
}

typedef struct SortedRun {
    const uint64_t *head; // in the window
    uint64_t word;        // the head's first, which settles most comparisons
    Buffer window;
    size_t offset, end; // of what is still in the spool
} Run;

Sorter sorter_new(const char *scratch_directory, int width) {
    Sorter sorter = {.width = width};
    spool_init(&sorter.spool, scratch_directory);
    return sorter;
}

static void end_reading(Sorter *sorter) {
    while (sorter->runs) buffer_free(&sorter->heap[--sorter->runs].window);
    free(sorter->heap);
    sorter->heap = NULL;
    sorter->head = NULL;
}

void sorter_free(Sorter *sorter) {
    if (!sorter->width) return;
    end_reading(sorter);
    sorter->unsorted = 0;
    spool_free(&sorter->spool);
}

static size_t record_size(const Sorter *sorter) {
    return sizeof(uint64_t) * (size_t)sorter->width;
}

static bool end_run(Sorter *sorter, Error *error) {
    Buffer *tail = &sorter->spool.tail;
    if (sorter->unsorted)
        words_sort(tail->data + tail->size - sorter->unsorted * record_size(sorter), sorter->unsorted, sorter->width);
    sorter->unsorted = 0;
    return spool_settle(&sorter->spool, error);
}

bool sorter_add(Sorter *sorter, const uint64_t *record, Error *error) {
    buffer_add(&sorter->spool.tail, record, record_size(sorter));
    return ++sorter->unsorted < RUN_RECORDS || end_run(sorter, error);
}

static bool refill(const Sorter *sorter, Run *run, Error *error) {
    size_t size = record_size(sorter), runs = spool_size(&sorter->spool) / (RUN_RECORDS * size) + 1;
    size_t wanted = MIN(MAX(MERGE_BYTES / size / runs, LEAST_WINDOW) * size, run->end - run->offset);
    run->window.size = 0;
    TRY(spool_read(&sorter->spool, run->offset, wanted, &run->window, error));
    run->offset += wanted;
    run->head = (const uint64_t *)(void *)run->window.data;
    run->word = *run->head;
    return true;
}

static bool comes_before(const Run *a, const Run *b, int width) {
    return a->word != b->word ? a->word < b->word : words_compare(a->head, b->head, width) < 0;
}

static void sift_down(Sorter *sorter, size_t at) {
    Run *heap = sorter->heap, run = heap[at];
    for (size_t child; (child = 2 * at + 1) < sorter->runs; at = child) {
        child += child + 1 < sorter->runs && comes_before(&heap[child + 1], &heap[child], sorter->width);
        if (!comes_before(&heap[child], &run, sorter->width)) break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

bool sorter_rewind(Sorter *sorter, Error *error) {
    end_reading(sorter);
    TRY(end_run(sorter, error));
    if (!sorter->spool.tail.size) buffer_free(&sorter->spool.tail);
    size_t size = spool_size(&sorter->spool), each = RUN_RECORDS * record_size(sorter);
    sorter->heap = memory_alloc((size / each + 1) * sizeof(Run));
    for (size_t offset = 0; offset < size; offset += each) {
        Run *run = &sorter->heap[sorter->runs++];
        *run = (Run){.offset = offset, .end = MIN(offset + each, size)};
        TRY(refill(sorter, run, error));
    }
    for (size_t i = sorter->runs / 2; i--;) sift_down(sorter, i);
    sorter->head = sorter->heap->head;
    return true;
}

bool sorter_advance(Sorter *sorter, Error *error) {
    Run *top = sorter->heap;
    top->head += sorter->width;
    if ((const char *)top->head < top->window.data + top->window.size) {
        top->word = *top->head;
    } else if (top->offset < top->end) {
        TRY(refill(sorter, top, error));
    } else {
        buffer_free(&top->window);
        *top = sorter->heap[--sorter->runs];
    }
    if (sorter->runs) sift_down(sorter, 0);
    sorter->head = sorter->runs ? top->head : NULL;
    return true;
}
