// The tree as one table, which lookup, readdir, getattr and open all read, and the nodes that the kernel holds.
// Any thread may call.
#pragma once

#include "engine/engine.h"

#include <sys/stat.h>

// The kinds of directory. IN_TOP is the root, and also each directory in sessions/.
typedef enum {
    IN_NONE,
    IN_TOP,
    IN_SESSIONS,
    IN_LIST,
    IN_TABLE,
    IN_OBJECT,
    IN_STAGE,
    IN_AT,
    IN_PAST,
    IN_FEEDS,
    IN_FEED,
    IN_UNTIL
} Directory;

enum {
    FORMATS = 1, // the name stands for NAME.csv, NAME.tsv and NAME.jsonl
    UNLISTED = 2,
    ROOT_ONLY = 4, // not in a session
    CHANNEL = 8,   // takes the ioctls of fs/channel.h
    ORDINARY = 16, // a file of the user's own, in a stage or as a draft beside a table's rows
    PERSONAL = 32, // what it has depends on the process that reads it
};

typedef struct {
    Directory parent;
    const char *name; // NULL where any name may do
    unsigned flags;
    Directory directory; // that it is
    FirnKind kind;       // the one kind of object that it is for, if it is not for all
    const char *usage;
    FirnText *text;
    FirnOpenReader *read;
    FirnOpenWriter *write, *replace; // `replace` is for >, where it differs from >>
} Entry;

// Nodes name objects rather than hold them, so a working directory outlives CREATE OR REPLACE.
typedef struct Node {
    const Entry *entry;
    char *path;      // as it was looked up
    uint64_t number; // st_ino: the same for every spelling of a name
    char *session, *object, *argument, *feed;
    FirnKind kind;
    Format format;
    int64_t size_at_lookup; // of an ordinary file; mmap() and sendfile() trust it without asking again
    _Atomic uint64_t shown; // the st_ino that the kernel has now; see show_number() in operations.c
    atomic_bool rival;      // it was opened for writing while the same file was
    struct Handle *opened;  // under the server's mutex
    uint64_t lookups;
    bool shared;
} Node;

typedef struct {
    Firn *firn;
    Mutex mutex;
    void *shared, *all; // trees of tsearch(3)
    Node root;
    int64_t mounted;
} Tree;

// A stage, anything in one, or a draft.
static inline bool node_is_ordinary(const Node *node) {
    return (node->kind == FIRN_STAGE && node->object) || (node->entry->flags & ORDINARY);
}

void tree_init(Tree *tree, Firn *firn);
void tree_free(Tree *tree);

// Fills in what a node's path says; `call` comes with its caller, waiter and error.
FirnCall node_request(const Node *node, FirnCall call);

// The kernel gets one lookup of the node. `creating` is for a new table's file, or an ordinary one.
Node *tree_lookup(Tree *tree, const Node *parent, const char *name, bool creating, FirnCall call);
void tree_forget(Tree *tree, Node *node, uint64_t lookups);
// What a name in a folder is, or would be.
bool tree_is_ordinary(const Node *folder, const char *name);
const Entry *tree_row_file(const Node *folder, const char *name, Format *format); // rows.*, upsert.*, apply.* or NULL
bool tree_may_create(const Node *folder, const char *name, bool appending, Error *error);

bool tree_stat(Tree *tree, const Node *node, FirnCall call, struct stat *out); // with the size only if it is ordinary
bool node_size(const Node *node, FirnCall call, int64_t *size);                // of what an open would read now

void node_dress(const Node *node, unsigned uid, struct stat *status); // with what is the same for all files
char *node_staged_path(Arena *arena, const Node *folder, const char *name);

typedef void TreeVisit(void *context, const char *name, bool directory, uint64_t number);
bool tree_list(const Node *node, FirnCall call, TreeVisit *visit, void *context);
bool node_text(const Node *node, const FirnCall *call, Buffer *out); // of a small file
