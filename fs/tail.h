// A file that `tail -f` has open, and that grows for it. The handle's mutex guards it.
//
// tail polls with fstat(), and reads what the size has gained. Any other program is promised one snapshot for each
// open, and nothing in the calls tells the two apart, so tail is known by its name.
#pragma once

#include "engine/engine.h"

typedef struct Tail Tail;
struct Node;

// Leaves `out` NULL for any other program. It fails for a file that tail would wait on in vain.
bool tail_open(const struct Node *node, FirnCall call, Tail **out);
void tail_close(Tail *tail); // NULL is allowed
int64_t tail_size(Tail *tail, FirnCall call);
bool tail_read(Tail *tail, size_t offset, size_t size, Buffer *out, FirnCall call);
