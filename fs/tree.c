// The table of the mount's files, and the nodes that the kernel knows.
#include "tree.h"

#include <search.h>
#include <stdio.h>
#include <unistd.h>

static const char README[] =
    "This is a firnfs mount: Snowflake's pipelines as files. X.* is X.csv, X.tsv or X.jsonl.\n\n"
    "sql                  write SQL here; result.* has your last statement's rows\n"
    "error                why your last write failed; empty after a success\n"
    "ctl                  settle | advance DURATION | set-clock TIMESTAMP | vacuum\n"
    "clock  version       the engine's time; the newest committed version\n"
    "schema.sql  log  metrics  status  outbox.*  functions.md\n"
    "tables/NAME/         rows.* (>> appends, > replaces)  upsert.*  apply.*  count  versions.csv  at/VERSION/rows.*\n"
    "  feeds/NAME/        mkdir makes it; rows.* and apply.* commit as lines come; lines  bytes  rejected.jsonl\n"
    "                     cp FILE.csv tables/ makes a table\n"
    "streams/NAME/        changes.* (reading consumes nothing)  consume (write DML that reads the stream)\n"
    "                     has_data  offset  head  until/VERSION.*  follow.*  ctl (advance [VERSION] | wait)\n"
    "tasks/NAME/          ctl (resume | suspend | execute | retry | cancel)  state  history.*  graph\n"
    "alerts/NAME/         ctl (resume | suspend | execute)  state  history.*\n"
    "dynamic_tables/NAME/ rows.*  count  history.*  status  graph  ctl (refresh | suspend | resume)\n"
    "views/NAME/          rows.*\n"
    "stages/NAME/         ordinary files and folders; a file counts once it is closed\n"
    "pipes/NAME/          history.*  status  ctl (pause | resume | refresh)\n"
    "sessions/NAME/       mkdir opens a session with this whole tree inside its transaction; rmdir ends it\n\n"
    "Reading changes nothing. One redirection is one transaction. rm -rf drops nothing: use DROP.\n"

    "More: man firnfs\n";

#define ABOUT(in)                                                                                                      \
    {in, "schema.sql", .text = firn_schema}, {                                                                         \
        in, "error", PERSONAL, .text = firn_error                                                                      \
    }
#define CTL(in)                                                                                                        \
    { in, "ctl", .text = firn_usage_of_ctl, .write = firn_write_ctl }

