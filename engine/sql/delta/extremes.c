// Merges a change into a list of extremes.
#include "sql/delta/extremes.h"

enum { MOST_ENTRIES = 8, MOST_BYTES = 1024 };
enum { ROWS, VALUE, TIE_BREAK, COLUMNS };

#define FIELDS_OF(extremes)                                                                                            \
    ((Fields){(Field[]){{"", type_of(TYPE_NUMBER)}, {"", (extremes)->type}, {"", type_of(TYPE_BINARY)}}, COLUMNS})

void extremes_free(Extremes *extremes) {
    buffer_free(&extremes->list);
    buffer_free(&extremes->spare);
}

// Gives the entry at `*at`, and moves that past it.
static Extreme read_entry(const Extremes *extremes, size_t *at) {
    uint32_t size;
    Value row[COLUMNS];
    memcpy(&size, extremes->list.data + *at, sizeof size);
    row_decode((Text){extremes->list.data + *at + sizeof size, size}, FIELDS_OF(extremes), row);
    *at += sizeof size + size;
    return (Extreme){(int64_t)row[ROWS].n, row[VALUE], row[TIE_BREAK].text};
}

static void write_entry(const Extremes *extremes, Buffer *out, Extreme entry) {
    uint32_t size = 0;
    size_t start = out->size;
    buffer_add(out, &size, sizeof size);
    row_encode(out, FIELDS_OF(extremes), (Value[]){value_int(entry.rows), entry.value, value_text(entry.tie_break)});
    size = (uint32_t)(out->size - start - sizeof size);
    memcpy(out->data + start, &size, sizeof size);
}

Value extremes_first(const Extremes *extremes) {
    return extremes->list.size ? read_entry(extremes, &(size_t){0}).value : NULL_VALUE;
}

// Negative if `a` is listed before `b`.
static int compare(const Extremes *extremes, const Extreme *a, const Extreme *b) {
    int order = value_compare(extremes->type, &a->value, &b->value);
    return order ? -extremes->wins * ORDER_OF(order, 0) : text_compare(a->tie_break, b->tie_break);
}

void extremes_change(Extremes *extremes, Extreme change, int64_t total, bool hides_others) {
    Buffer *list = &extremes->list, *out = &extremes->spare;
    size_t at = 0, rest = 0; // where the change belongs, and where the entries after it start
    int entries = 0;
    int64_t listed = 0;
    while (at < list->size) {
        Extreme entry = read_entry(extremes, &rest);
        int order = compare(extremes, &entry, &change);
        if (order > 0) rest = at;
        if (order == 0) change.rows += entry.rows;
        if (order >= 0) break;
        listed += entry.rows;
        entries++;
        at = rest;
    }
    // Beyond the last entry there may be values that are not listed.
    if (at == list->size && (listed < total || entries == MOST_ENTRIES || at > MOST_BYTES)) return;

    out->size = 0;
    buffer_add(out, list->data, at);
    if (change.rows > 0) {
        write_entry(extremes, out, change);
        entries++;
    }
    for (; !hides_others && rest < list->size && entries < MOST_ENTRIES && out->size <= MOST_BYTES; entries++)
        write_entry(extremes, out, read_entry(extremes, &rest));
    Buffer old = *list;
    *list = *out;
    *out = old;
}
