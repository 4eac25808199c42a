// An open file or directory. handle.c opens, reads and frees it, write.c takes its writes, and close.c finds out when
// they are complete.
#pragma once

#include "operations.h"
#include "tail.h"

enum { WRITERS_KNOWN = 32 };

// What the offset of a write means.
typedef enum {
    OFFSET_IGNORED,   // O_APPEND, and the files that take commands
    OFFSET_UNDECIDED, // the first write shows whether it adds to the file or writes it anew
    OFFSET_IN_ORDER,  // each write must start where the last one ended
    OFFSET_OVER,      // likewise, and it writes over the old text, so it must end by cutting off the rest
} OffsetRule;

// A process that has written. Where /proc does not say whose a thread is, its table of descriptors stands for it.
typedef struct {
    int thread, pid;
    uint64_t descriptors;
} Author;

struct Handle {
    // Fixed once it is open.
    Node *node;
    FirnReader *reader;
    FirnWriter *writer;
    FirnFile *file;
    Tail *tail;
    bool channel, synchronous;
    bool refused; // to tail, which is told why in `error`
    int opener;

    Mutex mutex; // guards what follows, and the writer
    Buffer listing;
    _Atomic OffsetRule rule;
    _Atomic int64_t position; // where the next write belongs
    _Atomic int64_t size;     // of the file, as this handle first found it; -1 until it is needed
    bool replacing;
    Author authors[WRITERS_KNOWN];
    unsigned author_count;
    bool doubtful; // an author has ended, and may have been killed
    int watch;     // for that author's fate

    // Under the server's mutex.
    uint64_t writes_to; // a node's number
    int holders;
    Handle *next, **link;
};

static inline Handle *handle_of(const struct fuse_file_info *info) {
    return (Handle *)(uintptr_t)info->fh; // NOLINT(performance-no-int-to-ptr): FUSE carries our pointers as integers
}

void handle_release(Server *server, Handle *handle);
bool handle_size(Serving *serving, Handle *handle, int64_t *size); // of the file, without this handle's writes

// These need the handle's mutex.
void handle_note_author(Handle *handle, int thread, uint64_t descriptors);
bool handle_end(Serving *serving, Handle *handle, FirnEnding ending);