static const Entry ENTRIES[] = {
    {IN_NONE, "", .directory = IN_TOP},
    {IN_TOP, "README", .usage = README},
    {IN_TOP, "sql", .write = firn_write_sql,
     .usage =
         "Write SQL here. Each statement runs when its ; arrives. Its rows are in result.csv, a failure in error.\n"},
    {IN_TOP, "result", FORMATS | PERSONAL, .read = firn_read_result},
    CTL(IN_TOP),
    ABOUT(IN_TOP),
    {IN_TOP, "clock", .text = firn_clock},
    {IN_TOP, "version", .text = firn_version},
    {IN_TOP, "log", .text = firn_log},
    {IN_TOP, "metrics", .text = firn_metrics},
    {IN_TOP, "status", UNLISTED, .text = firn_overview},
    {IN_TOP, "status.json", UNLISTED, .text = firn_overview_json},
    {IN_TOP, "functions.md", UNLISTED, .text = firn_functions},
    {IN_TOP, "outbox", FORMATS, .read = firn_read_rows},
    {IN_TOP, ".client", UNLISTED | ROOT_ONLY | CHANNEL},

    {IN_TOP, "sessions", ROOT_ONLY, IN_SESSIONS},
    {IN_TOP, NULL, .directory = IN_LIST}, // the folder of each kind that has one
    {IN_SESSIONS, NULL, .directory = IN_TOP},

    {IN_LIST, NULL, .directory = IN_TABLE, .kind = FIRN_TABLE},
    {IN_LIST, NULL, FORMATS, .kind = FIRN_TABLE, .write = firn_write_table},
    {IN_TABLE, "rows", FORMATS, .read = firn_read_rows, .write = firn_write_append, .replace = firn_write_replace},
    {IN_TABLE, "upsert", FORMATS, .write = firn_write_upsert,
     .usage = "Write rows here. Each updates the row with its primary key, or is inserted.\n"},
    {IN_TABLE, "apply", FORMATS, .write = firn_write_apply,
     .usage = "Write changes here: a stream's, Debezium's or wal2json's. They are applied in order, by primary key.\n"},
    {IN_TABLE, "count", .text = firn_count},
    {IN_TABLE, "versions.csv", .read = firn_read_versions},
    ABOUT(IN_TABLE),
    {IN_TABLE, "at", .directory = IN_AT},
    {IN_TABLE, "feeds", ROOT_ONLY, IN_FEEDS},
    {IN_TABLE, NULL, ORDINARY},
    {IN_AT, NULL, .directory = IN_PAST},
    {IN_PAST, "rows", FORMATS, .read = firn_read_rows},

    {IN_FEEDS, NULL, .directory = IN_FEED},
    {IN_FEED, "rows", FORMATS, .write = firn_write_feed_rows,
     .usage = "Write rows here. Each commits once its line has ended. To resume, start after `bytes`.\n"},
    {IN_FEED, "apply", FORMATS, .write = firn_write_feed_changes,
     .usage = "Write changes here. Each commits once its line has ended. To resume, start after `bytes`.\n"},
    {IN_FEED, "lines", .text = firn_feed_lines},
    {IN_FEED, "bytes", .text = firn_feed_bytes},
    {IN_FEED, "rejected.jsonl", .text = firn_feed_rejected},
    {IN_FEED, "status", .text = firn_feed_status},
    {IN_FEED, "error", PERSONAL, .text = firn_feed_error},

    {IN_LIST, NULL, .directory = IN_STAGE, .kind = FIRN_STAGE},
    {IN_STAGE, NULL, ORDINARY},

    // An object of any other kind has those of these files that its descriptor names.
    {IN_LIST, NULL, .directory = IN_OBJECT},
    {IN_OBJECT, "rows", FORMATS, .read = firn_read_rows},
    {IN_OBJECT, "count", .text = firn_count},
    {IN_OBJECT, "changes", FORMATS, .read = firn_read_changes},
    {IN_OBJECT, "consume", .write = firn_write_consume,
     .usage = "Write DML that reads this stream here. It commits together with the stream's offset, or not at all.\n"},
    {IN_OBJECT, "has_data", .text = firn_has_data},
    {IN_OBJECT, "offset", .text = firn_offset},
    {IN_OBJECT, "head", .text = firn_head},
    {IN_OBJECT, "follow", FORMATS | UNLISTED, .read = firn_read_follow},
    {IN_OBJECT, "state", .text = firn_state},
    {IN_OBJECT, "history", FORMATS, .read = firn_read_history},
    {IN_OBJECT, "graph", .text = firn_graph},
    {IN_OBJECT, "graph.dot", .text = firn_graph_dot},
    {IN_OBJECT, "status", .text = firn_status},
    CTL(IN_OBJECT),
    ABOUT(IN_OBJECT),
    {IN_OBJECT, "until", .directory = IN_UNTIL},
    {IN_UNTIL, NULL, FORMATS, .read = firn_read_changes},
};

static const Entry STAGED_FOLDER = {IN_STAGE, NULL, .directory = IN_STAGE};

static const char *const EXTENSIONS[] = {[FORMAT_CSV] = ".csv", [FORMAT_TSV] = ".tsv", [FORMAT_JSONL] = ".jsonl"};

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const Node *)a)->path, ((const Node *)b)->path);
}

static int compare_addresses(const void *a, const void *b) {
    return ORDER_OF((uintptr_t)a, (uintptr_t)b);
}

static void node_free(void *pointer) {
    Node *node = pointer;
    free(node->path);
    free(node->session);
    free(node->object);
    free(node->argument);
    free(node->feed);
    free(node);
}

static void keep(void *node) {
    (void)node;
}

void tree_init(Tree *tree, Firn *firn) {
    static char empty[] = "";
    *tree = (Tree){.firn = firn, .root = {.entry = ENTRIES, .path = empty, .number = 1}, .mounted = time_wall()};
    mutex_init(&tree->mutex, LOCK_TREE);
}

void tree_free(Tree *tree) {
    tdestroy(tree->shared, keep);
    tdestroy(tree->all, node_free);
}

FirnCall node_request(const Node *node, FirnCall call) {
    call.session = node->session;
    call.kind = node->kind;
    call.object = node->object;
    call.argument = node->argument;
    call.feed = node->feed;
    call.format = node->format;
    return call;
}

