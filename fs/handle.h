// An open file or directory. handle.c opens, reads and frees it, write.c takes its writes, and close.c finds out when
// they are complete.
#pragma once

#include "operations.h"
#include "process.h"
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
    bool refused;           // to tail, which is told why in `error`
    int opener, opener_pid; // a thread, and its process

    Mutex mutex; // guards what follows, and the writer
    Buffer listing;
    _Atomic OffsetRule rule;
    _Atomic int64_t position; // where the next write belongs
    _Atomic int64_t size;     // of the file, as this handle first found it; -1 until it is needed
    bool replacing;
    Author authors[WRITERS_KNOWN];
    unsigned author_count;
    Fate doubt;               // of an author that has ended in a way that is not known yet; else FATE_RUNNING
    int watch;                // for that author's fate
    bool last_command_failed; // see note_command() in close.c
    FirnLineage lineage;      // of the process that wrote last, or else of the opener
    int traced;               // the thread that it was found for
    bool forked;              // the opener had forked and not started a program, and nothing has been written since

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
void handle_note_author(Serving *serving, Handle *handle, uint64_t descriptors);
bool handle_end(Serving *serving, Handle *handle, FirnEnding ending);
