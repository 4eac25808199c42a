// libfirn: all of firnfs but FUSE. Any thread may call; a reader or writer takes one call at a time.
// Functions that fail return false or NULL and fill the Error, whose code is an errno value.
#pragma once

#include "base/credential.h"
#include "base/format/decoder.h"
#include "base/format/format.h"
#include "base/text.h"
#include "base/waiter.h"

#include <sys/stat.h>

typedef struct Firn Firn;
typedef struct FirnReader FirnReader;
typedef struct FirnWriter FirnWriter;

typedef struct {
    const char *directory, *mountpoint; // NULL if there is no mount
    bool read_only, manual_clock, relaxed_sync, safe_csv, count_calls;
    int segment_rows;            // if not 0, the most rows that a segment gets, for tests
    const char *const *mappings; // a cloud URL and its folder, again and again, and then NULL
    bool log_to_stderr;
    bool unlocked; // with read_only: it neither keeps a mount out nor is kept out by one
} FirnOptions;

Firn *firn_open(const FirnOptions *options, Error *error);
void firn_start(Firn *firn);  // lets tasks run, once any mount is there; a second call does nothing
void firn_settle(Firn *firn); // waits until no task, refresh or load is running or due
void firn_stop(Firn *firn);   // cancels them and waits; other calls still work
void firn_close(Firn *firn);  // once all readers and writers are closed

// Snowflake's protocol, on a socket. While it is served, the store's connection.json says how to connect.
typedef struct FirnServer FirnServer;
typedef struct {
    const char *address;           // HOST:PORT
    const char *certificate, *key; // PEM files, for TLS
    bool insecure;                 // it may listen beyond loopback without TLS
    int64_t session_timeout;       // in seconds; 0 for the default
} FirnListen;
FirnServer *firn_serve(Firn *firn, const FirnListen *listen, Error *error);
void firn_server_stop(FirnServer *server); // before firn_stop(); cancels and rolls back what is open. NULL is allowed.

// The engine runs procedures beneath another copy of its own program. So main() must call this first, and in such a
// copy it does not return.
void firn_supervise_if_asked(int count, char **arguments);
// Whether a thread is one of a user's routine, under any daemon. It must learn nothing from a mount.
bool firn_process_is_confined(int thread);

// Whether SQL ends inside a string, a quoted name or a comment.
bool firn_sql_ends_open(Text sql);

bool firn_is_store(const char *directory);
// The process that has a store open, or 0.
int firn_holder(const char *directory);

// A kind of object, by its number in the store. These are the ones that callers name; firn_folder_of() tells of all.
typedef enum {
    FIRN_NOTHING = 0,
    FIRN_TABLE = 3,
    FIRN_STREAM = 4,
    FIRN_TASK = 5,
    FIRN_VIEW = 6,
    FIRN_DYNAMIC_TABLE = 14,
    FIRN_STAGE = 15,
    FIRN_PIPE = 17,
    FIRN_ALERT = 30,
    FIRN_KIND_LIMIT = 64, // above every kind's number
} FirnKind;

typedef struct {
    const char *name;    // NULL if the kind has no folder
    const char *keyword; // of the kind, in SQL
    const char *files;   // in the folder of each object, with spaces between
} FirnFolder;
FirnFolder firn_folder_of(FirnKind kind);

// A process and its ancestors, the nearest first. It is empty where /proc does not tell.
typedef struct {
    int pid;
    uint32_t started; // in ticks since boot, which tells it from an earlier process with its id
} FirnProcess;
enum { FIRN_GENERATIONS = 32 };
typedef struct {
    FirnProcess processes[FIRN_GENERATIONS];
    int count;
    int own; // how many of them count a write as their own: the writer, and a shell that redirected its output
} FirnLineage;