// FNV-1a, carried on from the parent's number.
static uint64_t number_of(uint64_t parent, const char *name) {
    uint64_t number = parent ^ 0xcbf29ce484222325U;
    for (const char *at = name; *at; at++) number = (number ^ (unsigned char)*at) * 0x100000001b3U;
    return number >> 1 | 2;
}

static bool belongs(const Entry *entry, const Node *parent) {
    if (entry->parent != parent->entry->directory || ((entry->flags & ROOT_ONLY) && parent->session)) return false;
    if (entry->parent == IN_OBJECT) return word_in(firn_folder_of(parent->kind).files, entry->name);
    return !entry->kind || entry->kind == parent->kind;
}

static FirnKind kind_with_folder(const char *name) {
    for (FirnKind kind = 0; kind < FIRN_KIND_LIMIT; kind++)
        if (same(firn_folder_of(kind).name, name)) return kind;
    return FIRN_NOTHING;
}

// A new table's file may have its extension in any case, and may be .json.
static bool format_of(const char *extension, bool loosely, Format *format) {
    for (*format = 0; (int)*format < COUNT_OF(EXTENSIONS); ++*format)
        if ((loosely ? strcasecmp : strcmp)(extension, EXTENSIONS[*format]) == 0) return true;
    *format = FORMAT_JSONL;
    return loosely && word_in(".json .ndjson", extension);
}

// How much of the name is not its extension; 0 if it is not this entry's.
static size_t match(const Entry *entry, const char *name, Format *format) {
    size_t size = strlen(name);
    const char *dot = strrchr(name, '.');
    *format = FORMAT_CSV;
    if (entry->directory == IN_LIST && !kind_with_folder(name)) return 0;
    if (entry->flags & FORMATS) {
        if (!dot || !format_of(dot, entry->write == firn_write_table, format)) return 0;
        size = (size_t)(dot - name);
    }
    return !entry->name || (strlen(entry->name) == size && strncmp(entry->name, name, size) == 0) ? size : 0;
}

// The first entry that takes the name.
static const Entry *find_entry(const Node *folder, const char *name, bool creating, Format *format, size_t *stem) {
    for (const Entry *entry = ENTRIES; entry < ENTRIES + COUNT_OF(ENTRIES); entry++)
        if (belongs(entry, folder) && ((entry->flags & ORDINARY) || creating == (entry->write == firn_write_table)) &&
            (*stem = match(entry, name, format)))
            return entry;
    return NULL;
}

bool tree_is_ordinary(const Node *folder, const char *name) {
    const Entry *entry = find_entry(folder, name, false, &(Format){0}, &(size_t){0});
    return entry && (entry->flags & ORDINARY);
}

const Entry *tree_row_file(const Node *folder, const char *name, Format *format) {
    const Entry *entry = find_entry(folder, name, false, format, &(size_t){0});
    return entry && entry->parent == IN_TABLE && entry->write ? entry : NULL;
}

// Rows that are written to row.csv by a slip must not pass for loaded.
static bool looks_like_draft(const char *name) {
    const char *dot = strrchr(name, '.');
    return !dot || name[0] == '.' || !format_of(dot, true, &(Format){0}) || strcasestr(name, "tmp") ||
           strcasestr(name, "temp") || strcasestr(name, "new");
}

bool tree_may_create(const Node *folder, const char *name, bool appending, Error *error) {
    if (folder->entry->directory == IN_TABLE && (appending || !looks_like_draft(name)))
        return FAIL(
            error, EPERM,
            "'%s' would not be loaded: a table's rows go to rows.csv, rows.tsv or rows.jsonl. To write a file and "
            "then rename it to one of those, give it a name such as rows.tmp",
            EXCERPT(text_of(name)));
    if (find_entry(folder, name, true, &(Format){0}, &(size_t){0})) return true;
    if (folder->entry->directory == IN_LIST && folder->kind == FIRN_TABLE)
        return FAIL(error, EPERM, "'%s' cannot become a table: its name must end in .csv, .tsv, .jsonl or .json",
                    EXCERPT(text_of(name)));
    return FAIL(error, EPERM, "'%s' cannot be created here: files go in tables/ or in a stage", EXCERPT(text_of(name)));
}

static char *copy_of(const char *text) {
    return text ? memory_text(text) : NULL;
}

char *node_staged_path(Arena *arena, const Node *folder, const char *name) {
    return folder->argument ? arena_printf(arena, "%s/%s", folder->argument, name) : arena_text(arena, name);
}

