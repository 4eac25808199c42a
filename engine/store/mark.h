// A mark is what one version left of one table: its high-water marks, and its counts of rows.
#pragma once

#include "store/catalog.h"

typedef struct {
    int64_t version; // 0 if there is no such mark
    int64_t time, wall;
    int64_t last_row, last_undo, row_count;
    int64_t inserted, updated, deleted; // by this version
    int64_t nonce;
} Mark;

#define LATEST INT64_MAX

Mark mark_at(const Catalog *catalog, int64_t table, int64_t version);   // the last one up to that version
Mark mark_at_time(const Catalog *catalog, int64_t table, int64_t time); // never a pending one
Mark mark_after(const Catalog *catalog, int64_t table, int64_t version);
Mark mark_made_by(const Catalog *catalog, int64_t table, int64_t after,
                  int64_t nonce);           // that transaction's, after a version
Mark mark_committed(Db *db, int64_t table); // the last, whatever a pending transaction has done since
void mark_save(const Catalog *catalog, int64_t table, Mark mark); // as the open transaction's

// Whether the table is the same at both.
static inline bool marks_agree(Mark a, Mark b) {
    return a.last_row == b.last_row && a.last_undo == b.last_undo;
}
