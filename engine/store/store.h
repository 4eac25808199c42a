// The SQLite database: one connection that writes and checkpoints, and a pool that reads. Any thread may call.
#pragma once

#include "base/budget.h"
#include "base/clock.h"
#include "store/connection.h"
#include "store/sequences.h"

#define PROVISIONAL (INT64_C(1) << 62) // see store/pending.h

typedef struct Store Store;

// What a DDL statement must lock, since it has changed or referred to it (session/locking.h).
typedef struct {
    IdList defined;  // objects whose records it changed
    IdList referred; // objects that must not be dropped meanwhile
    IdList created;
    IdList named;   // objects that it gave a name
    IdList changed; // tables in which nobody else may update or delete
    IdList owned;   // tables to which nobody else may even append
} Claims;

// A transaction that writes: the one that has the write lock, or a pending one (store/pending.h). It belongs to whoever
// began it, until its commit or rollback.
typedef struct {
    Store *store;
    Db *db;      // of a pending one, the snapshot that it was last attached to
    Db *scratch; // that has a pending one's changes; NULL under the write lock
    Arena arena;
    int64_t version, serial; // that it will have
    int64_t first_version;   // less than `version` after write_next_version()
    int64_t nonce;           // tells it from a transaction that was rolled back with the same version
    int64_t changes_before;  // SQLite's count of rows written, when it began
    IdList tables;           // whose rows it changed
    IdList objects;          // whose definition or state it changed
    bool delivers;           // it has changes to stages to carry out
    bool deleting;           // see write_start_deleting()
    bool defines;            // it may have changed what statements mean, and not only rows
    bool lasts;              // its session can read what it has written, before that is committed
    Sequences *sequences;
    Claims claims;
    IdList released; // segments
    IdList purged;   // objects

    // Of a pending one.
    int64_t began; // the serial of its first snapshot
    LIST(struct Reliance) reliances;
} Write;

typedef struct {
    int64_t version, serial;
} StoreState;

// Work on a table that changes none of its rows, and can be done at any time.
typedef struct {
    int64_t table;
    enum { COMPACT_TABLE, EXTEND_INDEX } kind;
    int64_t place; // the first row id to look at; or the index's among the table's
} Upkeep;
void store_want_upkeep(Store *store, Upkeep upkeep);

typedef struct {
    const char *directory;
    bool read_only, relaxed_sync, manual_clock;

    void (*committing)(void *context, Write *write); // adds to each transaction just before it commits
    // Called after each commit, before the next can start. `crowded` says that readers keep the log from shrinking.
    void (*committed)(void *context, const Write *write, bool crowded);
    void (*migrate)(void *context, Db *db); // rewrites the SQL that a store of an earlier format holds
    void (*wants_upkeep)(void *context, Upkeep upkeep);
    void *context;

    const Budget *memory; // in whose spare part it may keep pages

    bool unlocked;     // with read_only: it does not take the store's lock
    bool beside_mount; // and another process has it
    int segment_rows;  // fewer than SEGMENT_ROWS, for tests; or 0
} StoreOptions;

// A private scratch folder with an earlier store's database in today's format, for a store that is only read.
typedef struct {
    const char *directory; // NULL if there is none
    int lock;
} ConvertedCopy;

// Creates the store if the directory is missing or empty, and starts `clock` after the store's last commit.
Store *store_open(const StoreOptions *options, Clock *clock, Error *error);
void store_close(Store *store);
const char *store_scratch(const Store *store); // a directory for unnamed files
int store_segment_rows(const Store *store);
Sequences *store_sequences(const Store *store);
int64_t store_size(const Store *store, bool log);

// A snapshot, which lasts until it is given back.
Db *store_read(Store *store, Error *error);
void store_read_end(Store *store, Db *db);
StoreState store_state(Db *db);

// Waits its turn until `until` on time_steady(). A transaction that is not `durable` survives a crash of the daemon,
// and reaches the disk with the next that is.
Write *store_write(Store *store, Waiter *waiter, int64_t until, bool durable, Error *error);
int64_t store_version(Store *store);           // of the last commit
int64_t store_serial(Store *store);            // likewise
bool write_commit(Write *write, Error *error); // ends the transaction either way
void write_rollback(Write *write);
bool store_is_wanted(Store *store);   // by another writer
bool store_is_yielding(Store *store); // whoever has the write lock, such as a checkpoint, will soon give it up unasked

// Ends the version that the transaction is writing. What it writes from here on is another, which commits with it.
void write_next_version(Write *write);

// When writers queue, each lets the next begin before its commit is on the disk, and one sync serves them all. So
// whoever shows what a snapshot holds calls this first, lest a loss of power take back what was shown.
void store_await_durable(Store *store, int64_t serial);

// Partial rollback. Savepoints nest, and each is kept or undone before the one around it. Undoing fails if SQLite has
// had to give up the whole transaction.
typedef struct {
    int64_t version;
    int tables, reliances;
    bool at_start; // nothing had been written, so SQLite is spared a copy of each page that changes
} Savepoint;
Savepoint write_save(Write *write);
void write_keep(Write *write, Savepoint savepoint);
bool write_undo(Write *write, Savepoint savepoint);

// Brings every commit so far to the disk.
bool store_sync(Store *store, Error *error);

// Gives free pages back to the file system and empties the log, as far as readers allow. It goes in small steps, which
// need little room and let other writers in; each waits for `lock_wait` at most, if that is not 0.
bool store_compact(Store *store, Waiter *waiter, int64_t lock_wait, Error *error);
bool store_is_sparse(Db *db); // much of the database is free pages
int64_t store_free_pages(Db *db);

// For deleting much. Freed pages are not overwritten, which would copy them all to the log; store_compact() does away
// with them. It gives the count of free pages at which the transaction has done enough for one step.
int64_t write_start_deleting(Write *write);

// Sleeps until a commit after `serial`, or until `until`.
bool store_await(Store *store, int64_t serial, Waiter *waiter, int64_t until, Error *error);