// Who asks, and about what. Names are spelt as in the mount.
typedef struct {
    Firn *firn;
    unsigned uid;
    int pid;
    // Whose `result.*` and `error` the call reads or sets; NULL if that is not known. A file that is written keeps the
    // pointer, so its caller may say there who makes each write.
    const FirnLineage *lineage;
    const char *session; // NULL at the root
    FirnKind kind;
    const char *object;
    const char *argument; // of at/, until/ and a stage
    Format format;
    bool exact;          // for the caller's own use: whether a file's size and time are wanted
    bool reads_unsynced; // for the engine's own use
    bool measuring;      // a reader is opened only for firn_reader_size()
    int64_t lock_wait;   // how long to wait for the write lock, if not for LOCK_TIMEOUT
    Waiter *waiter;
    Error *error;
    const char *feed; // of the table
} FirnCall;

typedef struct {
    char name[1024];  // as it is listed
    int64_t modified; // nanoseconds since 1970
} FirnEntry;

typedef void (*FirnVisit)(void *context, const char *name);

// Tells of each fault in a store, which need not be open. It fails if it cannot look.
bool firn_check(const char *directory, FirnVisit report, void *context, Error *error);

bool firn_find_object(const FirnCall *call, FirnEntry *out); // with an argument or a feed, checks that too
bool firn_list_objects(const FirnCall *call, FirnVisit visit, void *context);
bool firn_find_session(const FirnCall *call);
bool firn_list_sessions(const FirnCall *call, FirnVisit visit, void *context);
bool firn_open_session(const FirnCall *call);
bool firn_end_session(const FirnCall *call);

void firn_log_failure(const FirnCall *call, const char *path); // of an open or a read, which `error` does not cover

void firn_report_refusal(const FirnCall *call, const char *path); // keeps the call's error for `error` and `log`

// Small files.
typedef bool FirnText(const FirnCall *call, Buffer *out);
FirnText firn_error, firn_clock, firn_version, firn_schema, firn_log, firn_metrics, firn_overview, firn_functions,
    firn_count, firn_status, firn_has_data, firn_offset, firn_head, firn_state, firn_graph, firn_graph_dot,
    firn_usage_of_ctl, firn_overview_json;

// For `tail -f`: adds what a file has gained since `place`, and moves that on. A zeroed place gets the whole of `log`.
// For a table's rows it gets nothing, and `version` then says which rows come before.
typedef struct {
    int64_t version, object, altered, next, last_undo;
} FirnPlace;
typedef bool FirnGrowth(const FirnCall *call, FirnPlace *place, Buffer *out);
FirnGrowth firn_more_log, firn_more_rows;

// Row files. Each holds one snapshot, from when it was opened.
typedef FirnReader *FirnOpenReader(const FirnCall *call);
FirnOpenReader firn_read_rows, firn_read_changes, firn_read_follow, firn_read_result, firn_read_history,
    firn_read_versions;

FirnReader *firn_reader_of(const Buffer *text);
bool firn_read(FirnReader *reader, size_t offset, size_t size, Buffer *out, Waiter *waiter,
               Error *error);                                         // nothing at the end
void firn_read_ahead(FirnReader *reader, size_t offset, size_t size); // readies what is likely to be read next
// How many bytes the reader gives in all; 0 for follow.*. Another thread may be reading meanwhile.
bool firn_reader_size(FirnReader *reader, int64_t *size, Waiter *waiter, Error *error);
void firn_reader_close(FirnReader *reader);

// Files that are written. A failure is also kept for `error` and `log`, and fails all later writes.
typedef FirnWriter *FirnOpenWriter(const FirnCall *call);
FirnOpenWriter firn_write_sql, firn_write_consume, firn_write_ctl, firn_write_append, firn_write_replace,
    firn_write_upsert, firn_write_apply, firn_write_table;

bool firn_write(FirnWriter *writer, const char *bytes, size_t size, Waiter *waiter, Error *error);
bool firn_writer_pending(const FirnWriter *writer); // whether finishing has anything to do or to report

typedef enum {
    FIRN_FINISH,  // the last close: run what lacks its terminator, and commit. Later writes start afresh.
    FIRN_COMMIT,  // the same, for a call whose failure is sure to be heard, such as rename()
    FIRN_SYNC,    // fsync(): commit what has been written, or fail. Later writes carry on from there.
    FIRN_DISCARD, // the writer was killed
    FIRN_ABANDON, // the writer of a replacement ended with a failing status
    FIRN_UNSURE,  // the writer may have been killed: commit the whole records of an append, and nothing else
} FirnEnding;

