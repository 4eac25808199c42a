// A file on its way into a table. Records are checked as they arrive and set aside, with no lock held, and
// loader_commit() applies them all.
#pragma once

#include "ingest/load/background_scan.h"
#include "ingest/load/datum.h"
#include "ingest/load/filler.h"
#include "ingest/load/origins.h"
#include "ingest/load/rejects.h"
#include "ingest/load/replay.h"
#include "ingest/load/row_file.h"
#include "ingest/load/upstream.h"
#include "store/segment_maker.h"

typedef enum { LOAD_APPEND, LOAD_REPLACE, LOAD_UPSERT, LOAD_APPLY } LoadMode;

typedef enum {
    ROW_PUT,  // the row with this key gets these values, and is inserted if there is none
    ROW_MOVE, // likewise, and what it leaves out is taken from the row that the change before it deleted
    ROW_DELETE,
    ROW_TRUNCATE,
} RowChangeKind;

static inline bool row_change_puts(RowChangeKind kind) {
    return kind == ROW_PUT || kind == ROW_MOVE;
}

// What a row of apply.* does, and where it came from.
typedef struct {
    RowChangeKind kind;
    bool of_update;  // it is one of the two rows that a stream makes of an update
    bool is_event;   // of Debezium's
    uint64_t origin; // ingest/load/origins.h
    int64_t line;
    EventPosition position;
} RowChange;

// A row that is set aside has these after the table's columns. Each is bytes, and most are empty.
enum {
    NOTE_OMITTED,     // a byte for each column, which is 0 unless it was left out
    NOTE_NEW_COLUMNS, // the cells of the columns that the table is to gain
    NOTE_CHANGE,      // a RowChange; then the record's text, if a feed may yet have to reject it
    NOTE_COUNT
};

// The columns that a stream's changes have after the table's.
enum { STREAM_ACTION, STREAM_IS_UPDATE, STREAM_ROW_ID, STREAM_COLUMN_COUNT };

typedef struct {
    RowFile file; // first, so that a RowFile is its loader
    Arena arena;
    LoadMode mode;
    bool may_empty; // a replacement with no header and no rows empties the table, rather than doing nothing
    Table table;    // as it was at the start
    Indexes key;
    Value *defaults;          // of the columns whose default is a constant
    bool *computed;           // identities, and defaults such as CURRENT_TIMESTAMP, which are worked out at the commit
    bool whole_json;          // the table is one VARIANT, which takes any JSON whole
    OuterArrays whole_arrays; // as STRIP_OUTER_ARRAY has them, which is only for that

    // Its inputs are the table's columns, then for apply.* a stream's, then for a feed the names that columns used to
    // have, then the columns that the table is to gain.
    Filler filler;
    int first_new;
    const RowFile *model; // that has laid the file out already, or NULL

    // The rest of the record in hand.
    Cell stream_cells[STREAM_COLUMN_COUNT];
    Buffer new_cells, note;
    RowChange change;

    Rows *rows;
    Matcher matcher;
    Store *store; // if another core may help
    BackgroundScan *scan;
    int segment_rows; // 0 if its rows are not yet as they will be stored
    SegmentMaker *maker;

    int64_t feed;     // that it loads for, or 0
    Rejects *rejects; // of a feed of rows, where a bad record fails no other; else NULL

    // Of apply.*.
    Upstream upstream;
    uint64_t deleted_at; // if the last event was Debezium's deletion, a hash of its place in the source's log
    Origins origins;
    bool has_origins;   // some of its changes are a stream's
    Buffer deleted_key; // of the last row, if that is the old half of an update
    RowsMark before_deletion;
} Loader;

// The job must be reading.
Loader *loader_new(Job *job, const Object *table, LoadMode mode, Format format);
// For a table that is yet to be made, from a file whose start `model` has laid out.
Loader *loader_for_new_table(Job *job, Columns columns, const RowFile *model);
void loader_free(Loader *loader);
static inline void loader_free_at(Loader **loader) {
    loader_free(*loader);
}

bool loader_add(Loader *loader, Text bytes, bool last, Error *error);
bool loader_commit(Loader *loader, Job *job); // may be called again for the rows that follow

// For fsync(). A source's open transaction is left for later. A replacement makes the table equal to its file so far,
// and goes on as the same file.
bool loader_commit_so_far(Loader *loader, Job *job);

// A loader with the same rows, for the table as it is after a change to its columns.
Loader *loader_adapt(const Loader *loader, Job *job, const Object *table);

// For a feed whose table has been altered (ingest/load/feed_layout.h). Each must come before any record.
int loader_add_former_name(Loader *loader, const char *name, int column_id); // gives its input
void loader_take_whole_json(Loader *loader);                                 // into the first column

int loader_find_column(const Loader *loader, int id);      // or -1
int loader_resolve_input(const Loader *loader, int input); // for a former name, its column, unless that has gone

static inline bool loader_finds_by_key(const Loader *loader) {
    return loader->mode == LOAD_UPSERT || loader->mode == LOAD_APPLY;
}

// For the rest of load/: a row is started, given its cells, and added.
void loader_start_row(Loader *loader);
int loader_add_input(Loader *loader, Text name, Error *error);
int loader_find_input(Loader *loader, Text key, Error *error); // or -1
bool loader_read_cell(Loader *loader, int input, const Cell *cell);
bool loader_read_datum(Loader *loader, int input, Datum datum);
bool loader_read_record(Loader *loader, Error *error); // all the cells of the scanner's
bool loader_add_row(Loader *loader, Text record, Error *error);
bool loader_add_change(Loader *loader, Error *error); // the scanner's record, in any of the forms that apply.* reads

// A cell of NOTE_NEW_COLUMNS, which its text follows.
typedef struct {
    int input;
    uint32_t size;
    bool quoted;
} NewCell;

static inline Text change_read(Text note, RowChange *out) { // gives the record's text
    *out = (RowChange){0};
    if (note.size) memcpy(out, note.data, sizeof *out);
    return text_from(note, note.size ? sizeof *out : 0);
}