static bool resolve_staged(Node *node, const Node *parent, const char *name, bool creating, FirnCall call) {
    SCOPED_ARENA(arena);
    struct stat status;
    free(node->argument);
    node->argument = parent->object ? memory_text(node_staged_path(&arena, parent, name)) : NULL;
    if (!parent->object) node->object = memory_text(name);
    call = node_request(node, call);
    if (creating) return true;
    TRY(firn_stat_staged(&call, &status));
    if (S_ISDIR(status.st_mode)) node->entry = &STAGED_FOLDER;
    node->size_at_lookup = status.st_size;
    return true;
}

// Gives a name that the table does not spell out its meaning.
static bool resolve(Node *node, const Node *parent, const char *stem, const char **listed, FirnEntry *found,
                    FirnCall call) {
    Directory in = node->entry->parent;
    char **field = in == IN_SESSIONS ? &node->session
                   : in == IN_LIST   ? &node->object
                   : in == IN_FEEDS  ? &node->feed
                                     : &node->argument;
    *field = memory_text(stem);
    call = node_request(node, call);
    if (in == IN_SESSIONS) return firn_find_session(&call);
    if (in == IN_UNTIL) return strspn(stem, "0123456789") == strlen(stem) || FAIL(call.error, ENOENT, "not a version");
    if (!node->entry->directory) {
        // A file's name becomes the table's: sales-2026.csv is SALES_2026.
        for (char *at = node->object; *stem != '"' && (at = strpbrk(at, " -"));) *at = '_';
        return true;
    }
    TRY(firn_find_object(&call, found));
    if (!parent->object) {
        free(node->object);
        *listed = node->object = memory_text(found->name);
    }
    return true;
}

// The kernel locks an inode for the length of a write, so each lookup of a file gets a node of its own: a write that
// blocks then holds up no other. Directories keep theirs, since a process may be working in one.
static Node *adopt(Tree *tree, Node *node) {
    LOCKED(&tree->mutex);
    node->shared = node->entry->directory != IN_NONE;
    Node *known = node->shared ? *(Node **)tsearch(node, &tree->shared, compare_paths) : node;
    if (known != node)
        node_free(node);
    else
        tsearch(node, &tree->all, compare_addresses);
    known->lookups++;
    return known;
}

Node *tree_lookup(Tree *tree, const Node *parent, const char *name, bool creating, FirnCall call) {
    SCOPED_ARENA(arena);
    Format format;
    size_t stem;
    const Entry *entry = find_entry(parent, name, creating, &format, &stem);
    if (!entry) return FAIL_NULL(call.error, ENOENT, NOWHERE, "there is no such file");
    Node *node = memory_alloc(sizeof *node);
    *node = (Node){.entry = entry,
                   .path = memory_text(arena_printf(&arena, "%s/%s", parent->path, name)),
                   .session = copy_of(parent->session),
                   .object = copy_of(parent->object),
                   .argument = copy_of(parent->argument),
                   .feed = copy_of(parent->feed),
                   .kind = entry->directory == IN_LIST ? kind_with_folder(name) : parent->kind,
                   .format = format};
    FirnEntry found;
    const char *listed = name;
    if (!entry->name && entry->directory != IN_LIST &&
        !(node->kind == FIRN_STAGE || (entry->flags & ORDINARY)
              ? resolve_staged(node, parent, name, creating, call)
              : resolve(node, parent, arena_bytes(&arena, name, stem), &listed, &found, call))) {
        node_free(node);
        return NULL;
    }
    node->number = number_of(parent->number, listed);
    return adopt(tree, node);
}

void tree_forget(Tree *tree, Node *node, uint64_t lookups) {
    LOCKED(&tree->mutex);
    if (node == &tree->root || (node->lookups -= lookups)) return;
    if (node->shared) tdelete(node, &tree->shared, compare_paths);
    tdelete(node, &tree->all, compare_addresses);
    node_free(node);
}

bool node_text(const Node *node, const FirnCall *call, Buffer *out) {
    if (node->entry->usage) buffer_text(out, node->entry->usage);
    return !node->entry->text || node->entry->text(call, out);
}