// A shell does not hear a failure at a close, so that is trouble until the next good write to the file.
static inline bool firn_ending_is_close(FirnEnding ending) {
    return ending != FIRN_COMMIT && ending != FIRN_SYNC;
}

bool firn_writer_end(FirnWriter *writer, FirnEnding ending, Waiter *waiter, Error *error);
void firn_writer_close(FirnWriter *writer); // discards what was not finished
// Makes a writer of rows.* start again, as a replacement. With `truncated`, no bytes at all empty the table.
void firn_writer_replace(FirnWriter *writer, bool truncated);
bool firn_writer_fail(FirnWriter *writer, bool at_close, Error *error); // for a reason of the caller's; returns false

// A table's feeds. What is written to one commits as it comes, and FIRN_DISCARD drops only an unfinished line.
bool firn_list_feeds(const FirnCall *call, FirnVisit visit, void *context);
bool firn_make_feed(const FirnCall *call);
bool firn_remove_feed(const FirnCall *call);
FirnText firn_feed_lines, firn_feed_bytes, firn_feed_rejected, firn_feed_status, firn_feed_error;
FirnOpenWriter firn_write_feed_rows, firn_write_feed_changes;

// For `firnfs sql`: SQL in a session of its own, in which a failure is not final and each result is kept.
FirnOpenWriter firn_write_client;
bool firn_client_send(FirnWriter *client, const char *bytes, size_t size, bool last, Format format, Waiter *waiter,
                      Error *error);
// Takes a script that is to change nothing. The last piece runs it up to a refusal; an empty one then goes on from
// there.
bool firn_client_check(FirnWriter *client, const char *bytes, size_t size, bool last, Waiter *waiter, Error *error);
// Queues what `firnfs status` prints, as a result.
bool firn_client_status(FirnWriter *client, bool json, int64_t *troubles, Waiter *waiter, Error *error);
int64_t firn_client_progress(const FirnWriter *client); // the rows of its statement so far; another call may be running
bool firn_client_is_midway(const FirnWriter *client);
bool firn_client_receive(FirnWriter *client, size_t size, Buffer *out, Error *error);

// The files in stages/, which are ordinary ones. The call's argument is the path within the stage. Where the call
// names a table, they are its drafts: the files that programs write beside rows.* and then rename over it.
typedef struct FirnFile FirnFile;

typedef struct {
    int64_t size, mode;       // -1 leaves it
    struct timespec modified; // as futimens() takes it
} FirnChange;

bool firn_stat_staged(const FirnCall *call, struct stat *out);
bool firn_list_staged(const FirnCall *call, void (*visit)(void *context, const char *name, bool folder), void *context);
bool firn_make_folder(const FirnCall *call);
bool firn_remove_staged(const FirnCall *call, bool folder);
bool firn_move_staged(const FirnCall *call, const FirnCall *target, unsigned flags); // renameat2()'s
bool firn_change_staged(const FirnCall *call, const FirnChange *change);

// What is written takes the file's place when it is finished.
FirnFile *firn_open_staged(const FirnCall *call, int flags);
int firn_file_descriptor(const FirnFile *file); // to read; it lasts until the next write
bool firn_file_write(FirnFile *file, const char *bytes, size_t size, int64_t offset, Error *error);
bool firn_file_pending(const FirnFile *file);
bool firn_file_must_be_whole(const FirnFile *file); // it has yet to replace older contents, or a pipe awaits it
bool firn_file_end(FirnFile *file, FirnEnding ending, Error *error);
void firn_file_close(FirnFile *file); // discards what was not finished
// Writes the whole of an ordinary file to the row file that `open` opens, and removes it.
bool firn_move_to_rows(const FirnCall *file, const FirnCall *rows, FirnOpenWriter *open);
bool firn_copy_from_rows(const FirnCall *rows, const FirnCall *file);
