// As much of FlatBuffers as Arrow's metadata needs. Debian has the library only for C++.
//
// An offset points forward, so what refers to something is written first, and linked once that is there. Each function
// gives the position of what it wrote.
#pragma once

#include "base/text.h"

// A table's fields, in the order of their ids. A link is given as 0 at first.
#define FLAT_ABSENT INT64_MIN
#define FLAT_TABLE(out, ...) flat_table(out, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))
size_t flat_table(Buffer *out, const int64_t *fields, int count);
size_t flat_field(size_t table, int id);

size_t flat_links(Buffer *out, int count); // a vector of them
size_t flat_element(size_t links, int index);
size_t flat_structs(Buffer *out, Text bytes, size_t size_of_each);
size_t flat_string(Buffer *out, const char *text);

void flat_link(Buffer *out, size_t from, size_t to);
void flat_align(Buffer *out); // to 8 bytes