bool node_size(const Node *node, FirnCall call, int64_t *size) {
    SCOPED_BUFFER(text);
    call = node_request(node, call);
    call.measuring = true;
    if (!node->entry->read || node->entry->read == firn_read_follow) {
        TRY(node_text(node, &call, &text));
        *size = (int64_t)text.size;
        return true;
    }
    FirnReader *reader = node->entry->read(&call);
    bool ok = reader && firn_reader_size(reader, size, call.waiter, call.error);
    if (reader) firn_reader_close(reader);
    return ok;
}

void node_dress(const Node *node, unsigned uid, struct stat *status) {
    status->st_ino = node->number;
    status->st_nlink = 1;
    status->st_uid = uid;
    status->st_gid = getgid();
    status->st_blksize = 1 << 17;
}

// The kernel gives up an inode whose type changes, so a node keeps the type that it was looked up with.
static bool stat_staged(const Node *node, const FirnCall *call, struct stat *out) {
    bool folder = node->entry->directory,
         ok = !call->exact || (firn_stat_staged(call, out) && S_ISDIR(out->st_mode) == folder);
    if (!call->exact || !ok)
        *out = (struct stat){.st_mode = folder ? S_IFDIR | 0755 : S_IFREG | 0644, .st_size = node->size_at_lookup};
    node_dress(node, call->uid, out);
    return ok;
}

// Who may do what is the engine's to decide, by role.
bool tree_stat(Tree *tree, const Node *node, FirnCall call, struct stat *out) {
    const Entry *entry = node->entry;
    FirnEntry found = {.modified = node->object || entry->directory || entry->usage ? tree->mounted : time_wall()};
    call = node_request(node, call);
    if (node_is_ordinary(node)) return stat_staged(node, &call, out);
    if (node->object && entry->write != firn_write_table && call.exact) TRY(firn_find_object(&call, &found));

    bool takes_entries = ONE_OF(entry->directory, IN_SESSIONS, IN_TABLE, IN_FEEDS) || entry == ENTRIES ||
                         (entry->directory == IN_LIST && node->kind == FIRN_TABLE);
    mode_t mode = entry->directory ? S_IFDIR | (takes_entries ? 0755 : 0555) : S_IFREG | (entry->write ? 0644 : 0444);
    struct timespec time = {found.modified / SECOND, found.modified % SECOND};
    *out = (struct stat){.st_mode = mode, .st_atim = time, .st_mtim = time, .st_ctim = time};
    node_dress(node, call.uid, out);
    return true;
}

typedef struct {
    const Node *node;
    TreeVisit *visit;
    void *context;
} Listing;

static void list_entry(void *context, const char *name, bool directory) {
    Listing *listing = context;
    listing->visit(listing->context, name, directory, number_of(listing->node->number, name));
}

static void list_directory(void *context, const char *name) {
    list_entry(context, name, true);
}

bool tree_list(const Node *node, FirnCall call, TreeVisit *visit, void *context) {
    Listing listing = {node, visit, context};
    call = node_request(node, call);
    visit(context, ".", true, node->number);
    visit(context, "..", true, 1);
    if (node->entry->directory == IN_SESSIONS) return firn_list_sessions(&call, list_directory, &listing);
    if (node->entry->directory == IN_FEEDS) return firn_list_feeds(&call, list_directory, &listing);
    if (node->entry->directory == IN_STAGE) {
        if (firn_list_staged(&call, list_entry, &listing)) return true;
        firn_log_failure(&call, node->path + 1);
        return false;
    }
    if (node->entry->directory == IN_LIST) return firn_list_objects(&call, list_directory, &listing);
    for (const Entry *entry = ENTRIES; entry < ENTRIES + COUNT_OF(ENTRIES); entry++)
        for (int i = 0; belongs(entry, node) && entry->name && !(entry->flags & UNLISTED) &&
                        i < (entry->flags & FORMATS ? COUNT_OF(EXTENSIONS) : 1);
             i++) {
            char name[64];
            snprintf(name, sizeof name, "%s%s", entry->name, entry->flags & FORMATS ? EXTENSIONS[i] : "");
            visit(context, name, entry->directory != IN_NONE, number_of(node->number, name));
        }
    for (FirnKind kind = 0; node->entry->directory == IN_TOP && kind < FIRN_KIND_LIMIT; kind++)
        if (firn_folder_of(kind).name) list_directory(&listing, firn_folder_of(kind).name);
    if (node->entry->directory == IN_TABLE) firn_list_staged(&call, list_entry, &listing); // its drafts
    return true;
}
